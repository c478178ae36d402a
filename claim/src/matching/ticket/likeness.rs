//! How surely a word is among some others, from 0 to 1.

use std::sync::LazyLock;

use crate::matching::vocabulary::{Words, words};

/// For a near miss, such as `config` for `configuration`.
const SAME_START: f64 = 0.8;
const SHORTEST_START: usize = 4;
/// For a word of like meaning.
const SYNONYM: f64 = 0.7;

/// Tickets and tests say these things in different words.
static SYNONYMS: LazyLock<Vec<Words>> = LazyLock::new(|| {
    [
        "raise reject refuse throw error invalid fail deny decline block forbid cannot",
        "empty blank none null missing absent nothing undefined",
        "limit cap maximum max exceed most clamp longer",
        "minimum min least floor under below",
        "long short length",
        "large big over above more",
        "remove delete drop strip discard unsubscribe",
        "sort order alphabetical ascending descending highest lowest newest oldest",
        "duplicate repeat twice dedupe unique once idempotent again",
        "accept valid",
        "skip ignore omit exclude hide left filter",
        "expire stale old older past ttl timeout",
        "overlap clash conflict collide",
        "case capitalise capitalize uppercase lowercase upper lower insensitive",
        "space whitespace trim strip blank",
        "default fallback otherwise bare",
        "weekend saturday sunday weekday",
        "round ceil nearest floor decimal",
        "truncate shorten cut ellipsis",
        "double exponential backoff",
        "reset clear zero restart",
        "all every each several multiple",
        "number digit numeric integer",
        "unknown unrecognised unsupported unexpected",
        "malformed bad invalid unreadable garbage corrupt wrong",
        "own self",
        "custom option configure override choose",
        "nested deep recursive inherit parent",
        "wildcard star glob",
        "escape quote",
        "negative minus",
        "gap buffer padding margin",
        "subtract deduct reduce lower off",
        "unchanged same still existing normal regular plain ordinary",
        "combine merge join together",
        "match hit find found",
        "free waive",
    ]
    .map(words)
    .into()
});

/// For the word itself, or another form of it.
pub(super) fn literal_likeness(word: &str, others: &Words) -> f64 {
    let starts_alike = |other: &String| {
        word.len().min(other.len()) >= SHORTEST_START
            && (word.starts_with(other.as_str()) || other.starts_with(word))
            && !word.contains('_')
            && !other.contains('_')
    };
    if others.contains(word) {
        1.0
    } else if others.iter().any(starts_alike) {
        SAME_START
    } else {
        0.0
    }
}

/// The same, or for a synonym.
pub(super) fn likeness(word: &str, others: &Words) -> f64 {
    let mut groups = SYNONYMS.iter().filter(|group| group.contains(word));
    let has_synonym = groups.any(|group| !group.is_disjoint(others));
    literal_likeness(word, others).max(if has_synonym { SYNONYM } else { 0.0 })
}
