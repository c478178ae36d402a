//! Generated files match the program. `SHIPMOOR_REGENERATE=1 cargo test --test e2e generate::` rewrites them.

use std::{env, fs};

use serde_json::Value;

use crate::support::{Project, Run, schema_faults, source};

fn generated(args: &[&str]) -> Run {
    Project::without_git()
        .shipmoor(&[&["generate"], args].concat())
        .exits(0)
}

fn assert_current(path: &str, args: &[&str]) {
    let wanted = generated(args).stdout;
    if env::var_os("SHIPMOOR_REGENERATE").is_some() {
        fs::write(source(path), &wanted).unwrap();
    }
    let is_current = fs::read_to_string(source(path)).is_ok_and(|found| found == wanted);
    assert!(
        is_current,
        "{path} is out of date; run `SHIPMOOR_REGENERATE=1 cargo test --test e2e generate::`"
    );
}

fn faults(format: &str, document: &Value) -> Vec<String> {
    schema_faults(&generated(&["schema", format]).json(), document)
}

#[test]
fn the_reference_is_current() {
    assert_current("docs/reference.md", &["reference"]);
}

#[test]
fn every_flag_and_key_is_explained() {
    let page = generated(&["reference"])
        .prints("| `thresholds.fail_on` |")
        .prints("| `criteria[].checks[].test` |");
    let bare: Vec<_> = page
        .stdout
        .lines()
        .filter(|row| row.contains("|  "))
        .collect();
    assert_eq!(bare, [""; 0]);
}

#[test]
fn the_schemas_are_current() {
    for format in ["config", "acceptance", "claim-check", "scan"] {
        assert_current(&format!("schemas/{format}.json"), &["schema", format]);
    }
}

#[test]
fn real_reports_fit_their_schemas() {
    let project = Project::with(&[("a.py", ""), ("requirements.txt", "flask\n")]);
    project.write("a.py", "import no_such_package_anywhere\n");
    for args in [
        &["scan", "--json"][..],
        &["claim-check", "--json", "--intent", "Import it"],
    ] {
        let mut report = project.shipmoor(args).exits(1).json();
        assert_eq!(faults(args[0], &report), [""; 0]);
        report["schema_version"] = "other".into();
        assert_eq!(faults(args[0], &report).len(), 1);
    }
}

#[test]
fn the_schemas_take_what_users_write_and_catch_a_typo() {
    let acceptance = fs::read_to_string(source("claim/fixtures/acceptance-v1.yaml")).unwrap();
    let config = "thresholds: {fail_on: low}\nsandbox: {env: [A], forward: [5432]}\n\
                  tests: {suites: [{name: all, runner: command, command: make test}]}\n";
    for (format, text, key) in [
        ("acceptance", acceptance.as_str(), "checks"),
        ("config", config, "fail_on"),
    ] {
        let parsed = |text: &str| shipmoor_core::text::parse_yaml(format, text).unwrap();
        assert_eq!(faults(format, &parsed(text)), [""; 0]);
        assert_ne!(faults(format, &parsed(&text.replace(key, "typo"))), [""; 0]);
    }
}

#[test]
fn bash_completes_a_flag() {
    let script = generated(&["completions", "bash"]).stdout
        + "COMP_WORDS=(shipmoor claim-check --intent-p) COMP_CWORD=2\n\
           _shipmoor shipmoor --intent-p claim-check; echo \"${COMPREPLY[@]}\"\n";
    Run::with_input(
        &mut Project::without_git().program("bash"),
        script.as_bytes(),
    )
    .prints("--intent-prompt");
    generated(&["completions", "zsh"]).prints("--intent-prompt");
    generated(&["completions", "fish"]).prints("intent-prompt");
}

#[test]
fn each_command_gets_a_man_page() {
    let project = Project::without_git();
    project.shipmoor(&["generate", "man", "man/man1"]).exits(0);
    assert!(
        project
            .read("man/man1/shipmoor.1")
            .contains("shipmoor\\-verify(1)")
    );
    assert!(
        project
            .read("man/man1/shipmoor-ci-comment.1")
            .contains("\\-\\-review\\-comments")
    );
}
