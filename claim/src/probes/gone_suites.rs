//! What became of the tests of a suite whose project the change moves or deletes?
//!
//! They cannot be run where they were, so their source is held against the results of other suites.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::outline::Item;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::{Role, Status, Suite};

use crate::diff::sources::{Revision, Sources};
use crate::evidence::{GoneSuite, SuiteEvidence};

pub(super) fn follow(sources: &Sources, suite: &Suite, others: &[SuiteEvidence]) -> GoneSuite {
    let changed = sources.changed.iter().filter(|file| !file.is_new);
    let new_paths: HashMap<_, _> = changed.map(|it| (&it.old_path, &it.path)).collect();
    let is_lost = |old: &&String| {
        let new = *new_paths.get(old).unwrap_or(old);
        if suite.may_hold_tests(old) {
            !keeps_its_tests(sources, suite, [old, new], others)
        } else {
            let is_for_tests = suite.inside(old).is_some() && suite.role(old) != Role::Product;
            is_for_tests && !is_unedited(sources, [old, new])
        }
    };
    let paths = sources.paths(Revision::Base).iter();
    GoneSuite {
        name: suite.name.clone(),
        dir: suite.dir.clone(),
        lost_files: paths.filter(is_lost).cloned().collect(),
    }
}

fn keeps_its_tests(
    sources: &Sources,
    suite: &Suite,
    [old, new]: [&str; 2],
    suites: &[SuiteEvidence],
) -> bool {
    let outline = sources.outline(Revision::Base, old);
    let tests = Vec::from_iter(outline.iter().flat_map(|it| it.tests()));
    if tests.is_empty() && suite.role(old) == Role::Product {
        return true;
    }
    let results = Vec::from_iter(suites.iter().flat_map(|it| it.head.run.in_file(new)));
    let has_a_result = |test: &&Item| {
        test.has_dynamic_name || results.iter().any(|it| it.test.name() == test.name())
    };
    is_unedited(sources, [old, new])
        && results.iter().any(|it| it.status == Status::Passed)
        && tests.iter().all(has_a_result)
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
        IMPORT.replace_all(&text, "").into_owned()
    };
    code(Revision::Base, old) == code(Revision::Head, new)
}
