//! Maven, through Surefire's XML reports.

use std::collections::BTreeSet;
use std::io::BufRead;

use shipmoor_core::escape;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_sandbox::MAVEN_MIRRORS;

use super::Runner;
use crate::formats::junit;
use crate::java::{self, ClassFilter, QUICK_START, TestClasses};
use crate::layout::{self, file_name};
use crate::session::{Session, Step};
use crate::{Ending, Role, Status, Suite, Test, left_out, script};

pub(super) struct Maven;

const LOG: &str = "maven.log";
const REPORTS: &str = "surefire.xml";
const FIND_REPORTS: &str = "find . -type f -name 'TEST-*.xml' \
    '(' -path '*/target/surefire-reports/*' -o -path '*/target/failsafe-reports/*' ')'";
/// Prints each file after its path, and a zero byte after both: XML can hold none.
const PRINT_EACH: &str =
    r#"-exec sh -c 'for f; do printf "%s\0" "$f"; cat "$f"; printf "\0"; done' sh {} +"#;
const NOT_IN_REACTOR: &str = "Could not find the selected project in the reactor";

const FLAGS: [&str; 6] = [
    "--batch-mode",
    "--fail-at-end",
    // Else a failure keeps the modules that depend on this one from being tested.
    "-Dmaven.test.failure.ignore=true",
    "-Dsurefire.skipAfterFailureCount=0",
    "-Dsurefire.failIfNoSpecifiedTests=false",
    "-DfailIfNoTests=false",
];

/// Checks of style and coverage, which would refuse a planted test or a partial run.
const SKIPPED_PLUGINS: &str = "checkstyle spotless.check spotless.apply spring-javaformat fmt \
    formatter impsort pmd spotbugs rat license jacoco animal.sniffer \
    forbiddenapis modernizer";

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "maven"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Jvm)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&"mvn") || words.contains(&"mvnw")
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        if matches!(path, ".mvn/maven.config" | ".mvn/jvm.config") {
            Role::Settings
        } else {
            java::role(path)
        }
    }

    fn run(&self, session: &mut Session<'_>) {
        let classes = TestClasses::of(session);
        let mut arguments = Vec::from(FLAGS.map(str::to_owned));
        let plugins = SKIPPED_PLUGINS.split_whitespace();
        arguments.extend(plugins.map(|plugin| format!("-D{plugin}.skip=true")));
        let skipped = if session.selection.is_open_ended() {
            left_out::class_names(session)
        } else {
            let filters = classes.filters(session.selection);
            if filters.is_empty() {
                return;
            }
            classes_other_than(session, &filters)
        };
        arguments.extend(exclusions(session, &skipped));
        // Surefire's own time-out is used, since it leaves out the build.
        if let Some(timeout) = session.test_timeout {
            arguments.push(format!("-Dsurefire.timeout={}", timeout.as_secs()));
        }
        let script = script_of(session);
        let in_modules = [&arguments[..], &module_arguments(session, &classes)].concat();
        let mut exit = session.exec(Step::BuildAndTest, &script, &in_modules, Some(LOG));
        // A profile that is off may hold the module.
        if exit
            .as_ref()
            .is_some_and(|it| it.output.contains(NOT_IN_REACTOR))
        {
            exit = session.exec(Step::BuildAndTest, &script, &arguments, Some(LOG));
        }
        let Some(exit) = exit else {
            return;
        };
        let log = Log::read(session.report_lines(LOG));
        let reported = read_reports(session, &classes);
        let errors = if log.errors.is_empty() {
            &exit.output
        } else {
            &log.errors
        };
        if log.has_timed_out {
            session.run.end(Ending::Limit("timed out".into()), errors);
        } else if log.has_crashed {
            session.run.cut_short(errors);
        } else if log.has_failed_build || exit.code != 0 && !reported.has_failure {
            java::add_failed_build(session, &reported.files, "pom.xml", errors);
        }
    }

    fn starts_slowly(&self) -> bool {
        true
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let Some(test) = test else {
            return command(suite);
        };
        let function = test.id.split('[').next().unwrap_or(&test.id);
        // Surefire may report a nested class's test under the class around it.
        let function = function.replace('#', "*#");
        format!(
            "{} -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false {}",
            command(suite),
            escape::shell(&format!("-Dtest={function}"))
        )
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        java::tampering(path, line, is_product)
    }
}

fn command(suite: &Suite) -> String {
    java::command(suite, "mvn", "mvnw") + " --offline"
}

/// The lines that start Maven. A report that was committed is no record of this run.
fn script_of(session: &Session<'_>) -> String {
    let settings = session.scratch("settings.xml");
    let settings = escape::shell(&settings);
    // Maven takes the first of two such flags, so one in the suite's command stands.
    format!(
        "{FIND_REPORTS} -delete\n\
         export MAVEN_OPTS=\"{QUICK_START} $MAVEN_OPTS\"\n\
         echo \"<settings><mirrors>${MAVEN_MIRRORS}</mirrors></settings>\" >{settings}\n\
         {} ${{{MAVEN_MIRRORS}:+--global-settings {settings}}}",
        command(session.suite)
    )
}

