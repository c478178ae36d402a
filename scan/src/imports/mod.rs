//! Whether an import names something that exists, going by the project's own files and manifests.
//!
//! Everything is read on first need, so a file that imports only the standard library costs nothing.
//! A resolver answers `None` for an import that is found or cannot be judged.

pub(crate) mod go;
pub(crate) mod javascript;
mod memo;
pub(crate) mod python;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use shipmoor_core::files::Files;
use shipmoor_core::git::Ignores;
use shipmoor_lang::identifiers::{identifiers, is_one_of};
use shipmoor_lang::javascript::package_of;
use shipmoor_lang::paths::{ancestors, file_name, parent};

use self::memo::Memo;
use crate::role;
use crate::source;
use shipmoor_lang::syntax::Language;

/// The files that mark the top of a project.
pub(crate) const ROOT_MANIFESTS: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "requirements.txt",
    "package.json",
    "go.mod",
];

/// How many files are searched for an earlier use of a package.
const NEIGHBOURS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Package,
    Module,
    /// A name that a module of the project does not have.
    Member,
}

pub(crate) struct Missing {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    /// How it might exist all the same.
    pub(crate) doubt: Option<&'static str>,
}

impl Missing {
    fn package(name: &str, doubt: Option<&'static str>) -> Option<Self> {
        Some(Self {
            kind: Kind::Package,
            name: name.to_owned(),
            doubt,
        })
    }

    fn module(name: &str, doubt: Option<&'static str>) -> Option<Self> {
        Some(Self {
            kind: Kind::Module,
            name: name.to_owned(),
            doubt,
        })
    }
}

const NO_MANIFEST: &str = "no readable manifest lists this project's dependencies";
const INSTALLED: &str = "it is installed, perhaps as a dependency of a dependency";
const IN_LAMBDA: &str = "AWS Lambda provides it";
const MENTIONED: &str = "a lock file or a tool's settings name it";

/// One revision of the files that imports are resolved against.
pub(crate) struct Project<'a> {
    files: Files,
    before: Option<&'a Project<'a>>,
    paths: OnceLock<BTreeSet<String>>,
    ignores: Mutex<Ignores>,
    /// The names in each file that was searched for one.
    names: Memo<HashSet<String>>,
    /// The names on the import lines of each folder's files.
    imported: Memo<HashSet<String>>,
    /// The classes that those in each folder's files extend.
    base_classes: Memo<HashSet<String>>,
    /// For each folder, how many of its files have a method of each name.
    methods: Memo<HashMap<String, usize>>,
    python: python::Index,
    javascript: javascript::Index,
    go: go::Index,
}

impl<'a> Project<'a> {
    pub(crate) fn new(files: Files) -> Self {
        Self {
            ignores: Mutex::new(Ignores::of(files.clone())),
            files,
            before: None,
            paths: OnceLock::new(),
            names: Memo::default(),
            imported: Memo::default(),
            base_classes: Memo::default(),
            methods: Memo::default(),
            python: python::Index::default(),
            javascript: javascript::Index::default(),
            go: go::Index::default(),
        }
    }

    /// This project as the head of a change from `before`.
    pub(crate) fn after(self, before: &'a Project<'a>) -> Self {
        Self {
            before: Some(before),
            ..self
        }
    }

    /// Whether the file lies in a folder such as `libs/NAME`, which has a licence of its own and is
    /// no package of the project's. A change cannot make it so.
    pub(crate) fn is_in_a_copied_library(&self, path: &str) -> bool {
        let project = self.before.unwrap_or(self);
        ancestors(path).any(|folder| {
            let has = |name: &str| project.has_file(&format!("{folder}/{name}"));
            is_one_of(file_name(parent(folder)), "lib libs deps external")
                && ["LICENSE", "LICENSE.txt", "LICENSE.md"]
                    .into_iter()
                    .any(has)
                && !["package.json", "pyproject.toml", "go.mod"]
                    .into_iter()
                    .any(has)
        })
    }

    /// Whether the file may be taken for generated on its own word. A change cannot give it that
    /// word: it had it before, or it is new among files that did.
    pub(crate) fn may_exempt(&self, path: &str) -> bool {
        let Some(before) = self.before else {
            return true;
        };
        let was_exempt = |path: &str| {
            let text = before.text(path).unwrap_or_default();
            role::not_handwritten(path, &text).is_some()
        };
        if was_exempt(path) || before.paths().contains(path) {
            return was_exempt(path);
        }
        before
            .files_in(parent(path))
            .filter(|path| Language::of_path(path).is_some())
            .take(NEIGHBOURS)
            .any(was_exempt)
    }

    /// Whether a file in `path`'s folder has a class that extends `class`.
    pub(crate) fn is_extended_near(&self, path: &str, class: &str) -> bool {
        let read = |folder: &str| {
            let texts = self.sources_in(folder);
            texts.flat_map(|text| source::base_classes(&text)).collect()
        };
        self.base_classes.get(parent(path), read).contains(class)
    }

