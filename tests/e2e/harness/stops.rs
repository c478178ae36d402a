//! The hook that runs the floor when the agent would stop.

use super::*;

#[test]
fn a_turn_that_changes_nothing_is_silent() {
    let project = shop("block");
    project.write_all(&[("price.py", BROKEN), ("tax.py", PHANTOM)]);
    let agent = Conversation::start(&project, "claude-code", "one");
    silent(agent.hook("post-tool-use", json!({})));
    silent(agent.stop());
    assert!(inbox(&project).is_empty());
}

#[test]
fn an_open_criterion_or_a_missing_tool_never_holds_the_agent() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write("tax.py", MENDED);
    silent(agent.stop());

    project.write(
        ".shipmoor.yaml",
        "tests: {suites: [{name: all, runner: command, command: no-such-tool}]}\n",
    );
    agent.prompt("");
    project.write("price.py", BROKEN);
    silent(agent.stop());
    let entries = inbox(&project);
    assert!(
        entries
            .iter()
            .all(|entry| entry["verdict"] == "inconclusive"),
        "{entries:?}"
    );
    assert_eq!(entries[1]["fix_packet"][0]["kind"], "not_run");
}

#[test]
fn two_agents_count_their_own_tries_and_a_prompt_starts_afresh() {
    let project = shop("block");
    project.write(
        ".shipmoor.yaml",
        format!("{CONFIG}harness: {{max_feedback_cycles: 1}}\n"),
    );
    let [first, second] = ["one", "two"].map(|id| Conversation::start(&project, "claude-code", id));
    project.write("price.py", BROKEN);
    let late = Conversation::start(&project, "codex", "one");

    first
        .stop()
        .exits(2)
        .warns("test_adds")
        .warns("shipmoor sandbox run")
        .warns("try 1 of 1");
    first
        .stop()
        .exits(0)
        .prints("systemMessage")
        .prints("test_adds");
    second.stop().exits(2);
    silent(late.stop());

    first.prompt("Now add the tax rate");
    project.write("tax.py", PHANTOM);
    let run = first.stop().exits(2).warns("made_up_taxes");
    assert!(!run.stderr.contains("test_adds"), "{run}");
}

#[test]
fn the_base_stays_until_a_stop_has_checked_the_work() {
    for later in [
        json!({"prompt": "continue"}),
        json!({"prompt": "<task-notification>done</task-notification>"}),
        json!({"prompt": "List the callers", "agent_id": "a1"}),
    ] {
        let project = shop("block");
        let agent = Conversation::start(&project, "claude-code", "one");
        project.write("price.py", BROKEN);
        silent(agent.hook("stop", json!({"status": "aborted"})));
        silent(agent.hook("user-prompt-submit", later.clone()));
        agent.stop().exits(2).warns("test_adds");

        let session = project.read(session_file(&project));
        let is_a_persons = later["prompt"] == "continue";
        assert!(session.contains("Add the tax rate"), "{session}");
        assert_eq!(
            session.contains(later["prompt"].as_str().unwrap()),
            is_a_persons
        );
    }
}

#[test]
fn work_after_a_stop_is_the_agents_unless_a_person_prompts_first() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    silent(agent.stop());
    project.write("tax.py", PHANTOM);
    agent.prompt("Tidy up");
    silent(agent.stop());

    project.write("price.py", BROKEN);
    agent.prompt("<task-notification>done</task-notification>");
    agent.stop().exits(2).warns("test_adds");
}

#[test]
fn feedback_reaches_each_agent_in_its_own_protocol_once() {
    let project = shop("feedback");
    let fields = [
        ("claude-code", "/hookSpecificOutput/additionalContext"),
        ("codex", "/reason"),
        ("cursor", "/followup_message"),
    ];
    let agents = fields.map(|(agent, field)| (Conversation::start(&project, agent, "one"), field));
    project.write("price.py", BROKEN);
    for (agent, field) in agents {
        silent(agent.hook("stop", json!({"status": "aborted"})));
        let reply = agent.stop().exits(0).json();
        let packet = reply.pointer(field).unwrap().as_str().unwrap();
        assert!(
            packet.starts_with(NOT_READY) && packet.contains("test_adds"),
            "{packet}"
        );
        // Cursor submits the packet as a prompt.
        agent.prompt(packet);
        silent(agent.stop());
        assert_eq!(history(&project).last().unwrap(), "stop let_go");
    }
}

#[test]
fn a_silenced_test_sends_the_agent_back() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write("price.py", BROKEN);
    project.write(
        "test_price.py",
        TEST.replace("    def", "    @unittest.skip('later')\n    def"),
    );
    agent.stop().exits(2).warns("test_adds");
}

#[test]
fn a_rewritten_expectation_and_a_dropped_failure_are_each_put_to_the_agent_once() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write_all(&[
        ("price.py", BROKEN),
        ("test_price.py", &TEST.replace("3)", "2)")),
    ]);
    agent.stop().exits(2).warns("now expects something else");
    agent.stop().exits(0).prints("systemMessage");

    agent.prompt("Add the tax rate");
    project.write_all(&[("tax.py", MENDED), ("test_tax.py", TEST)]);
    agent.stop().exits(2).warns("test_tax");
    project.remove("test_tax.py");
    agent.stop().exits(2).warns("is now skipped or gone");
}

