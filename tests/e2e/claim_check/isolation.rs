//! The revision named is the one tested, and the repository is left as it was.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, thread, time};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;
use crate::support::Run;

const TIERS: [&str; 3] = ["overlay", "bind", "landlock"];

/// Commits `good` and then `bad` on the same base, and checks each with the other in the working copy.
fn each_revision_is_its_own(
    project: &Project,
    path: &str,
    [good, bad]: [&str; 2],
    test: &str,
    warm: impl Fn(),
) {
    project.write(path, good);
    let good_commit = project.commit("Good");
    project.git(&["reset", "-q", "--soft", "HEAD~"]);
    project.write(path, bad);
    let bad_commit = project.commit("Bad");
    for (commit, live, code) in [(good_commit, bad, 0), (bad_commit, good, 1)] {
        project.write(path, live);
        warm();
        for tier in TIERS {
            let check = [
                "claim-check",
                "--commit",
                &commit,
                "--sandbox",
                tier,
                TASK[0],
                TASK[1],
                "--test",
                test,
            ];
            project.shipmoor(&check).exits(code).prints(tier);
        }
    }
}

#[test]
fn an_editable_install_leads_to_the_revision() {
    let project = discounted();
    let python = |arguments: &[&str]| {
        Run::of(project.program("python3").args(arguments))
            .exits(0)
            .stdout
    };
    python(&["-m", "venv", "--without-pip", ".venv"]);
    let packages = python(&["-c", "import site; print(site.getsitepackages()[0])"]);
    let own = Path::new(packages.trim())
        .iter()
        .rev()
        .take(3)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect::<PathBuf>();
    project.write(
        Path::new(".venv").join(own).join("shop.pth"),
        format!("{packages}{}/src\n", project.root().display()),
    );
    let good = project.read("src/shop.py");
    let warm = || {
        drop(
            Run::of(
                project
                    .program(".venv/bin/python")
                    .args(["-c", "import shop"]),
            )
            .exits(0),
        )
    };
    each_revision_is_its_own(
        &project,
        "src/shop.py",
        [&good, &good.replace("0.9", "0.8")],
        DECLARED[3],
        warm,
    );
}

#[test]
fn a_warm_target_folder_never_answers_for_the_revision() {
    let code = |value: u32| format!("pub fn total() -> u32 {{ {value} }}\n");
    let project = Project::with(&[
        (
            "Cargo.toml",
            "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
        ),
        (".gitignore", "/target\nCargo.lock\n"),
        ("src/lib.rs", &code(10)),
    ]);
    project.write(
        "tests/total.rs",
        "#[test]\nfn discount() { assert_eq!(shop::total(), 90) }\n",
    );
    let warm = || drop(Run::of(project.program("cargo").args(["test", "--no-run"])).exits(0));
    each_revision_is_its_own(
        &project,
        "src/lib.rs",
        [&code(90), &code(80)],
        "discount",
        warm,
    );
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| match fs::read(&path) {
            Ok(bytes) => BTreeMap::from([(path, bytes)]),
            Err(_) => contents(&path)
                .into_iter()
                .chain([(path, Vec::new())])
                .collect(),
        })
        .collect()
}

#[test]
fn the_repository_is_untouched_however_a_check_ends() {
    let project = discounted();
    project.git(&["add", "src"]);
    let vandal = "import os, shutil, time\n\ndef test_vandal():\n    open('README.md', 'w').write('gone')\n    \
                  shutil.rmtree('.git', ignore_errors=True)\n    time.sleep(1)\n";
    project.write("tests/test_vandal.py", vandal);
    let before = contents(&project.root());
    let check = [&["claim-check", "--no-cache"], &DECLARED[..]].concat();
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        // A shell starts its background jobs, and so perhaps this test, with SIGINT ignored.
        let mut command = project.program("env");
        command
            .args(["--default-signal=INT", crate::support::SHIPMOOR])
            .args(&check);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().contains("running")));
        thread::sleep(time::Duration::from_millis(700));
        kill(Pid::from_raw(child.id().try_into().unwrap()), signal).unwrap();
        assert!(!child.wait().unwrap().success());
        assert_eq!(contents(&project.root()), before, "{signal}");
    }
    project.shipmoor(&check).exits(0);
    assert_eq!(contents(&project.root()), before);
}
