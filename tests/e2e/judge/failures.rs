//! A judge that does not answer, and what a judge costs.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::verdicts::check_supported;
use super::*;

/// The effect and message of the report's `judge_failed`.
fn judge_failed(run: &Run) -> (String, String) {
    let report = run.json();
    let mut problems = report["problems"].as_array().unwrap().iter();
    let problem = problems.find(|problem| problem["kind"] == "judge_failed");
    let field = |name| {
        problem.unwrap_or_else(|| panic!("{run}"))[name]
            .as_str()
            .unwrap()
            .to_owned()
    };
    (field("effect"), field("message"))
}

#[test]
fn a_broken_agent_is_a_gap_with_its_cause() {
    let project = project(&[]);
    for (agent, timeout, cause) in [
        ("no-such-agent", "60", "`no-such-agent` was not found"),
        ("sh -c 'sleep 600 & sleep 600'", "1", "timed out after 1 s"),
        ("yes", "60", "passed the limit of 16 MiB"),
        (
            "sh -c 'echo out of quota >&2; exit 3'",
            "60",
            "status 3: out of quota",
        ),
        ("sh -c 'kill -SEGV $$'", "60", "signal 11"),
        ("echo LGTM", "60", "not the JSON"),
        ("cat", "60", "not the JSON"),
    ] {
        let flags = ["--agent", agent, "--agent-timeout", timeout];
        let run = check_supported(&project, &flags).exits(0).warns(cause);
        let (effect, message) = judge_failed(&run);
        assert!(effect == "gap" && message.contains(cause), "{run}");
        assert_eq!(ruling(&run)["conclusion"], "failed");
    }
}

#[test]
fn the_gap_is_in_every_form_of_the_report() {
    let project = project(&[]);
    let check = |flags: &[&str]| {
        let common = [
            "claim-check",
            "--changed",
            "--intent-prompt",
            INTENT,
            "--agent",
            "false",
        ];
        project.shipmoor(&[&common, flags].concat()).exits(4)
    };
    check(&["--sarif"]).prints("judge_failed");
    check(&[
        "--markdown-summary",
        "../report.md",
        "--vsa-out",
        "../vsa.json",
    ])
    .prints("judge_failed");
    assert!(project.read("../report.md").contains("judge_failed"));
    let envelope: Value = serde_json::from_str(&project.read("../vsa.json")).unwrap();
    let statement = STANDARD
        .decode(envelope["payload"].as_str().unwrap())
        .unwrap();
    assert!(
        String::from_utf8(statement)
            .unwrap()
            .contains("judge_failed")
    );
}

#[test]
fn a_required_judge_must_answer() {
    let project = project(&[]);
    for (flags, cause) in [
        (
            &["--require-judge", "--agent", "false"][..],
            "exited with status 1",
        ),
        (&["--require-judge"], "no agent"),
    ] {
        let run = check_supported(&project, flags).exits(4);
        let (effect, message) = judge_failed(&run);
        assert!(effect == "inconclusive" && message.contains(cause), "{run}");
    }
    let agent = agent(&project, "", NO_DIVERGENCE);
    check_supported(&project, &["--require-judge", "--agent", &agent]).exits(0);
}

#[test]
fn the_plan_estimates_the_calls_and_a_second_check_makes_none() {
    let project = project(&[]);
    let agent = agent(&project, "", &in_file());
    let run = |more: &[&str]| check(&project, &[&["--agent", &agent], more].concat());
    let plan = run(&["--plan"]).exits(0).json();
    let spent = run(&[]).exits(1).json()["judge"].take();
    assert_eq!(
        (&plan["judge"]["calls"], &spent["calls"]),
        (&json!(4), &json!(4))
    );
    let ratio = plan["judge"]["bytes"].as_f64().unwrap() / spent["bytes_sent"].as_f64().unwrap();
    assert!((0.9..1.1).contains(&ratio), "{ratio}");

    assert_eq!(run(&[]).exits(1).json()["judge"]["calls"], 0);
    assert_eq!(run(&["--no-cache"]).exits(1).json()["judge"]["calls"], 4);
    run(&["--transcript", "../transcript.json"]).exits(1);
    let transcript: Value = serde_json::from_str(&project.read("../transcript.json")).unwrap();
    assert!(
        transcript["calls"][3]["prompt"]
            .as_str()
            .unwrap()
            .contains("2+ charge_again")
    );
    assert_eq!(transcript["calls"][3]["answer"], in_file() + "\n");
}
