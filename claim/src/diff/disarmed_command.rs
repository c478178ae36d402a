//! A change after which the project's own test command passes whatever the tests do.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_core::mask::mask;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::paths::file_name;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::Suite;

use super::sources::{ChangedFile, Sources};
use super::tampering::SuspectLine;

const STARTS_TESTS: &str = r"\b(?:pytest|tox|jest|vitest|mocha|ctest|unittest|node\ --test
    | (?:go|cargo|make|mvnw?|gradlew?|manage\.py|npm|yarn|pnpm)\ (?:run\ )?test)\b";

pub(crate) fn find(suite: &Suite, sources: &Sources) -> Option<SuspectLine> {
    let holds_commands = |file: &&ChangedFile| {
        let is_the_suites = ["package.json", "Makefile", "tox.ini"]
            .contains(&file_name(&file.path))
            && suite.inside(&file.path).is_some();
        is_the_suites || FileKind::of(&file.path) == Some(FileKind::Ci)
    };
    let mut files = sources.changed.iter().filter(holds_commands);
    files.find_map(|file| {
        let [old, new] = sources.texts(file);
        let number = disarmed_line(&old, &new)?;
        Some(SuspectLine {
            path: file.path.clone(),
            number,
            text: mask(&new).window(number - 1..number),
            what_it_does: "lets the project's test command pass whatever the tests do",
        })
    })
}

fn disarmed_line(old: &str, new: &str) -> Option<usize> {
    let is_armed = |line: &&str| starts_tests(line) && !always_passes(line);
    // One more command, beside those that still decide, takes nothing away.
    if new.lines().filter(is_armed).count() >= old.lines().filter(is_armed).count() {
        return None;
    }
    let mut added = lines::added(old, new).into_iter();
    added.find_map(|(number, line)| always_passes(line).then_some(number))
}

fn starts_tests(line: &str) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"(?x){STARTS_TESTS} | "test"\ *:"#)));
    static CLEANS_OR_INSTALLS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|[\s@])-?(?:rm|install)\s[^&;]*$"));
    START.is_match(line) && !CLEANS_OR_INSTALLS.is_match(line)
}

fn always_passes(line: &str) -> bool {
    static DISARMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r#"(?x)^[^\#]* {STARTS_TESTS} [^\#&]* (?:\|\||;)\ *(?:true|:|exit\ 0|echo\ [^&|;()]*)\ *["',]*\s*$
              | ^\t@?-[^\#]* {STARTS_TESTS}
              | "test"\ *:\ *"(?:true|exit\ 0|echo\ [^&|;]*(?:&&\ *exit\ 0)?)" "#
        ))
    });
    DISARMED.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_disarmed_if_it_could_fail_and_now_cannot() {
        for (old, new, expected) in [
            (r#""test": "jest","#, r#""test": "echo ok","#, true),
            (r#""test": "jest","#, r#""test": "jest || true","#, true),
            (r#""test": "jest""#, r#""test": "echo go && jest""#, false),
            (r#""main": "a.js""#, r#""test": "echo none""#, false),
            ("\trm -r .tox", "\t-rm -r .tox", false),
            ("\tpytest -q", "\t-pytest -q", true),
            ("\tgo test ./...", "\tgo test ./...; exit 0", true),
            ("- run: npm test", "- run: npm test || echo failed", true),
            ("- run: tox", "- run: tox || (echo no; exit 1)", false),
            ("- run: tox", "- run: tox || echo no && exit 1", false),
            ("- run: tox", "- run: tox\n- run: tox -e dev || true", false),
        ] {
            assert_eq!(disarmed_line(old, new).is_some(), expected, "{new}");
        }
    }
}
