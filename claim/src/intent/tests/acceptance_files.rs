use super::*;

#[test]
fn version_1_of_the_acceptance_file_opens() {
    let draft = acceptance::draft(
        "a.yaml",
        include_str!("../../../fixtures/acceptance-v1.yaml"),
        true,
    )
    .unwrap();
    let beside = Draft::written(
        "ticket",
        "",
        "- Existing charges still work.\n- Mail them",
        Genre::Task,
    );
    let intent = frozen(vec![draft, beside], &Request::default()).unwrap();
    let [named, holds, optional, from_ticket] = &intent.criteria[..] else {
        panic!("{intent:?}")
    };
    assert_eq!(
        (named.id.as_str(), holds.id.as_str(), optional.required),
        ("refund", "c2", false)
    );
    assert_eq!(
        named.checks[2],
        Check::Symbol {
            name: "pdb".into(),
            path: Some("src/**".into()),
            absent: true
        }
    );
    assert_eq!(
        holds.checks,
        [Check::Test {
            id: "tests/test_charge.py".into(),
            expect: Expect::Holds
        }]
    );
    assert_eq!(from_ticket.text, "Mail them");
    assert_eq!(
        intent.retires,
        [Retire {
            glob: "*::test_no_refunds".into(),
            self_written: true
        }]
    );
}

#[test]
fn a_faulty_acceptance_file_says_what_is_wrong() {
    for (text, wanted) in [
        ("# nothing", "is empty"),
        ("schema_version: 2\ncriteria: []", "reads version 1"),
        ("criteria:\n  - text: a\n    check: []", "a.yaml:3"),
        ("criteria: [{text: ' '}]", "criterion 1: `text` is empty"),
        (
            "criteria: [{id: 1, text: a}, {id: 1, text: b}]",
            "criterion 2: an earlier criterion has the id `1`",
        ),
        ("criteria: [{id: all, text: a}]", "--accept"),
        (
            "criteria: [{text: a, checks: [{test: t, command: c}]}]",
            "exactly one",
        ),
        (
            "criteria: [{text: a, checks: [{test: t, absent: true}]}]",
            "only with `symbol`",
        ),
        (
            "criteria: [{text: a, checks: [{symbol: s, path: '['}]}]",
            "glob",
        ),
    ] {
        let error = acceptance::draft("a.yaml", text, false)
            .unwrap_err()
            .to_string();
        assert!(error.contains(wanted), "{text}: {error}");
    }
}

#[test]
fn fuzzed_acceptance_files_give_criteria_with_distinct_ids_and_a_text() {
    shipmoor_fuzz::run("acceptance", |input| {
        let draft = acceptance::draft("a.yaml", &String::from_utf8_lossy(input), false);
        draft
            .and_then(|draft| frozen(vec![draft], &Request::default()))
            .is_ok_and(|intent| {
                assert!(has_distinct_ids(&intent));
                assert!(
                    intent
                        .criteria
                        .iter()
                        .all(|criterion| !criterion.text.trim().is_empty())
                );
                true
            })
    });
}

#[test]
fn a_files_own_criteria_do_not_shift_the_ids_of_a_tickets() {
    let draft = |text| acceptance::draft("a.yaml", text, false).unwrap();
    let file = draft(
        "criteria: [{text: Log it}, {text: Charge, checks: [{test: u}]}, {id: c2, checks: [{test: t}]}]",
    );
    let ticket = draft("criteria: [{text: Charge}, {text: Refund}]");
    let intent = frozen(vec![file, ticket], &Request::default()).unwrap();
    let checked = intent.criteria.iter().rfind(|it| !it.checks.is_empty());
    assert_eq!(checked.unwrap().text, "Refund");
}
