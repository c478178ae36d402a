//! What all the workspaces of one change share: the tier, the view of the host, and what is kept of the working copy.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;
use std::{env, fs, thread};

use shipmoor_core::change::Change;
use shipmoor_core::config::{SandboxConfig, SandboxNetwork};
use shipmoor_core::dirs;
use shipmoor_core::git::Oid;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::VIRTUAL_ENVIRONMENTS;

use crate::build_cache::BuildCache;
use crate::folder::LockedDir;
use crate::inputs;
use crate::mount_table::MountTable;
use crate::node_copies::NodeCopies;
use crate::packages::{self, Packages};
use crate::plan::{Environment, Mount, NetworkPolicy};
use crate::python::Copies;
use crate::reused::{self, BuildKind, ReusedBuild};
use crate::survey::{self, Kind, Survey};
use crate::toolchain::Toolchains;
use crate::tree::{GitDir, Revision};
use crate::{
    Description, Job, Launcher, Result, Support, Tier, Workspace, cache, environment, java, python,
    suspicion,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Use exactly this tier.
    pub tier: Option<Tier>,
    /// Reuse no build output.
    pub clean: bool,
}

pub struct Sandbox(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) launcher: Launcher,
    pub(crate) support: Support,
    pub(crate) change: Change,
    pub(crate) clean: bool,
    pub(crate) head: Arc<Revision>,
    pub(crate) survey: Survey,
    pub(crate) view: MountTable,
    pub(crate) env: Environment,
    pub(crate) network: NetworkPolicy,
    pub(crate) git_dir: GitDir,
    pub(crate) packages: Packages,
    /// Folders outside the tree that tools write to, and that are copy-on-write where that is possible.
    pub(crate) caches: Vec<PathBuf>,
    pub(crate) copies: Copies,
    pub(crate) node_copies: NodeCopies,
    /// What is shown from outside the repository, beside toolchains and packages.
    pub(crate) outside: Vec<PathBuf>,
    pub(crate) installs: BTreeSet<PathBuf>,
    /// What a `setup` wrote before this time is not reused.
    pub(crate) setups_since: Mutex<SystemTime>,
    digest: OnceLock<String>,
    site_packages: OnceLock<Vec<PathBuf>>,
    seed: Mutex<Option<Arc<BuildCache>>>,
    /// Keeps `cache clean` from the objects of this change.
    _in_use: Option<LockedDir>,
}

impl Sandbox {
    pub fn open(
        launcher: &Launcher,
        change: &Change,
        config: &SandboxConfig,
        options: Options,
    ) -> Result<Self> {
        let root = change.repo.root();
        let in_use = LockedDir::shared(change.repo.cache_dir());
        let mut env = environment::for_tests(config)?;
        let (outside, inside): (Vec<&str>, Vec<&str>) = config
            .keep
            .iter()
            .map(String::as_str)
            .partition(|path| path.starts_with('/') || path.starts_with("~/"));
        let tiers = options.tier.map_or(Tier::ALL.to_vec(), |tier| vec![tier]);

        let (mut support, found) = thread::scope(|scope| {
            let probe = scope.spawn(|| launcher.probe(&tiers, Some(root)));
            let toolchains = Toolchains::on(&env[OsStr::new("PATH")], &[root.to_owned()]);
            let found = Revision::read(&change.repo, change.head_tree).and_then(|head| {
                Ok((
                    Survey::take(change, &head.files, &inside, options.clean)?,
                    head,
                    toolchains,
                ))
            });
            (
                probe
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                found,
            )
        });
        let (mut survey, head, mut toolchains) = found?;

        let packages = Packages::find();
        packages.show(&mut toolchains.view, &mut env);
        java::show(&survey.java_builds, &mut toolchains.view, &mut env);
        let mut caches = packages.written_by(survey.has_rust, survey.has_go);
        caches.extend(follow_dependencies(root, &survey, &mut toolchains));
        let Toolchains {
            mut view,
            found: installs,
            ..
        } = toolchains;
        // Tools installed inside the repository come from the working copy, like any other dependency.
        for (path, mount) in view.take_within(root) {
            let is_install = matches!(mount, Mount::Link(_)) || is_install(&path, &caches);
            if let Ok(path) = path.strip_prefix(root)
                && is_install
                && head.files.get(path).is_none()
                && !path
                    .ancestors()
                    .any(|above| survey.kept.contains_key(above))
            {
                survey.kept.insert(path.to_owned(), Kind::Dependencies);
            }
        }
        caches.retain(|cache| !cache.starts_with(root));
        for own in [
            Some(root.to_owned()),
            dirs::cache().ok(),
            dirs::state().ok(),
        ]
        .iter()
        .flatten()
        {
            view.hide(own);
        }
        let in_home = |path: &str| Some(dirs::home()?.join(path.strip_prefix("~/")?));
        let mut outside: Vec<PathBuf> = outside
            .into_iter()
            .map(|path| in_home(path).unwrap_or(path.into()))
            .collect();
        outside.extend(packages::version_files_above(root));
        for path in &outside {
            view.read(path);
        }
        if options.tier.is_none() {
            leave_overlay_if_foreign(root, &survey, &mut support);
        }
        if support.tier == Tier::Landlock {
            // Nothing is mounted over a HOME that lies in a system folder, such as /opt.
            dirs::home()
                .iter()
                .filter(|home| home.parent().is_some())
                .for_each(|home| view.close(home));
        } else {
            packages.give_cargo_a_home(&mut view);
        }
        for secret in &launcher.secrets {
            // In the repository only what is kept shows, and a copy of that is made without the secret.
            let is_kept = |path: &Path| {
                path.ancestors()
                    .any(|above| survey.kept.contains_key(above))
            };
            if secret
                .strip_prefix(root)
                .ok()
                .is_none_or(|path| support.tier == Tier::Overlay && is_kept(path))
            {
                view.hide(secret);
            }
        }
        add_project_tools(root, &survey, &mut env);

        let (site_packages, mut sites) = (OnceLock::new(), Vec::new());
        if survey.has_python {
            sites.extend(
                survey
                    .paths(Kind::Dependencies)
                    .flat_map(|path| python::site_packages(&root.join(path))),
            );
            sites.extend_from_slice(
                site_packages.get_or_init(|| site_packages_outside(root, &installs)),
            );
        }
        Ok(Self(Arc::new(Shared {
            copies: Copies::find(sites.into_iter(), root, &head.files),
            node_copies: NodeCopies::find(change, &head.files),
            outside,
            setups_since: Mutex::new(if options.clean {
                SystemTime::now()
            } else {
                SystemTime::UNIX_EPOCH
            }),
            digest: OnceLock::new(),
            launcher: launcher.clone(),
            change: change.clone(),
            clean: options.clean,
            head: Arc::new(head),
            git_dir: GitDir::new(change, &mut view, support.tier != Tier::Landlock)?,
            network: NetworkPolicy {
                host: config.network == SandboxNetwork::Host,
                forward: ports(config)?,
                proxy: false,
            },
            site_packages,
            seed: Mutex::new(
                BuildCache::find(change, support.tier)
                    .filter(|_| !options.clean)
                    .map(Arc::new),
            ),
            support,
            survey,
            view,
            env,
            packages,
            caches,
            installs,
            _in_use: in_use,
        })))
    }

