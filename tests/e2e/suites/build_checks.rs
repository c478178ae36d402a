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
    project.write("money/money.go", "package money\n");
    check(&project, &["--depth", "quick"])
        .gives(1, &["regression"])
        .says("undefined: money.Old");
}
