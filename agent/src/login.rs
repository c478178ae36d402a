//! Lets a CLI refresh its login where Landlock is the only confinement.
//!
//! Claude saves a login by writing a new file and renaming it, and Landlock cannot allow new files
//! in a folder while it guards the settings beside them. A refresh spends the old token, so a
//! failed save would log the user out. The CLI gets a copy in a folder of its own, and the two are
//! synced.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;
use shipmoor_core::limits;
use tempfile::{NamedTempFile, TempDir};

/// The user's own sessions need a new token at once, and this process may yet be killed.
const SYNC_EVERY: Duration = Duration::from_millis(50);
const FOLDER_PREFIX: &str = ".shipmoor-login-";
/// Long past the moment between making a folder and locking it.
const STALE_AFTER: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Login {
    pub(crate) file: PathBuf,
    /// The variable that makes the CLI look for that file in another folder.
    pub(crate) folder_variable: &'static str,
}

pub(crate) struct LoginCopy {
    folder: TempDir,
    syncer: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
    remover: Child,
    /// Tells other runs that the folder is in use.
    _lock: File,
}

impl LoginCopy {
    /// The copy lies beneath the real file's folder, so whatever hides that one hides it too.
    pub(crate) fn of(real: &Path) -> io::Result<Self> {
        let (parent, name) = real
            .parent()
            .zip(real.file_name())
            .ok_or(io::ErrorKind::InvalidInput)?;
        remove_stale_copies(parent);
        let last = fs::read(real)?;
        let folder = TempDir::with_prefix_in(FOLDER_PREFIX, parent)?;
        let lock = File::open(folder.path())?;
        lock.lock_shared()?;
        let remover = remove_when_we_end(folder.path())?;
        let mut credentials = CredentialSync {
            real: real.to_owned(),
            copy: folder.path().join(name),
            last,
        };
        replace(&credentials.copy, &credentials.last)?;
        let (stop, stopped) = mpsc::channel();
        let syncer = thread::spawn(move || {
            // A sync that fails is tried again.
            while stopped.recv_timeout(SYNC_EVERY) == Err(RecvTimeoutError::Timeout) {
                credentials.sync().ok();
            }
            credentials.sync().ok();
        });
        Ok(Self {
            folder,
            syncer: Some((stop, syncer)),
            remover,
            _lock: lock,
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for LoginCopy {
    fn drop(&mut self) {
        if let Some((stop, syncer)) = self.syncer.take() {
            drop(stop);
            syncer.join().ok();
        }
        // Waiting closes its input first.
        self.remover.wait().ok();
    }
}

/// Starts a shell that removes `folder` once its input closes. The kernel closes that however this
/// process ends, which no signal handler could promise.
fn remove_when_we_end(folder: &Path) -> io::Result<Child> {
    const SCRIPT: &str = r#"trap '' INT TERM HUP; read -r _; command -p rm -rf -- "$0""#;
    Command::new("/bin/sh")
        .args(["-c", SCRIPT])
        .arg(folder)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .process_group(0)
        .spawn()
}

/// Removes the copies that a power cut, or the end of a whole container, left in `parent`.
fn remove_stale_copies(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_old_folder = entry.metadata().is_ok_and(|metadata| {
            let age = metadata
                .modified()
                .ok()
                .and_then(|time| time.elapsed().ok());
            metadata.is_dir() && age > Some(STALE_AFTER)
        });
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(FOLDER_PREFIX)
            && is_old_folder
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
}

struct CredentialSync {
    real: PathBuf,
    copy: PathBuf,
    /// What both held when they were last alike.
    last: Vec<u8>,
}

impl CredentialSync {
    /// The one that changed replaces the other. If both did, the user's own login wins.
    fn sync(&mut self) -> io::Result<()> {
        let real = fs::read(&self.real)?;
        if real != self.last {
            replace(&self.copy, &real)?;
            self.last = real;
            return Ok(());
        }
        let copy = self.read_copy()?;
        if copy != self.last && is_whole_login(&copy, &self.last) {
            self.write_real(&copy)?;
            self.last = copy;
        }
        Ok(())
    }

    /// The agent could have put a link to any file here, or a pipe.
    fn read_copy(&self) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        File::options()
            .read(true)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(&self.copy)?
            .take(limits::DOCUMENT_BYTES)
            .read_to_end(&mut content)?;
        Ok(content)
    }

    fn write_real(&self, content: &[u8]) -> io::Result<()> {
        // It may be a link, which must stay one.
        let real = self.real.canonicalize()?;
        match replace(&real, content) {
            // A file that is mounted into a container cannot be renamed over.
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => fs::write(real, content),
            replaced => replaced,
        }
    }
}

/// Writes by rename, readable by the user alone.
fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(path.with_file_name(""))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

/// Whether `new` is a JSON object with every token that `old` had. A half-written file is not, and
/// neither is one that the CLI blanked after a refresh failed.
fn is_whole_login(new: &[u8], old: &[u8]) -> bool {
    fn keeps_tokens(new: &Value, old: &Value) -> bool {
        let is_set = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        old.as_object().into_iter().flatten().all(|(key, value)| {
            if key.to_lowercase().ends_with("token") && is_set(value) {
                is_set(&new[key])
            } else {
                keeps_tokens(&new[key], value)
            }
        })
    }
    let parse = |json| serde_json::from_slice::<Value>(json).unwrap_or_default();
    let new = parse(new);
    new.is_object() && keeps_tokens(&new, &parse(old))
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    fn login(token: &str) -> String {
        format!(r#"{{"oauth": {{"accessToken": "a", "refreshToken": "{token}"}}}}"#)
    }

    /// What the real login holds once `edit` has had the real file and its copy.
    fn after(edit: impl FnOnce(&Path, &Path)) -> String {
        let state = tempfile::tempdir().unwrap();
        let real = state.path().join("login");
        fs::write(&real, login("old")).unwrap();
        let copy = LoginCopy::of(&real).unwrap();
        edit(&real, &copy.folder().join("login"));
        drop(copy);
        assert_eq!(fs::read_dir(state.path()).unwrap().count(), 1);
        fs::read_to_string(real).unwrap()
    }

    #[test]
    fn a_refreshed_login_is_kept_and_a_newer_one_of_the_user_s_is_not_undone() {
        let new = login("new");
        assert_eq!(after(|_, copy| fs::write(copy, &new).unwrap()), new);
        assert_eq!(after(|real, _| fs::write(real, &new).unwrap()), new);
        assert_eq!(
            after(|_, copy| fs::remove_file(copy).unwrap()),
            login("old")
        );
    }

    #[test]
    fn a_broken_login_never_replaces_the_real_one() {
        for broken in ["", "{}", "[]", &login(""), &login("new")[..30]] {
            assert_eq!(
                after(|_, copy| fs::write(copy, broken).unwrap()),
                login("old")
            );
        }
    }

    #[test]
    fn a_link_in_place_of_the_copy_is_not_followed() {
        let canary = NamedTempFile::new().unwrap();
        fs::write(&canary, login("canary")).unwrap();
        let plant = |_: &Path, copy: &Path| {
            fs::remove_file(copy).unwrap();
            std::os::unix::fs::symlink(&canary, copy).unwrap();
        };
        assert_eq!(after(plant), login("old"));
    }

    #[test]
    fn an_old_copy_is_removed_unless_it_is_in_use() {
        let state = tempfile::tempdir().unwrap();
        let real = state.path().join("login");
        fs::write(&real, login("old")).unwrap();
        let in_use = LoginCopy::of(&real).unwrap();
        let left = state.path().join(format!("{FOLDER_PREFIX}left"));
        fs::create_dir(&left).unwrap();
        for folder in [&left, in_use.folder()] {
            let folder = File::open(folder).unwrap();
            folder.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        remove_stale_copies(state.path());
        assert!(!left.exists() && in_use.folder().exists());
    }
}
