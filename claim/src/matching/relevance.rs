//! Whether a witness plainly concerns a criterion: it must hold enough of the criterion's key
//! words, and the rarer a word is among the project's tests, the more it counts. This matches a
//! topic and not a meaning, which is why `supported` is a gap.

use std::collections::HashMap;

use super::vocabulary::{Words, key_words};

pub(super) struct Relevance {
    /// Each criterion's key words.
    criteria: Vec<Words>,
    /// How many criteria have each key word.
    owners: HashMap<String, usize>,
    /// How many of the `sampled` tests have each key word.
    holders: HashMap<String, usize>,
    sampled: usize,
    /// The words of the product code that the change edits.
    code: Words,
}

/// The words of one test.
#[derive(Default)]
pub(super) struct Wording {
    pub(super) name: Words,
    /// The lines, tables and data that the change gives it.
    pub(super) added: Words,
    /// The rest of its source, and the name of its file.
    pub(super) around: Words,
}

// Tuned on real commits, each under its own subject and under its neighbours'.
const ENOUGH: f64 = 0.31;
/// Most tests are written for one criterion, so a second takes more.
const ENOUGH_FOR_ANOTHER: f64 = 0.5;
const ONLY_AROUND: f64 = 0.55;
const ONLY_IN_CODE: f64 = 0.3;
const NOT_IN_CODE: f64 = 0.5;
const IN_NO_TEST: f64 = 0.5;
/// A long criterion is mostly prose that no test would repeat.
const MOST_WEIGHT: f64 = 8.0;

impl Relevance {
    pub(super) fn new<'a>(
        criteria: impl Iterator<Item = &'a str>,
        tests: &[Words],
        code: Words,
    ) -> Self {
        let criteria: Vec<_> = criteria.map(key_words).collect();
        let mut owners = HashMap::new();
        for word in criteria.iter().flatten() {
            *owners.entry(word.clone()).or_default() += 1;
        }
        let count = |word: &String| {
            (
                word.clone(),
                tests.iter().filter(|test| test.contains(word)).count(),
            )
        };
        Self {
            criteria,
            holders: owners.keys().map(count).collect(),
            owners,
            sampled: tests.len(),
            code,
        }
    }

    /// The indices of the criteria that `test` concerns. Criteria of one ticket share a topic, so
    /// each must also be told from the others, or the test of one half would support the other
    /// half.
    pub(super) fn concerned(&self, test: &Wording) -> Vec<usize> {
        let shares: Vec<_> = self
            .criteria
            .iter()
            .map(|keys| self.share(keys.iter().collect(), test))
            .collect();
        let best = shares.iter().copied().fold(0.0, f64::max);
        let is_told_apart = |index: usize| {
            let own: Vec<_> = self.criteria[index]
                .iter()
                .filter(|word| self.owners[*word] == 1)
                .collect();
            let is_best = shares[index] == best;
            let enough = if is_best { ENOUGH } else { ENOUGH_FOR_ANOTHER };
            if own.is_empty() {
                is_best
            } else {
                self.share(own, test) >= enough
            }
        };
        (0..shares.len())
            .filter(|at| shares[*at] >= ENOUGH.max(best / 2.0) && is_told_apart(*at))
            .collect()
    }

    fn share(&self, keys: Vec<&String>, test: &Wording) -> f64 {
        if self.is_named_for(&keys, test) {
            return 1.0;
        }
        let held = Vec::from_iter(keys.iter().filter(|word| test.holds(word)));
        // One word of several is chance, unless both the test's name and the code have it.
        let is_backed = |word: &String| self.code.contains(word) && test.name.contains(word);
        if held.is_empty() || matches!(held[..], [word] if keys.len() > 2 && !is_backed(word)) {
            return 0.0;
        }
        let earned: f64 = keys
            .iter()
            .map(|word| self.weight(word, test) * self.credit(word, test))
            .sum();
        // A ticket's number counts where a test has it, and is not missed where none does.
        let expected = Vec::from_iter(
            keys.iter()
                .filter(|word| !word.starts_with(char::is_numeric)),
        );
        let total: f64 = expected.iter().map(|word| self.weight(word, test)).sum();
        // Words that most tests have say little, unless the test is named after them all.
        let is_namesake =
            !expected.is_empty() && expected.iter().all(|word| test.name.contains(**word));
        earned / total.clamp(if is_namesake { 0.0 } else { IN_NO_TEST }, MOST_WEIGHT)
    }

    /// Whether its name has only these words, and one that no old test has: `test_discount`.
    fn is_named_for(&self, keys: &[&String], test: &Wording) -> bool {
        let mut name = test.name.iter().filter(|word| *word != "test");
        name.clone().all(|word| keys.contains(&word)) && name.any(|word| self.holders[word] == 0)
    }

    fn weight(&self, word: &String, test: &Wording) -> f64 {
        let rarity = |holders: usize| ((self.sampled + 2) as f64 / (holders as f64 + 0.5)).ln();
        match self.holders[word].max(test.holds(word).into()) {
            0 => IN_NO_TEST,
            holders => rarity(holders) / rarity(1),
        }
    }

    fn credit(&self, word: &String, test: &Wording) -> f64 {
        let in_code = self.code.contains(word);
        let backing = if in_code { 1.0 } else { NOT_IN_CODE };
        if test.name.contains(word) || test.added.contains(word) {
            backing
        } else if test.around.contains(word) {
            backing * ONLY_AROUND
        } else if in_code {
            ONLY_IN_CODE
        } else {
            0.0
        }
    }
}

