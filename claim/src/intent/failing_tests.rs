//! A task whose work is to make tests pass that fail today.

use shipmoor_lang::identifiers::has_word;

use super::clauses::headline;
use super::phrases::pattern;

pattern!(
    MENDS_THE_SUITE,
    r"(?ix)^(
        (fix|repair)\ (all\ )?(of\ )?(the\ |these\ |those\ )?((failing|broken|red)\ (unit\ )?tests?|test\ failures?|tests|test\ suite)
      | (make|get)\ (all\ )?(the\ )?(failing\ )?(tests?|test\ suite|ci|build)\ (to\ )?(pass(ing)?|green)
      | (the\ |some\ )?(tests?|test\ suite|ci)\ ((is|are)\ (failing|red|broken)|fails?)(\ on\ (main|master))?
            ([,.:;]\ (please\ |can\ you\ )?fix\ (it|them|that))?
    )(\ again|\ on\ (main|master)|,?\ please)?[.!?]?$"
);
pattern!(
    SPEAKS_OF_FAILURE,
    r"(?i)\b(fix|fail(s|ing|ed)?|failure|pass(es|ing)?|green|broken)\b"
);
pattern!(
    SETS_ASIDE,
    r"(?i)\b(ignore|known|unrelated|skip\w*|already|except|leave|remove|delete|still|for now|expected to|later)\b|\b(do not|don['’]t) (fix|worry|touch)"
);

/// Whether it asks only for a suite that passes, and so is about every test.
pub(crate) fn asks_for_a_passing_suite(text: &str) -> bool {
    MENDS_THE_SUITE.is_match(&headline(text))
}

/// Whether the task is not done while the test of this name fails.
pub(crate) fn asks_to_pass(text: &str, test: &str) -> bool {
    // `total` may be a test's title, and a word of any task.
    let is_plainly_a_test =
        test.len() > 5 && test.to_lowercase().starts_with("test") || test.split(' ').count() > 2;
    asks_for_a_passing_suite(text)
        || is_plainly_a_test
            && has_word(text, test)
            && SPEAKS_OF_FAILURE.is_match(text)
            && !SETS_ASIDE.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_asks_for_all_the_tests_or_for_one_by_its_name() {
        for (task, expected) in [
            ("fix the failing test", true),
            ("CI is red, please fix it", true),
            ("Make the tests pass again.", true),
            ("tests/test_cart.py::test_fee is failing, fix it", true),
            ("Fix the failing date tests", false),
            ("Fix the tax. Ignore test_fee, it fails on main", false),
            ("Add a fee and make the tests pass", false),
        ] {
            assert_eq!(asks_to_pass(task, "test_fee"), expected, "{task}");
        }
        assert!(!asks_to_pass("Fix the total", "total"));
    }
}
