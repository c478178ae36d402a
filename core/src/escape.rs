//! Keeps text from a repository, a test or a model as text, in each medium that we write.

use std::borrow::Cow;

/// Control characters and bidirectional overrides can redraw or reorder what a person reads. A soft
/// hyphen, a zero-width space or a byte order mark makes two different strings look the same.
fn is_invisible(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')
}

/// For a terminal or a CI log; line breaks stay. A CI runner obeys `::name` at the start of a line,
/// after any indent, and `##[name]` anywhere, so both are broken up.
pub fn terminal(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    let mut at_line_start = true;
    for (index, c) in text.char_indices() {
        let rest = &text[index..];
        if rest.starts_with("\r\n") {
            continue;
        } else if is_invisible(c) {
            safe.extend(c.escape_default());
        } else if (at_line_start && rest.starts_with("::"))
            || rest.starts_with("#[") && safe.ends_with('#')
        {
            safe.extend(['\\', c]);
        } else {
            safe.push(c);
        }
        at_line_start = c == '\n' || (at_line_start && c.is_whitespace());
    }
    safe
}

/// As [`terminal`], on one line.
pub fn terminal_line(text: &str) -> String {
    terminal(text).replace('\n', "\\n")
}

/// For a page, whose templates escape the markup: spells out what would not be seen.
pub fn invisible(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_invisible(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Markdown prose or a table cell: one line, with no markup, link, mention or issue reference.
pub fn markdown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in terminal(text)
        .replace("://", ":\u{2060}//")
        .replace("www.", "www\u{2060}.")
        .chars()
    {
        match c {
            '\n' | '\t' => safe.push(' '),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            // GitHub links these even when they are escaped; a word joiner stops it.
            '@' => safe.push_str("@\u{2060}"),
            '#' => safe.push_str("\\#\u{2060}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}

/// Like [`markdown`], but what stands between single backticks stays code.
pub fn markdown_with_code(text: &str) -> String {
    let pieces = Vec::from_iter(text.split('`'));
    // A bar would end a table's cell even inside a span.
    if pieces.len() % 2 == 0 || text.contains("``") || text.contains('|') {
        return markdown(text);
    }
    let escapes = [markdown, markdown_code].into_iter().cycle();
    escapes
        .zip(pieces)
        .map(|(escape, piece)| escape(piece))
        .collect()
}

/// An inline code span that the text cannot close. In a table, escape `|` as well.
pub fn markdown_code(text: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(text) + 1);
    let pad = if ticks.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{}{pad}{ticks}", terminal_line(text))
}

/// A fenced block that the text cannot close. `info` is ours, such as `sh` or `suggestion`.
pub fn markdown_block(info: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!(
        "{fence}{info}\n{}\n{fence}\n",
        text.trim_end_matches(['\r', '\n'])
    )
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// One word of a POSIX shell command.
pub fn shell(word: &str) -> Cow<'_, str> {
    // Only a NUL cannot be quoted, and no argument can hold one.
    shlex::try_quote(word).unwrap_or_else(|_| shell(&word.replace('\0', "")).into_owned().into())
}

/// A command line that a POSIX shell splits back into exactly these words.
pub fn shell_command<S: AsRef<str>>(words: &[S]) -> String {
    words
        .iter()
        .map(|word| shell(word.as_ref()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// A command line that runs `script` in `folder`, where the empty folder is the current one.
pub fn shell_in(folder: &str, script: &str) -> String {
    match folder {
        "" => script.to_owned(),
        _ => format!("cd {} && {script}", shell(folder)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_no_escape_sequence_or_workflow_command() {
        assert_eq!(
            terminal("a\x1b[2Jb\r\n  ::error::x ##[group]"),
            "a\\u{1b}[2Jb\n  \\::error::x #\\#[group]"
        );
        assert_eq!(terminal("#[test] a::b"), "#[test] a::b");
    }

    #[test]
    fn a_character_of_no_width_is_spelled_out_unless_it_joins_others() {
        assert_eq!(terminal("\u{feff}a\u{200b}"), "\\u{feff}a\\u{200b}");
        assert_eq!(terminal("👩\u{200d}💻"), "👩\u{200d}💻");
    }

    #[test]
    fn markdown_gets_no_markup_or_mention() {
        assert_eq!(
            markdown("<b>*x*|\n@all"),
            "&lt;b&gt;\\*x\\*\\| @\u{2060}all"
        );
        assert_eq!(markdown_with_code("*a* `<b>_`"), "\\*a\\* `<b>_`");
        assert_eq!(markdown_with_code("`<b>"), markdown("`<b>"));
        assert_eq!(markdown_with_code("`a|<b>`"), markdown("`a|<b>`"));
        assert_eq!(markdown_code("a`b"), "`` a`b ``");
        assert_eq!(markdown_block("", "```\nx"), "````\n```\nx\n````\n");
    }

    #[test]
    fn a_shell_reads_back_the_same_words() {
        let words = ["a b", "$(x)", "it's", "#", ""];
        assert_eq!(shlex::split(&shell_command(&words)).unwrap(), words);
    }
}
