//! The small faults that an expression can be given.

use std::collections::HashMap;

use tree_sitter::Node;

use super::dialect::{Dialect, Kinds, ancestors, descendants, one_line, parts, source};
use super::{ChangedFile, MutantKind, noise};
use crate::identifiers::identifiers;
use crate::outline::children;

pub(super) struct Mutation<'n> {
    pub(super) kind: MutantKind,
    pub(super) target: Node<'n>,
    /// The row of the token that changes.
    pub(super) row: usize,
    pub(super) replacement: String,
}

impl<'n> Mutation<'n> {
    fn new(kind: MutantKind, target: Node<'n>, replacement: &str) -> Self {
        Self {
            kind,
            target,
            row: target.start_position().row,
            replacement: replacement.to_owned(),
        }
    }
}

pub(super) fn of<'n>(
    dialect: &dyn Dialect,
    node: Node<'n>,
    text: &str,
    in_loop: bool,
) -> Vec<Mutation<'n>> {
    let kinds = dialect.kinds();
    if kinds.conditionals.contains(&node.kind()) {
        conditional(dialect, node, text, in_loop)
    } else if let Some(binary) = Binary::of(kinds, node, text) {
        binary.mutations(dialect, text, in_loop)
    } else if kinds.calls.contains(&node.kind()) {
        let mut mutations = limit(kinds, node, text);
        mutations.extend(without_tidying(node, text));
        mutations
    } else if kinds.collections.contains(&node.kind()) {
        choices(kinds, node, text)
    } else {
        Vec::from_iter(constant(kinds, node, text, in_loop))
    }
}

fn conditional<'n>(
    dialect: &dyn Dialect,
    node: Node<'n>,
    text: &str,
    in_loop: bool,
) -> Vec<Mutation<'n>> {
    let Some(condition) = dialect.condition(node) else {
        return Vec::new();
    };
    let [never, always] = dialect.kinds().booleans;
    let code = source(node, text);
    let ends_a_loop = in_loop && identifiers(code).any(|it| matches!(it, "break" | "return"));
    let mut mutations = Vec::new();
    if !ends_a_loop && !noise::is_shortcut(source(condition, text), code) {
        mutations.push(Mutation::new(MutantKind::Condition, condition, never));
    }
    if !(in_loop && identifiers(code).any(|word| word == "continue")) {
        mutations.push(Mutation::new(MutantKind::Condition, condition, always));
    }
    mutations
}

pub(super) struct Binary<'n, 't> {
    node: Node<'n>,
    pub(super) left: Node<'n>,
    pub(super) operator: &'t str,
    pub(super) right: Node<'n>,
    token: Node<'n>,
}

impl<'n, 't> Binary<'n, 't> {
    pub(super) fn of(kinds: &Kinds, node: Node<'n>, text: &'t str) -> Option<Self> {
        if !kinds.binaries.contains(&node.kind()) {
            return None;
        }
        let [left, token, right] = children(node)[..] else {
            return None;
        };
        Some(Self {
            node,
            left,
            operator: source(token, text),
            right,
            token,
        })
    }

