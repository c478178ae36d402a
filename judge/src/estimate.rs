//! What an audit would cost, for `--plan`.

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_core::config::JudgeConfig;

use crate::batch::Batch;
use crate::limits::{CALLS_A_BATCH, Limits};
use crate::questions::Questions;
use crate::view::View;
use crate::{Signal, Task, prompts};

/// What the judge would cost if the tests settled no criterion, without retries or cached answers.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[schemars(rename = "JudgeEstimate")]
pub struct Estimate {
    pub calls: usize,
    /// Of the prompts, less the questions that the agent will write and the tests' findings.
    pub bytes: usize,
}

/// Builds the prompts that an audit would send, and makes no call.
pub fn estimate(task: &Task, signal: &Signal, config: &JudgeConfig) -> Estimate {
    let limits = Limits::of(config);
    let mut batches = Batch::split(&task.criteria, limits.max_batches());
    batches.truncate(limits.max_batches());
    let mut bytes = 0;
    for batch in &batches {
        let view = View::of(signal, &task.intent, &batch.text(), limits.view_bytes);
        let audit = prompts::audit(task, batch, &Questions::least(batch), &view);
        bytes += prompts::questions(task, batch).bytes();
        bytes += (CALLS_A_BATCH - 1) * audit.bytes();
    }
    Estimate {
        calls: (batches.len() * CALLS_A_BATCH).min(limits.max_calls),
        bytes,
    }
}
