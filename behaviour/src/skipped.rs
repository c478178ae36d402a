//! A function that was not compared, and why.

use crate::sources::Sources;
use crate::types::Function;

/// A function that was not compared.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub path: String,
    pub function: String,
    pub reason: String,
}

impl Skipped {
    pub(crate) fn new(sources: &Sources<'_>, function: &Function, reason: &str) -> Self {
        Self {
            path: function.module.path.clone(),
            function: sources.language.display_name(&function.definition),
            reason: reason.to_owned(),
        }
    }

    pub(crate) fn over_limit(sources: &Sources<'_>, function: &Function) -> Self {
        let limit = sources.project.limits.functions;
        let reason = format!("it is past the limit of {limit} functions at this depth");
        Self::new(sources, function, &reason)
    }
}
