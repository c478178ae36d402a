//! An open buffer, and what the scan and the saved review say of it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gen_lsp_types::Uri;
use percent_encoding::percent_decode_str;
use shipmoor_core::config::Loaded;
use shipmoor_core::finding::{Finding, Report, Threshold};
use shipmoor_core::{Error, Result, files, limits, mask, text};
use shipmoor_lang::syntax::Language;
use shipmoor_review::SAVED_REVIEW;

/// When a review was saved, and the folder that it was run in.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SavedReview(SystemTime, PathBuf);

#[derive(Default)]
pub(super) struct Document {
    path: PathBuf,
    pub(super) text: String,
    pub(super) scanned: Vec<Finding>,
    pub(super) threshold: Threshold,
    /// At the lines that they had when the review was saved.
    pub(super) reviewed: Vec<Finding>,
    review: Option<SavedReview>,
}

impl Document {
    /// `None` for a buffer that is no local file.
    pub(super) fn open(uri: &Uri, text: String) -> Option<Self> {
        let path = uri.0.strip_prefix("file:")?;
        let path = path
            .strip_prefix("//localhost")
            .or(path.strip_prefix("//"))
            .unwrap_or(path);
        let path = PathBuf::from(&*percent_decode_str(path).decode_utf8().ok()?);
        path.is_absolute().then(|| Self {
            path,
            text,
            ..Self::default()
        })
    }

    pub(super) fn has_a_new_review(&self) -> bool {
        self.latest_review() != self.review
    }

    /// Scans the text and reads the saved review. Gives what stood in the way of either.
    pub(super) fn check(&mut self) -> Vec<String> {
        self.scanned.clear();
        self.reviewed.clear();
        [self.scan(), self.read_review()]
            .into_iter()
            .filter_map(Result::err)
            .map(|error| error.to_string())
            .collect()
    }

    fn scan(&mut self) -> Result<()> {
        // Finding the project lists its files, which a buffer with nothing to find is not worth.
        if Language::of_path(&self.path.to_string_lossy()).is_none()
            && mask::secrets(&self.text).is_empty()
        {
            return Ok(());
        }
        // A new buffer has no file yet, and perhaps no folder.
        let existing = self
            .path
            .ancestors()
            .find(|path| path.exists())
            .unwrap_or(&self.path);
        let unsaved = self
            .path
            .strip_prefix(existing)
            .unwrap_or(Path::new(""))
            .to_string_lossy();
        let (project, scope) = shipmoor_scan::whole_files(existing)?;
        let loaded = Loaded::for_folder(project.root(), None)?;
        self.threshold = loaded.config.thresholds.fail_on;
        self.scanned = shipmoor_scan::buffer(
            &project,
            &files::join(&scope, &unsaved),
            &self.text,
            &loaded,
        )?
        .findings;
        Ok(())
    }

    fn read_review(&mut self) -> Result<()> {
        self.review = self.latest_review();
        let Some(SavedReview(_, folder)) = &self.review else {
            return Ok(());
        };
        let saved = text::read_file(&folder.join(SAVED_REVIEW), limits::AGENT_ANSWER_BYTES)?;
        let report: Report = serde_json::from_str(&saved).map_err(|error| Error::Invalid {
            name: SAVED_REVIEW.to_owned(),
            reason: error.to_string(),
        })?;
        // Its paths start from the project's root, which is that folder or one above it.
        let is_here = |finding: &Finding| {
            folder
                .ancestors()
                .any(|root| root.join(&finding.path) == self.path)
        };
        self.reviewed = report
            .findings
            .into_iter()
            .filter(|it| it.is_advisory() && is_here(it))
            .collect();
        Ok(())
    }

    fn latest_review(&self) -> Option<SavedReview> {
        let saved_in = |folder: &Path| {
            let file = folder
                .join(SAVED_REVIEW)
                .metadata()
                .ok()
                .filter(|file| file.is_file())?;
            Some(SavedReview(file.modified().ok()?, folder.to_owned()))
        };
        self.path.ancestors().skip(1).filter_map(saved_in).max()
    }
}
