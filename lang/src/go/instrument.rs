//! Probes in Go. It has no conditional expression, so a switch repeats the nearest boolean
//! expression or simple statement around its mutant.

use tree_sitter::Node;

use crate::instrument::SiteId;
use crate::instrument::dialect::{
    Dialect, Kinds, Wrap, ancestors, is_field, one_line, parts, source,
};
use crate::outline::field;

pub(crate) struct Go;

const KINDS: Kinds = Kinds {
    blocks: &["statement_list"],
    declarations: &[
        "empty_statement",
        "type_declaration",
        "const_declaration",
        "block",
    ],
    functions: &["function_declaration", "method_declaration", "func_literal"],
    conditionals: &["if_statement"],
    loops: &["for_statement"],
    cases: &["expression_case"],
    binaries: &["binary_expression"],
    calls: &["call_expression"],
    numbers: &["int_literal", "float_literal"],
    strings: &[
        "interpreted_string_literal",
        "raw_string_literal",
        "rune_literal",
    ],
    collections: &["literal_value"],
    booleans: ["false", "true"],
};

/// Under names of our own, since the file may import them too.
const IMPORTS: &str = concat!(
    r#"; import (shipmoorOS "os"; shipmoorRuntime "runtime"; shipmoorStrconv "strconv"; "#,
    r#"shipmoorStrings "strings"; shipmoorSync "sync"; shipmoorTime "time")"#,
);

impl Dialect for Go {
    fn kinds(&self) -> &'static Kinds {
        &KINDS
    }

    fn is_closed(&self, node: Node<'_>, _: &str) -> bool {
        matches!(
            node.kind(),
            "const_declaration" | "type_declaration" | "array_type"
        )
    }

    fn runtime(&self, root: Node<'_>, text: &str, file: SiteId) -> Vec<Wrap> {
        let package = parts(root)
            .into_iter()
            .find(|it| it.kind() == "package_clause");
        let code = include_str!("probe.go.txt").replace("FILE", &file.to_string());
        package.map_or_else(Vec::new, |package| {
            vec![
                Wrap::at(package.end_byte(), IMPORTS.to_owned()),
                Wrap::at(text.len(), code),
            ]
        })
    }

    fn probe_name(&self, _: Node<'_>, file: SiteId) -> String {
        format!("shipmoorProbe{file}")
    }

    fn function_name<'t>(&self, function: Node<'_>, text: &'t str) -> Option<&'t str> {
        // `var now = func() {}` is how Go lets a test replace a function.
        let variable = ancestors(function)
            .nth(1)
            .filter(|it| it.kind() == "var_spec");
        field(variable.unwrap_or(function), "name", text)
    }

    fn stub_results(&self, function: Node<'_>, text: &str) -> Vec<String> {
        let types = result_types(function, text);
        if types.is_empty() {
            return vec![String::new()];
        }
        let values: Vec<_> = types.iter().map(|kind| two_values(kind)).collect();
        let [first, second] = [0, 1].map(|index| {
            let row: Vec<_> = values.iter().map(|pair| pair[index].as_str()).collect();
            row.join(", ")
        });
        if first == second || first.contains('\n') {
            return Vec::new();
        }
        vec![first, second]
    }

    fn probe_entry(&self, function: Node<'_>, _: &str, probe: &str) -> Vec<Wrap> {
        let body = function.child_by_field_name("body");
        Vec::from_iter(body.map(|body| Wrap::at(body.start_byte() + 1, format!("{probe}; "))))
    }

    fn stub(&self, function: Node<'_>, _: &str, probe: &str, result: &str) -> Option<Wrap> {
        let at = function.child_by_field_name("body")?.start_byte() + 1;
        Some(Wrap::at(at, format!("if {probe} {{ return {result} }}; ")))
    }

    fn probe_branch(&self, node: Node<'_>, probe: &str) -> Option<Wrap> {
        let is_else_if =
            node.kind() == "if_statement" && is_field(node, &["if_statement"], "alternative");
        is_else_if.then(|| Wrap::around(node, format!("{{ {probe}; "), " }"))
    }

    fn switch(&self, node: Node<'_>, text: &str, probe: &str, replacement: &str) -> Option<Wrap> {
        let host = std::iter::once(node)
            .chain(ancestors(node))
            .find(|outer| is_boolean(*outer, text) || is_statement(*outer))?;
        let mutated = one_line(&format!(
            "{}({replacement}){}",
            &text[host.start_byte()..node.start_byte()],
            &text[node.end_byte()..host.end_byte()]
        ))?;
        // The values of `return a, b` cannot be put in parentheses.
        let mutated = match node.kind() {
            "expression_list" => mutated.replace(&format!("({replacement})"), replacement),
            _ => mutated,
        };
        if is_boolean(host, text) {
            let before = format!("({probe} && ({mutated}) || !{probe} && (");
            return Some(Wrap::around(host, before, "))"));
        }
        match host.kind() {
            "return_statement" | "assignment_statement" | "expression_statement" => Some(
                Wrap::around(host, format!("if {probe} {{ {mutated} }} else {{ "), " }"),
            ),
            "short_var_declaration" => {
                let again = format!("; if {probe} {{ {} }}", mutated.replacen(":=", "=", 1));
                Some(Wrap::around(host, String::new(), &again))
            }
            _ => None,
        }
    }

    fn skip(&self, statement: Node<'_>, _: &str, probe: &str) -> Option<Wrap> {
        let effects = [
            "expression_statement",
            "assignment_statement",
            "inc_statement",
            "dec_statement",
        ];
        effects
            .contains(&statement.kind())
            .then(|| Wrap::around(statement, format!("if !{probe} {{ "), " }"))
    }
}

fn is_statement(node: Node<'_>) -> bool {
    node.parent()
        .is_some_and(|it| it.kind() == "statement_list")
}

fn is_boolean(node: Node<'_>, text: &str) -> bool {
    let operator = field(node, "operator", text).unwrap_or_default();
    is_field(node, &["if_statement"], "condition")
        || node.kind() == "binary_expression"
            && matches!(
                operator,
                "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">="
            )
}

/// The type of each result, named or not.
fn result_types<'t>(function: Node<'_>, text: &'t str) -> Vec<&'t str> {
    let Some(result) = function.child_by_field_name("result") else {
        return Vec::new();
    };
    if result.kind() != "parameter_list" {
        return vec![source(result, text)];
    }
    let mut types = Vec::new();
    for group in parts(result) {
        let names = group
            .children_by_field_name("name", &mut group.walk())
            .count();
        let kind = field(group, "type", text).unwrap_or_default();
        types.extend(std::iter::repeat_n(kind, names.max(1)));
    }
    types
}

/// The same value twice where no second one is known.
fn two_values(kind: &str) -> [String; 2] {
    let name = kind.trim_end_matches(char::is_numeric);
    let pair = match name {
        "int" | "uint" | "float" | "byte" | "rune" | "time.Duration" => ["0", "97"],
        "string" => ["\"\"", "\"?\""],
        "bool" => ["false", "true"],
        "error" => ["nil", "nil"],
        _ if kind.starts_with("[]") => return ["nil".to_owned(), format!("make({kind}, 1)")],
        _ => return [format!("*new({kind})"), format!("*new({kind})")],
    };
    pair.map(str::to_owned)
}
