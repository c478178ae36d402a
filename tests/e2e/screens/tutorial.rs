//! The tutorial's commands in order, as a reader would type them.

use std::fs;

use super::Terminal;
use crate::support::{Project, Run, source};

#[test]
fn each_step_of_the_tutorial_ends_as_it_says() {
    let page = fs::read_to_string(source("docs/tutorial.md")).unwrap();
    let project = Project::without_git();
    let identity = "[user]\nname = test\nemail = test@example.invalid\n";
    project.write(project.home().join(".gitconfig"), identity);

    let mut terminal = Terminal::new(&project);
    let mut verdicts = Vec::new();
    for block in page.split("```sh\n").skip(1) {
        let block = block.split("```").next().unwrap();
        let mut shell = terminal.shell(&format!("set -e\n{block}"));
        // A reader gets the default depth.
        shell.env_remove("SHIPMOOR_DEPTH");
        let Some(start) = block.find("shipmoor ") else {
            Run::of(&mut shell).exits(0);
            continue;
        };
        let command = block[start..].trim();
        let code = command.split_once("# exits ").map_or("0", |(_, code)| code);
        let run = Run::of(shell.current_dir(project.root().join("shop")));
        let run = run.exits(code.parse().unwrap());
        terminal.record(command, &run);
        verdicts.push(run.stdout.split("  exit").next().unwrap().to_owned());
    }
    assert_eq!(
        verdicts,
        ["INCONCLUSIVE", "READY WITH GAPS", "READY", "BLOCKED"]
    );
    terminal.assert_snapshot("tutorial");
}
