//! What all the workspaces of one change share: the tier, what they get from the host, and what is
//! kept of the working copy.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;
use std::{fs, panic, thread};

use shipmoor_core::change::Change;
use shipmoor_core::config::{SandboxConfig, SandboxNetwork};
use shipmoor_core::git::Oid;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::{is_a_schema, rewrites_packages};

use crate::build_cache::BuildCache;
use crate::folder::LockedDir;
use crate::host::HostView;
use crate::inventory::{Inventory, KeptKind};
use crate::node_copies::NodeCopies;
use crate::plan::NetworkPolicy;
use crate::python::{Copies, bytecode};
use crate::reused::{self, BuildKind, ReusedBuild};
use crate::toolchain::Toolchains;
use crate::tree::{Folder, GitDir, Revision};
use crate::{
    Description, Error, Launcher, Result, Support, Tier, Workspace, cache, environment, inputs,
    python, suspicion, withheld_inputs,
};

/// What the command line can ask of the sandbox.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Use exactly this tier.
    pub tier: Option<Tier>,
    /// Reuse no build output.
    pub clean: bool,
}

/// Makes workspaces for the revisions of one change.
pub struct Sandbox(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) launcher: Launcher,
    pub(crate) support: Support,
    pub(crate) change: Change,
    pub(crate) clean: bool,
    pub(crate) head: Arc<Revision>,
    pub(crate) inventory: Inventory,
    pub(crate) host: HostView,
    pub(crate) network: NetworkPolicy,
    pub(crate) git_dir: GitDir,
    pub(crate) copies: Copies,
    pub(crate) node_copies: NodeCopies,
    /// What a `setup` wrote before this time is not reused.
    pub(crate) setups_since: Mutex<SystemTime>,
    digest: OnceLock<String>,
    hidden_settings: OnceLock<Option<String>>,
    build_cache: Mutex<Option<Arc<BuildCache>>>,
    /// Keeps `cache clean` from the objects of this change.
    _in_use: Option<LockedDir>,
}

impl Sandbox {
    /// Finds the strongest tier that works, and what the working copy and the host have for tests.
    pub fn open(
        launcher: &Launcher,
        change: &Change,
        config: &SandboxConfig,
        options: Options,
    ) -> Result<Self> {
        let root = change.repo.root();
        let in_use = LockedDir::shared(change.repo.cache_dir());
        let network = network_policy(config)?;
        let tiers = options.tier.map_or(Tier::ALL.to_vec(), |tier| vec![tier]);
        let (probed, found) = thread::scope(|scope| {
            let probe = scope.spawn(|| launcher.probe(&tiers, Some(root)));
            let found = look_around(change, config, options.clean);
            (probe.join(), found)
        });
        let mut support = probed.unwrap_or_else(|cause| panic::resume_unwind(cause));
        let (head, inventory, mut host) = found?;
        if options.tier.is_none() {
            leave_overlay_if_foreign(root, &inventory, &mut support);
        }
        host.restrict(support.tier, &inventory, &launcher.secrets);

        let setups_since = if options.clean {
            SystemTime::now()
        } else {
            SystemTime::UNIX_EPOCH
        };
        let shared = Shared {
            launcher: launcher.clone(),
            change: change.clone(),
            clean: options.clean,
            git_dir: GitDir::new(change, &mut host.mounts, support.tier != Tier::Landlock)?,
            copies: python_copies(root, &head.files, &inventory, &host),
            node_copies: NodeCopies::find(change, &head.files),
            setups_since: Mutex::new(setups_since),
            build_cache: Mutex::default(),
            digest: OnceLock::new(),
            hidden_settings: OnceLock::new(),
            head: Arc::new(head),
            support,
            inventory,
            host,
            network,
            _in_use: in_use,
        };
        if !options.clean {
            shared.find_build_cache();
        }
        Ok(Self(Arc::new(shared)))
    }

    /// What a report says of this sandbox.
    pub fn description(&self) -> Description {
        let Shared {
            support,
            inventory,
            head,
            git_dir,
            ..
        } = &*self.0;
        let mut notes = support.notes();
        notes.extend(git_dir.note());
        notes.extend(
            head.absent_submodules
                .iter()
                .map(|it| suspicion::advice_on_submodule(it)),
        );
        notes.extend(self.0.stale_extensions().iter().map(|path| {
            format!("{path} was built from the working copy; rebuild it in the suite's `setup`")
        }));
        let reused = inventory.kept.keys().filter(|_| support.tier != Tier::None);
        Description {
            tier: support.tier,
            limits: support.limits,
            reused: reused.map(|path| path.display().to_string()).collect(),
            notes,
        }
    }

