//! Puts our hooks into an agent's settings for one repository, and takes them out again.

pub(crate) mod file;
mod json;
pub(crate) mod yaml;

use std::path::Path;

use serde::Serialize;
use shipmoor_core::{escape, limits, text};

use self::file::{Edited, SettingsFile};
use crate::error::Result;
use crate::hook::Event;
use crate::{CodingAgent, Store};

const LINT_KEY: &str = "lint-cmd";
/// As Aider names them. A command for every language would take the place of its own checks for all
/// the others.
const LINTED: [&str; 5] = ["python", "javascript", "typescript", "tsx", "go"];

/// How many of our hooks a settings file has: all, some or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Installed,
    Partial,
    Absent,
}

/// An edit to a settings file that is known to be possible, and not yet made.
pub struct Pending(Edited);

impl Pending {
    /// Gives whether the file had to change.
    pub fn write(self, store: &Store) -> Result<bool> {
        self.0.write(store)
    }
}

/// `program` is how the agent's shell finds Shipmoor.
pub fn install(root: &Path, agent: CodingAgent, program: &str) -> Result<Pending> {
    let command = |event| command(&escape::shell(program), agent, event);
    let add = |text: &str| match agent {
        CodingAgent::Aider => with_linters(text, &command(Event::Edit)),
        _ => json::with_hooks(text, agent, &command),
    };
    Ok(Pending(
        open(root, agent)?.adding(add, |text| without(text, agent))?,
    ))
}

/// The edit that takes our hooks out, and leaves the user's own.
pub fn uninstall(root: &Path, agent: CodingAgent) -> Result<Pending> {
    let remove = |text: &str| {
        let rest = without(text, agent)?;
        if agent != CodingAgent::Aider && json::hooked_events(&rest, agent)? > 0 {
            return Err("a hook there runs other commands too; take `shipmoor harness hook` out of it by hand".to_owned());
        }
        Ok(rest)
    };
    Ok(Pending(open(root, agent)?.removing(remove)?))
}

/// Reads the agent's settings file. A missing one has no hooks.
pub fn presence(root: &Path, agent: CodingAgent) -> Result<Presence> {
    let file = open(root, agent)?;
    let (found, wanted) = if agent == CodingAgent::Aider {
        let linters = file.read(|text| yaml::items(text, LINT_KEY))?;
        (
            linters.iter().filter(|it| is_ours(it)).count(),
            LINTED.len(),
        )
    } else {
        (
            file.read(|text| json::hooked_events(text, agent))?,
            Event::ALL.len(),
        )
    };
    Ok(match found {
        0 => Presence::Absent,
        _ if found < wanted => Presence::Partial,
        _ => Presence::Installed,
    })
}

/// The project's settings file that turns all of Claude Code's hooks off, if one does.
pub fn disabled_in(root: &Path, agent: CodingAgent) -> Option<&'static str> {
    let setting = |file: &'static str| {
        let text = text::read_file(&root.join(file), limits::DOCUMENT_BYTES).ok()?;
        let settings: serde_json::Value = serde_json::from_str(&text).ok()?;
        Some((file, settings["disableAllHooks"].as_bool()?))
    };
    let by_precedence = [".claude/settings.local.json", agent.settings_file()];
    let (file, is_off) = by_precedence.into_iter().find_map(setting)?;
    (agent == CodingAgent::Claude && is_off).then_some(file)
}

fn open(root: &Path, agent: CodingAgent) -> Result<SettingsFile> {
    SettingsFile::open(
        root,
        agent.settings_file(),
        format!("{}-hooks", agent.name()),
    )
}

fn command(program: &str, agent: CodingAgent, event: Event) -> String {
    format!(
        "{program} harness hook {} {}",
        agent.hook_name(),
        event.name()
    )
}

/// Whatever path or wrapper the user has since put before it.
fn is_ours(command: &str) -> bool {
    command
        .split_once(" harness hook ")
        .is_some_and(|(program, _)| program.contains("shipmoor"))
}

/// Whether the user has joined commands of their own to it, which would be lost with it.
fn is_compound(command: &str) -> bool {
    command.contains(['&', '|', ';', '\n'])
}

/// Whether the user has put more than a path before it, such as `uv run` or a variable.
fn is_wrapped(command: &str) -> bool {
    let (program, _) = command.split_once(" harness hook ").unwrap_or_default();
    program.contains(' ') && !program.starts_with(['/', '\'', '"', '$', '~'])
}

fn without(text: &str, agent: CodingAgent) -> Result<String, String> {
    match agent {
        CodingAgent::Aider => yaml::edit(text, LINT_KEY, &is_ours, &[]),
        _ => json::without_hooks(text, agent),
    }
}

/// Aider runs one linter a language, so the user's own keeps its place.
fn with_linters(text: &str, command: &str) -> Result<String, String> {
    let theirs: Vec<_> = yaml::items(text, LINT_KEY)?
        .into_iter()
        .filter(|item| !is_ours(item))
        .collect();
    let Some(taken) = theirs
        .iter()
        .map(|item| language_of(item))
        .collect::<Option<Vec<_>>>()
    else {
        return Err(format!(
            "its `{LINT_KEY}` for every language would keep Aider from running any other; \
             name its language, or have it call `{command} FILE`"
        ));
    };
    let free = LINTED.iter().filter(|language| !taken.contains(language));
    let ours: Vec<_> = free
        .map(|language| format!("{language}: {command}"))
        .collect();
    yaml::edit(
        text,
        LINT_KEY,
        &|item| is_ours(item) && !ours.iter().any(|it| it == item),
        &ours,
    )
}

/// `python` for `python: flake8`, and `None` for a linter of every language.
fn language_of(item: &str) -> Option<&str> {
    let (word, _) = item.split_once(':')?;
    word.chars().all(|c| c.is_ascii_lowercase()).then_some(word)
}

#[cfg(test)]
mod tests;
