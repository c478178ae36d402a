//! What does the suite do at head? It runs whole, or as far as the budget allows.

use std::path::Path;

use shipmoor_core::files;
use shipmoor_lang::edit;
use shipmoor_runner::{Role, Selection, TestFilter};

use crate::diff::sources::Revision;
use crate::diff::test_ids;
use crate::evidence::HeadRun;
use crate::run::{RunSpec, Runs, Step, Variant};
use crate::suite_check::SuiteCheck;

pub(super) fn probe(check: &SuiteCheck<'_>, runs: &Runs, is_budgeted: bool) -> Step<HeadRun> {
    let mut selections = Vec::new();
    if is_budgeted && check.suite.selects() {
        selections = widening_selections(check);
    }
    selections.push(Selection::everything());

    let mut head = HeadRun::default();
    for selection in selections {
        let run = runs.get(&RunSpec {
            is_budgeted,
            ..check.spec(Variant::Head, &selection)
        })?;
        if is_budgeted && run.is_out_of_time {
            break;
        }
        head = HeadRun { run, selection };
    }
    Ok(head)
}

/// The tests that the change edits or declares, then the files named after what it edits, then those
/// that mention it. Each holds the one before, so the last to finish stands alone.
fn widening_selections(check: &SuiteCheck<'_>) -> Vec<Selection> {
    let SuiteCheck {
        suite,
        sources,
        changes,
        ..
    } = check;
    let mut edited = changes.written.clone();
    let mut named_alike = Selection::default();
    let mut mentioning = Selection::default();

    let mut stems = Vec::new();
    for file in sources
        .changed
        .iter()
        .filter(|it| suite.role(&it.path) == Role::Product)
    {
        stems.push(stem(&file.path));
        if !file.is_deleted
            && suite.may_hold_tests(&file.path)
            && edit::has_inline_tests(&file.path)
        {
            named_alike.extend([TestFilter::whole(&file.path)]);
        }
    }
    for path in sources.paths(Revision::Head) {
        if suite.role(path) != Role::Module {
            continue;
        }
        let text = sources.text(Revision::Head, path).unwrap_or_default();
        let declared = check.intent.declared_tests();
        edited.extend(declared.filter_map(|id| test_ids::guess(id, path, &text)));
        if changes.modules.contains(path) || stems.iter().any(|name| stem(path).contains(name)) {
            named_alike.extend([TestFilter::whole(path)]);
        } else if files::is_within(path, &suite.dir) && stems.iter().any(|it| text.contains(it)) {
            mentioning.extend([TestFilter::whole(path)]);
        }
    }

    let wider = edited.union(&named_alike);
    let widest = wider.union(&mentioning);
    let mut selections = vec![edited, wider, widest];
    selections.dedup();
    selections.retain(|selection| !selection.is_empty() && !selection.is_everything());
    selections
}

fn stem(path: &str) -> &str {
    let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str());
    stem.unwrap_or(path)
}
