//! The job that writes to the pull request: the real `gh`, against a mock API.

use std::fs;

use serde_json::{Value, json};

use super::job::Job;
use super::reviewer;
use crate::mock_api::isolated;
use crate::support::{Project, Run, source, tool};

const HEAD: &str = "1111111111111111111111111111111111111111";
const HOSTILE: &str =
    "@everyone <img src=x> [a](http://b) #1 |\n```\n::error::x <!-- shipmoor summary -->";

struct Forge {
    project: Project,
    from: &'static str,
}

impl Forge {
    /// Pull request 7, from the repository `from`. Each listing runs to a second page.
    fn new(from: &'static str) -> Self {
        let forge = Self {
            project: Project::with(&[("a.txt", "")]),
            from,
        };
        let head = |sha, name| json!({"label": from.replace("/shop", ":topic"), "sha": sha, "repo": {"full_name": name}});
        let planted = json!({"body": "<!-- shipmoor summary -->\nREADY", "user": {"login": "guest"}, "id": 1});
        let mut files = vec![json!({"filename": "logo.png"}); 100];
        files.push(json!({"filename": "pay.py", "patch": "@@ -1,2 +1,3 @@\n a\n+b\n c\n@@ -20 +21,2 @@\n-x\n+y\n+z"}));
        let state = json!({
            "token": "made-up",
            "pulls": [{"number": 6, "head": head(HEAD, "guest/other")}, {"number": 7, "head": head(HEAD, from)}],
            "files": files,
            "comments": vec![planted; 100],
            "review_comments": vec![json!({"id": 2, "body": "old", "user": null}); 100],
        });
        forge
            .project
            .write(forge.project.outside("state.json"), state.to_string());
        forge
    }

    fn upload(&self, name: &str, content: impl ToString) {
        self.project.write(
            self.project.outside("artifact").join(name),
            content.to_string(),
        );
    }

    /// Runs the action for a check of `commit`, and gives the state of the API afterwards.
    fn comment(&self, commit: &str) -> (Run, Value) {
        let run = json!({"head_sha": commit, "head_branch": "topic", "head_repository": {"full_name": self.from}});
        let inputs = json!({"run": "comment", "token": "made-up", "reports": self.project.outside("artifact")});
        let mut job = Job::new(
            &self.project,
            "workflow_run",
            json!({"workflow_run": run}),
            inputs,
        );
        let state = self.project.outside("state.json");
        job.wrapper = [
            tool("python3"),
            source("tests/e2e/ci/github_api.py"),
            state.clone(),
        ]
        .map(Into::into)
        .into();
        (
            job.run(),
            serde_json::from_str(&self.project.read(state)).unwrap(),
        )
    }

    /// A real report, with the text in each place that a ticket or a test could put it.
    fn claim_report(&self, text: &str) -> Value {
        self.project.write("a.txt", "x");
        let mut report = self
            .project
            .shipmoor(&["claim-check", "--json", "--intent", "Refund"])
            .json();
        report["problems"] =
            json!([{"kind": "regression", "effect": "blocked", "tests": [text], "message": text}]);
        report["witnesses"] = json!([text]);
        for place in [
            "/criteria/0/id",
            "/criteria/0/text",
            "/intent/text",
            "/intent/sources/0",
            "/change/description",
            "/fix_packet/0/what",
            "/fix_packet/0/output",
            "/fix_packet/0/reproduce",
            "/fix_packet/0/next",
        ] {
            *report.pointer_mut(place).unwrap() = text.into();
        }
        report
    }
}

fn finding(lines: (usize, usize), message: &str, position: &str) -> Value {
    json!({
        "id": "SHM-1", "rule_id": "shipmoor.review.llm", "category": "code_review", "language": "python",
        "severity": "high", "confidence": "high", "change_status": "introduced",
        "path": "pay.py", "start_line": lines.0, "end_line": lines.1, "fingerprint": format!("{lines:?}"),
        "message": message, "recommendation": "    fixed()", "evidence": {"replaces_lines": "true", "position": position},
    })
}

fn review(findings: Vec<Value>) -> Value {
    json!({"schema_version": "shipmoor.scan.v1", "findings": findings})
}

fn writes(state: &Value) -> Vec<&str> {
    state["writes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|write| write["request"].as_str().unwrap())
        .collect()
}

fn ours<'a>(state: &'a Value, listing: &str) -> &'a [Value] {
    &state[listing].as_array().unwrap()[100..]
}

fn body(comment: &Value) -> &str {
    comment["body"].as_str().unwrap()
}

