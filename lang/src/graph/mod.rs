//! Which files can a change to other files affect?
//!
//! Each file goes by some names, and uses some. Names are matched loosely and read from the text,
//! strings and most comments included, because a false link only costs time and a missing one hides a
//! regression. A file that may load what it does not name depends on every other.

mod mentions;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

pub(crate) use self::mentions::{beneath, has_parent_step, quoted, suffixes, words};
use crate::ecosystem::Ecosystem;
use crate::files::FileKind;
pub(crate) use crate::paths::{ancestors, file_name, parent};
use crate::{go, java, javascript, python, rust};

/// Gives a file's text; `None` for a link, and for what is binary or too large.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The links among the files of one ecosystem.
pub struct Graph<'a> {
    ecosystem: Ecosystem,
    linker: Box<dyn Linker + 'a>,
    /// For each name, the files that use it.
    users: HashMap<String, Vec<&'a str>>,
    /// The files that may load what they do not name.
    dynamic: Vec<&'a str>,
    /// The files whose reach is the whole suite.
    global: HashSet<&'a str>,
    used_by_command: BTreeSet<String>,
    /// Documents and data, which may list other files.
    data: Vec<&'a str>,
    read: Read<'a>,
}

/// Why a change may affect any test. Each holds the file that shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unfollowed {
    /// Data, settings or a manifest, which any code may read.
    NotCode(String),
    /// Code that nothing is seen to load, so that something unseen may.
    NotImported(String),
    /// The change reaches this file, which bears on every test.
    Global(String),
}

/// What one ecosystem's files are called, and what they use.
pub(crate) trait Linker {
    /// Whether a file that is not source code can link others, as a manifest does.
    fn is_build_file(&self, path: &str) -> bool;

    /// The names of a source or build file, which need not exist any more.
    fn names(&self, path: &str) -> Vec<String>;

    fn uses(&self, path: &str, text: &str) -> Uses;

    /// The names that a word of a command or a setting may stand for.
    fn named_by(&self, _word: &str) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Default)]
pub(crate) struct Uses {
    pub(crate) names: BTreeSet<String>,
    /// It may load or run what it does not name.
    pub(crate) is_dynamic: bool,
    /// What affects it may affect any test.
    pub(crate) is_global: bool,
}

impl<'a> Graph<'a> {
    /// `command` is the text that starts the tests, with the values of its variables. `None` for an
    /// ecosystem whose links we cannot read.
    pub fn new(
        ecosystem: Ecosystem,
        paths: &'a [String],
        read: Read<'a>,
        command: &str,
    ) -> Option<Self> {
        let linker: Box<dyn Linker> = match ecosystem {
            Ecosystem::Python => Box::new(python::links::Python),
            Ecosystem::JavaScript => Box::new(javascript::links::Packages::new(paths, read)),
            Ecosystem::Rust => Box::new(rust::links::Workspace::new(paths, read)),
            Ecosystem::Go => Box::new(go::links::Modules::new(paths, read)),
            Ecosystem::Jvm => Box::new(java::links::Modules::new(paths, read)),
            Ecosystem::Native | Ecosystem::Other => return None,
        };
        let mut graph = Self {
            ecosystem,
            used_by_command: words(command).flat_map(|it| linker.named_by(it)).collect(),
            linker,
            users: HashMap::new(),
            dynamic: Vec::new(),
            global: HashSet::new(),
            data: Vec::new(),
            read,
        };
        for path in paths {
            if graph.is_source(path) || graph.linker.is_build_file(path) {
                graph.add(path, read(path));
            } else if !file_name(path).contains('.') && read(path).is_none() {
                // A link can give a folder of code another name.
                graph.dynamic.push(path);
            } else if Ecosystem::of_source(path).is_none()
                && matches!(FileKind::of(path), None | Some(FileKind::Prose))
            {
                graph.data.push(path);
            }
        }
        Some(graph)
    }

