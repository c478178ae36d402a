//! The wrapper for OpenAI-compatible servers, as judge and as reviewer, against a mock server.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;
use crate::mock_api::{KEY, MockApi, Reply, isolated};
use crate::support::source;

#[test]
fn the_wrapper_judges_reviews_and_outlasts_a_rate_limit() {
    isolated(|| {
        let is_first = AtomicBool::new(true);
        let api = MockApi::start(move |request| {
            let text = request.text();
            let comment = json!({"content": "It charges twice", "existing_code": "charge_again"});
            if is_first.swap(false, Ordering::Relaxed) {
                Reply::Status(429)
            } else if text.contains("Recorded.") {
                Reply::Tool("task_done", json!({}))
            } else if request.body["tools"].is_array() {
                Reply::Tool("code_comment", comment)
            } else if text.contains("\"divergence\"") {
                Reply::text(in_file())
            } else {
                Reply::text(CHECKS)
            }
        });
        let project = project(&[]);
        let wrapper = source("examples/agents/openai-compatible.py");
        let agent = format!("{} {}/v1", wrapper.display(), api.url());
        let flags = ["--agent", &agent, "--model", "small"];

        let run = Run::of(command(&project, &flags).env("OPENAI_API_KEY", KEY)).exits(1);
        assert_eq!(run.json()["judge"]["calls"], 5);
        Run::of(
            project
                .command(&["review"])
                .args(flags)
                .env("OPENAI_API_KEY", KEY),
        )
        .exits(0)
        .prints("It charges twice")
        .warns("330 tokens");
        for request in api.requests() {
            assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
            assert!(request.body["model"] == "small" && request.body["tools"] != json!([]));
        }
    });
}