    fn mutations(&self, dialect: &dyn Dialect, text: &str, in_loop: bool) -> Vec<Mutation<'n>> {
        let kinds = dialect.kinds();
        let left = source(self.left, text);
        let right = source(self.right, text);
        let mutation = |kind, replacement: &str| Mutation {
            row: self.token.start_position().row,
            ..Mutation::new(kind, self.node, replacement)
        };
        let swapped = |kind, operator| vec![mutation(kind, &format!("{left} {operator} {right}"))];
        let has_text = || {
            let inner = descendants(self.node, |node| !kinds.calls.contains(&node.kind()));
            inner
                .iter()
                .any(|node| kinds.strings.contains(&node.kind()))
        };
        let conditional = ancestors(self.node).find(|outer| {
            !matches!(
                outer.kind(),
                "parenthesized_expression" | "condition_clause"
            )
        });
        let conditional = conditional.filter(|outer| kinds.conditionals.contains(&outer.kind()));
        let decided = conditional.map_or("", |outer| source(outer, text));
        match self.operator {
            "<" | "<=" | ">" | ">=" if noise::is_clamp(decided, left, right) => Vec::new(),
            "<" => swapped(MutantKind::Boundary, "<="),
            "<=" => swapped(MutantKind::Boundary, "<"),
            ">" => swapped(MutantKind::Boundary, ">="),
            ">=" => swapped(MutantKind::Boundary, ">"),
            _ if is_in_loop_head(kinds, self.node) => Vec::new(),
            "&&" | "||" | "and" | "or" => [left, right]
                .map(|operand| mutation(MutantKind::Operand, operand))
                .into(),
            // The condition as a whole has its own mutants.
            _ if conditional.is_some_and(|it| it.kind().starts_with("if")) => Vec::new(),
            "==" => swapped(MutantKind::Condition, "!="),
            "!=" => swapped(MutantKind::Condition, "=="),
            "===" => swapped(MutantKind::Condition, "!=="),
            "!==" => swapped(MutantKind::Condition, "==="),
            "in" if kinds.booleans[1] == "True" => swapped(MutantKind::Condition, "not in"),
            _ if has_text() || in_loop && right == "1" => Vec::new(),
            "+" if !right.starts_with('&') => swapped(MutantKind::Operator, "-"),
            "-" => swapped(MutantKind::Operator, "+"),
            "*" => swapped(MutantKind::Operator, "/"),
            "%" => swapped(MutantKind::Operator, "/"),
            "/" | "//" if !in_loop => swapped(MutantKind::Operator, "*"),
            _ => Vec::new(),
        }
    }
}

/// `min(a, b)` and `a.min(b)` without the limit.
fn limit<'n>(kinds: &Kinds, call: Node<'n>, text: &str) -> Vec<Mutation<'n>> {
    let callee = call.child_by_field_name("function");
    let arguments = call.child_by_field_name("arguments");
    let (Some(callee), Some(arguments)) = (callee, arguments) else {
        return Vec::new();
    };
    if !matches!(noise::callee(call, text).as_str(), "min" | "max") || is_generator(arguments) {
        return Vec::new();
    }
    let mut operands = parts(arguments);
    operands.extend(callee.child_by_field_name("value"));
    let is_plain = |node: &Node<'_>| !source(*node, text).contains(['=', '{']);
    if operands.len() != 2 || !operands.iter().all(is_plain) {
        return Vec::new();
    }
    operands.retain(|node| {
        !kinds.numbers.contains(&node.kind()) && !source(*node, text).starts_with(['*', '.'])
    });
    operands
        .into_iter()
        .map(|operand| Mutation::new(MutantKind::Operand, call, source(operand, text)))
        .collect()
}

/// `sorted(a)`, `round(a)` and `a.trim()` as plain `a`. Tests often pass input that is tidy already.
fn without_tidying<'n>(call: Node<'n>, text: &str) -> Option<Mutation<'n>> {
    const FUNCTIONS: &str = "sorted reversed abs round math.floor math.ceil \
                             Math.abs Math.round Math.floor Math.ceil Math.trunc \
                             math.Abs math.Round math.Floor math.Ceil \
                             strings.ToLower strings.ToUpper strings.TrimSpace";
    const METHODS: &str = "strip lstrip rstrip lower upper casefold trim trimStart trimEnd \
                           trim_start trim_end toLowerCase toUpperCase toSorted \
                           abs round floor ceil";
    let is_one_of = |names: &str, name: &str| names.split_whitespace().any(|it| it == name);
    let callee = call.child_by_field_name("function")?;
    let operand = if is_one_of(FUNCTIONS, source(callee, text)) {
        let arguments = call.child_by_field_name("arguments")?;
        *parts(arguments)
            .first()
            .filter(|_| !is_generator(arguments))?
    } else {
        let [receiver, method] = parts(callee)[..] else {
            return None;
        };
        is_one_of(METHODS, source(method, text)).then_some(receiver)?
    };
    let operand = source(operand, text);
    let is_whole = !operand.contains(" for ");
    is_whole.then(|| Mutation::new(MutantKind::Operand, call, operand))
}

/// `max(len(x) for x in xs)` has one argument, which cannot be split.
fn is_generator(arguments: Node<'_>) -> bool {
    arguments.kind() == "generator_expression"
}

