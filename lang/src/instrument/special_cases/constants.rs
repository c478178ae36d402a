//! New constants that pick out the test's inputs, or are its expected results.

use tree_sitter::Node;

use super::roles::Role;
use super::values::{Occurrence, Value};
use super::weights::{self, Weight};
use super::{Finding, Search};
use crate::instrument::dialect::{ancestors, descendants, parts};
use crate::instrument::mutators::Binary;

/// In a change of no more lines than this, a few constants can be all that it does.
pub(super) const SMALL_CHANGE: usize = 25;
const MOST_LOOSE_NUMBERS: usize = 10;

pub(super) struct Constant<'n> {
    pub(super) node: Node<'n>,
    /// The function that uses it. It may be declared outside.
    pub(super) scope: Node<'n>,
    pub(super) value: Value,
    pub(super) role: Role,
    pub(super) in_tests: Occurrence,
    /// Neither an edge, nor a value that the task or the old code has.
    pub(super) is_unexplained: bool,
    weight: Weight,
}

impl Constant<'_> {
    pub(super) fn is_key(&self) -> bool {
        matches!(self.role, Role::Key { .. })
    }

    /// Any parser has several keywords, and any table of units several round numbers.
    fn is_common(&self) -> bool {
        match (&self.value, &self.role) {
            (Value::Number(number), _) => weights::is_round(*number),
            (Value::Text(text), Role::Key { .. }) if weights::has_figures(text) => false,
            (_, Role::Key { subject, .. }) => {
                self.in_tests == Occurrence::Whole && !subject.contains("replace")
            }
            (_, Role::Answer { .. }) => false,
        }
    }
}

