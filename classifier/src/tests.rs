use std::fs;

use super::*;

#[test]
fn everyday_words_give_their_kind() {
    for (task, kind) in [
        (
            "The 30 is repeated all over jobs.py. Pull it into a constant.",
            TaskKind::Refactor,
        ),
        (
            "nothing covers the empty cart case, can you add a test?",
            TaskKind::Tests,
        ),
        ("Explain in the README how retries work", TaskKind::Docs),
    ] {
        assert_eq!(classify(task), Some(kind), "{task}");
    }
}

#[test]
fn a_request_for_behaviour_or_a_long_text_has_no_kind() {
    let long = "Pull the duplicated code into a helper. ".repeat(10);
    for task in [
        "",
        "Add refunds",
        "Remove duplicates from the search results",
        &long,
    ] {
        assert_eq!(classify(task), None, "{task}");
    }
}

#[test]
fn tasks_by_another_writer_are_seldom_misread() {
    const HELD_OUT: &str = "libraries.tsv";
    let mut paths = Vec::from_iter(fs::read_dir("tasks").unwrap().map(|it| it.unwrap().path()));
    paths.sort();
    let others = paths.iter().filter(|path| !path.ends_with(HELD_OUT));
    let others: String = others.map(|it| fs::read_to_string(it).unwrap()).collect();
    let table = training::fit(&others);

    let held_out = fs::read_to_string(format!("tasks/{HELD_OUT}")).unwrap();
    let share_with_a_kind = |label: &str| {
        let tasks = held_out.lines().filter_map(|it| it.strip_prefix(label));
        let kinds = Vec::from_iter(tasks.step_by(2).map(|task| model::classify(&table, task)));
        kinds.iter().flatten().count() as f32 / kinds.len() as f32
    };
    assert!(share_with_a_kind("behaviour") < 0.03);
    assert!(share_with_a_kind("refactor") > 0.5);
}
