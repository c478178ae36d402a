//! Spells the command that shows a failure again, to be pasted in the repository's root.

use shipmoor_core::change::Change;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{escape, files};
use shipmoor_runner::{Suite, Test};

use crate::assess::Reproduction;
use crate::suites::Suites;

pub(crate) fn command(change: &Change, suites: &Suites, reproduction: &Reproduction) -> Masked {
    let suite = match reproduction {
        Reproduction::None => None,
        Reproduction::Suite(name, _)
        | Reproduction::BaseTest(name, _)
        | Reproduction::NewTest(name, _) => suites.all().find(|suite| suite.name == *name),
        Reproduction::Command(command) => suites.command(command).suite,
    };
    let script = script(change, suites, reproduction);
    script.map_or_else(Masked::default, |script| in_sandbox(change, suite, script))
}

fn script(change: &Change, suites: &Suites, reproduction: &Reproduction) -> Option<String> {
    let run = |name: &String, test: Option<&Test>| {
        let suite = suites.all().find(|suite| suite.name == *name)?;
        Some(suite.reproduce(&change.head(), test))
    };
    match reproduction {
        Reproduction::None => None,
        Reproduction::Suite(suite, test) => run(suite, test.as_ref()),
        Reproduction::BaseTest(suite, test) => {
            let base = change.base_commit?.short();
            let restore =
                escape::shell_command(&["git", "checkout", "-q", &base, "--", &test.file]);
            Some(format!("{restore} && {}", run(suite, Some(test))?))
        }
        Reproduction::NewTest(name, file) => {
            let suite = suites.all().find(|suite| suite.name == *name)?;
            let function = file.names.first()?;
            let command = if file.path.ends_with(".rs") {
                // Its id would need the path of its module, and its name alone picks it as well.
                format!("{} {function}", run(name, None)?)
            } else {
                let test = Test {
                    file: file.path.clone(),
                    id: function.clone(),
                    names: file.names.clone(),
                    source: None,
                };
                suite.reproduce(&change.head(), Some(&test))
            };
            Some(format!(
                "{} && {command}",
                append(&mask(&file.text), &file.path)
            ))
        }
        Reproduction::Command(command) if suites.command_dir.is_empty() => Some(command.clone()),
        Reproduction::Command(command) => Some(format!(
            "cd {} && {command}",
            escape::shell(&suites.command_dir)
        )),
    }
}

/// A command on one line that adds `text` to a file. Its quotes are double, to nest in single ones.
fn append(text: &str, path: &str) -> String {
    let mut command = r#"printf "%s\n" """#.to_owned();
    for line in text.lines().filter(|line| !line.is_empty()) {
        command += " \"";
        for letter in line.replace('\t', " ").chars() {
            if matches!(letter, '"' | '$' | '`' | '\\') {
                command.push('\\');
            }
            command.push(letter);
        }
        command.push('"');
    }
    format!("{command} >> {}", escape::shell(path))
}

/// `script` as a command line that runs it as a check would, with what `suite` prepares.
fn in_sandbox(change: &Change, suite: Option<&Suite>, mut script: String) -> Masked {
    let mut words = vec!["shipmoor", "sandbox", "run"];
    words.extend(change.flags.iter().map(String::as_str));
    if let Some(suite) = suite.filter(|it| it.needs_preparing(&change.head())) {
        words.extend(["--suite", &suite.name]);
        // The suite may be known only in the folder that was checked, where the command then starts.
        if !change.scope.is_empty() && change.repo.root().join(&change.scope).is_dir() {
            words.push(&change.scope);
            script = escape::shell_in(&files::relative(&change.scope, ""), &script);
        }
    }
    words.push("--");
    let command = if needs_a_shell(&script) {
        escape::shell_command(&["sh", "-c", &script])
    } else {
        script
    };
    mask(&format!("{} {command}", escape::shell_command(&words)))
}

fn needs_a_shell(script: &str) -> bool {
    let first_word = script.split(' ').next().unwrap_or_default();
    script.contains([';', '&', '|', '<', '>', '\n', '`', '*', '#'])
        || script.replace("$'", "").contains('$')
        || first_word.contains('=')
        || first_word.starts_with(['(', '{'])
        || ["exit", "cd", "!", "if", "for"].contains(&first_word)
}
