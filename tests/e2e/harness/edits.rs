//! The hook that follows each tool.

use super::*;

#[test]
fn each_mode_answers_a_new_finding_once() {
    let project = shop("observe");
    project.write("mine.py", "import the_users_own_mistake\n");
    let agent = Conversation::start(&project, "claude-code", "one");
    silent(agent.edit("tax.py", PHANTOM));

    project.shipmoor(&["harness", "mode", "feedback"]);
    insta::assert_snapshot!(context(agent.edit("tax.py", PHANTOM)), @r#"
    Shipmoor scanned your edits. They are saved, and what is marked "must fix" would fail the check.

    tax.py:1 python.phantom_import (must fix): `made_up_taxes` is not a declared dependency, a module of this project or part of the standard library.
      code: import made_up_taxes
      fix: Use what the project already depends on. If the package is real and needed, declare it in the manifest.
    "#);
    silent(agent.edit("tax.py", &format!("\n\n{PHANTOM}")));

    project.shipmoor(&["harness", "mode", "block"]);
    agent
        .edit("tax.py", PHANTOM)
        .exits(2)
        .warns("tax.py:1 python.phantom_import");
    assert!(context(agent.edit("stub.py", "def refund():\n    pass\n")).contains("empty_body"));
    silent(agent.edit("other.py", MENDED));
    assert_eq!(
        history(&project),
        ["edit recorded", "edit told", "edit sent_back", "edit told"]
    );
}

#[test]
fn a_file_that_does_not_parse_is_reported_and_gates_once_it_does() {
    let project = shop("block");
    let agent = Conversation::start(&project, "codex", "one");
    assert!(
        context(agent.edit("tax.py", &format!("{PHANTOM}def (:\n")))
            .contains("syntax error near line 4")
    );
    agent.edit("tax.py", PHANTOM).exits(2);
}

#[test]
fn a_review_rides_along_and_never_gates() {
    for mode in ["observe", "feedback", "block"] {
        let project = shop(mode);
        let agent = Conversation::start(&project, "claude-code", "one");
        save_review(&project);
        let run = agent.edit("tax.py", MENDED).exits(0);
        assert_eq!(
            run.stdout.contains("Round the total."),
            mode != "observe",
            "{run}"
        );
        assert_eq!(inbox(&project)[0]["findings"][0]["category"], "code_review");
        silent(agent.stop());
        let event = project
            .shipmoor(&["harness", "watch", "--once"])
            .exits(0)
            .json();
        assert_eq!(
            (&event["exit_code"], &event["findings_summary"]["total"]),
            (&json!(0), &json!(1))
        );
    }
}

#[test]
fn the_agent_cannot_loosen_its_own_check() {
    let project = shop("block");
    project
        .shipmoor(&["harness", "mode", "--reset"])
        .prints("feedback");
    project.write(".shipmoor.yaml", "harness: {mode: block}\n");
    project.commit("Hold agents");
    let agent = Conversation::start(&project, "claude-code", "one");
    silent(agent.edit(
        ".shipmoor.yaml",
        "harness: {mode: observe}\nignore: ['*']\n",
    ));
    let agent = Conversation::start(&project, "claude-code", "a later one");
    project.write("tax.py", PHANTOM);
    project.commit("Hide it in a commit");
    agent.hook("post-tool-use", json!({})).exits(2);
}

#[test]
fn what_a_checkout_or_a_merge_brings_is_not_the_agents() {
    let project = shop("block");
    project.git(&["checkout", "-q", "-b", "theirs"]);
    project.write("tax.py", PHANTOM);
    project.git(&["add", "-A"]);
    let mut commit = project.program("git");
    commit.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-qm",
        "Tax",
    ]);
    Run::of(commit.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")).exits(0);
    for arrival in [
        &["checkout", "-q", "theirs"][..],
        &["merge", "-q", "--no-ff", "-m", "Merge", "theirs"],
    ] {
        project.git(&["checkout", "-q", "main"]);
        let agent = Conversation::start(&project, "claude-code", "one");
        project.git(arrival);
        silent(agent.stop());
        let run = agent.edit("mine.py", "import also_made_up\n").exits(2);
        assert!(!run.stderr.contains("made_up_taxes"), "{run}");
        project.remove("mine.py");
        silent(agent.edit("tax.py", &format!("{PHANTOM}\nLIMIT = 1\n")));
        project.git(&["checkout", "-q", "tax.py"]);
    }
}

#[test]
fn the_users_stash_is_not_the_agents_even_beside_a_later_edit() {
    let project = shop("block");
    project.write_all(&[
        ("price.py", &*format!("import made_up\n{PRICE}")),
        ("tax.py", PHANTOM),
    ]);
    project.git(&[
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "stash",
        "-qu",
    ]);
    project.write("price.py", format!("{PRICE}\n\nLIMIT = 1\n"));
    project.commit("Add a limit");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.git(&["stash", "pop", "-q"]);
    silent(agent.stop());
}

#[test]
fn a_shell_that_wanders_off_leaves_the_turn_where_it_began() {
    let project = shop("block");
    let agent = Conversation::start(&project, "claude-code", "one");
    project.write("tax.py", PHANTOM);
    let mut command = project.command(&["harness", "hook", agent.agent, "post-tool-use"]);
    let input = json!({"session_id": agent.id, "cwd": project.home()}).to_string();
    Run::with_input(
        command.env("CLAUDE_PROJECT_DIR", project.root()),
        input.as_bytes(),
    )
    .exits(2);
}

#[test]
fn a_flood_of_findings_fits_in_the_context_and_no_secret_is_kept() {
    let project = shop("feedback");
    let token = format!(
        "ghp_{}",
        std::iter::repeat_with(fastrand::alphanumeric)
            .take(36)
            .collect::<String>()
    );
    let agent = Conversation::start(&project, "claude-code", "one");
    agent.prompt(&format!("Use the token {token}"));
    let imports: String = (0..300).map(|n| format!("import made_up_{n}\n")).collect();
    let text = context(agent.edit(
        "tax.py",
        &format!("TOKEN = '{token}'  # \x1b[2J\n{imports}"),
    ));
    assert!(
        text.len() < 9_000 && text.contains("generic.secret") && text.contains("more: run"),
        "{text}"
    );
    let kept = [
        session_file(&project),
        state_folder(&project).join("inbox.jsonl"),
    ]
    .map(|path| project.read(path));
    assert!(!format!("{text}{kept:?}").contains(&token) && !text.contains('\x1b'));
}

#[test]
fn aider_hears_of_an_edit_whether_or_not_it_has_committed_it() {
    for (mode, codes) in [
        ("observe", [0, 0, 0, 0]),
        ("feedback", [1, 0, 0, 0]),
        ("block", [2, 2, 2, 0]),
    ] {
        let project = shop(mode);
        let lint = |file| project.shipmoor(&["harness", "hook", "aider", "post-tool-use", file]);
        for (round, code) in codes.into_iter().enumerate() {
            project.write("tax.py", format!("{PHANTOM}ROUND = {round}\n"));
            if mode != "feedback" || round > 1 {
                project.commit("Edit");
            }
            let run = lint("tax.py").exits(code);
            assert_eq!(
                format!("{run}").contains("made_up_taxes"),
                code != 0,
                "{mode}: {run}"
            );
            silent(lint("price.py"));
        }
    }
}
