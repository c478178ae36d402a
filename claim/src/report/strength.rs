//! The part of the report that says how firmly the tests hold the changed code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_core::mask::Masked;
use shipmoor_core::text::count;

/// What reach and mutation found. Lines are head's, counted from 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StrengthSummary {
    /// The changed lines of product code that a test could run.
    pub changed_lines: usize,
    pub lines_run: usize,
    pub mutants_tried: usize,
    /// Mutants in code that ran, for which a limit left no answer.
    pub mutants_untried: usize,
    pub not_run: Vec<UnrunRange>,
    pub survived: Vec<Survivor>,
}

/// Changed lines that no test runs, in whole or in part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnrunRange {
    pub path: String,
    /// Empty outside any named function.
    pub function: String,
    pub start_line: usize,
    pub end_line: usize,
}

/// A fault with which every test still passes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Survivor {
    pub path: String,
    pub function: String,
    pub line: usize,
    pub original: Masked,
    /// Empty where a statement was dropped.
    pub replacement: Masked,
}

impl StrengthSummary {
    /// "the tests run 12 of 14 changed lines, and catch 7 of 8 mutants".
    pub fn headline(&self) -> String {
        let lines = count(self.changed_lines, "changed line");
        let mut text = format!("the tests run {} of {lines}", self.lines_run);
        if self.mutants_tried > 0 {
            let caught = self.mutants_tried.saturating_sub(self.survived.len());
            let mutants = count(self.mutants_tried, "mutant");
            text += &format!(", and catch {caught} of {mutants}");
        }
        if self.mutants_untried > 0 {
            text += &format!(" ({} left untried)", count(self.mutants_untried, "mutant"));
        }
        text
    }
}
