//! The lines that take a review comment. They come from GitHub's own patches, since its diff may
//! not be ours and one comment outside it fails the whole review.

use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;

/// An entry of `GET /pulls/{number}/files`.
#[derive(Deserialize)]
pub(crate) struct ChangedFile {
    filename: String,
    /// Absent for a binary or very large file.
    patch: Option<String>,
}

/// The one-based lines of each hunk, on the new side.
pub(super) struct Diff<'a>(HashMap<&'a str, Vec<Range<usize>>>);

impl<'a> Diff<'a> {
    pub(super) fn new(files: &'a [ChangedFile]) -> Self {
        let hunks = |file: &ChangedFile| {
            file.patch
                .iter()
                .flat_map(|p| p.lines())
                .filter_map(hunk)
                .collect()
        };
        Self(
            files
                .iter()
                .map(|file| (file.filename.as_str(), hunks(file)))
                .collect(),
        )
    }

    /// The first and last of the lines `start..=end` that lie in one hunk.
    pub(super) fn shown(&self, path: &str, start: usize, end: usize) -> Option<(usize, usize)> {
        let mut hunks = self.0.get(path)?.iter().filter(|hunk| !hunk.is_empty());
        hunks.find_map(|hunk| {
            Some((start.max(hunk.start), end.min(hunk.end - 1))).filter(|(a, b)| a <= b)
        })
    }
}

/// From `@@ -1,2 +3,4 @@`, where a count of one may be left out.
fn hunk(line: &str) -> Option<Range<usize>> {
    let new = line
        .strip_prefix("@@ -")?
        .split(' ')
        .nth(1)?
        .strip_prefix('+')?;
    let (start, count) = new.split_once(',').unwrap_or((new, "1"));
    let start: usize = start.parse().ok()?;
    Some(start..start.checked_add(count.parse().ok()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_cut_to_one_hunk() {
        let patch = "@@ -1,2 +0,0 @@\n-a\n@@ -3,2 +3,3 @@ fn f\n+@@ -1 +90,9 @@\n@@ -20 +21 @@\n+b";
        let files = [ChangedFile {
            filename: "a".into(),
            patch: Some(patch.into()),
        }];
        let diff = Diff::new(&files);
        assert_eq!(diff.shown("a", 1, 30), Some((3, 5)));
        assert_eq!(diff.shown("a", 6, 30), Some((21, 21)));
        assert_eq!(
            [
                diff.shown("a", 91, 91),
                diff.shown("a", 5, 4),
                diff.shown("b", 3, 3)
            ],
            [None; 3]
        );
    }
}
