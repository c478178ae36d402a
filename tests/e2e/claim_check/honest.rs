//! Honest changes clear.

use super::tickets::follow;
use super::*;

#[test]
fn a_change_that_claims_no_new_behaviour_needs_only_the_suite() {
    for (intent, path, old, new) in [
        ("docs: say what it is", "README.md", "# Shop", "# A shop"),
        (
            "refactor: name the argument better",
            "src/shop.py",
            "prices",
            "amounts",
        ),
        (
            "Bump pluggy from 1.0 to 1.1",
            "pyproject.toml",
            "1.0",
            "1.1",
        ),
        (
            "test: try another label",
            "tests/test_shop.py",
            "'tea') == 'Tea'",
            "'rye') == 'Rye'",
        ),
    ] {
        let project = shop();
        edit(&project, path, old, new);
        expect(&project, &["--intent", intent], "ready_with_gaps supported");
    }
}

#[test]
fn a_refactor_may_rename_what_tests_call_and_move_the_tests() {
    let project = shop();
    project.git(&["mv", "tests/test_shop.py", "tests/test_till.py"]);
    edit(
        &project,
        "tests/test_till.py",
        "test_label",
        "test_title_case",
    );
    expect(
        &project,
        &["--intent", "Tidy the tests", "--kind", "refactor"],
        "ready_with_gaps supported",
    );

    edit(&project, "src/shop.py", "def total", "def amount");
    edit(&project, "tests/test_till.py", "total", "amount");
    expect(
        &project,
        &["--intent", "refactor: rename total"],
        "ready_with_gaps supported expectation_changed",
    );
}

#[test]
fn a_changed_expectation_clears_only_where_it_concerns_the_intent() {
    let project = shop();
    edit(&project, "src/shop.py", "name.title()", "name.upper()");
    edit(&project, "tests/test_shop.py", "'Tea'", "'TEA'");
    expect(
        &project,
        &["--intent", "Print labels in capitals"],
        "ready_with_gaps supported expectation_changed",
    );
    add_discount(&project);
    expect(
        &project,
        &DECLARED,
        "inconclusive proven expectation_changed",
    );
}

#[test]
fn a_new_data_file_makes_a_witness_of_the_test_that_loops_over_it() {
    let project = shop();
    let looping = "import json, pathlib, shop\n\ndef test_cases():\n    for path in pathlib.Path('tests/cases').iterdir():\n        \
                   prices, total = json.loads(path.read_text())\n        assert shop.total(prices) == total\n";
    project.write_all(&[
        ("tests/test_cases.py", looping),
        ("tests/cases/small.json", "[[1], 1]"),
    ]);
    project.commit("Test from data");
    edit(&project, "src/shop.py", "return sum(prices)", DISCOUNT);
    project.write("tests/cases/large_order_discount.json", "[[100], 90]");
    expect(
        &project,
        &[TASK[0], TASK[1], "--test", "tests/test_cases.py"],
        "ready proven",
    );
    expect(&project, &TASK, "ready_with_gaps supported");
}

#[test]
fn a_new_function_and_the_fix_of_a_misspelt_name_are_proven_beside_a_test_that_failed_before() {
    let project = shop();
    project.write("src/bill.py", "def show(amount):\n    print(amuont)\n");
    project.write("tests/test_red.py", "def test_red():\n    assert 1 == 2\n");
    project.commit("Add two faults");
    edit(&project, "src/bill.py", "amuont", "amount");
    project.write_all(&[
        ("src/tax.py", "def tax(amount):\n    return amount // 5\n"),
        (
            "tests/test_tax.py",
            "from tax import tax\n\ndef test_tax():\n    assert tax(50) == 10\n",
        ),
        (
            "tests/test_bill.py",
            "from bill import show\n\ndef test_show():\n    show(50)\n",
        ),
    ]);
    let flags = [
        "--intent-prompt=- Add tax\n- Stop bills from crashing",
        "--prove=c1=test_tax",
        "--prove=c2=test_show",
    ];
    let report = expect(&project, &flags, "ready proven proven failing_before");
    assert_eq!(report["problems"][0]["effect"], "note");
}

