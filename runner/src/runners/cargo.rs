//! `cargo test`: cargo's JSON messages say what was built, and the harness's text what passed.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::patterns::pattern;

use super::cargo_modules::Modules;
use super::cargo_targets::{self as targets, Batch, Target};
use super::{Runner, cargo_skips};
use crate::formats::libtest::Parser;
use crate::layout::{file_name, parent};
use crate::session::{Session, Step};
use crate::{Role, Status, Suite, Test, TestFilter};

pub(super) struct Cargo;

pub(crate) const COMMAND: &str = "cargo test --workspace";
const LOG: &str = "cargo.log";
/// Follows an item's name to make the name of its doc-tests.
const EXAMPLE: &str = " (example)";

impl Test {
    /// Whether it is an example in Rust's documentation.
    pub fn is_doc_test(&self) -> bool {
        self.name().ends_with(EXAMPLE)
    }
}

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        "cargo"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Rust)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&"cargo") && words.contains(&"test")
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        targets::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        if session.selection.is_everything() {
            return run_batch(session, &Batch::everything());
        }
        let Some(all) = targets::list(session) else {
            return;
        };
        let mut batches = targets::batches(session, &all);
        let wants_docs = |batch: &Batch| {
            targets::filters(session, batch)
                .iter()
                .any(|name| name.ends_with(EXAMPLE))
        };
        let paths: Vec<_> = batches
            .iter()
            .filter(|batch| wants_docs(batch))
            .flat_map(|batch| batch.paths.clone())
            .collect();
        batches.retain(|batch| {
            !wants_docs(batch)
                || targets::filters(session, batch)
                    .iter()
                    .any(|name| !name.ends_with(EXAMPLE))
        });
        if !paths.is_empty() {
            batches.push(Batch {
                flags: vec!["--doc".to_owned()],
                paths,
                runs_whole: false,
            });
        }
        batches.iter().for_each(|batch| run_batch(session, batch));
    }

    fn how_to_include(&self) -> &'static str {
        "If it is behind a feature, run `shipmoor init` and give the suite \
         `command: cargo test --workspace --all-features`."
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let (command, _) = targets::command(suite, COMMAND);
        match test {
            Some(test) if test.name().ends_with(EXAMPLE) => format!("{command} --doc"),
            Some(test) => format!("{command} -- --exact {}", escape::shell(&test.id)),
            None => suite.command_or(COMMAND),
        }
    }

    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &targets::ENV
    }

    fn build_command(&self, suite: &Suite) -> Option<String> {
        Some(format!("{} --no-run", targets::command(suite, COMMAND).0))
    }

    fn examples(&self, path: &str, owner: Option<&str>) -> Option<TestFilter> {
        let module = match file_name(path).strip_suffix(".rs")? {
            "lib" => "",
            "mod" => file_name(parent(path)),
            stem => stem,
        };
        Some(TestFilter::function(
            path,
            &example_name(owner.unwrap_or(module)),
        ))
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        targets::with_settings_of(path, host, donor)
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        targets::tampering(path, line, is_product)
    }
}

fn run_batch(session: &mut Session<'_>, batch: &Batch) {
    let (command, harness_arguments) = targets::command(session.suite, COMMAND);
    let Some(skips) = cargo_skips::cargo_flag(session) else {
        return;
    };
    let command = format!(
        "{}{skips} --no-fail-fast --message-format json-render-diagnostics",
        batch.command(
            &command,
            &["-q", "--quiet", "--no-fail-fast"],
            &["--message-format"]
        ),
    );
    let is_docs = batch.flags == ["--doc"];
    // The time-out is for the tests alone, so they are built first.
    let built = format!("{command} in {}", session.suite.dir);
    if session.test_timeout.is_some() && !is_docs && session.workspace.noted(&built).is_none() {
        let Some(build) = session.exec(Step::Build, &command, &["--no-run".to_owned()], Some(LOG))
        else {
            return;
        };
        if build.code != 0 {
            return add_build_failure(session, batch, &build.output);
        }
        session.workspace.note(built, String::new());
    }
    let names = targets::filters(session, batch).into_iter();
    // The crate's own examples have no name, and rustdoc drops an empty filter.
    let items = |name: &str| {
        name.strip_suffix(EXAMPLE)
            .map(|item| if item.is_empty() { "lib.rs" } else { item }.to_owned())
    };
    let filters: Vec<_> = if is_docs {
        names.filter_map(items).collect()
    } else {
        names.map(str::to_owned).collect()
    };
    let exit = session.exec(
        Step::Test,
        &format!("{command} -- {harness_arguments}"),
        &filters,
        Some(LOG),
    );
    let has_run = read(session);
    if let Some(exit) = exit.filter(|exit| exit.code != 0 && !has_run) {
        add_build_failure(session, batch, &exit.output);
    }
}

