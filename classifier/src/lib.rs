//! Tells from a task's everyday words that it asks for no new behaviour, where that is clear.
//!
//! The model is a logistic regression over words and pairs of words. The build fits it to the
//! model-written examples in `tasks/`, one on each line after its kind. To correct a misreading, add
//! examples there.

mod features;
mod model;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod training;

pub use model::TaskKind;

const WEIGHTS: &str = include_str!(concat!(env!("OUT_DIR"), "/weights.tsv"));

/// `None` for a task that may ask for new behaviour. Where a task asks for two things, the words of
/// one can drown those of the other, so ask about each too.
pub fn classify(task: &str) -> Option<TaskKind> {
    model::classify(WEIGHTS, task)
}

/// `None` for a text that is too long to tell.
pub fn chance_of_behaviour(task: &str) -> Option<f32> {
    model::chance_of_behaviour(WEIGHTS, task)
}