    pub fn description(&self) -> Description {
        let Shared {
            support,
            survey,
            head,
            change,
            ..
        } = &*self.0;
        let mut notes = support.notes();
        notes.extend(self.0.git_dir.note());
        notes.extend(head.absent_submodules.iter().map(|path| {
            format!(
                "the submodule {} is empty; run `git submodule update --init`",
                path.display()
            )
        }));
        let is_native = |path: &str| {
            matches!(
                Ecosystem::of_source(path),
                Some(Ecosystem::Native | Ecosystem::Rust)
            )
        };
        if change.files.iter().any(|file| is_native(&file.path)) {
            for ReusedBuild { path, kind } in reused::find(&self.0) {
                if kind == BuildKind::Extension {
                    notes.push(format!(
                        "{path} was built from the working copy; rebuild it in the suite's `setup`"
                    ));
                }
            }
        }
        let reused = survey.kept.keys().filter(|_| support.tier != Tier::None);
        let reused = reused
            .map(|path| path.to_string_lossy().into_owned())
            .collect();
        Description {
            tier: support.tier,
            limits: support.limits,
            reused,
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
        let Shared {
            survey,
            support,
            change,
            clean,
            ..
        } = &*self.0;
        let lacks_build = (survey.has_rust || !survey.build_folders.is_empty())
            && survey.paths(Kind::Build).next().is_none();
        let has_base = change.base_tree != change.repo.empty_tree();
        // Nothing shows whether the user's Go cache is warm for this project. A seed adds what it lacks.
        (lacks_build || survey.has_go)
            && has_base
            && !clean
            && support.tier != Tier::None
            && self.0.seed().is_none()
    }

    /// Runs `builds` on the base tree, and keeps their output for every later workspace of this change and of
    /// those that grow from its base. They must run nothing of head's. Only builds that ran to their end are kept.
    pub fn warm_up(&self, builds: &[Job]) -> Result<()> {
        let workspace = Workspace::new(Arc::clone(&self.0), self.0.change.base_tree, true)?;
        if builds
            .iter()
            .all(|build| matches!(workspace.run(build).end, crate::End::Exited(_)))
        {
            workspace.into_seed()?;
            *self.0.seed() = BuildCache::find(&self.0.change, self.0.support.tier).map(Arc::new);
        }
        Ok(())
    }

    /// If a failure's output looks like the sandbox's doing: why, and the config key that would mend it.
    pub fn suspicion(&self, output: &str) -> Option<String> {
        suspicion::find(&self.0, output)
    }

    /// The same for a skipped test. `text` is the reason that it gave, or the source of its condition.
    pub fn skip_suspicion(&self, text: &str) -> Option<String> {
        suspicion::withheld_variable(&self.0, text).or_else(|| self.suspicion(text))
    }
}

impl Shared {
    pub(crate) fn digest(&self) -> &str {
        self.digest.get_or_init(|| inputs::digest(self))
    }

