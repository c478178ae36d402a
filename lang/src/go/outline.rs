//! Go: `TestX`, `FuzzX` and `ExampleX` functions are tests.

use tree_sitter::Node;

use crate::outline::{Edit, Item, Kind, NAME, children, field};

pub(crate) fn items(root: Node<'_>, text: &str) -> Vec<Item> {
    children(root)
        .into_iter()
        .filter_map(|node| function(node, text))
        .collect()
}

fn function(node: Node<'_>, text: &str) -> Option<Item> {
    let (name, body) = (
        field(node, "name", text)?,
        node.child_by_field_name("body")?,
    );
    let receiver = node
        .child_by_field_name("receiver")
        .and_then(|list| field(list.named_child(0)?, "type", text));
    let names = receiver
        .map(|kind| kind.trim_start_matches('*'))
        .into_iter()
        .chain([name])
        .map(str::to_owned)
        .collect();
    // The old body stays, or its imports would be unused, which Go refuses.
    let first = |statement: &str| {
        Edit::insert(
            body.start_byte() + 1,
            format!(" if true {{ {statement} }};"),
        )
    };

    if name == "TestMain"
        || !["Test", "Fuzz", "Example"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
    {
        let zeros: Vec<_> = result_types(node, text)
            .iter()
            .map(|kind| format!("*new({kind})"))
            .collect();
        let disabled = Some(first(&format!("return {}", zeros.join(", "))));
        return Some(Item {
            disabled,
            ..Item::new(Kind::Function, names, node, node, body)
        });
    }
    let parameter = node
        .child_by_field_name("parameters")
        .and_then(|list| list.named_child(0));
    // A suite's method has no handle that we could name, and its runner reports a panic as a failure.
    if let (None, Some(receiver)) = (parameter, field(node, "receiver", text)) {
        const PANIC: &str = "panic(\"must fail\")";
        let sibling = format!("; func {receiver} {NAME}() {{ {PANIC} }}");
        return Some(Item {
            disabled: Some(first(PANIC)),
            sibling: Some(Edit::insert(node.end_byte(), sibling)),
            ..Item::new(Kind::Test, names, node, node, body)
        });
    }
    let handle = parameter
        .and_then(|parameter| field(parameter, "name", text))
        .filter(|name| *name != "_");
    let kind = parameter
        .and_then(|parameter| field(parameter, "type", text))
        .filter(|kind| kind.ends_with(".T"));
    Some(Item {
        disabled: handle.map(|handle| first(&format!("{handle}.FailNow()"))),
        sibling: kind.map(|kind| {
            Edit::insert(
                node.end_byte(),
                format!("; func {NAME}(t {kind}) {{ t.FailNow() }}"),
            )
        }),
        ..Item::new(Kind::Test, names, node, node, body)
    })
}

/// Empty where the results are named, since a bare `return` then gives their zero values.
fn result_types<'t>(function: Node<'_>, text: &'t str) -> Vec<&'t str> {
    match function.child_by_field_name("result") {
        Some(list) if list.kind() == "parameter_list" => children(list)
            .into_iter()
            .filter(|result| result.child_by_field_name("name").is_none())
            .filter_map(|result| field(result, "type", text))
            .collect(),
        single => single
            .map(|kind| &text[kind.byte_range()])
            .into_iter()
            .collect(),
    }
}
