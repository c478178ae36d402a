//! Probes written in C's statements, which Java has too. `start` is where a function's first
//! statement can go.

use tree_sitter::Node;

use crate::instrument::dialect::Wrap;

pub(crate) fn probe_at(start: Option<usize>, probe: &str) -> Vec<Wrap> {
    Vec::from_iter(start.map(|start| Wrap::at(start, format!("{probe}; "))))
}

pub(crate) fn return_if(start: usize, probe: &str, result: &str) -> Wrap {
    Wrap::at(start, format!("if ({probe}) {{ return {result}; }} "))
}

/// For a branch that has no braces of its own.
pub(crate) fn probe_in_block(branch: Node<'_>, probe: &str) -> Wrap {
    Wrap::around(branch, format!("{{ {probe}; "), " }")
}

pub(crate) fn skip_if(statement: Node<'_>, probe: &str) -> Wrap {
    Wrap::around(statement, format!("if (!{probe}) {{ "), " }")
}
