//! Skips some of a workspace's test programs.
//!
//! Picking packages with `-p` would build them with other features than the whole suite has. So the
//! same programs are built, and only some are started.

use std::collections::BTreeSet;

use shipmoor_core::escape;

use super::cargo_targets::{self as targets, Target};
use crate::left_out;
use crate::session::Session;

/// Cargo starts each program through this, as `deps/NAME-HASH`.
const STARTER: &str = r#"program=${1##*/}
if grep -qxF -e "$CARGO_MANIFEST_DIR/${program%-*}" "${0%/*}/skipped.txt"; then
  printf 'running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored\n'
else
  exec "$@"
fi
"#;

/// The flag that makes `cargo test` skip what is left out; empty if nothing is.
pub(super) fn cargo_flag(session: &mut Session<'_>) -> Option<String> {
    if session.left_out.is_empty() || has_own_starter(session) {
        return Some(String::new());
    }
    let all = targets::list(session)?;
    let program = |target: &Target| format!("{}/{}", target.folder, target.name.replace('-', "_"));
    let is_left_out = |target: &&Target| session.left_out.contains(&target.src_path);
    let mut skipped: BTreeSet<_> = all.iter().filter(is_left_out).map(program).collect();
    // A library, a program and a test may share a name.
    for target in all.iter().filter(|it| !is_left_out(it)) {
        skipped.remove(&program(target));
    }
    session.provide("skipped.txt", &Vec::from_iter(skipped).join("\n"))?;
    let starter = toml::Value::from(session.provide("start_test.sh", STARTER)?);
    let setting = format!("target.'cfg(all())'.runner=['sh', {starter}]");
    Some(format!(" --config {}", escape::shell(&setting)))
}

/// The same for nextest, which runs whatever any filter takes, so the project's own rules ours out.
pub(super) fn nextest_flag(session: &Session<'_>, command: &str, all: &[Target]) -> String {
    let skipped = all
        .iter()
        .filter(|it| session.left_out.contains(&it.src_path));
    let ids = skipped.map(|it| format!("binary_id(/^{}$/)", it.binary_id().replace('/', ".")));
    let ids = left_out::within_limit(ids);
    if ids.is_empty() || command.contains(" -E") || command.contains(" --filter") {
        return String::new();
    }
    format!(
        " -E {}",
        escape::shell(&format!("not ({})", ids.join(" | ")))
    )
}

/// Cargo refuses two runners for one platform.
fn has_own_starter(session: &Session<'_>) -> bool {
    let mut configs = session
        .paths()
        .iter()
        .filter(|it| it.contains(".cargo/config"));
    configs.any(|path| session.read(path).contains("runner"))
}
