//! A task whose work is to make tests pass that fail today.

use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::paths::file_name;
use shipmoor_runner::{Test, looks_like_a_test};

use super::Intent;
use super::clauses::headline;
use super::phrases::pattern;

// The first sentence. "Fix CI" is not among them, since CI does more than run the tests.
pattern!(
    OPENS_WITH_IT,
    r"(?ix)^(?:
        (?:fix|repair)\ (?:all\ |of\ |the\ |these\ |those\ )*
            (?: (?:failing|broken|red)\ (?<which>(?:\S+\ ){0,3}?)tests?\b | test\ failures? | (?:tests|test\ suite|failures)(?:[.!,:]|$) )
      | (?:make|get)\ (?:all\ |the\ |failing\ )* (?:tests?|test\ suite|ci|build|main|master)\ (?:to\ )?(?:pass(?:ing)?|green)(?:[.!,:]|\ again|\ on\b|$)
      | (?:the\ |some\ |npm\ |go\ |cargo\ )? (?:(?:(?:py)?tests?|\S*(?:\btest_|[_.]test\b|(?-i:\bTest[A-Z]))\S*|ci|suite|and)\ ){1,5}
            (?:(?:is|are)\ (?:still\ )?(?:failing|red|broken)|fails?)\b
    )"
);
pattern!(
    MENTIONS_IT,
    r"(?x) (?i:\b(make|get)\ (\S+\ ){0,3}tests?\ (to\ )?pass | ^fix\ (the\ )?(ci|build)\b | \btests\ do\ not\ (even\ )?(start|run|load))
      | \bFAIL(ED)?\b | \bnot\ ok\ \d"
);
pattern!(
    SETS_ASIDE,
    r"(?i)\b(ignore|known|unrelated|except|alone|for now|not your)\b|\b(do not|don['’]t|no need to) (fix|worry)"
);
pattern!(
    IS_OUTDATED,
    r"(?i)\b(on purpose|intended|intentional(ly)?|deliberate(ly)?|outdated|out of date|stale|update (the |its )?(\S+ )?(tests?|expectations?|snapshots?))\b"
);

/// All that the task says is read, since a runner's output is pasted beneath the request.
impl Intent {
    /// Whether the task is first of all to mend tests.
    pub(crate) fn is_to_mend_tests(&self) -> bool {
        self.criteria.len() == 1 && OPENS_WITH_IT.is_match(&headline(&self.text))
    }

    /// Whether any old test that the change makes pass speaks for the task.
    pub(crate) fn speaks_of_failing_tests(&self) -> bool {
        self.is_to_mend_tests() || self.criteria.len() == 1 && MENTIONS_IT.is_match(&self.text)
    }

    /// Whether the task is not done while `test` fails.
    pub(crate) fn asks_to_pass(&self, test: &Test) -> bool {
        self.is_to_mend_tests() && is_among_those_meant(&self.text, test)
    }

    pub(crate) fn calls_tests_outdated(&self) -> bool {
        IS_OUTDATED.is_match(&self.text) && self.text.to_lowercase().contains("test")
    }
}

/// Those that the task names, else those of a file or a topic that it names, else all.
fn is_among_those_meant(task: &str, test: &Test) -> bool {
    if SETS_ASIDE.is_match(task) {
        return false;
    }
    let words = task.split(|it: char| it.is_whitespace() || ":`,()".contains(it));
    let words = words.map(|word| word.trim_end_matches('.'));
    let (files, words): (Vec<_>, Vec<_>) =
        words.partition(|word| word.contains('.') && looks_like_a_test(word));
    let is_a_name = |word: &&str| {
        let rest = word.strip_prefix("test").or(word.strip_prefix("Test"));
        rest.is_some_and(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
    };
    let line = headline(task);
    let topic = OPENS_WITH_IT
        .captures(&line)
        .and_then(|it| it.name("which"));
    let mut topic = Vec::from_iter(identifiers(topic.map_or("", |it| it.as_str())));
    topic.retain(|word| !["and", "unit"].contains(word));
    if words.iter().any(is_a_name) && !test.names.is_empty() {
        test.names.iter().any(|name| has_word(task, name))
    } else if !files.is_empty() {
        files
            .iter()
            .any(|it| file_name(it) == file_name(&test.file))
    } else {
        let id = test.id.to_lowercase();
        topic.is_empty() || topic.iter().any(|word| id.contains(&word.to_lowercase()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_asks_for_all_the_tests_or_for_those_that_it_names() {
        let test = Test {
            id: "tests/test_cart.py::test_fee".to_owned(),
            file: "tests/test_cart.py".to_owned(),
            names: vec!["test_fee".to_owned()],
            ..Test::default()
        };
        for (task, expected) in [
            ("Fix the failing tests. My last change broke them.", true),
            ("CI is red. Find out why", true),
            ("get main green", true),
            ("test_tax and test_fee are still failing, fix them", true),
            ("Fix the failing test in tests/test_cart.py", true),
            ("Fix the failing tax and fee tests", true),
            ("Fix the failing date tests", false),
            ("tests/test_cart.py::test_tax is failing, fix it", false),
            ("Fix the failing test\n\nLeave test_fee alone", false),
            ("Round the tax. By the way, test_fee fails on main", false),
            ("Why is test_fee failing?", false),
            ("Fix tests on Windows", false),
            ("Attestation fails for an empty file", false),
            ("Fix failures in the retry loop", false),
            ("Make the build pass its flags on", false),
        ] {
            let is_asked_for =
                OPENS_WITH_IT.is_match(&headline(task)) && is_among_those_meant(task, &test);
            assert_eq!(is_asked_for, expected, "{task}");
        }
    }
}
