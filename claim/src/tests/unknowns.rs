//! No run that fails to finish can turn a failed check into a pass.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shipmoor_runner::{Ending, RunResult};

use super::simulation::Simulation;
use crate::Verdict;

/// A test's script on base and at head; `None` where it does not exist.
type Scripts = (Option<String>, Option<String>);

fn script() -> impl Strategy<Value = String> {
    "old:[PPPFFNSBHA]{1,2} new:[PPPPPFSABR]{1,2} stub:[PFFBH]"
}

fn other_test() -> impl Strategy<Value = Scripts> {
    prop_oneof![
        script().prop_map(|script| (Some(script.clone()), Some(script))),
        (
            proptest::option::of(script()),
            proptest::option::of(script())
        ),
    ]
}

/// Most have a good witness, so that the verdict turns on the other tests.
fn declared_test() -> impl Strategy<Value = String> {
    prop_oneof![Just("old:F new:P".to_owned()), script()]
}

fn simulation(declared: &str, others: &[Scripts]) -> Simulation {
    let mut simulation = Simulation::new().declaring(declared);
    for (name, (old, new)) in ["earlier", "other"].iter().zip(others) {
        simulation = simulation.test(name, old.as_deref(), new.as_deref());
    }
    simulation
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_failed_check_stays_failed_when_any_run_is_unfinished(
        declared in declared_test(),
        others in proptest::collection::vec(other_test(), 0..=2),
    ) {
        let whole = simulation(&declared, &others);
        if whole.decide().verdict > Verdict::Inconclusive {
            return Ok(());
        }
        let made = whole.made.lock().unwrap().clone();
        for spec in made {
            for ending in [Ending::Limit, Ending::NotStarted] {
                let victim = spec.clone();
                let decided = simulation(&declared, &others)
                    .interfering(move |spec, run| {
                        if *spec == victim {
                            *run = RunResult::default();
                            run.ending = ending("was killed".to_owned());
                        }
                    })
                    .decide();
                prop_assert!(decided.verdict <= Verdict::Inconclusive, "{spec:?}\n{}", decided.text());
            }
        }
    }
}
