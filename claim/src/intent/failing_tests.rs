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
            (?: (?:failing|broken|red)\ (?<before>(?:\S+\ ){0,3}?)tests?\b (?:\ (?:for|of|about)\ (?:the\ )?(?<after>\w+))?
              | test\ failures? | (?:tests|test\ suite|failures)(?:[.!,:]|$) | `?\S*::test_\w | `?test_\w+\b[^.] | `?(?-i:Test[A-Z]\w*)`?$ )
      | (?:make|get)\ (?:all\ |the\ |failing\ )* (?:tests?|test\ suite|ci|build|main|master)\ (?:to\ )?(?:pass(?:ing)?|green)(?:[.!,:]|\ again|\ on\b|$)
      | (?:the\ |some\ |npm\ |go\ |cargo\ )? (?:(?:(?:py)?tests?|\S*(?:\btest_|[_.]test\b|(?-i:\bTest[A-Z]))\S*|ci|suite|and)\ ){1,5}
            (?:(?:is|are)\ (?:still\ )?(?:failing|red|broken)|fails?) (?:[.!,:;]|\ (?:again|after|since|with|on\ main|on\ master)\b|$)
    )"
);
pattern!(
    MENTIONS_IT,
    r"(?mx) (?i:\A(make|get)\ (\S+\ ){0,3}tests?\ (to\ )?pass | \Afix\ (the\ )?(ci|build)\b | \btests\ do\ not\ (even\ )?(start|run|load)
        | \A(fix|resolve|break)\ (the\ |this\ )?((broken|circular)\ import|import\ (error|cycle)|syntax\ error|merge\ conflict))
      | \b(ImportError|ModuleNotFoundError):
      | ^[\ \t-]*(FAIL(ED|:)?|not\ ok\ \d+\ -)\s+\S"
);
pattern!(
    ASKS_FOR_MORE,
    r"(?i)(^|\b(and|then|also) |[.,;] )(add|implement|create|support|allow|handle|introduce|build|write) "
);
pattern!(SENTENCE_END, r"[.!?;]\s|\n");
pattern!(
    SETS_ASIDE,
    r"(?i)\b(ignore|known|unrelated|except|alone|not your)\b|\b(do not|don['’]t|no need to) (fix|worry)"
);
pattern!(
    IS_OUTDATED,
    r"(?ix)\b( on\ purpose | (is|was)\ (intended|intentional|deliberate) | intentionally | deliberately
      | (tests?|expectations?|snapshots?)\ (is|are)\ (outdated|out\ of\ date|stale) | (outdated|stale)\ (tests?|expectations?|snapshots?)
      | update\ (the\ |its\ )?(\S+\ )?(tests?|expectations?|snapshots?) )\b"
);
pattern!(DENIES, r"(?i)\b(not|never|without)\b|n['’]t\b");

/// All that the task says is read, since a runner's output is pasted beneath the request.
impl Intent {
    /// Whether the task is to mend tests, and no more.
    pub(crate) fn is_to_mend_tests(&self) -> bool {
        self.is_one_request() && OPENS_WITH_IT.is_match(&headline(&self.text))
    }

    /// Whether any old test that the change makes pass speaks for the task.
    pub(crate) fn speaks_of_failing_tests(&self) -> bool {
        self.is_to_mend_tests() || self.is_one_request() && MENTIONS_IT.is_match(&self.text)
    }

    /// Whether the task is not done while `test` fails.
    pub(crate) fn asks_to_pass(&self, test: &Test) -> bool {
        is_among_those_meant(&self.text, test)
    }

    pub(crate) fn calls_tests_outdated(&self) -> bool {
        let mut sentences = SENTENCE_END.split(&self.text);
        self.text.to_lowercase().contains("test")
            && sentences.any(|it| IS_OUTDATED.is_match(it) && !DENIES.is_match(it))
    }

    fn is_one_request(&self) -> bool {
        self.criteria.len() == 1 && !ASKS_FOR_MORE.is_match(&headline(&self.text))
    }
}

/// Those that the task names, else those of a file or a topic in its first lines, else all.
fn is_among_those_meant(task: &str, test: &Test) -> bool {
    let line = headline(task);
    let Some(opening) = OPENS_WITH_IT.captures(&line) else {
        return false;
    };
    let id = test.id.to_lowercase();
    let is_in_its_id = |word: &str| id.contains(&word.to_lowercase());
    let sets_it_aside = |sentence: &str| {
        let is_telling = |word: &&str| word.len() > 3 && !["test", "tests"].contains(word);
        SETS_ASIDE.is_match(sentence) && identifiers(sentence).filter(is_telling).any(is_in_its_id)
    };
    if SENTENCE_END.split(task).any(sets_it_aside) {
        return false;
    }
    let words = |text| {
        let words = str::split(text, |it: char| it.is_whitespace() || ":`,()".contains(it));
        words.map(|word| word.trim_end_matches('.'))
    };
    let is_a_file = |word: &&str| word.contains('.') && looks_like_a_test(word);
    let files = Vec::from_iter(words(&line).filter(is_a_file));
    let is_a_name = |word: &str| {
        let rest = word.strip_prefix("test").or(word.strip_prefix("Test"));
        !word.contains('.')
            && rest.is_some_and(|rest| rest.starts_with(|it: char| it == '_' || it.is_uppercase()))
    };
    let topic = ["before", "after"]
        .into_iter()
        .filter_map(|part| opening.name(part));
    let mut topic = Vec::from_iter(topic.flat_map(|it| identifiers(it.as_str())));
    topic.retain(|word| !["and", "unit", "me", "us"].contains(word));
    if words(task).any(is_a_name) && !test.names.is_empty() {
        test.names.iter().any(|name| has_word(task, name))
    } else if !files.is_empty() {
        files
            .iter()
            .any(|it| file_name(it) == file_name(&test.file))
    } else {
        topic.is_empty() || topic.into_iter().any(is_in_its_id)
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
            ("Fix test_tax and test_fee", true),
            ("Fix the failing tests\n\nLeave the test files alone.", true),
            ("Fix the failing tests\n\nStart with test_tax.py", true),
            ("Fix the failing date tests", false),
            ("Fix the failing test for shipping", false),
            ("CI fails in the deploy step", false),
            ("tests/test_cart.py::test_tax is failing, fix it", false),
            ("Fix the failing test\n\nLeave test_fee alone", false),
            ("Round the tax. By the way, test_fee fails on main", false),
            ("Why is test_fee failing?", false),
            ("Fix tests on Windows", false),
            ("Attestation fails for an empty file", false),
            ("Fix failures in the retry loop", false),
            ("Make the build pass its flags on", false),
        ] {
            assert_eq!(is_among_those_meant(task, &test), expected, "{task}");
        }
    }
}
