//! `shipmoor skills`, and the commands that the skills give.

use shipmoor_core::escape::shell;

use super::*;
use crate::support::{SHIPMOOR, source};

const SCAN_SKILL: &str = ".claude/skills/shipmoor-review/SKILL.md";

#[test]
fn skills_come_and_go_and_an_edited_one_stays() {
    let project = shop("feedback");
    project.write(".aider.conf.yml", "read: NOTES.md\n");
    project.commit("Set up Aider");
    project
        .shipmoor(&["skills", "install", "all"])
        .exits(0)
        .prints(".agents/skills/shipmoor-claim-check");
    assert!(
        project
            .read(".aider.conf.yml")
            .contains(".shipmoor/skills/shipmoor-review/SKILL.md")
    );
    let state = || {
        project.shipmoor(&["skills", "list", "--json"]).json()["skills"][0]["agents"]["claude"]
            .clone()
    };

    project.write(SCAN_SKILL, project.read(SCAN_SKILL).replace('\n', "\r\n"));
    assert_eq!(state(), "installed");
    let edited = project.read(SCAN_SKILL) + "Also run the linter.\n";
    project.write(SCAN_SKILL, &edited);
    for action in ["install", "uninstall"] {
        project
            .shipmoor(&["skills", action, "all"])
            .exits(0)
            .warns("was edited");
        assert_eq!(project.read(SCAN_SKILL), edited);
    }
    project
        .shipmoor(&["skills", "uninstall", "claude", "--force"])
        .exits(0);
    assert_eq!(
        (state(), project.git(&["status", "--porcelain"])),
        (json!("absent"), String::new())
    );
}

#[test]
fn every_command_in_a_skill_works() {
    let project = shop("feedback");
    project.shipmoor(&["skills", "install", "claude"]).exits(0);
    project.commit("Teach the agent");
    project.write(
        "price.py",
        format!("{PRICE}\n\ndef tax(price):\n    return price // 5\n"),
    );
    project.write(
        "test_price.py",
        format!("{TEST}\n    def test_tax(self):\n        self.assertEqual(price.tax(10), 2)\n"),
    );
    let (log, test) = (
        project.write(project.outside("log/requests"), ""),
        "test_price.Total.test_tax",
    );
    let reviewer = source("tests/e2e/review/scripted_agent.py");
    let reviewer = shell(&shell(reviewer.to_str().unwrap())).into_owned();
    let reviewer = format!(
        "{reviewer} --agent-write {}",
        log.parent().unwrap().display()
    );
    let run = |command: &str| {
        let command = command
            .replace("AGENT", &reviewer)
            .replace("TASK", "'Add `tax`'")
            .replace("TEST_ID", test);
        let mut sh = project.program("sh");
        sh.args(["-c", &command.replacen("shipmoor", &shell(SHIPMOOR), 1)])
            .env("AGENT_LOG", &log);
        Run::of(sh.env("AGENT_PLAN", "{}")).exits(0).stdout
    };
    let skill = |name| project.read(format!(".claude/skills/shipmoor-{name}/SKILL.md"));
    let blocks = |name, kind: &str| -> Vec<String> {
        skill(name)
            .split("```")
            .filter_map(|block| Some(block.strip_prefix(kind)?.trim().to_owned()))
            .collect()
    };
    let printed = |name| {
        blocks(name, "sh\n")
            .iter()
            .map(|command| run(command))
            .collect::<String>()
    };

    assert!(printed("review").contains("shipmoor.scan.v1"));
    assert!(
        printed("code-review").contains("PASSED")
            && project.read(".shipmoor/review.json").contains("checked")
    );
    assert!(printed("claim-check").contains(r#""verdict": "ready""#));
    project.write(
        ".shipmoor/acceptance.yaml",
        blocks("claim-check", "yaml\n")[0].replace("TEST_ID", test),
    );
    assert!(run("shipmoor claim-check --changed --floor-only --json").contains("ready_with_gaps"));
}
