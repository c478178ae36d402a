//! The claim check on one screen: the verdict, each criterion with its evidence, then what to do next.

use anstyle::Style;
use shipmoor_claim::report::{
    Conclusion, CriterionReport, CriterionStatus, Effect, Fix, Problem, word,
};
use shipmoor_claim::{Report, Verdict};
use shipmoor_core::change::Change;
use shipmoor_core::escape::{terminal, terminal_line};
use shipmoor_core::text::count;

use super::behaviour;
use crate::args::output::Render;
use crate::ui::{BAD, BOLD, CAUTION, DIM, GOOD};

pub(crate) struct Claim<'a> {
    pub(crate) report: &'a Report,
    pub(crate) change: &'a Change,
}

const MOST_EVIDENCE: usize = 4;
const MOST_FIXES: usize = 5;

impl Render for Claim<'_> {
    fn terminal(&self) -> String {
        let report = self.report;
        let style = match report.verdict {
            Verdict::Blocked => BAD,
            Verdict::Inconclusive => CAUTION,
            Verdict::ReadyWithGaps | Verdict::Ready => GOOD,
        };
        let mut screen = format!(
            "{style}{}{style:#}  {DIM}exit {}{DIM:#}\n",
            report.verdict.label(),
            report.exit_code
        );
        screen += &fact(
            "change",
            &format!(
                "{}, {}",
                report.change.description,
                count(report.change.files, "file")
            ),
        );
        screen += &fact(
            "intent",
            &format!(
                "{} ({} confidence)",
                report.intent.sources.join(", "),
                word(report.intent.confidence)
            ),
        );
        screen += &facts(report);
        screen.push('\n');
        if report.criteria.iter().all(|criterion| !criterion.required) {
            screen += "  The intent has no required criterion, so nothing can be proven. Give it at least one.\n";
        }
        screen.extend(report.criteria.iter().map(criterion));
        let others = report
            .problems
            .iter()
            .filter(|it| !it.kind.is_untested_code());
        screen.extend(others.map(problem));
        screen += &untested_code(report);
        screen.extend(
            report
                .notes
                .iter()
                .map(AsRef::as_ref)
                .chain(report.sandbox.tests.notes.iter().map(String::as_str))
                .map(|note| row(DIM, "note", note)),
        );

        if let Some(summary) = &report.behaviour {
            screen.extend(behaviour::skipped(summary).map(|note| row(DIM, "note", &note)));
            screen += &behaviour::what_changed(summary);
        }
        screen.extend(report.suggested_tests.iter().map(behaviour::suggestions));

        // Gaps are worth a step only once nothing graver stands in the way.
        let (heading, mildest) = match report.verdict {
            Verdict::ReadyWithGaps => ("What would make it READY", Effect::Gap),
            _ => ("What to do next", Effect::Inconclusive),
        };
        let urgent: Vec<_> = report
            .fix_packet
            .iter()
            .filter(|fix| fix.effect <= mildest)
            .collect();
        if !urgent.is_empty() {
            screen += &format!("\n{BOLD}{heading}{BOLD:#}\n");
        }
        screen.extend(
            urgent
                .iter()
                .take(MOST_FIXES)
                .enumerate()
                .map(|(index, step)| fix(index + 1, step)),
        );
        if urgent.len() > MOST_FIXES {
            screen += &format!(
                "  and {} more; --json has them all\n",
                urgent.len() - MOST_FIXES
            );
        }
        screen
    }

    fn json(&self) -> String {
        self.report.json()
    }

    fn sarif(&self) -> String {
        self.report.sarif(
            self.change
                .files
                .iter()
                .find(|file| file.new.is_some())
                .map(|file| file.path.as_str()),
        )
    }

    fn markdown(&self) -> String {
        self.report.markdown()
    }
}

pub(super) fn fact(label: &str, text: &str) -> String {
    format!("  {DIM}{label:<8}{DIM:#}{}\n", terminal_line(text))
}

fn facts(report: &Report) -> String {
    let mut lines: String = report
        .suites
        .iter()
        .map(|suite| fact("tests", &format!("{}: {}", suite.name, suite.counts())))
        .collect();
    if let Some(strength) = &report.strength {
        lines += &fact("reach", &strength.headline());
    }
    if let Some(headline) = report.behaviour.as_ref().and_then(|it| it.headline()) {
        lines += &fact("calls", &headline);
    }
    let sandbox = &report.sandbox.tests;
    let reused = if sandbox.reused.is_empty() {
        String::new()
    } else {
        format!(", reusing {}", sandbox.reused.join(", "))
    };
    lines += &fact(
        "sandbox",
        &format!("{}, {} limits{reused}", sandbox.tier, sandbox.limits),
    );
    if let Some(judge) = &report.judge {
        let usage = judge.usage;
        let mut spent = count(usage.calls as usize, "call");
        spent += &format!(", {} KB sent", usage.bytes_sent.div_ceil(1000));
        if let Some(cost) = usage.cost_usd {
            spent += &format!(", ${cost:.4}");
        }
        if judge.cached_answers > 0 {
            spent += &format!(", {} from the cache", count(judge.cached_answers, "answer"));
        }
        if let Some(network) = report.sandbox.agent_network {
            spent += &format!("; network: {}", word(network));
        }
        lines += &fact("judge", &format!("{}: {spent}", judge.agent.shortened(60)));
    }
    lines
}

