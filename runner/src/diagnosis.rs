//! Reads a failure's output for its cause.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

/// The package or module that could not be found, if that is why something failed.
pub fn missing_package(output: &str) -> Option<&str> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"No module named '([^']+)'",
            r#"|(?:Cannot find (?:module|package)|Failed to resolve import|Failed to load url) ['"]?([^'"\s./][^'"\s]*)"#,
            r"|no matching package named `([^`]+)`|failed to (?:download|get) `([^` ]+)",
            r"|failed to select a version for the requirement `([^` ]+)",
            r"|(?:no required module provides package|cannot find module providing package|missing go.sum entry for module providing package) ([^\s;:]+)",
            r"|(?:artifact|POM for) [\w.-]+:([\w.-]+):\S+ has not been downloaded",
            r"|No cached version of [\w.-]+:([\w.-]+)|Could NOT find (\S+)",
            r#"|package configuration file provided by\s+"([^"]+)""#,
            r"|go: downloading (\S+)|(\S+)@\S+: module lookup disabled",
        ))
    });
    Some(
        MISSING
            .captures(output)?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str(),
    )
}

/// The package that a build tool would have downloaded, had it not been told to stay offline.
pub fn refused_download(output: &str) -> Option<&str> {
    static OFFLINE: LazyLock<Regex> =
        LazyLock::new(|| pattern("--offline was specified|offline mode|GOPROXY=off"));
    missing_package(output).filter(|_| OFFLINE.is_match(output))
}

/// Whether it failed because a name does not exist, and so before any behaviour was tested.
pub fn lacks_a_name(output: &str) -> bool {
    static LACKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"ImportError|ModuleNotFoundError|No module named|NameError|AttributeError|hasattr\(|unexpected keyword argument",
            r"|is not a (?:function|constructor|class)|is not defined|is not an object|does not provide an export",
            r"|Cannot find (?:module|package)|Cannot read properties of undefined|undefined \(reading|Received: +.?undefined|'undefined'",
            r"|error\[E0|undefined: |has no field or method|cannot find symbol",
            r"|NoSuch(?:Method|Field)(?:Error|Exception)|NoClassDefFoundError|ClassNotFoundException",
            r"|package \S+ does not exist|[Uu]nresolved reference|was not declared in this scope",
            r"|use of undeclared identifier|no member named|is not a member of|undefined reference to",
            r"|implicit declaration of function",
        ))
    });
    LACKS.is_match(output)
}

/// Whether it failed on a missing value, which reads like a missing name and is as often a bug.
pub fn lacks_a_value(output: &str) -> bool {
    static LACKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"'NoneType' object has no|Cannot read properties of (?:undefined|null)|Received: +.?undefined",
        )
    });
    LACKS.is_match(output)
}

/// Whether the code demands an argument, a field or a provider that the test does not give.
pub fn lacks_an_input(output: &str) -> bool {
    static LACKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"missing \d+ required (?:positional|keyword-only) argument|Field required",
            r"|takes \d+ positional arguments? but \d+ were given",
            r"|NOT NULL constraint failed|violates not-null constraint",
            r"|Nest can't resolve dependencies|export is defined on the .* mock|No QueryClient set",
            r"|may be used only in the context of a|Could not resolve placeholder|Failed to configure a DataSource",
        ))
    });
    LACKS.is_match(output)
}

/// Whether pytest did not find a fixture that the test asks for.
pub fn lacks_a_fixture(output: &str) -> bool {
    output.contains("fixture '") && output.contains("' not found")
}

/// Whether a test in `file` failed by a check of its own, and not because the code crashed.
pub fn is_failed_assertion(output: &str, file: &str) -> bool {
    static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?m)Assertion|ASSERTION|assertion|^E +(?:assert|Failed:)|expect\(\w*\)|_test\.go:\d+: ",
            r"|ComparisonFailure|:\d+: (?:Failure|FAILED:)$|^FAILED:$",
        ))
    });
    /// A test that only turns a crash into a failure has checked no more than one that lets it be.
    static CAUGHT_CRASH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?s)During handling of the above exception.*(?:Failed: |self\.fail\()",
            r"|Got unwanted (?:exception|rejection)|\.not\.toThrow\w*\(\)|to not throw an error",
        ))
    });
    if CAUGHT_CRASH.is_match(output) {
        return false;
    }
    let name = crate::layout::file_name(file);
    let panics_in_the_test = |line: &str| line.contains("panicked at") && line.contains(name);
    !lacks_a_name(output) && (ASSERTION.is_match(output) || output.lines().any(panics_in_the_test))
}

/// Whether it failed because nothing listens where it tried to connect, or for want of Docker.
pub fn lacks_a_server(output: &str) -> bool {
    static NO_SERVER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)\bconnection ?refused|ECONNREFUSED|connect call failed",
            r"|can't reach database server|can't connect to (?:local )?(?:MySQL )?server",
            r"|is the server running locally|ServerSelection\w*(?:Error|Exception)",
            r"|working container runtime strategy|valid Docker environment",
            r"|error while fetching server API version|rootless Docker not found",
            r"|cannot connect to the Docker daemon",
        ))
    });
    let is_hoped_for = |line: &str| line.contains("DID NOT RAISE") || line.contains("raises(");
    let mut lines = output.lines();
    lines.any(|line| NO_SERVER.is_match(line) && !is_hoped_for(line))
}

