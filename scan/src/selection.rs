//! Which rules the config leaves on, and at what severity.

use std::collections::HashMap;

use globset::Glob;
use shipmoor_core::config::{FILE_NAME, RulesConfig};
use shipmoor_core::finding::Severity;
use shipmoor_core::{Error, Result};

use crate::rules;

/// The severity of each rule that runs, by id.
pub(crate) fn select(config: &RulesConfig) -> Result<HashMap<String, Severity>> {
    let mut rules: HashMap<_, _> = rules::ALL
        .iter()
        .flat_map(|rule| rule.ids().into_iter().map(|id| (id, rule.severity)))
        .collect();
    let mut overrides: Vec<_> = config.severity_overrides.iter().collect();
    overrides.sort_by_key(|(pattern, _)| pattern.len());
    for (pattern, severity) in overrides {
        rules.extend(
            matching(pattern, "severity_overrides")?
                .into_iter()
                .map(|id| (id, *severity)),
        );
    }
    for pattern in &config.disabled {
        for id in matching(pattern, "disabled")? {
            rules.remove(&id);
        }
    }
    Ok(rules)
}

/// A pattern that matches nothing is a mistake that would otherwise leave a gate where the user wants none.
fn matching(pattern: &str, key: &str) -> Result<Vec<String>> {
    let invalid = |reason| Error::Invalid {
        name: format!("`rules.{key}` in {FILE_NAME}"),
        reason,
    };
    let glob = Glob::new(pattern)
        .map_err(|error| invalid(error.to_string()))?
        .compile_matcher();
    let ids: Vec<_> = rules::ALL
        .iter()
        .flat_map(|rule| rule.ids())
        .filter(|id| glob.is_match(id))
        .collect();
    if ids.is_empty() {
        return Err(invalid(format!(
            "`{pattern}` matches none of the ids that `shipmoor rules` lists"
        )));
    }
    Ok(ids)
}
