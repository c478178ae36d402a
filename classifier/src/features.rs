//! What the model sees of a task.

use std::collections::BTreeSet;

/// Words that start alike count as one too, which stands in for stemming.
const STEM_LENGTH: usize = 5;

/// Is in every task, and comes before its first word.
const START: &str = "^";

/// Each word, its start, and each pair of neighbours.
pub(crate) fn of(task: &str) -> BTreeSet<String> {
    let mut features = BTreeSet::from([START.to_owned()]);
    let mut previous = START.to_owned();
    for word in task.split_whitespace().filter_map(normalised) {
        let stem = String::from_iter(word.chars().take(STEM_LENGTH));
        features.extend([format!("{previous} {stem}"), format!("{stem}~"), word]);
        previous = stem;
    }
    features
}

/// A plain word in lower case. For a name of the project's own, what it names, in capitals.
fn normalised(written: &str) -> Option<String> {
    let word = written.trim_matches(|it: char| !it.is_alphanumeric());
    let lower = word.to_lowercase();
    let has_a_hump = (word.chars().zip(word.chars().skip(1)))
        .any(|(first, second)| first.is_lowercase() && second.is_uppercase());
    let is_code = has_a_hump
        || word.contains(['_', '.', '/', ':', '('])
        || written.starts_with('`')
        || written.contains("()");
    let extension = lower.rsplit_once('.').map_or("", |(_, it)| it);
    let kind = match extension {
        _ if word.is_empty() => return None,
        _ if written.trim_start_matches('`').starts_with("--") => "FLAG",
        _ if word.starts_with(char::is_numeric) => "NUM",
        _ if !is_code => return Some(lower),
        _ if lower.contains("test") || lower.contains("spec") => "TEST",
        "md" | "rst" | "txt" => "DOC",
        "py" | "js" | "jsx" | "ts" | "tsx" | "go" | "rs" | "java" | "c" | "cpp" | "h" => "FILE",
        _ => "CODE",
    };
    Some(kind.to_owned())
}
