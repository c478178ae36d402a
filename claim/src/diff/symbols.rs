//! A declared symbol: whether it stands in a line that the change adds.

use globset::Glob;
use shipmoor_core::files;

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
        let (number, _) = added.find(|(_, line)| holds(line, name) && !declares_it(line))?;
        Some((file.path.clone(), number))
    })
}

/// `refund` is in `refund(x)`, and not in `no_refunds`.
fn holds(line: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    line.match_indices(name).any(|(at, _)| {
        let runs_in = name.starts_with(is_word) && line[..at].ends_with(is_word);
        let runs_on = name.ends_with(is_word) && line[at + name.len()..].starts_with(is_word);
        !runs_in && !runs_on
    })
}
