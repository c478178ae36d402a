//! The loop: its budget, its nudge, its endings, and the filter that follows it.

use std::sync::atomic::{AtomicUsize, Ordering};

use shipmoor_core::finding::{Confidence, FileStatus, Severity};

use super::*;

fn read() -> (&'static str, Value) {
    ("file_read", json!({"file_path": "a.py"}))
}

#[test]
fn a_request_has_the_documented_shape() {
    let (_, seen) =
        Folder::one_file().review(|seen| calls(&[if seen.turn() == 0 { read() } else { done() }]));
    let request = &seen[1].json;
    let tools = request["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| &tool["function"]["name"]);
    assert!(tools.eq(&[
        "file_read",
        "file_read_diff",
        "code_search",
        "file_find",
        "code_comment",
        "task_done"
    ]));
    assert_eq!(
        (&request["max_tokens"], request.get("temperature")),
        (&json!(8192), None)
    );
    let call = &request["messages"][2]["tool_calls"][0];
    assert_eq!(call["function"]["arguments"], r#"{"file_path":"a.py"}"#);
    assert_eq!(request["messages"][3]["tool_call_id"], call["id"]);
}

#[test]
fn a_budget_of_n_is_n_turns_and_a_nudge_is_free() {
    let mut folder = Folder::one_file();
    folder.options.turns = 4;
    let (report, seen) = folder.review(|_| calls(&[read()]));
    assert_eq!(seen.len(), 4);
    assert!(report.files[0].reason.contains("all 4 turns"));

    let (_, seen) = folder.review(|seen| {
        if seen.turn() % 2 == 0 {
            text("Hmm")
        } else {
            calls(&[read()])
        }
    });
    assert_eq!(seen.len(), 8);
    assert!(seen[1].contents("user")[1].contains("task_done"));
}

#[test]
fn an_agent_that_does_nothing_useful_is_stopped_and_its_file_is_not_shown_as_reviewed() {
    let (unknown, malformed) = (
        calls(&[("rm", json!({}))]),
        calls(&[("file_read", json!("{"))]),
    );
    for (answer, turns) in [(text("Looks good to me."), 3), (unknown, 4), (malformed, 4)] {
        let (report, seen) = Folder::one_file().review(|_| answer.clone());
        assert_eq!(
            (seen.len(), report.files[0].status),
            (turns, FileStatus::Failed)
        );
    }
}

#[test]
fn an_agent_may_guess_wrong_for_a_while() {
    let guess = |seen: &Seen| {
        calls(&[(
            "file_read",
            json!({"file_path": format!("{}.py", seen.turn())}),
        )])
    };
    assert_eq!(Folder::one_file().review(guess).1.len(), 10);
}

#[test]
fn a_failure_keeps_the_comments_so_far_and_spares_other_files() {
    let folder = Folder::with(&[("a.py", "x\n"), ("b.py", "x\n")]);
    let gave_up = calls(&[("task_done", json!({"state": "FAILED"}))]);
    for failure in [
        broken(),
        gave_up,
        Ok(String::new()),
        Ok("prose".into()),
        Ok(r#"{"choices": []}"#.into()),
    ] {
        let (report, _) = folder.review(|seen| match seen.turn() {
            0 => calls(&[comment("Bad", "x")]),
            _ if seen.opening().contains("a.py") => failure.clone(),
            _ => calls(&[done()]),
        });
        assert!(
            report
                .files
                .iter()
                .map(|file| file.status)
                .eq([FileStatus::Failed, FileStatus::Checked])
        );
        assert!(
            report
                .findings
                .iter()
                .map(|finding| &finding.path)
                .eq(["a.py", "b.py"])
        );
    }
}

#[test]
fn a_failed_call_is_tried_again_and_a_rate_limit_several_times() {
    let limited = Failure::RateLimited("429".into());
    for (failure, times, status) in [
        (broken(), 1, FileStatus::Checked),
        (broken(), 2, FileStatus::Failed),
        (Ok("prose".into()), 1, FileStatus::Checked),
        (Err(limited), 3, FileStatus::Checked),
    ] {
        let made = AtomicUsize::new(0);
        let (report, _) = Folder::one_file().review(|_| {
            if made.fetch_add(1, Ordering::Relaxed) < times {
                failure.clone()
            } else {
                calls(&[done()])
            }
        });
        assert_eq!(report.files[0].status, status, "{failure:?} {times}");
    }
}

#[test]
fn a_read_beside_task_done_is_answered_once() {
    let (report, seen) = Folder::one_file().review(|_| calls(&[read(), done()]));
    assert!(seen[1].contents("tool")[0].contains("return a - b"));
    assert_eq!((seen.len(), report.files[0].reason.as_str()), (2, ""));
}

#[test]
fn a_response_may_come_in_a_fence_among_prose() {
    let response = calls(&[comment("Bad", "a - b"), done()]).unwrap();
    let (report, _) =
        Folder::one_file().review(|_| Ok(format!("Sure {{ [1]\n```json\n{response}\n```\nBye")));
    assert_eq!(report.findings.len(), 1);
}

#[test]
fn the_same_comment_six_times_is_one_finding() {
    let (report, _) = Folder::one_file().review(|seen| {
        let pair = [
            comment("Wrong sign", "return a - b"),
            comment("Wrong  sign", "    return a - b\n"),
        ];
        if seen.turn() < 3 {
            calls(&pair)
        } else {
            calls(&[done()])
        }
    });
    assert_eq!(
        (report.findings.len(), report.files[0].reason.as_str()),
        (1, "")
    );
}

#[test]
fn comments_are_accepted_in_the_shapes_that_models_send() {
    let one = json!({"content": "Bad", "existing_code": "a - b", "path": "b.py", "severity": "critical", "confidence": " LOW"});
    for arguments in [
        json!({"comments": json!([one]).to_string()}),
        json!({"comments": one}),
        json!([one]),
        one.clone(),
    ] {
        let (report, seen) =
            Folder::one_file().review(|_| calls(&[done(), ("code_comment", arguments.clone())]));
        let finding = &report.findings[0];
        assert_eq!(
            (seen.len(), finding.path.as_str(), finding.start_line),
            (1, "a.py", 2)
        );
        assert_eq!(
            (finding.severity, finding.confidence),
            (Severity::Medium, Confidence::Low)
        );
    }
}

#[test]
fn a_malformed_comment_is_never_lost_in_silence() {
    for arguments in [
        json!({}),
        json!({"comments": "[{"}),
        json!(r#"{"comments": [NaN]}"#),
        json!({"comments": [{"content": 1}]}),
    ] {
        let bad = ("code_comment", arguments);
        let (report, seen) = Folder::one_file().review(|_| calls(&[bad.clone(), done()]));
        assert!(seen.len() == 2 && seen[1].contents("tool")[0].starts_with("Error:"));
        assert!(report.files[0].reason.contains("refused"));

        let retry = |seen: &Seen| {
            calls(&[
                if seen.turn() == 0 {
                    bad.clone()
                } else {
                    comment("Bad", "a - b")
                },
                done(),
            ])
        };
        let (report, _) = Folder::one_file().review(retry);
        assert_eq!(
            (report.findings.len(), report.files[0].reason.as_str()),
            (1, "")
        );
    }
}

#[test]
fn the_filter_drops_only_what_it_clearly_names() {
    let mut folder = Folder::one_file();
    folder.options.filters = true;
    let both = [comment("One", "def add"), comment("Two", "a - b"), done()];
    let filtered = |answer: Said| {
        folder
            .review(|seen| {
                if seen.has_tools() {
                    calls(&both)
                } else {
                    answer.clone()
                }
            })
            .0
    };
    for answer in [r#"I would say {"drop": [1, 9]}"#, "[1]"] {
        let report = filtered(text(answer));
        assert!(
            report
                .findings
                .iter()
                .map(|finding| finding.message.as_str())
                .eq(["Two"])
        );
        assert!(report.files[0].reason.contains("dropped 1"));
    }
    for answer in [
        broken(),
        text("items[1] is fine"),
        text(r#"{"drop": "all"}"#),
        calls(&both),
    ] {
        assert_eq!(filtered(answer).findings.len(), 2);
    }
    assert_eq!(folder.review(|_| calls(&[done()])).1.len(), 1);
}

#[test]
fn a_file_that_takes_too_long_fails() {
    let mut folder = Folder::one_file();
    folder.options.file_timeout = Duration::from_millis(20);
    let (report, _) = folder.review(|seen| wait_for(&seen.cancel));
    assert!(
        report.files[0].status == FileStatus::Failed
            && report.files[0].reason.contains("timed out")
    );
}

#[test]
fn an_interrupt_keeps_the_findings_so_far() {
    let mut folder = Folder::with(&[("a.py", "x\n"), ("b.py", "x\n"), ("c.py", "x\n")]);
    folder.options.workers = 1;
    let (report, _) = folder.review(|seen| match seen.turn() {
        0 => calls(&[comment("Bad", "x")]),
        _ if seen.opening().contains("a.py") => calls(&[done()]),
        _ => {
            folder.options.cancel.store(true, Ordering::Relaxed);
            wait_for(&seen.cancel)
        }
    });
    assert!(
        report
            .findings
            .iter()
            .map(|finding| &finding.path)
            .eq(["a.py", "b.py"])
    );
    assert!(
        report
            .files
            .iter()
            .map(|file| file.reason.contains("interrupted"))
            .eq([false, true, true])
    );
}

#[test]
fn workers_run_side_by_side_and_are_bounded() {
    let folder =
        Folder::with(&["a.py", "b.py", "c.py", "d.py", "e.py", "f.py"].map(|path| (path, "x\n")));
    let (busy, most, pair) = (
        AtomicUsize::new(0),
        AtomicUsize::new(0),
        std::sync::Barrier::new(2),
    );
    folder.review(|_| {
        most.fetch_max(busy.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        pair.wait();
        busy.fetch_sub(1, Ordering::SeqCst);
        calls(&[done()])
    });
    assert_eq!(most.into_inner(), 2);
}
