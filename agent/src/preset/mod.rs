//! The agent CLIs that we know how to run safely: their flags, their files, their hosts and their
//! output.

mod claude;
mod clouds;
mod codex;
mod cursor;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Answer;
use crate::environment::Environment;
use crate::login::Login;
use crate::schema::SchemaFlag;

pub(crate) const ALL: [&Preset; 3] = [&claude::PRESET, &codex::PRESET, &cursor::PRESET];

pub(crate) struct Preset {
    pub(crate) name: &'static str,
    pub(crate) program: &'static str,
    /// The variable that replaces its command in a review.
    pub(crate) override_variable: &'static str,
    /// The flag that takes a system prompt, if it has one.
    pub(crate) system_flag: Option<&'static str>,
    /// How it takes the schema of its answer, if it can enforce one.
    pub(crate) schema_flag: Option<SchemaFlag>,
    /// The files in its state folder that can make it run a command, each with a content that sets
    /// nothing.
    pub(crate) hook_files: &'static [(&'static str, &'static str)],
    /// Reads the user's own settings for it.
    pub(crate) profile: fn(&Environment) -> Profile,
}

/// What one agent CLI needs on this machine.
#[derive(Debug, Default)]
pub(crate) struct Profile {
    /// Arguments that make it answer once and do nothing else. A flag and its value are one item.
    pub(crate) flags: Vec<Vec<String>>,
    /// The variables that are its own. A final `*` stands for any ending.
    pub(crate) variables: Vec<String>,
    /// Variables that its settings file sets.
    pub(crate) configured: Vec<(String, String)>,
    /// Hosts and URLs.
    pub(crate) hosts: Vec<String>,
    pub(crate) reads: Vec<PathBuf>,
    /// The folders where it keeps its login, which it must be able to refresh.
    pub(crate) state: Vec<PathBuf>,
    /// Its login, if it saves that by rename.
    pub(crate) login: Option<Login>,
    /// What chooses its model and provider.
    pub(crate) settings: String,
}

impl Preset {
    /// The preset that a command's first word names: by its own name, or by its CLI's.
    pub(crate) fn named(word: &str) -> Option<&'static Self> {
        ALL.into_iter()
            .find(|preset| preset.name == word || preset.is_program(word))
    }

    pub(crate) fn is_program(&self, word: &str) -> bool {
        Path::new(word).ends_with(self.program)
    }
}

impl Profile {
    /// Adds our flags to `argv`, less those that it already settles.
    pub(crate) fn add_flags(&self, argv: &mut Vec<String>) {
        let given = argv.clone();
        let is_given = |flag: &str| {
            given
                .iter()
                .any(|word| word.split('=').next() == Some(flag))
        };
        for item in &self.flags {
            // Codex's `-c` may be repeated, so one of the user's does not displace ours.
            if item[0] != "-c" && is_given(&item[0]) {
                continue;
            }
            if item[0].starts_with('-') {
                argv.extend_from_slice(item);
            } else {
                // A subcommand, to which the user's flags belong as well.
                argv.insert(1, item[0].clone());
            }
        }
    }
}

/// The last row that claude and cursor print with `--output-format json`.
#[derive(Deserialize)]
struct ResultRow {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    is_error: bool,
    #[serde(default)]
    result: String,
    /// A run that ended in claude's own error has these, and no `result`.
    #[serde(default)]
    errors: Vec<String>,
    #[serde(default)]
    subtype: String,
    /// The answer, where a schema was given and the model kept to it.
    structured_output: Option<serde_json::Value>,
    total_cost_usd: Option<f64>,
}

impl ResultRow {
    fn cause(self) -> String {
        let causes = [self.result, self.errors.join("; "), self.subtype];
        let mut stated = causes.into_iter().filter(|cause| !cause.is_empty());
        stated.next().unwrap_or_default()
    }
}

/// The answer in a CLI's output, or the error that it reports. Output with no result row is the
/// answer itself.
pub(crate) fn read_output(stdout: &str) -> Result<Answer, String> {
    // With `verbose` on in its settings, claude prints an array of rows.
    let rows = crate::json::values(stdout).flat_map(|value| match value {
        serde_json::Value::Array(rows) => rows,
        row => vec![row],
    });
    match rows
        .filter_map(|row| ResultRow::deserialize(row).ok())
        .filter(|row| row.kind == "result")
        .last()
    {
        Some(row) if row.is_error => Err(row.cause()),
        Some(row) => Ok(Answer {
            text: row
                .structured_output
                .map_or(row.result, |output| output.to_string()),
            cost_usd: row.total_cost_usd,
        }),
        None => Ok(Answer::new(stdout)),
    }
}

fn items(flags: &[&[&str]]) -> Vec<Vec<String>> {
    flags.iter().map(|item| owned(item)).collect()
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(ToString::to_string).collect()
}

/// A settings file's text. One that cannot be read is the CLI's own to complain about.
fn read_settings(path: Option<PathBuf>) -> String {
    let limit = shipmoor_core::limits::DOCUMENT_BYTES;
    path.and_then(|path| shipmoor_core::text::read_file(&path, limit).ok())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_row_is_unwrapped_and_anything_else_is_the_answer() {
        let row = r#"{"type":"result","is_error":false,"result":"yes","total_cost_usd":0.5}"#;
        for stdout in [
            row.to_owned(),
            format!(r#"[{{"type":"system"}},{row}]"#),
            format!("Update ready\n{row}"),
        ] {
            let answer = read_output(&stdout).unwrap();
            assert_eq!((answer.text.as_str(), answer.cost_usd), ("yes", Some(0.5)));
        }
        assert_eq!(
            read_output(r#"{"checks":[]}"#).unwrap().text,
            r#"{"checks":[]}"#
        );
        let failed =
            r#"{"type":"result","subtype":"success","is_error":true,"result":"API Error: 500"}"#;
        assert_eq!(read_output(failed).unwrap_err(), "API Error: 500");
        let crashed = r#"{"type":"result","is_error":true,"errors":["no quota","gave up"]}"#;
        assert_eq!(read_output(crashed).unwrap_err(), "no quota; gave up");
    }

    #[test]
    fn a_flag_of_the_user_s_displaces_ours() {
        let flags = items(&[
            &["exec"],
            &["--color", "never"],
            &["-c", "a=1"],
            &["--ephemeral"],
        ]);
        let profile = Profile {
            flags,
            ..Profile::default()
        };
        for (given, expected) in [
            (
                "codex exec --color=auto -c b=2",
                "codex exec --color=auto -c b=2 -c a=1 --ephemeral",
            ),
            (
                "codex --oss",
                "codex exec --oss --color never -c a=1 --ephemeral",
            ),
        ] {
            let mut argv = given.split(' ').map(str::to_owned).collect();
            profile.add_flags(&mut argv);
            assert_eq!(argv.join(" "), expected);
        }
    }
}
