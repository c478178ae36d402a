use serde_json::Value;

use super::*;
use crate::mask::mask;

fn finding(category: Category, severity: Severity) -> Finding {
    let (id, fingerprint) = identify("a.rule", "d b/é.py", "import x", 0);
    Finding {
        id,
        rule_id: "a.rule".to_owned(),
        category,
        language: "python".to_owned(),
        severity,
        confidence: Confidence::High,
        path: "d b/é.py".to_owned(),
        start_line: 2,
        end_line: 3,
        message: mask("see [this](http://x) | <b>\n@all"),
        recommendation: Masked::default(),
        evidence: BTreeMap::new(),
        change_status: ChangeStatus::Introduced,
        fingerprint,
    }
}

#[test]
fn only_a_sure_new_scan_finding_at_the_threshold_gates() {
    let high = finding(Category::Trust, Severity::High);
    assert!(high.gates(Threshold::High) && high.gates(Threshold::Low));
    assert!(!high.gates(Threshold::Critical) && !high.gates(Threshold::None));
    assert!(
        Finding {
            change_status: ChangeStatus::Unknown,
            ..high.clone()
        }
        .gates(Threshold::High)
    );
    assert!(
        !Finding {
            change_status: ChangeStatus::Existing,
            ..high.clone()
        }
        .gates(Threshold::Low)
    );
    assert!(
        !Finding {
            confidence: Confidence::Low,
            ..high
        }
        .gates(Threshold::Low)
    );
    assert!(!finding(Category::CodeReview, Severity::Critical).gates(Threshold::Low));
}

#[test]
fn a_fingerprint_ignores_layout_but_not_repetition() {
    assert_eq!(
        identify("r", "p", "f( a,\r\n  b)", 0),
        identify("r", "p", "f(a, b)", 0)
    );
    assert_ne!(identify("r", "p", "f()", 0), identify("r", "p", "f()", 1));
}

#[test]
fn sarif_never_calls_a_review_comment_an_error() {
    let result = |category, severity| {
        let log: Value =
            serde_json::from_str(&Report::new(vec![finding(category, severity)], vec![]).sarif())
                .unwrap();
        log["runs"][0]["results"][0].clone()
    };
    assert_eq!(
        result(Category::CodeReview, Severity::Critical)["level"],
        "warning"
    );
    assert_eq!(result(Category::CodeReview, Severity::Low)["level"], "note");
    let scanned = result(Category::Trust, Severity::High);
    assert_eq!(scanned["level"], "error");
    assert_eq!(
        scanned["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "d%20b/%C3%A9.py"
    );
}

#[test]
fn github_knows_a_finding_again_when_its_line_moves() {
    let line_hash = |start_line, occurrence| {
        let finding = Finding {
            start_line,
            fingerprint: identify("r", "p", "f()", occurrence).1,
            ..finding(Category::Trust, Severity::High)
        };
        let log: Value = serde_json::from_str(&Report::new(vec![finding], vec![]).sarif()).unwrap();
        let prints = &log["runs"][0]["results"][0]["partialFingerprints"];
        prints["primaryLocationLineHash"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(line_hash(1, 0), line_hash(2, 0));
    assert_ne!(line_hash(1, 0), line_hash(1, 1));
}

#[test]
fn markdown_keeps_a_message_in_its_cell_and_fits_a_comment() {
    let page =
        Report::new(vec![finding(Category::Trust, Severity::High); 2000], vec![]).markdown("scan");
    assert!(page.contains("\\| &lt;b&gt; @\u{2060}all |\n"), "{page}");
    assert!(page.len() < 65_536 && page.contains("more did not fit"));
}

#[test]
fn a_report_reads_back() {
    let json = Report::new(vec![finding(Category::CodeReview, Severity::Low)], vec![]).json();
    assert!(json.starts_with("{\n  \"schema_version\": \"shipmoor.scan.v1\""));
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap().json(), json);
    assert!(serde_json::from_str::<Report>(&json.replace("scan.v1", "scan.v2")).is_err());
}
