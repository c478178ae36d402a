//! A new option of a command line that is parsed, and then ignored.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::identifiers::{capitalised, has_word};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::looks_like_a_test;

use crate::diff::sources::{Revision, Sources};
use crate::evidence::Shortfall;
use crate::intent::Criterion;

pub(super) fn find(criterion: &Criterion, sources: &Sources) -> Option<Shortfall> {
    static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\B--[a-z][\w-]*"));
    static MAY_DO_NOTHING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\b(ignore|no.?op|compat|deprecate|accept|reserve|for now)"));
    if MAY_DO_NOTHING.is_match(&criterion.text) {
        return None;
    }
    let is_new = |option: &&str| {
        let mut texts = sources.changed.iter().map(|file| sources.texts(file));
        texts.any(|[old, new]| declaration(&new, option).is_some() && !has_word(&old, option))
    };
    let is_unread = |option: &&str| {
        let paths = sources.paths(Revision::Head).iter();
        let product = paths.filter(|it| FileKind::of(it).is_none() && !looks_like_a_test(it));
        let mut texts = product.filter_map(|path| sources.text(Revision::Head, path));
        !texts.any(|code| may_read(&code, option))
    };
    let options = OPTION.find_iter(&criterion.text).map(|it| it.as_str());
    let option = options.filter(is_new).find(is_unread)?;
    Some(Shortfall::UnreadOption(option.to_owned()))
}

/// The line of argparse or commander that only stores the option's value, under its own name.
fn declaration<'c>(code: &'c str, option: &str) -> Option<&'c str> {
    static STORES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"^\s*(?:[\w.]+\.add_argument\((?:["']-\w["'], *)?["']--[\w-]+["']"#,
            r#"(?:, *(?:action=["']store_(?:true|false)["']|type=(?:int|float|str)|default=[^,]+|help=["'].*["']))*"#,
            r#"|\w*\.option\(["'][^"']*["'](?:, *["'][^"']*["'])*)\);?\s*$"#,
        ))
    });
    let mut lines = code.lines();
    lines.find(|line| has_word(line, option) && STORES.is_match(line))
}

fn may_read(code: &str, option: &str) -> bool {
    static READS_THEM_ALL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"\b(?:vars|getattr)\(|__dict__|namespace=|\.\.\.\w*(?i:opt)|\(\w+\.opts\(\)|Object\.\w+\(",
        )
    });
    let declared = declaration(code, option);
    let mut others = code.lines().filter(|line| Some(*line) != declared);
    let parts = Vec::from_iter(
        option
            .trim_start_matches("--no-")
            .split('-')
            .filter(|it| !it.is_empty()),
    );
    let in_camel_case = |(index, part): (usize, &&str)| match index {
        0 => (*part).to_owned(),
        _ => capitalised(part),
    };
    let names = [
        option.trim_start_matches('-').replace('-', "_"),
        parts.iter().enumerate().map(in_camel_case).collect(),
        option.to_owned(),
    ];
    others
        .any(|line| names.iter().any(|name| has_word(line, name)) || READS_THEM_ALL.is_match(line))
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
            assert_eq!(declaration(line, "--dry-run").is_some(), expected, "{line}");
        }
    }

    #[test]
    fn an_option_is_read_by_any_spelling_or_with_all_the_others() {
        let declared = "p.add_argument('--dry-run')\n";
        assert!(!may_read(declared, "--dry-run"));
        for code in ["args.dry_run", "const { dryRun } = o", "run(**vars(args))"] {
            assert!(
                may_read(&format!("{declared}{code}"), "--dry-run"),
                "{code}"
            );
        }
    }
}
