//! `--affected`, shards and reuse, with the real runners.

mod affected;
mod reuse;
mod shards;

use crate::support::{Project, Run};

/// Two modules, each with a test file of its own.
const PYTHON: &[(&str, &str)] = &[
    ("README.md", "# Shop\n"),
    ("pytest.ini", "[pytest]\n"),
    ("tax.py", "def rate():\n    return 10\n"),
    ("names.py", "def first():\n    return 'a'\n"),
    (
        "test_tax.py",
        "import tax\n\ndef test_rate():\n    assert tax.rate() == 10\n",
    ),
    (
        "test_names.py",
        "import names\n\ndef test_first():\n    assert names.first() == 'a'\n",
    ),
];

fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "{path} lacks {old:?}");
    project.write(path, text.replace(old, new));
}

/// Checks the working copy as a refactoring.
fn check(project: &Project, flags: &[&str]) -> Run {
    let common = [
        "claim-check",
        "--changed",
        "--json",
        "--intent",
        "refactor: tidy",
    ];
    let mut command = project.command(&[&common, flags].concat());
    Run::of(command.env("SHIPMOOR_DEPTH", "quick"))
}
