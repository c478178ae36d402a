//! Work as people describe it clears, and each report shows the way to READY.

use super::*;
use crate::support::{Run, SHIPMOOR};

const TICKET: &str = "# Pricing\n\n## Acceptance criteria\n- Large orders get a discount\n\
                      - Below 100, behaviour is unchanged.\n- The changelog mentions the discount.\n";

/// Pastes the command of the report's first step that has one.
pub(super) fn follow(project: &Project, report: &Value) -> Value {
    let mut steps = report["fix_packet"].as_array().unwrap().iter();
    let command = steps.find_map(|step| step["command"].as_str().filter(|it| !it.is_empty()));
    let script = command.unwrap().replacen("shipmoor", SHIPMOOR, 1) + " --json";
    Run::of(project.program("bash").args(["-c", &script])).json()
}

#[test]
fn a_change_that_cannot_alter_behaviour_clears_only_for_such_a_task() {
    let project = shop();
    project.write("README.md", "# Shop\n\nRefunds are paid.\n");
    expect(
        &project,
        &["--intent", "Update README"],
        "ready_with_gaps supported",
    );
    expect(
        &project,
        &["--intent", "Extract a helper"],
        "inconclusive open",
    );
    let reads_it = "def test_refunds():\n    assert 'Refunds' in open('README.md').read()\n";
    project.write("tests/test_refunds.py", reads_it);
    expect(&project, &["--intent", "Add refunds"], "inconclusive open");
    expect(
        &project,
        &["--intent", "Add refunds", "--test", "test_refunds"],
        "inconclusive open",
    );
}

#[test]
fn ticking_the_boxes_of_a_plan_does_none_of_its_tasks() {
    const PLAN: &str = ".kiro/specs/discount/tasks.md";
    let project = Project::with(&[(PLAN, "- [ ] Give large orders a discount\n")]);
    project.write(PLAN, "- [x] Give large orders a discount\n");
    let run = project.shipmoor(&["claim-check", "--changed", "--json", "--intent-file", PLAN]);
    assert_eq!(run.json()["criteria"][0]["result"], "open", "{run}");
}

/// One project serves for all of it, since each check can use the runs of those before.
#[test]
fn each_way_to_declare_a_test_leads_from_the_first_report_to_ready() {
    let project = discounted();
    for (intent, before, after) in [
        ("Reward big spenders", "inconclusive open", "ready proven"),
        (
            "- Reward big spenders\n- Existing tests still pass",
            "inconclusive open supported",
            "ready proven supported",
        ),
    ] {
        let report = expect(&project, &["--intent-prompt", intent], before);
        assert_eq!(outline(&follow(&project, &report)), after);
    }

    let ticket = ["--intent-prompt", TICKET];
    expect(&project, &ticket, "inconclusive supported supported open");
    project.write("CHANGELOG.md", "- Large orders get a discount.\n");
    let supported = "ready_with_gaps supported supported supported";
    let ready = "ready proven supported supported";
    let report = expect(&project, &ticket, supported);
    assert_eq!(outline(&follow(&project, &report)), ready);

    let file = project.outside("acceptance.yaml");
    let file = file.to_str().unwrap();
    let writing = ["--intent-prompt", TICKET, "--write-acceptance", file];
    expect(&project, &writing, supported);
    expect(&project, &["--acceptance", file], ready);
}

#[test]
fn code_that_a_ticket_puts_off_limits_must_stay_as_it_is() {
    let project = discounted();
    for (limit, expected) in [
        (
            "Do not change `label`",
            "ready_with_gaps supported supported",
        ),
        (
            "Don't edit the existing tests",
            "ready_with_gaps supported supported",
        ),
        ("Leave `total` alone", "inconclusive supported open"),
        ("Don't touch shop.py", "inconclusive supported open"),
        // An argument, and so behaviour that has no test here.
        ("Do not modify `prices`", "inconclusive supported open"),
    ] {
        let ticket = format!("- Large orders get a discount\n- {limit}");
        expect(&project, &["--intent-prompt", &ticket], expected);
    }
}

