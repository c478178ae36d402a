//! Finds the tests, functions and values in a source file, and rewrites them for the floor's experiments.

mod comments;
pub(crate) mod examples;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use examples::Example;
use tree_sitter::{Node, Tree};

use crate::c::outline as c;
use crate::go::outline as go;
use crate::identifiers::capitalised;
use crate::java::outline as java;
use crate::javascript::outline as javascript;
use crate::python::outline as python;
use crate::rust::outline as rust;
use crate::syntax::{self, Language};

pub struct Outline {
    text: String,
    tree: Tree,
    language: Language,
    items: Vec<Item>,
    test_only: Vec<rust::TestOnly>,
    docs: Vec<examples::Doc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Test,
    Function,
    /// A name bound at the top of a module.
    Value,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: Kind,
    /// The classes, modules or suites around it, then its own name.
    pub names: Vec<String>,
    /// One-based, with its decorators.
    pub lines: Range<usize>,
    /// Its name is made at run time, as in `test.each`.
    pub has_dynamic_name: bool,
    /// It is marked to pass when its body fails.
    pub is_inverted: bool,
    /// It is marked to be skipped whatever the code does. Known only for Java.
    pub is_always_skipped: bool,
    pub(crate) span: Range<usize>,
    pub(crate) body: Range<usize>,
    /// The body rewritten so that a test fails, or so that a function does nothing.
    pub(crate) disabled: Option<Edit>,
    /// A failing test to put beside this one, with [`NAME`] where its name goes.
    pub(crate) sibling: Option<Edit>,
}

pub(crate) const NAME: &str = "\0";

/// A replacement of some bytes of the text.
#[derive(Clone, Debug)]
pub struct Edit {
    pub(crate) range: Range<usize>,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token<'a> {
    pub text: &'a str,
    pub is_name: bool,
}

impl Item {
    pub(crate) fn new(
        kind: Kind,
        names: Vec<String>,
        first: Node<'_>,
        last: Node<'_>,
        body: Node<'_>,
    ) -> Self {
        Self {
            kind,
            names,
            lines: first.start_position().row + 1..last.end_position().row + 2,
            has_dynamic_name: false,
            is_inverted: false,
            is_always_skipped: false,
            span: first.start_byte()..last.end_byte(),
            body: body.byte_range(),
            disabled: None,
            sibling: None,
        }
    }

    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Makes a test fail at once, a function return nothing, or a value empty. Line numbers do not move.
    pub fn disable(&self) -> Option<Edit> {
        self.disabled.clone()
    }
}

impl Edit {
    pub(crate) fn insert(at: usize, text: impl Into<String>) -> Self {
        Self {
            range: at..at,
            text: text.into(),
        }
    }

    /// Replaces `node` with one line of text, padded to the node's height with `padding`, which holds a line break.
    pub(crate) fn replace(node: Node<'_>, text: &str, padding: &str) -> Self {
        let height = node.end_position().row - node.start_position().row;
        Self {
            range: node.byte_range(),
            text: format!("{text}{}", padding.repeat(height)),
        }
    }
}

