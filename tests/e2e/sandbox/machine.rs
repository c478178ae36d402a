//! Choosing a tier by probing, and what `doctor` says of it. bubblewrap stands in for a container.

use std::process::Command;

use serde_json::json;

use super::{NOBODY, Setting};
use crate::support::{Run, SHIPMOOR, tool};

/// Shipmoor in a mount namespace that `options` have changed.
fn contained(at: &Setting, options: &[&str], args: &[&str]) -> Command {
    let mut command = at.program(tool("bwrap"));
    command
        .args(["--unshare-user", "--dev-bind", "/", "/"])
        .args(options)
        .arg(SHIPMOOR)
        .args(args);
    command
}

#[test]
fn doctor_reports_the_tier_and_the_projects_own_runners() {
    let at = Setting::new(&[], "overlay", false);
    let jest = at.write_script("node_modules/.bin/jest", "#!/bin/sh\ntouch ran\n");
    let report = at.project.shipmoor(&["doctor", "--json"]).exits(0).json();
    assert_eq!(
        (&report["schema_version"], &report["tier"]),
        (&json!("shipmoor.doctor.v1"), &json!("overlay"))
    );
    assert!(
        report["runners"]
            .as_array()
            .unwrap()
            .contains(&json!({"name": "jest", "found": true, "path": jest}))
    );
    Run::of(at.command(&["doctor"]).env("PATH", ""))
        .exits(0)
        .prints("overlay")
        .prints("no agent was found");
    assert!(!at.root().join("ran").exists());
}

#[test]
fn without_namespaces_the_tier_is_landlock_and_a_forced_one_runs_nothing() {
    let at = Setting::new(&[("a", "content")], "landlock", false);
    let run = |args: &[&str]| Run::of(&mut contained(&at, &["--disable-userns"], args));
    run(&["sandbox", "run", "--", "cat", "a"])
        .exits(0)
        .prints("content")
        .warns("the bind tier does not work here");
    run(&["sandbox", "run", "--sandbox", "bind", "--", "cat", "a"])
        .exits(125)
        .warns("no sandbox works here");
    let report = run(&["doctor", "--json"]).exits(0).json();
    assert_eq!(report["tier"], "landlock");
    assert!(
        report["shortfalls"][0]["problem"]
            .as_str()
            .unwrap()
            .starts_with("no namespaces")
    );
}

#[test]
fn a_volume_inside_the_repository_drops_the_tier_to_bind() {
    let at = Setting::new(&[], "bind", false);
    at.write(at.outside("volume/left/index.js"), "package");
    let [volume, inside] = [at.outside("volume"), at.root().join("node_modules")]
        .map(|path| path.display().to_string());
    let args = ["sandbox", "run", "--", "cat", "node_modules/left/index.js"];
    let run = Run::of(&mut contained(
        &at,
        &["--cap-add", "ALL", "--bind", &volume, &inside],
        &args,
    ));
    let run = run
        .exits(0)
        .prints("package")
        .warns("the overlay tier does not work here");
    assert!(!run.stderr.contains("bind tier"), "{run}");

    // So do another user's files, which only root can make here.
    let package = at.write("node_modules/left/index.js", "package");
    if std::os::unix::fs::chown(at.root().join("node_modules"), Some(NOBODY), Some(NOBODY)).is_ok()
    {
        at.project
            .shipmoor(&[
                "sandbox",
                "run",
                "--",
                "mv",
                package.to_str().unwrap(),
                "node_modules",
            ])
            .exits(0)
            .warns("node_modules belongs to another user");
    }
}
