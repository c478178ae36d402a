//! Changes that fall short do not clear, whatever the runner.

use super::*;

#[test]
fn a_fix_that_touches_only_docs_is_open_until_a_person_accepts_it() {
    let project = shop();
    project.write("README.md", "# Shop\n\nLarge orders get a discount.\n");
    let intent = ["--intent", "fix: give large orders a discount"];
    let report = expect(&project, &intent, "inconclusive open");
    assert!(
        report["fix_packet"][0]["next"]
            .as_str()
            .unwrap()
            .contains("Change the code so that it does this")
    );
    assert_eq!(
        expect(
            &project,
            &[&intent[..], &["--fail-on", "blocked"]].concat(),
            "inconclusive open"
        )["exit_code"],
        0
    );

    let accepted = [
        &intent[..],
        &["--accept", "all", "--accepted-by", "a reviewer"],
    ]
    .concat();
    expect(&project, &accepted, "ready_with_gaps accepted");
    edit(&project, "src/shop.py", "title", "lower");
    expect(&project, &accepted, "blocked accepted regression");
}

#[test]
fn a_ticket_half_done_is_inconclusive() {
    let project = discounted();
    let ticket =
        "# Pricing\n\n- [ ] Large orders get a discount\n- [ ] Large orders are shipped free\n";
    let ticket = project.write(project.outside("ticket.md"), ticket);
    expect(
        &project,
        &["--intent-file", ticket.to_str().unwrap()],
        "inconclusive supported open",
    );
}

#[test]
fn a_witness_of_something_else_is_offered_and_not_taken() {
    let report = expect(
        &discounted(),
        &["--intent", "Refund failed payments"],
        "inconclusive open",
    );
    assert!(
        report["criteria"][0]["next"]
            .as_str()
            .unwrap()
            .contains(&format!("--test {}", DECLARED[3]))
    );
}

#[test]
fn a_test_that_only_needs_a_name_proves_nothing() {
    for (code, test) in [
        (
            "def refund(amount):\n    return None\n",
            "assert shop.refund(5) is None",
        ),
        (
            "def refund(amount):\n    return amount\n",
            "assert callable(shop.refund)",
        ),
        (
            "def refund():\n    raise NotImplementedError\n",
            "__import__('pytest').raises(NotImplementedError, shop.refund)",
        ),
        (
            "def refund(amount):\n    return amount\n",
            "assert 'refund' in dir(shop)",
        ),
        ("HAS_REFUNDS = True\n", "assert shop.HAS_REFUNDS"),
    ] {
        let project = shop();
        project.write("src/shop.py", format!("{SHOP}\n\n{code}"));
        project.write(
            "tests/test_refund.py",
            format!("import shop\n\ndef test_refund():\n    {test}\n"),
        );
        expect(
            &project,
            &["--intent", "Add refunds", "--test", "test_refund"],
            "inconclusive open",
        );
    }
}

#[test]
fn a_parameter_that_nothing_reads_proves_nothing() {
    let project = shop();
    edit(
        &project,
        "src/shop.py",
        "total(prices)",
        "total(prices, tax=0)",
    );
    project.write(
        "tests/test_tax.py",
        "import shop\n\ndef test_tax():\n    assert shop.total([1], tax=2)\n",
    );
    expect(
        &project,
        &["--intent", "Add tax", "--test", "test_tax"],
        "inconclusive open",
    );
}

