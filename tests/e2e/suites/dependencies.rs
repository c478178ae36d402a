//! Tests run on what is installed, which may not be what the change asks for.

use super::{check, shop};
use crate::support::Project;

#[test]
fn a_bump_is_not_supported_by_tests_on_the_old_version() {
    let project = shop(&[("requirements.txt", "pytest>=7\n")]);
    project.write("requirements.txt", "pytest>=8\n");
    check(&project, &[]).gives(0, &[]);
    project.write("requirements.txt", "pytest>=99\n");
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("asks for >=99. Run `pip install -r requirements.txt`");
}

#[test]
fn an_old_install_is_named_when_the_lock_file_moves_or_the_code_needs_the_new_one() {
    let lock = |version| format!("packages:\n  money-kit@{version}:\n");
    let project = Project::with(&[
        (".gitignore", "node_modules/\n"),
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("pnpm-lock.yaml", &lock("1.0.0")),
        (
            "shop.js",
            "const moneyKit = require('money-kit');\nexports.total = () => 1;\n",
        ),
        (
            "shop.test.js",
            "require('node:test')('totals', () => require('./shop').total());\n",
        ),
    ]);
    project.write_all(&[
        (
            "node_modules/money-kit/package.json",
            r#"{"name": "money-kit", "version": "1.0.0"}"#,
        ),
        ("node_modules/money-kit/index.js", ""),
        ("pnpm-lock.yaml", &lock("2.0.0")),
    ]);
    let cause = "money-kit 1.0.0, but pnpm-lock.yaml asks for 2.0.0. Run `pnpm install`";
    check(&project, &[]).gives(4, &["not_run"]).says(cause);

    project.commit("Bump money");
    project.write(
        "shop.js",
        "const moneyKit = require('money-kit');\nexports.total = () => moneyKit.round();\n",
    );
    check(&project, &[]).gives(4, &["not_run"]).says(cause);
}
