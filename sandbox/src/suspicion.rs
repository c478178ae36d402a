//! Recognises a failure that the sandbox caused. Each sign needs both an error in the output and
//! something that the sandbox really withheld, because a match turns a block into a run that does
//! not count.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::missing_code::MissingCode;
use crate::sandbox::Shared;
use crate::{Tier, environment, folder, listeners, reused};

const OFFLINE: [&str; 12] = [
    "network is unreachable",
    "enetunreach",
    "temporary failure in name resolution",
    "eai_again",
    "could not resolve host",
    "couldn't resolve host",
    "dial tcp: lookup ",
    "--offline was specified",
    "you're using offline mode",
    "offline mode (via",
    "disabled by goproxy=off",
    "network connectivity is disabled",
];
const REFUSED: [&str; 3] = ["connection refused", "econnrefused", "connect call failed"];
const ABSENT: [&str; 7] = [
    "no such file",
    "enoent",
    "not found",
    "cannot find module",
    "does not exist",
    "no module named",
    "can't open",
];
const DENIED: [&str; 4] = [
    "permission denied",
    "eacces",
    "read-only file system",
    "erofs",
];
const UNSET: [&str; 7] = [
    "keyerror",
    "not set",
    "unset",
    "notpresent",
    "unbound variable",
    "environment variable",
    "must be set",
];

const SETTING_MISSING: [&str; 7] = [
    "field required",
    "is required",
    "missing",
    "undefined",
    "not found",
    "not defined",
    "improperlyconfigured",
];

const USUAL_PORTS: [(u16, &str); 8] = [
    (3306, "MySQL"),
    (5432, "PostgreSQL"),
    (5672, "RabbitMQ"),
    (6379, "Redis"),
    (9092, "Kafka"),
    (9200, "Elasticsearch"),
    (11211, "memcached"),
    (27017, "MongoDB"),
];

const TRY_NAMESPACES: &str = "run `shipmoor doctor` to get a tier with namespaces";

pub(crate) fn find(sandbox: &Shared, output: &str) -> Option<String> {
    let lower = output.to_lowercase();
    let lines = |signs: &'static [&str]| {
        output
            .lines()
            .zip(lower.lines())
            .filter(|(_, lower)| has_any(lower, signs))
            .map(|(line, _)| line)
    };
    let says = |signs: &[&str]| has_any(&lower, signs);
    let is_offline = !sandbox.network.host;

    if is_offline && says(&OFFLINE) {
        return Some(
            "it tried to use the network, which is off; `sandbox.network: host` turns it on"
                .to_owned(),
        );
    }
    if is_offline
        && says(&REFUSED)
        && let Some(port) = host_port_in(output, &sandbox.network.forward)
    {
        return Some(format!(
            "it may need the server on port {port} of this machine; start one for the tests under \
             the suite's `services`, or share this one with `sandbox.forward: [{port}]`"
        ));
    }
    if is_offline
        && says(&REFUSED)
        && let Some((port, server)) = usual_port_in(output, &sandbox.network.forward)
    {
        return Some(format!(
            "it needs {server} on port {port}; start it under the suite's `services`"
        ));
    }
    if let Some(advice) = lines(&UNSET).find_map(|line| withheld_variable(sandbox, line)) {
        return Some(advice);
    }
    if let Some(path) = lines(&ABSENT)
        .flat_map(words)
        .find_map(|word| hidden_path(sandbox, word))
    {
        return Some(advice_on_hidden(path));
    }
    let has_the_file = |folder: &&PathBuf| {
        let folder = format!("{}/", folder.display());
        lines(&ABSENT).any(|line| line.contains(&folder))
    };
    if let Some(path) = sandbox.head.absent_submodules.iter().find(has_the_file) {
        return Some(advice_on_submodule(path));
    }
    if let Some(advice) = advice_on_missing_code(sandbox, output) {
        return Some(advice);
    }
    if (says(&UNSET) || says(&SETTING_MISSING))
        && let Some(path) = hidden_settings_file(sandbox, output)
    {
        return Some(advice_on_hidden(path));
    }
    if let Some(path) = lines(&ABSENT)
        .chain(lines(&DENIED))
        .flat_map(words)
        .find(|word| is_unseen(sandbox, Path::new(word)))
    {
        return Some(advice_on_outside(Path::new(path)));
    }
    if says(&["read-only file system", "erofs"]) {
        return Some(
            "it wrote outside the tree, HOME and the temporary folder, where all is read-only"
                .to_owned(),
        );
    }
    // A test that tidies up as it fails leaves the disk with room again.
    let is_nearly_full = |folder: &Path| folder::room(folder).is_some_and(|room| room < 4 << 30);
    let mut written = [
        std::env::temp_dir(),
        sandbox.change.repo.cache_dir().to_owned(),
    ]
    .into_iter();
    if says(&["no space left on device", "enospc"])
        && let Some(folder) = written.find(|folder| is_nearly_full(folder))
    {
        return Some(format!(
            "the disk that holds {} is nearly full; make room on it",
            folder.display()
        ));
    }
    if says(&["disk quota exceeded", "edquot"]) {
        return Some("your disk quota is used up; `shipmoor cache clean` makes room".to_owned());
    }
    if sandbox.support.tier != Tier::Landlock && says(&["cross-device link", "exdev"]) {
        return Some(
            "it renamed or linked across the sandbox's mounts, or renamed a folder of an overlay; \
             `--sandbox landlock` has neither"
                .to_owned(),
        );
    }
    if sandbox.support.tier == Tier::Overlay
        && says(&["value too large for defined data type", "eoverflow"])
    {
        return Some(
            "it wrote to a file of another user or group; `--sandbox bind` allows that".to_owned(),
        );
    }
    (sandbox.support.tier == Tier::Landlock)
        .then(|| without_namespaces(sandbox, &lower, lines(&DENIED)))?
}

