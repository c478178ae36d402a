//! The tools that look, and what they must never show.

use super::*;

fn results(folder: &Folder, asked: &[(&str, Value)]) -> Vec<String> {
    let (_, seen) = folder.review_of("a.py", |seen| {
        if seen.turn() == 0 {
            calls(asked)
        } else {
            calls(&[done()])
        }
    });
    seen[1]
        .contents("tool")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn result(folder: &Folder, tool: &str, arguments: Value) -> String {
    results(folder, &[(tool, arguments)]).remove(0)
}

#[test]
fn a_read_is_a_numbered_window_of_at_most_500_lines() {
    let folder = Folder::one_file();
    folder.write(
        "long.txt",
        &(1..=600)
            .map(|number| format!("l{number}\x0c\u{2028}\r\n"))
            .collect::<String>(),
    );
    let read = |start: Value, end: Value| {
        result(
            &folder,
            "file_read",
            json!({"file_path": "./long.txt", "start_line": start, "end_line": end}),
        )
    };
    assert_eq!(
        read(json!("600"), json!(9999)),
        "Lines 600-600 of 600\n600|l600\x0c\u{2028}\n"
    );
    assert!(
        read(Value::Null, Value::Null)
            .ends_with("500|l500\x0c\u{2028}\nTruncated: read on from line 501.\n")
    );
    for (start, end) in [
        (json!(601), Value::Null),
        (json!(9), json!(3)),
        (json!(-1), json!(1e30)),
    ] {
        assert!(read(start, end).starts_with("Error:"));
    }
}

#[cfg(unix)]
#[test]
fn nothing_ignored_or_outside_can_be_read_found_or_searched() {
    let (folder, outside) = (Folder::one_file(), Folder::with(&[("x.txt", "canary")]));
    for path in ["local.txt", ".env", "deploy/prod.env", ".git/config"] {
        folder.write(path, "canary");
    }
    folder.write(".gitignore", "local.txt\n");
    let target = outside.dir.path().join("x.txt");
    std::os::unix::fs::symlink(&target, folder.dir.path().join("link.txt")).unwrap();
    std::os::unix::fs::symlink(outside.dir.path(), folder.dir.path().join("folder")).unwrap();
    let above = format!(
        "../{}/x.txt",
        outside.dir.path().file_name().unwrap().display()
    );
    let paths = [
        "local.txt",
        ".env",
        "deploy/prod.env",
        ".git/config",
        "link.txt",
        "folder/x.txt",
        &above,
        target.to_str().unwrap(),
        "",
    ];
    for answer in results(
        &folder,
        &paths.map(|path| ("file_read", json!({"file_path": path}))),
    ) {
        assert!(
            answer.starts_with("Error:") && !answer.contains("canary"),
            "{answer}"
        );
    }
    assert_eq!(
        result(&folder, "code_search", json!({"search_text": "canary"})),
        "No matches."
    );
    assert_eq!(
        result(&folder, "file_find", json!({"query_name": "local"})),
        "No matches."
    );
}

#[test]
fn a_secret_cannot_be_read_by_window_or_spelled_out_by_search() {
    let (token, body) = (
        format!("ghp_{}", "aB3xY9".repeat(6)),
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC".repeat(2),
    );
    let edge = |word| format!("-----{word} {} KEY-----", "PRIVATE");
    let folder = Folder::with(&[(
        "a.py",
        &format!(
            "t = '{token}'\nk = '''{}\n{body}\n{}'''\nend\n",
            edge("BEGIN"),
            edge("END")
        ),
    )]);
    let asked = [
        ("file_read", json!({"file_path": "a.py", "start_line": 3})),
        ("code_search", json!({"search_text": &token[..12]})),
        (
            "code_search",
            json!({"search_text": ".", "use_perl_regexp": true}),
        ),
    ];
    let answers = results(&folder, &asked);
    assert!(answers[0].contains("5|end") && answers[1] == "No matches.");
    assert!(
        answers
            .iter()
            .all(|answer| !answer.contains(&token) && !answer.contains(&body))
    );

    let (report, seen) = folder.review(|seen| {
        calls(&[if seen.turn() == 0 {
            comment(&token, &token)
        } else {
            done()
        }])
    });
    assert!(!report.json().contains(&token) && !seen[1].json.to_string().contains(&token));
}

#[test]
fn a_search_honours_its_options() {
    let folder = Folder::with(&[("a.py", "x\nAdd(1)\r\n"), ("t/b.go", "add(2)\n")]);
    let search = |arguments| result(&folder, "code_search", arguments);
    let (in_a, in_b) = ("a.py:2:Add(1)", "t/b.go:1:add(2)");
    assert_eq!(
        search(json!({"search_text": "add("})),
        format!("{in_a}\n{in_b}")
    );
    assert_eq!(
        search(json!({"search_text": "add(", "case_sensitive": true})),
        in_b
    );
    assert_eq!(
        search(json!({"search_text": "add", "file_patterns": "*.go"})),
        in_b
    );
    assert_eq!(
        search(json!({"search_text": "add", "file_patterns": [":(exclude)t/"]})),
        in_a
    );
    assert_eq!(
        search(json!({"search_text": r"^a\w+\(1\)$", "use_perl_regexp": true})),
        in_a
    );
    assert!(search(json!({"search_text": "(", "use_perl_regexp": true})).starts_with("Error:"));
    assert_eq!(
        result(&folder, "file_find", json!({"query_name": "B.GO"})),
        "t/b.go"
    );
    assert_eq!(
        result(&folder, "file_find", json!({"query_name": "*.py"})),
        "a.py"
    );
}

#[test]
fn a_broad_search_and_a_long_line_are_cut_and_say_so() {
    let folder = Folder::with(&[
        ("a.py", &"hit\n".repeat(99)),
        ("b.js", &format!("{0}needle{0}", "é".repeat(9000))),
    ]);
    let broad = result(&folder, "code_search", json!({"search_text": "hit"}));
    assert!(broad.lines().count() == 31 && broad.contains("Truncated"));
    let long = result(&folder, "code_search", json!({"search_text": "needle"}));
    assert!(long.contains("needle") && long.len() < 300 && long.ends_with('…'));
}
