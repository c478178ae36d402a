//! Lists whose markers are not Markdown's, and might be something else if there were only one:
//! `a.`, `ii)`, `1 -`, `->`. What shows a list is that a line nearby has the next marker.

use super::phrases::{LABEL, Topic, pattern};

/// An item may be wrapped, or have details beneath it.
const MOST_LINES_BETWEEN: usize = 12;
const ROMAN: [&str; 12] = [
    "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii",
];

// What stands before the first item's counter, the counter, and what follows it.
pattern!(
    FIRST_COUNTER,
    r"(?x)^(?: ( \s* (?: (?i:step|ac|req|requirement|rule|task|part|item|criterion)\ | [\#\[] | [0-9]+\. )? )
                 (1) ( \x{fe0f}?\x{20e3} | \ ?[:/\]–—-] | \.? )
             | ( \s*\(? ) ([aAiI]) ([.)])
             | ( \s* ) (①) () )\ "
);
pattern!(
    SYMBOL,
    r"^\s*(?:->|=>|--|o|TODO:|\p{Extended_Pictographic}\x{fe0f}?) "
);
// The others also start the lines of logs, listings, footnotes and steps to reproduce.
pattern!(
    ONLY_FOR_LISTS,
    r"^\s*(?:\(?[aAiI][.)]|①|1\x{fe0f}?\x{20e3}|1 ?[–—-]|->|[👉🔹🔸]|(?i:ac|req\w*|criterion) 1\W*) \S+ "
);
pattern!(MARKDOWN_ITEM, r"^\s*[0-9]+\. ");
pattern!(SECTION_NUMBER, r"^\s*[0-9]+\.[0-9]+");

/// The lines of `text`, with a dash for each such marker.
pub(super) fn with_dashes(text: &str) -> Vec<String> {
    let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
    for start in 0..lines.len() {
        let is_under_criteria = || {
            let above = lines[..start].iter().rfind(|line| !line.is_empty());
            above.is_some_and(|line| Topic::of(line) == Some(Topic::Criteria))
        };
        let may_start = nth_marker(&lines[start], 0).is_some()
            && (ONLY_FOR_LISTS.is_match(&lines[start]) || is_under_criteria());
        if !may_start {
            continue;
        }
        let items = list_from(&lines[start..]);
        if items.len() < 2 {
            continue;
        }
        for (offset, marker_length) in items {
            let line = &mut lines[start + offset];
            let margin = line.len() - line.trim_start().len();
            // A number such as 2.1 is the criterion's name.
            let keeps_number = SECTION_NUMBER.is_match(line);
            let end = if keeps_number { margin } else { marker_length };
            line.replace_range(margin..end, "- ");
        }
    }
    lines
}

/// The items of the list that starts on the first line: each one's index, and its marker's length.
fn list_from(lines: &[String]) -> Vec<(usize, usize)> {
    let mut items = Vec::new();
    let mut next = 0..1;
    while let Some(marker) = nth_marker(&lines[0], items.len()) {
        let is_item = |index: &usize| lines.get(*index).is_some_and(|it| it.starts_with(&marker));
        let Some(index) = next.find(is_item) else {
            break;
        };
        items.push((index, marker.len()));
        next = index + 1..index + 2 + MOST_LINES_BETWEEN;
    }
    items
}

/// How the item at `index` would start, margin and space included, if `first` were the first.
fn nth_marker(first: &str, index: usize) -> Option<String> {
    if LABEL.is_match(first) || MARKDOWN_ITEM.is_match(first) {
        return None;
    }
    if let Some(symbol) = SYMBOL.find(first) {
        return Some(symbol.as_str().to_owned());
    }
    let (_, [before, counter, after]) = FIRST_COUNTER.captures(first)?.extract();
    let counter = match counter {
        "1" => (index + 1).to_string(),
        "i" => (*ROMAN.get(index)?).to_owned(),
        "I" => ROMAN.get(index)?.to_uppercase(),
        letter => (letter.chars().next()?..).nth(index)?.to_string(),
    };
    Some(format!("{before}{counter}{after} "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_that_count_or_repeat_make_a_list() {
        for markers in [
            "a.,b.",
            "A),B)",
            "(i),(ii)",
            "I.,II.",
            "1:,2:",
            "1 -,2 -",
            "1,2",
            "#1,#2",
            "[1],[2]",
            "Step 1:,Step 2:",
            "1️⃣,2️⃣",
            "①,②",
            "->,->",
            "o,o",
            "👉,👉",
        ] {
            let (first, second) = markers.split_once(',').unwrap();
            let text = format!("Done when:\n{first} Refund it\n   at once\n{second} $5 is kept");
            let expected = ["Done when:", "- Refund it", "   at once", "- $5 is kept"];
            assert_eq!(with_dashes(&text), expected, "{markers}");
        }
    }

    #[test]
    fn lines_that_only_start_like_a_list_stay() {
        for text in [
            "A. Smith reports this\nIt started today",
            "    -- the open orders\n    -- by their date",
            "Step 1: Open the cart\nStep 2: See the total",
            "1 import os\n2 import sys",
            "#1 0x4f2 in main\n#2 0x4f9 in start",
            "[1] https://example.test/a\n[2] https://example.test/b",
            "Option 1: Use a queue\nOption 2: Use a lock",
            "❌ It crashes today\n❌ It logs nothing",
        ] {
            assert_eq!(with_dashes(text).join("\n"), text);
        }
    }
}
