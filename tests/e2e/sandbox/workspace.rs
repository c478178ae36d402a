//! What the floor does with a workspace: several runs, resets between trees, and a seeded build.
//!
//! The library reads HOME and the cache's place from the environment, so each test runs itself again in a child
//! process that has a throwaway HOME.

use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, thread};

use shipmoor_core::change::{Change, Selection};
use shipmoor_core::config::SandboxConfig;
use shipmoor_sandbox::{End, Job, Launcher, Options, Sandbox, Tier, Workspace};

use super::toolchains::CRATE;
use super::{Setting, files_in, on_each_tier, wait_until};
use crate::support::{Run, SHIPMOOR};

/// Calls `prepare` on each tier, and then `test` in the child, with the last commit as the change.
fn in_child(
    files: &[(&str, &str)],
    prepare: impl Fn(&Setting),
    test: impl Fn(&dyn Fn() -> Sandbox, &Change),
) {
    if env::var_os("TEST_TIER").is_none() {
        return on_each_tier(files, |at| {
            prepare(at);
            let mut child = at.program(env::current_exe().unwrap());
            child
                .args(["--exact", thread::current().name().unwrap()])
                .env("TEST_TIER", at.tier);
            Run::of(&mut child).exits(0).prints("1 passed");
        });
    }
    let change = Selection::Commit("HEAD".into())
        .resolve(Some(Path::new(".")), &[])
        .unwrap();
    test(
        &|| {
            open_with(
                &Launcher::new(SHIPMOOR.into()),
                &change,
                &SandboxConfig::default(),
            )
        },
        &change,
    );
}

fn open_with(launcher: &Launcher, change: &Change, config: &SandboxConfig) -> Sandbox {
    let options = Options {
        tier: env::var("TEST_TIER").unwrap().parse().ok(),
        clean: false,
    };
    Sandbox::open(launcher, change, config, options).unwrap()
}

#[track_caller]
fn sh(workspace: &Workspace, script: &str) -> String {
    let outcome = workspace.run(&Job::new(["sh", "-ec", script]));
    assert_eq!(outcome.end, End::Exited(0), "{}", outcome.output);
    outcome.output
}

fn commit_another_word(at: &Setting) {
    at.write("src/word", "head");
    at.commit("Change the word");
}

#[test]
fn a_reset_keeps_the_build_and_never_lets_it_go_stale() {
    in_child(CRATE, commit_another_word, |open, change| {
        let mut workspace = open().workspace(change.head_tree).unwrap();
        sh(
            &workspace,
            "printf edit > src/word; cargo build; rm -r src; touch stray ~/stray",
        );
        assert_eq!(sh(&workspace, "ls stray; target/debug/word"), "stray\nedit");
        workspace.reset(change.head_tree).unwrap();
        assert_eq!(
            sh(
                &workspace,
                "test ! -e stray -a ! -e ~/stray; target/debug/word; cargo run -q"
            ),
            "edithead"
        );
        sh(
            &workspace,
            "printf edit > src/word; cargo build; rm -r src; mkdir src",
        );
        workspace.reset(change.head_tree).unwrap();
        assert_eq!(sh(&workspace, "cargo run -q"), "head");
        workspace.reset(change.head_tree).unwrap();
        assert!(!sh(&workspace, "cargo build").contains("Compiling"));
        workspace.reset(change.base_tree).unwrap();
        assert_eq!(sh(&workspace, "cargo run -q; git status --short"), "good");
    });
}

#[test]
fn a_build_of_base_seeds_head_and_nothing_of_heads_is_kept() {
    let files = [CRATE, &[("go.mod", "module example.invalid/word\n")]].concat();
    in_child(&files, commit_another_word, |open, change| {
        let script = "cargo build; echo base > $(go env GOCACHE)/entry";
        let build =
            |base: &Workspace| base.run(&Job::new(["sh", "-c", script])).end == End::Exited(0);
        // An editor has been at work, which leaves nothing to test with.
        Run::of(Command::new("cargo").arg("check")).exits(0);
        open().warm_up(build).unwrap();
        let seeded = files_in(&change.repo.cache_dir().join("seeds"));
        fs::write(
            seeded
                .iter()
                .find(|path| path.ends_with("debug/word"))
                .unwrap(),
            "damaged",
        )
        .unwrap();
        assert!(open().is_cold());
        open().warm_up(build).unwrap();
        let sandbox = open();
        assert!(!sandbox.is_cold());
        for _ in 0..2 {
            let head = sandbox.workspace(change.head_tree).unwrap();
            let script =
                "target/debug/word; cargo run -q; cat $GOCACHE/entry; echo head > $GOCACHE/entry";
            assert_eq!(sh(&head, script), "goodheadbase\n");
        }
    });
}

#[test]
fn what_the_user_builds_meanwhile_is_never_tested_in_the_revisions_place() {
    let build = || drop(Run::of(Command::new("cargo").arg("build")).exits(0));
    in_child(
        CRATE,
        |_| {},
        |open, change| {
            build();
            let sandbox = open();
            let mut workspace = sandbox.workspace(change.head_tree).unwrap();
            fs::write("src/word", "live").unwrap();
            build();
            let outcome = workspace.run(&Job::new(["cargo", "run", "-q"]));
            if sandbox.description().tier == Tier::Overlay {
                assert!(
                    matches!(&outcome.end, End::SetupFailed(why) if why.contains("rebuilt")),
                    "{outcome:?}"
                );
            } else {
                assert_eq!(outcome.output, "good");
            }
            workspace.reset(change.head_tree).unwrap();
            assert_eq!(sh(&workspace, "cargo run -q"), "good");
        },
    );
}

