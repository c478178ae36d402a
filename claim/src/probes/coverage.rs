//! Which parts of the change can the suites speak for?

use shipmoor_lang::files::is_shipped_code;
use shipmoor_runner::Suite;

use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::evidence::Coverage;
use crate::suites::Suites;

pub(super) fn of(sources: &Sources, suites: &Suites) -> Coverage {
    let names = |suites: &[Suite]| suites.iter().map(|suite| suite.name.clone()).collect();
    let is_unrunnable = |path: &String| {
        let mut called_for = suites.due.iter().chain(&suites.left_out);
        is_shipped_code(path) && !called_for.any(|suite| suite.can_run(path))
    };
    let needs_no_suite = |file: &&ChangedFile| {
        let mut gone = suites.gone.iter();
        // Git cannot tell where an empty `__init__.py` went.
        let was_empty = || sources.texts(file)[0].is_empty();
        file.is_deleted && (gone.any(|suite| suite.inside(&file.path).is_some()) || was_empty())
    };
    let changed = sources.changed.iter().filter(|it| !needs_no_suite(it));
    let changed = changed.map(|file| file.path.clone());
    let looks_like_a_test = |path: &String| shipmoor_runner::looks_like_a_test(path);
    Coverage {
        is_change_empty: sources.changed.is_empty(),
        left_out: names(&suites.left_out),
        shared_network: suites.shared_network,
        unrun_step: suites.unrun_step.clone(),
        idle: names(&suites.idle),
        unrunnable: changed.filter(is_unrunnable).collect(),
        has_unrun_test_files: suites.all().next().is_none()
            && sources.paths(Revision::Base).iter().any(looks_like_a_test),
    }
}
