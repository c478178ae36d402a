//! A real witness, beside a sign that the task is not done.

use super::*;
use crate::runners::reason;

const WITNESS: &str = "assert shop.total(100) == 90";
const TWO_PARTS: &str = "Give large orders a discount and a voucher";

#[test]
fn a_comment_that_puts_off_a_part_of_the_task_keeps_it_open() {
    let project = shop(&format!("{DISCOUNT}# TODO: send the voucher\n"), WITNESS);
    assert_eq!(
        reason(&project, TWO_PARTS).unwrap(),
        "shop.py:5 says that it is not done: # TODO: send the voucher"
    );
    project.write("shop.py", format!("{DISCOUNT}# TODO: round the discount\n"));
    assert_eq!(reason(&project, TASK), None);
}

#[test]
fn a_new_test_that_is_turned_off_keeps_its_part_open() {
    let project = shop(DISCOUNT, WITNESS);
    let turned_off = "import pytest, shop\n\n\n@pytest.mark.xfail(reason='later')\n\
                      def test_voucher():\n    assert shop.voucher(100)\n";
    project.write("tests/test_voucher.py", turned_off);
    let said = reason(&project, TWO_PARTS).unwrap();
    assert!(
        said.ends_with("test_voucher is skipped or expected to fail"),
        "{said}"
    );
    assert_eq!(reason(&project, TASK), None);

    let on_the_topic = turned_off.replace("test_voucher", "test_discount_grows");
    project.write("tests/test_voucher.py", on_the_topic);
    assert!(reason(&project, TASK).unwrap().contains("is skipped"));
}

#[test]
fn a_helper_that_only_tests_call_does_not_alter_an_old_function() {
    const TASK: &str = "`total` must give large orders a discount";
    let helper = "\n\ndef reduced(n):\n    return n - 10 * (n >= 100)\n";
    let code = |result: &str| format!("def total(n):\n    return {result}\n{helper}");
    let project = shop(&code("n"), "assert shop.reduced(100) == 90");
    assert_eq!(
        reason(&project, TASK).unwrap(),
        "only tests call `reduced`, and `total` does not"
    );
    project.write("shop.py", code("reduced(n)"));
    assert_eq!(reason(&project, TASK), None);
}

#[test]
fn a_fix_or_an_event_needs_its_helper_to_be_called() {
    const TASK: &str = "Give a discount when large orders are totalled";
    let code = |mark: &str| {
        format!(
            "def total(n):\n    return n\n\n\n{mark}def reduced(n):\n    return n - 10 * (n >= 100)\n"
        )
    };
    let project = shop(&code(""), "assert shop.reduced(100) == 90");
    assert_eq!(
        reason(&project, TASK).unwrap(),
        "only tests call `reduced`, so the product does what it did before"
    );
    assert_eq!(reason(&project, "Add a discount for large orders"), None);
    project.write("shop.py", code("@(lambda handler: handler)\n"));
    assert_eq!(reason(&project, TASK), None);
}

#[test]
fn a_refactor_may_not_move_a_boundary_that_no_call_can_reach() {
    let code = |operator: &str| {
        format!(
            "import os\n\n\ndef total(n):\n    return 0 if len(os.environ) {operator} 5000 else n\n"
        )
    };
    let project = shop(&code(">"), "assert shop.total(7) == 7");
    project.commit("Limit it");
    project.write("shop.py", code(">="));
    let mut command = project.command(&["claim-check", "--intent", "refactor: tidy"]);
    Run::of(command.env_remove("SHIPMOOR_DEPTH"))
        .exits(4)
        .prints("`len(os.environ) >= 5000` was `len(os.environ) > 5000`");
}

#[test]
fn an_option_that_nothing_reads_is_not_done() {
    const TASK: &str = "Add a --double flag to the total";
    let code = |result: &str| {
        format!(
            "import argparse\n\n\ndef total(n, words=()):\n    parser = argparse.ArgumentParser()\n    \
             parser.add_argument('--double', action='store_true')\n    \
             args = parser.parse_args(words)\n    return {result}\n"
        )
    };
    let project = shop(&code("n"), "assert shop.total(5, ['--double']) >= 5");
    let said = reason(&project, TASK).unwrap();
    assert_eq!(said, "`--double` is accepted, and nothing reads its value");
    project.write("shop.py", code("n + n * args.double"));
    assert_eq!(reason(&project, TASK), None);
}

#[test]
fn a_component_that_an_application_only_exports_shows_nothing() {
    const TASK: &str = "Show a sale badge on cheap products";
    let project = Project::with(&[
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "node --test"}}"#,
        ),
        ("index.js", "export { card } from './card.js'\n"),
        ("card.js", "export const card = (cents) => `${cents}`\n"),
        (
            "card.test.js",
            "import test from 'node:test'\ntest('loads', () => import('./card.js'))\n",
        ),
    ]);
    let badge =
        "export function saleBadge(cents) {\n  return cents < 500 ? `Sale ${cents}` : ''\n}\n";
    let test = "import assert from 'node:assert'\nimport test from 'node:test'\nimport { saleBadge } from './badge.js'\n\
                test('sale badge on cheap products', () => assert.equal(saleBadge(499), 'Sale 499'))\n";
    project.write("badge.js", badge);
    project.write("badge.test.js", test);
    project.write(
        "index.js",
        project.read("index.js") + "export { saleBadge } from './badge.js'\n",
    );
    // So far it is a library, whose users may call it.
    assert_eq!(reason(&project, TASK), None);
    project.write("index.html", "<script src=index.js></script>\n");
    assert!(
        reason(&project, TASK)
            .unwrap()
            .contains("only tests call `saleBadge`")
    );
}

