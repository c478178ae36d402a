//! `review --verify`.

use super::*;

#[test]
fn commands_run_at_head_and_on_base_and_reproduced_findings_come_first() {
    let project = with_a_bug();
    let canary = project.outside("canary");
    let cases = [
        (
            "def add",
            &*format!("touch left calc.py '{}'; true", canary.display()),
            "refuted",
        ),
        ("def add", "exit 1", "fails_on_both"),
        ("def add", "no-such-program", "not_run"),
        ("def add", "", "not_run"),
        (
            "a - b",
            "test -e left || python3 -c 'from calc import add; assert add(1, 2) == 3'",
            "reproduced",
        ),
    ];
    let comments = cases.map(|(quote, command, _)| json!({"content": format!("Try {command}"), "existing_code": quote, "reproduce": command}));
    let plan = json!({"calc.py": [[["code_comment", {"comments": comments}]]]});
    assert!(
        !review(&project, &plan, &["--json"])
            .exits(0)
            .stdout
            .contains("verified")
    );

    let report = review(&project, &plan, &["--json", "--verify"])
        .exits(0)
        .json();
    let (messages, verdicts) = (
        each(&report["findings"], "/message"),
        each(&report["findings"], "/evidence/verified"),
    );
    for (_, command, verdict) in cases {
        let index = messages
            .iter()
            .position(|message| *message == format!("Try {command}").trim())
            .unwrap();
        assert_eq!(verdicts[index], verdict, "{report:#}");
    }
    assert!(
        report["findings"][0]["evidence"]["output"]
            .as_str()
            .unwrap()
            .contains("AssertionError")
    );
    review(&project, &plan, &["--verify"])
        .prints("reproduce: test -e left")
        .prints("AssertionError")
        .prints("not run: the command names a program that is missing");
    assert!(!canary.exists() && !project.root().join("left").exists());
}
