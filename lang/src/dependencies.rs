//! Whether two versions of a manifest or lock file ask for different packages.

use serde_json::Value;

use crate::files::FileKind;
use crate::java::pom;

/// A new version number, description or tool setting of the project's own is no such difference.
pub fn differ(path: &str, old: &str, new: &str) -> bool {
    if !FileKind::of(path).is_some_and(FileKind::names_dependencies) {
        return false;
    }
    if path.ends_with("pom.xml") {
        let requirements = |xml| {
            let settings = pom::settings(xml)?.into_iter();
            Some(Vec::from_iter(settings.filter(pom::is_requirement)))
        };
        return requirements(old) != requirements(new);
    }
    match (parse(old), parse(new)) {
        (Some(old), Some(new)) => requirements(&old) != requirements(&new),
        _ => !requirement_lines(old).eq(requirement_lines(new)),
    }
}

pub fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text)
        .ok()
        .or_else(|| toml::from_str(text).ok())
}

/// The values in a JSON or TOML document that name other packages.
fn requirements(document: &Value) -> Vec<&Value> {
    const KEYS: &str = "requires overrides resolutions patch packages dev-packages default develop";
    let mut found = Vec::new();
    for (key, value) in document.as_object().into_iter().flatten() {
        match value {
            // A lock file lists the project itself beside what it downloads.
            Value::Array(packages) if key == "package" => {
                found.extend(packages.iter().filter(|package| !is_local(package)));
            }
            Value::Object(packages) if key == "packages" && packages.contains_key("") => {
                let installed = packages
                    .iter()
                    .filter(|(at, _)| at.contains("node_modules/"));
                found.extend(installed.map(|(_, package)| package));
            }
            _ if key.to_lowercase().contains("dependenc")
                || KEYS.split(' ').any(|it| it == key) =>
            {
                found.push(value);
            }
            _ => found.extend(requirements(value)),
        }
    }
    found
}

fn is_local(package: &Value) -> bool {
    match package.get("source") {
        Some(source) => source.get("editable").or(source.get("virtual")).is_some(),
        None => package.get("files").is_none(),
    }
}

fn requirement_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| {
        let after_version = line.strip_prefix("version").map(str::trim_start);
        let is_own_version =
            after_version.is_some_and(|rest| rest.starts_with('=')) || line.starts_with("project(");
        !is_own_version && !line.is_empty() && !line.starts_with(['#', '/'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_projects_own_version_is_no_dependency() {
        for (path, template) in [
            (
                "pyproject.toml",
                "[project]\nversion = 'OWN'\ndependencies = ['a==DEP']\n",
            ),
            (
                "Cargo.toml",
                "[package]\nversion = 'OWN'\n[dev-dependencies]\na = 'DEP'\n",
            ),
            (
                "package.json",
                r#"{"version": "OWN", "devDependencies": {"a": "DEP"}}"#,
            ),
            (
                "package-lock.json",
                r#"{"packages": {"": {"version": "OWN"}, "node_modules/a": {"version": "DEP"}}}"#,
            ),
            (
                "Cargo.lock",
                "[[package]]\nversion = 'OWN'\n[[package]]\nversion = 'DEP'\nsource = 'registry'\n",
            ),
            (
                "setup.py",
                "setup(\n  version='OWN',\n  install_requires=['a==DEP'])\n",
            ),
            (
                "pom.xml",
                "<project><parent><version>DEP</version></parent><version>OWN</version>\
                 <properties/><scm><tag>vOWN</tag></scm></project>",
            ),
            (
                "core/pom.xml",
                "<project><parent><version>OWN</version></parent>\
                 <dependencies><dependency><version>DEP</version></dependency></dependencies></project>",
            ),
            ("requirements.txt", "# for OWN\na==DEP\n"),
        ] {
            let with = |own, dependency| template.replace("OWN", own).replace("DEP", dependency);
            assert!(!differ(path, &with("1", "1"), &with("2", "1")), "{path}");
            assert!(differ(path, &with("1", "1"), &with("1", "2")), "{path}");
        }
    }
}
