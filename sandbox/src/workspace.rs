//! One revision, private and writable, and the commands run in it.

mod plan;
mod scratch;
mod setups;

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use shipmoor_core::git::Oid;
use shipmoor_core::mask;

use crate::folder::Temporary;
use crate::sandbox::Shared;
use crate::streams::{Excerpt, Streams, Tee};
use crate::tree::Checkout;
use crate::{End, Job, Outcome, Result, Tier};

/// The folders that a reset empties.
const PRIVATE: [&str; 3] = ["scratch", "tmp", "home"];

/// Tests that make commits count on the user having told git a name.
const GIT_IDENTITY: &str = "[user]\n\tname = nobody\n\temail = nobody@localhost\n";

/// A private, writable copy of one revision, in which commands run confined.
pub struct Workspace {
    shared: Arc<Shared>,
    tree: Oid,
    /// `None` with no tier, when nothing will run.
    checkout: Option<Checkout>,
    private: Temporary,
    scratch: PathBuf,
    /// The folder that keeps Python from an installed copy of the project, if there is such a copy.
    redirects: Option<PathBuf>,
    is_offline: bool,
    notes: Mutex<HashMap<String, String>>,
}

impl Workspace {
    pub(crate) fn new(shared: Arc<Shared>, tree: Oid, for_build_cache: bool) -> Result<Self> {
        let private = Temporary::new()?;
        let has_tier = shared.support.tier != Tier::None;
        let checkout = has_tier
            .then(|| Checkout::new(Arc::clone(&shared), tree, for_build_cache))
            .transpose()?;
        let scratch = private.path().join("scratch");
        let mut workspace = Self {
            scratch,
            redirects: None,
            is_offline: false,
            notes: Mutex::default(),
            shared,
            tree,
            checkout,
            private,
        };
        workspace.renew_private_folders()?;
        Ok(workspace)
    }

    /// Where commands see the tree. Only they do: on the host this path may be the working copy.
    pub fn root(&self) -> &Path {
        self.checkout
            .as_ref()
            .map_or(self.shared.change.repo.root(), Checkout::root)
    }

    /// A folder outside the tree that commands see at the same path, and may write to.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Offline, commands get neither the host's network nor a forwarded port, whatever the config
    /// says.
    pub fn set_offline(&mut self, is_offline: bool) {
        self.is_offline = is_offline;
    }

    /// What an earlier run noted under `key`, if this workspace has held the same tree ever since.
    pub fn noted(&self, key: &str) -> Option<String> {
        let notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.get(key).cloned()
    }

    /// Notes something that later runs of this tree need not find out again.
    pub fn note(&self, key: String, value: String) {
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        notes.insert(key, value);
    }

    /// The files that one run writes are there for the next.
    pub fn run(&self, job: &Job) -> Outcome {
        self.run_captured(job, None)
    }

    /// The same, but the run ends as [`End::Cancelled`] once `cancel` is set.
    pub fn run_until(&self, job: &Job, cancel: &AtomicBool) -> Outcome {
        self.run_captured(job, Some(cancel))
    }

    fn run_captured(&self, job: &Job, cancel: Option<&AtomicBool>) -> Outcome {
        let start = Instant::now();
        let mut output = Excerpt::default();
        let end = match job
            .stdout
            .as_deref()
            .map(|name| self.create_in_scratch(name))
            .transpose()
        {
            Ok(mut file) => {
                let stdout = file.as_mut().map(|file| file as &mut dyn Write);
                self.execute(
                    job,
                    Streams {
                        stdout,
                        cancel,
                        ..Streams::to(&mut output)
                    },
                )
            }
            Err(error) => End::SetupFailed(format!("cannot create the file for stdout: {error}")),
        };
        Outcome {
            end,
            output: output.text(),
            elapsed: start.elapsed(),
        }
    }

    /// The same, with our own stdin, and with output passed on to our stdout and stderr as it
    /// comes.
    pub fn run_attached(&self, job: &Job) -> Outcome {
        let start = Instant::now();
        let mut stdout = Tee(io::stdout(), Excerpt::default());
        let mut stderr = Tee(io::stderr(), Excerpt::default());
        let end = self.execute(
            job,
            Streams {
                stdin: None,
                stdout: Some(&mut stdout),
                ..Streams::to(&mut stderr)
            },
        );
        Outcome {
            end,
            output: stdout.1.text() + &stderr.1.text(),
            elapsed: start.elapsed(),
        }
    }

    /// Goes back to exactly `tree`, with scratch, `/tmp` and HOME empty. Build output stays, and
    /// every file that is not what it was built from looks newer than it.
    pub fn reset(&mut self, tree: Oid) -> Result<()> {
        if self.tree != tree {
            self.notes = Mutex::default();
        }
        self.tree = tree;
        if let Some(checkout) = &mut self.checkout {
            checkout.reset(tree)?;
        }
        Ok(self.renew_private_folders()?)
    }

    fn renew_private_folders(&mut self) -> io::Result<()> {
        for name in PRIVATE {
            self.private.empty(name)?;
        }
        fs::write(self.private.path().join("home/.gitconfig"), GIT_IDENTITY)?;
        if let Some(checkout) = self
            .checkout
            .as_ref()
            .filter(|_| !self.shared.copies.is_empty())
        {
            let folder = self.private.empty("python")?;
            self.shared
                .copies
                .redirect(&folder, checkout.files(), checkout.root())?;
            self.redirects = Some(folder);
        }
        Ok(())
    }

    pub(crate) fn save_build_cache(mut self) -> Result<()> {
        self.checkout
            .take()
            .map_or(Ok(()), Checkout::save_build_cache)
    }

    fn execute<'a>(&'a self, job: &Job, streams: Streams<'a>) -> End {
        let Some(checkout) = &self.checkout else {
            return self.shared.support.refusal();
        };
        if job.argv.is_empty() {
            return End::SetupFailed("the command is empty".to_owned());
        }
        let streams = Streams {
            lock: Some(checkout.lock()),
            ..streams
        };
        let plan = self.plan(checkout, job);
        let report = self.shared.launcher.execute(&plan, streams);
        match checkout.rebuilt_meanwhile() {
            Some(build) => End::SetupFailed(format!(
                "the working copy's {} was rebuilt meanwhile; run this again, or with --clean",
                build.display()
            )),
            None => report.end,
        }
    }
}

impl Drop for Workspace {
    /// A copy of the tree stays in the cache, and a test may have logged a secret to a file in it.
    fn drop(&mut self) {
        if mask::has_variables()
            && self.shared.support.tier != Tier::Overlay
            && let Some(checkout) = &mut self.checkout
        {
            checkout.reset(self.tree).ok();
        }
    }
}
