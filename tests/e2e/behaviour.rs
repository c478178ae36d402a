//! The comparison of behaviour, with each language's recorder and driver under its real runner.

use std::net::TcpListener;
use std::path::Path;

use serde_json::Value;

use crate::runners::outline;
use crate::support::{Project, Run, SHIPMOOR, tool};

const IGNORED: (&str, &str) = (
    ".gitignore",
    "__pycache__\nnode_modules\ntarget\nCargo.lock\n",
);
const REFACTOR: &str = "refactor: tidy up";

fn edit(project: &Project, path: &str, edits: &[(&str, &str)]) {
    let mut text = project.read(path);
    for (old, new) in edits {
        assert!(text.contains(old), "{path} lacks {old:?}");
        text = text.replace(old, new);
    }
    project.write(path, text);
}

fn check(project: &Project, intent: &str, flags: &[&str]) -> Run {
    let mut command = project.command(&["claim-check", "--changed", "--intent", intent]);
    command.env_remove("SHIPMOOR_DEPTH");
    Run::of(command.args(flags))
}

fn rows(report: &Value) -> Vec<String> {
    let differences = report["behaviour"]["differences"]
        .as_array()
        .unwrap()
        .iter();
    let row = |it: &Value| {
        ["call", "before", "after"]
            .map(|key| it[key].as_str().unwrap())
            .join(" | ")
    };
    differences.map(row).collect()
}

fn has_problem(report: &Value, kind: &str) -> bool {
    outline(report).split(' ').any(|word| word == kind)
}

/// The edited project is no refactor, the command shows that, and the patch holds a witness.
/// Gives the whole table.
#[track_caller]
fn is_caught(project: &Project, row: &str) -> Vec<String> {
    let patch = project.outside("tests.patch");
    let patch = patch.to_str().unwrap();
    let report = check(project, REFACTOR, &["--json", "--suggest-tests", patch])
        .exits(4)
        .json();
    assert_eq!(rows(&report)[0], row, "{report:#}");
    assert!(has_problem(&report, "behaviour_changed"), "{report:#}");

    let command = report["behaviour"]["differences"][0]["reproduce"]
        .as_str()
        .unwrap();
    let command = command.replacen("shipmoor", SHIPMOOR, 1);
    let shown = Run::of(project.program("sh").args(["-c", &command]));
    let output = format!("{}{}", shown.stdout, shown.stderr).to_lowercase();
    assert!(
        shown.code != 0 && output.replace([' ', '_'], "").contains("asbefore"),
        "{shown}"
    );

    project.git(&["apply", patch]);
    let after = check(
        project,
        "fix: the boundary",
        &["--json", "--depth", "quick"],
    )
    .json();
    let witnesses = after["witnesses"].to_string();
    let suggested = report["suggested_tests"]["tests"][0]["name"]
        .as_str()
        .unwrap();
    assert!(witnesses.contains(suggested), "{after:#}");
    assert_eq!(after["behaviour"], Value::Null);
    rows(&report)
}

#[test]
fn an_int_enum_is_its_number() {
    let test = "import unittest, api\n\nclass Api(unittest.TestCase):\n    def test_missing(self):\n        \
                self.assertEqual(api.status(False), 404)\n";
    let source = "import http\n\ndef status(found: bool):\n    return 200 if found else 404\n";
    let project = Project::with(&[IGNORED, ("api.py", source), ("test_api.py", test)]);
    edit(&project, "api.py", &[("404", "http.HTTPStatus.NOT_FOUND")]);
    let report = check(&project, REFACTOR, &["--json"]).exits(0).json();
    assert_eq!(report["behaviour"]["functions_compared"], 1, "{report:#}");
}

#[test]
fn a_result_shows_no_password_of_another_file() {
    let password = format!("teapot{:04}", std::process::id());
    let test = "import unittest, db\n\nclass Db(unittest.TestCase):\n    def test_login(self):\n        \
                self.assertTrue(db.login())\n";
    let project = Project::with(&[
        IGNORED,
        ("settings.py", &format!("DB_PASSWORD = '{password}'\n")),
        (
            "db.py",
            "import settings\n\ndef login():\n    return (settings.DB_PASSWORD, 30)\n",
        ),
        ("test_db.py", test),
        ("seed.py", "password = 'test'\n"),
    ]);
    edit(&project, "db.py", &[("30", "60")]);
    let patch = project.outside("tests.patch");
    let flags = ["--json", "--suggest-tests", patch.to_str().unwrap()];
    let run = check(&project, REFACTOR, &flags)
        .exits(4)
        .prints("[masked]");
    assert!(!run.stdout.contains(&password), "{run}");
    let patch = project.read(&patch);
    assert!(
        !patch.contains(&password) && patch.contains("def test_"),
        "{patch}"
    );
}