#[test]
fn a_failing_test_may_be_edited_only_if_the_task_calls_it_outdated() {
    let project = shop();
    edit(&project, "src/shop.py", "title", "upper");
    project.commit("Shout");
    edit(&project, "tests/test_shop.py", "'Tea'", "'TEA'");
    let outdated = [
        "--intent",
        "Fix the failing tests. Labels are in capitals on purpose.",
    ];
    expect(
        &project,
        &outdated,
        "ready_with_gaps supported failing_before",
    );
    let held = [
        "--intent",
        "Fix the failing tests. Do not update the tests.",
    ];
    expect(&project, &held, "inconclusive supported test_silenced");
}

#[test]
fn a_file_of_tests_that_does_not_load_is_not_mended_by_deleting_it() {
    let project = shop();
    project.write("tests/test_tax.py", "from shop import tax\n");
    project.commit("Test the tax");
    project.remove("tests/test_tax.py");
    let report = expect(
        &project,
        &["--intent", "Fix the failing tests"],
        "inconclusive open",
    );
    assert!(
        report
            .to_string()
            .contains("deletes or skips tests/test_tax.py")
    );
}

#[test]
fn a_removal_explains_the_tests_of_what_it_removes() {
    let project = shop();
    project.write("src/shop.py", SHOP.split("def label").next().unwrap());
    project.write(
        "tests/test_shop.py",
        OLD_TESTS.split("def test_label").next().unwrap(),
    );
    expect(
        &project,
        &["--intent", "Remove labels"],
        "ready_with_gaps supported test_removed",
    );
    expect(
        &project,
        &["--intent", "Remove the surcharge"],
        "inconclusive open test_silenced",
    );
}

#[test]
fn the_removal_of_a_command_explains_the_test_that_is_named_after_it() {
    let project = shop();
    let run = "def run(line):\n    return [] if line.split()[0] == 'clear' else line.split()\n";
    project.write("src/cli.py", run);
    let test = "import cli\n\ndef test_clear():\n    assert cli.run('clear all') == []\n";
    project.write("tests/test_commands.py", test);
    project.commit("Add commands");
    project.write("src/cli.py", "def run(line):\n    return line.split()\n");
    project.remove("tests/test_commands.py");
    let task = ["--intent", "Remove the clear command"];
    expect(&project, &task, "ready_with_gaps supported test_removed");
}

#[test]
fn a_list_of_todos_is_no_placeholder() {
    let project = shop();
    project.write("src/todo.py", "def count(todos):\n    return len(todos)\n");
    let test = "import todo\n\ndef test_count():\n    assert todo.count(['a']) == 1\n";
    project.write("tests/test_todo.py", test);
    let task = ["--intent", "Count the todos"];
    expect(&project, &task, "ready_with_gaps supported");
}

#[test]
fn a_rename_must_bring_its_new_name() {
    let project = shop();
    edit(&project, "src/shop.py", "def label", "def caption");
    project.write(
        "src/shop.py",
        project.read("src/shop.py") + "\nlabel = caption\n",
    );
    let done = ["--intent", "Rename label to caption"];
    expect(&project, &done, "ready_with_gaps supported");
    let other = ["--intent", "Rename total to amount_due"];
    expect(&project, &other, "inconclusive open");
}

#[test]
fn a_commits_own_tests_speak_for_its_subject() {
    let project = shop();
    project.git(&["checkout", "-qb", "work"]);
    add_discount(&project);
    project.commit("Reward big spenders");
    project.write("src/tax.py", "def tax(amount):\n    return amount // 5\n");
    project.commit("Charge what the law asks");
    let report = project.shipmoor(&["claim-check", "--json"]).exits(4).json();
    assert_eq!(outline(&report), "inconclusive supported open");
}

#[test]
fn a_first_config_gives_its_suites_and_widens_nothing_until_it_is_trusted() {
    let project = discounted();
    let needs_both =
        "import os\n\ndef test_mode():\n    assert os.environ['MODE'] + os.environ['SHOP_DB']\n";
    project.write("tests/test_mode.py", needs_both);
    let config =
        "tests: {suites: [{runner: pytest, env: {MODE: test}}]}\nsandbox: {env: [SHOP_DB]}\n";
    project.write(".shipmoor.yaml", config);
    project.commit("Give large orders a discount");
    let check = || {
        let mut command = project.command(&["claim-check", "--commit", "HEAD", "--json"]);
        Run::of(command.env("SHOP_DB", "shop.sqlite"))
    };
    check().exits(4).warns("shipmoor trust");
    project.shipmoor(&["trust"]).exits(0).prints("SHOP_DB");
    assert_eq!(
        outline(&check().exits(0).json()),
        "ready_with_gaps supported unvouched"
    );
}

