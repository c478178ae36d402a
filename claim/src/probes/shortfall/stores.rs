//! Tells a line that stores a setting from one that reads it. The forms are alike in every language.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::identifiers::{is_one_of, places_of};
use shipmoor_lang::patterns::pattern;

/// So many lines on each side of a setting hold those that are stored like it.
const NEIGHBOURING_LINES: usize = 3;

/// The fields and keys that a line declares or gives a value.
fn stored_names(line: &str) -> impl Iterator<Item = &str> {
    static STORED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:^\s*(?:pub |readonly )?|[{,] *)["']?(\w+)["']?\??: "#,
            r"|^\s*(?:self|this)\.(\w+) = ",
            r"|^\t(\w+) +[\w.*\[\]]+(?: +`.*`)?$",
        ))
    });
    let stored = STORED.captures_iter(line);
    stored.filter_map(|it| Some(it.iter().skip(1).flatten().next()?.as_str()))
}

/// What is stored at the same depth as one of `names`, and close to it.
pub(super) fn stored_beside<'c>(code: &'c str, names: &[String]) -> BTreeSet<&'c str> {
    /// The settings go to a function, or into another package's type, which may read any of them.
    static HANDS_OVER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\w\.[A-Z]\w*\{|\w\((?:.*, *)?\{"));
    let lines = Vec::from_iter(code.lines());
    let stores_it = |line: &&str| stored_names(line).any(|it| names.iter().any(|name| name == it));
    let Some(at) = lines.iter().position(stores_it) else {
        return BTreeSet::new();
    };
    let depth = |line: &str| line.len() - line.trim_start().len();
    let heading = lines[..at]
        .iter()
        .rfind(|line| !line.is_empty() && depth(line) < depth(lines[at]));
    if heading
        .into_iter()
        .chain([&lines[at]])
        .any(|it| HANDS_OVER.is_match(it))
    {
        return BTreeSet::new();
    }
    let near = lines.iter().take(at + 1 + NEIGHBOURING_LINES);
    near.skip(at.saturating_sub(NEIGHBOURING_LINES))
        .filter(|line| depth(line) == depth(lines[at]))
        .flat_map(|line| stored_names(line))
        .collect()
}

/// Whether `code` has `name` anywhere but where it is declared, parsed or given a value.
pub(super) fn reads(code: &str, name: &str) -> bool {
    static STORES_AFTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^(?:["']?\??: | :?= |" =>|":\s*$|(?:,\w+)?"`| +[\w.*\[\]]+ *(?:`|$))"#)
    });
    static STORES_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:^\s*(?:(?:pub|let|mut|readonly) )*|[{,] *|case |json:|yaml:|toml:)["']?$"#,
            r"|(?:^|=>)\s*(?:\w+\.)*$",
        ))
    });
    /// As in `Args { file, quiet }`, which Rust and Go have only where they build a value.
    static IN_A_NEW_VALUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:Ok\(|^\s*)[A-Z]\w* \{ [^{}]*\}\)?$"));
    /// `{ quiet: silent }` may take an object apart, where `quiet: bool` declares a field.
    static MAY_BIND: LazyLock<Regex> = LazyLock::new(|| pattern(r"^: ([a-z]\w*) *(?:[,}=]|$)"));
    const TYPES_AND_VALUES: &str = "bool boolean number string str int float usize u8 u16 u32 u64 \
        i32 i64 f32 f64 char true false null";
    let may_bind = |after: &str| {
        let word = MAY_BIND.captures(after);
        word.is_some_and(|it| !is_one_of(&it[1], TYPES_AND_VALUES))
    };
    let mut lines = code.lines().filter(|line| line.contains(name));
    lines.any(|line| {
        places_of(line, name).any(|at| {
            let (before, after) = (&line[..at], &line[at + name.len()..]);
            let is_stored = STORES_BEFORE.is_match(before)
                && (STORES_AFTER.is_match(after) || IN_A_NEW_VALUE.is_match(line))
                && !may_bind(after);
            !is_stored && !before.ends_with('-')
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_is_told_from_a_store() {
        for line in [
            "    pub quiet: bool,",
            "    let mut quiet = false;",
            "    \"--quiet\" => quiet = true,",
            "    \"quiet\" => cfg.quiet = value.parse()?,",
            "    Ok(Args { file, quiet })",
            "DEFAULTS = {\"limit\": 3, \"quiet\": False}",
            "\tquiet bool `json:\"quiet\"`",
            "usage: shop [--quiet]",
        ] {
            assert!(!reads(line, "quiet"), "{line}");
        }
        for line in [
            "if args.quiet {",
            "const { quiet } = options",
            "const { quiet: silent } = options",
            "share = total // args.quiet",
            "    quiet,",
            "run(quiet=cfg.other)",
            "    if quiet: return",
            "if config[\"quiet\"]:",
            "    Ok(Printer { silent: args.quiet })",
        ] {
            assert!(reads(line, "quiet"), "{line}");
        }
    }

    #[test]
    fn settings_that_go_to_another_package_have_no_neighbours() {
        let beside = |code| Vec::from_iter(stored_beside(code, &["Wait".to_owned()]));
        assert_eq!(
            beside("a := Config{\n\tAddr: a,\n\tWait: 5,\n}"),
            ["Addr", "Wait"]
        );
        assert_eq!(
            beside("a := http.Server{\n\tAddr: a,\n\tWait: 5,\n}"),
            [""; 0]
        );
    }
}
