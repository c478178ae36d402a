//! What the repository's Python manifests declare, in any group or extra.
//!
//! They are read generously: a word wrongly taken for a dependency costs at most a missed finding.

use std::collections::{BTreeSet, HashSet};

use toml::Value;

use shipmoor_lang::paths::{ancestors, file_name, parent};

use super::requirement;
use crate::imports::{Project, canonical, follow};

#[derive(Default)]
pub(super) struct Declared {
    pub(super) requires: BTreeSet<String>,
    /// The distributions that this repository builds.
    pub(super) own: BTreeSet<String>,
    /// The folders with a manifest that lists dependencies.
    listed: HashSet<String>,
    /// The folders with a manifest that we could not read to the end.
    unclear: HashSet<String>,
}

impl Declared {
    pub(super) fn read(project: &Project<'_>) -> Self {
        let mut declared = Self::default();
        let mut pending: Vec<String> = project
            .beneath("")
            .filter(|path| format_of(path).is_some())
            .map(str::to_owned)
            .collect();
        let mut seen: HashSet<String> = pending.iter().cloned().collect();
        while let Some(path) = pending.pop() {
            let mut included = Vec::new();
            let lists = project.text(&path).and_then(|text| match format_of(&path) {
                Some(Format::Toml) => declared.add_toml(&text, &mut included),
                Some(Format::SetupScript) => declared.add_setup_script(&text),
                Some(Format::Settings) => Some(declared.add_settings(&text)),
                Some(Format::Requirements) | None => {
                    declared.add_requirements(&text, &mut included)
                }
            });
            let folder = parent(&path);
            let home = if file_name(folder).contains("requirements") {
                parent(folder)
            } else {
                folder
            }
            .to_owned();
            match lists {
                Some(true) => declared.listed.insert(home),
                Some(false) => false,
                None => declared.unclear.insert(home),
            };
            let included = included.iter().filter_map(|file| follow(folder, file));
            pending.extend(included.filter(|file| seen.insert(file.clone())));
        }
        // An extra may require the project itself, whose modules are to be found here.
        declared
            .requires
            .retain(|name| !declared.own.contains(name));
        declared
    }

    /// Whether what `path` may import is fully known.
    pub(super) fn covers(&self, path: &str) -> bool {
        ancestors(path).any(|folder| self.listed.contains(folder))
            && !ancestors(path).any(|folder| self.unclear.contains(folder))
    }

    // Each reader says whether the file lists dependencies, or `None` if it has some that it cannot name.

    fn add_toml(&mut self, text: &str, included: &mut Vec<String>) -> Option<bool> {
        let document = Value::Table(text.parse().ok()?);
        let at = |path: &str| {
            path.split('.')
                .try_fold(&document, |table, key| table.get(key))
        };
        self.own.extend(
            ["project.name", "tool.poetry.name"]
                .into_iter()
                .filter_map(|key| at(key)?.as_str())
                .map(canonical),
        );
        self.add_table(&document, false, included);
        let is_dynamic = at("project.dynamic")
            .is_some_and(|fields| fields.to_string().contains("\"dependencies\""));
        Some(
            !is_dynamic
                && ["project", "tool.poetry", "packages", "dependency-groups"]
                    .into_iter()
                    .any(|key| at(key).is_some()),
        )
    }

    fn add_table(&mut self, table: &Value, is_list: bool, included: &mut Vec<String>) {
        for (key, value) in table.as_table().into_iter().flatten() {
            let is_within = is_list
                || key.contains("dependenc")
                || matches!(key.as_str(), "requires" | "deps" | "dev-packages")
                || (key == "packages"
                    && table.get("source").or(table.get("dev-packages")).is_some());
            let strings = value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
                .iter()
                .filter_map(Value::as_str);
            if is_list && key == "file" {
                included.extend(strings.map(str::to_owned));
            } else if is_within && value.is_array() && strings.clone().next().is_some() {
                self.requires.extend(strings.filter_map(requirement));
            } else {
                // Poetry and Pipenv key a table by package.
                self.requires.extend(is_list.then(|| canonical(key)));
                self.add_table(value, is_within, included);
            }
        }
    }

