//! An old test that now signs in first, because the task closes what it calls to strangers.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::identifiers::identifiers;
use shipmoor_lang::patterns::pattern;

use super::gained_input::is_an_import;
use super::sources::Definition;
use crate::intent::access;
use crate::matching::{key_words, words};

/// Whether `task` closes what the test `was` calls, and its code only gains what the task asks of callers.
pub(crate) fn is_called_for(was: &Definition, [old, new]: [&str; 2], task: &str) -> bool {
    static ROLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)staff|superuser|admin|\brole"));
    let ranks = |code| ROLE.find_iter(code).count();
    let concerns_the_test = || {
        let tokens = was.tokens().into_iter().filter(|it| !it.is_name);
        let subject = Vec::from_iter(tokens.map(|it| it.text).chain([was.item().name()]));
        access::applies_everywhere(task) || !key_words(task).is_disjoint(&words(&subject.join(" ")))
    };
    access::is_restricted_by(task)
        && (ranks(new) <= ranks(old) || ROLE.is_match(task))
        && concerns_the_test()
        && only_gains_credentials([old, new])
}

/// Whether it loses nothing but imports.
fn only_gains_credentials([old, new]: [&str; 2]) -> bool {
    static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)log_?in|sign_?in|auth|token|api.?key|bearer|credential|is_staff|superuser|admin|\brole\b|current_user",
        )
    });
    static STAND_IN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)mock|patch[.(]|stub|spyOn|settings"));
    let names = |code| {
        let lines = str::lines(code).filter(|line| !is_an_import(line));
        lines.flat_map(identifiers)
    };
    let mut remaining = names(new);
    let keeps_all = names(old).all(|word| remaining.any(|it| it == word));
    let added = Vec::from_iter(lines::added(old, new).into_iter().map(|(_, line)| line));
    let replaces_code =
        |line: &&str| STAND_IN.is_match(line) && !CREDENTIALS.is_match(line) && !is_an_import(line);
    let count = |code| CREDENTIALS.find_iter(code).count();
    keeps_all && count(new) > count(old) && !added.iter().any(replaces_code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_may_sign_in_and_may_do_nothing_else() {
        let old = "r = get('/a')\nassert r.status == 200";
        for (new, expected) in [
            ("login(ann)\nr = get('/a')\nassert r.status == 200", true),
            ("r = get('/a', headers=AUTH)\nassert r.status == 200", true),
            ("login(ann)\nr = get('/a')\nassert r.status == 500", false),
            (
                "login(ann)\nget = Mock()\nr = get('/a')\nassert r.status == 200",
                false,
            ),
            ("seed()\nr = get('/a')\nassert r.status == 200", false),
        ] {
            assert_eq!(only_gains_credentials([old, new]), expected, "{new}");
        }
    }
}
