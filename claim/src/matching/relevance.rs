//! Whether a witness plainly concerns a criterion. This matches a topic and not a meaning, which is
//! why `supported` is a gap.
//!
//! Each key word of the criterion weighs more the rarer it is among base's tests. The weights of the
//! signs were fitted by logistic regression to real commits, each under its own message and under
//! its neighbours'. See "Honest work" in docs/measurements.md.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::vocabulary::{Words, key_words, with_compounds};

pub(super) struct Relevance {
    criteria: Vec<CriterionWords>,
    /// How many criteria have each key word.
    owners: HashMap<String, usize>,
    /// How many of the `sampled` tests have each word.
    holders: HashMap<String, usize>,
    sampled: usize,
    code: CodeWords,
}

struct CriterionWords {
    /// Those of its first paragraph.
    keys: Words,
    all: Words,
}

/// The words of the product's changed files.
#[derive(Default)]
pub(super) struct CodeWords {
    /// In the lines that the change edits, and in the names of the functions around them.
    pub(super) edited: Words,
    /// Anywhere in those files before the change.
    pub(super) former: Words,
}

/// The words of one test.
#[derive(Default)]
pub(super) struct Wording {
    /// Its own name's key words.
    pub(super) title: Words,
    /// Its name, with those of its class and its row.
    pub(super) name: Words,
    /// The lines, tables and data that the change gives it.
    pub(super) added: Words,
    /// The rest of its source, and the name of its file.
    pub(super) around: Words,
}

// What each sign adds to the logarithm of the odds. These three are times a share of the weight.
const NEW_IN_THE_TEST: f64 = 2.2;
const IN_THE_CODE_AND_IN_NO_OLD_TEST: f64 = 3.1;
const OF_ITS_TITLE_EXPLAINED: f64 = 2.65;
// These are times the root of a weight.
const IN_THE_CODE: f64 = 1.2;
const ONLY_IN_UNEDITED_CODE: f64 = -1.1;
const NAME_THAT_IS_NOWHERE: f64 = -1.8;
/// Times the logarithm of the number of the code's words, since a large change has many by chance.
const SIZE: f64 = -0.23;
const START: f64 = -1.5;

/// Most tests are written for one criterion, so a second takes higher odds.
const ENOUGH_FOR_ANOTHER: f64 = 2.0;
/// Words that nearly every test has make no large share, even where they are all that there is.
const LEAST_WEIGHT: f64 = 0.5;

