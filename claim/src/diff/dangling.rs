//! Imports of a name that the change takes out of a module. In Python and JavaScript no compiler
//! tells of them, and no test does unless it loads that file.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::outline::Kind;
use shipmoor_lang::paths::{file_name, parent, stem};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::looks_like_a_test;

use super::sources::{ChangedFile, Place, Revision, Sources};

/// With one of these, a module may still give a name that its text lacks.
const GIVES_ANY_NAME: [&str; 8] = [
    "import *",
    "export *",
    "__getattr__",
    "globals()",
    "setattr(",
    "...require(",
    "exports = require(",
    "Object.assign(",
];

#[derive(Clone, Debug)]
pub(crate) struct DanglingUse {
    pub(crate) name: String,
    /// The file that had it.
    pub(crate) module: String,
    pub(crate) place: Place,
}

pub(crate) fn find(sources: &Sources) -> Vec<DanglingUse> {
    let mut former_homes: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for file in &sources.changed {
        for name in removed_from(sources, file) {
            former_homes.entry(name).or_default().push(&file.path);
        }
    }
    if former_homes.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for path in sources.product_sources() {
        let text = sources.text(Revision::Head, path).unwrap_or_default();
        let words = BTreeSet::from_iter(identifiers(&text));
        for (name, modules) in words
            .into_iter()
            .filter_map(|it| former_homes.get_key_value(it))
        {
            for module in modules.iter().filter(|it| text.contains(import_name(it))) {
                if let Some(line) = old_use(sources, path, module, name)
                    && !has_a_namesake(sources, module, name)
                {
                    found.push(DanglingUse {
                        name: name.clone(),
                        module: (*module).to_owned(),
                        place: Place::new(path, line),
                    });
                }
            }
        }
    }
    found
}

/// The top-level names of which the file has no trace left outside its functions.
fn removed_from(sources: &Sources, file: &ChangedFile) -> BTreeSet<String> {
    let is_dynamic = matches!(
        Ecosystem::of_source(&file.path),
        Some(Ecosystem::Python | Ecosystem::JavaScript)
    );
    if !is_dynamic || file.is_renamed() || looks_like_a_test(&file.path) {
        return BTreeSet::new();
    }
    let outlines = sources.outlines(file);
    let (Some(old), Some(new)) = (outlines.old, outlines.new) else {
        return BTreeSet::new();
    };
    let kept: BTreeSet<_> = new.items().iter().map(|it| &it.names[0]).collect();
    let mut names: BTreeSet<_> = old.items().iter().map(|it| it.names[0].clone()).collect();
    names.retain(|name| !kept.contains(name));
    if names.is_empty() {
        return names;
    }
    let code = new.without_comments();
    if GIVES_ANY_NAME.iter().any(|it| code.contains(it)) {
        return BTreeSet::new();
    }
    let functions = new.items().iter().filter(|it| it.kind == Kind::Function);
    let inside: HashSet<_> = functions.flat_map(|it| it.lines.clone()).collect();
    let lines = code.lines().zip(1..);
    let outer = lines.filter(|(line, at)| !inside.contains(at) || line.contains("global "));
    let traces: HashSet<_> = outer.flat_map(|(line, _)| identifiers(line)).collect();
    names.retain(|name| !traces.contains(name.as_str()));
    names
}

/// The line at which `path` takes `name` from `module`, as it did before the change.
fn old_use(sources: &Sources, path: &str, module: &str, name: &str) -> Option<usize> {
    let folders = parent(module).split('/').map(regex::escape);
    let packages = format!("(?:{})", Vec::from_iter(folders).join("|"));
    let [module, name] = [import_name(module), name].map(regex::escape);
    let from_it =
        format!(r#"\s*(?:from|=\s*require\()\s*["'][.@~][^"']*/?\b{module}(?:\.\w+)?["']"#);
    let takes_it = pattern(&format!(
        r"(?m)^from \.*(?:{packages}\.)*{module} import (?:\((?:[^)]*,)?\s*|.*, )?{name}\b|\{{(?:[^{{}}]*,)?\s*{name}\b[^{{}}]*\}}{from_it}"
    ));
    let imports_it_whole = pattern(&format!(
        r"(?m)^(?:from [\w.]+ )?import (?:.*, )?{module}\s*(?:,|$)|(?:\* as|const) {module}{from_it}"
    ));
    let looks_it_up = pattern(&format!(r"(?:^|[^\w.\x22']){module}\.{name}\b"));
    let code = sources.code(path);
    let by_lookup = || {
        looks_it_up
            .find(&code)
            .filter(|_| imports_it_whole.is_match(&code))
    };
    let found = takes_it.find(&code).or_else(by_lookup)?;
    // A new import of that name is most likely of a library's module that is called the same.
    let before = sources.text(Revision::Base, path)?;
    let was_there = takes_it.is_match(&before) || looks_it_up.is_match(&before);
    let is_the_same = found
        .as_str()
        .lines()
        .next()
        .is_some_and(|it| before.contains(it.trim()));
    (was_there && is_the_same).then(|| code[..found.end()].lines().count())
}

/// Whether another module of the same name has `name`, so that an import may mean that one.
fn has_a_namesake(sources: &Sources, module: &str, name: &str) -> bool {
    let others = sources.product_sources().filter(|it| *it != module);
    let mut namesakes = others.filter(|it| import_name(it) == import_name(module));
    namesakes.any(|it| has_word(&sources.code(it), name))
}

fn import_name(module: &str) -> &str {
    match stem(module) {
        "__init__" | "index" => file_name(parent(module)),
        name => name,
    }
}
