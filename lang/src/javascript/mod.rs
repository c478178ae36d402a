//! JavaScript and TypeScript.

pub(crate) mod instrument;
pub(crate) mod links;
pub(crate) mod outline;

use tree_sitter::Node;

pub fn is_function(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "function_declaration"
            | "function_expression"
            | "arrow_function"
            | "method_definition"
            | "generator_function"
            | "generator_function_declaration"
    )
}

/// `lodash` of `lodash/fp`, and `@babel/core` of `@babel/core/lib`.
pub fn package_of(specifier: &str) -> &str {
    let end = specifier
        .match_indices('/')
        .nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(index, _)| &specifier[..index])
}
