//! Plants probes and mutants in the changed lines of a file, in the same way for every language.
//!
//! Each planted site is a call `probe(ID)`, which records that it ran and says whether a run has
//! switched that id on. So one altered copy, built once, serves for reach and for every mutant.
//!
//! The call finds a folder in `$SHIPMOOR_TRACE`, or at `/tmp/.shipmoor-trace` in a process whose
//! environment was cleared. It reads the ids that are on from `input` there, and appends
//! `FILE<tab>TEST<tab>ID` to `output`, once for each test.
//!
//! To add a language, implement [`dialect::Dialect`] in its folder and list it in [`dialect::of`].

mod changed_rows;
pub(crate) mod dialect;
mod mutators;
mod noise;
mod special_cases;
mod test_text;
#[cfg(test)]
mod tests;
mod walk;

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

pub use special_cases::{SpecialCase, special_cases};
pub use test_text::{
    checks_only_types, expects_a_value, overrides, reads_as_text, replaces, surely_reads,
};

use self::dialect::Wrap;

/// Names one probe or switch among all the files of a change. 0 records that a copy was loaded.
pub type SiteId = u32;

/// One file of a change.
pub struct ChangedFile<'a> {
    pub path: &'a str,
    /// Empty for a new file.
    pub old: &'a str,
    pub new: &'a str,
    /// The old lines and the new lines of each hunk, counted from 0.
    pub hunks: Vec<(Range<usize>, Range<usize>)>,
}

/// A function that the change adds or edits.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub lines: RangeInclusive<usize>,
    /// Its head is new or edited.
    pub is_new: bool,
    /// The old file did not have its name.
    pub is_added: bool,
    /// The probe that runs when it is called.
    pub entry: SiteId,
    /// Switches that make it return at once: two with different results, or one if it has no
    /// result. Empty where no value of its type is known.
    pub stubs: Vec<SiteId>,
}

/// A changed statement, branch or function head.
#[derive(Clone, Debug)]
pub struct Probe {
    pub id: SiteId,
    /// Empty outside any named function.
    pub function: String,
    /// The changed lines that are its own, and not those of a statement inside it.
    pub lines: Vec<usize>,
    /// It is outside every function, so it runs when the file is loaded.
    pub runs_on_load: bool,
}

/// A small fault that a run can switch on.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub id: SiteId,
    pub kind: MutantKind,
    pub function: String,
    pub line: usize,
    pub original: String,
    /// Empty where a statement is dropped.
    pub replacement: String,
}

/// The kinds whose survival says most come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MutantKind {
    /// `<` for `<=`, and the like.
    Boundary,
    /// One side of `and`, `or`, `min` or `max` alone.
    Operand,
    /// A condition that is never true, always true, or negated.
    Condition,
    Constant,
    Operator,
    /// What the line said before the change.
    Undo,
    DropStatement,
    EmptyBody,
}

/// Why nothing can be planted in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsupported {
    Language,
    DoesNotParse,
}

/// What is planted in one file. Lines are those of the original, counted from 1.
#[derive(Clone, Debug, Default)]
pub struct Instrumented {
    pub functions: Vec<Function>,
    pub probes: Vec<Probe>,
    pub mutants: Vec<Mutant>,
    /// Some of the change can take effect without a call: a constant, a signature, an import.
    pub changes_declarations: bool,
    /// The first id that is free for another file.
    pub next_id: SiteId,
    source: String,
    plants: Vec<Plant>,
}

#[derive(Clone, Debug)]
struct Plant {
    wrap: Wrap,
    /// For a switch, its id and the lines where a compiler would complain of it.
    switch: Option<(SiteId, RangeInclusive<usize>)>,
}

impl Instrumented {
    /// Numbers the sites from `first_id`, which is at least 1.
    pub fn of(file: &ChangedFile<'_>, first_id: SiteId) -> Result<Self, Unsupported> {
        walk::instrument(file, first_id)
    }

    /// Every switch, with the lines that it alters. A compiled language keeps its line numbers,
    /// so a switch that does not compile can be found by the line of the error.
    pub fn switches(&self) -> impl Iterator<Item = &(SiteId, RangeInclusive<usize>)> {
        self.plants.iter().filter_map(|plant| plant.switch.as_ref())
    }

    /// The altered copy, with every probe and the switches that `keep` accepts.
    pub fn text(&self, keep: impl Fn(SiteId) -> bool) -> String {
        let mut wraps: Vec<&Wrap> = self
            .plants
            .iter()
            .filter(|plant| plant.switch.as_ref().is_none_or(|(id, _)| keep(*id)))
            .map(|plant| &plant.wrap)
            .collect();
        // Plain insertions first, then from the outside in. Ties keep the order of planting.
        wraps
            .sort_by_key(|Wrap { range, .. }| (range.start, !range.is_empty(), Reverse(range.end)));

        let mut text = String::new();
        let mut copied = 0;
        let mut write = |at: usize, addition: &str| {
            text.push_str(&self.source[copied..at]);
            text.push_str(addition);
            copied = at;
        };
        let mut open: Vec<&Wrap> = Vec::new();
        for wrap in wraps {
            while let Some(ended) = open.pop_if(|outer| outer.range.end <= wrap.range.start) {
                write(ended.range.end, &ended.after);
            }
            write(wrap.range.start, &wrap.before);
            open.push(wrap);
        }
        while let Some(ended) = open.pop() {
            write(ended.range.end, &ended.after);
        }
        write(self.source.len(), "");
        text
    }
}
