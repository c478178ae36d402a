//! A declared symbol: whether it stands in a line that the change adds.

use globset::Glob;
use shipmoor_core::change::Change;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Result, files, lines, masked};

use super::evidence::{Evidence, Outcome};

pub(super) fn check(
    change: &Change,
    name: &str,
    glob: Option<&str>,
    absent: bool,
) -> Result<Evidence> {
    let matcher = glob
        .and_then(|glob| Glob::new(glob).ok())
        .map(|glob| glob.compile_matcher());
    let is_wanted = |path: &str| match glob {
        Some(glob) => {
            files::is_within(path, glob.trim_end_matches('/'))
                || matcher
                    .as_ref()
                    .is_some_and(|matcher| matcher.is_match(path))
        }
        // An acceptance file names the symbol itself.
        None => !path.starts_with(".shipmoor/"),
    };
    let mut place = None;
    for file in change.files.iter().filter(|file| is_wanted(&file.path)) {
        let (old, new) = (
            change.old_content(file)?.text().unwrap_or_default(),
            change.new_content(file)?.text().unwrap_or_default(),
        );
        let declares_it = |line: &str| file.path.ends_with("ml") && line.contains("symbol:");
        if let Some((number, _)) = lines::added(&old, &new)
            .into_iter()
            .find(|(_, line)| holds(line, name) && !declares_it(line))
        {
            place = Some(masked!("{}:{}", Masked::identifier(&file.path), number));
            break;
        }
    }
    let name = masked!("`{}`", mask(name));
    let nowhere = masked!(
        "{} is in no added line{}",
        name,
        glob.map(|glob| masked!(" of {}", Masked::identifier(glob)))
            .unwrap_or_default()
    );
    Ok(match (place, absent) {
        (Some(place), false) => {
            Evidence::new(Outcome::Holds, masked!("{} is added at {}", name, place))
        }
        (None, true) => Evidence::new(Outcome::Holds, nowhere),
        (None, false) => {
            Evidence::new(Outcome::Fails, nowhere).then("Add the code that the criterion names.")
        }
        (Some(place), true) => Evidence::new(
            Outcome::Fails,
            masked!("{} must be absent, and is added at {}", name, place),
        )
        .then("Take it out."),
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
