//! `phantom_import`: a package that no manifest declares, or a local module that does not exist.
//!
//! This file finds the imports and weighs where each stands; `imports` knows what exists.

use shipmoor_core::finding::{Category, Severity};
use tree_sitter::Node;

use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::imports::{Kind, Missing, go, javascript, python};
use crate::role::Role;
use crate::source::{NodeContext, children, items};

pub(super) static RULE: Rule = Rule {
    name: "phantom_import",
    category: Category::PhantomImport,
    severity: Severity::High,
    summary: "An import of an undeclared package, or of a local module that does not exist",
    fix: "Use what the project already depends on. If the package is real and needed, declare it in the manifest.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["import_statement", "import_from_statement"],
            run: python,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["import_statement", "export_statement"],
            run: script_statement,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["call_expression"],
            run: script_call,
        },
        Check {
            languages: GO,
            kinds: &["import_spec"],
            run: go,
        },
    ],
};

fn python(at: NodeContext<'_>) -> Option<RuleMatch> {
    let handles_absence = |block: Node<'_>| match block.kind() {
        "try_statement" => children(block)
            .into_iter()
            .filter(|part| part.kind() == "except_clause")
            .any(|clause| {
                let caught = at.text_of(clause, "value");
                caught.is_empty()
                    || ["Import", "ModuleNotFound", "Exception"]
                        .iter()
                        .any(|name| caught.contains(name))
            }),
        "with_statement" => block.named_child(0).is_some_and(|clause| {
            ["ImportError", "ModuleNotFoundError"]
                .iter()
                .any(|name| at.text(clause).contains(name))
        }),
        _ => false,
    };
    if at.above().any(handles_absence) {
        return None;
    }
    let names: Vec<&str> = at
        .node
        .children_by_field_name("name", &mut at.node.walk())
        .map(|name| at.text(name.child_by_field_name("name").unwrap_or(name)))
        .collect();
    let missing = match at.field_text("module_name") {
        "" => names
            .iter()
            .filter_map(|name| python::resolve(at.source, name, &[]))
            .min_by_key(|missing| missing.doubt),
        module => python::resolve(at.source, module, &names),
    }?;
    let is_conditional = at
        .above()
        .any(|node| matches!(node.kind(), "if_statement" | "match_statement"));
    let is_deferred = at.ancestors.len() > 1 && missing.kind == Kind::Package;
    // Tests write modules of their own and then import them.
    if is_deferred && at.source.role != Role::Product {
        return None;
    }
    Some(hit(at, missing).unsure_if((is_conditional || is_deferred).then_some(MAY_BE_OPTIONAL)))
}

const MAY_BE_OPTIONAL: &str = "it is not always imported, and so may be optional";

fn script_statement(at: NodeContext<'_>) -> Option<RuleMatch> {
    let required = || {
        children(at.node).into_iter().find_map(|clause| {
            clause
                .child_by_field_name("source")
                .filter(|_| clause.kind() == "import_require_clause")
        })
    };
    let missing = javascript::resolve(
        at.source,
        unquoted(at, at.field("source").or_else(required)?),
    )?;
    let is_declaration = at.source.path.contains(".d.") || at.ancestors.len() > 1;
    Some(hit(at, missing).unsure_if(is_declaration.then_some("it only declares types")))
}

fn script_call(at: NodeContext<'_>) -> Option<RuleMatch> {
    let call = at.text(at.node);
    if !call.starts_with("require(") && !call.starts_with("import(") {
        return None;
    }
    let argument = *items(at.field("arguments")?)
        .first()
        .filter(|argument| argument.kind() == "string")?;
    let is_guarded = at.above().any(|node| node.kind() == "try_statement")
        || at
            .parent()
            .is_some_and(|parent| at.text_of(parent, "property") == "catch");
    if is_guarded || !matches!(at.field_text("function"), "require" | "import") {
        return None;
    }
    let missing = javascript::resolve(at.source, unquoted(at, argument))?;
    let is_within = |kinds: &[&str]| at.above().any(|node| kinds.contains(&node.kind()));
    let is_deferred =
        call.starts_with("import") || is_within(&["statement_block", "arrow_function"]);
    // The product's own modules are not optional, however late they are loaded.
    let is_own = missing.kind == Kind::Module && at.source.role == Role::Product;
    let is_conditional = (is_deferred && !is_own)
        || is_within(&[
            "if_statement",
            "ternary_expression",
            "binary_expression",
            "switch_statement",
        ]);
    Some(hit(at, missing).unsure_if(is_conditional.then_some(MAY_BE_OPTIONAL)))
}

fn go(at: NodeContext<'_>) -> Option<RuleMatch> {
    let missing = go::resolve(at.source, unquoted(at, at.field("path")?))?;
    let doubt =
        go::is_conditional(at.source.text).then_some("a build constraint may leave this file out");
    Some(hit(at, missing).unsure_if(doubt))
}

fn unquoted<'a>(at: NodeContext<'a>, string: Node<'_>) -> &'a str {
    at.text(string).trim_matches(['"', '\'', '`'])
}

fn hit(at: NodeContext<'_>, Missing { kind, name, doubt }: Missing) -> RuleMatch {
    let (message, fix) = match kind {
        Kind::Package => (
            format!(
                "`{name}` is not a declared dependency, a module of this project or part of the standard library."
            ),
            None,
        ),
        Kind::Module => (
            format!("The module `{name}` does not exist."),
            Some("Correct the path, or write the module."),
        ),
        Kind::Member => (
            format!("`{name}` is not defined."),
            Some("Correct the name, or define it."),
        ),
    };
    let source = at.source;
    let doubt = doubt
        .or_else(|| {
            (source.role == Role::Sample || source.path.starts_with('.'))
                .then_some("examples, fixtures and scripts often run elsewhere")
        })
        .or_else(|| {
            (kind == Kind::Package && source.project.was_imported_near(source.path, &name))
                .then_some("the files beside this one already imported it")
        });
    RuleMatch {
        key: Some(name),
        doubt,
        fix,
        ..RuleMatch::at(at.node, message)
    }
}
