//! Every prompt, whole. A change to what a model is told shows here.

use super::*;

/// Answers in turn, and keeps what it was sent.
struct Recorder(Mutex<Vec<&'static str>>, Mutex<Vec<String>>);

impl Ask for Recorder {
    fn ask(&self, prompt: &Prompt, _: &Cancel) -> Result<Answer, Failure> {
        let schema = prompt
            .schema
            .map(|schema| format!("\n--- schema\n{schema}"));
        let sent = format!("{}{}", prompt.joined(), schema.unwrap_or_default());
        self.1.lock().unwrap().push(sent);
        Ok(Answer::new(self.0.lock().unwrap().remove(0)))
    }
}

fn folder() -> Folder {
    let mut folder = Folder::one_file();
    folder.options.task = Some("Add two numbers".into());
    folder.options.filters = true;
    folder
}

#[test]
fn a_preset_s_last_turn_and_filter() {
    let answers = vec![
        "Let me think.",
        r#"{"tool_calls": [{"name": "file_read", "arguments": {"file_path": "a.py"}}]}"#,
        r#"{"tool_calls": [{"name": "code_comment", "arguments":
            {"comments": [{"content": "Wrong sign", "existing_code": "a - b"}]}}, {"name": "task_done"}]}"#,
        r#"{"drop": []}"#,
    ];
    let agent = Recorder(answers.into(), Mutex::default());
    let reviewer = Reviewer {
        agent: &agent,
        is_preset: true,
        identity: "",
        model: None,
    };
    folder().review_with(reviewer, "");
    let sent = agent.1.into_inner().unwrap();
    insta::assert_snapshot!("preset_turn", sent[2]);
    insta::assert_snapshot!("filter", sent[3]);
}

#[test]
fn a_command_s_request() {
    let find = ("file_find", json!({"query_name": "a"}));
    let (_, seen) = folder().review(|_| calls(&[find.clone(), done()]));
    let mut request = seen[1].json.clone();
    // The preset's snapshot has them.
    request["tools"] = "...".into();
    insta::assert_snapshot!("wire_turn", format!("{request:#}"));
}

#[test]
fn a_summary() {
    let folder = Folder::with(&[("a.py", "x\n")]);
    folder.write("big.txt", &format!("{}\n", "word ".repeat(25)).repeat(500));
    let (_, seen) = folder.review(|seen| match seen.turn() {
        _ if !seen.has_tools() => text(""),
        0..3 => calls(&[("file_read", json!({"file_path": "big.txt"}))]),
        _ => calls(&[done()]),
    });
    let summary = seen.iter().find(|seen| !seen.has_tools()).unwrap();
    let start: Vec<_> = summary.opening().lines().take(6).collect();
    let system = summary.contents("system")[0];
    insta::assert_snapshot!("summary", format!("{system}\n\n{}", start.join("\n")));
}

#[test]
fn a_request_that_names_its_model_has_no_empty_list_of_tools() {
    let request = crate::wire::Request {
        system: "Filter",
        messages: &[],
        offers_tools: false,
    };
    let named: Value = serde_json::from_str(&request.json(Some(&"small".into()))).unwrap();
    assert_eq!(
        (&named["model"], named.get("tools")),
        (&json!("small"), None)
    );
    assert!(request.json(None).contains(r#""tools":[]"#));
}
