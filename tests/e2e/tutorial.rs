//! Runs the tutorial's commands in order, as a reader would.

use std::{env, fs};

use crate::support::{Project, Run, SHIPMOOR, source};

#[test]
fn each_step_of_the_tutorial_ends_as_it_says() {
    let page = fs::read_to_string(source("docs/tutorial.md")).unwrap();
    let mut script = "set -e\n".to_owned();
    for block in page.split("```sh\n").skip(1) {
        for line in block.split("```").next().unwrap().lines() {
            script += &match line.split_once("  # exits ") {
                Some((command, code)) => format!("{command} && exit 99 || [ $? = {code} ]\n"),
                None => format!("{line}\n"),
            };
        }
    }

    let project = Project::without_git();
    let bin = project.outside("bin");
    fs::create_dir(&bin).unwrap();
    std::os::unix::fs::symlink(SHIPMOOR, bin.join("shipmoor")).unwrap();
    let identity = "[user]\nname = test\nemail = test@example.invalid\n";
    project.write(project.home().join(".gitconfig"), identity);
    let path = format!("{}:{}", bin.display(), env::var("PATH").unwrap());
    let run = Run::of(
        project
            .program("bash")
            .args(["-c", &script])
            .env("PATH", path),
    )
    .exits(0);

    let verdicts: Vec<_> = run
        .stdout
        .lines()
        .filter_map(|line| line.split_once("  exit "))
        .map(|(verdict, _)| verdict)
        .collect();
    assert_eq!(
        verdicts,
        ["INCONCLUSIVE", "READY WITH GAPS", "READY", "BLOCKED"],
        "{run}"
    );
}
