//! Where our own files live: always outside the repository, and private to the user.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::{Error, Result, digest};

/// What can be rebuilt: objects, snapshots, cached runs and reviews.
pub fn cache() -> Result<PathBuf> {
    own_folder("SHIPMOOR_CACHE_DIR", "XDG_CACHE_HOME", ".cache")
}

/// What must be kept: the hooks' mode, their sessions and the inbox.
pub fn state() -> Result<PathBuf> {
    own_folder("SHIPMOOR_STATE_DIR", "XDG_STATE_HOME", ".local/state")
}

pub fn home() -> Option<PathBuf> {
    absolute_path_in("HOME")
}

/// The name of the folder that a work tree's files go in, under [`cache`] or [`state`].
pub fn key(work_tree: &Path) -> String {
    digest::hex(work_tree.as_os_str().as_encoded_bytes())[..16].to_owned()
}

fn absolute_path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

fn own_folder(variable: &'static str, xdg_variable: &str, under_home: &str) -> Result<PathBuf> {
    let failed = |place: String, source| Error::NoOwnFolder {
        place,
        variable,
        source,
    };
    let path = env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
        .or_else(|| {
            Some(
                absolute_path_in(xdg_variable)
                    .or_else(|| Some(home()?.join(under_home)))?
                    .join("shipmoor"),
            )
        })
        .ok_or_else(|| {
            failed(
                format!("~/{under_home}"),
                io::Error::other("HOME is not set"),
            )
        })?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&path)
        .and_then(|()| path.canonicalize())
        .map_err(|source| failed(path.display().to_string(), source))
}
