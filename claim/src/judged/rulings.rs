//! What a ruling does to its criterion: it is blocked, opened, or left as the floor had it.

use shipmoor_core::mask::Masked;
use shipmoor_core::{escape, masked};
use shipmoor_judge::{Evidence, Pointer, Ruling};

use super::Floor;
use crate::assess::{self, Assessed};
use crate::report::{CriterionStatus, JudgeOutcome, Judgment, TestFile};

pub(super) fn apply(assessed: &mut Assessed, ruling: &Ruling, floor: &Floor<'_>) {
    let votes = ruling.votes();
    let mut outcome = JudgeOutcome::Abstained;
    match ruling {
        Ruling::Blocked(_, evidence) => {
            outcome = JudgeOutcome::Blocked;
            block(assessed, &votes.reason, evidence, floor);
        }
        Ruling::Withheld(_) if assessed.report.result != CriterionStatus::Open => {
            doubt(assessed, &votes.reason);
        }
        _ => {}
    }
    assessed.report.judge = Some(Judgment {
        outcome,
        conclusion: ruling.conclusion(),
        reason: votes.reason.clone(),
        agreed: votes.agreed,
        confidence: votes.confidence,
        trimmed_files: votes.trimmed_files,
    });
}

fn doubt(assessed: &mut Assessed, reason: &Masked) {
    let report = &mut assessed.report;
    report.result = CriterionStatus::Open;
    report.reason = Some(masked!("the judge doubts it: {}", reason));
    report.next = Some(masked!(
        "Read the change against this doubt, and fix it if the judge is right. If not, \
         a person can say so with --accept {} --accepted-by NAME.",
        Masked::identifier(&escape::shell(&report.id))
    ));
    assessed.flags = Masked::default();
}

fn block(assessed: &mut Assessed, reason: &Masked, evidence: &Evidence, floor: &Floor<'_>) {
    let pointer = &evidence.pointer;
    let mut next = Masked::from("Change the code so that it does what the task asks, and no more.");
    if let Pointer::CounterExample(test) = pointer {
        next = masked!(
            "Add this test as {}, and change the code so that it passes.",
            pointer.target()
        );
        assessed.test = Some(TestFile {
            path: test.path.clone(),
            content: test.content.clone(),
        });
    }
    let report = &mut assessed.report;
    report.result = CriterionStatus::Blocked;
    report.reason = Some(reason.clone());
    report.next = Some(next);
    report.evidence.insert(0, described(evidence));
    assessed.output = assess::excerpt(&evidence.output);
    assessed.reproduction = floor.reproduction(pointer);
    // They went with the floor's next step, and might declare a test that hides the fault.
    assessed.flags = Masked::default();
    assessed.awaits_a_run = false;
}

fn described(evidence: &Evidence) -> Masked {
    let target = evidence.pointer.target();
    let mut line = match &evidence.pointer {
        Pointer::File { .. } => masked!("the judge points to {}", target),
        Pointer::CounterExample(_) => masked!("the judge wrote the test {}", target),
        pointer => masked!("the judge cites the {} {}", pointer.kind(), target),
    };
    if !evidence.summary.is_empty() {
        line.push(masked!(": {}", evidence.summary));
    }
    line
}
