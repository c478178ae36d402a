//! Finds the config that governs a change. It comes from the base, so a change cannot loosen its
//! own check.

use std::path::{Path, PathBuf};

use super::Config;
use crate::change::{Change, in_ci};
use crate::trust::{Permission, TrustStore};
use crate::{Error, Result, digest, files, limits, text};

/// The config's name, at the repository's root or in a folder beneath it.
pub const FILE_NAME: &str = ".shipmoor.yaml";

/// Whether a config that was never committed may be read from the working copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// A person runs the command, and may just have run `init`.
    Person,
    /// CI: only what is committed counts.
    Committed,
    /// An agent's hook: the agent must not choose its own check, even as a first config.
    BaseOnly,
}

impl Trust {
    /// `Committed` in CI, and `Person` elsewhere.
    pub fn of_environment() -> Self {
        if in_ci() {
            Self::Committed
        } else {
            Self::Person
        }
    }
}

/// Where a config was read from, which decides how far a verdict relies on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Defaults,
    Base,
    /// Never committed, so the change's author may have written it: a gap in a verdict.
    Uncommitted,
    /// The project's first, which this change adds: a gap too. Only its suites are used, and its
    /// `sandbox` section once the user trusts that.
    AddedByChange,
    /// Named with `--config`, or found on disk for a scan of whole files.
    File(PathBuf),
}

/// A config, with where it came from.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub config: Config,
    pub origin: Origin,
    /// The folder that the config's paths start from, from the repository's root.
    pub folder: String,
    /// Of the file's text; of the empty text for the defaults.
    pub digest: String,
    /// What the user should hear, such as that the change's own edit to the config is not applied.
    pub notice: Option<String>,
    /// What a first config asks of the sandbox, and has not been allowed.
    pub withheld: Option<Permission>,
}

impl Loaded {
    /// The config for `change`: the file named by `--config`, else the nearest one at or above its
    /// scope.
    pub fn for_change(change: &Change, named: Option<&Path>, trust: Trust) -> Result<Self> {
        if let Some(path) = named {
            return Self::from_file(path);
        }
        let repo = &change.repo;
        let mut notice = None;
        for folder in Path::new(&change.scope)
            .ancestors()
            .map(Path::to_string_lossy)
        {
            let path = files::join(&folder, FILE_NAME);
            if change.touches(&path)? {
                // Once merged, an edit that does not parse would stop every check.
                if trust != Trust::BaseOnly
                    && let Some(text) = repo.document(change.head_tree, &path)?
                {
                    Self::parse(&path, &text, Origin::AddedByChange)?;
                }
                notice = Some(format!(
                    "this change edits {path}; \
                     the base revision's settings apply until it is merged. To try the edit, pass --config {path}"
                ));
            }
            let folder = folder.into_owned();
            if let Some(text) = repo.document(change.base_tree, &path)? {
                let name = if notice.is_some() {
                    format!("{path} at the base revision")
                } else {
                    path
                };
                return Ok(Self {
                    folder,
                    notice,
                    ..Self::parse(&name, &text, Origin::Base)?
                });
            }
            let on_disk = repo.root().join(&path);
            if trust == Trust::Person && on_disk.is_file() && !is_committed(change, &path)? {
                let notice = Some(format!(
                    "{path} is not committed yet, so it is read from the working copy"
                ));
                let text = text::read_file(&on_disk, limits::DOCUMENT_BYTES)?;
                return Ok(Self {
                    folder,
                    notice,
                    ..Self::parse(&path, &text, Origin::Uncommitted)?
                });
            }
        }
        if trust != Trust::BaseOnly
            && let Some(first) = Self::added_by(change)?
        {
            return Ok(first);
        }
        Ok(Self {
            notice,
            ..Self::defaults()
        })
    }

    /// With no config on base, the suites may not run at all without the one that the change adds.
    fn added_by(change: &Change) -> Result<Option<Self>> {
        for folder in Path::new(&change.scope)
            .ancestors()
            .map(Path::to_string_lossy)
        {
            let path = files::join(&folder, FILE_NAME);
            let Some(text) = change.repo.document(change.head_tree, &path)? else {
                continue;
            };
            let whole = Self::parse(&path, &text, Origin::AddedByChange)?;
            let mut config = Config {
                tests: whole.config.tests.clone(),
                ..Config::default()
            };
            let mut notice =
                format!("this change adds {path}; only its `tests` apply until it is merged");
            let mut withheld = whole.config.sandbox.permission();
            if let Some(permission) = &withheld {
                if TrustStore::of(change.repo.root())?.allows(permission) {
                    config.sandbox = whole.config.sandbox.clone();
                    notice += ", and the `sandbox` section that you trusted";
                    withheld = None;
                } else {
                    notice +=
                        "; to allow its `sandbox` section too, read it and run `shipmoor trust`";
                }
            }
            return Ok(Some(Self {
                config,
                folder: folder.into_owned(),
                notice: Some(notice),
                withheld,
                ..whole
            }));
        }
        Ok(None)
    }

    /// The config for whole files beneath `root`, where there is no base to read it from.
    pub fn for_folder(root: &Path, named: Option<&Path>) -> Result<Self> {
        let default = root.join(FILE_NAME);
        match named {
            Some(path) => Self::from_file(path),
            None if default.is_file() => Self::from_file(&default),
            None => Ok(Self::defaults()),
        }
    }

    fn defaults() -> Self {
        let digest = digest::labelled("");
        Self {
            config: Config::default(),
            origin: Origin::Defaults,
            folder: String::new(),
            digest,
            notice: None,
            withheld: None,
        }
    }

    fn from_file(path: &Path) -> Result<Self> {
        let text = text::read_file(path, limits::DOCUMENT_BYTES)?;
        Self::parse(
            &path.display().to_string(),
            &text,
            Origin::File(path.to_owned()),
        )
    }

    fn parse(name: &str, text: &str, origin: Origin) -> Result<Self> {
        let config = text::parse_yaml::<Option<Config>>(name, text)?.unwrap_or_default();
        if let Some(version) = config.schema_version.filter(|version| *version != 1) {
            let reason =
                format!("it has schema_version {version}, and this release reads version 1");
            return Err(Error::Invalid {
                name: name.to_owned(),
                reason,
            });
        }
        Ok(Self {
            config,
            origin,
            digest: digest::labelled(text),
            ..Self::defaults()
        })
    }
}

fn is_committed(change: &Change, path: &str) -> Result<bool> {
    for commit in change.repo.head().into_iter().chain(change.head_commit) {
        if change
            .repo
            .find(change.repo.commit(commit)?.tree, path)?
            .is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}
