//! Turns reports into what GitHub shows: annotations, and the requests that comment on a pull
//! request.
//!
//! Nothing here reaches the network; `gh` does. A report may come from a job that ran a fork's
//! code, so it is parsed into our own types and rendered again, and never chooses where a request
//! goes.

pub(crate) mod annotations;
mod diff;
mod inline;
pub(crate) mod requests;
mod summary;

use std::path::Path;

use serde::de::DeserializeOwned;
use shipmoor_core::{finding, text};

use crate::exit::Failure;

/// For a report or a listing.
const INPUT_BYTES: u64 = 64 << 20;

/// The reports of one run. Any of them may be missing.
#[derive(Default)]
pub(crate) struct Reports {
    pub(crate) claim: Option<shipmoor_claim::Report>,
    pub(crate) scan: Option<finding::Report>,
    pub(crate) review: Option<finding::Report>,
}

/// `command` is the one that should have written it.
pub(crate) fn read_report<T: DeserializeOwned>(path: &Path, command: &str) -> Result<T, Failure> {
    let refuse = |reason: &str| {
        let reason = &reason[..reason.floor_char_boundary(300)];
        Failure::usage(
            format!(
                "{} is not a report of `shipmoor {command} --json`: {reason}",
                path.display()
            ),
            "write it again with that command; in CI, give every job the same release",
        )
    };
    if path.is_symlink() {
        return Err(refuse("it is a symbolic link"));
    }
    serde_json::from_str(&text::read_file(path, INPUT_BYTES)?)
        .map_err(|error| refuse(&error.to_string()))
}

/// What `gh api --paginate` printed: one array, with the entries of every page.
pub(crate) fn read_listing<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>, Failure> {
    serde_json::from_str(&text::read_file(path, INPUT_BYTES)?).map_err(|error| {
        Failure::usage(
            format!(
                "{} is not a listing from GitHub's API: {error}",
                path.display()
            ),
            "save the output of `gh api --paginate` there, with gh 2.48 or later",
        )
    })
}
