//! The sharded workflows' jobs, each in a clone and with a cache of its own.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::job::Job;
use super::{installed, path_with, yaml};
use crate::support::{Project, Run};

/// Two suites, so that each of two shards has one.
const CONFIG: &str = "tests:\n  suites:\n    - {name: first, runner: command, command: 'true'}\n    \
                      - {name: second, runner: command, command: test ! -e broken}\n";

/// A branch that breaks the second suite, with its base and head.
fn origin() -> (Project, String, String) {
    let project = Project::with(&[(".shipmoor.yaml", CONFIG)]);
    let base = project.git(&["rev-parse", "HEAD"]);
    project.write("broken", "");
    let head = project.commit("chore: tidy");
    (project, base, head)
}

fn clone_of(origin: &Project) -> Project {
    let clone = Project::without_git();
    clone.git(&["clone", "-q", origin.root().to_str().unwrap(), "."]);
    clone
}

fn copy_artifact(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
    }
}

#[test]
fn the_github_matrix_gives_one_verdict_and_none_without_a_shard() {
    let (origin, base, head) = origin();
    let side = |sha| json!({"sha": sha, "repo": {"full_name": "team/shop"}});
    let event = json!({"pull_request": {
        "number": 7, "title": "chore: tidy", "body": "", "base": side(base), "head": side(head),
    }});
    let evidence = origin.outside("evidence");
    let verdict = || {
        let inputs = json!({"evidence": evidence});
        Job::new(&clone_of(&origin), "pull_request", event.clone(), inputs).run()
    };
    for shard in ["1/2", "2/2"] {
        verdict().exits(2);
        let clone = clone_of(&origin);
        let inputs = json!({"shard": shard});
        let mut job = Job::new(&clone, "pull_request", event.clone(), inputs);
        job.run().exits(0);
        copy_artifact(&job.reports(), &evidence);
    }
    verdict().exits(1);
}

#[test]
fn the_gitlab_jobs_give_one_verdict() {
    let (origin, base, head) = origin();
    let jobs = yaml("ci/gitlab/shipmoor-sharded.yml");
    let run = |clone: &Project, job: &str, index: &str| {
        let mut shell = clone.program("sh");
        shell.args(["-ec", jobs[job]["script"][0].as_str().unwrap()]);
        shell.env("PATH", path_with(&installed(clone))).envs([
            ("GITLAB_CI", "true"),
            ("CI_MERGE_REQUEST_IID", "7"),
            ("CI_MERGE_REQUEST_TITLE", "chore: tidy"),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", &head),
            ("CI_NODE_INDEX", index),
            ("CI_NODE_TOTAL", "2"),
        ]);
        Run::of(&mut shell)
    };
    let last = clone_of(&origin);
    let folder = jobs["shipmoor-shard"]["artifacts"]["paths"][0].as_str();
    for index in ["1", "2"] {
        let clone = clone_of(&origin);
        run(&clone, "shipmoor-shard", index).exits(0);
        let [from, to] = [&clone, &last].map(|it| it.root().join(folder.unwrap()));
        copy_artifact(&from, &to);
    }
    run(&last, "shipmoor", "").exits(1).prints("BLOCKED");
}
