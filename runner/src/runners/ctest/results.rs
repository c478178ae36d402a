//! Makes results of CTest's own report, and of those that the test programs write.

use super::Planned;
use super::cases::Cases;
use crate::formats::junit::{self, Case};
use crate::{RunResult, Status, Test};

/// CTest calls such a test skipped in its report, and failed in its exit status.
const NEVER_STARTED: [&str; 3] = [
    "Unable to find executable",
    "Required Files Missing",
    "Fixture dependency failed",
];

/// What GoogleTest, Catch2 and doctest print once every case has run.
const SUMMARIES: [&str; 3] = ["[  PASSED  ]", "All tests passed", "test cases:"];

/// Adds the results of one of CTest's tests. `outcome` is CTest's view of it, and `report` the
/// XML that its program wrote, if it did.
pub(super) fn add(
    run: &mut RunResult,
    cases: &Cases,
    planned: &Planned,
    outcome: &Case,
    report: Option<&[u8]>,
) {
    // Catch2 takes our request for a report to mean that Bazel runs it.
    let lines = outcome.output.split_inclusive('\n');
    let output = &String::from_iter(lines.filter(|it| !it.starts_with("Warning: Bazel shard")));
    let mut status = outcome.status();
    if status == Status::Skipped && NEVER_STARTED.iter().any(|sign| output.contains(sign)) {
        status = Status::Failed;
    }
    if planned.will_fail && planned.case.is_none() {
        status = status.max(Status::Skipped);
    }
    let mut reported = Vec::new();
    let is_whole = report
        .is_some_and(|xml| !xml.is_empty() && junit::read(xml, |it| reported.push(it)).is_ok());
    let has_cases = planned.case.is_some() || report.is_some() || output.contains("[ RUN      ]");
    let has_finished = is_whole || SUMMARIES.iter().any(|sign| output.contains(sign));
    let has_left_early = has_cases && !has_finished && status != Status::Skipped;
    // `WILL_FAIL` makes CTest pass a program that fails.
    let as_ctest_sees = |case: &Case| match (case.status(), status) {
        (Status::Failed, Status::Passed) => Status::Skipped,
        (own, _) => own,
    };

    if let Some(test) = &planned.case {
        if has_left_early && status == Status::Passed {
            return run.cut_short(&format!("{} exited before its end\n{output}", test.id));
        }
        let worst = reported.iter().map(as_ctest_sees).fold(status, Status::max);
        let worst = if planned.will_fail {
            worst.max(Status::Skipped)
        } else {
            worst
        };
        run.add(test.clone(), worst, output).took(outcome.seconds);
        return;
    }
    if has_left_early {
        run.cut_short(output);
    }
    let in_program = |test: Test| Test {
        id: format!("{}/{}", planned.name, test.id),
        ..test
    };
    for case in &reported {
        let mut test = cases.reported(&planned.program, &case.class, &case.name);
        if test.id != planned.name {
            test = in_program(test);
        }
        run.add(test, as_ctest_sees(case), &case.output)
            .took(case.seconds);
    }
    let is_explained = match status {
        Status::Failed => reported.iter().any(|case| case.status() == Status::Failed),
        _ => is_whole || has_left_early,
    };
    if !is_explained {
        // With no file and no names, it belongs to every selection.
        let source = cases.source_of(&planned.program);
        let program = Test {
            id: planned.name.clone(),
            source: source.map(|path| (path.to_owned(), 1)),
            ..Test::default()
        };
        run.add(program, status, output).took(outcome.seconds);
    }
    if status == Status::Failed && report.is_none() {
        for test in cases.failed_in(&planned.program, output) {
            run.add(in_program(test), Status::Failed, output);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSED: &str = r#"<testcase name="t" status="run"/>"#;
    const FAILED: &str = r#"<testcase name="t" status="fail"><failure/></testcase>"#;
    const TWO_CASES: &str = r#"<testsuite><testcase classname="A" name="b"/>
        <testcase classname="A" name="c"><failure/></testcase></testsuite>"#;
    const ONE_CASE: &str = r#"<testsuite><testcase classname="A" name="b"/></testsuite>"#;

    fn results(is_one_case: bool, outcome: &str, report: Option<&str>) -> String {
        let case = Test {
            id: "t".to_owned(),
            ..Test::default()
        };
        let planned = Planned {
            name: "t".to_owned(),
            program: "t".to_owned(),
            case: is_one_case.then_some(case),
            will_fail: false,
            is_selected: true,
        };
        let mut run = RunResult::default();
        let report = report.map(str::as_bytes);
        junit::read(outcome.as_bytes(), |outcome| {
            add(&mut run, &Cases::default(), &planned, &outcome, report);
        })
        .unwrap();
        let records = run.records().iter();
        let mut words = Vec::from_iter(records.map(|it| format!("{} {:?}", it.test.id, it.status)));
        words.extend(run.ending.reason().map(|_| "cut short".to_owned()));
        words.join(", ")
    }

    #[test]
    fn a_case_passes_only_if_its_program_reached_the_end() {
        assert_eq!(results(true, PASSED, Some(ONE_CASE)), "t Passed");
        assert_eq!(results(true, PASSED, None), "cut short");
        assert_eq!(results(true, PASSED, Some("")), "cut short");
        assert_eq!(results(true, FAILED, None), "t Failed");
    }

    #[test]
    fn a_whole_program_gives_a_result_for_each_case() {
        assert_eq!(
            results(false, FAILED, Some(TWO_CASES)),
            "t/A.b Passed, t/A.c Failed"
        );
        assert_eq!(
            results(false, PASSED, Some(TWO_CASES)),
            "t/A.b Passed, t/A.c Skipped"
        );
        // As a leak checker makes it fail.
        assert_eq!(
            results(false, FAILED, Some(ONE_CASE)),
            "t/A.b Passed, t Failed"
        );
        assert_eq!(results(false, PASSED, Some("<testsuite>")), "cut short");
    }

    #[test]
    fn any_other_program_is_one_test() {
        let missing = r#"<testcase name="t" status="notrun">
            <skipped message="Unable to find executable"/></testcase>"#;
        assert_eq!(results(false, PASSED, None), "t Passed");
        assert_eq!(results(false, missing, None), "t Failed");
    }
}
