//! Installed dependencies and warm builds are reused, and never make the working copy's code the one tested.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::{Setting, files_in, on_each_tier};
use crate::support::{Run, tool};

pub(super) const CRATE: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        "[package]\nname = \"word\"\nedition = \"2021\"\n[profile.dev]\ndebug = false\n",
    ),
    (
        "src/main.rs",
        "fn main() { print!(include_str!(\"word\")) }",
    ),
    ("src/word", "good"),
    (".gitignore", "target\nCargo.lock\n"),
];

fn backdate(path: &Path) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
}

#[test]
fn a_warm_target_is_reused_only_for_what_it_was_built_from() {
    on_each_tier(CRATE, |at| {
        at.write("src/word", "live");
        Run::of(at.program("cargo").arg("build")).exits(0);
        let before = at.fingerprint();
        let same = at
            .sh(&[], "ls target/debug; cargo run")
            .exits(0)
            .prints("deps")
            .prints("live");
        // Where the tree is at another path, the project's own crates are always built again.
        assert_eq!(
            same.stderr.contains("Compiling"),
            !at.has_namespaces(),
            "{same}"
        );
        at.sh(&["--commit", "HEAD"], "cargo run")
            .exits(0)
            .prints("good");
        at.sh(&["--clean"], "test ! -e target && test -e Cargo.lock")
            .exits(0);
        assert_eq!(at.fingerprint(), before);

        backdate(&at.write("src/word", "sly!"));
        at.sh(&[], "cargo run").exits(0).prints("sly!");

        // As a clock that was set back leaves it.
        for built in files_in(&at.root().join("target")) {
            File::open(built)
                .unwrap()
                .set_modified(SystemTime::now() + Duration::from_secs(3600))
                .unwrap();
        }
        at.sh(&[], "test ! -e target").exits(0);
    });
}

