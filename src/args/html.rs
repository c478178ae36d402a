//! The flags that ask for the report as a page.

use std::path::{Path, PathBuf};

use shipmoor_claim::Report;
use shipmoor_claim::details::Details;
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::{finding, output};

use crate::exit::Failure;
use crate::github::read_report;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct HtmlArgs {
    /// Also write the report as one self-contained page, with the diff
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show on that page the comments that `shipmoor review --json` wrote to this file
    #[arg(long, value_name = "FILE", requires = "html")]
    html_review: Option<PathBuf>,
}

/// A page that was asked for, and is still to be written.
pub(crate) struct HtmlWriter<'a> {
    path: &'a Path,
    review: Option<finding::Report>,
}

impl HtmlArgs {
    /// The files that are no part of the change, even if they lie in the working copy.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.html.iter().chain(&self.html_review).cloned().collect()
    }

    /// Reads the review now, so that a wrong file is refused before any test runs.
    pub(crate) fn prepare(&self) -> Result<Option<HtmlWriter<'_>>, Failure> {
        let Some(path) = &self.html else {
            return Ok(None);
        };
        let review = match &self.html_review {
            Some(file) => Some(read_report(file, "review")?),
            None => None,
        };
        Ok(Some(HtmlWriter { path, review }))
    }
}

impl HtmlWriter<'_> {
    pub(crate) fn write(
        &self,
        change: &Change,
        config: &Loaded,
        report: &Report,
        details: &Details,
    ) -> Result<(), Failure> {
        let page = shipmoor_html::render(shipmoor_html::Content {
            change,
            config,
            report,
            details,
            scan: &shipmoor_scan::change(change, config)?,
            review: self.review.as_ref(),
        })?;
        Ok(output::write(self.path, page.as_bytes())?)
    }
}
