//! What a change does to one suite's tests, read from the source alone.

use std::collections::HashMap;

use shipmoor_lang::edit::{self, FileEdit};
use shipmoor_lang::files::FileKind;
use shipmoor_lang::outline::{Example, Item, Outline};
use shipmoor_lang::paths::parent;
use shipmoor_runner::{Role, Selection, Suite, TestFilter};

use super::related_tests::RelatedTests;
use super::sources::{ChangedFile, Revision, Sources};

#[derive(Default)]
pub(crate) struct TestChanges {
    /// The test functions that the change adds or edits.
    pub(crate) written: Selection,
    /// The same, each with its file.
    pub(crate) written_items: Vec<(String, Item)>,
    /// Those, and every test whose helpers, data or settings it edits.
    pub(crate) affected: Selection,
    /// Base's tests that may no longer run as they did.
    pub(crate) base_tests: Selection,
    /// The examples in documentation that it adds or edits.
    pub(crate) new_examples: Selection,
    /// Base's examples that it edits or removes.
    pub(crate) old_examples: Selection,
    /// The changed files that hold tests, on either side.
    pub(crate) modules: Vec<String>,
    pub(crate) touches_product: bool,
    /// It edits code or settings that tests in other files use.
    pub(crate) touches_shared_code: bool,
    /// It edits something that could keep a test elsewhere from running.
    pub(crate) may_hide_tests: bool,
    /// It adds, moves or edits a data file of the tests.
    pub(crate) writes_data: bool,
    /// It takes a source file out of the build, together with its inline tests.
    pub(crate) loses_inline_tests: bool,
}

impl TestChanges {
    pub(crate) fn of(suite: &Suite, sources: &Sources) -> Self {
        let mut changes = Self::default();
        for file in &sources.changed {
            changes.add(suite, sources, file);
        }
        if suite.former.is_some() {
            changes.base_tests = Selection::everything();
            changes.touches_shared_code = true;
            changes.may_hide_tests = true;
        }
        // Base has nowhere to run a suite that has moved here. The old suite answers for its tests.
        let has_moved_in = |file: &ChangedFile| {
            suite.inside(&file.path).is_some() && suite.inside(&file.old_path).is_none()
        };
        let is_its_own = |path: &String| suite.inside(path).is_some();
        if sources.changed.iter().any(has_moved_in)
            && !sources.paths(Revision::Base).iter().any(is_its_own)
        {
            changes.base_tests = Selection::default();
            changes.may_hide_tests = false;
        }
        if !suite.selects() {
            // A new test file can switch the others off, and only base's tests alone show that.
            changes.base_tests = changes.base_tests.union(&changes.affected);
            for selection in [
                &mut changes.written,
                &mut changes.affected,
                &mut changes.base_tests,
            ] {
                if !selection.is_empty() {
                    *selection = Selection::everything();
                }
            }
        }
        changes
    }

    /// Where to look first for a test that fails without the change.
    pub(crate) fn first_candidates(&self) -> &Selection {
        if self.written.is_empty() {
            &self.affected
        } else {
            &self.written
        }
    }

    fn add(&mut self, suite: &Suite, sources: &Sources, file: &ChangedFile) {
        let outlines = sources.outlines(file);
        let edit = outlines.edit();
        let roles = [&file.old_path, &file.path].map(|path| suite.role(path));
        self.touches_product |= roles.contains(&Role::Product);
        self.may_hide_tests |= edit.may_hide_tests();
        if suite.reach(&file.path).is_none() && suite.reach(&file.old_path).is_none() {
            return;
        }
        if roles[1] == Role::Product {
            self.add_examples(suite, file, edit);
        } else if edit.patches_product_code() {
            self.base_tests = Selection::everything();
        }

        let is_parsed = edit.old.is_some() || edit.new.is_some();
        let holds_tests = tests(edit.old).chain(tests(edit.new)).next().is_some();
        if roles.contains(&Role::Module) && (holds_tests || !is_parsed || file.is_new) {
            self.add_module(file, edit, true);
            if !file.is_new {
                self.add_related_tests(suite, sources, file, edit);
            }
        } else if roles != [Role::Product; 2] {
            self.add_support(
                suite,
                sources,
                file,
                is_parsed || roles.contains(&Role::Settings),
            );
        } else if edit::has_inline_tests(&file.path) {
            if holds_tests || frame(edit.old, false) != frame(edit.new, false) {
                self.add_module(file, edit, false);
            }
            if edit.drops_a_module() {
                self.base_tests.extend([folder_of(&file.old_path)]);
                self.loses_inline_tests = true;
            }
        } else if edits_runner_settings(suite, sources, file) {
            self.base_tests = Selection::everything();
            self.touches_shared_code = true;
        }
    }

