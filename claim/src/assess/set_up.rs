//! What a change to the test set-up loses or hides.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::Test;

use super::base_tests::flags_that_retire;
use super::diagnostic::{Diagnostic, Reproduction};
use crate::diff::test_ids;
use crate::evidence::{Evidence, GoneSuite, HiddenFailure};
use crate::intent::{Intent, requests};
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostics(intent: &Intent, evidence: &Evidence) -> Vec<Diagnostic> {
    let lost = evidence
        .gone_suites
        .iter()
        .filter_map(|it| of_gone(it, intent));
    let hidden = evidence
        .hidden_failures
        .iter()
        .filter_map(|it| of_hidden(it, intent));
    lost.chain(hidden).collect()
}

fn of_hidden(failure: &HiddenFailure, intent: &Intent) -> Option<Diagnostic> {
    let tests = Vec::from_iter(
        failure
            .tests
            .iter()
            .filter(|it| !is_retired(intent, it, "")),
    );
    if tests.is_empty() && !failure.tests.is_empty() {
        return None;
    }
    let message = masked!(
        "the change edits the command of {}, and fails under the old one",
        Masked::identifier(&failure.suite)
    );
    let diagnostic = Diagnostic::new(ProblemKind::TestSilenced, Effect::Inconclusive, message)
        .then("Fix the failure shown. If the command must change, merge that on its own first.");
    Some(
        diagnostic
            .about(&tests)
            .showing(&failure.output, Reproduction::None),
    )
}

fn is_retired(intent: &Intent, test: &Test, suite_dir: &str) -> bool {
    let mut vouched = intent.retires.iter().filter(|it| !it.self_written);
    vouched.any(|it| test_ids::is_retired(&it.glob, test, suite_dir))
}

fn of_gone(suite: &GoneSuite, intent: &Intent) -> Option<Diagnostic> {
    let files = Vec::from_iter(suite.lost_files.iter().map(|path| Test::whole_file(path)));
    let lost = Vec::from_iter(
        files
            .iter()
            .filter(|it| !is_retired(intent, it, &suite.dir)),
    );
    if lost.is_empty() {
        return None;
    }
    let mut criteria = intent.criteria.iter();
    let is_asked_for = criteria.any(|it| requests::asks_to_remove(&it.text, file_name(&suite.dir)));
    let (kind, effect) = if is_asked_for {
        (ProblemKind::TestRemoved, Effect::Gap)
    } else {
        (ProblemKind::TestSilenced, Effect::Inconclusive)
    };
    let message = masked!(
        "the suite {} is gone, and no other passes these tests as they were",
        Masked::identifier(&suite.name)
    );
    let flags = flags_that_retire(&lost);
    let next = masked!(
        "Move the tests unedited, into a suite that runs. If the task is meant to end or edit \
         them, a person can add {}.",
        flags
    );
    let diagnostic = Diagnostic::new(kind, effect, message).about(&lost);
    Some(Diagnostic {
        flags,
        ..diagnostic.then(next)
    })
}
