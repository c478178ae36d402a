//! CTest, after a build with CMake.
//!
//! One of CTest's tests may be one case of GoogleTest or Catch2, a whole program of them, or any
//! other command. Each is asked for an XML report, in the way that Bazel asks.

mod cases;
mod downloads;
mod results;
mod sources;

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::thread;

use serde::Deserialize;
use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::syntax::Language;
use shipmoor_sandbox::BUILD_FOLDER;

use self::cases::Cases;
use super::Runner;
use crate::formats::junit;
use crate::prepare::installed::text;
use crate::session::{Session, Step};
use crate::{Ending, Role, Suite, Test};

pub(super) struct Ctest;

const LISTING: &str = "ctest.json";
const REPORT: &str = "ctest.xml";
/// More compilers than this at once could reach the memory limit.
const MOST_JOBS: usize = 8;

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: serde_json::Value,
}

/// One of CTest's tests, before it runs.
struct Planned {
    name: String,
    program: String,
    /// The one case that it runs, if so.
    case: Option<Test>,
    will_fail: bool,
    is_selected: bool,
}

impl Runner for Ctest {
    fn name(&self) -> &'static str {
        "ctest"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        Some(Ecosystem::Native)
    }

    fn role(&self, _: &Suite, path: &str) -> Role {
        sources::role(path)
    }

    fn run(&self, session: &mut Session<'_>) {
        if let Some(build) = self.build_command(session.suite) {
            if let Some(version) = downloads::missing(session) {
                let reason = format!(
                    "needs {version}, which CMake has not downloaded. Configure your own build again"
                );
                return session.run.end(Ending::NotStarted(reason), "");
            }
            if sources::restore_listed(session).is_none() {
                return;
            }
            match session.exec(Step::Build, &build, &[], None) {
                Some(exit) if exit.code == 0 => {}
                // The programs of an earlier build may still be there, so none may run.
                Some(exit) => return session.run.add_broken("", &exit.output),
                None => return,
            }
        }
        let cases = Cases::of(session);
        let Some(plan) = plan(session, &cases) else {
            return;
        };
        if !plan.iter().any(|planned| planned.is_selected) {
            return;
        }
        let properties = properties(session, &plan);
        let Some(properties) = session.provide("properties.cmake", &properties) else {
            return;
        };
        // CMake writes this file anew each time that it configures.
        let script = format!(
            "echo {} >>{}/CTestTestfile.cmake\n{}",
            escape::shell(&format!("include({} OPTIONAL)", quoted(&properties))),
            escape::shell(&own_build_folder(session.suite).unwrap_or(BUILD_FOLDER.to_owned())),
            command(session.suite)
        );
        let arguments = [
            "--output-junit",
            &session.scratch(REPORT),
            "--test-output-size-passed",
            "100000",
        ];
        if let Some(exit) = session.exec(Step::Test, &script, &arguments.map(str::to_owned), None) {
            read(session, &cases, &plan, &exit.output);
        }
    }

    fn how_to_include(&self) -> &'static str {
        "Add its file to a test program in CMakeLists.txt."
    }

    fn reproduce(&self, suite: &Suite, _: &Files, test: Option<&Test>) -> String {
        let mut command = format!("{} --output-on-failure", command(suite));
        if let Some(test) = test {
            // The id of a case in a whole program starts with the name of the program's test.
            let first = test.id.split('/').next().unwrap_or(&test.id);
            let [whole, first] = [&test.id, first].map(regex::escape);
            let names = if whole == first {
                format!("^{whole}$")
            } else {
                format!("^({whole}|{first})$")
            };
            command += &format!(" -R {}", escape::shell(&names));
        }
        match self.build_command(suite) {
            Some(_) => format!(
                "cmake -B {BUILD_FOLDER} --fresh $CMAKE_ARGS && cmake --build {BUILD_FOLDER} && {command}"
            ),
            None => command,
        }
    }

    fn build_command(&self, suite: &Suite) -> Option<String> {
        if own_build_folder(suite).is_some() {
            return None;
        }
        let jobs = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_JOBS));
        let script = include_str!("build.sh");
        let words = ["sh", "-c", script, "sh", BUILD_FOLDER, &jobs.to_string()];
        Some(escape::shell_command(&words))
    }

    fn registers_tests(&self, path: &str) -> bool {
        sources::is_cmake_script(path)
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        let is_source = matches!(Language::of_path(path), Some(Language::C | Language::Cpp));
        let mentions = |signs: &[&str]| is_source && signs.iter().any(|sign| line.contains(sign));
        if mentions(&["XML_OUTPUT_FILE", "default_xml_generator"]) {
            Some("can alter the test runner's results")
        } else if is_product && mentions(&["\"GTEST_", "\"CTEST_", "\"BAZEL_TEST\""]) {
            Some("makes product code aware of the test runner")
        } else if !is_product && mentions(&["#define NDEBUG"])
            || path.ends_with("CMakeLists.txt") && always_defines_ndebug(line)
        {
            Some("turns `assert` off")
        } else {
            None
        }
    }
}

