//! What `pip install .` leaves: a copy of the project as it once was, which would be tested in the revision's place.
//!
//! Each copy is replaced by the revision's source, where its place can be written or mounted over.
//! For the other places, a folder goes first on the import path. Under each installed name it holds
//! a link to the source, or, where the revision has none, a module that fails as a missing one does.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::folder;
use crate::mount_table::MountTable;
use crate::plan::Mount;
use crate::tree::{Folder, Node, mirror};

/// By the path in `site-packages`: a package's folder, or a module's file.
pub(crate) struct Copies {
    by_name: BTreeMap<String, Installed>,
    /// The extension modules of every install of the project, editable ones too.
    pub(crate) extensions: Vec<PathBuf>,
}

#[derive(Default)]
struct Installed {
    site: PathBuf,
    /// Other environments that have a copy under the same name.
    other_sites: Vec<PathBuf>,
    /// The folder that it was built from, from the root.
    project: PathBuf,
    /// A namespace package has no `__init__.py`, and other projects may have a share in it.
    is_whole: bool,
    /// What building added to the package, from its top.
    built: Vec<PathBuf>,
}

/// Where a distribution came from, if that is in the repository.
enum Origin {
    Project(PathBuf),
    /// Only what it built is a copy.
    Editable,
    /// A wheel or source archive, which may as well be another project's.
    Archive,
}

const MISSING: &str = "raise ModuleNotFoundError(f\"No module named {__name__!r} in this revision. If it is built or \
                       renamed on install, use `pip install -e`.\", name=__name__)\n";