    pub(crate) fn seed(&self) -> MutexGuard<'_, Option<Arc<BuildCache>>> {
        self.seed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The `site-packages` of every Python in view that is not part of the tree.
    pub(crate) fn site_packages(&self) -> &[PathBuf] {
        self.site_packages
            .get_or_init(|| site_packages_outside(self.change.repo.root(), &self.installs))
    }

    /// The user's Go build cache, where it can be used. It serves every project, and is too large to copy.
    pub(crate) fn go_builds(&self) -> Option<&PathBuf> {
        self.packages
            .go_builds
            .as_ref()
            .filter(|_| self.support.tier == Tier::Overlay && !self.clean)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        cache::trim();
    }
}

fn site_packages_outside(root: &Path, installs: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let system = ["/usr", "/usr/local"].map(PathBuf::from).into_iter();
    let system = system.chain(dirs::home().map(|home| home.join(".local")));
    let pythons = installs
        .iter()
        .filter(|install| !install.starts_with(root))
        .cloned()
        .chain(system);
    pythons
        .flat_map(|install| python::site_packages(&install))
        .collect()
}

fn ports(config: &SandboxConfig) -> Result<Vec<u16>> {
    if config.forward.contains(&0) {
        return Err(crate::Error::Config {
            key: "forward",
            value: "0".to_owned(),
            reason: "ports start at 1",
        });
    }
    Ok(BTreeSet::from_iter(config.forward.iter().copied())
        .into_iter()
        .collect())
}

/// A user namespace maps one user and one group, and an overlay in it cannot copy up the files of any other.
fn leave_overlay_if_foreign(root: &Path, survey: &Survey, support: &mut Support) {
    let ours = (
        nix::unistd::geteuid().as_raw(),
        nix::unistd::getegid().as_raw(),
    );
    let is_foreign = |path: &&PathBuf| {
        fs::symlink_metadata(root.join(path)).is_ok_and(|meta| (meta.uid(), meta.gid()) != ours)
    };
    if let Some(path) = survey
        .kept
        .keys()
        .find(is_foreign)
        .filter(|_| support.tier == Tier::Overlay)
    {
        support.tier = Tier::Bind;
        support.refused.push((
            Tier::Overlay,
            format!("{} belongs to another user or group", path.display()),
        ));
    }
}

fn is_install(path: &Path, caches: &[PathBuf]) -> bool {
    survey::is_installed_packages(path)
        || caches.iter().any(|cache| cache == path)
        || path.join("toolchains").is_dir()
}

/// Shows what the kept folders lead to outside the repository. Gives those that are themselves outside.
fn follow_dependencies(root: &Path, survey: &Survey, toolchains: &mut Toolchains) -> Vec<PathBuf> {
    let mut elsewhere = Vec::new();
    for live in survey.paths(Kind::Dependencies).map(|path| root.join(path)) {
        toolchains.add_interpreter_of(&live);
        if live.is_symlink() && survey::is_installed_packages(&live) {
            toolchains.add_install(&live);
            elsewhere.extend(
                live.canonicalize()
                    .into_iter()
                    .filter(|real| toolchains.view.shows(real)),
            );
        }
        if live.ends_with("node_modules") {
            survey::linked_packages(&live, root)
                .iter()
                .for_each(|package| toolchains.add_install(package));
        }
    }
    // Node also looks in each folder above the project.
    for above in root.ancestors().skip(1) {
        toolchains.add_install(&above.join("node_modules"));
    }
    survey
        .paths(Kind::Configured)
        .for_each(|path| drop(toolchains.view.read(&root.join(path))));
    elsewhere
}

/// Puts the project's own tools on PATH, as activating its environment and `npm run` would.
fn add_project_tools(root: &Path, survey: &Survey, env: &mut Environment) {
    let kept = |name: &str| {
        survey
            .kept
            .contains_key(Path::new(name))
            .then(|| root.join(name))
    };
    let venv = VIRTUAL_ENVIRONMENTS
        .into_iter()
        .filter_map(kept)
        .find(|folder| survey::is_installed_packages(folder))
        .filter(|_| !env.contains_key(OsStr::new("VIRTUAL_ENV")));
    let folders = venv
        .map(|venv| venv.join("bin"))
        .into_iter()
        .chain(env::split_paths(&env[OsStr::new("PATH")]));
    // A path that holds a colon cannot be on PATH.
    if let Ok(path) =
        env::join_paths(folders.chain(kept("node_modules").map(|packages| packages.join(".bin"))))
    {
        env.insert("PATH".into(), path);
    }
}
