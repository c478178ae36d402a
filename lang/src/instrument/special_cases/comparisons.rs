//! A branch that is taken for the test's input alone: `if total == 200: return 180`.

use tree_sitter::Node;

use super::literals::{
    is_arbitrary_part, is_category, is_digest, is_sample, is_trivial, is_well_known,
    names_an_individual,
};
use super::{Finding, Search};
use crate::instrument::dialect::{ancestors, descendants, parts};
use crate::instrument::mutators::Binary;
use crate::instrument::noise::{pattern, words};

/// Methods that hold their receiver against their one argument.
const MATCHING_METHODS: &str = ".startswith .startsWith .starts_with .endswith .endsWith .ends_with .includes .contains /.test";

/// A test of some value against a constant.
struct Comparison<'n, 't> {
    node: Node<'n>,
    subject: &'t str,
    key: Node<'n>,
    /// It asks only how the value starts or ends.
    is_partial: bool,
}

impl<'n> Search<'n, '_> {
    pub(super) fn by_comparison(&self, body: Node<'n>) -> Option<Finding<'n>> {
        let nodes = descendants(body, |_| true).into_iter();
        let (new, old): (Vec<_>, Vec<_>) = nodes
            .filter_map(|node| self.comparison(node))
            .partition(|it| self.is_new(it.node));
        let is_new_row = |new: &Comparison<'_, '_>| {
            old.iter()
                .any(|it| it.subject == new.subject && !it.is_partial)
        };
        let mut doubtful = new.iter().filter(|it| !is_new_row(it));
        doubtful.find_map(|it| Some((it.node, self.what_it_knows(it, body)?)))
    }

    fn what_it_knows(&self, comparison: &Comparison<'n, '_>, body: Node<'n>) -> Option<String> {
        let Comparison {
            node,
            subject,
            key,
            is_partial,
        } = *comparison;
        let (guard, answer) = self.decided_by(node)?;
        let keys = self.values(key);
        let recognises = format!("recognises the test's own input {}", self.code(key));
        if keys
            .iter()
            .any(|key| self.is_from_a_test_alone(key, subject))
        {
            return Some(recognises);
        }
        // An honest rule about how an input starts has that start in its tests, too.
        if is_partial {
            return None;
        }
        let is_expected = answer.is_none_or(|answer| self.is_expected(answer));
        if self.counts_calls(body, subject) {
            let is_telling = !self.values(answer?).iter().all(|it| is_trivial(it));
            return (is_expected && is_telling).then(|| "answers by counting its calls".to_owned());
        }
        let is_derived = subject.ends_with(')') && !is_category(subject, "0");
        if (is_digest(subject) || is_derived)
            && answer.is_some_and(|it| self.is_by_digest(&keys, it))
        {
            return Some(format!("recognises the test's input by `{subject}`"));
        }
        // `[2, 3]` may be a shape that the task has in words, beside the answer that it gives.
        let is_small = |key: &String| key.len() == 1;
        let answers = answer.map(|it| self.values(it)).unwrap_or_default();
        let is_given = |value: &String| !is_trivial(value) && self.is_in_task(value);
        if keys.iter().all(is_small) && !answers.is_empty() && answers.iter().all(is_given) {
            return None;
        }
        let is_specific = (keys.len() > 1 && !self.code(node).contains(" in "))
            || keys.iter().any(|key| key.trim().contains(' '));
        let is_answered =
            is_expected || (is_specific && answer.is_some_and(|it| self.is_constant(it)));
        (is_answered && self.are_test_inputs(&keys, subject, guard)).then_some(recognises)
    }

    fn comparison(&self, node: Node<'n>) -> Option<Comparison<'n, '_>> {
        if self.kinds.cases.contains(&node.kind()) {
            let key = *parts(node).first()?;
            let subject = ancestors(node).take(2).find_map(|outer| {
                let named = |name| outer.child_by_field_name(name);
                named("value").or_else(|| named("subject"))
            })?;
            return self.is_constant(key).then(|| Comparison {
                node,
                subject: self.code(subject),
                key,
                is_partial: false,
            });
        }
        let mut is_partial = false;
        let (left, right) = match Binary::of(self.kinds, node, self.text) {
            Some(binary) if matches!(binary.operator, "==" | "===" | "in") => {
                (binary.left, binary.right)
            }
            None if self.kinds.calls.contains(&node.kind()) => {
                let callee = node.child_by_field_name("function")?;
                let is_one_of = |names: &str| {
                    let mut names = names.split(' ');
                    names.any(|it| self.code(callee).ends_with(it))
                };
                is_partial = !is_one_of("Equal equals isDeepStrictEqual");
                match parts(node.child_by_field_name("arguments")?)[..] {
                    [left, right] if !is_partial || is_one_of("HasPrefix HasSuffix Contains") => {
                        (left, right)
                    }
                    [argument] if is_one_of(MATCHING_METHODS) => (callee.named_child(0)?, argument),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let (subject, key) = [(left, right), (right, left)]
            .into_iter()
            .find(|(_, key)| self.is_constant(*key))?;
        Some(Comparison {
            node,
            subject: self.code(subject),
            key,
            is_partial,
        })
    }

    /// The whole condition that a comparison is part of, and the code that runs if it holds.
    /// There is no such code where the condition is itself the function's result.
    fn decided_by(&self, comparison: Node<'n>) -> Option<(Node<'n>, Option<Node<'n>>)> {
        if self.kinds.cases.contains(&comparison.kind()) {
            let parts = parts(comparison);
            return Some((*parts.first()?, Some(*parts.get(1)?)));
        }
        let mut guard = comparison;
        for outer in ancestors(comparison) {
            let kind = outer.kind();
            if self.kinds.conditionals.contains(&kind) {
                let answer = outer
                    .child_by_field_name("consequence")
                    .or(outer.named_child(0));
                return Some((guard, Some(answer.filter(|it| *it != guard)?)));
            } else if kind == "match_pattern" {
                return Some((guard, Some(outer.parent()?.child_by_field_name("value")?)));
            } else if kind.starts_with("return_") || kind == "block" || kind == "arrow_function" {
                // `a == 1 or general(a)` adds a known answer to a rule; `a == 1` may be the rule.
                let is_list = ["||", " or ", " in "]
                    .iter()
                    .any(|it| self.code(guard).contains(it));
                return is_list.then_some((guard, None));
            } else if !self.kinds.binaries.contains(&kind)
                && !matches!(kind, "parenthesized_expression" | "expression_list")
            {
                return None;
            }
            guard = outer;
        }
        None
    }

    /// Whether a constant could only have been copied from the test.
    fn is_from_a_test_alone(&self, key: &str, subject: &str) -> bool {
        let is_a_name =
            |word: &str| word.len() > 2 && self.is_telling(word) && !is_well_known(word);
        let is_one_individual = names_an_individual(subject)
            && key.contains(char::is_alphabetic)
            && words(key).all(is_a_name)
            && self.in_tests.iter().any(|it| it.contains(key));
        let is_copied = is_one_individual
            || (is_sample(key) && self.in_tests.contains(key))
            || self.in_tests.iter().any(|it| is_arbitrary_part(key, it));
        is_copied && !self.is_in_task(key) && !self.old.contains(key)
    }

    /// Whether a length or a checksum that the task does not name picks an answer of the test's.
    fn is_by_digest(&self, keys: &[String], answer: Node<'n>) -> bool {
        /// No format has a fixed length past this.
        const LONGEST_FORMAT: f64 = 256.0;
        let [key] = keys else { return false };
        let Ok(number) = key.parse::<f64>() else {
            return false;
        };
        let is_figure = |value: &String| self.is_telling(value) && value.parse::<f64>().is_ok();
        self.is_telling(key)
            && self.is_expected(answer)
            && (number > LONGEST_FORMAT || self.values(answer).iter().any(is_figure))
    }

    /// Whether `counter` outlives a call, and goes up with each.
    fn counts_calls(&self, body: Node<'n>, counter: &str) -> bool {
        let code = self.code(body);
        let name = regex::escape(counter);
        let steps = pattern(&format!(
            r"{name}\s*(?:\+= 1|\+\+)|\+\+{name}|{name} = \w+\.fetch_add"
        ));
        let is_local = pattern(&format!(r"\b{name}\s*:?= \d")).is_match(code)
            || counter.starts_with("self.")
            || counter.starts_with("this.");
        !is_local
            && (steps.is_match(code) || counter.contains("fetch_add") || counter.contains("++"))
    }
}
