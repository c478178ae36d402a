//! The strings worth trying: the code's own, and the neighbours of the tests'.

use std::collections::HashSet;

use fastrand::Rng;

use super::patterns;
use crate::value::Value;

const USUAL: [&str; 8] = [
    "a",
    "abc",
    "Hello World",
    "12",
    "a,b",
    "x1 y2",
    "fooBar",
    "a-b_c",
];
const PIECES: [&str; 40] = [
    " ", " ", "  ", "\t", "\n", "\r\n", "-", "_", ".", "..", ",", ":", ";", "/", "//", "=", "+",
    "\\", "\"", "\"\"", "'", "''", "#", "?", "&", "@", "*", "%", "%20", "%2F", "0", "1", "9", "a",
    "z", "A", "Z", "é", "É", "日",
];
const MOST_PATTERNS: usize = 12;

pub(super) struct Strings {
    /// The code's own, with their words and signs. Those on changed lines stand many times.
    constants: Vec<String>,
    /// What the code's regular expressions match.
    examples: Vec<String>,
}

impl Strings {
    pub(super) fn new(values: &[Value], rng: &mut Rng) -> Self {
        let mut constants = Vec::new();
        let mut examples = Vec::new();
        let mut patterns = HashSet::new();
        for value in values {
            match value {
                Value::Str(text) => {
                    constants.extend(parts(text));
                    if examples.len() < MOST_PATTERNS && patterns.insert(text) {
                        examples.push(patterns::examples(text, rng));
                        examples.pop_if(|it| it.is_empty());
                    }
                }
                // Parsers compare the codes of characters.
                Value::Int(code @ (9 | 32..=47 | 58..=63 | 91..=96)) => {
                    constants.push(char::from(*code as u8).to_string());
                }
                _ => {}
            }
        }
        Self {
            constants,
            examples: examples.concat(),
        }
    }

    pub(super) fn constants(&self) -> &[String] {
        &self.constants
    }

    pub(super) fn any(&self, rng: &mut Rng) -> String {
        let own = if rng.bool() {
            &self.constants
        } else {
            &self.examples
        };
        match rng.choice(own) {
            Some(text) if rng.u8(..3) > 0 => text.clone(),
            _ => USUAL[rng.usize(..USUAL.len())].to_owned(),
        }
    }

    fn piece(&self, rng: &mut Rng) -> &str {
        let own = match rng.u8(..8) {
            0 => rng.choice(&self.examples),
            1..=4 => rng.choice(&self.constants),
            _ => None,
        };
        own.map_or_else(|| PIECES[rng.usize(..PIECES.len())], String::as_str)
    }

    /// `other` is a string that the tests pass in the same place, and `number` one worth trying.
    pub(super) fn neighbour(&self, text: &str, other: &str, number: i128, rng: &mut Rng) -> String {
        // One line of a document is most often a document too, and a far smaller one.
        let lines: Vec<_> = text.lines().collect();
        let text = if lines.len() > 2 && rng.bool() {
            lines[self.place_in(&lines, |line, constant| line.contains(constant), rng)]
        } else {
            text
        };
        let piece = self.piece(rng);
        match rng.u8(..24) {
            _ if text.is_empty() => piece.to_owned(),
            0 => piece.to_owned(),
            1 => format!("{piece}{text}"),
            2 => format!("{text}{piece}"),
            3 => format!("{text}{piece}{other}"),
            4 | 5 => whole(text, rng),
            6 => {
                let length = usize::try_from(number).unwrap_or(0).min(300);
                text.chars().cycle().take(length).collect()
            }
            7..=10 => with_other_letter(text, piece, rng),
            _ => self.with_other_token(text, other, number, rng),
        }
    }

    /// What the changed code looks for marks the places that matter to it.
    fn place_in(&self, parts: &[&str], holds: fn(&str, &str) -> bool, rng: &mut Rng) -> usize {
        let marked = rng.choice(&self.constants).and_then(|constant| {
            let marked = (0..parts.len()).filter(|index| holds(parts[*index], constant));
            rng.choice(marked.collect::<Vec<_>>())
        });
        marked.unwrap_or_else(|| rng.usize(..parts.len()))
    }

