//! The words that an agent reads.

use shipmoor_claim::report::Fix;
use shipmoor_core::finding::{CODE, Finding};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

/// Claude Code passes on about 10,000 characters.
const MOST_BYTES: usize = 8_000;
const PART_BYTES: usize = 1_500;
const FIX_PACKET: &str = "Shipmoor checked your work, and it is not ready.";
const WEAK_TESTS: &str = "Shipmoor checked your work, and some of it is not well tested.";

pub(super) fn after_edit(must_fix: &[Finding], others: &[Finding], notes: &[Masked]) -> Masked {
    let opening = if must_fix.is_empty() {
        "Shipmoor scanned your edits. Fix whatever below is a mistake.\n"
    } else {
        "Shipmoor scanned your edits. They are saved, and what is marked \"must fix\" would fail \
         the check.\n"
    };
    let mut parts: Vec<_> = must_fix.iter().map(|it| finding(it, "must fix")).collect();
    parts.extend(notes.iter().map(|note| masked!("\n{}\n", note)));
    parts.extend(others.iter().map(advisory));
    fitted(opening.into(), parts, Masked::default())
}

pub(super) fn fix_packet(fixes: &[Fix], advice: &[Finding], try_of: Option<(u32, u32)>) -> Masked {
    let count = try_of
        .map(|(this, most)| masked!(" This is try {} of {}.", this, most))
        .unwrap_or_default();
    let closing = masked!(
        "\nFix the cause; do not delete, skip or weaken a test to get past this. \
         If the task itself asks for what is reported here, leave it and say so to the user.{}\n",
        count
    );
    let parts = fixes.iter().map(fix).chain(advice.iter().map(advisory));
    fitted(masked!("{}\n", FIX_PACKET), parts.collect(), closing)
}

pub(super) fn weak_tests(fixes: &[&Fix]) -> Masked {
    let closing = "\nAdd the tests that are worth having, and fix any bug that they show. \
                   This is said once, and does not keep you from stopping.\n";
    let parts = fixes.iter().map(|it| fix(it)).collect();
    fitted(masked!("{}\n", WEAK_TESTS), parts, closing.into())
}

pub(super) fn is_fix_packet(prompt: &str) -> bool {
    [FIX_PACKET, WEAK_TESTS]
        .iter()
        .any(|opening| prompt.trim_start().starts_with(opening))
}

pub(super) fn let_go(first: &Fix) -> Masked {
    let what = first.what.shortened(300);
    masked!(
        "Shipmoor let the agent stop with a fault still there: {} (see `shipmoor harness inbox`)",
        what
    )
}

fn advisory(it: &Finding) -> Masked {
    finding(
        it,
        if it.is_advisory() {
            "review advice"
        } else {
            "check this"
        },
    )
}

fn finding(finding: &Finding, label: &'static str) -> Masked {
    let place = Masked::identifier(&finding.location());
    let rule = Masked::identifier(&finding.rule_id);
    let mut text = masked!(
        "\n{} {} ({}): {}\n",
        place,
        rule,
        label,
        finding.message.shortened(PART_BYTES)
    );
    text.push(labelled(
        "code",
        &finding.evidence.get(CODE).cloned().unwrap_or_default(),
    ));
    text.push(labelled("fix", &finding.recommendation));
    text
}

fn fix(fix: &Fix) -> Masked {
    let parts = [
        ("output", &fix.output),
        ("reproduce", &fix.reproduce),
        ("next", &fix.next),
    ];
    let parts: Masked = parts
        .into_iter()
        .map(|(label, text)| labelled(label, text))
        .collect();
    masked!("\n{}\n{}", fix.what.shortened(PART_BYTES), parts)
}

fn labelled(label: &'static str, text: &Masked) -> Masked {
    match Masked::join(text.part(str::trim).masked_lines(), "\n    ") {
        lines if lines.is_empty() => lines,
        lines => masked!("  {}: {}\n", label, lines.shortened(PART_BYTES)),
    }
}

/// As many of the parts as fit, from the first, and a count of the rest.
fn fitted(mut text: Masked, parts: Vec<Masked>, closing: Masked) -> Masked {
    for (index, part) in parts.iter().enumerate() {
        if text.len() + part.len() + closing.len() > MOST_BYTES {
            text.push(masked!(
                "\n{} more: run `shipmoor harness inbox`.\n",
                parts.len() - index
            ));
            break;
        }
        text.push(part);
    }
    masked!("{}{}", text, closing)
}
