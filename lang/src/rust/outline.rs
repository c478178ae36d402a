//! Rust: tests carry an attribute, and may share a file with the code that they test.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::Node;

use crate::outline::examples::Doc;
use crate::outline::{DEEPEST, Edit, Item, Kind, NAME, children, field, path_to};

/// An item that is compiled only for tests.
pub(crate) struct TestOnly {
    pub(crate) container: Vec<String>,
    pub(crate) span: Range<usize>,
}

/// An item with its attributes, which the grammar makes its siblings.
struct Declaration<'n> {
    first: Node<'n>,
    node: Node<'n>,
    /// Each without its brackets or white space.
    attributes: Vec<String>,
    doc_comments: Vec<Range<usize>>,
}

impl Declaration<'_> {
    fn is_test(&self) -> bool {
        self.attributes.iter().any(|attribute| {
            let path = attribute.split('(').next().unwrap_or_default();
            let name = path.rsplit("::").next().unwrap_or_default();
            matches!(
                name,
                "test" | "rstest" | "test_case" | "quickcheck" | "proptest"
            ) || attribute.starts_with("cfg_attr(") && attribute.ends_with(",test)")
        })
    }

    fn is_test_only(&self) -> bool {
        let needs_test = |attribute: &String| {
            attribute == "cfg(test)"
                || attribute.strip_prefix("cfg(all(").is_some_and(|terms| {
                    terms
                        .trim_end_matches(')')
                        .split(',')
                        .any(|term| term == "test")
                })
        };
        self.is_test() || self.attributes.iter().any(needs_test)
    }
}

/// Calls `each` on every declaration, and goes into a module, impl or trait if it returns true.
fn walk<'n>(
    list: Node<'n>,
    text: &str,
    scope: &[String],
    each: &mut impl FnMut(&Declaration<'n>, &[String]) -> bool,
) {
    let mut leading = Vec::new();
    for node in children(list)
        .into_iter()
        .filter(|node| node.is_named() && scope.len() < DEEPEST)
    {
        let is_doc = node.child_by_field_name("outer").is_some();
        if node.kind() == "attribute_item" || is_doc {
            leading.push(node);
        } else if !node.kind().contains("comment") {
            let attributes = leading
                .iter()
                .filter(|node| node.kind() == "attribute_item")
                .filter_map(|node| node.named_child(0));
            let attributes = attributes
                .map(|node| text[node.byte_range()].split_whitespace().collect())
                .collect();
            let doc_comments = leading
                .iter()
                .filter(|node| node.kind() != "attribute_item")
                .map(Node::byte_range)
                .collect();
            let declaration = Declaration {
                first: leading.first().copied().unwrap_or(node),
                node,
                attributes,
                doc_comments,
            };
            leading.clear();
            if each(&declaration, scope)
                && let Some((name, body)) = container(node, text)
            {
                walk(body, text, &path_to(scope, &name), each);
            }
        }
    }
}

fn container<'n>(node: Node<'n>, text: &str) -> Option<(String, Node<'n>)> {
    let name = match node.kind() {
        "mod_item" | "trait_item" => field(node, "name", text)?.to_owned(),
        "impl_item" => {
            format!(
                "{} for {}",
                field(node, "trait", text).unwrap_or("impl"),
                field(node, "type", text)?
            )
        }
        _ => return None,
    };
    Some((name, node.child_by_field_name("body")?))
}

pub(crate) fn items(root: Node<'_>, text: &str) -> Vec<Item> {
    let mut items = Vec::new();
    walk(root, text, &[], &mut |declaration, scope| {
        items.extend(function(declaration, text, scope));
        true
    });
    items
}

pub(crate) fn test_only(root: Node<'_>, text: &str) -> Vec<TestOnly> {
    let mut parts = Vec::new();
    walk(root, text, &[], &mut |declaration, scope| {
        let is_test_only = declaration.is_test_only();
        if is_test_only {
            parts.push(TestOnly {
                container: scope.to_vec(),
                span: declaration.first.start_byte()..declaration.node.end_byte(),
            });
        }
        !is_test_only
    });
    parts
}

