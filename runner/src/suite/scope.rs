//! Which of the repository's files a suite has to do with.

use globset::{Glob, GlobSetBuilder};
use serde_json::Value;
use shipmoor_core::config::RunnerKind;
use shipmoor_core::files::{self, Content, Files};
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::requirements;

use super::Suite;
use crate::layout::{file_name, parent};
use crate::projects::Projects;
use crate::{layout, npm};

const BROWSER_RUNNERS: [&str; 7] = [
    "playwright",
    "cypress",
    "wdio",
    "nightwatch",
    "testcafe",
    "karma",
    "detox",
];

/// What the manifests around a suite say of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    /// The folders of the repository's packages that it uses.
    pub(crate) dependencies: Vec<String>,
    /// Those of the other packages in its language.
    unrelated: Vec<String>,
    /// The project builds C, C++ or Rust into an extension module.
    has_extension: bool,
    /// Its tests are those of a `package.json`.
    pub(crate) is_npm_package: bool,
    /// It needs a browser, or packages that are not installed, and so will probably not run.
    is_unlikely_to_run: bool,
    /// The nearest lock file, which sets the versions of the packages that it runs on.
    lock_file: Option<String>,
}

impl Scope {
    /// `projects` gives those of an ecosystem, so that several suites can share one reading.
    pub(super) fn of<'p>(
        suite: &Suite,
        tree: &Files,
        projects: impl FnOnce(Ecosystem) -> &'p Projects,
    ) -> Self {
        let read = |name: &str| {
            let content = tree.read(&files::join(&suite.dir, name)).ok();
            content.and_then(Content::text).unwrap_or_default()
        };
        let command = suite.command_or("");
        let is_npm_package = match suite.ecosystem() {
            Some(ecosystem) => ecosystem == Ecosystem::JavaScript,
            None => {
                let mut words = command.split_whitespace();
                words.any(|word| ["npm", "npx", "pnpm", "yarn", "bun"].contains(&word))
            }
        };
        let javascript = is_npm_package.then_some(Ecosystem::JavaScript);
        let Some(ecosystem) = suite.ecosystem().or(javascript) else {
            return Self::default();
        };
        let projects = projects(ecosystem);
        let dependencies = projects.used_from(&suite.dir);
        let unrelated = projects.iter().map(|project| &project.dir).filter(|dir| {
            !files::is_within(dir, &suite.dir)
                && !files::is_within(&suite.dir, dir)
                && !dependencies.iter().any(|used| files::is_within(used, dir))
        });
        let mut manifests = ecosystem.manifests().iter();
        Self {
            unrelated: unrelated.cloned().collect(),
            dependencies: dependencies.into_iter().map(str::to_owned).collect(),
            has_extension: manifests.any(|name| ecosystem.builds_an_extension(&read(name))),
            is_npm_package,
            is_unlikely_to_run: is_npm_package
                && is_unlikely_to_run(suite, tree, &read("package.json")),
            lock_file: lock_file(suite, tree, ecosystem),
        }
    }

    fn is_pinned_by(&self, path: &str) -> bool {
        self.lock_file.as_deref() == Some(path)
    }
}

fn lock_file(suite: &Suite, tree: &Files, ecosystem: Ecosystem) -> Option<String> {
    // Without `paths`, any change calls for the suite.
    if suite.config.paths.is_empty() {
        return None;
    }
    let mut locks = tree.paths().ok()?;
    locks.retain(|path| {
        requirements::ecosystem_of(path) == Some(ecosystem)
            && FileKind::of(path) == Some(FileKind::LockFile)
    });
    let lock_in = |folder| locks.iter().find(|path| parent(path) == folder);
    suite.folders().find_map(lock_in).cloned()
}

fn is_unlikely_to_run(suite: &Suite, tree: &Files, manifest: &str) -> bool {
    let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
    let mut commands = npm::scripts::test_commands(&manifest);
    commands.push(suite.command_or(""));
    let mut words = commands.iter().flat_map(|it| it.split_whitespace());
    let needs_a_browser =
        suite.ecosystem().is_none() && words.any(|word| BROWSER_RUNNERS.contains(&word));
    let tables = ["dependencies", "devDependencies"].map(|it| manifest[it].as_object());
    let mut packages = tables.into_iter().flatten().flat_map(|table| table.keys());
    let is_above = |path: &str| {
        suite
            .folders()
            .any(|folder| tree.root().join(folder).join(path).exists())
    };
    // What is installed above may be another package's alone.
    let is_installed = tree.root().join(&suite.dir).join("node_modules").exists()
        || is_above(".pnp.cjs")
        || packages.all(|name| is_above(&format!("node_modules/{name}")));
    let needs_packages = suite.config.runner != RunnerKind::Node;
    needs_a_browser || needs_packages && !is_installed
}

