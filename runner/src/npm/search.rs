//! Where the settings of jest, Vitest or mocha make it look for tests. They may be a program, so
//! only paths that are written out are read.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files;
use shipmoor_lang::patterns::pattern;

/// Whether `settings` keep the runner out of `folder`, which is relative to their own.
pub(crate) fn leaves_out(settings: &str, folder: &str) -> bool {
    static SEARCHED: LazyLock<Regex> =
        LazyLock::new(|| setting("roots|rootDir|testMatch|include|spec|projects"));
    static IGNORED: LazyLock<Regex> =
        LazyLock::new(|| setting("testPathIgnorePatterns|modulePathIgnorePatterns|exclude|ignore"));
    let overlaps = |path: &str| files::is_within(folder, path) || files::is_within(path, folder);
    let mut searched = paths(&SEARCHED, settings).peekable();
    let looks_elsewhere = searched.peek().is_some() && !searched.any(overlaps);
    let holds_it = |path: &str| !path.is_empty() && files::is_within(folder, path);
    looks_elsewhere || paths(&IGNORED, settings).any(holds_it)
}

/// One of `keys` with a list or a string.
fn setting(keys: &str) -> Regex {
    pattern(&format!(
        r#"\b(?:{keys})["']?\s*:\s*(\[[^\]]*\]|["'][^"'\n]*["'])"#
    ))
}

/// The paths that a setting gives, each up to its first wildcard.
fn paths<'s>(setting: &Regex, settings: &'s str) -> impl Iterator<Item = &'s str> {
    let values = setting.captures_iter(settings).map(|it| it.extract());
    let strings = values.flat_map(|(_, [value])| value.split(['"', '\'']).skip(1).step_by(2));
    strings.map(|string| {
        let path = string.trim_start_matches("<rootDir>");
        let path = path.split(['*', '{', '(', '?']).next().unwrap_or(path);
        path.trim_matches(['.', '/'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_left_out_if_others_are_named_or_it_is_ignored() {
        for (settings, expected) in [
            ("roots: ['<rootDir>/server']", true),
            (r#"{"jest": {"rootDir": "src"}}"#, true),
            ("test: { include: ['test/**/*.test.ts'] }", true),
            (
                "testPathIgnorePatterns: ['/node_modules/', '<rootDir>/web/']",
                true,
            ),
            ("exclude: [...defaults, 'web/client/**']", true),
            ("roots: ['<rootDir>/server', '<rootDir>/web']", false),
            ("roots: ['<rootDir>']", false),
            ("testMatch: ['**/*.test.js']", false),
            (
                "projects: ['web/*'], coverage: { include: ['src/**'] }",
                false,
            ),
            ("exclude: ['**/node_modules/**', 'web/client/e2e']", false),
            ("verbose: true", false),
        ] {
            assert_eq!(leaves_out(settings, "web/client"), expected, "{settings}");
        }
    }
}
