//! What each runner records beside a test's status, with the real tool.
//!
//! The library reads HOME and the cache's place from the environment, so each test runs itself
//! again in a child process that has a throwaway HOME.

use std::path::Path;
use std::{env, thread};

use shipmoor_core::change::Selection as ChangeSelection;
use shipmoor_core::config::SandboxConfig;
use shipmoor_runner::{RunOptions, RunResult, Selection, Status, Suite, TestFilter};
use shipmoor_sandbox::{Launcher, Options, Sandbox};

use crate::support::{Project, Run, SHIPMOOR, tool};

type RunSuite<'a> = &'a dyn Fn(serde_json::Value, TestFilter) -> RunResult;

/// Commits `files`, and gives `test` a way to run any suite on them.
fn with_files(files: &[(&str, &str)], test: impl Fn(RunSuite<'_>)) {
    if env::var_os("TEST_IN_CHILD").is_none() {
        let project = Project::with(files);
        if project.root().join("package.json").exists() {
            let packages = tool("jest").ancestors().nth(2).unwrap().to_owned();
            std::os::unix::fs::symlink(packages, project.root().join("node_modules")).unwrap();
        }
        let mut child = project.program(env::current_exe().unwrap());
        child
            .args(["--exact", thread::current().name().unwrap()])
            .env("TEST_IN_CHILD", "1");
        Run::of(&mut child).exits(0).prints("1 passed");
        return;
    }
    let change = ChangeSelection::Commit("HEAD".into())
        .resolve(Some(Path::new(".")), &[])
        .unwrap();
    let launcher = Launcher::new(SHIPMOOR.into());
    let config = SandboxConfig::default();
    let sandbox = Sandbox::open(&launcher, &change, &config, Options::default()).unwrap();
    test(&|config, filter| {
        let config = serde_json::from_value(config).unwrap();
        let suite = &Suite::all(&[config], "", &change.head()).unwrap()[0];
        let workspace = sandbox.workspace(change.head_tree).unwrap();
        let selection = Selection::from_iter([filter]);
        let run = suite.run(
            &workspace,
            &change.head(),
            &selection,
            RunOptions::default(),
        );
        assert!(run.is_normal() && run.broken.is_empty(), "{run:#?}");
        run
    });
}

fn runner(name: &str) -> serde_json::Value {
    serde_json::json!({"runner": name})
}

fn command(name: &str, command: &str) -> serde_json::Value {
    serde_json::json!({"runner": name, "command": command})
}

fn everything() -> TestFilter {
    TestFilter::whole("")
}

/// Each test's name, with what became of it.
fn outcomes(run: &RunResult) -> Vec<String> {
    let outcomes = run.records().iter().map(|result| {
        let outcome = match result.status {
            Status::Passed if result.was_retried => "retried".to_owned(),
            Status::Passed => "passed".to_owned(),
            Status::Skipped => format!("skipped {}", result.output),
            Status::Failed => format!("failed {}", result.failed_parts.join(", ")),
        };
        format!("{} {}", result.test.name(), outcome.trim())
    });
    outcomes.collect()
}

fn are_timed(run: &RunResult) -> bool {
    run.with_status(Status::Passed)
        .all(|result| result.duration.is_some())
}

const UNITTEST: &str = "\
import unittest

class Rows(unittest.TestCase):
    def test_fine(self): pass
    def test_rows(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                self.assertEqual(n, 2)
    @unittest.skip('no database')
    def test_stored(self): pass
";

#[test]
fn python_records_subtests_retries_and_why_a_test_was_skipped() {
    let flaky = "import pytest\ncalls = []\n@pytest.mark.flaky(reruns=2)\n\
                 def test_warm():\n    calls.append(1)\n    assert len(calls) > 1, 'cold'\n";
    with_files(&[("test_a.py", UNITTEST), ("test_b.py", flaky)], |run| {
        let shared = [
            "test_fine passed",
            "test_rows failed (n=1), (n=3)",
            "test_stored skipped no database",
        ];
        let unittest = run(runner("unittest"), everything());
        assert_eq!(outcomes(&unittest), shared);
        let pytest = run(runner("pytest"), everything());
        assert_eq!(outcomes(&pytest)[..3], shared);
        assert_eq!(outcomes(&pytest)[3], "test_warm retried");
        assert!(pytest.records()[3].output.contains("cold"));
        assert!(are_timed(&unittest) && are_timed(&pytest));
        assert_eq!(pytest.exit_code, Some(1));
        let nothing = run(runner("pytest"), TestFilter::function("test_a.py", "gone"));
        assert_eq!(nothing.exit_code, None);
    });
}

#[test]
fn python_records_outcomes_that_are_only_partly_failures() {
    let mixed = "import unittest\n\nclass Mixed(unittest.TestCase):\n    \
                 @unittest.expectedFailure\n    def test_mended(self): pass\n    \
                 def test_rows(self):\n        for n in (1, 2):\n            with self.subTest(n=n):\n                \
                 if n == 2: self.skipTest('later')\n";
    let closing = "import pytest\n@pytest.fixture\ndef db():\n    yield\n    raise OSError\n\
                   def test_fails(db): assert 0\ndef test_passes(db): pass\n";
    with_files(&[("test_a.py", mixed), ("test_b.py", closing)], |run| {
        let unittest = run(runner("unittest"), TestFilter::whole("test_a.py"));
        assert_eq!(
            outcomes(&unittest),
            ["test_mended failed", "test_rows passed"]
        );
        let pytest = run(runner("pytest"), TestFilter::whole("test_b.py"));
        assert_eq!(
            outcomes(&pytest),
            [
                "test_fails failed call, teardown",
                "test_passes failed teardown"
            ]
        );
    });
}

#[test]
fn node_takes_no_flags_value_for_a_file() {
    let test = "require('node:test')('works', () => {})\n";
    with_files(&[("a.test.js", test)], |run| {
        let node = run(
            command("node", "node --test --test-timeout 5000"),
            everything(),
        );
        assert_eq!(outcomes(&node), ["works passed"]);
    });
}

#[test]
fn every_line_of_a_command_counts() {
    let files = [
        (
            "test_a.py",
            "import os\ndef test_a(): os.environ['READY']\n",
        ),
        ("test_b.py", "def test_b(): pass\n"),
    ];
    with_files(&files, |run| {
        let lines = "export READY=1\npytest test_a.py\npytest \\\n  test_b.py\n\
                     echo too little coverage && exit 3\n";
        let whole = run(command("pytest", lines), everything());
        assert_eq!(outcomes(&whole), ["test_a passed", "test_b passed"]);
        assert_eq!(whole.exit_code, Some(3));
        assert!(whole.output.contains("too little coverage"));

        let lines = "echo '<testcase name=\"a\"/>' >r.xml\nfalse && true\ntrue";
        let config = serde_json::json!({"runner": "junit", "command": lines, "report": "r.xml"});
        let junit = run(config, everything());
        assert_eq!(outcomes(&junit), ["a passed"]);
        assert_eq!(junit.exit_code, Some(1));
    });
}

#[test]
fn node_gives_a_helpers_tests_to_the_file_that_ran() {
    let helper = "exports.check = (title, n) =>\n  \
                  require('node:test')(title, () => require('node:assert').ok(n));\n";
    let files = [
        ("cases.js", helper),
        (
            "a.test.js",
            "const { check } = require('./cases');\ncheck('row', 1);\ncheck('row', 0);\n",
        ),
        (
            "b.test.js",
            "require('./cases').check('row', 1);\n\
             require('node:test')('stored', (t) => t.skip('no database'));\n",
        ),
    ];
    with_files(&files, |run| {
        let run = run(runner("node"), everything());
        assert_eq!(
            outcomes(&run),
            ["row failed #2", "row passed", "stored skipped no database"]
        );
        assert_eq!(run.in_file("b.test.js").len(), 2);
        assert!(are_timed(&run));
    });
}

#[test]
fn jest_and_vitest_record_retries_and_repeated_titles() {
    let tests = "let calls = 0;\n\
                 if (typeof jest !== 'undefined') jest.retryTimes(1);\n\
                 test('warm', () => { expect(++calls).toBe(2) });\n\
                 test.each([1, 2])('row', (n) => { expect(n).toBe(1) });\n";
    let files = [
        ("package.json", r#"{"jest": {"transform": {}}}"#),
        (".gitignore", "node_modules\n"),
        ("a.test.js", tests),
    ];
    with_files(&files, |run| {
        for config in [
            runner("jest"),
            command("vitest", "vitest run --globals --retry 1"),
        ] {
            let run = run(config, everything());
            assert_eq!(outcomes(&run), ["row failed #2", "warm retried"]);
            assert!(are_timed(&run));
        }
    });
}

#[test]
fn go_keeps_the_status_of_a_test_main_that_fails_after_its_tests() {
    let tests = "package calc\nimport (\"os\"; \"testing\")\n\
                 func TestMain(m *testing.M) { m.Run(); println(\"leak\"); os.Exit(1) }\n\
                 func TestFine(t *testing.T) {}\n\
                 func TestStored(t *testing.T) { t.Skip(\"no database\") }\n";
    let files = [
        ("go.mod", "module example.test/calc\n"),
        ("a_test.go", tests),
    ];
    with_files(&files, |run| {
        let run = run(runner("go"), everything());
        assert_eq!(
            outcomes(&run),
            [
                "TestFine passed",
                "TestStored skipped a_test.go:5: no database"
            ]
        );
        assert_eq!(run.exit_code, Some(1));
        assert!(are_timed(&run) && run.output.contains("leak"));
    });
}

#[test]
fn nextest_keeps_the_projects_profile_and_flags() {
    let files = [
        ("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n"),
        (
            ".config/nextest.toml",
            "[profile.ci]\nretries = 1\njunit.path = 'junit.xml'\n",
        ),
        (
            "src/lib.rs",
            "#[test]\nfn warm() { std::fs::create_dir(\"mark\").unwrap_err(); }\n\
             #[test]\nfn other() {}\n",
        ),
    ];
    with_files(&files, |run| {
        let line = "cargo nextest run --lib --profile ci --no-fail-fast --no-tests=warn";
        let only_warm = TestFilter::function("src/lib.rs", "warm");
        let run = run(command("nextest", line), only_warm);
        assert_eq!(outcomes(&run), ["warm retried"]);
        assert!(are_timed(&run));
    });
}
