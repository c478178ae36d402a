//! The report in Markdown. It may have been read from an untrusted artifact, so every string is escaped.

use shipmoor_core::escape::{markdown, markdown_block, markdown_code};

use crate::report::{Effect, Report, word};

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
        if !self.criteria.is_empty() {
            page += "| Criterion | Result | Evidence |\n|---|---|---|\n";
        }
        for criterion in &self.criteria {
            let text = criterion.headline();
            let optional = if criterion.required {
                ""
            } else {
                " (optional)"
            };
            let evidence: Vec<_> = criterion
                .reason
                .iter()
                .chain(&criterion.evidence)
                .map(|line| markdown(line))
                .collect();
            page += &format!(
                "| {}{optional} | {} | {} |\n",
                markdown(&text),
                word(criterion.result),
                evidence.join("<br>")
            );
        }
        if let Some(strength) = &self.strength {
            page += &format!("\n**Reach:** {}.\n", strength.headline());
        }
        let problems: Vec<_> = self
            .problems
            .iter()
            .filter(|it| !it.kind.is_untested_code())
            .collect();
        if !problems.is_empty() {
            page += "\n### Problems\n\n";
        }
        for problem in problems {
            page += &format!(
                "- **{}** {}: {}\n",
                word(problem.effect),
                markdown_code(&word(problem.kind)),
                markdown(&problem.message)
            );
        }
        if let Some(behaviour) = &self.behaviour {
            page += &behaviour.markdown();
        }
        let fixes: Vec<_> = self
            .fix_packet
            .iter()
            .filter(|fix| fix.effect < Effect::Gap || fix.is_untested_code())
            .collect();
        if !fixes.is_empty() {
            page += "\n### What to do next\n";
        }
        for fix in fixes {
            page += &format!("\n**{}**\n\n", markdown(fix.what.trim()));
            for (language, text) in [("text", &fix.output), ("sh", &fix.reproduce)] {
                page.extend((!text.is_empty()).then(|| markdown_block(language, text) + "\n"));
            }
            page += &format!("Next: {}\n", markdown(&fix.next));
            if let Some(test) = &fix.test {
                page += &format!("\n{}", markdown_block("text", &test.content));
            }
        }
        let runs = self
            .suites
            .iter()
            .map(|suite| format!("{}: {}", suite.name, suite.counts()));
        let sandbox = format!("sandbox: {}", self.sandbox.tests.tier);
        let remarks = self
            .notes
            .iter()
            .map(ToString::to_string)
            .chain(self.sandbox.tests.notes.iter().cloned());
        let footer: Vec<_> = runs
            .chain([sandbox])
            .chain(remarks)
            .map(|part| markdown(&part))
            .collect();
        page + &format!("\n<sub>{}</sub>\n", footer.join(" · "))
    }
}
