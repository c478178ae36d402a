//! Whole audits against scripted agents.

mod calls;
mod deep;
mod evidence;
mod prompts;
mod votes;

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};
use shipmoor_agent::{Answer, Ask, Cancel, Disclosure, Failure, Prompt};
use shipmoor_core::config::{JudgeConfig, Loaded};
use shipmoor_core::files::Files;
use shipmoor_core::mask::mask;

use crate::signal::File;
use crate::*;

type Reply = Result<String, Failure>;

/// Answers by a function of the whole input. Keeps what it was sent, and how long it was to wait.
struct Scripted<F> {
    script: F,
    inputs: Mutex<Vec<String>>,
    waits: Mutex<Vec<u64>>,
}

fn scripted<F: Fn(&str) -> Reply + Sync>(script: F) -> Scripted<F> {
    Scripted {
        script,
        inputs: Mutex::default(),
        waits: Mutex::default(),
    }
}

impl<F: Fn(&str) -> Reply + Sync> Ask for Scripted<F> {
    fn ask(&self, prompt: &Prompt, _: &Cancel) -> Result<Answer, Failure> {
        let input = prompt.joined().to_string();
        self.inputs.lock().unwrap().push(input.clone());
        (self.script)(&input).map(Answer::new)
    }

    fn wait(&self, duration: Duration, _: &Cancel) {
        self.waits.lock().unwrap().push(duration.as_secs());
    }
}

impl<F> Scripted<F> {
    fn inputs(&self) -> Vec<String> {
        self.inputs.lock().unwrap().clone()
    }
}

fn checks(questions: &[&str]) -> Reply {
    let checks: Vec<_> = questions
        .iter()
        .map(|text| json!({"question": text}))
        .collect();
    Ok(json!({"checks": checks}).to_string())
}

fn is_audit(input: &str) -> bool {
    input.contains("\"divergence\"")
}

/// One question, whose calls get `replies` in turn and then crash.
fn in_turn(replies: Vec<Reply>) -> Scripted<impl Fn(&str) -> Reply + Sync> {
    let replies = Mutex::new(replies.into_iter());
    scripted(move |input| {
        if is_audit(input) {
            replies.lock().unwrap().next().unwrap_or_else(crash)
        } else {
            checks(&["Is `refund` called?"])
        }
    })
}

/// One question, and `reply` as every sample.
fn always(reply: Reply) -> Scripted<impl Fn(&str) -> Reply + Sync> {
    scripted(move |input| {
        if is_audit(input) {
            reply.clone()
        } else {
            checks(&["Is `refund` called?"])
        }
    })
}

fn crash() -> Reply {
    Err(Failure::Failed("exited with status 1".into()))
}

fn agrees() -> Reply {
    Ok(json!({"divergence": false, "confidence": 0.99, "evidence_pointer": null}).to_string())
}

fn pointer(kind: &str, text: &str) -> Value {
    json!({"kind": kind, "fields": {"path": text, "id": text, "command": text}})
}

/// A confident objection that cites `pay.py`, with `fields` on top.
fn objects(fields: Value) -> Reply {
    let mut reply = json!({
        "rationale": "it charges twice", "divergence": true, "confidence": 0.9,
        "evidence_pointer": pointer("file", "pay.py"),
    });
    let fields = fields.as_object().unwrap().clone();
    reply.as_object_mut().unwrap().extend(fields);
    Ok(reply.to_string())
}

fn citing(kind: &str, text: &str) -> Reply {
    objects(json!({"evidence_pointer": pointer(kind, text)}))
}

/// What is run says what comes of it: `fails OUTPUT`, `unrunnable`, or anything else, which passes.
/// A counter-example has a line for head and one for base.
struct Outcomes;

impl Runner for Outcomes {
    fn test(&self, id: &str) -> RunOutcome {
        self.command(id)
    }

    fn command(&self, command: &str) -> RunOutcome {
        match command.strip_prefix("fails") {
            Some(output) => RunOutcome::Fails(mask(output.trim_start())),
            None if command == "unrunnable" => RunOutcome::Unknown("no such tool".into()),
            None => RunOutcome::Passes,
        }
    }

    fn takes_test_file(&self, path: &str) -> bool {
        path.ends_with(".py")
    }

    fn counter_example(&self, test: &CounterExample, revision: Revision) -> RunOutcome {
        let line = test
            .content
            .lines()
            .nth(usize::from(revision == Revision::Base));
        self.command(line.unwrap())
    }
}

/// A change, a task and the judge's settings.
struct Case {
    head: tempfile::TempDir,
    /// Each file's path, and its text before and after. One that is the same is not in the change.
    files: Vec<(&'static str, String, String)>,
    task: Task,
    config: JudgeConfig,
    cache: Option<AnswerCache>,
}

impl Case {
    fn new(criteria: &[&str]) -> Self {
        let criterion = |(number, text): (usize, &&str)| Criterion {
            id: format!("ac{number}"),
            text: mask(text),
            is_required: true,
        };
        let case = Self {
            head: tempfile::tempdir().unwrap(),
            files: Vec::new(),
            task: Task {
                intent: "Refund failed payments".into(),
                criteria: criteria.iter().enumerate().map(criterion).collect(),
                findings: Vec::new(),
            },
            config: JudgeConfig {
                concurrency: 1.try_into().ok(),
                signal_bytes: 2000.try_into().ok(),
                ..JudgeConfig::default()
            },
            cache: None,
        };
        let before = "def pay():\n    check()\n    log()\n    log()\n    log()\n    send()\n";
        case.with("pay.py", before, &before.replace("send", "charge"))
    }

    fn refund() -> Self {
        Self::new(&["`refund` is called"])
    }

    fn with(mut self, path: &'static str, old: &str, new: &str) -> Self {
        let file = self.head.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        if !new.is_empty() {
            fs::write(file, new).unwrap();
        }
        self.files.push((path, old.to_owned(), new.to_owned()));
        self
    }

    fn signal(&self) -> Signal {
        let root: &Path = self.head.path();
        let changed = self.files.iter().filter(|(_, old, new)| old != new);
        let is_deep = self.config.deep;
        Signal {
            files: changed
                .map(|(path, old, new)| File::of_text(path, &"edited".into(), old, new, is_deep))
                .collect(),
            head: Files::on_disk(root).unwrap(),
            disclosure: Disclosure::for_folder(root, &Loaded::for_folder(root, None).unwrap())
                .unwrap(),
            is_deep,
        }
    }

    fn audit(&self, agent: &dyn Ask) -> Audit {
        let judge = Judge {
            agent,
            runner: &Outcomes,
            config: &self.config,
            cache: self.cache.clone(),
            progress: &|_| (),
        };
        judge.evaluate(&self.task, &self.signal())
    }

    /// The first criterion's, when every sample is `reply`.
    fn ruling(&self, reply: Reply) -> Ruling {
        self.audit(&always(reply)).rulings.remove(0)
    }
}
