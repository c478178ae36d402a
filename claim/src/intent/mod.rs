//! What the task asked for, split into criteria and frozen with a digest.
//!
//! A source (`sources`) gives a `Draft`: an acceptance file is one already; free text is read as
//! Markdown (`markdown`, `sections`), and its requirements are picked out (`split`). Drafts are
//! then joined into one [`Intent`].

mod acceptance;
pub(crate) mod access;
pub(crate) mod asides;
mod clauses;
pub(crate) mod code_names;
mod commits;
mod draft;
mod error;
mod failing_tests;
mod flaky_tests;
mod kind;
mod list_markers;
mod markdown;
mod off_limits;
mod phrases;
pub(crate) mod requests;
mod sections;
mod sources;
mod split;
pub(crate) mod test_work;
pub(crate) mod topics;
pub(crate) mod unchanged;
pub(crate) mod unwanted;
pub(crate) mod upkeep;
pub(crate) mod wiring;

use std::path::PathBuf;

pub use acceptance::AcceptanceFile;
pub use error::Error;
pub use kind::Kind;
pub(crate) use kind::{is_plainly_worded, only_reads_as_a_refactor};
pub(crate) use off_limits::OffLimits;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_core::change::Change;
use shipmoor_core::mask::{mask, register_secrets};
pub use sources::ACCEPTANCE_FILE;

/// What the user said about the intent. With no source named, the change is searched for one.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub acceptance: Option<PathBuf>,
    /// A ticket, in Markdown or plain text.
    pub file: Option<PathBuf>,
    pub prompt: Option<String>,
    pub one_liner: Option<String>,
    pub tests: Vec<String>,
    /// A criterion's id, and a test that proves it.
    pub proofs: Vec<(String, String)>,
    pub commands: Vec<String>,
    pub retire: Vec<String>,
    pub kind: Option<Kind>,
}

/// Its text is as the user wrote it: mask it before it is shown or sent.
///
/// Attestations store it, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub text: String,
    pub sources: Vec<String>,
    pub confidence: Confidence,
    /// Of the text, the criteria and the retired tests; the same however the file was saved.
    pub digest: String,
    pub criteria: Vec<Criterion>,
    pub retires: Vec<Retire>,
    /// The checks come from an acceptance file that the change wrote, and that nobody vouched for.
    pub self_written: bool,
    /// What was passed over on the way, for the user to hear.
    pub notes: Vec<String>,
}

/// How closely the source pins down the task.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// One line.
    Low,
    /// Prose.
    Medium,
    /// A list of criteria.
    High,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criterion {
    pub id: String,
    /// Where it is a whole message, the subject comes first, and a blank line follows it.
    pub text: String,
    pub required: bool,
    pub checks: Vec<Check>,
    pub claims_new_behaviour: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Check {
    Test {
        id: String,
        expect: Expect,
    },
    Command {
        command: String,
        expect: Expect,
    },
    Symbol {
        name: String,
        path: Option<String>,
        absent: bool,
    },
}

/// What a test or command must have done before the change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    /// It failed before the change, and passes now.
    #[default]
    FailsBefore,
    /// It passes now, and need not have failed before.
    Holds,
}

/// Tests that the task is meant to remove.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retire {
    pub glob: String,
    pub self_written: bool,
}

impl Intent {
    /// Whether there is one criterion, and its text `fits`.
    pub(crate) fn is_only(&self, fits: impl Fn(&str) -> bool) -> bool {
        matches!(&self.criteria[..], [only] if fits(&only.text))
    }

    pub(crate) fn claims_no_change(&self) -> bool {
        !self.criteria.is_empty() && self.criteria.iter().all(|it| !it.claims_new_behaviour)
    }

    /// Whether `criterion` claims new behaviour, and a test of that has yet to be found. Checks that
    /// the change chose for itself count only if they must fail without it.
    pub(crate) fn lacks_its_own_proof(&self, criterion: &Criterion) -> bool {
        let must_fail_before = |check: &Check| match check {
            Check::Test { expect, .. } | Check::Command { expect, .. } => {
                *expect == Expect::FailsBefore
            }
            Check::Symbol { .. } => false,
        };
        let mut checks = criterion.checks.iter();
        criterion.claims_new_behaviour
            && !checks.any(|check| !self.self_written || must_fail_before(check))
    }

    /// Every check that a criterion declares.
    pub(crate) fn checks(&self) -> impl Iterator<Item = &Check> {
        self.criteria.iter().flat_map(|criterion| &criterion.checks)
    }

    /// The ids of the declared tests.
    pub(crate) fn declared_tests(&self) -> impl Iterator<Item = &str> {
        self.checks().filter_map(|check| match check {
            Check::Test { id, .. } => Some(id.as_str()),
            _ => None,
        })
    }
}

pub fn resolve(request: &Request, change: &Change) -> Result<Intent, Error> {
    let drafts = sources::gather(request, change)?;
    let prose = draft::paragraphs(drafts.iter().map(|draft| &draft.prose));
    let reads_as_a_refactor = drafts.iter().all(|draft| draft.listed.is_none())
        && only_reads_as_a_refactor(&prose)
        && kind::looks_like_its_refactor(&prose, change)?;
    let known = request
        .kind
        .or(reads_as_a_refactor.then_some(Kind::Refactor));
    let kind_of = |headline: &str| known.unwrap_or_else(|| Kind::of(headline, &change.files));
    let mut request = request.clone();
    let proving = request.proofs.iter_mut().map(|(_, test)| test);
    for id in request.tests.iter_mut().chain(proving) {
        *id = from_the_root(id, change);
    }
    let mut intent = draft::freeze(drafts, &request, kind_of)?;
    mark_off_limits(&mut intent.criteria, change)?;
    // A criterion's lines are joined, and a secret may be known only by having a line of its own.
    let criteria = intent.criteria.iter().map(|it| mask(&it.text).to_string());
    register_secrets(&intent.text, &Vec::from_iter(criteria).join("\n"));
    Ok(intent)
}

/// Leaving code alone is no new behaviour, but cannot stand for the task.
fn mark_off_limits(criteria: &mut [Criterion], change: &Change) -> Result<(), Error> {
    let is_the_task = |it: &Criterion| {
        it.required && OffLimits::in_words(&it.text).is_empty() && !draft::is_aside(&it.text)
    };
    if !criteria.iter().any(is_the_task) {
        return Ok(());
    }
    let base = change.base();
    for criterion in criteria {
        let named = OffLimits::in_words(&criterion.text);
        let found: Result<Vec<_>, _> = named.iter().map(|it| it.is_code_in(&base)).collect();
        if !named.is_empty() && !found?.contains(&false) {
            criterion.claims_new_behaviour = false;
        }
    }
    Ok(())
}

/// A test's id may start with an absolute path, as editors and shells complete it.
fn from_the_root(id: &str, change: &Change) -> String {
    let (file, rest) = id.split_at(id.find("::").unwrap_or(id.len()));
    let inside = file
        .starts_with('/')
        .then(|| change.repo.relative(file.as_ref()));
    inside
        .flatten()
        .map_or_else(|| id.to_owned(), |file| file + rest)
}

#[cfg(test)]
mod tests;
