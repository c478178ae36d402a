//! How text is split into criteria.

use super::*;

#[test]
fn a_list_is_split_however_it_is_written() {
    for text in [
        "- [ ] Refund it\n- [x] Mail them",
        "# Refunds\n\n1. Refund it\n2. Mail them\n",
        "Do this:\n1) Refund it\n2) Mail them",
        "Refunds\n• Refund it\n• Mail them",
        "Refunds\n\na. Refund it\nb. Mail them",
        "(a) Refund it\n(b) Mail them",
        "[ ] Refund it\n[X] Mail them",
        "Please:\n\n    - Refund it\n    - Mail them",
        "    - Refund it\n    - Mail them",
        "> - Refund it\n> - Mail them",
        "---\ntitle: Refunds\nlabels:\n  - bug\n---\n* Refund it\n\n* Mail\n  them",
        "## Acceptance criteria\nRefund it\nMail them",
        "ACCEPTANCE CRITERIA\n- Refund it\n- Mail them\nOut of scope:\n- Invoices",
        "h2. Requirements\n* Refund it\n* Mail them",
        "h2. Requirements\n# Refund it\n# Mail them",
        "h2. Requirements\n# Refund it\n## Mail them",
        "# Refunds\n\n**Out of scope**\nFaxes.\n\n**What to build**\n- Refund it\n- Mail them",
        "Out of scope:\nFaxes.\n\nWe need:\n- Refund it\n- Mail them",
        "Requirements:\n- Refund it\n\nExample:\n```\nrefund(1)\n```\n\n- Mail them",
        "## Requirements\n- Refund it\n- Mail them\n\nLet me know what you think.\n\nOwner: the billing team\n\nThe relevant code is in src/pay.py.",
        "## Requirements\n### Refund it\n### Mail them",
        "## Requirements\n<ul><li>Refund it</li><li>Mail them</li></ul>",
        "Requirements\n\n| What |\n|---|\n| Refund it |\n| Mail them |",
        "```markdown\n- Refund it\n- Mail them\n```",
        "Drop `<!--` marks:\n- Refund it\n- Mail them\n\n<!-- done -->",
        "**Is your feature request related to a problem? Please describe.**\n- It is slow\n\n\
         **Describe the solution you'd like**\n- Refund it\n- Mail them\n\n**Describe alternatives you've considered**\n- Fax",
        "## Current state\n- Slow\n## Proposal\n- Refund it\n- Mail them\n## Out of scope for v1\n- Fax",
        "REQ-1: Refund it\nREQ-2: Mail them",
        "# Refunds\n## Background\n- It is slow\n## Tasks\n- Refund it\n## Mail\n- Mail them",
        "**Requirements**\nAll of the following must hold.\n- Refund it\n- ~~Fax them~~\n- Mail them\n\nThanks!",
        "- [ ] Refund it <!-- soon -->\n<!--\n- [ ] Hidden\n-->\n```\n- [ ] Code\n```\n- [ ] Mail them\n- [ ]",
        "# Refunds\n\n| # | Acceptance criterion |\n|---|---|\n| 1 | Refund it |\n| 2 | Mail them |",
        "Acceptance Criteria:\n# Refund it\n# Mail them",
        "1. Look at how refunds work\n2. Refund it\n3. Mail them\n4. Commit your changes",
        "## Done when\n- Refund it\n- Code reviewed\n- Mail them\nThanks!",
        "- [x] I have searched the existing issues\n- [ ] Refund it\n- [ ] Mail them\n\nCloses #12",
    ] {
        let intent = ticket(text);
        assert_eq!(texts(&intent), ["Refund it", "Mail them"], "{text}");
        assert_eq!(intent.confidence, Confidence::High);
    }
}

