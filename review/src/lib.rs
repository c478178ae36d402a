//! The advisory review: the user's agent reads each changed file, and its comments become findings.
//!
//! Nothing here can close a gate. The agent sees only masked text of the reviewed revision, and whatever
//! it answers, the worst outcome is a file reported as failed.

mod adapter;
mod cache;
mod conversation;
mod diff;
mod file;
mod filter;
mod globs;
mod guidance;
mod languages;
mod line;
mod mapping;
mod memory;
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
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

pub use line::Reviewer;
pub use revision::Subject;
pub use rules::{RuleFile, Rules};
pub use saved::{Standing, still_standing};
use shipmoor_agent::Cancel;
use shipmoor_core::config::Loaded;
use shipmoor_core::finding::{FileStatus, Report};
use shipmoor_core::git::FileChange;
use shipmoor_core::{Result, files};
pub use verify::Verifier;

use crate::cache::Cache;
use crate::file::Context;
use crate::revision::Revision;

pub struct Options {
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
    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }
}

pub struct Review {
    pub report: Report,
    /// How many files needed no call.
    pub cached: usize,
}

impl Review {
    /// Whether the agent was asked about files and reviewed none of them.
    pub fn has_failed(&self) -> bool {
        let has = |status| self.report.files_that(status).next().is_some();
        has(FileStatus::Failed) && !has(FileStatus::Checked)
    }
}

pub fn run(
    subject: &Subject,
    loaded: &Loaded,
    rules: &Rules,
    reviewer: Reviewer<'_>,
    options: &Options,
    progress: &dyn Fn(&str),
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
    };
    let next = AtomicUsize::new(0);
    let (mut findings, mut reports, mut cached) = (Vec::new(), Vec::new(), 0);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for _ in 0..options.workers.min(files.len()) {
            let (sender, context, files, next) = (sender.clone(), &context, &files, &next);
            scope.spawn(move || {
                while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                    sender.send(context.review(file)).ok();
                }
            });
        }
        drop(sender);
        for (done, reviewed) in (1..).zip(results) {
            if reviewed.file.status != FileStatus::Skipped && !reviewed.is_cached {
                progress(&format!("[{done}/{}] {}", files.len(), reviewed.file.path));
            }
            cached += usize::from(reviewed.is_cached);
            findings.extend(reviewed.findings);
            reports.push(reviewed.file);
        }
    });
    Ok(Review {
        report: Report::new(findings, reports),
        cached,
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
