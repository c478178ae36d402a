//! Shell scripts that users write: a suite's `command` and `setup`, and declared commands.
//!
//! A shell reports only the status of a script's last line. Here every line counts.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

/// `set -e` lets a failure pass in `a && b` and in `! a`. This line, put after one, does not. It
/// leaves `$?` as it was, for a script that turns `-e` off again.
const CHECK_STATUS: &str = "(exit $?)";

/// The script, made to stop at the first line that fails.
pub(crate) fn strict(script: &str) -> String {
    let lines = logical_lines(script);
    if lines.len() <= 1 {
        return script.trim().to_owned();
    }
    let mut strict = vec!["set -e"];
    for line in &lines {
        strict.push(&line.text);
        if line.escapes_errexit() {
            strict.push(CHECK_STATUS);
        }
    }
    strict.join("\n")
}

/// One script that runs `scripts` in turn, and stops at the first that fails.
pub(crate) fn in_turn(scripts: &[String]) -> String {
    let scripts: Vec<_> = scripts
        .iter()
        .map(|script| script.trim())
        .filter(|script| !script.is_empty())
        .collect();
    if scripts.iter().any(|script| script.contains(['\n', '#'])) {
        strict(&scripts.join("\n"))
    } else {
        scripts.join(" && ")
    }
}

/// The script's top-level commands. An `if` or a loop is one, however many lines it takes.
pub(crate) fn statements(script: &str) -> Vec<String> {
    let mut statements: Vec<String> = Vec::new();
    let mut depth = 0;
    for line in logical_lines(script) {
        match statements.last_mut() {
            Some(open) if depth > 0 => *open = format!("{open}\n{}", line.text),
            _ => statements.push(line.text.trim().to_owned()),
        }
        depth += line.nesting();
    }
    statements
}

/// A one-line command without these flags. Those `with_value` lose the word after them too.
pub(crate) fn without_flags(command: &str, plain: &[&str], with_value: &[&str]) -> String {
    let mut kept = Vec::new();
    let mut words = command.split(' ');
    while let Some(word) = words.next() {
        let flag = word.split_once('=').map_or(word, |(flag, _)| flag);
        if with_value.contains(&word) {
            words.find(|value| !value.is_empty());
        } else if !plain.contains(&flag) && !with_value.contains(&flag) {
            kept.push(word);
        }
    }
    kept.join(" ")
}

/// The value that a command gives to the flag with these names.
pub(crate) fn flag_value(command: &str, names: &[&str]) -> Option<String> {
    let mut words = shlex::split(command)?.into_iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((flag, value)) if names.contains(&flag) => return Some(value.to_owned()),
            None if names.contains(&word.as_str()) => return words.next(),
            _ => {}
        }
    }
    None
}

/// A line together with those that continue it, and with its here-document.
struct Line {
    text: String,
    words: Vec<String>,
}

/// Blank lines and comments are left out.
fn logical_lines(script: &str) -> Vec<Line> {
    static HERE_DOCUMENT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:^|[^<])<<-?\s*\\?['"]?([A-Za-z_]\w*)"#));
    let mut lines = Vec::new();
    let mut text = String::new();
    let mut rest = script.lines();
    while let Some(line) = rest.next() {
        text.push_str(line);
        let is_continued = |words: &Vec<String>| {
            let last = words.last().map_or("", String::as_str);
            last.ends_with('|') || last.ends_with("&&")
        };
        // `split` refuses an open quote and a last backslash.
        let Some(words) = shlex::split(&text).filter(|words| !is_continued(words)) else {
            text.push('\n');
            continue;
        };
        if words.is_empty() {
            text.clear();
            continue;
        }
        if let Some(end) = HERE_DOCUMENT.captures(&text).map(|at| at[1].to_owned()) {
            for body in rest.by_ref() {
                text.extend(["\n", body]);
                if body.trim() == end {
                    break;
                }
            }
        }
        lines.push(Line {
            text: std::mem::take(&mut text),
            words,
        });
    }
    if !text.is_empty() {
        // Unfinished: the shell will say what is wrong with it.
        lines.push(Line {
            text,
            words: Vec::new(),
        });
    }
    lines
}

impl Line {
    fn escapes_errexit(&self) -> bool {
        let (Some(first), Some(last)) = (self.words.first(), self.words.last()) else {
            return false;
        };
        let is_open = matches!(last.as_str(), "then" | "do" | "else" | "in")
            || last.ends_with(";;")
            || last.ends_with(['{', '(']);
        !is_open && (first == "!" || self.words.iter().any(|word| word.contains("&&")))
    }

    /// How many compound commands it opens, less those that it closes.
    fn nesting(&self) -> i32 {
        let mut nesting = 0;
        let mut starts_a_command = true;
        for word in &self.words {
            match word.trim_end_matches(';') {
                "if" | "for" | "while" | "until" | "case" if starts_a_command => nesting += 1,
                "fi" | "done" | "esac" if starts_a_command => nesting -= 1,
                "{" | "(" => nesting += 1,
                "}" | ")" => nesting -= 1,
                _ => {}
            }
            starts_a_command = word.ends_with(';')
                || matches!(word.as_str(), "then" | "do" | "else" | "&&" | "||" | "|");
        }
        nesting
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn run(script: &str) -> (i32, String) {
        let output = Command::new("sh")
            .args(["-c", &strict(script)])
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        (output.status.code().unwrap(), printed)
    }

    #[test]
    fn the_first_line_that_fails_ends_the_script() {
        for (script, status) in [
            ("sh -c 'exit 3'\necho late", 3),
            ("sh -c 'exit 3'\r\n\r\n# why\r\necho late\r\n", 3),
            ("sh -c 'exit 3' && true\necho late", 3),
            ("true &&\n  sh -c 'exit 3' \\\n  && true\necho late", 3),
            ("! true\necho late", 1),
            ("for n in 3 0; do\n  sh -c \"exit $n\"\ndone\necho late", 3),
        ] {
            assert_eq!(run(script), (status, String::new()), "{script}");
        }
    }

    #[test]
    fn a_script_that_succeeds_means_what_it_did() {
        for (script, printed) in [
            ("false; echo a", "a\n"),
            ("false || true\necho a", "a\n"),
            ("cat <<'END'\n# a && b\n\nEND\necho c", "# a && b\n\nc\n"),
            ("echo 'a && b\n\nc'\ntrue", "a && b\n\nc\n"),
            ("if true && false\nthen echo a\nelse echo b\nfi", "b\n"),
            ("if true && true; then\n  echo a\nfi", "a\n"),
            ("case a in\n  a) true && echo a ;;\n  b) ;;\nesac", "a\n"),
            ("set +e\nfalse && true\necho $?", "1\n"),
        ] {
            assert_eq!(run(script), (0, printed.to_owned()), "{script}");
        }
    }

    #[test]
    fn a_compound_command_is_one_statement() {
        assert_eq!(
            statements("# lint\nif a; then\n  b\nfi\n\npytest \\\n  -q\nfor x in y; do z; done\nc"),
            [
                "if a; then\n  b\nfi",
                "pytest \\\n  -q",
                "for x in y; do z; done",
                "c"
            ]
        );
    }
}
