//! C and C++: functions come from the syntax tree, and tests from the frameworks' macros.

use tree_sitter::Node;

use super::test_macros;
use crate::outline::{DEEPEST, Edit, Item, Kind, children, field, path_to};
use crate::syntax::Language;

pub(crate) fn items(language: Language, root: Node<'_>, text: &str) -> Vec<Item> {
    let mut visitor = Visitor {
        text,
        is_cpp: is_cpp(language, text),
        items: Vec::new(),
    };
    visitor.visit(root, &[], 0);
    let mut items = test_macros::tests(root, text);
    // To the grammar, `TEST(A, b) {}` is a constructor.
    visitor.items.retain(|function| {
        let after = items.partition_point(|test| test.span.start <= function.body.start);
        after == 0 || items[after - 1].span.end <= function.body.start
    });
    items.extend(visitor.items);
    items.sort_by_key(|item| item.span.start);
    items
}

/// A `.h` file may be either language.
fn is_cpp(language: Language, text: &str) -> bool {
    let starts_cpp = |line: &str| {
        ["namespace ", "class ", "template <", "template<"]
            .iter()
            .any(|keyword| line.starts_with(keyword))
    };
    language == Language::Cpp || text.lines().any(starts_cpp)
}

struct Visitor<'t> {
    text: &'t str,
    is_cpp: bool,
    items: Vec<Item>,
}

/// What a function's declarator says.
pub(super) struct Signature<'t> {
    pub(super) name: &'t str,
    returns_pointer: bool,
    returns_reference: bool,
    /// As it is written, before the name or after `->`. A constructor has none.
    kind: Option<&'t str>,
}

impl Visitor<'_> {
    fn visit(&mut self, parent: Node<'_>, scope: &[String], depth: usize) {
        if depth >= DEEPEST {
            return;
        }
        for node in children(parent) {
            match (node.kind(), field(node, "name", self.text)) {
                ("function_definition", _) => match self.function(node, scope) {
                    Some(function) => self.items.push(function),
                    // `class EXPORT Name { ... }` reads as a function that holds functions.
                    None => self.visit(node, scope, depth + 1),
                },
                ("class_specifier" | "struct_specifier", Some(name)) => {
                    self.visit(node, &path_to(scope, name), depth + 1);
                }
                _ => self.visit(node, scope, depth + 1),
            }
        }
    }

    fn function(&self, node: Node<'_>, scope: &[String]) -> Option<Item> {
        let body = node
            .child_by_field_name("body")
            .filter(|body| body.kind() == "compound_statement")?;
        let signature = Signature::of(node, self.text)?;
        let mut names = scope.to_vec();
        names.extend(
            signature
                .name
                .split("::")
                .map(|name| name.trim().to_owned()),
        );
        let statement = self.return_nothing(&signature);
        // The old body stays, so that nothing becomes unused under `-Werror`. It gets a block of
        // its own, since C89 allows no declaration after a statement.
        let stub = Edit {
            range: body.byte_range(),
            text: format!(
                "{{ if (1) {{ {statement} }} {} }}",
                &self.text[body.byte_range()]
            ),
        };
        Some(Item {
            disabled: Some(stub),
            ..Item::new(Kind::Function, names, node, node, body)
        })
    }

    fn return_nothing(&self, signature: &Signature<'_>) -> String {
        let is_conversion = signature.name.contains("operator");
        match signature.value_type() {
            _ if signature.returns_reference => "throw 0;".to_owned(),
            _ if signature.returns_pointer && !self.is_cpp => "return 0;".to_owned(),
            _ if signature.returns_pointer => "return {};".to_owned(),
            None if is_conversion => "return {};".to_owned(),
            None | Some("void") => "return;".to_owned(),
            // There is no value to give where the type is deduced, or is a reference.
            Some(kind) if self.is_cpp && (kind.contains("auto") || kind.ends_with('&')) => {
                "throw 0;".to_owned()
            }
            Some(_) if self.is_cpp => "return {};".to_owned(),
            Some(kind) => format!("static {kind} nothing; return nothing;").replace('\n', " "),
        }
    }
}

