//! What is said of a criterion that the change goes against.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::check_result::{CheckResult, Strength};
use crate::diff::sources::Place;
use crate::evidence::Contradiction;

pub(super) fn explain(contradiction: &Contradiction) -> CheckResult {
    let name = Masked::identifier;
    let at = |place: &Place| masked!("{}:{}", name(&place.path), place.line);
    let (what, next) = match contradiction {
        Contradiction::Edits(place) => (
            masked!("the change edits {}", mask(place)),
            "Undo that edit. If the task needs it, a person can accept this criterion.",
        ),
        Contradiction::DropsTestFile(path) => (
            masked!("the change deletes or skips {}", name(path)),
            "Restore its tests and make them pass. If they are obsolete, a person can accept this criterion.",
        ),
        Contradiction::HidesWarnings(place) => (
            masked!("{} hides warnings that the task asks to fix", at(place)),
            "Fix what they point to. If they are wrong, a person can accept this criterion.",
        ),
        Contradiction::Leaves(what, place) => (
            masked!("{} still has `{}`", at(place), name(what)),
            "Change that one too, and any others. If it must stay, a person can accept this criterion.",
        ),
        Contradiction::LeavesAlone(path) => (
            masked!("the change does not edit {}", name(path)),
            "Make the edit that it asks for.",
        ),
        Contradiction::NeverMentions(subject) => (
            masked!("no changed file mentions `{}`", name(subject)),
            "Write the documentation that it asks for.",
        ),
        Contradiction::AddsNoTest => (
            "the change adds no test that passes".into(),
            "Write the tests that it asks for.",
        ),
        Contradiction::NeverRuns(subject) => (
            masked!("no new test runs `{}`", name(subject)),
            "Call the real code from a test, and not a mock or a copy of it.",
        ),
        Contradiction::ChecksNothingOf(function) => (
            masked!("the new tests pass whatever `{}` does", name(function)),
            "Make them assert what it returns or does.",
        ),
    };
    CheckResult::new(Strength::Open, what).then(next)
}
