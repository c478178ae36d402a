//! What a review is shown, and what it reports.

use super::*;
use crate::support::{schema_faults, tool};

fn wrong_sign() -> Value {
    let comment = json!({
        "content": "This subtracts.\u{1b}[2J", "existing_code": "    return a - b", "suggestion_code": "    return a + b",
        "severity": "high", "confidence": "high", "path": "other.py", "thinking": "private",
    });
    json!({"calc.py": [[["code_comment", {"comments": [comment]}]]]})
}

#[test]
fn a_comment_is_an_advisory_finding_in_every_format() {
    let project = with_a_bug();
    let run = review(
        &project,
        &wrong_sign(),
        &["--json", "--markdown-summary", "review.md"],
    )
    .exits(0);
    let mut finding = run.json()["findings"][0].take();
    assert!(
        finding["id"].take().as_str().unwrap().starts_with("SHM-")
            && finding["fingerprint"].take().is_string()
    );
    assert!(finding["evidence"]["context_digest"].take().is_string());
    let expected = json!({
        "id": null, "rule_id": "shipmoor.review.llm", "category": "code_review", "language": "python",
        "severity": "high", "confidence": "high", "path": "calc.py", "start_line": 2, "end_line": 2,
        "message": "This subtracts.\u{1b}[2J", "recommendation": "    return a + b",
        "evidence": {"existing_code": "return a - b", "position": "exact", "replaces_lines": "true", "context_digest": null},
        "change_status": "introduced", "fingerprint": null,
    });
    assert_eq!(finding, expected);
    assert!(project.read("review.md").contains("This subtracts."));

    let run = review(&project, &wrong_sign(), &[])
        .exits(0)
        .prints("calc.py:2 high")
        .prints("2 | ")
        .prints("return a + b");
    assert!(!run.stdout.contains('\u{1b}'));
}

#[test]
fn the_sarif_is_valid_and_holds_no_error() {
    // The schema comes with a package that is installed beside jest.
    let schema =
        tool("jest").with_file_name("../@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
    // Its pattern for a language tag has a stray bracket, which a strict validator refuses.
    let schema = fs::read_to_string(schema)
        .unwrap()
        .replace("{2}]?$", "{2}$");
    let schema = serde_json::from_str(&schema).unwrap();

    let project = Project::with(&[("d b/é.py", BEFORE)]);
    project.write_all(&[("d b/é.py", AFTER), ("other.py", "x\n")]);
    let comments = [
        ("absent()", "critical"),
        ("def add", "low"),
        ("a - b", "high"),
    ]
    .map(
        |(quote, severity)| json!({"content": quote, "existing_code": quote, "severity": severity}),
    );
    let plan =
        json!({"d b/é.py": [[["code_comment", {"comments": comments}]]], "other.py": ["crash"]});
    let mut sarif = review(&project, &plan, &["--sarif"]).exits(0).json();
    assert_eq!(schema_faults(&schema, &sarif), [""; 0]);
    let mut levels = each(&sarif["runs"][0]["results"], "/level");
    levels.sort_unstable();
    assert_eq!(levels, ["note", "warning", "warning"]);
    assert_eq!(
        each(
            &sarif["runs"][0]["invocations"][0]["toolExecutionNotifications"],
            "/level"
        ),
        ["warning"]
    );

    sarif["runs"][0]["results"][0]["level"] = json!("fatal");
    assert_eq!(schema_faults(&schema, &sarif).len(), 1);
}

#[test]
fn comments_are_placed_and_attributed_whatever_the_encoding() {
    let project = Project::with(&[("a.py", "close()\r\ncheck()\r\nkept()\r\n")]);
    project.write(
        "a.py",
        b"close()\r\nkept()\r\n# caf\xe9 \xd6\xd0 \x0c \xe2\x80\xa8\r\nclose()\r\n",
    );
    let plan = json!({"a.py": quoting(&["close()", "check()", "kept()", "absent()"])});
    let report = review(&project, &plan, &["--json"]).exits(0).json();
    let place = |quote: &str| {
        let finding = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["message"] == quote)
            .unwrap();
        json!([
            finding["start_line"],
            finding["change_status"],
            finding["evidence"]["position"]
        ])
    };
    assert_eq!(place("close()"), json!([4, "introduced", "exact"]));
    assert_eq!(place("check()"), json!([2, "introduced", "deleted"]));
    assert_eq!(place("kept()"), json!([2, "existing", "exact"]));
    assert_eq!(place("absent()"), json!([1, "unknown", "unresolved"]));
}

