//! What became of the tests of a suite that is gone?
//!
//! They cannot be run as they were, so their source is held against the results of other suites.

use std::collections::{HashMap, HashSet};

use shipmoor_lang::imports;
use shipmoor_lang::outline::{Item, Outline};
use shipmoor_runner::{Role, Selection, Status, Suite};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::{GoneSuite, SuiteEvidence};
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
                    let results = others.iter().flat_map(|it| it.head.run.in_file(new));
                    let passed = results.filter(|it| it.status == Status::Passed);
                    let passed: HashSet<_> = passed.map(|it| &it.test.names).collect();
                    let required = required_tests(sources, old, on_base);
                    let all_pass = required.iter().all(|names| passed.contains(names));
                    !(required.is_empty() || all_pass && is_unedited(sources, [old, new]))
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
        if suite.selects()
            && on_base.is_normal()
            && on_base.with_status(Status::Passed).next().is_some()
        {
            lost = lost_files(Some(&on_base));
        }
    }
    Ok(GoneSuite {
        name: suite.name.clone(),
        dir: suite.dir.clone(),
        lost_files: lost,
    })
}

/// The tests of a file that are held to pass: those that did on base, or else all in its source.
fn required_tests(sources: &Sources, path: &str, on_base: Option<&Run>) -> Vec<Vec<String>> {
    if let Some(run) = on_base {
        let passed = run
            .in_file(path)
            .iter()
            .filter(|it| it.status == Status::Passed);
        return passed.map(|it| it.test.names.clone()).collect();
    }
    let Some(outline) = sources.outline(Revision::Base, path) else {
        // Its tests have no names that we can read, so only base can speak for it.
        return vec![Vec::new()];
    };
    outline.tests().map(|it| it.names.clone()).collect()
}

/// Whether the file's old tests, and all around them but the imports, are as they were.
fn is_unedited(sources: &Sources, [old, new]: [&str; 2]) -> bool {
    let sides = [(Revision::Base, old), (Revision::Head, new)];
    let [old_text, new_text] = sides.map(|(revision, path)| sources.text(revision, path));
    if old_text.unwrap_or_default() == new_text.unwrap_or_default() {
        return true;
    }
    let [Some(old), Some(new)] = sides.map(|(revision, path)| sources.outline(revision, path))
    else {
        return false;
    };
    let frame = |outline: &Outline| {
        let lines = outline.frame(true).into_iter();
        Vec::from_iter(
            lines
                .filter(|line| !imports::is_an_import(line))
                .map(str::to_owned),
        )
    };
    let is_kept = |test: &Item| new.tests().any(|it| new.source(it) == old.source(test));
    old.tests().all(is_kept) && frame(&old) == frame(&new)
}
