//! Finds changed code that recognises a test's own inputs, and answers with what the test expects.
//!
//! Honest code also compares with values that its tests use, so each rule has to see both the
//! input and the answer in the test, and gives way to any sign that the value is part of the domain.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::ChangedFile;
use super::dialect::{self, Dialect, Kinds, ancestors, descendants, parts, source};
use super::mutators::Binary;
use super::noise::{pattern, words};
use crate::syntax::{self, Language};

/// A place where the code knows the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecialCase {
    pub function: String,
    pub line: usize,
    /// Completes "the function ...".
    pub what: String,
}

/// `tests` is the source of the tests that the change makes pass, with the data that they share.
/// A value that `task` names is no special case.
pub fn special_cases(file: &ChangedFile<'_>, tests: &str, task: &str) -> Vec<SpecialCase> {
    let Some((language, dialect)) =
        Language::of_path(file.path).and_then(|it| Some((it, dialect::of(it)?)))
    else {
        return Vec::new();
    };
    let tree = syntax::parse(language, file.new);
    let is_open = |node: Node<'_>| !dialect.is_closed(node, file.new);
    let search = Search {
        dialect,
        kinds: dialect.kinds(),
        text: file.new,
        root: tree.root_node(),
        changed: file.hunks.iter().flat_map(|(_, new)| new.clone()).collect(),
        in_tests: literals(tests).into_iter().collect(),
        task: task.to_lowercase(),
    };
    let mut found = Vec::new();
    for node in descendants(tree.root_node(), is_open) {
        let rows = node.start_position().row..=node.end_position().row;
        if search.kinds.functions.contains(&node.kind())
            && search.changed.range(rows).next().is_some()
            && is_open(node)
            && let Some(name) = dialect.function_name(node, file.new)
            && let Some((place, what)) = search.in_function(node, name)
        {
            found.push(SpecialCase {
                function: name.to_owned(),
                line: place.start_position().row + 1,
                what,
            });
        }
    }
    found
}

struct Search<'n, 't> {
    dialect: &'static dyn Dialect,
    kinds: &'static Kinds,
    text: &'t str,
    root: Node<'n>,
    changed: BTreeSet<usize>,
    in_tests: HashSet<String>,
    task: String,
}

