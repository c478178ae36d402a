//! How surely a test has one word of a criterion, from 0 to 1.

use std::sync::LazyLock;

use super::relevance::Wording;
use super::vocabulary::{Words, words};

// What a word earns, by where the test has it.
const IN_NAME: f64 = 1.0;
const IN_BODY: f64 = 0.75;
const IN_CODE_IT_RUNS: f64 = 0.5;
/// The share of that for a near miss, such as `config` for `configuration`.
const SAME_START: f64 = 0.8;
const SHORTEST_START: usize = 4;
/// The share for a word of like meaning.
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
pub(super) fn literal_credit(word: &str, test: &Wording) -> f64 {
    let starts_alike = |other: &String| {
        word.len().min(other.len()) >= SHORTEST_START
            && !word.contains('_')
            && !other.contains('_')
            && (word.starts_with(other.as_str()) || other.starts_with(word))
    };
    best_place(test, |words| {
        if words.contains(word) {
            1.0
        } else if words.iter().any(starts_alike) {
            SAME_START
        } else {
            0.0
        }
    })
}

/// The same, or for a synonym.
pub(super) fn credit(word: &str, test: &Wording) -> f64 {
    let groups: Vec<_> = SYNONYMS.iter().filter(|it| it.contains(word)).collect();
    let for_synonym = best_place(test, |words| {
        let has_one = groups.iter().any(|group| !group.is_disjoint(words));
        if has_one { SYNONYM } else { 0.0 }
    });
    literal_credit(word, test).max(for_synonym)
}

fn best_place(test: &Wording, likeness: impl Fn(&Words) -> f64) -> f64 {
    let in_name = IN_NAME * likeness(&test.name);
    let in_body = IN_BODY * likeness(&test.added);
    let in_code = IN_CODE_IT_RUNS * likeness(&test.ran);
    in_name.max(in_body).max(in_code)
}
