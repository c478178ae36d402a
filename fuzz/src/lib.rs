//! A mutation fuzzer that runs inside ordinary tests, on stable Rust. It has no coverage feedback.
//!
//! By default each parser gets the same few hundred inputs. For a long run with a fresh seed:
//!
//! ```sh
//! SHIPMOOR_FUZZ_SECONDS=600 cargo test --lib fuzzed -- --nocapture
//! ```
//!
//! An input that fails is saved. Move it to `fuzz/samples/<parser>/`, and every run will try it.
#![allow(clippy::print_stderr, reason = "only tests call this crate")]

mod mutation;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use fastrand::Rng;

const BRIEF_RUNS: usize = 300;

/// Calls `check` on each file in `fuzz/samples/<parser>/`, then on damaged copies of them.
/// `check` panics on a fault, and otherwise says whether the parser made sense of the input.
pub fn run(parser: &str, mut check: impl FnMut(&[u8]) -> bool) {
    let samples = samples(parser);
    let seconds = env::var("SHIPMOOR_FUZZ_SECONDS").ok();
    let budget =
        seconds.map(|text| Duration::from_secs(text.parse().expect("a whole number of seconds")));
    let mut random = if budget.is_some() {
        Rng::new()
    } else {
        Rng::with_seed(1)
    };
    let damaged = std::iter::repeat_with(|| mutation::damaged(&samples, &mut random));

    let (started, mut runs, mut accepted, mut slowest) = (Instant::now(), 0, 0, Duration::ZERO);
    for input in samples.iter().cloned().chain(damaged) {
        if budget.map_or(runs == samples.len() + BRIEF_RUNS, |budget| {
            started.elapsed() > budget
        }) {
            break;
        }
        let before = Instant::now();
        let is_accepted =
            panic::catch_unwind(AssertUnwindSafe(|| check(&input))).unwrap_or_else(|_| {
                let path = env::temp_dir()
                    .join(format!("shipmoor-fuzz-{parser}-{:08x}", fastrand::u32(..)));
                fs::write(&path, &input).expect("a writable temporary folder");
                panic!("{parser} failed on {}", path.display());
            });
        runs += 1;
        accepted += usize::from(is_accepted);
        slowest = slowest.max(before.elapsed());
    }
    eprintln!(
        "{parser}: {runs} inputs in {:.0?}, {accepted} accepted, slowest {slowest:.1?}",
        started.elapsed()
    );
    assert!(
        accepted > samples.len(),
        "{parser} refused nearly everything, so little of it was tried"
    );
}

fn samples(parser: &str) -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("samples")
        .join(parser);
    let entries = fs::read_dir(folder).expect("a folder of samples");
    let mut samples: Vec<_> = entries
        .map(|entry| fs::read(entry?.path()))
        .collect::<Result<_, _>>()
        .expect("readable samples");
    samples.sort();
    samples
}
