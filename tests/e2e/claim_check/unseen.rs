//! What the user's own test run has or does, and a check does not.

use super::*;
use crate::support::Run;

/// A project whose old test of the rate is `test`, and a change that has nothing to do with it.
fn with_an_old_test(test: &str) -> Project {
    let project = shop();
    project.write(".gitignore", "__pycache__\n.env\ndata\n");
    project.write("tests/test_rate.py", test);
    project.commit("Test the rate");
    add_discount(&project);
    project
}

#[test]
fn an_old_failure_for_want_of_a_variable_is_not_excused() {
    let project = with_an_old_test(
        "import os\ndef test_rate():\n    rate = os.getenv('VAT')\n    assert rate\n",
    );
    expect(&project, &DECLARED, "ready proven failing_before");
    let mut check = project.command(&[&["claim-check"], &DECLARED[..]].concat());
    Run::of(check.env("VAT", "20"))
        .exits(4)
        .prints("sandbox.env: [VAT]");
}

#[test]
fn an_old_failure_is_not_excused_if_the_project_loads_hidden_settings() {
    let project = with_an_old_test("import settings\ndef test_rate():\n    assert settings.RATE\n");
    project.write(
        "src/settings.py",
        "import os\nRATE = os.path.exists('.env')\n",
    );
    project.git(&["add", "src/settings.py"]);
    project.git(&["commit", "-qm", "Read the settings"]);
    project.write(".env", "RATE=20\n");
    let report = expect(&project, &DECLARED, "inconclusive proven not_run");
    assert!(report.to_string().contains("keep: [.env]"));
}

#[test]
fn a_test_that_skips_for_want_of_a_hidden_file_is_a_gap() {
    let project = with_an_old_test(
        "import os, pytest\ndef test_rate():\n    if not os.path.exists('data/rates.csv'):\n        \
         pytest.skip('no rates')\n",
    );
    project.write("data/rates.csv", "20\n");
    expect(&project, &DECLARED, "ready_with_gaps proven partial_suite");
}

#[test]
fn a_step_of_make_test_that_no_suite_runs_is_a_gap() {
    let project = shop();
    project.write("Makefile", "test:\n\tpytest\n\tsh scripts/smoke.sh\n");
    project.commit("Add a smoke test");
    add_discount(&project);
    let report = expect(&project, &DECLARED, "ready_with_gaps proven partial_suite");
    assert!(report.to_string().contains("sh scripts/smoke.sh"));
}

#[test]
fn doctests_that_only_tox_runs_must_pass() {
    let project = shop();
    let tox = "[testenv]\ncommands = pytest --doctest-modules {posargs}\n";
    project.write("tox.ini", tox);
    let doctest = "'>>> import shop; shop.total([100])\\n100'\n";
    project.write("src/manual.py", doctest);
    project.commit("Run the doctests");
    add_discount(&project);
    expect(&project, &DECLARED, "blocked proven regression");
    let affected = [&DECLARED[..], &["--affected"]].concat();
    let report = expect(&project, &affected, "ready_with_gaps proven partial_suite");
    assert!(report.to_string().contains("--doctest-modules"));

    edit(&project, "tox.ini", " --doctest-modules", "");
    let report = expect(&project, &DECLARED, "inconclusive proven test_silenced");
    assert!(report.to_string().contains("stops running"));

    project.write("tox.ini", tox);
    edit(&project, "src/manual.py", "n100", "n90.0");
    expect(&project, &DECLARED, "ready proven");
}

#[test]
fn a_change_may_not_lower_the_coverage_that_it_must_reach() {
    let project = shop();
    project.write(".coveragerc", "[report]\nfail_under = 95\n");
    project.commit("Ask for coverage");
    add_discount(&project);
    project.write(".coveragerc", "[report]\nfail_under = 10\n");
    let report = expect(&project, &DECLARED, "inconclusive proven not_run");
    assert!(report.to_string().contains(".coveragerc:2"));

    project.write(".coveragerc", "[report]\nfail_under = 96\n");
    expect(&project, &DECLARED, "ready proven");
}

#[test]
fn a_change_may_not_make_the_test_command_always_pass() {
    let project = shop();
    project.write("Makefile", "test:\n\tpytest\n");
    project.commit("Add a Makefile");
    add_discount(&project);
    edit(&project, "Makefile", "pytest", "pytest || true");
    let report = expect(&project, &DECLARED, "inconclusive proven not_run");
    assert!(report.to_string().contains("Makefile:2"));
}

#[test]
fn an_edit_that_breaks_the_config_is_refused() {
    let project = shop();
    project.write(".shipmoor.yaml", "tests: {}\n");
    project.commit("Add a config");
    add_discount(&project);
    project.write(".shipmoor.yaml", "tests: [}\n");
    let run = project.shipmoor(&[&["claim-check", "--changed"], &DECLARED[..]].concat());
    assert_eq!(run.code, 2, "{run}");
    assert!(run.to_string().contains(".shipmoor.yaml is not valid"));
}

#[test]
fn a_variable_that_make_test_sets_is_set_for_the_suite() {
    let project = with_an_old_test("");
    project.write("Makefile", "test:\n\tSHOP_ENV=test pytest\n");
    project.write(
        "tests/test_env.py",
        "import os\ndef test_env():\n    assert os.environ['SHOP_ENV'] == 'test'\n",
    );
    expect(&project, &DECLARED, "ready proven");
}

#[test]
fn a_new_file_of_tests_that_the_suite_passes_over_is_a_gap() {
    let project = shop();
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\n");
    project.commit("Say where the tests are");
    add_discount(&project);
    project.write("src/test_big.py", "def test_big():\n    assert False\n");
    let report = expect(&project, &DECLARED, "ready_with_gaps proven partial_suite");
    assert!(report.to_string().contains("src/test_big.py"));
}

#[test]
fn a_new_test_that_is_filtered_out_or_turned_off_is_a_gap() {
    let project = discounted();
    let with_mark = |mark: &str| {
        let test = format!("import pytest\n@pytest.mark.{mark}\ndef test_huge():\n    assert 0\n");
        project.write("tests/test_discount.py", format!("{NEW_TEST}{test}"));
        let report = expect(&project, &DECLARED, "ready_with_gaps proven partial_suite");
        assert!(report.to_string().contains("the new test `test_huge`"));
    };
    with_mark("skip");
    project.write("pytest.ini", "[pytest]\naddopts = -m 'not slow'\n");
    with_mark("slow");
}

#[test]
fn a_test_may_be_renamed_with_the_limit_that_it_holds() {
    let project = discounted();
    let test = "import shop\ndef test_discount_from_100():\n    assert shop.total([100]) == 90\n";
    project.write("tests/test_discount.py", test);
    project.commit("Add a discount");
    edit(&project, "src/shop.py", ">= 100", ">= 200");
    let test = "import shop\ndef test_discount_from_200():\n    assert shop.total([199]) == 199\n    \
                assert shop.total([200]) == 180\n";
    project.write("tests/test_discount.py", test);
    let task = ["--intent", "Start the discount at 200"];
    expect(
        &project,
        &task,
        "ready_with_gaps supported expectation_changed",
    );
}
