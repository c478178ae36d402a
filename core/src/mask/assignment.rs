//! A secret-sounding name and its value, as code, env files, YAML, JSON, XML and command lines join
//! them.
//!
//! The hard part is leaving code alone: `token = lexer.next_token()` must stay readable.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::name::{Name, Strength};
use super::value::{
    Value, has_digit, is_location, is_random, is_stand_in, is_unlike_a_name, is_version, is_words,
};
use super::{PROBE, has, probe_back, run_end};

/// What can stand between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    /// `name: X` and `value: y` in a list of settings, as YAML, JSON or XML attributes; a Terraform
    /// default.
    Pair,
    /// An XML element's text, or a property list's next string.
    Element,
    /// A YAML block scalar.
    Block,
    /// An assignment with a type or a line break in it, a comparison or a fallback: only a literal
    /// counts.
    ToLiteral,
    Plain,
    /// A call's argument, as in `getenv("KEY", "x")`. A list of names looks the same.
    Argument,
    Space,
}

/// In the order tried. `END` closes a quoted or subscripted name.
const SEPARATORS: [(Separator, &str); 7] = [
    (
        Separator::Pair,
        r#"END,?\s+\\?["']?value\\?["']?\s*[:=][ \t]*|END,\\?"value\\?":|END \{[^{}]*\sdefault\s*=[ \t]*"#,
    ),
    (
        Separator::Element,
        r#"["']?(?: [\w:]+="[^"<>]*")*>\s*(?:<value>|<!\[CDATA\[)?|</key>\s*<string>"#,
    ),
    (Separator::Block, r#"END:[ \t]*[|>][+-]?\r?\n[ \t]+"#),
    (
        Separator::ToLiteral,
        r#"END(?:(?::[ \t]*| )[&\w\[\]<>|.:' ]{1,30}[ \t]|:[ \t]*[&\w]+|\[\][ \t]*)=[ \t]*|END\)?[ \t]*(?:[=!]==?|\|\||\?\?|or )[ \t]*|END[ \t]*[=:][ \t]*(?:[(\\]?\r?\n\s*|[\w.:\[\]]*\(\s*)"#,
    ),
    (Separator::Plain, r#"END[ \t]*(?:=>|[:?]?=|:-?)[ \t]*"#),
    (Separator::Argument, r#"\\?["'],\s*(?:default=)?|\("#),
    (Separator::Space, r"(?: is:?)?[ \t]+"),
];

static PATTERNS: LazyLock<[(Separator, Regex); 7]> = LazyLock::new(|| {
    SEPARATORS.map(|(separator, pattern)| {
        let pattern = format!(
            "^(?:{})",
            pattern.replace("END", r#"(?:\\?["']\]?|&quot;)?"#)
        );
        (
            separator,
            RegexBuilder::new(&pattern)
                .unicode(false)
                .build()
                .expect("the pattern is valid"),
        )
    })
});

/// What ends an unquoted value in a line of settings, among code, in a connection string and in a
/// URL.
const IN_SETTING: &[u8] = b"\"'`";
const IN_CODE: &[u8] = b"\"'`,;)}]\\";
const IN_CONNECTION: &[u8] = b"\"'`;)\\<";
const IN_QUERY: &[u8] = b"\"'`&;)\\<#";

pub(super) fn find(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let end = Name::end(text, trigger.start);
    // Most names are followed by nothing that could give them a value.
    let after = &text[end..text.len().min(end + PROBE)];
    if !b"=: \t\r\n\"'\\>(<[&?!)".contains(after.first()?) {
        return None;
    }
    let name = Name::ending_at(text, end)?;
    PATTERNS.iter().find_map(|(separator, pattern)| {
        let start = end + pattern.find(after)?.end();
        match Value::quoted(text, start) {
            Some(value) => {
                is_secret_literal(&name, *separator, &text[end..start], value.head(text))
                    .then(|| value.range(text))
            }
            None => unquoted(&name, *separator, text, start),
        }
    })
}

/// Whether `value` could be what a name of this strength holds, given that it is data and not code.
fn fits(name: &Name<'_>, value: &[u8]) -> bool {
    let has_space = value.contains(&b' ');
    let is_long_enough = match name.strength {
        Strength::Password => value.len() >= 4 && !(has_space && is_prose(value)),
        Strength::Key => value.len() >= 8 && !has_space,
        Strength::Likely => {
            !has_space
                && (is_random(value, 8)
                    || (value.len() >= 12 && has_digit(value) && is_setting(name)))
        }
        Strength::Weak => {
            is_random(value, 20)
                && value
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-%".contains(byte))
        }
    };
    let is_variable_name = || {
        value.contains(&b'_')
            && value
                .iter()
                .all(|byte| byte.is_ascii_uppercase() || *byte == b'_')
    };
    let is_keyword = || {
        KEYWORDS
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
    };
    is_long_enough
        && !(is_stand_in(value)
            || is_location(value)
            || is_version(value)
            || name.is_echoed_by(value)
            || is_variable_name()
            || is_keyword())
}

const KEYWORDS: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "undefined",
    "string",
    "number",
    "boolean",
    "object",
    "unknown",
    "required",
    "optional",
    "inherit",
    "redacted",
];

fn is_secret_literal(name: &Name<'_>, separator: Separator, joint: &[u8], value: &[u8]) -> bool {
    // In `"password: " + x + "!"`, the quote after the name closes a string.
    let is_between_strings = matches!(value.first(), Some(b' ' | b',' | b')' | b';' | b']' | b'}'))
        || value.starts_with(b"+") && is_words(value)
        || value.starts_with(b".") && value.contains(&b'(');
    let is_loose = match separator {
        Separator::Argument => true,
        Separator::Space => !is_flag(name) && !is_setting(name) || joint.starts_with(b" is"),
        // A call such as `getenv("DB_PASS")` or `input("Password: ")` takes a name or a prompt.
        Separator::ToLiteral if joint.contains(&b'(') && value.len() < 8 => return false,
        Separator::ToLiteral => joint.contains(&b'(') || joint.starts_with(b"\" or"),
        _ => false,
    };
    !is_between_strings && fits(name, value) && (!is_loose || is_unlike_a_name(value))
}

fn unquoted(
    name: &Name<'_>,
    separator: Separator,
    text: &[u8],
    start: usize,
) -> Option<Range<usize>> {
    let before = probe_back(text, name.range.start, |byte| byte != b'\n');
    let joint = &text[name.range.end..start];
    let is_parameter = joint == b"="
        && (matches!(before.last(), Some(b'?' | b'&' | b';')) || before.ends_with(b"; "));
    let starts_line = before.iter().all(|byte| b" \t-#+".contains(byte))
        || (before.ends_with(b".") && is_property_path(before));
    let (stops, is_data) = match separator {
        Separator::ToLiteral | Separator::Argument => return None,
        Separator::Element => {
            let end = run_end(&text[..text.len().min(start + 40 * PROBE)], start, |byte| {
                !b"<]\r\n".contains(&byte)
            });
            let is_closed = matches!(
                text[end..].trim_ascii_start(),
                [b'<', b'/', ..] | [b']', b']', ..]
            );
            return (is_closed && fits(name, &text[start..end.min(start + PROBE)]))
                .then_some(start..end);
        }
        Separator::Pair if joint.contains(&b'{') => return None,
        Separator::Pair | Separator::Block => (IN_SETTING, true),
        Separator::Space => (
            IN_SETTING,
            has(before, "machine ") || before.starts_with(b"ENV "),
        ),
        Separator::Plain if is_parameter && before.trim_ascii_end().ends_with(b";") => {
            (IN_CONNECTION, true)
        }
        Separator::Plain if is_parameter => (IN_QUERY, true),
        Separator::Plain
            if joint == b"="
                && (is_flag(name) || is_setting(name) || matches!(before, b"" | b"export ")) =>
        {
            (IN_SETTING, true)
        }
        Separator::Plain => (if starts_line { IN_SETTING } else { IN_CODE }, false),
    };
    let value = Value::bare(start, stops);
    let head = value.head(text);
    if !fits(name, head) {
        return None;
    }
    let rest = &text[start + head.len()..];
    let ends_line = matches!(rest, [] | [b'\r' | b'\n', ..] | [b' ', b'#', ..]);
    let is_secret = match separator {
        _ if is_expression(head, is_data) => false,
        _ if is_data => true,
        // In "the password is base64 encoded" the sentence goes on.
        Separator::Space if joint.starts_with(b" is") => {
            let ends_clause = ends_line || matches!(head.last(), Some(b'.' | b','));
            is_random(head, 12) || ends_clause && is_unlike_a_name(head) && !head.contains(&b'-')
        }
        Separator::Space if is_flag(name) => head[0] != b'-' && is_unlike_a_name(head),
        Separator::Space => {
            (starts_line && ends_line && is_unlike_a_name(head))
                || (is_random(head, 16) && has_digit(head))
        }
        _ if starts_line
            && ends_line
            && name.strength >= Strength::Key
            && is_lone_word(head, joint) =>
        {
            true
        }
        _ => {
            is_unlike_a_name(head)
                && !(head.len() > 1 && name.is_echoed_by(&head[..head.len() - 1]))
        }
    };
    is_secret.then(|| {
        if separator == Separator::Block {
            block(text, start)
        } else {
            value.range(text)
        }
    })
}

/// Whether it is a call, an index, a type or a reference, or one argument of several.
fn is_expression(value: &[u8], is_data: bool) -> bool {
    let operand = &value[run_end(value, 0, |byte| b"&*!@$(-".contains(&byte))..];
    let path = &operand[..run_end(operand, 0, |byte| {
        byte.is_ascii_alphanumeric() || b"_.".contains(&byte)
    })];
    let is_name = || {
        path.len() < 12
            || path
                .split(|byte| *byte == b'.')
                .all(|part| !is_random(part, 12))
    };
    match &operand[path.len()..] {
        [b'[' | b'{' | b'|' | b'<' | b'>' | b'=' | b':', ..] if path.is_empty() => {
            !is_data || !is_random(value, 8)
        }
        [b'(' | b'[' | b'<' | b'{', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'!', b'(' | b'[', ..]
        | [b'?', b'.', ..] => {
            is_name() && (is_words(path) || !has_digit(path) || path.contains(&b'.'))
        }
        [b',' | b')' | b';' | b':' | b'?', ..]
            if value.last().is_some_and(|last| b",);:".contains(last)) =>
        {
            is_name()
        }
        // TypeScript's `process.env.KEY!`.
        [b'!'] | [b'!', b',' | b';' | b')', ..] => path.contains(&b'.') && is_words(path),
        [] if path.contains(&b'.') => is_words(path) || (!is_data && is_name()),
        [] => !is_data && operand.len() < value.len() && !is_unlike_a_name(path),
        _ => false,
    }
}

/// Alone on a line of YAML or INI. It could also be a type or a variable, but hiding one costs
/// little.
fn is_lone_word(value: &[u8], joint: &[u8]) -> bool {
    const TYPE_ENDINGS: &[&str] = &[
        "Str", "String", "Bytes", "Field", "Type", "Key", "Token", ",", ";",
    ];
    value.len() >= 6
        && match joint.trim_ascii() {
            b":" => !TYPE_ENDINGS
                .iter()
                .any(|ending| value.ends_with(ending.as_bytes())),
            _ => value
                .iter()
                .all(|byte| byte.is_ascii_lowercase() || *byte == b'-'),
        }
}

/// A label or a message, as opposed to a passphrase.
fn is_prose(value: &[u8]) -> bool {
    const OF_A_FORM: [&str; 4] = ["at least ", " characters", "too short", "is required"];
    ["password", "secret", "passphrase"]
        .iter()
        .any(|word| has(value, word) && !has_digit(value))
        || OF_A_FORM.iter().any(|words| has(value, words))
        || matches!(value.trim_ascii_end().last(), Some(b'.' | b':' | b'?'))
}

fn is_flag(name: &Name<'_>) -> bool {
    name.text.starts_with(b"-")
}

fn is_setting(name: &Name<'_>) -> bool {
    !name.text.iter().any(u8::is_ascii_lowercase)
}

/// `spring.datasource.` at the very start of a line; an indented `self.` is code.
fn is_property_path(before: &[u8]) -> bool {
    before
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
}

/// The lines from `start` on that are one word each, indented as the first is.
fn block(text: &[u8], start: usize) -> Range<usize> {
    let indent = probe_back(text, start, |byte| byte != b'\n');
    let mut end = run_end(text, start, |byte| !b"\r\n".contains(&byte));
    loop {
        let line = end
            + text[end..]
                .iter()
                .take(2)
                .take_while(|byte| b"\r\n".contains(byte))
                .count();
        let word_end = text[line..]
            .starts_with(indent)
            .then(|| run_end(text, line + indent.len(), |byte| byte > b' '));
        match word_end.filter(|at| *at > end && matches!(text.get(*at), None | Some(b'\r' | b'\n')))
        {
            Some(next) => end = next,
            None => return start..end,
        }
    }
}
