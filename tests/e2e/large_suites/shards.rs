//! A check in slices, each made in a clone and with a cache of its own.

use super::{PYTHON, edit};
use crate::runners::outline;
use crate::support::{Project, Run};

const CHECK: [&str; 8] = [
    "claim-check",
    "--commit",
    "HEAD",
    "--json",
    "--intent",
    "Raise the rate",
    "--test",
    "test_raised",
];

fn in_a_clone(origin: &Project, flags: &[&str]) -> Run {
    let clone = Project::without_git();
    clone.git(&["clone", "-q", origin.root().to_str().unwrap(), "."]);
    let mut command = clone.command(&[&CHECK, flags].concat());
    Run::of(command.env("SHIPMOOR_DEPTH", "standard"))
}

#[test]
fn slices_give_the_verdict_of_the_whole_check() {
    let project = Project::with(PYTHON);
    let raised = "def raised(n):\n    return n + 2\n";
    edit(
        &project,
        "tax.py",
        "def rate",
        &format!("{raised}\ndef rate"),
    );
    let test = "import tax\n\ndef test_raised():\n    assert tax.raised(10) == 12\n";
    project.write("test_raise.py", test);
    project.commit("Raise the rate");

    let paths = ["1.json", "2.json"].map(|name| project.outside(name));
    let [first, second] = paths.each_ref().map(|path| path.to_str().unwrap());
    in_a_clone(&project, &["--shard", "1/2", "--evidence-out", first]).exits(0);
    in_a_clone(&project, &["--shard", "2/2", "--evidence-out", second]).exits(0);

    let merged = in_a_clone(&project, &["--evidence", second, first]);
    for run in ["running the suite", "mutants", "base with head's tests"] {
        assert!(!merged.stderr.contains(run), "{merged}");
    }
    let (merged, whole) = (merged.json(), in_a_clone(&project, &[]).json());
    assert!(outline(&merged).contains(" proven"), "{merged:#}");
    assert_eq!(merged["suites"][0]["passed"], 3);
    for field in ["verdict", "criteria", "problems", "suites", "strength"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }

    in_a_clone(&project, &["--evidence", first])
        .exits(2)
        .warns("shard 2/2 is missing");
    edit(&project, "names.py", "'a'", "'b'");
    project.git(&["commit", "-qa", "--amend", "--no-edit"]);
    in_a_clone(&project, &["--evidence", first, second])
        .exits(2)
        .warns("made with another head");
}

#[test]
fn a_coverage_threshold_is_held_against_the_whole_suite() {
    let verdict_with = |test_of_fee: &str| {
        let project = Project::with(&[
            (
                "pytest.ini",
                "[pytest]\naddopts = --cov=tax --cov-fail-under=100\n",
            ),
            ("tax.py", "def rate():\n    return 1\n"),
            (
                "test_rate.py",
                "import tax\n\ndef test_rate():\n    assert tax.rate() == 1\n",
            ),
        ]);
        let added = "def raised():\n    return 2\n\ndef fee():\n    return 3\n\ndef rate";
        edit(&project, "tax.py", "def rate", added);
        let test = "import tax\n\ndef test_raised():\n    assert tax.raised() == 2\n";
        project.write("test_raise.py", [test, test_of_fee].concat());
        project.commit("Raise the rate");
        let paths = ["1.json", "2.json"].map(|name| project.outside(name));
        let [first, second] = paths.each_ref().map(|path| path.to_str().unwrap());
        let run = |flags: &[&str]| Run::of(&mut project.command(&[&CHECK, flags].concat()));
        run(&["--shard", "1/2", "--evidence-out", first]).exits(0);
        run(&["--shard", "2/2", "--evidence-out", second]).exits(0);
        run(&["--evidence", first, second])
    };
    verdict_with("    assert tax.fee() == 3\n").exits(0);
    verdict_with("").exits(1);
}
