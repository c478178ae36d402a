//! Runs the steps of `action.yml` as a GitHub runner would. Steps that use other actions are passed over.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{installed, path_with, yaml};
use crate::support::{Project, Run, source};

pub(super) struct Job<'a> {
    project: &'a Project,
    /// What expressions read.
    context: Value,
    pub(super) path: OsString,
    pub(super) action: PathBuf,
    /// A command to run the action's last step under.
    pub(super) wrapper: Vec<OsString>,
}

impl<'a> Job<'a> {
    pub(super) fn new(project: &'a Project, event_name: &str, event: Value, inputs: Value) -> Self {
        project.write(project.outside("event.json"), event.to_string());
        project.write(project.outside("runner/summary"), "");
        let context =
            json!({"github": {"event_name": event_name, "event": event}, "inputs": inputs});
        Self {
            project,
            context,
            path: path_with(&installed(project)),
            action: source(""),
            wrapper: Vec::new(),
        }
    }

    /// The run of the step that failed, or else of the last one.
    pub(super) fn run(&mut self) -> Run {
        let action = yaml("action.yml");
        for (name, input) in action["inputs"].as_object().unwrap() {
            self.context["inputs"]
                .as_object_mut()
                .unwrap()
                .entry(name)
                .or_insert(input["default"].clone());
        }
        let mut last: Option<Run> = None;
        for step in action["runs"]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|step| step.get("uses").is_none())
        {
            let is_wanted = step["if"].as_str().is_none_or(|condition| {
                let (name, wanted) = condition.split_once(" == ").unwrap();
                self.value(name) == wanted.trim_matches('\'')
            });
            if is_wanted && last.as_ref().is_none_or(|run| run.code == 0) {
                last = Some(self.step(step));
            }
        }
        last.unwrap()
    }

    pub(super) fn reports(&self) -> PathBuf {
        self.value("steps.prepare.outputs.reports").into()
    }

    fn step(&mut self, step: &Value) -> Run {
        let runner = self.project.outside("runner");
        let script = step["run"].as_str().unwrap();
        assert!(
            !script.contains("${{"),
            "an expression is expanded into a script: {script}"
        );
        let wrapper = if step.get("id").is_some() {
            &[][..]
        } else {
            &self.wrapper
        };
        let shell = [
            "bash",
            "--noprofile",
            "--norc",
            "-eo",
            "pipefail",
            "-c",
            script,
        ]
        .map(OsString::from);
        let argv = [wrapper, &shell].concat();
        let mut command = self.project.program(&argv[0]);
        command.args(&argv[1..]).env("PATH", &self.path);
        command.envs([
            ("CI", "true"),
            ("GITHUB_REPOSITORY", "team/shop"),
            ("RUNNER_ARCH", "X64"),
        ]);
        command.envs([("GH_TELEMETRY", "0"), ("GH_NO_UPDATE_NOTIFIER", "1")]);
        command
            .env("GITHUB_EVENT_NAME", self.value("github.event_name"))
            .envs([
                ("GITHUB_ACTION_PATH", self.action.clone()),
                ("GITHUB_EVENT_PATH", self.project.outside("event.json")),
                (
                    "GITHUB_OUTPUT",
                    self.project.write(runner.join("output"), ""),
                ),
                ("GITHUB_PATH", self.project.write(runner.join("path"), "")),
                ("GITHUB_STEP_SUMMARY", runner.join("summary")),
                ("RUNNER_TEMP", runner.clone()),
            ]);
        let expression = Regex::new(r"\$\{\{ (.*?) \}\}").unwrap();
        for (name, text) in step["env"].as_object().into_iter().flatten() {
            command.env(
                name,
                &*expression.replace_all(text.as_str().unwrap(), |found: &Captures| {
                    self.value(&found[1])
                }),
            );
        }
        let run = Run::of(&mut command);

        for line in fs::read_to_string(runner.join("output")).unwrap().lines() {
            let (name, value) = line.split_once('=').unwrap();
            self.context["steps"][step["id"].as_str().unwrap()]["outputs"][name] = value.into();
        }
        for folder in fs::read_to_string(runner.join("path")).unwrap().lines() {
            self.path = path_with(Path::new(folder));
        }
        run
    }

    fn value(&self, name: &str) -> String {
        name.split('.')
            .fold(&self.context, |value, key| &value[key])
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }
}
