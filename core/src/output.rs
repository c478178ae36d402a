//! Writes our files whole or not at all, and never through a link that a change could have planted.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

/// Writes a file that the user asked for. Folders are made as needed.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let failed = |source| Error::Unwritable {
        path: path.to_owned(),
        source,
    };
    let absolute = std::path::absolute(path).map_err(failed)?;
    if let Some(link) = absolute
        .ancestors()
        .skip(1)
        .find(|folder| is_link_in_work_tree(folder))
    {
        return Err(Error::PlantedLink(link.to_owned()));
    }
    // A rename would replace `/dev/stdout` or a pipe, and not write to it.
    let is_stream = absolute.starts_with("/dev") && !absolute.starts_with("/dev/shm")
        || fs::metadata(&absolute).is_ok_and(|meta| !meta.is_file() && !meta.is_dir());
    if is_stream && !is_link_in_work_tree(&absolute) {
        return fs::OpenOptions::new()
            .append(true)
            .open(path)
            .and_then(|mut to| to.write_all(bytes))
            .map_err(failed);
    }
    replace(&absolute, bytes).map_err(failed)
}

/// Replaces a file by rename, so that a reader sees the old content or the new.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder
        .prefix(".shipmoor-")
        .suffix(".tmp")
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Some(existing) = fs::symlink_metadata(path)
        .ok()
        .filter(fs::Metadata::is_file)
    {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}

fn is_link_in_work_tree(path: &Path) -> bool {
    path.is_symlink()
        && path
            .ancestors()
            .skip(1)
            .any(|folder| folder.join(".git").exists())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn planted_links_are_never_followed() {
        let dir = tempfile::tempdir().unwrap();
        let (repo, outside) = (dir.path().join("repo"), dir.path().join("outside"));
        fs::create_dir_all(repo.join(".git")).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("kept"), "kept").unwrap();
        symlink(&outside, repo.join("folder")).unwrap();
        symlink(outside.join("kept"), repo.join("file")).unwrap();

        assert!(matches!(
            write(&repo.join("folder/kept"), b"new"),
            Err(Error::PlantedLink(_))
        ));
        write(&repo.join("file"), b"new").unwrap();

        assert_eq!(fs::read(repo.join("file")).unwrap(), b"new");
        assert_eq!(fs::read(outside.join("kept")).unwrap(), b"kept");
    }
}