#[test]
fn a_scenario_is_one_criterion() {
    let wanted = [
        "Given a card When it fails Then refund And log",
        "Given cash When it is short Then ask",
    ];
    for text in [
        "Given a card\nWhen it fails\nThen refund\nAnd log\n\nGiven cash\nWhen it is short\nThen ask",
        "Given a card\nWhen it fails\nThen refund\nAnd log\nGiven cash\nWhen it is\nshort\nThen ask",
        "- Given a card\n- When it fails\n- Then refund\n- And log\n- Given cash\n- When it is short\n- Then ask",
        "1. **Given** a card **When** it fails **Then** refund And log\n2. Given cash\n   When it is short\n   Then ask",
        "```gherkin\nGiven a card\nWhen it fails\nThen refund\nAnd log\n\nGiven cash\nWhen it is short\nThen ask\n```",
    ] {
        assert_eq!(texts(&ticket(text)), wanted, "{text}");
    }
    for text in [
        "Feature: Pay\n\n  Scenario: Card\n    Given a\n    Then b\n\n  Scenario: Cash\n    When c\n    Then d",
        "#### Scenario: Card\n- **Given** a\n- **Then**\n  - b\n#### Scenario: Cash\n- When\n  - c\n- Then d",
        "### Scenario: Card\n- Given a\n- Then b\n### Scenario 2: Cash\n- When c\n- Then d",
    ] {
        assert_eq!(
            texts(&ticket(text)),
            ["Card Given a Then b", "Cash When c Then d"],
            "{text}"
        );
    }
}

#[test]
fn a_spec_kit_document_gives_its_scenarios_and_requirements() {
    let intent = ticket(
        "# Feature Specification: Refunds\n\n**Status**: Draft\n\n## User Scenarios & Testing *(mandatory)*\n\n\
         ### User Story 1 - Refund (Priority: P1)\n\nA buyer gets money back.\n\n**Why this priority**: Money\n\n\
         **Acceptance Scenarios**:\n\n1. **Given** a, **When** b, **Then** c\n\n---\n\n### Edge Cases\n\n\
         - What happens when it should retry?\n\n## Requirements *(mandatory)*\n\n### Functional Requirements\n\n\
         - **FR-001**: System MUST refund\n- **FR-002**: Users MUST be told\n\n\
         ### Key Entities *(include if feature involves data)*\n\n- **Refund**: an amount\n",
    );
    assert_eq!(
        texts(&intent),
        [
            "Given a, When b, Then c",
            "System MUST refund",
            "Users MUST be told"
        ]
    );
    let ids: Vec<_> = intent
        .criteria
        .iter()
        .map(|criterion| &criterion.id)
        .collect();
    assert_eq!(ids, ["c1", "FR-001", "FR-002"]);
    assert_eq!(
        intent.notes,
        ["read as background, and not checked: 2 list items of ticket"]
    );
}

#[test]
fn a_kiro_document_gives_its_numbered_lines() {
    let intent = ticket(
        "# Requirements Document\n\n## Introduction\n\nRefunds.\n\n## Requirements\n\n### Requirement 1\n\n\
         **User Story:** As a buyer, I want refunds, so that I am paid.\n\n#### Acceptance Criteria\n\n\
         1. WHEN it fails THEN the system SHALL refund\n2. IF it is late THEN the system SHALL mail\n",
    );
    assert_eq!(
        texts(&intent),
        [
            "WHEN it fails THEN the system SHALL refund",
            "IF it is late THEN the system SHALL mail"
        ]
    );
}

#[test]
fn kiros_bug_fixes_and_task_lists_keep_their_numbers() {
    let bug = ticket(
        "### Current Behavior (Defect)\n1.1 WHEN it is 0 THEN it crashes\n\n### Expected Behavior (Correct)\n\
         2.1 WHEN it is 0 THEN it SHALL refuse\n2.2 IF it is late THEN it SHALL mail\n\n\
         ### Unchanged Behavior\n3.1 WHEN it is 1 THEN it SHALL CONTINUE TO refund",
    );
    let claims: Vec<_> = bug
        .criteria
        .iter()
        .map(|c| (c.id.as_str(), c.claims_new_behaviour))
        .collect();
    assert_eq!(claims, [("2.1", true), ("2.2", true), ("3.1", false)]);
    let tasks = ticket(
        "- [-] 1. Refund it\n  - _Requirements: 1.1, 2_\n- [ ]* 1.1 Log\n- [ ] #2 Mail them",
    );
    let named: Vec<_> = tasks
        .criteria
        .iter()
        .map(|c| (c.id.as_str(), c.text.as_str(), c.required))
        .collect();
    assert_eq!(
        named,
        [
            ("1", "Refund it", true),
            ("1.1", "Log (optional)", false),
            ("2", "Mail them", true)
        ]
    );
}

