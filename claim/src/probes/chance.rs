//! Could a result be luck? Then it is asked for more often, and each time costs a runner's start.

use shipmoor_core::lines;
use shipmoor_lang::assertions::draws_on_chance;
use shipmoor_lang::files::is_source_code;

use crate::diff::sources::Sources;
use crate::run::Variant;

/// Where randomness, time or threads come into a test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Chance {
    Nowhere,
    /// In the product code that the change adds, which the old code runs without.
    InNewCode,
    InTests,
}

impl Chance {
    pub(super) fn of_test(source: &str) -> Self {
        if draws_on_chance(source) {
            Self::InTests
        } else {
            Self::Nowhere
        }
    }

    pub(super) fn of_change(sources: &Sources, is_product: impl Fn(&str) -> bool) -> Self {
        let mut chance = Self::Nowhere;
        for file in sources.changed.iter().filter(|it| is_source_code(&it.path)) {
            // A line that is only indented anew brings nothing.
            let [old, new] = sources.texts(file).map(|text| unindented(&text));
            let mut added = lines::added(&old, &new).into_iter();
            if !added.any(|(_, line)| draws_on_chance(line)) {
                continue;
            }
            if !is_product(&file.path) {
                return Self::InTests;
            }
            chance = Self::InNewCode;
        }
        chance
    }

    /// How many runs of a tree must agree. Five let a coin toss through once in 32.
    pub(super) fn samples(self, tree: &Variant) -> u8 {
        match (self, tree) {
            (Self::Nowhere, _) | (Self::InNewCode, Variant::BaseWithHeadTests) => 2,
            _ => 5,
        }
    }
}

fn unindented(text: &str) -> String {
    Vec::from_iter(text.lines().map(str::trim)).join("\n")
}
