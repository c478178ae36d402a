//! A whole audit, in three strict steps: write the questions, sample the answers, check the
//! evidence.

use rayon::prelude::*;
use shipmoor_agent::{Ask, Usage};
use shipmoor_core::config::JudgeConfig;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{masked, text};

use crate::batch::Batch;
use crate::calibration::Calibration;
use crate::client::AgentClient;
use crate::evidence::Verifier;
use crate::limits::Limits;
use crate::sampling::SampledBatch;
use crate::trace::CriterionTrace;
use crate::view::View;
use crate::{AnswerCache, Ruling, Runner, Signal, Task, Trace};

/// An agent, and the means to check what it says.
pub struct Judge<'a> {
    pub agent: &'a dyn Ask,
    pub runner: &'a dyn Runner,
    pub config: &'a JudgeConfig,
    pub cache: Option<AnswerCache>,
    /// Told of each step as it starts.
    pub progress: &'a dyn Fn(&str),
}

/// What an audit came to.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// One for each criterion, in their order.
    pub rulings: Vec<Ruling>,
    pub usage: Usage,
    /// How many answers came from the cache.
    pub cached: usize,
    pub trace: Trace,
    /// Why calls failed, each cause once, and what was left unasked.
    pub warnings: Vec<Masked>,
}

impl Judge<'_> {
    /// Never fails: whatever goes wrong is the reason of a [`Ruling::Failed`].
    pub fn evaluate(&self, task: &Task, signal: &Signal) -> Audit {
        if task.criteria.is_empty() {
            return Audit::default();
        }
        let Some(calibration) = Calibration::load() else {
            let reason = "the judge's calibration does not match its digest; reinstall shipmoor";
            return Audit::failed(task, reason.into());
        };
        let limits = Limits::of(self.config);
        let most_calls_at_once = task.criteria.len() * calibration.samples;
        let threads = limits.concurrency.min(most_calls_at_once);
        let pool = match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool,
            Err(error) => return Audit::failed(task, mask(&error.to_string())),
        };

        let count = text::count(task.criteria.len(), "criterion");
        (self.progress)(&format!("asking the judge about {count}"));
        let client = AgentClient::new(self.agent, self.cache.as_ref(), limits.max_calls);
        let batches = pool.install(|| sample(&client, task, signal, limits, calibration));
        let stats = client.finish();

        let mut verifier = Verifier::new(signal, self.runner, self.progress);
        let mut outcomes = Vec::new();
        let mut warnings = Vec::new();
        for batch in &batches {
            outcomes.extend(batch.rule(calibration, &mut verifier));
            warnings.extend(batch.warnings());
        }
        outcomes.sort_by_key(|outcome| outcome.place);
        warnings.sort();
        warnings.dedup();

        let mut audit = Audit {
            usage: stats.usage,
            cached: stats.cached,
            warnings,
            ..Audit::default()
        };
        audit.trace.usage = stats.usage;
        for outcome in outcomes {
            audit.rulings.push(outcome.ruling);
            audit.trace.criteria.push(outcome.trace);
        }
        audit
    }
}

/// Puts the batches to the agent side by side. Those past the cap on calls are not started.
fn sample<'a>(
    client: &AgentClient<'_>,
    task: &'a Task,
    signal: &Signal,
    limits: Limits,
    calibration: Calibration,
) -> Vec<SampledBatch<'a>> {
    let sample_one = |(number, batch): (usize, Batch<'a>)| {
        let view = View::of(signal, &task.intent, &batch.text(), limits.view_bytes);
        if number < limits.max_batches() {
            return SampledBatch::ask(client, task, batch, view, calibration);
        }
        let cause = masked!(
            "it would pass the limit of {} calls; `judge.max_calls` allows more",
            limits.max_calls
        );
        SampledBatch::failed(batch, view, cause)
    };
    Batch::split(&task.criteria, limits.max_batches())
        .into_par_iter()
        .enumerate()
        .map(sample_one)
        .collect()
}

impl Audit {
    /// The audit of a judge that could not be asked at all.
    pub fn failed(task: &Task, reason: Masked) -> Self {
        let ruling = Ruling::failed(reason.clone());
        let mut audit = Self::default();
        for criterion in &task.criteria {
            let trace = CriterionTrace::new(criterion, &ruling, &[]);
            audit.trace.criteria.push(trace);
            audit.rulings.push(ruling.clone());
        }
        audit.warnings.push(reason);
        audit
    }
}
