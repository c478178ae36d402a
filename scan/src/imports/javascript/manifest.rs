//! What a `package.json` makes importable.

use std::collections::HashSet;

use serde_json::Value;

pub(super) struct Manifest {
    pub(super) name: String,
    packages: HashSet<String>,
}

impl Manifest {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let Value::Object(fields) = serde_json::from_str(text).ok()? else {
            return None;
        };
        // `browser` and `alias` map a name to a replacement.
        let lists = fields
            .iter()
            .filter(|(key, _)| key.contains("ependencies") || *key == "browser" || *key == "alias");
        let packages = lists
            .filter_map(|(_, list)| list.as_object())
            .flat_map(|list| list.keys().cloned())
            .collect();
        Some(Self {
            name: fields
                .get("name")
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned(),
            packages,
        })
    }

    /// A package may import itself by name, and types need only their `@types` package.
    pub(super) fn provides(&self, package: &str) -> bool {
        self.name == package
            || self.packages.contains(package)
            || self.packages.contains(&format!(
                "@types/{}",
                package.trim_start_matches('@').replace('/', "__")
            ))
    }
}
