//! Which files git writes with CRLF, by the revision's attributes and the user's config.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, StateRef};
use gix::bstr::ByteSlice;
use shipmoor_core::git::{Mode, Oid, Repo};

use crate::{Result, folder};

pub(super) struct LineEnds {
    /// `core.autocrlf` is on.
    converts_all: bool,
    /// `core.eol` asks for CRLF in the files that are marked as text.
    converts_text: bool,
    search: Search,
    outcome: Outcome,
}

impl LineEnds {
    /// `None` if no file asks for them, as in most projects.
    pub(super) fn read(repo: &Repo, tree: Oid) -> Result<Option<Self>> {
        let mut files = Vec::new();
        attributes_files(repo, tree, Path::new(""), &mut files)?;
        let autocrlf = repo.setting("core.autocrlf").unwrap_or_default();
        let converts_all = matches!(autocrlf.as_str(), "true" | "yes" | "on" | "1");
        let converts_text =
            autocrlf != "input" && repo.setting("core.eol").is_some_and(|eol| eol == "crlf");
        let has_attribute = files.iter().any(|(_, text)| text.contains_str("eol=crlf"));
        if !converts_all && !converts_text && !has_attribute {
            return Ok(None);
        }
        let mut names = MetadataCollection::default();
        let mut search = Search::new_globals(None::<PathBuf>, &mut Vec::new(), &mut names)?;
        // The last one added wins, and so must the deepest.
        for (path, text) in files {
            search.add_patterns_buffer(&text, path, Some(Path::new("")), &mut names, true)?;
        }
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&names, ["text", "eol"]);
        Ok(Some(Self {
            converts_all,
            converts_text,
            search,
            outcome,
        }))
    }

    pub(super) fn is_crlf(&mut self, root: &Path, file: &Path) -> bool {
        let path = file.as_os_str().as_encoded_bytes().as_bstr();
        let case = gix::glob::pattern::Case::Sensitive;
        self.outcome.reset();
        self.search
            .pattern_matching_relative_path(path, case, Some(false), &mut self.outcome);
        let states: Vec<_> = self
            .outcome
            .iter_selected()
            .map(|found| found.assignment.state)
            .collect();
        let [text, eol] = states[..] else {
            return false;
        };
        if text == StateRef::Unset {
            return false;
        }
        if let Some(eol) = eol.as_bstr() {
            return eol == "crlf";
        }
        // Git converts only on checkout. A file that an editor wrote runs as it was written.
        (self.converts_all || self.converts_text && text != StateRef::Unspecified)
            && !has_unix_line_ends(&root.join(file))
    }
}

/// Adds the path and text of each `.gitattributes` in `tree`, a folder's before those beneath it.
fn attributes_files(
    repo: &Repo,
    tree: Oid,
    folder: &Path,
    found: &mut Vec<(PathBuf, Vec<u8>)>,
) -> Result<()> {
    const NAME: &str = ".gitattributes";
    let children = repo.children(tree, folder)?;
    if let Some(file) = children.get(NAME).filter(|it| it.mode == Mode::File) {
        found.push((folder.join(NAME), repo.blob(file.id)?));
    }
    for (name, object) in children.iter() {
        if object.mode == Mode::Folder {
            attributes_files(repo, object.id, &folder.join(name), found)?;
        }
    }
    Ok(())
}

/// Whether the file's first line ends with a bare line feed.
fn has_unix_line_ends(file: &Path) -> bool {
    let mut start = Vec::new();
    if folder::is_real(file) && file.is_file() {
        File::open(file)
            .and_then(|file| file.take(4096).read_to_end(&mut start))
            .ok();
    }
    let first = start.lines_with_terminator().next().unwrap_or_default();
    first.ends_with(b"\n") && !first.ends_with(b"\r\n")
}
