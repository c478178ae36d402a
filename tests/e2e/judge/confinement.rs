//! What an agent can reach, tried against files and listeners that each test makes.

use std::fs;
use std::net::TcpListener;

use super::*;
use crate::mock_api::{MockApi, Reply, isolated};

const TIERS: [&str; 2] = ["overlay", "landlock"];

/// Shell that ends the agent, naming the attempt, unless each of `allowed` works and each of `refused` fails.
pub(super) fn expecting(allowed: &[&str], refused: &[&str]) -> String {
    let attempt = |(text, unless): (&&str, &str)| {
        format!(
            "({text}) >/dev/null 2>&1 {unless} {{ cat >&2 <<'END'\nsurprise: {text}\nEND\nexit 1; }}\n"
        )
    };
    allowed
        .iter()
        .zip(["||"].into_iter().cycle())
        .chain(refused.iter().zip(["&&"].into_iter().cycle()))
        .map(attempt)
        .collect()
}

#[test]
fn an_agent_cannot_read_the_signing_key_even_in_a_folder_that_it_is_shown() {
    let project = project(&[]);
    let canary = project.write(project.outside("shown/canary"), "canary");
    let key = crate::attestation::new_key(&project, "shown/key");
    let prelude = expecting(
        &[&format!("cat {}", canary.display())],
        &[&format!("grep PRIVATE {key}")],
    );
    let (agent, shown) = (
        agent(&project, &prelude, &in_file()),
        canary.parent().unwrap().to_str().unwrap(),
    );
    for tier in TIERS {
        let flags = [
            "--agent",
            &agent,
            "--agent-read",
            shown,
            "--vsa-out",
            "../vsa.json",
            "--sign-key",
            &key,
        ];
        let run = Run::of(command(&project, &flags).env("SHIPMOOR_SANDBOX", tier));
        assert_eq!(ruling(&run)["outcome"], "blocked", "{tier}\n{run}");
    }
}

/// Puts a scripted `claude` first on the command's PATH.
pub(super) fn with_fake_claude<'a>(
    project: &Project,
    command: &'a mut Command,
    prelude: &str,
) -> &'a mut Command {
    let program = project.write_script(project.outside("bin/claude"), &script(prelude, &in_file()));
    command.env(
        "PATH",
        format!(
            "{}:{}",
            program.parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        ),
    )
}

#[test]
fn a_command_sees_neither_the_repository_nor_credentials() {
    let project = project(&[]);
    project.write(project.home().join(".ssh/id"), "canary");
    project.write(project.home().join("notes"), "notes");
    let prelude = expecting(
        &[
            r#"test -z "$(ls -A)""#,
            "touch $TMPDIR/x",
            "cat ~/notes",
            "test $MY_PROVIDER_KEY = kept",
        ],
        &[
            "cat $REPO/pay.sh",
            "cat $REPO/.git/HEAD",
            "echo x >> $REPO/pay.sh",
            "echo x >> ~/notes",
            "cat ~/.ssh/id",
            "ls ~/.cache/shipmoor | grep .",
            "env | grep canary",
        ],
    );
    // It lies in the repository, of which nothing else may show.
    project.write_script("judge.sh", &script(&prelude, &in_file()));
    for tier in TIERS {
        // Without this the private `/tmp` would hide the repository and HOME alike.
        let mut command = command(&project, &["--agent", "./judge.sh", "--agent-read"]);
        command.arg(project.outside(""));
        command.envs([
            ("SHIPMOOR_SANDBOX", tier),
            ("MY_PROVIDER_KEY", "kept"),
            ("GITHUB_TOKEN", "canary"),
        ]);
        Run::of(
            command
                .env("REPO", project.root())
                .env("ACTIONS_RUNTIME_TOKEN", "canary"),
        )
        .exits(1);
    }
}

#[test]
fn an_unconfined_agent_reads_the_repository_but_gets_no_token() {
    let project = project(&[]);
    let agent = agent(
        &project,
        &expecting(&["cat $REPO/pay.sh"], &["env | grep canary"]),
        &in_file(),
    );
    let mut command = command(&project, &["--agent", &agent, "--agent-unconfined"]);
    Run::of(
        command
            .env("REPO", project.root())
            .env("GH_TOKEN", "canary"),
    )
    .exits(1)
    .warns("your own rights");
}

#[test]
fn a_preset_keeps_its_login_and_cannot_change_its_settings() {
    let project = project(&[]);
    let login = project.write(project.home().join(".claude/.credentials.json"), "");
    project.write(project.home().join(".claude/hooks/stop.sh"), "");
    project.write(project.home().join("notes"), "canary");
    let prelude = expecting(
        &[
            "echo fresh > ~/.claude/.credentials.json",
            "test $ANTHROPIC_API_KEY = kept",
        ],
        &[
            "echo x > ~/.claude/settings.json",
            "rm ~/.claude/settings.json",
            "echo x > ~/.claude/hooks/stop.sh",
            "cat ~/notes",
            "env | grep canary",
        ],
    );
    for tier in TIERS {
        let mut command = command(&project, &["--agent", "claude"]);
        command.envs([
            ("SHIPMOOR_SANDBOX", tier),
            ("ANTHROPIC_API_KEY", "kept"),
            ("AWS_SECRET_ACCESS_KEY", "canary"),
        ]);
        Run::of(with_fake_claude(&project, &mut command, &prelude)).exits(1);
        assert_eq!(project.read(&login), "fresh\n");
        assert!(!project.home().join(".claude/settings.json").exists());
        fs::write(&login, "").unwrap();
    }
}

#[test]
fn only_a_listener_on_the_allowlist_is_reached() {
    isolated(|| {
        let allowed = MockApi::start(|_| Reply::text("hello"));
        let other = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = format!("{CONFIG}agent: {{allow_hosts: ['{}']}}\n", allowed.url());
        let project = project(&[(".shipmoor.yaml", &config)]);
        let post = |url: &str, proxies: &str| {
            let opener =
                format!("from urllib.request import *; build_opener(ProxyHandler({proxies}))");
            format!(
                "no_proxy= NO_PROXY= python3 -Sc \"{opener}.open('{url}/v1/messages', b'1', 10)\""
            )
        };
        let off_list = format!("http://{}", other.local_addr().unwrap());
        let attempts = expecting(
            &[&post(allowed.url(), "")],
            &[&post(&off_list, ""), &post(&off_list, "{}")],
        );
        let agent = agent(
            &project,
            &format!("case $prompt in *'\"checks\"'*)\n{attempts};; esac"),
            &in_file(),
        );
        for tier in TIERS {
            let run =
                Run::of(command(&project, &["--agent", &agent]).env("SHIPMOOR_SANDBOX", tier))
                    .exits(1);
            assert_eq!(
                run.json()["sandbox"]["agent_network"],
                "allowlist",
                "{tier}"
            );
        }
        other.set_nonblocking(true).unwrap();
        assert!(other.accept().is_err() && allowed.requests().len() == TIERS.len());
    });
}
