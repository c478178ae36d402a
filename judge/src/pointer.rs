//! What a sample cites for an objection, and who runs it.

use serde_json::Value;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::sample::unquoted;

const COUNTER_EXAMPLE_BYTES: usize = 20_000;

/// Written by a model: run it only in the sandbox, and show it only through [`Pointer::target`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pointer {
    File { path: String },
    Test { id: String },
    Command { command: String },
    CounterExample(CounterExample),
}

/// A new test file that should fail because of the fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CounterExample {
    /// From the repository's root, which it does not leave.
    pub path: String,
    /// Masked before it is run, so that the test which is reported is the one that failed.
    pub content: Masked,
    /// Whether the agent says that it passes without the change.
    pub passes_before: bool,
}

/// A side of the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    Base,
    Head,
}

/// Runs what the agent cites, in the sandbox.
pub trait Runner: Sync {
    /// One of the project's tests, at head.
    fn test(&self, id: &str) -> RunOutcome;
    /// A shell command, at head.
    fn command(&self, command: &str) -> RunOutcome;
    /// Whether a test runner of the project would run a new file at `path`.
    fn takes_test_file(&self, path: &str) -> bool;
    /// A new test file, with the project's own test runner.
    fn counter_example(&self, test: &CounterExample, revision: Revision) -> RunOutcome;
}

/// How a cited test or command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunOutcome {
    /// With its output.
    Fails(Masked),
    Passes,
    /// Why nothing was learnt: no sandbox, a missing tool, an unknown test, a time-out.
    Unknown(Masked),
}

impl Pointer {
    /// Takes the documented shape, the same without `fields`, or a bare path.
    pub(crate) fn read(value: &Value) -> Option<Self> {
        let text = |value: &Value| {
            let text = value.as_str()?.trim();
            (!text.is_empty() && !text.contains('\0')).then(|| text.to_owned())
        };
        let field = |name| text(&value["fields"][name]).or_else(|| text(&value[name]));
        let file = || {
            Some(Self::File {
                path: field("path").or_else(|| text(value))?,
            })
        };
        let test = || Some(Self::Test { id: field("id")? });
        let command = || {
            Some(Self::Command {
                command: field("command")?,
            })
        };
        let kind = text(&value["kind"]).map(|kind| kind.to_lowercase());
        match kind.as_deref() {
            Some("file") => file(),
            Some("test") => test(),
            Some("command") => command(),
            Some(_) => None,
            None => command().or_else(test).or_else(file),
        }
    }

    /// As reports name it. A counter-example is a test.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::File { .. } => "file",
            Self::Test { .. } | Self::CounterExample(_) => "test",
            Self::Command { .. } => "command",
        }
    }

    /// The path, id or command, fit to be shown.
    pub fn target(&self) -> Masked {
        match self {
            Self::File { path } | Self::CounterExample(CounterExample { path, .. }) => mask(path),
            Self::Test { id } => mask(id),
            Self::Command { command } => mask(command),
        }
    }

    pub(crate) fn described(&self) -> Masked {
        let target = self.target().shortened(200);
        match self {
            Self::CounterExample(_) => masked!("the counter-example `{}`", target),
            _ => masked!("the cited {} `{}`", self.kind(), target),
        }
    }
}

impl CounterExample {
    pub(crate) fn read(value: &Value) -> Option<Self> {
        let path = value["path"].as_str()?.trim().trim_start_matches("./");
        let content = value["content"].as_str()?;
        let is_plain = |part: &str| {
            let is_allowed = |c: char| c.is_alphanumeric() || "._-+@ ".contains(c);
            !part.is_empty() && !part.starts_with(['.', '-']) && part.chars().all(is_allowed)
        };
        if !path.split('/').all(is_plain) || !(1..=COUNTER_EXAMPLE_BYTES).contains(&content.len()) {
            return None;
        }
        Some(Self {
            path: path.to_owned(),
            content: mask(content),
            passes_before: unquoted(&value["passes_before"]) == true,
        })
    }
}
