//! One revision, private and writable, and the commands run in it.

mod setups;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use shipmoor_core::git::Oid;
use shipmoor_core::{dirs, mask};

use crate::folder::{self, Temporary};
use crate::mount_table::MountTable;
use crate::plan::{Environment, Mount, Plan};
use crate::sandbox::Shared;
use crate::streams::{Excerpt, Streams, Tee};
use crate::tree::Checkout;
use crate::{End, Job, Outcome, Result, Tier, python};

/// The folders that a reset empties.
const PRIVATE: [&str; 3] = ["scratch", "tmp", "home"];

/// Tests that make commits count on the user having told git a name.
const GIT_IDENTITY: &str = "[user]\n\tname = nobody\n\temail = nobody@localhost\n";

/// A private, writable copy of one revision, in which commands run confined.
pub struct Workspace {
    shared: Arc<Shared>,
    tree: Oid,
    /// `None` with no tier, when nothing will run.
    checkout: Option<Checkout>,
    private: Temporary,
    scratch: PathBuf,
    /// The folder that keeps Python from an installed copy of the project, if there is such a copy.
    redirects: Option<PathBuf>,
    is_offline: bool,
}

impl Workspace {
    pub(crate) fn new(shared: Arc<Shared>, tree: Oid, for_seed: bool) -> Result<Self> {
        let private = Temporary::new()?;
        let has_tier = shared.support.tier != Tier::None;
        let checkout = has_tier
            .then(|| Checkout::new(Arc::clone(&shared), tree, for_seed))
            .transpose()?;
        let scratch = private.path().join("scratch");
        let mut workspace = Self {
            scratch,
            redirects: None,
            is_offline: false,
            shared,
            tree,
            checkout,
            private,
        };
        workspace.renew_private_folders()?;
        Ok(workspace)
    }

    /// Where commands see the tree. Only they do: on the host this path may be the working copy.
    pub fn root(&self) -> &Path {
        self.checkout
            .as_ref()
            .map_or(self.shared.change.repo.root(), Checkout::root)
    }

    /// A folder outside the tree that commands see at the same path, and may write to.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Offline, commands get neither the host's network nor a forwarded port, whatever the config says.
    pub fn set_offline(&mut self, is_offline: bool) {
        self.is_offline = is_offline;
    }

