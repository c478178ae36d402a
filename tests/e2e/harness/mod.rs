//! `shipmoor harness` and `shipmoor skills`. How settings files are merged is tested in the `harness` crate.

mod edits;
mod faults;
mod real_clis;
mod setup;
mod skills;
mod stops;
mod watch;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Project, Run};

const PRICE: &str = "def total(prices):\n    return sum(prices)\n";
const BROKEN: &str = "def total(prices):\n    return max(prices)\n";
const PHANTOM: &str = "import made_up_taxes\n\nRATE = made_up_taxes.RATE\n";
const MENDED: &str = "RATE = 0.2\n";
const TEST: &str = "import unittest\n\nimport price\n\n\nclass Total(unittest.TestCase):\n    \
    def test_adds(self):\n        self.assertEqual(price.total([1, 2]), 3)\n";
const CONFIG: &str = "tests:\n  suites: [{name: all, runner: unittest}]\n";
const NOT_READY: &str = "Shipmoor checked your work, and it is not ready.";

fn shop(mode: &str) -> Project {
    let project = Project::with(&[
        (
            "pyproject.toml",
            "[project]\nname = 'shop'\ndependencies = []\n",
        ),
        (".shipmoor.yaml", CONFIG),
        ("price.py", PRICE),
        ("test_price.py", TEST),
    ]);
    project.shipmoor(&["harness", "mode", mode]).exits(0);
    project
}

/// Calls the hooks as an agent would.
struct Conversation<'a> {
    project: &'a Project,
    agent: &'a str,
    id: &'a str,
}

impl<'a> Conversation<'a> {
    fn start(project: &'a Project, agent: &'a str, id: &'a str) -> Self {
        let conversation = Self { project, agent, id };
        conversation.prompt("Add the tax rate");
        conversation
    }

    fn input(&self) -> Value {
        match self.agent {
            "cursor" => {
                json!({"conversation_id": self.id, "workspace_roots": [self.project.root()]})
            }
            _ => json!({"session_id": self.id, "cwd": self.project.root()}),
        }
    }

    fn hook(&self, event: &str, fields: Value) -> Run {
        let mut input = self.input();
        input
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        let mut command = self
            .project
            .command(&["harness", "hook", self.agent, event]);
        Run::with_input(
            command.current_dir(self.project.home()),
            input.to_string().as_bytes(),
        )
    }

    #[track_caller]
    fn prompt(&self, prompt: &str) {
        silent(self.hook("user-prompt-submit", json!({"prompt": prompt})));
    }

    fn edit(&self, path: &str, text: &str) -> Run {
        self.project.write(path, text);
        self.hook("post-tool-use", json!({"tool_name": "Bash"}))
    }

    fn stop(&self) -> Run {
        self.hook("stop", json!({}))
    }
}

#[track_caller]
fn silent(run: Run) {
    assert!(
        run.code == 0 && run.stdout.is_empty() && run.stderr.is_empty(),
        "{run}"
    );
}

#[track_caller]
fn context(run: Run) -> String {
    run.exits(0).json()["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn inbox(project: &Project) -> Vec<Value> {
    project
        .shipmoor(&["harness", "inbox", "--json"])
        .exits(0)
        .json()["entries"]
        .as_array()
        .unwrap()
        .clone()
}

/// The event and the action of each entry.
fn history(project: &Project) -> Vec<String> {
    inbox(project)
        .iter()
        .map(|entry| format!("{} {}", entry["event"], entry["action"]).replace('"', ""))
        .collect()
}

fn state_folder(project: &Project) -> PathBuf {
    project.shipmoor(&["harness", "status", "--json"]).json()["state_folder"]
        .as_str()
        .unwrap()
        .into()
}

fn session_file(project: &Project) -> PathBuf {
    let files = fs::read_dir(state_folder(project).join("sessions"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .into_iter()
        .find(|path| path.extension().unwrap() == "json")
        .unwrap()
}

/// A saved review with one comment on `price.py`, as grave as a comment can be.
fn save_review(project: &Project) {
    let comment = json!({
        "id": "SHM-1", "rule_id": "shipmoor.review.llm", "category": "code_review", "language": "python",
        "severity": "critical", "confidence": "high", "path": "price.py", "start_line": 1, "end_line": 1,
        "message": "Round the total.", "change_status": "introduced", "fingerprint": "sha256:1",
    });
    let review = json!({"schema_version": "shipmoor.scan.v1", "findings": [comment]});
    project.write(".shipmoor/review.json", format!("{review:#}"));
}