impl Outline {
    /// `None` for a language that we have no grammar for.
    pub fn of(path: &str, text: String) -> Option<Self> {
        let language = Language::of_path(path)?;
        let tree = syntax::parse(language, &text);
        let root = tree.root_node();
        let items = match language {
            Language::Python => python::items(root, &text),
            Language::Go => go::items(root, &text),
            Language::Rust => rust::items(root, &text),
            Language::Java => java::items(root, &text),
            Language::C | Language::Cpp => c::items(language, root, &text),
            Language::JavaScript | Language::TypeScript | Language::Tsx => {
                javascript::items(root, &text)
            }
        };
        let test_only = if language == Language::Rust {
            rust::test_only(root, &text)
        } else {
            Vec::new()
        };
        let docs = match language {
            Language::Python => python::docs(root, &text),
            Language::Rust => rust::docs(root, &text),
            _ => Vec::new(),
        };
        Some(Self {
            text,
            tree,
            language,
            items,
            test_only,
            docs,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn tests(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.kind == Kind::Test)
    }

    /// The whole file as one test, for a program that is run as one.
    pub fn as_one_test(&self) -> Item {
        let root = self.tree.root_node();
        Item::new(Kind::Test, vec!["main".to_owned()], root, root, root)
    }

    /// The item's source, with its decorators.
    pub fn source(&self, item: &Item) -> &str {
        &self.text[item.span.clone()]
    }

    /// The body of the class of this name at the top of the file.
    pub fn class_body(&self, name: &str) -> Option<&str> {
        let definitions = children(self.tree.root_node()).into_iter();
        let mut bare = definitions.map(|it| it.child_by_field_name("definition").unwrap_or(it));
        let is_it = |node: &Node<'_>| {
            node.kind().contains("class") && field(*node, "name", &self.text) == Some(name)
        };
        field(bare.find(is_it)?, "body", &self.text)
    }

    /// The tokens of the item's body, without comments and `#include` lines.
    pub fn body_tokens(&self, item: &Item) -> Vec<Token<'_>> {
        self.tokens(item.body.clone())
    }