    /// Opens a regular file in the scratch folder, and never a link or a pipe that a command left in its place.
    /// A secret from `sandbox.env` is masked in it, since test ids are not masked later.
    pub fn open_scratch(&self, name: &str) -> io::Result<File> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options()
            .read(true)
            .custom_flags(flags)
            .open(self.in_scratch(name)?)?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other(format!("{name} is not a regular file")));
        }
        if mask::has_variables() {
            return masked_copy(file);
        }
        Ok(file)
    }

    /// The files that one run writes are there for the next.
    pub fn run(&self, job: &Job) -> Outcome {
        self.run_captured(job, None)
    }

    /// The same, but the run ends as [`End::Cancelled`] once `cancel` is set.
    pub fn run_until(&self, job: &Job, cancel: &AtomicBool) -> Outcome {
        self.run_captured(job, Some(cancel))
    }

    fn run_captured(&self, job: &Job, cancel: Option<&AtomicBool>) -> Outcome {
        let (start, mut output) = (Instant::now(), Excerpt::default());
        let end = match job
            .stdout
            .as_deref()
            .map(|name| self.create_in_scratch(name))
            .transpose()
        {
            Ok(mut file) => {
                let stdout = file.as_mut().map(|file| file as &mut dyn Write);
                self.execute(
                    job,
                    Streams {
                        stdout,
                        cancel,
                        ..Streams::to(&mut output)
                    },
                )
            }
            Err(error) => End::SetupFailed(format!("cannot create the file for stdout: {error}")),
        };
        Outcome {
            end,
            output: output.text(),
            elapsed: start.elapsed(),
        }
    }

    /// The same, with our own stdin, and with output passed on to our stdout and stderr as it comes.
    pub fn run_attached(&self, job: &Job) -> Outcome {
        let start = Instant::now();
        let (mut stdout, mut stderr) = (
            Tee(io::stdout(), Excerpt::default()),
            Tee(io::stderr(), Excerpt::default()),
        );
        let end = self.execute(
            job,
            Streams {
                stdin: None,
                stdout: Some(&mut stdout),
                ..Streams::to(&mut stderr)
            },
        );
        Outcome {
            end,
            output: stdout.1.text() + &stderr.1.text(),
            elapsed: start.elapsed(),
        }
    }

    /// Goes back to exactly `tree`, with scratch, `/tmp` and HOME empty. Build output stays, and every file
    /// that is not what it was built from looks newer than it.
    pub fn reset(&mut self, tree: Oid) -> Result<()> {
        self.tree = tree;
        if let Some(checkout) = &mut self.checkout {
            checkout.reset(tree)?;
        }
        Ok(self.renew_private_folders()?)
    }

    fn renew_private_folders(&mut self) -> io::Result<()> {
        PRIVATE
            .iter()
            .try_for_each(|name| self.private.empty(name).map(drop))?;
        fs::write(self.private.path().join("home/.gitconfig"), GIT_IDENTITY)?;
        if let Some(checkout) = self
            .checkout
            .as_ref()
            .filter(|_| !self.shared.copies.is_empty())
        {
            let folder = self.private.empty("python")?;
            self.shared
                .copies
                .redirect(&folder, checkout.files(), checkout.root())?;
            self.redirects = Some(folder);
        }
        Ok(())
    }

    pub(crate) fn into_seed(mut self) -> Result<()> {
        self.checkout.take().map_or(Ok(()), Checkout::into_seed)
    }

    fn in_scratch(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.scratch.join(name);
        let is_inside = Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        match path
            .parent()
            .map(|parent| Ok::<_, io::Error>(parent.canonicalize()? == parent))
            .transpose()?
        {
            Some(true) if is_inside => Ok(path),
            _ => Err(io::Error::other(format!(
                "{name} leads out of the scratch folder"
            ))),
        }
    }

    fn create_in_scratch(&self, name: &str) -> io::Result<File> {
        let path = self.in_scratch(name)?;
        folder::remove(&path)?;
        File::create_new(path)
    }

    fn execute<'a>(&'a self, job: &Job, streams: Streams<'a>) -> End {
        match (&self.checkout, self.shared.support.refusal()) {
            (Some(checkout), _) if !job.argv.is_empty() => {
                let streams = Streams {
                    lock: Some(checkout.lock()),
                    ..streams
                };
                let end = self
                    .shared
                    .launcher
                    .execute(&self.plan(checkout, job), streams)
                    .end;
                checkout.outrun_build().map_or(end, |build| {
                    let build = build.display();
                    End::SetupFailed(format!(
                        "the working copy's {build} was rebuilt meanwhile; run this again, or with --clean"
                    ))
                })
            }
            (_, refusal) => {
                refusal.unwrap_or_else(|| End::SetupFailed("the command is empty".to_owned()))
            }
        }
    }

    fn plan(&self, checkout: &Checkout, job: &Job) -> Plan {
        let (mut view, mut env) = (self.shared.view.clone(), self.shared.env.clone());
        self.add_private_folders(&mut view, &mut env);
        checkout.show(&mut view, &mut env);
        self.shared.git_dir.show(self.tree, &mut view);
        env.extend(
            job.env
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        let mut argv: Vec<OsString> = job.argv.iter().map(Into::into).collect();
        if let Some(redirects) = &self.redirects {
            view.put(redirects.clone(), Mount::Read(redirects.clone()));
            extend_python_path(&mut env, [redirects.clone()]);
        }
        if let Some(moved) = checkout.moved() {
            self.import_from_tree(&mut env);
            argv.iter_mut()
                .chain(env.values_mut())
                .for_each(|text| *text = moved.apply(text));
        }
        let dir: PathBuf = self.root().join(&job.dir).components().collect();
        env.insert("PWD".into(), dir.clone().into());
        Plan {
            mounts: view.mounts(),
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
            written: checkout
                .written()
                .into_iter()
                .chain([self.private.path().to_owned()])
                .collect(),
            leftovers: vec![
                self.private.path().to_owned(),
                checkout.changes().to_owned(),
            ],
            ..self.shared.support.plan()
        }
    }

    fn add_private_folders(&self, view: &mut MountTable, env: &mut Environment) {
        let [scratch, tmp, mut home] = PRIVATE.map(|name| self.private.path().join(name));
        view.put(scratch.clone(), Mount::Write(scratch));
        if self.shared.support.tier == Tier::Landlock {
            [&tmp, &home]
                .into_iter()
                .for_each(|folder| view.put(folder.clone(), Mount::Write(folder.clone())));
            if !self.shared.survey.java_builds.is_empty() {
                // Java asks neither HOME nor TMPDIR.
                let options = format!("-Duser.home={home:?} -Djava.io.tmpdir={tmp:?}");
                env.insert("JAVA_TOOL_OPTIONS".into(), options.into());
            }
            env.insert("TMPDIR".into(), tmp.into());
            env.extend(
                dirs::home().map(|real| ("PYTHONUSERBASE".into(), real.join(".local").into())),
            );
        } else {
            // At its usual path, so that `~` still leads to the toolchains in it.
            let usual = dirs::home().and_then(|usual| view.follow(&usual));
            let is_free =
                |usual: &PathBuf| usual.parent().is_some() && !usual.starts_with(self.root());
            let usual = usual.filter(is_free).unwrap_or_else(|| "/home/user".into());
            view.put(
                usual.clone(),
                Mount::Write(std::mem::replace(&mut home, usual)),
            );
            view.put("/var/tmp".into(), Mount::Memory);
            view.put("/tmp".into(), Mount::Write(tmp));
        }
        env.insert("HOME".into(), home.into());
    }

    /// A Python outside the repository is not copied, so its editable installs still name the working copy,
    /// which cannot be read. The same folders of the tree go on the import path in their place.
    fn import_from_tree(&self, env: &mut Environment) {
        let root = self.shared.change.repo.root();
        let folders: BTreeSet<_> = self
            .shared
            .site_packages()
            .iter()
            .flat_map(|site| python::editable_folders(site, root))
            .collect();
        extend_python_path(env, folders);
    }
}

impl Drop for Workspace {
    /// A copy of the tree stays in the cache, and a test may have logged a secret to a file in it.
    fn drop(&mut self) {
        if mask::has_variables()
            && self.shared.support.tier != Tier::Overlay
            && let Some(checkout) = &mut self.checkout
        {
            checkout.reset(self.tree).ok();
        }
    }
}

fn masked_copy(file: File) -> io::Result<File> {
    let mut from = BufReader::new(file);
    let mut to = BufWriter::new(tempfile::tempfile()?);
    let mut line = Vec::new();
    while from.read_until(b'\n', &mut line)? > 0 {
        to.write_all(&mask::mask_in_results(&line))?;
        line.clear();
    }
    let mut copy = to.into_inner()?;
    copy.rewind()?;
    Ok(copy)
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
