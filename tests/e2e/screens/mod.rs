//! Snapshots of every screen: each command's stdout, stderr and exit status together.
//!
//! After a change that is meant, rewrite them with `INSTA_UPDATE=always ci/test screens::`, and
//! read the diff. Each command's `--help` is held by `docs/reference.md`.

mod agents;
mod browser;
mod checks;
mod errors;
mod setup;
mod tutorial;

use std::process::Command;
use std::{env, fs};

use regex::Regex;

use crate::support::{Project, Run, SHIPMOOR};

const SHOP: &str = "def total(amount):\n    return amount\n";
const DISCOUNT: &str = "def total(amount):\n    return amount - 10 if amount >= 100 else amount\n";
const OLD_TEST: &str = "\
import unittest

from shop import total


class Total(unittest.TestCase):
    def test_small(self):
        self.assertEqual(total(5), 5)
";
const NEW_TEST: &str = "
    def test_large_order_discount(self):
        self.assertEqual(total(100), 90)
";

/// A project with an uncommitted change that gives a discount, and tests it. unittest is the
/// quickest runner to start.
fn discounted() -> Project {
    let project = Project::with(&[
        (
            "pyproject.toml",
            "[project]\nname = 'shop'\ndependencies = []\n",
        ),
        ("shop.py", SHOP),
        ("test_shop.py", OLD_TEST),
    ]);
    project.write("shop.py", DISCOUNT);
    project.write("test_shop.py", [OLD_TEST, NEW_TEST].concat());
    project
}

/// What a user would see who typed some commands in a project.
struct Terminal<'a> {
    project: &'a Project,
    text: String,
}

impl<'a> Terminal<'a> {
    fn new(project: &'a Project) -> Self {
        let bin = project.outside("bin");
        fs::create_dir_all(&bin).unwrap();
        std::os::unix::fs::symlink(SHIPMOOR, bin.join("shipmoor")).unwrap();
        Self {
            project,
            text: String::new(),
        }
    }

    fn shell(&self, script: &str) -> Command {
        let bin = self.project.outside("bin");
        let path = format!("{}:{}", bin.display(), env::var("PATH").unwrap());
        let mut command = self.project.program("bash");
        command.args(["-c", script]).env("PATH", path);
        command
    }

    /// Runs a command line, and adds it to the screen. It must exit with `code`, so that no
    /// rewriting of snapshots can change that unseen.
    #[track_caller]
    fn run(&mut self, code: i32, line: &str) -> Run {
        let run = Run::of(&mut self.shell(line)).exits(code);
        self.record(line, &run);
        run
    }

    fn record(&mut self, line: &str, run: &Run) {
        self.text += &format!("$ {line}\n{}", run.stdout);
        let mut has_progress = false;
        for line in run.stderr.lines() {
            // Runs go side by side, so only the first line of progress is always the same.
            let is_progress = line.starts_with("shipmoor: ");
            if !(is_progress && has_progress) {
                self.text += format!("stderr| {line}").trim_end();
                self.text.push('\n');
            }
            has_progress |= is_progress;
        }
        self.text += &format!("[exit {}]\n\n", run.code);
    }

    /// The screen, less what differs from one machine or run to the next.
    fn screen(&self) -> String {
        let scratch = self.project.outside("");
        let mut text = self.text.replace(scratch.to_str().unwrap(), "/scratch/");
        for (pattern, replacement) in [
            (r"\b[0-9a-f]{10,}\b", "[id]"),
            (r"(made to fail: .*::)\w+", "$1[planted]"),
            (
                r"(?m)^(  sandbox +)(overlay|bind|landlock).*",
                "$1[this machine's]",
            ),
            (
                r"sandbox: (overlay|bind|landlock)",
                "sandbox: [this machine's]",
            ),
            (r#""/\S*/python3\.\d+/(\S*)", line \d+"#, "[python]/$1"),
            (r"\b\d+(\.\d+)? (B|[KMG]i?B)\b", "[size]"),
        ] {
            text = Regex::new(pattern)
                .unwrap()
                .replace_all(&text, replacement)
                .into_owned();
        }
        text
    }

    #[track_caller]
    fn assert_snapshot(&self, name: &str) {
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(name, self.screen());
        });
    }
}
