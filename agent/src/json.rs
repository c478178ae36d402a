//! Finds the JSON in an answer that may wrap it in a code fence or in prose.

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

/// How many times over the text may be read while skipping brackets that open no JSON.
const PASSES: usize = 8;

/// The last object or array in `text` that is a `T`. A model that thinks aloud gives its answer
/// last.
pub fn find<T: DeserializeOwned>(text: &str) -> Option<T> {
    values(text)
        .filter_map(|value| T::deserialize(value).ok())
        .last()
}

/// Why an object in `text` is no JSON: that the text ends inside one, or else the first fault.
pub fn fault(text: &str) -> Option<serde_json::Error> {
    let faults = attempts(text).filter_map(Result::err);
    faults.min_by_key(|fault| !fault.is_eof())
}

/// Each outermost JSON object or array in `text`, in order. Takes linear time on any input.
pub fn values(text: &str) -> impl Iterator<Item = Value> + '_ {
    attempts(text).flatten()
}

/// Those values, and an error for each object that starts with a key and is no JSON.
fn attempts(text: &str) -> impl Iterator<Item = serde_json::Result<Value>> + '_ {
    let mut rest = text;
    let mut allowance = text.len().saturating_mul(PASSES);
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(['{', '['])?..];
            // A reader, unlike a slice, tells how far a failed parse got without counting lines
            // again.
            let mut unread = rest.as_bytes();
            let parsed = Deserializer::from_reader(&mut unread).into_iter().next()?;
            let read = rest.len() - unread.len();
            if Result::is_ok(&parsed) {
                rest = &rest[read..];
                return Some(parsed);
            }
            allowance = allowance.checked_sub(read)?;
            let is_object = rest.starts_with('{');
            rest = &rest[1..];
            if is_object && rest.trim_start().starts_with('"') {
                return Some(parsed);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Reply {
        ok: bool,
    }

    #[test]
    fn fences_and_prose_are_passed_over() {
        for text in [
            r#"{"ok": true}"#,
            "```json\r\n{\"ok\": true}\r\n```",
            r#"Use {braces} and [1] "here: {"ok": true, "note": "} ``` {"} é {"other": 1}"#,
            r#"At first {"ok": false}, but on reflection {"ok": true}"#,
            r#"{"unclosed": {"ok": true}"#,
        ] {
            assert_eq!(find(text), Some(Reply { ok: true }), "{text}");
        }
    }

    #[test]
    fn what_is_not_the_shape_is_not_found() {
        for text in [
            "",
            "ok",
            r#"{"ok": "#,
            r#"{"ok": 1}"#,
            r#"{"inner": {"ok": true}}"#,
        ] {
            assert_eq!(find::<Reply>(text), None, "{text}");
        }
    }

    #[test]
    fn an_answer_that_is_cut_off_is_told_from_one_that_is_malformed() {
        let is_cut_off = |text| fault(text).map(|it| it.is_eof());
        assert_eq!(is_cut_off(r#"Use {braces}: {"ok": "{"}"#), None);
        assert_eq!(is_cut_off(r#"{"ok": true,}"#), Some(false));
        assert_eq!(
            is_cut_off(r#"{"a",} {"ok": false} {"ok": true, "why"#),
            Some(true)
        );
    }

    #[test]
    fn endless_brackets_are_given_up_on() {
        for unit in ["[", "{\"a\":", "{", "[\""] {
            assert_eq!(values(&unit.repeat(20_000)).count(), 0);
        }
    }

    #[test]
    fn fuzzed_prose_gives_only_objects_and_arrays_and_never_hides_an_answer_before_it() {
        shipmoor_fuzz::run("json", |input| {
            let found: Vec<_> = values(&format!("[7]{}", String::from_utf8_lossy(input))).collect();
            assert_eq!(found[0], serde_json::json!([7]));
            assert!(
                found
                    .iter()
                    .all(|value| value.is_object() || value.is_array())
            );
            found.len() > 1
        });
    }
}
