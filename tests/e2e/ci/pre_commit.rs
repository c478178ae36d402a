//! The hooks, fetched from a git URL and run by the real `pre-commit`.

use std::path::PathBuf;

use super::{cargo_stand_in, installed, path_with};
use crate::support::{Project, Run, source, tool};

fn gates_what_is_staged(hook: &str, programs: fn(&Project) -> PathBuf) -> Project {
    let hooks = Project::new();
    hooks.write(
        ".pre-commit-hooks.yaml",
        hooks.read(source(".pre-commit-hooks.yaml")),
    );
    let revision = hooks.commit("Offer the hooks");
    let url = format!("file://{}", hooks.root().display());
    let config =
        format!("repos: [{{repo: '{url}', rev: '{revision}', hooks: [{{id: {hook}}}]}}]\n");
    let project = Project::with(&[
        (".pre-commit-config.yaml", &config),
        ("requirements.txt", "flask\n"),
    ]);
    let path = path_with(&programs(&project));
    let stage_and_run = |code| {
        project.write("pay.py", code);
        project.git(&["add", "pay.py"]);
        Run::of(
            project
                .program(tool("pre-commit"))
                .arg("run")
                .env("PATH", &path),
        )
    };
    stage_and_run("import no_such_package_anywhere\n")
        .exits(1)
        .prints("python.phantom_import");
    stage_and_run("import os\n").exits(0).prints("Passed");
    project
}

#[test]
fn the_hook_runs_an_installed_shipmoor() {
    gates_what_is_staged("shipmoor-scan-installed", installed);
}

#[test]
fn the_hook_runs_what_cargo_installs() {
    let project = gates_what_is_staged("shipmoor-scan", cargo_stand_in);
    assert!(
        project
            .read(project.outside("cargo.log"))
            .contains("--path .")
    );
}
