//! Gradle, through an init script of ours.

use std::collections::BTreeSet;

use serde::Deserialize;
use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_sandbox::BUILD_FOLDER;

use super::Runner;
use crate::java::{self, ClassFilter, QUICK_START, TestClasses};
use crate::session::{Session, Step};
use crate::{Ending, Role, Status, Suite, Test};

pub(super) struct Gradle;

const RECORDER: &str = include_str!("../recorders/gradle_recorder.gradle");
const EVENTS: &str = "gradle.jsonl";
/// What the recorder fails with.
const TOO_OLD: &str = "needs Gradle 6.2 or later";

/// The configuration cache would skip the init script.
const FLAGS: &str = "--continue --console=plain --build-cache \
    -Dorg.gradle.configuration-cache=false -Dorg.gradle.vfs.watch=false \
    -Dorg.gradle.welcome=never -Pkotlin.compiler.execution.strategy=in-process";

#[derive(Deserialize)]
struct Event {
    module: String,
    class: String,
    name: String,
    result: Outcome,
    milliseconds: f64,
    output: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Outcome {
    Success,
    Skipped,
    Failure,
}

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "gradle"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Jvm)
    }

    fn is_started_by(&self, words: &[&str]) -> bool {
        words.contains(&"gradle") || words.contains(&"gradlew")
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        match java::role(path) {
            // Gradle finds tests by their annotations, whatever their classes are called.
            Role::Support if path.ends_with(".java") && !path.contains("/resources/") => {
                Role::Module
            }
            role => role,
        }
    }

    fn run(&self, session: &mut Session<'_>) {
        let classes = TestClasses::of(session);
        let mut patterns = String::new();
        if !session.selection.is_open_ended() {
            patterns = self::patterns(&classes.filters(session.selection));
            if patterns.is_empty() {
                return;
            }
        }
        let skipped = Vec::from_iter(crate::left_out::class_names(session));
        let Some(recorder) = session
            .provide("patterns.txt", &patterns)
            .and_then(|_| session.provide("skipped.txt", &skipped.join("\n")))
            .and_then(|_| session.provide("gradle_recorder.gradle", RECORDER))
        else {
            return;
        };
        // The task's own time-out is used, since it leaves out the build.
        let script = format!(
            "export TEST_RECORDER_FOLDER={} TEST_RECORDER_TIMEOUT={}\n{}",
            escape::shell(&session.scratch("")),
            session.test_timeout.map_or(0, |timeout| timeout.as_secs()),
            cached_command(session.suite)
        );
        let arguments = ["--init-script".to_owned(), recorder];
        let exit = session.exec(Step::BuildAndTest, &script, &arguments, None);
        let reported = read_events(session, &classes);
        let Some(exit) = exit.filter(|exit| exit.code != 0) else {
            return;
        };
        // Failed tests are ignored, so something else has gone wrong.
        let has_crashed = [
            "Gradle Test Executor",
            "Test process encountered an unexpected",
        ]
        .iter()
        .any(|sign| exit.output.contains(sign));
        if exit.output.contains(TOO_OLD) {
            session.run.end(Ending::NotStarted(TOO_OLD.to_owned()), "");
        } else if exit.output.contains("Timeout has been exceeded") {
            let ending = Ending::Limit("timed out".to_owned());
            session.run.end(ending, &exit.output);
        } else if has_crashed {
            session.run.cut_short(&exit.output);
        } else {
            java::add_failed_build(session, &reported, "build.gradle", &exit.output);
        }
    }

    fn starts_slowly(&self) -> bool {
        true
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let command = java::command(suite, "gradle", "gradlew");
        let Some(test) = test else {
            return format!("{command} --offline");
        };
        let function = test.id.split('[').next().unwrap_or(&test.id);
        let pattern = function.replace('#', ".");
        // Without `--continue`, the first module that lacks the test would end the build.
        format!(
            "{command} --tests {} --offline --continue",
            escape::shell(&pattern)
        )
    }

    fn build_command(&self, suite: &Suite) -> Option<String> {
        // The recorder does nothing here, but every later run finds it compiled.
        let recorder = format!("{BUILD_FOLDER}/gradle_recorder.gradle");
        Some(format!(
            "mkdir -p {BUILD_FOLDER}\nprintf %s {} >{recorder}\n\
             {} --init-script {recorder} testClasses --exclude-task test",
            escape::shell(RECORDER),
            cached_command(suite)
        ))
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        java::tampering(path, line, is_product)
    }
}

/// Gradle's home lies in the build folder, which outlasts a run. The compiled scripts and classes
/// in it are found by their content, so none can be stale. The JDKs that Gradle has downloaded for
/// toolchains lie beside its modules.
fn cached_command(suite: &Suite) -> String {
    let home = format!("{BUILD_FOLDER}/gradle");
    format!(
        "mkdir -p {home}/jdks\n\
         find \"${{GRADLE_RO_DEP_CACHE%/*}}/jdks/\" -mindepth 1 -maxdepth 1 -type d \
         -exec ln -sf {{}} {home}/jdks ';' 2>/dev/null || true\n\
         export TEST_RECORDER_JAVA_OPTIONS=\"$JAVA_TOOL_OPTIONS\"\n\
         export JAVA_TOOL_OPTIONS=\"{QUICK_START} $JAVA_TOOL_OPTIONS\"\n\
         {} --offline --no-daemon --gradle-user-home {home} {FLAGS}",
        java::command(suite, "gradle", "gradlew")
    )
}

/// One pattern a line. A star after a method takes in its rows.
fn patterns(filters: &BTreeSet<ClassFilter>) -> String {
    let mut patterns = String::new();
    for ClassFilter { class, methods } in filters {
        if methods.is_empty() {
            patterns += &format!("{class}\n{class}$*\n");
        }
        for method in methods {
            patterns += &format!("{class}.{method}*\n{class}$*.{method}*\n");
        }
    }
    patterns
}

/// Gives the test files that had a result.
fn read_events(session: &mut Session<'_>, classes: &TestClasses) -> BTreeSet<String> {
    let mut reported = BTreeSet::new();
    for line in session.report_lines(EVENTS) {
        let Ok(event) = serde_json::from_str::<Event>(&line) else {
            session.run.cut_short(&line);
            continue;
        };
        let test = classes.test(&session.relative(&event.module), &event.class, &event.name);
        let status = match event.result {
            Outcome::Success => Status::Passed,
            Outcome::Skipped => Status::Skipped,
            Outcome::Failure => Status::Failed,
        };
        reported.insert(test.file.clone());
        let result = session.run.add(test, status, &event.output);
        result.took(Some(event.milliseconds / 1000.0));
    }
    session.discard(EVENTS);
    reported
}
