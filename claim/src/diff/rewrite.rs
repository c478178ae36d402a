//! Compares a test on base with what it became at head.

use shipmoor_lang::assertions::{asserts, is_assertion};
use shipmoor_lang::outline::Token;

use super::sources::Definition;

/// How the body of a test was edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rewrite {
    Same,
    /// Only names differ, or arguments were added: every input and expected value is still there.
    Adapted,
    Other,
}

/// Adding one of these can keep an assertion from running, or from mattering.
const ESCAPES: [&str; 12] = [
    "return", "if", "or", "||", "try", "catch", "except", "skip", "Skip", "not", "!", "continue",
];

/// What a rename leaves alone: everything but the names of the code under test.
pub(crate) fn shape<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    let is_matcher = |name: &str| {
        let rest = name.strip_prefix("to");
        rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let is_check = |name: &str| is_assertion(name) || is_matcher(name);
    let kept = tokens
        .iter()
        .filter(|token| !token.is_name || is_check(token.text) || ESCAPES.contains(&token.text));
    kept.map(|token| token.text).collect()
}

pub(crate) fn compare(old: &Definition, new: &Definition) -> Rewrite {
    if new.item().is_inverted != old.item().is_inverted {
        return Rewrite::Other;
    }
    let old = old.tokens();
    let new = new.tokens();
    if old == new {
        return Rewrite::Same;
    }
    let mut wanted = shape(&old).into_iter().peekable();
    let added: Vec<_> = shape(&new)
        .into_iter()
        .filter(|text| wanted.next_if_eq(text).is_none())
        .collect();
    let escapes = added.iter().any(|text| ESCAPES.contains(text));
    if wanted.peek().is_none() && !escapes {
        Rewrite::Adapted
    } else {
        Rewrite::Other
    }
}

/// Whether every line that asserted something is still there, with no new way around it.
pub(crate) fn keeps_assertions(old: &Definition, new: &Definition) -> bool {
    let escapes = |test: &Definition| {
        test.tokens()
            .iter()
            .filter(|token| ESCAPES.contains(&token.text))
            .count()
    };
    let mut assertions = old
        .source()
        .lines()
        .map(str::trim)
        .filter(|line| asserts(line))
        .peekable();
    assertions.peek().is_some()
        && assertions.all(|line| new.source().lines().any(|other| other.trim() == line))
        && escapes(new) <= escapes(old)
        && !frame_is_weaker(old, new)
}

/// Whether the code around the test asserts less than it did.
pub(crate) fn frame_is_weaker(old: &Definition, new: &Definition) -> bool {
    let checks = |test: &Definition| {
        test.outline
            .frame(true)
            .into_iter()
            .filter(|line| asserts(line))
            .count()
    };
    checks(new) < checks(old)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use shipmoor_lang::outline::Outline;

    use super::*;

    fn definition(body: &str) -> Definition {
        let outline =
            Arc::new(Outline::of("t.py", format!("def test_a():\n    {body}\n")).unwrap());
        Definition {
            path: "t.py".into(),
            items: outline.tests().cloned().collect(),
            outline,
        }
    }

    #[test]
    fn a_new_name_or_argument_is_an_adaptation_and_a_new_expectation_is_not() {
        for (body, expected) in [
            ("assert add(1,2) == 3  # why", Rewrite::Same),
            ("assert plus(1, 2) == 3", Rewrite::Adapted),
            ("assert add(1, 2, base=10) == 3", Rewrite::Adapted),
            ("assert add(1, 2) == 4", Rewrite::Other),
            ("assert add(1, 2) != 3", Rewrite::Other),
            ("assert add(1, 2) == 3 or True", Rewrite::Other),
            ("add(1, 2) == 3", Rewrite::Other),
        ] {
            assert_eq!(
                compare(&definition("assert add(1, 2) == 3"), &definition(body)),
                expected,
                "{body}"
            );
        }
    }
}
