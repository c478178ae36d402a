//! One file's change as the rows of a unified diff, masked, and cut into parts that fit a
//! conversation.

use std::ops::Range;

use shipmoor_core::lines::{self, Hunk, RowKind};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_lang::outline::{self, Item, Outline};

pub(crate) struct Diff {
    /// The whole file at head.
    pub(crate) lines: Vec<Masked>,
    /// Runs of neighbouring rows.
    pub(crate) blocks: Vec<Vec<Row>>,
    hunks: Vec<Hunk>,
    /// The zero-based lines of each function at head, and its name.
    functions: Vec<(Range<usize>, Masked)>,
}

pub(crate) struct Row {
    pub(crate) kind: RowKind,
    pub(crate) text: Masked,
    /// The zero-based line on each side; on a side that lacks the row, the line that follows.
    old: usize,
    pub(crate) new: usize,
}

/// As much of a diff as one conversation is given.
#[derive(Default)]
pub(crate) struct Part {
    pub(crate) text: Masked,
    /// The zero-based lines at head from its first row to its last.
    pub(crate) lines: Range<usize>,
}

impl Diff {
    /// The texts are compared before they are masked, so a line whose secret changed shows as
    /// changed.
    pub(crate) fn between(old_text: &str, new_text: &str) -> Self {
        let hunks = lines::hunks(old_text, new_text);
        let [old_lines, lines] =
            [old_text, new_text].map(|text| mask(text).masked_lines().collect::<Vec<_>>());
        let with_text = |lines::Row { kind, old, new }| {
            let text = if kind == RowKind::Removed {
                old_lines.get(old)
            } else {
                lines.get(new)
            };
            Row {
                kind,
                text: text.cloned().unwrap_or_default(),
                old,
                new,
            }
        };
        let blocks = lines::unified(&hunks, lines.len())
            .into_iter()
            .map(|block| block.into_iter().map(with_text).collect())
            .collect();
        Self {
            lines,
            blocks,
            hunks,
            functions: Vec::new(),
        }
    }

    /// Has each hunk's header name the function that it is in, as git's does.
    pub(crate) fn name_functions(&mut self, path: &str, new_text: String) {
        let outline = Outline::of(path, new_text);
        let items = outline.iter().flat_map(Outline::items);
        let named = |item: &Item| {
            let name = mask(&item.names.join("."))
                .masked_lines()
                .next()
                .unwrap_or_default();
            (
                item.lines.start - 1..item.lines.end - 1,
                name.shortened(100),
            )
        };
        self.functions = items
            .filter(|item| item.kind != outline::Kind::Value)
            .map(named)
            .collect();
    }

    /// The innermost function around the first change in `rows`, unless they show its start.
    fn function_around(&self, rows: &[Row]) -> Option<&Masked> {
        let changed = rows.iter().find(|row| row.kind != RowKind::Context)?;
        let around = self
            .functions
            .iter()
            .filter(|(lines, _)| lines.contains(&changed.new));
        let (lines, name) = around.max_by_key(|(lines, _)| lines.start)?;
        (lines.start < rows[0].new).then_some(name)
    }

    /// Whether the change wrote any of these zero-based lines.
    pub(crate) fn adds_to(&self, lines: &Range<usize>) -> bool {
        let reaching = &self.hunks[self
            .hunks
            .partition_point(|hunk| hunk.new.end <= lines.start)..];
        reaching
            .iter()
            .take_while(|hunk| hunk.new.start < lines.end)
            .any(|hunk| !hunk.new.is_empty())
    }

    /// The diff in parts of about `bytes` each. A block is split only if it is larger than a part.
    pub(crate) fn parts(&self, bytes: usize) -> Vec<Part> {
        let mut parts: Vec<Part> = Vec::new();
        for mut rest in self.blocks.iter().map(Vec::as_slice) {
            while !rest.is_empty() {
                let sizes = rest.iter().scan(0, |size, row| {
                    *size += row.text.len() + 2;
                    Some(*size)
                });
                let fitting = sizes.take_while(|size| *size <= bytes).count().max(1);
                let rows = &rest[..fitting];
                rest = &rest[fitting..];
                let text = unified(rows, self.function_around(rows));
                let lines = rows[0].new..rows[fitting - 1].new + 1;
                match parts
                    .last_mut()
                    .filter(|part| part.text.len() + text.len() <= bytes)
                {
                    Some(part) => {
                        part.text.push(text);
                        part.lines.end = lines.end;
                    }
                    None => parts.push(Part { text, lines }),
                }
            }
        }
        parts
    }
}

fn unified(rows: &[Row], function: Option<&Masked>) -> Masked {
    let side = |start: usize, absent| {
        let length = rows.iter().filter(|row| row.kind != absent).count();
        masked!("{},{}", start + usize::from(length > 0), length)
    };
    let mut text = masked!(
        "@@ -{} +{} @@{}\n",
        side(rows[0].old, RowKind::Added),
        side(rows[0].new, RowKind::Removed),
        function
            .map(|name| masked!(" in {}", name))
            .unwrap_or_default()
    );
    for row in rows {
        text.push(masked!("{}{}\n", row.kind.marker(), row.text));
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn it_reads_as_git_prints_it() {
        let text = |old, new| Diff::between(old, new).parts(1000).remove(0).text;
        assert_eq!(text("", "a\n"), "@@ -0,0 +1,1 @@\n+a\n");
        assert_eq!(text("a\n", ""), "@@ -1,1 +0,0 @@\n-a\n");
        assert_eq!(
            text("1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nx\n6"),
            "@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+x\n 6\n"
        );
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(128))]

        #[test]
        fn parts_of_any_size_hold_every_row_once(
            old in "([a-h]\n){0,40}", new in "([a-h]\n){0,40}", bytes in 0..200usize,
        ) {
            let diff = Diff::between(&old, &new);
            let rows = |bytes| {
                let text: Masked = diff.parts(bytes).into_iter().map(|part| part.text).collect();
                text.lines().filter(|line| !line.starts_with('@')).collect::<String>()
            };
            prop_assert_eq!(rows(bytes), rows(usize::MAX));
            for row in diff.blocks.iter().flatten() {
                prop_assert!(row.kind == RowKind::Added || old.lines().nth(row.old) == Some(&row.text));
                prop_assert!(row.kind == RowKind::Removed || new.lines().nth(row.new) == Some(&row.text));
            }
        }
    }
}
