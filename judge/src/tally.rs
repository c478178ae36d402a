//! The rule that turns the samples' objections to one criterion into a ruling.

use std::cmp::Reverse;

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::calibration::{Calibration, Confidence};
use crate::evidence::{Verification, Verifier};
use crate::questions::Questions;
use crate::sample::{Objection, Sample};
use crate::view::View;
use crate::{Evidence, Ruling, VoteSummary};

/// The samples of one batch.
pub(crate) struct Tally<'a> {
    /// A failed one holds its cause.
    pub(crate) samples: &'a [Result<Sample, Masked>],
    pub(crate) questions: &'a Questions,
    pub(crate) view: &'a View,
    pub(crate) calibration: Calibration,
}

/// What checking the evidence of agreeing samples came to.
enum Finding<'a> {
    Confirmed(&'a Objection, Evidence),
    Refuted(Masked),
    Unverified(&'a Objection, Masked),
}

impl Tally<'_> {
    /// `criterion` is its place in the batch.
    pub(crate) fn rule(&self, criterion: usize, verifier: &mut Verifier<'_>) -> Ruling {
        let answered: Vec<_> = self.samples.iter().flatten().collect();
        let mut objections: Vec<_> = answered
            .iter()
            .filter_map(|sample| sample.objection_to(criterion))
            .collect();
        objections.sort_by_key(|objection| Reverse(objection.confidence));
        let mean = Confidence::mean(objections.iter().map(|objection| objection.confidence));
        let votes = |reason, objection: Option<&Objection>| VoteSummary {
            reason,
            agreed: objections.len(),
            confidence: mean.map(f64::from),
            question: objection.map(|objection| self.question(criterion, objection)),
            trimmed_files: self.view.trimmed.len(),
        };

        let Calibration {
            quorum,
            confidence_above,
            ..
        } = self.calibration;
        if answered.len() < quorum {
            return Ruling::Failed(votes(self.without_quorum(objections.len()), None));
        }
        let Some(mean) = mean.filter(|_| objections.len() >= quorum) else {
            return Ruling::NoObjection(votes(self.without_quorum(objections.len()), None));
        };
        let finding = if mean > confidence_above {
            verify(&objections, self.view, verifier)
        } else {
            let why = masked!(
                "its confidence is {}, and a block needs more than {}",
                mean,
                confidence_above
            );
            Finding::Unverified(objections[0], why)
        };
        match finding {
            Finding::Confirmed(objection, evidence) => {
                Ruling::Blocked(votes(stated(objection), Some(objection)), evidence)
            }
            Finding::Unverified(objection, why) => {
                let reason = masked!("{} (no block: {})", stated(objection), why);
                Ruling::Withheld(votes(reason, Some(objection)))
            }
            Finding::Refuted(why) => Ruling::Refuted(votes(why, Some(objections[0]))),
        }
    }

    /// The question that an objection names, or else the criterion's first.
    fn question(&self, criterion: usize, objection: &Objection) -> Masked {
        let mut all = self.questions.all();
        let named = all.find(|question| Some(&question.id) == objection.check_id.as_ref());
        let question = named.or_else(|| self.questions.of_criterion(criterion).next());
        question
            .map(|question| question.text.clone())
            .unwrap_or_default()
    }

    fn without_quorum(&self, objections: usize) -> Masked {
        let samples = self.samples.len();
        let causes: Vec<_> = self
            .samples
            .iter()
            .filter_map(|each| each.as_ref().err())
            .collect();
        let count = match objections {
            0 => "no answer found a fault".into(),
            _ => masked!("only {} of {} answers found a fault", objections, samples),
        };
        match causes.first() {
            None => count,
            Some(&cause) if causes.len() == samples => cause.clone(),
            Some(cause) => masked!("{}, and {} failed: {}", count, causes.len(), cause),
        }
    }
}

/// Where there are counter-examples they decide. An objection that its own test did not bear out
/// must not block just because the file that it cites exists.
fn verify<'a>(
    objections: &[&'a Objection],
    view: &View,
    verifier: &mut Verifier<'_>,
) -> Finding<'a> {
    match weigh(objections, |objection| verifier.counter_example(objection)) {
        // An objection that had no test to run is not refuted by another's.
        Some(Finding::Refuted(why)) => {
            let mut untested = objections.iter().filter(|it| it.counter_example.is_none());
            match untested.next() {
                Some(objection) => Finding::Unverified(objection, why),
                None => Finding::Refuted(why),
            }
        }
        Some(finding) => finding,
        None => weigh(objections, |objection| verifier.pointer(objection, view))
            .unwrap_or_else(|| Finding::Unverified(objections[0], "no evidence was cited".into())),
    }
}

/// The first confirmation, or else a doubt, or else a refutation. `None` if `check` finds no
/// evidence in any objection.
fn weigh<'a>(
    objections: &[&'a Objection],
    mut check: impl FnMut(&Objection) -> Option<Verification>,
) -> Option<Finding<'a>> {
    let mut doubt = None;
    let mut refutation = None;
    for &objection in objections {
        match check(objection) {
            Some(Verification::Confirmed(evidence)) => {
                return Some(Finding::Confirmed(objection, evidence));
            }
            Some(Verification::Unverified(why)) => {
                doubt = Some(Finding::Unverified(objection, why));
            }
            Some(Verification::Refuted(why)) => refutation = Some(Finding::Refuted(why)),
            None => {}
        }
    }
    doubt.or(refutation)
}

fn stated(objection: &Objection) -> Masked {
    if objection.rationale.is_empty() {
        "the agent objected, and gave no reason".into()
    } else {
        objection.rationale.clone()
    }
}
