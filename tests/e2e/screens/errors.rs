//! What is said of a wrong flag, path or file. None of these runs a test.

use super::*;

#[test]
fn outside_a_repository() {
    let project = Project::without_git();
    let mut terminal = Terminal::new(&project);
    terminal.run(2, "shipmoor claim-check");
    terminal.run(2, "shipmoor harness status");
    terminal.run(2, "git init -q; shipmoor claim-check");
    terminal.assert_snapshot("no_repository");
}

#[test]
fn a_wrong_flag_or_path() {
    let project = discounted();
    let mut terminal = Terminal::new(&project);
    for line in [
        "shipmoor claimcheck",
        "shipmoor claim-check --changed",
        "shipmoor claim-check --intent ' '",
        "shipmoor claim-check --intent-file ticket.md",
        "shipmoor claim-check --commit nowhere",
        "shipmoor claim-check --diff main",
        "shipmoor claim-check --intent Discount --depth deep",
        "shipmoor claim-check --intent Discount --suite web",
        "shipmoor claim-check --intent Discount --prove test_discount",
        "shipmoor claim-check --intent Discount --prove c2=test_discount",
        "shipmoor claim-check --intent Discount --accept c9 --accepted-by me",
        "shipmoor claim-check --intent-prompt $'- Add a tax\\n- Add a fee' --test test_discount",
        "shipmoor claim-check --intent Discount --agent codex",
        "shipmoor claim-check --intent Discount --html a.html --html-review shop.py",
        "shipmoor claim-check --intent Discount --evidence shop.py",
        "shipmoor review",
        "shipmoor review --agent no-such-agent",
        "SHIPMOOR_OFFLINE=1 shipmoor review --agent claude",
        "shipmoor scan nowhere",
        "shipmoor scan --agent claude",
        "shipmoor verify vsa.json --unsigned",
    ] {
        terminal.run(2, line);
    }
    terminal.assert_snapshot("wrong_flags");
}

#[test]
fn a_wrong_file() {
    let project = discounted();
    project.write("typo.yaml", "schema_version: 1\ntest: {}\n");
    project.write(
        "unit.yaml",
        "tests:\n  suites:\n    - {runner: pytest, timeout: 5m}\n",
    );
    project.write(
        "tests.yaml",
        "criteria:\n  - text: Discount\n    checks: [{}]\n",
    );
    project.write(".claude/settings.json", "{\n  // mine\n}\n");
    let mut terminal = Terminal::new(&project);
    terminal.run(
        2,
        "shipmoor claim-check --intent Discount --config typo.yaml",
    );
    terminal.run(
        2,
        "shipmoor claim-check --intent Discount --config unit.yaml",
    );
    terminal.run(2, "shipmoor claim-check --acceptance tests.yaml");
    terminal.run(2, "shipmoor harness install claude");
    terminal.assert_snapshot("wrong_files");
}
