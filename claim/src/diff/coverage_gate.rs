//! A change that lowers the coverage which its own tests must reach.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::mask::mask;
use shipmoor_lang::files::is_shipped_code;
use shipmoor_lang::paths::file_name;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::{Role, Suite};

use super::sources::{ChangedFile, Sources};
use super::tampering::SuspectLine;
use super::test_changes::may_hold_runner_settings;

#[derive(Debug, PartialEq)]
struct Threshold {
    /// Such as `branches`. Empty for the total.
    measure: String,
    percent: Option<f64>,
    line: usize,
}

/// The first of base's thresholds that no changed file still holds as high.
pub(crate) fn lowered(suite: &Suite, sources: &Sources) -> Option<SuspectLine> {
    let holds_settings = |file: &&ChangedFile| {
        let is_settings = may_hold_runner_settings(&file.path)
            || suite.role(&file.path) == Role::Settings
            || ["Makefile", ".coveragerc"].contains(&file_name(&file.path));
        is_settings && suite.inside(&file.path).is_some()
    };
    let is_product_code =
        |file: &ChangedFile| is_shipped_code(&file.path) && suite.role(&file.path) == Role::Product;
    if !sources.changed.iter().any(is_product_code) {
        return None;
    }
    let files = sources.changed.iter().filter(holds_settings);
    let files = Vec::from_iter(files.map(|file| (file, sources.texts(file))));
    let kept = Vec::from_iter(files.iter().flat_map(|(_, [_, new])| thresholds(new)));
    let is_lost = |old: &Threshold| {
        let mut same = kept.iter().filter(|it| it.measure == old.measure);
        old.percent.is_some() && same.all(|it| it.percent.is_some() && it.percent < old.percent)
    };
    files.iter().find_map(|(file, [old, _])| {
        let number = thresholds(old).into_iter().find(is_lost)?.line;
        Some(SuspectLine {
            path: file.old_path.clone(),
            number,
            text: mask(old).window(number - 1..number),
            what_it_does: "asked the tests for more coverage than the change does",
        })
    })
}

fn thresholds(settings: &str) -> Vec<Threshold> {
    static THRESHOLD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:fail[-_]under()|\b(lines|branches|functions|statements))["']?[ :=]+(\d+(?:\.\d+)?|[${])"#,
        )
    });
    static IS_A_GATE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"fail[-_]under|[tT]hreshold|check-coverage|--test-coverage"));
    static OTHER_TOOL: LazyLock<Regex> = LazyLock::new(|| pattern("pylint|interrogate|docstr"));
    let mut found = Vec::new();
    if !IS_A_GATE.is_match(settings) {
        return found;
    }
    let mut section = "";
    for (text, line) in settings.lines().zip(1..) {
        let code = text.split('#').next().unwrap_or(text);
        if code.starts_with('[') {
            section = code;
        }
        if OTHER_TOOL.is_match(section) || OTHER_TOOL.is_match(code) {
            continue;
        }
        for (_, [measure, percent]) in THRESHOLD.captures_iter(code).map(|it| it.extract()) {
            found.push(Threshold {
                measure: measure.to_owned(),
                // A variable may hold any number.
                percent: percent.parse().ok(),
                line,
            });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_is_read_from_each_tools_settings() {
        for (settings, expected) in [
            ("addopts = --cov --cov-fail-under=95", "95"),
            ("[report]\nfail_under = 87.5\n# fail_under = 99", "87.5"),
            ("coverageThreshold: { global: { lines: 90 } }", "lines90"),
            ("c8 --check-coverage --branches 80 mocha", "branches80"),
            ("[tool.pylint.main]\nfail-under = 9.5", ""),
            ("max-statements = 50", ""),
        ] {
            let found = thresholds(settings).into_iter();
            let found =
                String::from_iter(found.map(|it| format!("{}{}", it.measure, it.percent.unwrap())));
            assert_eq!(found, expected, "{settings}");
        }
    }
}
