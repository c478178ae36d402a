//! Runs each finding's `reproduce` command in the sandbox, at head and then on base.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use shipmoor_core::change::Change;
use shipmoor_core::finding::{Finding, Report};
use shipmoor_core::git::Oid;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_sandbox::{End, Job, Sandbox, Workspace};

use crate::mapping::REPRODUCE;

const VERIFIED: &str = "verified";
const REPRODUCED: &str = "reproduced";
const OUTPUT_LINES: usize = 20;
const OUTPUT_BYTES: usize = 2000;

/// What `review --verify` needs to run the comments' commands.
pub struct Verifier<'a> {
    pub sandbox: &'a Sandbox,
    pub change: &'a Change,
    /// For each run of each command.
    pub timeout: Duration,
    pub cancel: &'a AtomicBool,
}

/// Head's build output must never reach a run on base, so each side has a workspace of its own.
#[derive(Default)]
struct Workspaces {
    head: Option<Workspace>,
    base: Option<Workspace>,
}

/// A run that says something about the code.
enum Run {
    Passed,
    Failed { output: Masked },
}

impl Verifier<'_> {
    /// Adds `verified` to every finding's evidence, and moves those that were reproduced to the
    /// front.
    pub fn verify(&self, report: &mut Report, progress: &dyn Fn(&str)) {
        let mut workspaces = Workspaces::default();
        for finding in &mut report.findings {
            let verified = match self.reproduce(finding, &mut workspaces, progress) {
                Ok(verified) => verified,
                Err(reason) => {
                    finding.evidence.insert("not_run_because".into(), reason);
                    "not_run"
                }
            };
            finding.evidence.insert(VERIFIED.into(), verified.into());
        }
        report
            .findings
            .sort_by_key(|finding| finding.evidence[VERIFIED] != REPRODUCED);
    }

    /// Gives the value of `verified`, and keeps the output of a failure at head. The error is why
    /// the command shows nothing.
    fn reproduce(
        &self,
        finding: &mut Finding,
        workspaces: &mut Workspaces,
        progress: &dyn Fn(&str),
    ) -> Result<&'static str, Masked> {
        let Some(command) = finding.evidence.get(REPRODUCE) else {
            return Err("the comment gives no command".into());
        };
        progress(&format!("running the command for {}", finding.location()));
        let at_head = self.run(command, self.change.head_tree, &mut workspaces.head)?;
        let Run::Failed { output } = at_head else {
            return Ok("refuted");
        };
        let on_base = self
            .run(command, self.change.base_tree, &mut workspaces.base)
            .map_err(|reason| masked!("without the change, {}", reason))?;
        finding.evidence.insert("output".into(), output);
        Ok(match on_base {
            Run::Passed => REPRODUCED,
            Run::Failed { .. } => "fails_on_both",
        })
    }

    /// The error is why the run is no evidence.
    fn run(&self, command: &str, tree: Oid, slot: &mut Option<Workspace>) -> Result<Run, Masked> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err("the review was interrupted".into());
        }
        let workspace = match slot.take() {
            Some(mut used) => used.reset(tree).map(|()| used),
            None => self.sandbox.workspace(tree),
        };
        let workspace = slot.insert(workspace.map_err(|error| mask(&error.to_string()))?);
        let mut job = Job::new(["sh", "-c", command]);
        job.limits.timeout = self.timeout;
        let outcome = workspace.run_until(&job, self.cancel);
        match outcome.end {
            End::Exited(0) => Ok(Run::Passed),
            End::Exited(126 | 127) => {
                Err("the command names a program that is missing or cannot be run".into())
            }
            // A crash of the code under test is a failure like any other.
            End::Exited(_) | End::Signalled(6 | 8 | 11) => {
                match self.sandbox.suspicion(&outcome.output) {
                    Some(reason) => Err(mask(&reason)),
                    None => Ok(Run::Failed {
                        output: tail(&mask(&outcome.output)),
                    }),
                }
            }
            end => Err(masked!("the command {}", mask(&end.to_string()))),
        }
    }
}

fn tail(output: &Masked) -> Masked {
    let lines = output.lines().count();
    let last = output.window(lines.saturating_sub(OUTPUT_LINES)..lines);
    last.part(|text| {
        text[text.ceil_char_boundary(text.len().saturating_sub(OUTPUT_BYTES))..].trim_end()
    })
}
