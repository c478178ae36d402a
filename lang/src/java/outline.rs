//! Java: a test is a method with a test annotation, or one that JUnit 3 finds by its name.

use std::iter;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::outline::{DEEPEST, Edit, Item, Kind, NAME, children, field, path_to};
use crate::patterns::pattern;

const FAIL: &str = r#"throw new AssertionError("expected otherwise");"#;

/// JUnit 5's annotations for tests that run many times.
const TEMPLATES: [&str; 4] = [
    "ParameterizedTest",
    "RepeatedTest",
    "TestFactory",
    "TestTemplate",
];

pub(crate) fn items(root: Node<'_>, text: &str) -> Vec<Item> {
    let mut visitor = Visitor {
        text,
        is_junit_3: is_junit_3(text),
        items: Vec::new(),
    };
    visitor.visit(root, &[]);
    visitor.items
}

/// A project often has a base class of its own between its tests and `TestCase`.
fn is_junit_3(text: &str) -> bool {
    static HEIR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\bclass\s+(?:Test[A-Z]\w*|\w+Test(?:s|Case)?)\s+extends\s"));
    text.contains("junit.framework.")
        || text.contains("extends TestCase")
        || HEIR.is_match(text) && !text.contains("@Test") && !text.contains("org.junit.")
}

struct Visitor<'t> {
    text: &'t str,
    is_junit_3: bool,
    items: Vec<Item>,
}

struct Annotation<'t> {
    /// As it is written, with its package if it has one.
    name: &'t str,
    arguments: &'t str,
}

impl Annotation<'_> {
    fn simple_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or(self.name)
    }
}

impl<'t> Visitor<'t> {
    fn visit(&mut self, members: Node<'_>, scope: &[String]) {
        if scope.len() >= DEEPEST {
            return;
        }
        for node in children(members) {
            if node.kind() == "enum_body_declarations" {
                self.visit(node, scope);
            }
            let Some(name) = field(node, "name", self.text) else {
                continue;
            };
            let Some(body) = node.child_by_field_name("body") else {
                continue;
            };
            let names = path_to(scope, name);
            match node.kind() {
                "method_declaration" => self.items.push(self.method(node, body, names)),
                "constructor_declaration" | "compact_constructor_declaration" => {
                    self.items.push(Item {
                        disabled: self.without_guards(body),
                        ..Item::new(Kind::Function, names, node, node, body)
                    });
                }
                _ => self.visit(body, &names),
            }
        }
    }

    /// A constructor must assign the final fields, so it cannot return early. It can stop checking
    /// its arguments.
    fn without_guards(&self, body: Node<'_>) -> Option<Edit> {
        static GUARD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?s)^(?:if\s*\([^;]*\)[\s{]*throw\b|(?:\w+\.)?(?:requireNonNull|check[A-Z]\w*)\()",
            )
        });
        let is_a_guard = |node: &Node<'_>| {
            GUARD.is_match(&self.text[node.byte_range()])
                && node.child_by_field_name("alternative").is_none()
        };
        let guards = Vec::from_iter(children(body).into_iter().filter(is_a_guard));
        let start = guards.first()?.start_byte();
        let mut edit = Edit::insert(start, "");
        for guard in guards {
            edit.text += &self.text[edit.range.end..guard.start_byte()];
            edit.text += &Edit::replace(guard, "", "\n").text;
            edit.range.end = guard.end_byte();
        }
        Some(edit)
    }

    fn method(&self, node: Node<'_>, body: Node<'_>, names: Vec<String>) -> Item {
        let mut item = Item::new(Kind::Function, names, node, node, body);
        // Without the `if`, the old body would be unreachable, which Java refuses.
        let start_with = |statement: &str| {
            Edit::insert(
                body.start_byte() + 1,
                format!(" if (true) {{ {statement} }}"),
            )
        };
        let annotations = self.annotations(node);
        let Some(marker) = self.test_marker(node, item.name(), &annotations) else {
            let returns = field(node, "type", self.text).unwrap_or("void");
            let is_array = node.child_by_field_name("dimensions").is_some();
            let value = if is_array { "null" } else { nothing(returns) };
            item.disabled = Some(start_with(&format!("return {value};")));
            return item;
        };
        item.kind = Kind::Test;
        item.is_always_skipped = iter::successors(Some(node), Node::parent)
            .flat_map(|it| self.annotations(it))
            .any(|it| matches!(it.simple_name(), "Disabled" | "Ignore"));
        let expects_exception = annotations
            .iter()
            .any(|it| it.simple_name() == "Test" && names_an_exception(it.arguments));
        item.disabled = Some(start_with(if expects_exception { "return;" } else { FAIL }));
        if node.parent().is_some_and(|it| it.kind() == "class_body") {
            let test = format!(" {marker} public void {NAME}() {{ {FAIL} }}");
            item.sibling = Some(Edit::insert(node.end_byte(), test));
        }
        item
    }

    /// If the method is a test: the annotation that marks a plain test of the same framework.
    fn test_marker(
        &self,
        method: Node<'_>,
        name: &str,
        annotations: &[Annotation<'_>],
    ) -> Option<String> {
        for annotation in annotations {
            if annotation.simple_name() == "Test" {
                return Some(format!("@{}", annotation.name));
            }
            if TEMPLATES.contains(&annotation.simple_name()) {
                return Some("@org.junit.jupiter.api.Test".to_owned());
            }
        }
        let is_found_by_name = self.is_junit_3
            && name.starts_with("test")
            && field(method, "type", self.text) == Some("void")
            && field(method, "parameters", self.text) == Some("()");
        is_found_by_name.then(String::new)
    }

    fn annotations(&self, declaration: Node<'_>) -> Vec<Annotation<'t>> {
        let modifiers = declaration
            .child(0)
            .filter(|node| node.kind() == "modifiers");
        modifiers
            .into_iter()
            .flat_map(children)
            .filter_map(|node| {
                Some(Annotation {
                    name: field(node, "name", self.text)?,
                    arguments: field(node, "arguments", self.text).unwrap_or_default(),
                })
            })
            .collect()
    }
}

/// The emptiest value of a type. Where there is one besides `null`, a test must do more than ask
/// for any value at all.
pub(super) fn nothing(kind: &str) -> &'static str {
    if kind.ends_with(']') {
        return "null";
    }
    match kind.split('<').next().unwrap_or(kind).trim() {
        "void" => "",
        "boolean" | "Boolean" => "false",
        "byte" | "short" | "char" | "int" | "long" | "float" | "double" | "Integer" => "0",
        "Long" => "0L",
        "Double" => "0.0",
        "String" => "\"\"",
        "List" | "Collection" | "Iterable" => "new java.util.ArrayList<>()",
        "Set" => "new java.util.HashSet<>()",
        "Map" => "new java.util.HashMap<>()",
        "Optional" => "Optional.empty()",
        _ => "null",
    }
}