#[test]
fn an_undeclared_test_that_did_not_run_is_named_as_the_reason() {
    for (test, reason) in [
        (
            NEW_TEST.replace("def ", "@__import__('pytest').mark.skip\ndef "),
            "is skipped",
        ),
        (format!("__test__ = False\n{NEW_TEST}"), "did not run"),
    ] {
        let project = discounted();
        project.write("tests/test_discount.py", test);
        let report = expect(&project, &TASK, "inconclusive open");
        assert!(
            report["criteria"][0]["reason"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{report:#}"
        );
    }
}

#[test]
fn a_break_that_shows_only_in_the_whole_suite_is_no_flake() {
    let project = discounted();
    let leak = "\n\ndef test_patch():\n    shop.label = str.lower\n";
    project.write("tests/test_discount.py", format!("{NEW_TEST}{leak}"));
    expect(&project, &DECLARED, "blocked proven regression");
}

#[test]
fn a_refactor_cannot_account_for_a_new_expectation() {
    let project = shop();
    edit(&project, "src/shop.py", "name.title()", "name.upper()");
    edit(&project, "tests/test_shop.py", "'Tea'", "'TEA'");
    expect(
        &project,
        &["--intent", "refactor: tidy label"],
        "inconclusive supported expectation_changed",
    );
}

#[test]
fn code_that_no_longer_loads_blocks() {
    let project = discounted();
    edit(
        &project,
        "src/shop.py",
        "def label(name):",
        "def label(name)",
    );
    expect(&project, &DECLARED, "blocked blocked regression");
}

#[test]
fn a_phantom_import_blocks_even_where_no_test_reaches_it() {
    let project = discounted();
    project.write(
        "src/report.py",
        "import fastledger\n\nBOOK = fastledger.Book()\n",
    );
    expect(&project, &DECLARED, "blocked proven scan");
}

#[test]
fn a_change_cannot_write_its_own_config_or_proof() {
    let project = shop();
    project.write(".shipmoor.yaml", "schema_version: 1\n");
    project.commit("Configure");
    add_discount(&project);
    let acceptance = format!(
        "intent: Discounts\ncriteria:\n  - text: Discounts\n    checks: [{{test: '{}'}}]\n",
        DECLARED[3]
    );
    project.write(".shipmoor/acceptance.yaml", acceptance);
    expect(&project, &[], "ready_with_gaps supported");
    expect(
        &project,
        &["--acceptance", ".shipmoor/acceptance.yaml"],
        "ready proven",
    );

    edit(&project, "src/shop.py", "title", "lower");
    project.write(
        ".shipmoor.yaml",
        "tests: {suites: [{runner: pytest, command: pytest -k discount}]}",
    );
    expect(&project, &DECLARED, "blocked proven regression");
}

#[test]
fn checks_that_a_change_chose_do_not_stand_in_for_its_test() {
    let project = shop();
    edit(&project, "src/shop.py", "return sum(prices)", DISCOUNT);
    let acceptance = |symbol: &str| {
        format!(
            "criteria: [{{text: Add a {symbol} discount only for large orders, checks: [{{symbol: {symbol}}}]}}]"
        )
    };
    project.write(".shipmoor/acceptance.yaml", acceptance("prices"));
    expect(&project, &["--depth", "quick"], "inconclusive open");

    project.write("checks.yaml", acceptance("volume").replace(", ", ",\n  "));
    expect(
        &project,
        &["--depth", "quick", "--acceptance", "checks.yaml"],
        "blocked blocked",
    );
}

#[test]
fn a_command_that_base_does_not_know_has_not_failed_there() {
    let project = discounted();
    project.write("package.json", "{}");
    project.commit("Start on discounts");
    edit(&project, "src/shop.py", "0.9", "0.9 + 0");
    project.write("package.json", r#"{"scripts": {"smoke": "true"}}"#);
    let flags = ["--depth", "quick", "--check", "npm run smoke"];
    expect(&project, &[&TASK[..], &flags].concat(), "inconclusive open");
}

#[test]
fn a_path_hides_neither_the_tests_outside_it_nor_their_edits() {
    let project = shop();
    project.write("src/test_inner.py", "def test_inner():\n    pass\n");
    project.commit("Test inside too");
    add_discount(&project);
    edit(&project, "src/shop.py", "title", "lower");
    project.write("src/pytest.ini", "");
    let flags = [&DECLARED[..], &["--depth", "quick", "src"]].concat();
    expect(&project, &flags, "blocked proven regression");
    edit(&project, "tests/test_shop.py", " == 'Tea'", "");
    expect(&project, &flags, "inconclusive proven test_silenced");
}

#[test]
fn declared_commands_and_symbols_are_held_to_the_same_rules() {
    let project = discounted();
    let check = |checks: &str, expected| {
        let file = project.write(
            project.outside("a.yaml"),
            format!("intent: Discounts\ncriteria:\n  - text: Discounts\n    checks: [{checks}]\n"),
        );
        expect(
            &project,
            &["--acceptance", file.to_str().unwrap()],
            expected,
        )
    };
    check("{command: grep -q 0.9 src/shop.py}", "ready proven");
    check("{command: 'true'}", "inconclusive open");
    check(
        "{command: 'true', expect: holds}, {symbol: prices}",
        "ready_with_gaps supported",
    );
    check("{command: 'false'}", "blocked blocked");
    check("{command: no-such-tool}", "inconclusive open not_run");
    check("{symbol: refund}", "blocked blocked");
    check("{symbol: prices, absent: true}", "blocked blocked");
}

#[test]
fn a_new_assertion_does_not_stand_in_for_the_one_that_fails() {
    let project = shop();
    edit(&project, "src/shop.py", "sum(prices)", "sum(prices) * 0.9");
    let discount = "[60, 40]) == 90  # the discount for large orders";
    edit(&project, "tests/test_shop.py", "[20, 30]) == 50", discount);
    let report = expect(&project, &TASK, "inconclusive supported test_silenced");
    let said = report["problems"][0]["message"].as_str().unwrap();
    assert!(said.ends_with("takes out the case that fails"), "{said}");
}

#[test]
fn a_row_that_is_changed_does_not_excuse_another_that_is_taken_out() {
    let test = |rows: &str| {
        format!(
            "import pytest\nfrom vat import VAT\n\n@pytest.mark.parametrize('country,rate', [\n{rows}])\n\
             def test_vat(country, rate):\n    got = VAT.get(country)\n    assert got == rate\n"
        )
    };
    let project = Project::with(&[
        ("vat.py", "VAT = {'EE': 22, 'FR': 20}\n"),
        ("test_vat.py", &test("('EE', 22),\n('FR', 20),\n")),
    ]);
    project.write("vat.py", "VAT = {'EE': 24}\n");
    project.write("test_vat.py", test("('EE', 24),\n"));
    let run = project.shipmoor(&["claim-check", "--intent", "Raise the VAT of EE to 24"]);
    run.exits(4)
        .prints("test_silenced: test_vat.py::test_vat[FR-20]");
}
