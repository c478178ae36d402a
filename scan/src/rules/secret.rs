//! `generic.secret`: a credential in any text file. The masker finds them, and this rule weighs each.

use std::cell::LazyCell;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::digest;
use shipmoor_core::finding::{Category, Severity};
use shipmoor_core::mask::{self, Secret};
use shipmoor_lang::edit;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::identifiers::is_one_of;
use shipmoor_lang::patterns::pattern;
use shipmoor_lang::syntax::Language;

use super::{Rule, RuleMatch};
use crate::role::{Role, not_handwritten};
use crate::source::Source;

pub(crate) static RULE: Rule = Rule {
    name: "secret",
    category: Category::Secret,
    severity: Severity::Critical,
    summary: "A token or private key, in any text file",
    fix: "Remove it and read it from the environment. If it was ever pushed, revoke it.",
    checks: &[],
};

/// Meant to be public, of no worth, or too like a cache key or a CSS class.
const HARMLESS_STARTS: [&str; 5] = ["AIza", "sk_test_", "rk_test_", "key-", "dapi"];

const THROWAWAY: &str = "tests and examples often hold throwaway keys";

/// Other rules expect less of code in these folders, but it is run with real credentials.
const OPERATIONAL_FOLDERS: &str =
    "scripts tools contrib template templates bench benches benchmark benchmarks";

pub(crate) fn find(source: &Source<'_>) -> Vec<RuleMatch> {
    let role = role_for_secrets(source.path);
    let is_handwritten = LazyCell::new(|| not_handwritten(source.path, source.text).is_none());
    let product_code = LazyCell::new(|| edit::product_code(source.path, source.text));
    let mut hits: Vec<RuleMatch> = Vec::new();
    let mut line = 0;
    let mut counted = 0;
    for Secret {
        range,
        kind,
        certain,
    } in mask::secrets(source.text)
    {
        let before = &source.text[..range.start];
        let value = &source.text[range.clone()];
        line += before[counted..].matches('\n').count();
        counted = range.start;
        let doubt = match (certain, role) {
            _ if is_within_base64(before) => continue,
            _ if is_key_id_in_a_url(before, value) => continue,
            // A test's server needs a certificate, and so its key.
            (true, Role::Test) if is_key_file(source.path) => continue,
            (true, Role::Product) if is_a_placeholder(value, source.path) => {
                Some("it looks like a placeholder")
            }
            (true, Role::Product) if !product_code.contains(value) => Some(THROWAWAY),
            (true, Role::Product) => (HARMLESS_STARTS.iter().any(|start| value.starts_with(start)))
                .then_some("keys of this kind are often harmless"),
            (true, _) => Some(THROWAWAY),
            (false, Role::Product)
                if source.role == role
                    && is_a_random_literal(source, before, value)
                    && *is_handwritten =>
            {
                Some("only the words around it say that it is one")
            }
            (false, _) => continue,
        };
        // A long literal may be written in pieces, on one line or on several.
        let previous = hits.last_mut().filter(|it| !certain && it.key.is_none());
        let is_alone = before
            .rsplit('\n')
            .next()
            .is_some_and(|it| it.trim().len() == 1);
        let goes_on =
            |it: &&mut RuleMatch| it.last_line == line || is_alone && it.last_line + 1 == line;
        if let Some(previous) = previous.filter(goes_on) {
            previous.last_line = line;
            continue;
        }
        hits.push(RuleMatch {
            line,
            last_line: line + value.matches('\n').count(),
            message: format!("This looks like a credential ({kind})."),
            // Once masked, one token's line reads as another's. A password's digest could be guessed from.
            key: certain.then(|| digest::hex(value.split_whitespace().collect::<String>())),
            doubt,
            fix: None,
        });
    }
    hits
}

/// What the file would be if it lay outside the [`OPERATIONAL_FOLDERS`].
fn role_for_secrets(path: &str) -> Role {
    if FileKind::of(path) == Some(FileKind::Ci) {
        return Role::Product;
    }
    let path = path.to_ascii_lowercase();
    let is_operational =
        |part: &&str| is_one_of(part.trim_end_matches(['/', '_', '-']), OPERATIONAL_FOLDERS);
    let parts = path.split_inclusive(['/', '_', '-']);
    Role::of(
        &parts
            .filter(|part| !is_operational(part))
            .collect::<String>(),
    )
}

fn is_a_placeholder(value: &str, path: &str) -> bool {
    static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)your[\w-]{0,24}(?:key|token|secret)|replace[_-]?(?:me|with)")
    });
    let is_for_readers = FileKind::of(path) == Some(FileKind::Prose)
        || [".example", ".sample"].iter().any(|it| path.ends_with(it));
    // In code, such digits may be the id of an account.
    PROMPT.is_match(value) || counts_up(value) || is_for_readers && value.contains("123456789")
}

/// Whether it has a run such as `abcdefghij`.
fn counts_up(value: &str) -> bool {
    let mut runs = value
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_alphabetic() && a + 1 == *b);
    runs.any(|run| run.len() >= 8)
}

/// Any prefix turns up sooner or later in an embedded image or font.
fn is_within_base64(before: &str) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    before.ends_with(['+', '/'])
        && before.bytes().rev().take(40).take_while(is_base64).count() == 40
}

/// A signed link to AWS names the key that signed it, and holds nothing of its secret half.
fn is_key_id_in_a_url(before: &str, value: &str) -> bool {
    const PARAMETERS: [&str; 3] = ["X-Amz-Credential=", "AWSAccessKeyId=", "SubscriptionId="];
    let is_key_id = value.starts_with("AKIA") || value.starts_with("ASIA");
    is_key_id && PARAMETERS.iter().any(|name| before.ends_with(name))
}

fn is_key_file(path: &str) -> bool {
    path.ends_with(".key") || path.ends_with(".pem")
}

fn is_a_random_literal(source: &Source<'_>, before: &str, value: &str) -> bool {
    Language::of_path(source.path).is_some()
        && before.ends_with(['"', '\'', ':'])
        && value.len() >= 8
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains([' ', '{', '<', '$'])
        && !value.bytes().all(|byte| value.as_bytes()[0] == byte)
        && !is_a_dotted_name(value)
        && !is_a_name_in_a_list(before, value)
}

/// As the second is in `('password1', 'password2')` and `('auth', '0006_add_index')`.
fn is_a_name_in_a_list(before: &str, value: &str) -> bool {
    let is_a_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = part.len() - letters.len() <= 1 || letters.is_empty();
        is_numbered && letters.chars().all(|c| c.is_ascii_lowercase())
    };
    let is_in_a_list = before.trim_end_matches(['"', '\'', ' ']).ends_with(',');
    is_in_a_list && (value.split('_').all(is_a_word) || value.matches('_').count() >= 3)
}

/// As `django.contrib.auth.hashers.Argon2PasswordHasher` is.
fn is_a_dotted_name(value: &str) -> bool {
    let is_a_word = |part: &&str| part.chars().all(|c| c.is_ascii_lowercase() || c == '_');
    value.split('.').take_while(is_a_word).count() >= 2
}