impl Wording {
    fn holds(&self, word: &String) -> bool {
        [&self.name, &self.added, &self.around]
            .iter()
            .any(|words| words.contains(word))
    }
}

#[cfg(test)]
mod tests {
    use super::super::vocabulary::words;
    use super::*;

    fn concerned(criteria: &[&str], name: &str, body: &str) -> Vec<usize> {
        let tests = [
            words("test_charge: pay(order).amount"),
            words(&format!("{name} {body}")),
        ];
        let code = words("def refund(order): return order.amount");
        let wording = Wording {
            name: words(name),
            added: words(body),
            ..Wording::default()
        };
        Relevance::new(criteria.iter().copied(), &tests, code).concerned(&wording)
    }

    #[test]
    fn one_word_is_enough_for_a_name_if_it_is_new_to_the_tests() {
        let beside = |old_test: &str| {
            let task = ["Give large orders a discount"].into_iter();
            Relevance::new(task, &[words(old_test)], Words::new()).concerned(&Wording {
                name: words("test_discount"),
                ..Wording::default()
            })
        };
        assert_eq!(beside("test_total"), [0]);
        assert_eq!(beside("test_staff_discount"), [0; 0]);
    }

    #[test]
    fn one_word_in_the_body_is_not_enough_for_a_long_criterion() {
        let task = ["Validate the amount of a gift card"].into_iter();
        let old_tests = [
            words("test_validates_gift_card"),
            words("test_valid_gift_card"),
        ];
        let wording = Wording {
            name: words("test_refund"),
            added: words("assert refund(order).amount"),
            ..Wording::default()
        };
        let relevance = Relevance::new(task, &old_tests, words("order.amount"));
        assert_eq!(relevance.concerned(&wording), [0; 0]);
    }

    #[test]
    fn a_witness_supports_its_own_topic_alone() {
        let (name, body) = (
            "test_refunds_failed_order",
            "assert refund(order) == order.amount",
        );
        assert_eq!(
            concerned(&["fix(pay): refund an order that failed (#12)"], name, body),
            [0]
        );
        assert_eq!(
            concerned(&["Lock an account after failed logins"], name, body),
            [0; 0]
        );
        assert_eq!(concerned(&["Fix it"], name, body), [0; 0]);
        let ticket = [
            "A failed order is refunded",
            "A refunded order sends an email with its amount",
        ];
        assert_eq!(concerned(&ticket, name, body), [0]);
    }
}
