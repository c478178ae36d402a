//! `shipmoor harness watch`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use super::*;

#[test]
fn an_event_has_counts_and_no_source() {
    let project = shop("feedback");
    project.write("tax.py", PHANTOM);
    let line = project
        .shipmoor(&["harness", "watch", "--once", "--emit", "json"])
        .exits(0)
        .stdout;
    insta::assert_snapshot!(line, @r#"{"event":"scan","paths":["tax.py"],"findings_summary":{"counts_by_severity":{"high":1},"rule_ids":["python.phantom_import"],"total":1},"exit_code":1}"#);
    assert_eq!(inbox(&project)[0]["source"], "watch");

    project.shipmoor(&["harness", "mode", "block"]);
    let run = project
        .shipmoor(&["harness", "watch", "--once", "--emit", "file"])
        .exits(1)
        .warns("watch.jsonl");
    assert_eq!(
        (
            run.stdout,
            project.read(state_folder(&project).join("watch.jsonl"))
        ),
        (String::new(), line)
    );
}

#[test]
fn edits_are_followed_into_new_folders() {
    let project = shop("feedback");
    let mut command = project.command(&["harness", "watch", "--debounce-ms", "50"]);
    let mut watcher = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (lines, (sender, events)) = (
        BufReader::new(watcher.stdout.take().unwrap()).lines(),
        mpsc::channel(),
    );
    std::thread::spawn(move || {
        lines
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    // A scan may catch a file half written, so this waits for the event that it expects.
    let comes = |total: usize| {
        let mut events = std::iter::from_fn(|| events.recv_timeout(Duration::from_secs(60)).ok());
        events.any(|event| event.contains(&format!("\"total\":{total}")))
    };
    let mut seen = vec![comes(0)];
    for (text, total) in [(PHANTOM, 1), (MENDED, 0)] {
        project.write("new/folder/tax.py", text);
        seen.push(comes(total));
    }
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert_eq!(seen, [true; 3]);
}
