//! The labelled lines beneath a verdict, a plan or a verified attestation, which say what was
//! checked and how.

use shipmoor_claim::Report;
use shipmoor_claim::report::{ChangeSummary, IntentSummary, JudgeSummary, word};
use shipmoor_core::escape::terminal_line;
use shipmoor_core::text::count;

use crate::ui::DIM;

pub(crate) fn line(label: &str, text: &str) -> String {
    format!("  {DIM}{label:<11}{DIM:#}{}\n", terminal_line(text))
}

pub(super) fn change_and_task(change: &ChangeSummary, intent: &IntentSummary) -> String {
    let files = count(change.files, "file");
    let sources = intent.sources.join(", ");
    line("change", &format!("{}, {files}", change.description))
        + &line("task", &format!("from {sources}"))
}

pub(super) fn of(report: &Report) -> String {
    let mut lines = change_and_task(&report.change, &report.intent);
    for suite in &report.suites {
        lines += &line("tests", &format!("{}: {}", suite.name, suite.counts()));
    }
    if let Some(strength) = &report.strength {
        lines += &line("strength", &strength.headline());
    }
    if let Some(headline) = report.behaviour.as_ref().and_then(|it| it.headline()) {
        lines += &line("behaviour", &headline);
    }
    let sandbox = &report.sandbox.tests;
    let mut confinement = format!("{}, {} limits", sandbox.tier, sandbox.limits);
    if !sandbox.reused.is_empty() {
        confinement += &format!(", reusing {}", sandbox.reused.join(", "));
    }
    lines += &line("sandbox", &confinement);
    if let Some(judge) = &report.judge {
        let mut text = cost(judge);
        if let Some(network) = report.sandbox.agent_network {
            text += &format!("; network: {}", word(network));
        }
        lines += &line("judge", &text);
    }
    lines
}

fn cost(judge: &JudgeSummary) -> String {
    let agent = judge.agent.shortened(60);
    let calls = count(judge.usage.calls as usize, "call");
    let kilobytes = judge.usage.bytes_sent.div_ceil(1000);
    let mut text = format!("{agent}: {calls}, {kilobytes} KB sent");
    if let Some(dollars) = judge.usage.cost_usd {
        text += &format!(", ${dollars:.4}");
    }
    if judge.cached_answers > 0 {
        text += &format!(", {} from the cache", count(judge.cached_answers, "answer"));
    }
    text
}
