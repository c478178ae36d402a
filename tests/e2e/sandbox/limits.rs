//! Runaway commands end, and the report names the limit. As root a control group holds them; as another
//! user, polling does. Each runaway is bounded by itself too, in case the limit fails.

use super::{everywhere, marker, sleepers};

#[test]
fn memory() {
    everywhere(&[], |at| {
        let program = "import time; hoard = [b'x' * 2**20 for _ in range(300)]; time.sleep(60)";
        at.python(&["--memory", "64M"], program)
            .exits(137)
            .warns("memory limit");
        at.sh(&["--memory", "64M"], "true").exits(0);
    });
}

#[test]
fn processes() {
    everywhere(&[], |at| {
        let marker = marker();
        let script = format!("for _ in $(seq 60); do sleep {marker} & done; wait");
        at.sh(&["--pids", "20"], &script)
            .exits(137)
            .warns("limit on processes");
        assert!(sleepers(&marker).is_empty());
        at.sh(&["--pids", "20"], "for _ in $(seq 30); do true | cat; done")
            .exits(0);
    });
}

#[test]
fn time_even_with_a_child_that_detaches() {
    everywhere(&[], |at| {
        let marker = marker();
        at.sh(
            &["--timeout", "0.2"],
            &format!("trap '' TERM; setsid sleep {marker} & sleep {marker}"),
        )
        .exits(124);
        // The child holds stdout open, and must not hold the run up.
        at.sh(&[], &format!("(setsid sleep {marker} &); echo done"))
            .exits(0)
            .prints("done");
        assert!(sleepers(&marker).is_empty());
    });
}

#[test]
fn idleness_but_not_slow_progress() {
    let at = super::Setting::new(&[], "overlay", false);
    at.sh(&["--idle", "0.3"], "sleep 60")
        .exits(124)
        .warns("hung");
    at.sh(
        &["--idle", "2"],
        "for _ in $(seq 12); do sleep 0.25; date >>progress; done",
    )
    .exits(0);
}

#[test]
fn processor_time() {
    everywhere(&[], |at| {
        drop(
            at.sh(&["--cpu", "0.1", "--timeout", "60"], "while :; do :; done")
                .exits(137)
                .warns("CPU time"),
        )
    });
}

#[test]
fn output() {
    everywhere(&[], |at| {
        let run = at
            .sh(&["--max-output", "100K", "--timeout", "60"], "yes")
            .exits(137)
            .warns("limit on output");
        assert_eq!(run.stdout.len(), 100 << 10);
    });
}

#[test]
fn disk_in_one_file_or_many() {
    everywhere(&[], |at| {
        let many = "for n in $(seq 20); do head -c 500000 /dev/zero > ~/$n; done; sleep 60";
        for script in ["head -c 9000000 /dev/zero > big", many] {
            at.sh(&["--disk", "4M"], script)
                .exits(137)
                .warns("disk use");
        }
        assert!(at.leftovers().is_empty());
    });
}