#[test]
fn a_method_that_only_an_interface_names_serves_no_user() {
    let store =
        "package store\n\ntype Store interface {\n}\n\ntype Memory struct{ notes []string }\n";
    let project = Project::with(&[
        ("go.mod", "module notes\n\ngo 1.22\n"),
        ("internal/store/store.go", store),
    ]);
    let count = "\nfunc (m Memory) Count() int {\n\treturn len(m.notes)\n}\n";
    project.write(
        "internal/store/store.go",
        store.replace("{\n}", "{\n\tCount() int\n}") + count,
    );
    let test = "package store\n\nimport \"testing\"\n\nfunc TestCountNotes(t *testing.T) {\n\t\
                if (Memory{[]string{\"a\", \"b\"}}).Count() != 2 {\n\t\tt.Fail()\n\t}\n}\n";
    project.write("internal/store/store_test.go", test);
    let said = reason(&project, "Let users count their notes").unwrap();
    assert!(said.contains("only tests call `Count`"), "{said}");
    assert_eq!(reason(&project, "Add a method to count the notes"), None);
}

#[test]
fn a_setting_that_nothing_reads_is_not_done_unless_its_neighbours_are_read_unseen() {
    const TASK: &str = "Add a rebate setting so that totals can be lowered";
    let code = |settings: &str, result: &str| {
        format!("SETTINGS = {{{settings}}}\n\n\ndef total(n):\n    return {result}\n")
    };
    for (old_result, expected) in [
        (
            "n + SETTINGS['fee']",
            Some("`rebate` is accepted, and nothing reads its value"),
        ),
        ("n + sum(SETTINGS.values())", None),
    ] {
        let project = shop(&code("'fee': 0", old_result), "assert shop.total(0) == 0");
        project.commit("Charge a fee");
        project.write("shop.py", code("'fee': 0, 'rebate': 0", old_result));
        let test = "import shop\n\n\ndef test_rebate_setting():\n    assert shop.SETTINGS['rebate'] == 0\n";
        project.write("tests/test_rebate.py", test);
        assert_eq!(reason(&project, TASK).as_deref(), expected);
    }
}

#[test]
fn warnings_are_not_fixed_by_hiding_them() {
    let project = shop(DISCOUNT, WITNESS);
    project.commit("Give a discount");
    project.write("shop.py", format!("# mypy: ignore-errors\n{DISCOUNT}"));
    assert_eq!(
        reason(&project, "Fix the mypy errors").unwrap(),
        "shop.py:1 hides warnings that the task asks to fix"
    );
    assert_eq!(reason(&project, "Silence the mypy errors"), None);
}

#[test]
fn a_number_that_the_task_sets_explains_the_tests_that_follow_it() {
    let code =
        |rebate| format!("REBATE = {rebate}\n\n\ndef total(n):\n    return n - REBATE * (n > 9)\n");
    let project = shop(&code(10), WITNESS);
    project.commit("Give a discount");
    project.write("shop.py", code(25));
    let test = project.read("tests/test_discount.py");
    project.write("tests/test_discount.py", test.replace("90", "75"));
    assert_eq!(reason(&project, "Raise the rebate from 10 to 25"), None);
    assert!(reason(&project, "Raise the fee from 10 to 25").is_some());
}

#[test]
fn a_rust_program_is_not_done_by_dead_code_a_stub_or_another_panic() {
    const MAIN: &str = "fn main() {\n    parse(\"1\");\n}\n\n\
                        fn parse(text: &str) -> u8 {\n    text.parse().unwrap()\n}\n";
    let with_a_case = "match text {\n        \"none\" => 0,\n        \"half\" => todo!(),\n        \
                       _ => text.parse().unwrap(),\n    }";
    let project = Project::with(&[
        (".gitignore", "target\nCargo.lock\n"),
        (
            "Cargo.toml",
            "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n",
        ),
        ("src/main.rs", MAIN),
    ]);
    for (task, code, test, expected) in [
        (
            "Double large amounts",
            format!("{MAIN}\nfn twice(n: u8) -> u8 {{\n    n * 2\n}}\n"),
            "fn doubles_large_amounts() { assert_eq!(twice(50), 100); }",
            "only tests call `twice`",
        ),
        (
            "Parse none and half as amounts",
            MAIN.replace("text.parse().unwrap()", with_a_case),
            "fn parses_none_as_an_amount() { assert_eq!(parse(\"none\"), 0); }",
            "says that it is not done: \"half\" => todo!(),",
        ),
        (
            "Fix the panic on a word in parse",
            MAIN.replace("unwrap()", "expect(\"a word\")"),
            "#[should_panic(expected = \"a word\")]\nfn parse_a_word() { parse(\"x\"); }",
            "expects a panic, and the task is to end one",
        ),
    ] {
        project.write("src/main.rs", format!("{code}\n#[test]\n{test}\n"));
        let said = reason(&project, task).unwrap_or_default();
        assert!(said.contains(expected), "{task}: {said}");
    }
}
