//! The text that Rust's test harness prints.
//!
//! Tests and their children write to the same stream, so a line can be torn or invented. Results count only
//! if they add up to the harness's own summary.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

use crate::Status;

/// The results of one test program, fed a line at a time.
#[derive(Default)]
pub(crate) struct Parser {
    /// Finished sections. Doc-tests print more than one.
    done: Vec<(String, Status, String)>,
    section: Option<Section>,
    is_inconsistent: bool,
    has_begun: bool,
}

#[derive(Default)]
struct Section {
    announced: usize,
    /// By name and kind. `None` while the word after the dots has not been seen whole.
    tests: BTreeMap<(String, String), Option<Status>>,
    outputs: BTreeMap<String, String>,
    /// The failure whose output is being printed.
    printing: Option<String>,
}

static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^running (\d+) tests?$"));
/// libtest-mimic pads a name, may put a `[kind]` before it, and allows spaces in it.
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"test (\[[^\]]+\] +)?(\S+(?: - .*?\(line \d+\))?)(?: - [a-z ]+)? +",
        r"\.\.\. (ok$|FAILED|ignored)?(?:, (.*))?"
    ))
});
static RESULT_WITH_SPACES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^test (\[[^\]]+\] +)?(\S.*?) +\.\.\. (ok$|FAILED|ignored)?(?:, (.*))?")
});
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^---- (.+?)( stdout)? ----$"));
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored"));

impl Parser {
    pub(crate) fn feed(&mut self, line: &str) {
        let Some(section) = &mut self.section else {
            if let Some(announced) = ANNOUNCEMENT
                .captures(line)
                .and_then(|found| found[1].parse().ok())
            {
                self.has_begun = true;
                self.section = Some(Section {
                    announced,
                    ..Section::default()
                });
            }
            return;
        };
        let counts = SUMMARY
            .captures(line)
            .map(|found| [1, 2, 3].map(|group| found[group].parse().unwrap_or(0_usize)));
        let total = |counts: [usize; 3]| counts.into_iter().try_fold(0, usize::checked_add);
        if let Some(counts) = counts.filter(|counts| total(*counts) == Some(section.announced)) {
            self.close(counts);
        } else if let Some(found) = HEADING.captures(line).filter(|found| {
            found.get(2).is_some() || section.printing.is_some() && section.has(&found[1])
        }) {
            section.printing = Some(found[1].to_owned());
            section.mark_failed(&found[1]);
        } else if line == "failures:" {
            section.printing = Some(String::new());
        } else if let Some(name) = &section.printing {
            if name.is_empty() {
                section.mark_failed(line.trim());
            } else {
                section
                    .outputs
                    .entry(name.clone())
                    .or_default()
                    .extend([line, "\n"]);
            }
        } else {
            section.note_results(line);
        }
    }

    /// Whether the program uses this harness at all.
    pub(crate) fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// Each test with its status and output, and whether the results are whole.
    pub(crate) fn finish(mut self) -> (Vec<(String, Status, String)>, bool) {
        let is_whole = self.section.is_none() && !self.is_inconsistent;
        let unfinished = self.section.into_iter().flat_map(|section| section.tests);
        self.done.extend(
            unfinished.filter_map(|((name, _), status)| Some((name, status?, String::new()))),
        );
        (self.done, is_whole)
    }

    fn close(&mut self, counts: [usize; 3]) {
        let Some(mut section) = self.section.take() else {
            return;
        };
        // trybuild lists the files of one test in the same form.
        if section.tests.len() > section.announced {
            section
                .tests
                .retain(|(name, _), _| !name.ends_with(".rs") && !name.contains(".rs [should"));
        }
        let results: Vec<_> = section
            .tests
            .into_iter()
            .map(|((name, _), status)| (name, status.unwrap_or(Status::Passed)))
            .collect();
        let count = |wanted| {
            results
                .iter()
                .filter(|(_, status)| *status == wanted)
                .count()
        };
        self.is_inconsistent |=
            counts != [Status::Passed, Status::Failed, Status::Skipped].map(count);
        for (name, status) in results {
            let output = match status {
                Status::Passed => String::new(),
                _ => section.outputs.remove(&name).unwrap_or_default(),
            };
            self.done.push((name, status, output));
        }
    }
}

impl Section {
    fn note_results(&mut self, line: &str) {
        let is_plain = RESULT.find(line).is_some_and(|found| found.start() == 0);
        let form = if !is_plain && RESULT_WITH_SPACES.is_match(line) {
            &RESULT_WITH_SPACES
        } else {
            &RESULT
        };
        for found in form.captures_iter(line) {
            let kind = found.get(1).map_or("", |kind| kind.as_str().trim());
            let status = found.get(3).map(|word| match word.as_str() {
                "ok" => Status::Passed,
                "FAILED" => Status::Failed,
                _ => Status::Skipped,
            });
            if let Some(reason) = found.get(4) {
                self.outputs
                    .insert(found[2].to_owned(), reason.as_str().to_owned());
            }
            let key = (found[2].to_owned(), kind.to_owned());
            let known = self.tests.entry(key).or_default();
            *known = status.max(*known);
        }
    }

