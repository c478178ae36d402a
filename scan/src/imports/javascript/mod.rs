//! JavaScript and TypeScript: relative files, path aliases, Node's own modules and `package.json`.

mod lock;
mod manifest;
mod tsconfig;

use std::collections::HashSet;
use std::sync::OnceLock;

use shipmoor_core::files;
use shipmoor_lang::identifiers::is_one_of;
use shipmoor_lang::javascript::package_of;
use shipmoor_lang::paths::{ancestors, file_name, parent};

use self::manifest::Manifest;
use self::tsconfig::Aliases;
use super::{IN_LAMBDA, INSTALLED, MENTIONED, Memo, Missing, NO_MANIFEST, Project, follow};
use crate::source::Source;

const NODE: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process \
    punycode querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi \
    worker_threads zlib";
const NODE_ONLY_WITH_SCHEME: &str = "sea sqlite test";
/// Supplied by whatever runs the file: a test runner, a runtime or a framework.
const AMBIENT: &str = "vitest @jest/globals bun k6 meteor vscode atom pnpapi server-only client-only @docusaurus \
    @theme @theme-original @site @generated @ember @glimmer lwc lightning @salesforce phoenix phoenix_html \
    phoenix_live_view";
const LOCK_FILES: &str = "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock";
const EXTENSIONS: [&str; 5] = [".ts", ".js", ".d.ts", ".json", "/index.js"];

#[derive(Default)]
pub(super) struct Index {
    /// By folder; `None` where there is no readable `package.json`.
    manifests: Memo<Option<Manifest>>,
    aliases: Memo<Aliases>,
    /// By folder: the files in it that may make a name importable.
    settings: Memo<Vec<String>>,
    /// By folder: the packages that its lock file puts in `node_modules`.
    hoisted: Memo<HashSet<String>>,
    /// By folder: whether a linter's settings there allow `any`.
    allows_any: Memo<bool>,
    /// The folders that have a `package.json`.
    packages: OnceLock<Vec<String>>,
    /// What `declare module` names in the project's declaration files.
    declared_modules: OnceLock<Vec<String>>,
}

pub(crate) fn resolve(source: &Source<'_>, specifier: &str) -> Option<Missing> {
    if let Some(builtin) = specifier.strip_prefix("node:") {
        let is_known = [NODE, NODE_ONLY_WITH_SCHEME]
            .iter()
            .any(|names| is_one_of(package_of(builtin), names));
        let doubt = Some("it may be part of a newer Node than this release knows");
        return Missing::module(specifier, doubt)
            .filter(|_| !is_known && !builtin.starts_with('_'));
    }
    // A scheme, a loader, a subpath import or a server's root is for some tool to interpret.
    let path = specifier
        .split(['?', '#'])
        .next()
        .filter(|path| !path.is_empty())?;
    if path.contains([':', '!', '\\', '{'])
        || path.starts_with(['/', '_'])
        || is_one_of(package_of(path), NODE)
    {
        return None;
    }
    let project = source.project;
    let aliases = || {
        ancestors(source.path).map(|folder| {
            project
                .javascript
                .aliases
                .get(folder, |folder| Aliases::read(project, folder))
        })
    };
    if matches!(path.split('/').next(), Some("." | "..")) {
        if exists(project, &follow(parent(source.path), path)?) || path.contains(['$', '+']) {
            return None;
        }
        let doubt = aliases()
            .any(|aliases| aliases.merges_folders)
            .then_some("`rootDirs` merges several folders");
        return Missing::module(specifier, doubt);
    }
    let package = package_of(path);
    let manifests: Vec<_> = ancestors(source.path)
        .map(|folder| manifest(project, folder))
        .collect();
    let mut manifests = manifests
        .iter()
        .filter_map(|manifest| manifest.as_ref().as_ref())
        .peekable();
    let has_manifest = manifests.peek().is_some();
    let scope = package.split('/').next().unwrap_or(package);
    if manifests.any(|manifest| manifest.provides(package))
        || is_one_of(package, AMBIENT)
        || is_one_of(scope, AMBIENT)
    {
        return None;
    }
    let mut is_aliased = false;
    for aliases in aliases() {
        is_aliased |= aliases.names(path);
        if aliases.targets(path).any(|target| {
            target.is_none_or(|target| is_there(project, &target, aliases.names(path)))
        }) {
            return None;
        }
    }
    if is_aliased {
        return Missing::module(
            specifier,
            is_installed(source, package).then_some(INSTALLED),
        );
    }
    // npm allows no such name, so it is a bundler's alias.
    if package.starts_with(['~', '$', '<'])
        || scope == "@"
        || (scope == package && scope.starts_with('@'))
    {
        return None;
    }
    undeclared(source, package, has_manifest)
}

