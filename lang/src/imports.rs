//! The packages that a file imports as it loads. One inside a block may be optional, and is left out.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::pattern;

/// `yaml` for `from yaml.loader import Loader`.
pub fn of_python(source: &str) -> BTreeSet<&str> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:from|import) +(\w+)"));
    names(&IMPORT, source)
}

/// `@babel/core` for `require("@babel/core/lib")`.
pub fn of_javascript(source: &str) -> BTreeSet<&str> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^(?:import|export|const|let|var|\})(?:.*(?:from|require\())? *['"]((?:@[\w.-]+/)?[\w.-]+)['"/]"#,
        )
    });
    names(&IMPORT, source)
}

/// The paths of the packages.
pub fn of_go(source: &str) -> BTreeSet<&str> {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^(?:import)?[ \t]+(?:[\w.]+ +)?"([\w./-]+)"\s*(?://|$)"#));
    names(&IMPORT, source)
}

/// Whether the line does nothing but import, in any of the languages.
pub fn is_an_import(line: &str) -> bool {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:import|from|use|package) ",
            r#"|^(?:(?:const|let|var) [^=]+= require\(|\} from )["'][^"']+["']\)?(?:\.\w+)?;?$"#,
            r#"|^(?:\w+ )?"[\w./-]+"$"#,
        ))
    });
    IMPORT.is_match(line.trim())
}

fn names<'s>(import: &Regex, source: &'s str) -> BTreeSet<&'s str> {
    let imports = import.captures_iter(source).map(|it| it.extract());
    imports.map(|(_, [name])| name).collect()
}
