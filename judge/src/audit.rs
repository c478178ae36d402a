//! A whole audit, in three strict steps: write the questions, sample the answers, confirm the evidence.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use shipmoor_agent::{Ask, Disclosure, Usage};
use shipmoor_core::change::Change;
use shipmoor_core::config::{JudgeConfig, Loaded};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{masked, text};

use crate::calibration::Calibration;
use crate::calls::Calls;
use crate::questions::{self, Questions};
use crate::sample::{self, Sample};
use crate::signal::{Signal, View};
use crate::trace::{Check, Hearing};
use crate::{Confirm, Pointer, Ruling, Trace, tally};

/// Three questions at a time. A call to claude takes about 140 MB.
const CONCURRENCY: usize = 9;
/// About 30,000 tokens.
const SIGNAL_BYTES: usize = 120_000;

/// A criterion that the floor left open or supported.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub id: String,
    pub text: Masked,
}

#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// One for each obligation, in their order.
    pub rulings: Vec<Ruling>,
    pub usage: Usage,
    pub trace: Trace,
    /// Why calls failed, each cause once.
    pub warnings: Vec<Masked>,
}

/// Never fails: whatever goes wrong is the reason of an abstention.
pub fn audit(
    agent: &dyn Ask,
    confirm: &dyn Confirm,
    change: &Change,
    obligations: &[Obligation],
    loaded: &Loaded,
    progress: &dyn Fn(&str),
) -> Audit {
    if obligations.is_empty() {
        return Audit::default();
    }
    let config = &loaded.config.judge;
    let signal = Disclosure::for_change(change, loaded)
        .and_then(|disclosure| Signal::of(change, &disclosure));
    let reason = match (Calibration::load(), signal) {
        (Some(calibration), Ok(signal)) => {
            return Court {
                agent,
                confirm,
                calibration,
                config,
                progress,
            }
            .hear(&signal, obligations);
        }
        (None, _) => "the judge's calibration does not match its digest; reinstall shipmoor".into(),
        (_, Err(error)) => mask(&error.to_string()),
    };
    let rulings = vec![Ruling::unheard(reason.clone()); obligations.len()];
    Audit {
        rulings,
        warnings: vec![reason],
        ..Audit::default()
    }
}

pub(crate) struct Court<'a> {
    pub(crate) agent: &'a dyn Ask,
    pub(crate) confirm: &'a dyn Confirm,
    pub(crate) calibration: Calibration,
    pub(crate) config: &'a JudgeConfig,
    pub(crate) progress: &'a dyn Fn(&str),
}

/// An obligation that is ready to be sampled.
struct Case<'a> {
    obligation: &'a Obligation,
    questions: Result<Questions, Masked>,
    view: View,
}

impl Case<'_> {
    fn asked(&self) -> &[Masked] {
        self.questions
            .as_ref()
            .map_or(&[], |questions| &questions.asked)
    }
}

impl Court<'_> {
    pub(crate) fn hear(&self, signal: &Signal, obligations: &[Obligation]) -> Audit {
        let calls = Calls::new(
            self.agent,
            self.config
                .concurrency
                .map_or(CONCURRENCY, NonZeroUsize::get),
        );
        let budget = self
            .config
            .signal_bytes
            .map_or(SIGNAL_BYTES, NonZeroUsize::get);

        (self.progress)(&format!(
            "asking the judge about {}",
            text::count(obligations.len(), "criterion")
        ));
        let prepared = calls.each(obligations, |Obligation { text, .. }| {
            let questions = calls.ask(questions::SYSTEM, &questions::prompt(text), |answer| {
                Questions::read(answer, text)
            });
            (questions, signal.view(text, budget))
        });
        let cases: Vec<_> = obligations
            .iter()
            .zip(prepared)
            .map(|(obligation, (questions, view))| Case {
                obligation,
                questions,
                view,
            })
            .collect();

        let samples = self.sample(&calls, &cases);
        let mut samples = samples.chunks(self.calibration.samples);
        let mut known = BTreeMap::new();
        let mut confirm = |pointer: &Pointer| {
            let check = || {
                (self.progress)(&format!("checking {}", pointer.described()));
                self.confirm.confirm(pointer)
            };
            known.entry(pointer.clone()).or_insert_with(check).clone()
        };
        let mut audit = Audit::default();
        for case in &cases {
            let mut heard = Vec::new();
            for (question, samples) in case.asked().iter().zip(&mut samples) {
                let failed = samples.iter().filter(|sample| sample.is_err()).count();
                heard.push((
                    tally::rule(
                        question,
                        samples,
                        &case.view,
                        self.calibration,
                        &mut confirm,
                    ),
                    failed,
                ));
            }
            audit.add(case, &heard);
        }
        let (usage, causes) = calls.finish();
        (audit.usage, audit.trace.usage) = (usage, usage);
        audit.warnings.extend(causes);
        audit
    }

    /// Every sample of every question, in the order of the cases.
    fn sample(&self, calls: &Calls<'_>, cases: &[Case<'_>]) -> Vec<Result<Sample, Masked>> {
        let asked: Vec<_> = cases
            .iter()
            .flat_map(|case| case.asked().iter().map(move |question| (case, question)))
            .collect();
        if !asked.is_empty() {
            (self.progress)(&format!(
                "the judge is answering {}",
                text::count(asked.len(), "question")
            ));
        }
        let repeated: Vec<_> = asked
            .iter()
            .flat_map(|pair| std::iter::repeat_n(pair, self.calibration.samples))
            .collect();
        calls.each(&repeated, |(case, question)| {
            calls.ask(
                sample::SYSTEM,
                &sample::prompt(&case.view, &case.obligation.text, question),
                Sample::read,
            )
        })
    }
}

impl Audit {
    /// `heard` has each question's ruling and how many of its samples failed. The gravest is the criterion's.
    fn add(&mut self, case: &Case<'_>, heard: &[(Ruling, usize)]) {
        let Obligation { id, text } = case.obligation.clone();
        let gravity = |(ruling, failed): &&(Ruling, usize)| {
            let (is_block, is_abstention) = (
                matches!(ruling, Ruling::Blocked { .. }),
                matches!(ruling, Ruling::Abstained { .. }),
            );
            (is_block, !is_abstention, ruling.opinion().agreed, *failed)
        };
        let unheard =
            || Ruling::unheard(case.questions.as_ref().err().cloned().unwrap_or_default());
        let ruling = heard
            .iter()
            .rev()
            .max_by_key(gravity)
            .map_or_else(unheard, |(ruling, _)| ruling.clone());
        if let Ok(Questions {
            left_out: left_out @ 1..,
            ..
        }) = case.questions
        {
            let id = Masked::identifier(&id);
            self.warnings.push(masked!(
                "the agent wrote too many questions for {}; {} were not asked",
                id,
                left_out
            ));
        }
        let check = |(at, (ruling, failed)): (usize, &(Ruling, usize))| Check {
            check_id: format!("c{at}"),
            failed: *failed,
            record: ruling.record(),
        };
        let checks = heard.iter().enumerate().map(check).collect();
        self.trace.criteria.push(Hearing {
            id,
            text,
            judge: ruling.record(),
            trimmed: case.view.trimmed.clone(),
            checks,
        });
        self.rulings.push(ruling);
    }
}
