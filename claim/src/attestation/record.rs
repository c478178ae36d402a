//! What an attestation binds: enough to tell what was checked, and to check it again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::{Depth, Loaded};
use shipmoor_core::git::{Oid, Repo};
use shipmoor_core::mask::mask;
use shipmoor_core::text;

use super::{Error, Refusal};
use crate::intent::{Check, Intent};

/// A stored format: a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub head_tree: Oid,
    pub(super) head_commit: Option<Oid>,
    pub base_tree: Oid,
    pub(super) base_commit: Option<Oid>,
    /// The part of the repository that was checked. Empty for all of it.
    pub scope: String,
    /// Untracked files that were no part of the tree: the run's outputs and its key.
    pub(super) left_out: Vec<String>,
    /// Masked, under the digest of the original.
    pub intent: Intent,
    pub(super) config_digest: String,
    pub(super) settings: Settings,
    /// The whole report, with the sandbox tier and the evidence. It stays untyped, so that an attestation
    /// outlives changes to the report's types.
    pub(super) report: Value,
}

/// The flags that bear on a verdict, beyond the intent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub suites: Vec<String>,
    pub accept: Vec<String>,
    pub accepted_by: Option<String>,
    /// `None` from a release that had no depths, and did what `quick` does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth: Option<Depth>,
}

/// The inputs of a check.
pub struct Run<'a> {
    pub change: &'a Change,
    pub config: &'a Loaded,
    pub intent: &'a Intent,
    pub settings: Settings,
    /// The files that were kept out of the change when it was resolved.
    pub outputs: &'a [PathBuf],
}

impl Record {
    pub fn new(run: Run, report: &impl Serialize) -> Self {
        let Run {
            change,
            config,
            intent,
            settings,
            outputs,
        } = run;
        Self {
            head_tree: change.head_tree,
            head_commit: change.head_commit,
            base_tree: change.base_tree,
            base_commit: change.base_commit,
            scope: change.scope.clone(),
            left_out: outputs
                .iter()
                .filter_map(|path| change.repo.relative(path))
                .collect(),
            intent: masked(intent.clone()),
            config_digest: config.digest.clone(),
            settings,
            report: serde_json::json!(report),
        }
    }

    pub fn verdict(&self) -> &str {
        self.report["verdict"].as_str().unwrap_or("none")
    }

    pub fn tier(&self) -> &str {
        self.report["sandbox"]["tier"].as_str().unwrap_or("none")
    }

    /// Who took open criteria on trust.
    pub fn accepted_by(&self) -> Option<&str> {
        self.report["criteria"]
            .as_array()?
            .iter()
            .find_map(|criterion| criterion["accepted_by"].as_str())
    }

    /// `--fail-on` can make the bar higher, but never lower.
    pub(super) fn passed(&self) -> bool {
        is_ready(&self.report) && self.report["exit_code"] == 0
    }

    /// What `selection` names in the repository at `path`, if its head is the attested tree. The attested
    /// base need not be in the clone. `brought` are files that may have been put in the working copy only to
    /// verify it.
    pub fn locate(
        &self,
        selection: &Selection,
        path: Option<&Path>,
        brought: &[PathBuf],
    ) -> Result<Change, Error> {
        let root = Repo::discover(path.unwrap_or(Path::new(".")))?
            .root()
            .to_owned();
        let left_out: Vec<_> = self.left_out.iter().map(|path| root.join(path)).collect();
        // A shallow clone has the commit's tree, though not its parent.
        let selection = match selection {
            Selection::Commit(commit) => &Selection::Range {
                from: commit.clone(),
                to: Some(commit.clone()),
            },
            other => other,
        };
        let mut here = selection.resolve(Some(&root), &[&left_out, brought].concat())?;
        // A public key may have been there all along.
        if here.head_tree != self.head_tree {
            here = selection.resolve(Some(&root), &left_out)?;
        }
        if here.head_tree == self.head_tree {
            return Ok(here);
        }
        // The run's outputs may have been committed with the work.
        let outputs = self.left_out.iter().map(|path| (path, None));
        let head_tree = here.repo.edit_tree(here.head_tree, outputs)?;
        if head_tree == self.head_tree {
            return Ok(Change { head_tree, ..here });
        }
        // A tree that was never committed is known only to the machine that checked it.
        let deltas = here
            .repo
            .deltas(self.head_tree, here.head_tree)
            .unwrap_or_default();
        let detail = deltas.first().map_or_else(String::new, |first| {
            format!(
                "; they differ in {}, first {}",
                text::count(deltas.len(), "file"),
                first.path.display()
            )
        });
        Err(Refusal::OtherTree {
            attested: self.head_tree,
            found: here.head_tree,
            detail,
        }
        .into())
    }
}

pub(super) fn is_ready(report: &Value) -> bool {
    report["verdict"] == "ready" || report["verdict"] == "ready_with_gaps"
}

fn masked(mut intent: Intent) -> Intent {
    let hide = |text: &mut String| *text = mask(text).into();
    hide(&mut intent.text);
    for criterion in &mut intent.criteria {
        hide(&mut criterion.text);
        for check in &mut criterion.checks {
            match check {
                Check::Command { command: text, .. } | Check::Symbol { name: text, .. } => {
                    hide(text)
                }
                Check::Test { .. } => {}
            }
        }
    }
    intent
}
