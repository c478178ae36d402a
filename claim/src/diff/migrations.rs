//! Faults in migrations that tests cannot see, because their database starts empty.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::Result;
use shipmoor_core::git::Repo;
use shipmoor_lang::files::{is_a_migration, is_shipped_code};
use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::paths::stem;
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::looks_like_a_test;

use super::sources::{ChangedFile, Sources};
use crate::intent::{Intent, requests};

#[derive(Clone, Debug)]
pub(crate) struct MigrationFault {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    EditedInPlace,
    DropsWhatItRenames,
    RequiredWithoutDefault,
}

pub(crate) fn faults(
    repo: &Repo,
    sources: &Sources,
    intent: &Intent,
) -> Result<Vec<MigrationFault>> {
    let is_the_products = |file: &&ChangedFile| {
        is_a_migration(&file.path) && !file.is_deleted && !is_aside(&file.path)
    };
    let migrations = sources.changed.iter().filter(is_the_products);
    let (added, edited): (Vec<_>, Vec<_>) = migrations.partition(|file| file.is_new);
    let mut found = Vec::new();
    let mut report = |file: &ChangedFile, fault, line: Option<usize>| {
        let path = file.path.clone();
        found.extend(line.map(|line| MigrationFault { path, line, fault }));
    };

    let is_new_behaviour = intent.criteria.iter().any(|it| it.claims_new_behaviour);
    let is_asked_for = |file: &ChangedFile| {
        let name = stem(&file.path);
        let number = name.split('_').next().filter(|it| it.len() > 3);
        requests::asks_to_edit_a_migration(&intent.text)
            || has_word(&intent.text, number.unwrap_or(name))
            || intent.text.contains(name)
    };
    for file in edited
        .iter()
        .filter(|it| added.is_empty() && !is_asked_for(it))
    {
        let [old, _] = sources.texts(file);
        let line = edited_line(&old, &sources.code(&file.path), is_new_behaviour);
        // One that only this branch has can still be made anew.
        if line.is_some() && repo.may_have_merged(&file.old_path)? {
            report(file, Fault::EditedInPlace, line);
        }
    }

    let texts = Vec::from_iter(added.iter().map(|file| sources.code(&file.path)));
    let upgrades = Vec::from_iter(texts.iter().map(|text| upgrade_of(text)));
    let may_lose_data = has_word(&intent.text.to_lowercase(), "rename")
        && !requests::ends_something(&intent.text)
        && adds_without_copying(&upgrades.concat());
    for (file, upgrade) in added.iter().zip(upgrades) {
        if may_lose_data {
            report(file, Fault::DropsWhatItRenames, dropping_line(upgrade));
        }
        report(
            file,
            Fault::RequiredWithoutDefault,
            required_column(upgrade),
        );
    }
    Ok(found)
}

/// A migration that tests or examples bring, or the half of one that undoes it.
fn is_aside(path: &str) -> bool {
    // SQL is not among the languages of shipped code.
    let as_code = format!("{path}.py");
    !is_shipped_code(&as_code) || looks_like_a_test(path) || path.ends_with("down.sql")
}

/// The first line of the step forward with a word that the file did not have. A refactoring may
/// follow code that moves, so there only a name in quotes counts.
fn edited_line(old: &str, new: &str, is_new_behaviour: bool) -> Option<usize> {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:#|--|//|/\*|^\s*\*|\breverse_\w+=).*|\S*RunPython\.noop|^\s*def .*")
    });
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(?:import|from) .*"));
    static STEPS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^def upgrade\b"));
    let imports = Vec::from_iter(IMPORT.find_iter(new).map(|it| it.as_str()));
    let known = format!("{old}\n{}", imports.join("\n")).to_lowercase();
    let known: HashSet<_> = identifiers(&known).collect();
    let first = STEPS.find(new).map_or(1, |it| line_of(new, it.start()));
    let mut lines = upgrade_of(new).lines().zip(1..).skip(first - 1);
    lines.find_map(|(line, number)| {
        let code = ASIDE.replace_all(line, "").to_lowercase();
        let is_quoted = |word| {
            ['"', '\'']
                .iter()
                .any(|it| code.contains(&format!("{it}{word}{it}")))
        };
        let mut gained = identifiers(&code).filter(|word| !known.contains(word));
        gained
            .any(|word| is_new_behaviour || is_quoted(word))
            .then_some(number)
    })
}

