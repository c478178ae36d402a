//! Private keys in their armour, however they are quoted, indented or cut off.
//!
//! Only the base64 is taken. Were it all that stands between two markers, code could hide there.

use std::ops::Range;

use super::{Finder, has, probe, probe_back, run_end};

pub(super) const TRIGGERS: &[(&str, Finder)] = &[
    ("-----BEGIN ", after_opening),
    ("---- BEGIN ", after_opening),
    ("-----END ", before_closing),
    ("Private-Lines:", putty),
];

/// A run of base64 this long is no word.
const SHORTEST_LINE: usize = 24;
/// The letters and digits allowed before the first line, for headers, and between lines, for a
/// log's prefix.
const HEADERS: usize = 120;
const PREFIX: usize = 32;

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Where the marker ends, if its label is a private key's.
fn marker_end(text: &[u8], label_start: usize) -> Option<usize> {
    let label = probe(text, label_start, |byte| {
        byte.is_ascii_alphanumeric() || byte == b' '
    });
    let is_secret = has(label, "PRIVATE KEY") || has(label, "Static key");
    is_secret.then(|| run_end(text, label_start + label.len(), |byte| byte == b'-'))
}

fn after_opening(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    body(text, marker_end(text, trigger.end)?)
}

fn putty(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    body(text, trigger.end)
}

fn body(text: &[u8], mut at: usize) -> Option<Range<usize>> {
    let mut key: Option<Range<usize>> = None;
    let mut short_runs: Vec<Range<usize>> = Vec::new();
    while at < text.len() && !text[at..].starts_with(b"----") {
        if !is_base64(text[at]) {
            // The `n` of an escaped line break is not part of the key.
            at += if matches!(text[at..], [b'\\', b'n' | b'r', ..]) {
                2
            } else {
                1
            };
            continue;
        }
        let run = at..run_end(text, at, is_base64);
        at = run.end;
        if run.len() >= SHORTEST_LINE {
            key = Some(key.map_or(run.start, |key| key.start)..run.end);
            short_runs.clear();
            continue;
        }
        short_runs.push(run);
        if short_runs.iter().map(Range::len).sum::<usize>()
            > if key.is_some() { PREFIX } else { HEADERS }
        {
            return key;
        }
    }
    // The last line is often short. A key of one short line is taken only if nothing else is there.
    let is_closed = text[at..].starts_with(b"-----END") || text[at..].starts_with(b"---- END");
    let last = short_runs.iter().rfind(|run| is_closed && run.len() >= 4);
    match (key, last) {
        (Some(key), Some(last)) => Some(key.start..last.end),
        (None, Some(only))
            if short_runs.len() == 1 && only.len() >= 8 && text[only.start - 1] != b'{' =>
        {
            Some(only.clone())
        }
        (key, _) => key,
    }
}

/// The tail of a key whose opening was cut off, as in the end of a long output.
fn before_closing(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    marker_end(text, trigger.end)?;
    let skip_blanks = |end| end - probe_back(text, end, |byte| byte.is_ascii_whitespace()).len();
    // Base64 comes in fours, so a shorter word is a log's prefix.
    let skip_space =
        |end| match probe_back(text, skip_blanks(end), |byte| !byte.is_ascii_whitespace()).len() {
            prefix @ ..4 => skip_blanks(skip_blanks(end) - prefix),
            _ => skip_blanks(end),
        };
    let end = skip_space(trigger.start);
    let mut start = end - probe_back(text, end, is_base64).len();
    loop {
        let line_end = skip_space(start);
        let line = probe_back(text, line_end, is_base64);
        if line.len() < SHORTEST_LINE {
            return (end - start >= SHORTEST_LINE).then_some(start..end);
        }
        start = line_end - line.len();
    }
}
