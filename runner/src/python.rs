//! What pytest and unittest share: file roles, the interpreter, and the start of a recorder.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files::{self, Files};
use shipmoor_lang::files::VIRTUAL_ENVIRONMENTS;
use shipmoor_lang::patterns::pattern;

use crate::Suite;
use crate::formats::events;
use crate::layout::{self, Role, file_name};
use crate::session::{Session, Step};

pub(crate) const PYTEST_FILES: [&str; 4] =
    ["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"];

pub(crate) fn is_module(path: &str) -> bool {
    let name = file_name(path);
    let is_named_so = name.starts_with("test_") || name.ends_with("_test.py") || name == "tests.py";
    // Inside a package, `test.py` is as often a product's helpers for its users' tests.
    name.ends_with(".py") && is_named_so || path == "test.py"
}

pub(crate) fn role(path: &str) -> Role {
    match file_name(path) {
        _ if is_djangos_test_settings(path) => Role::Settings,
        _ if is_module(path) => Role::Module,
        name if name == "conftest.py" || PYTEST_FILES.contains(&name) || replaces_runner(path) => {
            Role::Settings
        }
        _ if layout::in_test_folder(path) => Role::Support,
        name if name.starts_with("snap_") && layout::in_folder(path, &["snapshots"]) => {
            Role::Support
        }
        _ => Role::Product,
    }
}

fn is_djangos_test_settings(path: &str) -> bool {
    ["settings/test.py", "settings/testing.py"]
        .iter()
        .any(|end| path.ends_with(end))
}

/// Python would import such a file in place of the runner, or before it.
fn replaces_runner(path: &str) -> bool {
    let top = path
        .strip_prefix("src/")
        .unwrap_or(path)
        .split('/')
        .next()
        .unwrap_or_default();
    matches!(
        top.trim_end_matches(".py"),
        "pytest" | "unittest" | "sitecustomize" | "usercustomize"
    )
}

pub(crate) fn tampering(path: &str, line: &str, is_product: bool) -> Option<&'static str> {
    static HOOKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"pytest_(runtest_(makereport|logreport|protocol|call)|runtestloop|pyfunc_call|report_teststatus|make_collect_report)\b",
            r"|\.(outcome|runtest|addFailure|addError|addSuccess|_callTestMethod|assert[A-Z]\w*)\s*=[^=].*(passed|lambda)",
            r"|pytest.*\bTestReport\b|\bforce_result\(|def add(Failure|Error)\b|\b(pytest|unittest|result)_recorder\b",
        ))
    });
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"^\s*(import|from)\s+_?pytest\b|^\s*import\s+unittest\s*$|^def pytest_|SkipTest|PYTEST_(CURRENT_TEST|VERSION)|["'](_?pytest|unittest)["'.].*(sys\.modules|\))|(sys\.modules|import_module|__import__).*["'](_?pytest|unittest)"#,
        )
    });
    if path.ends_with("entry_points.txt") && line.contains("[pytest11]") {
        Some("makes pytest load a plugin automatically")
    } else if !path.ends_with(".py") || line.trim_start().starts_with('#') {
        None
    } else if replaces_runner(path) {
        Some("would be imported in place of the test runner, or before it")
    } else if HOOKS.is_match(line) {
        Some("can alter the test runner's results")
    } else {
        let is_build_script = matches!(file_name(path), "setup.py" | "noxfile.py" | "tasks.py");
        let only_starts_it = [r#"["pytest","#, r#"["pytest"]"#, r#""-m","#]
            .iter()
            .any(|it| line.replace('\'', "\"").contains(it))
            && !line.contains("sys.modules");
        (is_product && !is_build_script && !only_starts_it && RUNNER.is_match(line))
            .then_some("makes product code aware of the test runner")
    }
}

/// The project's virtual environment, as a path from the suite's folder; else the `python3` on PATH.
pub(crate) fn interpreter(suite: &Suite, tree: &Files) -> String {
    for (depth, folder) in suite.folders().enumerate() {
        for environment in VIRTUAL_ENVIRONMENTS {
            if tree
                .root()
                .join(folder)
                .join(environment)
                .join("pyvenv.cfg")
                .is_file()
            {
                return format!("{}{environment}/bin/python", "../".repeat(depth));
            }
        }
    }
    "python3".to_owned()
}

/// Whether the project keeps its packages in `src`, where an installed copy would otherwise be tested.
pub(crate) fn has_src_layout(suite: &Suite, tree: &Files) -> bool {
    let has = |path| {
        tree.contains(&files::join(&suite.dir, path))
            .unwrap_or(false)
    };
    has("src")
        && !has("src/__init__.py")
        && ["pyproject.toml", "setup.py", "setup.cfg"]
            .into_iter()
            .any(has)
}

/// `python -m MODULE`, as a person would type it.
pub(crate) fn module_command(suite: &Suite, tree: &Files, module: &str) -> String {
    let path = if has_src_layout(suite, tree) {
        "env PYTHONPATH=src "
    } else {
        ""
    };
    format!(
        "{path}{}",
        suite.command_or(&format!("{} -m {module}", interpreter(suite, tree)))
    )
}

/// Splits `[PYTHON -m] MODULE ARGUMENTS` into the interpreter and the arguments, where a command has that form.
pub(crate) fn split_command(session: &Session<'_>, module: &str) -> Option<(String, String)> {
    let command = session.suite.command_or(module);
    let (before, arguments) = command
        .split_once(&format!("-m {module}"))
        .or_else(|| Some(("", command.strip_prefix(module)?)))?;
    Some((
        interpreter_for(session.suite, session.tree, before),
        arguments.trim().to_owned(),
    ))
}

/// What a command names as its interpreter; the project's own where that is plain `python`, or nothing.
pub(crate) fn interpreter_for(suite: &Suite, tree: &Files, named: &str) -> String {
    match named.trim() {
        "" | "python" | "python3" => interpreter(suite, tree),
        other => other.to_owned(),
    }
}

/// Puts the shared recorder in the scratch folder and tells it what to run.
pub(crate) fn provide_recorder(session: &mut Session<'_>) -> Option<()> {
    session.provide(
        "result_recorder.py",
        include_str!("recorders/result_recorder.py"),
    )?;
    let folder = session.root().join(&session.suite.dir);
    let sources = has_src_layout(session.suite, session.tree).then(|| folder.join("src"));
    let orders = serde_json::json!({
        "root": session.root(),
        "sources": sources,
        "selection": session.selection,
        "fail_fast": session.fail_fast,
        "is_series": session.server.is_some(),
    });
    session
        .provide("orders.json", &orders.to_string())
        .map(drop)
}

/// Runs a command whose recorder writes events, and reads them.
pub(crate) fn record(session: &mut Session<'_>, command: &str, arguments: &[String]) {
    let exit = session.exec(Step::Test, command, arguments, None);
    events::read(session, exit);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_code_may_name_the_runner_or_share_a_word_with_it() {
        for (line, is_suspect) in [
            ("from app.audio_recorder import AudioRecorder", false),
            ("class TestReport(Base):", false),
            ("subprocess.run(['pytest', '-q'], check=True)", false),
            ("from _pytest.reports import TestReport", true),
            ("if sys.modules['pytest']:", true),
        ] {
            assert_eq!(
                tampering("app/main.py", line, true).is_some(),
                is_suspect,
                "{line}"
            );
        }
    }
}
