//! Runs each `shipmoor` command in the manual's shell examples, with scripted stand-ins for the agent CLIs.

use std::{env, fs};

use crate::support::{Project, Run, SHIPMOOR, source};

const STAND_IN: &str = r#"#!/bin/sh
done='"tool_calls": [{"name": "task_done"}]'
echo "{$done, \"choices\": [{\"message\": {$done}}]}"
"#;

fn commands(page: &str) -> Vec<String> {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let is_ours = |line: &&str| line.starts_with("shipmoor ") || line.starts_with("ssh-keygen ");
    blocks
        .flat_map(str::lines)
        .filter(is_ours)
        .map(str::to_owned)
        .collect()
}

/// A project with all that the examples mention, and an uncommitted change that does the task.
fn project() -> Project {
    let project = Project::with(&[
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\npythonpath = ['src']\n",
        ),
        (
            "src/shop.py",
            "def total(prices):\n    return sum(prices)\n",
        ),
        ("config/settings.py", "DEBUG = False\n"),
        ("ticket.md", "- [ ] Give large orders a discount\n"),
    ]);
    project.write_script("my-agent", STAND_IN);
    for _ in 0..4 {
        project.commit("Give large orders a discount");
    }
    project.git(&["checkout", "-q", "-b", "discount"]);
    project.commit("Give large orders a discount");
    project.write(
        "src/shop.py",
        "def total(prices):\n    return sum(prices) * 0.9\n",
    );
    let test =
        "import shop\n\ndef test_large_order_discount():\n    assert shop.total([100]) == 90\n";
    project.write("tests/test_discount.py", test);
    for folder in [".ssh", ".local/share/bash-completion/completions"] {
        fs::create_dir_all(project.home().join(folder)).unwrap();
    }
    for program in ["claude", "codex", "openai-compatible.py", "cargo", "npm"] {
        project.write_script(project.outside("bin").join(program), STAND_IN);
    }
    std::os::unix::fs::symlink(SHIPMOOR, project.outside("bin/shipmoor")).unwrap();
    project
}

#[test]
fn no_command_in_the_manual_is_refused() {
    let pages = fs::read_dir(source("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        // The tutorial makes its own project, and has its own test.
        .filter(|path| !path.ends_with("tutorial.md"));
    let mut count = 0;
    for page in pages.chain([source("README.md")]) {
        let project = project();
        let path = format!(
            "{}:{}",
            project.outside("bin").display(),
            env::var("PATH").unwrap()
        );
        for command in commands(&fs::read_to_string(&page).unwrap()) {
            let run = Run::of(
                project
                    .program("sh")
                    .args(["-c", &command])
                    .env("PATH", &path),
            );
            // One example's task is not the one that this project's change does.
            let expected = if command.contains("`refund`") { 4 } else { 0 };
            assert_eq!(run.code, expected, "{}: {command}\n{run}", page.display());
            count += 1;
        }
    }
    assert!(count > 30, "only {count} commands were found");
}
