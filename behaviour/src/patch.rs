//! Writes the diff that adds text to the end of a file, in the form that `git apply` takes.

const CONTEXT_LINES: usize = 3;

/// `old` is the file as it is; `None` if it is new. `added` ends with a line break.
pub(crate) fn append(path: &str, old: Option<&str>, added: &str) -> String {
    let (before, after) = (quoted("a", path), quoted("b", path));
    let mut patch = format!("diff --git {before} {after}\n");
    patch += &match old {
        Some(_) => format!("--- {before}\n+++ {after}\n"),
        None => format!("new file mode 100644\n--- /dev/null\n+++ {after}\n"),
    };

    let lines: Vec<_> = old.unwrap_or_default().split_inclusive('\n').collect();
    let start = lines.len().saturating_sub(CONTEXT_LINES);
    let context = &lines[start..];
    let is_crlf = lines.first().is_some_and(|line| line.ends_with("\r\n"));
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let old_start = if context.is_empty() { 0 } else { start + 1 };
    let new_length = context.len() + added.lines().count();
    patch += &format!(
        "@@ -{old_start},{} +{},{new_length} @@\n",
        context.len(),
        start + 1
    );
    for line in context {
        if line.ends_with('\n') {
            patch += &format!(" {line}");
        } else {
            patch += &format!("-{line}\n\\ No newline at end of file\n+{line}{ending}");
        }
    }
    for line in added.lines() {
        patch += &format!("+{line}{ending}");
    }
    patch
}

/// Git reads an unusual path only in quotes, with C's escapes.
fn quoted(prefix: &str, path: &str) -> String {
    let mut escaped = String::new();
    for byte in path.bytes() {
        match byte {
            b'"' | b'\\' | ..b' ' | 0x7f.. => escaped += &format!("\\{byte:03o}"),
            _ => escaped.push(char::from(byte)),
        }
    }
    if escaped == path && !path.contains(' ') {
        format!("{prefix}/{path}")
    } else {
        format!("\"{prefix}/{escaped}\"")
    }
}
