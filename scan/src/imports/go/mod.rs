//! Go: the standard library, the modules in this repository, and what `go.mod` requires.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use shipmoor_core::files::{self, is_within};
use shipmoor_lang::identifiers::is_one_of;
use shipmoor_lang::paths::{ancestors, file_name, parent};

use super::{MENTIONED, Missing, NO_MANIFEST, Project};
use crate::source::Source;

const STANDARD: &str = include_str!("standard.txt");
/// The minor version of Go that [`STANDARD`] was listed from.
const STANDARD_AS_OF: u32 = 26;

/// Each `go.mod`, by its folder.
#[derive(Default)]
pub(super) struct Index(OnceLock<BTreeMap<String, Module>>);

#[derive(Default)]
struct Module {
    path: String,
    minor_version: u32,
    requires: Vec<String>,
}

impl Module {
    fn parse(text: &str) -> Self {
        let (mut module, mut block) = (Self::default(), None);
        for line in text.lines() {
            let line = line.split("//").next().unwrap_or(line);
            let mut words = line
                .split([' ', '\t', '(', '"'])
                .filter(|word| !word.is_empty());
            let verb = block.or_else(|| words.next());
            match (verb, words.next()) {
                (_, Some(")")) => block = None,
                (_, None) if line.contains('(') => block = verb,
                (Some("module"), Some(path)) => module.path = path.to_owned(),
                (Some("require" | "replace"), Some(path)) => module.requires.push(path.to_owned()),
                (Some("go"), Some(version)) => {
                    module.minor_version = version
                        .split(['.', 'r'])
                        .nth(1)
                        .and_then(|n| n.parse().ok())
                        .unwrap_or(0);
                }
                _ => {}
            }
        }
        module
    }
}

pub(crate) fn resolve(source: &Source<'_>, import: &str) -> Option<Missing> {
    if import == "C" || import.starts_with('.') || is_one_of(import, STANDARD) {
        return None;
    }
    let project = source.project;
    let modules = project.go.0.get_or_init(|| read_modules(project));
    let Some((home, own)) = ancestors(source.path).find_map(|folder| modules.get_key_value(folder))
    else {
        return Missing::package(import, Some(NO_MANIFEST));
    };
    let required = own
        .requires
        .iter()
        .filter(|path| is_within(import, path))
        .map(String::len)
        .max();
    let mut absent = None;
    for (folder, module) in modules
        .iter()
        .filter(|(_, module)| is_within(import, &module.path))
    {
        let package = files::join(folder, import[module.path.len()..].trim_start_matches('/'));
        let has_source = project.files_in(&package).any(|path| path.ends_with(".go"));
        let namesake = format!("/{}.go", file_name(&package));
        let generated = [
            &namesake,
            "/a.pb.go",
            "/a_gen.go",
            "/a.gen.go",
            "/mock_a.go",
            "/a_mock.go",
        ];
        if has_source || project.may_appear(&package, &generated) {
            return None;
        }
        // A folder of other files is where `go generate` or protoc will put its output.
        let doubt = project
            .files_in(&package)
            .next()
            .map(|_| "its folder exists, and its code may be generated");
        absent = Missing::module(import, doubt)
            .filter(|_| required.is_none_or(|length| length < module.path.len()));
    }
    if absent.is_some()
        || required.is_some()
        || project.has_folder(&files::join(home, &format!("vendor/{import}")))
    {
        return absent;
    }
    let is_named_like_standard = !import.split('/').next().unwrap_or(import).contains('.');
    let summed = |module: &str| project.mentions(&files::join(home, "go.sum"), module);
    let candidates = || {
        ancestors(import)
            .chain([import])
            .filter(|module| module.contains('/'))
    };
    // A newer Go has packages that we do not know.
    if is_named_like_standard && own.minor_version > STANDARD_AS_OF {
        return None;
    }
    let doubt = if modules
        .values()
        .flat_map(|module| &module.requires)
        .any(|path| is_within(import, path))
    {
        Some("another module of the repository requires it")
    } else {
        candidates().any(summed).then_some(MENTIONED)
    };
    Missing::package(import, doubt)
}

/// Whether a build constraint says that the file is not always compiled.
pub(crate) fn is_conditional(text: &str) -> bool {
    let mut header = text
        .lines()
        .take_while(|line| !line.starts_with("package "));
    header.any(|line| line.starts_with("//go:build") || line.starts_with("// +build"))
}

fn read_modules(project: &Project<'_>) -> BTreeMap<String, Module> {
    let manifests = project
        .beneath("")
        .filter(|path| file_name(path) == "go.mod");
    let modules = manifests
        .filter_map(|path| Some((parent(path).to_owned(), Module::parse(&project.text(path)?))));
    modules
        .filter(|(_, module)| !module.path.is_empty())
        .collect()
}
