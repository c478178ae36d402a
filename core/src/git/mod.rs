//! The only module that knows gix. It reads the user's repository and writes to a private object
//! store.

mod attributes;
mod export;
mod handles;
mod history;
mod ignores;
mod large_files;
mod listing;
mod object;
mod repo;
mod store;
mod submodules;
mod tree;
mod untracked;
mod working_copy;

use std::io::{self, ErrorKind};

pub use attributes::FilteredPaths;
pub use export::Tag;
pub use history::Commit;
pub use ignores::Ignores;
pub use listing::Listing;
pub use object::{Mode, Object, Oid};
pub use repo::Repo;
pub use tree::{Delta, Entry, FileChange};

use crate::{Error, dirs};

/// Each cause in plain words: gix's own long form is a debug dump.
fn git_error(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    let error: Box<dyn std::error::Error> = error.into();
    let cause = error
        .downcast_ref::<gix::Error>()
        .and_then(gix::Error::downcast_any_ref::<io::Error>);
    // We write nowhere but the private store.
    if let Some(full) =
        cause.filter(|io| matches!(io.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
    {
        let source = io::Error::new(full.kind(), full.to_string());
        return Error::Unwritable {
            path: dirs::cache().unwrap_or_default(),
            source,
        };
    }
    let causes = std::iter::successors(Some(&*error), |cause| cause.source());
    let mut causes: Vec<_> = causes.map(ToString::to_string).collect();
    causes.dedup();
    Error::Git(causes.join(": "))
}