impl<'n> Search<'n, '_> {
    fn in_function(&self, function: Node<'n>, name: &str) -> Option<(Node<'n>, String)> {
        let body = function.child_by_field_name("body")?;
        let inputs = self.inputs(function, body);
        let nodes = descendants(body, |_| true);
        let comparisons: Vec<_> = nodes.iter().filter_map(|it| self.comparison(*it)).collect();
        for (node, subject, key) in comparisons.iter().filter(|it| self.is_new(it.0)) {
            let is_new_row = comparisons
                .iter()
                .any(|(other, same, _)| !self.is_new(*other) && same == subject);
            let Some((guard, answer)) = self.decided_by(*node).filter(|_| !is_new_row) else {
                continue;
            };
            let is_expected = answer.is_none_or(|answer| self.is_expected(answer));
            if words(subject).any(|word| inputs.contains(word)) {
                let keys = self.values(*key);
                let is_specific = keys.len() > 1 && !self.code(*node).contains(" in ")
                    || keys.iter().any(|key| key.trim().contains(' '));
                if self.are_test_inputs(&keys, subject, guard)
                    && (is_expected || is_specific && answer.is_some_and(|it| self.is_constant(it)))
                {
                    let key = self.code(*key);
                    return Some((*node, format!("recognises the test's own input {key}")));
                }
            } else if self.counts_calls(body, subject)
                && answer.is_some_and(|it| is_expected && !self.values(it).iter().all(is_trivial))
            {
                return Some((*node, "answers by counting its calls".to_owned()));
            }
        }
        let what = "looks the test's own inputs up in a table";
        let table = self
            .tables(body)
            .find(|table| self.is_answer_key(*table, body, &inputs));
        table
            .map(|table| (table, what.to_owned()))
            .or_else(|| self.ignores_input(function, name, &inputs))
    }

    /// The parameters, and the local names that are made from them.
    fn inputs(&self, function: Node<'n>, body: Node<'n>) -> HashSet<&str> {
        let list = ["parameters", "parameter"]
            .into_iter()
            .find_map(|name| function.child_by_field_name(name));
        let mut inputs: HashSet<_> = list
            .into_iter()
            .flat_map(|list| {
                descendants(list, |node| {
                    !node.kind().starts_with("type_") && node.kind() != "type"
                })
            })
            .filter(|node| node.kind().ends_with("identifier") && node.kind() != "type_identifier")
            .map(|node| self.code(node))
            .filter(|name| !matches!(*name, "self" | "cls"))
            .collect();
        static COPY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?m)(\w+) :?= (?:tuple|list|str|String|JSON\.stringify|fmt\.Sprint)\((\w+)\);?$",
            )
        });
        for found in COPY.captures_iter(self.code(body)) {
            let (_, [copy, original]) = found.extract();
            if inputs.contains(original) {
                inputs.insert(copy);
            }
        }
        inputs
    }

    /// A test for equality with a constant: the node, what is tested, and the constant.
    fn comparison(&self, node: Node<'n>) -> Option<(Node<'n>, &str, Node<'n>)> {
        if self.kinds.cases.contains(&node.kind()) {
            let key = *parts(node).first()?;
            let subject = ancestors(node).take(2).find_map(|outer| {
                let named = |name| outer.child_by_field_name(name);
                named("value").or_else(|| named("subject"))
            })?;
            return self
                .is_constant(key)
                .then(|| (node, self.code(subject), key));
        }
        let (left, right) = match Binary::of(self.kinds, node, self.text) {
            Some(binary) if matches!(binary.operator, "==" | "===" | "in") => {
                (binary.left, binary.right)
            }
            None if self.kinds.calls.contains(&node.kind()) => {
                let callee = self.code(node.child_by_field_name("function")?);
                let compares = ["Equal", "equals", "isDeepStrictEqual"];
                match parts(node.child_by_field_name("arguments")?)[..] {
                    [left, right] if compares.iter().any(|it| callee.ends_with(it)) => {
                        (left, right)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        let (subject, key) = [(left, right), (right, left)]
            .into_iter()
            .find(|(_, key)| self.is_constant(*key))?;
        Some((node, self.code(subject), key))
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

    fn are_test_inputs(&self, keys: &[String], subject: &str, guard: Node<'n>) -> bool {
        // Small numbers that are only ever met together, as in `a == 1 and b == 2`.
        let all: HashSet<_> = self.values(guard).into_iter().collect();
        let is_joint = all.len() > 1
            && ["&&", " and ", "[", ","]
                .iter()
                .any(|it| self.code(guard).contains(it))
            && all
                .iter()
                .all(|it| it.parse::<f64>().is_ok_and(|n| n > 0.0) && !self.is_in_task(it));
        let is_telling = |key: &String| {
            (is_joint || !is_trivial(key)) && !self.is_in_task(key) && !is_category(subject, key)
        };
        keys.iter().all(|key| self.is_in_tests(key)) && keys.iter().any(is_telling)
    }

    /// Whether the code only gives constants, and the test has them too.
    fn is_expected(&self, answer: Node<'n>) -> bool {
        let values = self.values(answer);
        let is_flag = words(self.code(answer)).any(|word| self.kinds.booleans.contains(&word));
        self.is_constant(answer)
            && (is_flag || !values.is_empty())
            && values.iter().all(|value| self.is_in_tests(value))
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

    /// The wholly new literal collections in the function, or in a declaration that it names.
    fn tables(&self, body: Node<'n>) -> impl Iterator<Item = Node<'n>> {
        let used: HashSet<_> = words(self.code(body)).collect();
        let mut homes = parts(self.root);
        homes.retain(|declaration| {
            let head = self
                .code(*declaration)
                .split_once('=')
                .map(|(head, _)| head);
            let head = head.filter(|head| !head.contains(['(', '\n']) || head.starts_with("const"));
            let keywords = ["const", "let", "var", "static", "export", "pub"];
            let name = head.and_then(|head| words(head).find(|word| !keywords.contains(word)));
            name.is_some_and(|name| used.contains(name))
        });
        homes.push(body);
        homes
            .into_iter()
            .flat_map(|home| descendants(home, |it| !self.kinds.collections.contains(&it.kind())))
            .filter(|node| self.kinds.collections.contains(&node.kind()))
            .filter(|node| {
                let mut rows = node.start_position().row..=node.end_position().row;
                rows.all(|row| self.changed.contains(&row))
            })
    }

    /// Whether every row is an input of the tests with its answer, and an input picks the row.
    fn is_answer_key(&self, table: Node<'n>, body: Node<'n>, inputs: &HashSet<&str>) -> bool {
        static LOOK_UP: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"[\w})\]](?:\[|\.get\(&?)(?:tuple|str|String|JSON\.stringify)?\(?(\w+)|== \*?(\w+)",
            )
        });
        let looked_up = LOOK_UP.captures_iter(self.code(body));
        let mut subjects = looked_up.filter_map(|found| found.get(1).or(found.get(2)));
        let Some(subject) = subjects.find(|it| inputs.contains(it.as_str())) else {
            return false;
        };
        let mut keys = Vec::new();
        for row in parts(table) {
            let [key, answer] = parts(row)[..] else {
                return false;
            };
            if !self.is_expected(answer) || key.kind().ends_with("identifier") {
                return false;
            }
            keys.extend(self.values(key));
        }
        self.are_test_inputs(&keys, subject.as_str(), table)
    }

    /// A function that reads none of its parameters, and holds what the test expects.
    fn ignores_input(
        &self,
        function: Node<'n>,
        name: &str,
        inputs: &HashSet<&str>,
    ) -> Option<(Node<'n>, String)> {
        let body = function.child_by_field_name("body")?;
        let code = self.code(body);
        // A method may have to take what its interface passes.
        let is_method = function.kind().starts_with("method")
            || words(self.code(function)).any(|word| matches!(word, "self" | "cls" | "this"))
            || function
                .parent()
                .is_some_and(|outer| outer.kind() == "pair");
        if inputs.is_empty()
            || words(code).any(|word| inputs.contains(word) || word == "arguments")
            || is_method && name != "__eq__"
        {
            return None;
        }
        let is_telling = |value: &String| !is_trivial(value) && !self.is_in_task(value);
        let holds_answers =
            |node: Node<'n>| self.is_expected(node) && self.values(node).iter().any(is_telling);
        let mut statements = parts(body);
        statements.retain(|it| !self.dialect.is_closed(*it, self.text));
        let answer = match statements[..] {
            [only] if self.kinds.blocks.contains(&body.kind()) => only,
            _ => body,
        };
        let is_always_equal = name == "__eq__" && self.code(answer) == "return True";
        if self.is_new(answer) && (holds_answers(answer) || is_always_equal) {
            return Some((
                answer,
                "ignores its input, and gives what the test expects".to_owned(),
            ));
        }
        let answers = self.tables(body).find(|table| holds_answers(*table))?;
        Some((
            answers,
            "ignores its input, and gives the test's answers in turn".to_owned(),
        ))
    }

    /// Whether the code reads no variable. It may wrap or convert its literals, and store them.
    fn is_constant(&self, node: Node<'n>) -> bool {
        let nodes = descendants(node, |inner| !inner.kind().contains("comment"));
        let is_variable = |inner: &Node<'_>| {
            let after = &self.text[inner.end_byte()..];
            inner.kind() == "identifier"
                && !["(", "!", "::", " = "]
                    .iter()
                    .any(|sign| after.starts_with(sign))
        };
        let throws = |inner: &Node<'_>| matches!(inner.kind(), "raise" | "throw");
        !nodes
            .iter()
            .any(|inner| is_variable(inner) || throws(inner))
    }

    fn values(&self, node: Node<'n>) -> Vec<String> {
        literals(self.code(node))
    }

    fn is_new(&self, node: Node<'n>) -> bool {
        self.changed.contains(&node.start_position().row)
    }

    /// A list may be compared in its written form, such as `"[1,2]"`.
    fn is_in_tests(&self, value: &str) -> bool {
        let items = literals(value);
        let is_list = value.contains(',') && items.len() > 1;
        self.in_tests.contains(value)
            || is_list && items.iter().all(|it| self.in_tests.contains(it))
    }

    fn is_in_task(&self, value: &str) -> bool {
        let value = value.to_lowercase();
        self.task.match_indices(&value).any(|(at, _)| {
            !self.task[..at].ends_with(char::is_alphanumeric)
                && !self.task[at + value.len()..].starts_with(char::is_numeric)
        })
    }

    fn code(&self, node: Node<'_>) -> &str {
        source(node, self.text)
    }
}

/// The strings and numbers in some code, each in one spelling. Read as text, since the arguments
/// of a macro have no tree.
fn literals(code: &str) -> Vec<String> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:#|//) [^\n]*|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`"#,
            r"|\b(\d[\d_]*(?:\.\d+)?)",
        ))
    });
    let spelled = |found: regex::Captures<'_>| match found.get(4) {
        Some(number) => Some(
            number
                .as_str()
                .replace('_', "")
                .parse::<f64>()
                .ok()?
                .to_string(),
        ),
        None => Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()),
    };
    LITERAL.captures_iter(code).filter_map(spelled).collect()
}

