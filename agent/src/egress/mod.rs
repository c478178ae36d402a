//! A confined agent's one way out: an HTTP proxy that relays to the hosts on its allowlist.
//!
//! Names are matched before they are looked up, so a refused host causes no DNS query either.

mod hosts;
#[cfg(test)]
mod tests;
mod upstream;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

pub(crate) use hosts::Pattern;
use hosts::Target;
use http::Uri;
pub(crate) use upstream::is_proxy_variable;
use upstream::{Proxy, Upstream};

use crate::Result;
use crate::environment::Environment;

const HEAD_BYTES: u64 = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// How many refused hosts are remembered for a message.
const REFUSALS_KEPT: usize = 5;

const BAD_REQUEST: &str = "400 Bad Request";

#[derive(Debug)]
pub(crate) struct Egress {
    allowed: Vec<Pattern>,
    upstream: Upstream,
    refused: Mutex<BTreeSet<String>>,
}

/// A connection that was let through.
struct Opened {
    server: TcpStream,
    /// How much more of the client's bytes may follow.
    allowance: u64,
}

impl Egress {
    pub(crate) fn new(allowed: Vec<Pattern>, environment: &Environment) -> Result<Self> {
        Ok(Self {
            allowed,
            upstream: Upstream::of(environment)?,
            refused: Mutex::default(),
        })
    }

    pub(crate) fn loopback_ports(&self) -> Vec<u16> {
        self.allowed
            .iter()
            .filter_map(Pattern::loopback_port)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Some of the places that the agent was kept from.
    pub(crate) fn refused(&self) -> Vec<String> {
        self.refused
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .cloned()
            .collect()
    }

    /// Serves one connection to its end. A socket error only ends it: the agent reports its own
    /// side.
    pub(crate) fn serve(&self, mut client: &TcpStream) {
        let mut from_client = BufReader::new(client);
        match self.open(&mut from_client) {
            Ok(Opened { server, allowance }) => thread::scope(|scope| {
                scope.spawn(|| {
                    io::copy(&mut &server, &mut { client }).ok();
                    client.shutdown(Shutdown::Both).ok();
                });
                io::copy(&mut from_client.by_ref().take(allowance), &mut &server).ok();
                io::copy(&mut from_client, &mut io::sink()).ok();
                server.shutdown(Shutdown::Both).ok();
            }),
            Err(status) => {
                let reply =
                    format!("HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
                client.write_all(reply.as_bytes()).ok();
            }
        }
    }

    /// Reads the request's head and connects. The error is the status to answer with.
    fn open(&self, from_client: &mut BufReader<&TcpStream>) -> Result<Opened, &'static str> {
        let head = read_head(from_client).map_err(|_| BAD_REQUEST)?;
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(&head).map_err(|_| BAD_REQUEST)?;
        let uri: Uri = request
            .path
            .and_then(|path| path.parse().ok())
            .ok_or(BAD_REQUEST)?;
        let target = Target::of(&uri).ok_or(BAD_REQUEST)?;
        if !self.allowed.iter().any(|pattern| pattern.matches(&target)) {
            let mut refused = self.refused.lock().unwrap_or_else(PoisonError::into_inner);
            if refused.len() < REFUSALS_KEPT {
                refused.insert(target.to_string());
            }
            return Err("403 Forbidden");
        }

        let is_tunnel = request.method == Some("CONNECT");
        if !is_tunnel && uri.scheme_str() != Some("http") {
            return Err(BAD_REQUEST);
        }
        let proxy = self.upstream.proxy_for(&target, is_tunnel);
        // The user's proxy would send a second request on this connection wherever that one says.
        let allowance = if proxy.is_some() && !is_tunnel {
            body_length(&request)?
        } else {
            u64::MAX
        };
        let server = connect(proxy.map_or(&target, |proxy| &proxy.address))
            .map_err(|_| "502 Bad Gateway")?;
        match proxy {
            _ if !is_tunnel => (&server).write_all(&onward_head(&request, &uri, &target, proxy)),
            Some(proxy) => ask_for_tunnel(&server, &target, proxy, from_client.get_ref()),
            None => from_client
                .get_mut()
                .write_all(b"HTTP/1.1 200 Connection established\r\n\r\n"),
        }
        .map_err(|_| "502 Bad Gateway")?;
        Ok(Opened { server, allowance })
    }
}

fn read_head(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut reader = reader.take(HEAD_BYTES);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

fn connect(target: &Target) -> io::Result<TcpStream> {
    let mut addresses = (target.host.as_str(), target.port).to_socket_addrs()?;
    let stream =
        addresses.find_map(|address| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT).ok());
    let stream = stream.ok_or(io::ErrorKind::ConnectionRefused)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Until the user's proxy has agreed, the client's bytes must not reach it: they would be a new
/// request.
fn ask_for_tunnel(
    mut server: &TcpStream,
    target: &Target,
    proxy: &Proxy,
    mut client: &TcpStream,
) -> io::Result<()> {
    let request = format!(
        "CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n",
        proxy.authorization
    );
    server.write_all(request.as_bytes())?;
    server.set_read_timeout(Some(CONNECT_TIMEOUT))?;
    // A byte at a time, so that none of the tunnel's own is read.
    let reply = read_head(&mut BufReader::with_capacity(1, server))?;
    server.set_read_timeout(None)?;
    client.write_all(&reply)?;
    let is_agreed = reply
        .split(|byte| *byte == b' ')
        .nth(1)
        .is_some_and(|status| status.starts_with(b"2"));
    if !is_agreed {
        client.shutdown(Shutdown::Both)?;
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok(())
}

fn body_length(request: &httparse::Request<'_, '_>) -> Result<u64, &'static str> {
    let named = |name| {
        request
            .headers
            .iter()
            .filter(move |header| header.name.eq_ignore_ascii_case(name))
    };
    match named("content-length").collect::<Vec<_>>()[..] {
        _ if named("transfer-encoding").next().is_some() => Err("411 Length Required"),
        [] => Ok(0),
        [length] => String::from_utf8_lossy(length.value)
            .parse()
            .map_err(|_| BAD_REQUEST),
        _ => Err(BAD_REQUEST),
    }
}

/// A plain request as the next hop takes it: for the checked host alone, and the last on its
/// connection.
fn onward_head(
    request: &httparse::Request<'_, '_>,
    uri: &Uri,
    target: &Target,
    proxy: Option<&Proxy>,
) -> Vec<u8> {
    let method = request.method.unwrap_or_default();
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    let address = target.to_string();
    let host = address.strip_suffix(":80").unwrap_or(&address);
    let (origin, authorization) = match proxy {
        Some(proxy) => (format!("http://{host}"), proxy.authorization.as_str()),
        None => (String::new(), ""),
    };
    let mut head = format!(
        "{method} {origin}{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n{authorization}"
    )
    .into_bytes();
    let replaced = [
        "host",
        "connection",
        "proxy-connection",
        "proxy-authorization",
    ];
    for header in request.headers.iter() {
        if !replaced
            .iter()
            .any(|name| header.name.eq_ignore_ascii_case(name))
        {
            head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
    }
    head.extend(b"\r\n");
    head
}
