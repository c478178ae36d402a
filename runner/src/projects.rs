//! The packages of a repository that has several, and which of them use which.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use shipmoor_core::files::{self, Content, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::imports;
use shipmoor_lang::patterns::pattern;
use shipmoor_lang::requirements::python_name;

use crate::layout::{file_name, parent};

/// A folder with a manifest.
pub(crate) struct Project {
    /// From the repository's root.
    pub(crate) dir: String,
    /// What others call it when they depend on it.
    names: BTreeSet<String>,
    /// The names that it may depend on.
    mentions: BTreeSet<String>,
}

/// The projects of one ecosystem.
pub(crate) struct Projects(Vec<Project>);

impl Projects {
    pub(crate) fn read(tree: &Files, ecosystem: Ecosystem) -> Self {
        let mut projects = Self::from_manifests(tree, ecosystem);
        if ecosystem == Ecosystem::Go {
            projects.add_go_imports(tree);
        }
        projects
    }

    /// Quicker than [`Self::read`], and enough to tell which project holds a file.
    pub(crate) fn from_manifests(tree: &Files, ecosystem: Ecosystem) -> Self {
        let mut projects: Vec<Project> = Vec::new();
        for path in tree.paths().unwrap_or_default() {
            let name = file_name(&path);
            let is_a_list = ecosystem == Ecosystem::Python && name.starts_with("requirements");
            if !(is_a_list || ecosystem.manifests().contains(&name))
                || FileKind::of(&path).is_some_and(FileKind::is_machine_made)
            {
                continue;
            }
            let text = tree.read(&path).ok().and_then(Content::text);
            let text = text.unwrap_or_default();
            // Only a path to a neighbour, as in `-e ../core`, makes such a list a package's.
            if is_a_list && !text.contains("../") {
                continue;
            }
            let found = Project::of(&path, &text);
            match projects.iter_mut().find(|known| known.dir == found.dir) {
                Some(known) => {
                    known.names.extend(found.names);
                    known.mentions.extend(found.mentions);
                }
                None => projects.push(found),
            }
        }
        Self(projects)
    }

    /// In a Go workspace a module may import another that its `go.mod` does not name.
    fn add_go_imports(&mut self, tree: &Files) {
        let paths = tree.paths().unwrap_or_default();
        if self.0.len() < 2 || !paths.iter().any(|path| file_name(path) == "go.work") {
            return;
        }
        for path in paths.iter().filter(|path| path.ends_with(".go")) {
            if let Some(owner) = self.index_of_owner(path) {
                let text = tree.read(path).ok().and_then(Content::text);
                let imports = imports::of_go(text.as_deref().unwrap_or_default());
                let parts = imports.into_iter().flat_map(|it| it.split('/'));
                self.0[owner].mentions.extend(parts.map(python_name));
            }
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Project> {
        self.0.iter()
    }

    /// The innermost project that holds `path`.
    pub(crate) fn owner(&self, path: &str) -> Option<&Project> {
        self.0.get(self.index_of_owner(path)?)
    }

    fn index_of_owner(&self, path: &str) -> Option<usize> {
        (0..self.0.len())
            .filter(|index| files::is_within(path, &self.0[*index].dir))
            .max_by_key(|index| self.0[*index].dir.len())
    }

    /// The folders of the projects that those in `dir` use, directly or not, each after those that
    /// it uses itself.
    pub(crate) fn used_from(&self, dir: &str) -> Vec<&str> {
        let inside = self
            .iter()
            .filter(|project| files::is_within(&project.dir, dir));
        let mut seen = BTreeSet::new();
        let mut order = Vec::new();
        for project in inside.chain(self.owner(dir)) {
            self.add_used_by(project, &mut seen, &mut order);
        }
        order
    }

    fn add_used_by<'a>(
        &'a self,
        user: &Project,
        seen: &mut BTreeSet<&'a str>,
        order: &mut Vec<&'a str>,
    ) {
        for used in self.iter().filter(|other| other.dir != user.dir) {
            if !used.names.is_disjoint(&user.mentions) && seen.insert(&used.dir) {
                self.add_used_by(used, seen, order);
                order.push(&used.dir);
            }
        }
    }
}

impl Project {
    fn of(path: &str, manifest: &str) -> Self {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?m)^module\s+"?([^\s"]+)|\bname\s*=\s*["']?([\w.-]+)"#));
        let dir = parent(path).to_owned();
        if file_name(path) == "package.json" {
            let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
            let tables = manifest.as_object().into_iter().flatten();
            let mentions = tables
                .filter(|(key, _)| key.to_lowercase().ends_with("dependencies"))
                .filter_map(|(_, table)| table.as_object())
                .flat_map(|table| table.keys().cloned())
                .collect();
            let names = BTreeSet::from_iter(manifest["name"].as_str().map(str::to_owned));
            return Self {
                dir,
                names,
                mentions,
            };
        }
        // Other manifests have many ways to name a neighbour, by its name or by a path to it. Any
        // word will do: too many dependencies cost only time.
        let mut names = BTreeSet::from([python_name(file_name(&dir))]);
        if let Some(found) = NAME.captures(manifest) {
            let (_, [name]) = found.extract();
            names.insert(python_name(file_name(name)));
        }
        let mentions = manifest
            .split(|character: char| !character.is_alphanumeric() && !"-_.".contains(character))
            .filter(|word| !word.is_empty())
            .map(python_name)
            .collect();
        Self {
            dir,
            names,
            mentions,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn projects(manifests: &[(&str, &str)]) -> Projects {
        let all = manifests.iter().map(|(path, text)| Project::of(path, text));
        Projects(all.collect())
    }

    #[test]
    fn a_package_comes_after_those_that_it_uses_even_in_a_circle() {
        let all = projects(&[
            (
                "app/package.json",
                r#"{"name": "app", "dependencies": {"ui": "*"}}"#,
            ),
            (
                "lib/ui/package.json",
                r#"{"name": "ui", "peerDependencies": {"core": "*"}}"#,
            ),
            (
                "lib/core/package.json",
                r#"{"name": "core", "devDependencies": {"ui": "*"}}"#,
            ),
            (
                "other/package.json",
                r#"{"name": "other", "keywords": ["app"]}"#,
            ),
        ]);
        assert_eq!(all.used_from("app"), ["lib/core", "lib/ui"]);
        assert!(all.used_from("other").is_empty());
    }

    #[test]
    fn in_a_go_workspace_an_import_is_a_dependency() {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("go.work", ""),
            ("money/go.mod", "module corp.test/money"),
            ("e2e/go.mod", "module corp.test/e2e"),
            (
                "e2e/a_test.go",
                "import (\n\tm \"corp.test/money/format\"\n)",
            ),
        ] {
            std::fs::create_dir_all(folder.path().join(parent(path))).unwrap();
            std::fs::write(folder.path().join(path), text).unwrap();
        }
        let all = Projects::read(&Files::on_disk(folder.path()).unwrap(), Ecosystem::Go);
        assert_eq!(all.used_from("e2e"), ["money"]);
    }

    #[test]
    fn other_manifests_name_a_neighbour_by_name_or_by_path() {
        let all = projects(&[
            (
                "api/pyproject.toml",
                "name = 'api'\ndependencies = ['Shop_Money>=1']",
            ),
            (
                "libs/a/pyproject.toml",
                "name = 'shop-money'\npythonpath = ['../util']",
            ),
            ("libs/util/setup.py", ""),
            ("jobs/pyproject.toml", "name = 'jobs'"),
        ]);
        assert_eq!(all.used_from("api"), ["libs/util", "libs/a"]);
    }
}
