//! What a JavaScript or TypeScript file imports, within its package and across a workspace.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::package_of;
use crate::ecosystem::Ecosystem;
use crate::graph::{Linker, Read, Uses, ancestors, file_name, parent, quoted, suffixes, words};
use crate::patterns::pattern;

pub(crate) struct Packages {
    /// The name of the package in each folder that has a `package.json`.
    by_folder: HashMap<String, String>,
    /// Those of the folders whose `main` lies outside them.
    leading_out: HashSet<String>,
    own: HashSet<String>,
    installed: HashSet<String>,
    /// What the files of the tree can be imported as.
    modules: HashSet<String>,
}

const BUILT_IN: &str = "assert async_hooks buffer console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path \
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty \
    url util v8 zlib vitest @jest/globals mocha";

/// Files that a plugin compiles to JavaScript, and whose own imports we do not read.
const COMPILED: [&str; 9] = [
    ".mdx", ".md", ".html", ".coffee", ".marko", ".riot", ".gjs", ".gts", ".res",
];

/// What a compiler imports for JSX, from the folder or package that its settings name.
const JSX_RUNTIMES: [&str; 2] = ["jsx-runtime", "jsx-dev-runtime"];

/// A comment that has the compiler or the runner load a module.
static PRAGMA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"@(?:jsxImportSource|jest-environment|vitest-environment)\s+(\S+)"));
/// Settings that load nothing for other files: lists of files to run, to pass over or to measure,
/// and the source of JSX, which only files with JSX import.
static FILTER_LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:include|exclude|testMatch|collectCoverageFrom|\w+IgnorePatterns)\s*:\s*",
        r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]",
        r#"|\b(?:jsxImportSource|importSource)\s*:\s*["'][^"']*["']"#,
    ))
});
/// Comments on lines of their own. Their examples import the whole package, and load nothing.
static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^[ \t]*(?:// .*|/\*\*\s*\n(?:[ \t]*\*(?:[^*/\n]|\*[^/\n]|[^*\n]/)*\*?\n)*[ \t]*\*/)",
    )
});
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:\bfrom|\bimport|\b(?:require|import)\s*\()\s*["']([\w@.~#$/][^\s"']*)["']"#)
});
static DYNAMIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        // An argument that is anything but one plain string.
        r#"\b(?:require|import|require(?:Actual|Mock)|import(?:Actual|Mock))\s*\(\s*"#,
        r#"(?:[^\s"')]|["'][^"'\n]*["']\s*[^\s),])"#,
        r"|\b(?:require\.context|import\.meta\.glob|createRequire|readdir\w*|opendir\w*|globSync",
        r"|cpSync|copySync|child_process|worker_threads|new Worker)\b|\b(?:glob|eval|cp)\(",
        r"|[(,=]\s*require\s*[),;\n]",
        // Packages that run programs, list folders or load code by themselves.
        r#"|["'](?:node:)?(?:vm|cluster|execa|tinyexec|cross-spawn|shelljs|zx|glob|globby"#,
        r"|fast-glob|tinyglobby|require-(?:dir|all|directory)|jiti|esbuild|rollup|webpack",
        r"|typescript|ts-morph|eslint|knex|umzug|typeorm|piscina|tinypool|@?nuxt[\w/-]*",
        r#"|[\w@/-]*(?:autoload|auto-import|unplugin|oclif)[\w/-]*)["']"#,
    ))
});

impl Packages {
    pub(crate) fn new(paths: &[String], read: Read<'_>) -> Self {
        let mut packages = Self {
            by_folder: HashMap::new(),
            leading_out: HashSet::new(),
            own: HashSet::new(),
            installed: BUILT_IN.split_whitespace().map(str::to_owned).collect(),
            modules: paths.iter().flat_map(|path| module_names(path)).collect(),
        };
        let mut linked = Vec::new();
        for path in paths.iter().filter(|it| file_name(it) == "package.json") {
            let manifest = json(&read(path).unwrap_or_default());
            let name = manifest["name"].as_str().unwrap_or_default().to_owned();
            packages.own.insert(name.clone());
            packages.by_folder.insert(parent(path).to_owned(), name);
            if manifest["main"]
                .as_str()
                .is_some_and(|it| it.contains("../"))
            {
                packages.leading_out.insert(parent(path).to_owned());
            }
            let tables = manifest.as_object().into_iter().flatten();
            let tables = tables.filter(|(key, _)| key.to_lowercase().ends_with("dependencies"));
            for (name, version) in tables.filter_map(|(_, it)| it.as_object()).flatten() {
                let version = version.as_str().unwrap_or_default();
                let local = ["file:", "link:", "portal:", "workspace:", "npm:", "."];
                if local.iter().any(|start| version.starts_with(start)) {
                    linked.push(name.clone());
                }
                packages.installed.insert(name.clone());
            }
        }
        for name in linked {
            packages.installed.remove(&name);
        }
        packages
    }

