//! What the judge is asked about.

use shipmoor_core::mask::Masked;

/// The task of a change, and what the tests made of it.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// The whole intent, which gives each criterion its context.
    pub intent: Masked,
    /// Those that the judge should rule on.
    pub criteria: Vec<Criterion>,
    /// What the floor found, a line each.
    pub findings: Vec<Masked>,
}

/// One requirement of the task.
#[derive(Clone, Debug)]
pub struct Criterion {
    pub id: String,
    pub text: Masked,
    pub is_required: bool,
}
