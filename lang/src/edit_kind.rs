//! Whether the edit of a file can alter what the product does, by the file's kind and its syntax tree.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::edit::product_code;
use crate::files::FileKind;
use crate::java::pom;
use crate::paths::file_name;
use crate::patterns::pattern;
use crate::syntax::Language;
use crate::{dependencies, meaning};

/// What an edit changes. Only [`EditKind::Behaviour`] can alter what the product does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditKind {
    Docs,
    /// Comments, docstrings, layout and type annotations.
    Cosmetic,
    Tests,
    /// CI, and the settings of linters, editors and git.
    Tooling,
    /// The project's own version, authors, description and the like.
    Metadata,
    Behaviour,
}

const DOC_FOLDERS: &str = "doc docs documentation changelog.d changes newsfragments .changeset";
const BENCHMARK_FOLDERS: &str = "bench benches benchmark benchmarks fuzz";
/// Of those folders, the ones that a Python product may have as its own package.
const PACKAGE_NAMES: &str = "bench changes fuzz";
const TOOL_FILES: &str = ".gitignore .gitattributes .git-blame-ignore-revs .mailmap .editorconfig \
    .flake8 .pylintrc .coveragerc .isort.cfg tox.ini noxfile.py mypy.ini ruff.toml .ruff.toml \
    .bumpversion .golangci .goreleaser .eslint eslint.config .prettier prettier.config biome.json \
    rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml deny.toml .clang-format .clang-tidy \
    mkdocs.y CODEOWNERS .markdownlint .codespell .shipmoor mvnw maven-wrapper gradlew gradle-wrapper";
const TOOL_FOLDERS: &str =
    ".github .gitlab .vscode .idea .devcontainer .shipmoor .husky .claude .cursor .codex .agents";
const METADATA_KEYS: &str = "version description authors author maintainers contributors keywords \
    classifiers categories license license-files readme urls homepage repository documentation \
    bugs funding badges lints ruff mypy pyright black isort flake8 pylint coverage codespell tox \
    prettier eslintConfig requires-python rust-version engines metadata bench cibuildwheel \
    bumpversion towncrier";

impl EditKind {
    /// For a file that is not a test file. A side is `None` where the file is absent or not text.
    pub fn of(path: &str, old: Option<&str>, new: Option<&str>) -> Self {
        let top = path.split('/').next().unwrap_or(path);
        let name = file_name(path);
        let is_among = |names: &str, name: &str| names.split_whitespace().any(|it| it == name);
        let may_be_a_package = is_among(PACKAGE_NAMES, top) && name.ends_with(".py");
        match FileKind::of(path) {
            // Deeper in the source, a Markdown file may well be a template or a prompt.
            Some(FileKind::Prose)
                if top == path
                    || !name.starts_with(char::is_lowercase) && is_standard_page(name) =>
            {
                Self::Docs
            }
            Some(FileKind::Prose) if path.split('/').any(|it| is_among(DOC_FOLDERS, it)) => {
                Self::Docs
            }
            // A hidden folder at the top is some tool's, such as a coding agent's.
            Some(FileKind::Prose) if top.starts_with('.') => Self::Tooling,
            _ if is_among(DOC_FOLDERS, top) && !may_be_a_package => Self::Docs,
            _ if is_among(BENCHMARK_FOLDERS, top) && !may_be_a_package => Self::Tests,
            Some(FileKind::Ci) => Self::Tooling,
            _ if is_among(TOOL_FOLDERS, top) => Self::Tooling,
            _ if TOOL_FILES.split_whitespace().any(|it| name.starts_with(it)) => Self::Tooling,
            _ if name.ends_with(".pyi") || name.ends_with(".d.ts") || name == "py.typed" => {
                Self::Cosmetic
            }
            _ => match (old, new) {
                (Some(old), Some(new)) => Self::of_text(path, old, new).unwrap_or(Self::Behaviour),
                _ => Self::Behaviour,
            },
        }
    }

    fn of_text(path: &str, old: &str, new: &str) -> Option<Self> {
        if let Some(language) = Language::of_path(path) {
            return Self::of_source(language, &product_code(path, old), &product_code(path, new));
        }
        let is_metadata = match FileKind::of(path) {
            _ if dependencies::differ(path, old, new) => false,
            Some(FileKind::LockFile) => true,
            Some(FileKind::Manifest) if path.ends_with("pom.xml") => {
                pom::settings(old)? == pom::settings(new)?
            }
            Some(FileKind::Manifest) => match (without_metadata(old), without_metadata(new)) {
                (Some(old), Some(new)) => old == new,
                _ => differs_only_in_version_lines(old, new),
            },
            _ => file_name(path) == "VERSION",
        };
        is_metadata.then_some(Self::Metadata)
    }

