//! A whole audit, in three strict steps: write the questions, sample the answers, check the
//! evidence.

use std::num::NonZeroUsize;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_agent::{Ask, Usage};
use shipmoor_core::config::JudgeConfig;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{masked, text};

use crate::batch::Batch;
use crate::calibration::Calibration;
use crate::client::AgentClient;
use crate::evidence::Verifier;
use crate::questions::Questions;
use crate::sample::Sample;
use crate::tally::Tally;
use crate::trace::CriterionTrace;
use crate::view::View;
use crate::{AnswerCache, Ruling, Runner, Signal, Task, Trace, prompts};

/// Three batches at a time. A call to claude takes about 140 MB.
const CONCURRENCY: usize = 9;
/// About 30,000 tokens.
const SIGNAL_BYTES: usize = 120_000;
const MAX_CALLS: usize = 60;
/// One for the questions, and the samples.
const CALLS_A_BATCH: usize = 4;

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

/// What the judge would cost if the tests settled no criterion, without retries or cached answers.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[schemars(rename = "JudgeEstimate")]
pub struct Estimate {
    pub calls: usize,
    /// Of the prompts, less the questions that the agent will write and the tests' findings.
    pub bytes: usize,
}

/// One batch, and what the agent said of it.
struct Sampled<'a> {
    batch: Batch<'a>,
    view: View,
    /// The error is why the agent wrote none. It was then not asked for samples.
    questions: Result<Questions, Masked>,
    samples: Vec<Result<Sample, Masked>>,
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
        let threads = self
            .config
            .concurrency
            .map_or(CONCURRENCY, NonZeroUsize::get);
        let threads = threads.min(task.criteria.len() * calibration.samples);
        let pool = match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool,
            Err(error) => return Audit::failed(task, mask(&error.to_string())),
        };

        let count = text::count(task.criteria.len(), "criterion");
        (self.progress)(&format!("asking the judge about {count}"));
        let config = self.config;
        let client = AgentClient::new(self.agent, self.cache.as_ref(), max_calls(config));
        let sample_batch = |(number, batch)| {
            let view = view(signal, task, &batch, config);
            if number < affordable_batches(config) {
                Sampled::take(&client, task, batch, view, calibration)
            } else {
                Sampled::past_the_cap(batch, view, config)
            }
        };
        let batches = Batch::split(&task.criteria, affordable_batches(config));
        let sampled: Vec<_> = pool.install(|| {
            batches
                .into_par_iter()
                .enumerate()
                .map(sample_batch)
                .collect()
        });

        let mut verifier = Verifier::new(signal, self.runner, self.progress);
        let mut rulings = Vec::new();
        let mut audit = Audit::default();
        for batch in &sampled {
            rulings.extend(batch.rule(calibration, &mut verifier));
            audit.warnings.extend(batch.warnings());
        }
        rulings.sort_by_key(|(place, ..)| *place);
        for (_, ruling, trace) in rulings {
            audit.rulings.push(ruling);
            audit.trace.criteria.push(trace);
        }
        audit.warnings.sort();
        audit.warnings.dedup();
        let stats = client.finish();
        audit.cached = stats.cached;
        audit.usage = stats.usage;
        audit.trace.usage = stats.usage;
        audit
    }
}

/// Makes no call.
pub fn estimate(task: &Task, signal: &Signal, config: &JudgeConfig) -> Estimate {
    let mut estimate = Estimate { calls: 0, bytes: 0 };
    let affordable = affordable_batches(config);
    for batch in Batch::split(&task.criteria, affordable)
        .iter()
        .take(affordable)
    {
        let view = view(signal, task, batch, config);
        let audit = prompts::audit(task, batch, &Questions::least(batch), &view);
        estimate.calls += CALLS_A_BATCH;
        estimate.bytes += prompts::questions(task, batch).bytes();
        estimate.bytes += (CALLS_A_BATCH - 1) * audit.bytes();
    }
    estimate.calls = estimate.calls.min(max_calls(config));
    estimate
}

