//! A revision over the kept parts of the working copy: as layers on `overlay`, and as a copy on the other tiers.

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use shipmoor_core::git::Oid;

use super::mirror::{Move, mirror};
use super::slot::Slot;
use super::whiteout::write_whiteouts;
use super::{Dating, Folder, Node, Revision};
use crate::build_cache::{self, BuildCache};
use crate::folder::{self, Temporary};
use crate::mount_table::MountTable;
use crate::plan::{Environment, Mount};
use crate::sandbox::Shared;
use crate::survey::Kind;
use crate::{Result, Tier, live_build, platform};

pub(crate) struct Checkout {
    revision: Arc<Revision>,
    seed: Option<Arc<BuildCache>>,
    /// When the files were last given their times.
    dated: SystemTime,
    /// What commands write on `overlay`, a folder a mount. It goes before the slot is let go.
    changes: Temporary,
    slot: Slot,
    /// Last, because the cache is trimmed when it goes.
    shared: Arc<Shared>,
}

impl Checkout {
    /// With `for_seed`, files are dated as a seed needs them.
    pub(crate) fn new(shared: Arc<Shared>, tree: Oid, for_seed: bool) -> Result<Self> {
        let slot = Slot::take(&shared.change.repo, shared.support.tier)?;
        let (revision, seed) = (revision_of(&shared, tree)?, shared.seed().clone());
        let checkout = Self {
            changes: Temporary::within(slot.path())?,
            dated: SystemTime::now(),
            shared,
            revision,
            seed,
            slot,
        };

        let (shared, survey) = (&checkout.shared, &checkout.shared.survey);
        let has_live_build = survey
            .kept
            .values()
            .any(|kind| matches!(kind, Kind::Build | Kind::Configured));
        let dating = match checkout.seed_for_tree() {
            // A test binary has the path of its tree compiled in.
            _ if checkout.moved().is_some() && survey.has_rust => Dating::Now,
            Some(seed) => Dating::after(
                &shared.change.repo.deltas(seed.tree, tree)?,
                Dating::BuildCache,
            ),
            None if has_live_build => Dating::live(&checkout.revision),
            None if for_seed => Dating::BuildCache(BTreeSet::new()),
            None => Dating::Since(BTreeSet::new()),
        };
        checkout.fill(&dating, &[])?;
        // The copy may hold a build that is newer than the files, and was made from others.
        if !checkout.is_layered() && checkout.rebuilt_live().next().is_some() {
            checkout.fill(&Dating::Now, &checkout.build_folders())?;
        }
        if survey.has_go && !checkout.is_layered() {
            let seeded = checkout
                .seed
                .as_ref()
                .and_then(|seed| mirror(&seed.go_builds(), None));
            let wanted = if let Some(Node::Folder(folder)) = seeded {
                folder
            } else {
                Folder::default()
            };
            checkout.slot.fill(
                &checkout.go_builds(),
                &wanted,
                &checkout.revision,
                &Dating::Since(BTreeSet::new()),
            )?;
        }
        Ok(checkout)
    }

    pub(crate) fn reset(&mut self, tree: Oid) -> Result<()> {
        let deltas = self.shared.change.repo.deltas(self.revision.tree, tree)?;
        if tree != self.revision.tree {
            self.revision = revision_of(&self.shared, tree)?;
        }
        let builds = self.build_folders();
        // A copy notices by itself what a command changed. A layer beneath the changes does not.
        let overwritten = if self.is_layered() {
            self.drop_changes(&builds)?
        } else {
            BTreeSet::new()
        };
        let (now, is_outrun) = (
            SystemTime::now(),
            self.is_layered() && self.rebuilt_live().next().is_some(),
        );
        self.dated = now;
        if is_outrun {
            return self.fill(&Dating::Now, &builds);
        }
        self.fill(
            &Dating::after(&deltas, |changed| Dating::Since(&changed | &overwritten)),
            &builds,
        )
    }

    /// A build folder that commands used, and that was built in from outside since the files were dated.
    pub(crate) fn outrun_build(&self) -> Option<&PathBuf> {
        self.rebuilt_live()
            .find(|path| self.upper().join(path).exists())
    }

