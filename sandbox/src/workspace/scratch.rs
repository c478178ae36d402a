//! Files in the scratch folder, where a command may have left anything.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use shipmoor_core::mask;

use super::Workspace;
use crate::folder;

impl Workspace {
    /// Opens a regular file in the scratch folder, and never a link or a pipe that a command left
    /// in its place. A secret from `sandbox.env` is masked in it, since test ids are not masked
    /// later.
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

    pub(super) fn create_in_scratch(&self, name: &str) -> io::Result<File> {
        let path = self.in_scratch(name)?;
        folder::remove(&path)?;
        File::create_new(path)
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