/// Whether a line of a CMake script defines `NDEBUG` for every kind of build. An indented one is
/// under a condition.
fn always_defines_ndebug(line: &str) -> bool {
    let line = line.split('#').next().unwrap_or(line).to_ascii_lowercase();
    let defines = ["add_", "target_compile_", "set(", "string(append"];
    defines.iter().any(|command| line.starts_with(command))
        && (has_word(&line, "ndebug") || has_word(&line, "dndebug"))
        && !["$<", "_rel", "_minsizerel"]
            .iter()
            .any(|it| line.contains(it))
}

/// The folder that the suite's `command` names, where its `setup` has built.
fn own_build_folder(suite: &Suite) -> Option<String> {
    let words = shlex::split(&suite.command_or(""))?;
    let mut from_flag = words.into_iter().skip_while(|word| word != "--test-dir");
    from_flag.nth(1)
}

fn command(suite: &Suite) -> String {
    let command = suite.command_or("ctest").replace(" --stop-on-failure", "");
    match own_build_folder(suite) {
        Some(_) => command,
        None => format!("{command} --test-dir {BUILD_FOLDER}"),
    }
}

/// A program may well be meant to fail. One of base's that the change marks so has been silenced.
fn is_newly_inverted(session: &Session<'_>, name: &str) -> bool {
    let change = session.workspace.change();
    let inverts = |script: &str| {
        let mut commands = script.split(')');
        commands.any(|it| has_word(it, "WILL_FAIL") && has_word(it, name))
    };
    let mut scripts = change
        .files
        .iter()
        .filter(|it| it.path.ends_with("CMakeLists.txt"));
    scripts.any(|file| {
        let old = text(&change.base(), &file.path);
        has_word(&old, name) && !inverts(&old) && inverts(&text(session.tree, &file.path))
    })
}

/// Asks CTest for its tests. `None` if it does not answer; the run then says why.
fn plan(session: &mut Session<'_>, cases: &Cases) -> Option<Vec<Planned>> {
    let arguments = ["--show-only=json-v1".to_owned()];
    let exit = session.exec(
        Step::Build,
        &command(session.suite),
        &arguments,
        Some(LISTING),
    )?;
    let lines = session.report_lines(LISTING);
    let json: String = lines.skip_while(|line| line != "{").collect();
    let mut values = serde_json::Deserializer::from_str(&json).into_iter::<Listing>();
    let Some(Ok(listing)) = values.next() else {
        session.run.add_broken("", &exit.output);
        return None;
    };
    let plan = listing.tests.into_iter().map(|listed| {
        let case = cases.run_by(&listed.command).map(|case| Test {
            id: listed.name.clone(),
            ..case
        });
        let mut properties = listed.properties.iter();
        let will_fail = properties.any(|it| it.name == "WILL_FAIL" && it.value == true);
        Planned {
            will_fail: will_fail && (case.is_some() || is_newly_inverted(session, &listed.name)),
            is_selected: case.as_ref().is_none_or(|it| session.selection.covers(it)),
            program: listed.command.into_iter().next().unwrap_or_default(),
            name: listed.name,
            case,
        }
    });
    Some(plan.collect())
}

