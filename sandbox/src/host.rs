//! What commands get from the host, beside the revision: toolchains, packages and variables.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use shipmoor_core::dirs;
use shipmoor_lang::files::VIRTUAL_ENVIRONMENTS;

use crate::inventory::{self, Inventory, KeptKind};
use crate::mount_table::MountTable;
use crate::packages::{self, Packages};
use crate::plan::{Environment, Mount};
use crate::toolchain::Toolchains;
use crate::tree::Folder;
use crate::{Tier, folder, java, python, reused};

pub(crate) struct HostView {
    root: PathBuf,
    pub(crate) mounts: MountTable,
    pub(crate) env: Environment,
    pub(crate) packages: Packages,
    /// Folders outside the tree that tools write to, and that are copy-on-write where possible.
    pub(crate) caches: Vec<PathBuf>,
    /// What is shown from outside the repository, beside toolchains and packages.
    pub(crate) outside: Vec<PathBuf>,
    pub(crate) installs: BTreeSet<PathBuf>,
    site_packages: OnceLock<Vec<PathBuf>>,
}

impl HostView {
    /// `toolchains` are those on the `PATH` of `env`, and `keep` is the config's paths outside the
    /// repository. Tools that are installed inside it are added to `inventory`.
    pub(crate) fn new(
        root: &Path,
        head: &Folder,
        inventory: &mut Inventory,
        mut toolchains: Toolchains,
        mut env: Environment,
        keep: &[&str],
    ) -> Self {
        let packages = Packages::find();
        packages.show(&mut toolchains.view, &mut env);
        java::show(&inventory.java_builds, &mut toolchains.view, &mut env);
        let mut caches = packages.written_by(inventory.has_rust, inventory.has_go);
        caches.extend(follow_dependencies(root, inventory, &mut toolchains));
        let mut outside: Vec<_> = keep.iter().map(|path| expand_home(path)).collect();
        outside.extend(packages::version_files_above(root));

        let mut host = Self {
            root: root.to_owned(),
            mounts: toolchains.view,
            env,
            packages,
            caches,
            outside,
            installs: toolchains.found,
            site_packages: OnceLock::new(),
        };
        host.keep_installs_in_repository(head, inventory);
        host.mounts.hide(root);
        for own in [dirs::cache(), dirs::state()].iter().flatten() {
            host.mounts.hide(own);
        }
        for path in &host.outside {
            host.mounts.read(path);
        }
        host.add_project_tools(inventory);
        host
    }

    /// Makes the changes that depend on the tier, and hides the files at `secrets`.
    pub(crate) fn restrict(&mut self, tier: Tier, inventory: &Inventory, secrets: &[PathBuf]) {
        if tier != Tier::Landlock {
            self.packages.give_cargo_a_home(&mut self.mounts);
        } else if let Some(home) = dirs::home().filter(|home| home.parent().is_some()) {
            // Nothing is mounted over a HOME that lies in a system folder, such as /opt.
            self.mounts.close(&home);
        }
        for secret in secrets {
            // Of the repository only what is kept shows, and a copy of that leaves the secret out.
            let may_show = match secret.strip_prefix(&self.root) {
                Ok(inner) => tier == Tier::Overlay && inventory.keeps(inner),
                Err(_) => true,
            };
            if may_show {
                self.mounts.hide(secret);
            }
        }
    }

    /// The `site-packages` of every Python that commands see outside the tree.
    pub(crate) fn site_packages(&self) -> &[PathBuf] {
        self.site_packages.get_or_init(|| {
            let mut pythons = Vec::from_iter(self.installs.iter().cloned());
            pythons.retain(|install| !install.starts_with(&self.root));
            pythons.extend(["/usr", "/usr/local"].map(PathBuf::from));
            pythons.extend(dirs::home().map(|home| home.join(".local")));
            let sites = pythons.iter().flat_map(|it| python::site_packages(it));
            sites.collect()
        })
    }

    /// Tools installed inside the repository come from the working copy, like any other dependency.
    fn keep_installs_in_repository(&mut self, head: &Folder, inventory: &mut Inventory) {
        for (path, mount) in self.mounts.take_within(&self.root) {
            let is_install = matches!(mount, Mount::Link(_))
                || inventory::is_installed_packages(&path)
                || self.caches.contains(&path)
                || path.join("toolchains").is_dir();
            if is_install
                && let Ok(inner) = path.strip_prefix(&self.root)
                && head.get(inner).is_none()
                && !inventory.keeps(inner)
            {
                let inner = inner.to_owned();
                inventory.kept.insert(inner, KeptKind::Dependencies);
            }
        }
        self.caches.retain(|cache| !cache.starts_with(&self.root));
    }

    /// Puts the project's own tools on PATH, as activating its environment and `npm run` would.
    fn add_project_tools(&mut self, inventory: &Inventory) {
        let kept = |name: &str| {
            let is_kept = inventory.kept.contains_key(Path::new(name));
            is_kept.then(|| self.root.join(name))
        };
        let mut folders = Vec::new();
        if !self.env.contains_key(OsStr::new("VIRTUAL_ENV")) {
            let mut candidates = VIRTUAL_ENVIRONMENTS.into_iter().filter_map(kept);
            let venv = candidates.find(|folder| inventory::is_installed_packages(folder));
            folders.extend(venv.map(|venv| venv.join("bin")));
        }
        folders.extend(env::split_paths(&self.env[OsStr::new("PATH")]));
        folders.extend(kept("node_modules").map(|packages| packages.join(".bin")));
        // A path that holds a colon cannot be on PATH.
        if let Ok(path) = env::join_paths(folders) {
            self.env.insert("PATH".into(), path);
        }
    }
}

fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), dirs::home()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Shows what the kept folders lead to outside the repository. Gives those that are themselves
/// outside.
fn follow_dependencies(
    root: &Path,
    inventory: &Inventory,
    toolchains: &mut Toolchains,
) -> Vec<PathBuf> {
    let mut elsewhere = Vec::new();
    for path in inventory.paths(KeptKind::Dependencies) {
        let live = root.join(path);
        toolchains.add_interpreter_of(&live);
        if live.is_symlink() && inventory::is_installed_packages(&live) {
            toolchains.add_install(&live);
            let real = live.canonicalize().ok();
            elsewhere.extend(real.filter(|real| toolchains.view.shows(real)));
        }
        if live.ends_with("node_modules") {
            for package in inventory::linked_packages(&live, root) {
                toolchains.add_install(&package);
                hide_dotfiles(&package, &mut toolchains.view);
            }
        }
    }
    // Node also looks in each folder above the project.
    for above in root.ancestors().skip(1) {
        toolchains.add_install(&above.join("node_modules"));
    }
    for path in inventory.paths(KeptKind::Configured) {
        toolchains.view.read(&root.join(path));
    }
    elsewhere
}

/// A linked package is someone's working copy, with its `.env`, `.npmrc` and `.git`.
fn hide_dotfiles(package: &Path, view: &mut MountTable) {
    if package.ends_with("node_modules") {
        return;
    }
    for entry in folder::entries(package) {
        let name = PathBuf::from(entry.file_name());
        let is_dotfile = name.to_string_lossy().starts_with('.');
        // A link may lead to something that is rightly shown.
        if is_dotfile && !reused::is_build_output(&name) && !entry.path().is_symlink() {
            view.hide(&entry.path());
        }
    }
}
