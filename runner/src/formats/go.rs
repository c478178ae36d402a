//! The events that `go test -json` prints.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use shipmoor_core::files;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Outline;
use shipmoor_lang::paths::parent;

use crate::session::Session;
use crate::{Ending, Status, Test};

pub(crate) const LOG: &str = "go.jsonl";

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
pub(crate) struct Log {
    pub(crate) packages: BTreeMap<String, Package>,
    /// What the compiler said, which Go before 1.24 prints as plain text.
    build_output: String,
}

#[derive(Default)]
pub(crate) struct Package {
    /// A status of `None` is a test that began and did not end.
    tests: BTreeMap<String, (Option<Status>, String)>,
    seconds: HashMap<String, f64>,
    output: String,
    has_failed: bool,
    /// The testing package reported a test's panic, and then let it end the program.
    has_repanicked: bool,
}

impl Log {
    pub(crate) fn read(session: &mut Session<'_>) -> Self {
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
        // Beside parallel tests, this line may be filed under one that has just begun.
        self.has_repanicked |= event.output.contains(" [recovered");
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
    pub(crate) fn record(
        &self,
        session: &mut Session<'_>,
        name: &str,
        log: &Log,
    ) -> Option<BTreeSet<String>> {
        let files = TestFiles::of(session, name);
        if self.has_failed && self.tests.is_empty() {
            let is_build = self.output.contains("failed]");
            let output = if is_build {
                &log.build_output
            } else {
                &self.output
            };
            for path in files.all() {
                session.run.add_broken(&path, output);
            }
            return None;
        }
        let mut outputs = self
            .tests
            .values()
            .map(|(_, output)| output)
            .chain([&self.output]);
        if let Some(output) = outputs.find(|output| output.contains("panic: test timed out")) {
            session
                .run
                .end(Ending::Limit("timed out".to_owned()), output);
        }

        let has_panicked = self.has_panicked();
        let mut ran = BTreeSet::new();
        for (id, (status, output)) in &self.tests {
            match status {
                Some(status) => {
                    let test = files.test(id);
                    ran.insert(function_of(id).to_owned());
                    let printed = match status {
                        Status::Skipped => skip_reason(output),
                        _ => self
                            .outputs_of_subtests(id)
                            .chain([output.as_str()])
                            .collect(),
                    };
                    let seconds = self.seconds.get(id).copied();
                    session.run.add(test, *status, &printed).took(seconds);
                }
                None if has_panicked => {}
                None => session.run.cut_short(&format!("{output}{}", self.output)),
            }
        }
        if self.has_failed && self.failures().next().is_none() {
            // The testing package prints this line once every test has run, and `TestMain` goes on.
            if self.output.lines().any(|line| line == "PASS") {
                session.fail_outside_tests(&self.output);
            } else {
                session.run.cut_short(&self.output);
            }
        }
        has_panicked.then_some(ran)
    }

    /// Whether a failed test ended the program.
    fn has_panicked(&self) -> bool {
        let mut failures = self.failures();
        failures.any(|output| self.has_repanicked || output.contains("\npanic: "))
    }

    /// What each failed test printed.
    fn failures(&self) -> impl Iterator<Item = &str> {
        let failed = self
            .tests
            .values()
            .filter(|(status, _)| *status == Some(Status::Failed));
        failed.map(|(_, output)| output.as_str())
    }

    fn outputs_of_subtests(&self, id: &str) -> impl Iterator<Item = &str> {
        // `0` is the character after `/`.
        let subtests = self.tests.range(format!("{id}/")..format!("{id}0"));
        subtests.map(|(_, (_, output))| output.as_str())
    }
}

/// What a skipped test logged, without Go's own lines around it.
fn skip_reason(output: &str) -> String {
    let lines = output.lines().map(str::trim);
    let logged = lines.filter(|line| !line.starts_with("=== ") && !line.starts_with("--- SKIP"));
    logged.collect::<Vec<_>>().join("\n")
}

/// Where a package's tests are, which the log does not say.
struct TestFiles {
    folder: String,
    by_function: HashMap<String, String>,
    /// The source of each test function, which names the suite that it runs.
    sources: HashMap<String, String>,
    /// By name: the file and the type of each method that a suite such as testify's runs as a subtest.
    methods: HashMap<String, Vec<(String, String)>>,
}

impl TestFiles {
    fn of(session: &Session<'_>, import_path: &str) -> Self {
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
        let mut by_function = HashMap::new();
        let mut sources = HashMap::new();
        let mut methods: HashMap<_, Vec<_>> = HashMap::new();
        for path in session
            .paths()
            .iter()
            .filter(|path| path.ends_with("_test.go") && parent(path) == folder)
        {
            let text = session.read(path);
            let is_foreign = is_for_another_system(path, &text);
            let Some(outline) = Outline::of(path, text) else {
                continue;
            };
            for test in outline.tests() {
                match test.names.as_slice() {
                    [name] if !(is_foreign && by_function.contains_key(name)) => {
                        by_function.insert(name.clone(), path.clone());
                        sources.insert(name.clone(), outline.source(test).to_owned());
                    }
                    [suite, name] => methods
                        .entry(name.clone())
                        .or_default()
                        .push((path.clone(), suite.clone())),
                    _ => {}
                }
            }
        }
        Self {
            folder,
            by_function,
            sources,
            methods,
        }
    }

