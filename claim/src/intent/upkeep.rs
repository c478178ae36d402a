//! What a task of upkeep demands of the diff: new tests, the old ones kept, every use of something
//! gone, or an edit of one file.

use shipmoor_lang::files::FileKind;
use shipmoor_lang::paths::file_name;
use shipmoor_lang::patterns;

use super::clauses::headline;
use super::phrases::pattern;
use super::{Intent, code_names};

pattern!(
    ADDS_TESTS,
    r"(?ix)^(add|write|create)\ (?<one>an?\ )?([\w-]+\ ){0,2}tests?(\ cases?)? (\.?$|\ (for|of|that\ (cover|exercise|test)s?|(?<that>that)|covering|to\ cover)\b)
      | ^(increase|improve|raise|bring|get)\ (\S+\ ){0,3}coverage\b | ^cover\ "
);
pattern!(
    TESTED,
    r"(?ix)\b((tests?|coverage)\ (for|of)|covering|^cover)\ (the\ )?(?<first>\w+)\.?$
      | \b(?<second>\w+)\ (function|method|class|module)\b"
);
// What follows sets the scene, often with a mock.
pattern!(CIRCUMSTANCE, r"(?i) (when|if|with|where) .*");
pattern!(
    DROPS_SOME,
    r"(?i)\b(by|and) (remove|removing|delete|deleting|drop|dropping|merge|merging|skip|skipping) (\S+ ){0,2}(tests|ones|duplicates)\b"
);
pattern!(
    SETS_UP_COVERAGE,
    r"(?i)coverage (threshold|report|config|badge|limit|gate|requirement|setting|upload)"
);
pattern!(
    NAMES_PROSE,
    r"(?i)\b(comments?|docs?|docstrings?|documentation|readme)\b"
);
pattern!(
    RESOLVES_CONFLICTS,
    r"(?i)^(fix|resolve) (the |this |all )*merge conflict"
);
pattern!(
    REWORKS_TESTS,
    r"(?ix)^(migrate|convert|port|move|switch)\b .* \bto\ (pytest|vitest|jest|node:test|junit\ ?\d|testify)\b
      | ^speed\ up\ the\ (\w+\ )?test | ^make\ the\ (\w+\ )?test(s|\ suite)\ (run\ )?faster"
);
pattern!(
    REMOVES_PRINTS,
    r"(?ix)^( (remove|delete|drop|get\ rid\ of|clean\ up)\ ((?<all>all|every)\ |of\ |the\ |stray\ |leftover\ |(?<debug>debug(ging)?)\ )*
            `?(prints?|println!?|console\.logs?)(\(\))?`?(\ (statement|call)s?)?
          | replace\ ((?<each>all|every)\ |the\ )*`?(prints?|console\.logs?)(\(\))?`?(\ (statement|call)s?)?\ with\ (\w+\ ){0,2}(logging|logger)(\ \w+)? )
        (\ (in|from)\ (the\ )?\S+)? \.?$"
);
pattern!(
    REPLACES_ALL,
    r"(?ix)^( (replace|remove)\ (all|every)\ (remaining\ |the\ )*(use|usage|call|occurrence|reference)s?\ (of|to)\ `?(?<used>[\w.]*\w)\S*(\ with\ `?(?<substitute>\w+).*|\.?)
          | rename\ `?(?<old>\w+)\S*\ to\ `?(?<new>\w+)\S*\ (everywhere|throughout|across)\b.* )$"
);
pattern!(
    EDITS_A_FILE,
    r"(?ix)^(split|refactor|simplify|add\ (\w+\ )?(type\ hints|type\ annotations|docstrings|jsdoc)\ (to|in))
        \ `?(?<file>[\w/.-]+\.\w{1,4})`?(\ into\ .*|\.)?$"
);
pattern!(
    FIXES_A_TYPO,
    r#"(?ix)^(fix|correct)\ (a\ |the\ )?(typo|spelling|misspelling)s?\b
        (:?\ (["'`](?<quoted>\w{4,})["'`] | (?<bare>\w{4,})\ (->|→)))?"#
);
pattern!(
    EXPORTS,
    r"(?i)^(re-?)?export \S+ (from|in|at) (the )?`?(package|top.level|root|__init__|index)"
);
pattern!(
    TURNS_ON_STRICT,
    r"(?i)^(turn on|enable|use|set) (\S+ ){0,2}`?strict\w*`?( mode)?( in \S+)?( and fix the (\w+ )?errors)?\.?$"
);

/// Code of which the product is to have no more.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unwanted {
    Prints,
    /// A misspelling, or the marker of a conflict.
    Text(String),
    /// A line with the name that replaces it may keep this one as an alias.
    Name {
        name: String,
        replacement: Option<String>,
        is_renamed: bool,
    },
}

impl Intent {
    pub(crate) fn is_to_add_tests(&self) -> bool {
        self.is_only(asks_for_new_tests)
    }

    /// Whether the tests are to take another form, and check what they did.
    pub(crate) fn is_to_rework_tests(&self) -> bool {
        self.is_only(|text| REWORKS_TESTS.is_match(&headline(text)) && !DROPS_SOME.is_match(text))
    }

    /// Whether the product is meant to print less.
    pub(crate) fn is_to_remove_prints(&self) -> bool {
        self.is_only(removes_prints)
    }

    /// One that users may meet, and not only one in prose.
    pub(crate) fn is_to_fix_a_typo(&self) -> bool {
        self.is_only(|text| FIXES_A_TYPO.is_match(&headline(text)) && !NAMES_PROSE.is_match(text))
    }

    /// Whether all that is asked for is that a name can be imported.
    pub(crate) fn is_to_export_a_name(&self) -> bool {
        self.is_only(|text| EXPORTS.is_match(&headline(text)))
    }

    fn is_only(&self, fits: impl Fn(&str) -> bool) -> bool {
        matches!(&self.criteria[..], [only] if fits(&only.text))
    }
}

fn asks_for_new_tests(text: &str) -> bool {
    ADDS_TESTS.is_match(&headline(text)) && !SETS_UP_COVERAGE.is_match(text)
}

/// Whether it asks for tests of one thing, and not of all that some code does.
pub(crate) fn asks_for_a_certain_test(text: &str) -> bool {
    let line = headline(text);
    let found = ADDS_TESTS.captures(&line);
    found.is_some_and(|it| it.name("one").or(it.name("that")).is_some())
}

/// What may be the function, class or file that it asks to test.
pub(crate) fn tested_names(text: &str) -> Vec<String> {
    let line = headline(text);
    let line = CIRCUMSTANCE.replace(&line, "");
    let found = TESTED.captures_iter(&line);
    let plain =
        found.filter_map(|it| Some(it.name("first").or(it.name("second"))?.as_str().to_owned()));
    code_names::all(&line).into_iter().chain(plain).collect()
}

pub(super) fn removes_prints(text: &str) -> bool {
    REMOVES_PRINTS.is_match(&headline(text))
}

pub(crate) fn replaces_prints(text: &str) -> bool {
    removes_prints(text) && headline(text).contains(" with ")
}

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

/// What the task wants gone from the whole product.
pub(crate) fn unwanted(text: &str) -> Option<Unwanted> {
    let line = headline(text);
    if RESOLVES_CONFLICTS.is_match(&line) {
        return Some(Unwanted::Text("<".repeat(7)));
    }
    if line.contains(" in ") || line.contains(" from ") {
        return None;
    }
    if let Some(found) = REMOVES_PRINTS.captures(&line) {
        let has = |part| found.name(part).is_some();
        return ((has("all") || has("each")) && !has("debug")).then_some(Unwanted::Prints);
    }
    if let Some(found) = FIXES_A_TYPO
        .captures(&line)
        .filter(|_| line.contains("everywhere"))
    {
        let wrong = found.name("quoted").or(found.name("bare"))?;
        return Some(Unwanted::Text(wrong.as_str().to_owned()));
    }
    let found = REPLACES_ALL.captures(&line)?;
    let either = |one, other| Some(found.name(one).or(found.name(other))?.as_str().to_owned());
    Some(Unwanted::Name {
        name: either("used", "old")?,
        replacement: either("substitute", "new"),
        is_renamed: found.name("old").is_some(),
    })
}

pub(crate) fn file_to_edit(text: &str) -> Option<String> {
    Some(EDITS_A_FILE.captures(&headline(text))?["file"].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_tests_are_told_from_the_means_to_run_them() {
        for (task, expected) in [
            ("test: add unit tests for the parser", true),
            ("Increase test coverage of stock.py", true),
            ("Add a regression test", true),
            ("Add tests to CI", false),
            ("Add a test helper", false),
            ("Raise the coverage threshold to 85%", false),
        ] {
            assert_eq!(asks_for_new_tests(task), expected, "{task}");
        }
        assert_eq!(
            tested_names("Add tests for pay when send_mail fails"),
            ["pay"]
        );
        assert_eq!(tested_names("Write tests for the parser"), ["parser"]);
        assert_eq!(
            tested_names("Add tests for empty input to `split`"),
            ["split"]
        );
    }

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

    #[test]
    fn only_a_task_that_says_so_wants_every_use_gone() {
        let renamed = Unwanted::Name {
            name: "total".to_owned(),
            replacement: Some("price".to_owned()),
            is_renamed: true,
        };
        for (task, expected) in [
            ("Rename total to price everywhere", Some(renamed)),
            ("Rename total to price", None),
            ("Remove all print statements", Some(Unwanted::Prints)),
            ("Remove all debug prints", None),
            ("Fix spelling errors everywhere", None),
            (
                "Fix the typo 'shiipped' everywhere",
                Some(Unwanted::Text("shiipped".to_owned())),
            ),
            ("Remove all print calls from cart.py", None),
        ] {
            assert_eq!(unwanted(task), expected, "{task}");
        }
    }
}