impl<'t> Signature<'t> {
    pub(super) fn of(function: Node<'_>, text: &'t str) -> Option<Self> {
        let mut returns_pointer = false;
        let mut returns_reference = false;
        let mut declarator = function.child_by_field_name("declarator")?;
        while declarator.kind() != "function_declarator" {
            match declarator.kind() {
                "pointer_declarator" => returns_pointer = true,
                "reference_declarator" => returns_reference = true,
                _ => return None,
            }
            declarator = children(declarator).pop()?;
        }
        let trailing_type = children(declarator)
            .into_iter()
            .find(|node| node.kind() == "trailing_return_type")
            .map(|node| text[node.byte_range()].trim_start_matches("->").trim());
        Some(Self {
            name: field(declarator, "declarator", text)?,
            returns_pointer,
            returns_reference,
            kind: trailing_type.or(field(function, "type", text)),
        })
    }

    /// The type of the result, unless that is a pointer or a reference.
    pub(super) fn value_type(&self) -> Option<&'t str> {
        if self.returns_pointer || self.returns_reference {
            return None;
        }
        // A library may wrap the type in its export macro, as in `API(void)`.
        self.kind.map(|kind| match kind.split_once('(') {
            Some((name, inner)) if !name.contains(char::is_lowercase) => {
                inner.trim_end_matches(')').trim()
            }
            _ => kind,
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::outline::{Kind, Outline};

    fn outline(path: &str, text: &str) -> Outline {
        Outline::of(path, text.to_owned()).unwrap()
    }

    #[test]
    fn a_stub_returns_what_its_language_allows() {
        for (path, head, statement) in [
            ("a.c", "void f(void)", "return;"),
            ("a.c", "void *f(void)", "return 0;"),
            ("a.c", "API(void) f(int a)", "return;"),
            (
                "a.h",
                "struct p f(void)",
                "static struct p nothing; return nothing;",
            ),
            ("a.h", "template <class T> T f()", "return {};"),
            ("a.cc", "A::A() : b(1)", "return;"),
            ("a.cc", "const B &A::f() const", "throw 0;"),
            ("a.cc", "auto f()", "throw 0;"),
            ("a.cc", "auto f() -> int", "return {};"),
        ] {
            let before = outline(path, &format!("{head} {{ g(); }}"));
            assert_eq!(
                before.edited(before.items()[0].disable().into_iter().collect()),
                format!("{head} {{ if (1) {{ {statement} }} {{ g(); }} }}")
            );
        }
    }

    #[test]
    fn tests_are_found_among_macros_that_the_grammar_refuses() {
        let text = r#"
            // TEST(Pay, InAComment) {}
            #define CASE(name) TEST(Pay, name) {}
            namespace { BEGIN_SUITE
            int helper() { return '}'; }
            TEST_F(Pay, DISABLED_Refunds) { EXPECT_THROW({ f("}"); }, Error); }
            TEST_CASE_METHOD(Shop, "says \"no\" " "twice", "[!mayfail]") { SECTION("a") { f(); } }
            CATCH_SCENARIO("a sale") { GIVEN("b") {} }
            }"#;
        let outline = outline("a.cpp", text);
        let tests: Vec<_> = outline
            .tests()
            .map(|test| (test.names.join("."), test.is_inverted))
            .collect();
        let expected = [
            ("Pay.Refunds", false),
            ("says \"no\" twice", true),
            ("Scenario: a sale", false),
        ];
        assert_eq!(tests, expected.map(|(name, it)| (name.to_owned(), it)));
        let functions = outline
            .items()
            .iter()
            .filter(|it| it.kind == Kind::Function);
        assert_eq!(Vec::from_iter(functions.map(|it| it.name())), ["helper"]);
    }
}
