//! The floor: what running the project's own tests proves, with no model involved.
//!
//! Each suite gets a `trial`, by one `procedure`. It runs whole once, at `head`. A `survey` of the source says which tests
//! are in question, and those alone run on the other `trees`, to find `witnesses`, to explain `failures`, to see
//! what became of `inherited` tests, and to test the harness's `honesty`. `criteria` are then held against it all.

mod cache;
mod commands;
mod criteria;
mod declared;
mod evidence;
mod failures;
mod found;
mod head;
mod hollow;
mod honesty;
mod inherited;
mod lab;
mod naming;
mod procedure;
mod relevance;
mod rewrite;
mod sources;
mod successors;
mod suites;
mod survey;
mod symbols;
mod tampering;
mod topics;
mod trees;
mod trial;
mod trouble;
mod vanished;
mod vocabulary;
mod witnesses;

use std::collections::BTreeSet;

pub(crate) use criteria::{Assessed, accept_hint};
pub(crate) use found::{Found, fix_packet};
pub(crate) use lab::Lab;
use shipmoor_core::change::Change;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::text::count;
use shipmoor_runner::{Selection, Status};
pub(crate) use suites::Suites;

use self::failures::Fate;
use self::sources::Sources;
use self::survey::Survey;
use self::trial::{Trial, Tried};
use crate::error::Result;
use crate::intent::{Check, Intent};
use crate::plan::PlannedRun;
use crate::report::SuiteSummary;

pub(crate) struct Floor<'a> {
    pub(crate) criteria: Vec<Assessed>,
    pub(crate) found: Vec<Found>,
    pub(crate) witnesses: Vec<String>,
    pub(crate) suites: Vec<SuiteSummary>,
    pub(crate) notes: Vec<Masked>,
    tried: Vec<Tried<'a>>,
}

/// Whether something that the judge cites really fails at head.
pub(crate) enum Reproduction {
    Fails(Masked),
    Passes,
    Unknown(String),
}

impl<'a> Floor<'a> {
    pub(crate) fn establish(
        lab: &'a Lab<'a>,
        suites: &'a Suites,
        intent: &'a Intent,
    ) -> Result<Self> {
        lab.warm_up(&suites.due)?;
        let tried = suites
            .due
            .iter()
            .map(|suite| procedure::conduct(Trial::new(lab, suite, intent)?))
            .collect::<shipmoor_core::Result<Vec<_>>>()?;
        let mut found: Vec<_> = tried
            .iter()
            .flat_map(|tried| tried.found.iter().cloned())
            .collect();
        let mut notes: Vec<_> = tried
            .iter()
            .flat_map(|tried| tried.notes.iter().cloned())
            .collect();
        let criteria = criteria::assess(lab, suites, intent, &tried, &mut found)?;
        suites.account(lab.change, intent, &mut found, &mut notes)?;
        if !lab.change.scope.is_empty() {
            let outside = lab
                .change
                .repo
                .diff(lab.change.base_tree, lab.change.head_tree)?
                .len()
                - lab.change.files.len();
            notes.extend((outside > 0).then(|| {
                mask(&format!(
                    "{} outside {} went unchecked",
                    count(outside, "changed file"),
                    lab.change.scope
                ))
            }));
        }
        let witnesses: BTreeSet<_> = tried
            .iter()
            .flat_map(Tried::witnesses)
            .map(|test| test.id.clone())
            .collect();
        let suites = tried.iter().map(Tried::summary).collect();
        Ok(Self {
            criteria,
            found,
            witnesses: witnesses.into_iter().collect(),
            suites,
            notes,
            tried,
        })
    }

    /// The suite at head has already run the test, in the sandbox, and rerun it if it failed.
    pub(crate) fn reproduce_test(&self, id: &str) -> Reproduction {
        let named = naming::members(&self.tried, id);
        let mut failed = named
            .iter()
            .filter(|(_, record)| record.status == Status::Failed);
        let real = failed.find(|(tried, record)| {
            matches!(
                tried.fates.of(&record.test),
                Some(Fate::Regression | Fate::FailingBefore)
            )
        });
        match real {
            Some((_, record)) => Reproduction::Fails(found::excerpt(&record.output)),
            None if named.is_empty() => {
                Reproduction::Unknown("no such test ran at head".to_owned())
            }
            None if named
                .iter()
                .all(|(_, record)| record.status == Status::Passed) =>
            {
                Reproduction::Passes
            }
            None => Reproduction::Unknown("it was skipped, is flaky, or could not run".to_owned()),
        }
    }

    pub(crate) fn how_to_run(&self, id: &str) -> Masked {
        let failed = naming::members(&self.tried, id)
            .into_iter()
            .find(|(_, record)| record.status == Status::Failed);
        failed
            .map(|(tried, record)| tried.trial.reproduce(Some(&record.test)))
            .unwrap_or_default()
    }
}

pub(crate) fn planned_runs(
    change: &Change,
    suites: &Suites,
    intent: &Intent,
) -> Result<Vec<PlannedRun>> {
    const BEFORE: &str = "base with head's tests";
    let checks = || {
        intent
            .criteria
            .iter()
            .flat_map(|criterion| &criterion.checks)
    };
    let declared: Vec<_> = checks()
        .filter_map(|check| {
            if let Check::Test { id, .. } = check {
                Some(id.clone())
            } else {
                None
            }
        })
        .collect();
    let sources = Sources::new(&change.repo);
    let mut runs = Vec::new();
    for suite in &suites.due {
        let survey = Survey::of(change, suite, &sources)?;
        let mut add = |tree, tests| {
            runs.push(PlannedRun {
                suite: Masked::identifier(&suite.name),
                tree,
                tests,
            })
        };
        let listed = |selection: &Selection| {
            if selection.is_everything() {
                Vec::new()
            } else {
                selection.describe()
            }
        };
        add("head", Vec::new());
        if survey.touches_product && !(survey.first_candidates().is_empty() && declared.is_empty())
        {
            add(
                BEFORE,
                [listed(survey.first_candidates()), declared.clone()].concat(),
            );
        }
        if !survey.inherited.is_empty() {
            add("head with base's tests", listed(&survey.inherited));
        }
        if !suite.is_opaque() {
            add(
                "head with tests made to fail",
                [survey.fresh.describe(), vec!["a planted test".to_owned()]].concat(),
            );
        }
    }
    for check in checks() {
        if let Check::Command { command, .. } = check {
            runs.extend(["head", BEFORE].map(|tree| PlannedRun {
                suite: mask(command),
                tree,
                tests: Vec::new(),
            }));
        }
    }
    Ok(runs)
}
