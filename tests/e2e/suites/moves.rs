//! A project that the change moves, renames or deletes.

use super::check;
use crate::support::Project;

const QUICK: [&str; 2] = ["--depth", "quick"];
const TEST: &str = "from rate import RATE\ndef test_rate():\n    assert RATE == 5\n";

fn two_services() -> Project {
    let project = Project::new();
    for (name, mark) in [("api", "# api\n"), ("jobs", "# jobs\n")] {
        project.write(format!("{name}/pytest.ini"), format!("{mark}[pytest]\n"));
        project.write(format!("{name}/rate.py"), format!("{mark}RATE = 5\n"));
        project.write(format!("{name}/test_rate.py"), format!("{mark}{TEST}"));
    }
    project.commit("Start");
    project
}

#[test]
fn a_moved_project_is_tested_where_it_is_now_and_its_tests_must_come_unedited() {
    let project = two_services();
    project.git(&["mv", "api", "billing"]);
    let report = check(&project, &QUICK).gives(0, &[]);
    assert_eq!(report.suites(), ["jobs/pytest", "billing/pytest"]);

    let loosened = project.read("billing/test_rate.py").replace("== 5", "> 0");
    project.write("billing/test_rate.py", loosened);
    check(&project, &QUICK)
        .gives(4, &["test_silenced"])
        .says("--retire api/test_rate.py");
}

#[test]
fn a_deleted_project_takes_its_tests_only_if_that_is_asked_for() {
    let project = two_services();
    project.git(&["rm", "-rq", "jobs"]);
    check(&project, &QUICK).gives(4, &["test_silenced"]);
    check(&project, &["--retire", "jobs/*"]).gives(0, &[]);
    let asked = ["claim-check", "--intent", "chore: remove the jobs service"];
    project.shipmoor(&asked).exits(0).prints("test_removed");
}

#[test]
fn a_link_under_a_packages_old_name_is_stale() {
    let test = "require('node:test')('loads', () => require('core'));\n";
    let project = Project::with(&[
        (".gitignore", "node_modules/\n"),
        ("package.json", r#"{"workspaces": ["app", "core"]}"#),
        ("core/package.json", r#"{"name": "core"}"#),
        ("core/index.js", ""),
        (
            "app/package.json",
            r#"{"scripts": {"test": "node --test"}}"#,
        ),
        ("app/app.test.js", test),
    ]);
    std::fs::create_dir(project.root().join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../core", project.root().join("node_modules/core")).unwrap();
    project.write("core/package.json", r#"{"name": "pricing"}"#);
    check(&project, &QUICK)
        .gives(4, &["not_run"])
        .says("node_modules/core, a name that the change gives up");
}
