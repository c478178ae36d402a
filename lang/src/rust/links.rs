//! The packages of a cargo workspace, and which depends on which.
//!
//! A source file stands for its package. Its manifest passes that on to the packages that name it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use toml::{Table, Value};

use crate::graph::{
    Linker, Read, Uses, ancestors, beneath, file_name, has_parent_step, parent, quoted,
};
use crate::patterns::pattern;

pub(crate) struct Workspace {
    /// The name of the package in each folder that has one.
    packages: HashMap<String, String>,
    /// The folders of the packages whose library or build script lies among tests or examples.
    irregular: HashSet<String>,
    /// For each package, the other names that some manifest gives it.
    aliases: HashMap<String, Vec<String>>,
}

static DYNAMIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:Command::new|cargo_bin\w*|escargot|trycmd|duct|xshell|libloading|cargo_metadata)\b",
        r"|\b(?:include_dir|RustEmbed|rust_embed)\b",
        r#"|(?:#\[path\s*=|\bpath\s*=|\binclude!\()\s*"[^"]*\.\./"#,
        r"|(?s:(?:CARGO_MANIFEST_DIR|current_dir).*\.(?:parent|pop|ancestors)\(\))",
    ))
});
static LISTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:read_dir|Walk\w*|glob)\b"));

impl Workspace {
    pub(crate) fn new(paths: &[String], read: Read<'_>) -> Self {
        let mut packages = HashMap::new();
        let mut irregular = HashSet::new();
        let mut aliases: HashMap<_, Vec<_>> = HashMap::new();
        for path in paths.iter().filter(|it| file_name(it) == "Cargo.toml") {
            let manifest = parse(&read(path).unwrap_or_default()).unwrap_or_default();
            if let Some(package) = manifest.get("package") {
                let name = package.get("name").and_then(Value::as_str);
                packages.insert(parent(path).to_owned(), name.unwrap_or_default().to_owned());
            }
            let library = manifest.get("lib").and_then(|it| it.get("path"));
            let script = manifest.get("package").and_then(|it| it.get("build"));
            let mut roots = [library, script].into_iter().flatten();
            if roots.any(|root| root.as_str().is_some_and(is_for_tests)) {
                irregular.insert(parent(path).to_owned());
            }
            let shared = manifest.get("workspace").and_then(Value::as_table);
            for (alias, source) in shared.into_iter().chain([&manifest]).flat_map(dependencies) {
                if let Some(name) = source.get("package").and_then(Value::as_str) {
                    aliases
                        .entry(name.to_owned())
                        .or_default()
                        .push(alias.clone());
                }
            }
        }
        Self {
            packages,
            irregular,
            aliases,
        }
    }

    /// The folder of the file's package, and whether only that package's tests can use the file.
    fn place<'p>(&self, path: &'p str) -> Option<(&'p str, bool)> {
        let folder = ancestors(path).find(|folder| self.packages.contains_key(*folder))?;
        let inner = path[folder.len()..].trim_start_matches('/');
        Some((
            folder,
            is_for_tests(inner) && !self.irregular.contains(folder),
        ))
    }
}

impl Linker for Workspace {
    fn is_build_file(&self, path: &str) -> bool {
        file_name(path) == "Cargo.toml"
    }

    fn names(&self, path: &str) -> Vec<String> {
        let Some((folder, is_for_tests)) = self.place(path) else {
            return Vec::new();
        };
        if is_for_tests {
            return vec![format!("tests:{folder}")];
        }
        let name = &self.packages[folder];
        let spellings = self.aliases.get(name).into_iter().flatten().chain([name]);
        let mut names: Vec<_> = spellings.map(|name| format!("crate:{name}")).collect();
        names.push(format!("package:{folder}"));
        names
    }

    fn uses(&self, path: &str, text: &str) -> Uses {
        if self.is_build_file(path) {
            return manifest_uses(text);
        }
        let mut uses = Uses::default();
        let Some((folder, is_for_tests)) = self.place(path) else {
            uses.is_dynamic = true;
            return uses;
        };
        uses.names.insert(format!("package:{folder}"));
        if is_for_tests {
            uses.names.insert(format!("tests:{folder}"));
        }
        for string in quoted(text) {
            uses.open(string);
            uses.is_dynamic |= has_parent_step(string);
        }
        if LISTING.is_match(text) {
            uses.is_dynamic |= folder.is_empty();
            uses.names.insert(beneath(folder));
        }
        uses.is_dynamic |= DYNAMIC.is_match(text);
        uses
    }
}

/// `path` is from its package's folder.
fn is_for_tests(path: &str) -> bool {
    let first = path.trim_start_matches("./").split_once('/');
    first.is_some_and(|(folder, _)| matches!(folder, "tests" | "benches" | "examples"))
}

fn manifest_uses(text: &str) -> Uses {
    let mut uses = Uses::default();
    let Some(manifest) = parse(text) else {
        uses.is_dynamic = true;
        return uses;
    };
    let names = dependencies(&manifest).into_iter();
    uses.names
        .extend(names.map(|(it, _)| format!("crate:{it}")));
    // A package from a registry may depend on one that is patched in from here.
    let sources = manifest.get("patch").and_then(Value::as_table);
    for patches in sources.into_iter().flat_map(Table::values) {
        let names = patches.as_table().into_iter().flat_map(Table::keys);
        uses.names.extend(names.map(|it| format!("crate:{it}")));
        uses.is_global = true;
    }
    // A target or a build script whose source is not where cargo would look for it.
    let keys = ["lib", "bin", "test", "example", "bench"];
    let targets = keys.iter().filter_map(|key| manifest.get(*key));
    let script = manifest.get("package").and_then(|it| it.get("build"));
    uses.is_dynamic = targets
        .chain(script)
        .any(|it| it.to_string().contains("../"));
    uses
}

/// The dependencies of every kind and for every platform.
fn dependencies(table: &Table) -> Vec<(&String, &Value)> {
    let platforms = table.get("target").and_then(Value::as_table);
    let platforms = platforms.into_iter().flat_map(Table::values);
    let entries = platforms
        .filter_map(Value::as_table)
        .chain([table])
        .flatten();
    let lists = entries.filter(|(key, _)| key.ends_with("dependencies"));
    lists
        .filter_map(|(_, it)| it.as_table())
        .flatten()
        .collect()
}

fn parse(text: &str) -> Option<Table> {
    text.trim_start_matches('\u{feff}').parse().ok()
}
