//! The scripts that a declared command runs, which count as tests.

use shipmoor_core::files;
use shipmoor_lang::paths::file_name;

use super::sources::{Revision, Sources};

/// Interpreters, and the words of what starts one.
const LAUNCHERS: &str = ". sh bash node ruby perl pytest tsx ts-node deno bun env exec time timeout npx uv poetry pipenv pdm run";

const SEPARATORS: [char; 3] = [';', '&', '\n'];
const MOST_FOLDERS: usize = 64;

/// A script whose output the rest of the command inspects is the thing being tested, and left out.
pub(crate) fn run_by(command: &str, folder: &str, sources: &Sources) -> Vec<String> {
    let is_program = |word: &&String| {
        let name = file_name(word);
        let is_launcher = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
            == "python"
            || LAUNCHERS.split(' ').any(|it| it == name);
        let is_a_duration = word.trim_end_matches(['s', 'm']).parse::<u32>().is_ok();
        !word.starts_with('-') && !word.contains('=') && !is_launcher && !is_a_duration
    };
    // Any folder that it has been in may be the current one again.
    let mut folders = vec![folder.to_owned()];
    let mut scripts = Vec::new();
    let command = command.replace(">&", ">").replace("&>", ">");
    for part in command.replace("||", ";").split(SEPARATORS) {
        if part.contains('|') || part.contains("$(") || is_output_compared(part, &command) {
            continue;
        }
        let words = shlex::split(part).unwrap_or_default();
        if let [command, inner] = &words[..]
            && command == "cd"
        {
            let inner = inner.trim_start_matches("./").trim_end_matches('/');
            let inner = inner.trim_start_matches("../");
            folders.extend(Vec::from_iter(
                folders.iter().map(|it| files::join(it, inner)),
            ));
            folders.truncate(MOST_FOLDERS);
            continue;
        }
        let name = match words.iter().find(is_program).map(String::as_str) {
            Some("make") => "Makefile",
            Some(word) => word.trim_start_matches("./"),
            None => continue,
        };
        let mut paths = folders.iter().rev().map(|folder| files::join(folder, name));
        scripts.extend(paths.find(|path| sources.text(Revision::Head, path).is_some()));
    }
    scripts
}

/// Whether `part` writes to a file that `command` then holds against what it expects.
fn is_output_compared(part: &str, command: &str) -> bool {
    let written = part.split_once('>').map_or("", |(_, rest)| rest);
    let Some(file) = written.split_whitespace().next() else {
        return false;
    };
    let on_success = command.split("||").next().unwrap_or_default();
    on_success.split(SEPARATORS).any(|later| {
        let mut words = later.split_whitespace();
        matches!(words.next(), Some("grep" | "diff" | "cmp")) && words.any(|word| word == file)
    })
}
