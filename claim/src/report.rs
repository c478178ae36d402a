//! `shipmoor.claim_check.v1`: everything that one check found.

mod behaviour;
mod markdown;
mod sarif;
mod strength;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_agent::{Network, Usage};
use shipmoor_core::change::Change;
use shipmoor_core::git::Oid;
use shipmoor_core::mask::{Masked, mask};
pub use shipmoor_judge::Conclusion;
use shipmoor_sandbox::Description;

pub use self::behaviour::{
    BehaviourDifference, BehaviourSummary, SkippedFunction, SuggestedTests, Suggestion,
};
pub use self::strength::{StrengthSummary, Survivor, UnrunRange};
use crate::intent::{Confidence, Intent};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema_version: Version,
    pub verdict: Verdict,
    pub exit_code: u8,
    pub change: ChangeSummary,
    pub intent: IntentSummary,
    pub criteria: Vec<CriterionReport>,
    /// Tests that pass at head and do not pass without the change.
    pub witnesses: Vec<String>,
    /// How firmly the tests hold the changed code. Absent where none of it was examined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strength: Option<StrengthSummary>,
    pub problems: Vec<Problem>,
    /// What stands between this change and a pass, the gravest first.
    pub fix_packet: Vec<Fix>,
    pub suites: Vec<SuiteSummary>,
    /// The old and the new code, called with the same inputs. Absent at `--depth quick`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behaviour: Option<BehaviourSummary>,
    /// Only with `--suggest-tests`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_tests: Option<SuggestedTests>,
    /// What was left out or is worth knowing, and bears on no verdict.
    pub notes: Vec<Masked>,
    pub sandbox: SandboxSummary,
    /// The SHA-256 of the config that applied.
    pub config_digest: String,
    /// What the judge cost, if it was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<JudgeSummary>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub enum Version {
    #[default]
    #[serde(rename = "shipmoor.claim_check.v1")]
    V1,
}

