//! What a change does to one suite's tests, read from the source alone.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::git::FileChange;
use shipmoor_lang::outline::{Example, Item, Outline};
use shipmoor_lang::syntax::Language;
use shipmoor_runner::diagnosis::pattern;
use shipmoor_runner::{Role, Selection, Suite, TestFilter};

use super::sources::Sources;
use super::trees;

#[derive(Default)]
pub(super) struct Survey {
    /// The test functions that the change adds or edits.
    pub(super) fresh: Selection,
    pub(super) fresh_items: Vec<(String, Item)>,
    /// Those, and every test whose helpers, data or settings it edits.
    pub(super) affected: Selection,
    /// Base's tests that may no longer run as they did.
    pub(super) inherited: Selection,
    /// The examples in documentation that it adds or edits, and base's that it edits or removes.
    pub(super) new_examples: Selection,
    pub(super) old_examples: Selection,
    /// The changed files that hold tests, on either side.
    pub(super) modules: Vec<String>,
    pub(super) touches_product: bool,
    /// It edits code or settings that tests in other files use.
    pub(super) touches_shared_code: bool,
    /// It edits something that could keep a test elsewhere from running.
    pub(super) may_hide_tests: bool,
    /// It adds, moves or edits a data file of the tests.
    pub(super) writes_data: bool,
    /// It deletes a source file together with its inline tests.
    pub(super) loses_inline_tests: bool,
}

impl Survey {
    pub(super) fn of(change: &Change, suite: &Suite, sources: &Sources) -> Result<Self> {
        let mut survey = Self::default();
        for file in &change.files {
            let old = file
                .old
                .map(|_| sources.outline(change.base_tree, file.old_path()))
                .transpose()?
                .flatten();
            let new = file
                .new
                .map(|_| sources.outline(change.head_tree, &file.path))
                .transpose()?
                .flatten();
            let holds_tests = old
                .iter()
                .chain(&new)
                .any(|outline| outline.tests().next().is_some());
            let is_parsed = old.is_some() || new.is_some();
            let roles = [file.old_path(), &file.path].map(|path| suite.role(path));
            survey.touches_product |= roles.contains(&Role::Product);
            survey.may_hide_tests |= may_hide_tests(&file.path, old.as_deref(), new.as_deref());
            if suite.reach(&file.path).is_none() && suite.reach(file.old_path()).is_none() {
                // Data in a shared folder is this suite's too, as far as anyone can tell.
                continue;
            }
            if let Some(new) = &new {
                if roles[1] == Role::Product {
                    survey.add_examples(suite, file, old.as_deref(), new);
                } else if file.path.ends_with(".py") && patches_an_import(old.as_deref(), new) {
                    survey.inherited = Selection::everything();
                }
            }
            if roles.contains(&Role::Module) && (holds_tests || !is_parsed || file.old.is_none()) {
                survey.add_module(file, old.as_deref(), new.as_deref(), true);
            } else if roles != [Role::Product; 2] {
                survey.add_support(suite, file, is_parsed || roles.contains(&Role::Settings));
            } else if Language::of_path(&file.path) == Some(Language::Rust) {
                survey.add_module(file, old.as_deref(), new.as_deref(), false);
                if old
                    .as_deref()
                    .zip(new.as_deref())
                    .is_some_and(|(old, new)| drops_a_module(old, new))
                {
                    survey
                        .inherited
                        .extend([TestFilter::whole(folder_of(file.old_path()))]);
                    survey.loses_inline_tests = true;
                }
            } else if trees::with_settings(&change.repo, &[suite], &file.path, file.new, file.old)?
                .is_some()
            {
                survey.inherited = Selection::everything();
                survey.touches_shared_code = true;
            }
        }
        if !suite.selects() {
            for selection in [
                &mut survey.fresh,
                &mut survey.affected,
                &mut survey.inherited,
            ] {
                selection.extend((!selection.is_empty()).then(|| TestFilter::whole("")));
            }
        }
        Ok(survey)
    }

