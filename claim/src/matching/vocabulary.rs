//! Turns criteria, tests and code into sets of comparable words.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};
use shipmoor_lang::identifiers::identifiers;
use shipmoor_lang::patterns::pattern;

pub(crate) type Words = BTreeSet<String>;

const NUMBERS: [&str; 11] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
];

static STOP_WORDS: LazyLock<Words> = LazyLock::new(|| {
    words(
        "a add allow an and are as at be bug bugfix but by can change check code correct do does ensure feat \
         feature fix for from function get give given handle has have if implement improve in into is issue it its \
         make method must new no not now of on only or properly return shall should so support test that the \
         their then there this to update use value want was when which will with work \
         able any been doesn don hasn isn than them they we",
    )
});

/// The words of a criterion's first paragraph that say what it is about.
pub(crate) fn key_words(criterion: &str) -> Words {
    let mut words = key_words_and_digits(criterion);
    words.retain(|word| word.len() > 1);
    words
}

/// A digit can tell one criterion of a ticket from another, though not from a whole suite.
pub(crate) fn key_words_and_digits(criterion: &str) -> Words {
    static COMMIT_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[a-z]+(?:\(([^)]*)\))?!?:"));
    let first = criterion.split("\n\n").next().unwrap_or(criterion);
    &words(&COMMIT_TYPE.replace(first, "$1 ")) - &STOP_WORDS
}

/// Each identifier's parts, stemmed, and each pair of neighbouring parts, which tells `withHost`
/// from `withPath`.
pub(crate) fn words(text: &str) -> Words {
    static PART: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[A-Z]+[a-z]*|[a-z]+|[0-9]+|[^\x00-\x7f]+"));
    let stemmer = Stemmer::create(Algorithm::English);
    let identifiers: BTreeSet<_> = identifiers(text).collect();
    let mut words = Words::new();
    for identifier in identifiers {
        let parts = PART
            .find_iter(identifier)
            .flat_map(|part| without_acronym(part.as_str()));
        let parts: Vec<_> = parts
            .filter(|part| !part.is_empty())
            .map(str::to_lowercase)
            .collect();
        for part in &parts {
            if let Some(number) = NUMBERS.iter().position(|name| name == part) {
                words.insert(number.to_string());
            }
            if part.len() > 1 || part.starts_with(char::is_numeric) {
                words.insert(stemmer.stem(spelled_out(part)).into_owned());
            }
        }
        words.extend(
            parts
                .windows(2)
                .filter(|pair| pair[0] != "test")
                .map(|pair| pair.join("_")),
        );
    }
    words
}

/// The same, and each pair written as one word, as prose does: `MultiLine` holds "multiline".
pub(crate) fn words_and_compounds(text: &str) -> Words {
    with_compounds(&words(text))
}

pub(super) fn with_compounds(words: &Words) -> Words {
    let stemmer = Stemmer::create(Algorithm::English);
    let pairs = words.iter().filter(|word| word.contains('_'));
    let joined = pairs.map(|pair| stemmer.stem(&pair.replace('_', "")).into_owned());
    words | &joined.collect()
}

/// Code shortens words that prose writes in full.
fn spelled_out(word: &str) -> &str {
    match word {
        "arg" | "args" => "argument",
        "dir" => "directory",
        "env" => "environment",
        "idx" => "index",
        "len" => "length",
        "msg" => "message",
        "param" | "params" => "parameter",
        word => word,
    }
}

/// `HTTPServer` is two words, and `PDFs` is one, whose plural the stemmer does not know.
fn without_acronym(part: &str) -> [&str; 2] {
    let capitals = part.bytes().take_while(u8::is_ascii_uppercase).count();
    if capitals > 2 && &part[capitals..] == "s" {
        return ["", &part[..capitals]];
    }
    part.split_at(if part.len() - capitals > 1 {
        capitals.saturating_sub(1)
    } else {
        0
    })
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_word_of_prose_may_be_two_in_a_name() {
        let name = words_and_compounds("MultiLinePrompt.toUpperCase");
        assert!(key_words("Fix multiline uppercase").is_subset(&name));
        assert_eq!(words("DVDs"), words("dvd"));
    }

    #[test]
    fn prose_and_identifiers_meet() {
        let keys = Vec::from_iter(key_words(
            "feat(HTTPServer): add parsing of URLs\n\nAnd more.",
        ));
        assert_eq!(keys, ["http", "http_server", "pars", "server", "url"]);
        assert!(
            keys.iter()
                .all(|key| words("test_http_server_parses_url").contains(key))
        );
    }
}
