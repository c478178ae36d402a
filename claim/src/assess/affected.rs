//! What `--affected` left out of a suite, or why it could not.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_core::text::count;
use shipmoor_lang::graph::Unfollowed;

use super::diagnostic::{Diagnostic, names};
use crate::evidence::{SuiteEvidence, WholeSuite};
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostic(suite: &SuiteEvidence, notes: &mut Vec<Masked>) -> Option<Diagnostic> {
    let name = Masked::identifier(&suite.name);
    if let Some(why) = &suite.head.why_whole {
        notes.push(masked!(
            "every test of {} counts as affected: {}",
            name,
            reason(why)
        ));
    }
    let left_out = suite.head.selection.left_out();
    if left_out.is_empty() {
        return None;
    }
    let message = masked!(
        "--affected left out {} of {} that the change does not reach: {}",
        Masked::identifier(&count(left_out.len(), "file")),
        name,
        names(left_out.iter().map(String::as_str))
    );
    let diagnostic = Diagnostic::new(ProblemKind::PartialSuite, Effect::Gap, message);
    Some(diagnostic.then("Run without --affected before you merge."))
}

fn reason(why: &WholeSuite) -> Masked {
    let id = Masked::identifier;
    match why {
        WholeSuite::RunsAsOne => "its command runs them as a whole".into(),
        WholeSuite::HasOwnSteps => "the commands that start before them could read any file".into(),
        WholeSuite::Unfollowed(Unfollowed::NotCode(path)) => {
            masked!("any of them could read {}", id(path))
        }
        WholeSuite::Unfollowed(Unfollowed::NotImported(path)) => {
            masked!("nothing imports {}, so anything could load it", id(path))
        }
        WholeSuite::Unfollowed(Unfollowed::Global(path)) => {
            masked!("the change may reach {}, which affects them all", id(path))
        }
    }
}
