//! What a check says when it cannot be made.

use super::*;
use crate::support::Run;

#[track_caller]
fn refuses(project: &Project, arguments: &[&str], cause: &str) {
    let run = project
        .shipmoor(&[&["claim-check"], arguments].concat())
        .exits(2)
        .warns(cause)
        .warns("fix: ");
    assert!(
        run.stdout.is_empty() && run.stderr.matches("error:").count() == 1,
        "{run}"
    );
}

#[test]
fn a_shallow_clone_names_the_fetch() {
    let (origin, clone) = (discounted(), Project::without_git());
    origin.commit("Give large orders a discount");
    clone.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", origin.root().display()),
        ".",
    ]);
    refuses(&clone, &["--commit", "HEAD"], "git fetch");
}

#[test]
fn with_no_tests_nothing_passes_under_any_flag() {
    let project = Project::with(&[("shop.py", SHOP)]);
    project.write("shop.py", SHOP.replace("title", "upper"));
    let check = project.shipmoor(&[
        "claim-check",
        "--intent",
        "refactor: tidy",
        "--fail-on",
        "blocked",
    ]);
    check
        .exits(4)
        .prints("no tests were found")
        .prints("shipmoor init");
}

#[test]
fn a_missing_runner_or_package_is_not_a_block() {
    let project = discounted();
    Run::of(
        project
            .program("python3")
            .args(["-m", "venv", "--without-pip", ".venv"]),
    )
    .exits(0);
    project
        .shipmoor(&[&["claim-check"], &DECLARED[..]].concat())
        .exits(4)
        .prints("pip install pytest");

    let project = discounted();
    edit(
        &project,
        "pyproject.toml",
        "'pluggy>=1.0'",
        "'not-installed-here'",
    );
    project.write(
        "src/shop.py",
        format!("import not_installed_here\n{}", project.read("src/shop.py")),
    );
    project
        .shipmoor(&[&["claim-check"], &DECLARED[..]].concat())
        .exits(4)
        .prints("`not_installed_here` is not installed");
}

#[test]
fn a_failure_that_the_sandbox_caused_names_the_key_that_fixes_it() {
    let project = discounted();
    project.write(".gitignore", "rates.csv\n");
    project.write("rates.csv", "1\n");
    project.write(
        "tests/test_rates.py",
        "def test_rates():\n    assert open('rates.csv').read()\n",
    );
    let report = expect(&project, &DECLARED, "inconclusive proven not_run");
    assert!(
        report["fix_packet"][0]["next"]
            .as_str()
            .unwrap()
            .contains("sandbox.keep: [rates.csv]")
    );

    project.write(".gitignore", "*_pb2.py\n");
    project.write("src/rates_pb2.py", "");
    project.write("tests/test_rates.py", "from src import rates_pb2\n");
    let report = expect(&project, &DECLARED, "inconclusive proven not_run");
    assert!(report.to_string().contains("keep: [src/rates_pb2.py]"));
}
