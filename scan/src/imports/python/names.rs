//! From a distribution's name to the names that it is imported by. Distributions come in canonical form.

const IMPORT_NAMES: &str = include_str!("import_names.txt");
const BROUGHT_ALONG: &str = include_str!("brought_along.txt");

fn rows(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().skip(1).filter_map(|row| row.split_once(' '))
}

fn lists(table: &str, distribution: &str, import: &str) -> bool {
    rows(table).any(|(name, imports)| {
        name == distribution && imports.split(' ').any(|name| name == import)
    })
}

/// `python_dateutil` gives `dateutil`, `google_cloud_storage` gives `google`, `pyyaml` gives `yaml`.
pub(super) fn provides(distribution: &str, import: &str) -> bool {
    let import = import.to_lowercase();
    let (joined, wanted) = (distribution.replace('_', ""), import.replace('_', ""));
    let is_decoration = |text: &str| {
        matches!(
            text.trim_end_matches(|c: char| c.is_ascii_digit()),
            "" | "py" | "python" | "django" | "binary"
        )
    };
    format!("_{distribution}_").contains(&format!("_{import}_"))
        || joined
            .split_once(&wanted)
            .is_some_and(|(before, after)| is_decoration(before) && is_decoration(after))
        || differ_only_at_the_start(distribution, &import)
        || lists(IMPORT_NAMES, distribution, &import)
}

/// As `drf_flex_fields` and `rest_flex_fields` do. One shared word would say too little.
fn differ_only_at_the_start(distribution: &str, import: &str) -> bool {
    let [ours, theirs] = [distribution, import].map(|name| Some(name.split_once('_')?.1));
    ours == theirs && ours.is_some_and(|rest| rest.contains('_'))
}

/// Not known to provide it, but too close to call it a phantom: a part of its name, or its name
/// with letters left out.
pub(super) fn may_bring(distribution: &str, import: &str) -> bool {
    const SHORTEST_ABBREVIATION: usize = 7;
    let import = import.to_lowercase().replace('_', "");
    let joined = distribution.replace('_', "");
    let mut letters = joined.chars();
    let is_abbreviation = import.len() >= SHORTEST_ABBREVIATION
        && import
            .chars()
            .all(|wanted| letters.any(|letter| letter == wanted));
    import.len() > 2 && joined.contains(&import) || is_abbreviation
}

/// Whether the distribution is known to install another that is imported by this name, itself or
/// through a third.
pub(super) fn brings(distribution: &str, import: &str) -> bool {
    let brought = rows(BROUGHT_ALONG).filter(|(name, _)| *name == distribution);
    let mut brought = brought.flat_map(|(_, imports)| imports.split(' '));
    brought.any(|other| other == import.to_lowercase() || brings(other, import))
}

/// The names that `import` could be installed under.
pub(super) fn distributions_of(import: &str) -> Vec<String> {
    let import = import.to_lowercase();
    let known =
        rows(IMPORT_NAMES).filter(|(_, imports)| imports.split(' ').any(|name| name == import));
    let guessed = ["", "py", "python_"].map(|prefix| format!("{prefix}{import}"));
    known
        .map(|(name, _)| name.to_owned())
        .chain(guessed)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_distribution_brings_itself() {
        assert!(rows(BROUGHT_ALONG).all(|(name, _)| !brings(name, name)));
    }

    #[test]
    fn only_a_long_name_may_differ_in_its_first_word() {
        assert!(provides("drf_flex_fields", "rest_flex_fields"));
        assert!(!provides("flask_login", "django_login"));
    }
}
