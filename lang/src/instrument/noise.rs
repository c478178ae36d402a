//! Code whose mutants nobody would write a test for: logging, messages, timing, tuning, and the
//! shapes in which a mutant usually means the same as the original.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::dialect::{Kinds, ancestors, source};
use super::mutators::Binary;
use crate::outline::field;
use crate::patterns::pattern;

/// The last name of what a call calls, in lower case.
pub(super) fn callee(call: Node<'_>, text: &str) -> String {
    let named = ["function", "constructor", "name"]
        .into_iter()
        .find_map(|name| field(call, name, text));
    let last = named.and_then(|code| code.rsplit(['.', ':']).next());
    last.unwrap_or_default().to_lowercase()
}

/// A statement that need not run in any test: it logs, asserts, passes an error on, or quiets a warning.
pub(super) fn is_arid(statement: Node<'_>, text: &str) -> bool {
    static ARID: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:(?:self|this|\w)\.)?_?(?i:log|logger|logging|slog|klog|tracing|metrics)(?:\.|::)",
            r"(?i:debug|info|warn|error|trace|exception|critical|log|print|with|inc)",
            r"|^console\.(?:debug|warn|trace|info)\(|^(?:debug|info|warn|error|trace|dbg)!",
            r"|^(?:debug_assert\w*|unreachable)!|^assert |^raise NotImplementedError|^debug\(|^\(void\) ?\w+;$",
            r"|^if err != nil \{\s*return [^\n]*\berr\b[^\n]*\s*\}$",
            r"|^if (?:__name__ ==|(?:\w+\.)?TYPE_CHECKING|\(require\.main ===)|^(?:__all__|TYPE_CHECKING =)|^\.\.\.$",
        ))
    });
    ARID.is_match(source(statement, text))
}

/// A node that builds a message, waits, sizes or tidies a buffer, or describes an object to a person.
pub(super) fn hides_mutants(kinds: &Kinds, node: Node<'_>, text: &str) -> bool {
    static CALLEE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:error|errorf|exception|warning)$|^(?:warn|panic|expect|sleep|settimeout|reserve)$",
            r"|^(?:with_capacity|grow|make|lru_cache|getlogger)$",
        ))
    });
    static UPKEEP: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(?:cleanup|compact\w*|resize|load)_?(?:factor|threshold)"));
    let kind = node.kind();
    if kinds.calls.contains(&kind) {
        CALLEE.is_match(&callee(node, text))
    } else if kinds.functions.contains(&kind) {
        field(node, "name", text) == Some("__repr__")
    } else if kinds.conditionals.contains(&kind) {
        field(node, "condition", text).is_some_and(|it| UPKEEP.is_match(it))
    } else {
        kinds.strings.contains(&kind)
    }
}

/// Whether a test could be expected to notice that this statement did not run.
pub(super) fn is_worth_dropping(code: &str, in_loop: bool) -> bool {
    static UPKEEP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^[\w.:]*\b(?:close|flush|sleep|r?lock|r?unlock|reserve|grow|drop|done|panic|exit",
            r"|fatal\w*|super|helper)\(|cache|memo",
        ))
    });
    // Without its step, a loop that waits on a condition never ends.
    let may_be_a_step = ["+=", "-=", "/=", ">>=", "++", "--", "pop", "shift", "next"]
        .iter()
        .any(|sign| code.contains(sign));
    !UPKEEP.is_match(code) && !(in_loop && (may_be_a_step || code.contains(" = ")))
}

/// A guard that skips work on empty input, or finds a cached result. The code after it often
/// gives the same answer.
pub(super) fn is_shortcut(condition: &str, conditional: &str) -> bool {
    static EMPTY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(?:not |!)[\w.]+$|is_empty\(\)$|===? (?:0|""|'')$"#));
    static GIVES_NOTHING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?m)\b(?:continue|return(?: (?:0|0\.0|""|''|\[\]|\{\}|nil|\w+::new\(\)|vec!\[\]))?)"#,
            r"\s*(?:;|\}|$)",
        ))
    });
    condition.to_lowercase().contains("cache")
        || EMPTY.is_match(condition) && GIVES_NOTHING.is_match(conditional)
}

/// `if a > b { a = b }` and its kin, where either branch gives the same result at the boundary.
pub(super) fn is_clamp(conditional: &str, left: &str, right: &str) -> bool {
    let spaced = conditional.replace([';', '{', '}', '(', ')', ':', '?'], " ");
    let code = format!(
        " {} ",
        spaced.split_whitespace().collect::<Vec<_>>().join(" ")
    );
    let bare = |operand: &str| {
        let spaced = operand.replace(['(', ')', ':'], " ");
        spaced.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let (left, right) = (bare(left), bare(right));
    [(&left, &right), (&right, &left)].iter().any(|(a, b)| {
        let shapes = [
            format!(" {a} = {b} "),
            format!(" {a} = -{a} "),
            format!(" {a} else {b} "),
            format!(" {right} {a} {b} "),
        ];
        shapes.iter().any(|shape| code.contains(shape))
            || code.starts_with(&format!(" {a} if ")) && code.ends_with(&format!(" else {b} "))
    }) || code.contains(&format!(" {right} return {right} "))
}

/// A literal that is an option to a call, a tuning value, a sign, or a boundary that has a mutant
/// of its own.
pub(super) fn is_incidental(kinds: &Kinds, literal: Node<'_>, text: &str) -> bool {
    static TUNING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)timeout|delay|interval|buf|chunk|cache|capacity|version|debug|verbose|cleanup",
            r"|enumerable|writable|configurable",
        ))
    });
    let is_wrapper = |kind: &str| {
        kind.starts_with("unary") || matches!(kind, "keyword_argument" | "expression_list")
    };
    let Some(outer) = ancestors(literal).find(|outer| !is_wrapper(outer.kind())) else {
        return true;
    };
    let line_start = text[..literal.start_byte()].rfind('\n').unwrap_or(0);
    if TUNING.is_match(&text[line_start..literal.start_byte()]) {
        return true;
    }
    if let Some(binary) = Binary::of(kinds, outer, text) {
        return matches!(
            binary.operator,
            "<" | "<=" | ">" | ">=" | "==" | "===" | "!=" | "!=="
        );
    }
    if let Some(call) = outer.parent().filter(|it| kinds.calls.contains(&it.kind())) {
        let counts = [
            "min",
            "max",
            "clamp",
            "round",
            "range",
            "slice",
            "get",
            "unwrap_or",
        ];
        return !counts.contains(&callee(call, text).as_str());
    }
    let is_result =
        outer.kind().starts_with("return") || kinds.conditionals.contains(&outer.kind());
    is_result && source(literal, text) == "1"
}
