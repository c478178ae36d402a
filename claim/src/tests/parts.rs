//! A check in shards, or of the affected tests alone, beside the whole check.

use super::simulation::Simulation;
use crate::run::Variant;

/// The tests in `reaching` import the changed module.
fn with_importers(simulation: Simulation, reaching: &[(&str, &str)]) -> Simulation {
    reaching
        .iter()
        .fold(simulation, |simulation, (name, script)| {
            let text =
                format!("import calc\ndef test_{name}():\n    assert does('{script}') == 1\n");
            simulation.file(&format!("test_{name}.py"), Some(&text), Some(&text))
        })
}

#[test]
fn shards_come_to_what_the_whole_check_does() {
    const OLD: [&str; 7] = [
        "old:P new:P",
        "old:P new:F",
        "old:P new:B",
        "old:F new:F",
        "old:P new:FP",
        "old:P new:S",
        "old:P new:A",
    ];
    const NEW: [&str; 4] = ["old:F new:P", "old:P new:P", "old:F new:F", "old:F new:S"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        let mut simulation = Simulation::new().declaring(NEW[random.usize(..NEW.len())]);
        for index in 0..random.usize(..5) {
            let script = OLD[random.usize(..OLD.len())];
            let kept = Some(script).filter(|_| random.u8(..5) > 0);
            simulation = simulation.test(&format!("old{index}"), Some(script), kept);
        }
        let whole = simulation.decide();
        let merged = simulation.in_shards(random.usize(1..6)).decide();
        assert_eq!(merged.text(), whole.text());
        assert_eq!(merged.verdict, whole.verdict);
    }
}

#[test]
fn each_test_file_is_run_by_one_shard_and_the_suite_by_none() {
    let simulation = Simulation::honest()
        .old_test("other", "old:P new:P")
        .in_shards(3);
    simulation.gives("ready proven");
    let made = simulation.made.lock().unwrap();
    let at_head = made.iter().filter(|spec| spec.variant == Variant::Head);
    let parts: Vec<_> = at_head.filter(|it| it.selection.is_open_ended()).collect();
    assert_eq!(parts.len(), 3);
    for file in ["test_steady.py", "test_other.py", "test_double.py"] {
        let running = parts.iter().filter(|it| it.selection.reaches(file));
        assert_eq!(running.count(), 1, "{file}");
    }
}

#[test]
fn a_shard_that_ends_early_is_a_suite_that_did() {
    let hanging = Simulation::honest().old_test("other", "old:P new:H");
    hanging.in_shards(3).gives("inconclusive open not_run");
}

#[test]
fn an_exit_status_that_only_a_part_has_is_put_to_the_whole_suite() {
    let below_threshold = || {
        let simulation = with_importers(Simulation::honest(), &[("other", "old:P new:P")]);
        simulation.interfering(|spec, run| {
            run.exit_code = (!spec.selection.is_everything()).then_some(1);
        })
    };
    below_threshold().in_shards(2).gives("ready proven");
    below_threshold().affected_only().gives("ready proven");
}

#[test]
fn the_affected_tests_can_block_and_the_rest_are_a_gap() {
    let with = |script| with_importers(Simulation::honest(), &[("other", script)]).affected_only();
    with("old:P new:P")
        .gives("ready_with_gaps proven partial_suite")
        .says("left out 1 file of pytest that the change does not reach: test_steady.py");
    with("old:P new:F").gives("blocked proven partial_suite regression");
    with("old:P new:A").gives("inconclusive proven partial_suite test_silenced");
    let sharded = with("old:P new:F").in_shards(2);
    sharded.gives("blocked proven partial_suite regression");
}

#[test]
fn a_conftest_that_the_change_reaches_affects_the_tests_around_it() {
    let conftest = Some("import calc\n");
    let simulation = Simulation::honest().file("conftest.py", conftest, conftest);
    simulation.affected_only().gives("ready proven");
}

#[test]
fn a_service_may_serve_the_change_to_any_test() {
    let suite =
        r#"{"runner": "pytest", "services": [{"name": "api", "command": "python -m calc"}]}"#;
    let simulation = Simulation::honest().old_test("other", "old:P new:F");
    simulation
        .with_suite(suite)
        .affected_only()
        .gives("blocked proven regression");
}

#[test]
fn a_declared_test_that_was_never_written_still_blocks() {
    let simulation = with_importers(Simulation::honest(), &[("other", "old:P new:P")]);
    let unwritten = simulation.test("double", None, None);
    unwritten.affected_only().gives("blocked blocked");
}

#[test]
fn the_declared_tests_run_before_the_suite() {
    let simulation = Simulation::honest();
    simulation.gives("ready proven");
    let first = simulation.made.lock().unwrap()[0].selection.describe();
    assert_eq!(first, ["test_double.py::test_double"]);
}
