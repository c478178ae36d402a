//! All that the agent may be shown of a change: its files, and their masked lines.

use std::collections::BTreeSet;

use shipmoor_agent::Disclosure;
use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::files::{Content, Files};
use shipmoor_core::git::FileChange;
use shipmoor_core::lines::{self, Hunk};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::outline::Outline;

use crate::symbols;

/// A lock file or a bundle says little for its size. A small edit to one is still shown, so that
/// a folder's name cannot hide code.
const MACHINE_MADE_BYTES: usize = 4000;
/// The unchanged lines shown around a change, in a deep view.
const CONTEXT_LINES: usize = 3;
/// A longer function is not shown whole.
const LONGEST_FUNCTION: usize = 200;

/// A change, as far as the judge may see it.
pub struct Signal {
    pub(crate) files: Vec<File>,
    /// For checking what the agent says. It is never shown.
    pub(crate) head: Files,
    pub(crate) disclosure: Disclosure,
    /// Whether it has removed lines and the code around the changes, beside the added lines.
    pub(crate) is_deep: bool,
}

pub(crate) struct File {
    pub(crate) path: String,
    /// What happened to it, in words.
    status: Masked,
    /// Each with its number and mark, and its line end.
    pub(crate) rows: Vec<Masked>,
    pub(crate) omission: Option<Omission>,
}

/// Why a file of text has no rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Omission {
    /// Anything could be in it.
    Withheld,
    TooLarge,
    /// Nothing that a task asks for is written there.
    MachineMade,
}

impl Signal {
    /// Reads and masks the changed files, less those that `disclosure` withholds.
    pub fn of(change: &Change, disclosure: Disclosure, is_deep: bool) -> Result<Self> {
        let read = |file| File::of(change, file, &disclosure, is_deep);
        Ok(Self {
            files: change.files.iter().map(read).collect::<Result<_>>()?,
            head: change.head(),
            disclosure,
            is_deep,
        })
    }

    /// Whether no model may be shown what is in this file.
    pub fn withholds(&self, path: &str) -> bool {
        let is_withheld =
            |file: &File| file.path == path && file.omission == Some(Omission::Withheld);
        self.files.iter().any(is_withheld) || self.disclosure.withholds(path).is_some()
    }

    /// Whether `name` is in a row of the file at `path`.
    pub(crate) fn shows(&self, path: &str, name: &str) -> bool {
        let files = self.files.iter().filter(|file| file.path == path);
        files
            .flat_map(|file| &file.rows)
            .any(|row| symbols::cites(row, name))
    }
}

impl File {
    fn of(
        change: &Change,
        file: &FileChange,
        disclosure: &Disclosure,
        is_deep: bool,
    ) -> Result<Self> {
        let status = match (&file.renamed_from, file.old, file.new) {
            (Some(from), ..) => masked!("renamed from {}", Masked::identifier(from).quoted()),
            (_, None, _) => "new".into(),
            (_, _, None) => "deleted".into(),
            _ => "edited".into(),
        };
        let without_rows = |why: Masked, omission| Self {
            path: file.path.clone(),
            status: masked!("{}, {}", status, why),
            rows: Vec::new(),
            omission,
        };
        if let Some(withheld) = disclosure.withholds_change(file) {
            return Ok(without_rows(
                withheld.reason().into(),
                Some(Omission::Withheld),
            ));
        }
        let content = change.new_content(file)?;
        let omission = (content == Content::TooLarge).then_some(Omission::TooLarge);
        let new = match content.text_or_reason() {
            Ok(new) => new,
            Err(_) if file.new.is_none() => String::new(),
            Err(reason) => return Ok(without_rows(masked!("not shown: {}", reason), omission)),
        };
        let old = change.old_content(file)?.text().unwrap_or_default();
        Ok(Self::of_text(&file.path, &status, &old, &new, is_deep))
    }

    pub(crate) fn of_text(
        path: &str,
        status: &Masked,
        old: &str,
        new: &str,
        is_deep: bool,
    ) -> Self {
        let hunks = lines::hunks(old, new);
        let added: usize = hunks.iter().map(|hunk| hunk.new.len()).sum();
        let removed: usize = hunks.iter().map(|hunk| hunk.old.len()).sum();
        let rows = if is_deep {
            rows(&hunks, old, new, &context(path, new, &hunks))
        } else {
            rows(&hunks, "", new, &BTreeSet::new())
        };
        let mut file = Self {
            path: path.to_owned(),
            status: masked!("{}, +{} -{}", status, added, removed),
            rows,
            omission: None,
        };
        if let Some(kind) = FileKind::of(path).filter(|kind| kind.is_machine_made())
            && file.bytes() > MACHINE_MADE_BYTES
        {
            file.status.push(masked!(", not shown: {}", kind.label()));
            file.rows.clear();
            file.omission = Some(Omission::MachineMade);
        }
        file
    }

    pub(crate) fn heading(&self) -> Masked {
        masked!(
            "file {} ({})\n",
            Masked::identifier(&self.path).quoted(),
            self.status
        )
    }

    pub(crate) fn bytes(&self) -> usize {
        self.rows.iter().map(|row| row.len()).sum()
    }
}

/// The added lines, the removed ones that `old` has, and the zero-based `context` lines of `new`.
fn rows(hunks: &[Hunk], old: &str, new: &str, context: &BTreeSet<usize>) -> Vec<Masked> {
    // A whole file is masked first: a changed line may be the middle of a key.
    let old: Vec<_> = mask(old).masked_lines().collect();
    let new: Vec<_> = mask(new).masked_lines().collect();
    let row = |lines: &[Masked], at: usize, mark: char| {
        Some(masked!("{}{} {}\n", at + 1, mark, lines.get(at)?))
    };
    let mut rows = Vec::new();
    let mut next = 0;
    for hunk in hunks {
        rows.extend(
            context
                .range(next..hunk.new.start)
                .filter_map(|at| row(&new, *at, ' ')),
        );
        rows.extend(hunk.old.clone().filter_map(|at| row(&old, at, '-')));
        rows.extend(hunk.new.clone().filter_map(|at| row(&new, at, '+')));
        next = hunk.new.end;
    }
    rows.extend(context.range(next..).filter_map(|at| row(&new, *at, ' ')));
    rows
}

/// The zero-based lines of each function or test that the change touches, and those next to it.
fn context(path: &str, new: &str, hunks: &[Hunk]) -> BTreeSet<usize> {
    let mut context = BTreeSet::new();
    for Hunk { new, .. } in hunks {
        context.extend(new.start.saturating_sub(CONTEXT_LINES)..new.end + CONTEXT_LINES);
    }
    let outline = Outline::of(path, new.to_owned());
    for item in outline.iter().flat_map(Outline::items) {
        let lines = item.lines.start - 1..item.lines.end - 1;
        let first = hunks.partition_point(|hunk| hunk.new.end <= lines.start);
        let is_touched = hunks
            .get(first)
            .is_some_and(|hunk| hunk.new.start < lines.end);
        if is_touched && lines.len() <= LONGEST_FUNCTION {
            context.extend(lines);
        }
    }
    context
}
