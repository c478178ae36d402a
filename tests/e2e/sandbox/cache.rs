//! The cache is repaired, bounded and emptied without harm to what is using it.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use super::{Setting, files_in, on_each_tier, wait_until};
use crate::support::Run;

const FILES: &[(&str, &str)] = &[("a.txt", "first\n"), ("sub/b.txt", "second\n")];

fn cached(at: &Setting, name: &str) -> Option<std::path::PathBuf> {
    files_in(&at.cache())
        .into_iter()
        .find(|path| path.ends_with(name))
}

#[test]
fn a_damaged_checkout_is_repaired() {
    on_each_tier(FILES, |at| {
        at.sh(&[], "true").exits(0);
        let file = cached(at, "a.txt").unwrap();
        let time = file.metadata().unwrap().modified().unwrap();
        fs::write(&file, "wrong\n").unwrap();
        fs::File::open(&file).unwrap().set_modified(time).unwrap();
        fs::remove_dir_all(file.with_file_name("sub")).unwrap();
        fs::write(file.with_file_name("sub"), "").unwrap();
        fs::write(file.with_file_name("stray.txt"), "stray").unwrap();
        assert_eq!(
            at.sh(&[], "cat *.txt sub/*").exits(0).stdout,
            "first\nsecond\n"
        );
    });
}

#[test]
fn past_its_limit_the_cache_is_trimmed() {
    let at = Setting::new(FILES, "overlay", false);
    at.write(at.cache().join("reviews/old"), "review");
    at.sh(&[], "true").exits(0);
    assert!(cached(&at, "a.txt").is_some() && cached(&at, "old").is_some());
    Run::of(
        at.sandboxed(&[], &["true"])
            .env("SHIPMOOR_CACHE_LIMIT", "1K"),
    )
    .exits(0);
    assert_eq!((cached(&at, "a.txt"), cached(&at, "old")), (None, None));
}

#[test]
fn cleaning_spares_a_running_command_and_files_that_are_not_ours() {
    let at = Setting::new(FILES, "bind", false);
    let foreign = at.write(at.cache().join("foreign/file"), "");
    let mut command = at.sandboxed(&[], &["sh", "-c", "touch started; read _; cat a.txt"]);
    let mut running = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the command has started", || {
        cached(&at, "started").is_some()
    });
    at.project
        .shipmoor(&["cache", "clean"])
        .exits(0)
        .warns("a run is using");
    running.stdin.take().unwrap().write_all(b"\n").unwrap();
    Run::from(running.wait_with_output().unwrap())
        .exits(0)
        .prints("first");

    at.project
        .shipmoor(&["cache", "clean"])
        .exits(0)
        .prints("Removed");
    at.project
        .shipmoor(&["cache", "status"])
        .prints("holds 0 KiB");
    assert!(foreign.exists());
    at.sh(&[], "cat a.txt").prints("first");
}
