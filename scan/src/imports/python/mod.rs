//! Python: the standard library, the project's own modules, and the distributions that it declares.

mod local;
mod lock;
mod manifest;
mod names;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs};

use shipmoor_core::files;
use shipmoor_lang::identifiers::is_one_of;
use shipmoor_lang::paths::{ancestors, file_name};

use self::local::{Local, Modules};
use self::manifest::Declared;
use super::{IN_LAMBDA, INSTALLED, MENTIONED, Memo, Missing, NO_MANIFEST, Project, canonical};
use crate::role::Role;
use crate::source::Source;

/// Of Python 3.8 to 3.14.
const STANDARD: &str = include_str!("standard.txt");
/// Present wherever the code is installed or tested, declared or not.
const AMBIENT: &str = "pytest setuptools pkg_resources pip wheel typing_extensions nox \
    hatchling conan locust ansible_collections";

#[derive(Default)]
pub(super) struct Index {
    modules: OnceLock<Modules>,
    declared: OnceLock<Declared>,
    /// By the path of a module or an `__init__.py`.
    packages: Memo<local::Traits>,
    /// Whether a declared distribution is imported by each name.
    provided: Memo<bool>,
    /// The files that install packages without declaring them.
    settings: OnceLock<Vec<String>>,
    /// By folder: the distributions in its lock files.
    locked: Memo<HashSet<String>>,
    /// By folder: the top-level names in its virtual environments.
    installed: Memo<HashSet<String>>,
}

/// `module` may start with dots; `members` are the names after `import` in a `from` statement.
pub(crate) fn resolve(source: &Source<'_>, module: &str, members: &[&str]) -> Option<Missing> {
    let (project, index) = (source.project, &source.project.python);
    let module: &str = &module.replace([' ', '\t', '\\', '\r', '\n'], "");
    if module.starts_with('.') {
        return local::relative(source, module, members);
    }
    // A leading underscore marks the private half of the standard library, or of some package.
    let top = module
        .split('.')
        .next()
        .filter(|top| !top.is_empty() && !top.starts_with('_'))?;
    if is_one_of(top, STANDARD) || is_one_of(top, AMBIENT) {
        return None;
    }
    let absent = match index
        .modules
        .get_or_init(|| Modules::list(project))
        .find(source, module, members)
    {
        Local::Found => return None,
        Local::Lacks(missing) => Some(missing),
        Local::Unknown => None,
    };
    let declared = index.declared.get_or_init(|| Declared::read(project));
    let is_provided = |top: &str| {
        declared
            .requires
            .iter()
            .any(|distribution| names::provides(distribution, top))
    };
    if *index.provided.get(top, is_provided) {
        return None;
    }
    // Applications often import what their framework is built on, and it is always there.
    let is_brought = || {
        let mut requires = declared.requires.iter();
        requires.any(|distribution| names::brings(distribution, top)) || is_locked(source, top)
    };
    let is_installed =
        || ancestors(source.path).any(|folder| installed(project, folder).contains(top));
    if absent.is_some() {
        // Python takes an installed package before a folder with no `__init__.py`, such as `alembic`.
        let is_a_package =
            |folder| project.has_file(&files::join(folder, &format!("{top}/__init__.py")));
        let is_own = ancestors(source.path).chain(["src"]).any(is_a_package)
            || declared.own.iter().any(|it| names::provides(it, top));
        return absent.filter(|_| is_own || !(is_brought() || is_installed()));
    }
    let inline = manifest::of_script(source.text);
    if declared
        .own
        .iter()
        .chain(&inline)
        .any(|distribution| names::provides(distribution, top))
    {
        return None;
    }
    if is_brought() {
        return None;
    }
    let doubt = if !declared.covers(source.path) {
        Some(NO_MANIFEST)
    } else if is_installed() {
        Some(INSTALLED)
    } else if declared
        .requires
        .iter()
        .any(|distribution| names::may_bring(distribution, top))
    {
        Some("it may be installed with a declared package")
    } else if source.role == Role::Test {
        Some("tests often use packages that are installed with the test tools")
    } else if is_one_of(top, "boto3 botocore") && source.text.contains("handler(event") {
        Some(IN_LAMBDA)
    } else if source.text.contains("sys.path") {
        Some("this file arranges its own imports")
    } else {
        let settings = index.settings.get_or_init(|| settings(project));
        let spellings = names::distributions_of(top);
        let is_named = |path: &String| {
            path != source.path && spellings.iter().any(|name| project.mentions(path, name))
        };
        settings.iter().any(is_named).then_some(MENTIONED)
    };
    Missing::package(top, doubt)
}

fn is_locked(source: &Source<'_>, top: &str) -> bool {
    let project = source.project;
    let spellings = names::distributions_of(top);
    ancestors(source.path).any(|folder| {
        let read = |folder: &str| lock::distributions(project, folder);
        let locked = project.python.locked.get(folder, read);
        spellings.iter().any(|name| locked.contains(name))
    })
}

fn settings(project: &Project<'_>) -> Vec<String> {
    let names = "uv.lock poetry.lock pdm.lock Pipfile.lock pixi.lock pylock.toml tox.ini tox.toml noxfile.py \
        pyproject.toml setup.py Makefile CMakeLists.txt meson.build Cargo.toml .gitlab-ci.yml .pre-commit-config.yaml";
    let is_settings = |path: &&str| {
        is_one_of(file_name(path), names)
            || file_name(path).starts_with("Dockerfile")
            || path.starts_with(".github/workflows/")
    };
    project
        .beneath("")
        .filter(is_settings)
        .map(str::to_owned)
        .collect()
}

fn installed(project: &Project<'_>, folder: &str) -> std::sync::Arc<HashSet<String>> {
    project.python.installed.get(folder, |folder| {
        let listed = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let local = shipmoor_lang::files::VIRTUAL_ENVIRONMENTS
            .map(|name| project.disk().join(folder).join(name));
        let active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
            .into_iter()
            .filter(|_| folder.is_empty())
            .filter_map(env::var_os);
        let pythons = local
            .into_iter()
            .chain(active.map(PathBuf::from))
            .flat_map(|root| listed(root.join("lib")));
        let entries = pythons.flat_map(|python| listed(python.path().join("site-packages")));
        entries
            .filter_map(|entry| Some(entry.file_name().to_str()?.split('.').next()?.to_owned()))
            .collect()
    })
}

/// The distribution that a requirement such as `Flask[async]>=3` names.
fn requirement(line: &str) -> Option<String> {
    let line = line.trim_start();
    let name = line
        .split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        .next()?;
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        .then(|| canonical(name))
}
