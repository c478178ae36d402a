//! One list in Aider's `.aider.conf.yml`, edited by line so that the user's comments stay.

use std::ops::Range;

use serde_json::{Map, Value};
use shipmoor_core::text;

/// Aider takes one value for a list of one.
pub(crate) fn items(text: &str, key: &str) -> Result<Vec<String>, String> {
    Ok(split(text, key)?.0)
}

/// The text with the `unwanted` items taken from the list, and those of `wanted` that it lacks
/// added.
pub(crate) fn edit(
    text: &str,
    key: &str,
    unwanted: &dyn Fn(&str) -> bool,
    wanted: &[String],
) -> Result<String, String> {
    let (before, other_keys) = split(text, key)?;
    let kept: Vec<_> = before
        .iter()
        .filter(|item| !unwanted(item))
        .cloned()
        .collect();
    let added: Vec<_> = wanted
        .iter()
        .filter(|item| !kept.contains(item))
        .cloned()
        .collect();
    let after = [&kept[..], &added].concat();
    if after == before {
        return Ok(text.to_owned());
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let place = block_of(key, &lines);
    let mut block = lines[place.clone()].to_vec();
    let is_a_line_each =
        !before.is_empty() && block.iter().filter_map(|line| item_on(line)).eq(before);
    if after.is_empty() {
        block.retain(|line| is_remark(line));
    } else if is_a_line_each {
        let first = block.iter().find(|line| item_on(line).is_some());
        let indent = first
            .and_then(|line| line.split('-').next())
            .unwrap_or_default()
            .to_owned();
        block.retain(|line| !item_on(line).is_some_and(|item| unwanted(&item)));
        block.extend(added.iter().map(|item| item_line(&indent, item)));
    } else {
        block.retain(|line| is_remark(line));
        let mut rewritten = vec![format!("{key}:")];
        rewritten.extend(after.iter().map(|item| item_line("  ", item)));
        block.splice(..0, rewritten);
    }
    lines.splice(place, block);
    let edited: String = lines.iter().flat_map(|line| [line, newline]).collect();
    if split(&edited, key) != Ok((after, other_keys)) {
        return Err(format!(
            "`{key}` cannot be edited in this layout; write one key a line, with no indent"
        ));
    }
    Ok(edited)
}

/// The lines of `key` and its value, less the comments that follow. Empty, at the end, if there is
/// no such key.
fn block_of(key: &str, lines: &[String]) -> Range<usize> {
    let is_key = |line: &String| {
        line.strip_prefix(key)
            .is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    let Some(start) = lines.iter().position(is_key) else {
        return lines.len()..lines.len();
    };
    let mut end = start + 1;
    for (index, line) in lines.iter().enumerate().skip(start + 1) {
        if is_remark(line) {
            continue;
        }
        if !line.starts_with([' ', '-', ']']) {
            break;
        }
        end = index + 1;
    }
    start..end
}

fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// The value on a line such as `- item`.
fn item_on(line: &str) -> Option<String> {
    let [item] = text::parse_yaml::<[String; 1]>("", line.trim_start()).ok()?;
    Some(item)
}

fn item_line(indent: &str, item: &str) -> String {
    format!("{indent}- {}", Value::from(item))
}

/// The list, and the rest of the document.
fn split(text: &str, key: &str) -> Result<(Vec<String>, Map<String, Value>), String> {
    let document = text::parse_yaml::<Option<Map<String, Value>>>("it", text)
        .map_err(|error| error.to_string())?;
    let mut document = document.unwrap_or_default();
    let items = match document.shift_remove(key) {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::String(item)) => vec![item],
        Some(list) => serde_json::from_value(list).map_err(|_| {
            format!("its `{key}` is not a list of strings; quote any item that holds a colon")
        })?,
    };
    Ok((items, document))
}
