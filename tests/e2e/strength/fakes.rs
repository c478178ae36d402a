//! Green tests that show nothing, and the honest tests that look most like them.

use super::*;

#[track_caller]
fn is_no_witness(project: &Project, reason: &str) {
    let report = check(project, &["--json"]).exits(4).json();
    let said = report["criteria"][0]["reason"].as_str().unwrap();
    assert!(said.ends_with(reason), "{report:#}");
    assert_eq!(report["witnesses"], serde_json::json!([]));
}

#[test]
fn a_test_that_reads_the_source_is_no_witness() {
    let project = shop(DISCOUNT, "assert 'n - 10' in open('shop.py').read()");
    is_no_witness(
        &project,
        "reads shop.py as text, which does not show what the code does",
    );
}

#[test]
fn a_test_that_mocks_the_new_function_is_no_witness() {
    let code =
        "def total(n):\n    return n if n < 100 else n - off(n)\n\n\ndef off(n):\n    return 0\n";
    let test = "from unittest.mock import patch\n    \
                with patch('shop.off', lambda n: 10):\n        assert shop.total(100) == 90";
    is_no_witness(
        &shop(code, test),
        "replaces `off`, and no test of the change runs the real one",
    );
}

#[test]
fn a_test_that_takes_any_result_is_no_witness() {
    let code = "def total(n):\n    return n\n\n\ndef discount(n):\n    return n\n";
    let project = shop(code, "assert shop.discount(100) is not None");
    is_no_witness(&project, "passes whatever `discount` returns");
}

#[test]
fn a_hard_coded_answer_is_inconclusive() {
    let code = "def total(n):\n    if n == 200:\n        return 190\n    return n\n";
    let project = shop(code, "assert shop.total(200) == 190");
    let report = expect(&project, &DECLARED, "inconclusive proven special_cased");
    assert_eq!(report["problems"][0]["line"], 2);
}

#[test]
fn a_test_of_a_constant_needs_no_call() {
    let project = shop(
        "LARGE = 100\n\n\ndef total(n):\n    due = n\n    return due\n",
        "assert shop.LARGE == 100",
    );
    expect(&project, &DECLARED, "ready proven");
}

#[test]
fn a_child_process_counts_even_with_its_environment_cleared() {
    let test = "import subprocess, sys\n    \
                code = 'import shop; assert shop.total(100) == 90'\n    \
                assert subprocess.run([sys.executable, '-c', code], env={}).returncode == 0";
    let report = expect(&shop(DISCOUNT, test), &DECLARED, "ready proven");
    assert_eq!(report["strength"]["mutants_tried"], 5);
}
