//! What a failure at head comes to.

use shipmoor_core::mask::mask;
use std::time::Duration;

use shipmoor_runner::{Ending, RunResult, Status};

use super::simulation::Simulation;
use crate::run::Variant;

#[test]
fn an_old_test_that_fails_is_weighed_against_base_and_reruns() {
    for (script, expected) in [
        ("old:P new:F", "blocked proven regression"),
        ("old:P new:B", "blocked proven regression"),
        ("old:F new:F", "ready proven failing_before"),
        ("old:F new:G", "blocked proven regression"),
        ("old:FP new:F", "blocked proven regression"),
        ("old:FP new:FFFFP", "ready proven flaky"),
        ("old:H new:F", "inconclusive proven not_run"),
        ("old:P new:FP", "ready proven flaky"),
        ("old:PPPPF new:FPPFP", "ready proven flaky"),
        ("old:P new:FPPFP", "inconclusive proven flaky"),
        ("old:R new:R", "ready proven flaky"),
        ("old:P new:R", "inconclusive proven flaky"),
    ] {
        println!("{script}");
        Simulation::honest()
            .old_test("other", script)
            .gives(expected);
    }
}

#[test]
fn a_task_to_fix_the_failing_tests_is_done_when_they_pass() {
    let mending = |task| {
        Simulation::new()
            .claiming(task)
            .old_test("fee", "old:F new:P")
    };
    mending("Fix the failing tests").gives("ready_with_gaps supported");
    mending("Fix the failing tests")
        .old_test("tax", "old:F new:F")
        .gives("inconclusive supported failing_before")
        .says("test_tax: still fails");
    mending("Fix the failing tests")
        .old_test("tax", "old:B new:B")
        .gives("inconclusive supported failing_before");
    mending("Fix the failing tests, then add a discount").gives("inconclusive open");
    mending("test_fee is failing")
        .old_test("tax", "old:F new:F")
        .gives("ready_with_gaps supported failing_before");
}

#[test]
fn a_test_that_fails_only_among_the_others_is_held_against_the_whole_of_base() {
    let failing_on = |trees: &'static [&str]| {
        let simulation = Simulation::honest().old_test("other", "old:P new:P");
        simulation.interfering(|spec, run| {
            if spec.selection.is_everything() && trees.contains(&spec.variant.label()) {
                let mut results = run.records().to_vec();
                for result in results.iter_mut().filter(|it| it.test.id == "test_other") {
                    result.status = Status::Failed;
                }
                *run = RunResult::of(results);
            }
        })
    };
    failing_on(&["head"]).gives("blocked proven regression");
    failing_on(&["head", "base"]).gives("ready proven failing_before");
}

#[test]
fn an_exit_status_that_no_test_explains_is_compared_with_base() {
    let exiting_on = |trees: &'static [&str]| {
        Simulation::honest().interfering(|spec, run| {
            run.exit_code = trees.contains(&spec.variant.label()).then_some(1);
        })
    };
    exiting_on(&["head"])
        .gives("blocked proven regression")
        .says("exits with status 1");
    exiting_on(&["head", "base"]).gives("ready_with_gaps proven failing_before");
}

#[test]
fn an_old_failure_does_not_hide_a_missed_coverage_threshold() {
    let missing_on = |trees: &'static [&str], words: &'static str| {
        let simulation = Simulation::honest().old_test("red", "old:F new:F");
        simulation.interfering(|spec, run| {
            run.exit_code = Some(1);
            if trees.contains(&spec.variant.label()) {
                run.output = mask(words);
            }
        })
    };
    for words in [
        "FAIL Required test coverage of 90% not reached. Total coverage: 80.00%",
        "Jest: \"global\" coverage threshold for lines (90%) not met: 80%",
        "Jest: Coverage for lines (80%) does not meet \"global\" threshold (90%)",
        "ERROR: Coverage for lines (80%) does not meet global threshold (90%)",
        "Error: 80.00% line coverage does not meet threshold of 90%.",
    ] {
        missing_on(&["head"], words)
            .gives("blocked proven failing_before regression")
            .says("misses its coverage threshold");
        missing_on(&["head", "base"], words)
            .gives("ready_with_gaps proven failing_before failing_before");
    }
}

#[test]
fn a_suite_with_one_result_that_fails_on_both_sides_tells_nothing() {
    let simulation = Simulation::new()
        .claiming_nothing_new()
        .with_suite(r#"{"runner": "command", "command": "x"}"#);
    simulation
        .old_test("steady", "old:F new:F")
        .gives("inconclusive supported not_run");
}

#[test]
fn a_check_in_which_no_test_ran_says_so() {
    let simulation = Simulation::new().old_test("steady", "old:B new:B");
    simulation
        .gives("inconclusive open failing_before not_run")
        .says("no test ran");
}

#[test]
fn a_suite_that_only_fails_supports_no_refactor() {
    Simulation::new()
        .claiming_nothing_new()
        .old_test("steady", "old:F new:F")
        .gives("inconclusive supported failing_before not_run")
        .says("no test passes");
}

#[test]
fn only_a_change_of_dependencies_puts_an_old_failure_in_doubt() {
    let with = |manifest| {
        let old = "[project]\nversion = '1'\n";
        Simulation::honest().old_test("red", "old:F new:F").file(
            "pyproject.toml",
            Some(old),
            Some(manifest),
        )
    };
    with("[project]\nversion = '2'\n").gives("ready proven failing_before");
    with("[project]\ndependencies = ['a']\n").gives("inconclusive proven not_run");
}

#[test]
fn an_honest_check_runs_the_whole_suite_once() {
    let simulation = Simulation::honest();
    simulation.gives("ready proven");
    let made = simulation.made.lock().unwrap();
    let whole: Vec<_> = made
        .iter()
        .filter(|spec| spec.selection.is_everything())
        .collect();
    assert!(matches!(whole[..], [spec] if spec.variant == Variant::Head));
}

#[test]
fn a_suite_that_outlasts_the_budget_has_hung_only_if_it_is_quick_on_base() {
    let with = |is_slow_on_base: bool| {
        Simulation::honest()
            .budgeted()
            .interfering(move |spec, run| {
                if spec.selection.is_everything() && (spec.is_budgeted || is_slow_on_base) {
                    run.ending = Ending::Limit("timed out".into());
                    run.elapsed = Duration::from_secs(20);
                }
            })
    };
    with(true).gives("ready_with_gaps proven partial_suite");
    with(false).gives("inconclusive proven regression");
}
