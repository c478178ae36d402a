//! Whatever goes wrong on our side, the agent goes on and the prompt is kept.

use std::io::Write;
use std::process::Stdio;

use super::*;
use crate::support::{SHIPMOOR, tool};

const EVENTS: [&str; 3] = ["user-prompt-submit", "post-tool-use", "stop"];

#[track_caller]
fn lets_go(run: Run, cause: &str) {
    assert_eq!(run.exits(0).warns(cause).stdout, "");
}

#[test]
fn bad_input_and_bad_arguments_hold_nobody() {
    let project = shop("block");
    project.write("tax.py", PHANTOM);
    for event in EVENTS {
        let hook = |input| {
            Run::with_input(
                &mut project.command(&["harness", "hook", "codex", event]),
                input,
            )
        };
        for input in [&b""[..], b"{\"cwd\": ", b"[]", b"null", b"\xff\x00\xfe"] {
            lets_go(hook(input), "not an agent's JSON");
        }
        silent(hook(br#"{"cwd": "/no/such/folder"}"#));
        silent(hook(json!({"cwd": project.home()}).to_string().as_bytes()));
    }
    for args in [
        &["claude-code"][..],
        &["emacs", "stop"],
        &["codex", "stop", "--new-flag"],
        &["aider", "stop"],
    ] {
        lets_go(
            Run::of(project.command(&["harness", "hook"]).args(args)),
            "error",
        );
    }
}

#[test]
fn a_bad_config_is_one_entry_in_the_inbox() {
    let project = shop("block");
    project.write(".shipmoor.yaml", "harnes: {}\n");
    let agent = Conversation::start(&project, "claude-code", "one");
    lets_go(agent.edit("tax.py", PHANTOM), "harnes");
    lets_go(agent.stop(), "harnes");
    assert_eq!(history(&project), ["error recorded"]);
}

#[test]
fn with_nowhere_to_count_tries_nobody_is_sent_back() {
    let project = shop("block");
    project.write("tax.py", PHANTOM);
    let home = project.home();
    for event in EVENTS {
        let hook = ["harness", "hook", "codex", event];
        lets_go(
            Run::with_input(project.command(&hook).env_remove("HOME"), b"{}"),
            "HOME is not set",
        );
        let mut read_only = project.program(tool("bwrap"));
        read_only
            .args(["--dev-bind", "/", "/", "--ro-bind"])
            .args([&home, &home])
            .arg(SHIPMOOR)
            .args(hook);
        lets_go(
            Run::with_input(&mut read_only, b"{}"),
            "Read-only file system",
        );
    }
}

#[test]
fn damaged_state_falls_back_to_the_last_commit() {
    let project = shop("feedback");
    let agent = Conversation::start(&project, "claude-code", "one");
    let (state, session) = (state_folder(&project), session_file(&project));
    let whole = project.read(&session);
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..8 {
        let damaged = match round % 4 {
            0 => whole.as_bytes()[..random.usize(..whole.len() - 2)].to_vec(),
            1 => (0..200).map(|_| random.u8(..)).collect(),
            2 => whole.replace(".v1", ".v9").into_bytes(),
            _ => whole
                .replace(&project.git(&["rev-parse", "HEAD^{tree}"]), &"1".repeat(40))
                .into_bytes(),
        };
        for file in [
            &session,
            &state.join("mode.json"),
            &state.join("inbox.jsonl"),
        ] {
            project.write(file, &damaged);
        }
        assert!(
            context(agent.edit("tax.py", PHANTOM)).contains("made_up_taxes"),
            "round {round}"
        );
        assert_eq!(history(&project), ["edit told"]);
    }
    project
        .shipmoor(&["harness", "inbox"])
        .exits(0)
        .warns("1 damaged line");
}

#[test]
fn a_reader_that_left_is_no_error() {
    let project = shop("feedback");
    project.write("tax.py", PHANTOM);
    for args in [
        &["hook", "codex", "post-tool-use"][..],
        &["inbox"],
        &["status"],
        &["watch"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.command(&["harness"]);
        command
            .args(args)
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer);
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"{}").ok();
        assert_eq!(child.wait().unwrap().code(), Some(0), "{args:?}");
    }
}

#[test]
fn hooks_that_run_at_once_report_a_finding_once() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write("tax.py", PHANTOM);
    let mut codes = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| agent.hook("post-tool-use", json!({})).code))
            .map(|hook| hook.join().unwrap())
    });
    codes.sort_unstable();
    assert_eq!(codes, [0, 0, 0, 2]);
}
