//! Which paths `.gitattributes` puts under a filter, as git-crypt and LFS do.
//!
//! We never run a filter, so such a file is read from the working copy in its plain form, which the
//! repository itself never holds.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use gix::attrs::search::{MetadataCollection, Outcome};
use gix::attrs::{Search, Source, StateRef};
use gix::glob::pattern::Case;

use super::{Oid, Repo, git_error};
use crate::{Result, text};

const FILE_NAME: &str = ".gitattributes";

/// The `filter` attribute in the working copy and in some revisions. A path counts as filtered if
/// any of them says so: removing a line does not expose what it covered.
pub struct FilteredPaths {
    root: PathBuf,
    revisions: Vec<(Repo, Oid)>,
    /// The system's and the user's attribute files, which any `.gitattributes` overrides.
    global: Vec<String>,
    /// `.git/info/attributes`, which overrides all others.
    local: String,
    /// Each `.gitattributes` read so far, by its revision (`None` on disk) and path.
    texts: Mutex<HashMap<(Option<Oid>, PathBuf), String>>,
}

impl FilteredPaths {
    /// For the working copy of `repo`, and for `trees`.
    pub fn in_repo(repo: &Repo, trees: &[Oid]) -> Self {
        let configured = repo
            .gix()
            .config_snapshot()
            .string("core.attributesFile")
            .map(|path| expand_home(&path.to_string()));
        let location = |source: Source| {
            let path = source.storage_location(&mut |name| std::env::var_os(name))?;
            Some(path.to_path_buf())
        };
        let user = configured.or_else(|| location(Source::Git));
        let global = [location(Source::System), user].into_iter().flatten();
        Self {
            revisions: trees.iter().map(|tree| (repo.clone(), *tree)).collect(),
            global: global.map(|path| read(&repo.root().join(path))).collect(),
            local: read(&repo.common_dir().join("info/attributes")),
            ..Self::on_disk(repo.root())
        }
    }

    /// For the files beneath `root`, which may or may not be a repository.
    pub fn in_folder(root: &Path) -> Self {
        let repo = root
            .join(".git")
            .exists()
            .then(|| Repo::discover(root).ok());
        match repo.flatten() {
            Some(repo) => Self::in_repo(&repo, &[]),
            None => Self::on_disk(root),
        }
    }

    fn on_disk(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            revisions: Vec::new(),
            global: Vec::new(),
            local: String::new(),
            texts: Mutex::default(),
        }
    }

    /// `path` is from the root.
    pub fn contains(&self, path: &str) -> Result<bool> {
        let revisions = self.revisions.iter().map(Some);
        for revision in revisions.chain([None]) {
            if self.is_filtered(path, revision)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_filtered(&self, path: &str, revision: Option<&(Repo, Oid)>) -> Result<bool> {
        // From the weakest to the strongest, each with the path that its patterns start from.
        let top = || PathBuf::from(FILE_NAME);
        let mut sources: Vec<_> = self
            .global
            .iter()
            .map(|text| (top(), text.clone()))
            .collect();
        let folders: Vec<_> = Path::new(path).ancestors().skip(1).collect();
        for folder in folders.into_iter().rev() {
            let file = folder.join(FILE_NAME);
            let text = self.text(&file, revision)?;
            sources.push((file, text));
        }
        sources.push((top(), self.local.clone()));
        if !sources.iter().any(|(_, text)| text.contains("filter=")) {
            return Ok(false);
        }

        let mut search = Search::default();
        let mut collection = MetadataCollection::default();
        for (file, text) in sources {
            let root = Some(Path::new(""));
            search
                .add_patterns_buffer(text.as_bytes(), file, root, &mut collection, true)
                .map_err(git_error)?;
        }
        // Git folds case only on some file systems, so either reading counts.
        Ok([Case::Sensitive, Case::Fold].into_iter().any(|case| {
            let mut outcome = Outcome::default();
            outcome.initialize_with_selection(&collection, ["filter"]);
            search.pattern_matching_relative_path(path.into(), case, Some(false), &mut outcome);
            let mut matches = outcome.iter_selected();
            matches.any(|found| matches!(found.assignment.state, StateRef::Value(_)))
        }))
    }

    fn text(&self, file: &Path, revision: Option<&(Repo, Oid)>) -> Result<String> {
        let key = (revision.map(|(_, tree)| *tree), file.to_owned());
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(text) = texts.get(&key) {
            return Ok(text.clone());
        }
        let text = match revision {
            Some((repo, tree)) => {
                let content = repo.files(*tree).read(&file.to_string_lossy())?;
                content.text().unwrap_or_default()
            }
            None => read(&self.root.join(file)),
        };
        texts.insert(key, text.clone());
        Ok(text)
    }
}

/// As for git, a file that cannot be read sets no attributes.
fn read(path: &Path) -> String {
    if !path.is_file() {
        return String::new();
    }
    text::decode(&fs::read(path).unwrap_or_default()).into_owned()
}

fn expand_home(path: &str) -> PathBuf {
    match path.strip_prefix("~/").zip(crate::dirs::home()) {
        Some((rest, home)) => home.join(rest),
        None => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_files_macros_and_exceptions_read_as_in_git() {
        let root = tempfile::tempdir().unwrap();
        let top = "\u{feff}[attr]secret filter=crypt\r\n*.vault secret\r\n*.py text\r\n";
        fs::write(root.path().join(FILE_NAME), top).unwrap();
        fs::create_dir(root.path().join("keys")).unwrap();
        let nested = "* filter=git-crypt\nREADME !filter\n/open.txt -filter\n";
        fs::write(root.path().join("keys").join(FILE_NAME), nested).unwrap();
        let filtered = FilteredPaths::in_folder(root.path());
        for (path, expected) in [
            ("a/b.vault", true),
            ("a.py", false),
            ("keys/deep/a.py", true),
            ("keys/README", false),
            ("keys/open.txt", false),
            ("keys/deep/open.txt", true),
        ] {
            assert_eq!(filtered.contains(path).unwrap(), expected, "{path}");
        }
    }
}
