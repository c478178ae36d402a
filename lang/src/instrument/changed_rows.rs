//! The rows whose code a change adds or edits.

use std::collections::BTreeSet;

use tree_sitter::{Node, Point};

use super::ChangedFile;

/// The new rows of each hunk, but for those that differ only in the comment at their end.
pub(super) fn of(
    file: &ChangedFile<'_>,
    old_root: Node<'_>,
    new_root: Node<'_>,
) -> BTreeSet<usize> {
    let [old_lines, new_lines] = [file.old, file.new].map(|text| Vec::from_iter(text.lines()));
    let mut changed = BTreeSet::new();
    for (old_rows, new_rows) in &file.hunks {
        changed.extend(new_rows.clone());
        // Otherwise there is no telling which row became which.
        if old_rows.len() != new_rows.len() {
            continue;
        }
        for (old, new) in old_rows.clone().zip(new_rows.clone()) {
            let before = code_on(old, &old_lines, old_root);
            if before.is_some() && before == code_on(new, &new_lines, new_root) {
                changed.remove(&new);
            }
        }
    }
    changed
}

/// A row without the comment at its end; `None` if it has nothing else.
fn code_on<'t>(row: usize, lines: &[&'t str], root: Node<'_>) -> Option<&'t str> {
    let line = *lines.get(row)?;
    let last = Point::new(row, line.len().checked_sub(1)?);
    let node = root.descendant_for_point_range(last, last)?;
    let start = node.start_position();
    let code = match node.kind().contains("comment") {
        true if start.row == row => line.get(..start.column)?.trim_end(),
        _ => line,
    };
    Some(code).filter(|code| !code.is_empty())
}
