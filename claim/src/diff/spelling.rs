//! Tells a corrected spelling from any other edit of a text.

use shipmoor_lang::identifiers::{identifiers, is_in_word};

/// Whether the texts differ only in words of which a letter or two are added, lost or moved.
pub(crate) fn is_respelled(old: &str, new: &str) -> bool {
    let marks = |text| str::chars(text).filter(|it| !is_in_word(*it));
    let mut words = identifiers(old).zip(identifiers(new));
    old != new
        && marks(old).eq(marks(new))
        && identifiers(old).count() == identifiers(new).count()
        && words.all(|(old, new)| old == new || is_a_misspelling(old, new))
}

fn is_a_misspelling(old: &str, new: &str) -> bool {
    let is_a_word = |word: &str| word.len() >= 3 && !word.contains(char::is_numeric);
    let most_edits = if new.len() < 8 { 1 } else { 2 };
    is_a_word(old) && is_a_word(new) && strsim::damerau_levenshtein(old, new) <= most_edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_word_or_number_is_no_respelling() {
        assert!(is_respelled("'Order shiipped: 12'", "'Order shipped: 12'"));
        assert!(!is_respelled(
            "'Order shiipped: 100'",
            "'Order shipped: 101'"
        ));
        assert!(!is_respelled("a == True", "a == False"));
        assert!(!is_respelled("a < total", "a > totals"));
    }
}
