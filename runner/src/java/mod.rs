//! What Maven and Gradle share: the roles of files, and what a failed build means.

mod classes;

use std::collections::BTreeSet;
use std::sync::LazyLock;

pub(crate) use classes::{ClassFilter, TestClasses};
use regex::Regex;
use shipmoor_core::files;
use shipmoor_lang::patterns::pattern;

use crate::layout::{self, file_name, parent};
use crate::session::Session;
use crate::{Ending, Role, Suite};

/// For the build tool's own JVM, which ends before the optimising compiler has earned its time.
/// The first compiler's frames are larger, so javac needs more stack for a long chain of calls.
pub(crate) const QUICK_START: &str = "-XX:TieredStopAtLevel=1 -Xss16m";

/// The class that a source file is named after, in any language of the JVM.
pub(crate) fn class_of(path: &str) -> Option<&str> {
    let (stem, extension) = file_name(path).rsplit_once('.')?;
    matches!(extension, "java" | "kt" | "groovy" | "scala").then_some(stem)
}

/// The folder of the source set that holds `path`, as in `core/src/test`, and the set's name.
fn source_set(path: &str) -> Option<(&str, &str)> {
    let start = if path.starts_with("src/") {
        "src/".len()
    } else {
        path.find("/src/")? + "/src/".len()
    };
    let (name, _) = path[start..].split_once('/')?;
    Some((&path[..start + name.len()], name))
}

pub(crate) fn role(path: &str) -> Role {
    let is_for_tests = match source_set(path) {
        // A product may well have a package named `test`.
        Some((_, "main")) => false,
        Some((_, name)) if name.starts_with("test") || name.ends_with("Test") => true,
        _ => layout::in_test_folder(path),
    };
    let is_loaded_unasked = file_name(path) == "junit-platform.properties"
        || path.contains("META-INF/services/org.junit.")
        || is_for_tests && is_read_by_a_framework(path);
    let is_named_like_a_test = |class: &str| {
        class.starts_with("Test")
            || ["Test", "Tests", "TestCase", "IT", "Spec"]
                .iter()
                .any(|end| class.ends_with(end))
    };
    if is_loaded_unasked {
        Role::Settings
    } else if !is_for_tests {
        Role::Product
    } else if class_of(path).is_some_and(is_named_like_a_test) && !path.contains("/resources/") {
        Role::Module
    } else {
        Role::Support
    }
}

/// Spring and Mockito find these on the class path, where the tests' come before the product's.
fn is_read_by_a_framework(path: &str) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"/resources/(?:(?:config/)?(?:application|bootstrap)[\w-]*\.(?:properties|ya?ml)$",
            r"|(?:data|schema)\.sql$|META-INF/spring|mockito-extensions/)",
        ))
    });
    NAMES.is_match(path)
}

pub(crate) fn tampering(path: &str, line: &str, is_product: bool) -> Option<&'static str> {
    static HOOKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"implements\b.*\b(TestExecutionExceptionHandler|PostDiscoveryFilter)\b")
    });
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#""(org\.junit|surefire\.|org\.gradle\.test\.worker|org\.apache\.maven\.surefire)"#,
        )
    });
    if class_of(path).is_none() || line.trim_start().starts_with(['/', '*']) {
        None
    } else if HOOKS.is_match(line) {
        Some("can alter the test runner's results")
    } else if is_product && RUNNER.is_match(line) {
        Some("makes product code aware of the test runner")
    } else {
        None
    }
}

/// The suite's command with `program` in place of its wrapper script, which would set out to
/// download. The sandbox puts what the wrapper has downloaded first on PATH.
pub(crate) fn command(suite: &Suite, program: &str, wrapper: &str) -> String {
    let command = suite.command_or(&format!("{program} test"));
    let words = command.split(' ').map(|word| {
        if file_name(word) == wrapper {
            program
        } else {
            word
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Reports a failed build for the selected source sets that gave no result. Where there is none, a
/// module without tests has failed, and it is reported for `manifest`.
pub(crate) fn add_failed_build(
    session: &mut Session<'_>,
    reported: &BTreeSet<String>,
    manifest: &str,
    output: &str,
) {
    // The build tool needs more than its manifests name, such as its own support for JUnit.
    let is_head = session.workspace.tree() == session.workspace.change().head_tree;
    if is_head && let Some(download) = missing_download(output) {
        let install = session.suite.install_command.clone().unwrap_or_default();
        let reason = format!("needs {download}, which has not been downloaded. Run `{install}`");
        return session.run.end(Ending::NotStarted(reason), output);
    }
    if reported.is_empty() {
        return session.run.add_broken("", output);
    }
    let mut folders = BTreeSet::new();
    for path in session.selected_modules() {
        let folder = source_set(&path).map_or(parent(&path), |(folder, _)| folder);
        folders.insert(files::join(&session.suite.dir, folder));
    }
    folders.retain(|folder| !reported.iter().any(|file| files::is_within(file, folder)));
    if folders.is_empty() {
        folders.insert(files::join(&session.suite.dir, manifest));
    }
    for folder in folders {
        session.run.add_broken(&folder, output);
    }
}

/// What a build could not have because it is offline.
fn missing_download(output: &str) -> Option<&str> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"in offline mode and the artifact (\S+) has not been downloaded",
            r"|Error resolving version for plugin '([^']+)'",
            r"|No cached version (?:of|listing for) (\S+) available for offline mode",
            r"|Could not download (\S+).*\s*(?:> )?No cached version available for offline mode",
            r"|Plugin \[id: '([^']+)', version: [^\]]+\] was not found",
        ))
    });
    let (_, [name]) = MISSING.captures(output)?.extract();
    Some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_source_set_decides_what_is_a_test() {
        for (path, expected) in [
            ("src/test/java/com/shop/PayTest.java", Role::Module),
            ("pay/src/integrationTest/kotlin/PayIT.kt", Role::Module),
            ("test/com/shop/TestPay.java", Role::Module),
            ("src/test/java/com/shop/Money.java", Role::Support),
            ("src/test/resources/SampleTest.java", Role::Support),
            (
                "src/test/resources/junit-platform.properties",
                Role::Settings,
            ),
            ("src/main/java/com/shop/test/SpeedTest.java", Role::Product),
            ("src/test/resources/application-test.yml", Role::Settings),
            ("src/main/resources/application.yml", Role::Product),
            ("pom.xml", Role::Product),
        ] {
            assert_eq!(role(path), expected, "{path}");
        }
    }

    #[test]
    fn a_missing_download_is_named() {
        for (output, name) in [
            (
                "Cannot access x in offline mode and the artifact a:b:jar:1 has not been downloaded",
                Some("a:b:jar:1"),
            ),
            (
                "> No cached version of a:b:1 available for offline mode.",
                Some("a:b:1"),
            ),
            (
                "> Could not download b-1.jar (a:b:1): No cached version available for offline mode",
                Some("b-1.jar"),
            ),
            (
                "Plugin [id: 'a.b', version: '1'] was not found in any of",
                Some("a.b"),
            ),
            ("Plugin [id: 'jaav'] was not found in any of", None),
            ("error: package a.b does not exist", None),
        ] {
            assert_eq!(missing_download(output), name, "{output}");
        }
    }
}