/// CMake code that turns off the tests that are not selected, and asks the others for a report.
/// It also tells each its name, for traced code.
fn properties(session: &Session<'_>, plan: &[Planned]) -> String {
    let filter = session.selection.functions(|_| true).map(|names| {
        let patterns = names.iter().map(|name| format!("*.*{name}:*.*{name}/*"));
        format!(";GTEST_FILTER=set:{}", Vec::from_iter(patterns).join(":"))
    });
    // Catch2's titles may hold what a list of CMake's or a filter of GoogleTest's may not.
    let filter = filter.filter(|filter| !filter[1..].contains([';', '-', '[', ']', '\\']));
    // Properties go by name, and tests in two folders may share one.
    let selected = plan.iter().filter(|planned| planned.is_selected);
    let wanted: HashSet<_> = selected.map(|planned| &planned.name).collect();
    let mut code = String::new();
    for (index, planned) in plan.iter().enumerate() {
        let environment = format!(
            "BAZEL_TEST=set:1;XML_OUTPUT_FILE=set:{};SHIPMOOR_TEST=set:\t{}{}",
            session.scratch(&case_report(index)),
            planned.name.replace(';', "\\;"),
            filter.as_deref().unwrap_or_default()
        );
        let property = if wanted.contains(&planned.name) {
            format!("ENVIRONMENT_MODIFICATION {}", quoted(&environment))
        } else {
            "DISABLED ON".to_owned()
        };
        let name = quoted(&planned.name);
        code += &format!("set_tests_properties({name} PROPERTIES {property})\n");
    }
    code
}

fn case_report(index: usize) -> String {
    format!("case-{index}.xml")
}

/// `text` as one argument of a CMake command.
fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('$', "\\$"))
}

fn read(session: &mut Session<'_>, cases: &Cases, plan: &[Planned], output: &str) {
    let Some(xml) = session.report(REPORT) else {
        let reason = "wrote no report, which takes CMake 3.22 or later".to_owned();
        return session.run.end(Ending::CutShort(reason), output);
    };
    let by_name: HashMap<_, _> = plan
        .iter()
        .enumerate()
        .filter(|(_, planned)| planned.is_selected)
        .map(|(index, planned)| (planned.name.as_str(), (index, planned)))
        .collect();
    let read = junit::read(xml, |outcome| {
        let Some((index, planned)) = by_name.get(outcome.name.as_str()) else {
            return;
        };
        let report = session.report(&case_report(*index)).map(|mut file| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).ok();
            bytes
        });
        results::add(
            &mut session.run,
            cases,
            planned,
            &outcome,
            report.as_deref(),
        );
    });
    if let Err(reason) = read {
        let reason = format!("wrote a report that cannot be read: {reason}");
        session.run.end(Ending::CutShort(reason), output);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unconditional_ndebug_turns_assert_off() {
        for (line, expected) in [
            ("add_compile_definitions(NDEBUG)", true),
            ("set(CMAKE_C_FLAGS \"-O2 -DNDEBUG\")", true),
            ("set(CMAKE_C_FLAGS_RELEASE \"-O2 -DNDEBUG\")", false),
            ("remove_definitions(-DNDEBUG)", false),
            ("  add_definitions(-DNDEBUG)", false),
            ("target_compile_options(tests PRIVATE -UNDEBUG)", false),
        ] {
            assert_eq!(always_defines_ndebug(line), expected, "{line}");
        }
    }
}
