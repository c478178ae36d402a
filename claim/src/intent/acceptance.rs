//! The acceptance file: criteria with their checks. Doc comments here are the reference that users
//! read.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use shipmoor_core::text;

use super::draft::{Draft, paragraphs};
use super::{Check, Confidence, Criterion, Error, Expect};

/// What a task asks for, and how each part of it is checked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptanceFile {
    /// The version of this format: 1.
    schema_version: Option<u32>,
    /// The task, in a line.
    intent: Option<String>,
    /// What must be true of the change.
    criteria: Vec<CriterionEntry>,
    /// Tests that the task is meant to remove, as ids or globs.
    retires: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CriterionEntry {
    /// Its name in reports and for `--accept`. Without one it is named by its place: `c1`, `c2`.
    id: Option<String>,
    /// What is asked for. Leave it out to give checks to the ticket's criterion with this `id`.
    text: Option<String>,
    /// Set it to `false` if the verdict should not wait for this criterion.
    required: Option<bool>,
    /// All of these must hold. With none, a test that concerns the text is looked for.
    checks: Option<Vec<CheckEntry>>,
}

/// Exactly one of `test`, `command` and `symbol`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckEntry {
    /// A test, by the runner's own id. A file or a class covers its members.
    test: Option<String>,
    /// A command that `sh` runs in the sandbox. It must exit 0.
    command: Option<String>,
    /// A name that must appear in an added line.
    symbol: Option<String>,
    /// For a test or a command: `holds` if it need not fail before the change.
    expect: Option<Expect>,
    /// For a symbol: a glob of the files to look in.
    path: Option<String>,
    /// For a symbol: `true` if it must not appear.
    absent: Option<bool>,
}

pub(super) fn draft(name: &str, text: &str, self_written: bool) -> Result<Draft, Error> {
    let file = text::parse_yaml::<Option<AcceptanceFile>>(name, text)?;
    let file = file.ok_or_else(|| Error::Empty(name.to_owned()))?;
    let invalid = |reason| shipmoor_core::Error::Invalid {
        name: name.to_owned(),
        reason,
    };
    let entries = file.criteria().map_err(invalid)?.into_iter();
    let (by_id, criteria): (Vec<_>, Vec<_>) = entries.partition(|it| it.text.is_empty());
    let mut draft = Draft::plain(name, file.intent.as_deref().unwrap_or_default());
    if draft.text.is_empty() {
        draft.text = paragraphs(criteria.iter().map(|criterion| &criterion.text));
    }
    let retires = file.retires.unwrap_or_default();
    Ok(Draft {
        confidence: Confidence::High,
        listed: (by_id.is_empty() || !criteria.is_empty()).then_some(criteria),
        checks_by_id: by_id.into_iter().map(|it| (it.id, it.checks)).collect(),
        retires,
        self_written,
        ..draft
    })
}

impl AcceptanceFile {
    fn criteria(&self) -> Result<Vec<Criterion>, String> {
        if let Some(version) = self.schema_version.filter(|version| *version != 1) {
            return Err(format!(
                "it has schema_version {version}, and this release reads version 1"
            ));
        }
        if self
            .retires
            .iter()
            .flatten()
            .any(|glob| glob.trim().is_empty())
        {
            return Err("an entry of `retires` is empty".to_owned());
        }
        let mut ids = HashSet::new();
        let criteria = self.criteria.iter().zip(1..).map(|(entry, place)| {
            let criterion = match entry.id.as_deref().map(str::trim) {
                Some("all") => {
                    Err("its id is `all`, which --accept takes to mean every criterion".to_owned())
                }
                Some(id) if !ids.insert(id) => {
                    Err(format!("an earlier criterion has the id `{id}`"))
                }
                id => entry.criterion(id.unwrap_or_default()),
            };
            criterion.map_err(|reason| format!("criterion {place}: {reason}"))
        });
        criteria.collect()
    }
}

impl CriterionEntry {
    /// Its text is empty where it only names another source's criterion.
    fn criterion(&self, id: &str) -> Result<Criterion, String> {
        let text = match &self.text {
            Some(text) => filled("text", text)?,
            None if id.is_empty() => {
                return Err("it needs a `text`, or the `id` of a ticket's criterion".to_owned());
            }
            None if self.required.is_some() => {
                return Err("`required` goes only with `text`".to_owned());
            }
            None => String::new(),
        };
        Ok(Criterion {
            id: id.to_owned(),
            required: self.required.unwrap_or(true),
            checks: self
                .checks
                .iter()
                .flatten()
                .map(CheckEntry::check)
                .collect::<Result<_, _>>()?,
            ..Criterion::stating(text)
        })
    }
}

impl CheckEntry {
    fn check(&self) -> Result<Check, String> {
        let expect = self.expect.unwrap_or_default();
        match (&self.test, &self.command, &self.symbol) {
            (_, _, None) if self.path.is_some() || self.absent.is_some() => {
                Err("`path` and `absent` go only with `symbol`".to_owned())
            }
            (Some(id), None, None) => Ok(Check::Test {
                id: filled("test", id)?,
                expect,
            }),
            (None, Some(command), None) => Ok(Check::Command {
                command: filled("command", command)?,
                expect,
            }),
            (None, None, Some(_)) if self.expect.is_some() => {
                Err("`expect` goes only with `test` or `command`".to_owned())
            }
            (None, None, Some(name)) => {
                self.path
                    .as_deref()
                    .map(globset::Glob::new)
                    .transpose()
                    .map_err(|error| error.to_string())?;
                let (path, absent) = (self.path.clone(), self.absent.unwrap_or(false));
                Ok(Check::Symbol {
                    name: filled("symbol", name)?,
                    path,
                    absent,
                })
            }
            _ => Err("each check needs exactly one of `test`, `command` and `symbol`".to_owned()),
        }
    }
}

fn filled(key: &str, value: &str) -> Result<String, String> {
    match value.trim() {
        "" => Err(format!("`{key}` is empty")),
        value => Ok(value.to_owned()),
    }
}
