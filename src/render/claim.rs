//! The claim check on one screen: the verdict, each criterion with its evidence, then what to do
//! next.

use anstyle::Style;
use shipmoor_claim::report::{
    Conclusion, CriterionReport, CriterionStatus, Effect, Fix, Problem, word,
};
use shipmoor_claim::{Report, Verdict};
use shipmoor_core::change::Change;
use shipmoor_core::escape::{terminal, terminal_line};
use shipmoor_core::text::count;

use super::{Render, behaviour, summary};
use crate::ui::{BAD, BOLD, CAUTION, DIM, GOOD};

const MOST_EVIDENCE: usize = 4;
const MOST_FIXES: usize = 5;

pub(crate) struct Claim<'a> {
    pub(crate) report: &'a Report,
    pub(crate) change: &'a Change,
}

impl Render for Claim<'_> {
    fn terminal(&self) -> String {
        let report = self.report;
        let mut screen = verdict(report) + &summary::of(report) + "\n";
        if report.criteria.iter().all(|criterion| !criterion.required) {
            screen += "  Every requirement of the task is optional, so there is nothing to prove. \
                       Make at least one required.\n";
        }
        screen.extend(report.criteria.iter().map(criterion));
        let others = report
            .problems
            .iter()
            .filter(|it| !it.kind.is_untested_code());
        screen.extend(others.map(problem));
        screen += &untested_code(report);
        screen += &notes(report);
        if let Some(summary) = &report.behaviour {
            screen += &behaviour::what_changed(summary);
        }
        if let Some(tests) = &report.suggested_tests {
            screen += &behaviour::suggestions(tests);
        }
        screen + &next_steps(report)
    }

    fn json(&self) -> String {
        self.report.json()
    }

    fn sarif(&self) -> String {
        let first = self.change.files.iter().find(|file| file.new.is_some());
        self.report.sarif(first.map(|file| file.path.as_str()))
    }

    fn markdown(&self) -> String {
        self.report.markdown()
    }
}

fn verdict(report: &Report) -> String {
    let style = match report.verdict {
        Verdict::Blocked => BAD,
        Verdict::Inconclusive => CAUTION,
        Verdict::ReadyWithGaps | Verdict::Ready => GOOD,
    };
    let label = report.verdict.label();
    let code = report.exit_code;
    let meaning = report.verdict.meaning();
    format!("{style}{label}{style:#}  {DIM}exit {code}{DIM:#}\n{meaning}\n")
}

fn row(style: Style, label: &str, text: &str) -> String {
    format!("  {style}{label:<13}{style:#}{}\n", terminal_line(text))
}

/// A further line of the row above.
fn detail(text: &str) -> String {
    row(DIM, "", text)
}

fn criterion(criterion: &CriterionReport) -> String {
    let (style, mark) = match criterion.result {
        CriterionStatus::Proven => (GOOD, '✓'),
        CriterionStatus::Supported if !criterion.needs_proof => (GOOD, '✓'),
        CriterionStatus::Supported | CriterionStatus::Accepted => (CAUTION, '~'),
        CriterionStatus::Open => (CAUTION, '?'),
        CriterionStatus::Blocked => (BAD, '✗'),
    };
    // The next steps, --prove and --accept all name a criterion by its id.
    let mut text = format!("{}: {}", criterion.id, criterion.headline());
    if !criterion.required && !text.ends_with("(optional)") {
        text += " (optional)";
    }
    let mut lines = row(style, &format!("{mark} {}", word(criterion.result)), &text);
    if let Some(reason) = &criterion.reason {
        lines += &detail(reason);
    }
    for evidence in criterion.evidence.iter().take(MOST_EVIDENCE) {
        lines += &detail(evidence);
    }
    if criterion.evidence.len() > MOST_EVIDENCE {
        lines += &detail(&format!(
            "and {} more",
            criterion.evidence.len() - MOST_EVIDENCE
        ));
    }
    if let Some(opinion) = judges_opinion(criterion) {
        lines += &detail(&format!("judge: {opinion}"));
    }
    lines
}

