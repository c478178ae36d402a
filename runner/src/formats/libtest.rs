//! The text that Rust's test harness prints.
//!
//! Tests and their children write to the same stream, so a line can be torn or invented. Results count only
//! if they add up to the harness's own summary.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::Status;
use crate::diagnosis::pattern;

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
    /// `None` while the word after the dots has not been seen whole.
    tests: BTreeMap<String, Option<Status>>,
    outputs: BTreeMap<String, String>,
    /// The failure whose output is being printed.
    printing: Option<String>,
}

static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^running (\d+) tests?$"));
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"test (\S+(?: - .*?\(line \d+\))?)(?: - [a-z ]+)? \.\.\. (ok$|FAILED|ignored)?")
});
static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^---- (.+) stdout ----$"));
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored"));

impl Parser {
    pub(crate) fn feed(&mut self, line: &str) {
        let Some(section) = &mut self.section else {
            if let Some(announced) = ANNOUNCEMENT
                .captures(line)
                .and_then(|found| found[1].parse().ok())
            {
                (self.section, self.has_begun) = (
                    Some(Section {
                        announced,
                        ..Section::default()
                    }),
                    true,
                );
            }
            return;
        };
        let counts = SUMMARY
            .captures(line)
            .map(|found| [1, 2, 3].map(|group| found[group].parse().unwrap_or(0_usize)));
        let total = |counts: [usize; 3]| counts.into_iter().try_fold(0, usize::checked_add);
        if let Some(counts) = counts.filter(|counts| total(*counts) == Some(section.announced)) {
            self.close(counts);
        } else if let Some(found) = HEADING.captures(line) {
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
            for found in RESULT.captures_iter(line) {
                let status = found.get(2).map(|word| match word.as_str() {
                    "ok" => Status::Passed,
                    "FAILED" => Status::Failed,
                    _ => Status::Skipped,
                });
                let known = section.tests.entry(found[1].to_owned()).or_default();
                *known = status.max(*known);
            }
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
        self.done
            .extend(unfinished.filter_map(|(name, status)| Some((name, status?, String::new()))));
        (self.done, is_whole)
    }

    fn close(&mut self, counts: [usize; 3]) {
        let Some(mut section) = self.section.take() else {
            return;
        };
        let results: Vec<_> = section
            .tests
            .into_iter()
            .map(|(name, status)| (name, status.unwrap_or(Status::Passed)))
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
            let output = section.outputs.remove(&name).unwrap_or_default();
            self.done.push((name, status, output));
        }
    }
}

impl Section {
    fn mark_failed(&mut self, name: &str) {
        if let Some(status) = self.tests.get_mut(name) {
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
