//! Finds the suites of Maven, Gradle and CMake projects.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::config::{RunnerKind, SuiteConfig};
use shipmoor_core::files;
use shipmoor_lang::patterns::pattern;

use super::{Project, outermost, suite};
use crate::layout::{file_name, parent};
use crate::{Role, java};

const GRADLE_FILES: [&str; 4] = [
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
    "build.gradle.kts",
];

impl Project<'_> {
    /// One suite for each outermost build, which runs its own modules. `all_paths` also has those
    /// that look like samples, as every file of the package `com.example` does.
    pub(super) fn jvm(&self, all_paths: &[&str]) -> Vec<SuiteConfig> {
        let builds = ["pom.xml"].into_iter().chain(GRADLE_FILES);
        let mut suites = Vec::new();
        for folder in outermost(builds.flat_map(|name| self.folders_with(name))) {
            let has_tests = all_paths.iter().any(|path| {
                files::is_within(path, folder) && java::role(&path[folder.len()..]) == Role::Module
            });
            // Android's tests need its SDK, and a variant to be chosen.
            let is_android = self
                .beneath(folder)
                .any(|path| file_name(path) == "AndroidManifest.xml");
            if !has_tests || is_android {
                continue;
            }
            let runner = if self.has(folder, "pom.xml") {
                RunnerKind::Maven
            } else {
                RunnerKind::Gradle
            };
            suites.push(suite(runner, folder, None));
        }
        suites
    }

    pub(super) fn cmake(&self) -> Vec<SuiteConfig> {
        static ADDS_TESTS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?im)^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))"));
        let mut suites = Vec::new();
        for folder in outermost(self.folders_with("CMakeLists.txt")) {
            let mut paths: Vec<_> = self
                .beneath(folder)
                .filter(|path| file_name(path) == "CMakeLists.txt" || path.ends_with(".cmake"))
                .collect();
            if !paths
                .iter()
                .any(|path| ADDS_TESTS.is_match(&self.read(path)))
            {
                continue;
            }
            // The options of a deeper folder may be those of another project.
            let [top, modules] = ["CMakeLists.txt", "cmake"].map(|it| files::join(folder, it));
            paths.retain(|path| parent(path) == modules);
            let scripts = [top.as_str()]
                .into_iter()
                .chain(paths)
                .map(|it| self.read(it));
            let flags = flags_for_testing(&Vec::from_iter(scripts).join("\n"));
            let mut found = suite(RunnerKind::Ctest, folder, None);
            if !flags.is_empty() {
                found.env.insert("CMAKE_ARGS".to_owned(), flags);
            }
            suites.push(found);
        }
        suites
    }
}

/// The flags that turn on the options by which a project builds its ordinary tests, and turn off
/// those for its manual and benchmarks, which need tools of their own.
pub(super) fn flags_for_testing(script: &str) -> String {
    static OPTION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?im)^\s*(?:cmake_dependent_)?option\s*\(\s*"?([\w-]+)"#));
    static PROJECT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?im)^\s*project\s*\(\s*"?([\w-]+)"#));
    // What is left before `TESTS` says which tests: the project's, or those of some kind.
    static TESTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^(?:(?:[\w-]+_)?(?:BUILD|ENABLE|WITH)_?)?([\w-]*?)_?(?:UNIT_?)?TEST(?:S|ING)?$",
        )
    });
    static ANY_TESTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^[a-z0-9]+_(?:UNIT_?)?TEST(?:S|ING)?$"));
    static SPECIAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^(?:INTEGRATION|E2E|SYSTEM|GPU|CUDA|HARDWARE|FUZZ|STRESS|PERF\w*)_")
    });
    static EXTRAS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(?:^|_|BUILD)(?:DOCS?|DOCUMENTATION|DOXYGEN|BENCHMARKS?)$"));
    static NEGATIVE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(?:^|_)(?:NO|SKIP|DISABLE|WITHOUT|SLOW)_"));

    let project = PROJECT
        .captures(script)
        .map_or("", |it| it.extract::<1>().1[0]);
    let script = script.replace("${PROJECT_NAME}", project);
    let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    let names = OPTION
        .captures_iter(&script)
        .map(|it| it.extract::<1>().1[0]);
    let names: Vec<_> = names.collect();
    let is_the_projects = |name: &str| {
        TESTS
            .captures(name)
            .is_some_and(|it| plain(project).contains(&plain(&it[1])))
    };
    let has_a_plain_option = names.iter().any(|name| is_the_projects(name));
    let is_for_tests = |name: &str| {
        is_the_projects(name)
            || !has_a_plain_option && ANY_TESTS.is_match(name) && !SPECIAL.is_match(name)
    };
    let mut flags = BTreeSet::new();
    for name in names.iter().copied() {
        if NEGATIVE.is_match(name) {
            continue;
        }
        if is_for_tests(name) {
            flags.insert(format!("-D{name}=ON"));
        } else if EXTRAS.is_match(name) {
            flags.insert(format!("-D{name}=OFF"));
        }
    }
    Vec::from_iter(flags).join(" ")
}
