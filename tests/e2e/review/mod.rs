//! `shipmoor review`, with confined agents that follow a script.

mod agents;
mod findings;
mod presets;
mod verify;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run, source};

const BEFORE: &str = "def add(a, b):\n    return a + b\n";
const AFTER: &str = "def add(a, b):\n    return a - b\n";

fn with_a_bug() -> Project {
    let project = Project::with(&[("calc.py", BEFORE)]);
    project.write("calc.py", AFTER);
    project
}

/// `plan` is as `scripted_agent.py` describes it. The log of requests starts afresh.
fn command(project: &Project, plan: &Value, args: &[&str]) -> Command {
    let (agent, log) = (
        source("tests/e2e/review/scripted_agent.py"),
        project.write(project.outside("log/requests"), ""),
    );
    let folder = log.parent().unwrap().to_str().unwrap();
    let agent = shipmoor_core::escape::shell(agent.to_str().unwrap());
    let mut command = project.command(&["review", "--agent", &agent, "--agent-write", folder]);
    command
        .args(args)
        .env("AGENT_LOG", &log)
        .env("AGENT_PLAN", plan.to_string());
    command
}

fn review(project: &Project, plan: &Value, args: &[&str]) -> Run {
    Run::of(&mut command(project, plan, args))
}

fn log(project: &Project) -> String {
    fs::read_to_string(project.outside("log/requests")).unwrap()
}

/// What the tools answered, by the last request that holds any answers.
fn tool_results(project: &Project) -> Vec<String> {
    let log = log(project);
    let request: Value = serde_json::from_str(
        log.lines()
            .rfind(|line| line.contains("tool_call_id"))
            .unwrap(),
    )
    .unwrap();
    let results = request["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|message| message["role"] == "tool");
    results
        .map(|message| message["content"].as_str().unwrap().to_owned())
        .collect()
}

/// A plan for one file: a single turn with a comment on each quote.
fn quoting(quotes: &[&str]) -> Value {
    let comments: Vec<_> = quotes
        .iter()
        .map(|quote| json!({"content": quote, "existing_code": quote}))
        .collect();
    json!([[["code_comment", {"comments": comments}], ["task_done", {}]]])
}

fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).unwrap().as_str().unwrap())
        .collect()
}
