//! A revision over the kept parts of the working copy: as layers on `overlay`, and as a copy on the
//! other tiers.

mod layers;

use std::collections::BTreeSet;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use shipmoor_core::git::Oid;

use super::mirror::{Move, mirror};
use super::slot::Slot;
use super::{Folder, MtimePolicy, Node, Revision};
use crate::build_cache::BuildCache;
use crate::folder::Temporary;
use crate::inventory::KeptKind;
use crate::python::bytecode;
use crate::sandbox::Shared;
use crate::{Result, Tier, live_build};

pub(crate) struct Checkout {
    revision: Arc<Revision>,
    build_cache: Option<Arc<BuildCache>>,
    /// When the files were last given their times.
    dated: SystemTime,
    /// What commands write on `overlay`, a folder a mount. It goes before the slot is let go.
    changes: Temporary,
    slot: Slot,
    /// Last, because the cache is trimmed when it goes.
    shared: Arc<Shared>,
}

impl Checkout {
    /// With `for_build_cache`, files are dated as a build that is to be cached needs them.
    pub(crate) fn new(shared: Arc<Shared>, tree: Oid, for_build_cache: bool) -> Result<Self> {
        let slot = Slot::take(&shared.change.repo, shared.support.tier)?;
        let build_cache = shared.build_cache().clone();
        let mut checkout = Self {
            revision: revision_of(&shared, tree)?,
            build_cache,
            dated: SystemTime::now(),
            changes: Temporary::within(slot.path())?,
            slot,
            shared,
        };
        checkout.drop_unfitting_cache();
        checkout.fill(&checkout.first_mtimes(for_build_cache)?, &[])?;
        if !checkout.is_layered() {
            // The copy may hold a build that is newer than the files, and was made from others.
            if checkout.rebuilt_live().next().is_some() {
                checkout.fill(&MtimePolicy::Now, &checkout.build_folders())?;
            }
            if checkout.shared.inventory.has_go {
                checkout.copy_go_builds()?;
            }
        }
        Ok(checkout)
    }

    fn drop_unfitting_cache(&mut self) {
        let fits = |cached: &BuildCache| bytecode::fits(&self.shared, cached, &self.revision);
        self.build_cache.take_if(|cached| !fits(cached));
    }

    /// How to date the files for the build that a new workspace starts from.
    fn first_mtimes(&self, for_build_cache: bool) -> Result<MtimePolicy> {
        let inventory = &self.shared.inventory;
        let keeps_a_build =
            inventory.has_live_build() || inventory.paths(KeptKind::Configured).next().is_some();
        Ok(match self.cached_builds() {
            // A test binary has the path of its tree compiled in.
            _ if self.moved().is_some() && inventory.has_rust => MtimePolicy::Now,
            Some(cached) => {
                let deltas = self.shared.change.repo.deltas(cached.tree, self.tree())?;
                MtimePolicy::after(&deltas, MtimePolicy::BuildCache)
            }
            None if keeps_a_build => MtimePolicy::live(&self.revision),
            None if for_build_cache => MtimePolicy::BuildCache(BTreeSet::new()),
            None => MtimePolicy::Since(BTreeSet::new()),
        })
    }

    fn copy_go_builds(&self) -> Result<()> {
        let cached = self.build_cache.as_ref();
        let wanted = match cached.and_then(|cached| mirror(&cached.go_builds(), None)) {
            Some(Node::Folder(folder)) => folder,
            _ => Folder::default(),
        };
        let mtimes = MtimePolicy::Since(BTreeSet::new());
        self.slot
            .fill(&self.go_builds(), &wanted, &self.revision, &mtimes)
    }

    pub(crate) fn reset(&mut self, tree: Oid) -> Result<()> {
        let deltas = self.shared.change.repo.deltas(self.revision.tree, tree)?;
        if tree != self.revision.tree {
            self.revision = revision_of(&self.shared, tree)?;
            self.drop_unfitting_cache();
        }
        let builds = self.build_folders();
        // A copy notices by itself what a command changed. A layer beneath the changes does not.
        let mut overwritten = BTreeSet::new();
        if self.is_layered() {
            overwritten = self.drop_changes(&builds)?;
        }
        let now = SystemTime::now();
        let mtimes = if self.is_layered() && self.rebuilt_live().next().is_some() {
            MtimePolicy::Now
        } else {
            MtimePolicy::after(&deltas, |changed| {
                MtimePolicy::Since(&changed | &overwritten)
            })
        };
        self.dated = now;
        self.fill(&mtimes, &builds)
    }