pub(crate) fn docs(root: Node<'_>, text: &str) -> Vec<Doc> {
    let doc = |owner, pieces, at| Doc {
        owner,
        pieces,
        slot: Edit::insert(at, format!("{NAME}\n")),
    };
    let inner = children(root)
        .into_iter()
        .filter(|node| node.child_by_field_name("inner").is_some());
    let mut docs = vec![doc(
        Vec::new(),
        inner.map(|node| node.byte_range()).collect(),
        0,
    )];
    walk(root, text, &[], &mut |declaration, scope| {
        let Declaration {
            first,
            node,
            doc_comments,
            ..
        } = declaration;
        let is_product = !declaration.is_test_only();
        if let Some(name) = field(*node, "name", text)
            .or(field(*node, "type", text))
            .filter(|_| is_product)
        {
            docs.push(doc(
                path_to(scope, name),
                doc_comments.clone(),
                first.start_byte(),
            ));
        }
        is_product
    });
    docs
}

/// Where an item can be added to the file and to each product module, impl and trait in it.
pub(crate) fn container_ends(root: Node<'_>, text: &str) -> HashMap<Vec<String>, usize> {
    let mut ends = HashMap::from([(Vec::new(), text.len())]);
    walk(root, text, &[], &mut |declaration, scope| {
        let is_product = !declaration.is_test_only();
        if let Some((name, body)) = container(declaration.node, text).filter(|_| is_product) {
            ends.insert(
                path_to(scope, &name),
                text.floor_char_boundary(body.end_byte() - 1),
            );
        }
        is_product
    });
    ends
}

fn function(declaration: &Declaration<'_>, text: &str, scope: &[String]) -> Option<Item> {
    let Declaration {
        first,
        node,
        attributes,
        ..
    } = declaration;
    let body = node
        .child_by_field_name("body")
        .filter(|_| node.kind() == "function_item")?;
    let names = path_to(scope, field(*node, "name", text)?.trim_start_matches("r#"));
    let returns = field(*node, "return_type", text).unwrap_or("()");
    // The old body stays, so that no import or parameter becomes unused under `deny(warnings)`.
    let start_with = |statement: &str| {
        Some(Edit::insert(
            body.start_byte() + 1,
            format!(" if true {{ {statement}; }}"),
        ))
    };

    if !declaration.is_test() {
        let statement = nothing(returns)
            .map_or_else(|| "panic!()".to_owned(), |value| format!("return {value}"));
        return Some(Item {
            disabled: start_with(&statement),
            ..Item::new(Kind::Function, names, *first, *node, body)
        });
    }
    let is_inverted = attributes
        .iter()
        .any(|attribute| attribute.contains("should_panic"));
    // No one body would make every case fail.
    let some_cases_panic = attributes
        .iter()
        .any(|it| it.contains("case") && (is_inverted || it.contains("=> panics")));
    Some(Item {
        is_inverted,
        disabled: start_with(if is_inverted { "return" } else { "panic!()" })
            .filter(|_| !some_cases_panic),
        sibling: Some(Edit::insert(
            node.end_byte(),
            format!(" #[test] fn {NAME}() {{ panic!() }}"),
        )),
        ..Item::new(Kind::Test, names, *first, *node, body)
    })
}

/// The emptiest value of a type, where its name alone tells what that is.
fn nothing(kind: &str) -> Option<String> {
    let (name, arguments) = kind.split_once('<').unwrap_or((kind, ""));
    let is_number = |prefixes: &[char]| {
        name.strip_prefix(prefixes)
            .is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
    };
    let value = match name.rsplit("::").next()?.trim() {
        "()" => "()",
        "bool" => "false",
        "Option" => "None",
        "&str" | "&'static str" => "\"\"",
        "String" | "Vec" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet" => "Default::default()",
        "Result" if arguments.is_empty() => "Ok(())",
        "Result" => {
            return Some(format!(
                "Ok({})",
                nothing(arguments.split([',', '>']).next()?.trim())?
            ));
        }
        _ if is_number(&['i', 'u']) => "0",
        _ if is_number(&['f']) => "0.0",
        _ => return None,
    };
    Some(value.to_owned())
}
