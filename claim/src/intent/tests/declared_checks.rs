//! Checks that flags declare.

use super::*;

#[test]
fn a_test_is_declared_for_a_criterion_by_its_id() {
    let proving = |id: &str| {
        let request = Request {
            proofs: vec![(id.to_owned(), "t".to_owned())],
            ..Request::default()
        };
        let file =
            acceptance::draft("a", "criteria: [{id: c1, checks: [{test: u}]}]", false).unwrap();
        frozen(
            vec![
                file,
                Draft::written("ticket", "", "- Refund\n- Mail", Genre::Task),
            ],
            &request,
        )
    };
    assert_eq!(
        Vec::from_iter(proving("C2").unwrap().declared_tests()),
        ["u", "t"]
    );
    assert!(matches!(proving("c3"), Err(Error::NoSuchCriterion { .. })));
}

#[test]
fn declared_checks_need_exactly_one_criterion() {
    let request = Request {
        tests: vec!["t".into()],
        commands: vec!["c".into()],
        ..Request::default()
    };
    let of = |text, request| {
        frozen(
            vec![Draft::written("ticket", "", text, Genre::Task)],
            request,
        )
    };
    assert_eq!(
        of("Refund. Then mail.", &request).unwrap().criteria[0]
            .checks
            .len(),
        2
    );
    assert!(matches!(
        of("- a\n- b", &request),
        Err(Error::NotOneCriterion { count: 2, .. })
    ));
    let blank = Request {
        commands: vec![" ".into()],
        ..Request::default()
    };
    assert!(matches!(of("a", &blank), Err(Error::EmptyFlag("--check"))));
    let many: String = (0..201).map(|n| format!("- item {n}\n")).collect();
    assert!(matches!(
        of(&many, &Request::default()),
        Err(Error::TooManyCriteria(201))
    ));
}