    /// Adds what `specifier` may stand for, and says whether that is all that it can stand for.
    fn resolve(&self, importer: &str, specifier: &str, uses: &mut Uses) -> bool {
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        if specifier.starts_with('.') {
            let target = normalised(&format!("{}/{specifier}", parent(importer)));
            uses.names.insert(format!("folder:{target}"));
            let name = format!("/{}", without_extension(&target));
            let is_found = self.modules.contains(&name) || self.by_folder.contains_key(&target);
            if Ecosystem::of_source(&target) != Some(Ecosystem::JavaScript) {
                uses.open(specifier);
            }
            uses.names.insert(name);
            return is_found && !self.leading_out.contains(&target);
        }
        let aliased = specifier
            .strip_prefix("@/")
            .or(specifier.strip_prefix("~/"));
        let name = without_extension(aliased.unwrap_or(specifier));
        let package = package_of(specifier);
        uses.names.insert(name.to_owned());
        uses.names.insert(format!("package:{package}"));
        match aliased {
            Some(_) => self.modules.contains(name),
            None => {
                specifier.starts_with("node:")
                    || self.own.contains(package)
                    || self.installed.contains(package)
            }
        }
    }
}

impl Linker for Packages {
    fn is_build_file(&self, path: &str) -> bool {
        let name = file_name(path);
        let starts = [
            ".mocharc",
            ".babelrc",
            "babel.config.",
            "jest.config.",
            "jest-preset.",
        ];
        name == "package.json" || starts.iter().any(|start| name.starts_with(start))
    }

    fn names(&self, path: &str) -> Vec<String> {
        let mut names = module_names(path);
        let is_test = [".test.", ".spec."].iter().any(|it| path.contains(it));
        let package = ancestors(path).find_map(|folder| self.by_folder.get_key_value(folder));
        // A package's entry points may be built from any of its files.
        if let Some((folder, name)) = package.filter(|_| !is_test) {
            if !name.is_empty() {
                names.push(format!("package:{name}"));
            }
            names.push(format!("folder:{folder}"));
        }
        names
    }

    fn uses(&self, path: &str, text: &str) -> Uses {
        let mut uses = Uses {
            is_global: self.is_build_file(path),
            ..Uses::default()
        };
        if Ecosystem::of_source(path).is_none() {
            let mut settings = text.to_owned();
            if file_name(path) == "package.json" {
                let manifest = json(text);
                let keys = ["/jest", "/mocha", "/babel", "/scripts/test"];
                let values = keys.iter().filter_map(|key| manifest.pointer(key));
                settings = values.map(Value::to_string).collect();
            }
            let named = words(&settings).flat_map(|word| self.named_by(word));
            uses.names.extend(named);
            return uses;
        }
        for pragma in PRAGMA.captures_iter(text) {
            self.resolve(path, &pragma[1], &mut uses);
            // Runners look for an environment from the project's root.
            for folder in self.by_folder.keys().filter(|_| pragma[1].starts_with('.')) {
                self.resolve(&format!("{folder}/package.json"), &pragma[1], &mut uses);
            }
        }
        let text = &*COMMENT.replace_all(text, "");
        let imports = IMPORT.captures_iter(text).map(|it| it.extract::<1>().1[0]);
        let specifiers: HashSet<_> = imports.collect();
        for specifier in &specifiers {
            uses.is_dynamic |= !self.resolve(path, specifier, &mut uses);
        }
        let is_compiled = |it: &&str| COMPILED.iter().any(|ending| it.ends_with(ending));
        uses.is_dynamic |= specifiers.iter().any(is_compiled);
        if text.contains("</") || text.contains("/>") {
            uses.names.extend(JSX_RUNTIMES.map(str::to_owned));
        }
        let builds_paths = text.contains("__dirname") || text.contains("import.meta");
        // The patterns in a runner's settings choose files, and load none.
        let is_settings = file_name(path).contains(".config.") || uses.is_global;
        let mut naming = Cow::from(text);
        if is_settings {
            naming = FILTER_LIST.replace_all(text, "");
        }
        for string in quoted(&naming).filter(|it| !specifiers.contains(it)) {
            uses.names.insert(format!("package:{}", package_of(string)));
            if !is_settings {
                uses.open(string);
            }
            if builds_paths || string.contains(['/', '.']) {
                uses.names.extend(self.named_by(string));
            }
        }
        uses.is_dynamic |= DYNAMIC.is_match(text);
        uses
    }

    fn named_by(&self, word: &str) -> Vec<String> {
        let is_anchor = |part: &&str| {
            part.starts_with(['<', '$']) || matches!(*part, "" | "." | ".." | "@" | "~")
        };
        let path = Vec::from_iter(word.split('/').skip_while(is_anchor)).join("/");
        let package = format!("package:{}", package_of(word));
        vec![without_extension(&path).to_owned(), package]
    }
}

/// Its path from the root, with a `/` before it, and each ending of that path.
fn module_names(path: &str) -> Vec<String> {
    const PLATFORMS: [&str; 7] = [
        ".d", ".ios", ".android", ".native", ".web", ".node", ".browser",
    ];
    let module = without_extension(path);
    let plain = PLATFORMS.iter().find_map(|it| module.strip_suffix(it));
    let mut modules = vec![module];
    modules.extend(plain);
    modules.extend(path.strip_suffix(".json"));
    if file_name(plain.unwrap_or(module)) == "index" {
        modules.push(parent(path));
    }
    let names = |module: &str| Vec::from_iter(suffixes(module).chain([format!("/{module}")]));
    modules.into_iter().flat_map(names).collect()
}

/// TypeScript imports `a.ts` as `a.js`, so no script's extension counts.
fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, _)) if Ecosystem::of_source(path) == Some(Ecosystem::JavaScript) => stem,
        _ => path,
    }
}

fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn json(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}
