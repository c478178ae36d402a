//! `--deep-judge`, with counter-examples that pytest runs.

use super::*;

const BEFORE: &str = "def total(n):\n    unchanged = n\n    return max(unchanged, 0)\n";
const AFTER: &str =
    "def total(n):\n    unchanged = n\n    return n - 10 if n >= 100 else unchanged\n";
const TEST: &str = "from shop import total\n\ndef test_discount():\n    \
                    assert [total(99), total(100), total(200)] == [99, 90, 190]\n";

/// Checks a proven criterion with a judge that gives `assertion` as its counter-example.
fn check_with(project: &Project, assertion: &str, flags: &[&str]) -> Run {
    let content = format!("import shop\n\ndef test_refund():\n    assert {assertion}\n");
    let answer = json!({
        "rationale": "A negative total is no longer zero.", "divergence": true, "confidence": 0.95,
        "counter_example": {"path": "test_refund.py", "content": content, "passes_before": true},
    });
    let agent = agent(project, "", &answer.to_string());
    let mut command = project.command(&["claim-check", "--changed", "--agent", &agent]);
    command.args([
        "--intent-prompt",
        "Give large orders a discount",
        "--test",
        "test_shop.py",
    ]);
    Run::of(
        command
            .args(["--transcript", "../transcript.json"])
            .args(flags),
    )
}

#[test]
fn a_counter_example_that_fails_blocks_a_proven_criterion_and_is_handed_over() {
    let project = Project::with(&[("shop.py", BEFORE), ("pytest.ini", "")]);
    project.write_all(&[("shop.py", AFTER), ("test_shop.py", TEST)]);
    let shows_it = "shop.total(-5) == 0";
    assert!(
        check_with(&project, shows_it, &["--json"]).exits(0).json()["criteria"][0]["judge"]
            .is_null()
    );

    let report = check_with(&project, shows_it, &["--json", "--deep-judge"])
        .exits(1)
        .json();
    let evidence = report["criteria"][0]["evidence"].to_string();
    assert!(
        evidence.contains("fails at head and passes without the change"),
        "{evidence}"
    );
    let test = &report["fix_packet"][0]["test"];
    assert_eq!(test["path"], "test_refund.py");
    assert!(test["content"].as_str().unwrap().contains(shows_it));
    assert!(!project.root().join("test_refund.py").exists());
    let transcript = project.read("../transcript.json");
    for shown in [
        "3-     return max(",
        "2      unchanged = n",
        "test_shop.py::test_discount",
    ] {
        assert!(transcript.contains(shown), "{shown}\n{transcript}");
    }

    check_with(&project, shows_it, &["--deep-judge"])
        .exits(1)
        .prints("def test_refund():");
    check_with(&project, "shop.total(5) == 5", &["--deep-judge"])
        .exits(0)
        .prints("was refuted");
    check_with(&project, "shop.totl(-5) == 0", &["--deep-judge"])
        .exits(4)
        .prints("mistake of its own");
}
