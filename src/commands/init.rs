//! `shipmoor init`.

use std::path::{Path, PathBuf};

use shipmoor_core::config::{FILE_NAME, Readiness};
use shipmoor_core::files::Files;
use shipmoor_core::git::Repo;
use shipmoor_core::text::count;
use shipmoor_core::{escape, output};
use shipmoor_runner::Suite;

use crate::exit::{Exit, Failure, Outcome};
use crate::ui;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The project's folder [default: the top of the current repository]
    path: Option<PathBuf>,
    /// Replace a .shipmoor.yaml that is there already
    #[arg(long)]
    force: bool,
}

const HEADER: &str = "\
schema_version: 1

# Runners: pytest, unittest, cargo, nextest, go, node, jest, vitest, mocha, maven, gradle, ctest, junit, command.
# A suite also takes: command, dir, paths (run only when these change), services, setup, env, timeout, report (for junit).
";

const NO_SUITES: &str = "\
# tests:
#   suites:
#     - {name: all, runner: command, command: make test}
";

const FOOTER: &str = "
# Tests run with no network, an empty HOME and no ignored files. To allow more:
# sandbox:
#   env: [DATABASE_URL]
#   keep: [data/]

# The agent that reviews, and that judges what no test can:
# review:
#   agent: claude
";

pub(crate) fn run(args: Args) -> Outcome {
    let repo = Repo::discover(args.path.as_deref().unwrap_or(Path::new(".")))?;
    let scope = args
        .path
        .as_deref()
        .and_then(|path| repo.relative(path))
        .unwrap_or_default();
    let file = repo.root().join(&scope).join(FILE_NAME);
    if file.symlink_metadata().is_ok() && !args.force {
        return Err(Failure::usage(
            format!("{} is there already", file.display()),
            "edit it, or replace it with --force",
        ));
    }
    let tree = repo.working_tree(repo.empty_tree(), &[])?;
    let files = repo.files(tree);
    let suites = Suite::all(&shipmoor_runner::detect(&files, &scope)?, &scope, &files)?;
    let listed: String = suites.iter().map(|suite| entry(suite, &files)).collect();
    let tests = if suites.is_empty() {
        NO_SUITES.to_owned()
    } else {
        format!("tests:\n  suites:\n{listed}")
    };
    output::write(&file, format!("{HEADER}{tests}{FOOTER}").as_bytes())?;

    let names: Vec<_> = suites.iter().map(|suite| suite.name.as_str()).collect();
    let found = match names.len() {
        0 => "No test suite was found: add yours under tests.suites.".to_owned(),
        n => format!("Found {}: {}.", count(n, "suite"), names.join(", ")),
    };
    let said = format!(
        "Wrote {}. {found}\nTry it with `shipmoor doctor --tests`, then commit it: settings are read from the base revision.\n",
        file.display()
    );
    ui::print(&escape::terminal(&said))?;
    Ok(Exit::Success)
}

fn entry(suite: &Suite, files: &Files) -> String {
    let mut text = format!("    - name: {}\n", scalar(&suite.name));
    text += &format!("      runner: {}\n", suite.runner_name());
    for (key, value) in [
        ("dir", &suite.config.dir),
        ("command", &suite.config.command),
    ] {
        if let Some(value) = value {
            text += &format!("      {key}: {}\n", scalar(value));
        }
    }
    if !suite.config.paths.is_empty() {
        let globs = Vec::from_iter(suite.config.paths.iter().map(|glob| scalar(glob)));
        text += &format!("      paths: [{}]\n", globs.join(", "));
    }
    if !suite.config.env.is_empty() {
        text += "      env:\n";
    }
    for (name, value) in &suite.config.env {
        text += &format!("        {name}: {}\n", scalar(value));
    }
    for line in proposed_services(suite, files).lines() {
        text += &format!("      {line}\n");
    }
    text
}

/// The `services`, `env` and `setup` keys that the suite probably needs, as YAML; empty if there are none.
pub(super) fn proposed_services(suite: &Suite, files: &Files) -> String {
    let services = suite.proposed_services(files);
    if services.is_empty() {
        return String::new();
    }
    let has_database = services.iter().any(|it| it.name == "postgres");
    let variables: String = suite
        .proposed_variables(files, &services)
        .into_iter()
        .map(|(name, url)| format!("  {name}: {}\n", scalar(&url)))
        .collect();
    let mut text = "services:\n".to_owned();
    for service in services {
        text += &format!("  - name: {}\n    command: |\n", service.name);
        for line in service.command.lines() {
            text += &format!("      {line}\n");
        }
        match service.ready {
            Some(Readiness::Port(port)) => text += &format!("    ready: {port}\n"),
            Some(Readiness::Command(command)) => {
                text += &format!("    ready: {}\n", scalar(&command))
            }
            None => {}
        }
    }
    if !variables.is_empty() {
        text += &format!("env:\n{variables}");
    }
    if has_database && let Some(migration) = suite.proposed_migration(files) {
        text += &format!("setup: {migration}\n");
    }
    text
}

/// Bare where that is plainly a string; else quoted, as JSON, which YAML reads.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_lowercase())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/_-. ".contains(c));
    if is_plain && !["null", "true", "false"].contains(&text) {
        text.to_owned()
    } else {
        serde_json::Value::from(text).to_string()
    }
}
