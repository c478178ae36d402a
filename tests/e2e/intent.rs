//! Where the intent is found. How text is split is tested in the library.

use serde_json::{Value, json};

use crate::support::{Project, Run};

const ACCEPTANCE: &str =
    "criteria: [{id: own, text: Refund, checks: [{command: test -e refund}]}]\n";

/// A branch with no commits of its own yet.
fn project() -> Project {
    let config = "tests:\n  suites: [{name: all, runner: command, command: 'true'}]\n";
    let template = "Say what you did here.\n## Requirements\n- [ ] The changelog is updated\n";
    let project = Project::with(&[
        (".shipmoor.yaml", config),
        (".github/pull_request_template.md", template),
    ]);
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.write("refund", "");
    project
}

fn check(project: &Project, flags: &[&str]) -> Run {
    project.shipmoor(&[&["claim-check", "--json"], flags].concat())
}

fn texts(report: &Value) -> Vec<&str> {
    report["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .map(|criterion| criterion["text"].as_str().unwrap())
        .collect()
}

#[test]
fn no_intent_is_one_message_and_exit_2() {
    let project = project();
    let blank = project.write(
        project.outside("blank.md"),
        "<!-- Describe the task -->\r\n- [ ] \r\n",
    );
    check(&project, &[])
        .exits(2)
        .warns("nothing says what this change is meant to do");
    for flags in [
        ["--intent", " "],
        ["--intent-prompt", ""],
        ["--intent-file", blank.to_str().unwrap()],
    ] {
        let run = check(&project, &flags).exits(2).warns("is empty");
        assert_eq!(
            (run.stdout.as_str(), run.stderr.matches("error:").count()),
            ("", 1),
            "{run}"
        );
    }
}

#[test]
fn a_ticket_reads_the_same_however_it_was_saved() {
    let project = project();
    let ticket = "# Rückzahlung\n\n- [ ] Refund it\n- [ ] Mail them\n";
    let windows = format!("\u{feff}{}", ticket.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let read = |bytes: &[u8]| {
        let path = project.write(project.outside("ticket.md"), bytes);
        check(&project, &["--intent-file", path.to_str().unwrap()])
    };
    let clean = read(ticket.as_bytes()).exits(4).json();
    assert_eq!(
        (texts(&clean), &clean["intent"]["confidence"]),
        (vec!["Refund it", "Mail them"], &json!("high"))
    );
    assert_eq!(read(windows.as_bytes()).json()["intent"], clean["intent"]);
    assert_eq!(read(&utf16).json()["intent"], clean["intent"]);
    read(b"PK\x03\x04\0\0").exits(2).warns("not plain text");
    read(ACCEPTANCE.as_bytes()).exits(2).warns("--acceptance");
    read(&vec![b'a'; (1 << 20) + 1]).exits(2).warns("1 MiB");
}

#[test]
fn each_commit_that_claims_something_is_a_criterion() {
    let project = project();
    project.commit("Add refunds\n\n- in a new file\n\nSigned-off-by: A <a@example.invalid>");
    for subject in [
        "fixup! Add refunds",
        "docs: explain refunds",
        "Address review comments",
    ] {
        project.commit(subject);
    }
    let report = check(&project, &["--check", "test -e refund"])
        .exits(0)
        .warns("3 commits of tidying")
        .json();
    assert_eq!(texts(&report), ["Add refunds\n\n- in a new file"]);

    project.commit("Mail a receipt");
    assert_eq!(
        texts(&check(&project, &[]).exits(4).json())[1],
        "Mail a receipt"
    );
    check(&project, &["--check", "test -e refund"])
        .exits(2)
        .warns("one requirement");
}

#[test]
fn a_commit_that_the_branch_reverts_claims_nothing() {
    let project = project();
    project.commit("Add refunds");
    project.write("voucher", "ten");
    project.commit("Add vouchers");
    project.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(texts(&check(&project, &[]).json()), ["Add refunds"]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    let report = check(&project, &[]).json();
    assert_eq!(texts(&report), ["Add refunds", "Add vouchers"]);
}

#[test]
fn a_docs_commit_does_not_vouch_for_unnamed_work() {
    let project = project();
    project.commit("docs: explain refunds");
    check(&project, &[]).exits(0);
    check(&project, &["--kind", "feature"]).exits(4);
    project.commit("wip");
    check(&project, &[]).exits(4);
    check(&project, &["--kind", "refactor"]).exits(0);
}

#[test]
fn the_default_files_count_only_if_this_change_wrote_them() {
    let project = project();
    let source = |flags| check(&project, flags).json()["intent"]["sources"][0].clone();
    project.write(".shipmoor/intent.txt", "Refund failed payments\r\n");
    assert_eq!(source(&[]), ".shipmoor/intent.txt");
    project.write(".shipmoor/acceptance.yaml", ACCEPTANCE);
    assert_eq!(source(&[]), ".shipmoor/acceptance.yaml");
    project.commit("Add refunds");
    project.write("other", "");
    check(&project, &["--changed"]).exits(2);
}

#[test]
fn only_a_person_can_vouch_for_the_changes_own_acceptance_file() {
    let project = project();
    project.write(".shipmoor/acceptance.yaml", ACCEPTANCE);
    let outside = project.write(project.outside("acceptance.yaml"), ACCEPTANCE);
    std::os::unix::fs::symlink(project.outside(""), project.root().join("link")).unwrap();
    let result = |file: Option<&str>, ci| {
        let mut command = project.command(&["claim-check", "--json"]);
        command
            .env("CI", ci)
            .args(file.map(|file| format!("--acceptance={file}")));
        Run::of(&mut command).exits(0).json()["criteria"][0]["result"].clone()
    };
    assert_eq!(result(None, ""), "supported");
    assert_eq!(result(Some(".shipmoor/acceptance.yaml"), ""), "proven");
    assert_eq!(
        result(Some("./.shipmoor/acceptance.yaml"), "true"),
        "supported"
    );
    assert_eq!(result(Some("link/acceptance.yaml"), "true"), "supported");
    assert_eq!(result(outside.to_str(), "true"), "proven");
}

#[test]
fn a_pull_request_is_read_without_its_template() {
    let project = project();
    let (base, head) = (project.git(&["rev-parse", "main"]), project.commit("wip"));
    let read = |body: Value| {
        let request = json!({"title": "Add refunds", "body": body, "base": {"sha": base}, "head": {"sha": head}});
        let event = project.write(
            project.outside("event.json"),
            json!({"pull_request": request}).to_string(),
        );
        Run::of(
            project
                .command(&["claim-check", "--json"])
                .env("GITHUB_EVENT_PATH", event),
        )
        .json()
    };
    let template =
        "Say what you did here.\r\n## Requirements\r\n- [x] The changelog is updated\r\n";
    assert_eq!(read(Value::Null)["intent"]["confidence"], "low");
    assert_eq!(texts(&read(template.into())), ["Add refunds"]);
    assert_eq!(
        texts(&read(
            format!("{template}- [x] Refund it\r\n- [ ] Mail them").into()
        )),
        ["Refund it", "Mail them"]
    );
}
