//! `go test -json`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::{Item, Outline};
use shipmoor_lang::patterns::pattern;

use super::Runner;
use crate::formats::go::{LOG, Log, function_of};
use crate::layout::{self, file_name, parent};
use crate::session::{Session, Step};
use crate::{Role, Suite, Test, script};

pub(super) struct Go;

const COMMAND: &str = "go test";
/// The analysers that `go test` runs, of those that every supported version has.
const VET: &str = "go vet -atomic -bools -errorsas -ifaceassert -nilfunc -printf -stringintconv";
/// A panic ends its package's tests, and the rest are then run without it; this many times at most.
const RESTARTS: usize = 20;

impl Test {
    /// For a method of a Go suite, the id of the test function that runs the suite.
    pub fn go_suite_runner(&self) -> Option<&str> {
        let is_method = self.file.ends_with(".go") && self.names.len() > 1;
        let (runner, _) = self.id.split_once('/')?;
        is_method.then_some(runner)
    }
}

impl Runner for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Go)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.windows(2).any(|pair| pair == ["go", "test"])
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        if path.ends_with("_test.go") {
            Role::Module
        } else if layout::in_test_folder(path) {
            Role::Support
        } else if file_name(path) == "go.mod" && path != "go.mod" {
            // A nested module takes its folder out of `./...`.
            Role::Settings
        } else {
            Role::Product
        }
    }

    fn run(&self, session: &mut Session<'_>) {
        let (mut command, mut packages) = split_command(session.suite);
        if !session.selection.is_everything() {
            let modules = session.selected_modules();
            let tested = modules.iter().filter(|path| {
                path.ends_with("_test.go") && !layout::in_folder(path, &["testdata"])
            });
            // That is how a broken package with no test file is named.
            let untested = session
                .selection
                .paths()
                .filter(|path| file_name(path) == "*.go");
            packages = tested
                .map(String::as_str)
                .chain(untested.filter_map(|path| session.suite.inside(path)))
                .map(|path| format!("./{}", parent(path)))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
        }
        if let Some(kept) = without_left_out(session, &command, &packages) {
            packages = kept;
        }
        // Go links a test program for each run, unless the one that it is to write is up to date.
        if session.trace_input.is_some()
            && let [package] = &packages[..]
            && !package.ends_with("...")
        {
            let program = escape::shell(&format!("{}.test", file_name(package))).into_owned();
            command += &format!(" -o \"${{GOCACHE:-/tmp}}\"/traced-{program}");
        }
        // Vet runs apart, since a complaint hides its package's tests. A cached result is no
        // fresh record.
        let mut flags = vec![
            "-json".to_owned(),
            "-count=1".to_owned(),
            "-vet=off".to_owned(),
            format!("-failfast={}", session.fail_fast),
        ];
        flags.push(format!(
            "-timeout={}s",
            session.test_timeout.map_or(0, |timeout| timeout.as_secs())
        ));
        flags.extend(
            session
                .selection
                .functions(|_| true)
                .and_then(|names| with_their_suites(session, &names))
                .map(|names| format!("-run={}", exactly(names.iter().map(String::as_str)))),
        );

        let mut pending: Vec<_> = (!packages.is_empty())
            .then_some((packages, BTreeSet::new()))
            .into_iter()
            .collect();
        for _ in 0..RESTARTS {
            let Some((packages, done)) = pending.pop() else {
                return;
            };
            let skip = (!done.is_empty())
                .then(|| format!("-skip={}", exactly(done.iter().map(String::as_str))));
            let arguments: Vec<_> = flags.iter().cloned().chain(skip).chain(packages).collect();
            // Go's own time-out is used, since it leaves out the build.
            let exit = session.exec(Step::BuildAndTest, &command, &arguments, Some(LOG));
            let log = Log::read(session);
            if let Some(exit) = exit.filter(|exit| exit.code != 0 && log.packages.is_empty()) {
                session.run.add_broken("", &exit.output);
            }
            for (name, package) in &log.packages {
                let panicked = package.record(session, name, &log);
                pending.extend(panicked.map(|tests| (vec![name.clone()], &done | &tests)));
            }
        }
        session.run.cut_short("too many tests panicked");
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let (command, packages) = split_command(suite);
        let one = test.map(|test| {
            vec![
                format!("./{}", parent(suite.inside(&test.file).unwrap_or_default())),
                "-run".to_owned(),
                exactly([function_of(&test.id)]),
            ]
        });
        format!(
            "{command} {}",
            escape::shell_command(&one.unwrap_or(packages))
        )
    }

    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &[("GOPROXY", "off")]
    }

    fn build_command(&self, suite: &Suite) -> Option<String> {
        let (command, packages) = split_command(suite);
        let packages = escape::shell_command(&packages);
        let build = format!("{command} -vet=off -exec=true {packages}");
        // So that its facts about the dependencies are cached too.
        let vet = self.vet_command(suite);
        Some(Vec::from_iter([build].into_iter().chain(vet)).join(" && "))
    }

    fn vet_command(&self, suite: &Suite) -> Option<String> {
        let (command, packages) = split_command(suite);
        let (variables, flags) = command.split_once(COMMAND)?;
        let is_plain = variables.split_whitespace().all(|word| word.contains('='));
        if !is_plain || flags.contains("-vet") {
            return None;
        }
        let arguments = Vec::from_iter(tags_flag(flags).into_iter().chain(packages));
        Some(format!(
            "{variables}{VET} {}",
            escape::shell_command(&arguments)
        ))
    }

    fn reach(&self, path: &str) -> String {
        path.split_once("testdata/")
            .map_or("", |(package, _)| package.trim_end_matches('/'))
            .to_owned()
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"^\s*(import\s+)?(\w+\s+)?"testing"|Lookup\("test\.|"\.test""#)
        });
        if !path.ends_with(".go") {
            None
        } else if line.contains("--- PASS") && line.contains("Print") {
            Some("prints the runner's own result lines")
        } else {
            (is_product && RUNNER.is_match(line))
                .then_some("makes product code aware of the test runner")
        }
    }
}

