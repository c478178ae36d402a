//! States of the working copy and the machine that must not change a verdict unnoticed.

use std::os::unix::fs::symlink;

use super::{check, sh, shop};
use crate::support::{Project, Run};

fn printed_in_sandbox(project: &Project, script: &str) -> String {
    let run = project.shipmoor(&["sandbox", "run", "--", "sh", "-ec", script]);
    run.exits(0).stdout
}

#[test]
fn a_change_cannot_call_its_own_file_generated() {
    let marked = "# @generated\nimport no_such_package\n";
    let project = shop(&[("requirements.txt", "requests\n"), ("api/a.py", marked)]);
    project.write("api/b.py", marked);
    project.shipmoor(&["scan", "--changed"]).exits(0);
    project.write("extra.py", marked);
    project
        .shipmoor(&["scan", "--changed"])
        .exits(1)
        .prints("extra.py");
}

#[test]
fn a_file_that_looks_like_our_report_stays_if_the_change_uses_it() {
    let project = shop(&[]);
    for path in ["old.json", "samples/a.json", "tests/b.json"] {
        project.write(path, r#"{"payloadType": "application/vnd.in-toto+json"}"#);
    }
    project.write("load.py", "import glob\nglob.glob('samples/*')\n");
    let found = printed_in_sandbox(&project, "git ls-files '*.json'");
    assert_eq!(found, "samples/a.json\ntests/b.json\n");
}

#[test]
fn an_edit_inside_a_submodule_is_part_of_the_change() {
    let library = Project::with(&[("rate", "1")]);
    let project = shop(&[]);
    let source = library.root().display().to_string();
    project.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        &source,
        "lib",
    ]);
    project.commit("Add a library");
    project.write("lib/rate", "2");
    assert_eq!(printed_in_sandbox(&project, "cat lib/rate"), "2");
}

#[test]
fn conflict_markers_are_refused() {
    let project = shop(&[]);
    project.git(&["checkout", "-qb", "work"]);
    project.write("shop.py", "ours\n");
    project.commit("Ours");
    project.git(&["checkout", "-q", "main"]);
    project.write("shop.py", "theirs\n");
    project.commit("Theirs");
    sh(
        &project,
        "! git -c user.name=t -c user.email=t@example.invalid merge work",
    );
    project
        .shipmoor(&["claim-check", "--intent", "Merge"])
        .exits(2)
        .warns("shop.py has an unresolved merge conflict");
}

#[test]
fn a_ticket_beside_committed_work_does_not_take_its_place() {
    let project = shop(&[]);
    project.write("shop.py", "");
    project.commit("Empty the shop");
    project.write_all(&[
        ("ticket.md", "Empty the shop\n"),
        (".claude/settings.json", "{}"),
    ]);
    let plan = || project.shipmoor(&["claim-check", "--plan", "--intent-file", "ticket.md"]);
    plan().exits(0).prints("commit ");

    project.write("guide.md", "");
    plan().exits(0).prints("the working copy");
}

#[test]
fn a_merge_with_gits_own_message_claims_what_its_commits_do() {
    let project = shop(&[]);
    project.git(&["checkout", "-qb", "work"]);
    for (path, subject) in [
        ("discount.py", "Add discounts"),
        ("refund.py", "Add refunds"),
    ] {
        project.write(path, "");
        project.commit(subject);
    }
    project.git(&["checkout", "-q", "main"]);
    project.git(&["merge", "-q", "--no-ff", "--no-edit", "work"]);
    let plan = project.shipmoor(&["claim-check", "--plan"]).exits(0);
    plan.prints("c1: Add discounts").prints("c2: Add refunds");
}

#[test]
fn a_branch_is_compared_with_the_one_that_it_left_whatever_its_name() {
    for name in ["develop", "production"] {
        let project = shop(&[]);
        project.git(&["branch", "-m", name]);
        project.git(&["checkout", "-qb", "work"]);
        project.write("shop.py", "");
        project.commit("Empty the shop");
        project.write("README", "");
        project.commit("Add a readme");
        let plan = project.shipmoor(&["claim-check", "--plan", "--intent", "Tidy"]);
        plan.exits(0).prints(&format!("since {name}"));
    }
}

#[test]
fn autocrlf_converts_the_files_that_git_converted() {
    let project = shop(&[("checked-out", "a\n"), ("written", "a\n")]);
    sh(
        &project,
        "git config core.autocrlf true; rm checked-out; git checkout -q checked-out",
    );
    assert_eq!(
        printed_in_sandbox(&project, "cat checked-out written"),
        "a\r\na\n"
    );
}

#[test]
fn a_kept_file_outside_the_repository_is_an_input_of_the_run_cache() {
    let project = Project::with(&[("word", "old")]);
    let rate = project.write(project.outside("data/rate"), "90");
    let config = format!("sandbox: {{keep: [{}]}}", project.outside("data").display());
    project.write(".shipmoor.yaml", config);
    project.commit("Keep the data");
    project.write("word", "new");
    let command = format!("grep new word && grep 90 {}", rate.display());
    check(&project, &["--check", &command]).gives(0, &[]);
    project.write(&rate, "80");
    check(&project, &["--check", &command]).gives(1, &[]);
}

#[test]
fn a_hidden_settings_file_is_named_when_the_error_names_only_its_key() {
    let conftest =
        "import glob\ndict(open(f).read().split('=') for f in glob.glob('.e*'))['MODE']\n";
    let project = shop(&[("conftest.py", conftest)]);
    project.write_all(&[(".env", "MODE=test\n"), ("notes.md", "")]);
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("sandbox.keep: [.env]");
}

#[test]
fn a_pyenv_version_may_be_a_link_to_an_install_elsewhere() {
    let project = shop(&[]);
    let pyenv = project.home().join(".pyenv");
    project.write_script(
        project.home().join("built/bin/python"),
        "#!/bin/sh\necho linked\n",
    );
    let shim = format!(
        "#!/bin/sh\nexec {}/versions/3.99/bin/python\n",
        pyenv.display()
    );
    let shim = project.write_script(pyenv.join("shims/python"), &shim);
    std::fs::create_dir(pyenv.join("versions")).unwrap();
    symlink(project.home().join("built"), pyenv.join("versions/3.99")).unwrap();
    let path = format!("{}:/usr/bin:/bin", shim.parent().unwrap().display());
    Run::of(
        project
            .command(&["sandbox", "run", "--", "python"])
            .env("PATH", path),
    )
    .exits(0)
    .prints("linked");
}
