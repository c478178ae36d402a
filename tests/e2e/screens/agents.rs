//! The judge, the review and the hooks, with agents that have no model.

use serde_json::json;

use super::*;
use crate::support::source;

/// Puts a script on the project's PATH that prints `answer`, whatever it is asked.
fn agent(project: &Project, name: &str, answer: &serde_json::Value) {
    let script = format!("#!/bin/sh\ncat >/dev/null\ncat <<'END'\n{answer}\nEND\n");
    project.write_script(project.outside("bin").join(name), &script);
}

#[test]
fn the_judge_blocks_or_fails() {
    let project = discounted();
    let judge = fs::read_to_string(source("examples/agents/judge.py")).unwrap();
    project.write_script(project.outside("bin/judge.py"), &judge);
    let check = "shipmoor claim-check --intent-prompt 'Call `refund` when a payment fails'";
    let mut terminal = Terminal::new(&project);
    terminal.run(1, &format!("{check} --agent judge.py"));
    terminal.run(4, &format!("{check} --agent no-such-agent"));
    terminal.assert_snapshot("judge");
}

#[test]
fn a_review_is_trusted_run_and_verified() {
    let project = discounted();
    let comment = json!({
        "content": "The task asks for 10%, and this takes off 10.",
        "existing_code": "return amount - 10 if amount >= 100 else amount",
        "suggestion_code": "return amount * 0.9 if amount >= 100 else amount",
        "reproduce": "echo 200 gives 190; ! grep -q 'amount - 10' shop.py",
    });
    let calls = json!([
        {"name": "code_comment", "arguments": {"comments": [comment]}},
        {"name": "task_done"},
    ]);
    let message = json!({"tool_calls": calls});
    agent(
        &project,
        "reviewer",
        &json!({"choices": [{"message": message}]}),
    );
    agent(&project, "chatty", &json!("Looks good"));
    project.write(".shipmoor.yaml", "review: {agent: reviewer}\n");
    project.git(&["add", ".shipmoor.yaml"]);
    project.git(&["commit", "-qm", "Name a reviewer"]);

    let mut terminal = Terminal::new(&project);
    terminal.run(2, "shipmoor review");
    terminal.run(0, "shipmoor trust");
    terminal.run(0, "shipmoor review shop.py --verify");
    terminal.run(3, "shipmoor review shop.py --agent chatty");
    terminal.run(0, "shipmoor trust --revoke");
    terminal.assert_snapshot("review");
}

#[test]
fn the_hooks_are_installed_called_and_removed() {
    let project = discounted();
    let hook = |event| format!("echo '{{}}' | shipmoor harness hook claude-code {event}");
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor harness install all");
    terminal.run(0, "shipmoor harness mode block");
    terminal.run(0, "shipmoor harness status");
    terminal.run(0, &hook("user-prompt-submit"));
    project.write("tax.py", "import made_up\n");
    terminal.run(2, &hook("post-tool-use"));
    project.write("tax.py", "");
    project.write("shop.py", SHOP);
    terminal.run(2, &hook("stop"));
    terminal.run(
        0,
        "shipmoor harness inbox | sed -E 's/[0-9]+ minutes? ago/just now/'",
    );
    terminal.run(0, "shipmoor harness watch --once");
    terminal.run(0, "shipmoor harness uninstall all");
    terminal.assert_snapshot("harness");
}

#[test]
fn skills_are_installed_listed_and_removed() {
    let project = Project::without_git();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor skills install claude");
    terminal.run(
        0,
        "echo Lint too. >> .claude/skills/shipmoor-review/SKILL.md",
    );
    terminal.run(0, "shipmoor skills list");
    terminal.run(0, "shipmoor skills uninstall claude");
    terminal.assert_snapshot("skills");
}
