//! Credentials that are known by their place: in a URL, a header, a command line or a call that
//! logs in.

use std::ops::Range;

use super::value::{self, Value};
use super::{Finder, PROBE, has, probe, probe_back, run_end};

const IN_URL: &str = "password in a URL";
const IN_HEADER: &str = "credential in a header";
const IN_COMMAND: &str = "password in a command";
const IN_CALL: &str = "password in a call";

pub(super) const TRIGGERS: &[(&str, &str, Finder)] = &[
    ("://", IN_URL, in_url),
    ("@tcp(", IN_URL, in_go_dsn),
    (":oracle:thin:", IN_URL, in_oracle_url),
    ("bearer ", IN_HEADER, after_scheme),
    ("basic ", IN_HEADER, after_scheme),
    ("token ", IN_HEADER, after_scheme),
    ("cookie: ", IN_HEADER, in_cookies),
    (" -u", IN_COMMAND, after_user),
    (" --user", IN_COMMAND, after_user),
    (" --proxy-user", IN_COMMAND, after_user),
    (" -p", IN_COMMAND, after_short_flag),
    (" -a", IN_COMMAND, after_short_flag),
    (" -w", IN_COMMAND, after_short_flag),
    ("ConvertTo-SecureString ", IN_COMMAND, |text, trigger| {
        literal(text, trigger.end)
    }),
    ("--password-stdin", IN_COMMAND, piped_in),
    (" pass:", IN_COMMAND, |text, trigger| {
        in_command(text, trigger.end, "openssl")
    }),
    ("identified by ", IN_COMMAND, |text, trigger| {
        literal(text, trigger.end).filter(|found| found.start > trigger.end)
    }),
    ("auth=(", IN_CALL, last_argument),
    ("auth(", IN_CALL, last_argument),
    ("login(", IN_CALL, last_argument),
    ("credential(", IN_CALL, last_argument),
    ("credentials(", IN_CALL, last_argument),
    ("getConnection(", IN_CALL, last_argument),
    (
        "\ndata:",
        "data of a Kubernetes secret",
        in_kubernetes_secret,
    ),
    (
        "\nstringData:",
        "data of a Kubernetes secret",
        in_kubernetes_secret,
    ),
];

/// A program, and the short flag with which it takes a password. After `mysql -p` and a space comes
/// a database.
const PASSWORD_FLAGS: &[(&str, &str)] = &[
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("sshpass", "-p"),
    ("sshpass", "-p "),
    (" login ", "-p "),
    ("mongo", "-p "),
    ("twine", "-p "),
    ("sqlcmd", "-P "),
    ("redis-cli", "-a "),
    ("ldap", "-w "),
];

fn is_in_word(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b'<' | b'>')
}

fn unless_stand_in(text: &[u8], range: Range<usize>) -> Option<Range<usize>> {
    (!value::is_stand_in(&text[range.clone()])).then_some(range)
}

fn in_url(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let url = probe(text, trigger.end, is_in_word);
    let first_at = memchr::memchr(b'@', url)?;
    // A password may hold an `@` that nobody escaped.
    let host_end = run_end(url, first_at, |byte| {
        !matches!(byte, b'/' | b'?' | b',' | b';')
    });
    let credentials = &url[..memchr::memrchr(b'@', &url[..host_end])?];
    let end = trigger.end + credentials.len();
    let user = credentials
        .split(|byte| *byte == b':')
        .next()
        .filter(|user| !user.contains(&b'/') && !user.contains(&b'['))?;
    if value::is_random(user, 20) {
        return Some(trigger.end..end);
    }
    let password = credentials.get(user.len() + 1..)?;
    let is_port = password
        .get(run_end(password, 0, |byte| byte.is_ascii_digit()))
        .is_some_and(|next| b"/?".contains(next));
    unless_stand_in(text, end - password.len()..end).filter(|_| !is_port)
}

fn in_go_dsn(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let credentials = probe_back(text, trigger.start, is_in_word);
    let password = &credentials[memchr::memchr(b':', credentials)? + 1..];
    unless_stand_in(text, trigger.start - password.len()..trigger.start)
}

fn in_oracle_url(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let url = probe(text, trigger.end, is_in_word);
    let credentials = &url[..memchr::memrchr(b'@', url)?];
    unless_stand_in(
        text,
        trigger.end + memchr::memchr(b'/', credentials)? + 1..trigger.end + credentials.len(),
    )
}

/// `login("name", "password")`.
fn last_argument(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let arguments = probe(text, trigger.end, |byte| !b"()\n".contains(&byte));
    let comma = trigger.end + memchr::memrchr(b',', arguments)?;
    let password = Value::quoted(text, run_end(text, comma + 1, |byte| byte == b' '))?;
    let head = password.head(text);
    let is_password = value::is_unlike_a_name(head) || head.len() >= 12 && !head.contains(&b' ');
    (is_password && !value::is_location(head))
        .then(|| unless_stand_in(text, password.range(text)))?
}