    /// The tokens before its body, where decorators and `test.each` hold a test's rows.
    pub fn header_tokens(&self, item: &Item) -> Vec<Token<'_>> {
        self.tokens(item.span.start..item.body.start.max(item.span.start))
    }

    fn tokens(&self, range: Range<usize>) -> Vec<Token<'_>> {
        let mut tokens = Vec::new();
        let around = self
            .tree
            .root_node()
            .descendant_for_byte_range(range.start, range.end);
        let mut pending: Vec<_> = around.into_iter().collect();
        while let Some(node) = pending.pop() {
            let kind = node.kind();
            let is_outside = node.end_byte() <= range.start || node.start_byte() >= range.end;
            if is_outside || kind.contains("comment") || kind == "preproc_include" {
            } else if node.child_count() == 0 || kind.contains("string") {
                // Formatters change quotes, trailing commas and semicolons, and none of them means anything.
                let text = self.text[node.byte_range()].trim_matches(['"', '\'']);
                if !matches!(kind, "," | ";") {
                    tokens.push(Token {
                        text,
                        is_name: kind.contains("identifier"),
                    });
                }
            } else {
                pending.extend(children(node).into_iter().rev());
            }
        }
        tokens
    }

    /// The lines that tests depend on and that belong to no test: imports, helpers, tables, markers.
    /// In a Rust source file only those compiled for tests count.
    pub fn frame(&self, is_test_file: bool) -> Vec<&str> {
        let regions = if is_test_file {
            std::iter::once(0..self.text.len()).collect()
        } else {
            self.test_only
                .iter()
                .map(|part| part.span.clone())
                .collect::<Vec<_>>()
        };
        let mut pieces = Vec::new();
        for region in regions {
            let mut from = region.start;
            for test in self
                .tests()
                .filter(|test| region.contains(&test.span.start))
            {
                pieces.push(&self.text[from..test.span.start.max(from)]);
                from = test.span.end.clamp(from, region.end);
            }
            pieces.push(&self.text[from..region.end]);
        }
        pieces
            .into_iter()
            .flat_map(str::lines)
            .map(str::trim)
            .filter(|line| !matches!(*line, "" | ";"))
            .collect()
    }

    /// Adds a test that must fail, beside `test` and in its style. Gives the new test's name.
    pub fn plant(&self, test: &Item, words: &[&str]) -> Option<(String, Edit)> {
        let joined: String = words.iter().map(|word| capitalised(word)).collect();
        let name = match self.language {
            Language::Python | Language::Rust => format!("test_{}", words.join("_")),
            Language::Go => format!("Test{joined}"),
            Language::Java => format!("test{joined}"),
            Language::C | Language::Cpp => joined,
            Language::JavaScript | Language::TypeScript | Language::Tsx => words.join(" "),
        };
        let Edit { range, text } = test.sibling.clone()?;
        Some((
            name.clone(),
            Edit {
                range,
                text: text.replace(NAME, &name),
            },
        ))
    }

    /// Gives `item` the body that `other` has in `donor`.
    pub fn transplant(&self, item: &Item, donor: &Self, other: &Item) -> Edit {
        let mut body = donor.text[other.body.clone()].to_owned();
        if self.language == Language::Go {
            // Go refuses an import that nothing uses, so the new function stays, with no name.
            let source = self.source(item);
            let starts =
                ['(', '['].map(|bracket| source.find(&format!(" {}{bracket}", item.name())));
            if let Some(start) = starts.into_iter().flatten().min() {
                body += &format!(
                    "\n{} _{}",
                    &source[..start],
                    &source[start + 1 + item.name().len()..]
                );
            }
        }
        if self.language == Language::Python {
            let (old, new) = (
                indent(&donor.text, other.body.start),
                indent(&self.text, item.body.start),
            );
            body = body.replace(&format!("\n{old}"), &format!("\n{new}"));
        }
        Edit {
            range: item.body.clone(),
            text: body,
        }
    }

    /// The text after `edits`. One that overlaps an earlier edit is passed over.
    pub fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut result = String::with_capacity(self.text.len());
        let mut from = 0;
        for edit in edits {
            if edit.range.start >= from {
                result.extend([&self.text[from..edit.range.start], &edit.text]);
                from = edit.range.end;
            }
        }
        result + &self.text[from..]
    }

    /// This file's product code with `donor`'s inline tests and examples; `None` if the tests are the same.
    pub fn with_tests_of(&self, donor: &Self) -> Option<String> {
        let (ours, theirs) = (&self.test_only, &donor.test_only);
        let same = ours
            .iter()
            .map(|part| &self.text[part.span.clone()])
            .eq(theirs.iter().map(|part| &donor.text[part.span.clone()]));
        let mut edits = self.examples_from(donor);
        if same {
            return (!edits.is_empty()).then(|| self.edited(edits));
        }
        let ends = rust::container_ends(self.tree.root_node(), &self.text);
        let removals = ours.iter().map(|part| Edit {
            range: part.span.clone(),
            text: String::new(),
        });
        let additions = theirs.iter().filter_map(|part| {
            Some(Edit::insert(
                *ends.get(&part.container)?,
                format!("\n{}\n", &donor.text[part.span.clone()]),
            ))
        });
        edits.extend(removals.chain(additions));
        Some(self.edited(edits))
    }

    /// Whether the item is compiled only for tests.
    pub fn is_test_only(&self, item: &Item) -> bool {
        self.test_only
            .iter()
            .any(|part| part.span.contains(&item.span.start))
    }

    pub fn product_lines(&self) -> impl Iterator<Item = &str> {
        self.product_text().flat_map(str::lines)
    }

    /// The text, in pieces, without what is compiled only for tests.
    pub fn product_text(&self) -> impl Iterator<Item = &str> {
        let starts = [0]
            .into_iter()
            .chain(self.test_only.iter().map(|part| part.span.end));
        let ends = self
            .test_only
            .iter()
            .map(|part| part.span.start)
            .chain([self.text.len()]);
        starts.zip(ends).map(|(start, end)| &self.text[start..end])
    }
}

pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

pub(crate) fn field<'t>(node: Node<'_>, name: &str, text: &'t str) -> Option<&'t str> {
    Some(&text[node.child_by_field_name(name)?.byte_range()])
}

/// The white space that starts the line holding byte `at`.
pub(crate) fn indent(text: &str, at: usize) -> &str {
    let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
    &line[..line.len() - line.trim_start().len()]
}

pub(crate) fn path_to(scope: &[String], name: &str) -> Vec<String> {
    scope.iter().cloned().chain([name.to_owned()]).collect()
}

/// Deeper nesting than this is generated or hostile, and is not followed.
pub(crate) const DEEPEST: usize = 64;
