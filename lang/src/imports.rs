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

/// Whether this line of the file at `path` does nothing but import.
pub fn is_an_import(path: &str, line: &str) -> bool {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:import|from|use|package) ",
            r#"|^(?:(?:const|let|var) [^=]+= require\(|\} from )["'][^"']+["']\)?(?:\.\w+)?;?$"#,
        ))
    });
    static IN_GO_BLOCK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?:\w+ )?"[\w./-]+"$"#));
    let line = line.trim();
    let may_be_in_a_block = path.ends_with(".go") && !line.starts_with("return ");
    IMPORT.is_match(line) || (may_be_in_a_block && IN_GO_BLOCK.is_match(line))
}

fn names<'s>(import: &Regex, source: &'s str) -> BTreeSet<&'s str> {
    let imports = import.captures_iter(source).map(|it| it.extract());
    imports.map(|(_, [name])| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_also_holds_a_value_is_no_import() {
        for (path, line, expected) in [
            ("a.js", "const { a } = require('../a');", true),
            ("a.go", "\tm \"corp.test/money\"", true),
            ("a.js", "assert.equal(require('../a').half(3), 1);", false),
            ("a.go", "\treturn \"EUR\"", false),
            ("a.py", "    \"EUR\"", false),
        ] {
            assert_eq!(is_an_import(path, line), expected, "{line}");
        }
    }
}
