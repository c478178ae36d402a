//! The requests that bring a pull request's comments up to date. With nothing new to say there are
//! none.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};
use shipmoor_core::git::Oid;
use shipmoor_core::text::count;

use super::diff::{ChangedFile, Diff};
use super::{Reports, inline, summary};

/// More in one review trips GitHub's limits on creating content, and nobody reads them.
const INLINE_COMMENTS: usize = 50;

/// A pull request as GitHub has it now.
pub(crate) struct Pull {
    pub(crate) number: u64,
    pub(crate) commit: Oid,
    /// The login that we post as. Anyone can write our markers, so only its comments count.
    pub(crate) author: String,
    pub(crate) files: Vec<ChangedFile>,
    pub(crate) comments: Vec<Comment>,
    pub(crate) review_comments: Vec<Comment>,
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    id: u64,
    #[serde(default)]
    body: String,
    /// Null once an account is deleted.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

pub(crate) struct Request {
    pub(crate) name: &'static str,
    pub(crate) method: &'static str,
    /// From `repos/OWNER/NAME/`.
    pub(crate) path: String,
    pub(crate) body: Value,
}

impl Pull {
    pub(crate) fn requests(&self, reports: &Reports) -> Vec<Request> {
        self.summary(reports)
            .into_iter()
            .chain(self.review(reports))
            .collect()
    }

    fn summary(&self, reports: &Reports) -> Option<Request> {
        let body = summary::render(reports, self.commit);
        let (method, path) = match self
            .ours(&self.comments)
            .find(|old| old.body.starts_with(summary::MARKER))
        {
            Some(old) if old.body.trim_end() == body.trim_end() => return None,
            Some(old) => ("PATCH", format!("issues/comments/{}", old.id)),
            None => ("POST", format!("issues/{}/comments", self.number)),
        };
        Some(Request {
            name: "summary",
            method,
            path,
            body: json!({"body": body}),
        })
    }

    fn review(&self, reports: &Reports) -> Option<Request> {
        let diff = Diff::new(&self.files);
        let mut findings: Vec<_> = reports.review.as_ref()?.findings.iter().collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        let mut posted: HashSet<_> = self
            .ours(&self.review_comments)
            .filter_map(|old| old.body.lines().next())
            .map(String::from)
            .collect();
        // The limit comes before the filter, or each retry would post the next fifty.
        let comments: Vec<_> = (findings.into_iter())
            .filter_map(|finding| Some((inline::marker(finding), inline::comment(finding, &diff)?)))
            .take(INLINE_COMMENTS)
            .filter_map(|(marker, comment)| posted.insert(marker).then_some(comment))
            .collect();
        let text = format!(
            "Shipmoor has {}. Its summary lists every finding.",
            count(comments.len(), "new comment")
        );
        if comments.is_empty() {
            return None;
        }
        Some(Request {
            name: "review",
            method: "POST",
            path: format!("pulls/{}/reviews", self.number),
            body: json!({
                "commit_id": self.commit,
                // This neither approves nor asks for changes, so it has no part in merging.
                "event": "COMMENT",
                "body": text,
                "comments": comments,
            }),
        })
    }

    fn ours<'a>(&'a self, comments: &'a [Comment]) -> impl Iterator<Item = &'a Comment> {
        comments.iter().filter(|comment| {
            comment
                .user
                .as_ref()
                .is_some_and(|user| user.login == self.author)
        })
    }
}
