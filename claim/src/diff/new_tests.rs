//! The tests that a change adds, as their source shows them. A runner may pass over any of them.

use std::collections::HashSet;

use shipmoor_lang::outline::Item;
use shipmoor_lang::syntax::Language;
use shipmoor_lang::unfinished;
use shipmoor_runner::{Role, Suite};

use super::sources::{Revision, Sources};

#[derive(Clone, Debug)]
pub(crate) struct NewTest {
    pub(crate) path: String,
    pub(crate) is_in_a_new_file: bool,
    /// The class or the `describe` that it is in.
    pub(crate) group: Option<String>,
    /// `None` if it is made at run time.
    pub(crate) name: Option<String>,
    /// It is marked to be skipped on every machine.
    pub(crate) is_turned_off: bool,
}

pub(crate) fn find(suite: &Suite, sources: &Sources) -> Vec<NewTest> {
    let mut tests = Vec::new();
    if !suite.selects() {
        return tests;
    }
    let names_in = |revision, path: &str| -> HashSet<String> {
        let outline = sources.outline(revision, path);
        let tests = outline.iter().flat_map(|outline| outline.tests());
        tests.map(|it| it.name().to_owned()).collect()
    };
    // One that leaves a file may have moved to any other.
    let mut moved = HashSet::new();
    for file in &sources.changed {
        let kept = names_in(Revision::Head, &file.path);
        moved.extend(&names_in(Revision::Base, &file.old_path) - &kept);
    }
    for file in sources.changed.iter().filter(|it| suite.can_run(&it.path)) {
        let Some(outline) = sources.outline(Revision::Head, &file.path) else {
            continue;
        };
        let holds_tests = match suite.role(&file.path) {
            Role::Module => true,
            // Only an annotation tells a test in a misnamed file from a helper.
            Role::Support => Language::of_path(&file.path) == Some(Language::Java),
            _ => false,
        };
        let old = names_in(Revision::Base, &file.old_path);
        let is_new = |item: &&Item| !old.contains(item.name()) && !moved.contains(item.name());
        for item in outline.tests().filter(is_new) {
            let is_turned_off = unfinished::is_turned_off(outline.source(item));
            // Go only compiles an example that gives no output.
            let is_an_example = item.name().starts_with("Example");
            if (holds_tests || is_turned_off) && !is_an_example {
                tests.push(NewTest {
                    path: file.path.clone(),
                    is_in_a_new_file: file.is_new,
                    group: item.names.iter().nth_back(1).cloned(),
                    name: (!item.has_dynamic_name).then(|| item.name().to_owned()),
                    is_turned_off,
                });
            }
        }
    }
    tests
}