    /// Changes when anything does that a run can see, beside its tree: the tier, the network, a
    /// variable, a kept file, a toolchain or its settings, an installed package, HEAD or a tag.
    pub fn toolchain_digest(&self) -> String {
        self.0.digest().to_owned()
    }

    /// Has each `setup` run anew, where an earlier check's result would have been reused.
    pub fn forget_earlier_setups(&self) {
        let since = self.0.setups_since.lock();
        *since.unwrap_or_else(PoisonError::into_inner) = SystemTime::now();
    }

    /// A private, writable copy of `tree`. Several may be in use at once.
    pub fn workspace(&self, tree: Oid) -> Result<Workspace> {
        Workspace::new(Arc::clone(&self.0), tree, false)
    }

    /// Whether the project is compiled, and there is no build to start from. See [`Self::warm_up`].
    pub fn is_cold(&self) -> bool {
        let inventory = &self.0.inventory;
        // Nothing shows whether the user's Go cache is warm for this project.
        let lacks_build =
            (inventory.is_compiled() && !inventory.has_live_build()) || inventory.has_go;
        lacks_build && self.0.can_warm_up()
    }

    /// Whether each run would spend long on compiling Python that [`Self::warm_up`] could keep.
    pub fn lacks_bytecode(&self) -> bool {
        self.0.can_warm_up() && bytecode::is_worth_caching(&self.0)
    }

    /// Calls `build` on the base tree, and keeps its output for every later workspace of this change
    /// and of those that grow from its base. It must run nothing of head's, and says whether it ran
    /// to its end.
    pub fn warm_up(&self, build: impl FnOnce(&Workspace) -> bool) -> Result<()> {
        let workspace = Workspace::new(Arc::clone(&self.0), self.0.change.base_tree, true)?;
        if build(&workspace) {
            workspace.save_build_cache()?;
            self.0.find_build_cache();
        }
        Ok(())
    }

    /// If a failure's output looks like the sandbox's doing: why, and the config key that fixes it.
    pub fn suspicion(&self, output: &str) -> Option<String> {
        suspicion::find(&self.0, output)
    }

    /// The same for a skipped test. `text` is its reason, or the source of its condition.
    pub fn skip_suspicion(&self, text: &str) -> Option<String> {
        suspicion::withheld_variable(&self.0, text).or_else(|| self.suspicion(text))
    }

    /// How to pass a withheld variable that `code` reads.
    pub fn advice_on_variable_in(&self, code: &str) -> Option<String> {
        withheld_inputs::variables_in(code).find_map(|it| suspicion::withheld_variable(&self.0, it))
    }

    /// How to keep a hidden file that `code` names.
    pub fn advice_on_file_in(&self, code: &str) -> Option<String> {
        withheld_inputs::hidden_file_in(&self.0, code).map(|it| suspicion::advice_on_hidden(it))
    }

    /// How to keep local settings that the project loads, which any test may depend on.
    pub fn advice_on_settings(&self) -> Option<&str> {
        let find =
            || withheld_inputs::hidden_settings(&self.0).map(|it| suspicion::advice_on_hidden(it));
        self.0.hidden_settings.get_or_init(find).as_deref()
    }

    /// A changed file from which something in the working copy may have been generated. Every
    /// revision is given that one result.
    pub fn source_of_generated_files(&self) -> Option<&str> {
        let mut changed = self.0.change.files.iter().map(|file| file.path.as_str());
        changed.find(|path| {
            self.0.inventory.kept.iter().any(|(kept, kind)| match kind {
                KeptKind::Configured => is_a_schema(path),
                _ => kept.ends_with("node_modules") && rewrites_packages(path),
            })
        })
    }
}

impl Shared {
    pub(crate) fn digest(&self) -> &str {
        self.digest.get_or_init(|| inputs::digest(self))
    }

