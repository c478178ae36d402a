//! The pull request that a CI job runs for, from GitHub's event file or GitLab's variables.

use std::env;
use std::path::Path;

use serde_json::Value;

use crate::git::Oid;
use crate::{Error, Result, text};

/// GitHub caps a webhook payload at this size.
const EVENT_BYTES: u64 = 25 << 20;

#[derive(Clone, Debug)]
pub struct PullRequest {
    /// `None` in a merge queue.
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    /// GitLab passes only the first 2,700 characters of a description.
    pub body_is_cut: bool,
    pub base: Oid,
    pub head: Oid,
    /// Whether the event shows that the head is a branch of the target repository, and so of no
    /// fork.
    pub same_repository: bool,
}

pub fn in_ci() -> bool {
    ["CI", "GITHUB_ACTIONS", "GITLAB_CI"]
        .into_iter()
        .filter_map(variable)
        .any(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl PullRequest {
    pub(super) fn from_environment() -> Result<Option<Self>> {
        let Some(path) = variable("GITHUB_EVENT_PATH") else {
            return Ok(Self::from_gitlab());
        };
        let event = serde_json::from_str(&text::read_file(Path::new(&path), EVENT_BYTES)?)
            .map_err(|error| Error::Invalid {
                name: format!("the CI event file {path}"),
                reason: error.to_string(),
            })?;
        Ok(Self::from_github(&event))
    }

    pub fn name(&self) -> String {
        self.number.map_or_else(
            || "the pull request".to_owned(),
            |number| format!("pull request {number}"),
        )
    }

    fn from_github(event: &Value) -> Option<Self> {
        let text = |pointer: &str| event.pointer(pointer).and_then(Value::as_str);
        let id = |pointers: [&str; 2]| pointers.into_iter().find_map(text)?.parse().ok();
        Some(Self {
            number: ["/pull_request/number", "/number"]
                .into_iter()
                .find_map(|at| event.pointer(at)?.as_u64()),
            title: text("/pull_request/title").unwrap_or_default().to_owned(),
            body: text("/pull_request/body").unwrap_or_default().to_owned(),
            body_is_cut: false,
            same_repository: text("/pull_request/head/repo/full_name")
                .is_some_and(|head| Some(head) == text("/pull_request/base/repo/full_name")),
            base: id(["/pull_request/base/sha", "/merge_group/base_sha"])?,
            head: id(["/pull_request/head/sha", "/merge_group/head_sha"])?,
        })
    }

    fn from_gitlab() -> Option<Self> {
        let [base, head] = match variable("CI_MERGE_REQUEST_EVENT_TYPE").as_deref() {
            // A train's commit may be a rebase or a squash, of which the branch is no parent.
            Some("merge_train") => ["CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_COMMIT_SHA"],
            _ => [
                "CI_MERGE_REQUEST_DIFF_BASE_SHA",
                "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA",
            ],
        };
        Some(Self {
            number: variable("CI_MERGE_REQUEST_IID")?.parse().ok(),
            // GitLab marks a draft in the title, in front of any `docs:` or `fix:`.
            title: variable("CI_MERGE_REQUEST_TITLE")
                .unwrap_or_default()
                .trim_start_matches("Draft: ")
                .to_owned(),
            body: variable("CI_MERGE_REQUEST_DESCRIPTION").unwrap_or_default(),
            body_is_cut: variable("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED")
                .is_some_and(|cut| cut == "true"),
            same_repository: variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
                .is_some_and(|source| Some(source) == variable("CI_MERGE_REQUEST_PROJECT_ID")),
            base: variable(base)?.parse().ok()?,
            head: [head, "CI_COMMIT_SHA"]
                .into_iter()
                .find_map(variable)?
                .parse()
                .ok()?,
        })
    }
}
