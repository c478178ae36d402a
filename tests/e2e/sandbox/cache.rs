//! The cache is repaired, bounded and emptied without harm to what is using it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use shipmoor_core::dirs;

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
fn damaged_objects_are_written_again() {
    let at = Setting::new(FILES, "overlay", false);
    at.write("sub/b.txt", "changed\n");
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() - 2),
        |bytes| bytes.fill(0),
    ];
    for damage in damages {
        at.sh(&[], "true").exits(0);
        let store = at.cache().join("repos").join(dirs::key(&at.root()));
        let objects = files_in(&store.join("objects")).into_iter();
        let objects = objects.filter(|path| path.file_name().unwrap().len() == 38);
        let objects: Vec<_> = objects.collect();
        assert_eq!(objects.len(), 3);
        for path in objects {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::remove_file(&path).unwrap();
            fs::write(path, bytes).unwrap();
        }
        at.project.shipmoor(&["scan", "--changed"]).exits(0);
        at.sh(&[], "cat sub/b.txt").exits(0).prints("changed");
    }
}

#[test]
fn trimming_cleaning_and_sweeping_remove_only_our_own_files() {
    let at = Setting::new(FILES, "overlay", false);
    at.sh(&[], "true").exits(0);
    let ours = at.cache().join("repos").join(dirs::key(&at.root()));
    let foreign = [
        at.cache().join("trimmed"),
        at.cache().join("runs/experiment/weights"),
        at.cache().join("reviews/2026.txt"),
        at.cache()
            .join("repos/0123456789abcdef/objects/info/alternates"),
        at.cache().join("shipmoor-run-notes/file"),
        at.outside("tmp/shipmoor-run-output-files/file"),
        at.outside("linked/builds.json"),
    ];
    for file in &foreign {
        at.write(file, "mine");
    }
    for link in ["runs", "checkouts/other"] {
        symlink(at.outside("linked"), ours.join(link)).unwrap();
    }

    let mut trimming = at.sandboxed(&[], &["true"]);
    Run::of(trimming.env("SHIPMOOR_CACHE_LIMIT", "1K")).exits(0);
    assert_eq!(cached(&at, "a.txt"), None);
    at.project.shipmoor(&["doctor"]).exits(0);
    at.project.shipmoor(&["cache", "clean", "--all"]).exits(0);
    for file in foreign {
        assert_eq!(at.read(file), "mine");
    }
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
