//! Code that a test cannot load, because it is generated and ignored, in a submodule that was never
//! fetched, or installed from a folder outside the repository. Such a test fails on base as well,
//! and must not pass for an old failure.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::files::is_source_code;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::patterns::pattern;
use walkdir::WalkDir;

use crate::inventory::KeptKind;
use crate::python;
use crate::sandbox::Shared;

/// What an output says is not there.
#[derive(Debug, PartialEq)]
pub(crate) enum MissingCode {
    /// From some folder that is searched for modules.
    Module(PathBuf),
    /// It starts with the name of its Go module.
    GoPackage(PathBuf),
    GoName(String),
    /// What a `go:embed` names, from its own folder.
    Embedded(PathBuf),
}

impl MissingCode {
    pub(crate) fn named_in(output: &str) -> Option<Self> {
        static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:No module named|cannot import name '(\w+)' from) '([\w.]+)'")
        });
        static RELATIVE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(concat!(
                r#"(?:Cannot find module|Failed to resolve import|Failed to load url) ['"]?(?:[.@~]+/)+([^'"\s]+)"#,
                r"|file not found for module `(\w+)`",
            ))
        });
        static GO_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"package (\S+) is not in std|(?:provides|providing) package ([^\s;:]+)")
        });
        static GO_NAME: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\.go:\d+:\d+: undefined: (?:\w+\.)?(\w+)"));

        static EMBEDDED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"pattern (?:all:)?([^\s*:]+)\S*: no matching files found"));

        if let Some(found) = PYTHON.captures(output) {
            let name = found.get(1).map(|it| it.as_str());
            return Some(Self::Module(found[2].split('.').chain(name).collect()));
        }
        let find = |regex: &Regex| Some(regex.captures(output)?.extract::<1>().1[0]);
        (find(&RELATIVE).map(|it| Self::Module(Path::new(it).with_extension(""))))
            .or_else(|| find(&GO_PACKAGE).map(|it| Self::GoPackage(it.into())))
            .or_else(|| find(&GO_NAME).map(|it| Self::GoName(it.to_owned())))
            .or_else(|| find(&EMBEDDED).map(|it| Self::Embedded(it.into())))
    }

    /// Whether it would be found in the file or folder at `path`, which is from the root.
    pub(crate) fn lies_in(&self, path: &Path) -> bool {
        let stem = path.with_extension("");
        match self {
            Self::Module(module) | Self::Embedded(module) => {
                let mut starts = module.ancestors().filter(|it| it.file_name().is_some());
                starts.any(|start| stem.ends_with(start) || path.ends_with(start))
            }
            Self::GoPackage(package) => package.ancestors().any(|start| start.ends_with(path)),
            Self::GoName(_) => false,
        }
    }

    /// The ignored path that has it.
    pub(crate) fn hidden_source<'s>(&self, sandbox: &'s Shared) -> Option<&'s PathBuf> {
        let mut hidden = sandbox.inventory.hidden.iter();
        hidden.find(|path| {
            let live = sandbox.change.repo.root().join(path);
            let is_go = path.extension().is_some_and(|it| it == "go");
            match self {
                Self::GoName(name) => {
                    is_go && fs::read_to_string(live).is_ok_and(|text| has_word(&text, name))
                }
                Self::GoPackage(_) if is_go => path
                    .parent()
                    .is_some_and(|folder| folder.file_name().is_some() && self.lies_in(folder)),
                Self::Embedded(_) => self.lies_in(path),
                _ => self.lies_in(path) && holds_code(&live),
            }
        })
    }

    /// The folder outside the repository from which an editable install imports it.
    pub(crate) fn editable_install(&self, sandbox: &Shared) -> Option<PathBuf> {
        let Self::Module(module) = self else {
            return None;
        };
        let root = sandbox.change.repo.root();
        let kept = sandbox.inventory.paths(KeptKind::Dependencies);
        let mut sites = Vec::from_iter(kept.flat_map(|it| python::site_packages(&root.join(it))));
        sites.extend_from_slice(sandbox.host.site_packages());
        let everywhere = Path::new("/");
        let mut folders = sites
            .iter()
            .flat_map(|it| python::editable_folders(it, everywhere));
        folders.find(|folder| {
            let module = folder.join(module);
            !folder.starts_with(root)
                && !sandbox.host.mounts.shows(folder)
                && (module.is_dir() || module.with_extension("py").is_file())
        })
    }
}

/// Whether it is a source file, or a folder with one near its top.
fn holds_code(path: &Path) -> bool {
    let mut entries = WalkDir::new(path).max_depth(3).into_iter().flatten();
    entries.any(|entry| is_source_code(&entry.file_name().to_string_lossy()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_lies_where_its_whole_name_leads() {
        for (output, path, expected) in [
            ("No module named 'shop.ext.rates'", "src/shop/ext", true),
            (
                "cannot import name 'a_pb2' from 'shop'",
                "shop/a_pb2.py",
                true,
            ),
            ("cannot import name 'build' from 'shop'", "build", false),
            ("Cannot find module '../gen/api.js'", "src/gen", true),
            ("Cannot find module './api' from 'gen/a.js'", "gen", false),
            ("file not found for module `schema`", "src/schema.rs", true),
            ("pattern dist/*: no matching files found", "web/dist", true),
            ("package shop/gen/v1 is not in std", "gen", true),
            ("package shop/gen/v1 is not in std", "cmd/gen", false),
        ] {
            let missing = MissingCode::named_in(output).unwrap();
            assert_eq!(missing.lies_in(Path::new(path)), expected, "{output}");
        }
        let missing = MissingCode::named_in("api/a.go:5:9: undefined: pb.Order");
        assert_eq!(missing, Some(MissingCode::GoName("Order".into())));
    }
}
