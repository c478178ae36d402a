//! Several suites, plain commands, `init`, `--suite`, `--budget` and the run cache.

use super::outline;
use crate::support::Project;

const OLD: &str = "def double(a):\n    return a\n";
const NEW: &str = "def double(a):\n    return a * 2\n";
const TEST: &str = "from calc import double\n\ndef test_doubles():\n    assert double(4) == 8\n";
const CHECK: [&str; 6] = [
    "claim-check",
    "--changed",
    "--json",
    "--intent",
    "Make double double",
    "--test=test_doubles",
];

fn monorepo() -> Project {
    Project::with(&[
        ("api/pyproject.toml", ""),
        ("api/calc.py", OLD),
        ("api/test_old.py", "def test_old():\n    assert True\n"),
        (
            "web/package.json",
            r#"{"scripts": {"test": "node --test"}}"#,
        ),
        (
            "web/a.test.js",
            "require('node:test').test('page', () => {})\n",
        ),
    ])
}

fn fix(project: &Project) {
    project.write_all(&[("api/calc.py", NEW), ("api/test_calc.py", TEST)]);
}

#[test]
fn init_writes_the_suites_found_and_an_uncommitted_config_is_a_gap() {
    let project = monorepo();
    project
        .shipmoor(&["init"])
        .exits(0)
        .prints("Found 2 suites: api/pytest, web/node.");
    project.shipmoor(&["init"]).exits(2).warns("--force");
    fix(&project);
    let report = project.shipmoor(&CHECK).exits(0).json();
    assert_eq!(outline(&report), "ready_with_gaps proven unvouched");
    assert_eq!(report["suites"].as_array().unwrap().len(), 2);
}

#[test]
fn paths_leave_a_suite_idle_and_naming_one_is_a_gap() {
    let project = monorepo();
    fix(&project);
    let named = project.shipmoor(&[&CHECK[..], &["--suite", "api/pytest"]].concat());
    assert_eq!(
        outline(&named.exits(0).json()),
        "ready_with_gaps proven partial_suite"
    );
    project
        .shipmoor(&[&CHECK[..], &["--suite", "nope"]].concat())
        .exits(2)
        .warns("api/pytest, web/node");

    let project = monorepo();
    let config = "tests:\n  suites:\n    - {runner: pytest, dir: api, paths: [api]}\n    \
                  - {name: web, runner: command, command: 'false', paths: ['web/**']}\n";
    project.write(".shipmoor.yaml", config);
    project.commit("Configure");
    fix(&project);
    let report = project.shipmoor(&CHECK).exits(0).json();
    assert_eq!(outline(&report), "ready proven");
    assert!(
        report["notes"][0]
            .as_str()
            .unwrap()
            .ends_with("changed: web")
    );
}

#[test]
fn a_budget_runs_the_nearest_tests_and_says_what_it_left() {
    let project = monorepo();
    project.write(
        "api/test_old.py",
        "import time\n\ndef test_slow():\n    time.sleep(600)\n",
    );
    project.write(
        ".shipmoor.yaml",
        "tests: {suites: [{runner: pytest, dir: api}]}",
    );
    project.commit("Add a slow test");
    fix(&project);
    let report = project
        .shipmoor(&[&CHECK[..], &["--budget", "10"]].concat())
        .exits(0)
        .json();
    assert_eq!(outline(&report), "ready_with_gaps proven partial_suite");
}

#[test]
fn an_unchanged_rerun_starts_nothing_and_an_edit_does() {
    let project = monorepo();
    fix(&project);
    let first = project.shipmoor(&CHECK).exits(0).warns("running");
    let second = project.shipmoor(&CHECK).exits(0);
    assert_eq!(first.stdout, second.stdout);
    assert!(!second.stderr.contains("running"), "{second}");
    project
        .shipmoor(&[&CHECK[..], &["--no-cache"]].concat())
        .exits(0)
        .warns("running");
    project.write("api/calc.py", NEW.replace('2', "3"));
    project.shipmoor(&CHECK).exits(1);
}

#[test]
fn a_plain_command_is_one_test() {
    let makefile = "test:\n\tsh tests/run.sh\n";
    let project = Project::with(&[
        ("Makefile", makefile),
        ("tests/run.sh", "grep -q kept notes"),
        ("notes", "kept\n"),
    ]);
    let check = || {
        project.shipmoor(&[
            "claim-check",
            "--changed",
            "--json",
            "--intent",
            "Add a note",
            "--check",
            "grep -q new notes",
        ])
    };
    project.write("notes", "kept\nnew\n");
    assert_eq!(outline(&check().exits(0).json()), "ready proven");
    project.write("notes", "new\n");
    assert_eq!(
        outline(&check().exits(1).json()),
        "blocked proven regression"
    );
    project.write("Makefile", "test:\n\ttrue\n");
    assert_eq!(
        outline(&check().exits(4).json()),
        "inconclusive proven test_silenced"
    );
}