    /// Where to look for a witness first.
    pub(super) fn first_candidates(&self) -> &Selection {
        if self.fresh.is_empty() {
            &self.affected
        } else {
            &self.fresh
        }
    }

    fn add_module(
        &mut self,
        file: &FileChange,
        old: Option<&Outline>,
        new: Option<&Outline>,
        is_test_file: bool,
    ) {
        let (old_tests, new_tests) = (by_name(old), by_name(new));
        if !is_test_file
            && old_tests.is_empty()
            && new_tests.is_empty()
            && frame(old, false) == frame(new, false)
        {
            return;
        }
        self.modules.extend(
            [file.path.clone()]
                .into_iter()
                .chain(file.renamed_from.clone()),
        );
        for item in new.iter().flat_map(|outline| outline.tests()) {
            if old_tests.get(item.names.as_slice()) != new_tests.get(item.names.as_slice()) {
                self.fresh.extend([pick(&file.path, item)]);
                self.affected.extend([pick(&file.path, item)]);
                self.fresh_items.push((file.path.clone(), item.clone()));
            }
        }
        let edited = old
            .iter()
            .flat_map(|outline| outline.tests())
            .filter(|item| {
                old_tests.get(item.names.as_slice()) != new_tests.get(item.names.as_slice())
            });
        self.inherited
            .extend(edited.map(|item| pick(file.old_path(), item)));
        self.loses_inline_tests |= !is_test_file
            && !old_tests.is_empty()
            && (file.new.is_none() || file.renamed_from.is_some());

        let (old_frame, new_frame) = (frame(old, is_test_file), frame(new, is_test_file));
        let is_opaque = old.is_none() && new.is_none();
        if old_frame != new_frame || is_opaque {
            self.affected
                .extend(file.new.map(|_| TestFilter::whole(&file.path)));
        }
        if old_frame != new_frame || is_opaque || file.renamed_from.is_some() {
            self.inherited
                .extend(file.old.map(|_| TestFilter::whole(file.old_path())));
        }
        let is_new = |line: &&&str| !old_frame.contains(line);
        let is_gone = |line: &&&str| !new_frame.contains(line);
        let reaches_neighbours = match Language::of_path(&file.path) {
            // The test files of a Go package are one program.
            Some(Language::Go) => {
                file.new.is_some()
                    && old_frame
                        .iter()
                        .any(|line| is_gone(&line) && !line.ends_with('"'))
                    || new_frame.iter().filter(is_new).any(|line| {
                        line.starts_with("func TestMain") || line.starts_with("func init")
                    })
            }
            // `mod tests;` brings in another file.
            Some(Language::Rust) => {
                let is_gate = |line: &&str| line.contains("cfg") || line.contains("mod ");
                old_frame
                    .iter()
                    .any(|line| line.contains("mod ") && line.ends_with(';'))
                    && (old_frame.iter().filter(is_gone).any(is_gate)
                        || new_frame
                            .iter()
                            .filter(is_new)
                            .any(|line| line.contains("cfg")))
            }
            _ => false,
        };
        if reaches_neighbours {
            self.inherited
                .extend([TestFilter::whole(folder_of(file.old_path()))]);
            self.touches_shared_code = true;
        }
    }

    fn add_examples(
        &mut self,
        suite: &Suite,
        file: &FileChange,
        old: Option<&Outline>,
        new: &Outline,
    ) {
        let pick = |example: &Example<'_>| suite.examples(&file.path, example.owner);
        self.new_examples
            .extend(new.examples_unlike(old).iter().filter_map(pick));
        // An example that leaves with its item, or its file, is not followed.
        let olds = old
            .filter(|_| file.renamed_from.is_none())
            .map(|old| old.examples_unlike(Some(new)));
        self.old_examples.extend(
            olds.iter()
                .flatten()
                .filter(|example| example.has_counterpart)
                .filter_map(pick),
        );
    }

