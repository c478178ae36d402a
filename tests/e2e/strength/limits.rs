//! What cannot be examined costs a line of the report, and never the check.

use super::*;

#[test]
fn a_mutant_that_hangs_counts_as_caught() {
    let code = "import time\n\n\ndef total(n):\n    left = 10\n    while left > 10:\n        \
                time.sleep(1)\n    return n - left * (n // 100)\n";
    let report = expect(
        &shop(code, "assert shop.total(100) == 90"),
        &DECLARED,
        "ready_with_gaps proven untested_change",
    );
    assert!(
        report["notes"].to_string().contains("the tests hung with"),
        "{report:#}"
    );
}

#[test]
fn a_file_that_does_not_parse_is_noted() {
    let project = shop(DISCOUNT, "assert shop.total(100) == 90");
    project.write("template.py", "def {{ name }}():\n");
    let report = expect(&project, &DECLARED, "ready proven");
    let note = "could not tell how well template.py is tested: the source could not be parsed";
    assert_eq!(report["notes"], serde_json::json!([note]));
}

#[test]
fn a_test_that_passes_only_once_in_a_folder_catches_no_mutant_by_that() {
    let test = "open('once', 'x').close(); assert shop.total(200) == 190";
    let report = expect(
        &shop(DISCOUNT, test),
        &DECLARED,
        "ready_with_gaps proven weak_tests",
    );
    assert_eq!(report["strength"]["survived"][0]["replacement"], "n > 100");
}
