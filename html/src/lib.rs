//! `--html`: a claim check as one page, with no script and nothing to fetch.
//!
//! Text from a repository, a test or a model reaches the page only through the templates in
//! `templates/`, which escape every value. Nothing is ever marked as safe.

mod annotations;
mod diff;
mod label;
mod page;
mod source;
mod timeline;

use askama::Template;
use shipmoor_claim::Report;
use shipmoor_claim::details::Details;
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::{Result, escape, finding};

/// Everything that a page shows.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub change: &'a Change,
    pub config: &'a Loaded,
    pub report: &'a Report,
    pub details: &'a Details,
    pub scan: &'a finding::Report,
    pub review: Option<&'a finding::Report>,
}

/// The whole page. It fails only where the change's files cannot be read.
pub fn render(content: Content<'_>) -> Result<String> {
    let page = page::Page::new(content)?.render();
    Ok(escape::invisible(
        &page.expect("no value in the templates fails to print"),
    ))
}
