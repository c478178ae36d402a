//! What a model is never shown, and what a repository's config cannot run, under default settings.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use super::confinement::{expecting, with_fake_claude};
use super::*;

#[test]
fn withheld_files_reach_neither_the_judge_nor_the_review_and_cannot_block() {
    let project = project(&[
        (".shipmoor.yaml", &format!("{CONFIG}ignore: [private/]\n")),
        (".gitattributes", "vault.* filter=crypt\n"),
    ]);
    let withheld = [".env.production", "private/a.py", "vault.yaml"];
    project.write_all(&withheld.map(|path| (path, "customer: canary\n")));
    // Dropping the rule in the same change releases nothing.
    project.write(".gitattributes", "");
    let log = project.write(project.outside("log/prompts"), "");
    let logging = format!("printf %s \"$prompt\" >> {}", log.display());
    let folder = log.parent().unwrap().to_str().unwrap();

    let judge = agent(
        &project,
        &logging,
        &divergence("file", "path", "vault.yaml"),
    );
    check(&project, &["--agent", &judge, "--agent-write", folder]).exits(4);
    let prompts = project.read(&log);
    assert!(prompts.contains("withheld: it is under a git filter") && !prompts.contains("canary"));

    fs::write(&log, "").unwrap();
    let call = |name, arguments| json!({"function": {"name": name, "arguments": arguments}});
    let mut calls = vec![
        call("code_search", json!({"search_text": "customer"})),
        call("file_read_diff", json!({"path_array": withheld})),
    ];
    calls.extend(withheld.map(|path| call("file_read", json!({"file_path": path}))));
    let answer = json!({"choices": [{"message": {"tool_calls": calls}}]});
    let script = format!("#!/bin/sh\nprompt=$(cat)\n{logging}\necho '{answer}'\n");
    let reviewer = project.write_script(project.outside("reviewer"), &script);
    let flags = [
        "--agent",
        reviewer.to_str().unwrap(),
        "--agent-write",
        folder,
    ];
    project
        .shipmoor(&[&["review", "--max-turns", "2"], &flags[..]].concat())
        .exits(0);
    let prompts = project.read(&log);
    assert!(prompts.contains("withheld: it holds credentials") && !prompts.contains("canary"));

    fs::write(&log, "").unwrap();
    Run::of(
        project
            .command(&["review"])
            .args(flags)
            .env("SHIPMOOR_OFFLINE", "1"),
    )
    .exits(2)
    .warns("SHIPMOOR_OFFLINE");
    assert_eq!(project.read(&log), "");
}

#[test]
fn a_preset_with_flags_is_still_the_preset() {
    let config = format!("{CONFIG}agent: {{env: [GATEWAY_*], model: haiku}}\n");
    let project = project(&[(".shipmoor.yaml", &config)]);
    for (flags, model) in [
        (&["--agent", "claude --model opus"][..], "opus"),
        (
            &["--agent", "claude --model opus", "--model", "sonnet"],
            "sonnet",
        ),
        (&["--agent", "claude"], "haiku"),
    ] {
        let has_flags = format!(r#"echo "$*" | grep -e "^--model {model} -p .*--tools""#);
        let prelude = expecting(
            &[&has_flags, "test $GATEWAY_ID = 7"],
            &["env | grep canary"],
        );
        let mut command = command(&project, flags);
        command.envs([("GATEWAY_ID", "7"), ("OTHER", "canary")]);
        let run = Run::of(with_fake_claude(&project, &mut command, &prelude)).exits(1);
        assert_eq!(run.json()["sandbox"]["agent_network"], "allowlist");
    }
}

#[test]
fn a_config_s_command_runs_only_while_it_and_its_script_are_trusted() {
    let project = project(&[
        (
            ".shipmoor.yaml",
            &format!("{CONFIG}review: {{agent: sh judge.sh}}\n"),
        ),
        ("judge.sh", &script("", &in_file())),
    ]);
    check(&project, &[]).exits(4).prints("run `shipmoor trust`");
    project
        .shipmoor(&["review"])
        .exits(2)
        .warns("run `shipmoor trust`");
    project
        .shipmoor(&["trust"])
        .exits(0)
        .prints("review.agent: `sh judge.sh`, with this version of judge.sh");
    check(&project, &[]).exits(1);

    project.write("judge.sh", script("# edited", &in_file()));
    project.git(&["add", "judge.sh"]);
    project.git(&["commit", "-qm", "Edit the judge"]);
    check(&project, &[]).exits(4).prints("shipmoor trust");
    project.shipmoor(&["trust"]).exits(0);
    project
        .shipmoor(&["trust", "--revoke"])
        .prints("No longer allowed");
    project
        .shipmoor(&["trust", "--list"])
        .prints("Nothing is allowed");
}

#[test]
fn a_killed_check_leaves_no_copy_of_the_login() {
    let project = project(&[]);
    let login = project.write(project.home().join(".claude/.credentials.json"), "{}");
    let has_copy = || {
        let mut entries = fs::read_dir(login.parent().unwrap()).unwrap().flatten();
        entries.any(|entry| entry.path().join(".credentials.json").exists())
    };
    let mut command = command(&project, &["--agent", "claude"]);
    let mut child = with_fake_claude(&project, &mut command, "sleep 600")
        .env("SHIPMOOR_SANDBOX", "landlock")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while !has_copy() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().unwrap();
    // Stderr closes once the copy is gone.
    child.wait_with_output().unwrap();
    assert!(!has_copy());
    assert_eq!(project.read(login), "{}");
}
