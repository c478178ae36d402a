//! Whether an intent claims new behaviour. A wrong "no" lets a change through untested, so it is
//! said narrowly.

use std::str::FromStr;

use shipmoor_classifier::TaskKind;
use shipmoor_core::change::Change;
use shipmoor_core::git::FileChange;
use shipmoor_lang::files::{FileKind, is_source_code};
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Outline;
use shipmoor_runner::looks_like_a_test;

use super::clauses::classified;
use super::phrases::pattern;
use super::{code_names, requests, unwanted, upkeep};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Feature,
    Fix,
    Docs,
    Refactor,
    Test,
    Chore,
    Style,
    Build,
    Ci,
    Deps,
}

pattern!(
    PREFIX,
    r"(?i)^(docs|refactor|test|chore|style|build|ci)(\([^()]*\))?:"
);

/// The gitmoji that stand for those prefixes.
const GITMOJI: [(char, Kind); 8] = [
    ('📝', Kind::Docs),
    ('♻', Kind::Refactor),
    ('🚚', Kind::Refactor),
    ('✅', Kind::Test),
    ('🔖', Kind::Chore),
    ('🎨', Kind::Style),
    ('👷', Kind::Ci),
    ('💚', Kind::Ci),
];

pattern!(DOCUMENT_PREFIX, r"(?i)^(doc|readme)(\([^()]*\))?:");

pattern!(DEPENDENCY_PREFIX, r"(?i)^(deps(\([^()]*\))?:|[⬆⬇📌])");

pattern!(
    CLAIMING_PREFIX,
    r"(?i)^((feat|feature|fix|bugfix|perf)(\([^()]*\))?|\S+!):"
);

pattern!(
    ENDS_BY_SAYING_SO,
    r"(?i)^[^\n]*\brefactor\b[^.\n]{0,20}[,.;] (with )?no behaviou?r(al)? changes?( please)?\.?$"
);

// The whole line must be the bump, as people, Dependabot and Renovate word it.
pattern!(
    BUMP,
    r"(?ix)^ (fix\(deps\):\s*)? (bump|update|upgrade|pin)[sd]?\s+ (
        ((dependency|module|rust\ crate)\s+)? \S+ (\s+(requirement|action|monorepo|digest))?
            (\s+from\s+\S+)? \s+to\s+ [v^~<>=]*\d\S* (\s+in\s+\S+)?
      | the\ \S+\ group (\s+(in|across)\s+\S+(\ director(y|ies))?)? \ with\ \d+\ updates?
      | ((all|the|dev|non-major)\s+)* (dependencies|deps|lock\ ?file)
    ) \.? (\s+\(\#\d+\))? $"
);

impl Kind {
    pub const NAMES: [(&str, Self); 10] = [
        ("feature", Self::Feature),
        ("fix", Self::Fix),
        ("docs", Self::Docs),
        ("refactor", Self::Refactor),
        ("test", Self::Test),
        ("chore", Self::Chore),
        ("style", Self::Style),
        ("build", Self::Build),
        ("ci", Self::Ci),
        ("deps", Self::Deps),
    ];

    /// "Bump retries from 3 to 5" reads like a dependency bump, so a manifest must have changed as
    /// well.
    pub(super) fn of(headline: &str, files: &[FileChange]) -> Self {
        let is_bump = DEPENDENCY_PREFIX.is_match(headline) || BUMP.is_match(headline);
        let is_its_moved_file = |file: &FileChange| {
            let from = file.renamed_from.as_deref().filter(|it| is_source_code(it));
            from.is_some_and(|from| requests::asks_to_move_file(headline, from, &file.path))
        };
        let paths = || files.iter().map(|file| file.path.as_str());
        let sets_up_typescript = |file: &FileChange| file.path.contains("tsconfig");
        match Self::of_prefix(headline) {
            Some(kind) => kind,
            None if is_bump && files.iter().any(|file| pins_versions(&file.path)) => Self::Deps,
            None if CLAIMING_PREFIX.is_match(headline) => Self::Feature,
            None if upkeep::is_about_project_files(headline, paths()) => Self::Chore,
            None if requests::restructures(headline) => Self::Refactor,
            None if unwanted::removes_prints(headline) => Self::Refactor,
            None if upkeep::turns_on_strict_mode(headline)
                && (headline.contains("mypy") || files.iter().any(sets_up_typescript)) =>
            {
                Self::Chore
            }
            None if files.iter().any(is_its_moved_file) => Self::Refactor,
            // With new tests beside it, the other code is meant to do something else.
            None if requests::substitutes(headline)
                && !files.iter().any(|file| looks_like_a_test(&file.path)) =>
            {
                Self::Refactor
            }
            None => Self::Feature,
        }
    }

    fn of_prefix(headline: &str) -> Option<Self> {
        if let Some(found) = PREFIX.captures(headline) {
            return found[1].parse().ok();
        }
        if DOCUMENT_PREFIX.is_match(headline) {
            return Some(Self::Docs);
        }
        let found = GITMOJI
            .iter()
            .find(|(emoji, _)| headline.starts_with(*emoji));
        found.map(|(_, kind)| *kind)
    }

    pub(super) fn claims_new_behaviour(self) -> bool {
        matches!(self, Self::Feature | Self::Fix)
    }
}

/// Whether the line says in plain words, and with no prefix, that there is no new behaviour.
pub(crate) fn is_plainly_worded(text: &str) -> bool {
    let is_by_a_pattern = requests::restructures(text) || requests::substitutes(text);
    (Kind::of_prefix(text).is_none() && is_by_a_pattern) || only_reads_as_a_refactor(text)
}

/// Whether the classifier takes it for a refactoring, where no prefix or pattern speaks.
pub(crate) fn only_reads_as_a_refactor(text: &str) -> bool {
    Kind::of(text, &[]) == Kind::Feature
        && !CLAIMING_PREFIX.is_match(text)
        && !BUMP.is_match(text)
        && !requests::reaches_users(text)
        && (ENDS_BY_SAYING_SO.is_match(text) || classified(text) == Some(TaskKind::Refactor))
}

/// The classifier can be wrong, so the change must agree with it: it leaves every test as it was,
/// and edits some of the code that the task names.
pub(super) fn looks_like_its_refactor(task: &str, change: &Change) -> shipmoor_core::Result<bool> {
    let names = code_names::all(task);
    let mut edits_named_code = names.is_empty();
    for file in change.files.iter().filter(|it| is_source_code(&it.path)) {
        let old = change.old_content(file)?.text().unwrap_or_default();
        let new = change.new_content(file)?.text().unwrap_or_default();
        edits_named_code |= names.iter().any(|name| {
            file.old_path().ends_with(name) || has_word(&old, code_names::last_part(name))
        });
        if tests_in(&file.path, old) != tests_in(&file.path, new) {
            return Ok(false);
        }
    }
    Ok(edits_named_code)
}

fn tests_in(path: &str, text: String) -> Vec<String> {
    let Some(outline) = Outline::of(path, text) else {
        return Vec::new();
    };
    outline
        .tests()
        .map(|it| outline.source(it).to_owned())
        .collect()
}

fn pins_versions(path: &str) -> bool {
    FileKind::of(path).is_some_and(|kind| kind.names_dependencies() || kind == FileKind::Ci)
        || ["Dockerfile", "action.yml", "action.yaml"]
            .iter()
            .any(|name| path.ends_with(name))
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|(_, kind)| *kind)
            .ok_or_else(|| format!("`{name}` is not a kind of change"))
    }
}
