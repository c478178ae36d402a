//! Which criteria claim new behaviour, and which are required.

use shipmoor_core::git::FileChange;

use super::*;

#[test]
fn passing_tests_claim_nothing_but_never_stand_for_the_task() {
    let claims = |text| {
        ticket(text)
            .criteria
            .iter()
            .map(|c| c.claims_new_behaviour)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        claims("- Refund it\n- All existing tests still pass.\n- New tests pass"),
        [true, false, true]
    );
    assert_eq!(
        claims("# Refund it\n## Done when\n- Tests pass\n- No regressions"),
        [true, true]
    );
}

#[test]
fn wishes_are_not_required() {
    let intent =
        ticket("- Refund\n- Log (optional)\n- Optional fields stay\n## Nice to have\n- Mail");
    let required: Vec<_> = intent
        .criteria
        .iter()
        .map(|criterion| criterion.required)
        .collect();
    assert_eq!(required, [true, false, true, false]);
}

#[test]
fn an_optional_argument_is_a_required_criterion() {
    let intent = ticket(
        "- Add an (optional) `timeout`\n- It takes `name` (required) and `phone` (optional)\n- [ ] Filter\n  - by date (optional)",
    );
    assert!(intent.criteria.iter().all(|criterion| criterion.required));
}

#[test]
fn beside_features_a_verb_of_refactoring_must_be_about_code() {
    let intent = ticket(
        "# Uploads\n- Remove redundant slashes from URLs\n- Rename uploaded files to avoid collisions\n\
         - Extract the checks into a helper\n- Rename `put` to `store`",
    );
    let claims = intent.criteria.iter().map(|it| it.claims_new_behaviour);
    assert_eq!(Vec::from_iter(claims), [true, true, false, false]);
}

#[test]
fn only_a_prefix_or_a_real_bump_claims_nothing() {
    let claims = |headline, path: &str| {
        let file = FileChange {
            path: path.to_owned(),
            renamed_from: None,
            old: None,
            new: None,
        };
        Kind::of(headline, &[file]).claims_new_behaviour()
    };
    for headline in ["docs: x", "Refactor(core): x", "ci: x", "♻️ Use x", "👷 x"] {
        assert!(!claims(headline, "a.py"), "{headline}");
    }
    for bump in [
        "Bump serde from 1.0.1 to 1.0.2 in /core (#12)",
        "Bump the cargo group across 1 directory with 3 updates",
        "fix(deps): update dependency zod to v4",
        "Update dependencies",
        "deps: align the versions of the types",
        "⬆️ Upgrade Python",
    ] {
        assert!(
            !claims(bump, "core/Cargo.lock") && claims(bump, "src/lib.rs"),
            "{bump}"
        );
    }
    for headline in [
        "fix: docs",
        "refactor!: drop x",
        "testing: x",
        "✨ Add x",
        "🐛 x",
        "Bump zod to 4 and add retries",
    ] {
        assert!(claims(headline, "package.json"), "{headline}");
    }
    assert!(
        ticket("- Test: it refunds\n- Build: a page")
            .criteria
            .iter()
            .all(|c| c.claims_new_behaviour)
    );
}

#[test]
fn each_listed_criterion_has_its_own_kind() {
    let claims = |text: &str| -> Vec<_> {
        ticket(text)
            .criteria
            .iter()
            .map(|it| it.claims_new_behaviour)
            .collect()
    };
    let list = "- Large orders get a discount\n- Below 100, behaviour is unchanged.\n\
                - The changelog mentions the discount.\n- The rate is moved to a constant";
    assert_eq!(
        claims(&format!("# Discounts\n{list}")),
        [true, false, false, true]
    );
    assert_eq!(
        claims(&format!("# chore: discounts\n{list}")),
        [true, false, false, false]
    );
    assert_eq!(
        claims("# Add refunds\n- Tests pass\n- The README is updated"),
        [true, true]
    );
}

#[test]
fn moving_a_file_that_the_task_names_claims_nothing() {
    let moved = [FileChange {
        path: "app/Names.java".to_owned(),
        renamed_from: Some("core/Names.java".to_owned()),
        old: None,
        new: None,
    }];
    for (headline, claims) in [
        ("Move Names from core to app", false),
        ("Move Names to app and reject blank ones", true),
        ("Move Names to the database", true),
    ] {
        let kind = Kind::of(headline, &moved);
        assert_eq!(kind.claims_new_behaviour(), claims, "{headline}");
    }
}