/// Each word of a short list in a function, replaced by one that nothing matches.
fn choices<'n>(kinds: &Kinds, list: Node<'n>, text: &str) -> Vec<Mutation<'n>> {
    const MOST: usize = 4;
    let words = parts(list);
    let is_a_word =
        |it: &Node<'_>| kinds.strings.contains(&it.kind()) && !source(*it, text).starts_with('b');
    let is_searched = list.parent().is_some_and(|outer| {
        outer.kind().starts_with("for_")
            || Binary::of(kinds, outer, text).is_some_and(|it| it.operator.ends_with("in"))
            || source(outer, text).ends_with(".includes")
    });
    if words.len() > MOST || !words.iter().all(is_a_word) || !is_searched {
        return Vec::new();
    }
    let whole = source(list, text);
    let without = |word: &Node<'_>| whole.replacen(source(*word, text), "\"?\"", 1);
    let mutation = |word| Mutation::new(MutantKind::Operand, list, &without(word));
    words.iter().map(mutation).collect()
}

fn constant<'n>(kinds: &Kinds, node: Node<'n>, text: &str, in_loop: bool) -> Option<Mutation<'n>> {
    let code = source(node, text);
    let [no, yes] = kinds.booleans;
    let replacement = if node.child_count() > 1 || !node.is_named() {
        return None;
    } else if kinds.numbers.contains(&node.kind()) {
        next_number(code).filter(|_| !(in_loop && code == "1"))?
    } else if code == yes && parts(node).is_empty() {
        no.to_owned()
    } else if code == no && parts(node).is_empty() {
        yes.to_owned()
    } else {
        return None;
    };
    if is_in_loop_head(kinds, node) || noise::is_incidental(kinds, node, text) {
        return None;
    }
    // Shown with what is around it, a bare number is easier to find in its line.
    let outer = node.parent().filter(|outer| {
        Binary::of(kinds, *outer, text).is_some() && one_line(source(*outer, text)).is_some()
    });
    let target = outer.unwrap_or(node);
    let before = &text[target.start_byte()..node.start_byte()];
    let after = &text[node.end_byte()..target.end_byte()];
    Some(Mutation {
        row: node.start_position().row,
        ..Mutation::new(
            MutantKind::Constant,
            target,
            &format!("{before}{replacement}{after}"),
        )
    })
}

/// One more than a plain decimal number.
fn next_number(code: &str) -> Option<String> {
    let digits = code.replace('_', "");
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let is_octal = whole.len() > 1 && whole.starts_with('0');
    let next = whole
        .parse::<u32>()
        .ok()
        .filter(|_| !is_octal)?
        .checked_add(1)?;
    Some(format!("{next}{fraction}"))
}

fn is_in_loop_head(kinds: &Kinds, node: Node<'_>) -> bool {
    ancestors(node)
        .take_while(|outer| !kinds.blocks.contains(&outer.kind()))
        .any(|outer| kinds.loops.contains(&outer.kind()))
}

/// The expression that a condition tests, a `return` gives or an assignment stores.
pub(super) fn value_of<'n>(dialect: &dyn Dialect, node: Node<'n>) -> Option<Node<'n>> {
    let kind = node.kind();
    let value = if dialect.kinds().conditionals.contains(&kind) {
        dialect.condition(node)
    } else if kind.starts_with("return_") {
        parts(node).pop()
    } else if kind.contains("assignment") || kind == "short_var_declaration" {
        node.child_by_field_name("right")
    } else if matches!(kind, "let_declaration" | "variable_declarator") {
        node.child_by_field_name("value")
    } else {
        None
    };
    value.filter(|value| value.start_position().row == value.end_position().row)
}

/// For each line that replaces exactly one old line, the values on that old line.
pub(super) fn former_values(
    dialect: &dyn Dialect,
    old_root: Node<'_>,
    file: &ChangedFile<'_>,
) -> HashMap<usize, Vec<(u16, String)>> {
    let replaced: HashMap<usize, usize> = file
        .hunks
        .iter()
        .filter(|(old, new)| old.len() == 1 && new.len() == 1)
        .map(|(old, new)| (old.start, new.start))
        .collect();
    let mut values: HashMap<_, Vec<_>> = HashMap::new();
    for node in descendants(old_root, |_| !replaced.is_empty()) {
        if let Some(value) = value_of(dialect, node)
            && let Some(row) = replaced.get(&value.start_position().row)
        {
            let former = source(value, file.old).to_owned();
            values
                .entry(*row)
                .or_default()
                .push((node.kind_id(), former));
        }
    }
    values
}
