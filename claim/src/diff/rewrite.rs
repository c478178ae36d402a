//! Compares a test on base with what it became at head.

use shipmoor_lang::assertions::{asserts, is_assertion};
use shipmoor_lang::identifiers::is_in_word;
use shipmoor_lang::outline::Token;

use super::edits::LostNames;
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

pub(crate) fn compare(old: &Definition, new: &Definition, lost: &LostNames) -> Rewrite {
    let keeps_its_inputs = || {
        let [old, new] = [old, new].map(|test| {
            let mut inputs = test.inputs();
            inputs.retain(|token| token.is_name || !is_import_path(token.text));
            inputs
        });
        additions(&old, &new, lost).is_some()
    };
    if new.item().is_inverted != old.item().is_inverted || !keeps_its_inputs() {
        return Rewrite::Other;
    }
    let old = old.tokens();
    let new = new.tokens();
    if old == new {
        return Rewrite::Same;
    }
    // `is_err` and `Status::Paid` are expected values, unless the product gave those names up.
    let is_replaced = |pair: &[Token]| {
        let member = pair[1];
        matches!(pair[0].text, "." | "::")
            && member.is_name
            && !new.contains(&member)
            && !lost.explains(member.text)
    };
    // The product can give up `ValueError` only by raising something else.
    let is_another_error = |token: &Token<'_>| {
        token.is_name
            && (token.text.ends_with("Error") || token.text.ends_with("Exception"))
            && !is_assertion(token.text)
            && !new.contains(token)
            && !lost.definitions.contains(token.text)
    };
    let escapes = |added: Vec<&str>| added.iter().any(|text| ESCAPES.contains(text));
    if additions(&old, &new, lost).is_none_or(escapes)
        || old.windows(2).any(is_replaced)
        || old.iter().any(is_another_error)
    {
        Rewrite::Other
    } else {
        Rewrite::Adapted
    }
}

/// What the shape of `new` has beyond that of `old`; `None` if it lacks any of it.
fn additions<'t>(old: &[Token<'_>], new: &[Token<'t>], lost: &LostNames) -> Option<Vec<&'t str>> {
    // As in `patch.object(tax, "rate")`.
    let mocks_by_name = old
        .iter()
        .any(|it| matches!(it.text, "patch" | "setattr" | "spyOn" | "stub"));
    let is_same = |old: &str, new: &str| {
        is_same_but_for_renames(old, new, lost)
            || mocks_by_name && lost.definitions.contains(old) && new.chars().all(is_in_word)
    };
    let mut wanted = shape(old).into_iter().peekable();
    let mut added = shape(new);
    added.retain(|text| wanted.next_if(|old| is_same(old, text)).is_none());
    wanted.peek().is_none().then_some(added)
}

/// A string may name a function, as a failure's message and a mock's target do. Any other word in
/// it may be an expected value.
fn is_same_but_for_renames(old: &str, new: &str, lost: &LostNames) -> bool {
    let words = |text| str::split(text, |c| !is_in_word(c));
    let marks = |text| str::chars(text).filter(|c| !is_in_word(*c));
    let is_renamed = |word: &str| {
        lost.definitions.contains(word)
            && (is_import_path(old) || old.contains(&format!("{word}(")))
    };
    marks(old).eq(marks(new))
        && words(old)
            .zip(words(new))
            .all(|(old, new)| old == new || is_renamed(old))
}

/// As in `patch("shop.tax.rate")` and `require("../tax")`, which follow the code where it moves.
fn is_import_path(text: &str) -> bool {
    let is_a_name = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_') && part.chars().all(is_in_word)
    };
    text.starts_with("./")
        || text.starts_with("../")
        || text.contains('.') && text.split('.').all(is_a_name)
}

