//! `--accept`: open criteria that a person takes on trust.

use shipmoor_core::mask::mask;
use shipmoor_core::masked;

use super::Options;
use crate::assess::Assessed;
use crate::error::{Error, Result};
use crate::intent::Intent;
use crate::report::CriterionStatus;

const ALL: &str = "all";

pub(super) fn validate(options: &Options, intent: &Intent) -> Result<()> {
    let mut known: Vec<_> = intent.criteria.iter().map(|it| it.id.clone()).collect();
    known.push(ALL.to_owned());
    match options.accept.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(Error::Unknown {
            what: "criterion",
            name: name.clone(),
            known,
        }),
        None => Ok(()),
    }
}

pub(super) fn accept(options: &Options, criteria: &mut [Assessed]) {
    for Assessed { report, .. } in criteria {
        let is_named = options
            .accept
            .iter()
            .any(|id| id == ALL || *id == report.id);
        if report.result == CriterionStatus::Open && is_named {
            report.result = CriterionStatus::Accepted;
            report.accepted_by = options.accepted_by.as_deref().map(mask);
            if let Some(name) = &report.accepted_by {
                report.evidence.push(masked!("taken on trust by {}", name));
            }
            report.next = None;
        }
    }
}
