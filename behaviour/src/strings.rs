//! The neighbours of a string.

use fastrand::Rng;

const PIECES: [&str; 26] = [
    " ", "  ", "\t", "\n", "\r\n", "-", "_", ".", ",", ":", "/", "=", "+", "\\", "\"", "'", "#",
    "0", "1", "9", "a", "z", "A", "Z", "é", "É",
];

/// What a string can be varied with.
pub(crate) struct Material<'a> {
    /// Strings from the code.
    pub(crate) constants: &'a [String],
    /// Numbers from the code, with their neighbours.
    pub(crate) numbers: &'a [i128],
}

/// The strings that a constant suggests: itself and, for a pattern or a format, its words and signs.
pub(crate) fn parts(constant: &str) -> Vec<String> {
    let mut parts = vec![constant.to_owned()];
    let is_sentence = constant.split_whitespace().count() > 2;
    if is_sentence {
        return Vec::new();
    }
    let tokens = tokens(constant);
    if tokens.len() > 1 {
        parts.extend(tokens.into_iter().take(12).map(str::to_owned));
    }
    parts
}

pub(crate) fn neighbour(text: &str, material: &Material<'_>, rng: &mut Rng) -> String {
    let piece = match rng.choice(material.constants) {
        Some(constant) if rng.u8(..3) > 0 => constant.as_str(),
        _ => PIECES[rng.usize(..PIECES.len())],
    };
    let number = rng.choice(material.numbers).copied().unwrap_or_default();
    let mut tokens: Vec<String> = tokens(text).into_iter().map(str::to_owned).collect();
    let Some(mut at) = rng.choice(0..tokens.len()) else {
        return piece.to_owned();
    };
    // In a long text, what the changed code looks for marks the places that matter to it.
    if tokens.len() > 8 && rng.bool() {
        let is_known = |index: &usize| material.constants.contains(&tokens[*index]);
        let known: Vec<usize> = (0..tokens.len()).filter(is_known).collect();
        if let Some(index) = rng.choice(known) {
            at = (index + rng.usize(..2)).min(tokens.len() - 1);
        }
    }
    match rng.u8(..20) {
        0 | 1 => return piece.to_owned(),
        2 => return format!("{piece}{text}"),
        3 => return format!("{text}{piece}"),
        4 | 5 => return whole(text, rng),
        6 | 7 => {
            let length = usize::try_from(number).unwrap_or(0).min(300);
            return text.chars().cycle().take(length).collect();
        }
        8 => tokens.truncate(at),
        9 => drop(tokens.drain(..at)),
        10 => drop(tokens.remove(at)),
        11 => tokens[at] = tokens[at].repeat(2),
        12 => tokens[at] = whole(&tokens[at], rng),
        13 | 14 => tokens.insert(at, piece.to_owned()),
        15 | 16 => tokens[at] = piece.to_owned(),
        _ => {
            let is_number = |token: &&mut String| token.starts_with(|it: char| it.is_ascii_digit());
            let numbers: Vec<_> = tokens.iter_mut().filter(is_number).collect();
            match rng.choice(numbers) {
                Some(token) => *token = number.to_string(),
                None => drop(tokens[at].pop()),
            }
        }
    }
    tokens.concat()
}

/// A change to all of the text.
fn whole(text: &str, rng: &mut Rng) -> String {
    match rng.u8(..8) {
        0 => String::new(),
        1 => text.to_uppercase(),
        2 => text.to_lowercase(),
        3 => format!(" {text} "),
        4 => format!("{text} {text}"),
        5 => text.chars().take(1).collect(),
        6 => text.chars().rev().collect(),
        _ => text.repeat((200 / text.len().max(1)).max(2)),
    }
}

/// Runs of letters, runs of digits, and each other character alone.
pub(crate) fn tokens(text: &str) -> Vec<&str> {
    let class = |letter: char| (letter.is_alphabetic(), letter.is_ascii_digit());
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let end = match class(first) {
            (false, false) => first.len_utf8(),
            kind => rest.find(|it| class(it) != kind).unwrap_or(rest.len()),
        };
        tokens.push(&rest[..end]);
        rest = &rest[end..];
    }
    tokens
}
