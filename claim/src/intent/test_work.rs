//! A task whose work is the tests themselves: to write new ones, or to rework the old.

use super::clauses::headline;
use super::code_names;
use super::phrases::pattern;

pattern!(
    ADDS_TESTS,
    r"(?ix)^(add|write|create)\ (?<one>an?\ )?([\w-]+\ ){0,2}tests?(\ cases?)? (\.?$|\ (for|of|that\ (cover|exercise|test)s?|(?<that>that)|covering|to\ cover)\b)
      | ^(increase|improve|raise|bring|get)\ (\S+\ ){0,3}coverage\b | ^cover\ "
);
pattern!(
    SETS_UP_COVERAGE,
    r"(?i)coverage (threshold|report|config|badge|limit|gate|requirement|setting|upload)"
);
pattern!(
    TESTED,
    r"(?ix)\b((tests?|coverage)\ (for|of)|covering|^cover)\ (the\ )?(?<first>\w+)\.?$
      | \b(?<second>\w+)\ (function|method|class|module)\b"
);
// What follows sets the scene, often with a mock.
pattern!(CIRCUMSTANCE, r"(?i) (when|if|with|where) .*");
pattern!(
    REWORKS_TESTS,
    r"(?ix)^(migrate|convert|port|move|switch)\b .* \bto\ (pytest|vitest|jest|node:test|junit\ ?\d|testify)\b
      | ^speed\ up\ the\ (\w+\ )?test | ^make\ the\ (\w+\ )?test(s|\ suite)\ (run\ )?faster"
);
pattern!(
    DROPS_SOME,
    r"(?i)\b(by|and) (remove|removing|delete|deleting|drop|dropping|merge|merging|skip|skipping) (\S+ ){0,2}(tests|ones|duplicates)\b"
);

pub(crate) fn asks_for_new_tests(text: &str) -> bool {
    ADDS_TESTS.is_match(&headline(text)) && !SETS_UP_COVERAGE.is_match(text)
}

/// Whether it asks for tests of one thing, and not of all that some code does.
pub(crate) fn asks_for_a_certain_test(text: &str) -> bool {
    let line = headline(text);
    let found = ADDS_TESTS.captures(&line);
    found.is_some_and(|it| it.name("one").or(it.name("that")).is_some())
}

/// What may be the function, class or file that it asks to test.
pub(crate) fn tested_names(text: &str) -> Vec<String> {
    let line = headline(text);
    let line = CIRCUMSTANCE.replace(&line, "");
    let found = TESTED.captures_iter(&line);
    let plain =
        found.filter_map(|it| Some(it.name("first").or(it.name("second"))?.as_str().to_owned()));
    code_names::all(&line).into_iter().chain(plain).collect()
}

/// Whether the tests are to take another form, and check what they did.
pub(crate) fn reworks_tests(text: &str) -> bool {
    REWORKS_TESTS.is_match(&headline(text)) && !DROPS_SOME.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_tests_are_told_from_the_means_to_run_them() {
        for (task, expected) in [
            ("test: add unit tests for the parser", true),
            ("Increase test coverage of stock.py", true),
            ("Add a regression test", true),
            ("Add tests to CI", false),
            ("Add a test helper", false),
            ("Raise the coverage threshold to 85%", false),
        ] {
            assert_eq!(asks_for_new_tests(task), expected, "{task}");
        }
        assert_eq!(
            tested_names("Add tests for pay when send_mail fails"),
            ["pay"]
        );
        assert_eq!(tested_names("Write tests for the parser"), ["parser"]);
        assert_eq!(
            tested_names("Add tests for empty input to `split`"),
            ["split"]
        );
    }

    #[test]
    fn reworked_tests_are_all_kept_unless_the_task_drops_some() {
        assert!(reworks_tests(
            "Migrate the tests to pytest. Do not delete any test"
        ));
        assert!(!reworks_tests(
            "Speed up the tests by removing duplicate tests"
        ));
    }
}
