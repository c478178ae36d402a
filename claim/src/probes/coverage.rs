//! Which parts of the change can the suites speak for?

use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_runner::Suite;

use crate::diff::sources::{Revision, Sources};
use crate::evidence::Coverage;
use crate::suites::Suites;

/// Code in these is not shipped, and few projects test it.
const SIDE_FOLDERS: [&str; 9] = [
    "doc",
    "docs",
    "example",
    "examples",
    "bench",
    "benches",
    "benchmarks",
    "testdata",
    "fixtures",
];

pub(super) fn of(sources: &Sources, suites: &Suites) -> Coverage {
    let names = |suites: &[Suite]| suites.iter().map(|suite| suite.name.clone()).collect();
    let is_unrunnable = |path: &String| {
        let mut called_for = suites.due.iter().chain(&suites.left_out);
        is_source_code(path)
            && FileKind::of(path).is_none()
            && !path.split('/').any(|part| SIDE_FOLDERS.contains(&part))
            && !called_for.any(|suite| suite.can_run(path))
    };
    let changed = sources.changed.iter().map(|file| file.path.clone());
    let looks_like_a_test = |path: &String| shipmoor_runner::looks_like_a_test(path);
    Coverage {
        is_change_empty: sources.changed.is_empty(),
        left_out: names(&suites.left_out),
        idle: names(&suites.idle),
        unrunnable: changed.filter(is_unrunnable).collect(),
        has_unrun_test_files: suites.all().next().is_none()
            && sources.paths(Revision::Base).iter().any(looks_like_a_test),
    }
}
