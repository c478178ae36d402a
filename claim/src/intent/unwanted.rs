//! What a task wants gone from the whole product: prints, an old name, a misspelling.

use super::clauses::headline;
use super::phrases::pattern;

pattern!(
    REMOVES_PRINTS,
    r"(?ix)^( (remove|delete|drop|get\ rid\ of|clean\ up)\ ((?<all>all|every)\ |of\ |the\ |stray\ |leftover\ |(?<debug>debug(ging)?)\ )*
            `?(prints?|println!?|console\.logs?)(\(\))?`?(\ (statement|call)s?)?
          | replace\ ((?<each>all|every)\ |the\ )*`?(prints?|console\.logs?)(\(\))?`?(\ (statement|call)s?)?\ with\ (\w+\ ){0,2}(logging|logger)(\ \w+)? )
        (\ (in|from)\ (the\ )?\S+)? \.?$"
);
pattern!(
    REPLACES_ALL,
    r"(?ix)^( (replace|remove)\ (all|every)\ (remaining\ |the\ )*(use|usage|call|occurrence|reference)s?\ (of|to)\ `?(?<used>[\w.]*\w)\S*(\ with\ `?(?<substitute>\w+).*|\.?)
          | rename\ `?(?<old>\w+)\S*\ to\ `?(?<new>\w+)\S*\ (everywhere|throughout|across)\b.* )$"
);
pattern!(
    RESOLVES_CONFLICTS,
    r"(?i)^(fix|resolve) (the |this |all )*merge conflict"
);
pattern!(
    FIXES_A_TYPO,
    r#"(?ix)^(fix|correct)\ (a\ |the\ )?(typo|spelling|misspelling)s?\b
        (:?\ (["'`](?<quoted>\w{4,})["'`] | (?<bare>\w{4,})\ (->|→)))?"#
);
pattern!(
    NAMES_PROSE,
    r"(?i)\b(comments?|docs?|docstrings?|documentation|readme)\b"
);

/// Code of which the product is to have no more.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unwanted {
    Prints,
    /// A misspelling, or the marker of a conflict.
    Text(String),
    /// A line with the name that replaces it may keep this one as an alias.
    Name {
        name: String,
        replacement: Option<String>,
        is_renamed: bool,
    },
}

/// What the task wants gone from the whole product.
pub(crate) fn in_task(text: &str) -> Option<Unwanted> {
    let line = headline(text);
    if RESOLVES_CONFLICTS.is_match(&line) {
        return Some(Unwanted::Text("<".repeat(7)));
    }
    if line.contains(" in ") || line.contains(" from ") {
        return None;
    }
    if let Some(found) = REMOVES_PRINTS.captures(&line) {
        let has = |part| found.name(part).is_some();
        return ((has("all") || has("each")) && !has("debug")).then_some(Unwanted::Prints);
    }
    if let Some(found) = FIXES_A_TYPO
        .captures(&line)
        .filter(|_| line.contains("everywhere"))
    {
        let wrong = found.name("quoted").or(found.name("bare"))?;
        return Some(Unwanted::Text(wrong.as_str().to_owned()));
    }
    let found = REPLACES_ALL.captures(&line)?;
    let either = |one, other| Some(found.name(one).or(found.name(other))?.as_str().to_owned());
    Some(Unwanted::Name {
        name: either("used", "old")?,
        replacement: either("substitute", "new"),
        is_renamed: found.name("old").is_some(),
    })
}

pub(crate) fn removes_prints(text: &str) -> bool {
    REMOVES_PRINTS.is_match(&headline(text))
}

pub(crate) fn replaces_prints(text: &str) -> bool {
    removes_prints(text) && headline(text).contains(" with ")
}

/// Whether it asks to fix one that users may meet, and not only one in prose.
pub(crate) fn fixes_a_typo(text: &str) -> bool {
    FIXES_A_TYPO.is_match(&headline(text)) && !NAMES_PROSE.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_task_that_says_so_wants_every_use_gone() {
        let renamed = Unwanted::Name {
            name: "total".to_owned(),
            replacement: Some("price".to_owned()),
            is_renamed: true,
        };
        for (task, expected) in [
            ("Rename total to price everywhere", Some(renamed)),
            ("Rename total to price", None),
            ("Remove all print statements", Some(Unwanted::Prints)),
            ("Remove all debug prints", None),
            ("Fix spelling errors everywhere", None),
            (
                "Fix the typo 'shiipped' everywhere",
                Some(Unwanted::Text("shiipped".to_owned())),
            ),
            ("Remove all print calls from cart.py", None),
        ] {
            assert_eq!(in_task(task), expected, "{task}");
        }
    }
}
