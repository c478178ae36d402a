//! Upkeep that is known by its files: a script, a strict setting, an export, one file to rework.

use shipmoor_lang::files::FileKind;
use shipmoor_lang::paths::file_name;
use shipmoor_lang::patterns;

use super::clauses::headline;
use super::phrases::pattern;

pattern!(
    EDITS_A_FILE,
    r"(?ix)^(split|refactor|simplify|add\ (\w+\ )?(type\ hints|type\ annotations|docstrings|jsdoc)\ (to|in))
        \ `?(?<file>[\w/.-]+\.\w{1,4})`?(\ into\ .*|\.)?$"
);
pattern!(
    EXPORTS,
    r"(?i)^(re-?)?export \S+ (from|in|at) (the )?`?(package|top.level|root|__init__|index)"
);
pattern!(
    TURNS_ON_STRICT,
    r"(?i)^(turn on|enable|use|set) (\S+ ){0,2}`?strict\w*`?( mode)?( in \S+)?( and fix the (\w+ )?errors)?\.?$"
);

/// Whether the change edits only files that build or start the project, and the task is about those.
pub(super) fn is_about_project_files<'p>(text: &str, paths: impl Iterator<Item = &'p str>) -> bool {
    const FILES: [(&str, &str); 4] = [
        ("Makefile", r"(?i)\bmakefile\b|\bmake (\S+ )?target\b"),
        (
            "Dockerfile",
            r"(?i)\bdocker(file| image)\b|^run the container\b",
        ),
        (".env.", r"\.env\.(example|sample)\b"),
        (
            "package.json",
            r"(?i)^add an? (\S+ ){1,2}script(\.?$| (to|in) package\.json)",
        ),
    ];
    let line = headline(text);
    let is_meant = |path: &str| {
        let mut files = FILES
            .iter()
            .filter(|(start, _)| file_name(path).starts_with(start));
        files.any(|(_, words)| patterns::pattern(words).is_match(&line))
    };
    let mut others = paths
        .filter(|it| FileKind::of(it) != Some(FileKind::Prose))
        .peekable();
    others.peek().is_some() && others.all(is_meant) && !line.contains(" and ")
}

pub(super) fn turns_on_strict_mode(text: &str) -> bool {
    TURNS_ON_STRICT.is_match(&headline(text))
}

/// Whether all that it asks for is that a name can be imported.
pub(crate) fn only_exports(text: &str) -> bool {
    EXPORTS.is_match(&headline(text))
}

pub(crate) fn file_to_edit(text: &str) -> Option<String> {
    Some(EDITS_A_FILE.captures(&headline(text))?["file"].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_about_a_project_file_is_met_only_there() {
        let fits = |task, paths: &[&str]| is_about_project_files(task, paths.iter().copied());
        assert!(fits("Add a lint script", &["package.json", "README.md"]));
        assert!(!fits("Add a lint script", &["package.json", "src/cart.js"]));
        assert!(!fits("Add a lint script", &["README.md"]));
        assert!(!fits("Add refunds", &["Makefile"]));
        assert!(!fits(
            "Add PORT to .env.example and read it",
            &[".env.example"]
        ));
    }
}
