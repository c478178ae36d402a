//! Maven, through Surefire's XML reports.

use std::collections::BTreeSet;
use std::io::BufRead;

use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;

use super::Runner;
use crate::formats::junit;
use crate::java::{self, ClassFilter, TestClasses};
use crate::layout::file_name;
use crate::session::{Session, Step};
use crate::{Ending, Role, Status, Suite, Test};

pub(super) struct Maven;

const LOG: &str = "maven.log";
const REPORTS: &str = "surefire.xml";
const FIND_REPORTS: &str = "find . -type f -name 'TEST-*.xml' \
    '(' -path '*/target/surefire-reports/*' -o -path '*/target/failsafe-reports/*' ')'";
/// Prints each file after its path, and a zero byte after both: XML can hold none.
const PRINT_EACH: &str =
    r#"-exec sh -c 'for f; do printf "%s\0" "$f"; cat "$f"; printf "\0"; done' sh {} +"#;
/// Linux limits one argument to 128 KiB. Past this, everything runs.
const LONGEST_FILTER: usize = 100_000;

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
    formatter impsort pmd spotbugs rat license jacoco";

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
        arguments.extend(crate::left_out::maven_argument(session));
        if !session.selection.is_open_ended() {
            let patterns = patterns(&classes.filters(session.selection));
            if patterns.is_empty() {
                return;
            }
            if patterns.len() <= LONGEST_FILTER {
                arguments.push(format!("-Dtest={patterns}"));
            }
        }
        // Surefire's own time-out is used, since it leaves out the build.
        if let Some(timeout) = session.test_timeout {
            arguments.push(format!("-Dsurefire.timeout={}", timeout.as_secs()));
        }
        // A report that was committed is no record of this run.
        let script = format!("{FIND_REPORTS} -delete\n{}", command(session.suite));
        let Some(exit) = session.exec(Step::BuildAndTest, &script, &arguments, Some(LOG)) else {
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

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let Some(test) = test else {
            return command(suite);
        };
        let function = test.id.split('[').next().unwrap_or(&test.id);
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

/// The value of `-Dtest`. A star after a method takes in its rows.
fn patterns(filters: &BTreeSet<ClassFilter>) -> String {
    let mut patterns = Vec::new();
    for ClassFilter { class, methods } in filters {
        let path = class.replace('.', "/");
        let methods = if methods.is_empty() {
            String::new()
        } else {
            format!("#{}*", methods.join("*+"))
        };
        patterns.extend([format!("{path}{methods}"), format!("{path}$*{methods}")]);
    }
    patterns.join(",")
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
    fn a_filter_takes_in_rows_and_nested_classes() {
        let filter = |class: &str, methods: &[&str]| ClassFilter {
            class: class.to_owned(),
            methods: methods.iter().map(|it| (*it).to_owned()).collect(),
        };
        assert_eq!(
            patterns(&[filter("a.B", &["c", "d"]), filter("E", &[])].into()),
            "E,E$*,a/B#c*+d*,a/B$*#c*+d*"
        );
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
