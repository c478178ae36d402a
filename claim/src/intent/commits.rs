//! The intent that a change's commit messages state. Each commit that claims something is a
//! criterion, so that one tested commit does not vouch for the rest of its branch.

use std::collections::{HashMap, HashSet};

use shipmoor_core::change::Change;
use shipmoor_core::git::Commit;
use shipmoor_core::text::count;

use super::draft::{Draft, paragraphs};
use super::phrases::pattern;
use super::split::Genre;
use super::{Confidence, Criterion, Kind, markdown};

// Subjects that only tend the commits before them.
pattern!(
    FOLLOW_UP,
    r"(?ix)^( (fixup|squash|amend)!.* | (add|update|fix|more)\ (a\ |the\ )?(unit\ |regression\ )?tests?\ for\ .*
      | wip | oops | nits? | typos? | clean\ ?up | tidy(\ up)? | (re)?format(ting)? | lint | (run\ )?(cargo\ )?fmt
      | (address|apply)(ed)?\ ((code\ )?review\ |pr\ )?(comments?|feedback|suggestions?)(\ from\ code\ review)?
      | (add|update|fix|more)(ed)?\ (a\ |the\ )?
            (tests?|docs|readme(\.md)?|changelog(\.md)?|typos?|lint|clippy|formatting|ci|comments?)
    )\.?$"
);

pattern!(
    REVERTS,
    r"(?ms)\A(?:Revert|Reapply) .*^This reverts commit ([0-9a-f]{40,64})\b"
);

pub(super) fn draft(change: &Change) -> Option<Draft> {
    let mut drafts: Vec<_> = standing(&change.commits)
        .map(of_commit)
        .filter(|draft| !draft.is_empty())
        .collect();
    if drafts.len() < 2 {
        return drafts.pop();
    }
    let (total, text) = (
        drafts.len(),
        paragraphs(drafts.iter().map(|draft| &draft.text)),
    );
    let weight = |draft: &Draft| match draft.headline() {
        // Nobody can tell what "wip" holds, so it must not pass as housekeeping beside a `docs:`
        // commit.
        subject if FOLLOW_UP.is_match(subject) => 1,
        subject if Kind::of(subject, &change.files).claims_new_behaviour() => 2,
        _ => 0,
    };
    let heaviest = drafts.iter().map(weight).max()?;
    drafts.retain(|draft| weight(draft) == heaviest);

    let mut branch = Draft::plain(format!("the messages of {total} commits"), &text);
    branch.prose = paragraphs(drafts.iter().map(|draft| &draft.prose));
    branch.confidence = drafts
        .iter()
        .map(|draft| draft.confidence)
        .max()?
        .min(Confidence::Medium);
    if drafts.len() < total {
        let others = count(total - drafts.len(), "commit");
        branch.notes.push(format!(
            "no requirement comes from {others} of tidying or follow-up"
        ));
    }
    if heaviest == 2 {
        let claims = |draft: Draft| {
            draft
                .listed
                .unwrap_or_else(|| vec![Criterion::stating(draft.prose)])
        };
        branch.listed = Some(drafts.into_iter().flat_map(claims).collect());
    }
    Some(branch)
}

/// Without each commit that a later one reverts, and that later one, unless nothing else is left.
fn standing(commits: &[Commit]) -> impl Iterator<Item = &Commit> {
    let by_name: HashMap<_, _> = commits
        .iter()
        .map(|it| (it.id.to_string(), it.id))
        .collect();
    let mut cancelled = HashSet::new();
    for commit in commits.iter().rev() {
        let reverted = REVERTS.captures(&commit.message);
        if let Some(reverted) = reverted.and_then(|it| by_name.get(&it[1]))
            && !cancelled.contains(&commit.id)
        {
            cancelled.extend([commit.id, *reverted]);
        }
    }
    let is_all = cancelled.len() == commits.len();
    commits
        .iter()
        .filter(move |it| is_all || !cancelled.contains(&it.id))
}

fn of_commit(commit: &Commit) -> Draft {
    let message = markdown::visible(&commit.message);
    // A forge's merge commit carries the pull request's title as its body.
    let message = match message.split_once("\n\n") {
        Some((subject, body)) if commit.parents.len() > 1 && subject.starts_with("Merge ") => body,
        _ => &message,
    };
    let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
    let draft = Draft::written(
        format!("the message of commit {}", commit.id.short()),
        subject,
        body,
        Genre::Account,
    );
    Draft {
        confidence: draft.confidence.min(Confidence::Medium),
        ..draft
    }
}
