//! The versions that a manifest or lock file asks for, in Python and JavaScript.
//!
//! Their tests run on whatever is installed. Cargo and Go build the exact versions named, or fail.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::ecosystem::Ecosystem;
use crate::files::FileKind;
use crate::paths::file_name;
use crate::patterns::pattern;

/// For each package, ranges in its ecosystem's syntax. A version within any one of them will do.
pub type Requirements = BTreeMap<String, BTreeSet<String>>;

/// The ecosystem of a manifest or lock file that [`read`] understands.
pub fn ecosystem_of(path: &str) -> Option<Ecosystem> {
    let name = file_name(path);
    match name {
        "package.json"
        | "package-lock.json"
        | "npm-shrinkwrap.json"
        | "pnpm-lock.yaml"
        | "yarn.lock"
        | "bun.lock" => Some(Ecosystem::JavaScript),
        "pyproject.toml" | "setup.py" | "setup.cfg" | "uv.lock" | "poetry.lock" | "pdm.lock"
        | "Pipfile.lock" => Some(Ecosystem::Python),
        _ if path.contains("requirements") && FileKind::of(path) == Some(FileKind::Manifest) => {
            Some(Ecosystem::Python)
        }
        _ => None,
    }
}

/// What the file asks for, without the project's own packages. Empty if it cannot be read.
pub fn read(path: &str, text: &str) -> Requirements {
    let json = || serde_json::from_str(text).unwrap_or_default();
    let toml = || toml::from_str(text).unwrap_or_default();
    let pairs = match file_name(path) {
        "package.json" => package_json(&json()),
        "package-lock.json" | "npm-shrinkwrap.json" => package_lock(&json()),
        "pnpm-lock.yaml" | "yarn.lock" | "bun.lock" => text_lock(text),
        "uv.lock" | "poetry.lock" | "pdm.lock" => python_lock(&toml()),
        "Pipfile.lock" => pipfile_lock(&json()),
        "pyproject.toml" => pyproject(&toml()),
        "setup.py" => text.split(['"', '\'']).filter_map(specifier).collect(),
        _ => text.lines().filter_map(specifier).collect(),
    };
    let mut requirements = Requirements::new();
    for (package, range) in pairs {
        requirements.entry(package).or_default().insert(range);
    }
    requirements
}

/// Whether `version` is within `range`. What cannot be parsed, such as a URL, allows any.
pub fn allows(ecosystem: Ecosystem, range: &str, version: &str) -> bool {
    let answer = match ecosystem {
        Ecosystem::Python => python_allows(range, version),
        _ => npm_allows(range, version),
    };
    answer.unwrap_or(true)
}

/// A Python package's name in the one form that its spellings share.
pub fn python_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn python_allows(range: &str, version: &str) -> Option<bool> {
    let range: pep440_rs::VersionSpecifiers = range.parse().ok()?;
    Some(range.contains(&version.parse().ok()?))
}

/// npm's syntax differs from Cargo's in `||`, in spaces for commas, and in that `1.2.3` is exact.
fn npm_allows(range: &str, version: &str) -> Option<bool> {
    let version = semver::Version::parse(version).ok()?;
    for alternative in range.split("||") {
        let comparators = alternative.split_whitespace().map(|comparator| {
            if comparator.starts_with(|first: char| first.is_ascii_digit()) {
                format!("={comparator}")
            } else {
                comparator.to_owned()
            }
        });
        let comparators = comparators.collect::<Vec<_>>().join(",");
        if semver::VersionReq::parse(&comparators)
            .ok()?
            .matches(&version)
        {
            return Some(true);
        }
    }
    Some(false)
}

type Pairs = Vec<(String, String)>;

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn package_json(manifest: &Value) -> Pairs {
    entries(&manifest["dependencies"])
        .chain(entries(&manifest["devDependencies"]))
        .filter_map(|(name, range)| Some((name.clone(), range.as_str()?.to_owned())))
        .collect()
}

fn package_lock(lock: &Value) -> Pairs {
    entries(&lock["packages"])
        .filter_map(|(place, package)| {
            let (_, name) = place.rsplit_once("node_modules/")?;
            Some((name.to_owned(), package["version"].as_str()?.to_owned()))
        })
        .collect()
}

/// pnpm and Bun write `name@version`. Yarn writes `name@range`, and the version on the next line.
fn text_lock(text: &str) -> Pairs {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?m)(?:^  '?/?|\[")(@?[\w./-]+)@(\d[\w.+-]*)"#,
            r#"|^"?(@?[\w./-]+)@.*\n  version:? "?(\d[\w.+-]*)"#,
        ))
    });
    ENTRY
        .captures_iter(text)
        .map(|found| found.extract().1)
        .map(|[name, version]| (name.to_owned(), version.to_owned()))
        .collect()
}