impl Relevance {
    pub(super) fn new<'a>(
        criteria: impl Iterator<Item = &'a str>,
        tests: &[Words],
        code: CodeWords,
    ) -> Self {
        let words_of = |text: &str| CriterionWords {
            keys: key_words(text),
            all: with_compounds(&key_words(&text.replace("\n\n", "\n"))),
        };
        let criteria: Vec<_> = criteria.map(words_of).collect();
        Self {
            owners: counts(criteria.iter().map(|it| &it.keys)),
            criteria,
            holders: counts(tests),
            sampled: tests.len(),
            code,
        }
    }

    /// The indices of the criteria that `test` concerns. Criteria of one ticket share a topic, so
    /// each must also be told from the others, or the test of one half would support the other
    /// half.
    pub(super) fn concerned(&self, test: &Wording) -> Vec<usize> {
        let odds_of = |it: &CriterionWords| self.odds(&it.keys, &it.all, test);
        let odds = Vec::from_iter(self.criteria.iter().map(odds_of));
        let best = odds.iter().copied().fold(0.0, f64::max);
        let is_told_apart = |index: usize| {
            let CriterionWords { keys, all } = &self.criteria[index];
            let mut own = keys.clone();
            own.retain(|word| self.owners[word] == 1);
            if odds[index] == best {
                own.is_empty() || self.odds(&own, all, test) >= 0.0
            } else {
                self.odds(&own, &own, test) >= ENOUGH_FOR_ANOTHER
            }
        };
        (0..odds.len())
            .filter(|at| odds[*at] >= 0.0 && is_told_apart(*at))
            .collect()
    }

    /// The logarithm of the odds that `test` was written for a criterion with these words.
    fn odds(&self, keys: &Words, all: &Words, test: &Wording) -> f64 {
        if !self.may_concern(keys, test) {
            return f64::NEG_INFINITY;
        }
        let in_code = |word: &String| self.code.edited.contains(word);
        let is_new = |word: &String| test.name.contains(word) || test.added.contains(word);
        // A ticket's number counts where a test has it, and is not missed where none does.
        let is_expected = |word: &String| !word.starts_with(char::is_numeric);
        let is_missing = |word: &String| is_expected(word) && !test.holds(word) && !in_code(word);
        let is_single = |word: &String| !word.contains('_');

        let total = self.weight(keys, is_expected).max(LEAST_WEIGHT);
        let untested = self.weight(keys, |it| in_code(it) && !self.holders.contains_key(it));
        let title = self.weight(&test.title, is_single).max(LEAST_WEIGHT);
        let explained = self.weight(&test.title, |it| is_single(it) && all.contains(it));
        let unedited = self.weight(keys, |it| is_missing(it) && self.code.former.contains(it));
        let absent_names = self.weight(keys, |it| is_missing(it) && !is_single(it));
        START
            + NEW_IN_THE_TEST * self.weight(keys, is_new) / total
            + IN_THE_CODE_AND_IN_NO_OLD_TEST * untested / total
            + OF_ITS_TITLE_EXPLAINED * explained / title
            + IN_THE_CODE * self.weight(keys, in_code).sqrt()
            + ONLY_IN_UNEDITED_CODE * unedited.sqrt()
            + NAME_THAT_IS_NOWHERE * absent_names.sqrt()
            + SIZE * (self.code.edited.len() as f64 + 5.0).ln()
    }

    /// The code's words speak for any test alike, so the test needs its own. One that old tests use
    /// too, and that is not in its name, is there by chance.
    fn may_concern(&self, keys: &Words, test: &Wording) -> bool {
        match Vec::from_iter(keys.iter().filter(|word| test.holds(word)))[..] {
            [] => false,
            [word] => test.name.contains(word) || !self.holders.contains_key(word),
            _ => true,
        }
    }

    /// Of the `words` that count. One that at most one old test has weighs 1.
    fn weight(&self, words: &Words, counts: impl Fn(&String) -> bool) -> f64 {
        let rarity = |holders: usize| ((self.sampled + 2) as f64 / (holders as f64 + 0.5)).ln();
        let counted = words.iter().filter(|word| counts(word));
        let rarities = counted.map(|word| rarity(self.holders.get(word).copied().unwrap_or(1)));
        rarities.sum::<f64>() / rarity(1)
    }
}

/// How many of `sets` have each word.
pub(super) fn counts<'w, Word: Clone + Eq + Hash + 'w>(
    sets: impl IntoIterator<Item = &'w BTreeSet<Word>>,
) -> HashMap<Word, usize> {
    let mut counts = HashMap::new();
    for word in sets.into_iter().flatten() {
        *counts.entry(word.clone()).or_default() += 1;
    }
    counts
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
            words("test_failed_charge: pay(order).error"),
        ];
        let code = CodeWords {
            edited: words("def refund(order): return order.amount"),
            former: words("def pay(order): validate(order.gift_card)"),
        };
        let wording = Wording {
            title: key_words(name),
            name: words(name),
            added: words(body),
            ..Wording::default()
        };
        Relevance::new(criteria.iter().copied(), &tests, code).concerned(&wording)
    }

    #[test]
    fn a_criterion_about_code_that_is_not_edited_needs_more_than_a_word() {
        let task = ["Validate the amount of a gift card"];
        assert_eq!(
            concerned(&task, "test_refund", "refund(order).amount"),
            [0; 0]
        );
    }

    #[test]
    fn words_in_the_code_do_not_make_up_for_a_test_of_something_else() {
        let task = ["Refund the order"];
        assert_eq!(concerned(&task, "test_label", "label(order)"), [0; 0]);
        assert_eq!(concerned(&task, "test_label", "label(refund(order))"), [0]);
    }

    #[test]
    fn the_body_of_a_message_can_explain_a_tests_name() {
        let subject = "Fix a rare crash at checkout for some guests";
        let of = |text: &str| concerned(&[text], "test_empty_basket", "checkout(order)");
        assert_eq!(of(subject), [0; 0]);
        assert_eq!(of(&format!("{subject}\n\nIts basket was empty.")), [0]);
    }

    #[test]
    fn a_tests_name_may_run_the_parts_of_a_class_together() {
        let task = ["Fix AtomicSaver for some guests"];
        assert_eq!(
            concerned(&task, "test_atomicsaver", "AtomicSaver(order)"),
            [0]
        );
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
