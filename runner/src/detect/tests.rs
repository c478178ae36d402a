//! Which suites a project has, by its files.

use std::fs;

use super::compiled::flags_for_testing;
use super::*;

fn configs(files: &[(&str, &str)]) -> Vec<SuiteConfig> {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    detect(&Files::on_disk(folder.path()).unwrap(), "").unwrap()
}

fn detected(files: &[(&str, &str)]) -> Vec<(RunnerKind, String)> {
    let suites = configs(files).into_iter();
    Vec::from_iter(suites.map(|it| (it.runner, it.dir.unwrap_or_default())))
}

#[test]
fn each_outermost_build_with_tests_is_a_suite() {
    let suites = detected(&[
        ("api/pom.xml", ""),
        ("api/build.gradle", ""),
        ("api/core/pom.xml", ""),
        ("api/core/src/test/java/com/example/PayTest.java", ""),
        ("jobs/settings.gradle.kts", ""),
        ("jobs/mail/src/test/kotlin/MailTest.kt", ""),
        ("untested/pom.xml", ""),
        ("phone/build.gradle", ""),
        ("phone/src/main/AndroidManifest.xml", ""),
        ("phone/src/test/java/ViewTest.java", ""),
        ("codec/CMakeLists.txt", "add_subdirectory(tests)"),
        ("codec/tests/CMakeLists.txt", "ENABLE_TESTING ()"),
        ("binding/CMakeLists.txt", "# enable_testing()"),
    ]);
    let expected = [
        (RunnerKind::Maven, "api"),
        (RunnerKind::Gradle, "jobs"),
        (RunnerKind::Ctest, "codec"),
    ];
    assert_eq!(suites, expected.map(|(kind, dir)| (kind, dir.to_owned())));
}

#[test]
fn only_the_options_for_ordinary_tests_are_turned_on() {
    let script = "project(fmt)\noption(GPU_TESTS)\noption(BUILD_FMT_TESTS)\noption(BUILD_FUZZ_TESTS)\n\
                      option(${PROJECT_NAME}_ENABLE_UNIT_TESTING)\n\
                      option(SHOP_BUILD_TESTS \"a\" OFF)\nOPTION( FMT_TEST \"b\")\n\
                      option(SHOP_CUDA_TESTS \"c\" OFF)\noption(SKIP_TESTS \"d\" OFF)\n\
                      option(SHOP_BUILD_DOCS \"e\" ON)\noption(SHOP_NO_DOCS \"f\" ON)\n";
    assert_eq!(
        flags_for_testing(script),
        "-DBUILD_FMT_TESTS=ON -DFMT_TEST=ON -DSHOP_BUILD_DOCS=OFF -DSHOP_BUILD_TESTS=ON \
         -Dfmt_ENABLE_UNIT_TESTING=ON"
    );
    let unnamed = "option(PACKAGE_TESTS)\noption(GPU_TESTS)\n";
    assert_eq!(flags_for_testing(unnamed), "-DPACKAGE_TESTS=ON");
}

fn folders(files: &[(&str, &str)]) -> Vec<String> {
    detected(files).into_iter().map(|(_, dir)| dir).collect()
}

/// The suites of a package with another in `client`, by the test script of each.
fn of_scripts(root: &str, client: &str) -> Vec<(RunnerKind, String)> {
    let manifest = |script| serde_json::json!({"scripts": {"test": script}}).to_string();
    detected(&[
        ("package.json", &manifest(root)),
        ("client/package.json", &manifest(client)),
        ("client/price.test.js", ""),
        ("server/api.js", ""),
    ])
}

#[test]
fn an_inner_package_has_a_suite_unless_the_root_runs_its_tests() {
    let has_its_own = |root, client| {
        of_scripts(root, client)
            .iter()
            .any(|(_, dir)| dir == "client")
    };
    assert!(!has_its_own("jest", "jest"));
    assert!(!has_its_own("lerna run build && jest", "jest"));
    assert!(has_its_own("mocha", "vitest run"));
    assert!(has_its_own("jest e2e && lerna run unit", "jest"));
    assert!(has_its_own("jest && npm test --prefix client", "jest"));
    assert!(has_its_own("jest && pnpm -r test", "jest"));
    assert!(!has_its_own("mocha -r ts-node/register", "mocha"));
    assert!(has_its_own("jest server", "jest"));
    assert!(!has_its_own("jest server client", "jest"));
    assert!(!has_its_own("mocha server '**/*.test.js'", "mocha"));
    assert!(has_its_own("jest && dotenv -- turbo run test", "jest"));
    assert!(has_its_own("jest; tee 'npm test --prefix client'", "jest"));
}