/// `names`, and the functions that run those of them which are a suite's methods. `None` if no
/// function names such a suite.
fn with_their_suites(session: &Session<'_>, names: &BTreeSet<&str>) -> Option<BTreeSet<String>> {
    let mut all = BTreeSet::from_iter(names.iter().map(|name| (*name).to_owned()));
    let outline = |path: &str| Outline::of(path, session.read(path));
    for path in session.selection.paths() {
        let mut suites = BTreeSet::new();
        for test in outline(path).iter().flat_map(Outline::tests) {
            if let [suite, name] = &test.names[..]
                && names.contains(name.as_str())
            {
                suites.insert(suite.clone());
            }
        }
        for suite in suites {
            let files = session
                .paths()
                .iter()
                .filter(|it| it.ends_with("_test.go") && parent(it) == parent(path));
            let mut runners = Vec::new();
            for file in files.filter_map(|it| outline(it)) {
                let runs_it =
                    |test: &&Item| test.names.len() == 1 && has_word(file.source(test), &suite);
                runners.extend(
                    file.tests()
                        .filter(runs_it)
                        .map(|test| test.name().to_owned()),
                );
            }
            runners.first()?;
            all.extend(runners);
        }
    }
    Some(all)
}

/// The folders of the packages that `patterns` match, less those whose test files are all left out.
fn without_left_out(
    session: &mut Session<'_>,
    command: &str,
    patterns: &[String],
) -> Option<Vec<String>> {
    const LIST: &str = "packages.txt";
    let mut skipped: BTreeSet<_> = session.left_out.iter().map(|it| parent(it)).collect();
    if skipped.is_empty() {
        return None;
    }
    for path in session.paths() {
        if path.ends_with("_test.go") && !session.left_out.contains(path) {
            skipped.remove(parent(path));
        }
    }
    let root = session.root();
    let skipped: BTreeSet<_> = skipped.into_iter().map(|it| root.join(it)).collect();
    let mut arguments = vec!["-e".to_owned(), "-f={{.Dir}}".to_owned()];
    arguments.extend(tags_flag(command));
    arguments.extend_from_slice(patterns);
    // What comes before `go test`, such as `GOOS=js`, bears on which packages there are.
    let list = format!("{}go list", command.split_once("go test")?.0);
    let exit = session.exec(Step::Build, &list, &arguments, Some(LIST))?;
    let folders: Vec<_> = session.report_lines(LIST).collect();
    if exit.code != 0 || !folders.iter().all(|it| it.starts_with('/')) {
        return None;
    }
    let kept = folders.iter().filter(|it| !skipped.contains(Path::new(it)));
    let relative = |folder: &String| {
        let path = session.relative(folder);
        Some(format!("./{}", session.suite.inside(&path)?))
    };
    kept.map(relative).collect()
}

fn tags_flag(command: &str) -> Option<String> {
    script::flag_value(command, &["-tags", "--tags"]).map(|tags| format!("-tags={tags}"))
}

/// The suite's command without its packages, and those packages.
fn split_command(suite: &Suite) -> (String, Vec<String>) {
    let command = suite.command_or(COMMAND);
    let (packages, rest): (Vec<_>, Vec<_>) = command
        .split(' ')
        .enumerate()
        .partition(|(at, word)| *at > 0 && (*word == "." || word.starts_with("./")));
    let packages: Vec<_> = packages
        .into_iter()
        .map(|(_, word)| word.to_owned())
        .collect();
    let rest: Vec<_> = rest.into_iter().map(|(_, word)| word).collect();
    (
        rest.join(" "),
        if packages.is_empty() {
            vec!["./...".to_owned()]
        } else {
            packages
        },
    )
}

fn exactly<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!(
        "^({})$",
        names
            .into_iter()
            .map(regex::escape)
            .collect::<Vec<_>>()
            .join("|")
    )
}
