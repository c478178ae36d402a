//! A declared symbol: whether it stands in a line that the change adds.

use globset::Glob;
use shipmoor_core::files;
use shipmoor_lang::identifiers::has_word;

use super::sources::Sources;

/// The first file and line that add `name`, among the files that `glob` takes.
pub(crate) fn find(sources: &Sources, name: &str, glob: Option<&str>) -> Option<(String, usize)> {
    let matcher = glob
        .and_then(|glob| Glob::new(glob).ok())
        .map(|glob| glob.compile_matcher());
    let is_wanted = |path: &str| match glob {
        Some(glob) => {
            files::is_within(path, glob.trim_end_matches('/'))
                || matcher.as_ref().is_some_and(|it| it.is_match(path))
        }
        // An acceptance file names the symbol itself.
        None => !path.starts_with(".shipmoor/"),
    };
    let mut wanted = sources.changed.iter().filter(|file| is_wanted(&file.path));
    wanted.find_map(|file| {
        let declares_it = |line: &str| file.path.ends_with("ml") && line.contains("symbol:");
        let mut added = sources.added_lines(file).into_iter();
        let (number, _) = added.find(|(_, line)| has_word(line, name) && !declares_it(line))?;
        Some((file.path.clone(), number))
    })
}
