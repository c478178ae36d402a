//! `file_read` and `file_read_diff`.

use serde::Deserialize;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use super::{Answer, scalar, strings, unreadable};
use crate::diff::Diff;
use crate::prompts::name;
use crate::revision::Revision;

const WINDOW_LINES: usize = 500;
const LINE_BYTES: usize = 2000;
const ANSWER_BYTES: usize = 64 << 10;
const LISTED_FILES: usize = 200;

#[derive(Deserialize)]
pub(super) struct Window {
    #[serde(alias = "path")]
    file_path: String,
    #[serde(default, deserialize_with = "scalar")]
    start_line: Option<usize>,
    #[serde(default, deserialize_with = "scalar")]
    end_line: Option<usize>,
}

pub(super) fn file(window: &Window, revision: &Revision<'_>) -> Answer {
    let text = mask(&revision.text(plain(&window.file_path))?);
    let total = text.lines().count();
    let first = window.start_line.unwrap_or(1).max(1);
    let wanted = window
        .end_line
        .filter(|end| *end > 0)
        .unwrap_or(total)
        .min(total);
    if total == 0 {
        return Ok("The file is empty.".into());
    } else if first > wanted {
        return Err(masked!(
            "that range is empty; the file has lines 1 to {}",
            total
        ));
    }
    let mut lines = Masked::default();
    let mut last = first;
    for (number, line) in (first..)
        .zip(text.window(first - 1..wanted).masked_lines())
        .take(WINDOW_LINES)
    {
        lines.push(masked!("{}|{}\n", number, line.shortened(LINE_BYTES)));
        last = number;
        if lines.len() > ANSWER_BYTES {
            break;
        }
    }
    if last < wanted {
        lines.push(masked!("Truncated: read on from line {}.\n", last + 1));
    }
    Ok(masked!("Lines {}-{} of {}\n{}", first, last, total, lines))
}

#[derive(Deserialize)]
pub(super) struct Paths {
    #[serde(deserialize_with = "strings")]
    path_array: Vec<String>,
}

pub(super) fn diffs(paths: &Paths, revision: &Revision<'_>) -> Answer {
    if paths.path_array.is_empty() {
        return changed_files(revision);
    }
    let mut answer = Masked::default();
    let mut has_a_diff = false;
    for path in paths.path_array.iter().map(|path| plain(path)) {
        if answer.len() > ANSWER_BYTES {
            answer.push("Truncated: ask for the remaining paths again.\n");
            break;
        }
        let diff = diff_of(path, revision);
        has_a_diff |= diff.is_ok();
        answer.push(masked!(
            "File: {}\n{}\n",
            name(path),
            diff.unwrap_or_else(|reason| reason)
        ));
    }
    if has_a_diff { Ok(answer) } else { Err(answer) }
}

fn diff_of(path: &str, revision: &Revision<'_>) -> Answer {
    let change = revision
        .subject
        .change()
        .ok_or("whole files are under review, so use file_read")?;
    let file = change
        .files
        .iter()
        .find(|file| file.path == path || file.old_path() == path);
    let sides = revision
        .sides(file.ok_or("not changed")?)
        .map_err(unreadable)??;
    let parts = Diff::between(&sides.old, &sides.new).parts(ANSWER_BYTES);
    let mut text = parts.first().map_or("no line changed".into(), |part| {
        part.text.shortened(ANSWER_BYTES + 100)
    });
    if let Some(next) = parts.get(1) {
        text.push(masked!(
            "Truncated: the changes go on from line {}.",
            next.lines.start + 1
        ));
    }
    Ok(text)
}

fn changed_files(revision: &Revision<'_>) -> Answer {
    let files = &revision
        .subject
        .change()
        .ok_or("whole files are under review, so use file_find")?
        .files;
    let mut list = Masked::join(
        files.iter().take(LISTED_FILES).map(|file| name(&file.path)),
        "\n",
    );
    if files.len() > LISTED_FILES {
        list.push(masked!(
            "\nTruncated: {} more changed.",
            files.len() - LISTED_FILES
        ));
    }
    Ok(list)
}

fn plain(path: &str) -> &str {
    path.trim_start_matches("./")
}
