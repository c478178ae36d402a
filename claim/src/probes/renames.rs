//! Follows base's tests to head: in place, or moved or renamed with their body or name intact.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use shipmoor_lang::assertions::is_assertion;
use shipmoor_runner::{Status, Test};

use crate::diff::rewrite;
use crate::diff::sources::{Definition, Revision};
use crate::evidence::HeadRun;
use crate::matching::words;
use crate::suite_check::SuiteCheck;

/// Whether a test is inverted, and its tokens.
type Body = (bool, Vec<String>);

pub(super) struct Renames<'a> {
    check: &'a SuiteCheck<'a>,
    head: &'a HeadRun,
    new_tests: OnceCell<NewTests<'a>>,
}

/// The passing tests that base did not have.
#[derive(Default)]
struct NewTests<'a> {
    by_body: HashMap<Body, Vec<&'a Test>>,
    by_name: HashMap<&'a str, Vec<&'a Test>>,
    by_shape: HashMap<Body, Vec<&'a Test>>,
    /// By file and the names in the body. `test_fee_is_5` becomes `test_fee_is_7` when the fee does.
    by_names: HashMap<(String, Body), Vec<&'a Test>>,
    /// By file and the functions that the body calls.
    by_calls: HashMap<(String, BTreeSet<String>), Vec<&'a Test>>,
    /// The rows of old tables whose titles hold their values, by file and [`row_input`].
    by_row: HashMap<(&'a str, &'a str), Vec<&'a Test>>,
    /// The same, by file and the table's line on base.
    by_table: HashMap<(&'a str, usize), Vec<&'a Test>>,
}

impl<'a> Renames<'a> {
    pub(super) fn new(check: &'a SuiteCheck<'a>, head: &'a HeadRun) -> Self {
        Self {
            check,
            head,
            new_tests: OnceCell::new(),
        }
    }

    /// The passing tests at head that `old` became. One that no longer passes as it was may have
    /// been renamed together with the code that it calls.
    pub(super) fn follow(&self, old: &Test, still_passes: bool) -> Vec<&'a Test> {
        let in_place = self.head.run.rows(old);
        if !in_place.is_empty() {
            let passing = in_place.iter().filter(|row| row.status == Status::Passed);
            return passing.map(|row| &row.test).collect();
        }
        let new_tests = self.new_tests.get_or_init(|| self.index());
        let was = self.check.definition(Revision::Base, old);
        let same_body = was
            .as_ref()
            .and_then(|was| new_tests.by_body.get(&body(was)));
        let same_shape = || {
            new_tests
                .by_shape
                .get(&shape(was.as_ref().filter(|_| !still_passes)?))
        };
        let same_name = || {
            let mut namesakes = new_tests.by_name.get(old.name())?.clone();
            namesakes
                .retain(|new| new.file == old.file || self.may_test_the_same(was.as_ref(), new));
            Some(namesakes).filter(|it| !it.is_empty())
        };
        let same_but_for_values = || {
            let was = was.as_ref().filter(|_| !still_passes)?;
            let mut alike = new_tests
                .by_names
                .get(&(old.file.clone(), names(was)))?
                .clone();
            alike.retain(|new| !self.is_another_case(old, was, new));
            Some(alike).filter(|it| !it.is_empty())
        };
        let same_input = || {
            let rows = new_tests.by_row.get(&(old.file.as_str(), row_input(old)));
            rows.filter(|_| !still_passes).cloned()
        };
        let same_table = || {
            let table = (old.file.as_str(), was.as_ref()?.item().lines.start);
            let rows = new_tests.by_table.get(&table);
            rows.filter(|_| !still_passes && self.check.moved_limits().pass_a_number_in(old.name()))
                .cloned()
        };
        // `free_from_fifty` becomes `free_from_sixty`, and may gain a case.
        let same_calls = || {
            let was = was.as_ref().filter(|_| !still_passes)?;
            let key = (old.file.clone(), calls(was));
            let mut renamed = new_tests.by_calls.get(&key)?.clone();
            renamed.retain(|new| words_lost(old.name(), new.name()) == 1);
            let holds_a_limit = || self.check.moved_limits().pass_a_number_in(was.source());
            (!renamed.is_empty() && holds_a_limit()).then_some(renamed)
        };
        let moved = same_body.cloned().or_else(same_name);
        // A test whose source is still there has been left out of the run, and not renamed.
        let is = self.check.definition(Revision::Head, old);
        if is.is_some_and(|it| !it.item().has_dynamic_name) {
            return moved.unwrap_or_default();
        }
        moved
            .or_else(same_input)
            .or_else(|| same_shape().cloned())
            .or_else(same_but_for_values)
            .or_else(same_calls)
            .or_else(same_table)
            .unwrap_or_default()
    }

    /// `rejects_negative_price` is written like `rejects_zero_quantity`, and does not replace it.
    fn is_another_case(&self, old: &Test, was: &Definition, new: &Test) -> bool {
        let is = self.check.definition(Revision::Head, new);
        words_lost(old.name(), new.name()) > 1
            && is.is_some_and(|is| expects_the_same_of_other_inputs(was, &is))
            && !self.check.moved_limits().pass_a_number_in(was.source())
    }

    /// Many files have a `test_empty`, so one in another file must call some of the same code.
    fn may_test_the_same(&self, was: Option<&Definition>, new: &Test) -> bool {
        let is = self.check.definition(Revision::Head, new);
        was.map(calls)
            .zip(is.as_ref().map(calls))
            .is_none_or(|(old, new)| old.is_empty() || !old.is_disjoint(&new))
    }

    fn index(&self) -> NewTests<'a> {
        let check = self.check;
        let mut index = NewTests::default();
        // A table can have thousands of rows, and its body is read once for all of them.
        let mut by_definition = BTreeMap::new();
        for test in self.head.passing() {
            // A class that only inherits its tests has none in its file.
            let is_in_changed_file = test.file.is_empty()
                || check.changes.modules.contains(&test.file)
                || !check.sources.contains(Revision::Base, &test.file);
            if !is_in_changed_file {
                continue;
            }
            if let Some(old) = check.definition(Revision::Base, test) {
                if old.item().has_dynamic_name {
                    let row = (test.file.as_str(), row_input(test));
                    index.by_row.entry(row).or_default().push(test);
                    let table = (test.file.as_str(), old.item().lines.start);
                    index.by_table.entry(table).or_default().push(test);
                }
                continue;
            }
            index.by_name.entry(test.name()).or_default().push(test);
            if let Some(definition) = check.definition(Revision::Head, test) {
                let item = definition.item();
                let place = (&test.file, item.lines.start, item.names.clone());
                let (_, rows) = by_definition
                    .entry(place)
                    .or_insert((definition, Vec::new()));
                rows.push(test);
            }
        }
        for ((file, ..), (definition, rows)) in by_definition {
            let key = (file.clone(), names(&definition));
            index.by_names.entry(key).or_default().extend(&rows);
            let key = (file.clone(), calls(&definition));
            index.by_calls.entry(key).or_default().extend(&rows);
            index
                .by_body
                .entry(body(&definition))
                .or_default()
                .extend(&rows);
            index
                .by_shape
                .entry(shape(&definition))
                .or_default()
                .extend(&rows);
        }
        index
    }
}