/// From worst to best.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Blocked,
    Inconclusive,
    ReadyWithGaps,
    Ready,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeSummary {
    /// The base commit; null where the change has none.
    #[schemars(with = "Option<String>")]
    pub base: Option<Oid>,
    #[schemars(with = "String")]
    pub base_tree: Oid,
    /// The head commit; null for the index or the working copy.
    #[schemars(with = "Option<String>")]
    pub head: Option<Oid>,
    #[schemars(with = "String")]
    pub head_tree: Oid,
    pub description: String,
    /// How many files differ.
    pub files: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IntentSummary {
    pub text: Masked,
    pub sources: Vec<String>,
    pub confidence: Confidence,
    pub digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CriterionReport {
    pub id: String,
    pub text: Masked,
    pub required: bool,
    pub result: CriterionStatus,
    /// What was seen, a sentence each.
    pub evidence: Vec<Masked>,
    /// For one that declares nothing: the tests that seem to concern it, the likeliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub likely_tests: Vec<String>,
    /// False for one that `supported` settles, such as a changelog entry beside a feature.
    #[serde(default = "yes")]
    pub needs_proof: bool,
    /// Why it is open or blocked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Masked>,
    /// The step that would settle it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<Masked>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_by: Option<Masked>,
    /// Null unless the judge was asked about it.
    pub judge: Option<Judgment>,
}

fn yes() -> bool {
    true
}

/// A criterion's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CriterionStatus {
    Proven,
    Supported,
    Accepted,
    Blocked,
    Open,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judgment {
    pub outcome: JudgeOutcome,
    #[serde(default)]
    pub conclusion: Conclusion,
    pub reason: Masked,
    /// How many of the three samples saw a divergence.
    pub agreed: usize,
    /// Their mean confidence. Null if none saw one.
    pub confidence: Option<f64>,
    /// How many changed files did not fit in the prompt whole.
    pub trimmed_files: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JudgeOutcome {
    Blocked,
    Abstained,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub kind: ProblemKind,
    pub effect: Effect,
    pub tests: Vec<String>,
    pub message: Masked,
    /// The file that it is about, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    Regression,
    HarnessTampered,
    Scan,
    TestSilenced,
    NotRun,
    /// The changed code recognises the inputs of a test that it makes pass.
    SpecialCased,
    ExpectationChanged,
    TestRemoved,
    PartialSuite,
    /// Changed code that no test runs.
    UntestedChange,
    /// A small fault in the changed code that no test notices.
    WeakTests,
    FailingBefore,
    Flaky,
    /// A witness that crashed or hit a limit without the change, and so never failed in the usual way.
    UnfinishedBefore,
    /// Settings that the change's author could have chosen: an uncommitted config, or the change's own `retires`.
    Unvouched,
    /// An agent was asked for, and too few of its samples answered.
    JudgeFailed,
    /// No new behaviour is claimed, and a call gives another result.
    BehaviourChanged,
    /// Runs reached servers outside the sandbox, whose state is of neither revision.
    SharedState,
    /// A kind that a later release wrote. Its `effect` says all that a reader needs.
    #[serde(other)]
    #[schemars(skip)]
    Other,
}

/// From gravest to mildest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Blocked,
    Inconclusive,
    Gap,
    Note,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    pub what: Masked,
    /// The few lines of output that matter.
    pub output: Masked,
    /// A command that shows the failure again; empty if there is none.
    pub reproduce: Masked,
    pub next: Masked,
    /// This check again, with the flags that `next` names; empty if it names none.
    #[serde(default)]
    pub command: Masked,
    pub effect: Effect,
    /// The kind of the problem that this fixes; null if it is about a criterion.
    pub kind: Option<ProblemKind>,
    pub criterion: Option<String>,
    /// A test that fails because of the fault, to be added to the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<TestFile>,
}

/// A new file of tests.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestFile {
    pub path: String,
    pub content: Masked,
}

impl ProblemKind {
    /// Whether it is changed code that the tests do not hold.
    pub fn is_untested_code(self) -> bool {
        matches!(self, Self::UntestedChange | Self::WeakTests)
    }
}

impl Fix {
    /// Whether it asks for a test of changed code.
    pub fn is_untested_code(&self) -> bool {
        self.kind.is_some_and(ProblemKind::is_untested_code)
    }
}

/// One suite's run at head.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSummary {
    pub name: String,
    pub runner: String,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// The files whose tests `--affected` left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SandboxSummary {
    #[serde(flatten)]
    pub tests: Description,
    /// Where the agent could connect. Null with no agent.
    pub agent_network: Option<Network>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JudgeSummary {
    pub agent: Masked,
    #[serde(flatten)]
    pub usage: Usage,
    /// Answers that came from the cache, and cost no call.
    #[serde(default)]
    pub cached_answers: usize,
}

impl From<&Change> for ChangeSummary {
    fn from(change: &Change) -> Self {
        Self {
            base: change.base_commit,
            base_tree: change.base_tree,
            head: change.head_commit,
            head_tree: change.head_tree,
            description: change.description.clone(),
            files: change.files.len(),
        }
    }
}

impl From<&Intent> for IntentSummary {
    fn from(intent: &Intent) -> Self {
        let Intent {
            text,
            sources,
            confidence,
            digest,
            ..
        } = intent;
        Self {
            text: mask(text),
            sources: sources.clone(),
            confidence: *confidence,
            digest: digest.clone(),
        }
    }
}

impl Report {
    pub fn json(&self) -> String {
        format!(
            "{}\n",
            serde_json::to_string_pretty(self).expect("a report has only string keys")
        )
    }
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Blocked => "BLOCKED",
            Self::Inconclusive => "INCONCLUSIVE",
            Self::ReadyWithGaps => "READY WITH GAPS",
            Self::Ready => "READY",
        }
    }

    /// What it means, to someone who has read nothing else.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Blocked => "The check found something wrong with this change.",
            Self::Inconclusive => {
                "The tests do not show whether this change does what its task asked."
            }
            Self::ReadyWithGaps => "Nothing was found wrong, but not all of this change is proven.",
            Self::Ready => "The checks that you declared prove every requirement.",
        }
    }
}

/// The word that the JSON uses for a unit variant.
pub fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant)
        .ok()
        .and_then(|value| value.as_str().map(str::to_owned))
        .unwrap_or_default()
}

impl SuiteSummary {
    /// "12 passed, 1 skipped".
    pub fn counts(&self) -> String {
        let others = [(self.failed, "failed"), (self.skipped, "skipped")]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        others.fold(format!("{} passed", self.passed), |text, (count, what)| {
            format!("{text}, {count} {what}")
        })
    }
}

impl CriterionReport {
    /// The start of its text, to name it by.
    pub fn headline(&self) -> Masked {
        self.text
            .masked_lines()
            .next()
            .unwrap_or_default()
            .shortened(160)
    }
}
