//! Hides secrets in text before it reaches an agent, a report or a trace.
//!
//! One pass finds the short strings that a secret comes with, such as `ghp_`, `://` or `password`.
//! A rule then reads a bounded stretch around each, and goes further only to take it, so time is
//! linear.

mod assignment;
mod login;
mod masked;
mod name;
mod private_key;
#[cfg(test)]
mod tests;
mod token;
mod value;
mod variables;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub use masked::{Masked, Safe, safe};
pub(crate) use variables::register_values;
pub use variables::{has_variables, mask_in_results, register_secrets, register_variables};

/// What stands where a secret stood.
pub const PLACEHOLDER: &str = "[masked]";

/// A secret that was found in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// In bytes.
    pub range: Range<usize>,
    /// What it is, such as "AWS access key".
    pub kind: &'static str,
    /// Whether its own shape says so, and not just the words around it.
    pub certain: bool,
}

/// Given the text and where a trigger stands in it, finds the secret that goes with it.
type Finder = fn(&[u8], Range<usize>) -> Option<Range<usize>>;

#[derive(Clone, Copy)]
enum Rule {
    Token(&'static token::TokenPattern),
    PrivateKey(Finder),
    Context(&'static str, Finder),
}

static RULES: LazyLock<(AhoCorasick, Vec<Rule>)> = LazyLock::new(|| {
    let tokens = token::TOKEN_PATTERNS.iter().flat_map(|shape| {
        shape
            .prefixes
            .iter()
            .map(move |prefix| (*prefix, Rule::Token(shape)))
    });
    let keys = private_key::TRIGGERS
        .iter()
        .map(|(trigger, find)| (*trigger, Rule::PrivateKey(*find)));
    let logins = login::TRIGGERS
        .iter()
        .map(|(trigger, kind, find)| (*trigger, Rule::Context(kind, *find)));
    let names = name::TRIGGERS.iter().map(|word| {
        (
            *word,
            Rule::Context("value of a secret name", assignment::find),
        )
    });
    let quotes = ["\"", "'"].map(|quote| (quote, Rule::Context("random string", token::in_quotes)));
    let (triggers, rules): (Vec<_>, Vec<_>) = tokens
        .chain(keys)
        .chain(logins)
        .chain(names)
        .chain(quotes)
        .unzip();
    let searcher = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(triggers);
    (searcher.expect("a few short patterns always fit"), rules)
});

/// `text` with each secret replaced by [`PLACEHOLDER`]. Every line keeps its number.
pub fn mask(text: &str) -> Masked {
    let mut ranges = variables::find(text);
    ranges.extend(secrets(text).into_iter().map(|secret| secret.range));
    Masked(replace(text, ranges))
}

/// Marks the place of a secret in a test's id.
pub const PLACEHOLDER_IN_ID: &str = "masked-";

/// A test's id, which a runner may build from its parameters, without the secrets that cannot be
/// anything else. A short digest stands for each, so that the rows of a table stay apart.
pub fn mask_in_id(id: &str) -> String {
    const DIGEST_LENGTH: usize = 6;
    let mut ranges = merged(variables::find(id));
    ranges.retain(|range| variables::is_unmistakable(&id[range.clone()]));
    let certain = secrets(id).into_iter().filter(|secret| secret.certain);
    ranges.extend(certain.map(|secret| secret.range));
    let mut masked = id.to_owned();
    for range in merged(ranges).into_iter().rev() {
        let digest = crate::digest::hex(&id[range.clone()]);
        let placeholder = format!("{PLACEHOLDER_IN_ID}{}", &digest[..DIGEST_LENGTH]);
        masked.replace_range(range, &placeholder);
    }
    masked
}

/// In order, with those that overlap as one.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}

/// Puts a placeholder on each line of each range. Ranges that overlap count as one.
fn replace(text: &str, ranges: Vec<Range<usize>>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for range in merged(ranges) {
        masked.push_str(&text[done..range.start]);
        for line in text[range.clone()].split_inclusive('\n') {
            masked.push_str(PLACEHOLDER);
            masked.push_str(&line[line.trim_end_matches(['\r', '\n']).len()..]);
        }
        done = range.end;
    }
    masked.push_str(&text[done..]);
    masked
}

/// The secrets in `text`, in order and apart.
pub fn secrets(text: &str) -> Vec<Secret> {
    let (searcher, rules) = &*RULES;
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    // Nothing taken is read again, except that a shape is still looked for in what context took.
    let mut after_shape = 0;
    let mut after_context = 0;
    for hit in searcher.find_overlapping_iter(bytes) {
        let rule = rules[hit.pattern()];
        let by_context = matches!(rule, Rule::Context(..));
        if hit.start() < after_shape || (by_context && hit.start() < after_context) {
            continue;
        }
        let secret = match rule {
            Rule::Token(shape) => shape.find(bytes, hit.range()),
            Rule::PrivateKey(find) => find(bytes, hit.range()).map(|range| {
                let certain = value::is_random(&bytes[range.clone()], 64);
                Secret {
                    range,
                    kind: "private key",
                    certain,
                }
            }),
            Rule::Context(kind, find) => find(bytes, hit.range()).map(|range| Secret {
                range,
                kind,
                certain: false,
            }),
        };
        if let Some(mut secret) = secret {
            secret.range = text.floor_char_boundary(secret.range.start)
                ..text.ceil_char_boundary(secret.range.end);
            if by_context {
                after_context = secret.range.end;
            } else {
                after_shape = secret.range.end;
            }
            found.push(secret);
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            if next.certain && !kept.certain {
                kept.kind = next.kind;
                kept.certain = true;
            }
        }
        overlaps
    });
    found
}

/// The most of a value that is read to decide on it.
const PROBE: usize = 200;

/// Where the run of `wanted` bytes that starts at `start` ends.
fn run_end(text: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> usize {
    start
        + text[start..]
            .iter()
            .take_while(|byte| wanted(**byte))
            .count()
}

/// As much of that run as [`PROBE`] allows.
fn probe(text: &[u8], start: usize, wanted: impl Fn(u8) -> bool) -> &[u8] {
    let text = &text[..text.len().min(start + PROBE)];
    &text[start..run_end(text, start, wanted)]
}

/// The run of `wanted` bytes that ends at `end`, as far back as [`PROBE`] allows.
fn probe_back(text: &[u8], end: usize, wanted: impl Fn(u8) -> bool) -> &[u8] {
    let before = text[..end].iter().rev().take(PROBE);
    let length = before.take_while(|byte| wanted(**byte)).count();
    &text[end - length..end]
}

fn has(text: &[u8], part: &str) -> bool {
    text.windows(part.len())
        .any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