/// Whether `new` is `old`, but for waiting on what it calls.
pub(crate) fn only_awaits(old: &Definition, new: &Definition) -> bool {
    const WAITING: [&str; 8] = [
        "async", "await", "asyncio", "run", "resolves", ".", "(", ")",
    ];
    /// What tells a runner that a test is async.
    const MARKS: [&str; 7] = ["@", ".", "pytest", "mark", "anyio", "tokio", "::"];
    if frame_is_weaker(old, new) {
        return false;
    }
    let [old, new] = [old, new].map(|test| {
        let mut inputs = test.inputs();
        inputs.retain(|token| !MARKS.contains(&token.text));
        [inputs, test.tokens()].concat()
    });
    let mut kept = old.iter().peekable();
    let mut added = new.iter().filter(|token| kept.next_if_eq(token).is_none());
    added.all(|token| WAITING.contains(&token.text)) && kept.next().is_none() && old != new
}

pub(crate) fn differs_only_in_values(old: &Definition, new: &Definition) -> bool {
    let is_a_value = |token: &Token<'_>| {
        !token.is_name && token.text.contains(is_in_word) && !ESCAPES.contains(&token.text)
    };
    let [old, new] = [old, new].map(Definition::tokens);
    let mut pairs = old.iter().zip(&new);
    old.len() == new.len() && pairs.all(|(was, is)| was == is || is_a_value(was) && is_a_value(is))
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
        in_file(format!("def test_a():\n    {body}\n"))
    }

    fn in_file(text: String) -> Definition {
        let outline = Arc::new(Outline::of("t.py", text).unwrap());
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
                compare(
                    &definition("assert add(1, 2) == 3"),
                    &definition(body),
                    &LostNames::default()
                ),
                expected,
                "{body}"
            );
        }
    }

    #[test]
    fn only_a_name_that_the_product_lost_may_be_replaced() {
        let lost = LostNames {
            definitions: ["total".to_owned()].into(),
            words: ["total".to_owned()].into(),
        };
        let old = definition("assert cart.total().state == State.PAID, 'total() is wrong'");
        for (body, expected) in [
            (
                "assert cart.sum().state == State.PAID, 'sum() is wrong'",
                Rewrite::Adapted,
            ),
            (
                "assert cart.sum().state == State.PAID, 'sum is wrong'",
                Rewrite::Other,
            ),
            (
                "assert cart.sum().state == State.OPEN, 'sum() is wrong'",
                Rewrite::Other,
            ),
            (
                "assert cart.sum().state == State.PAID, 'sum() is right'",
                Rewrite::Other,
            ),
        ] {
            assert_eq!(compare(&old, &definition(body), &lost), expected, "{body}");
        }
    }

    #[test]
    fn another_error_is_another_expectation() {
        let [old, new] =
            ["ValueError", "KeyError"].map(|it| definition(&format!("raises({it}, f)")));
        assert_eq!(compare(&old, &new, &LostNames::default()), Rewrite::Other);
    }

    #[test]
    fn a_mock_may_follow_a_rename_by_its_bare_name() {
        let lost = LostNames {
            definitions: ["rate".to_owned()].into(),
            ..LostNames::default()
        };
        let rewrite = |body: &str| {
            compare(
                &definition(body),
                &definition(&body.replace("rate", "vat")),
                &lost,
            )
        };
        assert_eq!(rewrite("setattr(tax, 'rate', 1)"), Rewrite::Adapted);
        assert_eq!(rewrite("assert f() == {'rate': 1}"), Rewrite::Other);
    }

    #[test]
    fn a_test_that_loses_a_row_is_another_test() {
        for (old, new, expected) in [
            ("@rows([1, None])", "@rows([1])", Rewrite::Other),
            ("ROWS = [1, None]", "ROWS = [1]", Rewrite::Other),
            ("ROWS = [1]", "ROWS = [1, 2]", Rewrite::Same),
            ("@patch('a.rate')", "@patch('a.tax.rate')", Rewrite::Same),
        ] {
            let [was, is] = [old, new]
                .map(|above| in_file(format!("{above}\ndef test_a():\n    check(ROWS)\n")));
            assert_eq!(compare(&was, &is, &LostNames::default()), expected, "{new}");
        }
    }
}
