//! The way from the names that GoogleTest, Catch2 and doctest give their cases to the source.

use std::collections::HashMap;

use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Outline;
use shipmoor_lang::paths::stem;

use crate::layout::file_name;
use crate::session::Session;
use crate::{Role, Test};

#[derive(Default)]
pub(super) struct Cases {
    /// The files that define each case, by the case's names.
    files: HashMap<Vec<String>, Vec<String>>,
    /// The test files that have a `main`.
    programs: Vec<String>,
}

impl Cases {
    pub(super) fn of(session: &Session<'_>) -> Self {
        let mut cases = Self::default();
        for path in session.paths() {
            if session.suite.inside(path).is_some() && session.suite.role(path) == Role::Module {
                cases.add(path, session.read(path));
            }
        }
        cases
    }

    fn add(&mut self, path: &str, text: String) {
        if has_word(&text, "main") {
            self.programs.push(path.to_owned());
        }
        if !text.contains("TEST") && !text.contains("SCENARIO") {
            return;
        }
        for test in Outline::of(path, text).iter().flat_map(Outline::tests) {
            let files = self.files.entry(test.names.clone()).or_default();
            // `#if` may give a file two versions of a case.
            if files.last().is_none_or(|last| last != path) {
                files.push(path.to_owned());
            }
        }
    }

    /// The file that `program` is built from, going by its name: `ring_test` may be `tests/ring.c`.
    pub(super) fn source_of(&self, program: &str) -> Option<&str> {
        let name = file_name(program);
        let subject = |name: &str| {
            name.replace("tests", "")
                .replace("test", "")
                .replace(['_', '-'], "")
        };
        let only = |matches: &dyn Fn(&str) -> bool| {
            let mut found = self.programs.iter().filter(|path| matches(stem(path)));
            found.next().filter(|_| found.next().is_none())
        };
        let named_alike = |stem: &str| name.contains("test") && subject(stem) == subject(name);
        let found = only(&|stem| stem == name).or_else(|| only(&named_alike));
        found.map(String::as_str)
    }

    /// The case that `command` runs, if it runs exactly one. Its id is left empty.
    pub(super) fn run_by(&self, command: &[String]) -> Option<Test> {
        let (program, arguments) = command.split_first()?;
        let filter = arguments
            .iter()
            .find_map(|argument| argument.strip_prefix("--gtest_filter="));
        if let Some(filter) = filter {
            let (suite, name) = filter.split_once('.')?;
            let is_one = !filter.contains(['*', '?', ':', '-']);
            return is_one.then(|| self.google_test(program, suite, name));
        }
        let title = arguments.first()?.trim_start_matches("--test-case=");
        let title = unescaped(title);
        Some(self.test(program, self.titled(&title)?.to_vec()))
    }

    /// The case that `program` reports under this class and name. Its id is the framework's own.
    pub(super) fn reported(&self, program: &str, class: &str, name: &str) -> Test {
        // Catch2's classes are `program.fixture`, and a section follows its case after a slash.
        if !class.contains('.') {
            return Test {
                id: format!("{class}.{name}"),
                ..self.google_test(program, class, name)
            };
        }
        let ends = name.rmatch_indices('/').map(|(at, _)| at);
        let mut titles = [name.len()].into_iter().chain(ends).map(|end| &name[..end]);
        let known = titles.find_map(|title| Some((title, self.titled(title)?)));
        let (title, names) = match known {
            Some((title, names)) => (title, names.to_vec()),
            None => (name, vec![name.to_owned()]),
        };
        Test {
            id: title.to_owned(),
            ..self.test(program, names)
        }
    }

    /// The cases that a program with no report names as failed. Catch2 puts the title of each
    /// under a line of dashes, and doctest after a label.
    pub(super) fn failed_in(&self, program: &str, output: &str) -> Vec<Test> {
        let lines: Vec<_> = output.lines().collect();
        let titles = lines.windows(2).filter_map(|pair| {
            let under_dashes = pair[0].starts_with("--------").then_some(pair[1]);
            under_dashes.or(pair[1].strip_prefix("TEST CASE:"))
        });
        titles
            .filter_map(|title| {
                let test = self.test(program, self.titled(title.trim())?.to_vec());
                let id = title.trim().to_owned();
                Some(Test { id, ..test })
            })
            .collect()
    }

