//! The product code that a task asks to write tests for.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::outline::{Item, Kind};
use shipmoor_lang::paths::{file_name, stem};
use shipmoor_runner::{Role, Suite};

use super::instrumented::{InstrumentedChange, is_examined};
use super::sources::{Revision, Sources};
use crate::intent::{code_names, test_work};

/// A name that more files than this define says too little.
const MOST_FILES: usize = 10;

#[derive(Default)]
pub(crate) struct TestedCode {
    /// What the task calls it. `None` where it names no code, and the tests' own calls stand in.
    pub(crate) name: Option<String>,
    pub(crate) code: InstrumentedChange,
}

impl TestedCode {
    /// `tests` is the source of the new tests.
    pub(crate) fn of(suite: &Suite, sources: &Sources, task: &str, tests: &str) -> Self {
        let names = test_work::tested_names(task);
        let own_names = Vec::from_iter(names.iter().map(|it| code_names::last_part(it)));
        let is_its_file = |path: &str| {
            let is_it = |name: &String| [stem(path), file_name(path)].contains(&name.as_str());
            names.iter().any(is_it)
        };
        let by_the_task = function_lines(
            suite,
            sources,
            |path, text| is_its_file(path) || own_names.iter().any(|it| has_word(text, it)),
            |path, item| {
                is_its_file(path) || item.names.iter().any(|it| own_names.contains(&it.as_str()))
            },
        );
        if !by_the_task.is_empty() {
            return Self::new(sources, names.first().cloned(), &by_the_task);
        }
        let mut called = BTreeSet::from_iter(identifiers(tests));
        called.retain(|name| tests.contains(&format!("{name}(")));
        let by_the_tests = function_lines(
            suite,
            sources,
            |_, text| identifiers(text).any(|it| called.contains(it)),
            |_, item| called.contains(item.name()),
        );
        Self::new(sources, None, &by_the_tests)
    }

    fn new(
        sources: &Sources,
        name: Option<String>,
        lines: &BTreeMap<String, BTreeSet<usize>>,
    ) -> Self {
        if lines.len() > MOST_FILES {
            return Self::default();
        }
        let code = InstrumentedChange::of_lines(sources, lines);
        Self { name, code }
    }
}

/// By file, the lines of the product's functions that `is_meant`. `may_have_one` spares a parse.
fn function_lines(
    suite: &Suite,
    sources: &Sources,
    may_have_one: impl Fn(&str, &str) -> bool,
    is_meant: impl Fn(&str, &Item) -> bool,
) -> BTreeMap<String, BTreeSet<usize>> {
    let lines_in = |path: &String| {
        let text = sources.text(Revision::Head, path)?;
        may_have_one(path, &text).then_some(())?;
        let outline = sources.outline(Revision::Head, path)?;
        let functions = outline
            .items()
            .iter()
            .filter(|it| it.kind == Kind::Function);
        let meant = functions.filter(|it| !outline.is_test_only(it) && is_meant(path, it));
        let lines = BTreeSet::from_iter(meant.flat_map(|it| it.lines.clone()));
        (!lines.is_empty()).then(|| (path.clone(), lines))
    };
    let product = sources.product_sources();
    let own = product.filter(|it| suite.role(it) == Role::Product && is_examined(suite, it));
    own.filter_map(lines_in).take(MOST_FILES + 1).collect()
}
