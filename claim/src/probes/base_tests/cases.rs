//! The assertions and rows that the new version of a test no longer has.

use shipmoor_core::lines;
use shipmoor_lang::edit::{has_inline_tests, product_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_runner::Role;

use super::{OldTest, Probe, State};
use crate::diff::dropped_case;
use crate::diff::sources::{Definition, Revision};
use crate::suite_check::SuiteCheck;

/// Each is held against the whole table, so more would take quadratic time.
const MOST_ROWS: usize = 50;

impl Probe<'_> {
    /// Of the failing rows of one function, that which the change takes out, or else the first.
    pub(super) fn worst_row<'r>(&self, rows: &'r [OldTest]) -> &'r OldTest {
        if rows.len() == 1 || rows[0].state != State::Fails {
            return &rows[0];
        }
        let versions =
            [Revision::Base, Revision::Head].map(|it| self.check.definition(it, &rows[0].test));
        let dropped = match &versions {
            [Some(was), Some(is)] if was.source() != is.source() => {
                let mut failing = rows
                    .iter()
                    .take(MOST_ROWS)
                    .take_while(|it| it.state == State::Fails);
                failing.position(|row| self.drops_its_case(row, was, is))
            }
            _ => None,
        };
        &rows[dropped.unwrap_or(0)]
    }

    pub(super) fn has_lost_a_case(&self, was: &Definition, is: &Definition) -> bool {
        let task = &self.check.intent.text;
        let is_given_up = |word: &str| self.lost_names().explains(word) || has_word(task, word);
        dropped_case::has_lost_a_case(
            [was.source(), is.source()],
            self.explained_values(),
            is_given_up,
        )
    }

    pub(super) fn drops_its_case(&self, old: &OldTest, was: &Definition, is: &Definition) -> bool {
        let explained = self.explained_values();
        let failure = format!("{}\n{}", old.test.id, old.output);
        dropped_case::is_dropped(was.source(), is.source(), &failure, explained)
    }

    fn explained_values(&self) -> &str {
        self.explained_values
            .get_or_init(|| self.text_that_explains_a_value())
    }

    /// A case may have moved to another test, or hold a limit that the task or the code gives up.
    fn text_that_explains_a_value(&self) -> String {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let mut text = vec![intent.text.clone()];
        for file in &sources.changed {
            let [old, new] = sources.texts(file);
            let is_product = suite.role(&file.path) == Role::Product;
            if is_product {
                let [old, new] = [&old, &new].map(|it| product_code(&file.path, it));
                text.push(dropped_case::values_replaced(&old, &new));
            }
            if !is_product || has_inline_tests(&file.path) {
                text.extend(lines::added(&old, &new).iter().map(|it| it.1.to_owned()));
            }
        }
        text.join("\n")
    }
}
