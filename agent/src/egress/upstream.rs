//! The user's own proxy, which allowed traffic must still go through.
//!
//! hyper-util has a matcher for these variables. It brings an HTTP client with it, and does not
//! read the `*.domain` and `host:port` entries that people put in `NO_PROXY`.

use std::net::IpAddr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Uri;
use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use super::hosts::{Pattern, Target};
use crate::environment::Environment;
use crate::{Error, Result};

// In each list, the first that is set counts.
const FOR_TUNNELS: &[&str] = &[
    "https_proxy",
    "HTTPS_PROXY",
    "http_proxy",
    "HTTP_PROXY",
    "all_proxy",
    "ALL_PROXY",
];
const FOR_PLAIN_HTTP: &[&str] = &["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"];
const FOR_EXCEPTIONS: &[&str] = &["no_proxy", "NO_PROXY"];

/// The variables that name a proxy, which a confined agent must not follow by itself.
pub(crate) fn is_proxy_variable(name: &str) -> bool {
    let mut known = FOR_TUNNELS.iter().chain(FOR_EXCEPTIONS);
    known.any(|known| name.eq_ignore_ascii_case(known))
}

#[derive(Debug)]
pub(super) struct Upstream {
    for_tunnels: Option<Proxy>,
    for_plain_http: Option<Proxy>,
    exceptions: Vec<String>,
}

impl Upstream {
    pub(super) fn of(environment: &Environment) -> Result<Self> {
        let list = FOR_EXCEPTIONS.iter().find_map(|name| environment.get(name));
        let entries = list.unwrap_or_default().split([',', ' ']);
        Ok(Self {
            for_tunnels: Proxy::from_variables(FOR_TUNNELS, environment)?,
            for_plain_http: Proxy::from_variables(FOR_PLAIN_HTTP, environment)?,
            exceptions: entries.map(str::to_owned).collect(),
        })
    }

    /// `None` where the connection goes direct.
    pub(super) fn proxy_for(&self, target: &Target, is_tunnel: bool) -> Option<&Proxy> {
        let proxy = if is_tunnel {
            self.for_tunnels.as_ref()?
        } else {
            self.for_plain_http.as_ref()?
        };
        // To a proxy on another machine, loopback would be that machine.
        if target.is_loopback() && !proxy.address.is_loopback() {
            return None;
        }
        if self.exceptions.iter().any(|entry| covers(entry, target)) {
            return None;
        }
        Some(proxy)
    }
}

#[derive(Debug)]
pub(super) struct Proxy {
    pub(super) address: Target,
    /// A whole header line, or nothing.
    pub(super) authorization: String,
}

impl Proxy {
    fn from_variables(names: &[&str], environment: &Environment) -> Result<Option<Self>> {
        for &name in names {
            if let Some(url) = environment.get(name) {
                let proxy = Self::parse(url.trim()).ok_or(Error::BadProxy(name.to_owned()))?;
                return Ok(Some(proxy));
            }
        }
        Ok(None)
    }

    /// Reads `[http://][USER:PASSWORD@]HOST[:PORT]`.
    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        if !scheme.eq_ignore_ascii_case("http") {
            return None;
        }
        let uri: Uri = format!("http://{rest}").parse().ok()?;
        let mut authorization = String::new();
        if let Some((login, _)) = uri.authority()?.as_str().rsplit_once('@') {
            let login = BASE64_STANDARD.encode(percent_decode_str(login).collect::<Vec<u8>>());
            authorization = format!("Proxy-Authorization: Basic {login}\r\n");
        }
        Some(Self {
            address: Target::of(&uri)?,
            authorization,
        })
    }
}

/// One entry of `NO_PROXY`: `*`, a range of addresses, or a name that covers its subdomains too.
fn covers(entry: &str, target: &Target) -> bool {
    if entry == "*" || entry == target.host {
        return true;
    }
    if let Ok(range) = entry.parse::<IpNet>() {
        let address = target.host.parse::<IpAddr>();
        return address.is_ok_and(|address| range.contains(&address));
    }
    let name = entry.trim_start_matches(['*', '.']);
    let matches = |pattern: &str| Pattern::parse(pattern).is_some_and(|it| it.matches(target));
    !name.is_empty() && (matches(name) || matches(&format!("*.{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_and_loopback_go_direct() {
        let variables = [
            ("HTTPS_PROXY", "proxy.example:3128"),
            (
                "no_proxy",
                ".corp.example, 192.0.2.0/24,,*.lab.example a.example:443,b.example:80,2001:db8::/32",
            ),
        ];
        let upstream = Upstream::of(&variables.into_iter().collect()).unwrap();
        for (host, is_proxied) in [
            ("api.example", true),
            ("corp.example", false),
            ("llm.corp.example", false),
            ("notcorp.example", true),
            ("192.0.2.7", false),
            ("198.51.100.7", true),
            ("localhost", false),
            ("llm.lab.example", false),
            ("a.example", false),
            ("b.example", true),
            ("2001:db8::7", false),
        ] {
            let target = Target {
                host: host.to_owned(),
                port: 443,
            };
            assert_eq!(
                upstream.proxy_for(&target, true).is_some(),
                is_proxied,
                "{host}"
            );
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_followed_is_an_error_and_not_a_direct_connection() {
        let error = Upstream::of(
            &[("ALL_PROXY", "socks5://proxy.example:1080")]
                .into_iter()
                .collect(),
        );
        assert!(
            error
                .unwrap_err()
                .to_string()
                .starts_with("ALL_PROXY does not name an http:// proxy")
        );
    }
}
