//! What the edit of one file means for tests, asked without knowing the file's language.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::files::FileKind;
use crate::outline::{Item, Kind, Outline, children};
use crate::patterns::pattern;
use crate::syntax::{self, Language};
use crate::{go, python, rust};

/// Generated code can have thousands of functions of one name.
const MOST_OVERLOADS: usize = 32;

/// One file before and after a change. A side is `None` where the file is absent or not parsed.
#[derive(Clone, Copy)]
pub struct FileEdit<'a> {
    pub path: &'a str,
    pub old: Option<&'a Outline>,
    pub new: Option<&'a Outline>,
}

impl<'a> FileEdit<'a> {
    /// Whether the edit could keep a test in another file from running.
    pub fn may_hide_tests(self) -> bool {
        // Rust's tests are fixed when they are built, so only what steers the build counts.
        if has_inline_tests(self.path) && !self.path.ends_with("build.rs") {
            rust::side_effects::conditions(self.old) != rust::side_effects::conditions(self.new)
        } else {
            !FileKind::of(self.path).is_some_and(FileKind::is_never_run)
        }
    }

    /// Whether this test file now alters the code under test for every test that follows it.
    pub fn patches_product_code(self) -> bool {
        let new = self.new.filter(|_| self.is(Language::Python));
        new.is_some_and(|new| python::side_effects::patches_an_import(self.old, new))
    }

    /// Whether another source file leaves the build, together with its inline tests.
    pub fn drops_a_module(self) -> bool {
        let both = self.old.zip(self.new).filter(|_| self.is(Language::Rust));
        both.is_some_and(|(old, new)| rust::side_effects::drops_a_module(old, new))
    }

    /// Whether the code around this file's tests changed in a way that the tests beside it can feel.
    pub fn frame_reaches_neighbours(self, is_test_file: bool) -> bool {
        let frame =
            |side: Option<&'a Outline>| side.map_or(Vec::new(), |it| it.frame(is_test_file));
        let old = frame(self.old);
        let new = frame(self.new);
        let added = without(&new, &old);
        let removed = without(&old, &new);
        match Language::of_path(self.path) {
            // A deleted file that others needed fails the build, which needs no comparison.
            Some(Language::Go) if self.new.is_some() => {
                go::side_effects::frame_reaches_neighbours(&removed, &added)
                    || self.edited_helpers().next().is_some()
            }
            Some(Language::Rust) => {
                let is_shared = |helper| rust::side_effects::is_shared(helper, &old);
                rust::side_effects::frame_reaches_neighbours(&old, &removed, &added)
                    || is_test_file && self.edited_helpers().any(is_shared)
            }
            _ => false,
        }
    }

