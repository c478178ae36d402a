//! The assertions and rows that the new version of a test no longer has.

use shipmoor_core::lines;
use shipmoor_lang::edit::{has_inline_tests, product_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_runner::Role;

use super::{OldTest, Probe, State};
use crate::diff::dropped_case;
use crate::diff::sources::{Definition, Revision};
use crate::intent::requests;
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
            self.explained_values(was, is),
            is_given_up,
        )
    }

    pub(super) fn drops_its_case(&self, old: &OldTest, was: &Definition, is: &Definition) -> bool {
        let explained = self.explained_values(was, is);
        let failure = format!("{}\n{}", old.test.id, old.output);
        dropped_case::is_dropped(was.source(), is.source(), &failure, explained)
    }

    /// A case may have moved to another test, or hold a value that the task names. One that the code
    /// gives up explains a case that is replaced, and a case that is lost only if something is to go.
    fn explained_values(&self, was: &Definition, is: &Definition) -> &str {
        let [in_tests, with_the_code] = self
            .explained_values
            .get_or_init(|| self.explaining_texts());
        let is_lost = dropped_case::has_fewer_cases(was.source(), is.source());
        if is_lost && !requests::ends_something(&self.check.intent.text) {
            in_tests
        } else {
            with_the_code
        }
    }

    fn explaining_texts(&self) -> [String; 2] {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let mut written = vec![intent.text.clone()];
        let mut given_up = String::new();
        for file in &sources.changed {
            let [old, new] = sources.texts(file);
            let is_product = suite.role(&file.path) == Role::Product;
            if is_product {
                let [old, new] = [&old, &new].map(|it| product_code(&file.path, it));
                given_up += &dropped_case::values_given_up(&old, &new);
            }
            if !is_product || has_inline_tests(&file.path) {
                written.extend(lines::added(&old, &new).iter().map(|it| it.1.to_owned()));
            }
        }
        let written = written.join("\n");
        [written.clone(), format!("{written}\n{given_up}")]
    }
}
