//! "What changed", and the suggested tests.

use shipmoor_claim::report::{BehaviourSummary, SuggestedTests};
use shipmoor_core::escape::{shell, terminal_line};
use shipmoor_core::text::count;

use crate::ui::{BOLD, DIM};

const MOST_SKIPPED: usize = 3;
/// A table wider than this gives each cell a line.
const WIDEST_TABLE: usize = 96;

pub(super) fn what_changed(behaviour: &BehaviourSummary) -> String {
    let shown = behaviour
        .differences
        .iter()
        .take(BehaviourSummary::MOST_ROWS);
    let rows: Vec<_> = shown
        .map(|row| [&row.call, &row.before, &row.after].map(|it| terminal_line(&it.shortened(300))))
        .collect();
    if rows.is_empty() {
        return String::new();
    }
    let [calls, olds, news] = [0, 1, 2].map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.fold("before".len(), usize::max)
    });
    let mut screen = format!("\n{BOLD}What changed{BOLD:#}\n");
    let is_table = calls + olds + news <= WIDEST_TABLE;
    if is_table {
        screen += &format!(
            "  {DIM}{:calls$}  {:olds$}  after{DIM:#}\n",
            "call", "before"
        );
    }
    for [call, before, after] in &rows {
        screen += &if is_table {
            format!("  {call:calls$}  {before:olds$}  {after}\n")
        } else {
            format!("  {call}\n    {DIM}before{DIM:#}  {before}\n    {DIM}after{DIM:#}   {after}\n")
        };
    }
    if behaviour.differences.len() > rows.len() {
        let more = behaviour.differences.len() - rows.len();
        screen += &format!("  and {more} more; --json has them all\n");
    }
    screen
}

/// A sentence for each of the first few functions that were not compared.
pub(super) fn skipped(behaviour: &BehaviourSummary) -> impl Iterator<Item = String> {
    // Nobody expects a program's entry point to be called with made-up inputs.
    let functions = behaviour
        .skipped
        .iter()
        .filter(|it| &*it.function != "main");
    let first = functions.take(MOST_SKIPPED);
    first.map(|it| format!("{} was not compared: {}", it.function, it.reason))
}

pub(super) fn suggestions(SuggestedTests { patch, tests }: &SuggestedTests) -> String {
    let mut screen = format!("\n{BOLD}Suggested tests{BOLD:#}\n");
    if tests.is_empty() {
        return screen
            + "  None: no call was found that tells this code from the old, or from a fault in it.\n";
    }
    for test in tests {
        let (call, expects) = (terminal_line(&test.call), terminal_line(&test.expects));
        screen += &format!("  {call}  {DIM}→{DIM:#}  {expects}\n");
    }
    screen
        + &format!(
            "  They record what the code does now. Confirm each value, then add the {}:\n  \
             {DIM}${DIM:#} git apply {}\n",
            count(tests.len(), "test"),
            terminal_line(&shell(patch)),
        )
}
