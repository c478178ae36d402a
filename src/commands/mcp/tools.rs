//! The tools, and the command line that each call stands for.
//!
//! Only the flags written here can be reached. None of them accepts a criterion, retires a test,
//! runs a command of the caller's or widens the sandbox.

use std::path::Path;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use shipmoor_claim::plan::Plan;
use shipmoor_core::finding;

#[derive(Clone, Copy)]
pub(super) enum Tool {
    ClaimCheck,
    Plan,
    Scan,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClaimArguments {
    /// The task, in the user's own words. Each sentence or list item is one requirement.
    intent: String,
    /// Tests that prove a task of one requirement, by the test runner's own ids, such as
    /// `tests/test_shop.py::test_discount`. Where the task has several, write each as
    /// `CRITERION=TEST`, as in `c1=tests/test_shop.py::test_discount`.
    tests: Option<Vec<String>>,
    /// A branch or commit. Everything since the merge-base with it is checked, uncommitted edits
    /// included. By default, the current branch's work.
    base: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScanArguments {
    /// A file or folder in the project. By default, the whole project.
    path: Option<String>,
}

impl Tool {
    pub(super) const ALL: [Self; 3] = [Self::ClaimCheck, Self::Plan, Self::Scan];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::ClaimCheck => "claim_check",
            Self::Plan => "plan",
            Self::Scan => "scan",
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::ClaimCheck => {
                "Check that the current change does what the task asked. Runs the project's tests \
                 in a sandbox, with and without the change, and leaves your files as they are. \
                 `verdict` is ready, ready_with_gaps, inconclusive or blocked; `fix_packet` says \
                 what to do next. Takes at least as long as the test suite."
            }
            Self::Plan => {
                "Show the requirements that claim_check would read from a task, and the test runs \
                 that it would start with. Runs nothing."
            }
            Self::Scan => {
                "Find imports of packages that the project does not have, placeholder code, \
                 swallowed errors and secrets. Reads the source, and runs nothing."
            }
        }
    }

    pub(super) fn definition(self) -> rmcp::model::Tool {
        let tool = rmcp::model::Tool::new(self.name(), self.description(), JsonObject::new())
            .with_annotations(ToolAnnotations::new().read_only(true));
        match self {
            Self::ClaimCheck => tool
                .with_input_schema::<ClaimArguments>()
                .with_output_schema::<shipmoor_claim::Report>(),
            Self::Plan => tool
                .with_input_schema::<ClaimArguments>()
                .with_output_schema::<Plan>(),
            Self::Scan => tool
                .with_input_schema::<ScanArguments>()
                .with_output_schema::<finding::Report>(),
        }
    }

    /// The words after `shipmoor`, or what is wrong with the arguments.
    pub(super) fn command_line(self, arguments: JsonObject) -> Result<Vec<String>, String> {
        match self {
            Self::ClaimCheck => claim_check(parse(arguments)?),
            Self::Plan => {
                let mut words = claim_check(parse(arguments)?)?;
                words.push("--plan".to_owned());
                Ok(words)
            }
            Self::Scan => scan(parse(arguments)?),
        }
    }
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, String> {
    serde_json::from_value(arguments.into()).map_err(|error| format!("wrong arguments: {error}"))
}

/// Each value is joined to its flag with `=`, so that none can be read as another flag.
fn claim_check(arguments: ClaimArguments) -> Result<Vec<String>, String> {
    if arguments.intent.trim().is_empty() {
        return Err("`intent` is empty; give the task in the user's own words".to_owned());
    }
    let mut words = ["claim-check", "--json", "--for-agent"]
        .map(String::from)
        .to_vec();
    words.push(format!("--intent-prompt={}", arguments.intent));
    for test in arguments.tests.unwrap_or_default() {
        let is_an_id = |id: &str| {
            !id.starts_with('-') && id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        };
        let names_a_criterion = test.split_once('=').is_some_and(|(id, _)| is_an_id(id));
        let flag = if names_a_criterion { "prove" } else { "test" };
        words.push(format!("--{flag}={test}"));
    }
    if let Some(base) = arguments.base.filter(|base| !base.is_empty()) {
        words.push(format!("--from={base}"));
    }
    Ok(words)
}

fn scan(arguments: ScanArguments) -> Result<Vec<String>, String> {
    let mut words = ["scan", "--json", "--"].map(String::from).to_vec();
    if let Some(path) = arguments.path.filter(|path| !path.is_empty()) {
        let resolve = |path: &str| {
            let resolved = Path::new(path).canonicalize();
            resolved.map_err(|error| format!("cannot read `{path}`: {error}"))
        };
        let folder = resolve(".")?;
        if !resolve(&path)?.starts_with(&folder) {
            let folder = folder.display();
            return Err(format!("`{path}` is outside {folder}; give a path in it"));
        }
        words.push(path);
    }
    Ok(words)
}
