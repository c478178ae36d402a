//! Runs the nearest tests at head, and keeps the calls that they make.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::paths::stem;

use crate::module::Module;
use crate::project::{Purpose, Run, Runner, Side};
use crate::sources::Sources;
use crate::syntax::with_insertions;
use crate::targets::Targets;
use crate::types::Function;
use crate::value::{Call, Value};

#[derive(Default)]
pub(crate) struct Recording {
    /// The targets, and the functions that make their inputs in Go and Rust.
    pub(crate) functions: Vec<(Function, Vec<Call>)>,
}

impl Recording {
    pub(crate) fn make<E>(
        sources: &Sources<'_>,
        targets: &Targets,
        run: Runner<'_, E>,
    ) -> Result<Self, E> {
        let mut functions: Vec<_> = targets.all.iter().map(|it| it.head.clone()).collect();
        let mut tests = nearest_tests(sources, &functions);
        for target in &targets.all {
            let types = target.head.parameters.iter().chain([&target.head.receiver]);
            for maker in types.flat_map(|declared| declared.makers()) {
                if !functions.iter().any(|function| function.is(maker)) {
                    functions.push(maker.clone());
                }
            }
        }
        tests.truncate(sources.project.limits.test_files);
        if tests.is_empty() {
            return Ok(Self::default());
        }
        let outputs = run(vec![Run {
            purpose: Purpose::Record,
            side: Side::Head,
            files: sources.language.recorder(sources, &functions),
            tests: tests.iter().map(|it| ((*it).to_owned(), None)).collect(),
        }])?;
        let mut functions: Vec<_> = functions.into_iter().map(|it| (it, Vec::new())).collect();
        let lines = outputs.iter().flat_map(|it| &it.lines);
        for (index, call) in lines.filter_map(|it| sources.language.recorded_call(it)) {
            if let Some((_, calls)) = functions.get_mut(index) {
                calls.push(call);
            }
        }
        Ok(Self { functions })
    }

    pub(crate) fn calls_of(&self, function: &Function) -> &[Call] {
        let found = self.functions.iter().find(|(it, _)| it.is(function));
        found.map_or(&[], |(_, calls)| calls)
    }

    /// The objects on which the tests called any method of this one's class.
    pub(crate) fn objects_for(&self, method: &Function) -> Vec<Value> {
        let is_sibling = |other: &Function| {
            other.module.path == method.module.path
                && other.definition.owner() == method.definition.owner()
        };
        let siblings = self.functions.iter().filter(|(it, _)| is_sibling(it));
        let calls = siblings.flat_map(|(_, calls)| calls);
        let objects = calls.filter_map(|call| call.receiver.as_ref());
        objects.filter(|it| it.is_whole()).cloned().collect()
    }
}

/// The files that name the functions, their classes or their files; failing that, all.
fn nearest_tests<'s>(sources: &'s Sources<'_>, functions: &[Function]) -> Vec<&'s str> {
    let mut names = BTreeSet::new();
    for function in functions {
        names.insert(function.definition.called_as());
        names.extend(function.definition.owner().last().map(String::as_str));
        names.insert(stem(&function.module.path));
    }
    let tests = sources.tests_using(&Vec::from_iter(names));
    if tests.is_empty() {
        return sources.test_paths().collect();
    }
    tests
}

/// Each file of `functions`, with a statement at the start of each one's body.
pub(crate) fn with_first_statements(
    functions: &[Function],
    statement: impl Fn(usize, &Function) -> String,
) -> Vec<(&Module, String)> {
    let mut files: BTreeMap<_, (&Module, Vec<_>)> = BTreeMap::new();
    for (id, function) in functions.iter().enumerate() {
        let module = &*function.module;
        let (_, insertions) = files.entry(&module.path).or_insert((module, Vec::new()));
        let body = &function.definition.body;
        if !body.is_empty() {
            insertions.push((body.start + 1, statement(id, function)));
        }
    }
    let files = files.into_values();
    files
        .map(|(module, insertions)| (module, with_insertions(&module.text, insertions)))
        .collect()
}
