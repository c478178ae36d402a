//! Install, status and uninstall, and the files that the first release left with its users.

use super::*;
use crate::support::source;

#[test]
fn all_agents_are_installed_and_uninstalled_without_a_trace() {
    let project = shop("block");
    project.write(
        ".claude/settings.json",
        "\u{feff}{\r\n\t\"model\": \"opus\"\r\n}",
    );
    project.commit("Choose a model");
    fs::create_dir(project.root().join("docs")).unwrap();
    Run::of(
        project
            .command(&["harness", "install", "all"])
            .current_dir(project.root().join("docs")),
    )
    .exits(0)
    .warns("/hooks");
    project
        .shipmoor(&["harness", "install", "Claude"])
        .exits(0)
        .prints("already");
    project.shipmoor(&["harness", "uninstall", "all"]).exits(0);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert!(!project.root().join(".codex").exists());
}

#[test]
fn one_refused_file_leaves_all_as_they_are() {
    let project = shop("block");
    project.write(".cursor/hooks.json", "{ not json");
    project
        .shipmoor(&["harness", "install", "all"])
        .exits(2)
        .warns(".cursor/hooks.json")
        .warns("line 1");
    assert!(!project.root().join(".claude").exists());
    let status = project
        .shipmoor(&["harness", "status", "--json"])
        .exits(0)
        .json();
    assert!(
        status["agents"]["cursor"]["error"]
            .as_str()
            .unwrap()
            .contains("not JSON")
    );
}

#[test]
fn what_the_first_release_stored_still_opens() {
    let project = shop("observe");
    let agent = Conversation::start(&project, "claude-code", "one");
    let stored = |name| fs::read_to_string(source("tests/e2e/harness/stored").join(name)).unwrap();
    let state = state_folder(&project);
    project.write(".claude/settings.json", stored("settings.json"));
    project.write(
        state.join("receipts/claude-hooks.json"),
        stored("receipt.json"),
    );
    project.write(session_file(&project), stored("session.json"));
    for name in ["mode.json", "inbox.jsonl"] {
        project.write(state.join(name), stored(name));
    }

    project
        .shipmoor(&["harness", "status"])
        .prints("mode is block")
        .prints("claude  installed");
    assert_eq!(history(&project), ["edit sent_back", "stop sent_back"]);
    project
        .shipmoor(&["harness", "inbox"])
        .prints("made_up_taxes")
        .prints("BLOCKED")
        .prints("test_adds");
    project
        .shipmoor(&["harness", "uninstall", "claude"])
        .exits(0);
    assert_eq!(
        project.read(".claude/settings.json"),
        "{ \"model\": \"opus\" }\n"
    );
    project.write("tax.py", PHANTOM);
    agent.stop().exits(2).warns("try 2 of 3");
    project
        .shipmoor(&["harness", "inbox", "--clear"])
        .prints("empty");
}

#[test]
fn status_gives_a_work_tree_its_clones_mode_and_sees_hooks_that_are_turned_off() {
    let project = shop("block");
    project.shipmoor(&["harness", "install", "claude"]).exits(0);
    project.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": true}"#,
    );
    project
        .shipmoor(&["harness", "status"])
        .prints("turned off by");

    let linked = project.outside("linked");
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    Run::of(project.command(&["harness", "status"]).current_dir(linked)).prints("mode is block");
}
