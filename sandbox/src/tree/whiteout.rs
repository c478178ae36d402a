//! The overlay layer between the revision and the working copy, which lets only the kept paths
//! through.

use std::fs;
use std::io;
use std::path::Path;

use nix::sys::stat::{Mode, SFlag, mknod};

use crate::error::Step;
use crate::folder;

/// Fills `layer` with a whiteout for everything in `live` that is neither kept nor on the way to
/// something kept. A whiteout hides only the layers beneath it, so the revision's own folder of
/// that name is seen, alone.
pub(crate) fn write_whiteouts(layer: &Path, live: &Path, kept: &[&Path]) -> io::Result<()> {
    for entry in folder::entries(live) {
        let name = entry.file_name();
        let beneath: Vec<_> = kept
            .iter()
            .filter_map(|path| path.strip_prefix(&name).ok())
            .collect();
        let place = layer.join(&name);
        if beneath.contains(&Path::new("")) {
            continue;
        }
        if beneath.is_empty() || !entry.file_type()?.is_dir() {
            mknod(&place, SFlag::S_IFCHR, Mode::empty(), 0).step(|| "make a whiteout")?;
        } else {
            fs::create_dir(&place)?;
            write_whiteouts(&place, &entry.path(), &beneath)?;
        }
    }
    Ok(())
}
