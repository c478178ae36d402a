//! Type checks, and builds of code that has no test.

use super::check;
use crate::support::{Project, tool};

const MANIFEST: &str = r#"{"scripts": {"test": "tsc --noEmit && node --test"}}"#;
const WRONG_TYPE: &str = "export const rate: number = '5';\n";

fn typed_package(rate: &str) -> Project {
    let project = Project::with(&[
        (".gitignore", "node_modules\n"),
        ("web/package.json", MANIFEST),
        (
            "web/tsconfig.json",
            r#"{"compilerOptions": {"types": [], "lib": ["es5"]}}"#,
        ),
        ("web/rate.ts", rate),
        ("web/a.test.js", "require('node:test')('a', () => {});\n"),
    ]);
    let packages = tool("jest").ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(packages, project.root().join("web/node_modules")).unwrap();
    project
}

#[test]
fn a_type_error_blocks_even_if_the_change_drops_the_type_check() {
    let project = typed_package("export const rate: number = 5;\n");
    project.write("web/rate.ts", WRONG_TYPE);
    project.write("web/package.json", MANIFEST.replace("tsc --noEmit && ", ""));
    check(&project, &["--depth", "quick"])
        .gives(1, &["regression"])
        .says("`cd web && tsc --noEmit` fails because of the change")
        .says("TS2322");
}

#[test]
fn an_old_type_error_does_not_block() {
    let project = typed_package(WRONG_TYPE);
    project.write("web/rate.ts", format!("{WRONG_TYPE}export const b = 1;\n"));
    check(&project, &["--depth", "quick"])
        .gives(0, &[])
        .says("with the change or without it");
}

#[test]
fn a_go_module_with_no_test_must_still_build() {
    let test = "package money\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n";
    let program = "package main\nimport \"corp.test/money\"\nfunc main() { money.Old() }\n";
    let project = Project::with(&[
        ("go.work", "go 1.19\nuse ./money\nuse ./tool\n"),
        ("money/go.mod", "module corp.test/money\ngo 1.19\n"),
        ("money/money.go", "package money\nfunc Old() {}\n"),
        ("money/money_test.go", test),
        ("tool/go.mod", "module corp.test/tool\ngo 1.19\n"),
        ("tool/main.go", program),
    ]);
    project.warm_go_cache();
    project.write("money/money.go", "package money\n");
    check(&project, &["--depth", "quick"])
        .gives(1, &["regression"])
        .says("undefined: money.Old");
}

#[test]
fn what_vet_would_fail_go_test_for_blocks_and_a_compile_error_is_told_once() {
    let test = "package money\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n";
    let label = |verb: &str| {
        let body = format!("return fmt.Sprintf(\"{verb}\", cents)");
        format!("package money\nimport \"fmt\"\nfunc Label(cents int) string {{ {body} }}\n")
    };
    let project = Project::with(&[
        ("go.mod", "module corp.test/money\ngo 1.19\n"),
        ("money.go", &label("%d")),
        ("money_test.go", test),
    ]);
    project.warm_go_cache();
    project.write("money.go", label("%s"));
    check(&project, &["--depth", "quick"])
        .gives(1, &["regression"])
        .says("format %s has arg cents of wrong type int");

    project.write("money.go", label("%d").replace("cents)", "cent)"));
    check(&project, &["--depth", "quick"]).never_says("go vet");
}

#[test]
fn a_closing_script_of_npm_test_must_still_pass() {
    let manifest = r#"{"scripts": {"test": "node --test && node scripts/smoke.js"}}"#;
    let smoke = "require('node:assert').ok(require('../rate.js') > 0);\n";
    let project = Project::with(&[
        ("package.json", manifest),
        ("scripts/smoke.js", smoke),
        ("rate.js", "module.exports = 5;\n"),
        ("a.test.js", "require('node:test')('a', () => {});\n"),
    ]);
    project.write("rate.js", "module.exports = 2 + 3;\n");
    check(&project, &["--depth", "quick"]).never_says("smoke");

    project.write("rate.js", "module.exports = 2 - 3;\n");
    check(&project, &["--depth", "quick"])
        .gives(1, &["regression"])
        .says("`node scripts/smoke.js` fails because of the change");
}
