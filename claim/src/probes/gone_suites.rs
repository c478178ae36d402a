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
    // pytest can run unittest's old tests, and so weighs an edit of them itself.
    let is_pytest_here = |it: &SuiteEvidence| it.runner == "pytest" && it.dir == suite.dir;
    let is_followed = suite.runner_name() == "unittest" && others.iter().any(is_pytest_here);
    let is_lost = |old: &String, on_base: Option<&Run>| {
        let new = *new_paths.get(old).unwrap_or(&old);
        if !suite.may_hold_tests(old) {
            let is_a_helper = suite.inside(old).is_some() && suite.role(old) == Role::Support;
            return is_a_helper && !is_unedited(sources, [old, new]);
        }
        let required = required_tests(sources, old, on_base);
        let is_kept = || {
            all_pass(&required, new, others) && (is_followed || is_unedited(sources, [old, new]))
        };
        !required.is_empty() && !is_kept()
    };
    let paths = sources.paths(Revision::Base);
    let mut lost = Vec::from_iter(paths.iter().filter(|it| is_lost(it, None)));
    if !lost.is_empty() && suite.selects() {
        // A test that did not pass before is no loss. The old runner may be uninstalled by now.
        let target = Target::Suite(suite.name.clone());
        let spec = RunSpec::new(target, Variant::Base, Selection::everything());
        let on_base = runs.get(&spec)?;
        if on_base.is_normal() && on_base.with_status(Status::Passed).next().is_some() {
            lost = Vec::from_iter(paths.iter().filter(|it| is_lost(it, Some(&on_base))));
        }
    }
    Ok(GoneSuite {
        name: suite.name.clone(),
        dir: suite.dir.clone(),
        lost_files: lost.into_iter().cloned().collect(),
    })
}

fn all_pass(tests: &[Vec<String>], path: &str, suites: &[SuiteEvidence]) -> bool {
    let results = suites.iter().flat_map(|it| it.head.run.in_file(path));
    let passed = results.filter(|it| it.status == Status::Passed);
    let passed: HashSet<_> = passed.map(|it| &it.test.names).collect();
    tests.iter().all(|names| passed.contains(names))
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
    let is_an_import = |line: &str| imports::is_an_import(old, line);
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
        Vec::from_iter(lines.filter(|line| !is_an_import(line)).map(str::to_owned))
    };
    let new_tests: HashSet<_> = new.tests().map(|it| new.source(it)).collect();
    let is_kept = |test: &Item| new_tests.contains(old.source(test));
    old.tests().all(is_kept) && frame(&old) == frame(&new)
}