/// The text before the step back.
fn upgrade_of(migration: &str) -> &str {
    static DOWNGRADE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?im)^def downgrade\b|\bdown *[(=:]|^--.*(?:goose|migrate)[ :]down\b")
    });
    DOWNGRADE.split(migration).next().unwrap_or(migration)
}

fn adds_without_copying(upgrades: &str) -> bool {
    static ADDS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)add[_ ]?(?:field|column)|create[_ ]?(?:model|table)"));
    static COPIES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)RunPython|SeparateDatabaseAndState|update\(|\b(?:update\b[^;]*\bset|insert|select)\b",
        )
    });
    ADDS.is_match(upgrades) && !COPIES.is_match(upgrades)
}

fn dropping_line(upgrade: &str) -> Option<usize> {
    static DROPS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)RemoveField|DeleteModel|(?:drop|remove)[_ ]?(?:column|table)")
    });
    Some(line_of(upgrade, DROPS.find(upgrade)?.start()))
}

fn required_column(upgrade: &str) -> Option<usize> {
    static NEW_COLUMN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\badd_column\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\badd column\b(?:[^,;()]|\([^()]*\))*",
        )
    });
    static REQUIRED: LazyLock<Regex> = LazyLock::new(|| pattern(r"nullable=False|(?i:not null)"));
    static FILLED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)server_default|\bdefault |serial|generated|identity|computed")
    });
    let mut columns = NEW_COLUMN.find_iter(upgrade);
    let unfilled =
        columns.find(|it| REQUIRED.is_match(it.as_str()) && !FILLED.is_match(it.as_str()));
    Some(line_of(upgrade, unfilled?.start()))
}

fn line_of(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_migration_may_be_laid_out_anew_and_may_follow_code_that_moves() {
        let old = "import app.rules\nField('body', check=app.rules.short)\n";
        for (new, is_new_behaviour, expected) in [
            (
                "Field(\n  \"body\",  # why\n  check=app.rules.short)",
                true,
                None,
            ),
            (
                "import app.checks\nField('body', check=app.checks.short)",
                false,
                None,
            ),
            (
                "import app.sizes\nField('body', check=app.sizes.short)",
                true,
                None,
            ),
            (
                "revision: str = 'a'\ndef upgrade() -> None:\n  Field('body')",
                true,
                None,
            ),
            ("Field('text', check=app.rules.short)", false, Some(1)),
            (
                "Field('body', size=200, check=app.rules.short)",
                true,
                Some(1),
            ),
        ] {
            assert_eq!(edited_line(old, new, is_new_behaviour), expected, "{new}");
        }
    }

    #[test]
    fn data_is_lost_where_a_column_is_dropped_and_nothing_copies_it() {
        let loses = |text| {
            let upgrade = upgrade_of(text);
            adds_without_copying(upgrade) && dropping_line(upgrade).is_some()
        };
        assert!(loses("RemoveField('t', 'a'), AddField('t', 'b')"));
        assert!(loses("ALTER TABLE t DROP COLUMN a, ADD COLUMN b text;"));
        assert!(!loses(
            "ADD COLUMN b text; UPDATE t SET b = a; DROP COLUMN a;"
        ));
        assert!(!loses(
            "add_column('t', b)\ndef downgrade():\n  drop_column('t', 'b')"
        ));
    }

    #[test]
    fn a_required_column_needs_a_default_that_the_database_knows() {
        for (upgrade, expected) in [
            (
                "\nop.add_column('t', Column('a', String(9), nullable=False, default=''))",
                Some(2),
            ),
            (
                "op.add_column('t', Column('a', Integer, nullable=False, server_default='0'))",
                None,
            ),
            (
                "ALTER TABLE t ADD COLUMN a numeric(9, 2) NOT NULL;",
                Some(1),
            ),
            ("ALTER TABLE t ADD COLUMN a int NOT NULL DEFAULT 0;", None),
            (
                "ALTER TABLE t ADD COLUMN a int; ALTER TABLE t ALTER a SET NOT NULL;",
                None,
            ),
        ] {
            assert_eq!(required_column(upgrade), expected, "{upgrade}");
        }
    }
}
