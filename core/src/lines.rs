//! Which lines differ between two texts. Only `\n` and `\r\n` end a line, as in git.

use std::ops::Range;

use gix::diff::blob::{Algorithm, InternedInput, diff_with_slider_heuristics};

/// Lines `old` were replaced by lines `new`. Both are zero-based, and either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The stretches in which two texts differ, in order. Line endings do not count.
pub fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff_with_slider_heuristics(Algorithm::Histogram, &input)
        .hunks()
        .map(|hunk| Hunk {
            old: widen(hunk.before),
            new: widen(hunk.after),
        })
        .collect()
}

/// One line of a unified diff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub kind: RowKind,
    /// The zero-based line on each side; on a side that lacks the row, the line that follows.
    pub old: usize,
    pub new: usize,
}

/// Which sides of a diff have a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    Context,
    Added,
    Removed,
}

impl RowKind {
    /// The character that starts such a row in a unified diff.
    pub fn marker(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

/// Runs of neighbouring rows, with three lines of context. `new_lines` is the new text's length.
pub fn unified(hunks: &[Hunk], new_lines: usize) -> Vec<Vec<Row>> {
    const CONTEXT_LINES: usize = 3;
    let row = |kind, old, new| Row { kind, old, new };
    let context = |old: usize, new: usize, count: usize| {
        (0..count).map(move |step| row(RowKind::Context, old + step, new + step))
    };
    let mut blocks = Vec::new();
    for group in hunks.chunk_by(|one, next| next.new.start - one.new.end <= 2 * CONTEXT_LINES) {
        let lead = group[0].new.start.min(CONTEXT_LINES);
        let mut old = group[0].old.start - lead;
        let mut new = group[0].new.start - lead;
        let mut rows = Vec::new();
        for hunk in group {
            rows.extend(context(old, new, hunk.new.start - new));
            for removed in hunk.old.clone() {
                rows.push(row(RowKind::Removed, removed, hunk.new.start));
            }
            for added in hunk.new.clone() {
                rows.push(row(RowKind::Added, hunk.old.end, added));
            }
            old = hunk.old.end;
            new = hunk.new.end;
        }
        let trail = new_lines.saturating_sub(new).min(CONTEXT_LINES);
        rows.extend(context(old, new, trail));
        blocks.push(rows);
    }
    blocks
}

/// The lines that `new` adds, each with its one-based number.
pub fn added<'a>(old: &str, new: &'a str) -> Vec<(usize, &'a str)> {
    let lines: Vec<&str> = new.lines().collect();
    hunks(old, new)
        .into_iter()
        .flat_map(|hunk| hunk.new)
        .map(|index| (index + 1, lines[index]))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn line_endings_and_exotic_separators_do_not_shift_lines() {
        assert_eq!(
            added("a\nb\n", "a\r\n\x0c\u{2028}x\r\nb"),
            [(2, "\x0c\u{2028}x")]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn applying_the_hunks_gives_the_new_text(old in "([abc]\n){0,12}", new in "([abc]\n){0,12}") {
            let (mut patched, wanted): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
            for hunk in hunks(&old, &new).into_iter().rev() {
                patched.splice(hunk.old, wanted[hunk.new].iter().copied());
            }
            prop_assert_eq!(patched, wanted);
        }
    }
}