fn python_lock(lock: &Value) -> Pairs {
    let is_local = |package: &Value| {
        let source = &package["source"];
        ["editable", "virtual", "directory"]
            .iter()
            .any(|kind| source.get(kind).is_some() || source["type"] == *kind)
    };
    let packages = lock["package"].as_array().into_iter().flatten();
    packages
        .filter(|package| !is_local(package))
        .filter_map(|package| {
            let name = python_name(package["name"].as_str()?);
            Some((name, format!("=={}", package["version"].as_str()?)))
        })
        .collect()
}

fn pipfile_lock(lock: &Value) -> Pairs {
    entries(&lock["default"])
        .chain(entries(&lock["develop"]))
        .filter_map(|(name, pin)| Some((python_name(name), pin["version"].as_str()?.to_owned())))
        .collect()
}

fn pyproject(manifest: &Value) -> Pairs {
    let groups = entries(&manifest["project"]["optional-dependencies"])
        .chain(entries(&manifest["dependency-groups"]))
        .map(|(_, list)| list);
    groups
        .chain([&manifest["project"]["dependencies"]])
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(|line| specifier(line.as_str()?))
        .collect()
}

/// Reads `name[extra] >=1, <2`. A range under a marker may be for another machine, and is left out.
fn specifier(line: &str) -> Option<(String, String)> {
    static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\s*(\w[\w.-]*)(?:\[[^\]]*\])?\s*((?:[=!~]=|[<>])[\w\s.,*+=!~<>]*)(;)?")
    });
    let found = SPECIFIER.captures(line)?;
    let range: String = found[2].split_whitespace().collect();
    let is_conditional = found.get(3).is_some() && !range.starts_with("==");
    (!is_conditional).then(|| (python_name(&found[1]), range))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_the_versions_that_it_asks_for() {
        for (path, text, expected) in [
            (
                "requirements.txt",
                "# pins\r\nPy_YAML[c] == 6.0 \\\r\n",
                "py-yaml ==6.0",
            ),
            (
                "requirements/dev.txt",
                "a>=1, <2\nb<3; os_name == 'nt'",
                "a >=1,<2",
            ),
            (
                "setup.py",
                "setup(install_requires=['a>=2'])\nx == 1",
                "a >=2",
            ),
            (
                "pyproject.toml",
                "build-system.requires = ['b>=7']\nproject.dependencies = ['a~=2.1']",
                "a ~=2.1",
            ),
            (
                "uv.lock",
                "[[package]]\nname = 'a'\nversion = '2'\n\
                 [[package]]\nname = 'own'\nversion = '1'\nsource.editable = '.'",
                "a ==2",
            ),
            ("package.json", r#"{"dependencies": {"a": "^2"}}"#, "a ^2"),
            (
                "package-lock.json",
                r#"{"packages": {"": {"version": "1"}, "node_modules/@s/a": {"version": "2.0.0"}}}"#,
                "@s/a 2.0.0",
            ),
            (
                "pnpm-lock.yaml",
                "packages:\n  '@s/a@2.0.0(b@1.0.0)':\n",
                "@s/a 2.0.0",
            ),
            (
                "yarn.lock",
                "\"@s/a@^2\", \"@s/a@2\":\n  version \"2.1.0\"\n",
                "@s/a 2.1.0",
            ),
            ("bun.lock", "    \"a\": [\"a@2.0.0\", \"\"],", "a 2.0.0"),
        ] {
            assert!(ecosystem_of(path).is_some(), "{path}");
            let found: Vec<_> = read(path, text)
                .iter()
                .flat_map(|(name, ranges)| ranges.iter().map(move |it| format!("{name} {it}")))
                .collect();
            assert_eq!(found, [expected], "{path}");
        }
    }

    #[test]
    fn a_version_is_refused_only_by_a_range_that_is_understood() {
        use Ecosystem::{JavaScript, Python};
        for (ecosystem, range, version, expected) in [
            (Python, "==2.0", "2.0.0", true),
            (Python, ">=2,<3", "1.9", false),
            (JavaScript, "1.2.3", "1.2.4", false),
            (JavaScript, "^1.2.3 || >=3 <4", "3.1.0", true),
            (JavaScript, "1.x", "2.0.0", false),
            (JavaScript, "workspace:*", "2.0.0", true),
        ] {
            assert_eq!(allows(ecosystem, range, version), expected, "{range}");
        }
    }
}
