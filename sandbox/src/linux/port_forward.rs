//! The ways out of a private network: listeners opened inside it, and served by the caller outside.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::fd::AsFd;
use std::{io, thread};

use tokio::net::TcpStream;

use super::channel::{Channel, Message};
use crate::error::Step;
use crate::plan::{Isolation, Plan};
use crate::streams::ProxyHandler;

const LOOPBACKS: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];

/// Opens the plan's listeners and sends them up. Gives the proxy's port, and names it in the
/// environment.
pub(super) fn open(plan: &mut Plan, channel: &Channel) -> io::Result<Option<u16>> {
    // Without a network namespace, the host's own listeners are reached directly.
    if plan.isolation == Isolation::Namespaces && !plan.network.host {
        for &port in &plan.network.forward {
            let [v4, v6] = LOOPBACKS.map(|address| TcpListener::bind((address, port)));
            // A kernel may have no IPv6.
            for listener in [Some(v4.step(|| format!("forward port {port}"))?), v6.ok()]
                .into_iter()
                .flatten()
            {
                channel.send(&Message::Listener(Some(port)), &[listener.as_fd()])?;
            }
        }
    }
    if !plan.network.proxy {
        return Ok(None);
    }
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).step(|| "open the proxy")?;
    let address = listener.local_addr()?;
    channel.send(&Message::Listener(None), &[listener.as_fd()])?;
    let direct = if plan.network.forward.is_empty() {
        ""
    } else {
        "localhost,127.0.0.1,::1"
    };
    let url = format!("http://{address}");
    for (name, value) in [
        ("HTTPS_PROXY", &*url),
        ("HTTP_PROXY", &url),
        ("ALL_PROXY", &url),
        ("NO_PROXY", direct),
    ] {
        plan.env
            .extend([name.to_owned(), name.to_lowercase()].map(|name| (name.into(), value.into())));
    }
    Ok(Some(address.port()))
}

/// Joins each connection to the host's `port`, or else hands it to the proxy.
pub(super) async fn serve(
    listener: TcpListener,
    port: Option<u16>,
    proxy: Option<ProxyHandler>,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        let (inside, _) = listener.accept().await?;
        if let Some(port) = port {
            tokio::spawn(relay(inside, port));
        } else if let Some(proxy) = proxy.clone() {
            let inside = inside.into_std()?;
            inside.set_nonblocking(false)?;
            thread::Builder::new().spawn(move || proxy(inside))?;
        }
    }
}

async fn relay(mut inside: TcpStream, port: u16) -> io::Result<()> {
    let mut outside =
        TcpStream::connect(&LOOPBACKS.map(|address| SocketAddr::new(address, port))[..]).await?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut inside, &mut outside)
        .await
        .map(drop)
}
