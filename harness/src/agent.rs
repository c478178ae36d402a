//! The coding agents that we know, and where each looks for its hooks and skills.

use serde::Serialize;

/// An agent that edits the project, and whose work the hooks check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CodingAgent {
    Claude,
    Codex,
    Cursor,
    Aider,
}

impl CodingAgent {
    /// In the order in which they are listed to users.
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Cursor, Self::Aider];

    /// As users type it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Aider => "aider",
        }
    }

    /// Its name after `harness hook`. Installed settings spell it, so it can never change.
    pub fn hook_name(self) -> &'static str {
        if self == Self::Claude {
            "claude-code"
        } else {
            self.name()
        }
    }

    /// The agent with this name or hook name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.name() == name || agent.hook_name() == name)
    }

    /// From the repository's root.
    pub fn settings_file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Cursor => ".cursor/hooks.json",
            Self::Aider => ".aider.conf.yml",
        }
    }

    /// From the repository's root. Aider has no such folder, and is told to read the files.
    pub fn skills_folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude/skills",
            Self::Codex | Self::Cursor => ".agents/skills",
            Self::Aider => ".shipmoor/skills",
        }
    }
}
