//! An agent's own folder. It may write its login there, but nothing that would steer or run in a
//! later session.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Settings, hooks and instructions, by the names that the presets' CLIs give them.
const SETTINGS: &[&str] = &[
    "settings.json",
    "settings.local.json",
    "hooks.json",
    "mcp.json",
    ".claude.json",
    "hooks",
    "commands",
    "agents",
    "skills",
    "plugins",
    "rules",
    "prompts",
    "output-styles",
    "shell-snapshots",
    "extensions",
    "local",
    "packages",
    "bin",
    ".env",
];
const SETTINGS_EXTENSIONS: &[&str] = &["toml", "md", "sh", "py", "js", "ts"];

/// Ends every placeholder, to tell it from an empty settings file of the user's. JSON and TOML
/// both pass over it.
const SIGNATURE: &str = " \t \t\n";

/// Only a file that exists can be made read-only. Where a settings file is missing, a placeholder
/// with no settings in it holds the name. Runs share placeholders by a lock, and the last to end
/// removes them.
#[derive(Debug, Default)]
pub(crate) struct PlaceholderFiles(Vec<Placeholder>);

#[derive(Debug)]
struct Placeholder {
    path: PathBuf,
    content: String,
    lock: File,
}

impl PlaceholderFiles {
    /// `files` has each name, with a content that sets nothing.
    pub(crate) fn place(folder: &Path, files: &[(&str, &str)]) -> Self {
        // Where we cannot create a file, neither can the agent.
        let hold = |(name, content): &(&str, &str)| {
            Placeholder::hold(folder.join(name), format!("{content}{SIGNATURE}")).ok()?
        };
        Self(files.iter().filter_map(hold).collect())
    }
}

impl Placeholder {
    /// `None` if the user has a file of that name.
    fn hold(path: PathBuf, content: String) -> io::Result<Option<Self>> {
        loop {
            if !path.exists() && !path.is_symlink() {
                let mut file = NamedTempFile::new_in(path.with_file_name(""))?;
                file.write_all(content.as_bytes())?;
                match file.persist_noclobber(&path) {
                    Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => {
                        return Err(failed.error);
                    }
                    _ => {}
                }
            }
            let lock = match File::open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                    continue;
                }
                opened => opened?,
            };
            if io::read_to_string(&lock)? != content {
                return Ok(None);
            }
            lock.lock_shared()?;
            // Otherwise its last holder removed it while we waited.
            if lock.metadata()?.nlink() > 0 {
                return Ok(Some(Self {
                    path,
                    content,
                    lock,
                }));
            }
        }
    }

    fn release(&self) -> io::Result<()> {
        self.lock.unlock()?;
        self.lock.try_lock()?;
        // The user may have saved real settings meanwhile.
        if self.lock.metadata()?.nlink() > 0 && fs::read_to_string(&self.path)? == self.content {
            fs::remove_file(&self.path)?;
        }
        Ok(())
    }
}

impl Drop for PlaceholderFiles {
    fn drop(&mut self) {
        for placeholder in &self.0 {
            // One that stays behind sets nothing, and the next run removes it.
            placeholder.release().ok();
        }
    }
}

/// The entries of `folder` that must stay read-only.
pub(crate) fn settings_in(folder: &Path) -> Vec<PathBuf> {
    let is_setting = |path: &PathBuf| {
        SETTINGS.iter().any(|name| path.ends_with(name))
            || path.extension().is_some_and(|extension| {
                SETTINGS_EXTENSIONS.iter().any(|known| extension == *known)
            })
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(is_setting)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_stays_until_the_last_run_has_ended() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        let place = || PlaceholderFiles::place(folder.path(), &[("settings.json", "{}")]);
        let first = place();
        let second = place();
        drop(first);
        assert!(path.exists());
        drop(second);
        assert!(!path.exists());

        fs::write(&path, "{}").unwrap();
        drop(place());
        assert!(path.exists(), "the user's own file is no placeholder");
    }

    #[test]
    fn placeholders_leave_no_trace_and_never_touch_real_settings() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("config.toml"), "mine").unwrap();
        fs::write(path("auth.json"), "login").unwrap();
        let names = [
            ("config.toml", ""),
            ("hooks.json", "{}"),
            ("settings.json", "{}"),
        ];
        let placeholders = PlaceholderFiles::place(folder.path(), &names);
        let mut guarded = settings_in(folder.path());
        guarded.sort();
        assert_eq!(guarded, names.map(|(name, _)| path(name)));

        fs::write(path("settings.json"), "saved meanwhile").unwrap();
        drop(placeholders);
        assert!(!path("hooks.json").exists());
        assert_eq!(fs::read_to_string(path("config.toml")).unwrap(), "mine");
        assert_eq!(
            fs::read_to_string(path("settings.json")).unwrap(),
            "saved meanwhile"
        );
    }
}