#[test]
fn an_inner_package_has_a_suite_if_the_roots_settings_leave_it_out() {
    let manifest = r#"{"scripts": {"test": "jest"}}"#;
    let with = |settings| {
        folders(&[
            ("package.json", manifest),
            ("jest.config.js", settings),
            ("server/api.test.js", ""),
            ("client/package.json", manifest),
            ("client/price.test.js", ""),
        ])
    };
    assert_eq!(
        with("module.exports = { roots: ['server'] }"),
        ["client", ""]
    );
    assert_eq!(with("module.exports = {}"), [""]);
}

#[test]
fn each_runner_with_settings_of_its_own_is_a_suite() {
    let both = r#"{"devDependencies": {"jest": "30", "vitest": "4"}}"#;
    let integrated = detected(&[
        ("package.json", both),
        ("jest.config.ts", ""),
        ("vitest.workspace.ts", ""),
        ("api/pay.test.ts", ""),
    ]);
    assert_eq!(
        Vec::from_iter(integrated.iter().map(|it| it.0)),
        [RunnerKind::Vitest, RunnerKind::Jest]
    );

    let hoisted = detected(&[
        ("package.json", both),
        ("pnpm-workspace.yaml", ""),
        ("api/package.json", "{}"),
        ("api/jest.config.ts", ""),
        ("api/pay.test.ts", ""),
    ]);
    assert_eq!(hoisted, [(RunnerKind::Jest, "api".to_owned())]);
}

#[test]
fn requirements_mark_a_python_project_unless_its_tests_import_the_folder() {
    let with = |test| {
        folders(&[
            ("backend/requirements.txt", ""),
            ("backend/app.py", ""),
            ("backend/tests/test_api.py", test),
        ])
    };
    assert_eq!(with("from app import main"), ["backend"]);
    assert_eq!(with("from backend.app import main"), [""]);
}

#[test]
fn each_runner_of_a_test_script_is_a_suite() {
    let runners = of_scripts("jest src && mocha api", "jest")
        .into_iter()
        .map(|it| it.0);
    assert_eq!(
        Vec::from_iter(runners),
        [RunnerKind::Jest, RunnerKind::Mocha]
    );
}

#[test]
fn an_inner_python_project_has_a_suite_if_the_root_leaves_it_out() {
    let with = |settings| {
        folders(&[
            ("pytest.ini", settings),
            ("tests/test_shop.py", ""),
            ("plugins/csv/setup.py", ""),
            ("plugins/csv/tests/test_csv.py", ""),
        ])
    };
    assert_eq!(with("[pytest]\ntestpaths = tests\n"), ["", "plugins/csv"]);
    assert_eq!(
        with("[pytest]\ntestpaths =\n  tests\n  plugins/*/tests\n"),
        [""]
    );
    assert_eq!(with("[pytest]\n"), [""]);
}

#[test]
fn an_inner_crate_has_a_suite_unless_it_is_a_member() {
    let with = |manifest| {
        folders(&[
            ("Cargo.toml", manifest),
            ("core/Cargo.toml", "[package]"),
            ("core/src/lib.rs", "#[test]\nfn works() {}"),
        ])
    };
    assert_eq!(with("[workspace]\nmembers = ['core']"), [""]);
    assert_eq!(with("[workspace]\nexclude = ['core']"), ["", "core"]);
    assert_eq!(with("[package]"), ["", "core"]);
}

#[test]
fn a_crate_with_no_test_runs_only_for_its_own_files() {
    let suites = configs(&[("gen/Cargo.toml", ""), ("gen/src/main.rs", "fn main() {}")]);
    assert_eq!(suites[0].paths, ["gen/**/*.rs", "gen/**/Cargo.*"]);
}

#[test]
fn a_go_module_in_a_test_folder_is_a_suite() {
    let files = ["go.mod", "a_test.go", "tests/go.mod", "tests/b_test.go"];
    assert_eq!(folders(&files.map(|path| (path, ""))), ["", "tests"]);
}

#[test]
fn tests_get_the_tags_and_features_of_make_test() {
    let command = |manifest, makefile| {
        let files = [(manifest, ""), ("a_test.go", ""), ("Makefile", makefile)];
        configs(&files).remove(0).command.unwrap_or_default()
    };
    let tagged = "test:\r\n\tgo test -race -tags 'sqlite json' ./...\r\n";
    let both_ways = "test:\n\tgo test ./...\n\tgo test -tags purego ./...\n";
    assert_eq!(command("go.mod", both_ways), "");
    assert_eq!(command("go.mod", tagged), "go test -tags=sqlite,json");
    assert_eq!(command("go.mod", "test:\n\tgo test -tags $(TAGS)\n"), "");
    assert_eq!(
        command("go.mod", "test:\n\tgo test\ne2e:\n\tgo test -tags e2e\n"),
        ""
    );
    assert_eq!(
        command("Cargo.toml", "test:\n\tcargo test --all-features\n"),
        "cargo test --workspace --all-features"
    );
}