fn words_lost(old: &str, new: &str) -> usize {
    let [mut old, new] = [old, new].map(words);
    old.retain(|word| !word.contains('_') && !new.contains(word));
    // "one" is there as "1" too.
    let numerals = old
        .iter()
        .filter(|it| it.starts_with(char::is_numeric))
        .count();
    numerals.max(old.len() - numerals)
}

fn expects_the_same_of_other_inputs(was: &Definition, is: &Definition) -> bool {
    let [(old_inputs, old_results), (inputs, results)] = [was, is].map(inputs_and_results);
    old_results == results && old_inputs != inputs
}

/// The values that it passes to anything but an assertion, and its other values.
fn inputs_and_results(test: &Definition) -> (Vec<&str>, Vec<&str>) {
    let tokens = test.tokens();
    let mut is_in_a_call = Vec::new();
    let (mut inputs, mut results) = (Vec::new(), Vec::new());
    for pair in tokens.windows(2) {
        match pair[1].text {
            "(" => is_in_a_call.push(pair[0].is_name && !is_assertion(pair[0].text)),
            ")" => drop(is_in_a_call.pop()),
            _ if pair[1].is_name => {}
            value if is_in_a_call.contains(&true) => inputs.push(value),
            value => results.push(value),
        }
    }
    (inputs, results)
}

/// A row's title without its last word, which is what it expects: `tax in FR is 20`.
fn row_input(row: &Test) -> &str {
    row.id.rsplit_once(' ').map_or(&row.id, |(input, _)| input)
}

fn body(test: &Definition) -> Body {
    let tokens = test.tokens().into_iter().map(|token| token.text.to_owned());
    (test.item().is_inverted, tokens.collect())
}

fn shape(test: &Definition) -> Body {
    let tokens = rewrite::shape(&test.tokens())
        .into_iter()
        .map(str::to_owned);
    (test.item().is_inverted, tokens.collect())
}

/// Its body with only the names left in place.
fn names(test: &Definition) -> Body {
    let tokens = test.tokens().into_iter();
    let names = tokens.map(|token| if token.is_name { token.text } else { "" });
    (test.item().is_inverted, names.map(str::to_owned).collect())
}

/// The functions that it calls, other than those that assert.
fn calls(test: &Definition) -> BTreeSet<String> {
    let tokens = test.tokens();
    let called = tokens
        .windows(2)
        .filter(|pair| pair[0].is_name && pair[1].text == "(");
    called
        .map(|pair| pair[0].text)
        .filter(|name| !is_assertion(name))
        .map(str::to_owned)
        .collect()
}