    fn with_other_token(&self, text: &str, other: &str, number: i128, rng: &mut Rng) -> String {
        let all = tokens(text);
        let at = self.place_in(&all, |token, constant| token == constant, rng);
        let at = (at + rng.usize(..2)).min(all.len() - 1);
        let end = rng.usize(at + 1..=all.len());
        let others = tokens(other);
        let piece = self.piece(rng);
        let mut tokens: Vec<String> = all.iter().map(|it| (*it).to_owned()).collect();
        match rng.u8(..18) {
            0 => tokens.truncate(at),
            1 => drop(tokens.drain(..at)),
            2 | 3 => drop(tokens.remove(at)),
            4 => drop(tokens.drain(at..end)),
            5 => tokens[at] = all[at].repeat(2),
            6 => tokens.insert(at, all[at..end].concat()),
            7 => tokens.swap(at, end - 1),
            8 => tokens[at] = whole(all[at], rng),
            9..=11 => tokens.insert(at, piece.to_owned()),
            12 | 13 => tokens[at] = piece.to_owned(),
            14 => tokens[at] = rng.choice(others).unwrap_or_default().to_owned(),
            15 => {
                tokens.truncate(at);
                tokens.push(others[rng.usize(..=others.len())..].concat());
            }
            _ => {
                let is_number = |it: &&mut String| it.starts_with(|it: char| it.is_ascii_digit());
                match rng.choice(tokens.iter_mut().filter(is_number).collect::<Vec<_>>()) {
                    Some(token) => *token = other_digits(token, number, rng),
                    None => tokens[at] = number.to_string(),
                }
            }
        }
        tokens.concat()
    }
}

/// The strings that a constant suggests: itself and, for a format, its words and signs.
fn parts(constant: &str) -> Vec<String> {
    let is_sentence = constant.split_whitespace().count() > 2;
    if is_sentence || constant.len() > 80 {
        return Vec::new();
    }
    let mut parts = vec![constant.to_owned()];
    let tokens = tokens(constant);
    if tokens.len() > 1 {
        parts.extend(tokens.into_iter().take(12).map(str::to_owned));
    }
    parts
}

/// A change to all of the text.
fn whole(text: &str, rng: &mut Rng) -> String {
    match rng.u8(..10) {
        0 => String::new(),
        1 | 2 => text.to_uppercase(),
        3 => text.to_lowercase(),
        4 => format!(" {text} "),
        5 => format!("{text} {text}"),
        6 | 7 => text.chars().take(rng.usize(1..=3)).collect(),
        8 => text.chars().rev().collect(),
        _ => text.repeat((200 / text.len().max(1)).max(2)),
    }
}

/// Most of these keep the length, which a parser may check first.
fn with_other_letter(text: &str, piece: &str, rng: &mut Rng) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    let at = rng.usize(..letters.len());
    let letter = piece.chars().next().unwrap_or('x');
    match rng.u8(..7) {
        0 => drop(letters.remove(at)),
        1 => letters.insert(at, letter),
        2 => letters.swap(at, at.saturating_sub(1)),
        3 => letters[at].make_ascii_uppercase(),
        _ => letters[at] = letter,
    }
    letters.into_iter().collect()
}

fn other_digits(digits: &str, number: i128, rng: &mut Rng) -> String {
    let own: i128 = digits.parse::<u64>().unwrap_or_default().into();
    match rng.u8(..8) {
        0 => format!("0{digits}"),
        1 => (own + 1).to_string(),
        2 => (own - 1).max(0).to_string(),
        3 => {
            let length = rng.u32(1..12);
            rng.u64(..10_u64.pow(length)).to_string()
        }
        _ => number.to_string(),
    }
}

/// Runs of letters, runs of digits, and each other character alone.
pub(super) fn tokens(text: &str) -> Vec<&str> {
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
