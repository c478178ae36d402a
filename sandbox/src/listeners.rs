//! The TCP ports that are listened on in our network namespace.

use std::fs;

pub(crate) struct Listener {
    pub(crate) port: u16,
    pub(crate) inode: u64,
}

pub(crate) fn all() -> Vec<Listener> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
        .map(|path| fs::read_to_string(path).unwrap_or_default());
    tables
        .iter()
        .flat_map(|table| table.lines())
        .filter_map(parse)
        .collect()
}

fn parse(row: &str) -> Option<Listener> {
    const LISTENING: &str = "0A";
    let fields: Vec<_> = row.split_whitespace().collect();
    let port = u16::from_str_radix(fields.get(1)?.split_once(':')?.1, 16).ok()?;
    (*fields.get(3)? == LISTENING).then_some(Listener {
        port,
        inode: fields.get(9)?.parse().ok()?,
    })
}