pub(super) fn add_build_failure(session: &mut Session<'_>, batch: &Batch, log: &str) {
    // The whole suite passes over a target whose features are off. Cargo refuses it only by name.
    if !batch.flags.is_empty() && log.contains("requires the features") {
        return;
    }
    let lines: Vec<_> = log.lines().filter(|line| !line.starts_with('{')).collect();
    let errors = lines[lines
        .iter()
        .position(|line| line.starts_with("error"))
        .unwrap_or(0)..]
        .join("\n");
    batch
        .paths
        .iter()
        .for_each(|path| session.run.add_broken(path, &errors));
}

#[derive(Deserialize)]
struct Artifact {
    target: Target,
    executable: String,
}

/// One test program's part of the log.
struct Program {
    /// `None` for doc-tests.
    target: Option<Target>,
    parser: Parser,
    /// Its last lines, and whether cargo said that it failed.
    tail: Vec<String>,
    has_failed: bool,
}

/// Records every program in the log, and says whether there was one.
fn read(session: &mut Session<'_>) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^ +Running .* \((.+)\)$|^ +Doc-tests \S+$"));
    let mut built = HashMap::new();
    let mut current: Option<Program> = None;
    for line in session.report_lines(LOG) {
        let start = START.captures(&line).and_then(|found| match found.get(1) {
            Some(executable) => built.remove(file_name(executable.as_str())).map(Some),
            None => Some(None),
        });
        match (start, &mut current) {
            (Some(target), _) => {
                let next = Program {
                    target,
                    parser: Parser::default(),
                    tail: Vec::new(),
                    has_failed: false,
                };
                current
                    .replace(next)
                    .into_iter()
                    .for_each(|program| record(session, program));
            }
            (None, Some(program)) => {
                program.parser.feed(&line);
                program.has_failed |= line.starts_with("error: test failed");
                if program.tail.len() == 80 {
                    program.tail.drain(..40);
                }
                program.tail.push(line);
            }
            (None, None) => {
                let artifact = serde_json::from_str::<Artifact>(&line).ok();
                built.extend(
                    artifact.map(|artifact| {
                        (file_name(&artifact.executable).to_owned(), artifact.target)
                    }),
                );
            }
        }
    }
    current.map(|program| record(session, program)).is_some()
}

fn record(session: &mut Session<'_>, program: Program) {
    let mut modules = Modules::of(session.tree);
    let root = program
        .target
        .as_ref()
        .map(|target| session.relative(&target.src_path));
    if let (Some(target), Some(root), false) = (&program.target, &root, program.parser.has_begun())
    {
        // With `harness = false` the program is one test.
        let status = if program.has_failed {
            Status::Failed
        } else {
            Status::Passed
        };
        let test = modules.test(root, &target.name);
        session.run.add(test, status, &program.tail.join("\n"));
        return;
    }
    let (mut results, is_whole) = program.parser.finish();
    let failed_silently = program.has_failed
        && results
            .iter()
            .all(|(_, status, _)| *status != Status::Failed);
    if !is_whole {
        session.run.cut_short(&program.tail.join("\n"));
    } else if failed_silently {
        session.fail_outside_tests(&program.tail.join("\n"));
    }
    // The examples of one item share an id, and are told apart by their order in the file.
    results.sort_by_key(|(name, ..)| line_of_example(name));
    for (name, status, output) in results {
        let test = root.as_ref().map_or_else(
            || doc_test(session, &name),
            |root| modules.test(root, &name),
        );
        session.run.add(test, status, &output);
    }
}

/// Reads `src/lib.rs - Parser<T>::parse (line 3)`. The line number is dropped, so that a doc-test keeps its id when code above it moves.
fn doc_test(session: &Session<'_>, name: &str) -> Test {
    let id = name.rsplit_once("(line ").map_or(name, |(id, _)| id);
    let (file, item) = id.split_once(" - ").unwrap_or((id, ""));
    Test {
        file: session.relative(file),
        id: id.trim_end().to_owned(),
        names: vec![example_name(item.trim())],
        source: None,
    }
}

fn line_of_example(name: &str) -> Option<usize> {
    let (_, line) = name.rsplit_once("(line ")?;
    line.strip_suffix(')')?.parse().ok()
}

/// By the last part of the item's path, which is all that one source file tells.
fn example_name(item: &str) -> String {
    static GENERICS: LazyLock<Regex> = LazyLock::new(|| pattern("<.*>"));
    format!(
        "{}{EXAMPLE}",
        GENERICS
            .replace(item, "")
            .rsplit("::")
            .next()
            .unwrap_or_default()
    )
}
