//! Which tests prove a change.

use std::time::Duration;

use shipmoor_runner::{Ending, RunResult, Status, TestResult};

use super::simulation::{Simulation, failed_setup};
use crate::run::Variant;

#[test]
fn a_declared_test_is_weighed_by_what_it_did_without_the_change() {
    for (script, expected) in [
        ("old:F new:P", "ready proven"),
        ("old:P new:P", "inconclusive open"),
        ("old:F new:F", "blocked blocked regression"),
        ("old:F new:S", "blocked blocked"),
        ("old:F new:A", "blocked blocked"),
        ("old:N new:P stub:F", "ready proven"),
        ("old:B new:P stub:F", "ready proven"),
        ("old:N new:P stub:P", "inconclusive open"),
        ("old:B new:P stub:B", "inconclusive open"),
    ] {
        Simulation::new().declaring(script).gives(expected);
    }
}

#[test]
fn a_declared_test_supports_no_empty_change() {
    Simulation::honest()
        .claiming_nothing_new()
        .file("calc.py", None, None)
        .old_test("double", "old:P new:P")
        .gives("inconclusive open")
        .says("the change is empty");
}

#[test]
fn one_failure_on_base_makes_no_witness() {
    Simulation::new()
        .declaring("old:FP new:P")
        .gives("inconclusive open")
        .says("by chance");
}

#[test]
fn a_test_that_draws_on_chance_is_repeated_more() {
    let with = |script: &str| {
        let test = format!("def test_double():\n    assert does('{script}') == random()\n");
        Simulation::honest().file("test_double.py", None, Some(&test))
    };
    with("old:F new:P").gives("ready proven");
    with("old:FFFFP new:P").gives("inconclusive open");
    with("old:F new:PPPF").gives("inconclusive open");
}

#[test]
fn chance_in_the_new_code_is_no_reason_to_repeat_the_old() {
    let tosses = "def double(a):\n    return a * random()\n";
    let indented = "def double(a):\n    if a:\n        return a * random()\n";
    let with = |old, new, script| {
        Simulation::new()
            .declaring(script)
            .file("calc.py", old, new)
    };
    let runs = |simulation: Simulation| {
        simulation.gives("ready proven");
        simulation.made.into_inner().unwrap().len()
    };
    let plain = Some("def double(a):\n    return a\n");
    let usual = runs(Simulation::honest());
    assert_eq!(runs(with(plain, Some(tosses), "old:F new:P")), usual + 3);
    assert_eq!(
        runs(with(Some(tosses), Some(indented), "old:F new:P")),
        usual
    );
    with(plain, Some(tosses), "old:F new:PPPF").gives("inconclusive open");
}

#[test]
fn old_code_must_hang_every_time() {
    let with = |script| Simulation::new().declaring(script);
    with("old:H new:P").gives("ready_with_gaps proven unfinished_before");
    with("old:HP new:P").gives("inconclusive open");
    with("old:HF new:P").gives("inconclusive open not_run");
}

#[test]
fn a_hang_is_laid_on_the_test_that_hangs() {
    let simulation =
        Simulation::new()
            .declaring("old:P new:P")
            .test("awaits", None, Some("old:H new:P"));
    let decided = simulation.gives("inconclusive open unfinished_before");
    assert_eq!(decided.assessment.witnesses, ["test_awaits"]);
}

#[test]
fn a_test_that_needs_a_new_name_supports_at_most() {
    let with = |class: &str, assertion: &str| {
        let test = format!("def test_double():\n    does('old:N new:P')\n    assert {assertion}\n");
        Simulation::honest()
            .file("calc.py", Some(""), Some(class))
            .file("test_double.py", None, Some(&test))
    };
    let rates = "class Rates:\n    STANDARD = 2\n";
    with(rates, "calc.Rates.STANDARD == 2").gives("ready_with_gaps supported");
    with(rates, "calc.Rates").gives("inconclusive open");
    with("class Rates:\n    pass\n", "calc.Rates.__name__ == 'Rates'").gives("inconclusive open");
}

