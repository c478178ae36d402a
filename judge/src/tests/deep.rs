//! Counter-examples.

use Conclusion::*;

use super::*;

fn deep() -> Case {
    let mut case = Case::refund();
    case.config.deep = true;
    case
}

fn with_test(path: &str, content: &str, passes_before: bool) -> Reply {
    let test = json!({"path": path, "content": content, "passes_before": passes_before});
    objects(json!({"counter_example": test}))
}

#[test]
fn a_counter_example_is_run_on_both_sides() {
    for (content, passes_before, summary) in [
        (
            "fails\npasses",
            true,
            "fails at head and passes without the change",
        ),
        (
            "fails\nfails",
            false,
            "fails at head, as it did without the change",
        ),
        (
            "fails\nunrunnable",
            false,
            "fails at head, and cannot run without the change",
        ),
    ] {
        match deep().ruling(with_test("test_a.py", content, passes_before)) {
            Ruling::Blocked(_, evidence) => assert_eq!(evidence.summary, summary),
            other => panic!("{content}: {other:?}"),
        }
    }
}

#[test]
fn a_counter_example_that_shows_nothing_leaves_the_objection_to_a_person() {
    for (content, why) in [
        ("fails\nfails", "it does not pass without the change either"),
        ("fails NameError: x\npasses", "a mistake of its own"),
        ("unrunnable\npasses", "no such tool"),
    ] {
        let ruling = deep().ruling(with_test("test_a.py", content, true));
        assert_eq!(ruling.conclusion(), Withheld, "{content}");
        assert!(ruling.votes().reason.contains(why), "{ruling:?}");
    }
}

#[test]
fn a_counter_example_that_passes_stops_a_block() {
    let passing = || with_test("test_a.py", "passes\npasses", true);
    assert_eq!(deep().ruling(passing()).conclusion(), Refuted);
    let mixed = in_turn(vec![passing(), objects(json!({})), agrees()]);
    assert_eq!(deep().audit(&mixed).rulings[0].conclusion(), Withheld);
    assert_eq!(
        Case::refund().ruling(passing()).conclusion(),
        Confirmed,
        "none was asked for"
    );
}

#[test]
fn a_counter_example_replaces_no_file_and_stays_in_the_tree() {
    let case = deep().with("t/test_a.py", "x", "x");
    for (path, target) in [
        ("t/test_a.py", "t/test_more_a.py"),
        ("../test_a.py", "pay.py"),
        ("/test_a.py", "pay.py"),
        (".git/hooks/test_a.py", "pay.py"),
        ("no_runner_takes.this", "pay.py"),
    ] {
        match case.ruling(with_test(path, "fails\npasses", true)) {
            Ruling::Blocked(_, evidence) => assert_eq!(evidence.pointer.target(), target),
            other => panic!("{path}: {other:?}"),
        }
    }
}
