//! What a constant does in its function: it picks out an input, or it is given as a result.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::Search;
use crate::identifiers::identifiers;
use crate::instrument::dialect::{ancestors, descendants, parts};
use crate::instrument::mutators::Binary;
use crate::patterns::pattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It is held against `subject`, or looked for in it.
    Key { subject: String, is_in_table: bool },
    /// It is part of a result. `label` has the names of the fields and variables that it fills.
    Answer { label: String },
}

/// What has been passed on the way up from a constant.
#[derive(Clone, Default)]
struct Way {
    label: String,
    is_in_collection: bool,
    /// It is the first of a pair.
    starts_a_row: bool,
    /// It is the value of a pair whose key is a name, such as a unit's.
    is_in_named_field: bool,
    /// It came through a variable, so the next one is not followed.
    is_indirect: bool,
}

const EQUALITIES: [&str; 6] = ["==", "===", "!=", "!==", "in", "not in"];
const PAIRS: [&str; 2] = ["pair", "keyed_element"];
const NAMED_VALUES: [&str; 2] = ["keyword_argument", "field_initializer"];
const BINDINGS: &str = "assignment assignment_expression assignment_statement variable_declarator \
    const_spec var_spec short_var_declaration let_declaration const_item static_item \
    field_definition public_field_definition init_declarator";
const RESULTS: &str = "return_statement return_expression arrow_function lambda closure_expression";
/// Nodes that pass a value on unchanged, or as a part of a larger one.
const WRAPPERS: &str = "parenthesized_expression unary_expression unary_operator negative_literal \
    literal_element composite_literal reference_expression expression_list argument_list arguments \
    token_tree as_expression struct_expression field_initializer_list concatenated_string await \
    await_expression attribute member_expression field_expression selector_expression \
    conditional_expression ternary_expression";

pub(super) fn is_one_of(kinds: &str, node: Node<'_>) -> bool {
    kinds.split_whitespace().any(|kind| kind == node.kind())
}

impl<'n> Search<'n, '_> {
    /// `None` for any other use, such as in a sum, a message or a call. `scope` is searched for the
    /// uses of a variable that holds the constant.
    pub(super) fn role(&self, constant: Node<'n>, scope: Node<'n>) -> Option<Role> {
        self.role_from(constant, scope, Way::default())
    }

    fn role_from(&self, start: Node<'n>, scope: Node<'n>, mut way: Way) -> Option<Role> {
        let mut inner = start;
        for outer in ancestors(start) {
            let kind = outer.kind();
            let is_first = parts(outer).first() == Some(&inner);
            if let Some(binary) = Binary::of(self.kinds, outer, self.text) {
                if EQUALITIES.contains(&binary.operator) || self.is_near_enough(&binary, outer) {
                    return Some(self.key(outer, inner));
                }
                let is_first_choice = is_first && matches!(binary.operator, "||" | "??" | "or");
                if !is_first_choice && !self.code(binary.right).starts_with("time.") {
                    return None;
                }
            } else if self.kinds.cases.contains(&kind) {
                return Some(self.in_case(outer, is_first, way));
            } else if self.kinds.calls.contains(&kind) || kind == "macro_invocation" {
                match Callee::of(self.callee(outer)) {
                    Callee::Matches if self.is_replacement(start, outer, inner) => return None,
                    Callee::Matches => return Some(self.key(outer, inner)),
                    Callee::LooksUp if is_first => return way.looked_up(self.code(outer)),
                    Callee::LooksUp if way.is_in_collection => {}
                    Callee::Wraps => {}
                    Callee::LooksUp | Callee::Other => return None,
                }
            } else if kind.starts_with("subscript") || kind == "index_expression" {
                let is_table = is_first && way.is_in_collection;
                return way
                    .looked_up(&self.beside(outer, inner))
                    .filter(|_| is_table);
            } else if kind.starts_with("for_") || kind == "range_clause" {
                return way.is_in_collection.then(|| self.key(inner, inner));
            } else if is_one_of(BINDINGS, outer) {
                return self.through_binding(outer, inner, scope, way);
            } else if is_one_of(RESULTS, outer) || self.kinds.blocks.contains(&kind) {
                let is_a_record_key = way.starts_a_row && !way.label.is_empty();
                return (!is_a_record_key).then_some(Role::Answer { label: way.label });
            } else if PAIRS.contains(&kind) || NAMED_VALUES.contains(&kind) {
                way.starts_a_row |= is_first;
                way.is_in_named_field |= self.literals(parts(outer)[0]).is_empty();
                way.label += &format!(" {}", self.code(parts(outer)[0]));
            } else if self.kinds.collections.contains(&kind) {
                let outside = ancestors(outer).find(|it| it.kind() != "literal_element");
                let is_row = outside.is_some_and(|it| self.kinds.collections.contains(&it.kind()));
                way.starts_a_row |= is_first && is_row && !way.is_in_collection;
                way.is_in_collection = true;
            } else if !self.passes_on(outer, inner) {
                return None;
            }
            inner = outer;
        }
        None
    }

    /// Whether `outer` gives `inner` as its own value, or as a part of it.
    fn passes_on(&self, outer: Node<'n>, inner: Node<'n>) -> bool {
        let is_its_condition = self.kinds.conditionals.contains(&outer.kind())
            && self.dialect.condition(outer) == Some(inner);
        !is_its_condition && (is_one_of(WRAPPERS, outer) || outer.kind().ends_with("_pattern"))
    }

    /// Whether `constant` is what a call of `replace` puts in, and not what it looks for.
    fn is_replacement(&self, constant: Node<'n>, call: Node<'n>, arguments: Node<'n>) -> bool {
        self.callee(call).to_lowercase().starts_with("replace")
            && parts(arguments).last() == Some(&constant)
    }

    /// Whether `difference` is that of `abs(a - b) < 1e-9`, which is how floats are equal.
    fn is_near_enough(&self, binary: &Binary<'n, '_>, difference: Node<'n>) -> bool {
        static TOLERANCE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"abs\(.*\) <=? (?:0\.0|\de-|[\w:.]*(?i:eps))"));
        let mut outers = ancestors(difference);
        let comparison = outers.find(|it| self.kinds.binaries.contains(&it.kind()));
        binary.operator == "-" && comparison.is_some_and(|it| TOLERANCE.is_match(self.code(it)))
    }

    fn in_case(&self, case: Node<'n>, is_pattern: bool, way: Way) -> Role {
        if !is_pattern {
            return Role::Answer { label: way.label };
        }
        let subject = ancestors(case).take(2).find_map(|outer| {
            let named = |name| outer.child_by_field_name(name);
            named("value").or_else(|| named("subject"))
        });
        Role::Key {
            subject: subject.map_or("", |it| self.code(it)).to_owned(),
            is_in_table: false,
        }
    }

    /// The role of the variable that `binding` gives `value` to.
    fn through_binding(
        &self,
        binding: Node<'n>,
        value: Node<'n>,
        scope: Node<'n>,
        mut way: Way,
    ) -> Option<Role> {
        let (target, _) = self.code(binding).split_once('=')?;
        if way.is_indirect || parts(binding).first() == Some(&value) {
            return None;
        }
        way.label += &format!(" {target}");
        if parts(binding)[0].kind().starts_with("subscript") {
            return Some(Role::Answer { label: way.label });
        }
        way.is_indirect = true;
        let names: Vec<_> = identifiers(target.split(':').next().unwrap_or(target)).collect();
        let mut uses = descendants(scope, |_| true);
        uses.retain(|it| {
            it.kind().ends_with("identifier")
                && names.contains(&self.code(*it))
                && !binding.byte_range().contains(&it.start_byte())
        });
        let roles = uses
            .iter()
            .map(|it| self.role_from(*it, scope, way.clone()));
        let role = roles
            .flatten()
            .min_by_key(|it| matches!(it, Role::Answer { .. }));
        // Another file may be the one that uses a table.
        let is_exported_table = scope.byte_range().contains(&binding.start_byte())
            && !self.kinds.functions.contains(&scope.kind())
            && way.is_in_collection;
        role.or_else(|| way.looked_up(target).filter(|_| is_exported_table))
    }

    fn key(&self, comparison: Node<'n>, constant: Node<'n>) -> Role {
        Role::Key {
            subject: self.beside(comparison, constant),
            is_in_table: false,
        }
    }

    /// The code of `outer` without `inner`. Of a call's arguments, only the strings are left out.
    fn beside(&self, outer: Node<'n>, inner: Node<'n>) -> String {
        static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"]*"|'[^']*'"#));
        if inner.kind().starts_with("argument") || inner.kind() == "token_tree" || outer == inner {
            return STRING.replace_all(self.code(outer), "").into_owned();
        }
        let before = &self.text[outer.start_byte()..inner.start_byte()];
        format!("{before}{}", &self.text[inner.end_byte()..outer.end_byte()])
    }

    /// The last name of what a call, a constructor or a macro calls.
    fn callee(&self, call: Node<'n>) -> &str {
        let named = ["function", "constructor", "macro", "name", "type"]
            .into_iter()
            .find_map(|name| call.child_by_field_name(name));
        let code = named.map_or("", |it| self.code(it));
        identifiers(code.split("::<").next().unwrap_or(code))
            .last()
            .unwrap_or_default()
    }
}

