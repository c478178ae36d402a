//! Tells a test whose failing case was taken out from one that now expects something else.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::assertions::asserts;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::patterns::pattern;

/// `old` and `new` are a test's source, and `failure` is what `old` prints on the new code.
/// A case is accounted for if `explained` has one of its values.
pub(crate) fn is_dropped(old: &str, new: &str, failure: &str, explained: &str) -> bool {
    let is_in_failure = |value: &str| has_word(failure, value);
    let old_values = values(old);
    let expects_the_new_result = (values(new).difference(&old_values)).any(|it| is_in_failure(it));
    if expects_the_new_result {
        return false;
    }
    let kept: HashSet<_> = new.lines().map(str::trim).collect();
    let explained = LazyCell::new(|| values(explained));
    let mut removed = cases(old).filter(|line| !kept.contains(line));
    removed.any(|case| {
        let mut own = values(case);
        // An input and a result. Any test has a zero or a one.
        let is_whole = own.len() >= 2;
        own.retain(|value| !matches!(*value, "0" | "1"));
        is_whole && own.iter().any(|value| is_in_failure(value)) && own.is_disjoint(&explained)
    })
}

/// The lines that assert, and the rows of a table that the test goes through.
fn cases(test: &str) -> impl Iterator<Item = &str> {
    static TABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:for|parametrize|each)\b"));
    let has_table = TABLE.is_match(test);
    let mut has_asserted = false;
    test.lines().map(str::trim).filter(move |line| {
        has_asserted |= asserts(line);
        asserts(line) || has_table && !has_asserted && line.starts_with(['(', '[', '{'])
    })
}

/// The numbers in `code`, and what its strings hold.
fn values(code: &str) -> BTreeSet<&str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""([^"\n]*)"|'([^'\n]*)'|\b(\d+(?:\.\d+)?)\b"#));
    let values = VALUE.captures_iter(code).map(|it| it.extract());
    let values = values.map(|(_, [value])| value);
    values.filter(|value| !value.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_dropped_if_neither_it_nor_its_new_result_is_written_down() {
        let old = "assert fee(20) == 5\nassert fee(7) == 3";
        let failure = "assert fee(7) == 3\nE assert 4 == 3";
        for (in_its_place, elsewhere, expected) in [
            ("assert fee(100) == 0", "", true),
            ("assert fee(7) == 4", "", false),
            ("assert fee(8) == 4", "", false),
            (
                "assert fee(100) == 0",
                "with raises(TooSmall): fee(7)",
                false,
            ),
        ] {
            let new = format!("assert fee(20) == 5\n{in_its_place}");
            let added = format!("{in_its_place}\n{elsewhere}");
            assert_eq!(is_dropped(old, &new, failure, &added), expected, "{added}");
        }
    }

    #[test]
    fn a_row_is_a_case_only_in_a_table() {
        let drops_a_row = |test: &str| {
            let old = test.replace("ROW", "(7, 3),");
            is_dropped(&old, &test.replace("ROW", ""), "7 gave 4, not 3", "")
        };
        assert!(drops_a_row(
            "for n, due in [\nROW\n]:\n  assert fee(n) == due"
        ));
        assert!(!drops_a_row("assert fees() == [\nROW\n]"));
    }
}
