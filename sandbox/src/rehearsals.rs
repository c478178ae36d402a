//! The rehearsals that have worked for a repository, so that a short command need not wait for them again.
//!
//! Only successes are kept, so a stronger set-up is always tried afresh. Nor are they trusted: a run that
//! was not rehearsed checks all that a rehearsal would, and does not begin if anything falls short.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::plan::Report;
use crate::{End, Support, folder};

const PREFIX: &str = "rehearsed-";

#[derive(Debug)]
pub(crate) struct Rehearsals {
    folder: PathBuf,
    have_misled: AtomicBool,
}

impl Rehearsals {
    pub(crate) fn within(folder: PathBuf) -> Self {
        Self {
            folder,
            have_misled: AtomicBool::new(false),
        }
    }

    pub(crate) fn has(&self, support: &Support) -> bool {
        self.mark(support).exists()
    }

    pub(crate) fn add(&self, support: &Support) {
        // Without the mark, the next run merely rehearses.
        File::create_new(self.mark(support)).ok();
    }

    /// Forgets them all, if a run that relied on one failed for a reason of the machine's.
    pub(crate) fn learn_from(&self, report: &Report) {
        if matches!(report.end, End::SetupFailed(_)) {
            let is_mark =
                |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(PREFIX);
            folder::entries(&self.folder)
                .filter(is_mark)
                .for_each(|mark| drop(fs::remove_file(mark.path())));
            self.have_misled
                .store(report.never_began, Ordering::Relaxed);
        }
    }

    pub(crate) fn have_misled(&self) -> bool {
        self.have_misled.load(Ordering::Relaxed)
    }

    fn mark(&self, Support { tier, limits, .. }: &Support) -> PathBuf {
        self.folder.join(format!("{PREFIX}{tier}-{limits}"))
    }
}
