//! Tokens that their issuers give a known prefix.

use std::ops::Range;

use super::{Secret, has, probe, run_end, value};

pub(super) struct TokenPattern {
    kind: &'static str,
    pub(super) prefixes: &'static [&'static str],
    /// The fewest bytes after the prefix.
    shortest: usize,
    /// What those may be beside letters and digits.
    symbols: &'static str,
}

const fn shape(
    kind: &'static str,
    prefixes: &'static [&'static str],
    shortest: usize,
    symbols: &'static str,
) -> TokenPattern {
    TokenPattern {
        kind,
        prefixes,
        shortest,
        symbols,
    }
}

const JWT: &str = "JSON web token";
const ENCODED_PEM: &str = "PEM block in base64";
/// Its prefix is short or common, so other strings can have the same shape.
const UNSURE: &str = "token";
const HASH: &str = "password hash";

#[rustfmt::skip]
pub(super) const TOKEN_PATTERNS: &[TokenPattern] = &[
    shape("1Password token", &["ops_eyJ"], 40, "+/=_-"),
    shape("age key", &["AGE-SECRET-KEY-1"], 50, ""),
    shape("Alibaba Cloud key", &["LTAI"], 20, ""),
    shape("Anthropic or OpenAI key", &["sk-"], 20, "_-"),
    shape("Artifactory token", &["AKCp", "cmVmdGtu"], 50, ""),
    shape("Atlassian token", &["ATATT3", "ATBB"], 28, "_=-"),
    shape("AWS access key", &["AKIA", "ASIA", "ABIA", "ACCA"], 16, ""),
    shape("AWS session token", &["IQoJb3JpZ2lu", "FwoGZXIvYXdz", "ABSKQmVkcm9ja0FQSUtleS"], 40, "+/="),
    shape("Azure client secret", &["Q~"], 31, ".~_-"),
    shape("Brevo key", &["xkeysib-"], 64, "-"),
    shape("Buildkite token", &["bkua_"], 40, ""),
    shape("Clojars token", &["CLOJARS_"], 60, ""),
    shape("Databricks token", &["dapi"], 32, "-"),
    shape("DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], 40, ""),
    shape("Discord webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], 40, "/_-"),
    shape("Docker Hub token", &["dckr_pat_", "dckr_oat_"], 20, "_-"),
    shape("Doppler token", &["dp.pt.", "dp.st.", "dp.sa."], 40, "._-"),
    shape("Dynatrace token", &["dt0c01."], 80, "."),
    shape("Fly.io token", &["fo1_", "fm1a_", "fm1r_", "fm2_"], 40, "+/=_-"),
    shape("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20, "_"),
    shape("GitLab token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"], 20, "._-"),
    shape("GitLab token", &["glagent-", "glft-", "glffct-", "glimt-", "glsoat-", "GR1348941"], 20, "_-"),
    shape("Google API key", &["AIza"], 30, "_-"),
    shape("Google OAuth credential", &["ya29.", "GOCSPX-", "1//0"], 24, "._-"),
    shape("Grafana token", &["glc_", "glsa_"], 32, "+/=_"),
    shape("Groq key", &["gsk_"], 40, ""),
    shape("Heroku key", &["HRKU-"], 32, "_-"),
    shape("Hugging Face token", &["hf_", "api_org_"], 30, ""),
    shape(JWT, &["eyJ"], 24, "._=-"),
    shape("Linear key", &["lin_api_"], 32, ""),
    shape("Mailgun key", &["key-"], 32, ""),
    shape("Netlify token", &["nfp_"], 32, ""),
    shape("New Relic key", &["NRAK-", "NRII-"], 24, ""),
    shape("Notion token", &["ntn_"], 40, ""),
    shape("npm token", &["npm_"], 32, ""),
    shape("OpenShift token", &["sha256~"], 43, "_-"),
    shape(HASH, &["$2a$", "$2b$", "$2y$", "$6$", "$y$", "$apr1$", "$argon2id$"], 30, "./$+=,"),
    shape(ENCODED_PEM, &["LS0tLS1CRUdJTi"], 40, "+/="),
    shape("Perplexity key", &["pplx-"], 40, ""),
    shape("PlanetScale credential", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], 32, ".=_-"),
    shape("Postman key", &["PMAK-"], 40, "-"),
    shape("Prefect key", &["pnu_", "pnb_"], 36, ""),
    shape("Pulumi token", &["pul-"], 40, ""),
    shape("PyPI token", &["pypi-Ag"], 40, "_-"),
    shape("Replicate token", &["r8_"], 32, ""),
    shape("RubyGems key", &["rubygems_"], 40, ""),
    shape("SendGrid key", &["SG."], 50, "._-"),
    shape("Sentry token", &["sntrys_", "sntryu_"], 40, "+/=_"),
    shape("Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], 32, ""),
    shape("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xoxo-", "xapp-"], 16, "-"),
    shape("Slack webhook", &["hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/"], 30, "/"),
    shape("Sourcegraph token", &["sgp_"], 40, "_"),
    shape("Square token", &["sq0atp-", "sq0csp-"], 22, "_-"),
    shape("Stripe key", &["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_prod_", "rk_test_", "whsec_"], 16, ""),
    shape("Supabase key", &["sbp_", "sb_secret_"], 30, "_-"),
    shape("Tailscale key", &["tskey-"], 24, "-"),
    shape("Teams webhook", &["webhook.office.com/webhookb2/"], 60, "@/_-"),
    shape("Telegram bot token", &[":AA"], 33, "_-"),
    shape("Terraform token", &[".atlasv1."], 50, "_=-"),
    shape(UNSURE, &["SK", "EAA", "A3-", "p8e-", "EZAK", "rdme_", "shippo_", "duffel_", "FLWSECK"], 32, "_-"),
    shape("Vault token", &["hvs.", "hvb."], 24, "_-"),
    shape("xAI key", &["xai-"], 60, ""),
];

impl TokenPattern {
    pub(super) fn find(&self, text: &[u8], prefix: Range<usize>) -> Option<Secret> {
        let spelling = self
            .prefixes
            .iter()
            .find(|known| known.as_bytes() == &text[prefix.clone()])?;
        let before = &text[..prefix.start];
        let is_placed = match *spelling {
            ":AA" => before
                .last_chunk::<6>()
                .is_some_and(|bot| bot.iter().all(u8::is_ascii_digit)),
            "Q~" => before.last().is_some_and(u8::is_ascii_digit),
            ".atlasv1." => true,
            // Within base64, a short prefix turns up by chance.
            _ if self.kind == UNSURE && matches!(before.last(), Some(b'+' | b'/')) => false,
            _ => starts_a_word(before),
        };
        let belongs =
            |byte: u8| byte.is_ascii_alphanumeric() || self.symbols.as_bytes().contains(&byte);
        let body = is_placed.then(|| probe(text, prefix.end, belongs))?;
        // `sk-learn-compatible-estimator` and `ASIAPACIFICREGIONNAMES` are words.
        let longest_part = body
            .split(|byte| !byte.is_ascii_alphanumeric())
            .map(<[u8]>::len)
            .max()?;
        let is_plausible = match self.kind {
            "AWS access key" => {
                body.len() == self.shortest && !body.iter().any(u8::is_ascii_lowercase)
            }
            UNSURE => value::is_random(body, 0) && body.iter().any(u8::is_ascii_digit),
            _ => longest_part >= 16 || !value::is_words(body),
        };
        if body.len() < self.shortest || !is_plausible {
            return None;
        }
        let mut end = run_end(text, prefix.end, belongs);
        end -= usize::from(text[end - 1] == b'.');
        // These are as often public as secret.
        let certain = ![JWT, ENCODED_PEM, UNSURE, HASH].contains(&self.kind)
            && !has(body, "example")
            && value::is_varied(body);
        let start = if spelling.ends_with('/') {
            prefix.end
        } else {
            prefix.start
        };
        Some(Secret {
            range: start..end,
            kind: self.kind,
            certain,
        })
    }
}

/// A string literal that is nothing but a token of an issuer whom we do not know. Digests, UUIDs
/// and padded base64 are left alone: they lack one of the two cases, or have other symbols.
pub(super) fn in_quotes(text: &[u8], quote: Range<usize>) -> Option<Range<usize>> {
    const SHORTEST: usize = 30;
    let belongs =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'~' | b'-');
    let literal = probe(text, quote.end, belongs);
    let end = quote.end + literal.len();
    let is_drawn = |part: &[u8]| {
        let kinds = [
            u8::is_ascii_uppercase,
            u8::is_ascii_lowercase,
            u8::is_ascii_digit,
        ];
        let is_alphabet = || has(part, "bcdefg");
        kinds.iter().all(|kind| part.iter().any(kind))
            && !is_alphabet()
            && value::is_random(part, 20)
    };
    let is_whole = literal.len() >= SHORTEST && text.get(end) == text.get(quote.start);
    (is_whole
        && literal
            .split(|byte| !byte.is_ascii_alphanumeric())
            .any(is_drawn))
    .then_some(quote.end..end)
}

/// Also after an escape that ends in a letter or digit: `\n`, `%20` or a terminal colour.
fn starts_a_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., b'0'..=b'9' | b'[', b'm'] => before.iter().rev().take(16).any(|byte| *byte == 0x1b),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
