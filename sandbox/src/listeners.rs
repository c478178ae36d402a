//! The TCP ports that are listened on in our network namespace.

pub(crate) struct Listener {
    pub(crate) port: u16,
    pub(crate) inode: u64,
}

#[cfg(target_os = "linux")]
pub(crate) fn all() -> Vec<Listener> {
    use procfs::net::{TcpState, tcp, tcp6};

    // A kernel may have no IPv6.
    let sockets = [tcp(), tcp6()].into_iter().flatten().flatten();
    sockets
        .filter(|socket| socket.state == TcpState::Listen)
        .map(|socket| Listener {
            port: socket.local_address.port(),
            inode: socket.inode,
        })
        .collect()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn all() -> Vec<Listener> {
    Vec::new()
}