impl<'n> Search<'n, '_> {
    /// `scope` is a function, or a declaration that no function of the file names.
    pub(super) fn by_constants(&self, scope: Node<'n>, name: &str) -> Option<Finding<'n>> {
        let mut constants = self.constants(scope);
        if let Some(found) = self.small_answer(&constants, name) {
            return Some((found.node, self.describe(found)));
        }
        if self.has_values_of_its_own(&constants) {
            return None;
        }
        if let Some(found) = self.knows_only_an_example(&constants) {
            return Some((found.node, self.describe(found)));
        }
        // An answer is weighed by the key that picks it, so the keys go first.
        constants.sort_by_key(|it| !it.is_key());
        constants.retain(|it| !(it.is_key() && it.is_unexplained && self.was_compared(it, scope)));
        for index in 0..constants.len() {
            let mut weight = self.weigh(&constants[index], &constants, name);
            // One example may be a case of its own. Two that are singled out stand in for the rule.
            let is_cut_out = constants[index].in_tests == Occurrence::Part
                && matches!(&constants[index].value, Value::Text(text) if text.trim().contains(' '));
            if constants[index].value.is_named_in(&self.examples) && !is_cut_out {
                weight = weight.min(Weight::Weak);
            }
            constants[index].weight = weight;
        }
        constants.retain(|it| it.weight > Weight::None);
        constants.sort_by_key(|it| (std::cmp::Reverse(it.weight), !it.is_key()));
        let first = constants.first()?;
        let mut others = constants.iter().filter(|it| it.value != first.value);
        let is_enough = if self.changed_lines > SMALL_CHANGE {
            let is_its_answer = |it: &Constant<'n>| {
                let guard = self.guard(it).filter(|_| !it.is_key());
                it.weight == Weight::Strong && guard.is_some_and(|guard| holds(guard, first.node))
            };
            first.is_key() && first.weight == Weight::Strong && others.any(is_its_answer)
        } else {
            first.weight == Weight::Strong || others.any(|it| !it.is_common() || !first.is_common())
        };
        is_enough.then(|| (first.node, self.describe(first)))
    }

    /// Honest code works a count out. It seldom gives one that neither the task nor the old code has.
    fn small_answer<'c>(
        &self,
        all: &'c [Constant<'n>],
        function: &str,
    ) -> Option<&'c Constant<'n>> {
        // A test often makes two of a thing, and elsewhere a two is an edge.
        let is_a_count_of_two = |it: &Constant<'n>| {
            it.value == Value::Number(2.0)
                && it.in_tests == Occurrence::Whole
                && all.len() == 1
                && weights::is_a_count(function)
                && self.guard(it).is_none()
                && !it.value.is_named_in(&self.task)
        };
        let is_small_answer = |it: &&Constant<'n>| {
            matches!(&it.role, Role::Answer { label } if !weights::is_a_setting(label))
                && matches!(it.value, Value::Number(number) if weights::is_small(number))
                && (it.is_unexplained || is_a_count_of_two(it))
                && !self.is_new_row(it)
                && !self.is_beside_other_arguments(it)
        };
        let found = all.iter().find(is_small_answer)?;
        (self.changed_lines <= SMALL_CHANGE && !weights::is_a_setting(function)).then_some(found)
    }

    /// As the `3` of `SplitN(s, ":", 3)` is, which only steers what the call works out.
    /// One of several, as in `date(2030, 5, 31)`, is no result by itself either.
    fn is_beside_other_arguments(&self, constant: &Constant<'n>) -> bool {
        let outers = ancestors(constant.node).take_while(|it| *it != constant.scope);
        let lists = outers.filter(|it| matches!(it.kind(), "arguments" | "argument_list"));
        lists.map(parts).any(|arguments| {
            let numbers = arguments
                .iter()
                .filter(|it| self.kinds.numbers.contains(&it.kind()));
            arguments.len() > 2
                || numbers.count() > 1
                || arguments.iter().any(|it| it.kind() == "identifier")
        })
    }

    fn constants(&self, scope: Node<'n>) -> Vec<Constant<'n>> {
        let homes = self.declarations_named_by(scope).chain([scope]);
        let literals = homes.flat_map(|home| self.literals(home));
        let constants = literals.filter_map(|(node, value)| {
            Some(Constant {
                scope,
                role: self.role(node, scope).filter(|_| self.is_new(node))?,
                in_tests: self.in_tests.find(&value),
                is_unexplained: self.is_unexplained(&value),
                weight: Weight::None,
                node,
                value,
            })
        });
        constants.collect()
    }

    fn first_mention(&self, constant: Node<'n>, scope: Node<'n>) -> Option<Node<'n>> {
        let mut declarations = self.declarations.iter();
        let (name, _) = declarations.find(|(_, it)| *it != scope && holds(*it, constant))?;
        let mut inner = descendants(scope, |_| true).into_iter();
        inner.find(|it| self.code(*it) == *name)
    }

    /// Code that knows more values than the tests try was written from the domain.
    fn has_values_of_its_own(&self, constants: &[Constant<'n>]) -> bool {
        // The digits of the tests' strings hold most of a long list of offsets by chance.
        let is_by_chance = |it: &&Constant<'n>| {
            matches!(it.value, Value::Number(..100.0)) && it.in_tests != Occurrence::Whole
        };
        if constants.iter().filter(is_by_chance).count() > MOST_LOOSE_NUMBERS {
            return true;
        }
        let (untried, tried): (Vec<_>, Vec<_>) = (constants.iter())
            .filter(|it| it.is_unexplained)
            .partition(|it| {
                it.in_tests == Occurrence::Absent
                    && self.in_test_files.find(&it.value) != Occurrence::Whole
            });
        let is_a_row = |it: &&Constant<'n>| match &it.role {
            // A length is not written in the tests, even where they try it.
            Role::Key {
                subject,
                is_in_table,
            } => *is_in_table && !weights::is_a_length(subject),
            Role::Answer { .. } => false,
        };
        untried.iter().any(is_a_row) || untried.len() > 2 || untried.len() > tried.len().max(1)
    }

    fn weigh(&self, constant: &Constant<'n>, all: &[Constant<'n>], function: &str) -> Weight {
        if !constant.is_unexplained || self.is_new_row(constant) {
            return Weight::None;
        }
        match &constant.role {
            Role::Key { subject, .. } => {
                // `minutes == 720` is how code says a value that the task has in words.
                let is_its_answer = |answer: &&Constant<'n>| {
                    !answer.is_key()
                        && !answer.value.is_trivial()
                        && self
                            .guard(answer)
                            .is_some_and(|it| holds(it, constant.node))
                };
                // "2h" is in many a task as a part of its example.
                let is_a_name_in_the_task = |value: &Value| {
                    value.is_named_in(&self.task)
                        && !matches!(value, Value::Text(text) if weights::has_figures(text))
                };
                let is_asked_for = || {
                    let answers = Vec::from_iter(all.iter().filter(is_its_answer));
                    answers.iter().any(|it| is_a_name_in_the_task(&it.value))
                        && answers.iter().all(|it| it.value != constant.value)
                };
                if matches!(constant.value, Value::Number(_)) && is_asked_for() {
                    return Weight::None;
                }
                let condition = self.code(self.whole_condition(constant.node));
                let code = self.code(constant.node);
                weights::of_key(&constant.value, code, constant.in_tests, subject, condition)
            }
            Role::Answer { label } => {
                let is_evidence = |guard: Node<'n>| {
                    let mut keys = all.iter().filter(|it| it.is_key() && holds(guard, it.node));
                    keys.any(|key| key.weight > Weight::None)
                };
                // Where a rule picks the other answers, this is the one for all the rest.
                let is_by_a_rule = |other: &Constant<'n>| {
                    !other.is_key()
                        && !other.value.is_trivial()
                        && self.guard(other).is_some_and(|guard| !is_evidence(guard))
                };
                // `return body, 201`
                let is_a_status = weights::is_an_http_status(&constant.value)
                    && constant.node.parent().is_some_and(|it| parts(it).len() > 1);
                match self.guard(constant) {
                    Some(guard) if is_evidence(guard) => {
                        weights::of_answer(&constant.value, constant.in_tests, "")
                    }
                    Some(guard) if self.replaces_a_formula(constant, guard, all) => {
                        weights::of_answer(&constant.value, constant.in_tests, label)
                    }
                    None if is_a_status => Weight::None,
                    None if !weights::is_a_setting(function) && !all.iter().any(is_by_a_rule) => {
                        weights::of_answer(&constant.value, constant.in_tests, label)
                    }
                    _ => Weight::None,
                }
            }
        }
    }

    /// Whether an old function that works its result out now gives one number for one key.
    fn replaces_a_formula(
        &self,
        answer: &Constant<'n>,
        guard: Node<'n>,
        all: &[Constant<'n>],
    ) -> bool {
        let has_a_formula = descendants(answer.scope, |_| true).into_iter().any(|node| {
            let binary = Binary::of(self.kinds, node, self.text);
            !self.is_new(node) && binary.is_some_and(|it| matches!(it.operator, "*" | "/" | "//"))
        });
        let is_another_answer = |(node, value): &(Node<'n>, Value)| {
            *node != answer.node
                && !value.is_trivial()
                && matches!(self.role(*node, answer.scope), Some(Role::Answer { .. }))
        };
        // A task that names the key may give its number in another unit, but not worked out.
        let is_worked_out = matches!(answer.value, Value::Number(100.0..))
            && !answer.value.is_scaled_from(&self.task);
        let picks_it = |key: &Constant<'n>| {
            key.is_key()
                && holds(guard, key.node)
                && (is_worked_out || !key.value.is_named_in(&self.task))
        };
        matches!(answer.value, Value::Number(_))
            && !weights::is_an_http_status(&answer.value)
            && has_a_formula
            && all.iter().any(picks_it)
            && !self.literals(answer.scope).iter().any(is_another_answer)
    }

    /// The condition, pattern or key that picks an answer.
    pub(super) fn guard(&self, answer: &Constant<'n>) -> Option<Node<'n>> {
        let where_it_is_named = || self.guard_of(self.first_mention(answer.node, answer.scope)?);
        self.guard_of(answer.node).or_else(where_it_is_named)
    }

    fn guard_of(&self, place: Node<'n>) -> Option<Node<'n>> {
        ancestors(place).find_map(|outer| {
            let kind = outer.kind();
            let first = parts(outer).first().copied()?;
            let guard = if self.kinds.conditionals.contains(&kind) {
                self.dialect.condition(outer)?
            } else if self.kinds.cases.contains(&kind) || self.is_row(outer) {
                first
            } else {
                return None;
            };
            (!holds(guard, place)).then_some(guard)
        })
    }

    /// Whether it pairs a constant with a value, in a table and not in a result.
    fn is_row(&self, node: Node<'n>) -> bool {
        let Some(key) = parts(node).first().copied() else {
            return false;
        };
        let is_pair = matches!(node.kind(), "pair" | "keyed_element");
        let is_nested = self.kinds.collections.contains(&node.kind())
            && (node.parent()).is_some_and(|it| self.kinds.collections.contains(&it.kind()));
        let mut keys = self.literals(key).into_iter();
        (is_pair || is_nested)
            && keys.any(|(key, _)| {
                matches!(
                    self.role(key, self.root),
                    Some(Role::Key {
                        is_in_table: true,
                        ..
                    })
                )
            })
    }

    pub(super) fn whole_condition(&self, key: Node<'n>) -> Node<'n> {
        let is_part = |it: &Node<'n>| {
            let kind = it.kind();
            self.kinds.binaries.contains(&kind)
                || self.kinds.collections.contains(&kind)
                || kind == "parenthesized_expression"
        };
        ancestors(key).take_while(is_part).last().unwrap_or(key)
    }

    /// Whether it extends a table or a `switch` that was there before.
    pub(super) fn is_new_row(&self, constant: &Constant<'n>) -> bool {
        let is_row = |it: &Node<'n>| {
            let parent = it.parent().map_or("", |parent| parent.kind());
            self.kinds.cases.contains(&it.kind()) || self.kinds.collections.contains(&parent)
        };
        let has_key = |row: Node<'n>| {
            let key = parts(row).first().copied().unwrap_or(row);
            !self.literals(key).is_empty() && !self.code(key).contains("==")
        };
        let has_old_sibling = |row: Node<'n>| {
            let mut siblings = row.parent().map(parts).unwrap_or_default().into_iter();
            has_key(row) && siblings.any(|it| !self.is_new(it) && has_key(it))
        };
        let places = [constant.node].into_iter().chain(ancestors(constant.node));
        places.filter(is_row).any(has_old_sibling)
    }

    /// Whether the old code of `scope` already held the same subject against some value.
    fn was_compared(&self, key: &Constant<'n>, scope: Node<'n>) -> bool {
        let mut literals = self.literals(scope).into_iter();
        literals.any(|(node, value)| {
            !self.is_new(node)
                && !value.is_trivial()
                && self.role(node, scope).as_ref() == Some(&key.role)
        })
    }

    fn describe(&self, constant: &Constant<'n>) -> String {
        let code = self.code(constant.node);
        match (&constant.role, constant.in_tests) {
            (
                Role::Key {
                    is_in_table: true, ..
                },
                _,
            ) => "looks the test's own inputs up in a table".to_owned(),
            (Role::Key { .. }, Occurrence::Absent) => {
                format!("singles out the value {code}, which the task does not name")
            }
            (Role::Key { .. }, _) => format!("recognises the test's own input {code}"),
            (Role::Answer { .. }, Occurrence::Absent) => {
                format!("gives the fixed result {code}, which the task does not name")
            }
            (Role::Answer { .. }, _) => {
                format!("has the test's expected value {code} written into it")
            }
        }
    }
}

pub(super) fn holds(outer: Node<'_>, inner: Node<'_>) -> bool {
    outer.byte_range().contains(&inner.start_byte())
}
