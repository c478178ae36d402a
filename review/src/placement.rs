//! Finds the lines that a comment is about, from the code that it quotes.
//!
//! Models re-indent and re-wrap what they quote, so white space is left out of every comparison.
//! The quote is read in several ways, the most literal first, and the first reading that matches is
//! used.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use shipmoor_core::lines::RowKind;

use crate::diff::{Diff, Row};

/// A shorter line, such as `} else {`, says too little about where a misquoted passage is.
const DISTINCTIVE_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Position {
    /// The quote is these whole lines.
    Exact,
    /// The quote is within these lines.
    Partial,
    /// The quote is not in the file, but one of its lines is this one, or it spans both sides of
    /// the diff.
    Approximate,
    /// The quote is of removed code, which stood just before this line.
    Deleted,
    Unresolved,
}

impl Position {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Partial => "partial",
            Self::Approximate => "approximate",
            Self::Deleted => "deleted",
            Self::Unresolved => "unresolved",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Zero-based lines at head. Never empty.
    pub(crate) lines: Range<usize>,
    pub(crate) position: Position,
    /// The quote fits other lines as well.
    pub(crate) is_ambiguous: bool,
}

impl Place {
    fn new(lines: Range<usize>, position: Position) -> Self {
        Self {
            lines,
            position,
            is_ambiguous: false,
        }
    }
}

pub(crate) struct Locator<'a> {
    diff: &'a Diff,
    rows: Vec<&'a Row>,
    head: Squeezed,
    /// The diff's rows with their markers, for a quote copied from the diff as it stands.
    marked: Squeezed,
    /// The diff's rows as they were at base.
    base: Squeezed,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(diff: &'a Diff) -> Self {
        let rows: Vec<_> = diff.blocks.iter().flatten().collect();
        Self {
            diff,
            head: Squeezed::new(&diff.lines),
            marked: Squeezed::new(
                rows.iter()
                    .map(|row| format!("{}{}", row.kind.marker(), row.text)),
            ),
            base: Squeezed::new(rows.iter().map(|row| {
                if row.kind == RowKind::Added {
                    ""
                } else {
                    &row.text
                }
            })),
            rows,
        }
    }

    /// `shown` is the stretch of the file that the reviewer was asked about.
    pub(crate) fn place(&self, quote: &str, shown: &Range<usize>) -> Place {
        let bare = undecorated(quote);
        self.literally(quote, shown)
            .or_else(|| self.literally(&bare, shown))
            .or_else(|| self.by_its_longest_line(&bare, shown))
            .unwrap_or(Place::new(0..1, Position::Unresolved))
    }

    /// For a quote that is not in the file as a whole.
    fn by_its_longest_line(&self, quote: &str, shown: &Range<usize>) -> Option<Place> {
        let mut lines: Vec<_> = quote.lines().map(str::trim).collect();
        lines.retain(|line| line.len() >= DISTINCTIVE_BYTES);
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        lines.truncate(4);
        let place = lines.iter().find_map(|line| self.literally(line, shown))?;
        Some(Place {
            position: Position::Approximate,
            ..place
        })
    }

    fn literally(&self, quote: &str, shown: &Range<usize>) -> Option<Place> {
        let needle = squeeze(quote);
        let finder = AhoCorasick::new([&needle])
            .ok()
            .filter(|_| !needle.is_empty())?;
        let first_line = quote.lines().find(|line| !line.trim().is_empty())?;

        let at_head = self.head.matches(&finder).map(|(lines, whole)| {
            let position = if whole {
                Position::Exact
            } else {
                Position::Partial
            };
            (whole, Place::new(lines, position))
        });
        let in_diff = self.marked.matches(&finder).filter(|(_, whole)| *whole);
        let at_base = self
            .base
            .matches(&finder)
            .filter(|(rows, _)| self.count(rows, RowKind::Removed) > 0);
        let in_diff = in_diff.map(|(rows, whole)| (whole, self.of_rows(&rows)));
        let at_base = at_base.map(|(rows, whole)| (whole, self.deletion(&rows)));

        let rank = |(
            whole,
            Place {
                lines, position, ..
            },
        ): &(bool, Place)| {
            let is_deleted = *position == Position::Deleted;
            let is_added = !is_deleted && self.diff.adds_to(lines);
            let is_shown = shown.contains(&lines.start);
            let line = self.diff.lines.get(lines.start);
            let is_verbatim = line.is_some_and(|line| *line == first_line);
            (!whole, !is_shown, !is_added, !is_deleted, !is_verbatim)
        };
        let candidates: Vec<_> = at_head.chain(in_diff).chain(at_base).collect();
        // Of equal candidates `min_by_key` keeps the first, which is of the plainest reading.
        let best = candidates
            .iter()
            .min_by_key(|it| (rank(it), it.1.lines.start.abs_diff(shown.start)))?;
        let is_as_good = |it: &(bool, Place)| rank(it) == rank(best) && it.1.lines != best.1.lines;
        Some(Place {
            is_ambiguous: candidates.iter().any(is_as_good),
            ..best.1.clone()
        })
    }

    fn of_rows(&self, rows: &Range<usize>) -> Place {
        let removed = self.count(rows, RowKind::Removed);
        let added = self.count(rows, RowKind::Added);
        if removed > 0 && added == 0 {
            return self.deletion(rows);
        }
        let mut kept = self.rows[rows.clone()]
            .iter()
            .filter(|row| row.kind != RowKind::Removed)
            .map(|row| row.new);
        let first = kept.next().unwrap_or_default();
        let position = if removed > 0 {
            Position::Approximate
        } else {
            Position::Exact
        };
        Place::new(first..kept.next_back().unwrap_or(first) + 1, position)
    }

    fn deletion(&self, rows: &Range<usize>) -> Place {
        let removed = self.rows[rows.clone()]
            .iter()
            .find(|row| row.kind == RowKind::Removed);
        let line = removed
            .map_or(0, |row| row.new)
            .min(self.diff.lines.len().saturating_sub(1));
        Place::new(line..line + 1, Position::Deleted)
    }

    fn count(&self, rows: &Range<usize>, kind: RowKind) -> usize {
        self.rows[rows.clone()]
            .iter()
            .filter(|row| row.kind == kind)
            .count()
    }
}

