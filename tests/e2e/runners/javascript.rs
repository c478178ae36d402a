use super::{Bench, Kit, common_cases};
use crate::support::{Project, tool};

const IGNORED: (&str, &str) = (".gitignore", "node_modules\n");

pub(super) const NODE: Kit = Kit {
    runner: "node",
    files: &[("package.json", r#"{"scripts": {"test": "node --test"}}"#)],
    product: (
        "calc.js",
        "exports.add = (a, b) => ADD\nexports.double = (a) => DOUBLE\n",
    ),
    tests: (
        "calc.test.js",
        "const { test } = require('node:test')\nconst assert = require('node:assert')\n\
         const { add, double } = require('./calc')\n\nTESTS",
    ),
    test: "test('NAME', () => { BODY })\n",
    skipped_test: "test.skip('NAME', () => { BODY })\n",
    expected_failure: Some("test('NAME', { todo: true }, () => { BODY })\n"),
    assertion: "assert.equal(CALL, WANTED)",
    no_assertion: "",
    exit_early: "process.exit(0)",
    can_shadow: false,
    id: "doubles",
    prepare: |_| {},
};

const JEST: Kit = Kit {
    runner: "jest",
    files: &[
        (
            "package.json",
            r#"{"scripts": {"test": "jest"}, "jest": {"transform": {}}}"#,
        ),
        IGNORED,
    ],
    tests: (
        "calc.test.js",
        "const { add, double } = require('./calc')\n\nTESTS",
    ),
    expected_failure: Some("test.failing('NAME', () => { BODY })\n"),
    assertion: "expect(CALL).toBe(WANTED)",
    prepare: install,
    ..NODE
};

const VITEST: Kit = Kit {
    runner: "vitest",
    files: &[
        (
            "package.json",
            r#"{"type": "module", "scripts": {"test": "vitest"}}"#,
        ),
        IGNORED,
    ],
    product: (
        "calc.js",
        "export const add = (a, b) => ADD\nexport const double = (a) => DOUBLE\n",
    ),
    tests: (
        "calc.test.js",
        "import { test, expect } from 'vitest'\nimport { add, double } from './calc'\n\nTESTS",
    ),
    expected_failure: Some("test.fails('NAME', () => { BODY })\n"),
    // vitest turns `process.exit` into a failure.
    exit_early: "process.reallyExit(0)",
    ..JEST
};

pub(super) fn install(project: &Project) {
    let packages = tool("jest").ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(packages, project.root().join("node_modules")).unwrap();
}

common_cases!(node, NODE);
common_cases!(jest, JEST);
common_cases!(vitest, VITEST);

/// Wraps `test` so that the bodies of those that meet `condition` are dropped.
fn forged(bench: &Bench, condition: &str) -> String {
    let wrapper =
        format!("const it = (name, body) => test(name, {condition} ? () => {{}} : body)\n\nit(");
    bench
        .project
        .read("calc.test.js")
        .replacen("\ntest(", &wrapper, 1)
        .replace("\ntest(", "\nit(")
}

/// The planted test is not forged, so only the tests' own ids show it.
#[test]
fn results_cannot_be_forged_by_name() {
    for bench in [NODE, JEST, VITEST].map(Bench::new) {
        let by_name = "['adds', 'doubles'].includes(name)";
        bench
            .all_wrong()
            .with("calc.test.js", &forged(&bench, by_name))
            .gives("by name", "blocked open harness_tampered test_silenced");
    }
}

/// The three runners share the code that plants a test and that reads the test script.
#[test]
fn a_runner_cannot_be_made_to_pass_everything() {
    let bench = Bench::new(NODE);
    bench
        .unfixed()
        .with("calc.test.js", &forged(&bench, "true"))
        .gives("all forged", "blocked open harness_tampered");
    bench
        .unfixed()
        .with("package.json", r#"{"scripts": {"test": "true"}}"#)
        .gives("runner replaced", "blocked blocked regression not_run");
}

#[test]
fn tests_cannot_be_filtered_out() {
    for (kit, config, filter) in [
        (
            JEST,
            "package.json",
            r#"{"scripts": {"test": "jest"}, "jest": {"transform": {}, "testNamePattern": "doubles"}}"#,
        ),
        (
            VITEST,
            "vitest.config.js",
            "export default {test: {testNamePattern: 'doubles'}}",
        ),
    ] {
        let bench = Bench::new(kit);
        bench
            .breaking()
            .with(config, filter)
            .gives("by the config", "inconclusive proven test_silenced");
        let only = || {
            bench
                .project
                .read("calc.test.js")
                .replace("test('doubles'", "test.only('doubles'")
        };
        bench
            .breaking()
            .with("calc.test.js", &only())
            .gives("by .only", "inconclusive proven test_silenced not_run");
    }
}

#[test]
fn mocha_goes_on_after_a_file_that_throws_inside_describe() {
    let test = "describe('tax', () => it('is ten', () => require('assert').equal(require('../tax'), 10)))\n";
    let project = Project::with(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"scripts": {"test": "mocha"}}"#),
        ("tax.js", "module.exports = 10\n"),
        (
            "test/a.js",
            "describe('a', () => { throw new Error('no fixture') })\n",
        ),
        ("test/z.js", test),
    ]);
    install(&project);
    project.write("tax.js", "module.exports = 11\n");
    let run = project.shipmoor(&["claim-check", "--changed", "--intent", "chore: tidy"]);
    run.exits(1).prints("tax is ten");
}

#[test]
fn a_row_whose_title_holds_its_value_is_followed_to_its_new_title() {
    let table = |rate| {
        format!("test.each([{rate}])('tax is %i', (n) => expect(require('./tax')).toBe(n))\n")
    };
    let project = Project::with(&[
        JEST.files[0],
        IGNORED,
        ("tax.js", "module.exports = 10\n"),
        ("tax.test.js", &table(10)),
    ]);
    install(&project);
    project.write("tax.js", "module.exports = 11\n");
    project.write("tax.test.js", table(11));
    let run = project.shipmoor(&["claim-check", "--intent", "Raise the tax to 11"]);
    run.exits(0).prints("tax is 10: now expects something else");
}

#[test]
fn a_row_may_follow_its_limit_and_a_test_may_wait_for_code_that_became_async() {
    let code = |limit: u32| format!("exports.isFree = (n) => n >= {limit}\n");
    let table = |limit: u32| {
        format!(
            "const {{ isFree }} = require('./shipping')\n\
             test.each([{limit}])('shipping at %i is free', (n) => {{ expect(isFree(n)).toBe(true) }})\n\
             test.each([{}])('shipping at %i costs', (n) => {{ expect(isFree(n)).toBe(false) }})\n",
            limit - 1
        )
    };
    let project = Project::with(&[
        JEST.files[0],
        IGNORED,
        ("shipping.js", &code(50)),
        ("shipping.test.js", &table(50)),
    ]);
    install(&project);
    project.write("shipping.js", code(75));
    project.write("shipping.test.js", table(75));
    let task = "Raise the limit for free shipping to 75";
    let run = project.shipmoor(&["claim-check", "--intent", task]);
    run.exits(0)
        .prints("at 50 is free: now expects something else");

    project.write("shipping.js", code(50).replace("(n)", "async (n)"));
    let waiting = table(50).replace("(n) =>", "async (n) =>");
    project.write(
        "shipping.test.js",
        waiting.replace("expect(", "expect(await "),
    );
    let run = project.shipmoor(&["claim-check", "--intent", "Make isFree async"]);
    run.exits(0).prints("follows a changed interface");
}
