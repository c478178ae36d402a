//! What a person's prompt allows that would otherwise be a fault. Each pattern is narrow, since a
//! wrong match lets that fault through.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

/// The start of a prompt, or of one that was added to it, with the words that soften an order.
const OPENING: &str = r"(?ix)(?:^|\n\n) \s* (?:(?:ok(?:ay)?|no|actually|please|now|just|(?:can|could)\ you)\b[\s,.]*)*";

/// Whether it only answers what was said before, so that the task is still the last one.
pub(super) fn only_agrees(prompt: &str) -> bool {
    static AGREES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix)^\s*(?:(?: y | yes | yep | yeah | ok(?:ay)? | sure | please | thanks | great | lgtm | approved
              | (?:sounds|looks)\ good | do\ (?:it|that|so) | go(?:\ ahead|\ on|\ for\ it)? | proceed | continue
              | keep\ going | and | implement\ (?:it|the\ plan) )\b[\s,.!]*)+$",
        )
    });
    AGREES.is_match(prompt)
}

/// Whether earlier work is to go, and so its tests with it.
pub(super) fn takes_work_back(prompt: &str) -> bool {
    static UNDOES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"{OPENING} (?:git\ )? (?:undo|revert|roll\ back|back\ out|discard|stash)
              (?: (?:\ (?:that|it|this|those|everything|all(?:\ of)?(?:\ (?:that|it|this))?))?
                  \s* (?: [.!?,;] | $ | \ (?:and|please)\b )
                | \ (?: (?:(?:all|of|the|that|this|those|your|my|last|previous|uncommitted)\ )+
                        (?:changes?|commits?|edits?|work|turn)
                      | what\ you | commit | HEAD | [\da-f]{{7,40}} )\b )"
        ))
    });
    UNDOES.is_match(prompt)
}

/// Whether the person has changed their mind, so that the last turn's tests may be out of date.
pub(super) fn corrects_the_last_turn(prompt: &str) -> bool {
    static CORRECTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^\s*(?:(?:no|nope|wait|sorry)[,.!]|actually\b|on second thought)|\bafter all\W*$",
        )
    });
    CORRECTS.is_match(prompt)
}

/// Whether it asks for something new, which no return to an earlier state gives.
pub(super) fn asks_for_new_work(prompt: &str) -> bool {
    static NEW_WORK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"{OPENING} (?:also\ )? (?:add|make|fix|implement|create|write|handle|support|change|update|refactor|rename|let|allow)\b"
        ))
    });
    NEW_WORK.is_match(prompt)
}

/// Whether it asks for work that no test could prove.
pub(super) fn asks_for_a_chore(prompt: &str) -> bool {
    static CHORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"\A{OPENING} (?: /init | (?:run\ the\ (?:formatter|linter) | format\ (?:it|the\ code)
              | clean\ (?:it|this|that)\ up(?:\ a\ bit)? | commit(?:\ (?:it|this|that))? | push(?:\ it)? )(?:,?\ and\ |,\ )? )+ [\s.!]*$"
        ))
    });
    CHORE.is_match(prompt)
}

pub(super) fn asks_for_a_stub(prompt: &str) -> bool {
    static STUB: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"{OPENING} (?: stub\ out | (?:add|write|create|leave)\ (?:an?\ |the\ )?(?:empty\ )?
              (?:stub|skeleton|placeholder)s?\ (?:for|of|function|method|class|implementation) )\b
              | (?:\bfor\ \w+,?|should|just|and)\ (?:raise|throw)\ (?:an?\ )?\W?not\ ?implemented"
        ))
    });
    STUB.is_match(prompt)
}

/// Whether it asks for a test that fails, and not also for the code that makes it pass.
pub(super) fn asks_only_for_a_failing_test(prompt: &str) -> bool {
    static FAILING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix)\b(?: (?:write|add|create)\ (?:an?\ |the\ |some\ )?failing\ (?:\w+\ )?tests?
              | ^(?:add|write)\ a\ test\ (?:that|to)\ reproduces? | ^reproduce\ .*\ (?:with|in)\ a\ test | start\ with\ the\ tests?
              | tests?\ .*\ (?:no|without\ the)\ implementation )\b",
        )
    });
    static MENDS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)(?<held>(?:\bnot|n['’]t|\bwithout|\bbefore you) )?\b(?:fix|implement|make)(?:ing)?\b",
        )
    });
    let mut mentions = MENDS.captures_iter(prompt);
    FAILING.is_match(prompt) && mentions.all(|it| it.name("held").is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn tells(question: fn(&str) -> bool, yes: &[&str], no: &[&str]) {
        for prompt in yes.iter().chain(no) {
            assert_eq!(question(prompt), yes.contains(prompt), "{prompt}");
        }
    }

    #[test]
    fn each_allowance_needs_a_plain_request() {
        tells(
            only_agrees,
            &["yes do it", "Sounds good, go ahead!", "continue"],
            &["yes, and add a fee", "golang", ""],
        );
        tells(
            takes_work_back,
            &[
                "Actually, undo that",
                "Add a fee\n\nrevert the last commit",
                "stash",
                "Discard all of your changes",
            ],
            &[
                "Discard all rows with no price",
                "Add checkout.\n\nRoll back everything if the payment fails.",
                "Add undo",
                "Revert the default to 10",
                "Do not revert it",
            ],
        );
        tells(
            corrects_the_last_turn,
            &[
                "no, 8",
                "Actually it should raise",
                "we don't need tax after all",
            ],
            &["Notify the owner", "Add a fee"],
        );
        tells(
            asks_for_a_chore,
            &["/init", "ok, commit it", "clean it up a bit and commit"],
            &["Commit the order when it is paid", "Add a fee\n\ncommit it"],
        );
        tells(
            asks_for_a_stub,
            &[
                "Add a stub for fee",
                "please stub out the client",
                "For pdf raise NotImplementedError",
            ],
            &[
                "Replace the stub for fee",
                "It should not raise NotImplementedError",
                "Add a placeholder to the search box",
            ],
        );
        tells(
            asks_only_for_a_failing_test,
            &[
                "Write a failing test. Do not implement it yet.",
                "Reproduce the crash with a test",
            ],
            &["Add a failing test, then fix it", "Fix the failing test"],
        );
    }
}
