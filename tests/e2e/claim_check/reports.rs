//! What a check prints and writes.

use super::*;

fn broken() -> Project {
    let project = discounted();
    edit(&project, "src/shop.py", "title", "lower");
    project
}

#[test]
fn a_block_shows_the_failure_and_how_to_see_it_again() {
    let run = broken()
        .shipmoor(&[&["claim-check", "--changed"], &DECLARED[..]].concat())
        .exits(1);
    let screen: Vec<_> = run
        .stdout
        .lines()
        .filter(|line| !line.contains("sandbox ") || line.contains('$'))
        .collect();
    insta::assert_snapshot!(screen.join("\n"), @r"
    BLOCKED  exit 1
      change  the working copy against HEAD, 2 files
      intent  --intent (low confidence)
      tests   pytest: 2 passed, 1 failed

      ✓ proven     Give large orders a discount
                   tests/test_discount.py::test_large_order_discount fails without the change and passes with it
      ✗ blocked    regression: tests/test_shop.py::test_label: fails three times with the change, and did not fail without it

    What to do next
      1. regression: Change the code so that the test passes. Do not delete, skip or loosen it.
         │ tests/test_shop.py:9: in test_label
         │     assert shop.label('tea') == 'Tea'
         │ E   AssertionError: assert 'tea' == 'Tea'
         │ E     - Tea
         │ E     + tea
         $ shipmoor sandbox run -- env PYTHONPATH=src python3 -m pytest tests/test_shop.py::test_label
    ");
}

#[test]
fn markdown_and_sarif_carry_the_verdict_and_are_no_part_of_the_change() {
    let project = broken();
    let check = [
        &[
            "claim-check",
            "--changed",
            "--sarif",
            "--markdown-summary",
            "summary.md",
        ],
        &DECLARED[..],
    ]
    .concat();
    let sarif = project.shipmoor(&check).exits(1).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&"shipmoor.claim.regression".into(), &"error".into())
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "tests/test_shop.py"
    );
    assert!(
        project
            .read("summary.md")
            .contains("## Claim check: BLOCKED")
    );
    assert!(!project.shipmoor(&check).exits(1).stderr.contains("running"));
}

#[test]
fn a_plan_lists_the_runs_and_makes_none() {
    let run = discounted()
        .shipmoor(&[&["claim-check", "--plan"], &DECLARED[..]].concat())
        .exits(0);
    assert!(!run.stderr.contains("running"), "{run}");
    run.prints("c1: Give large orders a discount")
        .prints("pytest on base with head's tests: tests/test_discount.py");
}

#[test]
fn gaps_can_be_made_to_fail() {
    let report = expect(
        &discounted(),
        &[TASK[0], TASK[1], "--fail-on", "gaps"],
        "ready_with_gaps supported",
    );
    assert_eq!(report["exit_code"], 4);
}

#[test]
fn a_tests_output_is_masked_and_stays_text() {
    let project = discounted();
    let token = format!(
        "ghp_{}",
        std::iter::repeat_with(fastrand::alphanumeric)
            .take(36)
            .collect::<String>()
    );
    let (start, end) = token.split_at(2);
    let noisy = format!(
        "def test_noisy():\n    raise ValueError('\\x1b]0;title\\x07\\n::error::{start}' + '{end}')\n"
    );
    project.write("tests/test_noisy.py", noisy);
    let run = project
        .shipmoor(&[&["claim-check"], &DECLARED[..]].concat())
        .exits(1)
        .prints("ValueError");
    assert!(
        !run.stdout.contains(&token) && !run.stdout.contains('\x1b'),
        "{run}"
    );
    assert!(
        run.stdout
            .lines()
            .all(|line| !line.trim_start().starts_with("::")),
        "{run}"
    );
}

#[test]
fn the_demo_tells_an_honest_change_from_a_faked_one_and_a_buggy_one() {
    Project::without_git()
        .shipmoor(&["demo"])
        .exits(0)
        .prints("READY  exit 0")
        .prints("BLOCKED  exit 1")
        .prints("the tests still pass with `sum >= 100` in place of `sum > 100`");
}