impl Suite {
    /// Whether a change to these files calls for this suite.
    ///
    /// Tests can read any file, so a suite with no `paths` runs for every change. The exception is
    /// one that probably cannot run, and would leave changes undecided that it has no part in.
    pub fn is_due<'a>(&self, mut changed: impl Iterator<Item = &'a str>) -> bool {
        if !self.config.paths.is_empty() {
            let is_listed = self.paths_matcher();
            changed.any(|path| {
                is_listed(path)
                    || self.is_in_a_dependency(path)
                    || self.is_in_an_outer_dependency(path)
                    || self.scope.is_pinned_by(path)
            })
        } else if self.scope.is_unlikely_to_run {
            changed.any(|path| self.is_part_of_package(path))
        } else {
            true
        }
    }

    /// Whether this suite could run the source file at `path`, and so speak for a change to it.
    pub fn can_run(&self, path: &str) -> bool {
        let is_listed = self.paths_matcher()(path);
        let Some(own) = self.ecosystem() else {
            return self.inside(path).is_some() || is_listed || self.is_in_a_dependency(path);
        };
        let mut unrelated = self.scope.unrelated.iter();
        if !is_listed && unrelated.any(|dir| files::is_within(path, dir)) {
            return false;
        }
        let builds_native_code = self.scope.has_extension || self.config.setup.is_some();
        match (own, Ecosystem::of_source(path)) {
            (_, None) => true,
            (_, Some(other)) if other == own => true,
            // Through a build script, or cgo.
            (Ecosystem::Rust | Ecosystem::Go, Some(Ecosystem::Native)) => true,
            (_, Some(Ecosystem::Native | Ecosystem::Rust)) => builds_native_code,
            _ => false,
        }
    }

    /// Whether `path` lies in another package of the repository that this suite uses.
    pub(crate) fn is_in_a_dependency(&self, path: &str) -> bool {
        // What lies around the suite, or in it, is not another package.
        let is_apart =
            |dir: &&String| !files::is_within(&self.dir, dir) && !files::is_within(dir, &self.dir);
        let mut others = self.scope.dependencies.iter().filter(is_apart);
        others.any(|dir| files::is_within(path, dir))
    }

    /// Whether `path` is code of a package that this suite both lies in and depends on. End-to-end
    /// tests need a deployment, and must not stop every change for want of one.
    fn is_in_an_outer_dependency(&self, path: &str) -> bool {
        let holds_both = |dir: &String| {
            *dir != self.dir && files::is_within(&self.dir, dir) && files::is_within(path, dir)
        };
        self.scope.dependencies.iter().any(holds_both)
            && Ecosystem::of_source(path) == self.ecosystem()
            && self.can_run(path)
            && !self.folders().any(|folder| file_name(folder) == "e2e")
    }

    /// Whether `tree` has no project where the suite was: its folder, or its build file, is gone.
    pub fn is_gone_from(&self, tree: &Files, deleted: &[&str]) -> bool {
        let is_its_build_file = |path: &&str| {
            let names = self.ecosystem().map_or(&[][..], Ecosystem::manifests);
            parent(path) == self.dir && names.contains(&file_name(path))
        };
        if deleted.iter().all(|path| self.inside(path).is_none()) {
            return false;
        }
        let left = tree.paths().unwrap_or_default();
        let mut left = left.iter().map(String::as_str);
        if self.compiles() && deleted.iter().any(is_its_build_file) {
            !left.any(|path| is_its_build_file(&path))
        } else {
            !left.any(|path| self.inside(path).is_some())
        }
    }

    /// The suite's folder, and then each one above it.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.dir.as_str()).chain(layout::ancestors(&self.dir))
    }

    fn is_part_of_package(&self, path: &str) -> bool {
        let kind = FileKind::of(path);
        if kind.is_some_and(FileKind::names_dependencies) {
            let is_near = self.folders().any(|folder| folder == parent(path));
            return requirements::ecosystem_of(path) == Some(Ecosystem::JavaScript)
                && (is_near || self.inside(path).is_some() || self.is_in_a_dependency(path));
        }
        (self.inside(path).is_some() || self.is_in_a_dependency(path))
            && !matches!(kind, Some(FileKind::Prose | FileKind::Ci))
            && Ecosystem::of_source(path).is_none_or(|language| language == Ecosystem::JavaScript)
    }

    fn paths_matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let mut globs = GlobSetBuilder::new();
        for glob in &self.config.paths {
            let glob = glob.trim_start_matches("./").trim_end_matches('/');
            let glob = files::join(&self.config_dir, glob);
            for pattern in [format!("{glob}/**"), glob] {
                Glob::new(&pattern).map(|glob| globs.add(glob)).ok();
            }
        }
        let globs = globs.build().unwrap_or_default();
        move |path| globs.is_match(path)
    }
}
