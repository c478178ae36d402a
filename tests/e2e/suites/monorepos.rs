//! Several packages, built packages, and `setup`.

use super::{check, shop};
use crate::sandbox::TIERS;
use crate::support::Project;

/// `app` is tested through the `dist` of `core`, and on a file that its `pretest` writes.
fn workspace() -> Project {
    let test = "require('node:test')('adds', () =>\n  \
                require('node:assert').equal(require('core').one + require('./two'), 3));\n";
    let project = Project::with(&[
        (".gitignore", "node_modules/\ndist/\ntwo.js\n"),
        ("package.json", r#"{"workspaces": ["app", "core", "e2e"]}"#),
        (
            "core/package.json",
            r#"{"name": "core", "main": "dist/one.js", "scripts": {"build": "cp -r src dist"}}"#,
        ),
        ("core/src/one.js", "exports.one = 1;\n"),
        (
            "app/package.json",
            r#"{"dependencies": {"core": "*"}, "scripts": {"test": "node --test",
                "pretest": "eslint . && echo module.exports = 2 >two.js"}}"#,
        ),
        ("app/app.test.js", test),
        (
            "e2e/package.json",
            r#"{"scripts": {"test": "playwright test"}}"#,
        ),
        ("e2e/login.spec.js", ""),
    ]);
    project.write("core/dist/one.js", "exports.one = 1;\n");
    std::fs::create_dir(project.root().join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../core", project.root().join("node_modules/core")).unwrap();
    project
}

#[test]
fn a_shared_package_is_built_and_its_users_are_tested() {
    let project = workspace();
    project.write("core/src/one.js", "exports.one = 2 - 1;\n");
    let report = check(&project, &[])
        .gives(0, &[])
        .says("changed: e2e/command");
    assert_eq!(report.suites(), ["app/node"]);

    let config = "tests: {suites: [{runner: node, dir: app, paths: [app]}]}";
    project.write(".shipmoor.yaml", config);
    project.commit("Configure");
    project.write("core/src/one.js", "exports.one = 0;\n");
    check(&project, &[]).gives(1, &["regression"]);
}

#[test]
fn a_package_is_built_again_for_one_that_it_bundles_by_path() {
    let project = workspace();
    let manifest = project
        .read("core/package.json")
        .replace("cp -r src", "cp -r ../units/src");
    project.write_all(&[
        ("core/package.json", &manifest),
        ("units/package.json", r#"{"name": "units"}"#),
        ("units/src/one.js", "exports.one = 1;\n"),
    ]);
    project.commit("Bundle the units");
    project.write("units/src/one.js", "exports.one = 0;\n");
    let report = check(&project, &[]);
    report.gives(1, &["regression"]);
}

#[test]
fn members_of_a_uv_workspace_are_suites_of_their_own() {
    let project = shop(&[
        ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['api']\n"),
        ("api/pyproject.toml", "[project]\nname = 'api'\n"),
        ("api/test_shop.py", "def test_same_file_name():\n    pass\n"),
    ]);
    let report = project.shipmoor(&["doctor", "--tests"]).exits(0);
    assert_eq!(
        report.stdout.matches("1 passed, 0 failed").count(),
        2,
        "{report}"
    );
}

#[test]
fn setup_runs_once_for_a_tree_and_a_declared_command_gets_its_files_and_variables() {
    let config = "tests:\n  suites:\n    - runner: command\n      command: 'true'\n      env: {MODE: test}\n      \
                  setup: rm -r old; mkdir -p old gen; date +%N >gen/made; echo x >~/home; ln -s made gen/link\n";
    for tier in TIERS {
        let project = Project::with(&[(".shipmoor.yaml", config), ("old/file", "")]);
        project.write("notes", "");
        let made = |command: &str, more: &[&str]| {
            let script = format!(
                "test $MODE = test -a -f ~/home -a -d old -a ! -e old/file && \
                 echo made at $(cat gen/link) && {command}"
            );
            let flags = [
                &["--sandbox", tier, "--jobs", "1", "--check", &script],
                more,
            ]
            .concat();
            let report = check(&project, &flags).gives(1, &[]);
            let output = report.json["fix_packet"][0]["output"]
                .as_str()
                .unwrap()
                .to_owned();
            assert!(output.starts_with("made at "), "{tier}\n{}", report.run);
            output
        };
        let first = made("false", &[]);
        assert_eq!(made("exit 2", &[]), first, "{tier}");
        assert_ne!(made("exit 2", &["--no-cache"]), first, "{tier}");
    }
}

#[test]
fn a_list_of_requirements_names_a_neighbour_that_a_suite_depends_on() {
    let config =
        "tests: {suites: [{runner: pytest, dir: app, paths: [app], env: {PYTHONPATH: ../core}}]}";
    let project = Project::with(&[
        (".shipmoor.yaml", config),
        ("core/pyproject.toml", "[project]\nname = 'core'\n"),
        ("core/rate.py", "RATE = 5\n"),
        ("app/requirements.txt", "-e ../core\n"),
        (
            "app/test_app.py",
            "import rate\ndef test_rate():\n    assert rate.RATE == 5\n",
        ),
    ]);
    project.write("core/rate.py", "RATE = 6\n");
    check(&project, &["--depth", "quick"]).gives(1, &["regression"]);
}

#[test]
fn an_inner_go_module_runs_for_the_outer_one_and_is_no_part_of_its_suite() {
    let config = "tests: {suites: [{runner: go}, {runner: go, dir: svc, paths: [svc]}]}";
    let test = "package svc\nimport \"testing\"\nimport \"corp.test/shop\"\n\
                func TestRate(t *testing.T) { if shop.Rate() != 5 { t.Fail() } }\n";
    let project = Project::with(&[
        (".shipmoor.yaml", config),
        ("go.work", "go 1.19\nuse .\nuse ./svc\n"),
        ("go.mod", "module corp.test/shop\ngo 1.19\n"),
        ("shop.go", "package shop\nfunc Rate() int { return 5 }\n"),
        ("svc/go.mod", "module corp.test/svc\ngo 1.19\n"),
        ("svc/svc_test.go", test),
    ]);
    project.warm_go_cache();
    project.write("shop.go", "package shop\nfunc Rate() int { return 6 }\n");
    project.write(
        "a_test.go",
        "package shop\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n",
    );
    check(&project, &["--depth", "quick"]).gives(1, &["regression"]);
}
