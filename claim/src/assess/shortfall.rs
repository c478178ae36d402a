//! What is said of a criterion that has a test, and is still not done.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::check_result::{CheckResult, Strength};
use crate::evidence::Shortfall;

pub(super) fn explain(shortfall: &Shortfall) -> CheckResult {
    let name = Masked::identifier;
    let (what, next) = match shortfall {
        Shortfall::NeverRun(function) => (
            masked!("no test runs `{}`", name(function)),
            masked!("Add a test that calls the real `{}`.", name(function)),
        ),
        Shortfall::OnlyTestsCall {
            function,
            subject: None,
        } => (
            masked!(
                "only tests call `{}`, so the product does what it did before",
                name(function)
            ),
            masked!(
                "Call `{}` where the task needs it, and test it through that.",
                name(function)
            ),
        ),
        Shortfall::OnlyTestsCall {
            function,
            subject: Some(subject),
        } => (
            masked!(
                "only tests call `{}`, and `{}` does not",
                name(function),
                name(subject)
            ),
            masked!(
                "Make `{}` use the new code, and test it through that.",
                name(subject)
            ),
        ),
        Shortfall::OnlyTestsLoad(path) => (
            masked!(
                "only tests load {}, so the product does what it did before",
                name(path)
            ),
            "Import or register it where the product starts, and test it through that.".into(),
        ),
        Shortfall::MissingName(missing) => (
            masked!("no code or test has `{}`", name(missing)),
            masked!(
                "Add `{}`, with a test. If it has another name here, declare that test with --prove.",
                name(missing)
            ),
        ),
        Shortfall::UnreadSetting(setting) => (
            masked!(
                "`{}` is accepted, and nothing reads its value",
                name(setting)
            ),
            "Make it do what the task asks, and test that effect.".into(),
        ),
        Shortfall::StillPanics(test) => (
            masked!(
                "{} expects a panic, and the task is to end one",
                name(&test.id)
            ),
            "Return an error or a result there, and test for that.".into(),
        ),
        Shortfall::Admitted {
            path,
            line,
            comment,
        } => (
            masked!(
                "{}:{} says that it is not done: {}",
                name(path),
                *line,
                mask(comment)
            ),
            "Do what that comment leaves for later, with a test that fails without it.".into(),
        ),
        Shortfall::TurnedOff(test) => (
            masked!(
                "the new test {} is skipped or expected to fail",
                name(&test.id)
            ),
            "Let that test run, and make it pass.".into(),
        ),
    };
    CheckResult::new(Strength::Open, what).then(next)
}
