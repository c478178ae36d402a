//! Signs in a test's source that it does not exercise the code. They explain what the probes saw,
//! and decide nothing alone.

use std::sync::LazyLock;

use regex::Regex;

use crate::assertions::asserts;
use crate::paths::{file_name, stem};
use crate::patterns::pattern;

static REFLECTS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bgetsource(?:lines)?\(|\.co_(?:consts|names|code)\b"));
static READS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\bopen\(|read_text|[rR]eadFile|read_to_string|include_str!|ParseFile|go:embed|\?raw\b|["']grep"#,
    )
});
static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:require\(|from |import[ (])\s*["'][^"']*["']"#));
static SPAWNS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"subprocess|child_process|exec\.Command|Command::"));
// Code that is read and then run has been exercised, where no probe can tell.
static RUNS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bvm\b|\beval\(|\bexec\(|new Function\(|\bJSDOM\b"));

/// Whether `test` puts a stand-in in place of the function `name`, which is defined in `path`.
pub fn replaces(test: &str, name: &str, path: &str) -> bool {
    // This is asked of every test and function, and a pattern is slow to compile.
    if !test.contains(name) && !test.contains(stem(path)) {
        return false;
    }
    let name = regex::escape(name);
    let module = regex::escape(stem(path));
    let forms = [
        format!(r#"\b(?:patch|object|setattr|spyOn|stub|method|replace)\([^)]*["'.]{name}["']"#),
        format!(r"(?m)^\s*(?:[\w.]+\.{name}\s*=[^=]|{name} = (?:func\b|\w+$))"),
        format!(
            r#"\b(?:mock|doMock|module|unstable_mockModule)\(\s*["'][^"']*\b{module}(?:\.\w+)?["']"#
        ),
        format!(r"\b{name}\s*[:=]\s*(?:(?:jest|vi|mock)\.fn|(?:mock\.)?(?:Magic|Async)?Mock)\("),
    ];
    forms.iter().any(|form| pattern(form).is_match(test))
}

/// Whether `test` defines a subclass that overrides the method `name`.
pub fn overrides(test: &str, name: &str) -> bool {
    let is_constructor = name.starts_with("__") || name == "constructor";
    if is_constructor || !test.contains("class ") {
        return false;
    }
    let name = regex::escape(name);
    let subclass = r"\bclass \w+(?: extends |\([\w.]+\):)";
    let method = format!(r"\n\s*(?:async )?(?:def {name}\(|{name}\([^)]*\) \{{)");
    pattern(&format!("(?s){subclass}.*?{method}")).is_match(test)
}

/// Whether `test` can only mean the product's own file by what it reads, and no namesake of it.
pub fn surely_reads(test: &str, path: &str) -> bool {
    let module = regex::escape(stem(path));
    let reflects = format!(r"\bgetsource(?:lines)?\((?:\w+\.)*{module}\b");
    let is_the_file = |line: &str| {
        line.contains(&format!("{}.__file__)", stem(path)))
            || (path.contains('/') && IMPORT.replace_all(line, "").contains(path))
    };
    let mut lines = test.lines();
    let is_in_this_crate = test.contains("CARGO_MANIFEST_DIR") && test.contains(file_name(path));
    let reads_it = (test.contains("getsource") && pattern(&reflects).is_match(test))
        || (is_in_this_crate && READS.is_match(test))
        || lines.any(|line| READS.is_match(line) && is_the_file(line) && !line.contains("tmp"));
    reads_it && !RUNS.is_match(test) && !SPAWNS.is_match(test)
}

/// Whether `test` may read the source in `path` as text. `shared` is the rest of the test's file.
pub fn reads_as_text(test: &str, shared: &str, path: &str) -> bool {
    let whole = format!("{test}\n{shared}");
    let file_name = file_name(path);
    let names_it = |code: &str| {
        IMPORT.replace_all(code, "").contains(file_name)
            || code.contains(&format!("{}.__file__", stem(path)))
            || code.contains(&format!("{file_name}?raw"))
            || code.contains("require.resolve(") && code.contains(&format!("/{}", stem(path)))
    };
    let reads_it = |line: &str| REFLECTS.is_match(line) || READS.is_match(line) && names_it(line);
    // A test that starts the file as a program names it too, and may read what that wrote.
    let may_read_it = READS.is_match(test) && names_it(&whole) && !SPAWNS.is_match(&whole);
    (whole.lines().any(reads_it) || may_read_it) && !RUNS.is_match(&whole)
}

/// Whether `test` asserts, and only that something is there or is of a built-in type.
pub fn checks_only_types(test: &str) -> bool {
    static TYPE_CHECK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:isinstance|assertIsInstance)\(.+, ",
            r"\(?(?:(?:str|int|float|bool|bytes|list|dict|tuple|set),? ?)+\)?\)$",
            r"| is not None$|assertIsNotNone|toBeDefined|not\.toBe(?:Null|Undefined)",
            r#"|\btypeof\b.*["'](?:string|number|boolean|object|function)["']\)*;?$"#,
            r"|Array\.isArray\(|toBeInstanceOf\((?:Array|Object|Function)\)|toBeTypeOf",
            r"|(?:len\(.*\)|\.length) >= 0\)?;?$",
        ))
    });
    /// A title, a comment, a line of a docstring, or the message of an `assert`.
    static PROSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^\s*(?:it|test)\(["'`].*?["'`],|(?:^|\s)(?:#|//) .*|^\s*""".*|, f?"[^"\n]*"$"#,
        )
    });
    let code = PROSE.replace_all(test, "");
    let mut assertions = code.lines().filter(|line| asserts(line)).peekable();
    let is_type_check = |line: &str| {
        TYPE_CHECK.is_match(line.trim_end()) && !line.contains(" and ") && !line.contains("&&")
    };
    assertions.peek().is_some() && assertions.all(is_type_check)
}

/// Whether `test` asserts that something equals a constant.
pub fn expects_a_value(test: &str) -> bool {
    static EQUALS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:== |Equal\(.*, |to(?:Be|Equal)\()(?:-?\d|["'\[{])"#));
    let mut assertions = test.lines().filter(|line| asserts(line));
    !checks_only_types(test) && assertions.any(|line| EQUALS.is_match(line))
}
