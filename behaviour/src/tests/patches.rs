use std::fs;
use std::process::Command;

use crate::patch::append;

#[test]
fn git_applies_each_patch() {
    for (path, old, expected) in [
        ("new folder/é \"a\".py", None, "x\ny\n"),
        ("long.rs", Some("1\n2\n3\n4\n5\n"), "1\n2\n3\n4\n5\nx\ny\n"),
        ("unended.rs", Some("1\n2"), "1\n2\nx\ny\n"),
        ("windows.rs", Some("1\r\n2\r\n"), "1\r\n2\r\nx\r\ny\r\n"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        if let Some(old) = old {
            fs::write(folder.path().join(path), old).unwrap();
        }
        fs::write(folder.path().join("patch"), append(path, old, "x\ny\n")).unwrap();
        let mut git = Command::new("git");
        let applied = git
            .args(["apply", "patch"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(applied.status.success(), "{path}: {applied:?}");
        assert_eq!(
            fs::read_to_string(folder.path().join(path)).unwrap(),
            expected
        );
    }
}