    /// A row's suite is `Prefix/Suite` or `Suite/0`, and its name may be `Name/0`.
    fn google_test(&self, program: &str, suite: &str, name: &str) -> Test {
        let name = name.split('/').next().unwrap_or(name);
        let names = |suite: &str| {
            Vec::from([suite, name].map(|it| it.trim_start_matches("DISABLED_").to_owned()))
        };
        let mut spellings = suite.split('/').map(names);
        let known = spellings.find(|names| self.files.contains_key(names));
        self.test(program, known.unwrap_or_else(|| names(suite)))
    }

    /// A template's row has its type after the title: `sums - int`, or `sums<int>`.
    fn titled(&self, title: &str) -> Option<&[String]> {
        let ends = title.match_indices(" - ").chain(title.match_indices('<'));
        let mut titles = [title].into_iter().chain(ends.map(|(at, _)| &title[..at]));
        titles.find_map(|title| {
            let (names, _) = self.files.get_key_value([title.to_owned()].as_slice())?;
            Some(names.as_slice())
        })
    }

    /// Where programs share a case's name, the file is that named after `program`, or unknown.
    fn test(&self, program: &str, names: Vec<String>) -> Test {
        let file = match self
            .files
            .get(&names)
            .map(Vec::as_slice)
            .unwrap_or_default()
        {
            [only] => Some(only),
            several => several
                .iter()
                .find(|path| file_name(path).split('.').next() == Some(file_name(program))),
        };
        Test {
            file: file.cloned().unwrap_or_default(),
            names,
            ..Test::default()
        }
    }
}

/// Catch2 is given a title with a backslash before each character that its filters use.
fn unescaped(title: &str) -> String {
    let mut plain = String::new();
    let mut characters = title.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => plain.extend(characters.next()),
            _ => plain.push(character),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases() -> Cases {
        let mut cases = Cases::default();
        let catch = r#"TEST_CASE("adds a/b, twice") {} TEST_CASE("shared") {}"#;
        cases.add("tests/pay.cc", "TEST_P(Pay, Refunds) {}".to_owned());
        cases.add("tests/sum.cc", catch.to_owned());
        cases.add("tests/tax.cc", r#"TEST_CASE("shared") {}"#.to_owned());
        cases
    }

    fn place(test: Test) -> String {
        format!("{} {}", test.file, test.names.join("."))
    }

    #[test]
    fn a_program_is_built_from_the_file_that_it_is_named_after() {
        let mut cases = cases();
        for path in ["tests/ring.c", "tests/test_slug.c"] {
            cases.add(path, "int main(void) {}".to_owned());
        }
        assert_eq!(
            cases.source_of("build/test_slug"),
            Some("tests/test_slug.c")
        );
        assert_eq!(cases.source_of("build/ring-test"), Some("tests/ring.c"));
        assert_eq!(cases.source_of("build/slug"), None);
    }

    #[test]
    fn a_command_runs_one_case_or_a_whole_program() {
        for (program, argument, expected) in [
            (
                "all",
                "--gtest_filter=Cards/Pay.Refunds/0",
                Some("tests/pay.cc Pay.Refunds"),
            ),
            ("all", "--gtest_filter=Pay.ByAMacro", Some(" Pay.ByAMacro")),
            ("all", "--gtest_filter=*/Pay.Refunds/*", None),
            (
                "all",
                r"adds a/b\, twice - int",
                Some("tests/sum.cc adds a/b, twice"),
            ),
            ("b/tax", "--test-case=shared", Some("tests/tax.cc shared")),
            ("all", "shared", Some(" shared")),
            ("all", "--verbose", None),
        ] {
            let test = cases().run_by(&[program.to_owned(), argument.to_owned()]);
            assert_eq!(test.map(place).as_deref(), expected, "{argument}");
        }
    }

    #[test]
    fn a_section_is_part_of_its_case_and_a_row_is_not() {
        let section = cases().reported("all", "all.global", "adds a/b, twice/when empty");
        assert_eq!(
            (&*section.id, &*section.file),
            ("adds a/b, twice", "tests/sum.cc")
        );
        let row = cases().reported("all", "Cards/Pay", "Refunds/1");
        assert_eq!(
            (&*row.id, &*row.file),
            ("Cards/Pay.Refunds/1", "tests/pay.cc")
        );
    }

    #[test]
    fn failed_cases_are_read_from_the_output() {
        let output =
            "shared\n----------\nadds a/b, twice\n----------\nsum.cc:1\nTEST CASE:  shared";
        let failed = cases().failed_in("sum", output).into_iter().map(place);
        assert_eq!(
            Vec::from_iter(failed),
            ["tests/sum.cc adds a/b, twice", "tests/sum.cc shared"]
        );
    }
}
