//! Outlines of the files in any tree, each parsed once, and the way from a test's record to its source.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use shipmoor_core::Result;
use shipmoor_core::git::{Oid, Repo};
use shipmoor_lang::outline::{Item, Outline};
use shipmoor_lang::syntax::Language;
use shipmoor_runner::Test;

type Parsed = Option<Arc<Outline>>;

pub(super) struct Sources {
    repo: Repo,
    parsed: Mutex<HashMap<(Oid, String), Parsed>>,
}

/// Where a test is defined. A name that is defined twice has two items, and the last is the one that runs.
pub(super) struct Definition {
    pub(super) path: String,
    pub(super) outline: Arc<Outline>,
    pub(super) items: Vec<Item>,
}

impl Sources {
    pub(super) fn new(repo: &Repo) -> Self {
        Self {
            repo: repo.clone(),
            parsed: Mutex::default(),
        }
    }

    /// `None` if there is no such file, or it is not source in a language that we parse.
    pub(super) fn outline(&self, tree: Oid, path: &str) -> Result<Parsed> {
        if Language::of_path(path).is_none() {
            return Ok(None);
        }
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (tree, path.to_owned());
        if !parsed.contains_key(&key) {
            let text = self.repo.files(tree).read(path)?.text();
            parsed.insert(
                key.clone(),
                text.and_then(|text| Outline::of(path, text)).map(Arc::new),
            );
        }
        Ok(parsed[&key].clone())
    }

    /// Looks in the test's own file, or in `fallback` where the runner names none.
    pub(super) fn define(
        &self,
        tree: Oid,
        test: &Test,
        fallback: &[String],
    ) -> Result<Option<Definition>> {
        let named = test.source.iter().map(|(path, _)| path).chain([&test.file]);
        for path in named.chain(fallback.iter().filter(|_| test.file.is_empty())) {
            let Some(outline) = self.outline(tree, path)? else {
                continue;
            };
            let items: Vec<_> = outline
                .tests()
                .filter(|item| defines(path, item, test))
                .cloned()
                .collect();
            if !items.is_empty() {
                return Ok(Some(Definition {
                    path: path.clone(),
                    outline,
                    items,
                }));
            }
        }
        Ok(None)
    }
}

impl Definition {
    pub(super) fn item(&self) -> &Item {
        &self.items[self.items.len() - 1]
    }

    pub(super) fn source(&self) -> &str {
        self.outline.source(self.item())
    }

    /// Whether it passes by failing. In Rust that is a way to expect a panic; elsewhere it marks a known failure.
    pub(super) fn is_expected_to_fail(&self) -> bool {
        self.item().is_inverted && Language::of_path(&self.path) != Some(Language::Rust)
    }
}

/// A transpiler can shift lines, so a line alone decides only for a test whose name is made at run time.
fn defines(path: &str, item: &Item, test: &Test) -> bool {
    let holds_line = test
        .source
        .as_ref()
        .is_some_and(|(file, line)| file == path && item.lines.contains(line));
    test.names
        .windows(item.names.len())
        .any(|window| window == item.names)
        || holds_line && (item.has_dynamic_name || item.name() == test.name())
}
