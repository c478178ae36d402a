//! Whatever an agent answers, the review ends, stays within its file, and never fails the build.

use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::prelude::*;
use proptest::sample::select;
use shipmoor_core::finding::{FileStatus, Threshold};

use super::*;
use crate::diff::Diff;
use crate::placement::Locator;

const KEYS: &[&str] = &[
    "comments",
    "content",
    "existing_code",
    "suggestion_code",
    "severity",
    "path",
    "file_path",
    "start_line",
    "end_line",
    "path_array",
    "search_text",
    "file_patterns",
    "use_perl_regexp",
    "query_name",
    "state",
    "drop",
];
const WORDS: &[&str] = &[
    "a.py",
    "b.txt",
    "../a.py",
    "critical",
    "FAILED",
    "return a - b",
    "-é",
    "(",
    "",
    "[{}]",
];
const TOOLS: &[&str] = &[
    "file_read",
    "file_read_diff",
    "code_search",
    "file_find",
    "code_comment",
    "task_done",
    "",
];

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        4 => select(WORDS).prop_map(Value::from),
        1 => any::<String>().prop_map(Value::from),
        1 => select(vec![json!(null), json!(true), json!(0), json!(-1), json!(2), json!(u64::MAX), json!(1e300)]),
    ];
    leaf.prop_recursive(2, 12, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            object(inner)
        ]
    })
}

fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    prop::collection::vec((select(KEYS), values), 0..8).prop_map(Value::from_iter)
}

fn answer() -> impl Strategy<Value = Said> {
    let good = (select(WORDS), select(WORDS), select(WORDS)).prop_map(|(quote, severity, path)| {
        (
            "code_comment",
            json!({"content": "Bad", "existing_code": quote, "severity": severity, "path": path}),
        )
    });
    let call = prop_oneof![3 => (select(TOOLS), object(value())), 1 => (select(TOOLS), value()), 2 => good];
    prop_oneof![
        12 => prop::collection::vec(call, 0..4).prop_map(|list| calls(&list)),
        1 => value().prop_map(|message| Ok(json!({"choices": [{"message": {"tool_calls": message}}]}).to_string())),
        1 => value().prop_map(|value| Ok(value.to_string())),
        1 => any::<String>().prop_map(Ok),
        1 => Just(broken()),
    ]
}

/// Gives its answers round and round.
struct Replay(Vec<Said>, AtomicUsize);

impl Ask for Replay {
    fn ask(&self, _: &Prompt, _: &Cancel) -> Result<Answer, Failure> {
        self.0[self.1.fetch_add(1, Ordering::Relaxed) % self.0.len()]
            .clone()
            .map(Answer::new)
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_answers_break_a_review(answers in prop::collection::vec(answer(), 1..5), is_preset: bool) {
        let mut folder = Folder::with(&[("a.py", "é\nreturn a - b\n"), ("b.txt", "other\n")]);
        folder.options.turns = 4;
        folder.options.filters = true;
        let always_breaks = answers.iter().all(Result::is_err);
        let agent = Replay(answers, AtomicUsize::new(0));
        let report = folder.review_with(Reviewer { agent: &agent, is_preset, identity: "", model: None }, "a.py");

        prop_assert!(agent.1.into_inner() <= 2 * (4 * 3 + 1));
        prop_assert_eq!(report.gating(Threshold::Low).count(), 0);
        prop_assert!(!report.sarif().contains(r#""level": "error""#) || report.findings.is_empty());
        for finding in &report.findings {
            prop_assert!(finding.path == "a.py" && 1 <= finding.start_line);
            prop_assert!(finding.start_line <= finding.end_line && finding.end_line <= 2);
        }
        let has_failed = report.files[0].status == FileStatus::Failed;
        prop_assert!(has_failed || !always_breaks);
        prop_assert!(!has_failed || report.summary().contains("1 file failed"));
    }

    #[test]
    fn every_quote_lands_within_the_file(
        old in "([-+ aé]{0,3}\n){0,12}", new in "([-+ aé]{0,3}\n){0,12}", quote in "[-+ aé|1`\n]{0,9}",
    ) {
        let lines = Locator::new(&Diff::between(&old, &new)).place(&quote, &(0..5)).lines;
        prop_assert!(!lines.is_empty() && lines.end <= new.lines().count().max(1));
    }
}
