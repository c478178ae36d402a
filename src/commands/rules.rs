//! `shipmoor rules`.

use serde::Serialize;
use shipmoor_core::finding::{Category, Severity};
use shipmoor_scan::rules;

use crate::exit::{Exit, Outcome};
use crate::ui::{self, BOLD};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listed {
    id: String,
    language: &'static str,
    category: Category,
    severity: Severity,
    summary: &'static str,
    recommendation: &'static str,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut listed = Vec::new();
    for rule in rules::ALL {
        listed.extend(rule.languages().into_iter().map(|language| Listed {
            id: rule.id(language),
            language,
            category: rule.category,
            severity: rule.severity,
            summary: rule.summary,
            recommendation: rule.fix,
        }));
    }
    listed.sort_by_key(|rule| rule.language);
    let width = listed.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let row = |rule: &Listed| {
        format!(
            "{BOLD}{:width$}{BOLD:#}  {:8}  {}\n",
            rule.id, rule.severity, rule.summary
        )
    };
    ui::print(&if args.json {
        format!(
            "{:#}\n",
            serde_json::json!({"schema_version": "shipmoor.rules.v1", "rules": listed})
        )
    } else {
        listed.iter().map(row).collect()
    })?;
    Ok(Exit::Success)
}
