//! What a check prints and writes.

use super::*;

fn broken() -> Project {
    let project = discounted();
    edit(&project, "src/shop.py", "title", "lower");
    project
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
    let password = format!("q7{}", &token[4..16].chars().rev().collect::<String>());
    project.write("src/settings.py", format!("DB_PASSWORD = '{password}'\n"));
    let noisy = format!(
        "from src import settings\ndef test_noisy():\n    \
         raise ValueError(settings.DB_PASSWORD + '\\x1b]0;title\\x07\\n::error::{start}' + '{end}')\n"
    );
    project.write("tests/test_noisy.py", noisy);
    let run = project
        .shipmoor(&[&["claim-check"], &DECLARED[..]].concat())
        .exits(1)
        .prints("ValueError");
    assert!(
        [&token, &password, "\x1b"]
            .iter()
            .all(|it| !run.stdout.contains(it)),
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
fn a_token_among_a_tests_parameters_stays_out_of_its_id() {
    let tokens = ["1", "2"].map(|seed| format!("ghp_{}", &shipmoor_core::digest::hex(seed)[..36]));
    let test = |expected: &str| {
        format!(
            "import pytest\n@pytest.mark.parametrize('key', {tokens:?})\n\
             def test_key(key):\n    assert len(key) == {expected}\n"
        )
    };
    let project = shop();
    project.write("tests/test_key.py", test("0"));
    let row = format!("tests/test_key.py::test_key[{}]", tokens[0]);
    let run = project.shipmoor(&[
        "claim-check",
        "--json",
        "--intent",
        "Add keys",
        "--test",
        &row,
    ]);
    let run = run.exits(1).prints("test_key[masked-");
    assert!(!run.stdout.contains("ghp_"), "{run}");
    assert!(!run.stdout.contains("missing or deselected"), "{run}");
}