    /// A build folder that commands used, and that was built in from outside since the files were
    /// dated.
    pub(crate) fn rebuilt_meanwhile(&self) -> Option<&PathBuf> {
        self.rebuilt_live()
            .find(|path| self.upper().join(path).exists())
    }

    /// The launcher holds this too: if we are killed, the slot is not free until the command is
    /// gone.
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

    pub(crate) fn save_build_cache(self) -> Result<()> {
        let mut go = self.go_builds();
        if self.is_layered() {
            go.push("upper");
        }
        // What was built on top of the working copy's build is of no use without it.
        let mut builds = Vec::new();
        if !self.shared.inventory.has_live_build() {
            builds = self.build_folders();
        }
        builds.extend(bytecode::folders_to_keep(&self.shared, &self.upper()));
        BuildCache::save(
            &self.shared.change,
            self.shared.support.tier,
            &self.written_tree(),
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

    /// The host's folder that commands write in.
    pub(crate) fn written(&self) -> &Path {
        if self.is_layered() {
            self.changes()
        } else {
            self.slot.path()
        }
    }

    /// Writes the revision, and leaves the `spared` build folders as they are.
    fn fill(&self, mtimes: &MtimePolicy, spared: &[PathBuf]) -> Result<()> {
        let Shared {
            copies,
            node_copies,
            git_dir,
            launcher,
            ..
        } = &*self.shared;
        let files = &self.revision.files;
        let mut wanted = files.clone();
        let git = git_dir.describe(&self.revision, &launcher.secrets)?;
        wanted.add(Path::new(".git"), git);
        copies.add_built(&mut wanted);
        if self.is_layered() {
            self.prepare_layers()?;
        } else {
            for path in spared {
                wanted.add(path, Node::Spared);
            }
            self.add_copies(&mut wanted);
        }
        copies.link_in_tree(&mut wanted, files, self.live(), self.root());
        node_copies.refresh(&mut wanted, files, self.live(), self.root());
        for secret in &launcher.secrets {
            if let Ok(path) = secret.strip_prefix(self.live()) {
                wanted.remove(path);
            }
        }
        self.slot
            .fill(self.slot.tree(), &wanted, &self.revision, mtimes)
    }

    /// Without layers, the tree holds a copy of what is kept, and of the cached builds.
    fn add_copies(&self, wanted: &mut Folder) {
        let moved = self.moved();
        let mut add = |path: &Path, from: &Path| {
            if wanted.get(path).is_none()
                && let Some(node) = mirror(&from.join(path), moved.as_ref())
            {
                wanted.add(path, node);
            }
        };
        for path in self.shared.inventory.kept.keys() {
            add(path, self.live());
        }
        if let Some(cached) = self.cached_builds() {
            for path in &cached.builds {
                add(path, &cached.layer());
            }
        }
    }

    fn rebuilt_live(&self) -> impl Iterator<Item = &PathBuf> {
        let builds = self.shared.inventory.paths(KeptKind::Build);
        builds.filter(|path| live_build::has_changed_since(&self.live().join(path), self.dated))
    }

    /// Where cargo, CMake and Gradle would build, from the root.
    pub(crate) fn build_folders(&self) -> Vec<PathBuf> {
        let mut folders =
            BTreeSet::from_iter(self.shared.inventory.paths(KeptKind::Build).cloned());
        folders.extend(self.shared.inventory.build_folders.iter().cloned());
        let files = &self.revision.files;
        files.each(&mut PathBuf::new(), &mut |path, _| {
            if path.ends_with("Cargo.toml") {
                folders.insert(path.with_file_name("target"));
            }
        });
        folders.retain(|path| files.get(path).is_none());
        Vec::from_iter(folders)
    }

    /// The working copy's own build is the better start, and files can be dated for only one of the
    /// two.
    fn cached_builds(&self) -> Option<&BuildCache> {
        let has_live_build = self.shared.inventory.has_live_build();
        let cached = self.build_cache.as_deref();
        cached.filter(|cached| !cached.builds.is_empty() && !has_live_build)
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
        self.written().join("go")
    }
}

fn revision_of(shared: &Shared, tree: Oid) -> Result<Arc<Revision>> {
    if tree == shared.head.tree {
        Ok(Arc::clone(&shared.head))
    } else {
        Revision::read(&shared.change.repo, tree).map(Arc::new)
    }
}
