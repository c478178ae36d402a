//! The advisory review: the user's agent reads each changed file, and its comments become findings.
//!
//! Nothing here can fail a build. The agent sees only masked text of the reviewed revision, and
//! whatever it answers, the worst outcome is a file reported as failed.

mod adapter;
mod cache;
mod client;
mod conversation;
mod diff;
mod file;
mod filter;
mod globs;
mod guidance;
mod history;
mod languages;
mod mapping;
mod placement;
mod prompts;
mod revision;
mod rules;
mod saved;
#[cfg(test)]
mod tests;
mod tools;
mod verify;
mod wire;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

pub use client::Reviewer;
use rayon::prelude::*;
pub use revision::Subject;
pub use rules::{RuleFile, Rules};
pub use saved::{RelocatedFinding, SAVED_REVIEW, relocate};
use shipmoor_agent::Cancel;
use shipmoor_core::config::Loaded;
use shipmoor_core::finding::{FileStatus, Report};
use shipmoor_core::git::FileChange;
use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, files};
pub use verify::Verifier;

use crate::cache::Cache;
use crate::file::Context;
use crate::revision::Revision;

/// How a review is run.
pub struct Options {
    /// What the change is meant to do, if that is known.
    pub task: Option<Masked>,
    /// How many files are reviewed at once.
    pub workers: usize,
    /// How many turns with a tool call a conversation may take. At least one.
    pub turns: usize,
    /// For a file, or for each part of a large one.
    pub file_timeout: Duration,
    /// Whether a last turn drops the comments that the diff contradicts.
    pub filters: bool,
    /// The folder that finished conversations are kept in.
    pub cache: Option<PathBuf>,
    /// Once set, the review ends with the findings made so far.
    pub cancel: Cancel,
}

impl Options {
    /// Whether the user has interrupted the review.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }
}

/// What a review found, and what it cost.
pub struct Review {
    pub report: Report,
    /// How many files needed no call.
    pub cached: usize,
    /// The sum of what the agent's responses say that they used.
    pub tokens: u64,
}

impl Review {
    /// Whether the agent was asked about files and reviewed none of them.
    pub fn has_failed(&self) -> bool {
        let has = |status| self.report.files_that(status).next().is_some();
        has(FileStatus::Failed) && !has(FileStatus::Checked)
    }
}

/// Reviews each file of `subject`. `progress` is told of each as it ends.
pub fn run(
    subject: &Subject,
    loaded: &Loaded,
    rules: &Rules,
    reviewer: Reviewer<'_>,
    options: &Options,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Review> {
    let files = files_of(subject)?;
    let cache = options
        .cache
        .clone()
        .map(|folder| Cache::new(folder, reviewer.identity, options.filters));
    let context = Context {
        revision: Revision::new(subject, loaded)?,
        rules,
        reviewer,
        cache,
        options,
        tokens: AtomicU64::default(),
    };
    let done = AtomicUsize::new(0);
    let review_file = |file| {
        let reviewed = context.review(file);
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        if reviewed.file.status != FileStatus::Skipped && !reviewed.is_cached {
            progress(&format!("[{done}/{}] {}", files.len(), reviewed.file.path));
        }
        reviewed
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.workers.min(files.len()).max(1));
    let reviewed: Vec<_> = match pool.build() {
        // The bridge hands files out one by one, so a slow one holds up no other.
        Ok(pool) => pool.install(|| files.iter().par_bridge().map(review_file).collect()),
        Err(_) => files.iter().map(review_file).collect(),
    };

    let cached = reviewed.iter().filter(|each| each.is_cached).count();
    let mut findings = Vec::new();
    let mut reports = Vec::new();
    for each in reviewed {
        findings.extend(each.findings);
        reports.push(each.file);
    }
    Ok(Review {
        report: Report::new(findings, reports),
        cached,
        tokens: context.tokens.into_inner(),
    })
}

fn files_of(subject: &Subject) -> Result<Vec<FileChange>> {
    match subject {
        Subject::Change(change) => Ok(change.files.clone()),
        Subject::Files { files, scope } => {
            let paths = files
                .paths()?
                .into_iter()
                .filter(|path| files::is_within(path, scope));
            Ok(paths
                .map(|path| FileChange {
                    path,
                    renamed_from: None,
                    old: None,
                    new: None,
                })
                .collect())
        }
    }
}
