//! Runs the floor again on what an attestation describes, and holds the result against it.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use shipmoor_core::change::Change;
use shipmoor_core::config::{Depth, Loaded, Trust};
use shipmoor_core::files;
use shipmoor_sandbox::Launcher;

use super::record::is_ready;
use super::{Error, Record, Refusal, Settings};
use crate::{Checker, Options};

/// What a replay takes from the machine that it runs on.
pub struct Replay<'a> {
    /// The file named by `--config`.
    pub config: Option<&'a Path>,
    pub launcher: &'a Launcher,
    pub sandbox: shipmoor_sandbox::Options,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

impl Record {
    /// `located` is from [`Self::locate`].
    pub fn replay(&self, located: Change, replay: Replay) -> Result<(), Error> {
        let Replay {
            config,
            launcher,
            sandbox,
            progress,
        } = replay;
        let change = &self.change(located)?;
        let config = &Loaded::for_change(change, config, Trust::of_environment())?;
        if config.digest != self.config_digest {
            return Err(Refusal::OtherConfig.into());
        }
        let Settings {
            suites,
            accept,
            accepted_by,
            depth,
        } = self.settings.clone();
        let options = Options {
            sandbox,
            no_cache: true,
            depth: depth.or(Some(Depth::Quick)),
            suites,
            accept,
            accepted_by,
            ..Options::default()
        };
        let checked = Checker {
            change,
            config,
            launcher,
            options,
            progress,
        }
        .check(&self.intent, None)?;
        Ok(self.compare(&checked.report)?)
    }

    /// `located` with the attested base and scope.
    fn change(&self, located: Change) -> Result<Change, Error> {
        if let Some(base) = self
            .base_commit
            .filter(|_| !located.repo.has(self.base_tree))
        {
            located.repo.resolve(&base.to_string())?;
        }
        let mut changed = located.repo.diff(self.base_tree, self.head_tree)?;
        changed.retain(|file| {
            [&file.path, file.old_path()]
                .iter()
                .any(|path| files::is_within(path, &self.scope))
        });
        // After a rebase the same tree can be here under another commit.
        let base_commit = self.base_commit.filter(|commit| located.repo.has(*commit));
        // The tests of each commit count for its own subject.
        let ends = base_commit.zip(located.head_commit.or(located.repo.head()));
        let commits = ends.and_then(|(base, tip)| located.repo.commits_between(base, tip).ok());
        Ok(Change {
            base_commit,
            commits: commits.unwrap_or_default(),
            base_tree: self.base_tree,
            scope: self.scope.clone(),
            files: changed,
            description: "the attested change".to_owned(),
            ..located
        })
    }

    /// Whether a new report bears the attested one out. It may prove more, since it has no budget and no judge.
    pub(super) fn compare(&self, replay: &impl Serialize) -> Result<(), Refusal> {
        let (then, now) = (&self.report, &serde_json::json!(replay));
        let mut differences = Vec::new();
        if !is_ready(now) || then["verdict"] == "ready" && now["verdict"] != "ready" {
            differences.push(format!(
                "the verdict was {} and is now {}",
                then["verdict"], now["verdict"]
            ));
        }
        for criterion in list(then, "criteria")
            .iter()
            .filter(|criterion| strength(&criterion["result"]) > 0)
        {
            let (id, was) = (&criterion["id"], &criterion["result"]);
            let again = list(now, "criteria")
                .iter()
                .find(|again| again["id"] == *id);
            let is = again.map_or(&Value::Null, |again| &again["result"]);
            if strength(is) < strength(was) {
                differences.push(format!("criterion {id} was {was} and is now {is}"));
            }
        }
        let witnesses: HashSet<_> = list(now, "witnesses").iter().collect();
        if let Some(lost) = list(then, "witnesses")
            .iter()
            .find(|witness| !witnesses.contains(witness))
        {
            differences.push(format!("{lost} is no longer seen to need the change"));
        }
        if differences.is_empty() {
            return Ok(());
        }
        let causes = list(now, "problems")
            .iter()
            .filter(|problem| problem["effect"] != "note");
        differences.extend(
            causes
                .filter_map(|problem| Some(problem["message"].as_str()?.to_owned()))
                .take(3),
        );
        Err(Refusal::ReplayDiffers(differences))
    }
}

fn list<'a>(report: &'a Value, name: &str) -> &'a [Value] {
    report[name].as_array().map_or(&[], Vec::as_slice)
}

fn strength(result: &Value) -> usize {
    ["accepted", "supported", "proven"]
        .iter()
        .position(|name| result == name)
        .map_or(0, |place| place + 1)
}
