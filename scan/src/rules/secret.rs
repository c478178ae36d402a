//! `generic.secret`: a credential in any text file. The masker finds them, and this rule weighs each.

use shipmoor_core::digest;
use shipmoor_core::finding::{Category, Severity};
use shipmoor_core::mask::{self, Secret};

use super::{Hit, Rule};
use crate::role::Role;
use crate::source::Source;
use shipmoor_lang::syntax::Language;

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

pub(crate) fn find(source: &Source<'_>) -> Vec<Hit> {
    let (mut hits, mut line, mut counted) = (Vec::new(), 0, 0);
    for Secret {
        range,
        kind,
        certain,
    } in mask::secrets(source.text)
    {
        let (before, value) = (&source.text[..range.start], &source.text[range.clone()]);
        (line, counted) = (line + before[counted..].matches('\n').count(), range.start);
        let doubt = match (certain, source.role) {
            _ if is_within_base64(before) => continue,
            (true, Role::Product) => (HARMLESS_STARTS.iter().any(|start| value.starts_with(start)))
                .then_some("keys of this kind are often harmless"),
            (true, _) => Some("tests and examples often hold throwaway keys"),
            (false, Role::Product) if is_a_random_literal(source, before, value) => {
                Some("only the words around it say that it is one")
            }
            (false, _) => continue,
        };
        hits.push(Hit {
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

/// Any prefix turns up sooner or later in an embedded image or font.
fn is_within_base64(before: &str) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    before.ends_with(['+', '/'])
        && before.bytes().rev().take(40).take_while(is_base64).count() == 40
}

fn is_a_random_literal(source: &Source<'_>, before: &str, value: &str) -> bool {
    Language::of_path(source.path).is_some()
        && before.ends_with(['"', '\'', ':'])
        && value.len() >= 8
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains([' ', '{', '<', '$'])
}
