//! Failures that say more about this machine than about the change. They are `not_run`, and never block.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{files, masked};
use shipmoor_runner::diagnosis;

use super::Lab;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Trouble {
    pub(super) cause: Masked,
    pub(super) next: Masked,
}

/// `on_base` is the output of the same failure on base, if it failed there too.
pub(super) fn of_failure(lab: &Lab<'_>, output: &str, on_base: Option<&str>) -> Option<Trouble> {
    if let Some(suspicion) = lab.sandbox.suspicion(output) {
        return Some(Trouble {
            cause: "the sandbox may have caused this failure".into(),
            next: mask(&suspicion),
        });
    }
    let next = || {
        "Install the project's dependencies, then run this again: the sandbox has no network."
            .into()
    };
    if let Some(package) = diagnosis::missing_package(output) {
        let is_missing_on_base =
            on_base.is_some_and(|output| diagnosis::missing_package(output) == Some(package));
        if is_uninstalled(lab, package, is_missing_on_base) {
            return Some(Trouble {
                cause: masked!("`{}` is not installed", mask(package)),
                next: next(),
            });
        }
    }
    let changes_dependencies = lab.change.files.iter().any(|file| is_manifest(&file.path));
    (on_base.is_some() && changes_dependencies).then(|| Trouble {
        cause: "red on both sides, and the change edits the dependencies".into(),
        next: next(),
    })
}

pub(super) fn of_command(lab: &Lab<'_>, output: &str) -> Option<Trouble> {
    of_failure(lab, output, None)
}

/// Whether a package that cannot be imported is the machine's lack, and not code that was never written.
fn is_uninstalled(lab: &Lab<'_>, package: &str, is_missing_on_base: bool) -> bool {
    let head = lab.change.head();
    let paths = lab
        .head_paths
        .get_or_init(|| head.paths().unwrap_or_default());
    let is_in_tree = |module: &str| {
        let module = module.replace('.', "/");
        let names_it = |path: &str, at: usize| {
            let rest = &path[at + module.len()..];
            (at == 0 || path[..at].ends_with('/')) && (rest.starts_with('/') || rest == ".py")
        };
        paths.iter().any(|path| {
            path.match_indices(&module)
                .any(|(at, _)| names_it(path, at))
        })
    };
    let is_dotted = !package.contains('/');
    let top = if is_dotted {
        package.split('.').next().unwrap_or(package)
    } else {
        package
    };
    if is_dotted && is_in_tree(top) {
        // The project's own code: if it is there, only the import path is wrong.
        return is_missing_on_base && is_in_tree(package);
    }
    let normalise = |text: &str| text.to_lowercase().replace('-', "_");
    let wanted = normalise(top);
    let is_listed = |path: &String| {
        let text = head
            .read(path)
            .ok()
            .and_then(files::Content::text)
            .unwrap_or_default();
        // A manifest's own name is no dependency.
        let lines = text.lines().filter(|line| {
            !["module ", "name ", "name=", "\"name\""]
                .iter()
                .any(|key| line.trim_start().starts_with(key))
        });
        lines.map(normalise).any(|line| {
            let mut words = line.split(|c: char| !c.is_alphanumeric() && !"_/@.".contains(c));
            words.any(|word| {
                !word.is_empty()
                    && (files::is_within(&wanted, word)
                        || word.strip_prefix("py").or(word.strip_prefix("python_"))
                            == Some(&wanted))
            })
        })
    };
    is_missing_on_base
        || package == "pytest"
        || paths
            .iter()
            .filter(|path| is_manifest(path))
            .take(50)
            .any(is_listed)
}

fn is_manifest(path: &str) -> bool {
    const NAMES: [&str; 16] = [
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "Pipfile",
        "poetry.lock",
        "uv.lock",
        "environment.yml",
        "Cargo.toml",
        "Cargo.lock",
        "go.mod",
        "go.sum",
        "package.json",
        "package-lock.json",
        "pnpm-lock.yaml",
        "yarn.lock",
        "pom.xml",
    ];
    NAMES.contains(&path.rsplit('/').next().unwrap_or(path))
        || path.contains("requirements") && path.ends_with(".txt")
}
