//! Which Go packages a file imports. A package is a folder.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::graph::{
    Linker, Read, Uses, ancestors, beneath, file_name, has_parent_step, parent, quoted,
};
use crate::patterns::pattern;

pub(crate) struct Modules {
    /// The path of the module in each folder that has a `go.mod`.
    by_folder: HashMap<String, String>,
}

static DYNAMIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#""(?:os/exec|plugin|go/build|go/importer|C)"|go/packages"|/analysistest"|/testscript""#,
        r"|\b(?:ReadDir|Walk|WalkDir|Glob|DirFS|ParseDir|StartProcess|Getwd|runtime\.Caller)\(",
        r"|//go:linkname\b",
    ))
});

impl Modules {
    pub(crate) fn new(paths: &[String], read: Read<'_>) -> Self {
        static MODULE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?m)^\W*module[\s("]+([^\s"]+)"#));
        let mut by_folder = HashMap::new();
        for path in paths.iter().filter(|it| file_name(it) == "go.mod") {
            if let Some(found) = MODULE.captures(&read(path).unwrap_or_default()) {
                by_folder.insert(parent(path).to_owned(), found[1].to_owned());
            }
        }
        Self { by_folder }
    }

    fn import_path(&self, path: &str) -> Option<String> {
        let (root, module) = ancestors(path).find_map(|it| self.by_folder.get_key_value(it))?;
        let inner = parent(path)[root.len()..].trim_start_matches('/');
        Some(match inner.strip_prefix("vendor/") {
            Some(vendored) => vendored.to_owned(),
            None if inner.is_empty() => module.clone(),
            None => format!("{module}/{inner}"),
        })
    }
}

impl Linker for Modules {
    fn is_build_file(&self, path: &str) -> bool {
        matches!(file_name(path), "go.mod" | "go.work")
    }

    fn names(&self, path: &str) -> Vec<String> {
        if path.ends_with("_test.go") {
            return vec![format!("tests:{}", parent(path))];
        }
        let Some(package) = self.import_path(path) else {
            return Vec::new();
        };
        let folder = ancestors(path).find(|it| self.by_folder.contains_key(*it));
        let module = folder.filter(|it| !it.is_empty()).map(file_name);
        let mut names = vec![format!("package:{package}")];
        names.extend(module.map(|folder| format!("replacement:{folder}")));
        names
    }

    fn uses(&self, path: &str, text: &str) -> Uses {
        let mut uses = Uses::default();
        if self.is_build_file(path) {
            // A module from elsewhere may import one that is replaced by a folder here.
            let targets = text.lines().filter_map(|line| line.split_once("=> ."));
            let folders = targets.filter_map(|(_, target)| target.split_whitespace().next());
            let names = folders.map(|it| file_name(it.trim_end_matches('/')));
            uses.names
                .extend(names.map(|it| format!("replacement:{it}")));
            uses.is_global = true;
            return uses;
        }
        match self.import_path(path) {
            Some(own) => uses.names.extend([format!("package:{own}")]),
            None => uses.is_dynamic = true,
        }
        if path.ends_with("_test.go") {
            uses.names.insert(format!("tests:{}", parent(path)));
        }
        if text.contains("//go:embed") {
            // It can embed any file beneath its own folder, and no other.
            uses.names.insert(beneath(parent(path)));
        }
        for string in quoted(text) {
            uses.open(string);
            uses.names.insert(format!("package:{string}"));
            uses.is_dynamic |= has_parent_step(string);
        }
        uses.is_dynamic |= DYNAMIC.is_match(text);
        uses
    }
}
