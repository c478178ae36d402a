//! The change as rows of a unified diff, each with what the check learned of its line.

use std::collections::BTreeMap;

use shipmoor_agent::Disclosure;
use shipmoor_claim::details::LineStatus;
use shipmoor_core::Result;
use shipmoor_core::files::Content as FileContent;
use shipmoor_core::finding::Finding;
use shipmoor_core::git::FileChange;
use shipmoor_core::lines::{self, RowKind};
use shipmoor_lang::files::FileKind;

use crate::Content;
use crate::annotations::{self, Annotation, Annotations};
use crate::label::{Label, line_label};
use crate::source::{Source, Span};

const MOST_ROWS_IN_A_FILE: usize = 2_000;
const MOST_ROWS: usize = 40_000;
/// A browser lays out nothing in a closed file, so this bounds the time to show the page.
const MOST_OPEN_ROWS: usize = 1_500;

#[derive(Default)]
pub(crate) struct FileDiff {
    pub(crate) path: String,
    /// Such as "new" or "renamed from a.py"; empty for a plain edit.
    pub(crate) status: String,
    pub(crate) added: usize,
    pub(crate) removed: usize,
    pub(crate) lines_not_run: usize,
    pub(crate) annotations: usize,
    /// Runs of neighbouring rows.
    pub(crate) blocks: Vec<Vec<Row>>,
    /// Why some or all of the rows are left out.
    pub(crate) omission: Option<String>,
    pub(crate) is_open: bool,
}

pub(crate) struct Row {
    pub(crate) kind: RowKind,
    /// At base for a removed line, and otherwise at head.
    pub(crate) number: usize,
    pub(crate) spans: Vec<Span>,
    pub(crate) mark: Option<Label>,
    pub(crate) annotations: Vec<Annotation>,
}

/// The files with something to look at come first, and so are the last to be left out.
pub(crate) fn files(content: Content<'_>, findings: &[&Finding]) -> Result<Vec<FileDiff>> {
    let disclosure = Disclosure::for_change(content.change, content.config)?;
    let mut annotations = annotations::by_path(content.report, findings);
    let mut files = Vec::new();
    for change in &content.change.files {
        let path = &change.path;
        let statuses = content.details.lines.get(path).cloned().unwrap_or_default();
        let annotations = annotations.remove(path).unwrap_or_default();
        let not_run = statuses.values().filter(|it| **it == LineStatus::NotRun);
        let file = FileDiff {
            path: path.clone(),
            status: status(change),
            lines_not_run: not_run.count(),
            annotations: annotations.values().map(Vec::len).sum(),
            ..FileDiff::default()
        };
        files.push((file, change, statuses, annotations));
    }
    files.sort_by_key(|(file, ..)| file.lines_not_run + file.annotations == 0);

    let mut diffs = Vec::new();
    let mut rows = 0;
    for (mut file, change, statuses, annotations) in files {
        match texts(content, &disclosure, change)? {
            Ok([old, new]) => {
                let room = MOST_ROWS_IN_A_FILE.min(MOST_ROWS - rows);
                file.fill([&old, &new], &statuses, annotations, room);
            }
            Err(reason) => file.omission = Some(format!("Not shown ({reason}).")),
        }
        rows += file.blocks.iter().map(Vec::len).sum::<usize>();
        file.is_open = rows <= MOST_OPEN_ROWS;
        diffs.push(file);
    }
    Ok(diffs)
}

fn status(change: &FileChange) -> String {
    match &change.renamed_from {
        Some(old) => format!("renamed from {old}"),
        None if change.old.is_none() => "new".to_owned(),
        None if change.new.is_none() => "deleted".to_owned(),
        None => String::new(),
    }
}

/// The file at base and at head, or why it is not shown. A page gets passed around, so it holds
/// nothing that would be kept from a model.
fn texts(
    content: Content<'_>,
    disclosure: &Disclosure,
    change: &FileChange,
) -> Result<std::result::Result<[String; 2], &'static str>> {
    if let Some(withheld) = disclosure.withholds_change(change) {
        return Ok(Err(withheld.reason()));
    }
    if FileKind::of(&change.path) == Some(FileKind::LockFile) {
        return Ok(Err("lock file"));
    }
    let text = |content| match content {
        FileContent::Missing => Ok(String::new()),
        content => content.text_or_reason(),
    };
    let old = text(content.change.old_content(change)?);
    let new = text(content.change.new_content(change)?);
    Ok(old.and_then(|old| Ok([old, new?])))
}

impl FileDiff {
    /// Adds at most `room` rows.
    fn fill(
        &mut self,
        [old, new]: [&str; 2],
        statuses: &BTreeMap<usize, LineStatus>,
        mut annotations: Annotations,
        mut room: usize,
    ) {
        let blocks = lines::unified(&lines::hunks(old, new), new.lines().count());
        let rows = || blocks.iter().flatten();
        self.added = rows().filter(|row| row.kind == RowKind::Added).count();
        self.removed = rows().filter(|row| row.kind == RowKind::Removed).count();
        if blocks.is_empty() {
            self.omission = Some("No line changed.".to_owned());
        } else if rows().count() > room {
            let more = rows().count() - room;
            self.omission = Some(format!(
                "{more} more lines are left out, to keep this page quick."
            ));
        }
        if room == 0 {
            return;
        }
        let base = Source::new(&self.path, if self.removed > 0 { old } else { "" });
        let head = Source::new(&self.path, new);
        let mut show = |row: &lines::Row| match row.kind {
            RowKind::Removed => Row {
                kind: row.kind,
                number: row.old + 1,
                spans: base.line(row.old),
                mark: None,
                annotations: Vec::new(),
            },
            RowKind::Added | RowKind::Context => Row {
                kind: row.kind,
                number: row.new + 1,
                spans: head.line(row.new),
                mark: statuses.get(&(row.new + 1)).copied().map(line_label),
                annotations: annotations.remove(&(row.new + 1)).unwrap_or_default(),
            },
        };
        for block in &blocks {
            let shown: Vec<_> = block.iter().take(room).map(&mut show).collect();
            if shown.is_empty() {
                break;
            }
            room -= shown.len();
            self.blocks.push(shown);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(old: &str, new: &str, room: usize) -> (Vec<String>, Option<String>) {
        let mut file = FileDiff::default();
        let statuses = BTreeMap::from([(1, LineStatus::Held), (2, LineStatus::NotRun)]);
        file.fill([old, new], &statuses, Annotations::new(), room);
        let describe = |row: &Row| {
            let mark = row.mark.as_ref().map_or("", |mark| mark.text);
            format!(
                "{}{} {} {mark}",
                row.kind.marker(),
                row.number,
                row.spans[0].text
            )
        };
        let rows = file.blocks.iter().flatten().map(describe).collect();
        (rows, file.omission)
    }

    #[test]
    fn marks_go_to_the_lines_of_head() {
        let (rows, omission) = rows("a\nz\n", "b\nc\nz\n", 10);
        assert_eq!(rows, ["-1 a ", "+1 b held", "+2 c not run", " 3 z "]);
        assert_eq!(omission, None);
    }

    #[test]
    fn rows_that_do_not_fit_are_counted() {
        let (rows, omission) = rows("", "a\nb\nc\nd\n", 1);
        assert_eq!(rows, ["+1 a held"]);
        assert!(omission.unwrap().starts_with("3 more lines are left out"));
    }
}