    pub(crate) fn build_cache(&self) -> MutexGuard<'_, Option<Arc<BuildCache>>> {
        let cache = self.build_cache.lock();
        cache.unwrap_or_else(PoisonError::into_inner)
    }

    fn find_build_cache(&self) {
        let found = BuildCache::find(&self.change, self.support.tier);
        let fitting = found.filter(|cached| {
            let base = Revision::read(&self.change.repo, self.change.base_tree);
            base.is_ok_and(|base| bytecode::fits(self, cached, &base))
        });
        *self.build_cache() = fitting.map(Arc::new);
    }

    fn can_warm_up(&self) -> bool {
        let has_base = self.change.base_tree != self.change.repo.empty_tree();
        let can_build = has_base && !self.clean && self.support.tier != Tier::None;
        can_build && self.build_cache().is_none()
    }

    /// The user's Go build cache, where it can be a layer. It is too large to copy.
    pub(crate) fn go_builds(&self) -> Option<&PathBuf> {
        let builds = self.host.packages.go_builds.as_ref();
        builds.filter(|_| self.support.tier == Tier::Overlay && !self.clean)
    }

    /// The working copy's compiled modules, if the change edits what they may be built from.
    fn stale_extensions(&self) -> Vec<String> {
        let edits_native_code = self.change.files.iter().any(|file| {
            let ecosystem = Ecosystem::of_source(&file.path);
            matches!(ecosystem, Some(Ecosystem::Native | Ecosystem::Rust))
        });
        if !edits_native_code {
            return Vec::new();
        }
        let builds = reused::find(self).into_iter();
        let extensions = builds.filter(|build| build.kind == BuildKind::Extension);
        extensions.map(|ReusedBuild { path, .. }| path).collect()
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        cache::trim();
    }
}

/// All that can be found out before the tier is known.
fn look_around(
    change: &Change,
    config: &SandboxConfig,
    clean: bool,
) -> Result<(Revision, Inventory, HostView)> {
    let root = change.repo.root();
    let env = environment::for_tests(config)?;
    let keep = config.keep.iter().map(String::as_str);
    let (outside, inside): (Vec<_>, Vec<_>) =
        keep.partition(|path| path.starts_with('/') || path.starts_with("~/"));
    let toolchains = Toolchains::on(&env[OsStr::new("PATH")], &[root.to_owned()]);
    let head = Revision::read(&change.repo, change.head_tree)?;
    let mut inventory = Inventory::take(change, &head.files, &inside, clean)?;
    let host = HostView::new(root, &head.files, &mut inventory, toolchains, env, &outside);
    Ok((head, inventory, host))
}

/// The copies of the project that are installed in any Python which commands see.
fn python_copies(root: &Path, head: &Folder, inventory: &Inventory, host: &HostView) -> Copies {
    let mut sites = Vec::new();
    if inventory.has_python {
        for path in inventory.paths(KeptKind::Dependencies) {
            sites.extend(python::site_packages(&root.join(path)));
        }
        sites.extend_from_slice(host.site_packages());
    }
    Copies::find(sites.into_iter(), root, head)
}

fn network_policy(config: &SandboxConfig) -> Result<NetworkPolicy> {
    let ports = BTreeSet::from_iter(config.forward.iter().copied());
    if ports.contains(&0) {
        return Err(Error::Config {
            key: "forward",
            value: "0".to_owned(),
            reason: "ports start at 1",
        });
    }
    Ok(NetworkPolicy {
        host: config.network == SandboxNetwork::Host,
        forward: Vec::from_iter(ports),
        proxy: false,
    })
}

/// A user namespace maps one user and one group. An overlay in it cannot copy up any other's files.
fn leave_overlay_if_foreign(root: &Path, inventory: &Inventory, support: &mut Support) {
    let user = nix::unistd::geteuid().as_raw();
    let group = nix::unistd::getegid().as_raw();
    let is_foreign = |path: &&PathBuf| {
        let meta = fs::symlink_metadata(root.join(path));
        meta.is_ok_and(|meta| meta.uid() != user || meta.gid() != group)
    };
    if support.tier == Tier::Overlay
        && let Some(path) = inventory.kept.keys().find(is_foreign)
    {
        let reason = format!("{} belongs to another user or group", path.display());
        support.tier = Tier::Bind;
        support.refused.push((Tier::Overlay, reason));
    }
}
