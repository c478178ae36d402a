//! `-v`: a log on stderr of what Shipmoor does. Whatever is logged has been masked where it is
//! made.

use std::io;

use tracing::Level;
use tracing_subscriber::fmt::time::Uptime;

pub(crate) fn start() {
    tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_timer(Uptime::default())
        .with_target(false)
        .with_writer(io::stderr)
        .init();
}