fn without_namespaces<'a>(
    sandbox: &Shared,
    lower: &str,
    mut denied: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let says = |signs: &[&str]| has_any(lower, signs);
    if says(&["protocol not supported", "eprotonosupport"]) {
        return Some(format!(
            "the landlock tier refused it a socket; set `sandbox.network: host`, or {TRY_NAMESPACES}"
        ));
    }
    if says(&["address already in use", "eaddrinuse"]) {
        return Some(format!(
            "the landlock tier shares this machine's port numbers, and one was taken; {TRY_NAMESPACES}"
        ));
    }
    if says(&["semlock", "sem_open", "shm_open"]) && says(&DENIED) {
        return Some(format!(
            "the landlock tier has no /dev/shm, which multiprocessing needs; {TRY_NAMESPACES}"
        ));
    }
    if says(&["cannot be run as root", "shmget", "\"root\" execution"]) {
        return Some(format!(
            "the landlock tier cannot run PostgreSQL; use `sandbox.forward`, or {TRY_NAMESPACES}"
        ));
    }
    if says(&["out of pty devices"]) || says(&["openpty", "forkpty"]) && says(&DENIED) {
        return Some(format!(
            "the landlock tier has no pseudo-terminals; {TRY_NAMESPACES}"
        ));
    }
    let is_ours = |path: &Path| {
        path.starts_with(sandbox.change.repo.cache_dir())
            || path.to_string_lossy().contains("/shipmoor-run-")
    };
    let path = denied.find_map(|line| {
        words(line).find(|word| word.starts_with('/') && !is_ours(Path::new(word)))
    })?;
    Some(format!(
        "the landlock tier kept it from {path}; {TRY_NAMESPACES}"
    ))
}

/// A sign starts a word: `numberOfSeats` says nothing of `EROFS`.
fn has_any(lower: &str, signs: &[&str]) -> bool {
    let mut places = signs.iter().flat_map(|sign| lower.match_indices(sign));
    places.any(|(at, _)| !lower[..at].ends_with(char::is_alphabetic))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_separator =
        |character: char| character.is_whitespace() || "'\"`:,()[]{}<>=$‘’".contains(character);
    line.split(is_separator)
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| !word.is_empty())
}

/// A port that the output names as one, and that something on the host listens on.
fn host_port_in(output: &str, forwarded: &[u16]) -> Option<u16> {
    let numbers =
        output.split(|character: char| !character.is_ascii_alphanumeric() && character != '.');
    let mut ports = numbers.filter_map(|word| word.trim_end_matches('.').parse::<u16>().ok());
    let listeners = listeners::all();
    let is_a_line_number = |port: u16| output.contains(&format!("line {port}"));
    ports.find(|port| {
        *port >= 1024
            && !forwarded.contains(port)
            && listeners.iter().any(|on| on.port == *port)
            && !is_a_line_number(*port)
    })
}

fn usual_port_in(output: &str, forwarded: &[u16]) -> Option<(u16, &'static str)> {
    USUAL_PORTS.into_iter().find(|(port, _)| {
        let forms = [
            format!(":{port}"),
            format!("port {port}"),
            format!(", {port})"),
        ];
        let is_named = |form: &String| {
            let mut ends = output.match_indices(form).map(|(at, _)| at + form.len());
            ends.any(|end| !output[end..].starts_with(|next: char| next.is_ascii_digit()))
        };
        !forwarded.contains(port) && forms.iter().any(is_named)
    })
}

fn advice_on_missing_code(sandbox: &Shared, output: &str) -> Option<String> {
    let missing = MissingCode::named_in(output)?;
    let mut empty = sandbox.head.absent_submodules.iter();
    if let Some(path) = empty.find(|path| missing.lies_in(path)) {
        return Some(advice_on_submodule(path));
    }
    if let Some(path) = missing.hidden_source(sandbox) {
        return Some(advice_on_hidden(path));
    }
    Some(advice_on_outside(&missing.editable_install(sandbox)?))
}

pub(crate) fn advice_on_submodule(path: &Path) -> String {
    let path = path.display();
    format!("the submodule {path} is empty; run `git submodule update --init`")
}

