//! A declared symbol: whether it stands in a line that the change adds.

use std::path::Path;

use globset::Glob;
use shipmoor_core::files;
use shipmoor_lang::identifiers::has_word;

use super::edits::is_changelog;
use super::sources::Sources;

/// The first file and line that add `name`, among the files that `glob` takes. Changelogs
/// come last. `task_files` are those that the intent was read from.
pub(crate) fn find(
    sources: &Sources,
    task_files: &[String],
    name: &str,
    glob: Option<&str>,
) -> Option<(String, usize)> {
    let matcher = glob
        .and_then(|glob| Glob::new(glob).ok())
        .map(|glob| glob.compile_matcher());
    let is_wanted = |path: &str| match glob {
        Some(glob) => {
            files::is_within(path, glob.trim_end_matches('/'))
                || matcher.as_ref().is_some_and(|it| it.is_match(path))
        }
        // A ticket or an acceptance file names the symbol itself.
        None => !path.contains(".shipmoor/") && !task_files.iter().any(|it| is_same_file(it, path)),
    };
    let mut wanted = Vec::from_iter(sources.changed.iter().filter(|file| is_wanted(&file.path)));
    wanted.sort_by_key(|file| is_changelog(&file.path));
    wanted.into_iter().find_map(|file| {
        let declares_it = |line: &str| file.path.ends_with("ml") && line.contains("symbol:");
        let mut added = sources.added_lines(file).into_iter();
        let (number, _) = added.find(|(_, line)| has_word(line, name) && !declares_it(line))?;
        Some((file.path.clone(), number))
    })
}

/// `typed` is a path as the user gave it, from the root of the machine or from a folder of the tree.
fn is_same_file(typed: &str, path: &str) -> bool {
    let typed = Path::new(typed.trim_start_matches("./"));
    if typed.is_absolute() {
        typed.ends_with(path)
    } else {
        Path::new(path).ends_with(typed)
    }
}
