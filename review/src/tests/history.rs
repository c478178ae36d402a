//! Compression, driven by an agent that reads about 10,000 tokens a turn.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

fn folder(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(files);
    folder.write("big.txt", &format!("{}\n", "word ".repeat(15)).repeat(500));
    folder
}

/// Reads `turns` times in each file and then finishes.
fn reader(turns: usize, summarise: impl Fn(&Seen) -> Said + Sync) -> impl Fn(&Seen) -> Said + Sync {
    let counts = [AtomicUsize::new(0), AtomicUsize::new(0)];
    move |seen| {
        let name = if seen.opening().contains("File: a.py") {
            "a.py"
        } else {
            "b.py"
        };
        if !seen.has_tools() {
            summarise(seen)
        } else if counts[usize::from(name == "a.py")].fetch_add(1, Ordering::Relaxed) < turns {
            calls(&[
                ("file_read", json!({"file_path": "big.txt"})),
                ("file_find", json!({"query_name": name})),
            ])
        } else {
            calls(&[done()])
        }
    }
}

#[test]
fn each_file_gets_its_own_summary_in_its_frozen_opening() {
    let summarise = |seen: &Seen| {
        text(if seen.opening().contains("a.py") {
            "All about a.py"
        } else {
            "All about b.py"
        })
    };
    let (_, seen) = folder(&[("a.py", "x\n"), ("b.py", "x\n")]).review(reader(9, summarise));
    for (own, other) in [("a.py", "b.py"), ("b.py", "a.py")] {
        let turns: Vec<_> = seen
            .iter()
            .filter(|seen| seen.opening().contains(&format!("File: {own}")))
            .collect();
        let (first, last) = (turns[0], turns[9]);
        assert_eq!(first.contents("system"), last.contents("system"));
        assert!(last.opening().starts_with(first.opening()) && !last.opening().contains(other));
        assert_eq!(
            last.opening().matches(&format!("All about {own}")).count(),
            1
        );
        assert_eq!(last.json["messages"][2]["role"], "assistant");
        assert!(last.contents("tool")[0].ends_with("word \n"));
        assert!(
            turns.iter().all(|turn| turn.turn() <= 4),
            "past 80% a turn must wait for the summary"
        );
    }
}

#[test]
fn without_a_summary_nothing_is_removed() {
    for answer in [broken(), text(" "), calls(&[done()])] {
        let (_, seen) = folder(&[("a.py", "x\n")]).review(reader(6, |_| answer.clone()));
        let last = seen.iter().rfind(|seen| seen.has_tools()).unwrap();
        assert!(seen.iter().any(|seen| !seen.has_tools()));
        assert_eq!((last.turn(), last.opening()), (6, seen[0].opening()));
    }
}

#[test]
fn past_the_first_threshold_a_summary_holds_nothing_up() {
    let (sender, started) = std::sync::mpsc::channel();
    let started = Mutex::new(started);
    let read = reader(4, |seen| {
        sender.send(()).unwrap();
        wait_for(&seen.cancel)
    });
    let (report, seen) = folder(&[("a.py", "x\n")]).review_of("a.py", |seen| {
        if seen.turn() == 4 {
            started
                .lock()
                .unwrap()
                .recv_timeout(Duration::from_secs(60))
                .unwrap();
        }
        read(seen)
    });
    assert_eq!((seen.len(), report.files[0].reason.as_str()), (6, ""));
}
