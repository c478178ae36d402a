//! Why no intent could be made. Each is the user's to fix.

use shipmoor_core::{Diagnose, limits};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("nothing says what this change is meant to do")]
    Missing,
    #[error("the intent from {0} is empty")]
    Empty(String),
    #[error("{0} is not plain text")]
    NotText(String),
    #[error("{0} is an acceptance file, not a ticket")]
    NotATicket(String),
    #[error("{0} is empty")]
    EmptyFlag(&'static str),
    #[error("the intent has {0} criteria, past the limit of {limit}", limit = limits::CRITERIA)]
    TooManyCriteria(usize),
    #[error(
        "--test and --check are for a task of one requirement, and the one from {from} has {count}"
    )]
    NotOneCriterion { from: String, count: usize },
    #[error("the intent has no criterion named `{id}`")]
    NoSuchCriterion { id: String, known: Vec<String> },
    #[error(transparent)]
    Core(#[from] shipmoor_core::Error),
}

impl Diagnose for Error {
    fn is_usage(&self) -> bool {
        !matches!(self, Self::Core(error) if !error.is_usage())
    }

    fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::Missing | Self::Empty(_) => {
                "state the task with --intent-prompt TEXT, or name a ticket with --intent-file FILE"
            }
            Self::NotText(_) => "save it as Markdown or plain text, in UTF-8",
            Self::NotATicket(_) => "pass it with --acceptance",
            Self::EmptyFlag(_) => "give it a value, or leave it out",
            Self::TooManyCriteria(_) => {
                "split the task, or name only the part that this change does"
            }
            Self::NotOneCriterion { .. } => {
                "name the criterion with --prove CRITERION=TEST, as in --prove c1=test_refund; --plan lists them"
            }
            Self::NoSuchCriterion { known, .. } => {
                return Some(format!("choose from: {}", known.join(", ")));
            }
            Self::Core(error) => return error.fix(),
        };
        Some(fix.to_owned())
    }
}
