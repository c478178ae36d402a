//! The scripts that a declared command runs, which count as tests.

use shipmoor_core::files;
use shipmoor_lang::paths::file_name;

use super::sources::{Revision, Sources};

const INTERPRETERS: [&str; 10] = [
    "sh", "bash", "python", "python3", "node", "ruby", "perl", "env", "pytest", ".",
];

/// A script whose output the rest of the command inspects is the thing being tested, and left out.
pub(crate) fn run_by(command: &str, folder: &str, sources: &Sources) -> Vec<String> {
    let is_program = |word: &&String| {
        let name = file_name(word);
        !word.starts_with('-') && !word.contains('=') && !INTERPRETERS.contains(&name)
    };
    let mut scripts = Vec::new();
    for part in command.replace("||", ";").split([';', '&', '\n']) {
        if part.contains('|') || part.contains("$(") {
            continue;
        }
        let words = shlex::split(part).unwrap_or_default();
        let name = match words.iter().find(is_program).map(String::as_str) {
            Some("make") => "Makefile",
            Some(word) => word.trim_start_matches("./"),
            None => continue,
        };
        let path = files::join(folder, name);
        if sources.text(Revision::Head, &path).is_some() {
            scripts.push(path);
        }
    }
    scripts
}