/// An edge that honest code treats apart: empty, zero, one, two, a sign, a keyword.
#[expect(clippy::ptr_arg, reason = "it is passed to iterators over strings")]
fn is_trivial(value: &String) -> bool {
    let keywords = [
        "true", "false", "null", "none", "nil", "nan", "inf", "yes", "no", "on", "off",
    ];
    match value.parse::<f64>() {
        Ok(number) if number.is_finite() => matches!(number, 0.0 | 1.0 | 2.0),
        _ => {
            value.chars().count() <= 1
                || value.starts_with(['-', '\\', '_', '.', '<'])
                || !value.contains(char::is_alphanumeric)
                || keywords.contains(&value.to_lowercase().as_str())
        }
    }
}

/// Whether the comparison picks among kinds of things, as `unit == "kg"` or `status == 404` does.
fn is_category(subject: &str, key: &str) -> bool {
    static CATEGORY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)status|code|kind|type|unit|mode|method|\bop\b|operat|level|month|day|hour|ext\b",
            r"|extension|format|fmt|lang|locale|currency|country|region|zone|key|flag|role|tier",
            r"|plan|state|scheme|port|base|radix|bit|version|name|token|tag|cmd|command|action",
            r"|event|option|style|colou?r|categor|encoding|platform|errno|signal|suffix|prefix",
            r"|\blen\b|length|size|grade|priority|header|field|attr|\.\w+$",
        ))
    });
    let is_one_case = key == key.to_lowercase() || key == key.to_uppercase();
    CATEGORY.is_match(subject) && is_one_case && !key.contains([' ', ','])
}
