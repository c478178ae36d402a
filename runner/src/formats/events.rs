//! The JSON lines that our own recorders write from inside pytest, unittest and node.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::diagnosis::pattern;
use crate::session::{Exit, Session};
use crate::{Status, Test};

pub(crate) const FILE: &str = "events.jsonl";

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Test {
        id: String,
        file: String,
        names: Vec<String>,
        source: Option<(String, usize)>,
        status: Status,
        output: String,
    },
    Broken {
        file: String,
        output: String,
    },
    /// A script that exited 0 and reported no test.
    File {
        file: String,
    },
    /// Every test that was collected has reported.
    End,
}

pub(crate) fn read(session: &mut Session<'_>, exit: Option<Exit>) {
    let (mut has_begun, mut has_ended) = (false, false);
    for line in session.report_lines(FILE) {
        has_begun = true;
        match serde_json::from_str(&line) {
            Ok(Event::Test {
                id,
                file,
                names,
                source,
                status,
                output,
            }) => {
                let source = source.map(|(file, line)| (session.relative(&file), line));
                session.run.add(
                    Test {
                        file: session.relative(&file),
                        id,
                        names,
                        source,
                    },
                    status,
                    &output,
                );
            }
            Ok(Event::Broken { file, output }) => {
                session.run.add_broken(&session.relative(&file), &output)
            }
            Ok(Event::File { file }) => add_script(session, &session.relative(&file)),
            Ok(Event::End) => has_ended = true,
            Err(_) => session.run.cut_short(&line),
        }
    }
    match exit {
        Some(exit) if !has_begun && exit.code != 0 => session.run.add_broken("", &exit.output),
        Some(exit) if !has_ended => session.run.cut_short(&exit.output),
        _ => {}
    }
}

/// A plain script is a test of its own. A file that defines tests and reports none has left early.
fn add_script(session: &mut Session<'_>, file: &str) {
    static DEFINES_TESTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(test|it|describe|suite)\("));
    let text = session
        .tree
        .read(file)
        .ok()
        .and_then(|content| content.text())
        .unwrap_or_default();
    if DEFINES_TESTS.is_match(&text) {
        session.run.cut_short(&format!(
            "{file} defines tests, and exited without reporting one"
        ));
    } else if text.contains("assert") && !text.contains("node:test") {
        let test = Test {
            file: file.to_owned(),
            id: file.to_owned(),
            names: vec![file.to_owned()],
            source: None,
        };
        session.run.add(test, Status::Passed, "");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::fuzzing;

    #[test]
    fn fuzzed_events_are_whole_only_if_each_line_is_and_the_end_came() {
        fuzzing::run(
            "events",
            FILE,
            |session| read(session, fuzzing::SUCCESS),
            |text, run| {
                let is_event = |line: &str| line.trim_end().ends_with(['}', ']']);
                assert!(
                    !run.is_normal() || text.contains(r#""end""#) && text.lines().all(is_event)
                );
            },
        );
    }
}
