//! What source code reads that the sandbox withholds. Many a test fails for want of it with no word
//! of the cause, and on base as well.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::patterns::pattern;

use crate::sandbox::Shared;

/// The names of the variables that `code` reads, and does not set.
pub(crate) fn variables_in(code: &str) -> impl Iterator<Item = &str> {
    static READ: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:environ(?:\.get)?|[gG]etenv|LookupEnv|env::var(?:_os)?|process\.env)[(\[.]\s*["']?(\w+)"#,
        )
    });
    static SET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:[sS]etenv|set_var|stubEnv)\(\s*["'](\w+)|(\w+)(?:["']\] *=[^=]| = |["']:)"#)
    });
    let names = |regex: &'static Regex| regex.captures_iter(code).map(|it| it.extract::<1>().1[0]);
    let set = HashSet::<&str>::from_iter(names(&SET));
    names(&READ).filter(move |name| !set.contains(name))
}

/// The ignored path of a file that the strings in `code` name, whole or part by part. Code that
/// makes files of its own is not counted.
pub(crate) fn hidden_file_in<'s>(sandbox: &'s Shared, code: &str) -> Option<&'s PathBuf> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`]([\w./-]+)["'`]"#));
    static MAKES_FILES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)te?mp_?(?:path|dir|file)|mkdtemp|write|["']wb?["']"#));
    if MAKES_FILES.is_match(code) {
        return None;
    }
    let strings = STRING.captures_iter(code).map(|it| it.extract::<1>().1[0]);
    let strings = Vec::from_iter(strings.map(Path::new));
    sandbox.inventory.hidden.iter().find(|hidden| {
        let live = sandbox.change.repo.root().join(hidden);
        let is_in_it = |rest: &Path| rest.is_relative() && live.join(rest).is_file();
        strings.iter().any(|string| {
            let mut parts = string.iter();
            if !parts.any(|part| Some(part) == hidden.file_name()) {
                return false;
            }
            match parts.as_path() {
                rest if rest.file_name().is_some() => is_in_it(rest),
                // A plain word is more often no path.
                _ if live.is_file() => hidden.to_string_lossy().contains('.') && !is_output(hidden),
                _ => strings.iter().any(|other| is_in_it(other)),
            }
        })
    })
}

/// An ignored `.env`, module of settings or database that some file of the project loads.
pub(crate) fn hidden_settings(sandbox: &Shared) -> Option<&PathBuf> {
    let hidden = sandbox.inventory.hidden.iter();
    let candidates = Vec::from_iter(hidden.filter_map(|it| Some((it, Settings::of(it)?))));
    if candidates.is_empty() {
        return None;
    }
    let head = sandbox.change.head();
    let mut paths = head.paths().ok()?;
    paths.retain(|path| is_source_code(path) || FileKind::of(path) == Some(FileKind::Manifest));
    let mut texts = paths.iter().filter_map(|path| head.read(path).ok()?.text());
    texts.find_map(|text| {
        let (path, _) = candidates.iter().find(|(_, it)| it.is_loaded_by(&text))?;
        Some(*path)
    })
}

enum Settings<'a> {
    DotEnv,
    /// By this word.
    Named(&'a str),
}

impl<'a> Settings<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let (stem, extension) = name.rsplit_once('.')?;
        // A virtual environment may be called `.env` too, but is never hidden.
        if extension == "env" || stem == ".env" {
            Some(Self::DotEnv)
        } else if extension == "py" && stem.contains('_') && stem.contains("settings") {
            Some(Self::Named(stem))
        } else {
            let is_local = stem.split(['.', '_', '-']).any(|word| word == "local");
            // Django's tests make a database of their own.
            let is_a_database =
                ["db", "sqlite", "sqlite3"].contains(&extension) && name != "db.sqlite3";
            (is_local && !is_output(path) || is_a_database).then_some(Self::Named(name))
        }
    }

    fn is_loaded_by(&self, text: &str) -> bool {
        static LOADS_DOTENV: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?x)dotenv | env[_-]file | ["'/]\.env["'] | (?:from|import)\ decouple | environ\.Env
                  | import\.meta\.env"#,
            )
        });
        match self {
            Self::DotEnv => LOADS_DOTENV.is_match(text),
            Self::Named(word) => has_word(text, word),
        }
    }
}

/// Tests write these, and seldom read them.
fn is_output(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["log", "coverage", "out", "tmp", "pyc"]
        .iter()
        .any(|word| has_word(&name, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_that_the_code_sets_is_not_withheld() {
        let code =
            "os.environ['A'] = '1'\nsetenv('B', '2')\nos.getenv('B') == os.environ['C'] == 1";
        assert_eq!(Vec::from_iter(variables_in(code)), ["C"]);
    }
}
