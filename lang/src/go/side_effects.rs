//! How an edit of Go can reach tests that it does not name.

/// The test files of a package are one program: they share helpers, `init` and `TestMain`.
pub(crate) fn frame_reaches_neighbours(removed: &[&str], added: &[&str]) -> bool {
    let is_import = |line: &&str| {
        line.ends_with('"') && !line.contains(['=', ':']) && !line.starts_with("return")
    };
    let runs_first =
        |line: &&str| line.starts_with("func TestMain") || line.starts_with("func init");
    !removed.iter().all(is_import) || added.iter().any(runs_first)
}