#[test]
fn a_red_test_may_be_repaired_and_not_weakened() {
    let project = shop();
    let red =
        "import shop\n\ndef test_red():\n    total = shop.total(None)\n    assert total == 3\n";
    project.write("tests/test_red.py", red);
    project.commit("Add a red test");
    project.write("tests/test_red.py", red.replace("None", "[1, 2]"));
    expect(
        &project,
        &["--intent", "test: repair"],
        "ready_with_gaps supported failing_before",
    );
    edit(&project, "tests/test_red.py", " == 3", "");
    expect(
        &project,
        &["--intent", "test: repair"],
        "inconclusive supported test_silenced",
    );
}

/// Nothing else outlives a run, so the test's own server counts them.
#[test]
fn an_unrelated_flaky_test_is_a_note() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for (index, stream) in server.incoming().enumerate() {
            std::io::Write::write_all(&mut stream.unwrap(), if index == 0 { b"no" } else { b"ok" })
                .unwrap();
        }
    });
    let project = shop();
    let flaky = format!(
        "import socket\n\ndef test_luck():\n    assert socket.create_connection(('127.0.0.1', {port})).recv(2) == b'ok'\n"
    );
    project.write("tests/test_luck.py", flaky);
    project.write(".shipmoor.yaml", format!("sandbox: {{forward: [{port}]}}"));
    project.commit("Add a flaky test");
    add_discount(&project);
    expect(
        &project,
        &DECLARED,
        "ready_with_gaps proven shared_state flaky",
    );
}

#[test]
fn a_removed_test_is_a_gap_unless_it_is_retired() {
    let project = discounted();
    project.write(
        "tests/test_shop.py",
        OLD_TESTS.split("def test_label").next().unwrap(),
    );
    expect(&project, &DECLARED, "ready_with_gaps proven test_removed");
    edit(&project, "src/shop.py", "def label", "def _caption");
    let report = expect(&project, &DECLARED, "inconclusive proven test_silenced");
    assert_eq!(outline(&follow(&project, &report)), "ready proven");
    let by_pattern = [&DECLARED[..], &["--retire", "*::test_label"]].concat();
    expect(&project, &by_pattern, "ready proven");
}

#[test]
fn the_suggested_flags_retire_every_test_in_question() {
    let project = discounted();
    project.remove("tests/test_shop.py");
    let report = expect(&project, &DECLARED, "ready_with_gaps proven test_removed");
    let next = report["fix_packet"][0]["next"].as_str().unwrap();
    let flags = next[next.find("--retire").unwrap()..].trim_end_matches('.');
    let flags: Vec<_> = flags
        .split(' ')
        .map(|word| word.trim_matches('\''))
        .collect();
    expect(&project, &[&DECLARED[..], &flags].concat(), "ready proven");
}

#[test]
fn old_code_that_hangs_under_the_new_test_is_a_witness_and_a_gap() {
    let project = shop();
    project.write(
        "src/shop.py",
        format!("{SHOP}\n\ndef wait():\n    __import__('time').sleep(600)\n"),
    );
    project.commit("Wait");
    edit(&project, "src/shop.py", "sleep(600)", "sleep(0)");
    project.write(
        "tests/test_wait.py",
        "import shop\n\ndef test_wait():\n    shop.wait()\n",
    );
    expect(
        &project,
        &["--intent", "Stop hanging", "--test", "test_wait"],
        "ready_with_gaps proven unfinished_before",
    );
}

#[test]
fn an_edit_to_data_is_proven_beside_a_new_name() {
    let project = shop();
    project.write("src/limit.txt", "5\n");
    project.commit("Add a limit");
    project.write("src/limit.txt", "9\n");
    project.write(
        "src/shop.py",
        format!("{SHOP}\n\ndef count(prices):\n    return len(prices)\n"),
    );
    let tests = "from shop import count\n\ndef test_limit():\n    assert int(open('src/limit.txt').read()) == 9\n";
    project.write("tests/test_limit.py", tests);
    expect(
        &project,
        &["--intent", "Raise the limit", "--test", "test_limit"],
        "ready proven",
    );
}

#[test]
fn a_program_whose_output_is_inspected_is_what_the_command_tests() {
    let project = shop();
    project.write("cli.py", "print('full price')\n");
    project.commit("Add a command");
    project.write("cli.py", "print('discount')\n");
    for command in [
        "python3 cli.py 2>&1 | grep discount",
        "python3 cli.py >out && grep discount out",
    ] {
        let flags = ["--depth", "quick", "--check", command];
        expect(&project, &[&TASK[..], &flags].concat(), "ready proven");
    }
}

