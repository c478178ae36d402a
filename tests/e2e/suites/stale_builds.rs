//! The working copy holds an old build of what the change breaks. It is built again, or the
//! revision's source takes its place, or the run does not count.

use super::{check, sh, shop};
use crate::sandbox::TIERS;
use crate::support::Project;
use crate::support::Run;

#[test]
fn an_extension_counts_only_once_setup_has_built_it_again() {
    let test =
        "import ctypes\n\ndef test_one():\n    assert ctypes.CDLL('./native.so').one() == 1\n";
    let project = shop(&[
        ("native.c", "int one(void) { return 1; }\n"),
        ("Makefile", "native.so: native.c\n\tcc -shared -o $@ $<\n"),
        ("test_native.py", test),
    ]);
    sh(&project, "make");
    project.write("native.c", "int one(void) { return 2; }\n");
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("`setup: make`");

    for (setup, code, kind) in [("'true'", 4, "not_run"), ("make", 1, "regression")] {
        let config = format!("tests: {{suites: [{{runner: pytest, setup: {setup}}}]}}");
        let config = project.write(project.outside("config.yaml"), config);
        check(&project, &["--config", config.to_str().unwrap()]).gives(code, &[kind]);
    }
}

#[test]
fn a_rust_program_that_a_test_starts_is_built_again() {
    let test = "import subprocess\n\ndef test_cli():\n    \
                assert subprocess.check_output(['target/debug/app']) == b'hello'\n";
    let project = shop(&[
        (".shipmoor.yaml", "tests: {suites: [{runner: pytest}]}"),
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n"),
        ("src/main.rs", "fn main() { print!(\"hello\") }\n"),
        ("test_cli.py", test),
    ]);
    sh(&project, "cargo build -q --offline");
    project.commit("Lock");
    project.write("src/main.rs", "fn main() { print!(\"broken\") }\n");
    check(&project, &[]).gives(1, &["regression"]);
}

#[test]
fn a_program_that_cargo_test_does_not_build_is_built_again() {
    let test = "#[test]\nfn greets() {\n    let output = std::process::Command::new(\"../target/debug/app\").output();\n    \
                assert_eq!(output.unwrap().stdout, b\"hello\");\n}\n";
    let project = Project::with(&[
        (".gitignore", "target\n"),
        ("Cargo.toml", "[workspace]\nmembers = ['app', 'checks']\n"),
        (
            "app/Cargo.toml",
            "[package]\nname = 'app'\nedition = '2021'\n",
        ),
        (
            "app/src/main.rs",
            "fn main() { print!(include_str!(\"greeting.in\")) }\n",
        ),
        ("app/src/greeting.in", "hello"),
        (
            "checks/Cargo.toml",
            "[package]\nname = 'checks'\nedition = '2021'\n",
        ),
        ("checks/tests/cli.rs", test),
    ]);
    sh(&project, "cargo build -q --offline");
    project.commit("Lock");
    project.write("app/src/greeting.in", "broken");
    let report =
        check(&project, &["--check", "target/debug/app | grep hello"]).gives(1, &["regression"]);
    report.says("grep hello");
}

#[test]
fn a_module_that_was_compiled_beside_its_source_is_stale() {
    let project = shop(&[("rates/core.py", "RATE = 1\n")]);
    project.write("rates/core.cpython-312-x86_64-linux-gnu.so", "");
    project.write("rates/core.py", "RATE = 2\n");
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("a new build of rates/core.cpython");
}

#[test]
fn a_package_in_another_checkout_is_not_tested_in_this_ones_place() {
    let test = "require('node:test')('greets', () => require('node:assert').equal(require('greet'), 1));\n";
    let project = Project::with(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("greet/package.json", r#"{"name": "greet"}"#),
        ("greet/index.js", "module.exports = 1;\n"),
        ("app.test.js", test),
    ]);
    sh(
        &project,
        "mkdir -p ../main/node_modules; cp -r greet ../main
         ln -s ../greet ../main/node_modules; ln -s ../main/node_modules",
    );
    project.write("greet/index.js", "module.exports = 2;\n");
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("another checkout");
}

#[test]
fn each_project_of_an_installed_namespace_is_replaced() {
    let project = shop(&[
        ("api/pyproject.toml", ""),
        ("core/pyproject.toml", ""),
        ("api/acme/api/__init__.py", "print('new')\n"),
        ("core/acme/core/__init__.py", "print('new')\n"),
    ]);
    sh(
        &project,
        r#"python3 -m venv --without-pip .venv; root=$PWD; cd .venv/lib/python*/site-packages
           for name in api core; do
             mkdir -p acme/$name $name-1.dist-info; echo "print('old')" >acme/$name/__init__.py
             echo acme/$name/__init__.py,, >$name-1.dist-info/RECORD
             echo "{\"url\": \"file://$root/$name\"}" >$name-1.dist-info/direct_url.json
           done"#,
    );
    let run = project.shipmoor(&[
        "sandbox",
        "run",
        "--",
        ".venv/bin/python",
        "-c",
        "import acme.api, acme.core",
    ]);
    assert_eq!(run.exits(0).stdout, "new\nnew\n");
}

