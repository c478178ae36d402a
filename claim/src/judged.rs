//! Puts what the floor left undecided to the judge, whose word can only lower it.

use shipmoor_agent::Agent;
use shipmoor_core::config::Loaded;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_judge::{Confirm, Confirmation, Obligation, Pointer, Ruling, Trace};

use crate::floor::{Assessed, Floor, Lab, Reproduction};
use crate::intent::{Confidence, Intent};
use crate::report::{JudgeOutcome, JudgeSummary, Judgment, Standing};

pub(crate) struct Hearing {
    pub(crate) summary: JudgeSummary,
    pub(crate) trace: Trace,
    pub(crate) warnings: Vec<Masked>,
}

pub(crate) fn hear(
    agent: &Agent,
    config: &Loaded,
    lab: &Lab<'_>,
    intent: &Intent,
    floor: &mut Floor<'_>,
) -> Hearing {
    let is_undecided = |assessed: &Assessed| {
        matches!(assessed.report.result, Standing::Open | Standing::Supported)
    };
    let undecided = floor
        .criteria
        .iter()
        .filter(|assessed| is_undecided(assessed))
        .map(|assessed| &assessed.report);
    let mut obligations: Vec<_> = undecided
        .map(|report| Obligation {
            id: report.id.clone(),
            text: report.text.clone(),
        })
        .collect();
    if intent.confidence == Confidence::Low && !obligations.is_empty() {
        floor.notes.push("the judge was not asked, because a one-line intent says too little; give it --intent-prompt or a ticket".into());
        obligations.clear();
    }
    if let Some(defect) = agent.defect() {
        floor.notes.push(masked!(
            "the judge did not run: {}",
            mask(&defect.to_string())
        ));
    }
    let confirmer = Confirmer { lab, floor };
    let audit = shipmoor_judge::audit(
        agent,
        &confirmer,
        lab.change,
        &obligations,
        config,
        lab.progress,
    );
    let reproductions: Vec<_> = audit
        .rulings
        .iter()
        .map(|ruling| confirmer.reproduce(ruling))
        .collect();
    let heard = floor
        .criteria
        .iter_mut()
        .filter(|assessed| is_undecided(assessed));
    for ((assessed, ruling), reproduce) in heard.zip(&audit.rulings).zip(reproductions) {
        lower(assessed, ruling, reproduce);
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

fn lower(assessed: &mut Assessed, ruling: &Ruling, reproduce: Masked) {
    let (report, opinion) = (&mut assessed.report, ruling.opinion());
    let mut outcome = JudgeOutcome::Abstained;
    match ruling {
        Ruling::Blocked { evidence, .. } => {
            (report.result, outcome) = (Standing::Blocked, JudgeOutcome::Blocked);
            let seen = evidence.seen.masked_lines().next().unwrap_or_default();
            report.evidence.push(masked!(
                "the judge cites the {} {}: {}",
                evidence.pointer.kind(),
                evidence.pointer.target(),
                seen
            ));
            report.reason = Some(opinion.reason.clone());
            report.next = Some("Change the code so that it does what the criterion says.".into());
            (assessed.output, assessed.reproduce) =
                (evidence.seen.window(1..usize::MAX), reproduce);
        }
        Ruling::Withheld { .. } if report.result == Standing::Supported => {
            report.result = Standing::Open;
            report.reason = Some(masked!("the judge doubts it: {}", opinion.reason));
            report.next = Some(masked!(
                "Read the change against this doubt. Declare a test that settles it, or {}.",
                crate::floor::accept_hint(&report.id)
            ));
        }
        Ruling::Withheld { .. } | Ruling::Abstained { .. } => {}
    }
    let (agreed, confidence, trimmed_files) =
        (opinion.agreed, opinion.confidence, opinion.trimmed_files);
    report.judge = Some(Judgment {
        outcome,
        reason: opinion.reason.clone(),
        agreed,
        confidence,
        trimmed_files,
    });
}

struct Confirmer<'a, 'b> {
    lab: &'a Lab<'b>,
    floor: &'a Floor<'a>,
}

impl Confirmer<'_, '_> {
    fn reproduce(&self, ruling: &Ruling) -> Masked {
        match ruling {
            Ruling::Blocked { evidence, .. } => match &evidence.pointer {
                Pointer::File { .. } => Masked::default(),
                Pointer::Test { id } => self.floor.how_to_run(id),
                Pointer::Command { command } => self.lab.reproduce_command(command),
            },
            _ => Masked::default(),
        }
    }
}

impl Confirm for Confirmer<'_, '_> {
    fn confirm(&self, pointer: &Pointer) -> Confirmation {
        let reproduction = match pointer {
            Pointer::File { path } => return Confirmation::of_file(&self.lab.change.head(), path),
            Pointer::Test { id } => self.floor.reproduce_test(id),
            Pointer::Command { command } => self.lab.try_command(command),
        };
        match reproduction {
            Reproduction::Fails(output) => {
                Confirmation::Confirmed(masked!("fails at head\n{}", output))
            }
            Reproduction::Passes => Confirmation::Refuted("passes at head".into()),
            Reproduction::Unknown(reason) => Confirmation::NotRun(mask(&reason)),
        }
    }
}