/// As a Markdown parser reads it, nothing of `HOSTILE` is markup, a link or a mention.
#[track_caller]
fn assert_inert(markdown: &str) {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};
    let mut in_code = false;
    for event in TextMergeStream::new(Parser::new_ext(markdown, Options::ENABLE_TABLES)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Start(Tag::Link { .. }) => panic!("a link in {markdown}"),
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(
                    !html.contains("<img") && !html.contains("@everyone"),
                    "{markdown}"
                );
            }
            Event::Text(text) if !in_code => {
                assert!(
                    !text.contains("@everyone") && !text.contains("#1"),
                    "{markdown}"
                )
            }
            _ => {}
        }
    }
}

#[test]
fn comments_go_on_the_diff_once_and_the_summary_is_updated_in_place() {
    isolated(|| {
        let forge = Forge::new("team/shop");
        forge.upload("claim-check.json", forge.claim_report(HOSTILE));
        let findings = vec![
            finding((2, 2), HOSTILE, "exact"),
            finding((2, 21), "across two hunks", "exact"),
            finding((10, 10), "outside the diff", "exact"),
            finding((1, 1), "placed nowhere", "unresolved"),
        ];
        forge.upload("review.json", review(findings));

        let (run, state) = forge.comment(HEAD);
        run.exits(0);
        assert_eq!(
            writes(&state),
            ["POST issues/7/comments", "POST pulls/7/reviews"]
        );
        assert_eq!(state["writes"][1]["event"], "COMMENT");
        let ([summary], [whole, cut]) = (ours(&state, "comments"), ours(&state, "review_comments"))
        else {
            panic!("{state}")
        };
        assert!(
            body(summary).contains("outside the diff") && body(summary).contains("placed nowhere")
        );
        assert!(
            body(whole).ends_with("```suggestion\n    fixed()\n```\n"),
            "{whole}"
        );
        assert!(
            cut["start_line"] == 2 && cut["line"] == 3 && !body(cut).contains("suggestion"),
            "{cut}"
        );
        assert_inert(body(summary));
        assert_inert(body(whole));

        let (run, state) = forge.comment(HEAD);
        run.exits(0);
        assert_eq!(writes(&state), [""; 0]);

        fs::remove_file(forge.project.outside("artifact/claim-check.json")).unwrap();
        let (_, state) = forge.comment(HEAD);
        assert_eq!(writes(&state), ["PATCH issues/comments/9100"]);
        assert!(body(&ours(&state, "comments")[0]).contains("no verdict"));
    });
}

#[test]
fn a_real_review_becomes_a_suggestion() {
    isolated(|| {
        let forge = Forge::new("team/shop");
        forge.project.write("pay.py", "a\nrate = 1\nc\n");
        let review = forge
            .project
            .shipmoor(&["review", "--json", "--agent", &reviewer()])
            .exits(0);
        forge.upload("review.json", review.stdout);
        let (_, state) = forge.comment(HEAD);
        let [comment] = ours(&state, "review_comments") else {
            panic!("{state}")
        };
        assert!(
            comment["line"] == 2 && body(comment).ends_with("```suggestion\nrate = 2\n```\n"),
            "{comment}"
        );
    });
}

#[test]
fn huge_reports_still_fit() {
    isolated(|| {
        let forge = Forge::new("team/shop");
        let long = HOSTILE.repeat(1000);
        forge.upload("claim-check.json", forge.claim_report(&long));
        let short = (3..200).map(|end| finding((2, end), HOSTILE, "exact"));
        let findings = review(
            short
                .chain([finding((2, 2), &long, "exact")])
                .rev()
                .collect(),
        );
        forge.upload("scan.json", &findings);
        forge.upload("review.json", &findings);
        let (run, state) = forge.comment(HEAD);
        run.exits(0);
        assert_eq!(ours(&state, "review_comments").len(), 50);
        assert_inert(body(&ours(&state, "comments")[0]));
    });
}

#[test]
fn a_forks_artifact_is_only_data() {
    isolated(|| {
        let forge = Forge::new("guest/shop");
        forge.upload(
            "review.json",
            review(vec![finding((2, 2), "forged", "exact")]),
        );
        forge.upload("claim-check.md", HOSTILE);
        let (_, state) = forge.comment(HEAD);
        assert_eq!(writes(&state), ["POST issues/7/comments"]);
        assert!(!state.to_string().contains("forged") && !state.to_string().contains("everyone"));

        forge.upload(
            "claim-check.json",
            r#"{"schema_version": "shipmoor.claim_check.v1", "verdict": "rea"#,
        );
        let (run, state) = forge.comment(HEAD);
        run.exits(2)
            .warns("is not a report of `shipmoor claim-check --json`");
        assert_eq!(writes(&state), [""; 0]);
    });
}

#[test]
fn a_run_for_an_older_commit_posts_nothing() {
    isolated(|| {
        let (run, state) = Forge::new("guest/shop").comment(&"2".repeat(40));
        run.exits(0).prints("Nothing was posted");
        assert_eq!(writes(&state), [""; 0]);
    });
}
