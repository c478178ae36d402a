//! A command can read the history of its revision, and nothing else that git has stored.

use std::fs;

use super::{Setting, files_in, on_each_tier};
use crate::support::Run;

const ALL_OBJECTS: &str = "git cat-file --batch-all-objects --batch; git for-each-ref";

#[test]
fn stashes_branches_later_commits_and_old_snapshots_are_not_there() {
    on_each_tier(&[("a", "first")], |at| {
        at.git(&["tag", "-am", "Release", "v1"]);
        at.write("a", "second");
        let revision = at.commit("Second");
        at.write("a", "canary in a stash");
        at.git(&["stash", "-q"]);
        at.git(&["checkout", "-qb", "canary-branch"]);
        at.write("a", "canary in a later commit");
        at.commit("Later");
        at.git(&["tag", "-am", "canary", "canary-tag"]);
        at.git(&["gc", "-q"]);
        at.write("staged", "canary that was staged");
        at.git(&["add", "staged"]);
        at.write("untracked", "canary that was untracked");
        at.sh(&[], ALL_OBJECTS)
            .prints("canary that was untracked")
            .prints("canary-tag");

        let script = format!("git describe --abbrev=0; git fsck --no-dangling; {ALL_OBJECTS}");
        let run = at.sh(&["--commit", &revision], &script).exits(0);
        assert!(run.stdout.starts_with("v1\n"), "{run}");
        assert!(run.stdout.contains("first"), "{run}");
        assert!(!run.stdout.contains("canary"), "{run}");
    });
}

#[test]
fn history_stays_whole_as_commits_come_and_the_cache_is_damaged() {
    let at = Setting::new(&[("n", "0")], "overlay", false);
    let count = || {
        let run = at.sh(&[], "git fsck --no-dangling; git rev-list --count HEAD");
        run.exits(0).stdout.trim().parse::<usize>().unwrap()
    };
    for number in 1..=8 {
        at.write("n", number.to_string());
        at.commit("Next");
        assert_eq!(count(), number + 1);
    }
    for path in files_in(&at.cache()) {
        if path.extension().is_some_and(|end| end == "pack") {
            fs::remove_file(&path).unwrap();
            fs::write(path, "").unwrap();
        }
    }
    assert_eq!(count(), 9);
}

#[test]
fn shallow_and_partial_clones_keep_what_they_have() {
    let at = Setting::new(&[("sub/n", "0")], "overlay", false);
    at.git(&["config", "uploadpack.allowFilter", "true"]);
    at.git(&["tag", "v1"]);
    for number in ["1", "2", "3"] {
        at.write("sub/n", number);
        at.commit("Next");
    }
    let origin = format!("file://{}", at.root().display());
    let log_in = |clone: &str| {
        let script = "git status -s; git rev-list --count HEAD; git tag";
        let mut command = at.sandboxed(&[], &["sh", "-ec", script]);
        let run = Run::of(command.current_dir(at.outside(clone))).exits(0);
        run.stdout + &run.stderr
    };
    for (clone, option, expected) in [
        ("shallow", "--depth=2", "2\n"),
        ("blobless", "--filter=blob:none", "4\nv1\n"),
        ("treeless", "--filter=tree:0", "4\nv1\n"),
    ] {
        at.git(&["clone", "-q", option, &origin, &format!("../{clone}")]);
        assert_eq!(log_in(clone), expected, "{clone}");
    }
    at.git(&["-C", "../shallow", "fetch", "-q", "--unshallow", "--tags"]);
    assert_eq!(log_in("shallow"), "4\nv1\n");
}
