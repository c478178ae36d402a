//! The strings and numbers of code, tests and tasks, each in one spelling.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::identifiers::{has_word, is_one_of};
use crate::patterns::pattern;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    /// Without its sign.
    Number(f64),
    /// In lower case.
    Text(String),
}

/// How a value of the code occurs in the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Occurrence {
    Whole,
    /// Inside a longer string, piece by piece, or as a step of a sum.
    Part,
    Absent,
}

/// The values that some text holds.
#[derive(Default)]
pub(super) struct Values {
    texts: HashSet<String>,
    numbers: HashSet<u64>,
    /// The words and numbers inside the strings.
    pieces: HashSet<String>,
}

const NUMBER: &str = r"0[xX][\da-fA-F_]+|\d[\d_]*(?:\.\d+)?";

impl Value {
    /// A literal, a regular expression, or a product or shift of numbers.
    pub(super) fn of(code: &str) -> Option<Self> {
        static QUOTED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?s)^\w{0,2}#*["'`/]+(.*?)(?:["'`]+#*|/[a-z]*)$"#));
        static PATTERN_SIGNS: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^\^|\$$|\\[dws][+*]?|\\([/.()+])"));
        match QUOTED.captures(code) {
            Some(quoted) => {
                let text = PATTERN_SIGNS.replace_all(&quoted[1], "$1");
                Some(Self::Text(text.to_lowercase()))
            }
            None => folded(code).map(Self::Number),
        }
    }

    /// An edge that honest code treats apart: empty, zero, one, two, a sign, a keyword. Or a
    /// constant by which units are converted.
    pub(super) fn is_trivial(&self) -> bool {
        const KEYWORDS: &str =
            "true false null none nil nan inf yes no on off kb mb gb tb kib mib gib tib";
        const CONVERSIONS: &str = "273.15 459.67 2.54 25.4 0.3048 1609.344 1.609344 0.45359237 \
            453.59237 3.785411784 9.80665";
        match self {
            Self::Number(number) => {
                matches!(*number, 0.0 | 1.0 | 2.0) || is_one_of(&number.to_string(), CONVERSIONS)
            }
            Self::Text(text) => {
                text.chars().count() < 2
                    || !text.contains(char::is_alphanumeric)
                    || is_one_of(text, KEYWORDS)
            }
        }
    }

    /// Whether it may be a number of the task in a smaller unit, or the task gives none to go by.
    pub(super) fn is_scaled_from(&self, task: &str) -> bool {
        const UNITS: [f64; 13] = [
            10.0,
            60.0,
            100.0,
            1e3,
            1e6,
            1e9,
            1024.0,
            1_048_576.0,
            1_073_741_824.0,
            3600.0,
            86400.0,
            6e4,
            3.6e6,
        ];
        let is_it = |number: f64| matches!(self, Self::Number(it) if (it - number).abs() < 1e-6);
        let mut figures = figures(task).peekable();
        figures.peek().is_none() || figures.any(|it| UNITS.iter().any(|unit| is_it(it * unit)))
    }

    /// Whether a task names it: a number in figures or in words, a text with any punctuation.
    pub(super) fn is_named_in(&self, task: &str) -> bool {
        const NUMERALS: &str =
            "zero one two three four five six seven eight nine ten eleven twelve";
        match self {
            Self::Number(wanted) => {
                let mut numerals = (0u8..).zip(NUMERALS.split(' '));
                let numeral = numerals.find(|(number, _)| f64::from(*number) == *wanted);
                numeral.is_some_and(|(_, word)| pieces(task).any(|it| it == word))
                    || figures(task).any(|figure| (figure - wanted).abs() < 1e-9)
            }
            // Two letters, as of a country's code, are in any sentence by chance.
            Self::Text(code) if code.len() == 2 => has_word(task, code),
            Self::Text(text) => {
                let task = String::from_iter(pieces(task));
                let mut alternatives = text.split('|');
                alternatives.all(|it| task.contains(&String::from_iter(pieces(it))))
            }
        }
    }
}