impl Copies {
    /// The copies in `sites` of the projects in the work tree at `root`, whose head holds `head`.
    pub(crate) fn find(sites: impl Iterator<Item = PathBuf>, root: &Path, head: &Folder) -> Self {
        let mut copies = BTreeMap::new();
        let mut extensions = Vec::new();
        for site in sites {
            let records = folder::entries(&site).map(|entry| entry.path());
            for record in
                records.filter(|path| path.extension().is_some_and(|kind| kind == "dist-info"))
            {
                let Some(origin) = origin(&record, root) else {
                    continue;
                };
                if !matches!(origin, Origin::Archive) {
                    let built = recorded(&record).filter(|path| path.ends_with(".so"));
                    extensions.extend(built.map(|path| site.join(path)));
                }
                for (name, copy) in listed_in(&record, &site) {
                    let copy = match &origin {
                        Origin::Project(project) if head.folder(project).is_some() => Installed {
                            project: project.clone(),
                            ..copy
                        },
                        Origin::Archive if copy.source(&name, head).is_some() => copy,
                        _ => continue,
                    };
                    let built = copy.built.iter().filter(|path| is_extension(path));
                    extensions.extend(built.map(|path| site.join(&name).join(path)));
                    copies
                        .entry(name)
                        .and_modify(|first: &mut Installed| first.other_sites.push(site.clone()))
                        .or_insert(copy);
                }
            }
        }
        extensions.sort();
        extensions.dedup();
        Self {
            by_name: copies,
            extensions,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// Fills the empty `folder` for a revision with these `files`, seen at `root`.
    pub(crate) fn redirect(&self, folder: &Path, files: &Folder, root: &Path) -> io::Result<()> {
        // What lies in a namespace would be written through the link to that namespace.
        for (name, copy) in self.by_name.iter().filter(|(name, _)| !name.contains('/')) {
            match copy.source(name, files) {
                Some(source) => symlink(root.join(source), folder.join(name))?,
                None if copy.is_whole => {
                    fs::write(folder.join(name).with_extension("py"), MISSING)?
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Puts what building added beside the sources in `files`, as an editable install would.
    pub(crate) fn add_built(&self, files: &mut Folder) {
        for (name, copy) in self
            .by_name
            .iter()
            .filter(|(_, copy)| !copy.built.is_empty())
        {
            let Some(source) = copy.source(name, files) else {
                continue;
            };
            for path in &copy.built {
                // The folder is not ours: a link in it could lead anywhere.
                let installed = copy.site.join(name).join(path);
                if let Some(node @ Node::Copy { .. }) = mirror(&installed, None) {
                    files.add(&source.join(path), node);
                }
            }
        }
    }

    /// Each copy that no other project has a share in, once for each `site-packages` that has it.
    fn whole_packages(&self) -> impl Iterator<Item = (&String, &Installed, &PathBuf)> {
        let whole = self.by_name.iter().filter(|(_, copy)| copy.is_whole);
        whole.flat_map(|(name, copy)| {
            let sites = std::iter::once(&copy.site).chain(&copy.other_sites);
            sites.map(move |site| (name, copy, site))
        })
    }

    /// Puts links to the sources in place of the copies that lie in the work tree at `live`.
    pub(crate) fn link_in_tree(
        &self,
        files: &mut Folder,
        revision: &Folder,
        live: &Path,
        root: &Path,
    ) {
        for (name, copy, site) in self.whole_packages() {
            if folder::is_real(site)
                && let Ok(site) = site.strip_prefix(live)
            {
                // With no source the link leads nowhere, and the import fails.
                let source = copy.source(name, revision);
                let source = source.unwrap_or_else(|| copy.project.join(name));
                files.remove(&site.join(name));
                files.add(&site.join(name), Node::Link(root.join(source)));
            }
        }
    }

    /// Mounts the sources, which the host has in `checkout`, over the copies outside the work tree.
    pub(crate) fn mount_over(
        &self,
        view: &mut MountTable,
        revision: &Folder,
        live: &Path,
        checkout: &Path,
    ) {
        for (name, copy, site) in self.whole_packages() {
            if let Ok(place) = site.join(name).canonicalize()
                && !place.starts_with(live)
                && view.shows(&place)
                && let Some(source) = copy.source(name, revision)
                // The change may have made it a link to any file of the host's.
                && folder::is_real(&checkout.join(&source))
            {
                view.put(place, Mount::Read(checkout.join(source)));
            }
        }
    }
}

fn is_extension(path: &Path) -> bool {
    path.extension().is_some_and(|kind| kind == "so")
}

impl Installed {
    /// The entry of that name nearest to the top of the project, and within no other package.
    fn source(&self, name: &str, files: &Folder) -> Option<PathBuf> {
        let mut pending = VecDeque::from([(self.project.clone(), files.folder(&self.project)?)]);
        while let Some((at, folder)) = pending.pop_front() {
            let is_it = match folder.get(Path::new(name)) {
                Some(Node::Folder(inner)) => {
                    inner.has("__init__.py") || !self.is_whole && !super::is_project(inner)
                }
                other => other.is_some() && name.ends_with(".py"),
            };
            if is_it {
                return Some(at.join(name));
            }
            for (inner_name, node) in &folder.0 {
                let is_aside = ["test", "tests", "doc", "docs", "examples"]
                    .iter()
                    .any(|aside| inner_name == aside);
                match node {
                    Node::Folder(inner) if inner_name == "src" => {
                        pending.push_front((at.join(inner_name), inner))
                    }
                    Node::Folder(inner) if !is_aside && !inner.has("__init__.py") => {
                        pending.push_back((at.join(inner_name), inner));
                    }
                    _ => {}
                }
            }
        }
        None
    }
}

/// pip, uv and their kin write `direct_url.json` for whatever they install from a path.
fn origin(record: &Path, root: &Path) -> Option<Origin> {
    let direct: serde_json::Value =
        serde_json::from_slice(&fs::read(record.join("direct_url.json")).ok()?).ok()?;
    let encoded = direct["url"].as_str()?.strip_prefix("file://")?;
    let path = PathBuf::from(OsString::from_vec(
        percent_encoding::percent_decode_str(encoded).collect(),
    ));
    let path = path
        .canonicalize()
        .unwrap_or(path)
        .strip_prefix(root)
        .ok()?
        .to_owned();
    if direct.get("archive_info").is_some() {
        return Some(Origin::Archive);
    }
    if direct["dir_info"]["editable"] == true {
        return Some(Origin::Editable);
    }
    Some(Origin::Project(path))
}

/// The files that a distribution installed, from its `site-packages`.
fn recorded(record: &Path) -> impl Iterator<Item = String> + use<> {
    let table = fs::read_to_string(record.join("RECORD")).unwrap_or_default();
    let paths = table.lines().filter_map(|row| row.split(',').next());
    let inside = paths.filter(|path| !path.contains("..") && !path.starts_with('/'));
    Vec::from_iter(inside.map(str::to_owned)).into_iter()
}

/// The packages and modules that a distribution put in `site`, and the namespaces around them.
fn listed_in(record: &Path, site: &Path) -> BTreeMap<String, Installed> {
    let paths: BTreeSet<_> = recorded(record)
        .filter(|path| !path.contains("//"))
        .collect();
    let mut copies: BTreeMap<String, Installed> = BTreeMap::new();
    for path in &paths {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        let top = folders.clone().next();
        let package = folders.find(|folder| paths.contains(&format!("{folder}/__init__.py")));
        let is_built = top.is_some() && (path.ends_with(".so") || path.ends_with("/_version.py"));
        if !is_built && !path.ends_with(".py") {
            continue;
        }
        let whole = package.or((!is_built).then_some(path.as_str()));
        for name in top.into_iter().chain(whole) {
            let copy = copies.entry(name.to_owned()).or_default();
            site.clone_into(&mut copy.site);
            copy.is_whole |= whole == Some(name);
        }
        if is_built && let Some(name) = whole.or(top) {
            let copy = copies.entry(name.to_owned()).or_default();
            copy.built.push(path[name.len() + 1..].into());
        }
    }
    copies
}