fn row(style: Style, label: &str, text: &str) -> String {
    format!("  {style}{label:<13}{style:#}{}\n", terminal_line(text))
}

fn criterion(criterion: &CriterionReport) -> String {
    let (style, mark) = match criterion.result {
        CriterionStatus::Proven => (GOOD, '✓'),
        CriterionStatus::Supported if !criterion.needs_proof => (GOOD, '✓'),
        CriterionStatus::Supported | CriterionStatus::Accepted => (CAUTION, '~'),
        CriterionStatus::Open => (CAUTION, '?'),
        CriterionStatus::Blocked => (BAD, '✗'),
    };
    let optional = if criterion.required {
        ""
    } else {
        " (optional)"
    };
    let mut lines = row(
        style,
        &format!("{mark} {}", word(criterion.result)),
        &format!("{}{optional}", criterion.headline()),
    );
    lines.extend(
        criterion
            .reason
            .iter()
            .chain(criterion.evidence.iter().take(MOST_EVIDENCE))
            .map(|line| row(DIM, "", line)),
    );
    if criterion.evidence.len() > MOST_EVIDENCE {
        lines += &row(
            DIM,
            "",
            &format!("and {} more", criterion.evidence.len() - MOST_EVIDENCE),
        );
    }
    if let Some(judge) = &criterion.judge {
        let trimmed = if judge.trimmed_files > 0 {
            format!(
                "; it saw {} only in part",
                count(judge.trimmed_files, "file")
            )
        } else {
            String::new()
        };
        let said = match judge.conclusion {
            Conclusion::Confirmed => format!(
                "{} of 3 samples agree, with confidence {:.2}",
                judge.agreed,
                judge.confidence.unwrap_or_default()
            ),
            Conclusion::Failed => "no answer".to_owned(),
            Conclusion::Withheld
                if criterion
                    .reason
                    .iter()
                    .any(|it| it.contains(&*judge.reason)) =>
            {
                format!("{} of 3 samples object", judge.agreed)
            }
            Conclusion::Withheld => format!("doubts it: {}", judge.reason),
            Conclusion::Refuted | Conclusion::NoObjection => format!("abstained: {}", judge.reason),
        };
        lines += &row(DIM, "", &format!("judge: {said}{trimmed}"));
    }
    lines
}

fn problem(problem: &Problem) -> String {
    let (style, label) = match problem.effect {
        Effect::Blocked => (BAD, "✗ blocked"),
        Effect::Inconclusive => (CAUTION, "? unsettled"),
        Effect::Gap => (CAUTION, "~ gap"),
        Effect::Note => (DIM, "note"),
    };
    row(
        style,
        label,
        &format!("{}: {}", word(problem.kind), problem.message),
    )
}

/// Each piece of changed code that the tests do not hold, with its source and the test to write.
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
            lines += &row(DIM, "", &format!("│ {line}"));
        }
        lines += &row(DIM, "", &gap.next);
    }
    if gaps.len() > MOST_FIXES {
        lines += &row(DIM, "", "--json has the rest, under `strength`");
    }
    lines
}

fn fix(number: usize, fix: &Fix) -> String {
    let subject = fix
        .criterion
        .clone()
        .or(fix.kind.map(word))
        .unwrap_or_else(|| "criteria".to_owned());
    let mut lines = format!(
        "  {number}. {BOLD}{}:{BOLD:#} {}\n",
        terminal_line(&subject),
        terminal_line(&fix.next)
    );
    lines.extend(
        terminal(&fix.output)
            .lines()
            .map(|line| format!("     {DIM}│{DIM:#} {line}\n")),
    );
    if let Some(test) = &fix.test {
        for line in terminal(&test.content).lines() {
            lines += &format!("     {DIM}+{DIM:#} {line}\n");
        }
    }
    for command in [&fix.reproduce, &fix.command]
        .into_iter()
        .filter(|it| !it.is_empty())
    {
        lines += &format!("     {DIM}${DIM:#} {}\n", terminal_line(command));
    }
    lines
}