    fn add_support(&mut self, suite: &Suite, file: &FileChange, is_code: bool) {
        self.affected.extend(suite.reach(&file.path));
        if file.old.is_some() || suite.role(&file.path) == Role::Settings {
            self.inherited.extend(suite.reach(file.old_path()));
            self.touches_shared_code |= is_code;
        }
        self.writes_data |= !is_code && file.new.is_some();
    }
}

pub(super) fn is_prose(path: &str) -> bool {
    [".md", ".rst", ".txt"]
        .iter()
        .any(|ending| path.ends_with(ending))
}

/// Rust's tests are fixed when they are built, and asking base about them costs a build, so only gates count there.
fn may_hide_tests(path: &str, old: Option<&Outline>, new: Option<&Outline>) -> bool {
    fn gates(outline: Option<&Outline>) -> Vec<&str> {
        outline
            .into_iter()
            .flat_map(Outline::product_lines)
            .filter(|line| line.contains("cfg"))
            .collect()
    }
    if path.ends_with(".rs") && !path.ends_with("build.rs") {
        gates(old) != gates(new)
    } else {
        !is_prose(path)
    }
}

/// Whether a new line of Python replaces a part of a module for good. The whole suite shares one process, so that
/// can make an old test pass on broken code.
fn patches_an_import(old: Option<&Outline>, new: &Outline) -> bool {
    static PATCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^\s*(?:(\w+)(?:\.\w+)+(?:\[.*\])?\s*=[^=]|setattr\(\s*(\w+)|.*\b(patch)\b.*\.start\(\))",
        )
    });
    let known: HashSet<_> = old.into_iter().flat_map(Outline::product_lines).collect();
    let imports = new
        .product_lines()
        .map(str::trim)
        .filter(|line| line.starts_with("import ") || line.starts_with("from "));
    let imported: HashSet<_> = imports
        .flat_map(|line| line.split([' ', ',', '.', '(', ')']))
        .chain(["patch"])
        .collect();
    let patches = new
        .product_lines()
        .filter(|line| !known.contains(line))
        .filter_map(|line| PATCH.captures(line));
    patches
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .any(|name| imported.contains(name.as_str()))
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Whether a Rust file's `mod x;` is gone or has a new attribute, which can take `x`'s tests out of the build.
fn drops_a_module(old: &Outline, new: &Outline) -> bool {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"((?:#\[(?:cfg|path)[^\n]*?\]\s*)*)(?:pub(?:\([^)]*\))?\s+)?\bmod\s+(\w+);")
    });
    let declarations = |outline: &Outline| -> HashSet<_> {
        let found = outline
            .product_text()
            .flat_map(|text| DECLARATION.captures_iter(text));
        found
            .map(|found| (found[1].trim().to_owned(), found[2].to_owned()))
            .collect()
    };
    !declarations(old).is_subset(&declarations(new))
}

pub(super) fn pick(path: &str, item: &Item) -> TestFilter {
    if item.has_dynamic_name {
        TestFilter::whole(path)
    } else {
        TestFilter::function(path, item.name())
    }
}

/// Each name's definitions, in order, so that a second one that shadows the first counts as an edit.
fn by_name(outline: Option<&Outline>) -> HashMap<&[String], Vec<&str>> {
    let mut sources: HashMap<_, Vec<_>> = HashMap::new();
    for (outline, item) in outline
        .into_iter()
        .flat_map(|outline| outline.tests().map(move |item| (outline, item)))
    {
        sources
            .entry(item.names.as_slice())
            .or_default()
            .push(outline.source(item));
    }
    sources
}

fn frame(outline: Option<&Outline>, is_test_file: bool) -> Vec<&str> {
    outline
        .map(|outline| outline.frame(is_test_file))
        .unwrap_or_default()
}
