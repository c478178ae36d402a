//! The way between test classes and their files. Build tools name only classes, and a selection
//! names only files.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files;
use shipmoor_lang::identifiers::identifiers;
use shipmoor_lang::patterns::pattern;

use super::class_of;
use crate::session::Session;
use crate::{Role, Selection, Test};

/// The classes in a suite's test sources.
#[derive(Default)]
pub(crate) struct TestClasses {
    sources: Vec<Source>,
    /// For the simple name of each top-level class, the indexes of its sources.
    by_name: HashMap<String, Vec<usize>>,
}

struct Source {
    path: String,
    /// With a dot at its end, unless it is the default package.
    package: String,
    classes: BTreeSet<String>,
    /// The words after `extends` and `implements`, in any class of the file.
    parents: BTreeSet<String>,
    /// The line of each method that returns nothing, as tests do.
    methods: HashMap<String, usize>,
}

/// A top-level class to run, with the classes nested in it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClassFilter {
    pub(crate) class: String,
    /// Empty for all of them.
    pub(crate) methods: Vec<String>,
}

impl TestClasses {
    pub(crate) fn of(session: &Session<'_>) -> Self {
        let mut classes = Self::default();
        for path in session.paths() {
            let is_test_source = class_of(path).is_some()
                && session.suite.inside(path).is_some()
                && session.suite.role(path) != Role::Product
                && !path.contains("/resources/");
            if is_test_source {
                classes.add(path, &session.read(path));
            }
        }
        classes
    }

    fn add(&mut self, path: &str, text: &str) {
        let source = Source::read(path, text);
        for class in &source.classes {
            let indexes = self.by_name.entry(class.clone()).or_default();
            indexes.push(self.sources.len());
        }
        self.sources.push(source);
    }

    /// The classes to run for `selection`. A test also runs in each class that inherits it.
    pub(crate) fn filters(&self, selection: &Selection) -> BTreeSet<ClassFilter> {
        let mut filters = BTreeSet::new();
        for source in self.sources.iter().filter(|it| selection.reaches(&it.path)) {
            let names = selection.functions(|path| files::is_within(&source.path, path));
            // Kotlin's names may hold anything, and the tools' patterns may not.
            let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
            let methods: Vec<_> = names
                .filter(|names| names.iter().all(is_plain))
                .into_iter()
                .flatten()
                .map(str::to_owned)
                .collect();
            for heir in self.with_heirs(source) {
                filters.extend(heir.classes.iter().map(|class| ClassFilter {
                    class: format!("{}{class}", heir.package),
                    methods: methods.clone(),
                }));
            }
        }
        filters
    }

    /// The files of the classes to run for `selection`.
    pub(crate) fn files(&self, selection: &Selection) -> BTreeSet<&str> {
        let selected = self.sources.iter().filter(|it| selection.reaches(&it.path));
        let sources = selected.flat_map(|source| self.with_heirs(source));
        sources.map(|source| source.path.as_str()).collect()
    }

    /// The test that a tool reports as `name` in `class`, from the module in the folder `module`.
    /// `name` is the method's, and may go on with parameters and a row, as in `adds(int)[2]`.
    pub(crate) fn test(&self, module: &str, class: &str, name: &str) -> Test {
        let simple = class.rsplit('.').next().unwrap_or(class);
        let mut names: Vec<_> = simple.split('$').map(str::to_owned).collect();
        let source = self.find(module, &class[..class.len() - simple.len()], &names[0]);
        let file = source.map(|it| it.path.clone()).unwrap_or_default();
        // The class was skipped whole, or could not be set up.
        if ["", class, "initializationError", "classMethod"].contains(&name) {
            return Test {
                file,
                id: class.to_owned(),
                ..Test::default()
            };
        }
        let method = name.split(['(', '[', '{']).next().unwrap_or(name).trim();
        let row = name.find('[').map_or("", |start| &name[start..]);
        names.push(method.to_owned());
        let definition = source.and_then(|source| {
            let mut ancestors = self.with_ancestors(source).into_iter();
            ancestors.find_map(|it| Some((it.path.clone(), *it.methods.get(method)?)))
        });
        // In its own file the names find it, and better: nested classes may share a method's name.
        let inherited_from = definition.filter(|(path, _)| *path != file);
        Test {
            file,
            id: format!("{class}#{method}{row}"),
            names,
            source: inherited_from,
        }
    }

    /// Whether a top-level or nested class of this name is among the sources.
    pub(crate) fn has(&self, class: &str) -> bool {
        let outer = class.split('$').next().unwrap_or(class);
        self.by_name
            .contains_key(outer.rsplit('.').next().unwrap_or(outer))
    }

    /// Two modules may each have a class of one name.
    fn find(&self, module: &str, package: &str, class: &str) -> Option<&Source> {
        self.named(class)
            .filter(|source| source.package == package)
            .min_by_key(|source| (!files::is_within(&source.path, module), source.path.len()))
    }

