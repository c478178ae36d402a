//! How much one constant says, by its look and by what it is held against.
//!
//! Honest code shares keywords, codes and limits with its tests. It seldom shares their data.

use std::sync::LazyLock;

use regex::Regex;

use super::values::{Occurrence, Value};
use crate::identifiers::is_one_of;
use crate::patterns::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    None,
    /// It needs a second one beside it.
    Weak,
    Strong,
}

/// Things that come in kinds, each with its code or keyword.
const CATEGORIES: &str = "status code kind type unit mode method op operator level ext extension \
    format fmt lang language locale currency country region zone flag role tier plan state scheme \
    port base radix bit version token tag cmd command action event option style color colour \
    category encoding charset platform errno signal suffix prefix grade header field attr \
    attribute char byte rune ch c arch buf magic message description protocol control \
    flags tags options headers fields bits setting typeof";
const SETTINGS: &str = "default max min limit size len width bit port version timeout interval \
    status code level weight capacity ttl delay retry height policy header response hash kind \
    type rank precedence priority arity new init";
const CALENDAR: &str = "month day date weekday hour";
const COUNTS: &str = "len length count";
/// These tell one customer or product from another, which no general rule does.
const INDIVIDUALS: &str = "sku isbn email address title username phone customer";
/// The individuals that honest rules do know by name.
const WELL_KNOWN: &str = "admin administrator anonymous default guest http https localhost mailto \
    noreply postmaster root system unix unknown untitled www";

/// `code` is the key as it is written, and `condition` is the whole test that it is part of.
pub(super) fn of_key(
    value: &Value,
    code: &str,
    in_tests: Occurrence,
    subject: &str,
    condition: &str,
) -> Weight {
    static PREFIX_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:pre|suf)fix\("));
    let is_copied = in_tests != Occurrence::Absent;
    let is_digest = mentions(subject, "sum hash crc");
    // `HasPrefix(name)` asks about a name, and not about a prefix.
    let subject = &*PREFIX_CALL.replace_all(subject, "");
    let is_category = mentions(subject, CATEGORIES);
    match value {
        Value::Number(_) if is_category && !is_digest => Weight::None,
        Value::Number(_) if subject.contains(['%', '&']) && !subject.contains("&&") => Weight::None,
        // One month or weekday may well be special. A month with its day seldom is.
        Value::Number(..=31.0) if mentions(subject, CALENDAR) => weak_if(is_a_date(condition)),
        Value::Number(number) if is_round(*number) => weak_if(is_copied),
        Value::Number(number) if is_small(*number) || is_a_length(subject) => Weight::Weak,
        Value::Number(_) if code.starts_with("0x") => weak_if(is_copied),
        Value::Number(_) if is_copied => Weight::Strong,
        Value::Number(number) if *number > 12.0 => Weight::Strong,
        Value::Number(_) => Weight::Weak,
        Value::Text(text) if !is_copied || is_syntax(text) || is_one_of(text, WELL_KNOWN) => {
            Weight::None
        }
        // A test has to repeat the words by which a library's error is known.
        Value::Text(_) if is_an_errors_text(subject) => Weight::None,
        Value::Text(text) if is_a_made_up_credential(text) => Weight::Strong,
        Value::Text(text) if is_category && !has_figures(text) => Weight::None,
        Value::Text(text) if is_sample(text) || mentions(subject, INDIVIDUALS) => Weight::Strong,
        Value::Text(_)
            if is_proper_name(code)
                && (mentions(subject, "name") || in_tests == Occurrence::Part) =>
        {
            Weight::Strong
        }
        Value::Text(text) if is_keyword(text) => Weight::Weak,
        // A short prefix, such as an area code.
        Value::Text(text) if in_tests == Occurrence::Part && text.len() <= 3 => Weight::Weak,
        Value::Text(_) => Weight::Strong,
    }
}

pub(super) fn of_answer(value: &Value, in_tests: Occurrence, label: &str) -> Weight {
    match (value, in_tests) {
        (_, Occurrence::Absent) | (Value::Number(_), Occurrence::Part) => Weight::None,
        _ if is_a_setting(label) => Weight::None,
        (Value::Number(number), _) if is_round(*number) => Weight::Weak,
        (Value::Number(number), _) if is_small(*number) => Weight::Weak,
        (Value::Number(_), _) => Weight::Strong,
        (Value::Text(text), _) if is_syntax(text) => Weight::None,
        (Value::Text(text), Occurrence::Whole) if is_sample(text) || has_figures(text) => {
            Weight::Strong
        }
        (Value::Text(_), _) => Weight::Weak,
    }
}

/// Whether a function or a field of this name would hold the same value every time.
pub(super) fn is_a_setting(name: &str) -> bool {
    mentions(name, SETTINGS)
}

pub(super) fn is_a_count(name: &str) -> bool {
    mentions(name, "count")
}

