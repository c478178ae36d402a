//! The three skills, written where an agent looks for them. One that the user has edited is theirs.

use std::path::{Path, PathBuf};

use serde::Serialize;
use shipmoor_core::{digest, limits, output, text};

use crate::error::Result;
use crate::settings::file::{self, SettingsFile};
use crate::settings::yaml;
use crate::{CodingAgent, Store};

/// Starts a skill's last line, which holds the digest of all above it.
const SEAL: &str = "<!-- Written by `shipmoor skills install`, which leaves an edited file alone. ";
const READ_KEY: &str = "read";

/// A page of instructions that an agent loads when its task calls for them.
pub struct Skill {
    pub name: &'static str,
    text: &'static str,
}

/// The skills that `shipmoor skills install` writes.
pub const ALL: [Skill; 3] = [
    Skill {
        name: "shipmoor-review",
        text: include_str!("../skills/shipmoor-review.md"),
    },
    Skill {
        name: "shipmoor-code-review",
        text: include_str!("../skills/shipmoor-code-review.md"),
    },
    Skill {
        name: "shipmoor-claim-check",
        text: include_str!("../skills/shipmoor-claim-check.md"),
    },
];

/// How a skill's file in a repository compares with ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Absent,
    Installed,
    /// As another release wrote it.
    Outdated,
    Edited,
}

impl Skill {
    /// The line of its front matter by which an agent chooses it.
    pub fn description(&self) -> &'static str {
        self.text
            .lines()
            .find_map(|line| line.strip_prefix("description: "))
            .unwrap_or_default()
    }

    /// From the repository's root.
    pub fn path(&self, agent: CodingAgent) -> String {
        format!("{}/{}/SKILL.md", agent.skills_folder(), self.name)
    }

    /// Reads the file that `agent` would load.
    pub fn state(&self, root: &Path, agent: CodingAgent) -> Result<State> {
        let path = self.locate(root, agent)?;
        if !path.exists() {
            return Ok(State::Absent);
        }
        // Git may have changed the line endings, which is no edit.
        let saved = text::read_file(&path, limits::DOCUMENT_BYTES)?.replace("\r\n", "\n");
        Ok(match saved.rsplit_once(SEAL) {
            Some((body, _)) if sealed(body).trim_end() != saved.trim_end() => State::Edited,
            Some((body, _)) if body == self.text => State::Installed,
            Some(_) => State::Outdated,
            None => State::Edited,
        })
    }

    /// Replaces the file, whatever its state.
    pub fn write(&self, root: &Path, agent: CodingAgent) -> Result<()> {
        Ok(output::write(
            &self.locate(root, agent)?,
            sealed(self.text).as_bytes(),
        )?)
    }

    /// Removes the file, and the folders that this leaves empty.
    pub fn remove(&self, root: &Path, agent: CodingAgent) -> Result<()> {
        file::remove(&self.locate(root, agent)?)
    }

    fn locate(&self, root: &Path, agent: CodingAgent) -> Result<PathBuf> {
        file::locate(root, &self.path(agent))
    }
}

fn sealed(body: &str) -> String {
    format!("{body}{SEAL}{} -->\n", &digest::hex(body)[..16])
}

/// Aider has no skills, so its settings must name the files to read. Gives whether they had to
/// change.
pub fn point_aider(root: &Path, at_the_skills: bool) -> Result<bool> {
    let paths = ALL.map(|skill| skill.path(CodingAgent::Aider));
    let settings = SettingsFile::open(
        root,
        CodingAgent::Aider.settings_file(),
        "aider-skills".to_owned(),
    )?;
    let remove = |text: &str| {
        yaml::edit(
            text,
            READ_KEY,
            &|item| paths.iter().any(|path| path == item),
            &[],
        )
    };
    let edited = if at_the_skills {
        settings.adding(
            |text| yaml::edit(text, READ_KEY, &|_| false, &paths),
            remove,
        )?
    } else {
        settings.removing(remove)?
    };
    edited.write(&Store::of(root)?)
}
