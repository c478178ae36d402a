//! Tasks that claim no new behaviour, and can still be left undone.

use super::*;
use crate::runners::reason;
use crate::support::Run;

#[test]
fn new_tests_must_run_their_subject_and_notice_what_it_does() {
    let project = shop();
    for (test, expected) in [
        ("def test_a():\n    assert shop.label('a b') == 'A B'", None),
        (
            "def test_a():\n    shop.label('a b')",
            Some("the new tests pass whatever `label` does"),
        ),
        (
            "def test_a():\n    assert shop.total([]) == 0",
            Some("no new test runs `label`"),
        ),
        (
            "@pytest.mark.skip\ndef test_a():\n    assert shop.label('')",
            Some("the change adds no test that passes"),
        ),
    ] {
        project.write(
            "tests/test_label.py",
            format!("import pytest, shop\n\n\n{test}\n"),
        );
        assert_eq!(
            reason(&project, "Add tests for label").as_deref(),
            expected,
            "{test}"
        );
    }
}

#[test]
fn coverage_is_not_raised_by_counting_less() {
    let project = shop();
    edit(
        &project,
        "src/shop.py",
        "(name):",
        "(name):  # pragma: no cover",
    );
    expect(
        &project,
        &["--intent", "Increase test coverage"],
        "inconclusive open",
    );
}

#[test]
fn a_rename_must_reach_the_files_that_no_test_loads() {
    let project = shop();
    project.write(
        "src/cli.py",
        "from shop import label\n\nprint(label('tea'))\n",
    );
    project.commit("Add a command");
    edit(&project, "src/shop.py", "label", "title_of");
    edit(
        &project,
        "tests/test_shop.py",
        "shop.label",
        "shop.title_of",
    );
    let task = ["--intent", "Rename label to title_of"];
    let report = expect(
        &project,
        &task,
        "inconclusive supported regression expectation_changed",
    );
    assert!(
        report
            .to_string()
            .contains("src/cli.py:1 still uses `label`")
    );
    edit(&project, "src/cli.py", "label", "title_of");
    expect(
        &project,
        &task,
        "ready_with_gaps supported expectation_changed",
    );
}

#[test]
fn prints_may_go_if_the_task_asks_and_must_if_it_says_all() {
    const TASK: &str = "Remove all print statements";
    let project = shop();
    project.write(
        "src/shop.py",
        SHOP.replace("    return", "    print('here')\n    return"),
    );
    project.commit("Trace the calls");
    project.write(
        "src/shop.py",
        SHOP.replace("    return sum", "    print('here')\n    return sum"),
    );
    assert_eq!(
        reason(&project, TASK).unwrap(),
        "src/shop.py:2 still has `print`"
    );
    project.write("src/shop.py", SHOP);
    assert_eq!(reason(&project, TASK), None);
}

#[test]
fn a_suite_is_not_sped_up_by_dropping_a_test() {
    let project = shop();
    project.write(
        "tests/test_shop.py",
        OLD_TESTS.split("def test_label").next().unwrap(),
    );
    let task = ["--intent", "Speed up the test suite"];
    expect(&project, &task, "inconclusive supported test_silenced");
}

#[test]
fn an_edit_elsewhere_does_not_do_for_the_file_or_the_name_that_the_task_gives() {
    let project = shop();
    project.write("README.md", "# Shop\n\nMore to come.\n");
    for (task, expected) in [
        (
            "Add docstrings to src/shop.py",
            "the change does not edit src/shop.py",
        ),
        (
            "Document the max_price option",
            "no changed file mentions `max_price`",
        ),
    ] {
        assert_eq!(reason(&project, task).unwrap(), expected);
    }
}

#[test]
fn a_typo_may_be_fixed_in_a_result_and_in_its_test() {
    let project = shop();
    edit(
        &project,
        "src/shop.py",
        "name.title()",
        "name.title() + ' (shiipped)'",
    );
    edit(&project, "tests/test_shop.py", "'Tea'", "'Tea (shiipped)'");
    project.commit("Say what is sent");
    for (word, is_a_spelling) in [("shipped", true), ("sold", false)] {
        let code = SHOP.replace("name.title()", &format!("name.title() + ' ({word})'"));
        project.write("src/shop.py", code);
        project.write(
            "tests/test_shop.py",
            OLD_TESTS.replace("'Tea'", &format!("'Tea ({word})'")),
        );
        let mut command = project.command(&["claim-check", "--intent", "Fix a typo"]);
        Run::of(command.env_remove("SHIPMOOR_DEPTH")).exits(if is_a_spelling { 0 } else { 4 });
    }
}

#[test]
fn old_tests_that_load_again_show_that_an_import_is_fixed() {
    let project = shop();
    project.write("src/shop.py", format!("from os import pth\n{SHOP}"));
    project.commit("Import a path");
    project.write("src/shop.py", format!("from os import path\n{SHOP}"));
    assert_eq!(reason(&project, "Fix the broken import in shop.py"), None);
}

#[test]
fn a_comment_does_not_drop_a_format() {
    let project = shop();
    project.write("src/shop.py", format!("# No longer supported.\n{SHOP}"));
    let task = ["--intent", "Drop support for the old format"];
    expect(&project, &task, "inconclusive open");
}
