//! `--write-acceptance`: the criteria with their likeliest tests, for a person to confirm.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::intent::{Check, Expect, Intent};
use crate::report::Report;

const HEADER: &str = "# Each test below is a guess from its words and the code that it runs. Read them, correct\n\
                      # what is wrong, then check with `shipmoor claim-check --acceptance THIS_FILE`.\n\
                      schema_version: 1\n";

impl Report {
    /// An acceptance file for `intent`, which this report is about. Declared checks are kept.
    pub fn acceptance_draft(&self, intent: &Intent) -> String {
        let mut file = Masked::from(HEADER);
        let headline = self
            .intent
            .text
            .part(|text| text.lines().next().unwrap_or_default());
        file.push(masked!(
            "intent: {}\ncriteria:\n",
            headline
                .part(|it| it.trim_start_matches(['#', ' ']))
                .quoted()
        ));
        for (criterion, report) in intent.criteria.iter().zip(&self.criteria) {
            file.push(masked!(
                "  - id: {}\n    text: {}\n",
                quoted(&report.id),
                report.text.quoted()
            ));
            if !report.required {
                file.push("    required: false\n");
            }
            let likeliest = report.likely_tests.iter().take(1);
            let mut checks: Vec<_> = likeliest
                .map(|id| masked!("test: {}", quoted(id)))
                .collect();
            checks.extend(criterion.checks.iter().map(entry));
            if !checks.is_empty() {
                file.push("    checks:\n");
            } else if criterion.claims_new_behaviour {
                file.push(
                    "    # No test was found. Write one, and name it here: checks: [{test: ID}]\n",
                );
            }
            for check in checks {
                file.push(masked!("      - {{{}}}\n", check));
            }
        }
        if !intent.retires.is_empty() {
            let globs = intent.retires.iter().map(|retire| quoted(&retire.glob));
            file.push(masked!("retires: [{}]\n", Masked::join(globs, ", ")));
        }
        file.into()
    }
}

fn entry(check: &Check) -> Masked {
    let holds = |expect: &Expect| {
        if *expect == Expect::Holds {
            ", expect: holds"
        } else {
            ""
        }
    };
    match check {
        Check::Test { id, expect } => masked!("test: {}{}", quoted(id), holds(expect)),
        Check::Command { command, expect } => {
            masked!("command: {}{}", mask(command).quoted(), holds(expect))
        }
        Check::Symbol { name, path, absent } => {
            let path = path
                .as_ref()
                .map(|path| masked!(", path: {}", quoted(path)));
            let absent = if *absent { ", absent: true" } else { "" };
            masked!(
                "symbol: {}{}{}",
                mask(name).quoted(),
                path.unwrap_or_default(),
                absent
            )
        }
    }
}

/// A JSON string is a YAML string too.
fn quoted(name: &str) -> Masked {
    Masked::identifier(name).quoted()
}
