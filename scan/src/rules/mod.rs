//! The rules: each has one file here, one under `tests/`, and one section in `docs/rules.md`.

pub(crate) mod as_any;
mod breakpoint;
mod empty_body;
mod not_implemented;
mod optional_work;
mod phantom_import;
mod placeholder;
mod print;
pub(crate) mod secret;
mod swallowed;
#[cfg(test)]
mod tests;
mod tls_off;
pub(crate) mod ts_ignore;
mod unreachable_code;

use shipmoor_core::finding::{Category, Severity};
use tree_sitter::Node;

use crate::source::NodeContext;
use shipmoor_lang::syntax::Language;

pub static ALL: [&Rule; 11] = [
    &phantom_import::RULE,
    &secret::RULE,
    &empty_body::RULE,
    &not_implemented::RULE,
    &as_any::RULE,
    &ts_ignore::RULE,
    &tls_off::RULE,
    &swallowed::RULE,
    &unreachable_code::RULE,
    &breakpoint::RULE,
    &print::RULE,
];

const PYTHON: &[Language] = &[Language::Python];
const SCRIPTS: &[Language] = &[Language::JavaScript, Language::TypeScript, Language::Tsx];
const TYPESCRIPT: &[Language] = &[Language::TypeScript, Language::Tsx];
const GO: &[Language] = &[Language::Go];

pub struct Rule {
    /// Its id without the language.
    pub name: &'static str,
    pub category: Category,
    pub severity: Severity,
    pub summary: &'static str,
    pub fix: &'static str,
    /// Empty for a rule that reads any text and needs no syntax tree.
    pub(crate) checks: &'static [Check],
}

/// A rule's test for some kinds of node in some languages.
pub(crate) struct Check {
    pub(crate) languages: &'static [Language],
    pub(crate) kinds: &'static [&'static str],
    pub(crate) run: fn(NodeContext<'_>) -> Option<RuleMatch>,
}

impl Rule {
    pub fn id(&self, language: &str) -> String {
        format!(
            "{}.{}",
            if self.checks.is_empty() {
                "generic"
            } else {
                language
            },
            self.name
        )
    }

    /// The languages that it has an id for.
    pub fn languages(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self
            .checks
            .iter()
            .flat_map(|check| check.languages)
            .map(|language| language.name())
            .collect();
        names.sort_unstable();
        names.dedup();
        if names.is_empty() {
            vec!["generic"]
        } else {
            names
        }
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.languages()
            .into_iter()
            .map(|language| self.id(language))
            .collect()
    }
}

/// What a rule saw, before it is given an id, a severity and a quotation.
#[derive(Default)]
pub(crate) struct RuleMatch {
    /// Zero-based.
    pub(crate) line: usize,
    pub(crate) last_line: usize,
    pub(crate) message: String,
    /// What identifies the fault, where the text of its line does not.
    pub(crate) key: Option<String>,
    /// Why it may be no fault at all. A hit with a doubt never gates.
    pub(crate) doubt: Option<&'static str>,
    /// In place of the rule's own.
    pub(crate) fix: Option<&'static str>,
}

impl RuleMatch {
    fn at(node: Node<'_>, message: impl Into<String>) -> Self {
        let (line, last_line) = (node.start_position().row, node.end_position().row);
        Self {
            line,
            last_line,
            message: message.into(),
            ..Self::default()
        }
    }

    pub(crate) fn unsure_if(self, doubt: Option<&'static str>) -> Self {
        Self {
            doubt: self.doubt.or(doubt),
            ..self
        }
    }
}
