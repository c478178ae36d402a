//! cargo-nextest, through the JUnit report of a profile of ours.

use shipmoor_core::escape;
use shipmoor_core::files::Files;

use super::cargo_targets::{self as targets, Batch, Target};
use super::{Runner, cargo};
use crate::formats::junit;
use crate::session::{Session, Step};
use crate::{Ending, Role, Status, Suite, Test};

pub(super) struct Nextest;

const COMMAND: &str = "cargo nextest run --workspace";
const LOG: &str = "nextest.log";

impl Runner for Nextest {
    fn name(&self) -> &'static str {
        "nextest"
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        targets::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        let Some(all) = targets::list(session) else {
            return;
        };
        let batches = if session.selection.is_everything() {
            vec![Batch {
                flags: Vec::new(),
                paths: vec![String::new()],
            }]
        } else {
            targets::batches(session, &all)
        };
        for (index, batch) in batches.iter().enumerate() {
            run_batch(session, batch, &all, &format!("nextest-{index}.xml"));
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

fn run_batch(session: &mut Session<'_>, batch: &Batch, all: &[Target], report: &str) -> Option<()> {
    let path = toml::Value::from(session.scratch(report));
    let profile = format!(
        "[profile.recorded.junit]\npath = {path}\nstore-success-output = true\nstore-failure-output = true\n"
    );
    let profile = format!("shipmoor:{}", session.provide("nextest.toml", &profile)?);
    let (command, _) = targets::command(session.suite, COMMAND);
    if session.test_timeout.is_some() {
        session.exec(
            Step::Build,
            &command,
            &[batch.flags.clone(), vec!["--no-run".to_owned()]].concat(),
            Some(LOG),
        )?;
    }
    let options = [
        "--tool-config-file",
        &profile,
        "--profile",
        "recorded",
        "--no-fail-fast",
        "--retries",
        "0",
        "--no-tests",
        "pass",
    ];
    let names = options
        .into_iter()
        .chain(targets::filters(session, batch))
        .map(str::to_owned);
    let arguments: Vec<_> = batch.flags.iter().cloned().chain(names).collect();
    let exit = session.exec(Step::Test, &command, &arguments, Some(LOG))?;

    let Some(xml) = session.report(report) else {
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
        session.run.add(
            targets::test(session.tree, root, &case.name),
            case.status(),
            &case.output,
        );
    });
    read.inspect_err(|_| session.run.cut_short(&exit.output))
        .ok()
}
