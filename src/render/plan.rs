//! What `claim-check --plan` prints.

use shipmoor_claim::plan::Plan;
use shipmoor_claim::report::word;
use shipmoor_core::escape::terminal_line;
use shipmoor_core::text::count;

use super::claim::fact;
use crate::ui::{BOLD, DIM};

pub(crate) fn terminal(plan: &Plan) -> String {
    let mut screen = format!("{BOLD}PLAN{BOLD:#}  {DIM}nothing was run{DIM:#}\n");
    screen += &fact(
        "change",
        &format!(
            "{}, {}",
            plan.change.description,
            count(plan.change.files, "file")
        ),
    );
    screen += &fact(
        "intent",
        &format!(
            "{} ({} confidence)",
            plan.intent.sources.join(", "),
            word(plan.intent.confidence)
        ),
    );
    if let Some(judge) = plan.judge {
        let calls = count(judge.calls, "call");
        let size = judge.bytes.div_ceil(1000);
        screen += &fact(
            "judge",
            &format!("up to {calls} and about {size} KB, before retries"),
        );
    }
    screen += &format!("\n{BOLD}Criteria{BOLD:#}\n");
    for criterion in &plan.criteria {
        let optional = if criterion.required {
            ""
        } else {
            " (optional)"
        };
        let text = criterion
            .text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        screen += &format!(
            "  {BOLD}{}:{BOLD:#} {}{optional}\n",
            terminal_line(&criterion.id),
            terminal_line(&text)
        );
        screen.extend(
            criterion
                .checks
                .iter()
                .map(|check| format!("      {}\n", terminal_line(check))),
        );
        if criterion.checks.is_empty() {
            let needs = if criterion.claims_new_behaviour {
                "it needs a witness on its topic"
            } else {
                "it claims no new behaviour"
            };
            screen += &format!("      {DIM}nothing declared; {needs}{DIM:#}\n");
        }
    }
    screen += &format!("\n{BOLD}Runs{BOLD:#}\n");
    if plan.runs.is_empty() {
        screen += "  none: no test suite was found for this change\n";
    }
    for run in &plan.runs {
        let tests = if run.tests.is_empty() {
            "everything".to_owned()
        } else {
            run.tests.join(", ")
        };
        screen += &format!(
            "  {} on {}: {}\n",
            terminal_line(&run.suite),
            run.tree,
            terminal_line(&tests)
        );
    }
    screen
}
