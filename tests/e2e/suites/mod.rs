//! What lies beneath the verdict: how suites are found, prepared and run, and what a run records.

mod build_checks;
mod dependencies;
mod monorepos;
mod moves;
mod results;
mod services;
mod stale_builds;
mod web_apps;
mod working_copy;

use serde_json::Value;

use crate::support::{Project, Run};

const SHOP: [(&str, &str); 3] = [
    (
        ".gitignore",
        ".venv/\nnode_modules/\ntarget/\ndist/\n*.so\n.env\n",
    ),
    ("shop.py", "def total(n):\n    return n\n"),
    (
        "test_shop.py",
        "from shop import total\n\ndef test_small():\n    assert total(5) == 5\n",
    ),
];

/// A small pytest project, with `files` too in its one commit.
fn shop(files: &[(&str, &str)]) -> Project {
    Project::with(&[&SHOP, files].concat())
}

fn sh(project: &Project, script: &str) {
    Run::of(project.program("sh").args(["-ec", script])).exits(0);
}

/// Checks the working copy as a change that claims no new behaviour, which takes the fewest runs.
fn check(project: &Project, flags: &[&str]) -> Report {
    let args = [
        "claim-check",
        "--changed",
        "--json",
        "--intent",
        "chore: tidy",
    ];
    let run = project.shipmoor(&[&args, flags].concat());
    Report {
        json: run.json(),
        run,
    }
}

struct Report {
    json: Value,
    run: Run,
}

impl Report {
    /// Asserts the exit code, and the kinds of the problems that bear on it.
    #[track_caller]
    fn gives(self, code: i32, kinds: &[&str]) -> Self {
        let problems = self.json["problems"].as_array().unwrap().iter();
        let mut found: Vec<_> = problems
            .filter(|problem| problem["effect"] == "blocked" || problem["effect"] == "inconclusive")
            .map(|problem| problem["kind"].as_str().unwrap())
            .collect();
        found.dedup();
        assert_eq!((self.run.code, &found[..]), (code, kinds), "{}", self.run);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(
            self.run.stdout.contains(text),
            "lacks {text:?}\n{}",
            self.run
        );
        self
    }

    #[track_caller]
    fn never_says(self, text: &str) -> Self {
        assert!(!self.run.stdout.contains(text), "{}", self.run);
        self
    }

    fn suites(&self) -> Vec<&str> {
        let suites = self.json["suites"].as_array().unwrap().iter();
        suites
            .map(|suite| suite["name"].as_str().unwrap())
            .collect()
    }
}
