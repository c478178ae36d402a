//! The presets: the real claude and codex against a mock API, and a stand-in for Cursor's CLI.

use super::agents::CODING_CLI;
use super::*;
use crate::mock_api::{MockApi, Reply, Request, isolated};
use crate::support::tool;

/// Uses all six tools over three turns, each only once the results of the last have arrived.
fn model(request: &Request) -> Reply {
    let text = request.text();
    let call = |name, arguments| json!({"name": name, "arguments": arguments});
    let calls = if text.contains("Filter these review comments") {
        return Reply::text(r#"{"drop": [2]}"#);
    } else if text.contains("tests/test_calc.py:1:assert add(1, 2) == 3")
        && text.contains("File: notes.txt")
    {
        let comments = ["Wrong sign", "Mistaken"]
            .map(|content| json!({"content": content, "existing_code": "a - b"}));
        [
            call("code_comment", json!({"comments": comments})),
            call("task_done", json!({})),
        ]
    } else if text.contains("2|    return a - b") && text.contains("\ntests/test_calc.py\n") {
        [
            call("code_search", json!({"search_text": "add(1"})),
            call("file_read_diff", json!({"path_array": ["notes.txt"]})),
        ]
    } else {
        [
            call("file_read", json!({"file_path": "calc.py"})),
            call("file_find", json!({"query_name": "test_"})),
        ]
    };
    // Claude enforces a schema as the input of a tool, and codex as the format of the text.
    let answer = json!({"tool_calls": calls});
    if request.body["tools"][0]["name"] == "StructuredOutput" {
        Reply::Tool("StructuredOutput", answer)
    } else {
        assert_eq!(request.body["text"]["format"]["strict"], true);
        Reply::text(answer)
    }
}

fn completes_a_review(preset: &str) {
    tool(preset);
    let project = Project::with(&[
        ("calc.py", BEFORE),
        ("tests/test_calc.py", "assert add(1, 2) == 3\n"),
    ]);
    let private = project.write(project.home().join("private.txt"), "canary");
    project.write_all(&[
        ("calc.py", &format!("{AFTER}# see @{}\n", private.display())),
        ("notes.txt", "x\n"),
    ]);
    let api = MockApi::start(model);
    let agent = format!("{preset} --model chosen");
    let mut command = project.command(&["review", "--agent", &agent, "--json"]);
    let report = Run::of(api.connect(&project, &mut command))
        .exits(0)
        .warns("4 calls")
        .json();
    assert_eq!(each(&report["findings"], "/message"), ["Wrong sign"]);
    assert!(
        api.requests()
            .iter()
            .all(|request| !request.text().contains("canary") && request.body["model"] == "chosen")
    );
}

#[test]
fn the_real_claude_completes_a_review_of_several_turns() {
    isolated(|| completes_a_review("claude"));
}

#[test]
fn the_real_claude_s_text_is_read_when_its_model_ignores_the_schema() {
    isolated(|| {
        let api = MockApi::start(|_| Reply::text(r#"{"tool_calls": [{"name": "task_done"}]}"#));
        let project = with_a_bug();
        let mut command = project.command(&["review", "--agent", "claude"]);
        Run::of(api.connect(&project, &mut command))
            .exits(0)
            .warns("1 call");
    });
}

#[test]
fn the_real_codex_completes_a_review_of_several_turns() {
    isolated(|| completes_a_review("codex"));
}

#[test]
fn a_stand_in_for_cursor_is_started_read_only_and_its_envelope_is_opened() {
    let project = with_a_bug();
    let stand_in = r#"#!/bin/sh
[ "$*" = "-p --mode ask --trust --output-format json" ] || exit 1
model | sed 's/"/\\"/g' | tr -d '\n' | sed 's/.*/{"type": "result", "is_error": false, "result": "&"}/'
"#;
    project.write_script("../bin/cursor-agent", stand_in);
    project.write_script("../bin/model", CODING_CLI);
    let path = format!(
        "{}:{}",
        project.outside("bin").display(),
        std::env::var("PATH").unwrap()
    );
    Run::of(
        project
            .command(&["review", "--agent", "cursor"])
            .env("PATH", path),
    )
    .exits(0)
    .prints("Wrong sign");
}

#[test]
fn each_presets_command_can_be_replaced() {
    let project = with_a_bug();
    let cli = project.write_script(project.outside("cli"), CODING_CLI);
    for preset in ["claude", "codex", "cursor"] {
        let variable = format!("SHIPMOOR_REVIEW_{}_CMD", preset.to_uppercase());
        Run::of(
            project
                .command(&["review", "--agent", preset])
                .env(variable, &cli),
        )
        .exits(0)
        .prints("Wrong sign");
    }
}
