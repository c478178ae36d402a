//! One work tree's folder in the user's state folder, and the versioned JSON files in it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shipmoor_core::config::{HarnessConfig, HarnessMode};
use shipmoor_core::git::Repo;
use shipmoor_core::{Error, Result, dirs, output};

const MODE_FILE: &str = "mode.json";

/// The state of one work tree: its mode, sessions, inbox and backups.
pub struct Store {
    folder: PathBuf,
    work_tree: Option<PathBuf>,
}

/// A file of another version reads as a damaged one does.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    schema_version: Version,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize, Deserialize)]
enum Version {
    #[serde(rename = "shipmoor.harness.v1")]
    V1,
}

#[derive(Serialize, Deserialize)]
struct Choice {
    mode: HarnessMode,
}

impl Store {
    /// Nothing is created until something is written.
    pub fn of(work_tree: &Path) -> Result<Self> {
        Ok(Self {
            work_tree: Some(work_tree.to_owned()),
            ..Self::at(dirs::state()?.join("repos").join(dirs::key(work_tree)))
        })
    }

    pub(crate) fn at(folder: PathBuf) -> Self {
        Self {
            folder,
            work_tree: None,
        }
    }

    /// Where the files are, outside the repository.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The mode that this person chose for this work tree, or else for its clone.
    pub fn chosen_mode(&self) -> Option<HarnessMode> {
        let choice = self
            .read(MODE_FILE)
            .or_else(|| self.of_main_work_tree()?.read(MODE_FILE));
        choice.map(|Choice { mode }| mode)
    }

    fn of_main_work_tree(&self) -> Option<Self> {
        let linked = self
            .work_tree
            .as_ref()
            .filter(|it| it.join(".git").is_file())?;
        Self::of(Repo::discover(linked).ok()?.common_dir().parent()?).ok()
    }

    /// `None` goes back to the team's default.
    pub fn choose_mode(&self, mode: Option<HarnessMode>) -> Result<()> {
        match mode {
            Some(mode) => self.write(MODE_FILE, Choice { mode }),
            None => self.remove(MODE_FILE),
        }
    }

    /// The mode in force: the person's choice, or else the team's.
    pub fn mode(&self, config: &HarnessConfig) -> HarnessMode {
        self.chosen_mode().unwrap_or(config.mode)
    }

    /// `None` if the file is missing or damaged. The next write replaces it.
    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        from_json(&fs::read(self.folder.join(name)).ok()?)
    }

    pub(crate) fn write(&self, name: &str, content: impl Serialize) -> Result<()> {
        output::replace(&self.folder.join(name), to_json(content).as_bytes())
            .map_err(self.unwritable(name))
    }

    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        match fs::remove_file(self.folder.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(self.unwritable(name)(error))
            }
            _ => Ok(()),
        }
    }

    /// Opens a file to read and append, once no other process holds it, and holds it until it is
    /// dropped.
    pub(crate) fn lock(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        let open = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            let file = File::options()
                .create(true)
                .read(true)
                .append(true)
                .open(&path)?;
            file.lock().map(|()| file)
        };
        open().map_err(self.unwritable(name))
    }

    pub(crate) fn unwritable(&self, name: &str) -> impl FnOnce(io::Error) -> Error + use<> {
        let path = self.folder.join(name);
        move |source| Error::Unwritable { path, source }
    }
}

/// One line.
pub(crate) fn to_json(content: impl Serialize) -> String {
    let versioned = Versioned {
        schema_version: Version::V1,
        content,
    };
    serde_json::to_string(&versioned).expect("our state has only string keys") + "\n"
}

pub(crate) fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    serde_json::from_slice::<Versioned<T>>(bytes)
        .ok()
        .map(|versioned| versioned.content)
}

/// Seconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs()
}
