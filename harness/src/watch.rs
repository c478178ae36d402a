//! Scans the working copy whenever it comes to rest, for an agent or an editor that has no hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use serde::Serialize;
use shipmoor_core::change::Selection;
use shipmoor_core::config::{HarnessMode, Loaded, Trust};
use shipmoor_core::files;
use shipmoor_core::finding::{Report, Severity};
use shipmoor_core::git::Oid;

use crate::error::Result;
use crate::inbox::{self, Entry, Inbox};
use crate::{Store, advice};

const EVENTS_FILE: &str = "watch.jsonl";
/// A log that is written without pause delays a scan by this many waits, and no more.
const MOST_WAITS: u32 = 10;

/// It holds no message and no source, so it is safe to pass to anything.
#[derive(Debug, Serialize)]
pub struct Event {
    event: &'static str,
    /// What changed since the last event. The summary covers all that differs from HEAD.
    paths: Vec<String>,
    findings_summary: Summary,
    /// As `shipmoor scan --changed` would exit.
    exit_code: u8,
    #[serde(skip)]
    mode: HarnessMode,
}

#[derive(Debug, Serialize)]
struct Summary {
    counts_by_severity: BTreeMap<Severity, usize>,
    rule_ids: BTreeSet<String>,
    total: usize,
}

impl Event {
    /// One line of JSON, with its line break.
    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("an event has only string keys") + "\n"
    }

    /// Whether a finding fails the scan, and the mode is `block`.
    pub fn blocks(&self) -> bool {
        self.exit_code != 0 && self.mode == HarnessMode::Block
    }
}

/// Repeated scans of one working copy, each compared with the last.
pub struct Scans {
    root: PathBuf,
    store: Store,
    /// The tree and the fingerprints of the last event.
    last: Option<(Oid, BTreeSet<String>)>,
}

impl Scans {
    /// For the work tree at `root`. Nothing is scanned yet.
    pub fn of(root: &Path) -> Result<Self> {
        Ok(Self {
            root: root.to_owned(),
            store: Store::of(root)?,
            last: None,
        })
    }

    /// `None` if nothing differs from the last event. New findings go to the inbox.
    pub fn scan(&mut self) -> Result<Option<Event>> {
        let change = Selection::Changed.resolve(Some(&self.root), &[])?;
        let config = Loaded::for_change(&change, None, Trust::of_environment())?;
        let mut findings = shipmoor_scan::change(&change, &config)?.findings;
        findings.extend(advice::standing(&change));
        let report = Report::new(findings, Vec::new());
        let fingerprints = report.findings.iter().map(|it| it.fingerprint.clone());
        let now = (change.head_tree, fingerprints.collect());
        if self.last.as_ref() == Some(&now) {
            return Ok(None);
        }
        let (last_tree, known) = self
            .last
            .replace(now)
            .unwrap_or((change.base_tree, BTreeSet::new()));
        let findings: Vec<_> = report
            .findings
            .iter()
            .filter(|it| !known.contains(&it.fingerprint))
            .cloned()
            .collect();
        if !findings.is_empty() {
            Inbox::add(
                &self.store,
                Entry {
                    findings,
                    ..Entry::new("watch", "", inbox::Event::Edit)
                },
            )?;
        }
        let deltas = change.repo.deltas(last_tree, change.head_tree)?;
        let fails = report.gating(config.config.thresholds.fail_on).count() > 0;
        Ok(Some(Event {
            event: "scan",
            paths: deltas
                .iter()
                .map(|delta| delta.path.to_string_lossy().into_owned())
                .collect(),
            findings_summary: Summary {
                counts_by_severity: report.counts_by_severity(),
                rule_ids: report
                    .findings
                    .iter()
                    .map(|it| it.rule_id.clone())
                    .collect(),
                total: report.findings.len(),
            },
            exit_code: u8::from(fails),
            mode: self.store.mode(&config.config.harness),
        }))
    }

    /// Where `--emit file` writes.
    pub fn events_file(&self) -> PathBuf {
        self.store.folder().join(EVENTS_FILE)
    }

    /// Adds the event to [`Self::events_file`].
    pub fn append(&self, event: &Event) -> Result<()> {
        Ok(inbox::append(&self.store, EVENTS_FILE, &event.line())?)
    }
}

/// Watches each folder by itself, so that ignored ones such as `node_modules` use none of the
/// kernel's watches.
pub struct Watcher {
    root: PathBuf,
    watcher: RecommendedWatcher,
    changes: Receiver<Vec<PathBuf>>,
}

impl Watcher {
    /// Starts watching every folder beneath `root` that git does not ignore.
    pub fn start(root: &Path) -> Result<Self> {
        let (sender, changes) = mpsc::channel();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own scan reads files. An error may stand for lost events, and so counts as one.
            let paths = match event {
                Ok(event) if matches!(event.kind, EventKind::Access(_)) => return,
                Ok(event) => event.paths,
                Err(_) => Vec::new(),
            };
            sender.send(paths).ok();
        })?;
        let mut watcher = Self {
            root: root.to_owned(),
            watcher,
            changes,
        };
        watcher.cover_folders()?;
        Ok(watcher)
    }

    /// Returns once something has changed and then been left alone for `quiet`.
    pub fn wait(&mut self, quiet: Duration) -> Result<()> {
        let first = self
            .changes
            .recv()
            .map_err(|_| notify::Error::generic("its watcher has ended"))?;
        let start = Instant::now();
        let is_overdue = || start.elapsed() >= quiet.saturating_mul(MOST_WAITS);
        let mut has_new_folders = may_add_a_folder(&first);
        while !is_overdue()
            && let Ok(paths) = self.changes.recv_timeout(quiet)
        {
            has_new_folders |= may_add_a_folder(&paths);
        }
        if has_new_folders || is_overdue() {
            self.cover_folders()?;
        }
        Ok(())
    }

    fn cover_folders(&mut self) -> Result<()> {
        let is_ours_to_watch = |entry: &ignore::DirEntry| {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.file_name() != ".git"
                && !files::is_dependency_folder(entry.path())
        };
        let mut walk = ignore::WalkBuilder::new(&self.root);
        for folder in walk
            .hidden(false)
            .ignore(false)
            .filter_entry(is_ours_to_watch)
            .build()
            .flatten()
        {
            match self
                .watcher
                .watch(folder.path(), RecursiveMode::NonRecursive)
            {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(error.into());
                }
                // Any other failure is a folder that is gone already, or that the scan cannot read
                // either.
                _ => {}
            }
        }
        Ok(())
    }
}

/// No paths stand for lost events, which could be about anything.
fn may_add_a_folder(paths: &[PathBuf]) -> bool {
    let is_telling = |path: &PathBuf| path.is_dir() || path.ends_with(".gitignore");
    paths.is_empty() || paths.iter().any(is_telling)
}