#[test]
fn a_new_script_goes_to_base_however_the_command_starts_it() {
    let project = discounted();
    project.write("scripts/check.py", "assert 1 + 1 == 2\n");
    let flags = [
        "--intent",
        "Add a discount",
        "--check",
        "cd scripts && timeout 60 python3 check.py",
    ];
    expect(&project, &flags, "inconclusive open");
}

#[test]
fn the_step_after_a_draft_checks_the_same_commit() {
    let project = discounted();
    project.commit("Give large orders a discount");
    let run = project.shipmoor(&["claim-check", "--write-acceptance", "draft.yaml"]);
    run.exits(0).warns("check again with --commit ");

    for flags in [
        &["--write-acceptance", "draft.yaml"][..],
        &["--acceptance", "draft.yaml", "--output", "draft.yaml"],
    ] {
        let run = project.shipmoor(&[&["claim-check"], flags].concat());
        run.exits(2).warns("would write over draft.yaml");
    }
}

#[test]
fn a_password_on_a_line_of_its_own_stays_masked_in_its_criterion() {
    let password: String = "letters".chars().rev().chain("only".chars()).collect();
    let ticket = format!("- Login works for staging\n  password: {password}\n- Logout clears it\n");
    let run = discounted().shipmoor(&["claim-check", "--plan", "--intent-prompt", &ticket]);
    assert!(!run.exits(0).stdout.contains(&password));
}

#[test]
fn a_replay_counts_each_commits_tests_for_its_own_subject() {
    let project = shop();
    project.git(&["checkout", "-qb", "work"]);
    for (name, subject) in [
        ("one", "Reward big spenders"),
        ("two", "Refund late parcels"),
    ] {
        let test = format!("import {name}\n\ndef test_{name}():\n    assert {name}.f(2) == 4\n");
        project.write(format!("{name}.py"), "def f(a):\n    return a * 2\n");
        project.write(format!("tests/test_{name}.py"), test);
        project.commit(subject);
    }
    project
        .shipmoor(&["claim-check", "--vsa-out", "vsa.json"])
        .exits(0);
    project
        .shipmoor(&["verify", "vsa.json", "--unsigned", "--replay"])
        .exits(0);
}

#[test]
fn a_ban_on_new_dependencies_is_held_against_the_manifests() {
    let project = discounted();
    let ticket = [
        "--intent-prompt",
        "- Large orders get a discount\n- No new dependencies",
    ];
    expect(&project, &ticket, "ready_with_gaps supported supported");
    edit(
        &project,
        "pyproject.toml",
        "'pluggy>=1.0'",
        "'pluggy>=1.0', 'iniconfig'",
    );
    expect(&project, &ticket, "inconclusive supported open");
}

#[test]
fn a_prompt_may_give_only_a_value_or_a_stack_trace() {
    let project = shop();
    edit(
        &project,
        "src/shop.py",
        "return name.title()",
        "return name.title() if name else '€'",
    );
    let test = "import shop\n\n\ndef test_none():\n    assert shop.label(None) == '€'\n";
    project.write("tests/test_more.py", test);
    let trace = "Seen in production\n\n  File \"shop.py\", line 6, in FUNCTION\nAttributeError";
    for (prompt, expected) in [
        (
            "Blank rows should read €".to_owned(),
            "ready_with_gaps supported",
        ),
        ("Blank rows should read £".to_owned(), "inconclusive open"),
        (
            trace.replace("FUNCTION", "label"),
            "ready_with_gaps supported",
        ),
        (trace.replace("FUNCTION", "total"), "inconclusive open"),
    ] {
        expect(&project, &["--intent-prompt", &prompt], expected);
    }
}

#[test]
fn a_name_that_no_code_has_keeps_its_criterion_open() {
    let project = discounted();
    let spare = "def test_small_order_pays_full_price():\n    assert shop.total([60, 60]) == 108\n";
    project.write("tests/test_discount.py", format!("{NEW_TEST}\n{spare}"));
    let ticket = "- Large orders get a discount\n- With `is_member`, a small order pays full price";
    let ticket = ["--intent-prompt", ticket];
    let report = expect(&project, &ticket, "inconclusive supported open");
    assert!(
        report
            .to_string()
            .contains("no code or test has `is_member`")
    );
}
