//! The JSON report of jest, which vitest writes too.

use serde::Deserialize;

use crate::session::{Exit, Session};
use crate::{Status, Test};

pub(crate) const FILE: &str = "results.json";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
    #[serde(default)]
    was_interrupted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    #[serde(default)]
    failing: bool,
    failure_messages: Option<Vec<String>>,
    location: Option<Location>,
    /// In milliseconds.
    duration: Option<f64>,
    /// How often jest ran it.
    invocations: Option<u32>,
    retry_reasons: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Location {
    line: usize,
}

pub(crate) fn read(session: &mut Session<'_>, exit: Option<Exit>) {
    let Some(exit) = exit else { return };
    let Some(report) = session
        .report(FILE)
        .and_then(|file| serde_json::from_reader::<_, Report>(file).ok())
    else {
        let has_left = exit.code == 0 || exit.output.contains("process.exit");
        return if has_left {
            session.run.cut_short(&exit.output)
        } else {
            session.run.add_broken("", &exit.output)
        };
    };
    session.discard(FILE);
    if exit.output.contains("Worker exited unexpectedly") {
        return session.run.cut_short(&exit.output);
    }
    for file in report.test_results {
        let path = session.relative(&file.name);
        if file.message.contains("child process exceptions")
            || file.message.contains("worker process")
        {
            session.run.cut_short(&file.message);
        } else if file.status == "failed"
            && file
                .assertion_results
                .iter()
                .all(|case| case.status != "failed")
        {
            session.run.add_broken(
                &path,
                if file.message.is_empty() {
                    &exit.output
                } else {
                    &file.message
                },
            );
        }
        for case in file.assertion_results {
            let status = match case.status.as_str() {
                "passed" if !case.failing => Status::Passed,
                "failed" if !case.failing => Status::Failed,
                _ => Status::Skipped,
            };
            let names: Vec<_> = case
                .ancestor_titles
                .into_iter()
                .chain([case.title])
                .filter(|name| !name.is_empty())
                .collect();
            let source = case.location.map(|location| (path.clone(), location.line));
            let test = Test {
                file: path.clone(),
                id: names.join(" "),
                names,
                source,
            };
            // vitest keeps the errors of earlier tries on a test that passed.
            let mut errors = case.failure_messages.unwrap_or_default();
            errors.extend(case.retry_reasons.unwrap_or_default());
            let was_retried = !errors.is_empty() || case.invocations.is_some_and(|tries| tries > 1);
            let result = match status {
                Status::Passed if was_retried => session.run.add_retried(test, &errors.join("\n")),
                Status::Skipped if case.failing => {
                    session.run.add(test, status, "expected to fail")
                }
                _ => session.run.add(test, status, &errors.join("\n")),
            };
            result.took(case.duration.map(|milliseconds| milliseconds / 1000.0));
        }
    }
    if report.was_interrupted {
        session.run.cut_short(&exit.output);
    } else if exit.code != 0 && exit.output.contains("Unhandled Error") {
        // It was thrown after its test had ended, and shows only in the exit status.
        session.fail_outside_tests(&exit.output);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::fuzzing;

    #[test]
    fn fuzzed_reports_are_whole_only_if_they_end() {
        fuzzing::run(
            "jest",
            FILE,
            |session| read(session, fuzzing::SUCCESS),
            |text, run| {
                assert!(!run.is_normal() || text.trim_end().ends_with('}'));
            },
        );
    }
}
