//! The coding agents that we know, and where each looks for its hooks and skills.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CodingAgent {
    Claude,
    Codex,
    Cursor,
    Aider,
}

impl CodingAgent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Cursor, Self::Aider];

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
