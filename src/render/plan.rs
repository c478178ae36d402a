//! What `claim-check --plan` prints.

use std::collections::HashSet;

use shipmoor_claim::plan::{Plan, PlannedCriterion};
use shipmoor_core::escape::terminal_line;
use shipmoor_core::text::count;

use super::summary;
use crate::ui::{BOLD, DIM};

pub(crate) fn terminal(plan: &Plan) -> String {
    let mut screen = format!("{BOLD}PLAN{BOLD:#}  {DIM}nothing was run{DIM:#}\n");
    screen += &summary::change_and_task(&plan.change, &plan.intent);
    if let Some(judge) = plan.judge {
        let calls = count(judge.calls, "call");
        let size = judge.bytes.div_ceil(1000);
        screen += &summary::line(
            "judge",
            &format!("up to {calls} and about {size} KB, before retries"),
        );
    }
    screen += &format!("\n{BOLD}Requirements{BOLD:#}\n");
    screen.extend(plan.criteria.iter().map(criterion));

    let legend = "head is the code with the change, and base the code without it";
    screen += &format!("\n{BOLD}First runs{BOLD:#}  {DIM}{legend}{DIM:#}\n");
    if plan.runs.is_empty() {
        screen += "  none: no test suite was found for this change\n";
    }
    // A run that is made twice is listed once.
    let mut listed = HashSet::new();
    for run in &plan.runs {
        let tests = if run.tests.is_empty() {
            "everything".to_owned()
        } else {
            run.tests.join(", ")
        };
        let text = format!("{} on {}: {tests}", run.suite, run.tree);
        if listed.insert(text.clone()) {
            screen += &format!("  {}\n", terminal_line(&text));
        }
    }
    screen
}

fn criterion(criterion: &PlannedCriterion) -> String {
    let id = terminal_line(&criterion.id);
    let words: Vec<_> = criterion.text.split_whitespace().collect();
    let mut text = terminal_line(&words.join(" "));
    if !criterion.required && !text.ends_with("(optional)") {
        text += " (optional)";
    }
    let mut lines = format!("  {BOLD}{id}:{BOLD:#} {text}\n");
    for check in &criterion.checks {
        lines += &format!("      {}\n", terminal_line(check));
    }
    if criterion.checks.is_empty() {
        let needs = if criterion.claims_new_behaviour {
            "it needs a test that fails without the change"
        } else {
            "it claims no new behaviour"
        };
        lines += &format!("      {DIM}nothing declared; {needs}{DIM:#}\n");
    }
    lines
}