/// Whether the settings of ESLint or Biome above this file turn off their rule against `any`.
pub(crate) fn allows_any(source: &Source<'_>) -> bool {
    let project = source.project;
    let is_off = |line: &str| {
        let line = line.to_ascii_lowercase().replace('-', "");
        line.contains("noexplicitany") && (line.contains("off") || line.contains(": 0"))
    };
    let read = |folder: &str| {
        let is_linters = |path: &&str| {
            let name = file_name(path);
            [".eslintrc", "eslint.config.", "biome.json"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let settings = project.files_in(folder).filter(is_linters);
        settings
            .filter_map(|path| project.text(path))
            .any(|text| text.lines().any(is_off))
    };
    ancestors(source.path).any(|folder| *project.javascript.allows_any.get(folder, read))
}

/// Whether a lock file installs the package where this file can import it.
fn is_hoisted(source: &Source<'_>, package: &str) -> bool {
    let project = source.project;
    let read = |folder: &str| lock::hoisted(project, folder);
    ancestors(source.path).any(|folder| {
        project
            .javascript
            .hoisted
            .get(folder, read)
            .contains(package)
    })
}

fn undeclared(source: &Source<'_>, package: &str, has_manifest: bool) -> Option<Missing> {
    let (project, index) = (source.project, &source.project.javascript);
    let folders = index.packages.get_or_init(|| {
        let manifests = project
            .beneath("")
            .filter(|path| file_name(path) == "package.json");
        manifests.map(|path| parent(path).to_owned()).collect()
    });
    let any_manifest = |test: &dyn Fn(&Manifest) -> bool| {
        folders.iter().any(|folder| {
            manifest(project, folder)
                .as_ref()
                .as_ref()
                .is_some_and(test)
        })
    };
    if any_manifest(&|manifest| manifest.name == package) || is_hoisted(source, package) {
        return None;
    }
    // Among packages that have manifests, a folder without one is built elsewhere, if at all.
    if !has_manifest && !folders.is_empty() {
        return None;
    }
    let scope = package.split('/').next().unwrap_or(package);
    let is_a_folder = |folder| {
        let roots = ["", "src", "app"]
            .map(|root| files::join(&files::join(folder, root), scope.trim_start_matches('@')));
        roots.iter().any(|root| project.has_folder(root))
    };
    let is_in_settings = |folder| {
        let settings = index.settings.get(folder, |folder| {
            project
                .files_in(folder)
                .filter(|path| is_settings(file_name(path)))
                .map(str::to_owned)
                .collect()
        });
        let mut others = settings.iter().filter(|path| *path != source.path);
        others.any(|path| {
            project.mentions(path, package)
                || (!is_one_of(file_name(path), LOCK_FILES) && project.mentions(path, scope))
        })
    };
    let doubt = if !has_manifest {
        Some(NO_MANIFEST)
    } else if any_manifest(&|manifest| manifest.provides(package)) {
        Some("another package of the repository declares it")
    } else if is_installed(source, package) {
        Some(INSTALLED)
    } else if ancestors(source.path).any(is_a_folder) {
        Some("a folder has that name, and a bundler may resolve to it")
    } else if scope == "@aws-sdk"
        && ["exports.handler", "const handler"]
            .iter()
            .any(|it| source.text.contains(it))
    {
        Some(IN_LAMBDA)
    } else if source.text.contains("virtual: true")
        && ["'", "\""]
            .iter()
            .any(|quote| source.text.contains(&format!("ock({quote}{package}")))
    {
        Some("it may be a virtual mock")
    } else if ancestors(source.path).any(is_in_settings)
        || project.mentions("config/importmap.rb", package)
    {
        Some(MENTIONED)
    } else {
        let declared = index
            .declared_modules
            .get_or_init(|| declared_modules(project));
        declared
            .iter()
            .any(|name| package_of(name) == package)
            .then_some("a declaration file describes it")
    };
    Missing::package(package, doubt)
}

fn manifest(project: &Project<'_>, folder: &str) -> std::sync::Arc<Option<Manifest>> {
    project.javascript.manifests.get(folder, |folder| {
        Manifest::parse(&project.text(&files::join(folder, "package.json"))?)
    })
}

fn is_settings(name: &str) -> bool {
    is_one_of(name, LOCK_FILES)
        || name.contains(".config.")
        || [
            "webpack",
            ".babelrc",
            "deno.",
            "import_map",
            "importmap",
            "index.html",
            "package.json",
        ]
        .iter()
        .any(|start| name.starts_with(start))
}

fn is_installed(source: &Source<'_>, package: &str) -> bool {
    let root = source.project.disk();
    ancestors(source.path).any(|folder| {
        root.join(folder)
            .join("node_modules")
            .join(package)
            .exists()
    })
}

fn declared_modules(project: &Project<'_>) -> Vec<String> {
    let texts = project
        .beneath("")
        .filter(|path| path.ends_with(".d.ts"))
        .filter_map(|path| project.text(path));
    let named = |text: String| -> Vec<String> {
        text.split("declare module ")
            .skip(1)
            .filter_map(|rest| Some(rest.split(['"', '\'']).nth(1)?.to_owned()))
            .collect()
    };
    texts.flat_map(named).collect()
}

fn exists(project: &Project<'_>, path: &str) -> bool {
    is_there(project, path, true)
}

/// TypeScript imports `./a.js` to mean `a.ts`, and bundlers add extensions of their own.
fn is_there(project: &Project<'_>, path: &str, or_generated: bool) -> bool {
    let stem = [".js", ".jsx", ".mjs", ".cjs"]
        .iter()
        .find_map(|extension| path.strip_suffix(extension))
        .unwrap_or(path);
    project.has_file(path)
        || project.has_stem(stem)
        || project.has_folder(path)
        // React Native takes `icon@2x.png` for `icon.png`.
        || path.rsplit_once('.').is_some_and(|(stem, _)| project.has_stem(&format!("{stem}@2x")))
        || (or_generated
            && (project.may_appear(path, &[]) || project.may_appear(stem, &EXTENSIONS)))
}
