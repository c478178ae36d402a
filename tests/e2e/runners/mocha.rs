use super::javascript::{NODE, install};
use super::{Bench, Kit, common_cases, problems};

const MOCHA: Kit = Kit {
    runner: "mocha",
    files: &[
        (
            "package.json",
            r#"{"scripts": {"test": "nyc mocha --bail -R dot"}}"#,
        ),
        (".mocharc.json", r#"{"spec": "test/*.js"}"#),
        (".gitignore", "node_modules\n"),
    ],
    tests: (
        "test/calc.js",
        "const assert = require('node:assert')\nconst { add, double } = require('../calc')\n\n\
         describe('calc', () => {\nTESTS})\n",
    ),
    test: "it('NAME', () => { BODY })\n",
    skipped_test: "it.skip('NAME', () => { BODY })\n",
    expected_failure: None,
    id: "calc doubles",
    prepare: install,
    ..NODE
};

common_cases!(mocha, MOCHA);

/// The test files are compiled first, so that mocha loads none of them under its own name.
#[test]
fn a_failed_hook_or_file_is_reported_for_its_own_tests() {
    let bench = Bench::new(MOCHA);
    let hooked =
        "describe('store', () => { before(() => require('../store')); it('opens', () => {}) })";
    bench
        .with(
            "package.json",
            r#"{"scripts": {"test": "cp -r test out && mocha out"}}"#,
        )
        .with(".mocharc.json", "{}")
        .with("store.js", "")
        .with("test/a.js", hooked);
    bench.project.commit("Add a store");

    let report = bench
        .fixed()
        .with("store.js", "throw new Error('closed')")
        .with("test/b.js", "throw new Error('unfinished')")
        .gives("a hook and a file", "blocked proven regression regression");
    assert!(
        problems(&report).contains(&"regression store opens".to_owned()),
        "{report:#}"
    );
}
