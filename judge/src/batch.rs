//! Groups criteria, so that the number of calls does not grow with each one.

use std::cmp::Reverse;

use shipmoor_core::mask::Masked;

use crate::{Criterion, symbols};

/// A call of its own serves a criterion best, so this many batches are used before any is shared.
const USUAL_BATCHES: usize = 3;
/// Past this a model skims, and another batch is added.
const MOST_CRITERIA: usize = 10;

/// Criteria that share one call for their questions, and one set of samples.
pub(crate) struct Batch<'a> {
    pub(crate) criteria: Vec<&'a Criterion>,
    /// The place of each among the task's criteria.
    pub(crate) places: Vec<usize>,
    /// Whether it is also asked about the change as a whole. Its first criterion takes the answer.
    pub(crate) is_first: bool,
}

impl<'a> Batch<'a> {
    /// Required criteria come first. `affordable` is how many batches the cap on calls allows.
    pub(crate) fn split(criteria: &'a [Criterion], affordable: usize) -> Vec<Self> {
        let mut order: Vec<usize> = (0..criteria.len()).collect();
        order.sort_by_key(|place| !criteria[*place].is_required);
        let size = criteria.len().div_ceil(affordable.clamp(1, USUAL_BATCHES));
        let batch = |(number, places): (usize, &[usize])| Self {
            criteria: places.iter().map(|place| &criteria[*place]).collect(),
            places: places.to_vec(),
            is_first: number == 0,
        };
        order
            .chunks(size.clamp(1, MOST_CRITERIA))
            .enumerate()
            .map(batch)
            .collect()
    }

    /// Its criteria, a line each.
    pub(crate) fn text(&self) -> Masked {
        Masked::join(self.criteria.iter().map(|criterion| &criterion.text), "\n")
    }

    /// The criterion that `text` most likely speaks of, for an answer that does not say.
    pub(crate) fn nearest(&self, text: &str) -> usize {
        let lower_case = text.to_lowercase();
        let shared_terms = |criterion: &Criterion| {
            let names = symbols::names(&criterion.text);
            let stems = symbols::stems(&criterion.text);
            let names = names.iter().filter(|name| symbols::cites(text, name));
            let stems = stems.iter().filter(|stem| lower_case.contains(*stem));
            10 * names.count() + stems.count()
        };
        (0..self.criteria.len())
            .min_by_key(|at| Reverse(shared_terms(self.criteria[*at])))
            .unwrap_or_default()
    }
}
