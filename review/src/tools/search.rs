//! `code_search` and `file_find`.

use regex::RegexBuilder;
use serde::Deserialize;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::{Answer, scalar, strings, unreadable};
use crate::globs;
use crate::prompts::name;
use crate::revision::Revision;

/// Every match is paid for again on each later turn, so a broad search is asked to narrow itself.
const MATCHES: usize = 30;
const NAMES: usize = 100;
const LINE_BYTES: usize = 240;

#[derive(Deserialize)]
pub(super) struct Search {
    search_text: String,
    #[serde(default, deserialize_with = "strings")]
    file_patterns: Vec<String>,
    #[serde(default, deserialize_with = "scalar")]
    case_sensitive: Option<bool>,
    #[serde(default, deserialize_with = "scalar")]
    use_perl_regexp: Option<bool>,
}

pub(super) fn text(search: &Search, revision: &Revision<'_>) -> Answer {
    let Search {
        search_text,
        file_patterns,
        ..
    } = search;
    if search_text.trim().is_empty() || search_text.contains('\n') {
        return Err("search_text must be some text on one line".into());
    }
    let pattern = if search.use_perl_regexp == Some(true) {
        search_text
    } else {
        &regex::escape(search_text)
    };
    let pattern = RegexBuilder::new(pattern)
        .case_insensitive(search.case_sensitive != Some(true))
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|error| mask(&error.to_string()).shortened(400))?;
    let is_wanted =
        path_filter(file_patterns).map_err(|error| mask(&error.to_string()).shortened(400))?;

    let mut matches = Vec::new();
    let mut unread = 0_usize;
    for file in revision
        .listing()
        .map_err(unreadable)?
        .iter()
        .filter(|file| is_wanted(&file.path))
    {
        match revision.searchable(file) {
            // Only the masked text is reported on, or a search could spell a secret out.
            Ok(Some(text)) if pattern.is_match(&text) => {
                let text = mask(&text);
                let found = (1_usize..)
                    .zip(text.masked_lines())
                    .filter_map(|(number, line)| {
                        let start = pattern.find(&line)?.start();
                        Some(masked!(
                            "{}:{}:{}",
                            name(&file.path),
                            number,
                            around(&line, start)
                        ))
                    });
                matches.extend(found.take(MATCHES + 1));
            }
            Ok(_) => {}
            Err(_) => unread += 1,
        }
        if matches.len() > MATCHES {
            break;
        }
    }
    let mut answer = listed(matches, MATCHES);
    if unread > 0 {
        answer.push(masked!("\n{} files could not be read.", unread));
    }
    Ok(answer)
}

/// Patterns may exclude, as in git (`:!tests`) or ripgrep (`!tests`).
fn path_filter(patterns: &[String]) -> Result<impl Fn(&str) -> bool, globset::Error> {
    let mut wanted = Vec::new();
    let mut unwanted = Vec::new();
    for pattern in patterns.iter().filter(|pattern| !pattern.trim().is_empty()) {
        match [":(exclude)", ":!", "!"]
            .into_iter()
            .find_map(|mark| pattern.strip_prefix(mark))
        {
            Some(pattern) => unwanted.push(pattern),
            None => wanted.push(pattern.as_str()),
        }
    }
    let wanted = globs::compile(&wanted)?;
    let unwanted = globs::compile(&unwanted)?;
    Ok(move |path: &str| (wanted.is_empty() || wanted.is_match(path)) && !unwanted.is_match(path))
}

/// The line, or the stretch of a long one that holds the match at `start`.
fn around(line: &Masked, start: usize) -> Masked {
    let from = if line.len() > LINE_BYTES {
        line.floor_char_boundary(start.saturating_sub(LINE_BYTES / 3))
    } else {
        0
    };
    line.part(|line| line[from..].trim()).shortened(LINE_BYTES)
}

#[derive(Deserialize)]
pub(super) struct Find {
    query_name: String,
    #[serde(default, deserialize_with = "scalar")]
    case_sensitive: Option<bool>,
}

pub(super) fn names(find: &Find, revision: &Revision<'_>) -> Answer {
    let fold = |text: &str| {
        if find.case_sensitive == Some(true) {
            text.to_owned()
        } else {
            text.to_lowercase()
        }
    };
    let query = fold(find.query_name.trim());
    if query.is_empty() {
        return Err("query_name is empty".into());
    }
    let glob = globs::compile(&[&query]).unwrap_or_default();
    let found = revision
        .listing()
        .map_err(unreadable)?
        .iter()
        .filter(|file| {
            let path = fold(&file.path);
            path.contains(&query) || glob.is_match(&path)
        });
    Ok(listed(
        found.take(NAMES + 1).map(|file| name(&file.path)).collect(),
        NAMES,
    ))
}

fn listed(mut lines: Vec<Masked>, most: usize) -> Masked {
    if lines.is_empty() {
        return "No matches.".into();
    } else if lines.len() > most {
        lines.truncate(most);
        lines.push("Truncated: there are more, so narrow the search.".into());
    }
    Masked::join(lines, "\n")
}
