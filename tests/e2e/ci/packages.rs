//! The wheel and the npm packages, made from the binary under test and installed outside the checkout.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::job::Job;
use super::path_with;
use crate::runners::outline;
use crate::support::{Project, Run, SHIPMOOR, source, tool};

const BUILD: &str = "ci/packages/build.py";

/// A debug build is large, so one test packages it once and tries every way to install.
#[test]
fn each_package_installs_and_runs_a_check() {
    let project = Project::with(&[
        ("pytest.ini", "[pytest]\n"),
        ("shop.py", "def total(price):\n    return price\n"),
    ]);
    project.write("shop.py", "def total(price):\n    return price - 10\n");
    project.write(
        "test_shop.py",
        "import shop\n\ndef test_discount():\n    assert shop.total(100) == 90\n",
    );
    // Stripped as a release is. The last test in this file covers compression.
    let binary = project.outside("stripped");
    Run::of(
        project
            .program(tool("strip"))
            .arg(SHIPMOOR)
            .arg("-o")
            .arg(&binary),
    )
    .exits(0);
    let mut build = project.program(source(BUILD));
    build.arg(binary).arg(project.outside("dist"));
    let built = Run::of(build.args(["--level", "0"])).exits(0);
    let [wheel, npm_binary, npm_launcher] = built.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{built}");
    };

    proves_the_change(project.program(install_with_pip(&project, wheel)));
    // uvx puts a Python without pytest first on PATH.
    let mut uvx = project.program(tool("uvx"));
    uvx.args(["--offline", "--from", wheel, "shipmoor"]);
    proves_the_change(uvx);
    let launcher = install_with_npm(&project, &[npm_launcher, npm_binary]);
    proves_the_change(project.program(&launcher));
    Run::of(project.program(&launcher).arg("no-such-command")).exits(2);
    the_action_takes(&project, wheel);
}

fn install_with_pip(project: &Project, wheel: &str) -> PathBuf {
    let target = project.outside("pip");
    let mut pip = project.program(tool("pip"));
    pip.args(["install", "--no-index", wheel, "--target"]);
    Run::of(pip.arg(&target)).exits(0);
    target.join("bin/shipmoor")
}

fn install_with_npm(project: &Project, packages: &[&str]) -> PathBuf {
    let prefix = project.outside("npm");
    let mut npm = project.program(tool("npm"));
    npm.args(["install", "--offline", "--ignore-scripts", "--prefix"]);
    Run::of(npm.arg(&prefix).args(packages)).exits(0);
    let command = prefix.join("node_modules/.bin/shipmoor");
    assert!(command.canonicalize().unwrap().ends_with("bin/shipmoor.js"));
    command
}

fn proves_the_change(mut check: Command) {
    check.args([
        "claim-check",
        "--json",
        "--no-cache",
        "--intent",
        "Give a discount",
    ]);
    let run = Run::of(check.args(["--test", "test_shop.py::test_discount"])).exits(0);
    assert_eq!(outline(&run.json()), "ready proven");
}

fn the_action_takes(project: &Project, wheel: &str) {
    let digest = Run::of(project.program("sha256sum").arg(wheel)).stdout;
    let job = |digest: &str| {
        let inputs = json!({"run": "build", "wheel": wheel, "wheel-sha256": digest});
        let mut job = Job::new(project, "push", json!({}), inputs);
        job.path = path_with(&project.outside("nothing"));
        job
    };
    job(&"0".repeat(64)).run().exits(2).prints("wheel-sha256");

    let mut job = job(&digest[..64]);
    job.run().exits(0);
    let mut next_step = project.program("sh");
    next_step.args(["-c", "shipmoor --version"]);
    Run::of(next_step.env("PATH", &job.path))
        .exits(0)
        .prints(env!("CARGO_PKG_VERSION"));
}

/// The start of an ELF file with one program header, of the type `segment`.
fn elf(machine: u8, segment: u8) -> Vec<u8> {
    let mut bytes = vec![0; 120];
    bytes[..6].copy_from_slice(b"\x7fELF\x02\x01");
    bytes[18] = machine;
    bytes[32] = 64; // where the program headers start
    bytes[54] = 56; // the size of one
    bytes[56] = 1; // their number
    bytes[64] = segment;
    bytes
}

#[test]
fn a_package_is_named_for_the_machines_that_can_run_it() {
    let (x86_64, arm64) = (62, 183);
    let (code, interpreter) = (1, 3);
    let project = Project::without_git();
    let build = |binary: &[u8]| {
        let mut command = project.program(source(BUILD));
        Run::of(command.arg(project.write("binary", binary)).arg("dist"))
    };
    build(&elf(arm64, code))
        .prints("-manylinux_2_17_aarch64.musllinux_1_1_aarch64.whl")
        .prints("shipmoor-linux-arm64-");
    build(&elf(x86_64, interpreter))
        .prints("-linux_x86_64.whl")
        .prints("shipmoor-linux-x64-");
    build(b"#!/bin/sh\n").exits(1).warns("not a Linux program");
}

#[test]
fn by_default_a_package_is_compressed_and_gives_the_binary_back() {
    let project = Project::without_git();
    let mut binary = elf(62, 3);
    binary.resize(1 << 20, 7);
    project.write("binary", &binary);
    let built = Run::of(project.program(source(BUILD)).args(["binary", "dist"])).exits(0);
    let [wheel, npm_binary, _] = built.stdout.lines().collect::<Vec<_>>()[..] else {
        panic!("{built}");
    };
    for package in [wheel, npm_binary] {
        assert!(project.root().join(package).metadata().unwrap().len() < 1 << 16);
    }
    let unzip = ["-m", "zipfile", "--extract", wheel, "."];
    Run::of(project.program("python3").args(unzip)).exits(0);
    Run::of(project.program("tar").args(["-xzf", npm_binary])).exits(0);
    let in_wheel = concat!(
        "shipmoor-",
        env!("CARGO_PKG_VERSION"),
        ".data/scripts/shipmoor"
    );
    for unpacked in [in_wheel, "package/bin/shipmoor"] {
        assert!(std::fs::read(project.root().join(unpacked)).unwrap() == binary);
    }
}
