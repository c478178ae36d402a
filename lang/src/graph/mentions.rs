//! The ways to name a file that all languages share.

use std::sync::LazyLock;

use regex::Regex;

use super::Uses;
use crate::ecosystem::Ecosystem;
use crate::paths::{ancestors, file_name};
use crate::patterns::pattern;

const QUOTES: [char; 3] = ['"', '\'', '`'];

pub(super) const DOCUMENTATION: [&str; 2] = ["doc", "docs"];

/// Each string in `text` that could be a path or a module's name.
pub(crate) fn quoted(text: &str) -> impl Iterator<Item = &str> {
    // The closing quote is not taken, since it may be the opening one of the next string.
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`][^\s"'`]+"#));
    let starts = START.find_iter(text);
    let closed = starts.filter(|found| text[found.end()..].starts_with(QUOTES));
    closed.map(|found| &found.as_str()[1..])
}

/// The words of a command or a setting, less the `run` of `vitest run` or `npm run`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`=,:;[]()".contains(c));
    let mut previous = "";
    words.filter(|word| !word.is_empty()).filter(move |word| {
        let is_subcommand = *word == "run" && ["vitest", "npm", "pnpm", "yarn"].contains(&previous);
        previous = word;
        !is_subcommand
    })
}

/// The name that all the files beneath `folder` share.
pub(crate) fn beneath(folder: &str) -> String {
    format!("beneath:{folder}")
}

/// What code calls a file that it opens: its name, a pattern with its extension, or a folder above
/// it.
pub(super) fn names_as_data(path: &str) -> Vec<String> {
    let name = file_name(path);
    let mut names = vec![format!("file:{name}")];
    names.extend(ancestors(path).map(beneath));
    if Ecosystem::of_source(path).is_none() {
        names.extend(documentation_folder(path));
    }
    if let Some((stem, extension)) = name.rsplit_once('.') {
        names.push(format!("extension:{extension}"));
        if stem.chars().all(|c| c.is_ascii_uppercase()) {
            names.push(format!("file:{stem}"));
        }
    }
    names
}

fn documentation_folder(path: &str) -> Option<String> {
    let folder = path.split('/').find(|it| DOCUMENTATION.contains(it))?;
    Some(format!("documentation:{folder}"))
}

impl Uses {
    /// Notes a string that may be the path of a file which the code opens.
    pub(crate) fn open(&mut self, string: &str) {
        if !string.contains("://") {
            self.names.extend(documentation_folder(string));
        }
        let name = file_name(string);
        match name.rsplit_once('.') {
            Some((stem, extension)) if stem.is_empty() || stem.contains(['*', '{', '%', '$']) => {
                self.names.insert(format!("extension:{extension}"))
            }
            _ => self.names.insert(format!("file:{name}")),
        };
    }
}

/// Whether a string leads up, and to a folder or to a file that it does not name.
pub(crate) fn has_parent_step(string: &str) -> bool {
    let names_a_file = file_name(string).trim_matches('.').contains('.');
    !names_a_file && string.split('/').any(|part| part == "..")
}

/// `a/b/c`, `b/c` and `c`: what a path is called from each folder that could be searched.
pub(crate) fn suffixes(path: &str) -> impl Iterator<Item = String> {
    let starts = path.match_indices('/').map(|(at, _)| at + 1);
    [0].into_iter()
        .chain(starts)
        .map(|at| path[at..].to_owned())
}
