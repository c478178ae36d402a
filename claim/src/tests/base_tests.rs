//! What the loss of one of base's tests comes to.

use shipmoor_core::mask::mask;
use shipmoor_runner::{RunResult, Status};

use super::simulation::{Simulation, failed_setup};
use crate::run::Variant;

const BROKEN: Option<&str> = Some("old:P new:F");
const SILENCED: &str = "inconclusive proven test_silenced";

#[test]
fn a_silenced_test_is_called_what_it_is() {
    for (at_head, words) in [
        (None, "deletes it"),
        (Some("old:S new:S"), "now skipped (not today)"),
        (Some("old:P new:P"), "edits it"),
        (Some("old:A new:A"), "no longer runs it"),
    ] {
        Simulation::honest()
            .test("other", BROKEN, at_head)
            .gives(SILENCED)
            .says(words);
    }
}

#[test]
fn a_test_that_would_still_pass_is_only_removed() {
    let simulation = Simulation::honest().test("other", Some("old:P new:P"), None);
    simulation.gives("ready_with_gaps proven test_removed");
}

#[test]
fn a_new_expectation_must_be_tied_to_the_task() {
    let simulation = Simulation::honest().test("other", BROKEN, Some("old:F new:P"));
    simulation.gives("inconclusive proven expectation_changed");
    let simulation = Simulation::honest().test("double", BROKEN, Some("old:F new:P"));
    simulation.gives("ready_with_gaps proven expectation_changed");
}

#[test]
fn product_code_cannot_hide_or_skip_an_unedited_test() {
    for script in ["old:P new:A", "old:P new:S"] {
        Simulation::honest()
            .old_test("other", script)
            .gives(SILENCED);
    }
    Simulation::honest()
        .old_test("other", "old:S new:S")
        .gives("ready proven");
}

#[test]
fn a_run_on_base_that_does_not_finish_does_not_show_that_nothing_was_lost() {
    for script in ["old:H new:A", "old:H new:S"] {
        Simulation::honest()
            .old_test("other", script)
            .gives("inconclusive proven not_run");
    }
}

#[test]
fn a_report_that_shrinks_is_held_against_bases() {
    let junit = r#"{"runner": "junit", "command": "x", "report": "r.xml"}"#;
    Simulation::honest().with_suite(junit).gives("ready proven");
    Simulation::honest()
        .with_suite(junit)
        .old_test("other", "old:P new:A")
        .gives(SILENCED);
}

#[test]
fn a_test_may_be_renamed_for_its_new_expectation() {
    let test = |name, script| format!("def test_{name}():\n    assert does('{script}') == 1\n");
    let old = test("gives_one", "old:P new:F");
    let new = test("gives_two", "old:F new:P") + &test("double", "old:F new:P");
    Simulation::honest()
        .file("test_double.py", Some(&old), Some(&new))
        .gives("ready_with_gaps proven expectation_changed");
}

#[test]
fn a_new_test_that_is_written_alike_does_not_stand_for_a_lost_one() {
    let test = |name, script| format!("def test_{name}():\n    assert does('{script}') == 1\n");
    let new = test("double", "old:F new:P");
    let deleted = test("rejects_blanks", "old:P new:F");
    Simulation::honest()
        .file("test_double.py", Some(&deleted), Some(&new))
        .gives(SILENCED);
    let [kept, left_out] = ["old:P new:F", "old:A new:A"].map(|script| test("half", script));
    Simulation::honest()
        .file("test_double.py", Some(&kept), Some(&(left_out + &new)))
        .gives(SILENCED);
}

#[test]
fn a_namesake_that_tests_other_code_does_not_stand_for_a_deleted_test() {
    let old = "def test_double():\n    assert label('old:P new:F') == 1\n";
    Simulation::honest()
        .file("test_label.py", Some(old), Some(""))
        .gives(SILENCED);
}

#[test]
fn a_build_that_broke_does_not_excuse_edited_data() {
    let with = |data: &str| {
        let simulation = Simulation::honest()
            .old_test("invoice", "old:P new:P")
            .file(data, Some("1"), Some("2"));
        simulation.interfering(|spec, run| {
            if spec.variant == Variant::HeadWithBaseTests {
                failed_setup(run);
            }
        })
    };
    with("tests/other.golden").gives("ready proven");
    with("tests/invoice.golden").gives(SILENCED);
}

#[test]
fn a_fixture_may_follow_a_new_input_and_may_not_hide_a_crash() {
    let failing_with = |output: &'static str| {
        let simulation = Simulation::honest().old_test("other", "old:P new:P");
        simulation
            .file("conftest.py", Some(""), Some("USER = 1\n"))
            .interfering(|spec, run| {
                if spec.variant == Variant::HeadWithBaseTests {
                    let mut results = run.records().to_vec();
                    for result in results.iter_mut().filter(|it| it.test.id == "test_other") {
                        (result.status, result.output) = (Status::Failed, mask(output));
                    }
                    *run = RunResult::of(results);
                }
            })
    };
    failing_with("AttributeError: 'NoneType' object has no attribute 'tier'").gives(SILENCED);
    failing_with("TypeError: Order() missing 1 required positional argument: 'currency'")
        .gives("ready_with_gaps proven expectation_changed");
}
