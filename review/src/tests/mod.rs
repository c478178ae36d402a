//! The whole engine against scripted agents, which see the very bytes that a command would.

mod any_agent;
mod files;
mod history;
mod prompts;
mod tools;
mod turns;

use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use shipmoor_agent::{Answer, Ask, Cancel, Failure, Prompt};
use shipmoor_core::config::Loaded;
use shipmoor_core::files::Files;
use shipmoor_core::finding::Report;

use crate::{Options, Reviewer, Rules, Subject};

pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// One request, as an agent reads it.
#[derive(Clone)]
struct Seen {
    json: Value,
    cancel: Cancel,
}

impl Seen {
    fn contents(&self, role: &str) -> Vec<&str> {
        let messages = self.json["messages"].as_array().unwrap().iter();
        messages
            .filter(|message| message["role"] == role)
            .map(|message| message["content"].as_str().unwrap())
            .collect()
    }

    fn opening(&self) -> &str {
        self.contents("user")[0]
    }

    fn turn(&self) -> usize {
        self.contents("assistant").len()
    }

    fn has_tools(&self) -> bool {
        self.json["tools"] != json!([])
    }
}

type Said = Result<String, Failure>;

fn text(content: &str) -> Said {
    Ok(json!({"choices": [{"message": {"content": content}}]}).to_string())
}

fn calls(calls: &[(&str, Value)]) -> Said {
    let call = |(name, arguments): &(&str, Value)| {
        let arguments = arguments
            .as_str()
            .map_or_else(|| arguments.to_string(), str::to_owned);
        json!({"type": "function", "function": {"name": name, "arguments": arguments}})
    };
    Ok(json!({"choices": [{"message": {"content": null, "tool_calls": Vec::from_iter(calls.iter().map(call))}}]}).to_string())
}

fn comment(content: &str, quote: &str) -> (&'static str, Value) {
    (
        "code_comment",
        json!({"comments": [{"content": content, "existing_code": quote}]}),
    )
}

fn done() -> (&'static str, Value) {
    ("task_done", json!({}))
}

fn broken() -> Said {
    Err(Failure::Failed("crashed".into()))
}

struct Script<F> {
    answer: F,
    seen: Mutex<Vec<Seen>>,
}

impl<F: Fn(&Seen) -> Said + Sync> Ask for Script<F> {
    fn wait(&self, _: Duration, _: &Cancel) {}

    fn ask(&self, prompt: &Prompt, cancel: &Cancel) -> Result<Answer, Failure> {
        let seen = Seen {
            json: serde_json::from_str(&prompt.input).unwrap(),
            cancel: cancel.clone(),
        };
        self.seen.lock().unwrap().push(seen.clone());
        (self.answer)(&seen).map(Answer::new)
    }
}

/// A folder of files to review whole.
struct Folder {
    dir: tempfile::TempDir,
    rules: Rules,
    options: Options,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let options = Options {
            task: None,
            workers: 2,
            turns: 30,
            file_timeout: Duration::from_secs(600),
            filters: false,
            cache: None,
            cancel: Cancel::default(),
        };
        let folder = Self {
            dir: tempfile::tempdir().unwrap(),
            rules: Rules::default(),
            options,
        };
        files
            .iter()
            .for_each(|(path, content)| folder.write(path, content));
        folder
    }

    fn one_file() -> Self {
        Self::with(&[("a.py", "def add(a, b):\n    return a - b\n")])
    }

    fn write(&self, path: &str, content: &str) {
        let path = self.dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn review_with(&self, reviewer: Reviewer<'_>, scope: &str) -> Report {
        let root = self.dir.path();
        let subject = Subject::Files {
            files: Files::on_disk(root).unwrap(),
            scope: scope.to_owned(),
        };
        let loaded = Loaded::for_folder(root, None).unwrap();
        crate::run(
            &subject,
            &loaded,
            &self.rules,
            reviewer,
            &self.options,
            &|_| {},
        )
        .unwrap()
        .report
    }

    fn review_of(&self, scope: &str, answer: impl Fn(&Seen) -> Said + Sync) -> (Report, Vec<Seen>) {
        let script = Script {
            answer,
            seen: Mutex::default(),
        };
        let report = self.review_with(
            Reviewer {
                agent: &script,
                is_preset: false,
                identity: "script",
                model: None,
            },
            scope,
        );
        (report, script.seen.into_inner().unwrap())
    }

    fn review(&self, answer: impl Fn(&Seen) -> Said + Sync) -> (Report, Vec<Seen>) {
        self.review_of("", answer)
    }
}

fn wait_for(cancel: &Cancel) -> Said {
    while !cancel.load(std::sync::atomic::Ordering::Relaxed) {
        std::thread::sleep(Duration::from_millis(2));
    }
    Err(Failure::Cancelled)
}