    /// The old source of each item that is edited, and is no test.
    fn edited_helpers(self) -> impl Iterator<Item = &'a str> {
        self.pairs().into_iter().filter_map(move |(was, is)| {
            let was = self.old?.source(was.filter(|it| it.kind != Kind::Test)?);
            (was != self.new?.source(is?)).then_some(was)
        })
    }

    /// Whether an old function, or the constructor of an old file's class, takes more than it did.
    pub fn adds_a_parameter(self) -> bool {
        let Some((old, new)) = self.old.zip(self.new) else {
            return false;
        };
        let count = |outline: &Outline, item: &Item| {
            let length = item.body.start.saturating_sub(item.span.start);
            let signature = outline.source(item).get(..length).unwrap_or_default();
            let signature: String = signature.split_whitespace().collect();
            signature.matches(',').count() - signature.matches(",)").count()
                + usize::from(!signature.contains("()"))
        };
        self.pairs().into_iter().any(|pair| match pair {
            (Some(was), Some(is)) => is.kind == Kind::Function && count(new, is) > count(old, was),
            (None, Some(is)) => matches!(is.name(), "constructor" | "__init__"),
            (_, None) => false,
        })
    }

    /// Whether the compiler is asked to write code that it did not write before.
    pub fn derives_more(self) -> bool {
        !rust::side_effects::derives(self.new).is_subset(&rust::side_effects::derives(self.old))
    }

    /// Each item with its counterpart on the other side, old first. Overloads and property setters
    /// share a name, so they pair up by their signatures, and then in order.
    pub fn pairs(self) -> Vec<(Option<&'a Item>, Option<&'a Item>)> {
        let items = |side: Option<&'a Outline>| side.map_or(&[][..], Outline::items);
        let header = |side: Option<&'a Outline>, item| side.map(|it| it.header_tokens(item));
        let mut unpaired: HashMap<_, VecDeque<_>> = HashMap::new();
        for item in items(self.old) {
            let key = (&item.names, item.kind as u8);
            unpaired.entry(key).or_default().push_back(item);
        }
        let mut new_counts: HashMap<_, usize> = HashMap::new();
        for item in items(self.new) {
            *new_counts.entry(&item.names).or_default() += 1;
        }
        let mut pairs = Vec::new();
        for item in items(self.new) {
            let namesakes = unpaired.get_mut(&(&item.names, item.kind as u8));
            let overloads = namesakes.filter(|old| old.len() > 1 || new_counts[&item.names] > 1);
            let twin = overloads.and_then(|namesakes| {
                let own = header(self.new, item);
                let mut nearest = namesakes.iter().take(MOST_OVERLOADS);
                namesakes.remove(nearest.position(|it| header(self.old, it) == own)?)
            });
            pairs.push((twin, Some(item)));
        }
        for (was, is) in pairs.iter_mut().filter(|(was, _)| was.is_none()) {
            *was = is.and_then(|it| unpaired.get_mut(&(&it.names, it.kind as u8))?.pop_front());
        }
        let mut removed: Vec<_> = unpaired.into_values().flatten().collect();
        removed.sort_by_key(|item| item.lines.start);
        pairs.extend(removed.into_iter().map(|item| (Some(item), None)));
        pairs
    }

    fn is(self, language: Language) -> bool {
        Language::of_path(self.path) == Some(language)
    }
}

fn without<'t>(lines: &[&'t str], others: &[&str]) -> Vec<&'t str> {
    let others: HashSet<_> = others.iter().collect();
    let kept = lines.iter().filter(|line| !others.contains(line));
    kept.copied().collect()
}

/// Whether tests can share this file with the code that they test.
pub fn has_inline_tests(path: &str) -> bool {
    Language::of_path(path) == Some(Language::Rust)
}

/// Whether a test that passes by failing is a known failure. In Rust it is how to expect a panic.
pub fn inversion_marks_a_failure(path: &str) -> bool {
    Language::of_path(path) != Some(Language::Rust)
}

/// Whether the item makes a value equal to anything.
pub fn equals_anything(outline: &Outline, item: &Item) -> bool {
    python::side_effects::equals_anything(outline, item)
}

/// At least the names of the file's tests, found without parsing: parsing every test file would
/// cost more than many a suite. `None` where only a parser can tell.
pub fn likely_test_names<'t>(path: &str, text: &'t str) -> Option<Vec<&'t str>> {
    static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"def (test\w*)|func ((?:Test|Example|Fuzz)\w*)|test\b[^\n\]]*\][^{]*?\bfn (\w+)",
            r"|@[\w.]*Test\w*(?s:.*?)(?:\bvoid|Dynamic\w+>)\s+(\w+)|\bvoid\s+(test\w*)",
        ))
    });
    let language = Language::of_path(path)?;
    let is_known = matches!(
        language,
        Language::Python | Language::Go | Language::Rust | Language::Java
    );
    is_known.then(|| {
        let definitions = DEFINITION.captures_iter(text);
        definitions.map(|found| found.extract::<1>().1[0]).collect()
    })
}

/// The source without its inline tests.
pub fn product_code(path: &str, text: &str) -> String {
    let outline = has_inline_tests(path).then(|| Outline::of(path, text.to_owned()));
    outline
        .flatten()
        .map_or_else(|| text.to_owned(), |it| it.product_text().collect())
}

