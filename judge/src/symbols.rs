//! The names that a criterion spells out, and the words that say which files it concerns.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::mask::{Masked, PLACEHOLDER};

/// Past this a criterion is a document, and more names would only dilute the questions.
const MOST_NAMES: usize = 32;
const LONGEST_NAME: usize = 100;
const MOST_WORDS: usize = 200;

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?u:`([^`\n]+)`)",
        r"(?:^|[ (])(--[A-Za-z][\w-]*)",
        r"\b([A-Za-z_][\w.]*)\(\)",
        r"\b[Tt]he ([A-Za-z_]\w*) (?:function|method|class|event|flag|option|field|parameter|endpoint|header)\b",
        r"\b(_*[A-Za-z][A-Za-z0-9]*(?:_+[A-Za-z0-9]+)+_*|__\w+)",
        r"\b([A-Z][A-Za-z0-9]*(?:-[A-Z][A-Za-z0-9]*)+)",
        r"\b([A-Za-z]+[a-z0-9][A-Z][A-Za-z0-9]*|[A-Z]{2,}[a-z]{2}[A-Za-z0-9]*)",
    ];
    Regex::new(&format!("(?-u){}", forms.join("|"))).expect("the pattern is valid")
});

/// Flags, functions, classes and whatever is in backticks, each once, in order.
pub(crate) fn names(criterion: &Masked) -> Vec<Masked> {
    let mut names = Vec::new();
    for found in NAME
        .captures_iter(criterion)
        .filter_map(|groups| groups.iter().skip(1).flatten().next())
    {
        let name = criterion.part(|text| text[found.range()].trim().trim_end_matches("()"));
        let is_adjective = matches!(
            &*name,
            "new" | "old" | "same" | "existing" | "first" | "last"
        );
        if (1..=LONGEST_NAME).contains(&name.len())
            && !is_adjective
            && !name.contains(PLACEHOLDER)
            && !names.contains(&name)
        {
            names.push(name);
        }
        if names.len() == MOST_NAMES {
            break;
        }
    }
    names
}

/// Whether `text` has `name` as a whole: `refund` is not in `refunded`.
pub(crate) fn cites(text: &str, name: &str) -> bool {
    let continues = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(name).any(|(at, _)| {
        let runs_back = name.starts_with(continues) && text[..at].ends_with(continues);
        let runs_on = name.ends_with(continues) && text[at + name.len()..].starts_with(continues);
        !runs_back && !runs_on
    })
}

/// The starts of a criterion's longer words, so that "retries" finds `retry`.
pub(crate) fn stems(criterion: &str) -> Vec<String> {
    const COMMON: &[&str] = &[
        "that", "this", "with", "when", "from", "must", "should", "every", "each", "have", "does",
        "want",
    ];
    let words = criterion
        .split(|c: char| !c.is_alphanumeric())
        .map(str::to_lowercase);
    let mut stems: Vec<String> = words
        .filter(|word| word.len() > 3 && !COMMON.contains(&word.as_str()))
        .take(MOST_WORDS)
        .map(|word| {
            word.chars()
                .take(word.chars().count().saturating_sub(3).max(4))
                .collect()
        })
        .collect();
    stems.sort();
    stems.dedup();
    stems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_with_and_without_backticks() {
        for (criterion, expected) in [
            (
                "the refund function is called on the payment_failed event",
                &["refund", "payment_failed"][..],
            ),
            (
                "`Pay.refund()` and --dry-run call `Pay.refund`",
                &["Pay.refund", "--dry-run"],
            ),
            (
                "RetryPolicy sets X-Request-ID via setHeader, then flush()",
                &["RetryPolicy", "X-Request-ID", "setHeader", "flush"],
            ),
            ("An HTTPError reaches __init__", &["HTTPError", "__init__"]),
            (
                "Retries back off sensibly -- the new function is well-tested for APIs, même `` là",
                &[],
            ),
        ] {
            assert_eq!(names(&criterion.into()), expected, "{criterion}");
        }
    }

    #[test]
    fn a_longer_word_does_not_cite_a_name() {
        assert!(cites("Is `refund` called?", "refund"));
        assert!(!cites("Is it refunded by do_refund?", "refund"));
    }
}
