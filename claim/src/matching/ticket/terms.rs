//! The words and values of a criterion, and how surely some code has each.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

use super::likeness::likeness;
use crate::matching::vocabulary::{Words, key_words_and_digits, words};

/// Most tests have a small number or two.
const DIGIT: f64 = 0.5;

/// A criterion needs these, and its code and tests seldom have them.
static PROSE: LazyLock<Words> = LazyLock::new(|| {
    words(
        "again also always anyone anything away back become cannot come could each else even every \
         everyone everything exactly go goes how however instead just less like may me mean might \
         more my never nobody off once one other our out over own rather same see show stay still \
         such take these those through turn under up what whatever where while who whole whose \
         within would you your",
    )
});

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

    pub(super) fn joined<'t>(texts: impl Iterator<Item = &'t Self>) -> Self {
        let mut all = Self::default();
        for text in texts {
            all.source.extend([&text.source, "\n"]);
            all.words.extend(text.words.iter().cloned());
        }
        all
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }
}

/// What a criterion writes as code would, so that no other wording can stand for it.
pub(super) struct Written {
    /// In lower case.
    pub(super) quotes: Vec<String>,
    words: Words,
}

impl Written {
    pub(super) fn in_criterion(criterion: &str) -> Self {
        static QUOTE: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"]+)""#));
        static CODE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r#"`[^`]+`|"[^"]+"|\w+_\w+|\w*[a-z][A-Z]\w*|\w+\(|--[\w-]+|[0-9]+"#)
        });
        let quotes = QUOTE.captures_iter(criterion);
        let code = CODE.find_iter(criterion);
        Self {
            quotes: quotes.map(|it| it[1].to_lowercase()).collect(),
            words: code.flat_map(|it| words(it.as_str())).collect(),
        }
    }

    /// Any code has a zero or a one.
    pub(super) fn is_exact(&self, term: &Term) -> bool {
        let word = term.single_word().filter(|it| !["0", "1"].contains(it));
        word.is_some_and(|it| self.words.contains(it))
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
        static REASON: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i),? (?:so that|because|since) .*"));
        let criterion = &REASON.replace(criterion, "");
        let values = VALUE.find_iter(criterion);
        let values = values.map(|it| Self::Value(it.as_str().to_owned()));
        let words = (&key_words_and_digits(criterion) - &PROSE).into_iter();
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

    /// `None` for a value, and for a pair of words.
    pub(super) fn single_word(&self) -> Option<&str> {
        match self {
            Self::Word(word) if !word.contains('_') => Some(word),
            _ => None,
        }
    }
}
