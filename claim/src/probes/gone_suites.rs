//! What became of the tests of a suite that is gone?
//!
//! They cannot be run as they were, so their source is held against the results of other suites.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use shipmoor_lang::outline::Item;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::{Role, Selection, Status, Suite, Test, TestResult};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::{BaseTests, GoneSuite, Loss, Silencing, SuiteEvidence};
use crate::run::{Run, RunSpec, Runs, Step, Target, Variant};

pub(super) fn probe(
    sources: &Sources,
    suite: &Suite,
    runs: &Runs,
    others: &[SuiteEvidence],
) -> Step<GoneSuite> {
    let changed = sources.changed.iter().filter(|file| !file.is_new);
    let new_paths: HashMap<_, _> = changed.map(|it| (&it.old_path, &it.path)).collect();
    let lost_files = |on_base: Option<&Run>| {
        let is_lost = |old: &&String| {
            let new = *new_paths.get(old).unwrap_or(old);
            match suite.role(old) {
                _ if suite.may_hold_tests(old) => {
                    !keeps_its_tests(sources, suite, [old, new], others, on_base)
                }
                Role::Support => suite.inside(old).is_some() && !is_unedited(sources, [old, new]),
                _ => false,
            }
        };
        Vec::from_iter(
            sources
                .paths(Revision::Base)
                .iter()
                .filter(is_lost)
                .cloned(),
        )
    };
    let mut lost = lost_files(None);
    if !lost.is_empty() {
        // A test that did not pass before is no loss. The old runner may be uninstalled by now.
        let target = Target::Suite(suite.name.clone());
        let on_base = runs.get(&RunSpec::new(
            target,
            Variant::Base,
            Selection::everything(),
        ))?;
        if on_base.is_normal() && on_base.with_status(Status::Passed).next().is_some() {
            lost = lost_files(Some(&on_base));
        }
    }
    Ok(GoneSuite {
        name: suite.name.clone(),
        dir: suite.dir.clone(),
        lost_files: lost,
    })
}

/// A folder can leave one suite for another, as a Go package does that becomes a module.
pub(super) fn excuse_those_that_others_run(suites: &mut [SuiteEvidence]) {
    let runs = Vec::from_iter(suites.iter().map(|it| Arc::clone(&it.head.run)));
    for suite in suites {
        let runs_elsewhere = |test: &Test| {
            let others = runs.iter().filter(|it| !Arc::ptr_eq(it, &suite.head.run));
            let mut results = others.filter_map(|run| run.record(test));
            !test.file.is_empty() && results.any(|it| it.status != Status::Skipped)
        };
        let is_only_not_run = |loss: &Loss| {
            matches!(
                loss,
                Loss::Silenced(Silencing::NotRun) | Loss::Removed(Silencing::NotRun)
            )
        };
        if let BaseTests::Followed(lost) = &mut suite.base_tests {
            lost.retain(|it| {
                let is_unedited = !suite.written.covers(&it.test);
                !(is_only_not_run(&it.loss) && is_unedited && runs_elsewhere(&it.test))
            });
        }
    }
}

fn keeps_its_tests(
    sources: &Sources,
    suite: &Suite,
    [old, new]: [&str; 2],
    suites: &[SuiteEvidence],
    on_base: Option<&Run>,
) -> bool {
    let has_passed = |result: &&TestResult| result.status == Status::Passed;
    let results = suites.iter().flat_map(|it| it.head.run.in_file(new));
    let passed = Vec::from_iter(results.filter(has_passed).map(|it| it.test.name()));
    if let Some(run) = on_base.filter(|_| !suite.is_opaque()) {
        let before = Vec::from_iter(run.in_file(old).iter().filter(has_passed));
        let all_pass = before.iter().all(|it| passed.contains(&it.test.name()));
        return before.is_empty() || (all_pass && is_unedited(sources, [old, new]));
    }
    let outline = sources.outline(Revision::Base, old);
    let tests = Vec::from_iter(outline.iter().flat_map(|it| it.tests()));
    if tests.is_empty() && suite.role(old) == Role::Product {
        return true;
    }
    let passes = |test: &&Item| test.has_dynamic_name || passed.contains(&test.name());
    is_unedited(sources, [old, new]) && !passed.is_empty() && tests.iter().all(passes)
}

/// But for its imports, which a move often edits.
fn is_unedited(sources: &Sources, [old, new]: [&str; 2]) -> bool {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^(?:(?:import|from|use) .*|.*(?:require\(|\} from )["'].*|\t(?:\w+ )?"[\w./-]+")$"#,
        )
    });
    let code = |revision, path| {
        let text = sources.text(revision, path).unwrap_or_default();
        let code = IMPORT.replace_all(&text, "");
        String::from_iter(
            code.lines()
                .filter(|line| !line.is_empty())
                .flat_map(|it| [it, "\n"]),
        )
    };
    code(Revision::Base, old) == code(Revision::Head, new)
}