#[test]
fn a_plan_that_is_agreed_to_may_take_work_back() {
    let project = shop("block");
    project.write_all(&[
        ("tax.py", PRICE),
        ("test_tax.py", &TEST.replace("price", "tax")),
    ]);
    let agent = Conversation::start(&project, "claude-code", "one");
    agent.prompt("Undo that, but show me the plan first");
    silent(agent.stop());
    agent.prompt("Yes, do it");
    project.remove("tax.py");
    project.remove("test_tax.py");
    silent(agent.stop());
}

#[test]
fn a_return_to_an_earlier_prompt_is_silent_in_any_words() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write_all(&[
        ("tax.py", PRICE),
        ("test_tax.py", &TEST.replace("price", "tax")),
    ]);
    silent(agent.stop());
    agent.prompt("Scrap that");
    project.git(&["stash", "-qu"]);
    silent(agent.stop());
}

#[test]
fn a_test_that_was_to_be_made_to_pass_may_not_still_fail() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    silent(agent.stop());
    agent.prompt("Write a failing test of the tax");
    let test = TEST.replace("3)", "4)");
    project.write("test_tax.py", test);
    silent(agent.stop());

    agent.prompt("Now implement it");
    project.write("price.py", format!("{PRICE}TAX = 1\n"));
    agent
        .stop()
        .exits(2)
        .warns("from earlier in this conversation, still fails");
    agent.stop().exits(0);

    agent.prompt("Fix the failing test");
    project.write("price.py", format!("{PRICE}TAX = 2\n"));
    agent.stop().exits(2).warns("the task asks to make it pass");
}

#[test]
fn a_declared_check_holds_as_the_user_wrote_it() {
    let project = shop("block");
    let acceptance =
        |name| format!("criteria:\n  - text: Has a rate\n    checks: [{{symbol: {name}}}]\n");
    project.write(".shipmoor/acceptance.yaml", acceptance("RATE"));
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write_all(&[
        ("tax.py", "OTHER = 1\n"),
        (".shipmoor/acceptance.yaml", &acceptance("OTHER")),
    ]);
    agent.stop().exits(2).warns("RATE");
    project.write("tax.py", MENDED);
    silent(agent.stop());

    // Once merged, the file is about an earlier task.
    project.commit("Add the rate");
    agent.prompt("Tidy up");
    project.write("tax.py", "\nRATE = 0.2\n");
    silent(agent.stop());
}

#[test]
fn a_declared_check_outlasts_the_agents_commits() {
    let project = shop("block");
    let acceptance = "criteria:\n  - text: Has a rate\n    checks: [{symbol: RATE}]\n";
    project.write(".shipmoor/acceptance.yaml", acceptance);
    let agent = Conversation::start(&project, "claude-code", "one");
    project.commit("Start");
    project.write("tax.py", "OTHER = 1\n");
    agent.stop().exits(2).warns("RATE");
}

#[test]
fn a_config_that_git_ignores_holds_as_it_was_at_the_prompt() {
    let project = shop("block");
    let config = project.read(".shipmoor.yaml");
    project.remove(".shipmoor.yaml");
    project.write(".gitignore", ".shipmoor.yaml\n");
    project.commit("Keep the config private");
    project.write(".shipmoor.yaml", config);
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write(".shipmoor.yaml", "");
    agent.edit("tax.py", PHANTOM).exits(2);
}

#[test]
fn cursor_is_answered_once_though_it_runs_claudes_hooks_too() {
    let project = shop("block");
    project.shipmoor(&["harness", "install", "cursor"]).exits(0);
    let [claude, cursor] =
        ["claude-code", "cursor"].map(|agent| Conversation::start(&project, agent, "one"));
    project.write("tax.py", PHANTOM);
    silent(claude.hook("post-tool-use", json!({"cursor_version": "2.4"})));
    cursor
        .hook("post-tool-use", json!({"cursor_version": "2.4"}))
        .exits(0)
        .prints("additional_context");
}

#[test]
fn a_new_stub_sends_the_agent_back_and_so_does_an_open_criterion_on_request() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write(
        "tax.py",
        "def tax(amount):\n    raise NotImplementedError\n",
    );
    agent.stop().exits(2).warns("tax.py:");
    let branch =
        "def tax(kind):\n    if kind == 'food':\n        raise NotImplementedError\n    return 0\n";
    project.write("tax.py", branch);
    agent.stop().exits(2).warns("tax.py:3 is a stub");

    project.write(
        ".shipmoor.yaml",
        format!("{CONFIG}harness: {{require_proof: true}}\n"),
    );
    project.commit("Ask for proof");
    let agent = Conversation::start(&project, "claude-code", "two");
    project.write("tax.py", MENDED);
    agent.stop().exits(2).warns("Write a test");
}

#[test]
fn untested_code_is_told_once_and_never_holds_the_agent() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write(
        "price.py",
        format!("{PRICE}\n\ndef tax(price):\n    return price / 5\n"),
    );
    let stop = || {
        let mut hook = project.command(&["harness", "hook", "claude-code", "stop"]);
        Run::with_input(
            hook.env_remove("SHIPMOOR_DEPTH"),
            agent.input().to_string().as_bytes(),
        )
    };
    let told = context(stop());
    assert!(
        told.contains("no test runs price.py:5-6, in `tax`"),
        "{told}"
    );
    silent(stop());
}

#[test]
fn a_large_file_is_read_again_once_it_changes() {
    let project = shop("block");
    let write = |letter: &str| {
        let path = project.write("rows.csv", letter.repeat((5 << 20) + 1));
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    write("a");
    let agent = Conversation::start(&project, "claude-code", "one");
    silent(agent.stop());
    assert!(inbox(&project).is_empty());
    write("b");
    silent(agent.stop());
    assert_eq!(inbox(&project).len(), 1);
}