const CART: &str = "class Cart:
    def __init__(self):
        self._prices = []

    def add(self, price):
        self._prices.append(price)

    def postage(self):
        return 0 if sum(self._prices) >= 50 else 4
";
const CART_TEST: &str = "import unittest
from cart import Cart

class CartTest(unittest.TestCase):
    def test_postage(self):
        cart = Cart()
        cart.add(70)
        self.assertEqual(cart.postage(), 0)
";
const RESTRUCTURED: [(&str, &str); 3] = [
    ("_prices = []", "_total = 0"),
    ("_prices.append(price)", "_total += price"),
    ("sum(self._prices)", "self._total"),
];

/// One is random, and the other hangs.
const UNSTEADY: &str = "import random, time

def token(size: int):
    return random.random() + size

def wait():
    time.sleep(600)
";

/// With no settings, the runner is unittest.
fn python(source: &str, test: &str) -> Project {
    Project::with(&[IGNORED, ("cart.py", source), ("tests/test_cart.py", test)])
}

#[test]
fn unittest_objects_are_made_again_from_their_calls() {
    let project = python(CART, CART_TEST);
    edit(&project, "cart.py", &RESTRUCTURED);
    edit(&project, "cart.py", &[(">= 50", "> 50")]);
    let row = "cart = Cart(); cart.add(50); cart.postage() | 0 | 4";
    is_caught(&project, row);
}

#[test]
fn a_true_refactor_clears_and_lists_what_is_random_or_hangs() {
    let project = python(&format!("{UNSTEADY}\n{CART}"), CART_TEST);
    edit(&project, "cart.py", &RESTRUCTURED);
    edit(&project, "cart.py", &[("+ size", "- size"), ("600", "900")]);
    check(&project, REFACTOR, &[])
        .exits(0)
        .prints("3 functions compared")
        .prints("no difference")
        .prints("token was not compared: it gives different results for the same call")
        .prints(
            "wait was not compared: its calls need a file, a server or more time than they get",
        );
}

#[test]
fn under_a_fix_the_table_decides_nothing_and_a_suggested_test_catches_a_survivor() {
    let source = "def share(total, people):\n    return total // max(people, 1)\n";
    let test = "from cart import *\n\ndef test_even():\n    assert share(6, 3) == 2\n";
    let project = Project::with(&[
        IGNORED,
        ("pytest.ini", "[pytest]\n"),
        ("cart.py", source),
        ("tests/test_cart.py", test),
    ]);
    let source = "def share(total, people):\n    return -(-total // people)\n\n\
        def is_large(total):\n    return total >= 100\n";
    project.write("cart.py", source);
    let test = format!(
        "{test}\ndef test_rounds_up():\n    assert share(7, 3) == 3\n\n\
         def test_large():\n    assert is_large(500) and not is_large(5)\n"
    );
    project.write("tests/test_cart.py", test);
    let flags = [
        "--markdown-summary",
        "../summary.md",
        "--suggest-tests",
        "../tests.patch",
    ];
    let run = check(&project, "fix: share rounds up", &flags);
    let run = run.exits(0).prints("Confirm each value");

    let table = run.stdout.split_once("What changed\n").unwrap().1;
    let first = table.lines().nth(1).unwrap();
    assert!(
        first.contains(", 0)") && first.contains("raises ZeroDivisionError"),
        "{run}"
    );
    let summary = project.read("../summary.md");
    assert!(summary.contains("| Call | Before | After |\n|---|---|---|\n| `share("));
    let patch = project.read("../tests.patch");
    assert!(
        patch.contains("+    assert is_large(100) is True\n"),
        "{patch}"
    );
}

