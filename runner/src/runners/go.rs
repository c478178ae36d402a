//! `go test -json`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::outline::Outline;

use super::Runner;
use crate::diagnosis::pattern;
use crate::layout::{self, file_name, parent};
use crate::session::{Session, Step};
use crate::{Ending, Role, Status, Suite, Test, script};

pub(super) struct Go;

const COMMAND: &str = "go test";
const LOG: &str = "go.jsonl";
/// A panic ends its package's tests, and the rest are then run without it; this many times at most.
const RESTARTS: usize = 20;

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
            packages = tested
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
        // Vet's complaints would show as a failed build, and a cached result is no fresh record.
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
                .map(|names| format!("-run={}", exactly(names))),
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
                exactly([test.name()]),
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
        Some(format!(
            "{command} -vet=off -exec=true {}",
            escape::shell_command(&packages)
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
    arguments
        .extend(script::flag_value(command, &["-tags", "--tags"]).map(|it| format!("-tags={it}")));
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

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
    /// In seconds.
    elapsed: Option<f64>,
}

#[derive(Default)]
struct Log {
    packages: BTreeMap<String, Package>,
    /// What the compiler said, which Go before 1.24 prints as plain text.
    build_output: String,
}

#[derive(Default)]
struct Package {
    /// A status of `None` is a test that began and did not end.
    tests: BTreeMap<String, (Option<Status>, String)>,
    seconds: HashMap<String, f64>,
    output: String,
    has_failed: bool,
}

impl Log {
    fn read(session: &mut Session<'_>) -> Self {
        let mut log = Self::default();
        for line in session.report_lines(LOG) {
            match serde_json::from_str::<Event>(&line) {
                Ok(event) if event.package.is_empty() => log.build_output += &event.output,
                Ok(event) => log
                    .packages
                    .entry(event.package.clone())
                    .or_default()
                    .note(event),
                Err(_) => {
                    if let Some(name) = line
                        .strip_prefix("FAIL\t")
                        .and_then(|rest| rest.split(' ').next())
                    {
                        let package = log.packages.entry(name.to_owned()).or_default();
                        (package.has_failed, package.output) = (true, line.clone());
                    }
                    log.build_output.extend([&line, "\n"]);
                }
            }
        }
        log
    }
}

impl Package {
    fn note(&mut self, event: Event) {
        let status = match event.action.as_str() {
            "pass" => Some(Status::Passed),
            "skip" => Some(Status::Skipped),
            "fail" => Some(Status::Failed),
            _ => None,
        };
        let Some(name) = event.test else {
            self.has_failed |= status == Some(Status::Failed);
            return self.output.push_str(&event.output);
        };
        if let Some(seconds) = event.elapsed {
            self.seconds.insert(name.clone(), seconds);
        }
        let own_word = format!("--- PASS: {name} (");
        let (known, output) = self.tests.entry(name).or_default();
        // If the program exits 0 in the middle of a test, Go credits that test with the package's pass.
        let is_unearned = status == Some(Status::Passed) && !output.contains(&own_word);
        *known = status.filter(|_| !is_unearned).max(*known);
        output.push_str(&event.output);
        if *known == Some(Status::Passed) {
            *output = String::new();
        }
    }

    /// Adds this package's results to the run. If a test's panic kept others from running, gives those that ran.
    fn record(&self, session: &mut Session<'_>, name: &str, log: &Log) -> Option<BTreeSet<String>> {
        let (folder, homes) = test_files(session, name);
        if self.has_failed && self.tests.is_empty() {
            let is_build = self.output.contains("failed]");
            let places: BTreeSet<_> = homes
                .values()
                .cloned()
                .chain(homes.is_empty().then(|| files::join(&folder, "*.go")))
                .collect();
            places.iter().for_each(|place| {
                session.run.add_broken(
                    place,
                    if is_build {
                        &log.build_output
                    } else {
                        &self.output
                    },
                )
            });
            return None;
        }
        let outputs = || {
            self.tests
                .values()
                .map(|(_, output)| output)
                .chain([&self.output])
        };
        if let Some(output) = outputs().find(|output| output.contains("panic: test timed out")) {
            session
                .run
                .end(Ending::Limit("timed out".to_owned()), output);
        }
        let has_panicked = self.tests.values().any(|(status, output)| {
            *status == Some(Status::Failed) && output.contains("\npanic: ")
        });
        let has_failure = self
            .tests
            .values()
            .any(|(status, _)| *status == Some(Status::Failed));
        let mut ran = BTreeSet::new();
        for (id, (status, output)) in &self.tests {
            let function = id.split('/').next().unwrap_or(id).to_owned();
            match status {
                Some(status) => {
                    let rows = self
                        .tests
                        .range(format!("{id}/")..format!("{id}0"))
                        .map(|(_, (_, output))| output.as_str());
                    let file = homes
                        .get(&function)
                        .cloned()
                        .unwrap_or_else(|| folder.clone());
                    let test = Test {
                        file,
                        id: id.clone(),
                        names: vec![function.clone()],
                        source: None,
                    };
                    let printed = match status {
                        Status::Skipped => skip_reason(output),
                        _ => rows.chain([output.as_str()]).collect(),
                    };
                    let seconds = self.seconds.get(id).copied();
                    session.run.add(test, *status, &printed).took(seconds);
                    ran.insert(function);
                }
                None if has_panicked => {}
                None => session.run.cut_short(&format!("{output}{}", self.output)),
            }
        }
        if self.has_failed && !has_failure {
            // The testing package prints this line once every test has run, and `TestMain` goes on.
            if self.output.lines().any(|line| line == "PASS") {
                session.fail_outside_tests(&self.output);
            } else {
                session.run.cut_short(&self.output);
            }
        }
        has_panicked.then_some(ran)
    }
}

/// What a skipped test logged, without Go's own lines around it.
fn skip_reason(output: &str) -> String {
    let lines = output.lines().map(str::trim);
    let logged = lines.filter(|line| !line.starts_with("=== ") && !line.starts_with("--- SKIP"));
    logged.collect::<Vec<_>>().join("\n")
}

/// The folder of the package with this import path, and the file of each of its test functions.
fn test_files(session: &Session<'_>, import_path: &str) -> (String, HashMap<String, String>) {
    let manifest = session.read(&files::join(&session.suite.dir, "go.mod"));
    let module = manifest
        .lines()
        .find_map(|line| line.strip_prefix("module")?.split_whitespace().next())
        .unwrap_or_default();
    let folder = files::join(
        &session.suite.dir,
        import_path
            .strip_prefix(module.trim_matches('"'))
            .unwrap_or_default()
            .trim_start_matches('/'),
    );
    let mut homes = HashMap::new();
    for path in session
        .paths()
        .iter()
        .filter(|path| path.ends_with("_test.go") && parent(path) == folder)
    {
        let outline = Outline::of(path, session.read(path));
        for test in outline.iter().flat_map(Outline::tests) {
            // A method named `TestX` belongs to a suite, and is reported as a subtest.
            if let [name] = test.names.as_slice() {
                homes.insert(name.clone(), path.clone());
            }
        }
    }
    (folder, homes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::fuzzing;

    #[test]
    fn fuzzed_logs_hide_no_failure() {
        const FAILURE: &str =
            r#"{"Action":"fail","Package":"cart","Test":"TestTotals","Elapsed":0}"#;
        let read = |session: &mut Session<'_>| {
            let log = Log::read(session);
            for (name, package) in &log.packages {
                package.record(session, name, &log);
            }
        };
        fuzzing::run("go", LOG, read, |text, run| {
            let has_failed = run
                .with_status(Status::Failed)
                .any(|record| record.test.id == "TestTotals");
            assert!(has_failed || !text.lines().any(|line| line == FAILURE));
        });
    }
}