    fn of_source(language: Language, old: &str, new: &str) -> Option<Self> {
        let declared = declared_versions(language, new);
        let old = meaning::tokens(language, old)?;
        let new = meaning::tokens(language, new)?;
        if old == new {
            return Some(Self::Cosmetic);
        }
        let is_the_version = |at: usize| {
            let mut before = new[at.saturating_sub(12)..at].iter();
            declared.contains(&new[at].trim_matches('"'))
                && before.any(|it| it.trim_matches('_').eq_ignore_ascii_case("version"))
        };
        let is_bump = old.len() == new.len()
            && (0..old.len()).all(|at| old[at] == new[at] || is_the_version(at));
        is_bump.then_some(Self::Metadata)
    }
}

fn is_standard_page(name: &str) -> bool {
    let pages = [
        "README",
        "CHANGE",
        "CONTRIBUTING",
        "LICEN",
        "HISTORY",
        "SECURITY",
    ];
    pages
        .iter()
        .any(|page| name.to_uppercase().starts_with(page))
}

/// The values of the constants that are named `version`. An argument, a variable, a field or a
/// Python class's attribute is about some other thing's version, except in Python's `setup`.
fn declared_versions(language: Language, source: &str) -> Vec<&str> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^([ \t]*)(?:[\w#]+[ .*]+)*(_*(?i:version)_*)\b[^\n"'=(<>]*(=?)\s*["'](v?\d+\.[^\s"']*)["']"#,
        )
    });
    let declarations = DECLARATION.captures_iter(source).map(|it| it.extract().1);
    declarations
        .filter(|[indent, name, equals, _]| {
            let is_constant =
                *name != "version" && !equals.is_empty() && language != Language::Python;
            indent.is_empty() || is_constant || source.contains("setup(")
        })
        .map(|[.., value]| value)
        .collect()
}

fn without_metadata(text: &str) -> Option<Value> {
    fn strip(table: &mut Value) {
        let Some(table) = table.as_object_mut() else {
            return;
        };
        table.retain(|key, _| !METADATA_KEYS.split_whitespace().any(|it| it == key));
        for section in ["project", "package", "workspace", "tool", "poetry"] {
            table.get_mut(section).map(strip);
        }
        table.retain(|_, value| value.as_object().is_none_or(|it| !it.is_empty()));
    }
    let mut document = dependencies::parse(text)?;
    strip(&mut document);
    Some(document)
}

fn differs_only_in_version_lines(old: &str, new: &str) -> bool {
    let is_version = |line: &str| line.to_lowercase().contains("version");
    old.lines().count() == new.lines().count()
        && old
            .lines()
            .zip(new.lines())
            .all(|(old, new)| old == new || (is_version(old) && is_version(new)))
}

#[cfg(test)]
mod tests {
    use super::EditKind::{self, *};

    #[track_caller]
    fn expect(kind: EditKind, edits: &[(&str, &str, &str)]) {
        for (path, old, new) in edits {
            assert_eq!(
                EditKind::of(path, Some(old), Some(new)),
                kind,
                "{path}: {new}"
            );
        }
    }

    #[test]
    fn layout_comments_and_idle_types_are_cosmetic() {
        expect(
            Cosmetic,
            &[
                (
                    "a.py",
                    "def f(a,b=1):\n  return ('x')\n",
                    "def f(\n    a,\n    b=1,\n):\n    '''Doc.'''\n    return \"x\"  # why\n",
                ),
                (
                    "a.py",
                    "def f(a, b=1):\n    c = a\n",
                    "from typing import Any\ndef f(a: Any, b: int = 1) -> None:\n    c: int = a\n",
                ),
                (
                    "a.ts",
                    "export const f = (a) => g(a)",
                    "type A = 1;\nexport const f = (a: A): A => g<A>(a as A);",
                ),
                (
                    "a.py",
                    "import typing\nf(typing.cast(typing.List, a))\n",
                    "import typing\nf(typing.cast(list, a))\n",
                ),
                ("a.js", "f('a')", "// Why.\nf(\"a\",);"),
                (
                    "a.go",
                    "package a\nvar b=1\n",
                    "// Package a, in this encoding: none.\npackage a\n\nvar b = 1\n",
                ),
                (
                    "a.rs",
                    "fn f(){g(1)}",
                    "/// Doc.\nfn f() {\n    g(1)\n}\n#[test]\nfn t() {}\n",
                ),
            ],
        );
    }

