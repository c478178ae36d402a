//! The report in Markdown. It may have been read from an untrusted artifact, so every string is escaped.

use shipmoor_core::escape::{markdown, markdown_block, markdown_code, markdown_with_code};

use super::{CriterionReport, Effect, Fix, Problem, Report, word};

impl Report {
    pub fn markdown(&self) -> String {
        let mut page = format!(
            "<!-- shipmoor claim-check -->\n## Claim check: {}\n\n",
            self.verdict.label()
        );
        page += &format!(
            "Checked {}, with the task from {}.\n\n",
            markdown(&self.change.description),
            markdown(&self.intent.sources.join(", "))
        );
        page += &section(
            "| Criterion | Result | Evidence |\n|---|---|---|\n",
            self.criteria.iter().map(criterion_row),
        );
        if let Some(strength) = &self.strength {
            page += &format!("\n**Reach:** {}.\n", strength.headline());
        }
        let problems = self
            .problems
            .iter()
            .filter(|it| !it.kind.is_untested_code());
        page += &section("\n### Problems\n\n", problems.map(problem_item));
        if let Some(behaviour) = &self.behaviour {
            page += &behaviour.markdown();
        }
        let fixes = self
            .fix_packet
            .iter()
            .filter(|fix| fix.effect < Effect::Gap || fix.is_untested_code());
        page += &section("\n### What to do next\n", fixes.map(next_step));
        page + &footer(self)
    }
}

/// Empty if there are no items.
fn section(heading: &str, items: impl Iterator<Item = String>) -> String {
    let body: String = items.collect();
    if body.is_empty() {
        body
    } else {
        format!("{heading}{body}")
    }
}

fn criterion_row(criterion: &CriterionReport) -> String {
    let optional = if criterion.required {
        ""
    } else {
        " (optional)"
    };
    let lines = criterion.reason.iter().chain(&criterion.evidence);
    let evidence: Vec<_> = lines.map(|line| markdown_with_code(line)).collect();
    format!(
        "| {}{optional} | {} | {} |\n",
        markdown_with_code(&criterion.headline()),
        word(criterion.result),
        evidence.join("<br>")
    )
}

fn problem_item(problem: &Problem) -> String {
    format!(
        "- **{}** {}: {}\n",
        word(problem.effect),
        markdown_code(&word(problem.kind)),
        markdown_with_code(&problem.message)
    )
}

fn next_step(fix: &Fix) -> String {
    let mut step = format!("\n**{}**\n\n", markdown_with_code(fix.what.trim()));
    for (language, text) in [("text", &fix.output), ("sh", &fix.reproduce)] {
        if !text.is_empty() {
            step += &format!("{}\n", markdown_block(language, text));
        }
    }
    step += &format!("Next: {}\n", markdown_with_code(&fix.next));
    if let Some(test) = &fix.test {
        step += &format!("\n{}", markdown_block("text", &test.content));
    }
    step
}

fn footer(report: &Report) -> String {
    let mut parts = Vec::new();
    for suite in &report.suites {
        parts.push(format!("{}: {}", suite.name, suite.counts()));
    }
    parts.push(format!("sandbox: {}", report.sandbox.tests.tier));
    parts.extend(report.notes.iter().map(ToString::to_string));
    parts.extend(report.sandbox.tests.notes.iter().cloned());
    let escaped: Vec<_> = parts.iter().map(|part| markdown(part)).collect();
    format!("\n<sub>{}</sub>\n", escaped.join(" · "))
}
