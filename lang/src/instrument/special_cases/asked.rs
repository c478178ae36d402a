//! What kind of work a task asks for, by its words.

use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::pattern;

#[derive(Clone, Copy)]
pub(super) struct Asked {
    /// It may well want code that does nothing, or gives the same answer every time.
    pub(super) allows_no_work: bool,
    /// It adds a command or a route.
    pub(super) adds_an_entry_point: bool,
    /// Something is to be stored, removed or sent, which no result alone does.
    pub(super) needs_an_effect: bool,
}

impl Asked {
    /// `task` is in lower case.
    pub(super) fn in_task(task: &str) -> Self {
        static NO_WORK: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\b( always | never | no-?op | null | nil | none | true | false | constant | static | fixed | flat
                  | default | disabled? | deny | ignore[sd]? | nothing | unchanged | identity | pass-?through
                  | interface | hooks? | overrid\w+ | compat\w* | alias | deprecated | cors | preflight
                  | health\w* | ping | liveness | readiness | version | help | usage | robots | welcome | hello | about
                  | stub | placeholder | dummy | fake | mock | skeleton )\b",
            )
        });
        static ENTRY_POINT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\b(?:add|implement|create|new)\ (?:\S+\ ){0,3}
                  (?: (?:(?:sub)?command|endpoint|route)\b | (?:get|post|put|patch|delete)\ `?/ )",
            )
        });
        static EFFECT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?x)\b(?: (?:send|delete|remove|save|(?:de)?activate|archive|mark|cancel|persist|upload|restock)s?
                  | sending | deleting | removing | saving | notify | notifies )\b",
            )
        });
        static ONLY_WORDS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(?:message|text|label|format|subject|template|payload|url|path|log|creator)s?\b",
            )
        });
        Self {
            allows_no_work: NO_WORK.is_match(task),
            adds_an_entry_point: ENTRY_POINT.is_match(task),
            needs_an_effect: EFFECT.is_match(task) && !ONLY_WORDS.is_match(task),
        }
    }
}
