//! Regular expressions that are written in the source.

use regex::Regex;

/// Word boundaries are ASCII's, since Unicode's would send a search to the slowest engine.
pub fn pattern(source: &str) -> Regex {
    Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("a constant pattern is valid")
}
