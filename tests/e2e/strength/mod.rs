//! Reach, mutation, and witnesses that must test behaviour. Where probes go is tested in `lang`.

mod fakes;
mod limits;
mod runners;
mod shortfalls;

use serde_json::Value;

use crate::runners::outline;
use crate::support::{Project, Run};

const TASK: &str = "Give large orders a discount";
const OLD_TEST: &str = "import shop\n\n\ndef test_small():\n    assert shop.total(5) == 5\n";

/// Runs `claim-check` on the working copy at the default depth.
fn check(project: &Project, arguments: &[&str]) -> Run {
    let mut command = project.command(&["claim-check", "--changed", "--intent-prompt", TASK]);
    Run::of(command.args(arguments).env_remove("SHIPMOOR_DEPTH"))
}

/// Expects the verdict, each criterion's result and each problem's kind.
#[track_caller]
fn expect(project: &Project, arguments: &[&str], expected: &str) -> Value {
    let run = check(project, &[arguments, &["--json"]].concat());
    let report = run.json();
    assert_eq!(outline(&report), expected, "{run}");
    report
}

/// A pytest project whose `shop.py` becomes `code`, with one new test whose body is `test`.
fn shop(code: &str, test: &str) -> Project {
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\npythonpath = .\n"),
        ("shop.py", "def total(n):\n    return n\n"),
        ("tests/test_shop.py", OLD_TEST),
    ]);
    project.write("shop.py", code);
    let test = format!("import shop\n\n\ndef test_large_orders_get_a_discount():\n    {test}\n");
    project.write("tests/test_discount.py", test);
    project
}

const DISCOUNT: &str = "def total(n):\n    if n >= 100:\n        return n - 10\n    return n\n";
const DECLARED: [&str; 2] = ["--test", "tests/test_discount.py"];

#[test]
fn tests_that_hold_every_line_are_ready() {
    // Only the old test, in another file, shows that the discount is not for everyone.
    let project = shop(DISCOUNT, "assert shop.total(100) == 90");
    let report = expect(&project, &DECLARED, "ready proven");
    let held = serde_json::json!({
        "changed_lines": 2, "lines_run": 2, "mutants_tried": 5, "mutants_untried": 0,
        "not_run": [], "survived": [],
    });
    assert_eq!(report["strength"], held);
}

#[test]
fn a_survivor_is_in_every_form_of_the_report() {
    const SURVIVOR: &str = "the tests still pass with `n > 100` in place of `n >= 100`";
    let project = shop(DISCOUNT, "assert shop.total(200) == 190");
    let summary = project.outside("summary.md");
    check(&project, &["--markdown-summary", summary.to_str().unwrap()])
        .exits(0)
        .prints("the tests run 2 of 2 changed lines, and catch 4 of 5 mutants")
        .prints(SURVIVOR)
        .prints("│ 2  if n >= 100:")
        .prints("Add a test of `total` in which the two sides of `n >= 100` are equal.");
    assert!(project.read(summary).contains("2  if n >= 100:"));

    let sarif = check(&project, &["--sarif", "--fail-on", "untested"])
        .exits(4)
        .json();
    let mut results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    let result = results
        .find(|it| it["ruleId"] == "shipmoor.claim.weak_tests")
        .unwrap();
    assert_eq!(
        result["locations"][0]["physicalLocation"]["region"]["startLine"],
        2
    );

    let quick = expect(
        &project,
        &[DECLARED, ["--depth", "quick"]].concat(),
        "ready proven",
    );
    assert_eq!(quick["strength"], Value::Null);
}

#[test]
fn a_refactoring_has_a_gap_where_no_test_runs_it() {
    let project = shop(
        "def total(n):\n    return n\n\n\ndef net(n):\n    return n\n",
        "pass",
    );
    project.remove("tests/test_discount.py");
    let arguments = ["--kind", "refactor"];
    expect(
        &project,
        &arguments,
        "ready_with_gaps supported untested_change",
    );
}
