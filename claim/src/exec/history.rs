//! The results of earlier checks, under keys that hold all that a run depends on.

use serde_json::json;
use shipmoor_core::change::Change;
use shipmoor_core::digest;
use shipmoor_core::git::Oid;
use shipmoor_runner::RunResult;
use shipmoor_sandbox::Sandbox;

use super::cache::Cache;
use super::reuse;
use super::timeline::Origin;
use crate::run::{RunSpec, Target, Variant};
use crate::suites::Suites;

pub(super) struct RunHistory<'a> {
    change: &'a Change,
    suites: &'a Suites,
    cache: &'a Cache,
    /// All that affects every run on this machine.
    machine_key: String,
}

impl<'a> RunHistory<'a> {
    pub(super) fn new(
        change: &'a Change,
        suites: &'a Suites,
        sandbox: &Sandbox,
        cache: &'a Cache,
    ) -> Self {
        let machine = json!([own_build(), sandbox.toolchain_digest()]);
        Self {
            change,
            suites,
            cache,
            machine_key: digest::hex(machine.to_string()),
        }
    }

    /// The same for any two specs that come to the same run.
    pub(super) fn key(&self, spec: &RunSpec, tree: Oid) -> String {
        // The tree stands for the variant, and a run that finished is the same under any budget.
        let portable = RunSpec {
            variant: Variant::Head,
            is_budgeted: false,
            ..spec.clone()
        };
        let (suite, command_dir) = match &spec.target {
            Target::Suite(_) => (super::suite_of(self.suites, spec), None),
            Target::Command { command, .. } => (
                self.suites.command(command).suite,
                Some(&self.suites.command_dir),
            ),
        };
        let suite = suite.map(|suite| (&suite.dir, &suite.config));
        digest::hex(json!([self.machine_key, suite, command_dir, tree, portable]).to_string())
    }

    /// A result that stands for a run of `spec` on `tree`.
    pub(super) fn find(&self, spec: &RunSpec, tree: Oid) -> Option<(RunResult, Origin)> {
        if let Some(cached) = self.cache.get(&self.key(spec, tree)) {
            return Some((cached, Origin::Cached));
        }
        let suite = super::suite_of(self.suites, spec)?;
        let latest = self.cache.get(&self.latest_tree_key(spec))?;
        let earlier = self.cache.get(&self.key(spec, latest))?;
        let is_same = reuse::is_same_for(suite, &self.change.repo, [latest, tree], &earlier);
        is_same.ok()?.then_some((earlier, Origin::Reused))
    }

    pub(super) fn add(&self, spec: &RunSpec, tree: Oid, result: &RunResult) {
        self.cache.put(&self.key(spec, tree), result);
        self.cache.put(&self.latest_tree_key(spec), &tree);
    }

    /// Where the cache has the tree on which such a run was last made, for a change from this base.
    fn latest_tree_key(&self, spec: &RunSpec) -> String {
        digest::of_fields([spec.variant.label(), &self.key(spec, self.change.base_tree)])
    }
}

/// Two builds of one version can read a runner's output differently.
fn own_build() -> serde_json::Value {
    let file = std::env::current_exe().and_then(std::fs::metadata).ok();
    let stamp = file.map(|file| (file.len(), file.modified().ok()));
    json!([env!("CARGO_PKG_VERSION"), stamp])
}