impl Way {
    /// The role of a constant in a table from which `lookup` picks a row.
    fn looked_up(self, lookup: &str) -> Option<Role> {
        if self.is_in_named_field {
            return None;
        } else if !self.starts_a_row {
            return Some(Role::Answer { label: self.label });
        }
        let mut pieces = lookup.rsplit(['}', ']']);
        let subject = pieces.find(|it| it.contains(char::is_alphabetic));
        Some(Role::Key {
            subject: subject.unwrap_or_default().to_owned(),
            is_in_table: true,
        })
    }
}

/// What a call does with a constant that it is given, or is a method of.
enum Callee {
    Matches,
    LooksUp,
    /// It converts the constant, or builds a value from it.
    Wraps,
    Other,
}

impl Callee {
    fn of(name: &str) -> Self {
        const MATCHES: &str = "includes contains has startswith endswith hasprefix hassuffix replace \
            replaceall cut equalfold equal equals deepequal isdeepstrictequal eqignoreasciicase test exec \
            match search fullmatch ismatch matchstring matches stripprefix equalsignorecase containskey \
            strcmp strncmp strcasecmp memcmp strstr";
        const LOOKS_UP: &str = "get getordefault find iter at shift pop";
        const WRAPS: &str = "compile from date datetime vec write format tostring toowned into new \
            thensome append map mapor unwrapor filter copied okor fromisoformat int str resolve next \
            set frozenset tuple list dict freeze";
        let plain = name.replace('_', "").to_lowercase();
        let is_in = |names: &str| names.split_whitespace().any(|it| it == plain);
        let is_an_error = ["error", "errorf", "exception", "warning"]
            .iter()
            .any(|it| plain.ends_with(it));
        if is_in(MATCHES) {
            Self::Matches
        } else if is_in(LOOKS_UP) {
            Self::LooksUp
        } else if is_an_error || name == "New" || name.starts_with("Is") {
            Self::Other
        } else if is_in(WRAPS) || name.starts_with(char::is_uppercase) {
            Self::Wraps
        } else {
            Self::Other
        }
    }
}
