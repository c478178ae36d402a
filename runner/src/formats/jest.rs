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
    if exit.output.contains("Worker exited unexpectedly") {
        return session.run.cut_short(&exit.output);
    }
    let mut has_failure = false;
    for file in report.test_results {
        let path = session.relative(&file.name);
        has_failure |= file.status == "failed";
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
            session.run.add(
                test,
                status,
                &case.failure_messages.unwrap_or_default().join("\n"),
            );
        }
    }
    // An error thrown after its test had ended shows only in the exit code.
    if report.was_interrupted
        || (exit.code != 0 && !has_failure && exit.output.contains("Unhandled"))
    {
        session.run.cut_short(&exit.output);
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
