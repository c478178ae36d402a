//! The ways in which a sample is damaged. Most keep its syntax, so that they get past a parser's first check.

use std::ops::Range;

use fastrand::Rng;

const MOST_BYTES: usize = 1 << 15;

/// Numbers at the edges of their types, other JSON types, and text whose length changes with its case or form.
const VALUES: &[&str] = &[
    "",
    "0",
    "-1",
    "1e999",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999",
    "null",
    "true",
    "[]",
    "{}",
    "\"\"",
    "\\u0000",
    "\\ud83d",
    "\\n",
    "\\u001b[",
    "\0",
    "\x1b[31m",
    "\r",
    "\r\n",
    "\n\n",
    "\t",
    "    ",
    "\u{feff}",
    "\u{a0}",
    "\u{2028}",
    "\u{301}",
    "é",
    "İ",
    "ẞ",
    "\u{212a}",
    "٣",
    "😀",
    "/",
    "../",
    "&#0;",
];

pub(crate) fn damaged(samples: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut input = samples[random.usize(..samples.len())].clone();
    for _ in 0..1 << random.u8(..4) {
        let donor = &samples[random.usize(..samples.len())];
        let place = span(&input, random);
        let replacement = match random.u8(..12) {
            0 => vec![random.u8(..)],
            1 | 2 => Vec::new(),
            3 => input[place.clone()].repeat(1 << random.u8(1..8)),
            4..=7 => VALUES[random.usize(..VALUES.len())].into(),
            _ => donor[span(donor, random)].to_vec(),
        };
        input.splice(place, replacement);
        input.truncate(MOST_BYTES);
    }
    input
}

/// A place between two bytes, a few bytes, the whole tail, a line, a quoted string or a word.
fn span(bytes: &[u8], random: &mut Rng) -> Range<usize> {
    let at = random.usize(..=bytes.len());
    let between = |is_edge: fn(&u8) -> bool| {
        let start = bytes[..at]
            .iter()
            .rposition(is_edge)
            .map_or(0, |edge| edge + 1);
        start
            ..bytes[at..]
                .iter()
                .position(is_edge)
                .map_or(bytes.len(), |edge| at + edge)
    };
    match random.u8(..16) {
        0 | 1 => at..at,
        2 | 3 => at..bytes.len().min(at + random.usize(1..16)),
        4 => at..bytes.len(),
        5..=8 => {
            let line = between(|&byte| byte == b'\n');
            line.start..bytes.len().min(line.end + 1)
        }
        9..=11 => between(|&byte| byte == b'"' || byte == b'\n'),
        _ => between(|byte| !byte.is_ascii_alphanumeric()),
    }
}
