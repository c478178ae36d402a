//! The program that confines.

use std::env;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::plan::{LaunchReport, Plan};
use crate::streams::Streams;
use crate::{Support, Tier, platform};

/// Becomes the launcher, and never returns, if this process was started as one. Call it before any
/// thread starts.
pub fn launch_if_asked() {
    platform::launch_if_asked();
}

/// The program that sets confinement up: one whose `main` starts with [`launch_if_asked`].
#[derive(Clone, Debug)]
pub struct Launcher {
    exe: PathBuf,
    /// Real paths of files that nothing confined may read, whatever else it is shown.
    pub(crate) secrets: Vec<PathBuf>,
    for_programs: Arc<OnceLock<Support>>,
}

impl Launcher {
    /// The program at `exe`.
    pub fn new(exe: PathBuf) -> Self {
        Self {
            exe,
            secrets: Vec::new(),
            for_programs: Arc::default(),
        }
    }

    /// This very program, even if its file is replaced while it runs.
    pub fn current() -> Self {
        Self::new("/proc/self/exe".into())
    }

    /// Keeps these files from every test and confined program, even in a folder that it is shown.
    #[must_use]
    pub fn hiding(mut self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        let real = files.into_iter().flat_map(|file| file.canonicalize());
        self.secrets.extend(real);
        self
    }

    /// The strongest tier that [`crate::confine`] can use here. Probed once.
    pub fn tier(&self) -> Tier {
        self.for_programs().tier
    }

    /// A program gets no tree, so `overlay` has nothing to add to `bind`.
    pub(crate) fn for_programs(&self) -> &Support {
        self.for_programs.get_or_init(|| {
            let forced = env::var("SHIPMOOR_SANDBOX").unwrap_or_default();
            match forced.parse() {
                Ok(Tier::Landlock) => self.probe(&[Tier::Landlock], None),
                _ => self.probe(&[Tier::Bind, Tier::Landlock], None),
            }
        })
    }

    pub(crate) fn execute(&self, plan: &Plan, streams: Streams) -> LaunchReport {
        platform::execute(&self.exe, plan, streams).unwrap_or_else(LaunchReport::failure)
    }
}