    fn named(&self, class: &str) -> impl Iterator<Item = &Source> {
        let indexes = self.by_name.get(class).into_iter().flatten();
        indexes.map(|index| &self.sources[*index])
    }

    fn with_ancestors<'a>(&'a self, source: &'a Source) -> Vec<&'a Source> {
        closure(source, |child| {
            let parents = child.parents.iter().flat_map(|name| self.named(name));
            // Of namesakes in several modules, the nearest comes first.
            let shared = |it: &Source| {
                it.path
                    .bytes()
                    .zip(child.path.bytes())
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            let mut parents: Vec<_> = parents.collect();
            parents.sort_by_key(|it| std::cmp::Reverse(shared(it)));
            parents
        })
    }

    fn with_heirs<'a>(&'a self, source: &'a Source) -> Vec<&'a Source> {
        closure(source, |parent| {
            let is_child = |it: &&Source| !it.parents.is_disjoint(&parent.classes);
            self.sources.iter().filter(is_child).collect()
        })
    }
}

/// `start`, and all that `neighbours` leads to from there, nearest first.
fn closure<'a>(
    start: &'a Source,
    neighbours: impl Fn(&'a Source) -> Vec<&'a Source>,
) -> Vec<&'a Source> {
    let mut found = vec![start];
    let mut seen = BTreeSet::from([&start.path]);
    let mut next = 0;
    while let Some(source) = found.get(next) {
        let more = neighbours(source);
        found.extend(more.into_iter().filter(|it| seen.insert(&it.path)));
        next += 1;
    }
    found
}

impl Source {
    /// Patterns serve here, and not the grammar, since tests may also be Kotlin, Groovy or Scala.
    fn read(path: &str, text: &str) -> Self {
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*package\s+([\w.]+)"));
        static CLASS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?m)^([ \t]*)(?:[@\w]+ +)*(?:class|interface) +(\w+)([^{;]*)")
        });
        static METHOD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:void|fun) +(\w+) *\("));

        let package = PACKAGE.captures(text).map(|it| format!("{}.", &it[1]));
        let mut source = Self {
            path: path.to_owned(),
            package: package.unwrap_or_default(),
            classes: class_of(path).map(str::to_owned).into_iter().collect(),
            parents: BTreeSet::new(),
            methods: HashMap::new(),
        };
        for found in CLASS.captures_iter(text) {
            let (_, [indent, name, header]) = found.extract();
            if indent.is_empty() {
                source.classes.insert(name.to_owned());
            }
            let words = identifiers(header);
            let types = words.filter(|word| word.starts_with(char::is_uppercase));
            source.parents.extend(types.map(str::to_owned));
        }
        for (index, line) in text.lines().enumerate() {
            for found in METHOD.captures_iter(line) {
                source.methods.insert(found[1].to_owned(), index + 1);
            }
        }
        source
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TestFilter;

    const CONTRACT: &str = "api/src/test/java/shop/StoreTest.java";
    const DISK: &str = "disk/src/test/java/shop/DiskTest.java";
    const OTHER_DISK: &str = "old/src/test/java/shop/DiskTest.java";

    fn classes() -> TestClasses {
        let mut classes = TestClasses::default();
        let contract = "package shop;\nabstract class StoreTest {\n  @Test void keeps() {}\n}";
        classes.add(CONTRACT, contract);
        classes.add(
            DISK,
            "package shop;\nclass DiskTest\n  extends StoreTest {}",
        );
        classes.add(
            OTHER_DISK,
            "package shop;\nclass DiskTest {}\nclass SpareTest {}",
        );
        classes
    }

    #[test]
    fn a_result_finds_its_file_and_its_definition() {
        let inherited = classes().test("disk", "shop.DiskTest", "keeps(int, String)[2]");
        let expected = Test {
            file: DISK.into(),
            id: "shop.DiskTest#keeps[2]".into(),
            names: vec!["DiskTest".into(), "keeps".into()],
            source: Some((CONTRACT.into(), 3)),
        };
        assert_eq!(inherited, expected);

        let nested = classes().test("old", "shop.DiskTest$Full", "refuses()");
        assert_eq!(nested.file, OTHER_DISK);
        assert_eq!(nested.names, ["DiskTest", "Full", "refuses"]);
        assert_eq!(classes().test("", "shop.SpareTest", "a").file, OTHER_DISK);
        assert!(classes().test("", "shop.SpareTest", "").names.is_empty());
    }

    #[test]
    fn a_selected_test_runs_in_the_classes_that_inherit_it() {
        let selection = Selection::from_iter([TestFilter::function(CONTRACT, "keeps")]);
        let expected = ["shop.DiskTest", "shop.StoreTest"].map(|class| ClassFilter {
            class: class.into(),
            methods: vec!["keeps".into()],
        });
        assert_eq!(classes().filters(&selection), expected.into());
    }
}