fn max_calls(config: &JudgeConfig) -> usize {
    config.max_calls.map_or(MAX_CALLS, NonZeroUsize::get)
}

fn affordable_batches(config: &JudgeConfig) -> usize {
    (max_calls(config) / CALLS_A_BATCH).max(1)
}

fn view(signal: &Signal, task: &Task, batch: &Batch<'_>, config: &JudgeConfig) -> View {
    let budget = config.signal_bytes.map_or(SIGNAL_BYTES, NonZeroUsize::get);
    let criteria = Masked::join(batch.criteria.iter().map(|criterion| &criterion.text), "\n");
    View::of(signal, &task.intent, &criteria, budget)
}

impl Audit {
    /// The audit of a judge that could not be asked at all.
    pub fn failed(task: &Task, reason: Masked) -> Self {
        let ruling = Ruling::failed(reason.clone());
        let mut audit = Self::default();
        for criterion in &task.criteria {
            audit
                .trace
                .criteria
                .push(CriterionTrace::new(criterion, &ruling, &[]));
            audit.rulings.push(ruling.clone());
        }
        audit.warnings.push(reason);
        audit
    }
}

impl<'a> Sampled<'a> {
    fn take(
        client: &AgentClient<'_>,
        task: &Task,
        batch: Batch<'a>,
        view: View,
        calibration: Calibration,
    ) -> Self {
        let prompt = prompts::questions(task, &batch);
        let questions = client.ask(&prompt, 0, |answer| Questions::read(answer, &batch));
        let mut samples = Vec::new();
        if let Ok(questions) = &questions {
            let prompt = prompts::audit(task, &batch, questions, &view);
            let read = |answer: &str| Sample::read(answer, &batch, questions);
            samples = (0..calibration.samples)
                .into_par_iter()
                .map(|number| client.ask(&prompt, number, read))
                .collect();
        }
        Self {
            batch,
            view,
            questions,
            samples,
        }
    }

    fn past_the_cap(batch: Batch<'a>, view: View, config: &JudgeConfig) -> Self {
        let reason = masked!(
            "it would pass the limit of {} calls; `judge.max_calls` allows more",
            max_calls(config)
        );
        Self {
            batch,
            view,
            questions: Err(reason),
            samples: Vec::new(),
        }
    }

    /// Each criterion's place in the task, its ruling and its trace.
    fn rule(
        &self,
        calibration: Calibration,
        verifier: &mut Verifier<'_>,
    ) -> Vec<(usize, Ruling, CriterionTrace)> {
        let Self {
            batch,
            view,
            samples,
            ..
        } = self;
        let failed = samples.iter().filter(|sample| sample.is_err()).count();
        let mut rulings = Vec::new();
        for (at, criterion) in batch.criteria.iter().enumerate() {
            let ruling = match &self.questions {
                Ok(questions) => Tally {
                    samples,
                    questions,
                    view,
                    calibration,
                }
                .rule(at, verifier),
                Err(cause) => Ruling::failed(cause.clone()),
            };
            let mut trace = CriterionTrace::new(criterion, &ruling, &view.trimmed);
            let questions = self.questions.iter().flat_map(Questions::all);
            for question in questions.filter(|question| question.criterion == at) {
                trace.add(question, &ruling, failed);
            }
            rulings.push((batch.places[at], ruling, trace));
        }
        rulings
    }

    fn warnings(&self) -> Vec<Masked> {
        let mut warnings: Vec<_> = self
            .samples
            .iter()
            .filter_map(|each| each.clone().err())
            .collect();
        match &self.questions {
            Err(cause) => warnings.push(cause.clone()),
            Ok(Questions { left_out: 0, .. }) => {}
            Ok(Questions { left_out, .. }) => {
                warnings.push(masked!(
                    "the agent wrote too many questions; {} were not asked",
                    left_out
                ));
            }
        }
        warnings
    }
}