#[test]
fn a_varied_call_cannot_reach_a_port_that_the_tests_can() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let source = format!(
        "import socket\n\ndef is_up():\n    \
         return ['old', socket.socket().connect_ex(('127.0.0.1', {port})) == 0]\n"
    );
    let project = python(
        &source,
        "import cart, unittest\n\nclass UpTest(unittest.TestCase):\n    \
         def test_up(self):\n        self.assertTrue(cart.is_up()[1])\n",
    );
    let config = format!("schema_version: 1\nsandbox:\n  forward: [{port}]\n");
    project.write(".shipmoor.yaml", config);
    project.commit("Forward a port");
    edit(&project, "cart.py", &[("old", "new")]);
    let report = check(&project, REFACTOR, &["--json"]).exits(4).json();
    assert_eq!(report["suites"][0]["passed"], 1);
    assert_eq!(
        rows(&report),
        [r#"is_up() | ["old", False] | ["new", False]"#]
    );
}

fn javascript(script: &str, files: &[(&str, &str)]) -> Project {
    let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let project = Project::with(&[&[IGNORED, ("package.json", &manifest)], files].concat());
    let packages = tool("jest").ancestors().nth(2).map(Path::to_owned).unwrap();
    std::os::unix::fs::symlink(packages, project.root().join("node_modules")).unwrap();
    project
}

#[test]
fn jest_sees_an_argument_changed() {
    let source = "exports.least = (sizes) => sizes.slice().sort()[0];\n";
    let test = "const { least } = require('./sizes');\n\
        test('least', () => expect(least([2, 1])).toBe(1));\n";
    let project = javascript("jest", &[("sizes.js", source), ("sizes.test.js", test)]);
    edit(&project, "sizes.js", &[(".slice()", "")]);
    let row =
        "const sizes = [2, 1]; least(sizes) | leaves sizes as [2, 1] | leaves sizes as [1, 2]";
    is_caught(&project, row);
}

#[test]
fn vitest_calls_a_typescript_method() {
    let source = "export class Box {\n  constructor(private size: number) {}\n  \
        async isLarge(): Promise<boolean> { return this.size >= 40 }\n}\n";
    let test = "import { expect, it } from 'vitest';\nimport { Box } from './box';\n\
        it('is large', async () => expect(await new Box(90).isLarge()).toBe(true));\n";
    let project = javascript("vitest run", &[("box.ts", source), ("box.test.ts", test)]);
    edit(&project, "box.ts", &[(">=", ">")]);
    is_caught(&project, "new Box(40).isLarge() | true | false");
}

#[test]
fn go_goes_on_after_a_function_that_exits() {
    let source = "package grade\n\nimport \"os\"\n\nfunc Quit() { os.Exit(3) }\n\n\
        func Passes(score int) (bool, error) { return score >= 60, nil }\n";
    let test = "package grade\n\nimport \"testing\"\n\n\
        func TestPasses(t *testing.T) { if ok, _ := Passes(90); !ok { t.Fail() } }\n";
    let module = ("go.mod", "module example.invalid/grade\n\ngo 1.12\n");
    let project = Project::with(&[module, ("grade.go", source), ("grade_test.go", test)]);
    edit(
        &project,
        "grade.go",
        &[(">=", ">"), ("Exit(3)", "Exit(1 + 2)")],
    );
    is_caught(&project, "Passes(60) | true | false");
}

#[test]
fn cargo_reaches_a_module_of_a_strict_crate_without_std_and_sees_what_it_prints() {
    let manifest = "[package]\nname = 'grade'\nversion = '0.1.0'\nedition = '2021'\n";
    let root = "#![no_std]\n#![deny(warnings)]\npub mod grade;\npub mod show;\n";
    let source =
        "pub fn passes(name: &str) -> bool {\n    name.len() >= 4 && name != \"none\"\n}\n";
    let show = "extern crate std;\npub fn show() {\n    std::println!(\"passed\");\n}\n";
    let test = "#[test]\nfn passes() { assert!(grade::grade::passes(\"merit\")) }\n";
    let project = Project::with(&[
        IGNORED,
        ("Cargo.toml", manifest),
        ("src/lib.rs", root),
        ("src/grade.rs", source),
        ("src/show.rs", show),
        ("tests/grade.rs", test),
    ]);
    edit(&project, "src/grade.rs", &[(" && name != \"none\"", "")]);
    edit(&project, "src/show.rs", &[("println", "print")]);
    let rows = is_caught(&project, r#"passes("none") | false | true"#);
    assert_eq!(rows[1], r#"show() | prints "passed\n" | prints "passed""#);
}
