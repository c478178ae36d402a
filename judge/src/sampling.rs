//! Both phases for one batch: the agent writes the questions, and its samples answer them.

use rayon::prelude::*;
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::batch::Batch;
use crate::calibration::Calibration;
use crate::client::AgentClient;
use crate::evidence::Verifier;
use crate::questions::Questions;
use crate::sample::Sample;
use crate::tally::Tally;
use crate::trace::CriterionTrace;
use crate::view::View;
use crate::{Ruling, Task, prompts};

/// One batch, and what the agent said of it.
pub(crate) struct SampledBatch<'a> {
    batch: Batch<'a>,
    view: View,
    /// The error is why the agent wrote none. It was then not asked for samples.
    questions: Result<Questions, Masked>,
    samples: Vec<Result<Sample, Masked>>,
}

/// What came of one criterion.
pub(crate) struct CriterionOutcome {
    /// Among the task's criteria.
    pub(crate) place: usize,
    pub(crate) ruling: Ruling,
    pub(crate) trace: CriterionTrace,
}

impl<'a> SampledBatch<'a> {
    pub(crate) fn ask(
        client: &AgentClient<'_>,
        task: &Task,
        batch: Batch<'a>,
        view: View,
        calibration: Calibration,
    ) -> Self {
        let prompt = prompts::questions(task, &batch);
        let questions = match client.ask(&prompt, 0, |answer| Questions::read(answer, &batch)) {
            Ok(questions) => questions,
            Err(cause) => return Self::failed(batch, view, cause),
        };
        let prompt = prompts::audit(task, &batch, &questions, &view);
        let read = |answer: &str| Sample::read(answer, &batch, &questions);
        let samples = (0..calibration.samples)
            .into_par_iter()
            .map(|number| client.ask(&prompt, number, read))
            .collect();
        Self {
            batch,
            view,
            questions: Ok(questions),
            samples,
        }
    }

    /// A batch with no questions, and so no samples.
    pub(crate) fn failed(batch: Batch<'a>, view: View, cause: Masked) -> Self {
        Self {
            batch,
            view,
            questions: Err(cause),
            samples: Vec::new(),
        }
    }

    /// Counts the votes on each criterion, and checks the evidence where they agree.
    pub(crate) fn rule(
        &self,
        calibration: Calibration,
        verifier: &mut Verifier<'_>,
    ) -> Vec<CriterionOutcome> {
        let failed_samples = self.failures().count();
        let mut outcomes = Vec::new();
        for (at, criterion) in self.batch.criteria.iter().enumerate() {
            let ruling = match &self.questions {
                Ok(questions) => {
                    let tally = Tally {
                        samples: &self.samples,
                        questions,
                        view: &self.view,
                        calibration,
                    };
                    tally.rule(at, verifier)
                }
                Err(cause) => Ruling::failed(cause.clone()),
            };
            let mut trace = CriterionTrace::new(criterion, &ruling, &self.view.trimmed);
            let questions = self.questions.iter().flat_map(Questions::all);
            for question in questions.filter(|question| question.criterion == at) {
                trace.add(question, &ruling, failed_samples);
            }
            outcomes.push(CriterionOutcome {
                place: self.batch.places[at],
                ruling,
                trace,
            });
        }
        outcomes
    }

    /// Why calls failed, and what was left unasked.
    pub(crate) fn warnings(&self) -> Vec<Masked> {
        let mut warnings: Vec<_> = self.failures().cloned().collect();
        match &self.questions {
            Err(cause) => warnings.push(cause.clone()),
            Ok(questions) if questions.left_out > 0 => warnings.push(masked!(
                "the agent wrote too many questions; {} were not asked",
                questions.left_out
            )),
            Ok(_) => {}
        }
        warnings
    }

    fn failures(&self) -> impl Iterator<Item = &Masked> {
        self.samples.iter().filter_map(|it| it.as_ref().err())
    }
}