#[test]
fn a_program_that_cargo_installed_is_stale_once_its_source_is_edited() {
    let test = "import subprocess\n\ndef test_cli():\n    \
                assert subprocess.check_output(['my-app']) == b'hello'\n";
    let project = shop(&[
        (".shipmoor.yaml", "tests: {suites: [{runner: pytest}]}"),
        (
            "Cargo.toml",
            "[package]\nname = 'my-app'\nedition = '2021'\n",
        ),
        ("src/main.rs", "fn main() { print!(\"hello\") }\n"),
        ("test_cli.py", test),
    ]);
    sh(
        &project,
        "cargo install -q --offline --debug --path . --root ~/.cargo",
    );
    project.commit("Lock");
    project.write("src/main.rs", "fn main() { print!(\"broken\") }\n");
    let cargo = project.home().join(".cargo");
    let path = format!("{}/bin:{}", cargo.display(), std::env::var("PATH").unwrap());
    let mut command = project.command(&["claim-check", "--changed", "--intent", "chore: tidy"]);
    Run::of(command.env("CARGO_HOME", cargo).env("PATH", path))
        .exits(4)
        .prints("start target/debug/my-app");
}

#[test]
fn a_kept_build_folder_is_stale_once_its_source_is_edited() {
    let test = "def test_rate():\n    assert open('dist/rate.txt').read() == '1'\n";
    let project = shop(&[
        (".shipmoor.yaml", "sandbox: {keep: [dist/]}"),
        ("src/rate.txt", "1"),
        ("test_rate.py", test),
    ]);
    sh(&project, "cp -r src dist");
    project.write("notes.md", "Rates\n");
    check(&project, &[]).gives(0, &[]);
    project.write("src/rate.txt", "2");
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("a new build of dist");
}

#[test]
fn a_copy_in_node_modules_holds_the_revisions_files() {
    let project = Project::with(&[
        (".gitignore", "node_modules/\n"),
        (
            "package.json",
            r#"{"dependencies": {"greet": "file:packages/greet"}}"#,
        ),
        ("packages/greet/package.json", r#"{"name": "greet"}"#),
        ("packages/greet/index.js", "old\n"),
        ("packages/greet/gone.js", ""),
    ]);
    sh(
        &project,
        "mkdir node_modules; cp -r packages/greet node_modules",
    );
    project.write("packages/greet/index.js", "new\n");
    project.remove("packages/greet/gone.js");
    let script = "cd node_modules/greet; test ! -e gone.js; cat index.js";
    for tier in TIERS {
        let run = project.shipmoor(&[
            "sandbox",
            "run",
            "--sandbox",
            tier,
            "--",
            "sh",
            "-ec",
            script,
        ]);
        assert_eq!(run.exits(0).stdout, "new\n", "{tier}");
    }
}

#[test]
fn an_installed_python_copy_is_replaced_even_for_an_isolated_interpreter() {
    let project = shop(&[
        ("pyproject.toml", "[project]\nname = 'greet'\n"),
        ("src/greet/__init__.py", "print('old')\n"),
    ]);
    let outside = project.outside("environment");
    for (environment, tiers) in [
        (project.root().join(".venv"), &TIERS[..]),
        (outside, &TIERS[..2]),
    ] {
        project.write("src/greet/__init__.py", "print('old')\n");
        sh(
            &project,
            &format!(
                "python3 -m venv --without-pip {0}; cd {0}/lib/python*/site-packages
                 cp -r $OLDPWD/src/greet .; mkdir greet-1.dist-info; cd greet-1.dist-info
                 echo greet/__init__.py,, >RECORD
                 echo '{{\"url\": \"file://{1}\", \"dir_info\": {{}}}}' >direct_url.json",
                environment.display(),
                project.root().display()
            ),
        );
        project.write("src/greet/__init__.py", "print('new')\n");
        let python = environment.join("bin/python");
        for tier in tiers {
            let mut command = project.command(&["sandbox", "run", "--sandbox", tier, "--"]);
            command.arg(&python).args(["-I", "-c", "import greet"]);
            let run = Run::of(command.env("VIRTUAL_ENV", &environment));
            assert_eq!(run.exits(0).stdout, "new\n", "{tier}");
        }
    }
}

#[test]
fn a_failure_is_not_old_if_base_ran_on_code_generated_from_the_new_schema() {
    let test = "import order_pb2\ndef test_field():\n    assert order_pb2.FIELD == 'total'\n";
    let project = shop(&[
        (".shipmoor.yaml", "sandbox: {keep: [order_pb2.py]}"),
        (".gitignore", "order_pb2.py\n"),
        ("order.proto", "total"),
        ("test_order.py", test),
    ]);
    project.write("order_pb2.py", "FIELD = 'sum'\n");
    project.write("order.proto", "sum");
    check(&project, &["--depth", "quick"])
        .gives(4, &["not_run"])
        .says("made from the new order.proto");
}
