use std::fs;

use super::java::{self, QUICK_JVM};
use super::{outline, quick_check};

const BUILD: &str = include_str!("../../../ci/tools/java/build.gradle");

#[test]
fn a_fix_in_two_modules_is_proven_and_no_daemon_is_left() {
    let core = format!("{BUILD}test {{ jvmArgs '{QUICK_JVM}'.split(' ') }}\n");
    let properties = format!("org.gradle.daemon=true\norg.gradle.jvmargs={QUICK_JVM}\n");
    let cart = format!("{core}dependencies {{ implementation project(':core') }}\n");
    let build_files = [
        ("settings.gradle", "include 'core', 'cart'\n"),
        ("gradle.properties", &properties),
        ("core/build.gradle", &core),
        ("cart/build.gradle", &cart),
    ];
    let project = java::project(&build_files, "@org.junit.jupiter.api.Test");
    java::link_downloads(&project, ".gradle/caches/modules-2");

    // Maven's test has the new function and the silenced test: each costs more starts of Gradle.
    java::edit(&project, java::PRODUCT, "return a;", "return Math.abs(a);");
    let annotations = r#"@org.junit.jupiter.api.Test @org.junit.jupiter.api.DisplayName("is 8")"#;
    java::add_test(
        &project,
        annotations,
        "Calc.size(-8)",
        ".gradle/gradle.properties",
    );
    let report = quick_check(&project, java::NEW_TEST);
    assert_eq!(outline(&report), "ready proven", "{report:#}");
    assert_eq!(report["suites"][0]["runner"], "gradle");
    assert_eq!(report["suites"][0]["passed"], 4);

    let home = format!("HOME={}\0", project.home().display());
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let variables = fs::read(process.path().join("environ")).unwrap_or_default();
        let is_ours = String::from_utf8_lossy(&variables).contains(&home);
        assert!(!is_ours, "{:?} outlived the check", process.path());
    }
}
