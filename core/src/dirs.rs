//! Where our own files live: always outside the repository, and private to the user.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::{Error, Result, digest, output};

/// The file that marks a folder in the cache as ours. Backup tools skip a folder that has one.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";
const CACHE_TAG_TEXT: &str = "Signature: 8a477f597d28d172789f06886806bc55\n\
    # Shipmoor's cache for one repository. `shipmoor cache clean` empties it.\n";

/// The folder for what can be rebuilt. It may hold the user's files too: see [`repo_cache`].
pub fn cache() -> Result<PathBuf> {
    own_folder("SHIPMOOR_CACHE_DIR", "XDG_CACHE_HOME", ".cache")
}

/// The folder for one work tree's objects, checkouts, runs and reviews, made and tagged if need be.
/// Only such folders are ever cleaned or trimmed.
pub fn repo_cache(work_tree: &Path) -> Result<PathBuf> {
    let folder = cache()?.join("repos").join(key(work_tree));
    if !is_tagged(&folder) {
        let tagged = output::replace(&folder.join(CACHE_TAG), CACHE_TAG_TEXT.as_bytes());
        tagged.map_err(|source| Error::NoOwnFolder {
            place: folder.display().to_string(),
            variable: "SHIPMOOR_CACHE_DIR",
            source,
        })?;
    }
    Ok(folder)
}

/// Every folder that [`repo_cache`] has made.
pub fn all_repo_caches() -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(cache()?.join("repos")).into_iter().flatten();
    Ok(entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|folder| !folder.is_symlink() && is_tagged(folder))
        .collect())
}

fn is_tagged(folder: &Path) -> bool {
    fs::read(folder.join(CACHE_TAG)).is_ok_and(|tag| tag == CACHE_TAG_TEXT.as_bytes())
}

/// What must be kept: the hooks' mode, their sessions and the inbox.
pub fn state() -> Result<PathBuf> {
    own_folder("SHIPMOOR_STATE_DIR", "XDG_STATE_HOME", ".local/state")
}

/// The user's home folder, if HOME names one.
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
    let chosen = env::var_os(variable).filter(|value| !value.is_empty());
    let path = match (chosen, absolute_path_in(xdg_variable), home()) {
        (Some(chosen), ..) => PathBuf::from(chosen),
        (None, Some(xdg), _) => xdg.join("shipmoor"),
        (None, None, Some(home)) => home.join(under_home).join("shipmoor"),
        (None, None, None) => {
            let cause = io::Error::other("HOME is not set");
            return Err(failed(format!("~/{under_home}"), cause));
        }
    };
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&path)
        .and_then(|()| path.canonicalize())
        .map_err(|source| failed(path.display().to_string(), source))
}
