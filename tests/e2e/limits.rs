//! Input past a stated limit is refused by that limit's name, without being held in memory.

use std::fs::File;

use crate::support::{Project, Run, SHIPMOOR, tool};

const MEMORY: u64 = 128 << 20;
const CONFIG: &str = "tests:\n  suites: [{name: all, runner: command, command: 'true'}]\n";

fn with_a_change() -> Project {
    let project = Project::with(&[(".shipmoor.yaml", CONFIG), ("pay.py", "fee = 1\n")]);
    project.write("pay.py", "fee = 2\n");
    project
}

fn capped(project: &Project, args: &[&str]) -> Run {
    let mut command = project.program(tool("prlimit"));
    // Each thread's stack counts, and a large machine would start many.
    command.env("RAYON_NUM_THREADS", "2");
    Run::of(
        command
            .arg(format!("--data={MEMORY}"))
            .arg(SHIPMOOR)
            .args(args),
    )
}

#[test]
fn an_endless_document_is_refused() {
    let project = with_a_change();
    for flag in ["--intent-file", "--acceptance", "--config"] {
        capped(
            &project,
            &[
                "claim-check",
                "--intent",
                "Raise the fee",
                flag,
                "/dev/zero",
            ],
        )
        .exits(2)
        .warns("limit of 1 MiB");
    }
}

#[test]
fn two_hundred_criteria_are_the_most() {
    let project = with_a_change();
    for (flag, head, item) in [
        ("--intent-file", "", "- Rule"),
        ("--acceptance", "criteria:\n", "- text: Rule"),
    ] {
        let plan = |count: usize| {
            let items: String = (0..count)
                .map(|number| format!("{item} {number}\n"))
                .collect();
            let file = project.write(project.outside("task"), format!("{head}{items}"));
            capped(
                &project,
                &["claim-check", "--plan", flag, file.to_str().unwrap()],
            )
        };
        plan(200).exits(0);
        plan(201)
            .exits(2)
            .warns("201 criteria, past the limit of 200");
    }
}

#[test]
fn a_huge_source_file_is_listed_as_skipped() {
    let project = with_a_change();
    File::create(project.root().join("huge.py"))
        .unwrap()
        .set_len(MEMORY + 1)
        .unwrap();
    capped(&project, &["scan"])
        .exits(0)
        .prints("huge.py: larger than the limit of 5 MiB");
}

/// A file past the cap would take an unoptimised build too long to hash.
#[test]
fn a_large_file_in_the_change_is_skipped_and_still_reaches_the_tests_whole() {
    let project = with_a_change();
    project.write_script("large.py", &format!("{}end\n", " ".repeat(5 << 20)));
    capped(&project, &["scan", "--changed"])
        .exits(0)
        .prints("large.py: larger than the limit of 5 MiB");
    capped(
        &project,
        &[
            "sandbox",
            "run",
            "--",
            "sh",
            "-c",
            "test -x large.py && git hash-object large.py",
        ],
    )
    .exits(0)
    .prints(&project.git(&["hash-object", "large.py"]));
}

#[test]
fn an_agent_that_never_stops_is_cut_off() {
    capped(&with_a_change(), &["review", "--agent", "yes"])
        .exits(3)
        .warns("limit of 16 MiB");
}

#[test]
fn a_huge_test_report_decides_nothing() {
    let suite = "tests:\n  suites: [{runner: jest, command: ./runner}]\n";
    let project = Project::with(&[
        (".shipmoor.yaml", suite),
        ("pay.js", "1\n"),
        ("pay.test.js", ""),
    ]);
    // The report is sparse, and so costs no disk.
    project.write_script(
        "runner",
        "#!/bin/sh\nfor word; do case $word in --outputFile=*) truncate -s 257M \"${word#*=}\";; esac; done\n",
    );
    project.commit("Add the runner");
    project.write("pay.js", "2\n");
    capped(&project, &["claim-check", "--intent", "Raise the fee"])
        .exits(4)
        .prints("limit of 256 MiB");
}