/// About how many tests a file defines, without parsing it.
pub fn likely_test_count(path: &str, text: &str) -> usize {
    const STARTS: [&str; 4] = ["test(", "it(", ".each", "@Test"];
    match likely_test_names(path, text) {
        Some(names) => names.len(),
        None => STARTS.iter().map(|it| text.matches(it).count()).sum(),
    }
}

/// The names of the classes and other types in a file that have nothing in them.
pub fn empty_types<'t>(path: &str, text: &'t str) -> Vec<&'t str> {
    const DEEPEST: usize = 4;
    let Some(language) = Language::of_path(path) else {
        return Vec::new();
    };
    let tree = syntax::parse(language, text);
    let mut names = Vec::new();
    let mut level = vec![tree.root_node()];
    for _ in 0..DEEPEST {
        level = level.into_iter().flat_map(children).collect();
        let empty = level.iter().filter(|node| is_empty_type(**node));
        let name_nodes = empty.filter_map(|node| node.child_by_field_name("name"));
        names.extend(name_nodes.map(|name| &text[name.byte_range()]));
    }
    names
}

fn is_empty_type(node: Node<'_>) -> bool {
    let body = match node.kind() {
        "type_spec" => match node.child_by_field_name("type") {
            Some(kind) if kind.kind() == "struct_type" => kind.named_child(0),
            Some(kind) if kind.kind() == "interface_type" => Some(kind),
            _ => return false,
        },
        kind if ["class", "struct", "enum", "trait", "interface"]
            .contains(&kind.split('_').next().unwrap_or(kind))
            && !matches!(kind, "enum_variant" | "enum_body" | "enum_constant") =>
        {
            node.child_by_field_name("body")
        }
        _ => return false,
    };
    let is_filler = |member: &Node<'_>| {
        let value = member.named_child(0).map(|value| value.kind());
        !member.is_named()
            || member.kind().contains("comment")
            || member.kind() == "pass_statement"
            || (member.kind() == "expression_statement"
                && matches!(value, Some("string" | "ellipsis")))
    };
    body.is_none_or(|body| children(body).iter().all(is_filler))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_with_no_members_is_empty_in_every_language() {
        for (path, text) in [
            (
                "a.py",
                "class A:\n    'Refunds.'\n    pass\nclass B:\n    x = 1\n",
            ),
            (
                "a.js",
                "export class A { /* later */ }\nclass B { x = 1 }\n",
            ),
            ("a.js", "exports.A = class A {}\n"),
            ("a.ts", "export interface A {}\nexport enum B { X }\n"),
            (
                "a.go",
                "package a\ntype A struct{}\ntype B struct{ x int }\ntype C int\n",
            ),
            ("a.rs", "pub struct A;\npub struct B(u8);\nenum C { D }\n"),
        ] {
            assert_eq!(empty_types(path, text), ["A"], "{text}");
        }
    }

    #[test]
    fn javas_tests_are_named_one_by_one() {
        let text = "class A { void setUp() {}\n@Test @Tag(\"slow\")\nvoid a() {}
            @ParameterizedTest @ValueSource(ints = {1, 2}) void b(int n) {}
            @TestFactory Stream<DynamicTest> c() {} public void testD() {} }";
        let names = likely_test_names("A.java", text).unwrap();
        assert_eq!(names, ["a", "b", "c", "testD"]);
    }

    #[test]
    fn a_new_overload_does_not_take_the_place_of_an_old_one() {
        let old = "class A {\n  int plus(A other) { return 1; }\n}";
        let new = old.replace("{\n", "{\n  int plus(long cents) { return 2; }\n");
        let [old, new] = [old.to_owned(), new].map(|text| Outline::of("A.java", text));
        let edit = FileEdit {
            path: "A.java",
            old: old.as_ref(),
            new: new.as_ref(),
        };
        let is_new = edit.pairs().into_iter().map(|(was, _)| was.is_none());
        assert_eq!(Vec::from_iter(is_new), [true, false]);
    }
}
