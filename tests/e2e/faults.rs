//! A machine that misbehaves gets a clear message or a recovery: never a wrong verdict, and nothing of the user's lost.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{io, thread};

use crate::sandbox::{Setting, TIERS, files_in, on_each_tier, wait_until};
use crate::support::{Run, SHIPMOOR, tool};

const FILES: &[(&str, &str)] = &[("word", "old\n")];
const WRONG: &str = "grep -q absent word";
const RIGHT: &str = "grep -q new word";

/// A check of an uncommitted change by one declared command.
fn checking<'a>(at: &Setting, command: &'a str) -> [&'a str; 7] {
    [
        "claim-check",
        "--sandbox",
        at.tier,
        "--intent",
        "Renew the word",
        "--check",
        command,
    ]
}

fn check(at: &Setting, command: &str) -> Command {
    at.shipmoor(&checking(at, command))
}

fn with_a_change(tier: &'static str) -> Setting {
    let at = Setting::new(FILES, tier, false);
    at.write("word", "new\n");
    at
}

/// The shell `script`, with Shipmoor and `args` as `"$@"`, in a mount namespace that `options` have changed.
fn mounted(at: &Setting, options: &[&str], script: &str, args: &[&str]) -> Command {
    let mut command = at.program(tool("bwrap"));
    command
        .args(["--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/"])
        .args(options);
    command
        .args(["sh", "-c", script, "sh", SHIPMOOR])
        .args(args);
    command
}

#[test]
fn a_check_killed_at_any_moment_harms_nothing_and_the_next_is_right() {
    on_each_tier(FILES, |at| {
        at.write("word", "new\n");
        let (before, start) = (at.fingerprint(), Instant::now());
        Run::of(&mut check(at, RIGHT)).exits(0);
        let (whole, mut random) = (start.elapsed(), fastrand::Rng::with_seed(1));
        fs::remove_dir_all(at.cache()).unwrap();
        for _ in 0..4 {
            let mut shipmoor = check(at, RIGHT)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            thread::sleep(whole.mul_f64(random.f64()));
            shipmoor.kill().unwrap();
            shipmoor.wait().unwrap();
        }
        Run::of(&mut check(at, RIGHT)).exits(0);
        wait_until("all is swept", || {
            Run::of(check(at, WRONG).arg("--no-cache")).exits(1);
            !at.leftovers()
                .iter()
                .any(|path| path.starts_with(at.outside("tmp")))
        });
        assert_eq!(at.fingerprint(), before);
    });
}

#[test]
fn a_full_disk_is_named_and_decides_nothing() {
    on_each_tier(FILES, |at| {
        at.write("word", "new\n");
        let (small, before) = (at.outside("small").display().to_string(), at.fingerprint());
        let disk = ["--size", "2097152", "--tmpfs", &small];
        // With no room in the cache the change cannot even be read. With none for runs, it stays open.
        for (variable, file, code_when_full) in
            [("SHIPMOOR_CACHE_DIR", "big", 3), ("TMPDIR", "~/big", 4)]
        {
            let run = |script: &str, args: &[&str]| {
                Run::of(mounted(at, &disk, script, args).env(variable, &small))
            };
            let hog = format!("head -c 3000000 /dev/zero > {file}");
            run(
                r#""$@""#,
                &[
                    "sandbox",
                    "run",
                    "--sandbox",
                    at.tier,
                    "--",
                    "sh",
                    "-c",
                    &hog,
                ],
            )
            .exits(125)
            .warns("is full");
            // Failing on base alone would make a witness of it; at head, a block.
            run(r#""$@""#, &checking(at, &format!("{RIGHT} || {hog}")))
                .exits(4)
                .prints("is full");
            run(
                r#""$@""#,
                &checking(at, &format!("{hog} || {{ rm {file}; false; }}")),
            )
            .exits(4)
            .prints("full");

            let script = format!(
                r#"cat /dev/zero > {small}/all 2>&-; "$@" >&2; echo $?; rm {small}/all; "$@" >&2; echo $?"#
            );
            let recovered = run(&script, &checking(at, RIGHT));
            assert_eq!(
                recovered.stdout,
                format!("{code_when_full}\n0\n"),
                "{recovered}"
            );
            assert!(
                recovered.stderr.contains("No space left") || recovered.stderr.contains("is full"),
                "{recovered}"
            );
        }
        assert_eq!(at.fingerprint(), before);
    });
}

#[test]
fn the_exit_code_holds_with_nobody_to_read_the_report() {
    let at = with_a_change("overlay");
    for (command, code) in [(RIGHT, 0), (WRONG, 1)] {
        let (_, unread) = io::pipe().unwrap();
        Run::of(
            check(&at, command)
                .stdout(unread.try_clone().unwrap())
                .stderr(unread),
        )
        .exits(code);
        Run::of(
            at.program("sh")
                .args(["-c", r#""$@" <&- >&- 2>&-"#, "sh", SHIPMOOR])
                .args(checking(&at, command)),
        )
        .exits(code);
    }
    let full = || File::create("/dev/full").unwrap();
    Run::of(check(&at, RIGHT).stdout(full()))
        .exits(3)
        .warns("cannot write to stdout");
    Run::of(at.sandboxed(&[], &["cat", "word"]).stdout(full()))
        .exits(125)
        .warns("cannot write its output");
}

#[test]
fn without_a_writable_home_the_message_names_the_variable_that_fixes_it() {
    let at = &with_a_change("overlay");
    let home = at.home().display().to_string();
    let reading = [
        "sandbox",
        "run",
        "--sandbox",
        at.tier,
        "--",
        "sh",
        "-c",
        "touch ~/own && grep new word",
    ];
    for args in [&checking(at, RIGHT)[..], &reading] {
        let (mut read_only, mut unset) = (
            mounted(at, &["--ro-bind", &home, &home], r#""$@""#, args),
            at.shipmoor(args),
        );
        for command in [&mut read_only, unset.env_remove("HOME")] {
            assert_ne!(Run::of(command).warns("SHIPMOOR_CACHE_DIR").code, 0);
            Run::of(command.env("SHIPMOOR_CACHE_DIR", at.outside("cache"))).exits(0);
        }
    }
}

#[test]
fn a_damaged_cache_is_fixed_or_the_message_says_how() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| bytes.iter().map(|byte| byte ^ 1).collect(),
    ];
    for (tier, damage) in TIERS.into_iter().zip(damages) {
        let at = &with_a_change(tier);
        let damage_all = |in_store: bool| {
            let is_in_store = |path: &Path| {
                path.ancestors()
                    .nth(2)
                    .is_some_and(|store| store.ends_with("objects"))
            };
            for file in files_in(&at.cache())
                .iter()
                .filter(|path| path.is_file() && is_in_store(path) == in_store)
            {
                let bytes = damage(fs::read(file).unwrap());
                fs::remove_file(file).unwrap();
                fs::write(file, bytes).unwrap();
            }
        };
        Run::of(&mut check(at, WRONG)).exits(1);
        damage_all(false);
        Run::of(&mut check(at, WRONG)).exits(1);
        damage_all(true);
        let run = Run::of(&mut check(at, RIGHT));
        if run.code != 0 {
            run.exits(3).warns("shipmoor cache clean");
            Run::of(&mut at.shipmoor(&["cache", "clean"])).exits(0);
            Run::of(&mut check(at, RIGHT)).exits(0);
        }
    }
}
