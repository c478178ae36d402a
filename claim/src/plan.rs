//! What a check would do, for `--plan`.

use schemars::JsonSchema;
use serde::Serialize;
use shipmoor_core::change::Change;
use shipmoor_core::mask::{Masked, mask};

use crate::intent::{Check, Expect, Intent};
use crate::report::{ChangeSummary, IntentSummary};
use crate::run::{RunSpec, Target};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Plan {
    schema_version: &'static str,
    pub change: ChangeSummary,
    pub intent: IntentSummary,
    pub criteria: Vec<PlannedCriterion>,
    /// A failure or a doubt can add runs to these.
    pub runs: Vec<PlannedRun>,
    /// What the judge would cost, if an agent is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<shipmoor_judge::Estimate>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlannedCriterion {
    pub id: String,
    pub text: Masked,
    pub required: bool,
    pub claims_new_behaviour: bool,
    pub checks: Vec<Masked>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlannedRun {
    /// A suite's name, or a declared command.
    pub suite: Masked,
    pub tree: &'static str,
    /// Files, folders and functions; empty for everything.
    pub tests: Vec<String>,
    /// The files whose tests `--affected` leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

impl Plan {
    pub(crate) fn new(change: &Change, intent: &Intent, specs: &[RunSpec]) -> Self {
        let criteria = intent.criteria.iter().map(|criterion| PlannedCriterion {
            id: criterion.id.clone(),
            text: mask(&criterion.text),
            required: criterion.required,
            claims_new_behaviour: criterion.claims_new_behaviour,
            checks: criterion.checks.iter().map(describe).collect(),
        });
        Self {
            schema_version: "shipmoor.claim_plan.v1",
            change: change.into(),
            intent: intent.into(),
            judge: None,
            criteria: criteria.collect(),
            runs: specs.iter().map(PlannedRun::from).collect(),
        }
    }

    pub fn json(&self) -> String {
        format!(
            "{}\n",
            serde_json::to_string_pretty(self).expect("a plan has only string keys")
        )
    }
}

impl From<&RunSpec> for PlannedRun {
    fn from(spec: &RunSpec) -> Self {
        let selection = &spec.selection;
        Self {
            suite: match &spec.target {
                Target::Suite(name) => Masked::identifier(name),
                Target::Command { command, .. } => mask(command),
            },
            tree: spec.variant.label(),
            tests: if selection.is_everything() {
                Vec::new()
            } else {
                selection.describe()
            },
            left_out: selection.left_out().iter().cloned().collect(),
        }
    }
}

fn describe(check: &Check) -> Masked {
    let holds = |expect: &Expect| {
        if *expect == Expect::Holds {
            " (need not fail before)"
        } else {
            ""
        }
    };
    mask(&match check {
        Check::Test { id, expect } => format!("test {id}{}", holds(expect)),
        Check::Command { command, expect } => format!("command {command}{}", holds(expect)),
        Check::Symbol { name, path, absent } => {
            let place = path
                .as_ref()
                .map(|path| format!(" of {path}"))
                .unwrap_or_default();
            format!(
                "symbol {name} in {} added line{place}",
                if *absent { "no" } else { "an" }
            )
        }
    })
}
