//! The job that holds the pull request's code.

use serde_json::{Value, json};

use super::job::Job;
use super::{cargo_stand_in, installed, path_with, reviewer, yaml};
use crate::attestation::new_key;
use crate::support::{Project, Run};

const CONFIG: &str = "tests:\n  suites: [{name: all, runner: command, command: sh check.sh}]\n";

/// A pull request that writes `files`, checked out at its merge with a base that has moved on since `base`.
struct Pull {
    project: Project,
    base: String,
    target: String,
    head: String,
}

impl Pull {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Project::with(&[
            (".shipmoor.yaml", CONFIG),
            ("requirements.txt", "flask\n"),
            ("check.sh", "test ! -e broken\n"),
        ]);
        let base = project.git(&["rev-parse", "HEAD"]);
        project.write("later.txt", "x");
        let target = project.commit("Move on");
        project.git(&["checkout", "-q", "-b", "topic", &base]);
        project.write_all(files);
        let head = project.commit("chore: tidy");
        project.git(&["checkout", "-q", "--detach", "main"]);
        project.git(&["merge", "-q", "--no-ff", "-m", "Merge", "topic"]);
        Self {
            project,
            base,
            target,
            head,
        }
    }

    fn event(&self, from: &str, title: &str, body: &str) -> Value {
        json!({"pull_request": {
            "number": 7, "title": title, "body": body,
            "base": {"sha": self.base, "repo": {"full_name": "team/shop"}},
            "head": {"sha": self.head, "repo": {"full_name": from}},
        }})
    }

    fn report(&self, job: &Job, name: &str) -> Value {
        serde_json::from_str(&self.project.read(job.reports().join(name))).unwrap()
    }
}

#[test]
fn a_branch_gets_the_review_and_a_signature() {
    let pull = Pull::new(&[("notes.py", "rate = 1\n")]);
    let key = new_key(&pull.project, "key");
    let inputs = json!({"agent": reviewer(), "sign-key": pull.project.read(&key).trim_end()});
    let mut job = Job::new(
        &pull.project,
        "pull_request",
        pull.event("team/shop", "chore: notes", ""),
        inputs,
    );

    job.run()
        .exits(0)
        .prints(",file=notes.py,line=1,endLine=1::Too low");

    assert_eq!(
        pull.report(&job, "claim-check.json")["change"]["base"],
        pull.target
    );
    assert_eq!(pull.report(&job, "scan.sarif")["version"], "2.1.0");
    let page = pull.project.read(job.reports().join("claim-check.html"));
    assert!(page.contains("<h1>READY WITH GAPS</h1>"));
    assert!(
        pull.project
            .read(pull.project.outside("runner/summary"))
            .contains("READY WITH GAPS")
    );
    assert!(!pull.project.outside("runner/shipmoor-sign-key").exists());
    let attestation = job.reports().join("attestation.json");
    pull.project
        .shipmoor(&[
            "verify",
            attestation.to_str().unwrap(),
            "--key",
            &format!("{key}.pub"),
        ])
        .exits(0);
}

#[test]
fn a_review_that_fails_is_told_and_gates_nothing() {
    let pull = Pull::new(&[("notes.py", "rate = 1\n")]);
    pull.project
        .write_script(pull.project.outside("bin/codex"), "#!/bin/sh\nexit 1\n");
    let event = pull.event("team/shop", "chore: notes", "");
    let mut job = Job::new(
        &pull.project,
        "pull_request",
        event,
        json!({"agent": "codex"}),
    );
    job.run()
        .exits(0)
        .prints("::warning::The review did not finish");
}

#[test]
fn a_fork_gets_the_floor_and_the_scan_alone_and_its_text_stays_text() {
    let pull = Pull::new(&[("pay.py", "import no_such_package_anywhere\n")]);
    let inputs =
        json!({"agent": reviewer(), "sign-key": pull.project.read(new_key(&pull.project, "key"))});
    let body = "## Requirements\n- ::stop-commands::x\n- $(touch planted) ##[error]y";
    let event = pull.event("guest/shop", "\"; touch planted; \"", body);
    let mut job = Job::new(&pull.project, "pull_request", event, inputs);

    let run = job
        .run()
        .exits(1)
        .prints("::error title=Shipmoor%3A python.phantom_import,file=pay.py,line=1,");

    let log = format!("{}{}", run.stdout, run.stderr);
    assert!(
        !log.contains("##[") && !log.lines().any(|line| line.trim().starts_with("::stop")),
        "{log}"
    );
    assert!(
        !log.contains("review") && !pull.project.root().join("planted").exists(),
        "{log}"
    );
    let report = pull.report(&job, "claim-check.json");
    assert_eq!(
        (
            report["criteria"].as_array().unwrap().len(),
            &report["judge"]
        ),
        (2, &Value::Null)
    );
    assert_eq!(
        pull.report(&job, "attestation.json")["signatures"],
        json!([])
    );
}

