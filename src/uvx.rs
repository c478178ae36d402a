//! Undoes what `uvx` does to PATH.
//!
//! It installs Shipmoor in a Python environment of its own, and puts that environment first. The
//! project's tests would then get a Python with none of their packages.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Starts this program again with the user's own PATH, if `uvx` changed it.
pub(crate) fn restore_path() {
    let (Ok(program), Some(path)) = (env::current_exe(), env::var_os("PATH")) else {
        return;
    };
    let mut folders = env::split_paths(&path);
    let first = folders.next().and_then(|it| it.canonicalize().ok());
    if first.as_deref() != program.parent() {
        return;
    }
    if program.ancestors().nth(2).is_some_and(holds_only_shipmoor)
        && let Ok(rest) = env::join_paths(folders)
    {
        // `exec` returns only if it fails, and then the check says which Python it found.
        let _ = Command::new(&program)
            .args(env::args_os().skip(1))
            .env("PATH", rest)
            .exec();
    }
}

/// Whether this is a Python environment with no other package, and not one that the user activated.
fn holds_only_shipmoor(environment: &Path) -> bool {
    let activated = env::var_os("VIRTUAL_ENV").and_then(|it| fs::canonicalize(it).ok());
    if !environment.join("pyvenv.cfg").is_file() || activated.as_deref() == Some(environment) {
        return false;
    }
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    entries(&environment.join("lib"))
        .flat_map(|python| entries(&python.path().join("site-packages")))
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| name.ends_with(".dist-info"))
        .all(|name| name.starts_with("shipmoor-"))
}
