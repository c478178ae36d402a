//! Finding a name in source text without parsing it.

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The identifiers, keywords and numbers in `text`.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter))
        .filter(|word| !word.is_empty())
}

/// Where `word` stands whole in `text`: `refund` is in `refund(x)`, and not in `no_refunds`.
pub fn places_of<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = usize> + 't {
    let starts = text.match_indices(word).map(|(at, _)| at);
    starts.filter(move |at| {
        let runs_in = word.starts_with(is_in_word) && text[..*at].ends_with(is_in_word);
        let runs_on = word.ends_with(is_in_word) && text[at + word.len()..].starts_with(is_in_word);
        !runs_in && !runs_on
    })
}

pub fn has_word(text: &str, word: &str) -> bool {
    places_of(text, word).next().is_some()
}

/// Whether `word` is among `words`, which white space separates.
pub fn is_one_of(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

pub fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_not_found_inside_another() {
        assert!(has_word("total = refund(x)", "refund"));
        assert!(!has_word("no_refund or refunds", "refund"));
    }

    #[test]
    fn punctuation_at_its_edge_may_touch_another_word() {
        assert!(has_word("shop.refund(x)", ".refund("));
    }
}
