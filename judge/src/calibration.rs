//! The numbers that decide a block. They are frozen in a file, and nothing at run time can move
//! them.

use serde::{Deserialize, Serialize};
use shipmoor_core::digest;

const FIXTURE: &str = include_str!("calibration.json");

/// Of the fixture as compact JSON, so that a checkout's line endings do not count.
pub(crate) const DIGEST: &str =
    "sha256:38cdd0481ec8a926893bb0d570b563bedaf91390221372f30c7aa3d2ad72ed87";

#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct Calibration {
    /// How often each question is asked.
    pub(crate) samples: usize,
    /// How many samples must diverge.
    pub(crate) quorum: usize,
    /// What their mean confidence must exceed.
    pub(crate) confidence_above: Confidence,
}

impl Calibration {
    /// `None` if the fixture is not the one that the digest names.
    pub(crate) fn load() -> Option<Self> {
        Self::verified(FIXTURE)
    }

    fn verified(text: &str) -> Option<Self> {
        let fixture: serde_json::Value = serde_json::from_str(text).ok()?;
        (digest::labelled(fixture.to_string()) == DIGEST)
            .then(|| Self::deserialize(fixture).ok())?
    }
}

/// From 0 to 1, held in thousandths: in floating point the mean of three times 0.8 is above 0.8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub(crate) struct Confidence(usize);

impl Confidence {
    pub(crate) fn mean(values: impl ExactSizeIterator<Item = Self>) -> Option<Self> {
        let count = values.len();
        (values.map(|value| value.0).sum::<usize>() + count / 2)
            .checked_div(count)
            .map(Self)
    }
}

impl TryFrom<f64> for Confidence {
    type Error = &'static str;

    fn try_from(value: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0)
            .contains(&value)
            .then(|| Self((value * 1000.0).round() as usize))
            .ok_or("not from 0 to 1")
    }
}

impl From<Confidence> for f64 {
    fn from(confidence: Confidence) -> Self {
        confidence.0 as f64 / 1000.0
    }
}

impl std::fmt::Display for Confidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f64::from(*self).fmt(f)
    }
}

impl shipmoor_core::mask::Safe for Confidence {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_frozen_fixture_loads() {
        let loaded = Calibration::verified(&FIXTURE.replace('\n', "\r\n")).unwrap();
        assert_eq!(
            (loaded.samples, loaded.quorum, loaded.confidence_above),
            (3, 2, Confidence(800))
        );
        assert!(Calibration::verified(&FIXTURE.replace("0.8", "0.5")).is_none());
    }
}
