//! Makes the calls of one function: first those that the tests made, then variations of them.

mod collections;
mod features;
mod fit;
mod numbers;
mod patterns;
mod places;
mod preconditions;
mod seeds;
mod shrink;
mod strings;
mod vary;

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;

pub(crate) use self::features::{Feature, features};
use self::fit::fits;
pub(crate) use self::fit::member_for;
use self::numbers::Numbers;
use self::preconditions::Preconditions;
pub(crate) use self::shrink::smaller_calls;
use self::strings::Strings;
use crate::recording::Recording;
use crate::targets::Target;
use crate::types::Function;
use crate::value::{Call, Value};

const SEED: u64 = 15;
const MOST_SEEDS: usize = 400;
/// As JSON. A larger call is too long to read.
const LARGEST_CALL: usize = 6000;

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) call: Call,
    /// A test made exactly this call.
    pub(crate) is_recorded: bool,
}

pub(crate) struct Generator<'a> {
    target: &'a Target,
    /// The target at head.
    function: &'a Function,
    preconditions: Preconditions<'a>,
    /// Every call has to fit the declared types.
    is_compiled: bool,
    recording: &'a Recording,
    rng: Rng,
    numbers: Numbers,
    strings: Strings,
    /// The values that the tests passed, by place.
    seen: BTreeMap<String, Vec<Value>>,
    /// The calls to vary, the smallest first.
    seeds: Vec<Input>,
}

impl<'a> Generator<'a> {
    /// `None` if there is no input to start from.
    pub(crate) fn new(
        target: &'a Target,
        is_compiled: bool,
        constants: &[Value],
        recording: &'a Recording,
    ) -> Option<Self> {
        let mut rng = Rng::with_seed(SEED);
        let mut generator = Self {
            target,
            function: &target.head,
            preconditions: Preconditions::of(target),
            is_compiled,
            recording,
            numbers: Numbers::new(constants),
            strings: Strings::new(constants, &mut rng),
            rng,
            seen: BTreeMap::new(),
            seeds: Vec::new(),
        };
        generator.gather_seeds();
        (!generator.seeds.is_empty()).then_some(generator)
    }

    /// Up to `count` different calls, of those that `is_allowed` takes.
    pub(crate) fn calls(mut self, count: usize, is_allowed: impl Fn(&Call) -> bool) -> Vec<Input> {
        let target = self.target;
        let is_compiled = self.is_compiled;
        let is_allowed = |call: &Call| is_allowed(call) && (!is_compiled || fits(call, target));
        self.seeds.retain(|seed| is_allowed(&seed.call));
        self.seeds.truncate(MOST_SEEDS.min(count.div_ceil(2)));
        self.seeds.sort_by_cached_key(|seed| seed.call.key().len());
        if self.seeds.is_empty() {
            return Vec::new();
        }
        let relevant = self.seeds_by_constant();
        let mut keys = HashSet::new();
        let mut inputs = self.seeds.clone();
        inputs.extend(self.seeds_with_options(count / 4));
        inputs.retain(|it| it.is_recorded || self.preconditions.hold(&it.call));
        inputs.retain(|it| is_allowed(&it.call) && keys.insert(it.call.key()));
        // A function of few inputs soon yields nothing new.
        let mut repeats = 0;
        while inputs.len() < count && repeats < 100 {
            let call = self.variation(&relevant);
            let key = call.key();
            let is_new = key.len() <= LARGEST_CALL
                && keys.insert(key)
                && self.preconditions.hold(&call)
                && is_allowed(&call);
            if is_new {
                repeats = 0;
                inputs.push(Input {
                    call,
                    is_recorded: false,
                });
            } else {
                repeats += 1;
            }
        }
        // These are the likeliest to use up the function's time.
        inputs.sort_by_cached_key(|it| {
            !it.is_recorded && it.call.values().any(|value| value.any(&numbers::is_large))
        });
        inputs
    }

    /// Tests try an option on a few inputs. This tries each option on each seed.
    fn seeds_with_options(&mut self, count: usize) -> Vec<Input> {
        let parameters = self.function.definition.parameters.iter().enumerate();
        let options: Vec<_> = parameters.filter(|(_, it)| it.default.is_some()).collect();
        let mut inputs = Vec::new();
        for seed in 0..self.seeds.len().min(count / options.len().max(1)) {
            for (index, _) in &options {
                let mut call = self.seeds[seed].call.clone();
                self.toggle_argument(&mut call, *index);
                inputs.push(Input {
                    call,
                    is_recorded: false,
                });
            }
        }
        inputs
    }

    /// For each string in the changed code, the seeds that hold it: they are likely to reach it.
    fn seeds_by_constant(&self) -> Vec<Vec<usize>> {
        let holders = |constant: &String| {
            let is_in = |value: &Value| matches!(value, Value::Str(it) if it.contains(constant));
            let holds = |index: &usize| self.seeds[*index].call.values().any(|it| it.any(&is_in));
            (0..self.seeds.len()).filter(holds).collect::<Vec<_>>()
        };
        let constants = self.strings.constants().iter().take(60);
        constants.map(holders).filter(|it| !it.is_empty()).collect()
    }

    fn variation(&mut self, relevant: &[Vec<usize>]) -> Call {
        let group = self.rng.choice(relevant).filter(|_| self.rng.u8(..3) == 0);
        let count = group.map_or(self.seeds.len(), Vec::len);
        // Small seeds are chosen more often: one change in them is likelier to matter.
        let index = self.rng.usize(..count).min(self.rng.usize(..count));
        let mut call = self.seeds[group.map_or(index, |it| it[index])].call.clone();
        for _ in 0..[1, 1, 1, 2, 2, 3][self.rng.usize(..6)] {
            self.change(&mut call);
        }
        call
    }

    fn seen(&self, path: &str) -> &[Value] {
        self.seen.get(path).map_or(&[], Vec::as_slice)
    }

    fn seen_at(&mut self, path: &str) -> Option<Value> {
        self.rng.choice(self.seen.get(path)?).cloned()
    }
}
