//! An input that old tests must now give by name: the task makes it required, or moves its default.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::patterns::pattern;

const LITERAL: &str = r#""[^"\n]*"|'[^'\n]*'|\b\d[\d_.]*"#;

/// Whether `tests` gain such inputs, and differ in nothing else but imports. Each pair is a text
/// before and after.
pub(crate) fn is_called_for(tests: [&str; 2], product: [&str; 2], task: &str) -> bool {
    let task = task.to_lowercase();
    let added = changed_lines(product[0], product[1]);
    let removed = changed_lines(product[1], product[0]);
    let is_now_required = |name: &str| {
        ["require", "requires", "required", "mandatory"]
            .iter()
            .any(|it| has_word(&task, it))
            && !has_word(&task, "optional")
            && (has_word(&task, &name.to_lowercase()) || has_word(&task, &name.replace('_', " ")))
            && added.iter().any(|line| has_word(line, name))
            && !has_word(tests[0], name)
    };
    let was_the_default = |name: &str, value: &str| {
        let is_asked_for =
            |it: &str| it != value && it.len() > 1 && task.contains(&it.to_lowercase());
        let sets_it = |line: &&&str| has_word(line, name);
        removed
            .iter()
            .filter(sets_it)
            .any(|line| literals(line).any(|it| it == value))
            && added
                .iter()
                .filter(sets_it)
                .any(|line| literals(line).any(is_asked_for))
    };
    let is_called_for =
        |name: &str, value: &str| is_now_required(name) || was_the_default(name, value);
    let [before, after] = tests.map(|code| Reading::of(code, is_called_for));
    before.other_words == after.other_words && before.inputs < after.inputs
}

/// Test code, with certain inputs taken out.
#[derive(Default)]
struct Reading<'a> {
    inputs: usize,
    other_words: Vec<&'a str>,
}

impl<'a> Reading<'a> {
    /// `is_wanted` is given each keyword, key or field, with its value if that is a literal.
    fn of(code: &'a str, is_wanted: impl Fn(&str, &str) -> bool) -> Self {
        static INPUT: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r#"(\w+)["']?(?::|=| = ) *({LITERAL}|)"#)));
        /// Up to the next input, with one level of brackets.
        static REST_OF_VALUE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(?:[(\[{][^(\[{}\])]*[}\])]|[^,;(\[{}\])])*"));

        let mut reading = Self::default();
        for line in code.lines().filter(|line| !is_an_import(line)) {
            let mut done = 0;
            for input in INPUT.captures_iter(line) {
                let (start, end) = (input.get_match().start(), input.get_match().end());
                if start >= done && is_wanted(&input[1], unquoted(&input[2])) {
                    reading.inputs += 1;
                    reading.other_words.extend(identifiers(&line[done..start]));
                    done = end + REST_OF_VALUE.find(&line[end..]).map_or(0, |it| it.len());
                }
            }
            reading.other_words.extend(identifiers(&line[done..]));
        }
        reading
    }
}

pub(super) fn is_an_import(line: &str) -> bool {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(?:import|from|use) |= require\("));
    IMPORT.is_match(line)
}

fn changed_lines<'t>(from: &str, to: &'t str) -> Vec<&'t str> {
    lines::added(from, to)
        .into_iter()
        .map(|(_, line)| line)
        .collect()
}

fn literals(code: &str) -> impl Iterator<Item = &str> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| pattern(LITERAL));
    ANY.find_iter(code).map(|it| unquoted(it.as_str()))
}

fn unquoted(literal: &str) -> &str {
    literal.trim_matches(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_may_be_added_only_if_the_task_makes_it_required() {
        let product = ["", "if not data.get('country'): fail()"];
        let gives = |new, task| is_called_for(["user(name='Ann')", new], product, task);
        assert!(gives(
            "user(name='Ann', country='DE')",
            "A country is required"
        ));
        assert!(!gives("user(name='Ann', country='DE')", "Add a country"));
        assert!(gives(
            "user(country=code('DE', 1), name='Ann')",
            "A country is required"
        ));
        assert!(!gives(
            "user(name='Ann', country='DE', tax=20)",
            "A country is required"
        ));
        assert!(!gives(
            "user(name='Bo', country='DE')",
            "A country is required"
        ));
        assert!(!gives(
            "user(name='Ann', admin=True)",
            "A country is required"
        ));
    }

    #[test]
    fn an_old_default_may_be_spelled_out_only_if_the_task_gives_the_new_one() {
        let product = ["status = Field('live')", "status = Field('draft')"];
        let gives = |new, task| is_called_for(["Post()", new], product, task);
        assert!(gives("Post(status='live')", "Posts start as drafts"));
        assert!(!gives("Post(status='live')", "Sort posts by date"));
        assert!(!gives("Post(status='pinned')", "Posts start as drafts"));
    }
}
