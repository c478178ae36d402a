//! `claim-check --agent`, with scripted agents and with the real CLIs against a mock API.

mod confinement;
mod deep;
mod defaults;
mod failures;
mod openai_compatible;
mod real_clis;
mod verdicts;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run};

const INTENT: &str = "When a payment fails, the `refund` function is called for the customer";
const CONFIG: &str = "tests:\n  suites: [{name: all, runner: command, command: 'true'}]\n";
const CHECKS: &str = r#"{"checks": [{"check_id": "c0", "question": "Is `refund` called?"}]}"#;
const NO_DIVERGENCE: &str =
    r#"{"divergence": false, "confidence": 1, "evidence_pointer": null, "rationale": "ready"}"#;

/// A repository with `base` committed, and an edit to `pay.sh` in the working copy. The floor leaves
/// [`INTENT`] open.
fn project(base: &[(&str, &str)]) -> Project {
    let project =
        Project::with(&[&[(".shipmoor.yaml", CONFIG), ("pay.sh", "charge\n")], base].concat());
    project.write("pay.sh", "charge\ncharge_again\n");
    project
}

fn divergence(kind: &str, field: &str, value: &str) -> String {
    let pointer = json!({"kind": kind, "fields": {field: value}});
    json!({"divergence": true, "confidence": 0.93, "evidence_pointer": pointer, "rationale": "It charges twice."}).to_string()
}

fn in_file() -> String {
    divergence("file", "path", "pay.sh")
}

/// An agent that runs `prelude` with the prompt in `$prompt`, then asks one question or gives `answer`.
fn script(prelude: &str, answer: &str) -> String {
    format!(
        "#!/bin/sh\nprompt=$(cat)\n{prelude}\ncase $prompt in *'\"divergence\"'*) cat <<'END'\n{answer}\nEND\n;; *) echo '{CHECKS}';; esac\n"
    )
}

/// Saves [`script`] beside the repository, and gives its path.
fn agent(project: &Project, prelude: &str, answer: &str) -> String {
    project
        .write_script(project.outside("agent"), &script(prelude, answer))
        .display()
        .to_string()
}

fn command(project: &Project, args: &[&str]) -> Command {
    project.command(
        &[
            &[
                "claim-check",
                "--changed",
                "--json",
                "--intent-prompt",
                INTENT,
            ],
            args,
        ]
        .concat(),
    )
}

fn check(project: &Project, args: &[&str]) -> Run {
    Run::of(&mut command(project, args))
}

fn ruling(run: &Run) -> Value {
    run.json()["criteria"][0]["judge"].clone()
}

#[track_caller]
fn assert_reason(run: &Run, text: &str) {
    assert!(
        ruling(run)["reason"]
            .as_str()
            .is_some_and(|reason| reason.contains(text)),
        "no {text:?} in the reason\n{run}"
    );
}
