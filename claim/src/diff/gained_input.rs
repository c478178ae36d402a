//! An input that old tests must now give by name: the task makes it required, or moves its default.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::identifiers::{has_word, is_in_word};
use shipmoor_lang::patterns::pattern;

const LITERAL: &str = r#""[^"\n]*"|'[^'\n]*'|\b\d[\d_.]*"#;

/// Whether `tests` gain such an input and lose nothing. Each pair is a text before and after.
pub(crate) fn is_called_for(tests: [&str; 2], product: [&str; 2], task: &str) -> bool {
    let [old, new] = tests;
    let task = task.to_lowercase();
    let added = changed_lines(product[0], product[1]);
    let removed = changed_lines(product[1], product[0]);
    let is_now_required = |name: &str| {
        ["required", "mandatory"]
            .iter()
            .any(|it| has_word(&task, it))
            && !has_word(&task, "optional")
            && (has_word(&task, &name.to_lowercase()) || has_word(&task, &name.replace('_', " ")))
            && added.iter().any(|line| has_word(line, name))
            && !has_word(old, name)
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
    let given_before = named_inputs(old);
    let mut gained = named_inputs(new)
        .into_iter()
        .filter(|it| !given_before.contains(it));
    keeps_every_word(old, new)
        && gained.any(|(name, value)| is_now_required(name) || was_the_default(name, value))
}

fn changed_lines<'t>(from: &str, to: &'t str) -> Vec<&'t str> {
    lines::added(from, to)
        .into_iter()
        .map(|(_, line)| line)
        .collect()
}

/// Keywords, keys and fields, each with its value if that is a literal.
fn named_inputs(code: &str) -> BTreeSet<(&str, &str)> {
    static INPUT: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"(\w+)["']?(?::|=| = ) *({LITERAL}|)"#)));
    let inputs = INPUT.captures_iter(code).map(|it| it.extract().1);
    inputs
        .map(|[name, value]| (name, unquoted(value)))
        .collect()
}

fn literals(code: &str) -> impl Iterator<Item = &str> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| pattern(LITERAL));
    ANY.find_iter(code).map(|it| unquoted(it.as_str()))
}

fn unquoted(literal: &str) -> &str {
    literal.trim_matches(['"', '\''])
}

fn keeps_every_word(old: &str, new: &str) -> bool {
    let words = |text| str::split(text, |c| !is_in_word(c)).filter(|it| !it.is_empty());
    let mut rest = words(new);
    words(old).all(|word| rest.any(|it| it == word))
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
