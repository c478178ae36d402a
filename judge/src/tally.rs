//! The rule that turns the samples of one question into a ruling.

use std::cmp::Reverse;

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::calibration::{Calibration, Confidence};
use crate::sample::{Divergence, Sample};
use crate::signal::View;
use crate::{Confirmation, Evidence, Opinion, Pointer, Ruling};

/// A failed sample holds its cause. It counts as one that saw no divergence.
pub(crate) fn rule(
    question: &Masked,
    samples: &[Result<Sample, Masked>],
    view: &View,
    calibration: Calibration,
    confirm: &mut dyn FnMut(&Pointer) -> Confirmation,
) -> Ruling {
    let mut diverging: Vec<&Divergence> = samples
        .iter()
        .filter_map(|sample| match sample {
            Ok(Sample::Divergence(divergence)) => Some(divergence),
            _ => None,
        })
        .collect();
    diverging.sort_by_key(|divergence| Reverse(divergence.confidence));
    let mean = Confidence::mean(diverging.iter().map(|divergence| divergence.confidence));
    let opinion = |reason| Opinion {
        reason,
        agreed: diverging.len(),
        confidence: mean.map(f64::from),
        question: Some(question.clone()),
        trimmed_files: view.trimmed.len(),
    };
    let Some(mean) = mean.filter(|_| diverging.len() >= calibration.quorum) else {
        return Ruling::Abstained {
            opinion: opinion(without_quorum(samples, diverging.len())),
        };
    };
    let withheld = |why: Masked| Ruling::Withheld {
        opinion: opinion(masked!("{} (no block: {})", stated(diverging[0]), why)),
    };
    if mean <= calibration.confidence_above {
        return withheld(masked!(
            "a confidence of {} is not above {}",
            mean,
            calibration.confidence_above
        ));
    }

    let (mut doubt, mut refutation) = (None, None);
    for (divergence, pointer) in diverging
        .iter()
        .filter_map(|each| Some((each, each.pointer.as_ref()?)))
    {
        match confirm(pointer) {
            Confirmation::Confirmed(_) if needs_the_whole_change(divergence, pointer, view) => {
                doubt = Some(
                    "the agent saw a trimmed view of the change, which cannot show that something is absent"
                        .into(),
                );
            }
            Confirmation::Confirmed(seen) => {
                let evidence = Evidence {
                    pointer: pointer.clone(),
                    seen,
                };
                return Ruling::Blocked {
                    opinion: opinion(stated(divergence)),
                    evidence,
                };
            }
            Confirmation::NotRun(why) => {
                doubt = Some(masked!(
                    "{} could not be checked: {}",
                    pointer.described(),
                    why
                ))
            }
            Confirmation::Refuted(why) => {
                refutation = Some(masked!("{} was refuted: {}", pointer.described(), why))
            }
        }
    }
    match (doubt, refutation) {
        (Some(why), _) => withheld(why),
        (None, Some(why)) => Ruling::Abstained {
            opinion: opinion(why),
        },
        (None, None) => withheld("no evidence was cited".into()),
    }
}

/// A file's existence proves nothing about lines that the agent never saw. A failing run stands by itself.
fn needs_the_whole_change(divergence: &Divergence, pointer: &Pointer, view: &View) -> bool {
    let Pointer::File { path } = pointer else {
        return false;
    };
    !view.trimmed.is_empty()
        && (divergence.claims_absence || view.hides_a_name || view.trimmed.contains(path))
}

fn stated(divergence: &Divergence) -> Masked {
    if divergence.rationale.is_empty() {
        "the agent saw a divergence, and gave no reason".into()
    } else {
        divergence.rationale.clone()
    }
}

fn without_quorum(samples: &[Result<Sample, Masked>], diverging: usize) -> Masked {
    let causes: Vec<_> = samples
        .iter()
        .filter_map(|sample| sample.as_ref().err())
        .collect();
    let count = match diverging {
        0 => "no sample saw a divergence".into(),
        _ => masked!(
            "only {} of {} samples saw a divergence",
            diverging,
            samples.len()
        ),
    };
    match causes.first() {
        None => count,
        Some(&cause) if causes.len() == samples.len() => cause.clone(),
        Some(cause) => masked!("{}, and {} failed: {}", count, causes.len(), cause),
    }
}
