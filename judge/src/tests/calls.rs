//! How many calls are made, and when.

use std::sync::Condvar;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

fn with_criteria(count: usize) -> Case {
    let texts: Vec<_> = (0..count)
        .map(|number| format!("Step {number} works"))
        .collect();
    Case::new(&texts.iter().map(String::as_str).collect::<Vec<_>>())
}

fn failed(audit: &Audit) -> usize {
    let is_failed = |ruling: &&Ruling| ruling.conclusion() == Conclusion::Failed;
    audit.rulings.iter().filter(is_failed).count()
}

#[test]
fn calls_do_not_grow_with_each_criterion_and_are_capped() {
    for (criteria, cap, calls, unasked) in [
        (1, 60, 4, 0),
        (3, 60, 12, 0),
        (10, 60, 12, 0),
        (30, 60, 12, 0),
        (31, 60, 16, 0),
        (10, 5, 4, 0),
        (25, 8, 8, 5),
        (1, 2, 2, 1),
    ] {
        let mut case = with_criteria(criteria);
        case.config.max_calls = cap.try_into().ok();
        let audit = case.audit(&always(agrees()));
        assert_eq!(
            (audit.usage.calls, failed(&audit)),
            (calls, unasked),
            "{criteria} {cap}"
        );
        assert_eq!(
            format!("{:?}", audit.warnings).contains("judge.max_calls"),
            unasked > 0
        );
        let estimate = estimate(&case.task, &case.signal(), &case.config);
        assert_eq!(estimate.calls as u64, calls);
    }
}

#[test]
fn a_flood_of_questions_is_cut_and_said_so() {
    let many: Vec<_> = (0..500)
        .map(|number| format!("Question {number}?"))
        .collect();
    let many = checks(&many.iter().map(String::as_str).collect::<Vec<_>>());
    let agent = scripted(|input| {
        if is_audit(input) {
            agrees()
        } else {
            many.clone()
        }
    });
    let audit = with_criteria(1).audit(&agent);
    assert!(audit.usage.calls == 4 && audit.warnings[0].contains("492 were not asked"));
}

#[test]
fn a_retry_says_what_was_wrong() {
    let agent = in_turn(vec![
        objects(json!({"confidence": "high"})),
        agrees(),
        agrees(),
        agrees(),
    ]);
    Case::refund().audit(&agent);
    let inputs = agent.inputs();
    let correction = inputs[2].strip_prefix(&inputs[1]).unwrap();
    assert!(correction.contains("`confidence` is not a number from 0 to 1"));
}

#[test]
fn a_rate_limit_is_waited_out() {
    let limited = || Err(Failure::RateLimited("429".into()));
    let objection = || objects(json!({}));
    let agent = in_turn(vec![
        limited(),
        limited(),
        objection(),
        objection(),
        agrees(),
    ]);
    assert_eq!(
        Case::refund().audit(&agent).rulings[0].conclusion(),
        Conclusion::Confirmed
    );
    assert_eq!(*agent.waits.lock().unwrap(), [1, 4]);
}

#[test]
fn an_agent_that_is_down_is_not_asked_about_every_criterion() {
    for (failure, calls) in [
        (Failure::NotLoggedIn("run /login".into()), 1),
        (Failure::RateLimited("429".into()), 4),
        (Failure::TimedOut(5), 6),
    ] {
        let audit = with_criteria(100).audit(&scripted(|_| Err(failure.clone())));
        assert_eq!((audit.usage.calls, failed(&audit)), (calls, 100));
        assert_eq!(audit.warnings, [mask(&failure.to_string())]);
    }
}

#[test]
fn each_sample_is_cached_for_its_own_prompt_and_agent() {
    let folder = tempfile::tempdir().unwrap();
    let cached = |mut case: Case, agent: &str| {
        case.cache = Some(AnswerCache {
            folder: folder.path().to_owned(),
            agent: agent.to_owned(),
        });
        case.audit(&in_turn(vec![objects(json!({})), agrees(), agrees()]))
    };
    let first = cached(Case::refund(), "a");
    let second = cached(Case::refund(), "a");
    assert_eq!((second.usage.calls, second.cached), (0, 4));
    assert_eq!(second.rulings, first.rulings);
    assert_eq!(
        cached(Case::refund().with("b.py", "", "x"), "a")
            .usage
            .calls,
        3
    );
    assert_eq!(cached(Case::refund(), "b").usage.calls, 4);
}

#[test]
fn calls_overlap_up_to_the_bound_and_no_further() {
    let running = AtomicUsize::new(0);
    let peak = Mutex::new(0);
    let reached = Condvar::new();
    let agent = scripted(|input| {
        if !is_audit(input) {
            return checks(&["One?"]);
        }
        let now = running.fetch_add(1, Ordering::SeqCst) + 1;
        let mut highest = peak.lock().unwrap();
        *highest = now.max(*highest);
        reached.notify_all();
        drop(reached.wait_timeout_while(highest, Duration::from_secs(30), |highest| *highest < 4));
        running.fetch_sub(1, Ordering::SeqCst);
        agrees()
    });
    let mut case = with_criteria(5);
    case.config.concurrency = 4.try_into().ok();
    case.audit(&agent);
    assert_eq!(*peak.lock().unwrap(), 4);
}
