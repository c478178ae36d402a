//! Follows base's tests to head: in place, or moved or renamed with their body or name intact.

use std::collections::HashMap;

use shipmoor_core::Result;
use shipmoor_runner::{Status, Test};

use super::rewrite;
use super::sources::Definition;
use super::trial::Tried;

type Body = (bool, Vec<String>);

/// The passing tests that base did not have.
#[derive(Default)]
struct Newcomers<'t> {
    by_body: HashMap<Body, Vec<&'t Test>>,
    by_name: HashMap<&'t str, Vec<&'t Test>>,
    by_shape: HashMap<Body, Vec<&'t Test>>,
}

/// For each of `olds`, the passing tests at head that it became. Each comes with whether it still passes: one
/// that does not may have been renamed together with the code that it calls.
pub(super) fn of(tried: &Tried<'_>, olds: &[(&Test, bool)]) -> Result<Vec<Vec<Test>>> {
    let (trial, head) = (&tried.trial, &tried.head.run);
    let some_left = olds.iter().any(|(old, _)| head.rows(old).is_empty());
    let newcomers = if some_left {
        Newcomers::of(tried)?
    } else {
        Newcomers::default()
    };
    let follow = |(old, passes): &(&Test, bool)| {
        let in_place = head.rows(old);
        if !in_place.is_empty() {
            return Ok(in_place
                .iter()
                .filter(|row| row.status == Status::Passed)
                .map(|row| row.test.clone())
                .collect());
        }
        let was = trial.define(trial.lab.change.base_tree, old)?;
        let moved = was
            .as_ref()
            .and_then(|was| newcomers.by_body.get(&body(was)))
            .or(newcomers.by_name.get(old.name()));
        let moved = moved.or_else(|| newcomers.by_shape.get(&shape(&was.filter(|_| !passes)?)));
        Ok(moved
            .into_iter()
            .flatten()
            .map(|test| (*test).clone())
            .collect())
    };
    olds.iter().map(follow).collect()
}

impl<'t> Newcomers<'t> {
    fn of(tried: &'t Tried<'_>) -> Result<Self> {
        let (trial, mut newcomers) = (&tried.trial, Self::default());
        for test in tried
            .passing()
            .filter(|test| test.file.is_empty() || trial.survey.modules.contains(&test.file))
        {
            if trial.define(trial.lab.change.base_tree, test)?.is_none() {
                newcomers.by_name.entry(test.name()).or_default().push(test);
                if let Some(definition) = trial.define_at_head(test)? {
                    newcomers
                        .by_body
                        .entry(body(&definition))
                        .or_default()
                        .push(test);
                    newcomers
                        .by_shape
                        .entry(shape(&definition))
                        .or_default()
                        .push(test);
                }
            }
        }
        Ok(newcomers)
    }
}

fn body(test: &Definition) -> Body {
    (
        test.item().is_inverted,
        rewrite::tokens(test)
            .iter()
            .map(|token| token.text.to_owned())
            .collect(),
    )
}

fn shape(test: &Definition) -> Body {
    (
        test.item().is_inverted,
        rewrite::shape(&rewrite::tokens(test))
            .into_iter()
            .map(str::to_owned)
            .collect(),
    )
}