/// JUnit 4's `expected =` and TestNG's `expectedExceptions =`, outside the strings of `arguments`.
fn names_an_exception(arguments: &str) -> bool {
    let code: String = arguments
        .split('"')
        .step_by(2)
        .flat_map(str::split_whitespace)
        .collect();
    code.contains("expected=") || code.contains("expectedExceptions=")
}

#[cfg(test)]
mod tests {
    use crate::outline::Outline;

    fn disabled(text: &str) -> String {
        let outline = Outline::of("A.java", text.to_owned()).unwrap();
        outline.edited(
            outline
                .items()
                .iter()
                .filter_map(|it| it.disable())
                .collect(),
        )
    }

    #[test]
    fn a_stub_returns_the_emptiest_value_of_its_type() {
        for (kind, value) in [
            ("void", ""),
            ("long", "0"),
            ("int[]", "null"),
            ("List<String>", "new java.util.ArrayList<>()"),
            ("List<String>[]", "null"),
            ("Money", "null"),
        ] {
            assert_eq!(
                disabled(&format!("enum A {{ B; {kind} f() {{}} }}")),
                format!("enum A {{ B; {kind} f() {{ if (true) {{ return {value}; }}}} }}")
            );
        }
    }

    #[test]
    fn a_constructors_stub_only_assigns() {
        let text =
            "class A { A(int n) { if (n < 0) {\nthrow new E(); } this.n = n; checkSize(n); } }";
        assert_eq!(disabled(text), "class A { A(int n) { \n this.n = n;  } }");
    }

    #[test]
    fn a_test_that_expects_an_exception_fails_by_returning() {
        let text = disabled("class A { @Test(expected = Error.class) public void b() { f(); } }");
        assert!(text.contains("{ if (true) { return; } f(); }"), "{text}");
    }

    #[test]
    fn a_name_makes_a_test_only_under_junit_3() {
        for (class, tests) in [
            ("A extends TestCase", 1),
            ("PoolTest\n    extends BaseTest", 1),
            ("A extends Pool", 0),
            ("PoolTest", 0),
        ] {
            let text = format!("class {class} {{ public void testLink() {{}} }}");
            let outline = Outline::of("A.java", text).unwrap();
            assert_eq!(outline.tests().count(), tests, "{class}");
        }
    }

    #[test]
    fn a_test_is_always_skipped_by_its_own_mark_or_its_classes() {
        let text = "class A { @Test void a() {} @Disabled @Test void b() {}
            @DisabledIf(\"x\") @Test void c() {} @Ignore class B { @Test void d() {} } }";
        let outline = Outline::of("A.java", text.to_owned()).unwrap();
        let skipped = outline.tests().filter(|it| it.is_always_skipped);
        assert_eq!(Vec::from_iter(skipped.map(|it| it.name())), ["b", "d"]);
    }
}
