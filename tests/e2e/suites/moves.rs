//! A project that the change moves, renames or deletes, or tests in another way.

use super::check;
use crate::support::{Project, tool};

const QUICK: [&str; 2] = ["--depth", "quick"];
const TEST: &str = "from rate import RATE\ndef test_rate():\n    assert RATE == 5\n";

fn two_services() -> Project {
    let project = Project::new();
    for (name, mark) in [("api", "# api\n"), ("jobs", "# jobs\n")] {
        project.write(format!("{name}/pytest.ini"), format!("{mark}[pytest]\n"));
        project.write(format!("{name}/rate.py"), format!("{mark}RATE = 5\n"));
        project.write(format!("{name}/test_rate.py"), format!("{mark}{TEST}"));
    }
    project.commit("Start");
    project
}

#[test]
fn a_moved_project_is_tested_where_it_is_now_and_its_tests_must_come_unedited() {
    let project = two_services();
    project.git(&["mv", "api", "billing"]);
    let report = check(&project, &QUICK).gives(0, &[]);
    assert_eq!(report.suites(), ["jobs/pytest", "billing/pytest"]);

    let loosened = project.read("billing/test_rate.py").replace("== 5", "> 0");
    project.write("billing/test_rate.py", loosened);
    check(&project, &QUICK)
        .gives(4, &["test_silenced"])
        .says("--retire api/test_rate.py");
}

#[test]
fn a_deleted_project_takes_its_tests_only_if_that_is_asked_for() {
    let project = two_services();
    project.git(&["rm", "-rq", "jobs"]);
    check(&project, &QUICK).gives(4, &["test_silenced"]);
    check(&project, &["--retire", "jobs/*"]).gives(0, &[]);
    let asked = ["claim-check", "--intent", "chore: remove the jobs service"];
    project.shipmoor(&asked).exits(0).prints("test_removed");
}

#[test]
fn a_link_under_a_packages_old_name_is_stale() {
    let test = "require('node:test')('loads', () => require('core'));\n";
    let project = Project::with(&[
        (".gitignore", "node_modules/\n"),
        ("package.json", r#"{"workspaces": ["app", "core"]}"#),
        ("core/package.json", r#"{"name": "core"}"#),
        ("core/index.js", ""),
        (
            "app/package.json",
            r#"{"scripts": {"test": "node --test"}}"#,
        ),
        ("app/app.test.js", test),
    ]);
    std::fs::create_dir(project.root().join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../core", project.root().join("node_modules/core")).unwrap();
    project.write("core/package.json", r#"{"name": "pricing"}"#);
    check(&project, &QUICK)
        .gives(4, &["not_run"])
        .says("node_modules/core, a name that the change gives up");
}

fn package(script: &str) -> String {
    format!(r#"{{"scripts": {{"test": "{script}"}}}}"#)
}

fn two_mocha_files() -> Project {
    let test = |name| format!("it('{name}', () => require('assert').ok(require('../rate')));\n");
    let project = Project::with(&[
        (".gitignore", "node_modules\n"),
        ("package.json", &package("mocha")),
        ("rate.js", "module.exports = 5;\n"),
        ("test/a.test.js", &test("a")),
        ("test/b.test.js", &test("b")),
    ]);
    let packages = tool("jest").ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(packages, project.root().join("node_modules")).unwrap();
    project
}

#[test]
fn a_new_test_command_is_the_one_that_runs_and_may_lose_no_test() {
    let project = two_mocha_files();
    project.write("package.json", package("mocha --recursive"));
    project.write(
        "test/more/c.test.js",
        "it('c', () => { throw new Error('no'); });\n",
    );
    check(&project, &QUICK).gives(1, &["regression"]);

    project.remove("test/more/c.test.js");
    project.write(
        "test/c.test.js",
        "it('c', () => { throw new Error('no'); });\n",
    );
    project.write("package.json", package("mocha --ignore test/c.test.js"));
    check(&project, &QUICK)
        .gives(4, &["test_silenced"])
        .says("fails under the old one");

    project.remove("test/c.test.js");
    project.write("package.json", package("mocha test/a.test.js"));
    check(&project, &QUICK).says("test_removed");
}

#[test]
fn a_new_runner_must_pass_the_tests_that_the_old_one_did() {
    let project = two_mocha_files();
    project.write("package.json", package("node --test"));
    check(&project, &QUICK).says("the suite mocha is gone");

    for path in ["test/a.test.js", "test/b.test.js"] {
        let import = "const { it } = require('node:test');";
        project.write(path, format!("{import}\n{}", project.read(path)));
    }
    assert_eq!(check(&project, &QUICK).gives(0, &[]).suites(), ["node"]);
}

#[test]
fn a_bare_command_still_runs_when_the_change_brings_a_runner() {
    let project = Project::with(&[
        ("package.json", &package("node tests/run.js")),
        ("rate.js", "module.exports = 5;\n"),
        (
            "tests/run.js",
            "require('assert').equal(require('../rate'), 5);\n",
        ),
    ]);
    project.write("rate.js", "module.exports = 6;\n");
    project.write("a.test.js", "require('node:test')('a', () => {});\n");
    check(&project, &QUICK).gives(1, &["regression"]);
}

#[test]
fn pytest_takes_over_from_unittest_if_it_passes_the_same_tests() {
    let test =
        "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        assert 1\n";
    let project = Project::with(&[("test_a.py", test), ("tests.py", test)]);
    project.write("pytest.ini", "[pytest]\npython_files = test*.py\n");
    project.write("test_a.py", format!("{test}        assert 2\n"));
    assert_eq!(check(&project, &QUICK).gives(0, &[]).suites(), ["pytest"]);

    project.write("pytest.ini", "[pytest]\n");
    check(&project, &QUICK)
        .gives(4, &["test_silenced"])
        .says("--retire tests.py");
}
