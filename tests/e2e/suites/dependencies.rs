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

#[test]
fn a_dropped_package_must_not_be_imported_from_the_old_install() {
    let lock = |packages: &[&str]| {
        let entry = |name| format!("[[package]]\nname = '{name}'\nversion = '1.0'\n");
        String::from_iter(packages.iter().map(entry))
    };
    let project = shop(&[
        ("requirements.txt", "pytest\n"),
        ("uv.lock", &lock(&["pytest", "iniconfig", "pluggy"])),
        ("settings.py", "import iniconfig\n"),
    ]);
    project.write("uv.lock", lock(&["pytest", "iniconfig"]));
    check(&project, &[]).gives(0, &[]);
    project.write("uv.lock", lock(&["pytest"]));
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("iniconfig, which settings.py imports");
}

#[test]
fn a_suite_with_paths_runs_for_the_lock_file_above_it() {
    let lock = |version| format!("[[package]]\nname = 'pytest'\nversion = '{version}'\n");
    let project = Project::with(&[
        (
            ".shipmoor.yaml",
            "tests: {suites: [{runner: pytest, dir: api, paths: [api]}]}",
        ),
        ("uv.lock", &lock("1.0")),
        ("api/test_api.py", "def test_api():\n    pass\n"),
    ]);
    project.write("uv.lock", lock("99.0"));
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("uv.lock asks for ==99.0");
}

#[test]
fn a_test_that_lacks_its_database_on_both_sides_is_not_an_old_failure() {
    let test =
        "def test_orders():\n    raise OSError('Could not find a valid Docker environment')\n";
    let project = shop(&[
        ("requirements.txt", "pytest\n"),
        ("tests/test_orders.py", test),
    ]);
    project.write("schema.sql", "drop table orders;\n");
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("`services`");
}

#[test]
fn an_edited_entry_point_must_be_installed_again() {
    let manifest = |name| {
        format!(
            "[project]\nname = 'pytest-cov'\n[project.entry-points.pytest11]\n{name} = 'pytest_cov.plugin'\n"
        )
    };
    let project = shop(&[("pyproject.toml", &manifest("pytest_cov"))]);
    project.write("pyproject.toml", manifest("coverage"));
    check(&project, &[])
        .gives(4, &["not_run"])
        .says("changes `coverage`. Run `pip install -e .`");
    project.commit("Rename the plugin");
    project.write("pyproject.toml", manifest("pytest_cov"));
    check(&project, &[]).gives(0, &[]);
}