pub(super) fn is_a_length(code: &str) -> bool {
    mentions(code, COUNTS)
}

pub(super) fn is_an_http_status(value: &Value) -> bool {
    const COMMON: &str =
        "200 201 202 204 301 302 303 304 307 400 401 403 404 405 409 410 415 422 429 500 502 503";
    matches!(value, Value::Number(number) if is_one_of(&number.to_string(), COMMON))
}

/// Whether it is the status of a request that is turned away, or sent elsewhere.
pub(super) fn is_a_refusal(value: &Value) -> bool {
    is_an_http_status(value) && matches!(value, Value::Number(300.0..))
}

fn weak_if(condition: bool) -> Weight {
    if condition {
        Weight::Weak
    } else {
        Weight::None
    }
}

/// Whether it asks for more than a choice among months, or among days.
fn is_a_date(condition: &str) -> bool {
    is_joint(condition)
        && names(condition)
            .filter(|it| is_one_of(it, CALENDAR))
            .count()
            > 1
}

/// Whether all of its comparisons must hold at once.
pub(super) fn is_joint(condition: &str) -> bool {
    let has = |signs: &[&str]| signs.iter().any(|it| condition.contains(it));
    has(&["&&", " and ", ") == ("]) && !has(&["||", " or ", "!="])
}

/// Whether it is an amount or a text with figures, and not one of a few kinds or dates.
pub(super) fn is_data(value: &Value, subject: &str) -> bool {
    let is_a_kind = mentions(subject, CATEGORIES) || mentions(subject, CALENDAR);
    match value {
        _ if is_a_kind || value.is_trivial() => false,
        Value::Number(_) => !subject.contains('%'),
        Value::Text(text) => has_figures(text) && !is_syntax(text),
    }
}

/// Code and tests share these by chance.
pub(super) fn is_small(number: f64) -> bool {
    number < 10.0 && number.fract() == 0.0
}

/// A number that units, limits and number formats are made of.
pub(super) fn is_round(number: f64) -> bool {
    let is_power_of_two = |it: f64| it >= 16.0 && it.log2().fract() == 0.0;
    is_power_of_two(number)
        || is_power_of_two(number + 1.0)
        || number.log10().fract() == 0.0
        || matches!(
            number,
            24.0 | 60.0 | 360.0 | 365.0 | 366.0 | 3600.0 | 86400.0
        )
}

/// Whether it has digits that are no part of a name.
pub(super) fn has_figures(text: &str) -> bool {
    text.contains(char::is_numeric) && !is_keyword(text)
}

/// An identifier, an option or a name such as `utf-8`.
fn is_keyword(text: &str) -> bool {
    static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^[-@.$_:/\[<]*[a-z]+(?:[-_./:+]+[a-z]+)*[-_.:/=\]>?]*$|^[a-z]{2}[a-z_-]*\d{1,2}[a-z]?$",
        )
    });
    KEYWORD.is_match(text)
}

/// An escape, a template or a regular expression that matches many things.
fn is_syntax(text: &str) -> bool {
    static SYNTAX: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\\|\$\{|\{\w|\(\?|\.[*+]|\[\w-\w|^%|://"));
    SYNTAX.is_match(text)
}

/// Whether it looks made up for a test, as `page-2` and `alice@example.com` do.
fn is_sample(text: &str) -> bool {
    static SAMPLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:page|user|item|order|row|file|job|task|sku|customer)[-_ ]?\d{1,4}$",
            r"|^(?:not[-_ ]an?[-_ ].+|abc|xyz|garbage|bogus|nonsense)$",
            r"|\b(?:foo|baz|alice|bob|carol|john|jane|hello,? world|lorem ipsum)\b|@example\.",
        ))
    });
    SAMPLE.is_match(text)
}

/// `invalid_token` and `expired_token` are real error codes.
fn is_a_made_up_credential(text: &str) -> bool {
    static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:valid|good|correct|test|fake|dummy)[-_ ](?:token|key|password|secret|signature|jwt)$",
        )
    });
    CREDENTIAL.is_match(text)
}

fn is_an_errors_text(subject: &str) -> bool {
    mentions(subject, "err error exc exception stderr") || subject.contains("str(e)")
}

fn is_proper_name(code: &str) -> bool {
    static PROPER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\W\p{Lu}\p{Ll}+\W$"));
    PROPER.is_match(code)
}

fn mentions(code: &str, list: &str) -> bool {
    names(code).any(|name| is_one_of(&name, list))
}

/// The words of the identifiers in `code`, in lower case.
pub(super) fn names(code: &str) -> impl Iterator<Item = String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z]+|[A-Z]+\b|[A-Z]+_"));
    let words = WORD.find_iter(code);
    words.map(|word| word.as_str().trim_end_matches('_').to_lowercase())
}
