//! Says how strongly a name, in any spelling style, suggests that its value is a secret.

use std::ops::Range;

use super::{probe, probe_back};

pub(super) const TRIGGERS: &[&str] = &[
    "key",
    "token",
    "secret",
    "pass",
    "pwd",
    "_pw",
    "_pat",
    "credential",
    "auth",
    "sig=",
    "signature",
    "salt",
    "session",
    "psk",
];

/// Ordered by how little the value must look like a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// `key`, `salt`: mostly something else.
    Weak,
    /// `token`, `SECRET_KEY_BASE`: often something else.
    Likely,
    /// `api_key`, `access_token`.
    Key,
    /// A person may have chosen it, so it can look like anything.
    Password,
}

const PASSWORDS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "requirepass",
    "storepass",
    "keypass",
];
const KEYS: &[&str] = &["key", "token"];
const QUALIFIERS: &[&str] = &[
    "api",
    "secret",
    "private",
    "access",
    "account",
    "auth",
    "signing",
    "encryption",
    "master",
    "license",
    "app",
    "subscription",
    "refresh",
    "bearer",
    "session",
    "bot",
    "deploy",
    "service",
    "admin",
    "webhook",
    "hmac",
    "jwt",
    "github",
    "gh",
    "gitlab",
    "npm",
    "slack",
    "vault",
    "security",
];
const LIKELY: &[&str] = &[
    "token",
    "credential",
    "credentials",
    "auth",
    "authorization",
    "pass",
    "pwd",
    "pw",
    "pat",
    "psk",
];
const WEAK: &[&str] = &["key", "sig", "salt", "session", "sessionid"];
/// A name that ends in one of these is about a secret, and is not one.
const DESCRIPTIONS: &[&str] = &[
    "name",
    "id",
    "path",
    "file",
    "dir",
    "url",
    "uri",
    "endpoint",
    "type",
    "kind",
    "field",
    "header",
    "env",
    "var",
    "ref",
    "arn",
    "prefix",
    "pattern",
    "regex",
    "re",
    "format",
    "length",
    "len",
    "size",
    "label",
    "prompt",
    "error",
    "message",
    "version",
    "algorithm",
    "chars",
];

pub(super) struct Name<'a> {
    pub(super) range: Range<usize>,
    pub(super) text: &'a [u8],
    pub(super) strength: Strength,
}

pub(super) fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

impl<'a> Name<'a> {
    /// Where the name that holds the byte at `at` ends.
    pub(super) fn end(text: &[u8], at: usize) -> usize {
        at + probe(text, at, is_in_name).len()
    }

    pub(super) fn ending_at(text: &'a [u8], end: usize) -> Option<Self> {
        let name = probe_back(text, end, is_in_name);
        Some(Self {
            range: end - name.len()..end,
            text: name,
            strength: strength(name)?,
        })
    }

    /// Whether `value` only repeats this name or its end, as in `PASSWORD = "password"`.
    pub(super) fn is_echoed_by(&self, value: &[u8]) -> bool {
        let letters = |text: &[u8]| {
            text.iter()
                .filter(|byte| !b"_-: ".contains(byte))
                .map(u8::to_ascii_lowercase)
                .collect::<Vec<_>>()
        };
        letters(self.text).ends_with(&letters(value))
    }
}

/// The runs of letters in `snake_case`, `kebab-case`, `camelCase` or `HTTPHeader`.
pub(super) fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(u8::is_ascii_alphabetic)?..];
        let capitals = rest
            .iter()
            .take_while(|byte| byte.is_ascii_uppercase())
            .count();
        let small = rest[capitals..]
            .iter()
            .take_while(|byte| byte.is_ascii_lowercase())
            .count();
        rest.split_off(
            ..if capitals > 1 {
                capitals - usize::from(small > 0)
            } else {
                capitals + small
            },
        )
    })
}

pub(super) fn strength(name: &[u8]) -> Option<Strength> {
    let is = |word: &[u8], list: &[&str]| {
        list.iter()
            .any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    };
    // `PGPASSWORD` and `apikey` are written as one word.
    let before_ending = |word: &'_ [u8], list: &[&str]| {
        let at = |known: &&str| {
            word.len()
                .checked_sub(known.len())
                .filter(|at| word[*at..].eq_ignore_ascii_case(known.as_bytes()))
        };
        list.iter().find_map(at)
    };
    let mut previous: &[u8] = b"";
    // The strength of the last word so far, and the greatest of those before it.
    let mut last = None;
    let mut earlier = None;
    for word in words(name) {
        earlier = earlier.max(last);
        let is_qualified = |at: usize| is(if at == 0 { previous } else { &word[..at] }, QUALIFIERS);
        last = if is(previous, &["public", "pub"]) {
            None
        } else if before_ending(word, PASSWORDS).is_some()
            || (is(word, &["pass", "pwd", "pw"]) && is_credential(name, previous))
        {
            Some(Strength::Password)
        } else if before_ending(word, KEYS).is_some_and(is_qualified) {
            Some(Strength::Key)
        } else if is(word, LIKELY) || before_ending(word, &["token"]).is_some() {
            Some(Strength::Likely)
        } else {
            // A bare `signature` is a function's far more often than a request's.
            (is(word, WEAK) || (is(word, &["signature"]) && name[0] != b's'))
                .then_some(Strength::Weak)
        };
        previous = word;
    }
    let inherited = earlier
        .filter(|_| !is(previous, DESCRIPTIONS))
        .map(|earlier| {
            if earlier >= Strength::Key {
                Strength::Likely
            } else {
                Strength::Weak
            }
        });
    last.max(inherited)
}

/// `DB_PASS` and `smtp_pwd` are passwords; `second_pass` and the shell's `PWD` are not.
fn is_credential(name: &[u8], previous: &[u8]) -> bool {
    const OWNERS: &[&str] = &[
        "db", "database", "smtp", "mail", "admin", "user", "root", "auth", "ftp", "ssh", "redis",
        "mysql", "proxy", "login",
    ];
    name.eq_ignore_ascii_case(b"pwd")
        || (!previous.is_empty() && !name.iter().any(u8::is_ascii_lowercase))
        || OWNERS
            .iter()
            .any(|owner| previous.eq_ignore_ascii_case(owner.as_bytes()))
}
