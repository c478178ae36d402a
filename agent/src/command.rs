//! Turns an agent's words into a command that works from an empty folder, and notes the files it
//! needs.
//!
//! A file of the repository that the person did not name themselves is taken from the base
//! revision: otherwise a change could rewrite its own judge and run it with the user's key.

use std::fs;
use std::path::{Component, Path, PathBuf};

use shipmoor_core::change::Change;
use shipmoor_core::git::{Mode, Object};
use shipmoor_core::mask::mask;
use shipmoor_core::{digest, files, limits};
use tempfile::TempDir;

use crate::environment::Environment;
use crate::{Error, Result};

pub(crate) fn split(command: &str) -> Result<Vec<String>> {
    let words = shlex::split(command).ok_or_else(|| Error::Unquoted(mask(command)))?;
    if words.first().is_none_or(String::is_empty) {
        Err(Error::Empty)
    } else {
        Ok(words)
    }
}

/// Where a command's words come from.
pub(crate) struct Source<'a> {
    /// The folder that relative paths start from.
    pub(crate) folder: PathBuf,
    /// The top of the repository.
    pub(crate) root: &'a Path,
    pub(crate) change: Option<&'a Change>,
    /// Whether the person chose these words for this run, and so vouches for the files as they are
    /// on disk.
    pub(crate) is_vouched_for: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Command {
    pub(crate) argv: Vec<String>,
    pub(crate) is_found: bool,
    /// The files that it names, and the dependency folders that those run from.
    pub(crate) reads: Vec<PathBuf>,
    /// Changes when the words, the program or a script that they name do.
    pub(crate) digest: String,
    /// Of the words and of the files that they name, less a program installed on this machine.
    pub(crate) trust_digest: String,
    /// Those files, as the words name them.
    pub(crate) scripts: Vec<String>,
    pub(crate) notices: Vec<String>,
    base_copies: Option<TempDir>,
}

impl Command {
    pub(crate) fn locate(
        words: &[String],
        source: &Source<'_>,
        environment: &Environment,
    ) -> Result<Self> {
        let mut command = Self::default();
        let mut fields = words.to_vec();
        let mut trusted_fields = words.to_vec();
        for (index, word) in words.iter().enumerate() {
            let (option, name) = match word.split_once('=') {
                Some((option, _)) if word.starts_with('-') => word.split_at(option.len() + 1),
                _ => ("", word.as_str()),
            };
            let file = if index == 0 && !name.contains('/') {
                match which::which_in(name, environment.get("PATH"), &source.folder) {
                    Ok(path) => command.file_for(&path, source.change, true)?,
                    Err(_) => None,
                }
            } else {
                let in_home = name
                    .strip_prefix("~/")
                    .and_then(|rest| environment.in_home(rest));
                let path = in_home.unwrap_or_else(|| source.folder.join(name));
                let change = source.change.filter(|_| !source.is_vouched_for);
                command.file_for(&path, change, name.contains(['/', '.']))?
            };
            let Some(file) = file else {
                command.argv.push(word.clone());
                continue;
            };
            command.is_found |= index == 0 && which::which(&file).is_ok();
            command.argv.push(format!("{option}{}", file.display()));
            // Any other file may be the agent's own log, which would make it a new agent on every
            // run.
            if index == 0 || is_script(&file) {
                fields.push(fingerprint(&file)?);
            }
            let is_installed = index == 0 && !name.contains('/');
            if command.is_in_repository(&file, source) || (is_script(&file) && !is_installed) {
                trusted_fields.push(digest::hex(fs::read(&file)?));
                command.scripts.push(name.to_owned());
            }
            for path in [file.canonicalize()?, file] {
                command.reads.extend(dependency_folder(&path));
                command.reads.push(path);
            }
        }
        command.digest = digest::of_fields(fields);
        command.trust_digest = digest::of_fields(trusted_fields);
        Ok(command)
    }

    fn is_in_repository(&self, file: &Path, source: &Source<'_>) -> bool {
        let is_base_copy = |folder: &TempDir| file.starts_with(folder);
        file.starts_with(source.root) || self.base_copies.as_ref().is_some_and(is_base_copy)
    }

    /// The file to use for `path`, if there is one: the base revision's copy where `change` could
    /// have written it.
    fn file_for(
        &mut self,
        path: &Path,
        change: Option<&Change>,
        is_surely_a_path: bool,
    ) -> Result<Option<PathBuf>> {
        let path = without_dots(&std::path::absolute(path)?);
        if let Some(change) = change {
            let repo = &change.repo;
            let spellings = [Some(path.clone()), path.canonicalize().ok()];
            for name in spellings
                .iter()
                .flatten()
                .filter_map(|path| path.strip_prefix(repo.root()).ok())
            {
                let name = name.to_string_lossy();
                let is_file =
                    |object: &Object| matches!(object.mode, Mode::File | Mode::Executable);
                if let Some(object) = repo.find(change.base_tree, &name)?.filter(is_file) {
                    return self.copy_from_base(change, &name, object).map(Some);
                }
                let at_head = repo
                    .find(change.head_tree, &name)?
                    .filter(|object| object.mode != Mode::Folder);
                if at_head.is_some() && change.touches(&name)? {
                    return if is_surely_a_path {
                        Err(Error::NotInBase(name.into_owned()))
                    } else {
                        Ok(None)
                    };
                }
            }
        }
        Ok(path.is_file().then_some(path))
    }

    fn copy_from_base(&mut self, change: &Change, name: &str, object: Object) -> Result<PathBuf> {
        if change.touches(name)? {
            let notice = format!(
                "this change edits the agent's file {name}; the base revision's copy is used"
            );
            self.notices.push(notice);
        }
        let folder = match &self.base_copies {
            Some(folder) => folder,
            None => self
                .base_copies
                .insert(TempDir::with_prefix("shipmoor-agent-")?),
        };
        let copy = folder.path().join(name);
        fs::create_dir_all(copy.parent().unwrap_or(folder.path()))?;
        fs::write(&copy, change.repo.blob(object.id)?)?;
        #[cfg(unix)]
        if object.mode == Mode::Executable {
            fs::set_permissions(&copy, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        Ok(copy)
    }
}

/// The virtual environment or `node_modules` that `path` lies in: a program there needs all of it.
pub(crate) fn dependency_folder(path: &Path) -> Option<PathBuf> {
    path.ancestors()
        .filter(|folder| files::is_dependency_folder(folder))
        .last()
        .map(Path::to_owned)
}

fn is_script(file: &Path) -> bool {
    const EXTENSIONS: &[&str] = &[
        "py", "js", "mjs", "cjs", "ts", "sh", "bash", "rb", "pl", "php", "jar", "md",
    ];
    let has_extension = |known: &&str| {
        file.extension()
            .is_some_and(|extension| extension == *known)
    };
    file.extension().is_none() || EXTENSIONS.iter().any(has_extension)
}

/// A script is known by its content. A program of hundreds of megabytes is known by its size and
/// date.
fn fingerprint(file: &Path) -> Result<String> {
    let metadata = file.metadata()?;
    if metadata.len() <= limits::DOCUMENT_BYTES
        && let Ok(content) = fs::read(file)
    {
        return Ok(digest::hex(content));
    }
    Ok(format!("{} {:?}", metadata.len(), metadata.modified().ok()))
}

/// Links are left alone: a virtual environment's `python` is one, and works only under its own
/// name.
fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            clean.pop();
        } else {
            clean.push(component);
        }
    }
    clean
}
