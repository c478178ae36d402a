//! A task about a failure that comes only now and then.

use shipmoor_lang::identifiers::has_word;
use shipmoor_runner::Test;

use super::Intent;
use super::clauses::headline;
use super::phrases::pattern;

pattern!(
    COMES_AND_GOES,
    r"(?ix)\b( (de-?)?flak(y|ey|es?|iness) | intermittent(ly)? | sporadic(ally)?
      | (sometimes|randomly|occasionally)\ fails? | fails?\ (sometimes|randomly|at\ random|occasionally|now\ and\ then)
      | ^make\ .*test.*\ (reliable|deterministic|stable) | ^stabili[sz]e )\b"
);
pattern!(
    IS_ABOUT_TESTS,
    r"(?i:\btests?\b|\btest_|[_.]test\b|\bci\b|\bspecs?\b)|\bTest[A-Z]|\btest[A-Z]"
);
pattern!(
    NEW_TEST,
    r"(?i)\b(add|write|with|include)( \w+){0,2} tests?\b"
);
// A person may well decide to live with it.
pattern!(
    GIVES_UP,
    r"(?i)\b(skip(ping)?|remove|delete|drop|disable|quarantine|mark|xfail|ignore|retry|retries|re-?run|relax|loosen|rewrite|replace)\b"
);
pattern!(FORBIDS, r"(?i)\b(not|never|without|no)\b|n['’]t\b");
pattern!(CLAUSE_END, r"[.!?;,]\s|\n");
pattern!(
    RACES,
    r"(?i)\b(races?|racy|thread.?safe(ty)?|concurren(t|tly|cy)|lost updates?)\b"
);

impl Intent {
    /// Whether the task is to make a flaky test pass every time, and to keep it.
    pub(crate) fn is_to_fix_a_flaky_test(&self) -> bool {
        self.criteria.len() == 1 && asks_for_a_steady_test(&self.text)
    }

    /// Whether the task names `test` as the one that is flaky.
    pub(crate) fn calls_flaky(&self, test: &Test) -> bool {
        !test.names.is_empty() && has_word(&self.text, test.name()) && self.is_to_fix_a_flaky_test()
    }

    /// Whether a test of the task may well pass on the old code by luck.
    pub(crate) fn speaks_of_chance(&self) -> bool {
        COMES_AND_GOES.is_match(&headline(&self.text)) || RACES.is_match(&self.text)
    }
}

fn asks_for_a_steady_test(task: &str) -> bool {
    let line = headline(task);
    let gives_up = |clause: &str| GIVES_UP.is_match(clause) && !FORBIDS.is_match(clause);
    COMES_AND_GOES.is_match(&line)
        && IS_ABOUT_TESTS.is_match(&NEW_TEST.replace_all(&line, ""))
        && !CLAUSE_END.split(task).any(gives_up)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_may_ask_to_fix_a_flaky_test_or_to_live_with_it() {
        for (task, expected) in [
            ("Fix the flaky 'stores text' test", true),
            ("test: deflake TestCounts", true),
            ("test_counts sometimes fails. Don't skip it", true),
            ("Make the upload test reliable", true),
            ("Fix flaky test_skip_header", true),
            ("Skip the flaky upload test", false),
            ("test_counts is flaky, so mark it as such", false),
            ("Handle intermittent timeouts and add a test", false),
            ("Fix the flake8 errors in the tests", false),
        ] {
            assert_eq!(asks_for_a_steady_test(task), expected, "{task}");
        }
    }
}