#[test]
fn a_merge_queue_is_checked_against_the_entry_before_it() {
    let pull = Pull::new(&[("broken", "")]);
    let merged = pull.project.git(&["rev-parse", "HEAD"]);
    let event = json!({"merge_group": {"base_sha": pull.target, "head_sha": merged}});
    let mut job = Job::new(
        &pull.project,
        "merge_group",
        event,
        json!({"fail-on": "blocked"}),
    );
    job.run()
        .exits(1)
        .prints("::error title=Shipmoor%3A regression");
    let report = pull.report(&job, "claim-check.json");
    assert_eq!(
        (&report["change"]["base"], &report["intent"]["text"]),
        (&json!(pull.target), &json!("chore: tidy"))
    );
}

#[test]
fn a_merge_queue_runs_the_checks_that_name_a_criterion_by_its_id() {
    let acceptance = "criteria: [{id: c1, checks: [{command: test -e refund}]}]";
    let pull = Pull::new(&[(".shipmoor/acceptance.yaml", acceptance), ("refund", "")]);
    let merged = pull.project.git(&["rev-parse", "HEAD"]);
    let event = json!({"merge_group": {"base_sha": pull.target, "head_sha": merged}});
    let inputs = json!({"fail-on": "blocked"});
    let mut job = Job::new(&pull.project, "merge_group", event, inputs);
    job.run().exits(0);
    assert_eq!(
        pull.report(&job, "claim-check.json")["criteria"][0]["id"],
        "c1"
    );
}

#[test]
fn a_merge_train_is_checked_against_the_car_before_it() {
    let pull = Pull::new(&[("notes.txt", "x")]);
    let merged = pull.project.git(&["rev-parse", "HEAD"]);
    let mut command = pull.project.command(&["claim-check", "--json"]);
    command.envs([
        ("GITLAB_CI", "true"),
        ("CI_MERGE_REQUEST_IID", "7"),
        ("CI_MERGE_REQUEST_TITLE", "docs: notes"),
        ("CI_MERGE_REQUEST_EVENT_TYPE", "merge_train"),
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &pull.base),
        ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &pull.head),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &pull.target),
        ("CI_COMMIT_SHA", &merged),
    ]);
    let change = &Run::of(&mut command).json()["change"];
    assert_eq!([&change["base"], &change["head"]], [&pull.target, &merged]);
}

#[test]
fn a_trigger_that_has_secrets_is_refused() {
    let project = Project::new();
    Job::new(&project, "pull_request_target", json!({}), json!({}))
        .run()
        .exits(2)
        .prints("beside your secrets");
}

#[test]
fn the_action_builds_itself_away_from_the_pull_request() {
    let pull = Pull::new(&[("notes.txt", "x")]);
    let mut job = Job::new(
        &pull.project,
        "pull_request",
        pull.event("guest/shop", "docs: notes", ""),
        json!({}),
    );
    (job.path, job.action) = (
        path_with(&cargo_stand_in(&pull.project)),
        pull.project.outside("action"),
    );
    for script in ["prepare", "install", "check"].map(|name| format!("ci/github/{name}")) {
        pull.project.write_script(
            job.action.join(&script),
            &pull.project.read(crate::support::source(&script)),
        );
    }
    job.run().exits(0);
    let log = pull.project.read(pull.project.outside("cargo.log"));
    assert!(
        log.starts_with(&format!(
            "{} install --locked --path . ",
            job.action.display()
        )),
        "{log}"
    );
}

#[test]
fn the_gitlab_job_checks_a_merge_request() {
    let pull = Pull::new(&[("notes.txt", "x")]);
    let job = &yaml("ci/gitlab/shipmoor.yml")["shipmoor"];
    let script: Vec<_> = job["script"]
        .as_array()
        .unwrap()
        .iter()
        .map(|line| line.as_str().unwrap())
        .collect();
    let run = |is_cut| {
        let mut shell = pull.project.program("sh");
        shell
            .args(["-ec", &script.join("\n")])
            .env("PATH", path_with(&installed(&pull.project)))
            .envs([
                ("GITLAB_CI", "true"),
                ("CI_MERGE_REQUEST_IID", "7"),
                ("CI_MERGE_REQUEST_TITLE", "Draft: docs: notes"),
                ("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED", is_cut),
                ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &pull.base),
                ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &pull.head),
            ]);
        Run::of(&mut shell)
    };
    run("false").exits(0);
    for path in job["artifacts"]["paths"].as_array().unwrap() {
        assert!(!pull.project.read(path.as_str().unwrap()).is_empty());
    }
    run("true").prints("which the CI system cut off");
}
