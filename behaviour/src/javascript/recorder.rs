//! Adds the calls that record to a JavaScript or TypeScript file.

use std::collections::{BTreeMap, BTreeSet};

use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::paths::stem;

use super::{exported, runtime_loader};
use crate::module::{Kind, Module};
use crate::project::Side;
use crate::sources::Sources;
use crate::syntax::with_insertions;
use crate::types::Function;
use crate::value::to_json;

/// How many other files are watched for the objects that they make.
const MOST_NEIGHBOURS: usize = 20;

pub(super) fn files(sources: &Sources<'_>, functions: &[Function]) -> BTreeMap<String, String> {
    let mut paths: BTreeSet<_> = functions.iter().map(|it| it.module.path.as_str()).collect();
    let names: Vec<_> = functions
        .iter()
        .map(|it| it.definition.called_as())
        .collect();
    let tests = sources.tests_using(&names);
    let tests: Vec<_> = tests
        .iter()
        .filter_map(|it| sources.text(Side::Head, it))
        .collect();
    // The classes that those tests use, whose objects may be the arguments.
    let neighbours = sources.product_paths().filter(|path| {
        tests.iter().any(|test| has_word(test, stem(path)))
            && sources
                .text(Side::Head, path)
                .is_some_and(|it| has_word(&it, "class"))
    });
    for path in neighbours.take(MOST_NEIGHBOURS) {
        paths.insert(path);
    }
    let modules = paths
        .into_iter()
        .filter_map(|it| sources.module(Side::Head, it));
    modules
        .map(|it| (it.path.clone(), recording(&it, functions)))
        .collect()
}

fn recording(module: &Module, functions: &[Function]) -> String {
    let mut insertions = Vec::new();
    let mut classes: BTreeMap<&str, (BTreeMap<&str, usize>, bool)> = BTreeMap::new();
    for definition in &module.definitions {
        let id = (functions.iter()).position(|it| std::rc::Rc::ptr_eq(&it.definition, definition));
        let body = &definition.body;
        let is_block = module.text[body.clone()].starts_with('{');
        match (definition.kind, id) {
            (Kind::Value, None) => {}
            (Kind::Method | Kind::Getter, _) => {
                let (ids, _) = classes.entry(&definition.names[0]).or_default();
                ids.extend(id.map(|id| (definition.name(), id)));
            }
            (_, Some(id)) if is_block => {
                insertions.push((
                    body.start + 1,
                    format!("__shipmoor().called({id}, arguments);"),
                ));
            }
            (_, Some(id)) => {
                insertions.push((body.start, format!("__shipmoor().wrap({id}, ")));
                insertions.push((body.end, ")".to_owned()));
            }
            (_, None) => {}
        }
        if definition.kind == Kind::Constructor && is_block {
            insertions.push((
                body.end - 1,
                ";__shipmoor().made(this, arguments);".to_owned(),
            ));
            classes.entry(&definition.names[0]).or_default().1 = true;
        }
    }
    let mut text = with_insertions(&module.text, insertions);
    for (class, (ids, has_constructor)) in classes {
        let Some(symbol) = exported(module, class) else {
            continue;
        };
        // `module.exports = class A {}` binds no name.
        let bound = match symbol.export.as_str() {
            "default" => "module.exports".to_owned(),
            export => format!("module.exports.{export}"),
        };
        text += &format!(
            "\n;try {{ __shipmoor().watch(typeof {class} === 'function' ? {class} : \
             eval({}), {}, {}, {has_constructor}) }} catch {{}}",
            to_json(&bound),
            to_json(&symbol),
            to_json(&ids),
        );
    }
    let header = if text.starts_with("#!") {
        ""
    } else {
        "// @ts-nocheck\n"
    };
    format!(
        "{header}{}\n{}",
        text.trim_start_matches('\u{feff}'),
        runtime_loader()
    )
}
