//! The commands that run no test and call no agent.

use super::*;

#[test]
fn help() {
    let project = Project::without_git();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor --help");
    terminal.run(0, "shipmoor rules");
    terminal.assert_snapshot("help");
}

#[test]
fn init_and_doctor() {
    let project = discounted();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor init");
    terminal.run(0, "cat .shipmoor.yaml");
    terminal.run(2, "shipmoor init");

    let line = "PATH=../bin shipmoor doctor";
    let mut run = Run::of(&mut terminal.shell(line)).exits(0);
    // What it says of the sandbox is this machine's, and has its own tests in `sandbox`.
    let is_portable = |part: &&str| {
        !["Sandbox", "namespace", "control group", "copy-on-write"]
            .iter()
            .any(|it| part.contains(it))
    };
    let parts: Vec<_> = run
        .stdout
        .split_inclusive("\n\n")
        .filter(is_portable)
        .collect();
    run.stdout = parts.concat();
    terminal.record(line, &run);
    terminal.assert_snapshot("init_and_doctor");
}

#[test]
fn scan_and_mask() {
    let project = discounted();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor scan --changed");
    project.write(
        "pay.py",
        "\
import made_up
import bpy  # shipmoor: ignore phantom_import -- Blender provides it


def refund():
    pass
",
    );
    terminal.run(
        1,
        "shipmoor scan --changed --markdown-summary ../summary.md",
    );
    terminal.run(0, "cat ../summary.md");
    project.write(
        "settings.py",
        format!("TOKEN = 'ghp_{}'\n", "aB3dE6gH9".repeat(4)),
    );
    terminal.run(0, "shipmoor mask settings.py");
    terminal.assert_snapshot("scan_and_mask");
}

#[test]
fn sandbox_and_cache() {
    let project = discounted();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor sandbox run --commit HEAD -- cat shop.py");
    terminal.run(127, "shipmoor sandbox run -- no-such-program");
    terminal.run(0, "shipmoor cache status");
    terminal.run(0, "shipmoor cache clean");
    terminal.assert_snapshot("sandbox_and_cache");
}
