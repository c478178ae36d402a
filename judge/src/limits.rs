//! What an audit may spend: the user's settings, or the defaults.

use std::num::NonZeroUsize;

use shipmoor_core::config::JudgeConfig;

/// Three batches at a time. A call to claude takes about 140 MB.
const CONCURRENCY: usize = 9;
/// About 30,000 tokens.
const VIEW_BYTES: usize = 120_000;
const MAX_CALLS: usize = 60;
/// One for the questions, and the samples.
pub(crate) const CALLS_A_BATCH: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) concurrency: usize,
    /// Of the change, in one prompt.
    pub(crate) view_bytes: usize,
    /// Retries included.
    pub(crate) max_calls: usize,
}

impl Limits {
    pub(crate) fn of(config: &JudgeConfig) -> Self {
        Self {
            concurrency: config.concurrency.map_or(CONCURRENCY, NonZeroUsize::get),
            view_bytes: config.signal_bytes.map_or(VIEW_BYTES, NonZeroUsize::get),
            max_calls: config.max_calls.map_or(MAX_CALLS, NonZeroUsize::get),
        }
    }

    /// How many batches the cap on calls allows. The first is always tried.
    pub(crate) fn max_batches(self) -> usize {
        (self.max_calls / CALLS_A_BATCH).max(1)
    }
}
