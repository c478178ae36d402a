//! The reviewed revision, and the only way in which a tool reaches it.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use shipmoor_agent::{Disclosure, Withheld};
use shipmoor_core::Result;
use shipmoor_core::change::Change;
use shipmoor_core::config::Loaded;
use shipmoor_core::files::{Content, Files};
use shipmoor_core::git::{FileChange, Object};
use shipmoor_core::mask::{Masked, mask};

/// How much text is kept in memory between searches. The rest is read again each time.
const KEPT_BYTES: usize = 24 << 20;

/// What is under review.
pub enum Subject {
    Change(Box<Change>),
    /// Every file of `files` within `scope`, whole.
    Files {
        files: Files,
        scope: String,
    },
}

impl Subject {
    /// The top of the repository or folder.
    pub fn root(&self) -> &Path {
        match self {
            Self::Change(change) => change.repo.root(),
            Self::Files { files, .. } => files.root(),
        }
    }

    /// `None` where whole files are reviewed.
    pub fn change(&self) -> Option<&Change> {
        match self {
            Self::Change(change) => Some(change),
            Self::Files { .. } => None,
        }
    }

    pub(crate) fn scope(&self) -> &str {
        match self {
            Self::Change(change) => &change.scope,
            Self::Files { scope, .. } => scope,
        }
    }
}

pub(crate) struct Revision<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) disclosure: Disclosure,
    files: Files,
    listing: OnceLock<Vec<Listed>>,
    kept_bytes: AtomicUsize,
}

pub(crate) struct Listed {
    pub(crate) path: String,
    object: Option<Object>,
    text: OnceLock<Option<Arc<str>>>,
}

/// A file's text before and after, not yet masked.
pub(crate) struct Sides {
    pub(crate) old: String,
    pub(crate) new: String,
}

impl<'a> Revision<'a> {
    pub(crate) fn new(subject: &'a Subject, config: &Loaded) -> Result<Self> {
        let (files, disclosure) = match subject {
            Subject::Change(change) => (change.head(), Disclosure::for_change(change, config)?),
            Subject::Files { files, .. } => {
                (files.clone(), Disclosure::for_folder(files.root(), config)?)
            }
        };
        let changed = subject.change().map_or(&[][..], |change| &change.files);
        Ok(Self {
            subject,
            disclosure: disclosure.with_configs_on_disk(&files, changed)?,
            files,
            listing: OnceLock::new(),
            kept_bytes: AtomicUsize::new(0),
        })
    }

    /// A file that the change renamed is also withheld for the name that it had.
    fn withholds(&self, path: &str) -> Option<Withheld> {
        let changed = self
            .subject
            .change()
            .map_or(&[][..], |change| &change.files);
        let is_same = |file: &&FileChange| Path::new(&file.path) == Path::new(path);
        match changed
            .iter()
            .filter(|file| file.renamed_from.is_some())
            .find(is_same)
        {
            Some(file) => self.disclosure.withholds_change(file),
            None => self.disclosure.withholds(path),
        }
    }

    /// A file's text, or why there is none. Ignored files, links and paths that leave the tree have
    /// none.
    pub(crate) fn text(&self, path: &str) -> Result<String, Masked> {
        if let Some(withheld) = self.withholds(path) {
            return Err(withheld.reason().into());
        }
        match self
            .files
            .read(path)
            .map_err(|error| mask(&error.to_string()))?
        {
            Content::Missing => {
                Err("no such file in the reviewed revision; paths start from its root".into())
            }
            content => Ok(content.text_or_reason()?),
        }
    }

    /// Both sides of a changed file, or why they cannot be compared.
    pub(crate) fn sides(&self, file: &FileChange) -> Result<Result<Sides, Masked>> {
        let Some(change) = self.subject.change() else {
            return Ok(self.text(&file.path).map(|new| Sides {
                old: String::new(),
                new,
            }));
        };
        if let Some(withheld) = self.disclosure.withholds_change(file) {
            return Ok(Err(withheld.reason().into()));
        }
        let old = change.old_content(file)?.text().unwrap_or_default();
        let new = if file.new.is_some() {
            change.new_content(file)?.text_or_reason()
        } else {
            Ok(String::new())
        };
        Ok(new.map(|new| Sides { old, new }).map_err(Masked::from))
    }

    pub(crate) fn listing(&self) -> Result<&[Listed]> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing);
        }
        let listed = |path, object| Listed {
            path,
            object,
            text: OnceLock::new(),
        };
        let listing = match &self.files {
            Files::Tree { repo, tree } => (repo.entries(*tree)?.into_iter())
                .map(|entry| {
                    listed(
                        entry.path.to_string_lossy().into_owned(),
                        Some(entry.object),
                    )
                })
                .collect(),
            on_disk => on_disk
                .paths()?
                .into_iter()
                .map(|path| listed(path, None))
                .collect(),
        };
        Ok(self.listing.get_or_init(|| listing))
    }

    /// The file's text, not yet masked, if it has any that may be searched.
    pub(crate) fn searchable(&self, file: &Listed) -> Result<Option<Arc<str>>> {
        if let Some(text) = file.text.get() {
            return Ok(text.clone());
        }
        let content = match (&self.files, file.object) {
            _ if self.withholds(&file.path).is_some() => Content::Missing,
            (Files::Tree { repo, .. }, Some(object)) => repo.content(object)?,
            (files, _) => files.read(&file.path)?,
        };
        let text: Option<Arc<str>> = content.text().map(Arc::from);
        let size = text.as_deref().map_or(0, str::len);
        if self.kept_bytes.load(Ordering::Relaxed) + size <= KEPT_BYTES
            && file.text.set(text.clone()).is_ok()
        {
            self.kept_bytes.fetch_add(size, Ordering::Relaxed);
        }
        Ok(text)
    }
}
