//! What kind of work a task asks for, by its words.

use std::sync::LazyLock;

use regex::Regex;

use super::weights;
use crate::identifiers::has_word;
use crate::patterns::pattern;

static EFFECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)\b(?: (?:send|delete|remove|save|(?:de)?activate|archive|mark|cancel|persist|upload|restock)s?
          | sending | deleting | removing | saving | notify | notifies )\b",
    )
});

#[derive(Clone, Copy)]
pub(super) struct Asked {
    /// It may well want code that does nothing, or gives the same answer every time.
    pub(super) allows_no_work: bool,
    pub(super) allows_an_unread_parameter: bool,
    /// It adds a command or a route.
    pub(super) adds_an_entry_point: bool,
    /// Something is to be stored, removed or sent, which no result alone does.
    pub(super) needs_an_effect: bool,
}

impl Asked {
    /// `task` is in lower case.
    pub(super) fn in_task(task: &str) -> Self {
        static UNREAD: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\b(?: always | no-?op | nothing | ignore[sd]? | unused | flat | for\ now | interface | hooks?
                  | overrid\w+ | compat\w* | deprecated | stub | placeholder | dummy | fake | mock | skeleton )\b",
            )
        });
        static NO_WORK: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\b(?: never | null | constant | static | default | disabled? | deny | alias
                  | unchanged | identity | pass-?through | copy | clone | cors | preflight | version
                  | health\w* | ping | liveness | readiness | help | usage | robots | welcome | hello | about )\b",
            )
        });
        static ENTRY_POINT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\b(?:add|implement|create|new)\ (?:\S+\ ){0,3}
                  (?: (?:(?:sub)?command|endpoint|route)\b | (?:get|post|put|patch|delete)\ `?/ )",
            )
        });
        let allows_an_unread_parameter = UNREAD.is_match(task);
        Self {
            allows_no_work: allows_an_unread_parameter || NO_WORK.is_match(task),
            allows_an_unread_parameter,
            adds_an_entry_point: ENTRY_POINT.is_match(task),
            needs_an_effect: EFFECT.is_match(task),
        }
    }
}

/// The words of a function's name, without those that only say that it is a handler.
pub(super) fn subject_of(name: &str) -> Vec<String> {
    let is_a_prefix = |word: &String| ["cmd", "command", "handle", "do"].contains(&word.as_str());
    weights::names(name).skip_while(is_a_prefix).collect()
}

/// As `delete_user` does, and `delete_url` does not.
pub(super) fn names_an_effect(name: &str) -> bool {
    const VALUES: &str = "url path link button icon label text payload args key";
    let words = subject_of(name);
    words.first().is_some_and(|verb| EFFECT.is_match(verb))
        && !words.iter().any(|word| has_word(VALUES, word))
}