/// Whether a build tool or a package manager does not know what `command` asks it to run.
pub fn lacks_a_target(command: &str, output: &str) -> bool {
    static LACKS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?i)(?:missing script:|find a script named|script not found|does not contain recipe"#,
            r#"|No rule to make target|no (?:example|bin|test) target named) ["'`]?([\w:./-]+)"#,
            r#"|Command "(\S+)" not found|Task '(\S+)' not found in (?:root )?project"#,
            r"|stat \S*/(\S+): directory not found",
        ))
    });
    let mut targets = LACKS.captures_iter(output).map(|it| it.extract());
    targets.any(|(_, [target])| command.contains(target))
}

/// Whether CTest found no program to start.
pub fn lacks_its_program(output: &str) -> bool {
    output.contains("Unable to find executable")
}

/// Whether the runner says that the tests cover less than the project demands.
pub fn misses_coverage(output: &str) -> bool {
    static MISSED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"Required test coverage of \S+ not reached|Coverage failure: total of",
            r"|(?i:coverage (?:threshold )?for .* (?:not met|does not meet))",
            r"|% \w+ coverage does not meet threshold",
        ))
    });
    MISSED.is_match(output)
}

/// The complaint, if the code refers to a name that its own file lacks.
pub fn undefined_name(output: &str) -> Option<&str> {
    static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:Name|Reference)Error: .*"));
    Some(UNDEFINED.find_iter(output).last()?.as_str())
}

static SIGN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^E  |panicked at|^error(\[|:)|^panic:|^\s*\w*(Error|Exception)\b.*:|^\s*\S+\.go:\d+:",
        // Java's exceptions and Maven; compilers and linkers; GoogleTest and Catch2; CMake.
        r"|^(\w+\.)+\w*(Error|Exception)\b|^\[ERROR\] ",
        r"|^\S+: (fatal )?error: |undefined reference to",
        r"|:\d+: (Failure|FAILED:)$|^CMake Error",
    ))
});

/// The error without the path that led to it, so that it reads the same for every file that it breaks.
pub fn cause(output: &str) -> Vec<&str> {
    let mut lines = what_matters(output, 5);
    lines.drain(
        ..lines
            .iter()
            .position(|line| SIGN.is_match(line))
            .unwrap_or(0),
    );
    lines.truncate(3);
    lines
}

/// The lines around the first sign of what went wrong; the last lines where there is no such sign.
pub fn what_matters(output: &str, most: usize) -> Vec<&str> {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^E?\s*$|^\s*[\^~]+\s*$|^=== |^\s*at .*(node:|node_modules)|^\s*at (new )?(Promise|Array)|RUST_BACKTRACE|^stack backtrace:|^\s+\d+: [\w<]|^\s+at /rustc/|^\s*(Compiling|Finished) |Use -v to get|^\s*at (java\.base/|org\.(junit|gradle)\.)",
        )
    });
    let lines: Vec<_> = output
        .lines()
        .filter(|line| !NOISE.is_match(line))
        .collect();
    let latest_start = lines.len().saturating_sub(most);
    // Python puts the failing line above the error.
    let above = |at: usize| {
        if lines[at].starts_with("E  ") || output.contains("Traceback") {
            at.saturating_sub(2)
        } else {
            at
        }
    };
    let start = lines
        .iter()
        .position(|line| SIGN.is_match(line))
        .map_or(latest_start, above);
    lines.into_iter().skip(start).take(most).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_package_is_named_and_a_missing_file_is_not() {
        for (output, package) in [
            (
                "E   ModuleNotFoundError: No module named 'yaml.x'",
                Some("yaml.x"),
            ),
            (
                "Error: Cannot find module '@a/b'\nRequire stack",
                Some("@a/b"),
            ),
            ("Error: Cannot find module './local'", None),
            (
                "error: no matching package named `itoa` found",
                Some("itoa"),
            ),
            (
                "a.go:3:8: no required module provides package x.test/y; to add it",
                Some("x.test/y"),
            ),
            (
                "and the artifact org.a:b-c:jar:1.0 has not been downloaded from it before",
                Some("b-c"),
            ),
            (
                "> No cached version of org.a:b-c:1.0 available for offline mode.",
                Some("b-c"),
            ),
            (
                "  Could NOT find GTest (missing: GTEST_LIBRARY)",
                Some("GTest"),
            ),
            ("assert 1 == 2", None),
        ] {
            assert_eq!(missing_package(output), package, "{output}");
        }
    }

    #[test]
    fn the_excerpt_starts_at_the_failing_line() {
        let output = "noise\nmore\nt.py:3: in test_a\n    assert f() == 2\nE   assert 1 == 2\n\nE    +  where 1 = f()\ncaptured\n";
        assert_eq!(
            what_matters(output, 3),
            [
                "t.py:3: in test_a",
                "    assert f() == 2",
                "E   assert 1 == 2"
            ]
        );
        assert_eq!(what_matters("a\nb\nc\n", 2), ["b", "c"]);
    }
}
