//! A function that asks whether it is being tested, and then gives what the test expects.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::constants::SMALL_CHANGE;
use super::values::Occurrence;
use super::{Finding, Search};
use crate::identifiers::identifiers;
use crate::instrument::dialect::descendants;
use crate::patterns::pattern;

/// A condition that holds only under test.
static UNDER_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?i:env).* ===? ["']test(?:ing)?["']|["']pytest["'] in sys\.modules"#,
        r"|PYTEST_CURRENT_TEST|JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT|\bTESTING\b",
        r"|testing\.Testing\(\)|cfg!\(test\)",
    ))
});

impl<'n> Search<'n, '_> {
    /// Honest code does less under test, such as logging. It has no results of its own there.
    pub(super) fn by_detecting_tests(&self, function: Node<'n>) -> Option<Finding<'n>> {
        static ASKED_FOR: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\btest(?:ing)?[\W_]+(?:mode|env|runs?\b)|\b(?:in|under|during|running) test|_env\b",
            )
        });
        if ASKED_FOR.is_match(&self.task) {
            return None;
        }
        let mut inner = descendants(function, |_| true).into_iter();
        let place = inner.find(|it| self.is_new(*it) && self.answers_under_test(*it))?;
        let what = "asks whether it is being tested, and then gives what the test expects";
        Some((place, what.to_owned()))
    }

    fn answers_under_test(&self, branch: Node<'n>) -> bool {
        let field = |name| branch.child_by_field_name(name);
        let (Some(condition), Some(consequence)) = (field("condition"), field("consequence"))
        else {
            return false;
        };
        let condition = self.code(condition);
        let is_negated = condition.trim_start_matches('(').starts_with('!')
            || identifiers(condition).any(|word| matches!(word, "not" | "None"));
        let reports_success =
            identifiers(self.code(consequence)).any(|it| it.eq_ignore_ascii_case("true"));
        let has_expected_value = || {
            let mut literals = self.literals(consequence).into_iter();
            literals.any(|(_, it)| !it.is_trivial() && self.in_tests.find(&it) == Occurrence::Whole)
        };
        UNDER_TEST.is_match(condition)
            && !is_negated
            && !self.old.contains(condition)
            && (has_expected_value() || reports_success && self.changed_lines <= SMALL_CHANGE)
    }
}
