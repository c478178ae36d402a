//! The flags that say what the task was.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shipmoor_claim::intent::{self, Intent, Kind, Request};
use shipmoor_core::change::Change;

use crate::exit::Failure;
use crate::ui;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Intent")]
pub(crate) struct IntentArgs {
    /// Criteria with their checks, in YAML
    #[arg(long, value_name = "FILE")]
    acceptance: Option<PathBuf>,
    /// A ticket, in Markdown or plain text
    #[arg(long, value_name = "FILE")]
    intent_file: Option<PathBuf>,
    /// The prompt that the change was made from
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    intent_prompt: Option<String>,
    /// The task in one line
    #[arg(long, value_name = "TEXT")]
    intent: Option<String>,
    /// A test that proves an intent of one criterion, by the runner's own id (repeatable)
    #[arg(long, value_name = "ID")]
    test: Vec<String>,
    /// A test that proves one criterion of any intent, as in c2=test_refund (repeatable)
    #[arg(long, value_name = "CRITERION=TEST", value_parser = proof)]
    prove: Vec<(String, String)>,
    /// A shell command that proves an intent of one criterion by exiting 0 (repeatable)
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// Tests that the task is meant to remove (repeatable)
    #[arg(long, value_name = "GLOB")]
    retire: Vec<String>,
    /// What sort of change this is, whatever its title says. A listed criterion goes by its own
    /// words
    #[arg(long, ignore_case = true, value_parser = kinds())]
    kind: Option<Kind>,
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::NAMES.map(|(name, _)| name))
        .try_map(|name| name.parse::<Kind>())
}

fn proof(value: &str) -> Result<(String, String), &'static str> {
    match value
        .split_once('=')
        .map(|(criterion, test)| (criterion.trim(), test.trim()))
    {
        Some((criterion, test)) if !criterion.is_empty() && !test.is_empty() => {
            Ok((criterion.to_owned(), test.to_owned()))
        }
        _ => Err("give a criterion's id and a test, as in c1=test_refund; --plan lists the ids"),
    }
}

impl IntentArgs {
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.acceptance.iter().chain(&self.intent_file)
    }

    pub(crate) fn resolve(&self, change: &Change) -> Result<Intent, Failure> {
        let request = Request {
            acceptance: self.acceptance.clone(),
            file: self.intent_file.clone(),
            prompt: self.intent_prompt.clone(),
            one_liner: self.intent.clone(),
            tests: self.test.clone(),
            proofs: self.prove.clone(),
            commands: self.check.clone(),
            retire: self.retire.clone(),
            kind: self.kind,
        };
        let intent = intent::resolve(&request, change)?;
        for note in &intent.notes {
            ui::note(note);
        }
        Ok(intent)
    }
}