/// A virtual environment with these files in `site-packages`, and a script of its own.
fn venv_with(at: &Setting, venv: &Path, installed: &[(&str, String)]) {
    Run::of(
        at.program("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(venv),
    )
    .exits(0);
    let site = fs::read_dir(venv.join("lib"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("site-packages");
    installed
        .iter()
        .for_each(|(name, text)| drop(at.write(site.join(name), text)));
    at.write_script(
        venv.join("bin/say"),
        &format!(
            "#!{}/bin/python\nimport pkg; print(pkg.WORD)\n",
            venv.display()
        ),
    );
}

#[test]
fn an_editable_install_imports_the_revision_wherever_the_venv_is() {
    on_each_tier(
        &[
            ("src/pkg/__init__.py", "WORD = 'good'"),
            (".gitignore", ".venv/\n__pycache__/\n"),
        ],
        |at| {
            let source = at.root().join("src");
            let hook = format!("import sys; sys.path.append({:?}[:-4])", source.join("pkg"));
            venv_with(
                at,
                &at.root().join(".venv"),
                &[("pkg.pth", format!("{}\n", source.display()))],
            );
            venv_with(
                at,
                &at.outside("env"),
                &[
                    ("a.pth", "import __editable__".into()),
                    ("__editable__.py", hook),
                ],
            );
            // The compiled file is left looking current for both contents.
            backdate(&at.write("src/pkg/__init__.py", "WORD = 'live'"));
            Run::of(&mut at.program(at.root().join(".venv/bin/say"))).prints("live");

            at.sh(
                &["--commit", "HEAD"],
                "say; .venv/bin/python -c 'import pkg; print(pkg.WORD)'",
            )
            .prints("good\ngood");
            let mut outside = at.sandboxed(
                &["--commit", "HEAD"],
                &[at.outside("env/bin/say").to_str().unwrap()],
            );
            Run::of(outside.env("VIRTUAL_ENV", at.outside("env")))
                .exits(0)
                .prints("good");
            backdate(&at.write("src/pkg/__init__.py", "WORD = 'sly!'"));
            at.sh(&[], "say").prints("sly!");
        },
    );
}

#[test]
fn a_plain_install_never_stands_in_for_the_revision() {
    let files = [
        ("py lib/pyproject.toml", ""),
        ("py lib/code/pkg/__init__.py", "WORD = 'good'"),
    ];
    on_each_tier(&files, |at| {
        let origin = format!(
            r#"{{"url": "file://{}/py%20lib", "dir_info": {{}}}}"#,
            at.root().display()
        );
        let installed = [
            ("pkg-1.dist-info/direct_url.json", origin),
            (
                "pkg-1.dist-info/RECORD",
                "pkg/__init__.py,,\npkg/_version.py,,\npkg/old.py,,\ngone.py,,\n".into(),
            ),
            ("pkg/__init__.py", "WORD = 'installed'".into()),
            ("pkg/_version.py", "print('built')".into()),
            ("pkg/old.py", String::new()),
            ("gone.py", String::new()),
            ("other.py", "print('other')".into()),
        ];
        let script = "say; python -c 'import pkg._version, other'; python -c 'import pkg.old' || python -c 'import gone'";
        for venv in [at.outside("env"), at.root().join(".venv")] {
            venv_with(at, &venv, &installed);
            let path = format!("{}/bin:/usr/bin:/bin", venv.display());
            Run::of(at.sandboxed(&[], &["sh", "-c", script]).env("PATH", path))
                .exits(1)
                .prints("good\nbuilt\nother\n")
                .warns("No module named 'gone'");
        }
    });
}

#[test]
fn a_home_inside_a_folder_that_is_shown_stays_hidden() {
    on_each_tier(&[], |at| {
        let home = at
            .write(at.outside("opt/home/secret"), "canary")
            .with_file_name("");
        let beside = at.write(at.outside("opt/beside"), "beside");
        let config = at.config(&format!("{{keep: [{:?}]}}", at.outside("opt")));
        let mut command = at.sandboxed(&["--config", &config], &["cat"]);
        assert_eq!(
            Run::of(
                command
                    .arg(home.join("secret"))
                    .arg(beside)
                    .env("HOME", home)
            )
            .stdout,
            "beside"
        );
    });
}

#[test]
fn a_linked_workspace_package_is_the_revisions() {
    on_each_tier(
        &[
            ("packages/own/index.js", "exports.word = 'good'"),
            (".gitignore", "node_modules/\n"),
        ],
        |at| {
            at.write("packages/own/index.js", "exports.word = 'live'");
            at.write(at.outside("linked/package.json"), "{}");
            at.write(at.outside("linked/index.js"), "exports.word = 'linked'");
            fs::create_dir(at.root().join("node_modules")).unwrap();
            for (target, name) in [("../packages/own", "own"), ("../../linked", "other")] {
                symlink(target, at.root().join("node_modules").join(name)).unwrap();
            }
            let script = "mkdir node_modules/.cache; node -p \"require('own').word + require('other').word\"";
            at.sh(&["--commit", "HEAD"], script)
                .exits(0)
                .prints("goodlinked");
        },
    );
}

#[test]
fn node_modules_may_be_a_link_but_only_to_packages() {
    on_each_tier(&[(".gitignore", "node_modules/\n")], |at| {
        let link = at.root().join("node_modules");
        at.write(at.outside("shared/node_modules/left/index.js"), "package");
        symlink(at.outside("shared/node_modules"), &link).unwrap();
        at.sh(&[], "cat node_modules/left/index.js")
            .prints("package");
        at.sh(&["--commit", "HEAD"], "cat node_modules/left/index.js")
            .prints("package");

        fs::remove_file(&link).unwrap();
        symlink(
            at.write(at.home().join(".ssh/id"), "canary")
                .parent()
                .unwrap(),
            &link,
        )
        .unwrap();
        at.sh(&[], "cat node_modules/id").exits(1);
    });
}

#[test]
fn tools_on_path_work_and_their_neighbours_stay_hidden() {
    on_each_tier(&[], |at| {
        let home = at.home();
        at.write_script(
            home.join(".local/share/app/bin/app"),
            "#!/bin/sh\necho app\n",
        );
        at.write(home.join(".local/share/keyring"), "canary");
        at.write_script(at.outside("beside"), "#!/bin/sh\necho beside\n");
        at.write(home.join(".cargo/credentials.toml"), "canary");
        at.write(
            home.join(".cargo/config.toml"),
            "[registry]\ntoken = 'canary'\n",
        );
        at.write_script(home.join(".cargo/bin/crate"), "#!/bin/sh\necho crate\n");
        fs::create_dir(home.join(".local/bin")).unwrap();
        symlink("../share/app/bin/app", home.join(".local/bin/app")).unwrap();

        let folders = [
            home.join(".local/bin"),
            home.join(".cargo/bin"),
            at.outside(""),
            tool("cat").with_file_name(""),
        ];
        let script =
            format!("app; beside; crate; cd {home:?}; cat .local/share/keyring .cargo/*.toml");
        let mut command = at.sandboxed(&[], &["sh", "-c", &script]);
        let run = Run::of(
            command
                .env("PATH", std::env::join_paths(folders).unwrap())
                .env_remove("CARGO_HOME"),
        );
        assert_eq!(run.stdout, "app\nbeside\ncrate\n", "{run}");
    });
}