    fn has(&self, name: &str) -> bool {
        let mut from_here = self.tests.range((name.to_owned(), String::new())..);
        from_here.next().is_some_and(|(key, _)| key.0 == name)
    }

    /// The list of failures gives no kind, so where several tests have the name, one is enough.
    fn mark_failed(&mut self, name: &str) {
        let from_here = self.tests.range_mut((name.to_owned(), String::new())..);
        let likeliest = from_here
            .take_while(|(key, _)| key.0 == name)
            .map(|(_, status)| status)
            .max_by_key(|status| (**status == Some(Status::Failed), status.is_none()));
        if let Some(status) = likeliest {
            *status = Some(Status::Failed);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OUTPUT: &str = "running 4 tests\ntest a ... child says hi\nok\ntest b - should panic ... ok\ntest m::c ... ignored, slow\nnoisetest d ... x\nFAILED\n\nfailures:\n\n---- d stdout ----\ntest z ... ok\npanicked\n\nfailures:\n    d\n\ntest result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured\n";

    fn parse(text: &str) -> (Vec<(String, Status, String)>, bool) {
        let mut parser = Parser::default();
        text.lines().for_each(|line| parser.feed(line));
        parser.finish()
    }

    #[test]
    fn the_files_that_trybuild_lists_are_no_tests() {
        let (results, is_whole) = parse(
            "running 1 test\ntest tests/ui/a.rs ... ok\ntest tests/ui/b.rs [should pass] ... ok\n\
             test ui ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored\n",
        );
        assert!(is_whole && results.len() == 1, "{results:?}");
    }

    #[test]
    fn torn_lines_are_settled_by_the_summary() {
        let (results, is_whole) = parse(OUTPUT);
        let statuses: Vec<_> = results
            .iter()
            .map(|(name, status, _)| (name.as_str(), *status))
            .collect();
        assert_eq!(
            statuses,
            [
                ("a", Status::Passed),
                ("b", Status::Passed),
                ("d", Status::Failed),
                ("m::c", Status::Skipped)
            ]
        );
        assert!(is_whole && results[2].2.contains("panicked"));
        assert_eq!(results[3].2, "slow");
    }

    #[test]
    fn libtest_mimic_pads_names_and_gives_kinds() {
        let (results, is_whole) = parse(
            "running 4 tests\n\
             test [ui] a.txt      ... ok\n\
             test [run] a.txt     ... FAILED\n\
             test with two spaces ... ok\n\
             test plain           ... ignored\n\n\
             failures:\n\n---- a.txt ----\nmismatch\n\n\nfailures:\n    a.txt\n\n\
             test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out\n",
        );
        let found: Vec<_> = results
            .iter()
            .map(|(name, status, output)| (name.as_str(), *status, output.trim()))
            .collect();
        assert!(is_whole);
        assert_eq!(
            found,
            [
                ("a.txt", Status::Failed, "mismatch"),
                ("a.txt", Status::Passed, ""),
                ("plain", Status::Skipped, ""),
                ("with two spaces", Status::Passed, "")
            ]
        );
    }

    #[test]
    fn an_invented_line_or_an_early_exit_is_not_whole() {
        assert!(!parse(&OUTPUT.replace("child says hi", "\ntest ghost ... ok")).1);
        assert!(!parse(OUTPUT.split("test result").next().unwrap()).1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_printed_line_turns_a_failure_into_a_pass(at in 1..17usize, line in "(test [ad] \\.\\.\\. ok|failures:|running 1 test|---- a stdout ----|.{0,9})") {
            let mut lines: Vec<_> = OUTPUT.lines().collect();
            lines.insert(at, &line);
            let (results, is_whole) = parse(&lines.join("\n"));
            prop_assert!(!is_whole || results.iter().any(|(name, status, _)| name == "d" && *status == Status::Failed));
        }
    }

    #[test]
    fn fuzzed_output_is_whole_only_if_a_summary_counts_each_pass() {
        shipmoor_fuzz::run("libtest", |input| {
            let text = String::from_utf8_lossy(input);
            let (results, is_whole) = parse(&text);
            let counted = text
                .lines()
                .filter_map(|line| SUMMARY.captures(line)?[1].parse::<u32>().ok());
            let passed = results
                .iter()
                .filter(|(_, status, _)| *status == Status::Passed)
                .count();
            assert!(!is_whole || passed as u64 <= counted.map(u64::from).sum());
            is_whole && !results.is_empty()
        });
    }
}
