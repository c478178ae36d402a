//! One check from start to end: the floor, the scan, the judge, what people accept, and the report.

use std::time::{Duration, Instant};

use shipmoor_agent::Agent;
use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, Origin};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_judge::Trace;
use shipmoor_sandbox::{Launcher, Sandbox};

use crate::error::{Error, Result};
use crate::floor::{self, Assessed, Floor, Found, Lab, Suites};
use crate::intent::{Confidence, Intent};
use crate::plan::Plan;
use crate::report::{
    ChangeSummary, Effect, IntentSummary, ProblemKind, Report, SandboxSummary, Standing, Verdict,
};
use crate::{FailOn, judged};

pub struct Checker<'a> {
    pub change: &'a Change,
    pub config: &'a Loaded,
    pub launcher: &'a Launcher,
    pub options: Options,
    /// Told of each step as it starts.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub sandbox: shipmoor_sandbox::Options,
    pub no_cache: bool,
    /// How long the suites may take at head. The tests nearest the change go first.
    pub budget: Option<Duration>,
    /// When every run must have ended, the comparisons included.
    pub deadline: Option<Instant>,
    /// Run only these suites.
    pub suites: Vec<String>,
    /// Ids of open criteria, or `all`, that `accepted_by` takes on trust.
    pub accept: Vec<String>,
    pub accepted_by: Option<String>,
    pub fail_on: FailOn,
}

pub struct Checked {
    pub report: Report,
    pub trace: Trace,
    /// Why calls to the judge failed.
    pub warnings: Vec<Masked>,
}

impl Checker<'_> {
    /// What [`Self::check`] would run. It starts no process.
    pub fn plan(&self, intent: &Intent) -> Result<Plan> {
        let suites = Suites::choose(self.change, self.config, &self.options.suites)?;
        Ok(Plan::new(
            self.change,
            intent,
            floor::planned_runs(self.change, &suites, intent)?,
        ))
    }

    pub fn check(&self, intent: &Intent, judge: Option<&Agent>) -> Result<Checked> {
        let Self {
            change,
            config,
            options,
            ..
        } = self;
        let known = || {
            intent
                .criteria
                .iter()
                .map(|criterion| criterion.id.clone())
                .chain(["all".to_owned()])
        };
        if let Some(name) = options
            .accept
            .iter()
            .find(|name| !known().any(|id| id == **name))
        {
            return Err(Error::Unknown {
                what: "criterion",
                name: name.clone(),
                known: known().collect(),
            });
        }
        let suites = Suites::choose(change, config, &options.suites)?;
        let sandbox = Sandbox::open(
            self.launcher,
            change,
            &config.config.sandbox,
            options.sandbox,
        )?;
        let lab = Lab::new(self, &sandbox);
        let mut floor = Floor::establish(&lab, &suites, intent)?;
        floor.found.extend(self.scan()?);
        if config.origin == Origin::Uncommitted {
            let message =
                "the config was never committed, so the change's author could have chosen it"
                    .into();
            floor.found.push(Found::new(
                ProblemKind::Unvouched,
                Effect::Gap,
                message,
                "Commit .shipmoor.yaml.".into(),
            ));
        }

        if judge.is_none()
            && intent.confidence > Confidence::Low
            && floor
                .criteria
                .iter()
                .any(|it| it.report.result == Standing::Open && !it.awaits_a_run)
        {
            floor.notes.push(
                "no agent judged what is open; with --agent, one can block it but never pass it"
                    .into(),
            );
        }
        let hearing = judge.map(|agent| judged::hear(agent, config, &lab, intent, &mut floor));
        self.accept(&mut floor.criteria);
        let Floor {
            criteria,
            mut found,
            witnesses,
            suites,
            notes,
            ..
        } = floor;
        found.sort_by_key(|found| (found.problem.effect, found.problem.kind));
        let fix_packet = floor::fix_packet(&criteria, &found);
        let criteria: Vec<_> = criteria
            .into_iter()
            .map(|assessed| assessed.report)
            .collect();
        let problems: Vec<_> = found.into_iter().map(|found| found.problem).collect();
        let verdict = Verdict::of(&criteria, &problems);
        let report = Report {
            schema_version: Default::default(),
            verdict,
            exit_code: verdict.exit_code(&problems, options.fail_on),
            change: ChangeSummary::from(*change),
            intent: IntentSummary::from(intent),
            criteria,
            witnesses,
            problems,
            fix_packet,
            suites,
            notes,
            sandbox: SandboxSummary {
                tests: sandbox.description(),
                agent_network: judge.map(Agent::network),
            },
            config_digest: config.digest.clone(),
            judge: hearing.as_ref().map(|hearing| hearing.summary.clone()),
        };
        let (trace, warnings) = hearing
            .map(|hearing| (hearing.trace, hearing.warnings))
            .unwrap_or_default();
        Ok(Checked {
            report,
            trace,
            warnings,
        })
    }

    fn scan(&self) -> Result<Vec<Found>> {
        let report = shipmoor_scan::change(self.change, self.config)?;
        let threshold = self.config.config.thresholds.fail_on;
        let is_new = |finding: &&shipmoor_core::finding::Finding| {
            finding.gates(threshold)
                && finding.change_status == shipmoor_core::finding::ChangeStatus::Introduced
        };
        let gating = report
            .findings
            .iter()
            .filter(is_new)
            .map(|finding| (finding, Effect::Blocked, Masked::default()));
        let set_aside = report
            .suppressed
            .iter()
            .filter(|suppressed| is_new(&&suppressed.finding));
        let set_aside = set_aside.map(|it| {
            (
                &it.finding,
                Effect::Gap,
                masked!(" The change suppresses it: {}", it.reason),
            )
        });
        let found = gating.chain(set_aside).map(|(finding, effect, remark)| {
            let (place, rule) = (
                Masked::identifier(&finding.location()),
                Masked::identifier(&finding.rule_id),
            );
            let message = masked!("{}: {} ({}){}", place, finding.message, rule, remark);
            Found::new(
                ProblemKind::Scan,
                effect,
                message,
                finding.recommendation.clone(),
            )
            .at(&finding.path, Some(finding.start_line))
        });
        Ok(found.collect())
    }

    fn accept(&self, criteria: &mut [Assessed]) {
        for Assessed { report, .. } in criteria {
            if report.result == Standing::Open
                && self
                    .options
                    .accept
                    .iter()
                    .any(|id| id == "all" || *id == report.id)
            {
                report.result = Standing::Accepted;
                report.accepted_by = self.options.accepted_by.as_deref().map(mask);
                report.evidence.extend(
                    report
                        .accepted_by
                        .iter()
                        .map(|name| masked!("taken on trust by {}", name)),
                );
                report.next = None;
            }
        }
    }
}
