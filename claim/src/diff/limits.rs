//! Numbers that a change raises or lowers as its task asks. A test's input that lies between the old and the new one
//! has to move with them.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::patterns::pattern;

use super::sources::{Definition, Sources};

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d[\d_]*(?:\.\d+)?\b"));

/// The range that each such number passes through.
#[derive(Default)]
pub(crate) struct MovedLimits(Vec<RangeInclusive<f64>>);

impl MovedLimits {
    pub(crate) fn of(sources: &Sources, task: &str, is_product: impl Fn(&str) -> bool) -> Self {
        let mut limits = Self::default();
        for file in sources.changed.iter().filter(|it| is_product(&it.path)) {
            let [old, new] = sources
                .texts(file)
                .map(|text| product_code(&file.path, &text));
            limits.add(&old, &new, task);
        }
        limits
    }

    /// Takes the lines in which nothing else differs.
    fn add(&mut self, old: &str, new: &str, task: &str) {
        let removed = lines::added(new, old).into_iter();
        let removed: HashMap<_, _> = removed.map(|(_, line)| (shape(line), line)).collect();
        for (_, line) in lines::added(old, new) {
            let was = removed.get(&shape(line));
            if let [(from, to)] = was.map(|was| differences(was, line)).unwrap_or_default()[..]
                && numbers(&task.replace(',', "")).any(|asked| digits(asked) == digits(to))
            {
                self.0.push(from.min(to)..=from.max(to));
            }
        }
    }

    pub(crate) fn pass_a_number_in(&self, text: &str) -> bool {
        numbers(text).any(|number| self.0.iter().any(|range| range.contains(&number)))
    }

    /// Whether the edit of a test only puts other numbers for those that one limit has passed.
    pub(crate) fn explain(&self, old: &Definition, new: &Definition) -> bool {
        let [old, new] = [old, new].map(|test| {
            let tokens = test.inputs().into_iter().chain(test.tokens());
            Vec::from_iter(tokens.map(|token| token.text)).join(" ")
        });
        let edited = differences(&old, &new);
        let has_passed_all =
            |range: &RangeInclusive<f64>| edited.iter().all(|(was, _)| range.contains(was));
        shape(&old) == shape(&new) && !edited.is_empty() && self.0.iter().any(has_passed_all)
    }
}

fn shape(code: &str) -> String {
    NUMBER.replace_all(code.trim(), "0").into_owned()
}

fn numbers(code: &str) -> impl Iterator<Item = f64> {
    let written = NUMBER.find_iter(code);
    written.filter_map(|it| it.as_str().replace('_', "").parse().ok())
}

/// The same in any decimal unit: $75 is 7500 cents.
fn digits(number: f64) -> String {
    number
        .to_string()
        .replace('.', "")
        .trim_matches('0')
        .to_owned()
}

/// For two pieces of code of one shape.
fn differences(old: &str, new: &str) -> Vec<(f64, f64)> {
    let pairs = numbers(old).zip(numbers(new));
    pairs
        .filter(|(old, new)| old.total_cmp(new).is_ne())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_moves_only_as_asked_and_in_a_line_that_is_otherwise_the_same() {
        let mut limits = MovedLimits::default();
        limits.add(
            "free = n >= 5_000\nfee = 10 * n\nbox(1, 2)\nmost = 100\n",
            "free = n >= 7_500\nfee = 20 + n\nbox(3, 4)\nmost = 101\n",
            "Ship free from $75, for 20 cents a box of 3 by 4",
        );
        assert_eq!(limits.0, [5000.0..=7500.0]);
        assert!(limits.pass_a_number_in("free at 6000") && !limits.pass_a_number_in("fee is 15"));
    }
}
