//! Which programs a run starts, as far as the text of its tests or its command tells.

use shipmoor_core::files;
use shipmoor_lang::ecosystem::Ecosystem;

use super::Purpose;
use crate::Role;
use crate::layout;
use crate::session::Session;

/// Whether the run starts a program that cargo builds with `profile`, and that its runner does not.
pub(super) fn starts_from_target(
    session: &Session<'_>,
    purpose: Purpose<'_>,
    profile: &str,
) -> bool {
    let wanted = ["target", profile];
    if let Purpose::DeclaredCommand(command) = purpose {
        let words = command
            .split_whitespace()
            .map(|word| word.trim_start_matches("./"));
        let mut scripts = words.map(|word| session.read(&files::join(&session.suite.dir, word)));
        if spells(command, &wanted) || scripts.any(|script| spells(&script, &wanted)) {
            return true;
        }
    }
    if session.suite.ecosystem() != Some(Ecosystem::Rust) {
        return tests_spell(session, &wanted);
    }
    // `cargo test` builds a crate's programs only for that crate's own tests.
    test_files(session)
        .filter(|path| path.ends_with(".rs"))
        .any(|path| {
            let text = session.read(path);
            let starts_one =
                spells(&text, &wanted) || profile == "debug" && text.contains("cargo_bin(");
            starts_one && !is_in_a_program(session, path)
        })
}

/// Whether a test has these words in a row, as it would for `target/debug`, whole or in parts.
pub(super) fn tests_spell(session: &Session<'_>, wanted: &[&str]) -> bool {
    let mut tests =
        test_files(session).filter(|path| Ecosystem::of_source(path) != Some(Ecosystem::Rust));
    spells(&session.suite.command_or(""), wanted)
        || tests.any(|path| spells(&session.read(path), wanted))
}

fn test_files<'s>(session: &'s Session<'_>) -> impl Iterator<Item = &'s String> {
    let suite = session.suite;
    let paths = session.paths().iter();
    paths.filter(|path| suite.inside(path).is_some() && suite.role(path) != Role::Product)
}

fn spells(text: &str, wanted: &[&str]) -> bool {
    let words: Vec<_> = text
        .split(|character: char| !character.is_alphanumeric() && !"=-_".contains(character))
        .filter(|word| !word.is_empty())
        .collect();
    words.windows(wanted.len()).any(|row| row == wanted)
}

/// Whether the crate that holds `path` has a program of its own.
fn is_in_a_program(session: &Session<'_>, path: &str) -> bool {
    let has = |folder, name| {
        session
            .tree
            .contains(&files::join(folder, name))
            .unwrap_or(false)
    };
    layout::ancestors(path)
        .find(|folder| has(folder, "Cargo.toml"))
        .is_none_or(|folder| {
            has(folder, "src/main.rs")
                || has(folder, "src/bin")
                || session
                    .read(&files::join(folder, "Cargo.toml"))
                    .contains("[[bin]]")
        })
}
