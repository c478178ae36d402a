//! The prompts of both phases. What is fixed comes first, then what a run's prompts share, so that
//! a provider can cache both.
//!
//! Agents tell the phases apart by one word: only an audit has `"divergence"`, quotes included.

use shipmoor_agent::{Prompt, fenced};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::batch::Batch;
use crate::questions::Questions;
use crate::view::View;
use crate::{Task, symbols};

const QUESTIONS: &str = include_str!("prompts/questions.txt");
const AUDIT: &str = include_str!("prompts/audit.txt");
const ADDED_LINES: &str = include_str!("prompts/added_lines.txt");
const DEEP: &str = include_str!("prompts/deep.txt");
/// Not valid JSON, so that an agent which echoes its input gives no answer.
const AUDIT_SHAPE: &str = r#"{"reasoning": "...", "rationale": "...", "divergence": BOOLEAN, ...}"#;

const INTENT_BYTES: usize = 16_000;
const MOST_FINDINGS: usize = 60;
const FINDING_BYTES: usize = 2000;

/// The first phase. The agent sees none of the change.
pub(crate) fn questions(task: &Task, batch: &Batch<'_>) -> Prompt {
    let mut input = intent(task);
    for (number, criterion) in (1_usize..).zip(&batch.criteria) {
        let names = symbols::names(&criterion.text);
        input.push(masked!(
            "\nNumber: {}\nCriterion: {}\nNames: [{}]\n",
            number,
            criterion.text.quoted(),
            Masked::join(names.iter().map(Masked::quoted), ", "),
        ));
    }
    Prompt::new(QUESTIONS.trim_end(), input)
}

/// The second phase.
pub(crate) fn audit(task: &Task, batch: &Batch<'_>, questions: &Questions, view: &View) -> Prompt {
    let mut input = masked!("{}\n{}\n{}", intent(task), view.text, findings(task));
    for (at, criterion) in batch.criteria.iter().enumerate() {
        input.push(masked!("Criterion: {}\n", criterion.text.quoted()));
        for question in questions.of_criterion(at) {
            input.push(masked!(
                "Check: {}\nQuestion: {}\n",
                question.id,
                question.text.quoted()
            ));
        }
        input.push("\n");
    }
    input.push(if batch.is_first {
        "Also answer side_effects and expectations."
    } else {
        "Leave out side_effects and expectations."
    });
    input.push(masked!(
        " The rest of the task is context: object only under these checks.\nReply as {}\n",
        AUDIT_SHAPE
    ));
    let legend = if view.is_deep { DEEP } else { ADDED_LINES };
    Prompt::new(masked!("{}\n{}", AUDIT, legend.trim_end()), input)
}

/// `prompt` again, after an answer that could not be read.
pub(crate) fn corrected(prompt: &Prompt, fault: &Masked) -> Prompt {
    let input = masked!(
        "{}\nYour last reply could not be used: {}. Reply again, with one JSON object.\n",
        prompt.input,
        fault
    );
    Prompt::new(prompt.system.clone(), input)
}

fn intent(task: &Task) -> Masked {
    masked!("Task: {}\n", task.intent.shortened(INTENT_BYTES).quoted())
}

fn findings(task: &Task) -> Masked {
    if task.findings.is_empty() {
        return Masked::default();
    }
    let mut lines = Masked::default();
    for finding in task.findings.iter().take(MOST_FINDINGS) {
        let line = Masked::join(finding.shortened(FINDING_BYTES).masked_lines(), " ");
        lines.push(masked!("- {}\n", line));
    }
    if task.findings.len() > MOST_FINDINGS {
        lines.push(masked!(
            "- and {} more\n",
            task.findings.len() - MOST_FINDINGS
        ));
    }
    masked!(
        "What running the tests showed:\n{}\n",
        fenced("TEST DATA", &lines)
    )
}
