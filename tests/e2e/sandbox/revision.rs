//! The tree holds exactly the revision named, however the repository is laid out.

use std::fs;
use std::os::unix::fs::symlink;

use super::{everywhere, on_each_tier};
use crate::support::{Project, Run};

const LIST: &str = "find . -name .git -prune -o ! -type d -print | sort | xargs grep -H ''";

#[test]
fn each_way_of_choosing_gives_its_own_content() {
    everywhere(
        &[
            ("a", "committed"),
            ("gone/b", "committed"),
            (".gitignore", ".env"),
        ],
        |at| {
            at.write("a", "staged");
            at.git(&["-c", "safe.directory=*", "add", "a"]);
            fs::remove_dir_all(at.root().join("gone")).unwrap();
            at.write_all(&[
                ("a", "live"),
                ("gone", "now a file"),
                (".env", "secret"),
                (".gitignore", "#"),
            ]);
            at.write("node_modules/left/index.js", "package");
            let package = "./node_modules/left/index.js:package\n";
            for (flags, files) in [
                (&[][..], "./.gitignore:#\n./a:live\n./gone:now a file\n"),
                (
                    &["--staged"],
                    "./.gitignore:.env\n./a:staged\n./gone/b:committed\n",
                ),
                (
                    &["--commit", "HEAD"],
                    "./.gitignore:.env\n./a:committed\n./gone/b:committed\n",
                ),
            ] {
                assert_eq!(
                    at.sh(flags, LIST).exits(0).stdout,
                    [files, package].concat()
                );
            }
        },
    );
}

#[test]
fn modes_links_and_line_ends_are_as_git_checks_them_out() {
    on_each_tier(
        &[
            (".gitattributes", "*.bat eol=crlf\n"),
            ("sub/.gitattributes", "raw.bat -text\n"),
        ],
        |at| {
            at.write_all(&[("sub/run.bat", "a\r\n"), ("sub/raw.bat", "a\n")]);
            at.write_script("run.sh", "#!/bin/sh\necho ran\n");
            symlink("run.sh", at.root().join("link")).unwrap();
            at.write(
                <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"not-utf8-\xff"),
                "odd",
            );
            at.commit("More");
            at.sh(
                &[],
                "./link; cat sub/run.bat sub/raw.bat not-*; git status -s; echo .",
            )
            .exits(0)
            .prints("ran\na\r\na\nodd.");
        },
    );
}

#[test]
fn submodules_and_fetched_large_files_are_there() {
    let library = Project::with(&[("lib.txt", "pinned\n")]);
    let pointer = |content: &str| {
        let digest = shipmoor_core::digest::hex(content);
        format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {}\n",
            content.len()
        )
    };
    on_each_tier(
        &[
            ("fetched.bin", &pointer("large\n")),
            ("absent.bin", &pointer("other")),
        ],
        |at| {
            at.git(&[
                "-c",
                "protocol.file.allow=always",
                "submodule",
                "add",
                library.root().to_str().unwrap(),
                "lib",
            ]);
            at.commit("Add the library");
            at.write_all(&[("lib/lib.txt", "edited"), ("fetched.bin", "large\n")]);
            at.sh(
                &["--commit", "HEAD"],
                "cat lib/lib.txt fetched.bin absent.bin",
            )
            .prints("pinned\nlarge\nversion");
            at.git(&["submodule", "deinit", "--force", "lib"]);
            at.sh(&["--commit", "HEAD"], "rmdir lib")
                .exits(0)
                .warns("the submodule lib is empty");
        },
    );
}

#[test]
fn a_linked_work_tree_in_home_with_an_awkward_name_works() {
    on_each_tier(&[("a", "first\n")], |at| {
        let tree = at.home().join("my code, v1:2");
        at.git(&["worktree", "add", "-q", "--detach", tree.to_str().unwrap()]);
        at.write(tree.join("a"), "linked\n");
        at.write(tree.join("node_modules/left/index.js"), "package\n");
        let mut command = at.sandboxed(
            &[],
            &["sh", "-ec", "cat a node_modules/*/*; git log --format=%s"],
        );
        command
            .current_dir(&tree)
            .env("SHIPMOOR_CACHE_DIR", at.outside("cache, too"));
        Run::of(&mut command)
            .exits(0)
            .prints("linked\npackage\nUncommitted changes\nStart");
    });
}

#[test]
fn twenty_runs_at_once_each_see_their_own_commit() {
    on_each_tier(&[], |at| {
        let commits: Vec<_> = (0..5)
            .map(|number| (at.write("n", number.to_string()), at.commit("Next")).1)
            .collect();
        std::thread::scope(|scope| {
            for (number, commit) in commits.iter().enumerate().cycle().take(20) {
                let run = move || {
                    at.sh(&["--commit", commit], "echo - >> n; sleep 0.1; cat n")
                        .exits(0)
                        .stdout
                };
                scope.spawn(move || assert_eq!(run(), format!("{number}-\n")));
            }
        });
    });
}

#[test]
fn a_linked_package_shows_its_code_and_not_its_dotfiles() {
    everywhere(&[(".gitignore", "node_modules")], |at| {
        let linked = at.outside("kit");
        for name in ["package.json", "dist/index.js", ".env", ".git/config"] {
            at.write(linked.join(name), format!("{name}\n"));
        }
        at.write("node_modules/left/index.js", "");
        symlink(linked, at.root().join("node_modules/kit")).unwrap();
        let read = "cd node_modules/kit; cat .env .git/config dist/index.js";
        assert_eq!(at.sh(&[], read).stdout, "dist/index.js\n");
    });
}
