//! Puts what the floor left undecided to the judge, whose word can only lower it.

mod findings;
mod floor;
mod rulings;

pub(crate) use floor::Floor;
use shipmoor_agent::{Agent, Disclosure, Failure};
use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, Origin};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_judge::{AnswerCache, Audit, Criterion, Estimate, Judge, Ruling, Signal, Task, Trace};

use crate::assess::{Assessed, Assessment, Diagnostic};
use crate::intent::{Confidence, Intent};
use crate::report::{CriterionStatus, Effect, JudgeSummary, ProblemKind};

/// What a check keeps of the judge's work, beside its effect on the criteria.
pub(crate) struct Judged {
    pub(crate) summary: JudgeSummary,
    pub(crate) trace: Trace,
    pub(crate) warnings: Vec<Masked>,
}

/// Who is asked, and about which change.
pub(crate) struct Request<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) change: &'a Change,
    pub(crate) config: &'a Loaded,
    pub(crate) no_cache: bool,
    pub(crate) progress: &'a dyn Fn(&str),
}

/// Asks the judge, and applies its rulings to `assessment`.
pub(crate) fn evaluate(
    request: &Request<'_>,
    floor: Floor<'_>,
    intent: &Intent,
    assessment: &mut Assessment,
) -> Judged {
    let agent = request.agent;
    let config = &request.config.config.judge;
    let is_due = |assessed: &Assessed| match assessed.report.result {
        CriterionStatus::Open | CriterionStatus::Supported => true,
        CriterionStatus::Proven => config.deep,
        CriterionStatus::Blocked | CriterionStatus::Accepted => false,
    };
    let mut due: Vec<_> = (0..assessment.criteria.len())
        .filter(|at| is_due(&assessment.criteria[*at]))
        .collect();
    if intent.confidence == Confidence::Low && !due.is_empty() {
        let note = "the judge was not asked, because a one-line intent says too little; give it \
                    --intent-prompt or a ticket";
        assessment.notes.push(note.into());
        due.clear();
    }

    let criterion = |at: &usize| {
        let report = &assessment.criteria[*at].report;
        Criterion {
            id: report.id.clone(),
            text: report.text.clone(),
            is_required: report.required,
        }
    };
    let task = Task {
        intent: mask(&intent.text),
        criteria: due.iter().map(criterion).collect(),
        findings: Vec::new(),
    };
    let audit = audit(request, &floor, task, assessment);
    for (at, ruling) in due.into_iter().zip(&audit.rulings) {
        rulings::apply(&mut assessment.criteria[at], ruling, &floor);
    }
    match (failure(&audit, agent, config.required), agent.defect()) {
        (Some(failure), _) => assessment.diagnostics.push(failure),
        (None, Some(defect)) => {
            assessment.notes.push(masked!(
                "the judge could not have run: {}",
                described(defect)
            ));
        }
        (None, None) => {}
    }
    Judged {
        summary: JudgeSummary {
            agent: agent.name().clone(),
            usage: audit.usage,
            cached_answers: audit.cached,
        },
        trace: audit.trace,
        warnings: audit.warnings,
    }
}

/// What the judge would cost if the tests settled no criterion.
pub(crate) fn estimate(
    change: &Change,
    config: &Loaded,
    intent: &Intent,
) -> shipmoor_core::Result<Estimate> {
    let mut task = Task {
        intent: mask(&intent.text),
        ..Task::default()
    };
    if intent.confidence > Confidence::Low {
        task.criteria
            .extend(intent.criteria.iter().map(|criterion| Criterion {
                id: criterion.id.clone(),
                text: mask(&criterion.text),
                is_required: criterion.required,
            }));
    }
    Ok(shipmoor_judge::estimate(
        &task,
        &signal(change, config)?,
        &config.config.judge,
    ))
}

fn signal(change: &Change, config: &Loaded) -> shipmoor_core::Result<Signal> {
    let mut disclosure = Disclosure::for_change(change, config)?;
    // A first config is a gap already, and what it ignores is as private as it will be once merged.
    if config.origin == Origin::AddedByChange {
        disclosure = disclosure.with_configs_on_disk(&change.head(), &change.files)?;
    }
    Signal::of(change, disclosure, config.config.judge.deep)
}

fn audit(
    request: &Request<'_>,
    floor: &Floor<'_>,
    mut task: Task,
    assessment: &Assessment,
) -> Audit {
    if task.criteria.is_empty() {
        return Audit::default();
    }
    let agent = request.agent;
    if let Some(defect) = agent.defect() {
        return Audit::failed(&task, described(defect));
    }
    let signal = match signal(request.change, request.config) {
        Ok(signal) => signal,
        Err(error) => return Audit::failed(&task, mask(&error.to_string())),
    };
    let config = &request.config.config.judge;
    task.findings = findings::describe(floor, assessment, &signal, config.deep);
    let cache = AnswerCache {
        folder: request.change.repo.cache_dir().join("answers"),
        agent: agent.identity().to_owned(),
    };
    let judge = Judge {
        agent,
        runner: floor,
        config,
        cache: (agent.may_use_cache() && !request.no_cache).then_some(cache),
        progress: request.progress,
    };
    judge.evaluate(&task, &signal)
}

fn described(failure: &Failure) -> Masked {
    mask(&failure.to_string())
}

/// The problem to report, if too few samples answered for any criterion.
fn failure(audit: &Audit, agent: &Agent, is_required: bool) -> Option<Diagnostic> {
    let mut failed = audit
        .rulings
        .iter()
        .filter(|ruling| matches!(ruling, Ruling::Failed(_)));
    let cause = &failed.next()?.votes().reason;
    let message = match (1 + failed.count(), audit.rulings.len()) {
        (failed, all) if failed == all => masked!("the judge did not answer: {}", cause),
        (failed, all) => masked!(
            "the judge did not answer for {} of {} criteria: {}",
            failed,
            all,
            cause
        ),
    };
    let effect = if is_required {
        Effect::Inconclusive
    } else {
        Effect::Gap
    };
    let next = if agent.defect().is_some() {
        "Give the check an agent that can run, and run it again."
    } else {
        "Check that the agent works on its own, and run again. --transcript FILE records each call."
    };
    Some(Diagnostic::new(ProblemKind::JudgeFailed, effect, message).then(next))
}
