//! A user's settings file, and the backup that lets an edit of ours be undone to the byte.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use shipmoor_core::{digest, limits, output};

use crate::Store;
use crate::error::{Error, Result};

pub(crate) struct SettingsFile {
    name: &'static str,
    path: PathBuf,
    backup: String,
    /// With its byte order mark; `None` if there is no file.
    saved: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Backup {
    /// `None` if there was no file.
    before: Option<String>,
    /// Of the text that we wrote.
    digest: String,
}

pub(crate) struct Edited {
    file: SettingsFile,
    /// The text with our part; `None` to take it out.
    with: Option<String>,
    without: String,
}

/// Where a file of the repository really is. Teams link one agent's folder to another's, which is
/// fine as long as the link stays inside.
pub(crate) fn locate(root: &Path, name: &str) -> Result<PathBuf> {
    let path = root.join(name);
    let existing = path
        .ancestors()
        .find(|above| above.symlink_metadata().is_ok())
        .unwrap_or(root);
    let inside = |real: &PathBuf| real.starts_with(root) && !real.starts_with(root.join(".git"));
    let Some(real) = existing.canonicalize().ok().filter(inside) else {
        let link = path
            .ancestors()
            .find(|above| above.is_symlink())
            .unwrap_or(existing);
        return Err(shipmoor_core::Error::PlantedLink(link.to_owned()).into());
    };
    Ok(real
        .iter()
        .chain(path.strip_prefix(existing).unwrap_or(Path::new("")))
        .collect())
}

/// Removes a file, and the folders above it that this leaves empty.
pub(crate) fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(|source| shipmoor_core::Error::Unwritable {
        path: path.to_owned(),
        source,
    })?;
    path.ancestors().skip(1).try_for_each(fs::remove_dir).ok();
    Ok(())
}

impl SettingsFile {
    /// `purpose` names the backup, since hooks and skills can share a file.
    pub(crate) fn open(root: &Path, name: &'static str, purpose: String) -> Result<Self> {
        let path = locate(root, name)?;
        let refuse = |reason: String| Error::Settings { path: name, reason };
        if path
            .metadata()
            .is_ok_and(|meta| !meta.is_file() || meta.len() > limits::DOCUMENT_BYTES)
        {
            return Err(refuse("it is not a file of at most 1 MiB".into()));
        }
        let saved = match fs::read_to_string(&path) {
            Ok(text) => Some(text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Err(refuse(
                    "it is saved as UTF-16 or in a code page, and agents read UTF-8".into(),
                ));
            }
            Err(source) => return Err(shipmoor_core::Error::Unreadable { path, source }.into()),
        };
        Ok(Self {
            name,
            path,
            backup: format!("receipts/{purpose}.json"),
            saved,
        })
    }

    /// The byte order mark is dropped, since a strict JSON parser would refuse the file for it.
    fn text(&self) -> &str {
        self.saved
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches('\u{feff}')
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&str) -> Result<T, String>) -> Result<T> {
        read(self.text()).map_err(|reason| Error::Settings {
            path: self.name,
            reason,
        })
    }

    pub(crate) fn adding(
        self,
        add: impl FnOnce(&str) -> Result<String, String>,
        remove: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<Edited> {
        Ok(Edited {
            with: Some(self.read(add)?),
            without: self.read(remove)?,
            file: self,
        })
    }

    pub(crate) fn removing(
        self,
        remove: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<Edited> {
        Ok(Edited {
            with: None,
            without: self.read(remove)?,
            file: self,
        })
    }
}

impl Edited {
    /// Gives whether the file had to change.
    pub(crate) fn write(self, store: &Store) -> Result<bool> {
        let Self {
            file,
            with,
            without,
        } = self;
        if with.as_ref().unwrap_or(&without) == file.text() {
            return Ok(false);
        }
        let backup: Option<Backup> = store.read(&file.backup);
        let was_there = backup
            .as_ref()
            .is_some_and(|backup| backup.before.is_some());
        let theirs = match backup.filter(|backup| backup.digest == digest::hex(file.text())) {
            Some(backup) => backup.before,
            None if without == file.text() => file.saved.clone(),
            None => Some(without).filter(|rest| was_there || !is_blank(rest)),
        };
        if let Some(text) = &with {
            store.write(
                &file.backup,
                Backup {
                    before: theirs.clone(),
                    digest: digest::hex(text),
                },
            )?;
        }
        match with.as_ref().or(theirs.as_ref()) {
            Some(text) => output::write(&file.path, text.as_bytes())?,
            None => remove(&file.path)?,
        }
        if with.is_none() {
            store.remove(&file.backup)?;
        }
        Ok(true)
    }
}

/// Whether nothing is left but what an install makes to hold the hooks.
fn is_blank(text: &str) -> bool {
    matches!(
        &*text.split_whitespace().collect::<String>(),
        "" | "{}" | r#"{"version":1}"#
    )
}
