//! Each runner skips what it is told to, and runs the rest. Which files those are is tested in `lang`.

use serde_json::json;

use super::{PYTHON, check, edit};
use crate::runners::outline;
use crate::support::{Project, tool};

/// Edits `product`, which only one of the project's two tests reaches.
#[track_caller]
fn leaves_out(project: &Project, product: &str, left_out: &[&str]) {
    edit(project, product, "10", "5 + 5");
    let run = check(project, &["--affected"]);
    let report = run.json();
    let expected = "ready_with_gaps supported partial_suite";
    assert_eq!(outline(&report), expected, "{run}");
    assert_eq!(report["suites"][0]["left_out"], json!(left_out), "{run}");
    assert_eq!(report["suites"][0]["passed"], 1, "{run}");
}

#[test]
fn pytest() {
    let project = Project::with(PYTHON);
    leaves_out(&project, "tax.py", &["test_names.py"]);

    project.write("rates.csv", "10\n");
    let run = check(&project, &["--affected"]).prints("any of them could read rates.csv");
    assert_eq!(run.json()["suites"][0]["passed"], 2);
}

fn javascript(runner: &str, imports: &str) {
    let manifest = json!({"scripts": {"test": runner}, "jest": {"transform": {}}});
    let test =
        |name| format!("{imports}\nconst it = require('./{name}')\ntest('{name}', () => {{}})\n");
    let project = Project::with(&[
        (".gitignore", "node_modules\n"),
        ("package.json", &manifest.to_string()),
        ("tax.js", "exports.rate = 10\n"),
        ("names.js", "exports.first = 'a'\n"),
        ("tax.test.js", &test("tax")),
        ("names.test.js", &test("names")),
    ]);
    let packages = tool("jest").ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(packages, project.root().join("node_modules")).unwrap();
    leaves_out(&project, "tax.js", &["names.test.js"]);
}

#[test]
fn node() {
    javascript("node --test", "const { test } = require('node:test')");
}

#[test]
fn jest() {
    javascript("jest", "");
}

#[test]
fn mocha() {
    javascript("mocha --ui tdd '*.test.js'", "");
}

#[test]
fn vitest() {
    javascript("vitest", "import { test } from 'vitest'");
}

#[test]
fn go() {
    let test =
        |name| format!("package {name}\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {{}}\n");
    let project = Project::with(&[
        ("go.mod", "module example.test/shop\n\ngo 1.21\n"),
        ("tax/tax.go", "package tax\n\nconst Rate = 10\n"),
        ("tax/tax_test.go", &test("tax")),
        ("names/names_test.go", &test("names")),
    ]);
    project.warm_go_cache();
    leaves_out(&project, "tax/tax.go", &["names/names_test.go"]);
}

fn rust(runner: &str) {
    let manifest = |name| format!("[package]\nname = '{name}'\n[lib]\ndoctest = false\n");
    let source = "pub const RATE: u8 = 10;\n#[test]\nfn works() {}\n";
    let config = format!("tests: {{suites: [{{runner: {runner}}}]}}");
    let project = Project::with(&[
        (".gitignore", "/target\nCargo.lock\n"),
        (".shipmoor.yaml", &config),
        ("Cargo.toml", "[workspace]\nmembers = ['tax', 'names']\n"),
        ("tax/Cargo.toml", &manifest("tax")),
        ("tax/src/lib.rs", source),
        ("names/Cargo.toml", &manifest("given-names")),
        ("names/src/lib.rs", source),
    ]);
    leaves_out(&project, "tax/src/lib.rs", &["names/src/lib.rs"]);
}

#[test]
fn cargo() {
    rust("cargo");
}

#[test]
fn nextest() {
    rust("nextest");
}

#[test]
fn a_file_that_the_command_preloads_bears_on_every_test() {
    let test =
        |code| format!("require('node:test')('works', () => require('assert').ok({code}))\n");
    let manifest = json!({"scripts": {
        "test": "npm run unit",
        "unit": "node --require ./test/setup.js --test test/*.test.js",
    }});
    let project = Project::with(&[
        ("package.json", &manifest.to_string()),
        ("seed.js", "exports.orders = 10\n"),
        (
            "test/setup.js",
            "global.orders = require('../seed').orders\n",
        ),
        ("test/seed.test.js", &test("require('../seed').orders > 0")),
        ("test/orders.test.js", &test("global.orders === 10")),
    ]);
    edit(&project, "seed.js", "10", "11");
    check(&project, &["--affected"]).exits(1);
}
