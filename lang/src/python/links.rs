//! What a Python file imports. Any folder may be on the search path, so a module goes by every
//! ending of its path.

use std::sync::LazyLock;

use regex::Regex;

use crate::graph::{Linker, Uses, ancestors, file_name, parent, quoted, suffixes, words};
use crate::patterns::pattern;

pub(crate) struct Python;

/// An import statement, also after a semicolon, in a doctest or in a string.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m)(?:^|[;:>"'\u{feff}]|\\n)[ \t]*"#,
        r"(?:from\b[ \t]*([\w.]+?)[\s\\]*)?\bimport\b[ \t]*",
        r#"(\((?:#.*|[^)#])*\)|(?:\\\r?\n|[^\n;#"'])*)"#,
    ))
});
/// `package.module.name` works wherever some other file has imported the module.
static DOTTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\pL_]\w*(?:\.[\pL_]\w*)+"));
static DYNAMIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        // Imports by a computed name.
        r"\b(?:import_module|__import__|spec_from_file_location|SourceFileLoader|load_module",
        r"|exec_module|iter_modules|walk_packages|resolve_name|import_string|import_object|runpy",
        r"|entry_points?|pkg_resources|lazy_loader|dictConfig|fileConfig|unsafe_load|pydoc",
        // Other programs.
        r"|subprocess\w*|create_subprocess_\w+|pexpect|plumbum|pytester|testdir|script_runner",
        // Whole folders.
        r"|listdir|scandir|iterdir|rglob|iglob|copytree|load_tests|compileall)\b",
        r#"|\bpatch\(\s*f["']"#,
        r"|\b(?:glob|walk|discover|popen|execv\w*|execl\w*|posix_spawnp?|pickle\.loads?)\(",
        r"|\bos\.(?:system|spawn)|\bimport .*\bsystem\b|(?m:^|[^.\w])(?:exec|eval)\(",
        // Packages that find the project's code by themselves.
        r"|\b(?:from|import) +(?:alembic|flask_migrate|celery|scrapy|hydra|airflow|stevedore",
        r"|pluggy|ansible|sphinx|streamlit|nbformat|nbclient|papermill|doctest|sybil|mypy|pylint",
        r"|mkdocs|importlinter|ctypes|cffi|sh|invoke|connexion|uvicorn|gunicorn)\b",
    ))
});
/// These load models, views and more for any test, through their pytest plugin or their runner.
static FRAMEWORK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^\s*(?:from|import) +(?:django|odoo|frappe)\b"));

impl Linker for Python {
    fn is_build_file(&self, path: &str) -> bool {
        const NAMES: &str = "pyproject.toml setup.cfg setup.py tox.ini pytest.ini pytest.toml";
        let name = file_name(path).trim_start_matches('.');
        NAMES.split(' ').any(|known| known == name)
    }

    fn names(&self, path: &str) -> Vec<String> {
        let module = match path.rsplit_once('.') {
            Some((stem, "py" | "pyi")) => stem,
            _ => path,
        };
        suffixes(module.strip_suffix("/__init__").unwrap_or(module)).collect()
    }

    fn uses(&self, path: &str, text: &str) -> Uses {
        let mut uses = Uses::default();
        if self.is_build_file(path) {
            uses.is_global = true;
            for line in plugin_settings(path, text) {
                uses.names.extend(words(line).flat_map(packages));
            }
            return uses;
        }
        uses.names.extend(ancestors(path).map(str::to_owned));
        for import in IMPORT.captures_iter(text) {
            let from = import.get(1).map(|it| absolute(path, it.as_str()));
            let above = from
                .iter()
                .flat_map(|it| ancestors(it).chain([it.as_str()]));
            uses.names.extend(above.map(str::to_owned));
            for name in import[2].split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)) {
                match from.as_deref() {
                    None | Some("") => uses.names.extend(packages(name)),
                    Some(from) => uses.names.extend([format!("{from}/{name}")]),
                }
            }
        }
        for dotted in DOTTED.find_iter(text) {
            uses.names.extend(packages(dotted.as_str()).skip(1));
        }
        for string in quoted(text) {
            uses.open(string);
            let module = string.split(':').next().unwrap_or(string);
            uses.names.extend(packages(module.trim_start_matches('.')));
        }
        uses.names.remove("");
        uses.is_global = FRAMEWORK.is_match(text);
        uses.is_dynamic = uses.is_global || DYNAMIC.is_match(text);
        uses
    }

    fn named_by(&self, word: &str) -> Vec<String> {
        packages(word.strip_prefix("-p").unwrap_or(word)).collect()
    }
}

/// `a`, `a/b` and `a/b/c` for `a.b.c`, since importing a module runs the packages above it.
fn packages(module: &str) -> impl Iterator<Item = String> {
    let ends = module.match_indices(['.', '/']).map(|(at, _)| at);
    let ends = ends.chain([module.len()]);
    ends.map(|end| module[..end].replace('.', "/"))
}

/// A relative module as a path from the root.
fn absolute(importer: &str, module: &str) -> String {
    let name = module.trim_start_matches('.');
    let dots = module.len() - name.len();
    let package = match dots {
        0 => "",
        _ => (0..dots).fold(importer, |path, _| parent(path)),
    };
    let path = format!("{package}/{}", name.replace('.', "/"));
    path.trim_matches('/').to_owned()
}

/// The lines that can make pytest or another package load a module that no test imports.
fn plugin_settings<'t>(path: &str, text: &'t str) -> Vec<&'t str> {
    const SIGNS: [&str; 5] = [
        "pytest",
        "entry-point",
        "entry_point",
        "plugins",
        "coverage:run",
    ];
    if path.ends_with(".py") {
        return Vec::from_iter(text.split_once("entry_points").map(|(_, rest)| rest));
    }
    let mut is_wanted = false;
    let mut lines = Vec::new();
    for line in text.lines() {
        let has_sign = SIGNS.iter().any(|sign| line.contains(sign));
        if line.trim_start_matches('\u{feff}').starts_with('[') {
            is_wanted = has_sign;
        } else if is_wanted || has_sign {
            lines.push(line);
        }
    }
    lines
}