/// The quote without what a diff, `file_read` or Markdown puts around code.
fn undecorated(quote: &str) -> String {
    let code = quote
        .lines()
        .filter(|line| !line.starts_with("@@") && !line.trim_start().starts_with("```"));
    let bare = code.map(|line| match line.split_once('|') {
        Some((number, rest)) if number.trim().parse::<usize>().is_ok() => rest,
        _ => line.strip_prefix(['+', '-']).unwrap_or(line),
    });
    bare.collect::<Vec<_>>()
        .join("\n")
        .trim_matches('`')
        .to_owned()
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Lines run together without their white space.
struct Squeezed {
    text: String,
    /// Where each line ends in `text`.
    ends: Vec<usize>,
}

impl Squeezed {
    /// Enough for any quote that could name one place. It bounds the work on a file of one repeated
    /// line.
    const MATCHES: usize = 50_000;

    fn new<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Self {
        let mut text = String::new();
        let ends = lines.into_iter().map(|line| {
            text.extend(line.as_ref().split_whitespace());
            text.len()
        });
        Self {
            ends: ends.collect(),
            text,
        }
    }

    /// The lines of each match, and whether it takes up the whole of them.
    fn matches(&self, finder: &AhoCorasick) -> impl Iterator<Item = (Range<usize>, bool)> {
        let is_break = |offset| offset == 0 || self.ends.binary_search(&offset).is_ok();
        let line_at = |offset| self.ends.partition_point(|end| *end <= offset);
        finder
            .find_overlapping_iter(&self.text)
            .take(Self::MATCHES)
            .map(move |found| {
                (
                    line_at(found.start())..line_at(found.end() - 1) + 1,
                    is_break(found.start()) && is_break(found.end()),
                )
            })
    }
}

#[cfg(test)]
mod tests {
    use super::Position::*;
    use super::*;

    /// The first and last line, one-based.
    fn place(old: &str, new: &str, quote: &str) -> (usize, usize, Position) {
        let Place {
            lines, position, ..
        } = Locator::new(&Diff::between(old, new)).place(quote, &(0..usize::MAX));
        (lines.start + 1, lines.end, position)
    }

    #[test]
    fn an_added_line_wins_over_the_same_line_in_context() {
        assert_eq!(
            place("f()\na\n", "f()\na\nb\n  f()\n", "f()"),
            (4, 4, Exact)
        );
        assert_eq!(
            place("f(x)\n", "f(x)\ny = f(x) + 1\n", "f(x) +"),
            (2, 2, Partial)
        );
    }

    #[test]
    fn a_whole_line_wins_over_part_of_one() {
        assert_eq!(
            place("return a\n", "return a\nreturn a + b\n", "return a"),
            (1, 1, Exact)
        );
    }

    #[test]
    fn removed_code_is_anchored_at_the_deletion_within_the_file() {
        assert_eq!(
            place("a\ncheck()\nb\n", "a\nb\n", "check()"),
            (2, 2, Deleted)
        );
        assert_eq!(
            place("a\ncheck()\nb\n", "a\nb\n", "a\ncheck()"),
            (2, 2, Deleted)
        );
        assert_eq!(
            place("a\nb\ncheck(x)\n", "a\nb\n", "check("),
            (2, 2, Deleted)
        );
        assert_eq!(place("check()\n", "", "check()"), (1, 1, Deleted));
    }

    #[test]
    fn a_leading_minus_is_code_or_a_marker_but_never_an_earlier_line() {
        assert_eq!(place("x\na\n", "x\na\n-x\n", "-x"), (3, 3, Exact));
        assert_eq!(place("x\na\n", "x\na\nreturn -x\n", "-x"), (3, 3, Partial));
        assert_eq!(place("x\na\nx\nb\n", "x\na\nb\n", "-x"), (3, 3, Deleted));
    }

    #[test]
    fn quotes_may_be_marked_numbered_fenced_or_rewrapped() {
        let (old, new) = ("a\nold()\nz\n", "a\ncall(1,\n\n     2)\nz\n");
        for quote in [
            "+call(1,\n+\n+     2)",
            "2|call(1,\n3|\n4|     2)",
            "```py\ncall(1, 2)\n```",
            "`call(1,2)`",
        ] {
            assert_eq!(place(old, new, quote), (2, 4, Exact), "{quote}");
        }
        assert_eq!(place(old, new, "-old()\n+call(1,"), (2, 2, Approximate));
    }

    #[test]
    fn a_misquoted_passage_falls_back_to_its_longest_line_and_then_to_nothing() {
        let new = "a\ntotal = price * count\nb\n";
        assert_eq!(
            place("", new, "total = price * count\n...\nreturn total"),
            (2, 2, Approximate)
        );
        for quote in ["", " \n", "absent()", "b\nabsent()"] {
            assert_eq!(place("", new, quote), (1, 1, Unresolved));
        }
    }

    #[test]
    fn only_a_line_feed_ends_a_line() {
        assert_eq!(
            place("", "a\x0cb\r\nc\u{2028}d\u{85}\r\nbug()\r\n", "bug()"),
            (3, 3, Exact)
        );
    }

    #[test]
    fn the_part_under_review_and_the_indent_break_ties() {
        let diff = Diff::between("", "f()\nf()\n  f()\n");
        assert_eq!(Locator::new(&diff).place("f()", &(1..3)).lines, 1..2);
        assert_eq!(Locator::new(&diff).place("  f()", &(0..3)).lines, 2..3);
    }
}