#[test]
fn two_trees_run_at_once_from_threads_and_each_can_be_cancelled() {
    let prepare = |at: &Setting| {
        at.write("node_modules/left/index.js", "");
        at.write("src/word", "head");
        at.git(&["commit", "-qam", "Change the word"]);
    };
    in_child(&[("src/word", "good")], prepare, |open, change| {
        let sandbox = open();
        let trees = [(change.base_tree, "good"), (change.head_tree, "head")];
        let workspaces = thread::scope(|scope| {
            let sandbox = &sandbox;
            trees
                .map(|(tree, _)| scope.spawn(move || sandbox.workspace(tree).unwrap()))
                .map(|made| made.join().unwrap())
        });
        let cancel = AtomicBool::new(false);
        thread::scope(|scope| {
            for (workspace, (_, word)) in workspaces.iter().zip(trees) {
                let script = format!(
                    "cat src/word >> node_modules/left/index.js; touch {:?}/up; sleep 99",
                    workspace.scratch()
                );
                let cancel = &cancel;
                scope.spawn(move || {
                    assert_eq!(
                        workspace
                            .run_until(&Job::new(["sh", "-c", &script]), cancel)
                            .end,
                        End::Cancelled
                    );
                    assert_eq!(sh(workspace, "cat node_modules/left/index.js"), word);
                });
            }
            wait_until("both run", || {
                workspaces
                    .iter()
                    .all(|workspace| workspace.open_scratch("up").is_ok())
            });
            cancel.store(true, Ordering::Relaxed);
        });
    });
}

#[test]
fn a_key_is_out_of_reach_even_in_a_folder_that_is_let_in() {
    const FOLDERS: [&str; 4] = [
        "data",
        "node_modules/left",
        "../shown",
        "../linked/node_modules/right",
    ];
    let prepare = |at: &Setting| {
        for folder in FOLDERS {
            at.write_all(&[
                (&format!("{folder}/key"), "canary"),
                (&format!("{folder}/index.js"), "+"),
            ]);
        }
        at.write_all(&[("key", "canary"), ("kept.pem", "canary")]);
        std::os::unix::fs::symlink(
            at.outside("linked/node_modules"),
            at.root().join("sub/node_modules"),
        )
        .unwrap();
    };
    in_child(
        &[(".gitignore", "data\n*.pem\n"), ("sub/a", "")],
        prepare,
        |_, change| {
            let folders =
                FOLDERS.map(|folder| fs::canonicalize(folder).unwrap().display().to_string());
            let keys = folders
                .iter()
                .map(|folder| format!("{folder}/key"))
                .chain(["key".into(), "kept.pem".into()]);
            let config = SandboxConfig {
                keep: vec!["data".into(), "*.pem".into(), folders[2].clone()],
                ..Default::default()
            };
            let script = format!(
                "exec 2>&-; cat key kept.pem {}/* || true",
                folders.join("/* ")
            );
            let read = |launcher| {
                sh(
                    &open_with(&launcher, change, &config)
                        .workspace(change.head_tree)
                        .unwrap(),
                    &script,
                )
            };
            assert_eq!(
                read(Launcher::new(SHIPMOOR.into()))
                    .matches("canary")
                    .count(),
                5
            );
            assert_eq!(
                read(Launcher::new(SHIPMOOR.into()).hiding(keys.map(Into::into))),
                "++++"
            );
        },
    );
}

#[test]
fn reports_come_only_from_real_files_in_the_scratch_folder() {
    in_child(
        &[],
        |_| {},
        |open, change| {
            let workspace = open().workspace(change.head_tree).unwrap();
            let canary = env::home_dir().unwrap().join("canary");
            fs::write(&canary, "canary").unwrap();
            let (scratch, home) = (workspace.scratch(), canary.with_file_name(""));
            sh(
                &workspace,
                &format!(
                    "cd {scratch:?}; ln -s {canary:?} link; ln -s {home:?} folder; mkfifo pipe"
                ),
            );
            for planted in ["link", "folder/canary", "pipe", "../scratch/link"] {
                assert!(workspace.open_scratch(planted).is_err(), "{planted}");
            }
            let job = Job {
                stdout: Some("link".into()),
                ..Job::new(["sh", "-c", "echo out; echo err >&2"])
            };
            assert_eq!(workspace.run(&job).output, "err\n");
            let mut stdout = String::new();
            workspace
                .open_scratch("link")
                .unwrap()
                .read_to_string(&mut stdout)
                .unwrap();
            assert_eq!(
                [stdout, fs::read_to_string(canary).unwrap()],
                ["out\n", "canary"]
            );
        },
    );
}

#[test]
fn the_toolchain_digest_follows_installed_packages_and_not_runs() {
    let install = |at: &Setting| drop(at.write("node_modules/left/index.js", ""));
    in_child(&[], install, |open, change| {
        let before = open().toolchain_digest();
        sh(
            &open().workspace(change.head_tree).unwrap(),
            "mkdir node_modules/inside",
        );
        assert_eq!(open().toolchain_digest(), before);
        fs::create_dir("node_modules/right").unwrap();
        assert_ne!(open().toolchain_digest(), before);

        let unpatched = open().toolchain_digest();
        fs::write("node_modules/left/index.js", "patched").unwrap();
        assert_ne!(open().toolchain_digest(), unpatched);
    });
}