fn advice_on_outside(path: &Path) -> String {
    let path = path.display();
    format!("{path} is outside the sandbox; `sandbox.keep: [{path}]` lets it be read")
}

pub(crate) fn advice_on_hidden(path: &Path) -> String {
    let shown = path.display();
    if reused::is_build_output(path) {
        format!(
            "{shown} is ignored by git, and so hidden; build it in the suite's `setup`, or use the \
             working copy's with `sandbox.keep: [{shown}]`"
        )
    } else {
        format!(
            "{shown} is ignored by git, and so hidden; `sandbox.keep: [{shown}]` makes it visible"
        )
    }
}

/// A hidden file such as `.env` that sets a name which the error speaks of.
fn hidden_settings_file<'a>(sandbox: &'a Shared, output: &str) -> Option<&'a Path> {
    const LARGEST: u64 = 64 << 10;
    // Source lines in a traceback name settings too, so only the error's own words count.
    let named: BTreeSet<_> = output
        .lines()
        .filter(|line| !line.starts_with([' ', '\t', '>']))
        .flat_map(words)
        .filter(|word| word.len() > 2)
        .map(str::to_uppercase)
        .collect();
    let sets_a_named_one = |line: &str| {
        let Some((name, _)) = line.trim_start_matches("export ").split_once(['=', ':']) else {
            return false;
        };
        let name = name.trim().trim_matches('"');
        let is_passed = sandbox.host.env.contains_key(std::ffi::OsStr::new(name));
        name == name.to_uppercase() && !is_passed && named.contains(name)
    };
    let is_settings = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        ["env", "settings", "config", "secret", "local"]
            .iter()
            .any(|word| name.contains(word))
    };
    let hidden = sandbox.inventory.hidden.iter().map(|path| path.as_path());
    hidden.filter(|path| is_settings(path)).find(|path| {
        let live = sandbox.change.repo.root().join(path);
        live.metadata()
            .is_ok_and(|meta| meta.is_file() && meta.len() <= LARGEST)
            && fs::read_to_string(live).is_ok_and(|text| text.lines().any(sets_a_named_one))
    })
}

/// Says so if `text` names a variable that the user has set and that tests do not get.
pub(crate) fn withheld_variable(sandbox: &Shared, text: &str) -> Option<String> {
    let name = text
        .split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        .find(|word| is_withheld_variable(sandbox, word))?;
    Some(format!(
        "the variable {name} is not passed to tests; `sandbox.env: [{name}]` allows it"
    ))
}

fn is_withheld_variable(sandbox: &Shared, word: &str) -> bool {
    let is_a_name = word.len() > 2
        && word
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    let is_set_by_us = ["HOME", "PWD", "TMPDIR"].contains(&word)
        || sandbox.host.env.contains_key(std::ffi::OsStr::new(word));
    is_a_name && !is_set_by_us && environment::can_be_passed(word)
}

/// The ignored path that holds the file that `word` names, if the working copy has that file.
fn hidden_path<'a>(sandbox: &'a Shared, word: &str) -> Option<&'a Path> {
    let root = sandbox.change.repo.root();
    let named = Path::new(word.trim_start_matches("../").trim_start_matches("./"));
    // A plain word, such as `build`, is more often prose than a path.
    if !word.contains(['/', '.']) {
        return None;
    }
    // The word may be absolute, in the tree wherever that is, or relative to a folder that we do
    // not know.
    let tails = (0..named.components().count())
        .map(|skipped| named.components().skip(skipped).collect::<PathBuf>());
    let is_in_tree = named.is_relative()
        || named.starts_with(root)
        || named.starts_with(sandbox.change.repo.cache_dir());
    let hidden = || sandbox.inventory.hidden.iter().map(|path| path.as_path());
    let within = tails.filter(|tail| is_in_tree && tail.is_relative() && root.join(tail).exists());
    let mut holders = within.filter_map(|tail| hidden().find(|path| tail.starts_with(path)));
    holders
        .next()
        .or_else(|| hidden().find(|path| path.ends_with(named)))
}

/// Whether `path` is a file or folder of the host's that tests cannot see.
fn is_unseen(sandbox: &Shared, path: &Path) -> bool {
    let root = sandbox.change.repo.root();
    let own = ["/proc", "/dev", "/sys"];
    let real = path
        .is_absolute()
        .then(|| path.canonicalize().ok())
        .flatten();
    real.is_some_and(|real| {
        let is_provided = root.starts_with(&real)
            || real.starts_with(root)
            || own.iter().any(|own| real.starts_with(own));
        let is_ours = real.starts_with(sandbox.change.repo.cache_dir())
            || real.to_string_lossy().contains("/shipmoor-run-");
        !is_provided && !is_ours && real != Path::new("/tmp") && !sandbox.host.mounts.shows(&real)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_code_inside_a_name_is_no_sign() {
        let says = |output: &str| has_any(&output.to_lowercase(), &["erofs", "edquot"]);
        assert!(says("Error: EROFS: cannot write") && says("EDQUOT"));
        assert!(!says("at numberOfSeats") && !says("at readEscapedQuote"));
    }
}
