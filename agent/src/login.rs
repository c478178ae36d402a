//! Lets a CLI refresh its login where Landlock is the only wall.
//!
//! Claude saves a login by writing a new file and renaming it, and Landlock cannot allow new files in a
//! folder while it guards the settings beside them. A refresh spends the old token, so a failed save
//! would log the user out. The CLI is given a copy in a folder of its own, and the two are kept alike.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use shipmoor_core::limits;
use tempfile::{NamedTempFile, TempDir};

/// The user's own sessions need a new token at once, and this process may yet be killed.
const COMPARE_EVERY: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(crate) struct Login {
    pub(crate) file: PathBuf,
    /// The variable that makes the CLI look for that file in another folder.
    pub(crate) folder_variable: &'static str,
}

pub(crate) struct LoginCopy {
    folder: TempDir,
    keeper: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl LoginCopy {
    /// The copy lies beneath the real file's folder, so whatever hides that one hides it too.
    pub(crate) fn of(real: &Path) -> io::Result<Self> {
        let (parent, name) = real
            .parent()
            .zip(real.file_name())
            .ok_or(io::ErrorKind::InvalidInput)?;
        let folder = TempDir::with_prefix_in(".shipmoor-login-", parent)?;
        let mut pair = Pair {
            real: real.to_owned(),
            copy: folder.path().join(name),
            last: fs::read(real)?,
        };
        pair.write_copy()?;
        let (stop, stopped) = mpsc::channel();
        let keeper = thread::spawn(move || {
            // A comparison that fails is made again.
            while stopped.recv_timeout(COMPARE_EVERY) == Err(RecvTimeoutError::Timeout) {
                pair.level().ok();
            }
            pair.level().ok();
        });
        Ok(Self {
            folder,
            keeper: Some((stop, keeper)),
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for LoginCopy {
    fn drop(&mut self) {
        if let Some((stop, keeper)) = self.keeper.take() {
            drop(stop);
            keeper.join().ok();
        }
    }
}

struct Pair {
    real: PathBuf,
    copy: PathBuf,
    /// What both held when they were last alike.
    last: Vec<u8>,
}

impl Pair {
    /// The one that changed replaces the other. If both did, the user's own login wins.
    fn level(&mut self) -> io::Result<()> {
        let (real, copy) = (fs::read(&self.real)?, self.read_copy()?);
        if real != self.last {
            self.last = real;
            self.write_copy()?;
        } else if copy != self.last && !copy.is_empty() {
            // In place, since the file may be a link or a container's mount.
            fs::write(&self.real, &copy)?;
            self.last = copy;
        }
        Ok(())
    }

    /// The agent could have put a link to any file here, or a pipe.
    fn read_copy(&self) -> io::Result<Vec<u8>> {
        let (mut options, mut content) = (File::options(), Vec::new());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            libc::O_NOFOLLOW | libc::O_NONBLOCK,
        );
        options
            .read(true)
            .open(&self.copy)?
            .take(limits::DOCUMENT_BYTES)
            .read_to_end(&mut content)?;
        Ok(content)
    }

    fn write_copy(&self) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.copy.with_file_name(""))?;
        file.write_all(&self.last)?;
        Ok(file.persist(&self.copy).map(drop)?)
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    /// What the real login holds once `edit` has had the real file and its copy.
    fn after(edit: impl FnOnce(&Path, &Path)) -> String {
        let state = tempfile::tempdir().unwrap();
        let real = state.path().join("login");
        fs::write(&real, "old").unwrap();
        let copy = LoginCopy::of(&real).unwrap();
        edit(&real, &copy.folder().join("login"));
        drop(copy);
        assert_eq!(fs::read_dir(state.path()).unwrap().count(), 1);
        fs::read_to_string(real).unwrap()
    }

    #[test]
    fn a_refreshed_login_is_kept_and_a_newer_one_of_the_user_s_is_not_undone() {
        assert_eq!(
            after(|_, copy| fs::write(copy, "refreshed").unwrap()),
            "refreshed"
        );
        assert_eq!(
            after(|real, _| fs::write(real, "the user's").unwrap()),
            "the user's"
        );
        assert_eq!(after(|_, copy| fs::remove_file(copy).unwrap()), "old");
    }

    #[test]
    fn a_link_in_place_of_the_copy_is_not_followed() {
        let canary = NamedTempFile::new().unwrap();
        fs::write(&canary, "canary").unwrap();
        let plant = |_: &Path, copy: &Path| {
            fs::remove_file(copy).unwrap();
            std::os::unix::fs::symlink(&canary, copy).unwrap();
        };
        assert_eq!(after(plant), "old");
    }
}