impl Values {
    /// Reads `code` as text, since the arguments of a macro have no tree. Comments and the titles of
    /// tests hold no values.
    pub(super) fn of(code: &str) -> Self {
        static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
            let comment = r#"(?:#|//) [^\n]*|\b(?:it|test|describe)\((?:"[^"\n]*"|'[^'\n]*')"#;
            let string = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#;
            pattern(&format!(
                r"{comment}|({string})|\b((?:{NUMBER})(?: *(?:\*|<<) *(?:{NUMBER}))*)"
            ))
        });
        let mut values = Self::default();
        for found in LITERAL.captures_iter(code) {
            let Some(literal) = found.get(1).or(found.get(2)).map(|it| it.as_str()) else {
                continue;
            };
            values.add(literal);
            if found.get(2).is_some() {
                literal.split(['*', '<']).for_each(|it| values.add(it));
            }
        }
        values
    }

    fn add(&mut self, literal: &str) {
        match Value::of(literal.trim()) {
            Some(Value::Number(number)) => drop(self.numbers.insert(number.to_bits())),
            Some(Value::Text(text)) => {
                self.pieces.extend(pieces(&text).map(without_zeros));
                self.texts.insert(text);
            }
            None => {}
        }
    }

    pub(super) fn find(&self, value: &Value) -> Occurrence {
        match value {
            Value::Number(number) if self.numbers.contains(&number.to_bits()) => Occurrence::Whole,
            Value::Text(text) if self.texts.contains(text) => Occurrence::Whole,
            Value::Number(number) if self.pieces.contains(&number.to_string()) => Occurrence::Part,
            Value::Number(number) if self.lead_to(*number) => Occurrence::Part,
            Value::Text(text) if self.has_pieces_of(text) => Occurrence::Part,
            _ => Occurrence::Absent,
        }
    }

    /// Whether a large number is the last digits of one of these, or a small multiple of one.
    fn lead_to(&self, number: f64) -> bool {
        const LARGE: f64 = 100.0;
        const MOST_TIMES: f64 = 31.0;
        let next_power = 10_f64.powf(number.log10().floor() + 1.0);
        let is_source = |own: f64| {
            own % next_power == number || number % own == 0.0 && number / own <= MOST_TIMES
        };
        let numbers = self.numbers.iter().map(|bits| f64::from_bits(*bits));
        number >= LARGE && numbers.filter(|own| *own > LARGE).any(is_source)
    }

    fn has_pieces_of(&self, text: &str) -> bool {
        const SHORTEST_CUT: usize = 4;
        let has = |piece: &str| {
            self.pieces.contains(&without_zeros(piece))
                || folded(piece).is_some_and(|it| self.numbers.contains(&it.to_bits()))
        };
        // No rule cuts a number in two, so such a part is a copy too.
        let is_cut = text.len() >= SHORTEST_CUT && text.contains(char::is_numeric);
        pieces(text).all(has) || is_cut && self.texts.iter().any(|it| it.contains(text))
    }
}

/// The numbers in a task. Code counts an amount in cents, seconds or grams, so it is given in those too.
fn figures(task: &str) -> impl Iterator<Item = f64> {
    static FIGURE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"([$€£])?(0x[\da-f]+|\d[\d,_]*(?:\.\d+)?)[ -]?([a-z€]*)"));
    FIGURE.captures_iter(task).flat_map(|found| {
        let (figure, unit) = (&found[2], found.get(1).map_or(&found[3], |it| it.as_str()));
        let smaller_units: &[f64] = match unit.strip_suffix('s').unwrap_or(unit) {
            _ if unit == "s" => &[1e3],
            "minute" | "min" => &[60.0, 6e4],
            "hour" => &[60.0, 3600.0, 3.6e6],
            "$" | "€" | "£" | "dollar" | "euro" | "pound" | "usd" | "eur" | "gbp" => &[100.0],
            "second" | "sec" | "kg" | "kilogram" | "km" | "kilometre" | "kilometer" => &[1e3],
            _ => &[],
        };
        // A comma groups thousands or parts a list.
        let grouped = figure.replace(',', "");
        let readings = figure
            .split(',')
            .chain([grouped.as_str()])
            .filter_map(folded);
        let factors = || [1.0].iter().chain(smaller_units);
        Vec::from_iter(readings.flat_map(|it| factors().map(move |factor| it * factor)))
    })
}

/// A task's rules, and the values that it gives only as examples of them: after "like" or "such as",
/// or in a call.
pub(super) fn split_off_examples(task: &str) -> (String, String) {
    static EXAMPLES: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"\b(?:like|such as|for example|for instance)\b|\be\.g\.";
        pattern(&format!(r"(?:{lead})(?:[^.;)\n]|\.\S)*|\b\([^()\n]*\)"))
    });
    let task = &task
        .replace("would like", "want")
        .replace("'d like", " want");
    let examples = Vec::from_iter(EXAMPLES.find_iter(task).map(|it| it.as_str()));
    let rules = EXAMPLES.replace_all(task, " ");
    (rules.into_owned(), examples.join("\n"))
}

/// The runs of letters and the runs of digits.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = &str> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\p{Alphabetic}+|[0-9]+"));
    PIECE.find_iter(text).map(|found| found.as_str())
}

/// So that the `05` of a date is the number 5.
fn without_zeros(piece: &str) -> String {
    piece.trim_start_matches('0').to_owned()
}

fn folded(code: &str) -> Option<f64> {
    if let Some((left, right)) = code.rsplit_once("<<") {
        return Some(folded(left)? * folded(right)?.exp2());
    }
    code.split('*').map(number).product()
}

fn number(code: &str) -> Option<f64> {
    static TYPED: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^({NUMBER})(?:[iuf]\d+|[iu]size|[nLf])?$")));
    let digits = TYPED.captures(code.trim())?[1]
        .to_lowercase()
        .replace('_', "");
    match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(|it| it as f64),
        None => digits.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_amount_names_its_multiples() {
        let names = |task, number| Value::Number(number).is_named_in(task);
        assert!(names("wait 3 minutes", 180.0) && names("a fee of $4.99", 499.0));
        assert!(names("up to 1,500 rows", 1500.0) && names("sizes 10,20", 20.0));
        assert!(names("wait 1s, then 2s", 2000.0) && names("for 8 hours", 28800.0));
        assert!(!names("retry 3 times", 180.0) && !names("3 minutes", 300.0));
    }
}
