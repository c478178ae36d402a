//! The report's `behaviour` and `suggested_tests`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_core::escape::{markdown, markdown_code};
use shipmoor_core::mask::Masked;
use shipmoor_core::text::count;

/// What came of calling the old and the new code with the same inputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct BehaviourSummary {
    pub functions_compared: usize,
    /// The calls that both sides answered.
    pub calls: usize,
    pub skipped: Vec<SkippedFunction>,
    /// First those that used to work and now fail.
    pub differences: Vec<BehaviourDifference>,
}

/// A function that was not compared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkippedFunction {
    pub path: String,
    pub function: String,
    pub reason: Masked,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BehaviourDifference {
    pub path: String,
    pub function: String,
    /// Where the function starts at head.
    pub line: usize,
    /// As source code.
    pub call: Masked,
    pub before: Masked,
    pub after: Masked,
    /// A command that runs a test of the old behaviour at head; empty if there is none.
    pub reproduce: Masked,
}

/// They record what the code does, which may not be what it should do.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuggestedTests {
    /// The file that holds the patch.
    pub patch: String,
    pub tests: Vec<Suggestion>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    pub path: String,
    pub name: String,
    pub call: Masked,
    pub expects: Masked,
    /// What makes it fail.
    pub catches: Masked,
}

impl BehaviourSummary {
    /// The most rows of "What changed" in a terminal or a summary.
    pub const MOST_ROWS: usize = 8;

    /// "2 functions compared in 400 calls, 1 difference"; `None` if no function changed.
    pub fn headline(&self) -> Option<String> {
        let mut parts = Vec::new();
        if self.functions_compared > 0 {
            let (functions, calls) = (self.functions_compared, self.calls);
            parts.push(format!(
                "{} compared in {}",
                count(functions, "function"),
                count(calls, "call")
            ));
            parts.push(match self.differences.len() {
                0 => "no difference".to_owned(),
                some => count(some, "difference"),
            });
        }
        if !self.skipped.is_empty() {
            parts.push(format!("{} skipped", count(self.skipped.len(), "function")));
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    pub(crate) fn markdown(&self) -> String {
        let Some(headline) = self.headline() else {
            return String::new();
        };
        let mut page = format!("\n### What changed\n\n{headline}.\n");
        if !self.differences.is_empty() {
            page += "\n| Call | Before | After |\n|---|---|---|\n";
        }
        for row in self.differences.iter().take(Self::MOST_ROWS) {
            let cells =
                [&row.call, &row.before, &row.after].map(|it| markdown_code(&it.shortened(300)));
            page += &format!(
                "| {} |\n",
                cells.map(|it| it.replace('|', "\\|")).join(" | ")
            );
        }
        if !self.skipped.is_empty() {
            page += "\nNot compared:\n\n";
        }
        for skipped in self.skipped.iter().take(Self::MOST_ROWS) {
            let (function, reason) = (markdown_code(&skipped.function), markdown(&skipped.reason));
            page += &format!("- {function}: {reason}\n");
        }
        page
    }
}