#[test]
fn a_bug_reports_steps_and_fields_ask_for_nothing() {
    for form in [
        "**To Reproduce**\nSteps to reproduce the behavior:\n1. Open it\n2. Click\n\n\
         **Desktop (please complete the following information):**\n - Screen: small\n - Colour: red",
        "### Initial checks\n- [x] This is no security issue\n### How can we reproduce it?\n1. Open it\n2. Click\n\
         ### System info\n- python: 3\n- gpu: none\n### Are you willing to submit a PR?\n- [ ] Yes",
        "Steps:\n1. Open it\n2. Click\n\nExpected: a message\nActual: a crash",
        "* **Version**: v1.2\n* **Platform**: Linux\n* **Area**:\n* `src/pay.py`\n* `src/mail.py`",
    ] {
        let text = format!("Zero crashes it.\n\n{form}");
        let intent = ticket(&text);
        assert!(
            matches!(texts(&intent)[..], [only] if only.starts_with("Zero crashes it.")),
            "{intent:?}"
        );
        let wanted = ticket(&format!(
            "{text}\n\n### Expected behavior\n- Refund it\n- Mail them"
        ));
        assert_eq!(texts(&wanted), ["Refund it", "Mail them"], "{form}");
    }
    assert_eq!(
        ticket("Steps:\n1. Refund it\n2. Mail them").criteria.len(),
        2
    );
}

#[test]
fn nested_items_lose_nothing() {
    assert_eq!(
        texts(&ticket("- Reject:\n  - empty\n  - long\n- Log")),
        ["Reject: empty", "Reject: long", "Log"]
    );
    assert_eq!(
        texts(&ticket("It SHALL:\n- pay\n- log")),
        ["It SHALL: pay", "It SHALL: log"]
    );
    assert_eq!(
        texts(&ticket("- [ ] Pay\n  - [ ] Card\n  - [ ] Cash")),
        ["Pay", "Card", "Cash"]
    );
    assert_eq!(
        texts(&ticket("1. Pay\n   - see pay.py\n   - it must log")),
        ["Pay; see pay.py", "it must log"]
    );
}

#[test]
fn a_requirement_may_look_like_a_trailer() {
    assert_eq!(
        ticket("- Order-by: takes two columns\n- Request-id: is echoed")
            .criteria
            .len(),
        2
    );
}

#[test]
fn deep_nesting_does_not_exhaust_the_stack() {
    assert_eq!(
        ticket(&format!("Refund\n\n    {}a", "-     ".repeat(20_000)))
            .criteria
            .len(),
        1
    );
}

#[test]
fn a_demand_beside_a_list_counts() {
    assert_eq!(
        texts(&ticket("- Refund it\n\nThis is urgent. It must log.")),
        ["Refund it", "It must log."]
    );
    let text = "## Acceptance\n- Refund it\n## API\n- Uses REST\n- It should log\n## Notes\n- [ ] Mail them";
    assert_eq!(
        texts(&ticket(text)),
        ["Refund it", "It should log", "Mail them"]
    );
}

#[test]
fn what_stands_beside_the_listed_criteria_is_not_lost() {
    for (more, wanted) in [
        ("Paid orders are left out.", "Paid orders are left out."),
        ("Use the status code 410.", "Use the status code 410."),
        ("### Logs\n- It must be logged", "It must be logged"),
        (
            "## Expected\n| If | Then |\n|---|---|\n| empty | should fail |",
            "empty - should fail",
        ),
    ] {
        let text = format!("## Acceptance criteria\n- Refund it\n\n{more}");
        assert_eq!(texts(&ticket(&text)), ["Refund it", wanted]);
    }
}

#[test]
fn a_table_is_a_part_of_the_prose() {
    let intent = ticket("Charge by zone.\n\n| Zone | Fee |\n|---|---|\n| EU | 5 |");
    assert_eq!(texts(&intent), ["Charge by zone.\n\nEU - 5"]);
}

