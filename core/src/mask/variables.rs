//! The values of variables that tests are given. We know these, so they need have no shape.
//!
//! They are kept for the whole process: whichever report, log or cache entry repeats one later, it
//! goes through [`mask`](super::mask).

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use aho_corasick::{AhoCorasick, MatchKind};

use super::{PLACEHOLDER, name, value};

/// Test runners shorten, wrap and escape what they print, so any part this long is masked too.
const PART_BYTES: usize = 10;
/// Masking a shorter value would give it away, and garble much else.
const SHORTEST_PASSWORD: usize = 4;
/// For a variable whose name says nothing.
const SHORTEST_OTHER: usize = 8;
/// For a password of letters and digits that is found in a file. `python3` is one short of it.
const SHORTEST_MIXED: usize = 8;
/// No file or test has a name this long, with letters and digits, by chance.
const SHORTEST_UNMISTAKABLE: usize = 12;

/// A variable whose name ends in one of these words, and holds no secret word, is a setting.
const SETTINGS: &str = "ENV ENVIRONMENT MODE LEVEL MODULE NAME HOST HOSTNAME PORT REGION USER \
    USERNAME DB DATABASE DIR HOME PATH ROOT FILE VERSION OPTS OPTIONS ADDOPTS FLAGS";

static REGISTERED: RwLock<Option<Arc<Values>>> = RwLock::new(None);

struct Values {
    patterns: Patterns,
    /// Finds [`Patterns::in_text`].
    searcher: AhoCorasick,
}

#[derive(Clone, Default)]
struct Patterns {
    in_text: BTreeSet<String>,
    /// Those that cannot also be part of a file's or a test's name.
    in_results: BTreeSet<String>,
    has_variables: bool,
}

/// From now on, masks the value of each of these variables that may be a secret.
pub fn register_variables<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    if let Some(values) = Values::with(registered.as_deref(), variables) {
        *registered = Some(Arc::new(values));
    }
}

/// From now on, masks each secret of `source` that shows in `extract`. Away from the words around
/// it, as in a function's result, nothing else would mark it as one.
pub fn register_secrets(source: &str, extract: &str) {
    let values = super::secrets(source)
        .into_iter()
        .map(|it| &source[it.range]);
    register_values(values.filter(|value| {
        extract.contains(value) || parts_of(value).any(|it| extract.contains(&it))
    }));
}

/// From now on, masks each of these secrets that could not also be a common word.
pub(crate) fn register_values<'a>(values: impl Iterator<Item = &'a str>) {
    let mut values = values.filter(|value| is_no_common_word(value)).peekable();
    if values.peek().is_none() {
        return;
    }
    let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
    let mut patterns = registered
        .as_ref()
        .map(|it| it.patterns.clone())
        .unwrap_or_default();
    for value in values {
        patterns.in_text.extend(spellings(value));
        let has_no_words = is_one_random_word(value) || value.contains('\n');
        let parts = parts_of(value).filter(|part| has_no_words || part.contains(char::is_numeric));
        patterns.in_text.extend(parts);
    }
    if let Ok(searcher) = AhoCorasick::new(&patterns.in_text) {
        *registered = Some(Arc::new(Values { patterns, searcher }));
    }
}

/// Whether tests are given any value that is registered.
pub fn has_variables() -> bool {
    registered().is_some_and(|values| values.patterns.has_variables)
}

/// Masks the registered values in a line of a test runner's results, where they can stand in a
/// test's id. Short and plain values stay: `postgres` may be a password, and part of a file's name.
pub fn mask_in_results(line: &[u8]) -> Vec<u8> {
    registered().map_or_else(|| line.to_owned(), |values| values.mask_unmistakable(line))
}

/// Where the registered values are in `text`. The ranges may overlap.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    registered().map_or_else(Vec::new, |values| values.find(text))
}

fn registered() -> Option<Arc<Values>> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    registered.clone()
}

impl Values {
    /// `None` if there is nothing to mask.
    fn with<'a>(
        earlier: Option<&Self>,
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Option<Self> {
        let mut patterns = earlier.map(|it| it.patterns.clone()).unwrap_or_default();
        for (name, value) in variables {
            patterns.add(name, value.trim());
        }
        if patterns.in_text.is_empty() {
            return None;
        }
        let searcher = AhoCorasick::new(&patterns.in_text).ok()?;
        Some(Self { patterns, searcher })
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let is_inside_a_word = |range: &Range<usize>| {
            text[..range.start].ends_with(char::is_alphabetic)
                || text[range.end..].starts_with(char::is_alphabetic)
        };
        let is_a_word = |range: &Range<usize>| {
            range.len() < PART_BYTES && text[range.clone()].chars().all(char::is_alphabetic)
        };
        self.searcher
            .find_overlapping_iter(text)
            .map(|found| found.range())
            .filter(|range| !(is_a_word(range) && is_inside_a_word(range)))
            .collect()
    }

    fn mask_unmistakable(&self, line: &[u8]) -> Vec<u8> {
        if !self.searcher.is_match(line) {
            return line.to_owned();
        }
        let values = &self.patterns.in_results;
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(values)
            .expect("a few values always fit")
            .replace_all_bytes(line, &vec![PLACEHOLDER; values.len()])
    }
}

impl Patterns {
    fn add(&mut self, name: &str, value: &str) {
        if let Some(password) = password(name, value) {
            self.in_text.extend(spellings(password));
            self.in_text.extend(parts_of(password));
            if is_unmistakable(password) {
                self.in_results.extend(spellings(password));
            }
        } else if may_be_secret(name, value) {
            self.in_text.extend(spellings(value));
        } else {
            return;
        }
        self.has_variables = true;
        if value.contains("://") {
            self.in_results.extend(spellings(value));
        }
    }
}

