//! The user's own proxy, which allowed traffic must still go through.

use std::net::Ipv4Addr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Uri;
use percent_encoding::percent_decode_str;

use super::hosts::{Pattern, Target};
use crate::environment::Environment;
use crate::{Error, Result};

/// The variables that name a proxy, which a confined agent must not follow by itself.
pub(crate) fn is_proxy_variable(name: &str) -> bool {
    ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

#[derive(Debug)]
pub(super) struct Proxy {
    pub(super) address: Target,
    /// A whole header line, or nothing.
    pub(super) authorization: String,
}

#[derive(Debug)]
pub(super) struct Upstream {
    for_tunnels: Option<Proxy>,
    for_plain_http: Option<Proxy>,
    exceptions: Vec<String>,
}

impl Upstream {
    pub(super) fn of(environment: &Environment) -> Result<Self> {
        let first = |names: &[&'static str]| {
            names
                .iter()
                .find_map(|name| Some((*name, environment.get(name)?)))
        };
        let proxy = |names| {
            first(names).map(|(name, url)| {
                Proxy::parse(url).ok_or_else(|| Error::BadProxy(name.to_owned()))
            })
        };
        let exceptions = first(&["no_proxy", "NO_PROXY"]).map_or("", |(_, list)| list);
        Ok(Self {
            for_tunnels: proxy(&[
                "https_proxy",
                "HTTPS_PROXY",
                "http_proxy",
                "HTTP_PROXY",
                "all_proxy",
                "ALL_PROXY",
            ])
            .transpose()?,
            for_plain_http: proxy(&["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"])
                .transpose()?,
            exceptions: exceptions
                .split([',', ' '])
                .filter(|entry| !entry.is_empty())
                .map(str::to_owned)
                .collect(),
        })
    }

    pub(super) fn proxy_for(&self, target: &Target, is_tunnel: bool) -> Option<&Proxy> {
        let proxy = if is_tunnel {
            &self.for_tunnels
        } else {
            &self.for_plain_http
        }
        .as_ref()?;
        // To a proxy on another machine, loopback would be that machine.
        let is_ours_alone = target.is_loopback() && !proxy.address.is_loopback();
        (!is_ours_alone && !self.exceptions.iter().any(|entry| excepts(entry, target)))
            .then_some(proxy)
    }
}

impl Proxy {
    fn parse(url: &str) -> Option<Self> {
        let url = url.trim();
        let uri: Uri = if url.contains("://") {
            url.parse()
        } else {
            format!("http://{url}").parse()
        }
        .ok()?;
        let authorization = uri
            .authority()?
            .as_str()
            .rsplit_once('@')
            .map(|(credentials, _)| {
                let credentials: Vec<u8> = percent_decode_str(credentials).collect();
                format!(
                    "Proxy-Authorization: Basic {}\r\n",
                    BASE64_STANDARD.encode(credentials)
                )
            });
        let address = Target::of(&uri).filter(|_| uri.scheme_str() == Some("http"))?;
        Some(Self {
            address,
            authorization: authorization.unwrap_or_default(),
        })
    }
}

/// One entry of `NO_PROXY`: `*`, an IPv4 range, or a name that covers its subdomains too.
fn excepts(entry: &str, target: &Target) -> bool {
    if let Some((network, bits)) = entry.split_once('/')
        && let (Ok(network), Ok(bits @ 0..=32)) = (network.parse::<Ipv4Addr>(), bits.parse::<u32>())
    {
        let shares_prefix =
            |address: Ipv4Addr| (address.to_bits() ^ network.to_bits()).leading_zeros() >= bits;
        return target.host.parse().is_ok_and(shares_prefix);
    }
    let name = entry.trim_start_matches(['*', '.']);
    let covers =
        |pattern: &str| Pattern::parse(pattern).is_some_and(|pattern| pattern.matches(target));
    entry == "*" || entry == target.host || covers(name) || covers(&format!("*.{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_and_loopback_go_direct() {
        let variables = [
            ("HTTPS_PROXY", "proxy.example:3128"),
            ("no_proxy", ".corp.example, 192.0.2.0/24,"),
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
