//! The page that `--html` writes, in real Chromium.
//!
//! Chromium takes longer to install than most tests take to run, so that test runs only when asked
//! for. It records the templates that it passed on, and an ordinary test fails once they differ.

use std::path::PathBuf;

use shipmoor_core::digest;

use super::*;
use crate::mock_api::isolated;
use crate::support::{source, tool};

const SCRIPT: &str = "tests/e2e/screens/browser.mjs";
const RECORD: &str = "tests/e2e/screens/browser.sha256";
const MARKUP: &str = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>";

/// Of all that decides how a browser shows the page, and of what is checked there.
fn digest_of_templates() -> String {
    let templates = fs::read_dir(source("html/templates")).unwrap();
    let mut files: Vec<_> = templates.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.push(source(SCRIPT));
    digest::of_fields(files.iter().map(|file| fs::read(file).unwrap())) + "\n"
}

#[test]
fn these_templates_have_passed_in_a_browser() {
    assert!(
        fs::read_to_string(source(RECORD)).unwrap() == digest_of_templates(),
        "the page has changed; install Chromium, run `ci/test --run-ignored only browser::`, \
         and commit {RECORD}"
    );
}

fn chromium() -> PathBuf {
    let mut found = ["chromium", "google-chrome"]
        .into_iter()
        .flat_map(which::which);
    found
        .next()
        .expect("this test needs `chromium` or `google-chrome` on PATH")
}

/// A page with every section, each kind of mark, markup in its text, and lines too long for a
/// phone.
fn write_page(project: &Project) {
    let unrun =
        "    if amount < 0:\n        raise ValueError('negative')  # never tested\n    return";
    project.write("shop.py", DISCOUNT.replace("    return", unrun));
    project.write("tax.py", "def tax(amount):\n    pass\n");
    project.write(
        format!("{}.txt", "long-name".repeat(12)),
        format!("{MARKUP}\n{}\n", "x".repeat(300)),
    );
    let task = format!("- Give large orders a discount\n- Call `refund` for `{MARKUP}`");
    let judge = source("examples/agents/judge.py");
    let judge = shipmoor_core::escape::shell(judge.to_str().unwrap());
    let check = [
        "claim-check",
        "--depth=standard",
        "--html=../report.html",
        "--agent",
        &judge,
        "--intent-prompt",
        &task,
    ];
    project.shipmoor(&check).exits(1);
}

#[test]
#[ignore = "needs Chromium; the test above says when to run it"]
fn the_page_works_in_light_and_dark_by_keyboard_on_a_phone_and_without_scripts() {
    isolated(|| {
        let project = discounted();
        write_page(&project);
        let screenshots = concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots");
        let mut node = project.program(tool("node"));
        node.arg(source(SCRIPT))
            .arg(chromium())
            .arg(project.outside("report.html"));
        Run::of(node.arg(screenshots))
            .exits(0)
            .prints("all checks passed");
        fs::write(source(RECORD), digest_of_templates()).unwrap();
    });
}
