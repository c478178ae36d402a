//! An agent's own folder. It may write its login there, but nothing that would steer or run in a later session.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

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

/// Only a file that exists can be made read-only. Where one of these is missing, a stand-in with no
/// settings in it holds the name until the agent is done with.
#[derive(Debug, Default)]
pub(crate) struct StandIns(Vec<(PathBuf, &'static str)>);

impl StandIns {
    pub(crate) fn place(folder: &Path, files: &[(&str, &'static str)]) -> Self {
        let create = |(name, content): &(&str, &'static str)| {
            let path = folder.join(name);
            File::create_new(&path)
                .and_then(|mut file| file.write_all(content.as_bytes()))
                .ok()?;
            Some((path, *content))
        };
        Self(files.iter().filter_map(create).collect())
    }
}

impl Drop for StandIns {
    fn drop(&mut self) {
        for (path, content) in &self.0 {
            // The user may have saved real settings meanwhile. A stand-in that stays behind does no harm.
            if fs::read(path).is_ok_and(|now| now == content.as_bytes()) {
                fs::remove_file(path).ok();
            }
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
    fn stand_ins_leave_no_trace_and_never_touch_real_settings() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("config.toml"), "mine").unwrap();
        fs::write(path("auth.json"), "login").unwrap();
        let names = [
            ("config.toml", ""),
            ("hooks.json", "{}"),
            ("settings.json", "{}"),
        ];
        let stand_ins = StandIns::place(folder.path(), &names);
        let mut guarded = settings_in(folder.path());
        guarded.sort();
        assert_eq!(guarded, names.map(|(name, _)| path(name)));

        fs::write(path("settings.json"), "saved meanwhile").unwrap();
        drop(stand_ins);
        assert!(!path("hooks.json").exists());
        assert_eq!(fs::read_to_string(path("config.toml")).unwrap(), "mine");
        assert_eq!(
            fs::read_to_string(path("settings.json")).unwrap(),
            "saved meanwhile"
        );
    }
}