    fn add_module(&mut self, file: &ChangedFile, edit: FileEdit<'_>, is_test_file: bool) {
        self.modules.push(file.path.clone());
        if file.is_renamed() {
            self.modules.push(file.old_path.clone());
        }
        let old_tests = sources_by_name(edit.old);
        let new_tests = sources_by_name(edit.new);
        let differs =
            |item: &&Item| old_tests.get(&item.names[..]) != new_tests.get(&item.names[..]);
        for item in tests(edit.new).filter(differs) {
            self.written.extend([filter_for(&file.path, item)]);
            self.affected.extend([filter_for(&file.path, item)]);
            self.written_items.push((file.path.clone(), item.clone()));
        }
        for item in tests(edit.old).filter(differs) {
            self.base_tests.extend([filter_for(&file.old_path, item)]);
        }
        self.loses_inline_tests |=
            !is_test_file && !old_tests.is_empty() && (file.is_deleted || file.is_renamed());

        let is_unparsed = edit.old.is_none() && edit.new.is_none();
        let frame_differs =
            is_unparsed || frame(edit.old, is_test_file) != frame(edit.new, is_test_file);
        if frame_differs && !file.is_deleted {
            self.affected.extend([TestFilter::whole(&file.path)]);
        }
        if (frame_differs || file.is_renamed()) && !file.is_new {
            self.base_tests.extend([TestFilter::whole(&file.old_path)]);
        }
        if edit.frame_reaches_neighbours(is_test_file) {
            self.base_tests.extend([folder_of(&file.old_path)]);
            self.touches_shared_code = true;
        }
    }

    fn add_related_tests(
        &mut self,
        suite: &Suite,
        sources: &Sources,
        file: &ChangedFile,
        edit: FileEdit<'_>,
    ) {
        let related = RelatedTests {
            suite,
            sources,
            file,
            edit,
        };
        let borrowers = related.borrowers();
        self.touches_shared_code |= !borrowers.is_empty();
        self.base_tests
            .extend(borrowers.into_iter().map(TestFilter::whole));
        let overriding = related.overriding().into_iter();
        self.base_tests
            .extend(overriding.map(|item| filter_for(&file.old_path, item)));
    }

    fn add_examples(&mut self, suite: &Suite, file: &ChangedFile, edit: FileEdit<'_>) {
        let Some(new) = edit.new else { return };
        let filter = |example: &Example<'_>| suite.examples(&file.path, example.owner);
        let added = new.examples_unlike(edit.old);
        self.new_examples.extend(added.iter().filter_map(filter));
        // An example that leaves with its item, or its file, is not followed.
        if let Some(old) = edit.old.filter(|_| !file.is_renamed()) {
            let mut edited = old.examples_unlike(Some(new));
            edited.retain(|example| example.has_counterpart);
            self.old_examples.extend(edited.iter().filter_map(filter));
        }
    }

    fn add_support(&mut self, suite: &Suite, sources: &Sources, file: &ChangedFile, is_code: bool) {
        // A snapshot that is named after no test file may be any test's.
        let reach = |revision, path: &str| {
            let filter = suite.reach(path)?;
            let is_misnamed = path.ends_with(".snap")
                && !filter.path.is_empty()
                && !sources.contains(revision, &filter.path);
            Some(if is_misnamed && !file.is_deleted {
                TestFilter::whole("")
            } else {
                filter
            })
        };
        self.affected.extend(reach(Revision::Head, &file.path));
        if !file.is_new || suite.role(&file.path) == Role::Settings {
            self.base_tests
                .extend(reach(Revision::Base, &file.old_path));
            self.touches_shared_code |= is_code;
        }
        self.writes_data |= !is_code && !file.is_deleted;
    }
}

/// What selects one test function.
pub(crate) fn filter_for(path: &str, item: &Item) -> TestFilter {
    if item.has_dynamic_name {
        TestFilter::whole(path)
    } else {
        TestFilter::function(path, item.name())
    }
}

/// Whether a file of this name can have a section for a test runner.
pub(crate) fn may_hold_runner_settings(path: &str) -> bool {
    FileKind::of(path) == Some(FileKind::Manifest)
        || path.ends_with(".ini")
        || path.ends_with(".toml")
}

fn edits_runner_settings(suite: &Suite, sources: &Sources, file: &ChangedFile) -> bool {
    if file.is_deleted || !may_hold_runner_settings(&file.path) {
        return false;
    }
    let [old, new] = sources.texts(file);
    suite.with_settings_of(&file.path, &new, &old).is_some()
}

fn folder_of(path: &str) -> TestFilter {
    TestFilter::whole(parent(path))
}

fn tests(outline: Option<&Outline>) -> impl Iterator<Item = &Item> {
    outline.into_iter().flat_map(Outline::tests)
}

/// Each name's definitions, in order, so that a second one that shadows the first is an edit.
fn sources_by_name(outline: Option<&Outline>) -> HashMap<&[String], Vec<&str>> {
    let mut sources: HashMap<_, Vec<_>> = HashMap::new();
    let Some(outline) = outline else {
        return sources;
    };
    for item in outline.tests() {
        let definitions = sources.entry(&item.names[..]).or_default();
        definitions.push(outline.source(item));
    }
    sources
}

fn frame(outline: Option<&Outline>, is_test_file: bool) -> Vec<&str> {
    outline.map_or(Vec::new(), |outline| outline.frame(is_test_file))
}
