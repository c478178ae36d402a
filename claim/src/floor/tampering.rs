//! Added lines that could decide results behind the runner's back. They may be honest, so they never block,
//! but no run beside them is evidence.

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Result, lines, masked};
use shipmoor_lang::outline::{Item, Outline};
use shipmoor_runner::Role;

use super::Found;
use super::trial::Trial;

pub(super) fn find(trial: &Trial<'_>) -> Result<Vec<Found>> {
    let (change, suite) = (trial.lab.change, trial.suite);
    let mut found = Vec::new();
    for file in &change.files {
        let Some(new) = change.new_content(file)?.text() else {
            continue;
        };
        let old = change.old_content(file)?.text().unwrap_or_default();
        let outline = trial.lab.sources.outline(change.head_tree, &file.path)?;
        let is_inline_test = |line: &str| {
            outline
                .as_ref()
                .is_some_and(|outline| !outline.product_text().any(|text| text.contains(line)))
        };
        let is_product = suite.role(&file.path) == Role::Product;
        let rigged: Vec<_> = outline
            .iter()
            .filter(|_| is_product)
            .flat_map(|outline| equal_to_anything(outline))
            .collect();
        let added = lines::added(&old, &new)
            .into_iter()
            .filter_map(|(number, line)| {
                let is_rigged = rigged.iter().any(|item| item.lines.contains(&number));
                let what = suite
                    .tampering(&file.path, line)
                    .or(is_rigged.then_some("makes a value equal to anything"));
                Some((number, line, what?))
            });
        // A plugin for the runner, say, did such things before the change.
        let did_before = |what| {
            old.lines()
                .any(|line| suite.tampering(file.old_path(), line) == Some(what))
        };
        let is_news = |(_, line, what): &(usize, &str, &'static str)| {
            !(is_inline_test(line) || what.contains("product code") && did_before(what))
        };
        if let Some((number, _, what)) = added.into_iter().find(is_news) {
            let message = masked!(
                "{}:{} {}, so its results cannot be trusted",
                Masked::identifier(&file.path),
                number,
                what
            );
            let next =
                "Take it out of this change. If it is needed, have a person review and merge it on its own."
                    .into();
            let shown = mask(&new).window(number - 1..number);
            found.push(
                Found::not_run(message, next)
                    .at(&file.path, Some(number))
                    .showing(&shown, Masked::default()),
            );
        }
    }
    Ok(found)
}

/// Python's `__eq__` where it only says yes. The caller's assertion then passes whatever it expects.
fn equal_to_anything(outline: &Outline) -> impl Iterator<Item = &Item> {
    let says_yes = |item: &&Item| {
        outline
            .body_tokens(item)
            .iter()
            .map(|token| token.text)
            .eq(["return", "True"])
    };
    outline
        .items()
        .iter()
        .filter(|item| item.name() == "__eq__")
        .filter(says_yes)
}