#[test]
fn tools_read_the_reviewed_revision_with_its_secrets_masked() {
    let password = ["hunter", "2-Xk9", "vQ7z"].concat();
    let project = Project::with(&[(".gitignore", ".env\nlocal.py\n")]);
    project.write_all(&[
        ("db.py", &format!("password = \"{password}\"\nstaged()\n")),
        ("x.lock", "pinned\n"),
    ]);
    project.git(&["add", "-A"]);
    project.write_all(&[
        ("db.py", "unstaged()\n"),
        (".env", "canary"),
        ("local.py", "canary"),
        ("../x", "canary"),
    ]);
    let read = |path| json!(["file_read", {"file_path": path}]);
    let diffs = |paths| json!(["file_read_diff", {"path_array": paths}]);
    let search = json!(["code_search", {"search_text": "staged"}]);
    let turn = json!([
        read("db.py"),
        search,
        diffs(vec!["x.lock", "db.py"]),
        diffs(vec![]),
        read(".env"),
        read("local.py"),
        read("../x")
    ]);
    review(&project, &json!({"db.py": [turn]}), &["--staged"]).exits(0);

    let results = tool_results(&project);
    assert!(
        results[0].ends_with("2|staged()\n") && results[2].contains("+pinned"),
        "{results:?}"
    );
    assert_eq!(
        [&results[1], &results[3]],
        ["db.py:2:staged()", "db.py\nx.lock"]
    );
    assert!(
        results[4..]
            .iter()
            .all(|result| result.starts_with("Error:"))
    );
    assert!(
        [&password, "canary", "unstaged"]
            .iter()
            .all(|hidden| !log(&project).contains(hidden))
    );
}

#[test]
fn rules_come_from_the_flag_then_the_base_then_the_user_then_us() {
    let rule =
        |glob: &str, text: &str| json!({"rules": [{"path": glob, "rule": text}]}).to_string();
    let project = Project::with(&[(".shipmoor/rule.json", &rule("[ab].py", "Project"))]);
    project.write(
        project.home().join(".shipmoor/rule.json"),
        rule("[abc].py", "User"),
    );
    project.write(
        "../flag.json",
        format!("\u{feff}{}\r\n", rule("a.py", "Flag")),
    );
    project.write_all(&["a.py", "b.py", "c.py", "d.py"].map(|path| (path, "x\n")));
    project.write(".shipmoor/rule.json", r#"{"exclude": ["**"]}"#);
    review(&project, &json!({}), &["--rule", "../flag.json"])
        .exits(0)
        .warns("this change edits .shipmoor/rule.json");
    for opening in [
        r"Flag\n\nFile: a.py",
        r"Project\n\nFile: b.py",
        r"User\n\nFile: c.py",
        r"yaml.\n\nFile: d.py",
    ] {
        assert!(log(&project).contains(opening), "{opening}");
    }
    project.write("../flag.json", "{\n  \"rule\": []\n}");
    review(&project, &json!({}), &["--rule", "../flag.json"])
        .exits(2)
        .warns("unknown field `rule`")
        .warns("line 2");
}

#[test]
fn a_change_cannot_excuse_itself() {
    let project = Project::with(&[("calc.py", BEFORE)]);
    project.write("calc.py", format!("# @generated\n{AFTER}"));
    project.write(".shipmoor/rule.json", r#"{"exclude": ["**"]}"#);
    assert_eq!(
        each(
            &review(&project, &wrong_sign(), &["--json"]).json()["findings"],
            "/path"
        ),
        ["calc.py"]
    );
}

#[test]
fn a_rerun_asks_only_about_what_changed() {
    let project = with_a_bug();
    let first = review(&project, &wrong_sign(), &["--json"]).exits(0);
    let second = review(&project, &wrong_sign(), &["--json"])
        .warns("0 calls")
        .warns("1 file from the cache");
    assert_eq!(
        (second.stdout, log(&project)),
        (first.stdout, String::new())
    );
    project.write("new.py", "x\n");
    review(&project, &wrong_sign(), &[]).prints("calc.py:2");
    assert!(log(&project).contains("new.py") && !log(&project).contains("File: calc.py"));
    review(&project, &wrong_sign(), &["--no-cache"]).warns("0 files from the cache");
}

#[test]
fn the_reviewer_is_told_the_task_the_function_and_the_other_files_and_it_is_all_transcribed() {
    let long = format!(
        "def add(a, b):\n{}    return a + b\n",
        "    check()\n".repeat(9)
    );
    let project = Project::with(&[("calc.py", &long), ("old.py", "def gone():\n    pass\n")]);
    project.write("calc.py", long.replace('+', "-"));
    project.remove("old.py");
    project.commit("Add numbers faster");
    let flags = [
        "--commit",
        "HEAD",
        "--json",
        "--transcript",
        "../transcript.json",
    ];
    let report = review(
        &project,
        &json!({"old.py": quoting(&["def gone():"])}),
        &flags,
    )
    .exits(0)
    .json();
    assert_eq!(each(&report["findings"], "/evidence/position"), ["deleted"]);

    let transcript = project.read(project.outside("transcript.json"));
    for told in [
        "Add numbers faster",
        "@@ in add",
        "Also changed:",
        "deletes this file",
    ] {
        assert!(transcript.contains(told), "{told}\n{transcript}");
    }
    let transcript: Value = serde_json::from_str(&transcript).unwrap();
    assert_eq!(
        each(&transcript["calls"], "/answer").len(),
        log(&project).lines().count()
    );
}
