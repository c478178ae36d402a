//! Places on the network, and patterns that match them.

use std::fmt;
use std::net::IpAddr;

use http::Uri;

/// Where a connection goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    /// Lower case, and without the brackets of an IPv6 address.
    pub(super) host: String,
    pub(super) port: u16,
}

impl Target {
    pub(super) fn of(uri: &Uri) -> Option<Self> {
        let Pattern { host, port } = Pattern::of(uri)?;
        Some(Self { host, port: port? })
    }

    pub(super) fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
    }
}

/// A host, or `*.` and a domain, with one port or any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pattern {
    host: String,
    port: Option<u16>,
}

impl Pattern {
    /// Reads `host`, `host:port`, `*.domain` or a URL.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let pattern = Self::of(&text.trim().parse().ok()?)?;
        let domain = pattern.host.strip_prefix("*.").unwrap_or(&pattern.host);
        if domain.contains('*') {
            return None;
        }
        Some(pattern)
    }

    fn of(uri: &Uri) -> Option<Self> {
        let name = uri.host().filter(|name| !name.is_empty())?;
        let port = match (uri.authority()?.as_str().ends_with(name), uri.scheme_str()) {
            (false, _) => Some(uri.port_u16()?),
            (true, Some("http" | "ws")) => Some(80),
            (true, Some(_)) => Some(443),
            (true, None) => None,
        };
        Some(Self {
            host: name
                .trim_matches(['[', ']'])
                .trim_end_matches('.')
                .to_ascii_lowercase(),
            port,
        })
    }

    pub(super) fn matches(&self, target: &Target) -> bool {
        let is_host = match self.host.strip_prefix('*') {
            Some(domain) => target.host.ends_with(domain),
            None => self.host == target.host,
        };
        is_host && self.port.is_none_or(|port| port == target.port)
    }

    /// The port, if this names one of this machine's. Many clients never send those through a
    /// proxy.
    pub(super) fn loopback_port(&self) -> Option<u16> {
        self.port.filter(|_| is_loopback(&self.host))
    }
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_its_own_host_and_port_alone() {
        for (pattern, target, expected) in [
            ("api.example", "API.example.:8443", true),
            ("api.example:443", "api.example:80", false),
            ("api.example", "api.example.other.example:443", false),
            ("api.example", "api.example@other.example:443", false),
            ("*.api.example", "eu.api.example:443", true),
            ("*.api.example", "notapi.example:443", false),
            ("https://user:word@api.example/v1", "api.example:443", true),
            ("https://api.example/v1", "api.example:22", false),
            ("http://[::1]:8080", "[::1]:8080", true),
            ("http://127.0.0.1:8080", "127.0.0.1:8081", false),
        ] {
            let parsed = Target::of(&target.parse().unwrap()).unwrap();
            assert_eq!(
                Pattern::parse(pattern).unwrap().matches(&parsed),
                expected,
                "{pattern} {target}"
            );
        }
    }

    #[test]
    fn what_names_no_host_is_refused() {
        for text in [
            "",
            "*",
            "a b",
            "/v1",
            "api.*.example",
            "api.example:99999",
            "api.example:https",
        ] {
            assert_eq!(Pattern::parse(text), None, "{text}");
        }
    }
}
