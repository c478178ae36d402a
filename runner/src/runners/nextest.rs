//! cargo-nextest, through its JUnit report.

use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;

use super::cargo_modules::Modules;
use super::cargo_targets::{self as targets, Batch, Target};
use super::{Runner, cargo};
use crate::formats::junit;
use crate::session::{Session, Step};
use crate::{Ending, Role, Status, Suite, Test, layout, script};

pub(super) struct Nextest;

pub(crate) const COMMAND: &str = "cargo nextest run --workspace";
const LOG: &str = "nextest.log";
const REPORT: &str = "nextest.xml";

impl Runner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Rust)
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        targets::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        let Some(all) = targets::list(session) else {
            return;
        };
        let batches = if session.selection.is_everything() {
            vec![Batch::everything()]
        } else {
            targets::batches(session, &all)
        };
        for batch in &batches {
            run_batch(session, batch, &all);
        }
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let filter =
            test.map(|test| format!(" -E {}", escape::shell(&format!("test(={})", test.id))));
        targets::command(suite, COMMAND).0 + &filter.unwrap_or_default()
    }

    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &targets::ENV
    }

    fn build_command(&self, suite: &Suite) -> Option<String> {
        Some(format!("{} --no-run", targets::command(suite, COMMAND).0))
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        targets::with_settings_of(path, host, donor)
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        targets::tampering(path, line, is_product)
    }
}

/// The project's nextest config, with the report of the profile in use sent to the scratch folder.
fn config_with_report(session: &Session<'_>, command: &str) -> Result<String, String> {
    let dir = session.suite.dir.as_str();
    let text = match script::flag_value(command, &["--config-file"]) {
        Some(path) => session.read(&session.relative(&path)),
        None => std::iter::once(dir)
            .chain(layout::ancestors(dir))
            .map(|folder| session.read(&files::join(folder, ".config/nextest.toml")))
            .find(|text| !text.is_empty())
            .unwrap_or_default(),
    };
    let profile = script::flag_value(command, &["--profile", "-P", "NEXTEST_PROFILE"])
        .or_else(|| session.suite.config.env.get("NEXTEST_PROFILE").cloned())
        .unwrap_or_else(|| "default".to_owned());
    let ours = format!(
        "[profile.{}.junit]\npath = {}\nstore-success-output = true\nstore-failure-output = true\n",
        toml::Value::from(profile.as_str()),
        toml::Value::from(session.scratch(REPORT)),
    );
    layout::toml_with(&text, &ours, &[&["profile", &profile, "junit"]])
        .ok_or_else(|| "nextest's config file is not valid TOML".to_owned())
}

fn run_batch(session: &mut Session<'_>, batch: &Batch, all: &[Target]) -> Option<()> {
    let (command, harness_arguments) = targets::command(session.suite, COMMAND);
    let config = config_with_report(session, &command)
        .inspect_err(|reason| session.run.add_broken("", reason))
        .ok()?;
    let config = session.provide("nextest.toml", &config)?;
    let command = batch.command(
        &command,
        &["--no-fail-fast", "--nff", "--fail-fast", "--ff"],
        &["--max-fail", "--no-tests", "--config-file"],
    );
    let command = format!("{command} --config-file {}", escape::shell(&config));
    if session.test_timeout.is_some() {
        session.exec(Step::Build, &command, &["--no-run".to_owned()], Some(LOG))?;
    }
    let skips = super::cargo_skips::nextest_flag(session, &command, all);
    let command = format!("{command}{skips} --no-fail-fast --no-tests pass -- {harness_arguments}");
    let names = targets::filters(session, batch);
    let names: Vec<_> = names.into_iter().map(str::to_owned).collect();
    session.discard(REPORT);
    let exit = session.exec(Step::Test, &command, &names, Some(LOG))?;

    let Some(xml) = session.report(REPORT) else {
        if exit.output.contains("no such command") {
            session.run.end(
                Ending::NoTool("could not be started: cargo-nextest is not installed".to_owned()),
                &exit.output,
            );
        } else if exit.code != 0 {
            cargo::add_build_failure(session, batch, &exit.output);
        }
        return Some(());
    };
    let mut modules = Modules::of(session.tree);
    let read = junit::read(xml, |case| {
        let root = all
            .iter()
            .find(|target| target.binary_id() == case.class)
            .map_or("", |target| &target.src_path);
        // nextest counts exit 0 as a pass, even from the middle of a test.
        if case.status() == Status::Passed
            && case.output.contains("running 1 test")
            && !case.output.contains("test result: ok. 1 passed")
        {
            return session.run.cut_short(&format!(
                "{} exited before its end\n{}",
                case.name, case.output
            ));
        }
        let test = modules.test(root, &case.name);
        case.add_to(&mut session.run, test);
    });
    read.inspect_err(|_| session.run.cut_short(&exit.output))
        .ok()
}
