//! What one folder of a tree holds.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{Object, Oid, git_error, store};
use crate::{Error, Result};

/// Linux's `PATH_MAX`. It also bounds the depth of recursion.
const LONGEST_PATH: usize = 4096;

/// The entries of one tree object, sorted by name.
#[derive(Debug, Default)]
pub struct Listing(Vec<(Box<OsStr>, Object)>);

impl Listing {
    pub(super) fn read(repo: &gix::Repository, folder: Oid) -> Result<Self> {
        let tree = store::load(repo, folder)?;
        let mut entries: Vec<(Box<OsStr>, _)> = Vec::new();
        for entry in tree.try_into_tree().map_err(git_error)?.iter() {
            let entry = entry.map_err(git_error)?;
            let object = Object::new(entry.object_id(), entry.mode());
            entries.push((OsStr::from_bytes(entry.filename()).into(), object));
        }
        entries.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(Self(entries))
    }

    /// What the folder holds under `name`.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<Object> {
        let name = name.as_ref();
        let index = self.0.partition_point(|(other, _)| **other < *name);
        let (found, object) = self.0.get(index)?;
        (**found == *name).then_some(*object)
    }

    /// Each entry with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, Object)> {
        self.0.iter().map(|(name, object)| (&**name, *object))
    }

    /// Fails if git would refuse to check this out at `folder`.
    pub(super) fn check(&self, folder: &Path) -> Result<()> {
        let mut previous = None;
        for (name, _) in self.iter() {
            if previous == Some(name) {
                return Err(refusal(folder, name));
            }
            check_name(folder, name)?;
            previous = Some(name);
        }
        Ok(())
    }
}

/// Fails unless `name` in `folder` stays inside the tree and out of `.git`.
pub(super) fn check_name(folder: &Path, name: &OsStr) -> Result<()> {
    let bytes = name.as_bytes();
    let is_hostile = matches!(bytes, b"" | b"." | b"..")
        || bytes.eq_ignore_ascii_case(b".git")
        || bytes.contains(&b'/');
    if is_hostile || folder.as_os_str().len() + bytes.len() >= LONGEST_PATH {
        return Err(refusal(folder, name));
    }
    Ok(())
}

fn refusal(folder: &Path, name: &OsStr) -> Error {
    Error::Invalid {
        name: format!("the path {}", folder.join(name).display()),
        reason: "git would refuse to check it out".to_owned(),
    }
}
