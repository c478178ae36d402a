//! Code that works nothing out and changes nothing: it only returns, prints or answers with what is
//! written in it, or with what it was given.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::Search;
use super::roles::is_one_of;
use crate::instrument::dialect::parts;
use crate::instrument::noise::is_arid;
use crate::patterns::pattern;

/// Nodes that only hold other nodes.
const CONTAINERS: &str = "block return_statement return_expression expression_statement expression_list \
    await await_expression parenthesized_expression pair keyed_element literal_element literal_value \
    composite_literal slice_type map_type type_conversion_expression arguments argument_list \
    keyword_argument interpolation template_substitution string_content subscript subscript_expression \
    spread_element boolean_literal unit_expression pass_statement";
const CONSTANTS: [&str; 5] = [
    "None",
    "http.StatusOK",
    "http.StatusCreated",
    "http.StatusAccepted",
    "http.StatusNoContent",
];
const MEMBERS: [&str; 3] = ["attribute", "member_expression", "selector_expression"];

impl<'n> Search<'n, '_> {
    /// The variables that `node` reads, if it is inert.
    pub(super) fn inert_reads(&self, node: Node<'n>) -> Option<Vec<&str>> {
        static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?x)^(?: (?:res|reply)\.(?:json|send|sendStatus|status|code|end|write)
                  | w\.Write(?:Header)? | console\.\w+ | fmt\.F?[pP]rint\w* | (?:click|typer)\.echo | System\.out\.\w+
                  | print | out | jsonify | J(?:SON|son)Response | Promise\.resolve | Ok | Some | \[\]byte )\(
                | ^w\.Header\(\)\.Set\("Content-Type"
                "#,
            )
        });
        let kind = node.kind();
        let code = self.code(node);
        let inner = if kind == "expression_statement" && is_arid(node, self.text)
            || CONSTANTS.contains(&code)
        {
            Vec::new()
        } else if matches!(
            kind,
            "identifier" | "shorthand_property_identifier" | "self" | "this"
        ) {
            return Some(vec![code]);
        } else if self.kinds.calls.contains(&kind) {
            let arguments = node.child_by_field_name("arguments")?;
            OUTPUT.is_match(code).then(|| vec![arguments])?
        } else if MEMBERS.contains(&kind) {
            Vec::from_iter(node.named_child(0))
        } else if node.child_count() == 0 || self.is_a_container(node) {
            parts(node)
        } else {
            return None;
        };
        let reads: Option<Vec<_>> = inner.into_iter().map(|it| self.inert_reads(it)).collect();
        Some(reads?.concat())
    }

    fn is_a_container(&self, node: Node<'n>) -> bool {
        let kinds = [
            self.kinds.blocks,
            self.kinds.collections,
            self.kinds.strings,
        ];
        kinds.iter().any(|it| it.contains(&node.kind())) || is_one_of(CONTAINERS, node)
    }
}