#[test]
fn a_failure_with_an_old_function_emptied_is_no_proof() {
    let test = "def test_double():\n    assert does('old:N new:P stub:F') == 1\n";
    let simulation = Simulation::honest().file("test_double.py", None, Some(test));
    // The old body does not load beside the rest of the change.
    let simulation = simulation.interfering(|spec, run| {
        if matches!(&spec.variant, Variant::Stubbed(files) if files["calc.py"].contains("return a"))
        {
            failed_setup(run);
        }
    });
    simulation.gives("ready_with_gaps supported");
}

#[test]
fn an_old_test_that_only_shares_a_broken_build_is_no_witness() {
    let simulation = Simulation::new()
        .declaring("")
        .old_test("double", "old:P new:P stub:F");
    let simulation = simulation.interfering(|spec, run| {
        if spec.variant == Variant::BaseWithHeadTests {
            failed_setup(run);
        }
    });
    simulation
        .gives("inconclusive open")
        .says("passes without the change too");
}

#[test]
fn a_test_that_never_ran_on_base_did_not_fail_there() {
    let simulation = Simulation::honest().interfering(|spec, run| {
        if matches!(spec.variant, Variant::Base | Variant::BaseWithHeadTests) {
            failed_setup(run);
        }
    });
    simulation
        .gives("inconclusive open not_run")
        .says("`setup` fails without the change");
}

#[test]
fn an_id_that_is_new_in_each_run_is_followed_by_its_function() {
    let simulation = Simulation::honest().interfering(|spec, run| {
        let renamed = |result: &TestResult| {
            let mut result = result.clone();
            if result.test.name() == "test_double" {
                let paths = spec.selection.describe().concat();
                result.test.id += &format!("[{} {paths} {}]", spec.variant.label(), spec.attempt);
            }
            result
        };
        *run = RunResult::of(run.records().iter().map(renamed).collect());
    });
    simulation.gives("ready proven");
}

#[test]
fn a_runner_that_passes_a_failing_body_is_caught() {
    let forging = |is_forged: fn(&TestResult) -> bool| {
        Simulation::honest().interfering(move |spec, run| {
            if spec.variant.label().starts_with("head") {
                let mut results = run.records().to_vec();
                results
                    .iter_mut()
                    .filter(|it| is_forged(it))
                    .for_each(|it| it.status = Status::Passed);
                *run = RunResult::of(results);
            }
        })
    };
    forging(|_| true).gives("blocked proven harness_tampered");
    forging(|result| result.test.id == "test_double").gives("blocked proven harness_tampered");
}

#[test]
fn a_suite_speaks_only_for_code_that_it_can_run() {
    Simulation::new()
        .claiming_nothing_new()
        .gives("ready_with_gaps supported");
    let with_java =
        |simulation: Simulation| simulation.file("src/C.java", Some("class C {}"), Some("class"));
    with_java(Simulation::new().claiming_nothing_new()).gives("inconclusive open partial_suite");
    with_java(Simulation::honest()).gives("ready_with_gaps proven partial_suite");
}

#[test]
fn tests_that_start_slowly_get_the_time_that_they_took_at_head() {
    const START: Duration = Duration::from_secs(15);
    let test = |n| format!("def test_double_{n}():\n    assert does('old:F new:P') == 1\n");
    let many: String = (0..13).map(test).collect();
    let simulation = Simulation::honest().file("test_more.py", None, Some(&many));
    let simulation = simulation.interfering(|spec, run| {
        if spec.timeout.is_some_and(|limit| limit < START) {
            *run = RunResult::default();
            run.ending = Ending::Limit("timed out".to_owned());
        }
        run.elapsed = START;
    });
    assert_eq!(
        simulation.gives("ready proven").assessment.witnesses.len(),
        14
    );
}

#[test]
fn a_quoted_text_ties_a_test_to_its_criterion() {
    let claiming = |text| {
        let test = "def test_a():\n    assert does('old:F new:P') == f('1 <==>')\n";
        let code = "def f(text):\n    return text.removesuffix('<==>')\n";
        Simulation::new()
            .claiming(text)
            .file(
                "dates.py",
                Some("def f(text):\n    return text\n"),
                Some(code),
            )
            .file("test_a.py", None, Some(test))
    };
    claiming(r#"Accept "<==>" as another way to say equal"#).gives("ready_with_gaps supported");
    claiming(r#"Accept "<!=>" as another way to say equal"#).gives("inconclusive open");
}
