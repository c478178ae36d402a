//! The problem that a suite leaves when its tests go, and do not all turn up in another.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::Test;

use super::base_tests::flags_that_retire;
use super::diagnostic::Diagnostic;
use crate::diff::test_ids;
use crate::evidence::GoneSuite;
use crate::intent::{Intent, requests};
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostic(suite: &GoneSuite, intent: &Intent) -> Option<Diagnostic> {
    let is_retired = |file: &&Test| {
        let mut vouched = intent.retires.iter().filter(|it| !it.self_written);
        vouched.any(|it| test_ids::is_retired(&it.glob, file, &suite.dir))
    };
    let files = Vec::from_iter(suite.lost_files.iter().map(|path| Test::whole_file(path)));
    let lost = Vec::from_iter(files.iter().filter(|it| !is_retired(it)));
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
