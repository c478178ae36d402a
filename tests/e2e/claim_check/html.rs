//! `--html`.

use regex::Regex;
use serde_json::json;

use super::{DECLARED, discounted, edit};
use crate::support::Project;

/// The page of a check that exits with `code`.
fn page(project: &Project, arguments: &[&str], code: i32) -> String {
    let check = [&["claim-check", "--html", "report.html"], arguments].concat();
    project.shipmoor(&check).exits(code);
    project.read("report.html")
}

/// What a reader sees, on one line.
fn words(page: &str) -> String {
    let body = page.split_once("</style>").unwrap().1;
    let body = Regex::new("</?i( [^>]*)?>").unwrap().replace_all(body, "");
    let body = Regex::new("<[^>]*>").unwrap().replace_all(&body, " ");
    let body = body.replace("&#62;", ">").replace("&#60;", "<");
    body.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_page_shows_each_test_line_mutant_and_run() {
    let project = discounted();
    let code = "def total(prices):
    if not prices:
        return 0
    if sum(prices) >= 80:
        return sum(prices) * 0.9
    return sum(prices)
";
    let old = project.read("src/shop.py");
    edit(
        &project,
        "src/shop.py",
        old.split("\n\n").next().unwrap(),
        code.trim_end(),
    );
    let flags = [&DECLARED[..], &["--depth=standard"]].concat();
    let seen = words(&page(&project, &flags, 0));
    for part in [
        "READY WITH GAPS",
        "proven Give large orders a discount",
        "test_large_order_discount fails passes",
        "3 not run return 0",
        "4 run if sum(prices) >= 80: mutant survives",
        "5 held return sum(prices) * 0.9",
        "Call Before After total(",
        "pytest on base with head",
    ] {
        assert!(seen.contains(part), "{part:?} is not in {seen}");
    }

    let again = words(&page(&project, &flags, 0));
    assert!(again.contains("pytest on head cached"), "{again}");
    assert!(
        !again.contains("report.html"),
        "a page is no part of the change"
    );
}

#[test]
fn text_stays_text_and_secrets_stay_out() {
    let markup = "<img src=x onerror=alert(1)>";
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let project = discounted();
    project.write(
        format!("\"{markup}.txt"),
        format!("{markup}\u{202e}\n{token}\n"),
    );
    project.write("prod.env", "GREETING=not for the page\n");
    let failing = format!("def test_markup():\n    assert False, '</pre>{markup}'\n");
    project.write("tests/test_markup.py", failing);
    let comment = json!({
        "id": "SHM-1", "rule_id": "shipmoor.review.llm", "category": "code_review",
        "language": "python", "severity": "low", "confidence": "low", "path": "src/shop.py",
        "start_line": 2, "end_line": 2, "message": format!("Too generous {markup}"),
        "change_status": "introduced", "fingerprint": "1",
    });
    let review = json!({"schema_version": "shipmoor.scan.v1", "findings": [comment]});
    project.write("review.json", review.to_string());

    let flags = ["--html-review", "review.json", "--intent", markup];
    let page = page(&project, &flags, 1);
    for absent in ["<img", "<script", "\u{202e}", &token, "not for the page"] {
        assert!(!page.contains(absent), "{absent:?} is in the page");
    }
    let seen = words(&page);
    for part in [
        &format!("review Too generous {markup}"),
        &format!("</pre>{markup}"),
        &format!("{markup}\\u{{202e}}"),
        "prod.env new Not shown (withheld: it holds credentials)",
        "scan rule",
    ] {
        assert!(seen.contains(part), "{part:?} is not in {seen}");
    }
}
