//! Findings as an editor takes them. The review has a source of its own, and is only ever
//! information.

use gen_lsp_types::{
    Code, CodeAction, CodeActionKind, Diagnostic, DiagnosticSeverity, Message, Position, Range,
    TextEdit, Uri, WorkspaceEdit,
};
use shipmoor_core::finding::{Finding, Threshold};
use shipmoor_review::relocate;

use super::document::Document;

pub(super) fn of(document: &Document) -> Vec<Diagnostic> {
    let lines: Vec<_> = document.text.lines().collect();
    let relocated = relocate(document.reviewed.clone(), &document.text);
    let findings = document
        .scanned
        .iter()
        .chain(relocated.iter().map(|relocated| &relocated.finding));
    findings
        .map(|finding| diagnostic(finding, &lines, document.threshold))
        .collect()
}

/// An action for each suggestion within `asked` that replaces whole lines.
pub(super) fn fixes(uri: &Uri, document: &Document, asked: Range) -> Vec<CodeAction> {
    let lines: Vec<_> = document.text.lines().collect();
    let line_end = if document.text.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let mut actions = Vec::new();
    for relocated in relocate(document.reviewed.clone(), &document.text) {
        let diagnostic = diagnostic(&relocated.finding, &lines, document.threshold);
        let mut range = diagnostic.range;
        let is_asked_for = range.start.line <= asked.end.line && asked.start.line <= range.end.line;
        if !relocated.is_applicable || !is_asked_for {
            continue;
        }
        range.start.character = 0;
        let new_text = relocated.finding.recommendation.replace('\n', line_end);
        actions.push(CodeAction {
            title: "Apply the review's suggestion".to_owned(),
            kind: Some(CodeActionKind::QuickFix),
            diagnostics: Some(vec![diagnostic]),
            edit: Some(WorkspaceEdit {
                changes: Some([(uri.clone(), vec![TextEdit { range, new_text }])].into()),
                ..Default::default()
            }),
            ..Default::default()
        });
    }
    actions
}

fn diagnostic(finding: &Finding, lines: &[&str], threshold: Threshold) -> Diagnostic {
    let (source, severity, advice) = match finding {
        _ if finding.is_advisory() => (
            "shipmoor review",
            DiagnosticSeverity::Information,
            "Suggested:\n",
        ),
        _ if finding.gates(threshold) => ("shipmoor", DiagnosticSeverity::Error, "Fix: "),
        _ => ("shipmoor", DiagnosticSeverity::Warning, "Fix: "),
    };
    let mut message = finding.message.to_string();
    if !finding.recommendation.is_empty() {
        message += &format!("\n{advice}{}", finding.recommendation);
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    Diagnostic {
        range: Range {
            start: position(lines, finding.start_line, indent),
            end: position(lines, finding.end_line.max(finding.start_line), str::len),
        },
        severity: Some(severity),
        code: Some(Code::String(finding.rule_id.clone())),
        source: Some(source.to_owned()),
        message: Message::String(message),
        code_description: None,
        tags: None,
        related_information: None,
        data: None,
    }
}

/// A byte offset in a one-based line. The protocol counts lines from zero, and columns in UTF-16.
fn position(lines: &[&str], number: usize, offset_in: impl Fn(&str) -> usize) -> Position {
    let index = number.min(lines.len()).saturating_sub(1);
    let line = lines.get(index).copied().unwrap_or_default();
    Position {
        line: index as u32,
        character: line[..offset_in(line)].encode_utf16().count() as u32,
    }
}
