//! Tests that base's source defines and that the run at head says nothing about.
//!
//! A change can hide an old test without editing it, in more ways than we could list: a manifest, a build script,
//! a plugin, a flag set from another file. So the source is held against the records, and base is asked about the rest.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::Result;
use shipmoor_runner::diagnosis::pattern;
use shipmoor_runner::{Selection, Status, Test};

use super::survey;
use super::trial::Tried;

/// Those that passed on base. The tests in `followed` are accounted for already.
pub(super) fn find<'t>(
    tried: &Tried<'_>,
    followed: impl Iterator<Item = &'t Test>,
) -> Result<Vec<Test>> {
    let (trial, head) = (&tried.trial, &tried.head);
    if !trial.survey.may_hide_tests || !trial.suite.selects() || !head.selection.is_everything() {
        return Ok(Vec::new());
    }
    let followed: HashSet<_> = followed
        .map(|test| (test.file.as_str(), test.name()))
        .collect();
    let (base, mut unheard) = (trial.lab.change.base(), Selection::default());
    for path in base.paths()? {
        if !trial.suite.may_hold_tests(&path) || head.run.breakage(&path).is_some() {
            continue;
        }
        let heard: HashSet<_> = head
            .run
            .in_file(&path)
            .iter()
            .flat_map(|record| &record.test.names)
            .map(String::as_str)
            .collect();
        let is_unheard =
            |name: &str| !heard.contains(name) && !followed.contains(&(path.as_str(), name));
        let text = base.read(&path)?.text().unwrap_or_default();
        // Parsing every test file would cost more than many a suite.
        let is_in_doubt =
            likely_names(&path, &text).map_or(heard.is_empty(), |mut names| names.any(is_unheard));
        if is_in_doubt
            && let Some(outline) = trial
                .lab
                .sources
                .outline(trial.lab.change.base_tree, &path)?
        {
            unheard.extend(
                outline
                    .tests()
                    .filter(|item| is_unheard(item.name()))
                    .map(|item| survey::pick(&path, item)),
            );
        }
    }
    let on_base = trial.run_on(trial.base, &unheard);
    let passed = on_base
        .with_status(Status::Passed)
        .map(|record| &record.test);
    let is_gone = |test: &&Test| {
        head.run.rows(test).is_empty() && !followed.contains(&(test.file.as_str(), test.name()))
    };
    Ok(passed.filter(is_gone).cloned().collect())
}

/// `None` for JavaScript, whose files run apart and so vanish only whole.
fn likely_names<'t>(path: &str, text: &'t str) -> Option<impl Iterator<Item = &'t str>> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"def (test\w*)|func ((?:Test|Example|Fuzz)\w*)|test\b[^\n\]]*\][^{]*?\bfn (\w+)")
    });
    let names = DEFINITION
        .captures_iter(text)
        .map(|found| found.extract::<1>().1[0]);
    [".py", ".go", ".rs"]
        .iter()
        .any(|ending| path.ends_with(ending))
        .then_some(names)
}
