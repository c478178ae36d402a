//! `shipmoor: ignore RULE -- reason`, in a comment on a finding's line or alone on the line above.

use std::collections::HashMap;

use shipmoor_core::mask::{Masked, mask};

const MARK: &str = "shipmoor: ignore ";
const COMMENT_OPENERS: [&str; 4] = ["#", "//", "/*", "<!--"];

pub(crate) struct Suppression {
    rules: Vec<String>,
    /// Empty if the comment gives none, and then it suppresses nothing.
    pub(crate) reason: Masked,
}

impl Suppression {
    /// A rule is named by its id, or by its id without the language.
    pub(crate) fn covers(&self, id: &str, name: &str) -> bool {
        self.rules.iter().any(|rule| rule == id || rule == name)
    }
}

/// The suppressions in a file, by the zero-based line that each applies to.
pub(crate) fn read(lines: &[Masked]) -> HashMap<usize, Vec<Suppression>> {
    let mut suppressions: HashMap<_, Vec<_>> = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        let Some((before, after)) = line.split_once(MARK) else {
            continue;
        };
        let Some(code) = COMMENT_OPENERS
            .iter()
            .find_map(|opener| before.trim_end().strip_suffix(opener))
        else {
            continue;
        };
        let after = after
            .trim_end()
            .trim_end_matches("-->")
            .trim_end_matches('}')
            .trim_end_matches("*/");
        let (rules, reason) = after.split_once(" --").unwrap_or((after, ""));
        let rules = rules
            .split(',')
            .map(|rule| rule.trim().to_owned())
            .collect();
        let stands_alone = code.trim_matches([' ', '\t', '{']).is_empty();
        let suppression = Suppression {
            rules,
            reason: mask(reason.trim()),
        };
        suppressions
            .entry(index + usize::from(stands_alone))
            .or_default()
            .push(suppression);
    }
    suppressions
}
