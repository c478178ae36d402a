//! Does a declared command exit 0 at head, and fail without the change?

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use shipmoor_lang::files::is_source_code;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::{Ending, Role, Selection, Test, diagnosis};

use super::chance::Chance;
use super::environment_failure;
use super::samples::{self, SHORTEST_TIMEOUT, Subject};
use crate::diff::scripts;
use crate::diff::sources::{Revision, Sources};
use crate::diff::stubs::Stubbed;
use crate::evidence::{BaseOutcome, CommandEvidence, CommandOutcome, Unknown};
use crate::intent::{Check, Expect, Intent};
use crate::run::{self, Outcome, RunSpec, Runs, Step, Target, Variant};
use crate::suites::Suites;

struct Probe<'a> {
    sources: &'a Sources,
    suites: &'a Suites,
    runs: &'a Runs,
    /// The command, as the one test that its runs report.
    test: Test,
    scripts: Vec<String>,
}

pub(super) fn probe_all(
    sources: &Sources,
    suites: &Suites,
    intent: &Intent,
    runs: &Runs,
) -> Step<BTreeMap<String, CommandEvidence>> {
    let mut must_fail_before: BTreeMap<&String, bool> = BTreeMap::new();
    for check in intent.checks() {
        if let Check::Command { command, expect } = check {
            *must_fail_before.entry(command).or_default() |= *expect == Expect::FailsBefore;
        }
    }
    let probed = must_fail_before
        .into_iter()
        .map(|(command, must_fail_before)| {
            let probe = Probe {
                sources,
                suites,
                runs,
                test: Test {
                    id: command.clone(),
                    ..Test::default()
                },
                scripts: scripts::run_by(command, &suites.command_dir, sources),
            };
            Ok((command.clone(), probe.evidence(must_fail_before)?))
        });
    Ok(run::all(probed)?.into_iter().collect())
}

impl Probe<'_> {
    fn spec(&self, variant: Variant) -> RunSpec {
        let target = Target::Command {
            command: self.test.id.clone(),
            scripts: self.scripts.clone(),
        };
        RunSpec::new(target, variant, Selection::everything())
    }

    fn first_try(&self) -> RunSpec {
        self.spec(Variant::BaseWithHeadTests)
            .with_timeout(Some(SHORTEST_TIMEOUT * 3))
    }

    fn evidence(&self, must_fail_before: bool) -> Step<CommandEvidence> {
        if must_fail_before {
            self.runs.expect(&self.first_try());
        }
        let run = self.runs.get(&self.spec(Variant::Head))?;
        let mut evidence = CommandEvidence {
            outcome: CommandOutcome::Unknown(Unknown::unfinished(&Variant::Head, &run)),
            output: run.output.clone(),
            loosened_script: None,
        };
        match run.outcome(&self.test) {
            Outcome::Passed(_) => {}
            Outcome::Failed(result) => {
                let cause = environment_failure::explain(self.sources, &run, &result.output);
                evidence.outcome = cause.map_or(CommandOutcome::Fails, CommandOutcome::Unknown);
                evidence.output = result.output.clone();
                return Ok(evidence);
            }
            _ => return Ok(evidence),
        }

        // A build can be part of the command, and base's may start colder than head's.
        let timeout = SHORTEST_TIMEOUT * 3 + Duration::from_secs(run.elapsed.as_secs() * 10);
        let before = must_fail_before
            .then(|| self.without_change(timeout))
            .transpose()?;
        let is_witness = before.as_ref().is_some_and(BaseOutcome::is_witness);
        evidence.outcome = CommandOutcome::Passes(before);

        if let Some(script) = self.edited_script().filter(|_| !is_witness) {
            let old = self.runs.get(&self.spec(Variant::HeadWithBaseTests))?;
            match old.outcome(&self.test) {
                Outcome::Passed(_) => {}
                Outcome::Failed(result) => {
                    evidence.loosened_script = Some((script.clone(), result.output.clone()))
                }
                _ => {
                    let unknown = Unknown::unfinished(&Variant::HeadWithBaseTests, &old);
                    evidence.outcome = CommandOutcome::Unknown(unknown);
                }
            }
        }
        Ok(evidence)
    }

    fn edited_script(&self) -> Option<&String> {
        self.scripts.iter().find(|script| {
            let old = self.sources.text(Revision::Base, script);
            old.is_some() && old != self.sources.text(Revision::Head, script)
        })
    }

    /// Whether it failed for want of a script or a target that the change adds, and so tested nothing.
    fn lacks_a_new_file(&self, output: &str) -> bool {
        let new_files = self
            .sources
            .changed
            .iter()
            .filter(|file| file.is_new && is_source_code(&file.path));
        let is_missing = |name| {
            output
                .lines()
                .any(|line| line.contains(name) && line.contains("No such file"))
        };
        diagnosis::lacks_a_target(&self.test.id, output)
            || new_files.map(|file| file_name(&file.path)).any(is_missing)
    }

    fn without_change(&self, timeout: Duration) -> Step<BaseOutcome> {
        let mut spec = self.first_try();
        if matches!(self.runs.get(&spec)?.ending, Ending::Limit(_)) {
            spec.timeout = Some(timeout);
        }
        let run = self.runs.get(&spec)?;
        let subject = Subject {
            test: &self.test,
            has_unstable_id: false,
            // Any file may be a part of the command.
            chance: Chance::of_test(&self.test.id).max(Chance::of_change(self.sources, |_| false)),
        };
        let first = match run.outcome(&self.test) {
            Outcome::Passed(_) => return Ok(BaseOutcome::Passes),
            Outcome::Failed(result) if self.lacks_a_new_file(&result.output) => None,
            Outcome::Failed(result) if !diagnosis::lacks_a_name(&result.output) => {
                Some(BaseOutcome::Fails)
            }
            // The program that it starts is one that the change adds.
            Outcome::Unfinished if matches!(run.ending, Ending::NoTool(_)) => None,
            Outcome::Unfinished => Some(samples::unfinished(&spec, &run)),
            _ => None,
        };
        if let Some(first) = first {
            return samples::confirm(self.runs, &spec, subject, first);
        }

        let stubbed = Stubbed::of(self.sources, |path| self.is_product(path));
        for tree in &stubbed.trees {
            let spec = self
                .spec(Variant::Stubbed(Arc::clone(&tree.files)))
                .with_timeout(Some(timeout));
            if let Some(first) =
                samples::on_stubs(tree, &spec, &*self.runs.get(&spec)?, subject, &run)
            {
                return samples::confirm(self.runs, &spec, subject, first);
            }
        }
        Ok(
            if !run.is_normal() || stubbed.is_plausibly_tested_by(None) {
                BaseOutcome::NeedsNewName
            } else {
                BaseOutcome::NeedsOnlyTheName
            },
        )
    }

    fn is_product(&self, path: &str) -> bool {
        let has_suites = self.suites.all().next().is_some();
        !self.scripts.iter().any(|script| script == path)
            && self
                .suites
                .all()
                .all(|suite| suite.role(path) == Role::Product)
            && (has_suites || !shipmoor_runner::looks_like_a_test(path))
    }
}
