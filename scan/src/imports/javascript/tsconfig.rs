//! Path aliases from `tsconfig.json`, its variants, `jsconfig.json` and the files that they extend.

use serde_json::Value;

use shipmoor_lang::paths::{file_name, parent};

use crate::imports::{Project, follow};

/// Longer than any honest chain of `extends`; it ends a cycle.
const MOST_FILES: usize = 16;

/// What the configs in one folder say, taken together: we do not work out which of them covers a file.
#[derive(Default)]
pub(super) struct Aliases {
    /// A pattern, and a target from the project's root. `None` is a target outside the project.
    paths: Vec<(String, Option<String>)>,
    base_urls: Vec<String>,
    pub(super) merges_folders: bool,
}

impl Aliases {
    pub(super) fn read(project: &Project<'_>, folder: &str) -> Self {
        let mut aliases = Self::default();
        let configs =
            ["tsconfig", "jsconfig"].map(|start| shipmoor_core::files::join(folder, start));
        for path in configs
            .into_iter()
            .flat_map(|start| project.starting_with(start))
        {
            if parent(path) == folder && file_name(path).ends_with(".json") {
                aliases.add(&chain(project, path));
            }
        }
        aliases
    }

    /// `chain` is a config's options and then those that it extends, each with its folder.
    fn add(&mut self, chain: &[(String, Value)]) {
        let nearest = |key| {
            chain
                .iter()
                .find_map(|(folder, options)| Some((folder, options.get(key)?)))
        };
        let base_url = nearest("baseUrl").and_then(|(folder, url)| follow(folder, url.as_str()?));
        if let Some((folder, Value::Object(paths))) = nearest("paths") {
            for (pattern, targets) in paths {
                for target in targets
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                {
                    let target = match target.strip_prefix("${configDir}") {
                        Some(rest) => follow(&chain[0].0, rest),
                        None => follow(base_url.as_ref().unwrap_or(folder), target),
                    };
                    self.paths.push((pattern.clone(), target));
                }
            }
        }
        self.base_urls.extend(base_url);
        self.merges_folders |= nearest("rootDirs").is_some();
    }

    /// Whether a pattern other than the catch-all claims `specifier`.
    pub(super) fn names(&self, specifier: &str) -> bool {
        self.paths
            .iter()
            .any(|(pattern, _)| pattern != "*" && wildcard(pattern, specifier).is_some())
    }

    /// Each place where `specifier` could be.
    pub(super) fn targets(&self, specifier: &str) -> impl Iterator<Item = Option<String>> {
        let aliased = self.paths.iter().filter_map(move |(pattern, target)| {
            let matched = wildcard(pattern, specifier)?;
            Some(
                target
                    .as_ref()
                    .and_then(|target| follow("", &target.replace('*', matched))),
            )
        });
        aliased.chain(
            self.base_urls
                .iter()
                .map(move |base| follow(base, specifier)),
        )
    }
}

/// What the pattern's `*` stands for.
fn wildcard<'s>(pattern: &str, specifier: &'s str) -> Option<&'s str> {
    match pattern.split_once('*') {
        Some((start, end)) => specifier.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == specifier).then_some(""),
    }
}

fn chain(project: &Project<'_>, path: &str) -> Vec<(String, Value)> {
    let (mut chain, mut pending) = (Vec::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop().filter(|_| chain.len() < MOST_FILES) {
        let Some(text) = project
            .text(&path)
            .or_else(|| project.text(&format!("{path}.json")))
        else {
            continue;
        };
        let Ok(config) = jsonc_parser::parse_to_serde_value::<Value>(&text, &Default::default())
        else {
            continue;
        };
        let parents = config["extends"]
            .as_array()
            .map_or(std::slice::from_ref(&config["extends"]), Vec::as_slice);
        pending.extend(
            parents
                .iter()
                .filter_map(|base| follow(parent(&path), base.as_str()?)),
        );
        chain.push((parent(&path).to_owned(), config["compilerOptions"].clone()));
    }
    chain
}
