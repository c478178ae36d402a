//! Which program the user's or the config's words name, and whether it may run.

use std::path::Path;

use shipmoor_core::change::Change;
use shipmoor_core::config::{Loaded, Origin};
use shipmoor_core::mask::mask;
use shipmoor_core::masked;
use shipmoor_core::trust::{Permission, TrustStore};

use crate::command::{self, Command, Source};
use crate::environment::Environment;
use crate::preset::Preset;
use crate::{Error, Result};

/// What the agent is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Judge,
    Review,
}

/// A preset's name or a command, and who chose it.
#[derive(Clone, Copy, Debug)]
pub enum Spec<'a> {
    Flag(&'a str),
    Config(&'a str, &'a Loaded),
}

/// What the agent will be asked about. It is hidden from the agent.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Change(&'a Change),
    /// Whole files, with no base revision.
    Folder(&'a Path),
}

impl<'a> Subject<'a> {
    /// The top of the repository or folder.
    pub fn root(self) -> &'a Path {
        match self {
            Self::Change(change) => change.repo.root(),
            Self::Folder(root) => root,
        }
    }

    /// The flags with which `shipmoor trust` reads the same config and scripts.
    fn trust_flags(self) -> String {
        match self {
            Self::Folder(_) => " --scan".to_owned(),
            Self::Change(change) => match change.base_commit {
                Some(base) if Some(base) != change.repo.head() => format!(" --from {base}"),
                _ => String::new(),
            },
        }
    }
}

impl<'a> Spec<'a> {
    /// The preset or command, as it was written.
    pub fn text(self) -> &'a str {
        let (Self::Flag(text) | Self::Config(text, _)) = self;
        text.trim()
    }

    /// What the user must allow before this agent runs. `None` if they chose it themselves, or if
    /// it is a plain preset, which runs nothing of the repository's choosing.
    pub fn permission(self, subject: Subject<'_>) -> Result<Option<Permission>> {
        let Self::Config(_, loaded) = self else {
            return Ok(None);
        };
        let is_outside = |file: &Path| {
            let spellings = [std::path::absolute(file), file.canonicalize()];
            let is_inside = |path: &Path| {
                path.starts_with(subject.root()) && !path.iter().any(|part| part == "..")
            };
            !spellings.iter().flatten().any(|path| is_inside(path))
        };
        let is_users_own = matches!(&loaded.origin, Origin::File(file) if is_outside(file));
        let words = command::split(self.text())?;
        if is_users_own || is_plain_preset(&words) {
            return Ok(None);
        }
        let command = Command::locate(&words, &self.source(subject)?, &Environment::of_process())?;
        let mut summary = masked!("`{}`", mask(self.text()));
        if !command.scripts.is_empty() {
            let scripts = mask(&command.scripts.join(", "));
            summary.push(masked!(", with this version of {}", scripts));
        }
        Ok(Some(Permission {
            key: "review.agent".to_owned(),
            summary,
            digest: command.trust_digest,
        }))
    }

    fn source<'s>(self, subject: Subject<'s>) -> Result<Source<'s>> {
        let change = match subject {
            Subject::Change(change) => Some(change),
            Subject::Folder(_) => None,
        };
        let root = subject.root();
        Ok(match self {
            Self::Flag(_) => Source {
                folder: std::env::current_dir()?,
                root,
                change,
                is_vouched_for: true,
            },
            Self::Config(_, loaded) => Source {
                folder: root.join(&loaded.folder),
                root,
                change,
                // Such a config is read only for a person, and is itself the working copy's.
                is_vouched_for: loaded.origin == Origin::Uncommitted,
            },
        })
    }
}

/// A preset's name, with a model at most. Any other flag could turn its tools or hooks back on.
fn is_plain_preset(words: &[String]) -> bool {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let model_is_plain = match words[1..] {
        [] => true,
        ["--model", model] => is_model_name(model),
        [flag] => flag.strip_prefix("--model=").is_some_and(is_model_name),
        _ => false,
    };
    model_is_plain && !words[0].contains('/') && Preset::named(words[0]).is_some()
}

/// Whether a CLI would take `name` as a value, and never as a flag.
pub(crate) fn is_model_name(name: &str) -> bool {
    !name.trim().is_empty() && !name.starts_with('-') && !name.contains(char::is_control)
}

/// An agent's program, found and allowed to run.
pub(crate) struct Choice {
    pub(crate) command: Command,
    pub(crate) preset: Option<&'static Preset>,
    /// Whether the program is the preset's own CLI, and not a replacement of the user's.
    pub(crate) is_presets_cli: bool,
}

impl Choice {
    pub(crate) fn of(
        spec: Spec<'_>,
        role: Role,
        subject: Subject<'_>,
        environment: &Environment,
    ) -> Result<Self> {
        if role == Role::Judge && matches!(spec.text(), "codex" | "cursor" | "aider") {
            return Err(Error::NoJudgePreset(spec.text().to_owned()));
        }
        if let Some(permission) = spec.permission(subject)?
            && !TrustStore::of(subject.root())?.allows(&permission)
        {
            return Err(Error::Untrusted {
                command: mask(spec.text()),
                flags: subject.trust_flags(),
            });
        }
        let mut words = command::split(spec.text())?;
        let mut source = spec.source(subject)?;
        let preset = Preset::named(&words[0]);
        if let Some(preset) = preset.filter(|preset| preset.name == words[0]) {
            words[0] = preset.program.to_owned();
            if role == Role::Review
                && let Some(replacement) = environment.get(preset.override_variable)
            {
                words.splice(..1, command::split(replacement)?);
                source = Spec::Flag(replacement).source(subject)?;
            }
        }
        let command = Command::locate(&words, &source, environment)?;
        if !command.is_found {
            return Err(Error::NotFound(mask(&words[0])));
        }
        Ok(Self {
            command,
            preset,
            is_presets_cli: preset.is_some_and(|preset| preset.is_program(&words[0])),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_config_may_choose_a_preset_and_its_model_and_no_more() {
        for (command, expected) in [
            ("claude", true),
            ("cursor --model gpt", true),
            ("codex --model=gpt", true),
            ("./claude", false),
            ("claude --model --mcp-config=x.json", false),
            ("claude --settings hooks.json", false),
            ("codex -c notify=sh", false),
            ("sh judge.sh", false),
        ] {
            let words = command::split(command).unwrap();
            assert_eq!(is_plain_preset(&words), expected, "{command}");
        }
    }
}
