//! Kinds of fault that a task calls by one name, and that their tests show in other words.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::patterns::pattern;

/// What a task calls it, and what a test of it has in its name or source.
const FAULTS: [(&str, &str); 9] = [
    (
        r"\bxss\b|cross.site scripting|html injection",
        r"<script|<img |&lt;|escape",
    ),
    (
        r"(path|directory) traversal|zip slip",
        r"\.\.[/\\](secret|etc|outside|evil|private)|%2e%2e|dot.?dot",
    ),
    (r"sql injection", r"' *or |drop table|' *--[^a-z]|o'[a-z]"),
    (
        r"\bn\+1\b",
        r"num_?queries|query_?count|len\((quer|statement)|(single|one).(query|statement)",
    ),
    (
        r"resourcewarning|(file|handle|descriptor|connection|socket)s? leak",
        r"closed|closes",
    ),
    (
        r"garbled|mojibake|unicode(de|en)codeerror",
        r"utf.?8|latin.?1|encode|decode|encoding",
    ),
    (r"\bexcel\b", r"bom\b|bom_|ufeff|utf-8-sig|xef\\xbb"),
    (
        r"race condition|\ba race\b|thread.?safe",
        r"concurrent|parallel|thread|promise\.all|go func",
    ),
    (
        r"\bredos\b|catastrophic backtracking",
        r"\.repeat\(|\* *\d+_?000",
    ),
];

/// Whether `task` names a kind of fault that `test` has the signs of.
pub(super) fn is_shown_by(task: &str, test: impl Fn() -> String) -> bool {
    static PATTERNS: LazyLock<[(Regex, &str); FAULTS.len()]> =
        LazyLock::new(|| FAULTS.map(|(name, signs)| (pattern(name), signs)));
    let task = task.to_lowercase();
    let mut named = PATTERNS.iter().filter(|(name, _)| name.is_match(&task));
    named.any(|(_, signs)| pattern(signs).is_match(&test().to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_has_the_signs_of_its_own_kind_of_fault() {
        let test = || "get('/file?name=../secret')".to_owned();
        assert!(is_shown_by("Prevent path traversal", test));
        assert!(!is_shown_by("Fix the XSS on the page", test));
    }

    #[test]
    fn every_pattern_is_valid() {
        for (name, signs) in FAULTS {
            assert!(!pattern(name).is_match("") && !pattern(signs).is_match(""));
        }
    }
}