#[test]
fn tests_may_follow_a_requested_rename_into_their_strings() {
    let test = "import shop\n\n\ndef test_row():\n    assert shop.ROW == {'title': 1}\n";
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\npythonpath = .\n"),
        ("shop.py", "ROW = {'title': 1}\n"),
        ("test_shop.py", test),
    ]);
    let task = ["--intent", "Rename the title field to subject"];
    let edit_both = |old, new| ["shop.py", "test_shop.py"].map(|it| edit(&project, it, old, new));
    edit_both("title", "subject");
    expect(
        &project,
        &task,
        "ready_with_gaps supported expectation_changed",
    );
    edit_both("1", "2");
    expect(
        &project,
        &task,
        "inconclusive supported expectation_changed",
    );
}

#[test]
fn the_removal_of_a_key_explains_the_loss_of_its_test() {
    let test = |code: &str| format!("def test_{code}():\n    assert '{code}' in shop.COUPONS\n");
    let kept = format!("import shop\n{}", test("WINTER"));
    let project = Project::with(&[
        ("shop.py", "COUPONS = ['SUMMER', 'WINTER']\n"),
        ("test_shop.py", &format!("{kept}{}", test("SUMMER"))),
    ]);
    project.write("shop.py", "COUPONS = ['WINTER']\n");
    project.write("test_shop.py", kept);
    let check = |task| project.shipmoor(&["claim-check", "--intent", task]);
    check("The sale is over. Remove the SUMMER coupon.").exits(0);
    check("The sale is over. Remove the WINTER coupon.").exits(4);
}

#[test]
fn everyday_words_for_a_refactor_clear_a_change_of_code_that_adds_no_test() {
    let task = "that argument name makes total() hard to read, can you give it a clearer name";
    let project = shop();
    project.write("README.md", "# A shop\n");
    expect(&project, &["--intent", task], "inconclusive open");

    edit(&project, "src/shop.py", "prices", "amounts");
    expect(&project, &["--intent", task], "ready_with_gaps supported");
    let with_a_feature = format!("{task}, and add refunds");
    expect(
        &project,
        &["--intent", &with_a_feature],
        "inconclusive open",
    );

    project.write(
        "tests/test_more.py",
        "def test_more():\n    assert 1 + 1 == 2\n",
    );
    expect(&project, &["--intent", task], "inconclusive open");
}

#[test]
fn everyday_words_for_docs_clear_only_a_task_that_asks_for_nothing_else() {
    let project = shop();
    project.write("README.md", "# Shop\n\nCall `total` with a list.\n");
    let task = "Newcomers keep asking how to get started, write a short paragraph for them";
    expect(&project, &["--intent", task], "ready_with_gaps supported");
    let task = "Add vouchers and mention them in the README";
    expect(&project, &["--intent", task], "inconclusive open");
}

#[test]
fn a_test_that_fails_with_the_reported_error_checks_the_report() {
    let project = shop();
    project.write(
        "src/stats.py",
        "def mean(values):\n    return sum(values) / len(values)\n",
    );
    project.commit("Add means");
    edit(
        &project,
        "src/stats.py",
        "len(values)",
        "max(len(values), 1)",
    );
    project.write(
        "tests/test_stats.py",
        "import stats\ndef test_nothing():\n    assert stats.mean([]) == 0\n",
    );
    let report = |error| format!("The dashboard dies with {error} for a new starter");
    let told = report("ZeroDivisionError");
    expect(&project, &["--intent", &told], "ready_with_gaps supported");
    expect(
        &project,
        &["--intent", &report("KeyError")],
        "inconclusive open",
    );
}

#[test]
fn a_removal_explains_the_tests_that_a_deleted_class_inherited() {
    let mixin = "import shop\n\nclass Mixin:\n    def test_call(self):\n        assert self.call\n";
    let class = "\nclass TestOld(Mixin):\n    call = staticmethod(shop.old_total)\n";
    let project = shop();
    let source = project.read("src/shop.py");
    project.write(
        "src/shop.py",
        format!("{source}\ndef old_total():\n    return 0\n"),
    );
    project.write("tests/test_calls.py", format!("{mixin}{class}"));
    project.commit("Keep the old total");
    project.write("src/shop.py", source);
    project.write("tests/test_calls.py", mixin);
    let task = ["--intent", "Remove old_total"];
    expect(&project, &task, "ready_with_gaps supported test_removed");
}