    /// The changed files, and all that depend on them. `is_test` says which the runner loads
    /// itself.
    pub fn affected(
        &self,
        changed: &[&str],
        is_test: &dyn Fn(&str) -> bool,
    ) -> Result<HashSet<String>, Unfollowed> {
        for path in changed {
            self.can_follow(path, is_test)?;
        }
        let mut affected = HashSet::new();
        let mut followed = HashSet::new();
        let mut queue = [&self.dynamic, changed].concat();
        queue.extend(self.readers_of_lists(changed));
        while let Some(path) = queue.pop() {
            if !affected.insert(path.to_owned()) {
                continue;
            }
            let names = self.names(path);
            let is_in_command = names.iter().any(|name| self.used_by_command.contains(name));
            if self.global.contains(path) || is_in_command && !is_test(path) {
                return Err(Unfollowed::Global(path.to_owned()));
            }
            for name in names {
                if let Some(users) = self.users.get(&name)
                    && followed.insert(name)
                {
                    queue.extend(users);
                }
            }
        }
        Ok(affected)
    }

    /// Whether code of `ecosystem` reads such a file only by naming it or by listing a folder.
    pub fn is_unrelated(ecosystem: Ecosystem, path: &str) -> bool {
        const ASSETS: [&str; 7] = [
            "static",
            "templates",
            "assets",
            "public",
            "resources",
            "data",
            "scripts",
        ];
        let is_in = |folders: &[&str]| parent(path).split('/').any(|it| folders.contains(&it));
        // Only strings without spaces are read as names. Java's resources lie among its sources.
        if path.contains(' ') || is_in(&ASSETS) || ecosystem == Ecosystem::Jvm && is_in(&["src"]) {
            return false;
        }
        let is_documentation = parent(path).is_empty()
            || is_in(&mentions::DOCUMENTATION)
            || file_name(path).to_uppercase().starts_with("README");
        match (FileKind::of(path), Ecosystem::of_source(path)) {
            (Some(FileKind::Ci), None) => true,
            (Some(FileKind::Prose), _) => is_documentation,
            (None, Some(other)) => other != ecosystem && other != Ecosystem::Native,
            _ => false,
        }
    }

    /// The code that opens a file which names a changed document, as an index or a link does.
    fn readers_of_lists(&self, changed: &[&str]) -> Vec<&'a str> {
        let documents = changed
            .iter()
            .filter(|it| Self::is_unrelated(self.ecosystem, it));
        let documents = Vec::from_iter(documents.map(|path| file_name(path)));
        let mut readers = Vec::new();
        for list in self.data.iter().filter(|_| !documents.is_empty()) {
            let Some(users) = self.users.get(&format!("file:{}", file_name(list))) else {
                continue;
            };
            let leads_to_one = match (self.read)(list) {
                Some(text) => documents.iter().any(|name| text.contains(name)),
                None => FileKind::of(list) == Some(FileKind::Prose),
            };
            if leads_to_one {
                readers.extend(users);
            }
        }
        readers
    }

    fn add(&mut self, path: &'a str, text: Option<String>) {
        let uses = match text {
            Some(text) => self.linker.uses(path, &text),
            None => Uses {
                is_dynamic: true,
                ..Uses::default()
            },
        };
        for name in uses.names {
            self.users.entry(name).or_default().push(path);
        }
        if uses.is_dynamic {
            self.dynamic.push(path);
        }
        if uses.is_global {
            self.global.insert(path);
        }
    }

    fn is_source(&self, path: &str) -> bool {
        Ecosystem::of_source(path) == Some(self.ecosystem)
            && FileKind::of(path) != Some(FileKind::Manifest)
    }

    fn names(&self, path: &str) -> Vec<String> {
        let mut names = mentions::names_as_data(path);
        if !Self::is_unrelated(self.ecosystem, path) {
            names.extend(self.linker.names(path));
        }
        names
    }

    fn can_follow(&self, path: &str, is_test: &dyn Fn(&str) -> bool) -> Result<(), Unfollowed> {
        if Self::is_unrelated(self.ecosystem, path) {
            return Ok(());
        }
        // The compiler reads a file of declarations unasked.
        if !self.is_source(path) || path.ends_with(".d.ts") {
            return Err(Unfollowed::NotCode(path.to_owned()));
        }
        let names = self.linker.names(path);
        let mut users = names.iter().filter_map(|it| self.users.get(it)).flatten();
        let is_in_a_package = !matches!(self.ecosystem, Ecosystem::Python | Ecosystem::JavaScript);
        if is_test(path) || users.any(|user| is_in_a_package || *user != path) {
            Ok(())
        } else {
            Err(Unfollowed::NotImported(path.to_owned()))
        }
    }
}
