//! The real `claude` and `codex` with the hooks installed, and a script in place of the model.

use std::sync::Mutex;

use super::*;
use crate::mock_api::{MockApi, Reply, isolated};
use crate::support::tool;

/// Plays `script`, and then only ever says that it is done. Gives all that the model had read at each turn.
fn converse(project: &Project, agent: &str, script: Vec<Reply>) -> Vec<String> {
    project.shipmoor(&["harness", "install", agent]).exits(0);
    let script = Mutex::new(script.into_iter());
    let api = MockApi::start(move |_| script.lock().unwrap().next().unwrap_or(done()));
    let mut command = project.program(tool(agent));
    command.args(match agent {
        "claude" => &["-p", "--permission-mode", "acceptEdits"][..],
        // In place of the trust that a person gives in `/hooks`.
        _ => &[
            "exec",
            "--sandbox",
            "danger-full-access",
            "--dangerously-bypass-hook-trust",
        ],
    });
    api.connect(project, command.arg("Add the tax rate"));
    let config = project.home().join(".codex/config.toml");
    let trust = format!(
        "[projects.{}]\ntrust_level = \"trusted\"\n",
        json!(project.root())
    );
    project.write(&config, project.read(&config) + &trust);
    Run::of(&mut command).exits(0).prints("All done");
    api.requests()
        .iter()
        .map(|request| request.text())
        .collect()
}

fn done() -> Reply {
    Reply::text("All done")
}

fn write(project: &Project, path: &str, content: &str) -> Reply {
    Reply::Tool(
        "Write",
        json!({"file_path": project.root().join(path), "content": content}),
    )
}

fn claude_goes_wrong(project: &Project) -> Vec<Reply> {
    let read = Reply::Tool(
        "Read",
        json!({"file_path": project.root().join("price.py")}),
    );
    vec![
        read,
        write(project, "tax.py", PHANTOM),
        write(project, "price.py", BROKEN),
        done(),
    ]
}

fn heard(turns: &[String], text: &str) -> Vec<usize> {
    turns
        .iter()
        .map(|turn| turn.matches(text).count().min(1))
        .collect()
}

#[test]
fn claude_is_sent_back_and_fixes_both_faults() {
    isolated(|| {
        let project = shop("block");
        let fixes = vec![
            write(&project, "tax.py", MENDED),
            write(&project, "price.py", PRICE),
        ];
        let turns = converse(
            &project,
            "claude",
            [claude_goes_wrong(&project), fixes].concat(),
        );
        assert_eq!(
            heard(&turns, "python.phantom_import (must fix)"),
            [0, 0, 1, 1, 1, 1, 1]
        );
        assert_eq!(heard(&turns, NOT_READY), [0, 0, 0, 0, 1, 1, 1]);
        let packet = turns[4].split(NOT_READY).last().unwrap();
        for part in [
            "made_up_taxes",
            "test_adds",
            "2 != 3",
            "reproduce: shipmoor sandbox run",
        ] {
            assert!(packet.contains(part), "{packet}");
        }
        assert_eq!(
            history(&project),
            ["edit sent_back", "stop sent_back", "stop recorded"]
        );
        assert_eq!(
            [project.read("tax.py"), project.read("price.py")],
            [MENDED, PRICE]
        );
    });
}

#[test]
fn claude_that_never_fixes_is_let_go_after_three_tries() {
    isolated(|| {
        let project = shop("block");
        let turns = converse(&project, "claude", claude_goes_wrong(&project));
        assert_eq!(heard(&turns, "try 3 of 3"), [0, 0, 0, 0, 0, 0, 1]);
        assert_eq!(
            history(&project)[1..],
            [
                "stop sent_back",
                "stop sent_back",
                "stop sent_back",
                "stop let_go"
            ]
        );
    });
}

#[test]
fn claude_hears_each_fault_once_in_feedback() {
    isolated(|| {
        let project = shop("feedback");
        let turns = converse(&project, "claude", claude_goes_wrong(&project));
        assert_eq!(
            heard(&turns, "python.phantom_import (must fix)"),
            [0, 0, 1, 1, 1]
        );
        assert_eq!(heard(&turns, NOT_READY), [0, 0, 0, 0, 1]);
    });
}

#[test]
fn claude_hears_nothing_in_observe_and_the_inbox_has_both_faults() {
    isolated(|| {
        let project = shop("observe");
        project.shipmoor(&["skills", "install", "claude"]).exits(0);
        let turns = converse(&project, "claude", claude_goes_wrong(&project));
        assert_eq!(heard(&turns, "Shipmoor"), [0; 4]);
        assert!(
            turns[0].contains("shipmoor-claim-check: Prove"),
            "the skills are offered"
        );
        project
            .shipmoor(&["harness", "inbox"])
            .prints("made_up_taxes")
            .prints("test_adds");
    });
}

#[test]
fn codex_is_sent_back_in_block_and_told_once_in_feedback() {
    isolated(|| {
        let shell = |cmd: &str| Reply::Tool("exec_command", json!({"cmd": cmd}));
        let patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: tax.py\n+import made_up_taxes\n*** End Patch\nEND";
        let wrong = vec![shell(patch), shell("sed -i s/sum/max/ price.py"), done()];
        let fixes = vec![shell(
            "echo 'RATE = 0.2' > tax.py; sed -i s/max/sum/ price.py",
        )];

        let project = shop("block");
        let turns = converse(&project, "codex", [wrong.clone(), fixes].concat());
        assert_eq!(
            heard(&turns, "python.phantom_import (must fix)"),
            [0, 1, 1, 1, 1]
        );
        assert_eq!(heard(&turns, "2 != 3"), [0, 0, 0, 1, 1]);
        assert_eq!(
            history(&project),
            ["edit sent_back", "stop sent_back", "stop recorded"]
        );

        let turns = converse(&shop("feedback"), "codex", wrong);
        assert_eq!(
            heard(&turns, "python.phantom_import (must fix)"),
            [0, 1, 1, 1]
        );
        assert_eq!(heard(&turns, NOT_READY), [0, 0, 0, 1]);
    });
}