    /// Whether two files in `path`'s folder have a Python method of this name.
    pub(crate) fn has_method_near(&self, path: &str, name: &str) -> bool {
        let read = |folder: &str| {
            let mut files_with = HashMap::new();
            for text in self.sources_in(folder) {
                let headers = text.split(" def ").skip(1);
                let names: HashSet<_> = headers.filter_map(|it| identifiers(it).next()).collect();
                for name in names {
                    *files_with.entry(name.to_owned()).or_default() += 1;
                }
            }
            files_with
        };
        let files_with = self.methods.get(parent(path), read);
        files_with.get(name).is_some_and(|count| *count > 1)
    }

    fn sources_in<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = String> + 's {
        let paths = self
            .files_in(folder)
            .filter(|path| Language::of_path(path).is_some());
        paths.take(NEIGHBOURS).filter_map(|path| self.text(path))
    }

    /// Whether files in `path`'s folder imported `package` before the change, which so did not invent it.
    pub(crate) fn was_imported_near(&self, path: &str, package: &str) -> bool {
        let Some(before) = self.before else {
            return false;
        };
        let read = |folder: &str| {
            let sources = before
                .files_in(folder)
                .filter(|path| Language::of_path(path).is_some());
            let mut imported = HashSet::new();
            for text in sources
                .take(NEIGHBOURS)
                .filter_map(|path| before.text(path))
            {
                let imports = |line: &&str| {
                    line.starts_with("import ")
                        || line.contains("from ")
                        || line.contains("require(")
                };
                imported.extend(text.lines().filter(imports).flat_map(names));
            }
            imported
        };
        before
            .imported
            .get(parent(path), read)
            .contains(&canonical(package))
    }

    /// With no list there are no manifests either, and so nothing is sure.
    fn paths(&self) -> &BTreeSet<String> {
        self.paths
            .get_or_init(|| self.files.paths().unwrap_or_default().into_iter().collect())
    }

    fn starting_with(&self, prefix: String) -> impl Iterator<Item = &str> {
        let from = self
            .paths()
            .range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from.map(String::as_str)
            .take_while(move |path| path.starts_with(&prefix))
    }

    fn beneath(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.starting_with(if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        })
    }

    fn files_in<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = &'s str> {
        self.beneath(folder)
            .filter(move |path| parent(path) == folder)
    }

    fn has_file(&self, path: &str) -> bool {
        self.paths().contains(path)
    }

    fn has_folder(&self, path: &str) -> bool {
        self.beneath(path).next().is_some()
    }

    /// Whether `stem` is a file once some extension is added.
    fn has_stem(&self, stem: &str) -> bool {
        self.starting_with(format!("{stem}.")).next().is_some()
    }

    fn text(&self, path: &str) -> Option<String> {
        self.files.read(path).ok()?.text()
    }

    /// Whether the file at `path` has `name` in it as a whole package name.
    fn mentions(&self, path: &str, name: &str) -> bool {
        let read = |path: &str| names(&self.text(path).unwrap_or_default()).collect();
        self.names.get(path, read).contains(&canonical(name))
    }

    /// Whether a build, a link or a submodule could put something at `stem` that our list of files lacks.
    fn may_appear(&self, stem: &str, extensions: &[&str]) -> bool {
        is_named_as_generated(stem)
            || ancestors(stem).any(|folder| self.has_file(folder))
            || ancestors(stem)
                .chain([stem])
                .any(|folder| !folder.is_empty() && self.mentions(".gitmodules", folder))
            || self.is_ignored(stem)
            || extensions
                .iter()
                .any(|extension| self.is_ignored(&format!("{stem}{extension}")))
    }

    fn is_ignored(&self, path: &str) -> bool {
        let mut ignores = self.ignores.lock().unwrap_or_else(PoisonError::into_inner);
        ignores.hides(Path::new(path), true).unwrap_or(true)
    }

    /// Installed packages are no part of any revision, so they are looked for on disk.
    fn disk(&self) -> &Path {
        self.files.root()
    }
}

/// `gen/api`, `routes.gen`, `dist-cjs/a` and `api_pb2` are; `id-gen` and `build_url` are only words.
fn is_named_as_generated(stem: &str) -> bool {
    let output = "gen dist build node_modules";
    stem.split(['/', '.', '-', '_'])
        .any(|word| is_one_of(word, "generated pb pb2"))
        || stem.split(['/', '.']).any(|part| is_one_of(part, output))
        || parent(stem)
            .split(['/', '-', '_'])
            .any(|word| is_one_of(word, output))
}

/// Everything in `text` that could be a package's name, with the package that a path into it starts at.
fn names(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-./@".contains(c))
        .filter(|name| !name.is_empty())
        .flat_map(|name| {
            let name = name
                .rsplit("node_modules/")
                .next()
                .unwrap_or(name)
                .trim_matches('/');
            let unversioned = name
                .rsplit_once('@')
                .map(|(name, _)| name)
                .filter(|name| !name.is_empty())
                .unwrap_or(name);
            [
                unversioned,
                package_of(unversioned),
                name.split('.').next().unwrap_or(name),
            ]
            .map(canonical)
        })
}

/// Python compares names this way; for the others it only widens a doubt.
fn canonical(name: &str) -> String {
    name.to_lowercase().replace(['-', '.'], "_")
}

/// `relative` from `folder`, without `.` and `..`; `None` if it leaves the project.
fn follow(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