/// The arguments that build only the modules of the selected tests, and those that they need.
fn module_arguments(session: &Session<'_>, classes: &TestClasses) -> Vec<String> {
    let chooses_modules = ["-pl", "--projects", "-f", "--file"];
    if session.selection.is_open_ended()
        || script::flag_value(&command(session.suite), &chooses_modules).is_some()
    {
        return Vec::new();
    }
    let has_pom = |folder: &&str| !session.read(&files::join(folder, "pom.xml")).is_empty();
    let mut modules = BTreeSet::new();
    for path in classes.files(session.selection) {
        let module = layout::ancestors(path).find(has_pom);
        match module.and_then(|module| session.suite.inside(module)) {
            None | Some("") => return Vec::new(),
            Some(module) => modules.insert(module),
        };
    }
    let modules = Vec::from_iter(modules).join(",");
    vec!["--also-make".to_owned(), "--projects".to_owned(), modules]
}

/// The simple names of the test classes that `filters` do not pick.
fn classes_other_than(session: &Session<'_>, filters: &BTreeSet<ClassFilter>) -> BTreeSet<String> {
    let paths = session.paths().iter();
    let test_files = paths.filter(|path| session.suite.may_hold_tests(path));
    let mut names: BTreeSet<_> = test_files.filter_map(|path| java::class_of(path)).collect();
    for ClassFilter { class, .. } in filters {
        names.remove(class.rsplit('.').next().unwrap_or(class));
    }
    names.into_iter().map(str::to_owned).collect()
}

/// The arguments that add `classes` to the POM's exclusions. `-Dtest` could pick single methods, but
/// it would also run the classes that the POM leaves out, and that the whole suite therefore lacks.
fn exclusions(session: &mut Session<'_>, classes: &BTreeSet<String>) -> Vec<String> {
    if classes.is_empty() || command(session.suite).contains("excludesFile") {
        return Vec::new();
    }
    let patterns: Vec<_> = classes.iter().map(|it| format!("**/{it}.java")).collect();
    let Some(file) = session.provide("excludes.txt", &patterns.join("\n")) else {
        return Vec::new();
    };
    let plugins = ["surefire", "failsafe"];
    Vec::from(plugins.map(|plugin| format!("-D{plugin}.excludesFile={file}")))
}

/// What only Maven's output tells. Its exit status does not, once failures are ignored.
#[derive(Debug, Default)]
struct Log {
    /// What Maven said of the goals that failed.
    errors: String,
    has_failed_build: bool,
    has_crashed: bool,
    has_timed_out: bool,
}

impl Log {
    fn read(lines: impl Iterator<Item = String>) -> Self {
        let mut log = Self::default();
        let mut is_keeping = false;
        for line in lines {
            let line = anstream::adapter::strip_str(&line).to_string();
            let Some(error) = line.strip_prefix("[ERROR] ") else {
                continue;
            };
            let has_crashed = error.contains("without properly saying goodbye")
                || error.contains("There was an error in the forked process");
            let has_timed_out = error.contains("There was a timeout");
            let has_failed_build =
                error.starts_with("Failed to execute goal") && !error.contains("test failures");
            log.has_crashed |= has_crashed;
            log.has_timed_out |= has_timed_out;
            log.has_failed_build |= has_failed_build;
            is_keeping |= has_crashed || has_timed_out || has_failed_build;
            is_keeping &= !error.starts_with("To see the full stack trace");
            if is_keeping && !error.trim_start().starts_with("at org.") {
                log.errors.extend([&line, "\n"]);
            }
        }
        log
    }
}

#[derive(Default)]
struct Reported {
    /// The test files that gave a result.
    files: BTreeSet<String>,
    has_failure: bool,
}

fn read_reports(session: &mut Session<'_>, classes: &TestClasses) -> Reported {
    let mut reported = Reported::default();
    let gather = format!("{FIND_REPORTS} {PRINT_EACH}");
    let reports = session
        .exec(Step::Build, &gather, &[], Some(REPORTS))
        .and_then(|_| session.report(REPORTS));
    let mut parts = reports
        .into_iter()
        .flat_map(|reports| reports.split(0).map_while(Result::ok));
    while let (Some(path), Some(xml)) = (parts.next(), parts.next()) {
        let path = String::from_utf8_lossy(&path);
        let module = path
            .rsplit_once("/target/")
            .map_or(".", |(module, _)| module);
        let module = session.relative(&format!("{module}/"));
        let named = file_name(&path)
            .trim_start_matches("TEST-")
            .trim_end_matches(".xml");
        let read = junit::read(xml.as_slice(), |case| {
            // Some versions of Surefire give a class's display name, except in the report's own.
            let class = if classes.has(&case.class) || !classes.has(named) {
                &case.class
            } else {
                named
            };
            let test = classes.test(module.trim_end_matches('/'), class, &case.name);
            reported.files.insert(test.file.clone());
            reported.has_failure |= case.status() == Status::Failed;
            case.add_to(&mut session.run, test);
        });
        if let Err(reason) = read {
            let reason = format!("wrote a report that cannot be read: {reason}");
            session.run.end(Ending::CutShort(reason), &path);
        }
    }
    reported
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(log: &str) -> Log {
        Log::read(log.lines().map(str::to_owned))
    }

    #[test]
    fn a_failed_test_is_no_failed_build() {
        let goal = "[ERROR] Failed to execute goal a:b:1:c (d) on project shop:";
        let tests = read(&format!(
            "[ERROR] Tests run: 1\n{goal} There are test failures."
        ));
        assert!(
            !tests.has_failed_build && tests.errors.is_empty(),
            "{tests:?}"
        );

        let errors =
            format!("{goal} Compilation failure\n[ERROR] A.java:[1,2] cannot find symbol\n");
        let build = read(&format!(
            "{errors}[ERROR] To see the full stack trace of the errors"
        ));
        assert!(build.has_failed_build && !build.has_crashed);
        assert_eq!(build.errors, errors);
    }
}