    #[test]
    fn what_only_looks_cosmetic_is_behaviour() {
        expect(
            Behaviour,
            &[
                ("a.py", "x = (1)\n", "x = (1,)\n"),
                (
                    "a.py",
                    "import typing\nf(a)\n",
                    "import typing\nf(typing.cast(Order, a))\n",
                ),
                (
                    "a.py",
                    "from typing import cast\ncast(int, 1)\n",
                    "cast(int, 1)\n",
                ),
                (
                    "a.py",
                    "type Mode = Literal['a']\n",
                    "type Mode = Literal['b']\n",
                ),
                (
                    "a.py",
                    "def f(a: Annotated[int, Query(le=1)]): pass\n",
                    "def f(a: Annotated[int, Query(le=2)]): pass\n",
                ),
                (
                    "a.py",
                    "class Api:\n    VERSION = '1.0'\n",
                    "class Api:\n    VERSION = '2.0'\n",
                ),
                (
                    "a.go",
                    "package a\nvar b = C{\n\tVersion: \"1.0\",\n}\n",
                    "package a\nvar b = C{\n\tVersion: \"2.0\",\n}\n",
                ),
                ("a.py", "x[1]\n", "x[1,]\n"),
                ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
                ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
                ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
                ("a.py", "x = b'a'\n", "x = 'a'\n"),
                (
                    "a.py",
                    "class A:\n    x: int = 1\n",
                    "class A:\n    x: str = 1\n",
                ),
                (
                    "a.py",
                    "@app.get('/')\ndef f(a: int): pass\n",
                    "@app.get('/')\ndef f(a: str): pass\n",
                ),
                (
                    "a.py",
                    "@cli.command()\ndef f():\n    'Old.'\n",
                    "@cli.command()\ndef f():\n    'New.'\n",
                ),
                ("a.py", "x = 1\n", "# coding: latin-1\nx = 1\n"),
                ("a.py", "#!/bin/python2\n", "#!/bin/python3\n"),
                ("a.py", "x = 1\n", "x = (\n"),
                ("a.py", "MIN_VERSION = '1.0'\n", "MIN_VERSION = '2.0'\n"),
                (
                    "a.js",
                    "function f() { return 1 }",
                    "function f() { return\n1 }",
                ),
                ("a.js", "`a ${b} c`", "`a ${b}  c`"),
                ("a.go", "package a\n", "//go:build later\n\npackage a\n"),
                ("a.rs", "fn f() -> A { g() }", "fn f() -> A { g(); }"),
                (
                    "a.rs",
                    "const A: &str = \"a b\";",
                    "const A: &str = \"a  b\";",
                ),
                ("a.py", "ok = version < 2.0\n", "ok = version < 3.0\n"),
                ("a.py", "get(version='1.1')\n", "get(version='1.2')\n"),
                (
                    "a.py",
                    "__version__ = '1.0'\nWAIT = 2.5\n",
                    "__version__ = '1.0'\nWAIT = 9.5\n",
                ),
                ("changes/views.py", "x = 1\n", "x = 2\n"),
                ("bench/cli.py", "x = 1\n", "x = 2\n"),
                ("requirements.txt", "a==1\n", "a==2\n"),
                ("CMakeLists.txt", "", "add_definitions(-DA)\n"),
                (
                    "pom.xml",
                    "<project><build><a>1</a></build></project>",
                    "<project><build><a>1</a><skip/></build></project>",
                ),
                ("package.json", r#"{"main": "a"}"#, r#"{"main": "b"}"#),
                ("src/prompts/system.md", "Be kind.", "Be rude."),
            ],
        );
    }

    #[test]
    fn files_beside_the_product_go_by_their_kind() {
        expect(
            Docs,
            &[
                ("README.md", "", "a"),
                ("docs/conf.py", "", "a"),
                ("api/README.md", "", "a"),
            ],
        );
        expect(
            Tooling,
            &[
                (".github/workflows/a.yml", "", "a"),
                (".gitignore", "", "a"),
            ],
        );
        expect(
            Metadata,
            &[
                (
                    "pyproject.toml",
                    "[project]\nversion = '1'\n",
                    "[project]\nversion = '2'\n[tool.ruff]\nfix = true\n",
                ),
                (
                    "a/__init__.py",
                    "__version__ = '1.0'\n",
                    "__version__ = '1.1.dev0'\n",
                ),
                (
                    "pom.xml",
                    "<project><version>1-SNAPSHOT</version><scm><tag>HEAD</tag></scm></project>",
                    "<project>\n  <version>1</version><scm><tag>v1</tag></scm>\n</project>",
                ),
                (
                    "version.go",
                    "package a\nconst Version = \"1.0\"\n",
                    "package a\nconst Version = \"1.1\"\n",
                ),
            ],
        );
    }
}