#[test]
fn one_formal_sentence_does_not_stand_for_the_prose_around_it() {
    let text = "Add refunds for failed payments.\n\nThe log MUST stay quiet.";
    assert_eq!(texts(&ticket(text)), [text]);
}

#[test]
fn prose_is_one_criterion_led_by_its_title() {
    let intent = ticket(
        "# Fix `__init__`\n\n__init__ drops Vec<T> and 2*3*4.\n\n```\ntrace\n```\n## Environment\n",
    );
    assert_eq!(
        texts(&intent),
        ["Fix `__init__`\n\n__init__ drops Vec<T> and 2*3*4."]
    );
    assert_eq!(intent.confidence, Confidence::Medium);
}

#[test]
fn a_pull_request_lists_criteria_only_under_a_heading_that_says_so() {
    let paperwork = "## Checklist\n- [x] Tests added\n- [ ] Docs MUST be updated\n\nFixes #3\nSigned-off-by: A <a@b>";
    let intent = pull_request(&format!(
        "## Summary\nMoney goes back.\n- new module\n{paperwork}"
    ));
    assert_eq!(
        texts(&intent),
        ["Add refunds\n\nMoney goes back.\n\n- new module"]
    );
    assert_eq!(pull_request(paperwork).confidence, Confidence::Low);
    let intent = pull_request(&format!(
        "# Acceptance criteria\n- [x] Refund it\n## Mail\n- [ ] Mail them\n{paperwork}"
    ));
    assert_eq!(texts(&intent), ["Refund it", "Mail them"]);
    assert_eq!(
        texts(&pull_request(
            "**The PR fulfills these requirements:**\n- [x] It targets dev"
        )),
        ["Add refunds"]
    );
    assert_eq!(
        texts(&pull_request("## Requirements\nN/A")),
        ["Add refunds"]
    );
    assert_eq!(
        pull_request("## Changes to requirements.txt\n- pin x\n- pin y")
            .criteria
            .len(),
        1
    );
}

#[test]
fn the_digest_follows_the_content_and_not_the_editor() {
    let digest = |text: &str| ticket(text).digest;
    assert_eq!(
        digest("# T\n- a\n- b"),
        digest("\u{feff}\r\n# T \r\n- a\r\n- b\r\n\r\n")
    );
    assert_ne!(digest("# T\n- a\n- b"), digest("# T\n- a\n- c"));
}

#[test]
fn a_pasted_ticket_gives_the_criteria_of_a_clean_one() {
    let clean =
        "# Discounts\n\n## Acceptance criteria\n- Large orders get one\n- `total` is exact\n";
    let criteria = |text: &str| ticket(text).criteria;
    let indented: String = clean.lines().map(|line| format!("    {line}\n")).collect();
    let mut pasted = vec![
        indented.trim_start().to_owned(),
        indented.replace("    ", "\t"),
        indented,
    ];
    pasted.extend(
        ["\u{f0b7}\t", "-", "*", "o\t", "➢ ", "1."].map(|bullet| clean.replace("- ", bullet)),
    );
    for text in pasted {
        assert_eq!(criteria(&text), criteria(clean), "{text}");
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn any_markup_gives_distinct_ids_and_no_panic(
        text in r"(\n|\n\n|    |- |1\. |\[ \] |# |> |\||---|```|~~|\*|_|<b>|<!--|é|a|:|FR-1 |Given |Then ){0,40}"
    ) {
        let intent = ticket(&text);
        proptest::prop_assert!(has_distinct_ids(&intent));
    }
}

#[test]
fn fuzzed_tickets_give_criteria_with_distinct_ids_however_lines_end() {
    shipmoor_fuzz::run("ticket", |input| {
        let text = String::from_utf8_lossy(input).replace('\r', "");
        let genre = if input.len() % 4 == 0 {
            Genre::Account
        } else {
            Genre::Task
        };
        let read = |text: &str| {
            frozen(
                vec![Draft::written("ticket", "", text, genre)],
                &Request::default(),
            )
            .ok()
        };
        let intent = read(&text);
        assert_eq!(intent, read(&text.replace('\n', "\r\n")));
        intent.is_some_and(|intent| {
            assert!(!intent.criteria.is_empty() && has_distinct_ids(&intent));
            intent.criteria.len() > 1
        })
    });
}