    fn all(&self) -> BTreeSet<String> {
        if self.by_function.is_empty() {
            return BTreeSet::from([files::join(&self.folder, "*.go")]);
        }
        let of_methods = self.methods.values().flatten().map(|(file, _)| file);
        self.by_function
            .values()
            .chain(of_methods)
            .cloned()
            .collect()
    }

    fn test(&self, id: &str) -> Test {
        let function = function_of(id);
        let (file, names) = self.method(id).unwrap_or_else(|| {
            let file = self.by_function.get(function).unwrap_or(&self.folder);
            (file.clone(), vec![function.to_owned()])
        });
        Test {
            file,
            id: id.to_owned(),
            names,
            source: None,
        }
    }

    /// The file and the names of the method in `TestOrders/TestRefund`.
    fn method(&self, id: &str) -> Option<(String, Vec<String>)> {
        let name = id.split('/').nth(1)?;
        let namesakes = self.methods.get(name)?;
        let source = self.sources.get(function_of(id))?;
        let named = namesakes.iter().find(|(_, suite)| has_word(source, suite));
        let (file, suite) = named.or(namesakes.first().filter(|_| namesakes.len() == 1))?;
        Some((file.clone(), vec![suite.clone(), name.to_owned()]))
    }
}

/// The test function that `id` is, or is a subtest of.
pub(crate) fn function_of(id: &str) -> &str {
    id.split_once('/').map_or(id, |(function, _)| function)
}

/// Such a file often has a twin for Linux, whose tests have the same names.
fn is_for_another_system(path: &str, text: &str) -> bool {
    const OTHERS: [&str; 7] = [
        "windows", "darwin", "freebsd", "plan9", "js", "!linux", "!unix",
    ];
    let constraint = text
        .lines()
        .find_map(|line| line.strip_prefix("//go:build "));
    let terms = Vec::from_iter(constraint.unwrap_or_default().split([' ', '(', ')']));
    let allows_linux = terms.iter().any(|term| matches!(*term, "linux" | "unix"));
    OTHERS.iter().any(|system| {
        path.ends_with(&format!("_{system}_test.go")) || terms.contains(system) && !allows_linux
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::fuzzing;

    #[test]
    fn a_test_file_for_another_system_is_known_by_its_name_or_constraint() {
        assert!(is_for_another_system("open_windows_test.go", ""));
        assert!(is_for_another_system("other_test.go", "//go:build !unix\n"));
        assert!(!is_for_another_system(
            "open_test.go",
            "//go:build !windows\n"
        ));
        assert!(!is_for_another_system(
            "open_test.go",
            "//go:build darwin || linux\n"
        ));
    }

    #[test]
    fn a_panic_is_seen_under_whichever_test_it_is_filed() {
        let mut package = Package::default();
        for (action, test, output) in [
            ("fail", "TestRows/#00", ""),
            ("output", "TestRows/#01", "=== CONT  TestRows/#01\n"),
            (
                "output",
                "TestRows/#01",
                "panic: 1 [recovered, repanicked]\n",
            ),
        ] {
            let event = serde_json::json!({"Action": action, "Test": test, "Output": output});
            package.note(serde_json::from_value(event).unwrap());
        }
        assert!(package.has_panicked());
    }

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
