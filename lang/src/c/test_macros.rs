//! The tests that GoogleTest, Catch2 and doctest define with macros.
//!
//! A macro call with a block after it is not C++ to the grammar, which recovers in many ways. So
//! tests are read from the tokens, whatever tree they ended up in.

use tree_sitter::Node;

use crate::outline::{Edit, Item, Kind, NAME, children};

const GOOGLE_TEST: [&str; 6] = [
    "TEST",
    "GTEST_TEST",
    "TEST_F",
    "TEST_P",
    "TYPED_TEST",
    "TYPED_TEST_P",
];

/// Catch2's and doctest's, each of which may have one of [`PREFIXES`].
const TITLED: [&str; 6] = [
    "TEST_CASE",
    "TEST_CASE_METHOD",
    "TEST_CASE_FIXTURE",
    "TEMPLATE_TEST_CASE",
    "TEMPLATE_LIST_TEST_CASE",
    "SCENARIO",
];
const PREFIXES: [&str; 2] = ["CATCH_", "DOCTEST_"];

/// `NAME(arguments) { ... }`.
struct MacroCall<'a, 'n> {
    name: Node<'n>,
    arguments: &'a [Node<'n>],
    open: Node<'n>,
    close: Node<'n>,
}

pub(super) fn tests(root: Node<'_>, text: &str) -> Vec<Item> {
    if !text.contains("TEST") && !text.contains("SCENARIO") {
        return Vec::new();
    }
    let tokens = tokens(root);
    let partners = partners(&tokens);
    let mut tests = Vec::new();
    let mut next = 0;
    while let Some(token) = tokens.get(next) {
        let name = &text[token.byte_range()];
        let is_test_macro = GOOGLE_TEST.contains(&name) || TITLED.contains(&split_prefix(name).1);
        match MacroCall::at(&tokens, &partners, next).filter(|_| is_test_macro) {
            Some((call, end)) => {
                tests.extend(call.google_test(text).or_else(|| call.titled_test(text)));
                next = end;
            }
            None => next += 1,
        }
    }
    tests
}

impl<'a, 'n> MacroCall<'a, 'n> {
    /// The call that starts at the token `start`, and the index of its last token.
    fn at(
        tokens: &'a [Node<'n>],
        partners: &[Option<usize>],
        start: usize,
    ) -> Option<(Self, usize)> {
        let closing = |at: usize, kind: &str| {
            tokens.get(at).filter(|token| token.kind() == kind)?;
            partners[at]
        };
        let arguments_end = closing(start + 1, "(")?;
        let end = closing(arguments_end + 1, "{")?;
        let call = Self {
            name: tokens[start],
            arguments: &tokens[start + 2..arguments_end],
            open: tokens[arguments_end + 1],
            close: tokens[end],
        };
        Some((call, end))
    }

    fn google_test(&self, text: &str) -> Option<Item> {
        let source = |node: &Node<'_>| &text[node.byte_range()];
        let name = source(&self.name);
        let [suite, _, test] = self.arguments else {
            return None;
        };
        if !GOOGLE_TEST.contains(&name) {
            return None;
        }
        // The prefix skips a test, and does not make it another one.
        let names = [suite, test].map(|it| source(it).trim_start_matches("DISABLED_").to_owned());
        let mut item = self.item(names.into(), "GTEST_FAIL();");
        // Such a test must also be named in a list elsewhere.
        if name != "TYPED_TEST_P" {
            let sibling = format!(" {name}({}, {NAME}) {{ GTEST_FAIL(); }}", source(suite));
            item.sibling = Some(Edit::insert(self.close.end_byte(), sibling));
        }
        Some(item)
    }

    fn titled_test(&self, text: &str) -> Option<Item> {
        let (prefix, name) = split_prefix(&text[self.name.byte_range()]);
        if !TITLED.contains(&name) {
            return None;
        }
        let is_string = |node: &&Node<'_>| node.kind() == "string_literal";
        let mut title = String::new();
        if name == "SCENARIO" {
            title.push_str("Scenario: ");
        }
        // The compiler joins strings that follow one another.
        let from_title = self.arguments.iter().skip_while(|node| !is_string(node));
        for part in from_title.take_while(is_string) {
            let literal = &text[part.byte_range()];
            let inner = literal.strip_prefix('"')?.strip_suffix('"')?;
            title.push_str(&inner.replace("\\\"", "\"").replace("\\\\", "\\"));
        }
        if title.is_empty() {
            return None;
        }
        let fail = format!("{prefix}FAIL(\"expected otherwise\");");
        let mut item = self.item(vec![title.trim().to_owned()], &fail);
        let head = &text[self.name.end_byte()..self.open.start_byte()];
        item.is_inverted = ["!shouldfail]", "!mayfail]", "should_fail(", "may_fail("]
            .iter()
            .any(|mark| head.contains(mark));
        // Catch2 2 names a test's function after its line where `__COUNTER__` is missing.
        let sibling = format!(" namespace {NAME} {{ {prefix}TEST_CASE(\"{NAME}\") {{ {fail} }} }}");
        item.sibling = Some(Edit::insert(self.close.end_byte(), sibling));
        Some(item)
    }

    fn item(&self, names: Vec<String>, fail: &str) -> Item {
        let failing_start = format!(" if (true) {{ {fail} }}");
        Item {
            body: self.open.start_byte()..self.close.end_byte(),
            disabled: Some(Edit::insert(self.open.end_byte(), failing_start)),
            ..Item::new(Kind::Test, names, self.name, self.close, self.open)
        }
    }
}

fn split_prefix(name: &str) -> (&str, &str) {
    PREFIXES
        .into_iter()
        .find_map(|prefix| Some((prefix, name.strip_prefix(prefix)?)))
        .unwrap_or(("", name))
}

/// The tokens that are really in the text, without comments. A literal is one token.
fn tokens(root: Node<'_>) -> Vec<Node<'_>> {
    let mut tokens = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let is_literal = matches!(
            node.kind(),
            "string_literal" | "raw_string_literal" | "char_literal"
        );
        if node.child_count() > 0 && !is_literal {
            pending.extend(children(node).into_iter().rev());
        } else if !node.is_missing() && node.kind() != "comment" {
            tokens.push(node);
        }
    }
    tokens
}

/// For each opening parenthesis or brace, the index of the token that closes it.
fn partners(tokens: &[Node<'_>]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    for (open, close) in [("(", ")"), ("{", "}")] {
        let mut unclosed = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.kind() == open {
                unclosed.push(at);
            } else if token.kind() == close
                && let Some(start) = unclosed.pop()
            {
                partners[start] = Some(at);
            }
        }
    }
    partners
}
