//! `placeholder.not_implemented`: a function whose only statement says that it is not written, or fakes a result.

use shipmoor_core::finding::{Category, Severity};
use shipmoor_lang::identifiers::is_one_of;
use tree_sitter::Node;

use super::placeholder::{GO_FUNCTIONS, SCRIPT_FUNCTIONS, Stub, admits_unfinished};
use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::role::Role;
use crate::source::{NodeContext, walk};

pub(super) static RULE: Rule = Rule {
    name: "placeholder.not_implemented",
    category: Category::Placeholder,
    severity: Severity::Medium,
    summary: "A function that says it is not implemented",
    fix: "Write the body. If subclasses are meant to, declare the method abstract.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["function_definition"],
            run: |at| refuses(at, &Stub::python(at)?),
        },
        Check {
            languages: SCRIPTS,
            kinds: SCRIPT_FUNCTIONS,
            run: |at| refuses(at, &Stub::script(at)?),
        },
        Check {
            languages: GO,
            kinds: GO_FUNCTIONS,
            run: |at| refuses(at, &Stub::go(at)?),
        },
    ],
};

fn refuses(at: NodeContext<'_>, stub: &Stub<'_>) -> Option<RuleMatch> {
    let statement = at.text(stub.statement?);
    if stub.is_admitted() && at.source.role == Role::Product && returns_a_constant(stub.statement?)
    {
        let message = format!(
            "`{}` only returns a constant, and says that it is unfinished.",
            stub.name
        );
        return Some(RuleMatch::at(at.node, message));
    }
    let throws = ["raise ", "throw ", "panic("]
        .iter()
        .any(|start| statement.starts_with(start));
    let returns_an_error = statement.starts_with("return ")
        && !statement.contains('\n')
        && (statement.contains("errors.New(") || statement.contains("fmt.Errorf("));
    if !throws && !returns_an_error {
        return None;
    }
    let letters: String = statement
        .chars()
        .filter(char::is_ascii_alphabetic)
        .collect::<String>()
        .to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| letters.contains(word));
    let admitted =
        admits_unfinished(statement) || has_any(&["notyetimplemented", "implementedyet"]);
    // An error is how a Go method declines its part of an interface.
    let is_by_design = has_any(&["support"])
        || (returns_an_error && stub.fills_an_interface)
        || stub.name.to_lowercase().ends_with("implemented");
    let is_bare = has_any(&["notimplemented", "unimplemented"])
        && !is_by_design
        && (stub.is_admitted() || stub.is_unexplained());
    ((admitted || is_bare) && !has_any(&["subclass", "overrid"]))
        .then(|| RuleMatch::at(at.node, format!("`{}` is not implemented.", stub.name)))
}

fn returns_a_constant(statement: Node<'_>) -> bool {
    let constants = "none null nil undefined true false integer float number int_literal string string_start \
        string_content string_end string_fragment interpreted_string_literal interpreted_string_literal_content \
        list dictionary tuple array object pair property_identifier expression_list return_statement comment";
    let mut is_constant = statement.kind() == "return_statement";
    walk(statement, |node, _| {
        is_constant &= !node.is_named() || is_one_of(node.kind(), constants)
    });
    is_constant
}
