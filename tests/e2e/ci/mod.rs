//! What users put in their CI, run with the real tools against local stand-ins for the hosted services.

mod check;
mod comment;
mod job;
mod packages;
mod pre_commit;
mod shards;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Project, Run, SHIPMOOR, source, tool};

const WORKFLOWS: [&str; 4] = [
    "ci/github/workflows/shipmoor-sharded.yml",
    "ci/github/workflows/shipmoor-build.yml",
    "ci/github/workflows/shipmoor.yml",
    "ci/github/workflows/shipmoor-comment.yml",
];

fn yaml(path: &str) -> Value {
    shipmoor_core::text::parse_yaml(path, &fs::read_to_string(source(path)).unwrap()).unwrap()
}

fn path_with(folder: &Path) -> OsString {
    let rest = env::var_os("PATH").unwrap();
    // A copy that the developer has installed must not answer for the one under test.
    let rest = env::split_paths(&rest).filter(|folder| !folder.join("shipmoor").exists());
    env::join_paths([folder.to_owned()].into_iter().chain(rest)).unwrap()
}

/// A folder that holds only the binary under test.
fn installed(project: &Project) -> PathBuf {
    let folder = project.outside("bin");
    fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(SHIPMOOR, folder.join("shipmoor")).ok();
    folder
}

/// An agent that has one comment, with a suggestion, on the line `rate = 1`.
fn reviewer() -> String {
    let comment =
        json!({"content": "Too low", "existing_code": "rate = 1", "suggestion_code": "rate = 2"});
    let calls = [
        ("code_comment", json!({"comments": [comment]})),
        ("task_done", json!({})),
    ]
    .map(
        |(name, arguments)| json!({"function": {"name": name, "arguments": arguments.to_string()}}),
    );
    let answer = json!({"choices": [{"message": {"content": "", "tool_calls": calls}}]});
    shipmoor_core::escape::shell_command(&["printf", "%s", &answer.to_string()])
}

/// A `cargo` whose `install` hands over the binary under test, sparing minutes of a release build. It leaves
/// its folder and its arguments in `cargo.log`.
fn cargo_stand_in(project: &Project) -> PathBuf {
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = install ] || exit 0\necho \"$PWD $*\" >'{}'\n\
         while [ \"$1\" != --root ]; do shift; done\nmkdir -p \"$2/bin\" && ln -s '{SHIPMOOR}' \"$2/bin/shipmoor\"\n",
        project.outside("cargo.log").display()
    );
    project.write_script(project.outside("stand-in/cargo"), &script);
    project.outside("stand-in")
}

#[test]
fn the_linters_pass_the_workflows_and_the_action() {
    let project = Project::without_git();
    let own = [".github/workflows/ci.yml", ".github/workflows/release.yml"];
    let workflows: Vec<_> = WORKFLOWS.into_iter().chain(own).map(source).collect();
    Run::of(project.program(tool("actionlint")).args(&workflows)).exits(0);
    let mut zizmor = project.program(tool("zizmor"));
    zizmor.args(["--offline", "--strict-collection", "--persona", "pedantic"]);
    Run::of(zizmor.args(&workflows).arg(source("action.yml"))).exits(0);
}

#[test]
fn no_job_both_holds_the_code_and_can_write() {
    let inputs = &yaml("action.yml")["inputs"];
    for workflow in WORKFLOWS.map(yaml) {
        for (name, job) in workflow["jobs"].as_object().unwrap() {
            let uses = |step: &Value, action| step["uses"].as_str().unwrap().starts_with(action);
            let steps = job["steps"].as_array().unwrap();
            let checks_out = steps.iter().any(|step| uses(step, "actions/checkout@"));
            let writes = job["permissions"]
                .as_object()
                .unwrap()
                .values()
                .any(|level| level == "write");
            assert!(!(checks_out && writes), "{name}");
            for step in steps.iter().filter(|step| uses(step, "OWNER/shipmoor@")) {
                assert!(
                    step["with"]
                        .as_object()
                        .unwrap()
                        .keys()
                        .all(|key| inputs.get(key).is_some()),
                    "{name}"
                );
            }
        }
    }
}
