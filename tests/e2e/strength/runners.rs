//! One change under each runner. It has a branch that no test runs, a boundary that none holds, and
//! two new tests in one file: an honest one, and one that reads the source.

use super::*;
use crate::support::tool;

/// `code` is the whole file at head. Base lacks its lines that mention 100 or 1000.
/// It gives the check's log.
fn holds(base: &[(&str, &str)], [path, code]: [&str; 2], test: [&str; 2]) -> String {
    let old: String = code
        .split_inclusive('\n')
        .filter(|it| !it.contains("100"))
        .collect();
    let project =
        Project::with(&[base, &[(path, &old), (".gitignore", "node_modules\n")]].concat());
    if base[0].0 == "package.json" {
        let packages = tool("jest").ancestors().nth(2).unwrap().to_owned();
        std::os::unix::fs::symlink(packages, project.root().join("node_modules")).unwrap();
    }
    project.write_all(&[(path, code), (test[0], test[1])]);

    let expected = "ready_with_gaps supported untested_change weak_tests";
    let run = check(&project, &["--json", "-v"]);
    let report = run.json();
    assert_eq!(outline(&report), expected, "{run}");
    let line_of = |text| code.lines().position(|line| line.contains(text)).unwrap() + 1;
    let strength = &report["strength"];
    assert_eq!(
        strength["not_run"][0]["start_line"],
        line_of("1000"),
        "{report:#}"
    );
    let mut survivors = strength["survived"].as_array().unwrap().iter();
    let boundary = survivors.find(|it| it["replacement"] == "n > 100").unwrap();
    assert_eq!(boundary["line"], line_of("n >= 100"));
    assert_eq!(strength["mutants_untried"], 0, "{report:#}");
    assert_eq!(
        report["witnesses"].as_array().unwrap().len(),
        1,
        "{report:#}"
    );
    assert!(
        report["notes"].to_string().contains("as text"),
        "{report:#}"
    );
    run.stderr
}

#[track_caller]
fn assert_ran_in_series(log: &str) {
    assert!(log.contains(" series ") && !log.contains("made=0"), "{log}");
}

#[test]
fn python() {
    let code =
        "def total(n):\n    if n > 1000: return 0\n    if n >= 100: return n - 10\n    return n\n";
    let test = "import unittest, shop\nclass Discount(unittest.TestCase):\n    \
        def test_large_orders(self):\n        assert [shop.total(5), shop.total(200)] == [5, 190]\n    \
        def test_text(self):\n        assert '100' in open('shop.py').read()\n";
    for runner in ["pytest", "unittest"] {
        let config = format!("tests: {{suites: [{{runner: {runner}}}]}}");
        let base = [(".shipmoor.yaml", config.as_str())];
        assert_ran_in_series(&holds(&base, ["shop.py", code], ["test_shop.py", test]));
    }
}

fn script(runner: &str, extension: &str, start: &str, imports: &str) -> String {
    let manifest = format!(r#"{{"scripts": {{"test": "{runner}"}}}}"#);
    let code = format!(
        "{start} {{\n  if (n > 1000) return 0\n  if (n >= 100) return n - 10\n  return n\n}}\n"
    );
    let path = format!("shop.{extension}");
    let test = format!(
        "{imports}\ndescribe('discount', () => {{\n\
         it('is for large orders', () => assert.deepEqual([total(5), total(200)], [5, 190]))\n\
         it('has a branch', () => assert.match(String(total), /100/))\n\
         it('is written', () => assert.match(fs.readFileSync('{path}', 'utf8'), /100/))\n}})\n"
    );
    holds(
        &[("package.json", &manifest)],
        [&path, &code],
        [&format!("test/shop.test.{extension}"), &test],
    )
}

const REQUIRES: &str =
    "const assert = require('assert'), fs = require('fs'), { total } = require('../shop')";

#[test]
fn node() {
    let imports = "import { describe, it } from 'node:test'; import assert from 'assert'\n\
                   import fs from 'fs'; import { total } from '../shop.mjs'";
    script("node --test", "mjs", "export function total(n)", imports);
}

#[test]
fn jest() {
    assert_ran_in_series(&script("jest", "js", "exports.total = (n) =>", REQUIRES));
}

#[test]
fn mocha() {
    script("mocha", "js", "exports.total = (n) =>", REQUIRES);
}

#[test]
fn vitest() {
    let imports = "import { describe, it } from 'vitest'; import assert from 'assert'\n\
                   import fs from 'fs'; import { total } from '../shop'";
    let start = "export function total(n: number)";
    assert_ran_in_series(&script("vitest", "ts", start, imports));
}

/// `name - name` does not compile, and only the compiler can tell.
#[test]
fn go() {
    let code = "package shop\n\nfunc Total(n int, name string) int {\n\
                \tname = name + name // 100\n\tif n > 1000 { return len(name) }\n\
                \tif n >= 100 { return n - 10 }\n\treturn n\n}\n";
    let test = "package shop\n\nimport (\"os\"; \"strings\"; \"testing\")\n\n\
        func TestLargeOrdersGetADiscount(t *testing.T) {\n\
        \tif Total(5, \"\") != 5 || Total(200, \"\") != 190 { t.Error() }\n}\n\n\
        func TestText(t *testing.T) {\n\ttext, _ := os.ReadFile(\"shop.go\")\n\
        \tif !strings.Contains(string(text), \"100\") { t.Error() }\n}\n";
    holds(
        &[("go.mod", "module shop\n\ngo 1.16\n")],
        ["shop.go", code],
        ["shop_test.go", test],
    );
}

#[test]
fn rust() {
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n\
                    [lib]\ndoctest = false\ntest = false\n[workspace]\n";
    let code = "#![no_std]\n#![deny(warnings)]\npub fn total(n: u32) -> u32 {\n\
                if n > 1000 { return 0; }\nif n >= 100 { return n - 10; }\nn\n}\n";
    let test = "#[test]\nfn large_orders_get_a_discount() { assert_eq!([5, 200].map(shop::total), [5, 190]); }\n\
                #[test]\nfn text() { assert!(include_str!(\"../src/lib.rs\").contains(\"100\")); }\n";
    for runner in ["cargo", "nextest"] {
        let config = format!("tests: {{suites: [{{runner: {runner}}}]}}");
        let base = [("Cargo.toml", manifest), (".shipmoor.yaml", &config)];
        holds(&base, ["src/lib.rs", code], ["tests/shop.rs", test]);
    }
}
