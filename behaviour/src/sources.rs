//! A project's source in one language, each file read and parsed once.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use shipmoor_lang::identifiers::{has_word, is_in_word};
use shipmoor_lang::paths::{file_name, stem};

use crate::language::Language;
use crate::module::Module;
use crate::project::{Project, Side};

type Memo<T> = RefCell<HashMap<(Side, String), Option<Rc<T>>>>;

pub(crate) struct Sources<'a> {
    pub(crate) project: Project<'a>,
    pub(crate) language: &'static dyn Language,
    texts: Memo<str>,
    modules: Memo<Module>,
    test_words: OnceCell<HashMap<String, usize>>,
    declaring: RefCell<HashMap<String, Vec<String>>>,
    /// Each file's import root and module name. Finding them reads every test, and each call asks.
    pub(crate) import_paths: RefCell<HashMap<String, (String, String)>>,
}

impl<'a> Sources<'a> {
    pub(crate) fn new(project: Project<'a>, language: &'static dyn Language) -> Self {
        Self {
            project,
            language,
            texts: Memo::default(),
            modules: Memo::default(),
            test_words: OnceCell::new(),
            declaring: RefCell::default(),
            import_paths: RefCell::default(),
        }
    }

    pub(crate) fn text(&self, side: Side, path: &str) -> Option<Rc<str>> {
        let mut texts = self.texts.borrow_mut();
        let entry = texts.entry((side, path.to_owned()));
        entry
            .or_insert_with(|| (self.project.read)(side, path).map(Rc::from))
            .clone()
    }

    pub(crate) fn module(&self, side: Side, path: &str) -> Option<Rc<Module>> {
        let mut modules = self.modules.borrow_mut();
        let entry = modules.entry((side, path.to_owned()));
        entry
            .or_insert_with(|| {
                let text = self.text(side, path)?;
                Module::parse(self.language, path, text).map(Rc::new)
            })
            .clone()
    }

    /// The product files at head that are in this language.
    pub(crate) fn product_paths(&self) -> impl Iterator<Item = &str> {
        self.in_language(&self.project.sources)
    }

    pub(crate) fn changed_paths(&self) -> impl Iterator<Item = &str> {
        self.in_language(&self.project.changed)
    }

    pub(crate) fn test_paths(&self) -> impl Iterator<Item = &str> {
        self.in_language(&self.project.tests)
    }

    /// The files at head that have tests which use any of `names`, those with the most first.
    pub(crate) fn tests_using(&self, names: &[&str]) -> Vec<&str> {
        let mut found = Vec::new();
        self.for_each_test(|path, tests| {
            let count = names.iter().filter(|name| has_word(tests, name)).count();
            if count > 0 {
                found.push((std::cmp::Reverse(count), path));
            }
        });
        found.sort_unstable();
        found.into_iter().map(|(_, path)| path).collect()
    }

    /// How often the tests at head use a name.
    pub(crate) fn uses_in_tests(&self, name: &str) -> usize {
        let counts = self.test_words.get_or_init(|| {
            let mut counts = HashMap::new();
            self.for_each_test(|_, tests| {
                for word in tests.split(|it| !is_in_word(it) && it != '$') {
                    match counts.get_mut(word) {
                        Some(count) => *count += 1,
                        None => drop(counts.insert(word.to_owned(), 1)),
                    }
                }
            });
            counts
        });
        counts.get(name).copied().unwrap_or_default()
    }

    pub(crate) fn is_called_in_tests(&self, name: &str) -> bool {
        let call = format!("{name}(");
        let mut is_called = false;
        self.for_each_test(|_, tests| is_called |= tests.contains(&call));
        is_called
    }

    /// Visits each file that has tests, with the part of its text that holds them.
    fn for_each_test<'s>(&'s self, mut visit: impl FnMut(&'s str, &str)) {
        for path in self.test_paths() {
            visit(path, &self.text(Side::Head, path).unwrap_or_default());
        }
        let Some(marker) = self.language.inline_test_marker() else {
            return;
        };
        for path in self.product_paths() {
            let text = self.text(Side::Head, path).unwrap_or_default();
            if let Some(start) = text.find(marker) {
                visit(path, &text[start..]);
            }
        }
    }

    /// The product files at head that may declare the type, or give it methods.
    pub(crate) fn files_declaring(&self, name: &str) -> Vec<String> {
        let find = || {
            let keywords = ["struct", "enum", "type", "interface", "impl", "for"];
            let forms = keywords.map(|keyword| format!("{keyword} {name}"));
            let paths = self.product_paths().filter(|path| {
                let text = self.text(Side::Head, path).unwrap_or_default();
                text.contains(name) && forms.iter().any(|form| has_word(&text, form))
            });
            paths.take(20).map(str::to_owned).collect()
        };
        let mut known = self.declaring.borrow_mut();
        known.entry(name.to_owned()).or_insert_with(find).clone()
    }

    /// The file of tests that is most likely about `name` in the file at `path`.
    pub(crate) fn nearest_test(&self, path: &str, name: &str) -> Option<&str> {
        let about = self.tests_using(&[name, stem(path)]);
        let shared = |test: &str| {
            let pairs = test.split('/').zip(path.split('/'));
            pairs.take_while(|(ours, theirs)| ours == theirs).count()
        };
        // Helpers can lie among the tests, and a runner may not collect what is named like them.
        let is_named_as_test = |test: &str| {
            let name = file_name(test);
            name.contains("test") || name.contains("spec")
        };
        self.test_paths().min_by_key(|test| {
            let rank = about.iter().position(|other| other == test);
            (
                !is_named_as_test(test),
                std::cmp::Reverse(shared(test)),
                rank.unwrap_or(usize::MAX),
            )
        })
    }

    fn in_language<'s>(&'s self, paths: &'s [String]) -> impl Iterator<Item = &'s str> {
        let paths = paths.iter().map(String::as_str);
        paths.filter(|path| self.language.owns(path))
    }
}
