//! Signs in a test's source that it does not exercise the code. They explain what the probes saw,
//! and decide nothing alone.

use std::sync::LazyLock;

use regex::Regex;

use super::noise::pattern;

/// Whether `test` puts a stand-in in place of the function `name`, which is defined in `path`.
pub fn replaces(test: &str, name: &str, path: &str) -> bool {
    let name = regex::escape(name);
    let module = regex::escape(stem(path));
    let forms = [
        format!(r#"\b(?:patch|object|setattr|spyOn|stub|method|replace)\([^)]*["'.]{name}["']"#),
        format!(r"(?m)^\s*(?:[\w.]+\.{name}\s*=[^=]|{name} = func\b)"),
        format!(
            r#"\b(?:mock|doMock|module|unstable_mockModule)\(\s*["'][^"']*\b{module}(?:\.\w+)?["']"#
        ),
        format!(r"\b{name}\s*[:=]\s*(?:(?:jest|vi|mock)\.fn|(?:mock\.)?(?:Magic|Async)?Mock)\("),
    ];
    forms.iter().any(|form| pattern(form).is_match(test))
}

/// Whether `test` reads the source in `path` as text. `shared` is the rest of the test's file.
pub fn reads_as_text(test: &str, shared: &str, path: &str) -> bool {
    static REFLECTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\bgetsource(?:lines)?\(|\.co_(?:consts|names|code)\b"));
    static READS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\bopen\(|read_text|[rR]eadFile|read_to_string|include_str!|ParseFile|["']grep"#)
    });
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:require\(|from |import[ (])\s*["'][^"']*["']"#));
    static SPAWNS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"subprocess|child_process|exec\.Command|Command::"));
    // Code that is read and then run has been exercised, where no probe can tell.
    static RUNS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\bvm\b|\beval\(|\bexec\(|new Function\(|\bJSDOM\b"));
    let whole = format!("{test}\n{shared}");
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let names_it = |code: &str| {
        IMPORT.replace_all(code, "").contains(file_name)
            || code.contains(&format!("{}.__file__", stem(path)))
    };
    let reads_it = |line: &str| REFLECTS.is_match(line) || READS.is_match(line) && names_it(line);
    // A test that starts the file as a program names it too, and may read what that wrote.
    let may_read_it = READS.is_match(test) && names_it(&whole) && !SPAWNS.is_match(&whole);
    (whole.lines().any(reads_it) || may_read_it) && !RUNS.is_match(&whole)
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}
