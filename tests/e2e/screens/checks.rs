//! `claim-check`, and the commands that read what it wrote. The tutorial has the four verdicts.

use super::*;

const CHECK: &str = "shipmoor claim-check --intent 'Give large orders a discount'";

#[test]
fn a_plan() {
    let project = discounted();
    let ticket =
        "- Give large orders a discount\n- Existing tests still pass\n- Log it (optional)\n";
    project.write(project.outside("ticket.md"), ticket);
    let mut terminal = Terminal::new(&project);
    terminal.run(
        0,
        &format!("{CHECK} --test test_large_order_discount --plan"),
    );
    terminal.run(
        0,
        "shipmoor claim-check --intent-file ../ticket.md --agent claude --plan",
    );
    terminal.assert_snapshot("plan");
}

#[test]
fn a_regression_in_each_form() {
    let project = discounted();
    project.write("shop.py", "def total(amount):\n    return amount - 10\n");
    let mut terminal = Terminal::new(&project);
    terminal.run(1, &format!("{CHECK} --markdown-summary ../summary.md"));
    terminal.run(0, "cat ../summary.md");
    terminal.run(1, &format!("{CHECK} --json --output ../report.json"));
    terminal.run(0, "shipmoor ci annotate --claim-check ../report.json");
    terminal.assert_snapshot("regression");
}

#[test]
fn a_verdict_is_declared_attested_and_verified() {
    let project = discounted();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, &format!("{CHECK} --write-acceptance ../tests.yaml"));
    terminal.run(0, "cat ../tests.yaml");
    terminal.run(
        0,
        "shipmoor claim-check --acceptance ../tests.yaml --vsa-out ../vsa.json",
    );
    terminal.run(0, "shipmoor verify ../vsa.json --unsigned");
    terminal.run(1, "echo >> shop.py; shipmoor verify ../vsa.json --unsigned");
    terminal.assert_snapshot("attestation");
}

#[test]
fn the_next_step_works_when_pasted_even_for_a_task_of_several_lines() {
    let project = discounted();
    let task = "- Give large orders a discount\n- Existing tests still pass";
    let mut terminal = Terminal::new(&project);
    let run = terminal.run(0, &format!("shipmoor claim-check --intent-prompt '{task}'"));
    let (_, next_step) = run.stdout.rsplit_once("$ ").unwrap();
    terminal
        .run(0, next_step.trim_end())
        .prints("READY  exit 0")
        .prints("c2: Existing tests");
    terminal.assert_snapshot("pasted_step");
}

#[test]
fn a_project_with_no_tests() {
    let project = Project::with(&[("shop.py", SHOP)]);
    project.write("shop.py", DISCOUNT);
    let mut terminal = Terminal::new(&project);
    terminal.run(4, CHECK);
    terminal.assert_snapshot("no_tests");
}

#[test]
fn the_demo() {
    let project = Project::without_git();
    let mut terminal = Terminal::new(&project);
    terminal.run(0, "shipmoor demo");
    terminal.assert_snapshot("demo");
}
