//! A new option or setting whose value is stored, and then never read.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::{FileKind, is_shipped_code};
use shipmoor_lang::identifiers::{capitalised, has_word, is_one_of, places_of};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::looks_like_a_test;

use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::evidence::Shortfall;
use crate::intent::{Criterion, wiring};

/// So many lines on each side of a setting hold those that are stored like it.
const NEIGHBOURING_LINES: usize = 3;

pub(super) fn find(criterion: &Criterion, sources: &Sources) -> Option<Shortfall> {
    let settings = wiring::settings_with_an_effect(&criterion.text);
    let unread = settings.into_iter().find(|setting| {
        let mut changed = sources.changed.iter().filter(|it| is_product(&it.path));
        changed.any(|file| is_only_stored(sources, file, setting, &criterion.text))
    });
    unread.map(Shortfall::UnreadSetting)
}

fn is_product(path: &str) -> bool {
    FileKind::of(path).is_none() && !looks_like_a_test(path)
}

fn is_only_stored(sources: &Sources, file: &ChangedFile, setting: &str, task: &str) -> bool {
    let [old, new] = sources.texts(file).map(|it| product_code(&file.path, &it));
    let names = spellings(setting);
    if !is_shipped_code(&file.path) || has_word(&old, setting) {
        return false;
    }
    if has_an_empty_arm(&new, setting) {
        return !task.contains("default");
    }
    let is_read = |names: &[String]| {
        any_product_code(sources, |code| names.iter().any(|name| reads(code, name)))
    };
    if let Some(line) = new.lines().find(|it| declares_an_option(it, setting)) {
        let is_used = |code: &str| {
            let others = code.replace(line, "");
            has_word(&others, setting) || READS_ALL_OPTIONS.is_match(&others)
        };
        return !is_read(&names) && !any_product_code(sources, is_used);
    }
    // A framework, a serialiser or a library may read all the settings of a group without naming
    // any. Then the product does not name the older ones either.
    let mut older = stored_beside(&new, &names);
    older.retain(|name| has_word(&old, name));
    !older.is_empty()
        && !is_read(&names)
        && older.into_iter().all(|name| is_read(&[name.to_owned()]))
}

fn any_product_code(sources: &Sources, has_it: impl Fn(&str) -> bool) -> bool {
    let paths = sources.paths(Revision::Head).iter();
    paths.filter(|path| is_product(path)).any(|path| {
        let text = sources.text(Revision::Head, path).unwrap_or_default();
        // Most files are ruled out before they are parsed.
        has_it(&text) && has_it(&product_code(path, &sources.code(path)))
    })
}

/// `dry_run`, `DRY_RUN`, `dryRun` and `DryRun`, for `--dry-run` or any of those.
fn spellings(setting: &str) -> Vec<String> {
    static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z\d]+|[A-Z\d]+"));
    let parts = PART.find_iter(setting.trim_start_matches("--no-"));
    let parts = Vec::from_iter(parts.map(|it| it.as_str().to_lowercase()));
    let Some((first, rest)) = parts.split_first() else {
        return Vec::new();
    };
    let rest: String = rest.iter().map(|it| capitalised(it)).collect();
    vec![
        setting.trim_start_matches('-').replace('-', "_"),
        parts.join("_"),
        parts.join("_").to_uppercase(),
        format!("{first}{rest}"),
        format!("{}{rest}", capitalised(first)),
    ]
}

fn has_an_empty_arm(code: &str, option: &str) -> bool {
    let arms = ["{}", "()"].map(|nothing| format!("\"{option}\" => {nothing}"));
    let is_named_once = code.matches(&format!("\"{option}\"")).count() == 1;
    is_named_once && arms.iter().any(|arm| code.contains(arm))
}

/// Whether it is a line of argparse or commander that only stores the value, under its own name.
fn declares_an_option(line: &str, option: &str) -> bool {
    static STORES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^\s*(?:[\w.]+\.add_argument\((?:["']-\w["'], *)?["']--[\w-]+["']"#,
            r#"(?:, *(?:action=["']store_(?:true|false)["']|type=(?:int|float|str)|default=[^,]+|help=["'].*["']))*"#,
            r#"|\w*\.option\(["'][^"']*["'](?:, *["'][^"']*["'])*)\);?\s*$"#,
        ))
    });
    has_word(line, option) && STORES.is_match(line)
}

static READS_ALL_OPTIONS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:vars|getattr)\(|__dict__|namespace=|\.\.\.\w*(?i:opt)|\(\w+\.opts\(\)|Object\.\w+\(",
    )
});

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
fn stored_beside<'c>(code: &'c str, names: &[String]) -> BTreeSet<&'c str> {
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
fn reads(code: &str, name: &str) -> bool {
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
    fn only_an_option_that_stores_its_value_needs_a_reader() {
        for (line, expected) in [
            (
                "p.add_argument('-d', '--dry-run', action='store_true', help='a, b')",
                true,
            ),
            ("  .option('-d, --dry-run', 'change nothing')", true),
            ("p.add_argument('--dry-run', dest='pretend')", false),
            ("p.add_argument('--dry-run', action=Pretend)", false),
            ("  .option('--dry-run', 'change nothing', pretend)", false),
        ] {
            assert_eq!(declares_an_option(line, "--dry-run"), expected, "{line}");
        }
    }

    #[test]
    fn a_setting_is_known_by_each_spelling() {
        for setting in ["--dry-run", "--no-dry-run", "DRY_RUN", "dryRun"] {
            let names = spellings(setting);
            for name in ["dry_run", "DRY_RUN", "dryRun", "DryRun"] {
                assert!(names.contains(&name.to_owned()), "{setting}: {name}");
            }
        }
    }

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
}
