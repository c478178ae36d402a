//! The mounts of a checkout, and the layers behind them on `overlay`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::Checkout;
use crate::build_cache::{self, BuildCache};
use crate::mount_table::MountTable;
use crate::plan::{Environment, Mount};
use crate::tree::Node;
use crate::tree::whiteout::write_whiteouts;
use crate::{Result, folder, platform};

impl Checkout {
    /// Adds the tree, and the caches that builds write to.
    pub(crate) fn show(&self, mounts: &mut MountTable, env: &mut Environment) {
        let root = self.root().to_owned();
        if self.is_layered() {
            let mut lower = vec![self.slot.tree().to_owned()];
            lower.extend(self.cached_builds().map(BuildCache::layer));
            // With nothing kept, not even a file made in the working copy during the run shows.
            if !self.shared.inventory.kept.is_empty() {
                lower.extend([self.changes().join("whiteouts"), self.live().to_owned()]);
            }
            mounts.put(root, self.layers(lower, "tree"));
            for (number, cache) in self.shared.host.caches.iter().enumerate() {
                let layers = self.layers(vec![cache.clone()], &number.to_string());
                mounts.put(cache.clone(), layers);
            }
        } else {
            mounts.put(root, Mount::Write(self.slot.tree().to_owned()));
        }
        if self.moved().is_none() {
            let copies = &self.shared.copies;
            copies.mount_over(mounts, self.files(), self.live(), self.slot.tree());
        }
        if self.shared.inventory.has_go {
            self.show_go_builds(mounts, env);
        }
    }

    fn show_go_builds(&self, mounts: &mut MountTable, env: &mut Environment) {
        let place = match self.moved() {
            Some(_) => self.go_builds(),
            None => "/var/cache/go-build".into(),
        };
        let mount = if self.is_layered() {
            let mut lower = Vec::new();
            lower.extend(self.build_cache.as_ref().map(|cached| cached.go_builds()));
            lower.extend(self.shared.go_builds().cloned());
            lower.push(self.changes().join("empty"));
            self.layers(lower, "go")
        } else {
            Mount::Write(self.go_builds())
        };
        env.insert("GOCACHE".into(), place.clone().into());
        mounts.put(place, mount);
    }

    /// An overlay of `lower`, whose writes go to the folder `name` among the changes.
    fn layers(&self, lower: Vec<PathBuf>, name: &str) -> Mount {
        let changes = self.changes().join(name);
        Mount::Layers { lower, changes }
    }

    /// Makes the layers that belong to this checkout alone.
    pub(super) fn prepare_layers(&self) -> Result<()> {
        let inventory = &self.shared.inventory;
        if inventory.has_go {
            self.changes.empty("empty")?;
        }
        if !inventory.kept.is_empty() {
            let kept = Vec::from_iter(inventory.kept.keys().map(PathBuf::as_path));
            write_whiteouts(&self.changes.empty("whiteouts")?, self.live(), &kept)?;
        }
        Ok(())
    }

    /// Forgets what commands wrote, but for `builds`. Gives the paths that they wrote.
    pub(super) fn drop_changes(&self, builds: &[PathBuf]) -> Result<BTreeSet<PathBuf>> {
        let upper = self.upper();
        let next = self.changes.empty("next")?;
        build_cache::move_folders(builds, &upper, &next)?;
        let mut written = BTreeSet::new();
        folder::walk(&upper, |place, meta| {
            let path = place.strip_prefix(&upper).unwrap_or(place);
            // A folder that was removed takes with it the record of what was written in it.
            if let Some(Node::Folder(inner)) = self.revision.files.get(path)
                && (!meta.is_dir() || platform::is_opaque(place))
            {
                inner.each(&mut path.to_owned(), &mut |path, _| {
                    written.insert(path.to_owned());
                });
            }
            written.insert(path.to_owned());
        });
        self.changes.empty("tree")?;
        fs::rename(next, upper)?;
        for number in 0..self.shared.host.caches.len() {
            self.changes.empty(&number.to_string())?;
        }
        Ok(written)
    }
}