    fn add_setup_script(&mut self, text: &str) -> Option<bool> {
        for line in text.lines() {
            let mut strings = line
                .split(['"', '\''])
                .skip(1)
                .step_by(2)
                .filter_map(requirement);
            if line
                .replace(' ', "")
                .split(['(', ','])
                .any(|argument| argument.starts_with("name="))
            {
                self.own.extend(strings.next());
            }
            // A list may also be one long string, a requirement a line.
            self.requires
                .extend(strings.chain(requirement(line).filter(|_| !line.contains('('))));
        }
        match text.split_once("install_requires") {
            Some((_, rest)) => Some(rest.trim_start_matches([' ', '=']).starts_with(['[', '('])),
            None => Some(text.contains("name=")),
        }
    }

    /// `setup.cfg` and conda's `environment.yml`: a requirement a line, or after a key.
    fn add_settings(&mut self, text: &str) -> bool {
        for line in text.lines() {
            match line
                .split_once('=')
                .filter(|_| !line.starts_with([' ', '\t', '-']))
            {
                Some((key, name)) if key.trim() == "name" => self.own.extend(requirement(name)),
                Some((_, values)) => self
                    .requires
                    .extend(values.split([',', ';']).filter_map(requirement)),
                None => self.requires.extend(
                    line.trim_start_matches([' ', '-'])
                        .rsplit("::")
                        .next()
                        .and_then(requirement),
                ),
            }
        }
        text.contains("[options]") || text.contains("dependencies:")
    }

    fn add_requirements(&mut self, text: &str, included: &mut Vec<String>) -> Option<bool> {
        let mut is_clear = true;
        for line in text
            .lines()
            .map(|line| line.split(" #").next().unwrap_or(line).trim())
        {
            let line = line
                .strip_prefix("-e")
                .or(line.strip_prefix("--editable"))
                .unwrap_or(line)
                .trim_start();
            if let Some(file) = line
                .strip_prefix("--requirement")
                .or(line.strip_prefix("-r"))
            {
                included.push(file.trim_start_matches([' ', '=']).to_owned());
            } else if let Some((_, name)) = line.split_once("#egg=") {
                self.requires.extend(requirement(name));
            } else if line.starts_with("..")
                || line
                    .split([' ', '@'])
                    .next()
                    .is_some_and(|name| name.contains("://") || name.ends_with(".whl"))
            {
                is_clear &= line.starts_with(['#', '-']);
            } else {
                self.requires.extend(requirement(line));
            }
        }
        is_clear.then_some(true)
    }
}

/// The dependencies in a script's own header (PEP 723).
pub(super) fn of_script(text: &str) -> Vec<String> {
    let header = text
        .split_once("# /// script")
        .and_then(|(_, rest)| rest.split("# ///").next());
    header
        .unwrap_or_default()
        .split(['"', '\''])
        .skip(1)
        .step_by(2)
        .filter_map(requirement)
        .collect()
}

enum Format {
    Toml,
    SetupScript,
    Settings,
    Requirements,
}

fn format_of(path: &str) -> Option<Format> {
    match file_name(path) {
        "pyproject.toml" | "Pipfile" | "pixi.toml" | "hatch.toml" => Some(Format::Toml),
        "setup.py" => Some(Format::SetupScript),
        "setup.cfg" => Some(Format::Settings),
        name => match name.rsplit_once('.')? {
            (stem, "yml" | "yaml") if stem.starts_with("environment") => Some(Format::Settings),
            (_, "txt" | "in" | "pip") if path.to_lowercase().contains("requirements") => {
                Some(Format::Requirements)
            }
            _ => None,
        },
    }
}