/// The password or key that the variable holds, if its name or its value says that it holds one.
fn password<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let password = if let Some(password) = password_in_url(value) {
        password
    } else if is_existing_path(value) || matches!(value, "true" | "false" | "none") {
        return None;
    } else if name::strength(name.as_bytes()).is_some()
        || (is_one_random_word(value) && !is_setting(name))
    {
        value
    } else {
        return None;
    };
    Some(password).filter(|password| password.len() >= SHORTEST_PASSWORD)
}

fn password_in_url(url: &str) -> Option<&str> {
    let (login, _host) = url.split_once("://")?.1.rsplit_once('@')?;
    Some(login.split_once(':').map_or(login, |(_user, rest)| rest))
}

/// Tests have passwords such as `test` and `postgres`, which commands and names have too.
fn is_no_common_word(value: &str) -> bool {
    let is_mixed = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
    value.len() >= PART_BYTES || is_mixed && value.len() >= SHORTEST_MIXED
}

fn is_one_random_word(value: &str) -> bool {
    !value.contains([' ', ':']) && value::is_random(value.as_bytes(), 16)
}

/// A variable of any name may hold a secret, unless it plainly does not.
fn may_be_secret(name: &str, value: &str) -> bool {
    // A webhook's secret is in its path, and a database's can be in its query.
    let is_bare_address = value.split_once("://").is_some_and(|(_, rest)| {
        let path = rest.split_once('/').map_or("", |(_host, path)| path);
        !rest.contains(['?', ';']) && path.len() < 16
    });
    value.len() >= SHORTEST_OTHER
        && !is_setting(name)
        && !is_bare_address
        && !is_existing_path(value)
}

fn is_setting(name: &str) -> bool {
    let last_word = name.rsplit('_').next().unwrap_or(name);
    SETTINGS.split_whitespace().any(|word| word == last_word)
}

fn is_existing_path(value: &str) -> bool {
    let first = Path::new(value.split(':').next().unwrap_or(value));
    first.is_absolute() && first.exists()
}

/// Whether it can be replaced in JSON, XML or a log without breaking it or hitting something else.
pub(super) fn is_unmistakable(value: &str) -> bool {
    value.len() >= SHORTEST_UNMISTAKABLE
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.ends_with('\\')
}

/// The value as it is, as a JSON string holds it, and as a URL does.
fn spellings(value: &str) -> [String; 3] {
    let json = serde_json::Value::from(value).to_string();
    let in_url = value.bytes().map(|byte| match byte {
        b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    [
        value.to_owned(),
        json[1..json.len() - 1].to_owned(),
        in_url.collect(),
    ]
}

/// Plain words are left out: a key file in JSON also holds `"private_key"` and `googleapis`.
fn parts_of(password: &str) -> impl Iterator<Item = String> {
    let is_document = password.contains(['\n', '{']);
    password
        .char_indices()
        .filter_map(|(start, _)| password.get(start..start + PART_BYTES))
        .filter(move |part| !is_document || value::is_unlike_a_name(part.as_bytes()))
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::super::replace;
    use super::*;

    fn masked(name: &str, value: &str, text: &str) -> String {
        let values = Values::with(None, [(name, value)]);
        replace(text, values.map_or_else(Vec::new, |it| it.find(text)))
    }

    #[test]
    fn a_value_is_masked_however_a_runner_prints_it() {
        for (name, value, text, expected) in [
            ("DB_PASS", "s3cr", "got s3cr.", "got [masked]."),
            ("PARTNER", "orchid lamp", "orchid lamp!", "[masked]!"),
            ("PIN_SECRET", "a\"b c", r#""a\"b c""#, r#""[masked]""#),
            ("PIN_SECRET", "p@ss", "?p=p%40ss", "?p=[masked]"),
            (
                "API_KEY",
                "correct-horse-battery-staple",
                "'correct-hors...attery-staple' == ''",
                "'[masked]...[masked]' == ''",
            ),
            (
                "DATABASE_URL",
                "postgres://app:pl4nt@localhost/app",
                "pl4nt refused by localhost",
                "[masked] refused by localhost",
            ),
            (
                "HOOK",
                "https://chat.example/in/orchid/lamp/tree",
                "POST https://chat.example/in/orchid/lamp/tree",
                "POST [masked]",
            ),
            ("PGPASSWORD", "test", "pytest: test", "pytest: [masked]"),
        ] {
            assert_eq!(masked(name, value, text), expected, "{name}={value}");
        }
    }

    #[test]
    fn settings_stay_readable() {
        for (name, value) in [
            ("DJANGO_SETTINGS_MODULE", "shop.settings.test"),
            ("REDIS_URL", "redis://127.0.0.1:6379/0"),
            ("AUTH_ENABLED", "true"),
            ("KEY_FILE", "/dev/null"),
            ("WORKERS", "12"),
        ] {
            assert_eq!(masked(name, value, value), value, "{name}");
        }
    }

    #[test]
    fn results_lose_only_what_cannot_be_a_name() {
        let variables = [
            ("PGPASSWORD", "postgres"),
            ("DATASET", "orders_2024_small"),
            ("TOKEN", "orchid-lamp-42"),
            ("DATABASE_URL", "db://app:pl4nt@db"),
        ];
        let values = Values::with(None, variables).unwrap();
        let id = "postgres/orders_2024_small.py::test_login";
        let masked =
            values.mask_unmistakable(format!("{id}[orchid-lamp-42 db://app:pl4nt@db]").as_bytes());
        assert_eq!(masked, format!("{id}[[masked] [masked]]").as_bytes());
    }
}