    /// The launcher holds this too: if we are killed, the slot is not free until the command is gone.
    pub(crate) fn lock(&self) -> BorrowedFd<'_> {
        self.slot.lock()
    }

    pub(crate) fn tree(&self) -> Oid {
        self.revision.tree
    }

    /// The host's folder in which what commands write to the tree appears.
    pub(crate) fn written_tree(&self) -> PathBuf {
        if self.is_layered() {
            self.upper()
        } else {
            self.slot.tree().to_owned()
        }
    }

    pub(crate) fn files(&self) -> &Folder {
        &self.revision.files
    }

    pub(crate) fn into_seed(self) -> Result<()> {
        let (tree, go) = match self.is_layered() {
            true => (self.upper(), self.go_builds().join("upper")),
            false => (self.slot.tree().to_owned(), self.go_builds()),
        };
        // What was built on top of the working copy's build is of no use without it.
        let builds = if self.shared.survey.paths(Kind::Build).next().is_some() {
            Vec::new()
        } else {
            self.build_folders()
        };
        BuildCache::save(
            &self.shared.change,
            self.shared.support.tier,
            &tree,
            &builds,
            &go,
        )
    }

    /// Where commands see the tree.
    pub(crate) fn root(&self) -> &Path {
        if self.shared.support.tier == Tier::Landlock {
            self.slot.tree()
        } else {
            self.live()
        }
    }

    pub(crate) fn moved(&self) -> Option<Move> {
        (self.root() != self.live()).then(|| Move {
            from: self.live().to_owned(),
            to: self.root().to_owned(),
        })
    }

    pub(crate) fn changes(&self) -> &Path {
        self.changes.path()
    }

    /// The host's folders that commands write to.
    pub(crate) fn written(&self) -> Vec<PathBuf> {
        vec![
            if self.is_layered() {
                self.changes()
            } else {
                self.slot.path()
            }
            .to_owned(),
        ]
    }

    /// Adds the tree, and the caches that builds write to.
    pub(crate) fn show(&self, view: &mut MountTable, env: &mut Environment) {
        let layers = |lower, name: &str| Mount::Layers {
            lower,
            changes: self.changes().join(name),
        };
        if self.is_layered() {
            let mut lower = vec![self.slot.tree().to_owned()];
            lower.extend(self.seed_for_tree().map(BuildCache::layer));
            // With nothing kept, not even a file made in the working copy during the run shows through.
            if !self.shared.survey.kept.is_empty() {
                lower.extend([self.changes().join("mask"), self.live().to_owned()]);
            }
            view.put(self.root().to_owned(), layers(lower, "tree"));
            for (number, cache) in self.shared.caches.iter().enumerate() {
                view.put(
                    cache.clone(),
                    layers(vec![cache.clone()], &number.to_string()),
                );
            }
        } else {
            view.put(
                self.root().to_owned(),
                Mount::Write(self.slot.tree().to_owned()),
            );
        }
        if self.moved().is_none() {
            let copies = &self.shared.copies;
            copies.mount_over(view, self.files(), self.live(), self.slot.tree());
        }
        if self.shared.survey.has_go {
            let place = if self.moved().is_some() {
                self.go_builds()
            } else {
                "/var/cache/go-build".into()
            };
            let seeded = self.seed.as_ref().map(|seed| seed.go_builds());
            let lower = seeded
                .into_iter()
                .chain(self.shared.go_builds().cloned())
                .chain([self.changes().join("empty")]);
            let mount = if self.is_layered() {
                layers(lower.collect(), "go")
            } else {
                Mount::Write(self.go_builds())
            };
            env.insert("GOCACHE".into(), place.clone().into());
            view.put(place, mount);
        }
    }

    /// Writes the revision, and leaves the `spared` build folders as they are.
    fn fill(&self, dating: &Dating, spared: &[PathBuf]) -> Result<()> {
        let (mut wanted, kept) = (self.revision.files.clone(), &self.shared.survey.kept);
        wanted.add(
            Path::new(".git"),
            self.shared
                .git_dir
                .describe(&self.revision, &self.shared.launcher.secrets)?,
        );
        self.shared.copies.add_built(&mut wanted);
        if self.is_layered() {
            if self.shared.survey.has_go {
                self.changes.empty("empty")?;
            }
            if !kept.is_empty() {
                let kept = Vec::from_iter(kept.keys().map(PathBuf::as_path));
                write_whiteouts(&self.changes.empty("mask")?, self.live(), &kept)?;
            }
        } else {
            spared
                .iter()
                .for_each(|path| wanted.add(path, Node::Spared));
            let seeded = self
                .seed_for_tree()
                .into_iter()
                .flat_map(|seed| seed.builds.iter().map(|path| (path, seed.layer())));
            let moved = self.moved();
            for (path, from) in kept
                .keys()
                .map(|path| (path, self.live().to_owned()))
                .chain(seeded)
            {
                if wanted.get(path).is_none()
                    && let Some(node) = mirror(&from.join(path), moved.as_ref())
                {
                    wanted.add(path, node);
                }
            }
        }
        let files = &self.revision.files;
        let Shared {
            copies,
            node_copies,
            ..
        } = &*self.shared;
        copies.link_in_tree(&mut wanted, files, self.live(), self.root());
        node_copies.refresh(&mut wanted, files, self.live(), self.root());
        let secrets = self.shared.launcher.secrets.iter();
        secrets
            .filter_map(|secret| secret.strip_prefix(self.live()).ok())
            .for_each(|path| wanted.remove(path));
        self.slot
            .fill(self.slot.tree(), &wanted, &self.revision, dating)
    }

    /// Forgets what commands wrote, but for `builds`. Gives the paths that they wrote.
    fn drop_changes(&self, builds: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        let (upper, next) = (self.upper(), self.changes.empty("next")?);
        build_cache::move_folders(builds, &upper, &next)?;
        let mut written = BTreeSet::new();
        folder::walk(&upper, |place, meta| {
            let path = place.strip_prefix(&upper).unwrap_or(place);
            // A folder that was removed takes with it the record of what was written in it.
            if let Some(Node::Folder(inner)) = self.revision.files.get(path)
                && (!meta.is_dir() || platform::is_opaque(place))
            {
                inner.each(&mut path.to_owned(), &mut |path, _| {
                    written.extend([path.to_owned()])
                });
            }
            written.insert(path.to_owned());
        });
        self.changes.empty("tree")?;
        fs::rename(next, upper)?;
        for number in 0..self.shared.caches.len() {
            self.changes.empty(&number.to_string())?;
        }
        Ok(written)
    }

    fn rebuilt_live(&self) -> impl Iterator<Item = &PathBuf> {
        let builds = self.shared.survey.paths(Kind::Build);
        builds.filter(|path| live_build::has_changed_since(&self.live().join(path), self.dated))
    }

    /// Where cargo, CMake and Gradle would build, from the root.
    pub(crate) fn build_folders(&self) -> Vec<PathBuf> {
        let mut folders = BTreeSet::from_iter(self.shared.survey.paths(Kind::Build).cloned());
        folders.extend(self.shared.survey.build_folders.iter().cloned());
        self.revision
            .files
            .each(&mut PathBuf::new(), &mut |path, _| {
                folders.extend(
                    path.ends_with("Cargo.toml")
                        .then(|| path.with_file_name("target")),
                );
            });
        folders
            .into_iter()
            .filter(|path| self.revision.files.get(path).is_none())
            .collect()
    }

    /// The working copy's own build is the better start, and files can be dated for only one of the two.
    fn seed_for_tree(&self) -> Option<&BuildCache> {
        let has_live_build = self.shared.survey.paths(Kind::Build).next().is_some();
        self.seed
            .as_deref()
            .filter(|seed| !seed.builds.is_empty() && !has_live_build)
    }

    fn is_layered(&self) -> bool {
        self.shared.support.tier == Tier::Overlay
    }

    fn live(&self) -> &Path {
        self.shared.change.repo.root()
    }

    fn upper(&self) -> PathBuf {
        self.changes().join("tree/upper")
    }

    fn go_builds(&self) -> PathBuf {
        if self.is_layered() {
            self.changes()
        } else {
            self.slot.path()
        }
        .join("go")
    }
}

fn revision_of(shared: &Shared, tree: Oid) -> Result<Arc<Revision>> {
    if tree == shared.head.tree {
        Ok(Arc::clone(&shared.head))
    } else {
        Revision::read(&shared.change.repo, tree).map(Arc::new)
    }
}
