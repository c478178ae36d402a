//! Agents that are missing, broken or interrupted, and the examples.

use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;

#[test]
fn an_agent_that_cannot_be_found_is_a_usage_error_before_any_work() {
    let project = Project::with(&[("a.py", "x\n")]);
    project
        .shipmoor(&["review"])
        .exits(2)
        .warns("--agent claude");
    project
        .shipmoor(&["review", "--agent", "self"])
        .exits(2)
        .warns("agent command 'self' not found")
        .warns("claude");
}

#[test]
fn a_failed_file_is_reported_and_only_all_of_them_are_exit_3() {
    let project = with_a_bug();
    project.write_all(&[("other.py", "x\n"), ("notes.txt", "x\n")]);
    let run = review(&project, &json!({"calc.py": ["crash"]}), &["--json"])
        .exits(0)
        .warns("out of credit");
    assert_eq!(
        each(&run.json()["files"], "/status"),
        ["failed", "skipped", "checked"]
    );

    let plan = json!({"calc.py": ["crash"], "other.py": ["crash"]});
    let run = review(&project, &plan, &["--json", "--no-cache"]).exits(3);
    assert_eq!(
        each(&run.json()["files"], "/status"),
        ["failed", "skipped", "failed"]
    );
    review(
        &project,
        &json!({"calc.py": ["hang"]}),
        &["calc.py", "--file-timeout", "1"],
    )
    .exits(3)
    .warns("timed out");
}

#[test]
fn output_that_is_not_the_wire_fails_the_file() {
    for agent in [
        "cat",
        "true",
        "false",
        r"printf '\377'",
        r#"echo '{"choices": []}'"#,
    ] {
        with_a_bug()
            .shipmoor(&["review", "--agent", agent])
            .exits(3)
            .prints("1 file failed");
    }
}

#[test]
fn a_review_that_read_nothing_says_why() {
    let prose = r#"echo '{"choices": [{"message": {"content": "Looks good"}}]}'"#;
    let project = with_a_bug();
    project
        .shipmoor(&["review", "--agent", prose])
        .exits(3)
        .warns(r#"no usable tool call; it said "Looks good""#)
        .warns("3 calls");
    project.commit("Subtract");
    project
        .shipmoor(&["review", "--agent", prose])
        .exits(0)
        .warns("--commit REF");
}

#[test]
fn ctrl_c_keeps_the_findings_so_far() {
    let project = with_a_bug();
    project.write("slow.py", "x\n");
    let plan = json!({"calc.py": quoting(&["a - b"]), "slow.py": ["hang"]});
    let mut command = command(&project, &plan, &["--json", "--concurrency", "1"]);
    let mut child = std::os::unix::process::CommandExt::process_group(&mut command, 0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !log(&project).contains("slow.py") && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    // A terminal signals the whole group.
    kill(
        Pid::from_raw(-i32::try_from(child.id()).unwrap()),
        Signal::SIGINT,
    )
    .unwrap();
    let report = Run::from(child.wait_with_output().unwrap())
        .exits(130)
        .warns("interrupted")
        .json();
    assert_eq!(each(&report["findings"], "/path"), ["calc.py"]);
    assert_eq!(each(&report["files"], "/status"), ["checked", "skipped"]);
}

#[test]
fn the_example_agent_reviews_a_folder_outside_git() {
    let project = Project::without_git();
    project.write("Main.kt", "\nfun main() {}\n");
    project.write_script(
        "../agent.py",
        &project.read(source("examples/agents/example-agent.py")),
    );
    let report = project
        .shipmoor(&["review", "--agent", "../agent.py", "--scan", ".", "--json"])
        .exits(0)
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        json!([
            finding["language"],
            finding["start_line"],
            finding["change_status"]
        ]),
        json!(["kotlin", 2, "unknown"])
    );
}

/// A coding CLI that reads a file, and comments only once it has been shown the result.
pub(super) const CODING_CLI: &str = r#"#!/bin/sh
case "$(cat)" in
*'"drop"'*) echo '{"drop": []}' ;;
*'2|    return a - b'*) echo 'Found it. {"tool_calls": [{"name": "code_comment", "arguments":
    {"comments": [{"content": "Wrong sign", "existing_code": "a - b"}]}}, {"name": "task_done"}]}' ;;
*) echo '{"tool_calls": [{"name": "file_read", "arguments": {"file_path": "calc.py"}}]}' ;;
esac
"#;

#[test]
fn the_example_wrapper_makes_an_agent_of_a_coding_cli() {
    let project = with_a_bug();
    project.write_script("../cli", CODING_CLI);
    project.write_script(
        "../wrapper.sh",
        &project.read(source("examples/agents/claude-wrapper.sh")),
    );
    project
        .shipmoor(&["review", "--agent", "../wrapper.sh ../cli"])
        .exits(0)
        .prints("Wrong sign");
}
