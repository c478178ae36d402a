//! The JSON lines that our own recorders write from inside pytest, unittest and node.

use serde::Deserialize;
use shipmoor_lang::outline::{Item, Kind, Outline};

use crate::session::{Exit, Session};
use crate::{Status, Test};

pub(crate) const FILE: &str = "events.jsonl";

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Test(Reported),
    Broken {
        file: String,
        output: String,
    },
    /// A script that exited 0 and reported no test.
    File {
        file: String,
    },
    /// Every test that was collected has reported, or one has failed and no more were wanted.
    End,
}

#[derive(Deserialize)]
struct Reported {
    id: String,
    file: String,
    names: Vec<String>,
    source: Option<(String, usize)>,
    status: Status,
    output: String,
    #[serde(default)]
    was_retried: bool,
    #[serde(default)]
    failed_parts: Vec<String>,
    seconds: Option<f64>,
}

pub(crate) fn read(session: &mut Session<'_>, exit: Option<Exit>) {
    let mut has_begun = false;
    let mut has_ended = false;
    for line in session.report_lines(FILE) {
        has_begun = true;
        match serde_json::from_str(&line) {
            Ok(Event::Test(reported)) => add_test(session, reported),
            Ok(Event::Broken { file, output }) => {
                session.run.add_broken(&session.relative(&file), &output)
            }
            Ok(Event::File { file }) => add_script(session, &session.relative(&file)),
            Ok(Event::End) => has_ended = true,
            Err(_) => session.run.cut_short(&line),
        }
    }
    session.discard(FILE);
    match exit {
        Some(exit) if !has_begun && exit.code != 0 => session.run.add_broken("", &exit.output),
        Some(exit) if !has_ended => session.run.cut_short(&exit.output),
        _ => {}
    }
}

fn add_test(session: &mut Session<'_>, reported: Reported) {
    let source = reported
        .source
        .map(|(file, line)| (session.relative(&file), line));
    let mut file = session.relative(&reported.file);
    // The file that ran may be build output, which a source map leads back from.
    let is_in_tree = |path: &str| session.tree.contains(path).unwrap_or(false);
    if let Some((written, _)) = &source
        && *written != file
        && !is_in_tree(&file)
        && is_in_tree(written)
    {
        file.clone_from(written);
    }
    let test = Test {
        file,
        id: reported.id,
        names: reported.names,
        source,
    };
    let result = if reported.was_retried && reported.status == Status::Passed {
        session.run.add_retried(test, &reported.output)
    } else {
        session.run.add(test, reported.status, &reported.output)
    };
    result.took(reported.seconds).failed_parts = reported.failed_parts;
}

/// Whether merely loading the file registers a test. A helper's function or an `if` may not.
fn always_defines_tests(file: &str, text: &str) -> bool {
    let Some(outline) = Outline::of(file, text.to_owned()) else {
        return false;
    };
    let lines: Vec<_> = text.lines().collect();
    let is_in_a_function = |test: &Item| {
        let mut items = outline.items().iter();
        items.any(|item| item.kind == Kind::Function && item.lines.contains(&test.lines.start))
    };
    let starts_its_line = |test: &Item| {
        let line = lines.get(test.lines.start - 1).copied().unwrap_or_default();
        let source = outline.source(test);
        line.starts_with(source.lines().next().unwrap_or(source))
    };
    outline
        .tests()
        .any(|test| starts_its_line(test) || test.names.len() > 1 && !is_in_a_function(test))
}

/// A plain script is a test of its own. A file that defines tests and reports none has left early.
fn add_script(session: &mut Session<'_>, file: &str) {
    let text = session.read(file);
    if always_defines_tests(file, &text) {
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
    fn a_helper_need_not_report_the_tests_that_it_can_register() {
        for (text, expected) in [
            ("test('a', () => {});", true),
            ("describe('a', () => {\n  it('b', () => {});\n});", true),
            ("exports.check = (title) => test(title, () => {});", false),
            ("if (onWindows) {\n  test('a', () => {});\n}", false),
            ("const sample = `\ntest('a', () => {});\n`;", false),
        ] {
            assert_eq!(always_defines_tests("a.js", text), expected, "{text}");
        }
    }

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
