//! A new option or setting whose value is stored, and then never read.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::{FileKind, is_shipped_code};
use shipmoor_lang::identifiers::{capitalised, has_word};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::looks_like_a_test;

use super::stores::{reads, stored_beside};
use crate::diff::sources::{ChangedFile, Revision, Sources};
use crate::evidence::Shortfall;
use crate::intent::{Criterion, wiring};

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
}
