//! The project's own installs in a Python. An editable one names the working copy by its absolute path.

pub(crate) mod bytecode;
mod copies;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use copies::Copies;

use crate::folder;
use crate::tree::Folder;

pub(crate) fn is_project(folder: &Folder) -> bool {
    folder.has("pyproject.toml") || folder.has("setup.py")
}

/// The `site-packages` folders of an install, and of each version that a version manager holds in it.
pub(crate) fn site_packages(install: &Path) -> Vec<PathBuf> {
    let children = |folder: PathBuf| folder::entries(&folder).map(|entry| entry.path());
    let prefixes =
        children(install.join("versions")).chain(children(install.join("installs/python")));
    let libraries = prefixes
        .chain([install.to_owned()])
        .flat_map(|prefix| children(prefix.join("lib")));
    libraries
        .filter(|library| {
            library
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with("py"))
        })
        .flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)))
        .filter(|folder| folder.is_dir())
        .collect()
}

/// Whether a file in `site-packages` says where an editable project is.
pub(crate) fn is_pointer(name: &str) -> bool {
    name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || name.starts_with('_') && name.ends_with(".py")
}

/// The folders of the work tree at `root` that the editable installs in `site_packages` import from.
pub(crate) fn editable_folders(site_packages: &Path, root: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in folder::entries(site_packages)
        .filter(|entry| is_pointer(&entry.file_name().to_string_lossy()))
    {
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        // A path file lists folders. An import hook quotes each package's own path.
        let listed = text.lines().map(|line| Path::new(line.trim()));
        let quoted = text
            .split(['\'', '"'])
            .skip(1)
            .map(Path::new)
            .filter_map(|package| {
                if package.ends_with("__init__.py") {
                    package.parent()?.parent()
                } else {
                    package.parent()
                }
            });
        let inside = listed
            .chain(quoted)
            .filter(|folder| folder.starts_with(root));
        // A hook also lists the namespace packages within a package, whose parents are no import roots.
        folders.extend(
            inside
                .filter(|folder| !folder.join("__init__.py").exists())
                .map(Path::to_owned),
        );
    }
    folders
}
