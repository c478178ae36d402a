//! Puts what the floor left undecided to the judge, whose word can only lower it.

use std::time::Duration;

use shipmoor_agent::Agent;
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_judge::{Confirm, Confirmation, Obligation, Pointer, Ruling, Trace};
use shipmoor_runner::{Selection, Status};

use crate::assess::{self, Assessed, Assessment, Reproduction};
use crate::diff::sources::Sources;
use crate::evidence::{Evidence, FailureClass};
use crate::exec::Executor;
use crate::intent::{Confidence, Intent};
use crate::probes;
use crate::report::{CriterionStatus, JudgeOutcome, JudgeSummary, Judgment};
use crate::run::{RunSpec, Target, Variant};

const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Hearing {
    pub(crate) summary: JudgeSummary,
    pub(crate) trace: Trace,
    pub(crate) warnings: Vec<Masked>,
}

/// What the floor found, and the means to try what the judge cites.
pub(crate) struct Floor<'a> {
    pub(crate) change: &'a Change,
    pub(crate) sources: &'a Sources,
    pub(crate) executor: &'a dyn Executor,
    pub(crate) evidence: &'a Evidence,
}

pub(crate) fn hear(
    agent: &Agent,
    config: &Loaded,
    floor: Floor<'_>,
    intent: &Intent,
    assessment: &mut Assessment,
    progress: &(dyn Fn(&str) + Sync),
) -> Hearing {
    let is_undecided = |it: &&mut Assessed| {
        matches!(
            it.report.result,
            CriterionStatus::Open | CriterionStatus::Supported
        )
    };
    let mut undecided: Vec<_> = assessment
        .criteria
        .iter_mut()
        .filter(is_undecided)
        .collect();
    if intent.confidence == Confidence::Low && !undecided.is_empty() {
        let note = "the judge was not asked, because a one-line intent says too little; give it \
                    --intent-prompt or a ticket";
        assessment.notes.push(note.into());
        undecided.clear();
    }
    if let Some(defect) = agent.defect() {
        assessment.notes.push(masked!(
            "the judge did not run: {}",
            mask(&defect.to_string())
        ));
    }
    let obligations: Vec<_> = undecided
        .iter()
        .map(|it| Obligation {
            id: it.report.id.clone(),
            text: it.report.text.clone(),
        })
        .collect();
    let audit = shipmoor_judge::audit(agent, &floor, floor.change, &obligations, config, progress);
    for (assessed, ruling) in undecided.into_iter().zip(&audit.rulings) {
        lower(assessed, ruling, &floor);
    }
    Hearing {
        summary: JudgeSummary {
            agent: agent.name().clone(),
            usage: audit.usage,
        },
        trace: audit.trace,
        warnings: audit.warnings,
    }
}

fn lower(assessed: &mut Assessed, ruling: &Ruling, floor: &Floor<'_>) {
    let report = &mut assessed.report;
    let opinion = ruling.opinion();
    let mut outcome = JudgeOutcome::Abstained;
    match ruling {
        Ruling::Blocked { evidence, .. } => {
            report.result = CriterionStatus::Blocked;
            outcome = JudgeOutcome::Blocked;
            let seen = evidence.seen.masked_lines().next().unwrap_or_default();
            let pointer = &evidence.pointer;
            report.evidence.push(masked!(
                "the judge cites the {} {}: {}",
                pointer.kind(),
                pointer.target(),
                seen
            ));
            report.reason = Some(opinion.reason.clone());
            report.next = Some("Change the code so that it does what the criterion says.".into());
            assessed.output = evidence.seen.window(1..usize::MAX);
            assessed.reproduction = floor.reproduction(pointer);
        }
        Ruling::Withheld { .. } if report.result == CriterionStatus::Supported => {
            report.result = CriterionStatus::Open;
            report.reason = Some(masked!("the judge doubts it: {}", opinion.reason));
            report.next = Some(masked!(
                "Read the change against this doubt. Declare a test that settles it, or {}.",
                assess::accept_hint(&report.id)
            ));
        }
        Ruling::Withheld { .. } | Ruling::Abstained { .. } => {}
    }
    report.judge = Some(Judgment {
        outcome,
        reason: opinion.reason.clone(),
        agreed: opinion.agreed,
        confidence: opinion.confidence,
        trimmed_files: opinion.trimmed_files,
    });
}

impl Floor<'_> {
    fn reproduction(&self, pointer: &Pointer) -> Reproduction {
        match pointer {
            Pointer::File { .. } => Reproduction::None,
            Pointer::Command { command } => Reproduction::Command(command.clone()),
            Pointer::Test { id } => {
                let mut named = self.evidence.named(id).into_iter();
                let failed = named.find(|(_, result)| result.status == Status::Failed);
                failed
                    .map(|(suite, result)| Reproduction::of_test(suite, &result.test))
                    .unwrap_or_default()
            }
        }
    }

    /// The suite at head has already run the test, and rerun it if it failed.
    fn confirm_test(&self, id: &str) -> Confirmation {
        let named = self.evidence.named(id);
        let real = named.iter().find(|(suite, result)| {
            let class = suite.failures.tests.get(&result.test);
            matches!(
                class,
                Some(FailureClass::Regression | FailureClass::FailingBefore)
            )
        });
        match real {
            Some((_, result)) => fails(&result.output),
            None if named.is_empty() => Confirmation::NotRun("no such test ran at head".into()),
            None if named.iter().all(|(_, it)| it.status == Status::Passed) => {
                Confirmation::Refuted("passes at head".into())
            }
            None => Confirmation::NotRun("it was skipped, is flaky, or could not run".into()),
        }
    }

    fn confirm_command(&self, command: &str) -> Confirmation {
        let target = Target::Command {
            command: command.to_owned(),
            scripts: Vec::new(),
        };
        let spec = RunSpec::new(target, Variant::Head, Selection::everything());
        let run = self.executor.run(&spec.with_timeout(Some(COMMAND_TIMEOUT)));
        if let Some(reason) = run.ending.reason() {
            return Confirmation::NotRun(masked!("it {}", mask(reason)));
        }
        let Some(failed) = run.with_status(Status::Failed).next() else {
            return Confirmation::Refuted("passes at head".into());
        };
        match probes::environment_failure(self.sources, &run, &failed.output) {
            Some(why) => Confirmation::NotRun(assess::cause(&why)),
            None => fails(&failed.output),
        }
    }
}

impl Confirm for Floor<'_> {
    fn confirm(&self, pointer: &Pointer) -> Confirmation {
        match pointer {
            Pointer::File { path } => Confirmation::of_file(&self.change.head(), path),
            Pointer::Test { id } => self.confirm_test(id),
            Pointer::Command { command } => self.confirm_command(command),
        }
    }
}

fn fails(output: &Masked) -> Confirmation {
    Confirmation::Confirmed(masked!("fails at head\n{}", assess::excerpt(output)))
}
