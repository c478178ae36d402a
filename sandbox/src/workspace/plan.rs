//! What one command in a workspace sees: its mounts, its variables and its folder.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use shipmoor_core::dirs;

use super::{PRIVATE, Workspace};
use crate::mount_table::MountTable;
use crate::plan::{Environment, Mount, Plan};
use crate::tree::Checkout;
use crate::{Job, Tier, python};

impl Workspace {
    pub(super) fn plan(&self, checkout: &Checkout, job: &Job) -> Plan {
        let mut mounts = self.shared.host.mounts.clone();
        let mut env = self.shared.host.env.clone();
        self.add_private_folders(&mut mounts, &mut env);
        checkout.show(&mut mounts, &mut env);
        self.shared.git_dir.show(self.tree, &mut mounts);
        env.extend(
            job.env
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        let mut argv: Vec<OsString> = job.argv.iter().map(Into::into).collect();
        if let Some(redirects) = &self.redirects {
            mounts.put(redirects.clone(), Mount::Read(redirects.clone()));
            extend_python_path(&mut env, [redirects.clone()]);
        }
        if let Some(moved) = checkout.moved() {
            self.import_from_tree(&mut env);
            for text in argv.iter_mut().chain(env.values_mut()) {
                *text = moved.apply(text);
            }
        }
        let dir: PathBuf = self.root().join(&job.dir).components().collect();
        env.insert("PWD".into(), dir.clone().into());
        Plan {
            mounts: mounts.needed(),
            network: if self.is_offline {
                Default::default()
            } else {
                self.shared.network.clone()
            },
            argv,
            env,
            dir,
            is_unprivileged: job.is_unprivileged,
            limits: job.limits,
            written: vec![
                checkout.written().to_owned(),
                self.private.path().to_owned(),
            ],
            leftovers: vec![
                self.private.path().to_owned(),
                checkout.changes().to_owned(),
            ],
            ..self.shared.support.plan()
        }
    }

    fn add_private_folders(&self, mounts: &mut MountTable, env: &mut Environment) {
        let [scratch, tmp, mut home] = PRIVATE.map(|name| self.private.path().join(name));
        mounts.put(scratch.clone(), Mount::Write(scratch));
        if self.shared.support.tier == Tier::Landlock {
            mounts.put(tmp.clone(), Mount::Write(tmp.clone()));
            mounts.put(home.clone(), Mount::Write(home.clone()));
            if !self.shared.inventory.java_builds.is_empty() {
                // Java asks neither HOME nor TMPDIR.
                let options = format!("-Duser.home={home:?} -Djava.io.tmpdir={tmp:?}");
                env.insert("JAVA_TOOL_OPTIONS".into(), options.into());
            }
            env.insert("TMPDIR".into(), tmp.into());
            if let Some(real) = dirs::home() {
                env.insert("PYTHONUSERBASE".into(), real.join(".local").into());
            }
        } else {
            // At its usual path, so that `~` still leads to the toolchains in it.
            let usual = dirs::home().and_then(|usual| mounts.follow(&usual));
            let is_free =
                |usual: &PathBuf| usual.parent().is_some() && !usual.starts_with(self.root());
            let usual = usual.filter(is_free).unwrap_or_else(|| "/home/user".into());
            mounts.put(usual.clone(), Mount::Write(home));
            home = usual;
            mounts.put("/var/tmp".into(), Mount::Memory);
            mounts.put("/tmp".into(), Mount::Write(tmp));
        }
        env.insert("HOME".into(), home.into());
    }

    /// A Python outside the repository is not copied, so its editable installs still name the
    /// working copy, which cannot be read. The same folders of the tree go on the import path in
    /// their place.
    fn import_from_tree(&self, env: &mut Environment) {
        let root = self.shared.change.repo.root();
        let folders: BTreeSet<_> = self
            .shared
            .host
            .site_packages()
            .iter()
            .flat_map(|site| python::editable_folders(site, root))
            .collect();
        extend_python_path(env, folders);
    }
}

fn extend_python_path(env: &mut Environment, folders: impl IntoIterator<Item = PathBuf>) {
    let given = env
        .get(OsStr::new("PYTHONPATH"))
        .into_iter()
        .flat_map(std::env::split_paths);
    if let Ok(path) = std::env::join_paths(given.chain(folders))
        && !path.is_empty()
    {
        env.insert("PYTHONPATH".into(), path);
    }
}
