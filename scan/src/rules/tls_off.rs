//! `trust.tls_off`: certificate checks switched off by a constant.

use shipmoor_core::finding::{Category, Severity};
use shipmoor_lang::identifiers::is_one_of;

use super::{Check, GO, PYTHON, Rule, RuleMatch, SCRIPTS};
use crate::role::Role;
use crate::source::{NodeContext, items};

pub(super) static RULE: Rule = Rule {
    name: "trust.tls_off",
    category: Category::Trust,
    severity: Severity::Medium,
    summary: "Certificate checks turned off",
    fix: "Leave the checks on. For a private authority, trust its certificate.",
    checks: &[
        Check {
            languages: PYTHON,
            kinds: &["keyword_argument", "assignment"],
            run: setting,
        },
        Check {
            languages: SCRIPTS,
            kinds: &["pair", "assignment_expression"],
            run: setting,
        },
        Check {
            languages: GO,
            kinds: &["keyed_element", "assignment_statement"],
            run: setting,
        },
    ],
};

fn setting(at: NodeContext<'_>) -> Option<RuleMatch> {
    let is_health_check = at.source.path.to_ascii_lowercase().contains("healthcheck.");
    // Tests and a container's health check talk to a server of their own.
    if at.source.role == Role::Test || is_health_check {
        return None;
    }
    let parts = items(at.node);
    let (target, value) = (
        at.text(*parts.first()?),
        at.text(*parts.last()?).trim_matches(['"', '\'']),
    );
    let name = target
        .trim_end_matches([']', '"', '\''])
        .rsplit(['.', '"', '\''])
        .next()?;
    let is_off = match (name, value) {
        ("verify", "False") => is_about_http(at, target),
        ("verify_ssl" | "ssl_verify" | "verify_certs" | "check_hostname", "False")
        | ("verify_mode" | "cert_reqs", "ssl.CERT_NONE" | "CERT_NONE")
        | ("_create_default_https_context", "ssl._create_unverified_context")
        | ("rejectUnauthorized" | "strictSSL", "false")
        | ("NODE_TLS_REJECT_UNAUTHORIZED", "0")
        | ("InsecureSkipVerify", "true") => true,
        (_, value) => value == "ssl._create_unverified_context()",
    };
    let is_reported =
        is_off && !is_opted_into(at) && !at.is_allowed_by_a_linter(&["nosec", "gosec", "S501"]);
    is_reported.then(|| {
        RuleMatch::at(
            at.node,
            "With certificate checks off, anyone on the network can pose as the server.",
        )
    })
}

/// Whether it happens only under a setting that is named for it, as `if config.insecure` is.
fn is_opted_into(at: NodeContext<'_>) -> bool {
    let branches = at
        .above()
        .filter(|node| matches!(node.kind(), "if_statement" | "ternary_expression"));
    branches
        .map(|node| at.text_of(node, "condition").to_ascii_lowercase())
        .any(|condition| {
            [
                "insecure",
                "unsafe",
                "ignore",
                "verify",
                "unauthorized",
                "selfsigned",
                "self_signed",
            ]
            .iter()
            .any(|word| condition.contains(word))
        })
}

/// Other libraries have a `verify` too.
fn is_about_http(at: NodeContext<'_>, target: &str) -> bool {
    let call = at.above().nth(1).filter(|call| call.kind() == "call");
    let subject = call.map_or(target, |call| at.text_of(call, "function"));
    let words =
        "requests httpx session client asyncclient request get post put patch delete head stream";
    subject
        .split(['.', '_'])
        .any(|word| is_one_of(&word.to_ascii_lowercase(), words))
}