/// `echo password | docker login --password-stdin`.
fn piped_in(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let line = probe_back(text, trigger.start, |byte| byte != b'\n');
    literal(
        text,
        trigger.start - line.len() + memchr::memmem::rfind(line, b"echo ")? + b"echo ".len(),
    )
}

/// The indented lines after `data:`, whatever their keys are called. A template holds no values.
fn in_kubernetes_secret(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let lines = text[trigger.end..].split_inclusive(|byte| *byte == b'\n');
    let is_in_block = |line: &&[u8]| matches!(line, [b' ' | b'\r' | b'\n', ..]);
    let end = trigger.end
        + lines
            .take_while(is_in_block)
            .map(<[u8]>::len)
            .sum::<usize>();
    let block = text[trigger.end..end].trim_ascii_end();
    let range =
        trigger.end + block.len() - block.trim_ascii_start().len()..trigger.end + block.len();
    // `kubectl` prints the kind after the data, and people write it before.
    let before = &text[trigger.start.saturating_sub(2 * PROBE)..trigger.start];
    let kind = memchr::memmem::rfind(before, b"kind: ").map(|at| &before[at..]);
    let kind = Some(&text[end..])
        .filter(|after| after.starts_with(b"kind: "))
        .or(kind)?;
    let is_secret = kind
        .strip_prefix(b"kind: Secret")?
        .first()
        .is_none_or(u8::is_ascii_whitespace);
    (is_secret && !has(block, "{{") && !has(block, "${")).then(|| unless_stand_in(text, range))?
}

fn after_scheme(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let belongs = |byte: u8| byte.is_ascii_alphanumeric() || b"._~+/=-".contains(&byte);
    let credential = probe(text, trigger.end, belongs);
    let is_in_header = || {
        has(
            &text[trigger.start.saturating_sub(24)..trigger.start],
            "authorization",
        )
    };
    let is_secret = value::is_random(credential, 16)
        || (credential.len() >= 8
            && is_in_header()
            && !credential.iter().all(u8::is_ascii_lowercase)
            && !value::is_stand_in(credential));
    is_secret.then(|| trigger.end..run_end(text, trigger.end, belongs))
}

fn in_cookies(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let belongs = |byte: u8| byte == b' ' || is_in_word(byte);
    let mut values = probe(text, trigger.end, belongs)
        .split(|byte| *byte == b';')
        .filter_map(|pair| pair.splitn(2, |byte| *byte == b'=').nth(1));
    values
        .any(|cookie| value::is_random(cookie, 12))
        .then(|| trigger.end..run_end(text, trigger.end, belongs))
}

/// `curl -u name:password`.
fn after_user(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let start = trigger.end + probe(text, trigger.end, |byte| b" =\"'".contains(&byte)).len();
    let colon = start + memchr::memchr(b':', probe(text, start, is_in_word))?;
    if value::is_random(&text[start..colon], 20) {
        return Some(start..run_end(text, colon, is_in_word));
    }
    in_command(text, colon + 1, "curl")
}

fn after_short_flag(text: &[u8], trigger: Range<usize>) -> Option<Range<usize>> {
    let start = trigger.end + usize::from(text.get(trigger.end) == Some(&b' '));
    let mut programs = PASSWORD_FLAGS
        .iter()
        .filter(|(_, flag)| flag.as_bytes() == &text[trigger.start + 1..start]);
    let is_port_mapping = |found: &Range<usize>| {
        text[found.clone()].contains(&b':')
            && text[found.clone()]
                .iter()
                .all(|byte| b"0123456789:.".contains(byte))
    };
    programs
        .find_map(|(program, _)| in_command(text, start, program))
        .filter(|found| !is_port_mapping(found))
}

/// The word at `start`, if `program` is named earlier in the same command.
fn in_command(text: &[u8], start: usize, program: &str) -> Option<Range<usize>> {
    let before = probe_back(text, start, |byte| !matches!(byte, b';' | b'|' | b'&'));
    let line_break = (1..before.len())
        .rfind(|at| before[*at] == b'\n' && !before[..*at].trim_ascii_end().ends_with(b"\\"));
    has(&before[line_break.unwrap_or(0)..], program).then(|| literal(text, start))?
}

fn literal(text: &[u8], start: usize) -> Option<Range<usize>> {
    let range = Value::quoted(text, start).map_or_else(
        || start..start + probe(text, start, is_in_word).len(),
        |value| value.range(text),
    );
    unless_stand_in(text, range).filter(|range| text[range.start] != b'-')
}
