//! Finds the sources of the intent: those that the flags name, else the first that the change
//! offers.

use std::collections::HashSet;
use std::path::Path;

use shipmoor_core::change::{Change, PullRequest, in_ci};
use shipmoor_core::{files, limits, text};

use super::draft::Draft;
use super::split::Genre;
use super::{Confidence, Criterion, Error, Request, acceptance, commits, markdown};

pub const ACCEPTANCE_FILE: &str = ".shipmoor/acceptance.yaml";
const INTENT_FILE: &str = ".shipmoor/intent.txt";

/// At least one draft, and none of them empty. The first gives the intent its headline.
pub(super) fn gather(request: &Request, change: &Change) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    if let Some(line) = &request.one_liner {
        drafts.push(task("--intent", line, Confidence::Low)?);
    }
    if let Some(path) = &request.acceptance {
        let self_written = in_ci() && is_written_by(change, path)?;
        drafts.push(acceptance::draft(
            &path.display().to_string(),
            &read(path)?,
            self_written,
        )?);
    }
    if let Some(path) = &request.file {
        let (name, text) = (path.display().to_string(), read(path)?);
        if acceptance::draft(&name, &text, false).is_ok() && text.contains("text:") {
            return Err(Error::NotATicket(name));
        }
        drafts.push(Draft::written(name, "", &text, Genre::Task));
    }
    if let Some(prompt) = &request.prompt {
        drafts.push(task("--intent-prompt", prompt, Confidence::Medium)?);
    }
    if drafts.is_empty()
        && let Some((path, text)) = written_document(change, ACCEPTANCE_FILE)?
    {
        drafts.push(acceptance::draft(&path, &text, true)?);
    }
    // A merge queue lacks the description that the ids refer to.
    if change
        .pull_request
        .as_ref()
        .is_some_and(|it| it.number.is_none())
        && drafts.len() == 1
    {
        drafts[0].list_checks_by_id();
    }
    // An acceptance file that only names criteria needs the text that has them.
    if drafts
        .iter()
        .all(|draft| draft.listed.is_none() && !draft.checks_by_id.is_empty())
    {
        drafts.push(find(change)?.ok_or(Error::Missing)?);
    }
    match drafts.iter().find(|draft| draft.is_empty()) {
        Some(empty) => Err(Error::Empty(empty.source.clone())),
        None => Ok(drafts),
    }
}

fn find(change: &Change) -> Result<Option<Draft>, Error> {
    // A merge queue has neither title nor body.
    let pull_request = change
        .pull_request
        .as_ref()
        .map(|request| of_pull_request(request, change));
    if let Some(draft) = pull_request.transpose()?.filter(|draft| !draft.is_empty()) {
        return Ok(Some(draft));
    }
    Ok(
        match (
            commits::draft(change),
            written_document(change, INTENT_FILE)?,
        ) {
            (Some(mut draft), Some((path, _))) if draft.confidence > Confidence::Low => {
                draft.notes.push(format!(
                    "the commit message is the task here, and not {path}; --intent-file {path} uses that"
                ));
                Some(draft)
            }
            (_, Some((path, text))) => Some(task(&path, &text, Confidence::Low)?),
            (draft, None) => draft,
        },
    )
}

/// Text that a person typed is kept word for word, unless it lists several things.
fn task(source: &str, text: &str, confidence: Confidence) -> Result<Draft, Error> {
    within_limit(source, text)?;
    let draft = Draft::written(source, "", text, Genre::Task);
    let is_split = draft.listed.is_some() && draft.text.contains('\n');
    Ok(Draft {
        confidence,
        ..if is_split {
            draft
        } else {
            Draft::plain(source, text)
        }
    })
}

fn of_pull_request(request: &PullRequest, change: &Change) -> Result<Draft, Error> {
    within_limit(&request.name(), &request.body)?;
    let template = markdown::visible(&template(change));
    // Headings stay, since they say what the author's own lines are.
    let unfilled: HashSet<_> = (template.lines())
        .filter(|line| {
            line.contains(' ') && !line.starts_with(['#', '`']) && !markdown::is_label(line)
        })
        .map(unticked)
        .collect();
    let body = markdown::visible(&request.body);
    let own: Vec<_> = body
        .lines()
        .filter(|line| !unfilled.contains(&unticked(line)))
        .collect();
    let mut draft = Draft::written(
        request.name(),
        &request.title,
        &own.join("\n"),
        Genre::Account,
    );
    if request.body_is_cut {
        let lost = "the rest of the description, which the CI system cut off; pass it whole with --intent-file";
        let listed = draft
            .listed
            .get_or_insert_with(|| vec![Criterion::stating(draft.prose.clone())]);
        listed.push(Criterion::stating(format!("Unread: {lost}")));
    }
    Ok(draft)
}

fn unticked(line: &str) -> String {
    line.trim().replace("[x]", "[ ]").replace("[X]", "[ ]")
}

/// The pull request template at the base. One that cannot be read only leaves more of the body to
/// read.
fn template(change: &Change) -> String {
    let names = ["pull_request_template.md", "PULL_REQUEST_TEMPLATE.md"];
    let paths = [".github", "docs", ""]
        .into_iter()
        .flat_map(|folder| names.map(|name| files::join(folder, name)));
    paths
        .chain([".gitlab/merge_request_templates/Default.md".to_owned()])
        .find_map(|path| change.repo.document(change.base_tree, &path).ok()?)
        .unwrap_or_default()
}

/// A default file, nearest the scope first. One left from an earlier task says nothing about this
/// one.
fn written_document(change: &Change, name: &str) -> Result<Option<(String, String)>, Error> {
    for folder in Path::new(&change.scope).ancestors() {
        let path = files::join(&folder.to_string_lossy(), name);
        if change.touches(&path)?
            && let Some(text) = change.repo.document(change.head_tree, &path)?
        {
            return Ok(Some((path, text)));
        }
    }
    Ok(None)
}

/// Whether the change wrote the file, or a link on the way to it.
fn is_written_by(change: &Change, path: &Path) -> Result<bool, Error> {
    let resolved = path
        .canonicalize()
        .ok()
        .and_then(|path| change.repo.relative(&path));
    let links = path
        .ancestors()
        .filter(|step| step.is_symlink())
        .filter_map(|link| {
            let folder = std::path::absolute(link)
                .ok()?
                .parent()?
                .canonicalize()
                .ok()?;
            Some(
                folder
                    .join(link.file_name()?)
                    .strip_prefix(change.repo.root())
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        });
    for path in links.chain(resolved) {
        if change.touches(&path)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read(path: &Path) -> Result<String, Error> {
    let text = text::read_file(path, limits::DOCUMENT_BYTES)?;
    if text.contains('\0') || text.starts_with("%PDF-") || text.starts_with("{\\rtf") {
        return Err(Error::NotText(path.display().to_string()));
    }
    Ok(text)
}

fn within_limit(source: &str, text: &str) -> Result<(), Error> {
    let limit = limits::DOCUMENT_BYTES;
    if text.len() as u64 > limit {
        return Err(shipmoor_core::Error::TooLarge {
            name: format!("the intent from {source}"),
            limit,
        }
        .into());
    }
    Ok(())
}
