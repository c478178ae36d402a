//! Tells the findings that a change brought from those that its files already had.
//!
//! Line numbers cannot: code that was moved, re-indented or split into a new file is all added lines.
//! So the old files are scanned too, and each old finding excuses one new finding with the same key.

use std::collections::HashMap;

use rayon::prelude::*;
use shipmoor_core::change::Change;
use shipmoor_core::finding::{ChangeStatus, FileStatus};
use shipmoor_core::{Result, lines};

use crate::imports::Project;
use crate::scanner::{Scanned, Scanner};

/// `scanned` has one entry for each file of the change that was not deleted, in order.
pub(crate) fn attribute(
    scanned: &mut [Scanned],
    change: &Change,
    scanner: &Scanner,
    before: &Project<'_>,
) -> Result<()> {
    if scanned.iter().all(|file| file.found.is_empty()) {
        return Ok(());
    }
    let old_scans = change
        .files
        .par_iter()
        .map(|file| Ok(scanner.scan(before, file.old_path(), change.old_content(file)?)))
        .collect::<Result<Vec<_>>>()?;
    let mut baseline: HashMap<_, usize> = HashMap::new();
    for found in old_scans.iter().flat_map(|old| &old.found) {
        *baseline
            .entry((found.rule.name, found.key.clone()))
            .or_default() += 1;
    }

    let mut claims = Vec::new();
    let surviving = change
        .files
        .iter()
        .zip(&old_scans)
        .filter(|(file, _)| file.new.is_some());
    for (new, (file, old)) in scanned
        .iter_mut()
        .zip(surviving)
        .filter(|(new, _)| !new.found.is_empty())
    {
        let old_text = change.old_content(file)?.text().unwrap_or_default();
        let hunks = lines::hunks(
            &old_text,
            &change.new_content(file)?.text().unwrap_or_default(),
        );
        for found in &mut new.found {
            let line = found.finding.start_line - 1;
            let next = hunks.partition_point(|hunk| hunk.new.end <= line);
            let is_added = hunks.get(next).is_some_and(|hunk| hunk.new.contains(&line));
            claims.push((is_added, old.file.status == FileStatus::Checked, found));
        }
    }
    // Of two alike, the one on an untouched line is the old one.
    claims.sort_by_key(|(is_added, ..)| *is_added);
    for (is_added, old_was_checked, found) in claims {
        let left = baseline
            .entry((found.rule.name, found.key.clone()))
            .or_default();
        let is_old = *left > 0 || (!is_added && !old_was_checked);
        *left = left.saturating_sub(1);
        found.finding.change_status = if is_old {
            ChangeStatus::Existing
        } else {
            ChangeStatus::Introduced
        };
    }
    Ok(())
}
