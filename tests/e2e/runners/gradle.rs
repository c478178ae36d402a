use std::fs;

use super::java;

const BUILD: &str = include_str!("../../../ci/tools/java/build.gradle");

/// One run of the suite. A whole check starts Gradle ten times, and Maven's test has that check.
#[test]
fn two_modules_and_no_daemon_left() {
    let core = format!("{BUILD}test {{ jvmArgs '-XX:TieredStopAtLevel=1' }}\n");
    let cart = format!("{core}dependencies {{ implementation project(':core') }}\n");
    let build_files = [
        ("settings.gradle", "include 'core', 'cart'\n"),
        (
            "gradle.properties",
            "org.gradle.daemon=true\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
        ),
        ("core/build.gradle", &core),
        ("cart/build.gradle", &cart),
    ];
    let project = java::project(&build_files, "@org.junit.jupiter.api.Test");
    java::link_downloads(&project, ".gradle/caches/modules-2");

    java::add_twice(&project, ".gradle/gradle.properties");
    java::break_and_silence(&project);
    project.commit("Break a test");
    let doctor = project.shipmoor(&["doctor", "--tests"]);
    doctor.exits(1).prints("3 passed, 1 failed");

    let home = format!("HOME={}\0", project.home().display());
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let variables = fs::read(process.path().join("environ")).unwrap_or_default();
        let is_ours = String::from_utf8_lossy(&variables).contains(&home);
        assert!(!is_ours, "{:?} outlived the check", process.path());
    }
}
