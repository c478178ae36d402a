//! What a second check runs again.

use std::fs;

use super::{PYTHON, check, edit};
use crate::support::{Project, Run};

const WHOLE_RUN: &str = "running the suite on head";

#[test]
fn an_edit_that_no_test_can_see_repeats_no_run() {
    let project = Project::with(PYTHON);
    edit(&project, "tax.py", "10", "5 + 5");
    check(&project, &[]).exits(0).warns(WHOLE_RUN);

    project.write("README.md", "# The shop\n");
    let again = check(&project, &[]).exits(0);
    assert!(!again.stderr.contains("running"), "{again}");
}

#[test]
fn an_edit_to_a_document_that_a_test_reads_repeats_the_suite() {
    let test = "def test_title():\n    assert open('README.md').read() == '# Shop\\n'\n";
    let project = Project::with(&[PYTHON, &[("test_docs.py", test)]].concat());
    edit(&project, "tax.py", "10", "5 + 5");
    check(&project, &[]).exits(0);

    project.write("README.md", "# The shop\n");
    check(&project, &[]).exits(1).prints("test_title");
}

#[test]
fn an_edit_that_only_a_conftest_above_the_suite_imports_repeats_the_suite() {
    let conftest = "import pytest, tax\n\n@pytest.fixture\ndef rate():\n    return tax.rate()\n";
    let project = Project::with(&[
        (
            ".shipmoor.yaml",
            "tests:\n  suites: [{runner: pytest, dir: api}]\n",
        ),
        ("pytest.ini", "[pytest]\n"),
        ("conftest.py", conftest),
        ("tax.py", "def rate():\n    return 10\n"),
        (
            "api/test_total.py",
            "def test_total(rate):\n    assert rate == 10\n",
        ),
    ]);
    edit(&project, "tax.py", "10", "5 + 5");
    check(&project, &[]).exits(0);

    edit(&project, "tax.py", "5 + 5", "11");
    check(&project, &[]).exits(1).prints("test_total");
}

/// A project with enough Python for its bytecode to be cached, after one check.
fn with_cached_bytecode() -> Project {
    let test = "import extras.coupons\n\ndef test_extras():\n    assert extras.coupons.OFF\n";
    let more = [
        ("extras/coupons.py", "OFF = 5\nCODE = '\\d'\n"),
        ("test_extras.py", test),
    ];
    let padding: Vec<_> = (0..20).map(|n| format!("unused_{n}.py")).collect();
    let padding: Vec<_> = padding.iter().map(|path| (path.as_str(), "")).collect();
    let project = Project::with(&[PYTHON, &more, &padding].concat());
    edit(&project, "names.py", "'a'", "\"a\"");
    check(&project, &["--jobs", "2"]).exits(0);
    project
}

fn python(project: &Project, arguments: &[&str]) -> Run {
    project.shipmoor(&[&["sandbox", "run", "--", "python3"], arguments].concat())
}

#[test]
fn bytecode_of_base_is_used_for_the_files_that_are_unchanged() {
    let project = with_cached_bytecode();
    let imports = python(&project, &["-vc", "import tax, names"]).exits(0);
    let is_reused = |file| {
        let mut lines = imports.stderr.lines();
        lines.any(|line| line.contains(".pyc matches") && line.ends_with(file))
    };
    assert!(is_reused("/tax.py") && !is_reused("/names.py"), "{imports}");
}

#[test]
fn bytecode_of_base_hides_neither_an_edit_of_the_same_size_nor_a_removed_package() {
    let project = with_cached_bytecode();
    edit(&project, "tax.py", "10", "11");
    check(&project, &[]).exits(1).prints("test_rate");

    fs::remove_dir_all(project.root().join("extras")).unwrap();
    python(&project, &["-c", "import extras"]).exits(1);
}

#[test]
fn bytecode_of_base_hides_no_warning_that_the_change_makes_an_error() {
    let project = with_cached_bytecode();
    project.write("pytest.ini", "[pytest]\nfilterwarnings = error\n");
    check(&project, &[])
        .exits(1)
        .prints("invalid escape sequence");
}

#[test]
fn a_short_run_loads_only_its_files_though_a_conftest_would_collect_all() {
    let conftest = "def pytest_ignore_collect():\n    return False\n";
    let unloadable = "import no_such_module\n";
    let more = [("conftest.py", conftest), ("test_other.py", unloadable)];
    let project = Project::with(&[PYTHON, &more].concat());
    edit(&project, "tax.py", "10", "5 + 5");
    let report = check(&project, &["--affected"]).exits(0);
    assert!(!report.stdout.contains("no_such_module"), "{report}");
    assert!(!report.stdout.contains("failing_before"), "{report}");
}
