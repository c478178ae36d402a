//! Reads a value, and tells a secret from a reference, a placeholder or plain words.

use std::ops::Range;

use super::name::words;
use super::{PLACEHOLDER, PROBE, has};

/// The start of a value. Its end is looked for only once it is known to be a secret.
pub(super) struct Value {
    start: usize,
    end: End,
}

enum End {
    /// At the same quote, which may be tripled or escaped.
    Quote(Range<usize>),
    /// At a space, or one of these.
    Before(&'static [u8]),
}

impl Value {
    /// The string literal at `at`, if there is one: `"x"`, `b'x'`, `r#"x"#`, `\"x\"` and the like.
    pub(super) fn quoted(text: &[u8], at: usize) -> Option<Self> {
        let at = at
            + text[at..]
                .iter()
                .take(2)
                .take_while(|byte| b"bBrRuUfL@#".contains(byte))
                .count();
        let quotes = [r#"""""#, "'''", "\"", "'", "`", "\\\"", "\\'", "&quot;"];
        let mut start = at
            + quotes
                .iter()
                .find(|quote| text[at..].starts_with(quote.as_bytes()))?
                .len();
        let quote = at..start;
        if quote.len() == 3 {
            start += text[start..]
                .iter()
                .take(PROBE)
                .take_while(|byte| byte.is_ascii_whitespace())
                .count();
        }
        Some(Self {
            start,
            end: End::Quote(quote),
        })
    }

    pub(super) fn bare(start: usize, stops: &'static [u8]) -> Self {
        Self {
            start,
            end: End::Before(stops),
        }
    }

    /// As much of it as is read to decide.
    pub(super) fn head<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.range(&text[..text.len().min(self.start + PROBE)])]
    }

    pub(super) fn range(&self, text: &[u8]) -> Range<usize> {
        let mut at = self.start;
        while at < text.len() && !matches!(text[at], b'\n' | b'\r') {
            at += match &self.end {
                End::Quote(quote) if text[at..].starts_with(&text[quote.clone()]) => break,
                End::Quote(_) if matches!(text[at..], [b'\\', next, ..] if next > b' ') => 2,
                End::Before(stops) if text[at] <= b' ' || stops.contains(&text[at]) => break,
                _ => 1,
            };
        }
        self.start..at
    }
}

/// Whether it only marks where a secret goes: `$TOKEN`, `{{ key }}`, `<password>`, `%s`, `****`.
pub(super) fn is_stand_in(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        name.iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_:%".contains(byte))
            && is_words(name)
    };
    match value {
        []
        | [b'$', b'{' | b'(', ..]
        | [b'\\', b'$', b'{' | b'(', ..]
        | [b'%', b'(' | b'[' | b's' | b'v' | b'q', ..]
        | [b'{', b'{', ..]
        | [b'#', b'{', ..] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] => true,
        [b'$' | b'%', name @ ..] if name.len() == 1 || is_variable(name) => true,
        _ => {
            value.starts_with(PLACEHOLDER.as_bytes())
                || value.iter().all(|byte| b"*xX.-_# ".contains(byte))
                || ["your_", "your-"]
                    .iter()
                    .any(|start| has(&value[..value.len().min(start.len())], start))
        }
    }
}

/// Whether it reads as a name: mostly real words, and at most two numbers.
pub(super) fn is_words(value: &[u8]) -> bool {
    let is_pronounceable = |word: &[u8]| {
        word.len() <= 4
            || word
                .split(|byte| b"aeiouyAEIOUY".contains(byte))
                .all(|run| run.len() <= 4)
    };
    let mut count = 0;
    let mut letters = 0;
    let mut stubs = 0;
    for word in words(value) {
        if word.len() > 20 || !is_pronounceable(word) {
            return false;
        }
        count += 1;
        letters += word.len();
        stubs += usize::from(word.len() <= 2);
    }
    let numbers = value
        .split(|byte| !byte.is_ascii_digit())
        .filter(|digits| !digits.is_empty());
    let (runs, digits) = numbers.fold((0, 0), |(runs, digits), run| (runs + 1, digits + run.len()));
    let is_choppy = stubs >= 2 && stubs * 3 > count && value.iter().all(u8::is_ascii_alphanumeric);
    count > 0 && !is_choppy && letters * 10 >= count * 33 && runs <= 2 && digits <= 5
}

/// Whether it has more than a few different bytes.
pub(super) fn is_varied(value: &[u8]) -> bool {
    value
        .iter()
        .fold(0u128, |seen, byte| seen | 1 << (byte & 127))
        .count_ones()
        >= 7
}

/// Whether it looks drawn by a machine, and has at least `shortest` bytes.
pub(super) fn is_random(value: &[u8], shortest: usize) -> bool {
    value.len() >= shortest
        && value.iter().any(u8::is_ascii_alphabetic)
        && is_varied(value)
        && !is_words(value)
}

/// Whether it has what names and words lack: `hunter2` and `p@ss!` do, `sha256_digest` does not.
pub(super) fn is_unlike_a_name(value: &[u8]) -> bool {
    let has_symbol = value.iter().any(|byte| b"!@#$%^&*+".contains(byte));
    let is_compound = value.iter().any(|byte| b"_.".contains(byte));
    let has_inner_digit = value
        .windows(3)
        .any(|three| matches!(three, [b'A'..=b'z', b'0'..=b'9', b'a'..=b'z']));
    let is_odd =
        is_random(value, 12) || has_symbol || has_inner_digit || (!is_compound && has_digit(value));
    value.len() >= 6 && is_odd && !value.contains(&b' ')
}

pub(super) fn has_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_digit)
}

/// A path or an address. A URL's own password has a rule of its own.
pub(super) fn is_location(value: &[u8]) -> bool {
    let is_path = matches!(
        value,
        [b'/' | b'~', ..] | [b'.', b'/' | b'.', ..] | [_, b':', b'\\', ..]
    );
    // Base64 can start with a slash too.
    (is_path
        && (is_words(value)
            || value.contains(&b'.')
            || value.len() < 20
            || value.starts_with(b"/tmp/")))
        || has(value, "://")
}

/// As in `"@inquirer/password": "^5.1.0"`.
pub(super) fn is_version(value: &[u8]) -> bool {
    let numbers = value.iter().skip_while(|byte| b"^~>=v".contains(byte));
    let mut numbers = numbers.take_while(|byte| byte.is_ascii_digit() || **byte == b'.');
    let is_alias = value.starts_with(b"npm:") || value.starts_with(b"workspace:");
    is_alias || value.len() < 24 && numbers.next().is_some() && numbers.any(|byte| *byte == b'.')
}