fn judges_opinion(criterion: &CriterionReport) -> Option<String> {
    let judge = criterion.judge.as_ref()?;
    let is_reason_shown = criterion
        .reason
        .iter()
        .any(|it| it.contains(&*judge.reason));
    let mut text = match judge.conclusion {
        Conclusion::Confirmed => format!(
            "{} of 3 answers agree, with confidence {:.2}",
            judge.agreed,
            judge.confidence.unwrap_or_default()
        ),
        Conclusion::Failed => "no answer".to_owned(),
        Conclusion::Withheld if is_reason_shown => format!("{} of 3 answers object", judge.agreed),
        Conclusion::Withheld => format!("doubts it: {}", judge.reason),
        Conclusion::Refuted | Conclusion::NoObjection => format!("abstained: {}", judge.reason),
    };
    if judge.trimmed_files > 0 {
        text += &format!(
            "; it saw {} only in part",
            count(judge.trimmed_files, "file")
        );
    }
    Some(text)
}

fn problem(problem: &Problem) -> String {
    let (style, label) = match problem.effect {
        Effect::Blocked => (BAD, "✗ blocked"),
        Effect::Inconclusive => (CAUTION, "? unclear"),
        Effect::Gap => (CAUTION, "~ gap"),
        Effect::Note => (DIM, "note"),
    };
    row(
        style,
        label,
        &format!("{}: {}", word(problem.kind), problem.message),
    )
}

/// Each piece of changed code that the tests miss, with its source.
fn untested_code(report: &Report) -> String {
    let gaps: Vec<_> = report
        .fix_packet
        .iter()
        .filter(|fix| fix.is_untested_code())
        .collect();
    let mut lines = String::new();
    for gap in gaps.iter().take(MOST_FIXES) {
        lines += &row(
            CAUTION,
            "~ gap",
            &format!("{}: {}", word(gap.kind), gap.what),
        );
        for line in gap.output.lines() {
            lines += &detail(&format!("│ {line}"));
        }
        if !is_a_next_step(gap, report) {
            lines += &detail(&gap.next);
        }
    }
    if gaps.len() > MOST_FIXES {
        lines += &detail("--json has the rest, under `strength`");
    }
    lines
}

fn notes(report: &Report) -> String {
    let mut notes: Vec<_> = report.notes.iter().map(ToString::to_string).collect();
    notes.extend(report.sandbox.tests.notes.iter().cloned());
    if let Some(summary) = &report.behaviour {
        notes.extend(behaviour::skipped(summary));
    }
    notes.iter().map(|note| row(DIM, "note", note)).collect()
}

/// A gap is worth a step only once nothing graver stands in the way.
fn is_a_next_step(fix: &Fix, report: &Report) -> bool {
    match fix.effect {
        Effect::Blocked | Effect::Inconclusive => true,
        Effect::Gap => report.verdict == Verdict::ReadyWithGaps,
        Effect::Note => false,
    }
}

fn next_steps(report: &Report) -> String {
    let steps: Vec<_> = report
        .fix_packet
        .iter()
        .filter(|fix| is_a_next_step(fix, report))
        .collect();
    if steps.is_empty() {
        return String::new();
    }
    let heading = match report.verdict {
        Verdict::ReadyWithGaps => "What would make it READY",
        _ => "What to do next",
    };
    let mut lines = format!("\n{BOLD}{heading}{BOLD:#}\n");
    for (number, fix) in (1..=MOST_FIXES).zip(&steps) {
        lines += &step(number, fix);
    }
    if steps.len() > MOST_FIXES {
        lines += &format!(
            "  and {} more; --json has them all\n",
            steps.len() - MOST_FIXES
        );
    }
    lines
}

fn step(number: usize, fix: &Fix) -> String {
    let mut lines = format!("  {number}. ");
    if let Some(subject) = fix.criterion.clone().or(fix.kind.map(word)) {
        lines += &format!("{BOLD}{}:{BOLD:#} ", terminal_line(&subject));
    }
    lines += &format!("{}\n", terminal_line(&fix.next));
    // Untested code has its source beneath its gap already.
    if !fix.is_untested_code() {
        lines += &quoted('│', &terminal(&fix.output));
    }
    if let Some(test) = &fix.test {
        lines += &quoted('+', &terminal(&test.content));
    }
    for command in [&fix.reproduce, &fix.command] {
        // Further lines get no margin, or pasting them would give another command.
        if !command.is_empty() {
            lines += &format!("     {DIM}${DIM:#} {}\n", terminal(command));
        }
    }
    lines
}

fn quoted(mark: char, text: &str) -> String {
    text.lines()
        .map(|line| format!("     {DIM}{mark}{DIM:#} {line}\n"))
        .collect()
}
