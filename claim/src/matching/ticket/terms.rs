//! The words and values of a criterion, and how surely some code has each.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

use super::likeness::likeness;
use crate::matching::vocabulary::{Words, key_words_and_digits, words};

/// Most tests have a small number or two.
const DIGIT: f64 = 0.5;

/// Source code, with its words.
#[derive(Default)]
pub(crate) struct Text {
    source: String,
    pub(crate) words: Words,
}

impl Text {
    pub(crate) fn new(source: String) -> Self {
        Self {
            words: words(&source),
            source,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Term {
    Word(String),
    /// What a test would copy sign for sign: `1.5`, `08:00`, `$`, `--dry-run`.
    Value(String),
}

impl Term {
    pub(super) fn all_in(criterion: &str) -> BTreeSet<Self> {
        static VALUE: LazyLock<Regex> = LazyLock::new(|| {
            let sign = r#"[^\w\s,.;:`'"()-]"#;
            pattern(&format!(
                r"\d+(?:[.:,]\d+)+|--\w[\w-]*|{sign}+\w*|\w+{sign}\S*\w"
            ))
        });
        let values = VALUE.find_iter(criterion);
        let values = values.map(|it| Self::Value(it.as_str().to_owned()));
        let words = key_words_and_digits(criterion).into_iter();
        words.map(Self::Word).chain(values).collect()
    }

    pub(super) fn worth(&self) -> f64 {
        match self {
            Self::Word(word) if word.len() == 1 => DIGIT,
            _ => 1.0,
        }
    }

    /// From 0 to 1.
    pub(super) fn credit_in(&self, text: &Text) -> f64 {
        match self {
            Self::Word(word) => likeness(word, &text.words),
            Self::Value(value) => f64::from(text.source.contains(value)),
        }
    }

    /// Any code has a zero or a one.
    pub(super) fn is_a_telling_number(&self) -> bool {
        let (Self::Word(text) | Self::Value(text)) = self;
        text.chars().all(|it| it.is_ascii_digit() || it == '.') && text != "0" && text != "1"
    }
}
