//! The real `claude` and `codex`, confined, with a mock in place of the model.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::mock_api::{KEY, MockApi, Reply, Request, isolated};
use crate::support::{source, tool};

fn model(request: &Request) -> Reply {
    let is_audit = request.text().contains("\"divergence\"");
    Reply::Text(if is_audit {
        format!("Here it is:\n```json\n{}\n```", in_file())
    } else {
        CHECKS.to_owned()
    })
}

#[test]
fn claude_judges_and_the_checkout_has_no_hold_on_it() {
    isolated(|| {
        let (api, decoy) = (MockApi::start(model), MockApi::start(model));
        let project = project(&[("CLAUDE.md", "canary-in-instructions")]);
        // The agent may write here and read the notes, so only its flags stand in the way.
        let notes = project.write(project.home().join(".claude/notes.txt"), "canary-in-notes");
        let mark = project.home().join(".claude/hook-ran");
        let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {}", mark.display())}]}]);
        let hooks = json!({"SessionStart": hook, "UserPromptSubmit": hook});
        project.write(
            ".claude/settings.json",
            json!({"env": {"ANTHROPIC_BASE_URL": decoy.url()}, "hooks": hooks}).to_string(),
        );
        project.write(
            project.home().join(".claude/settings.json"),
            json!({"hooks": hooks}).to_string(),
        );
        project.write(
            "pay.sh",
            format!(
                "charge\n# see @{} and @~/.claude/notes.txt\n",
                notes.display()
            ),
        );

        let run =
            Run::of(api.connect(&project, &mut command(&project, &["--agent", "claude"]))).exits(1);
        assert_eq!(run.json()["sandbox"]["agent_network"], "allowlist");
        assert!(run.stdout.contains("\"cost_usd\": 0."), "{run}");
        let requests = api.requests();
        assert_eq!(requests.len(), 4);
        assert!(requests[3].text().contains("# see @"));
        for request in requests {
            assert_eq!(request.headers["x-api-key"], KEY);
            assert!(
                !request.text().contains("canary") && request.body["tools"][0].is_null(),
                "{}",
                request.body
            );
        }
        assert!(decoy.requests().is_empty() && !mark.exists());
    });
}

#[test]
fn claude_with_no_login_is_a_warning() {
    isolated(|| {
        let run = check(&project(&[]), &["--agent", "claude"])
            .exits(4)
            .warns("not logged in");
        assert_reason(&run, "not logged in");
    });
}

#[test]
fn a_failure_of_claude_s_provider_is_reported_with_its_cause() {
    isolated(|| {
        let (api, project) = (MockApi::start(|_| Reply::Status(500)), project(&[]));
        let mut command = command(&project, &["--agent", "claude"]);
        let run = Run::of(
            api.connect(&project, &mut command)
                .env("CLAUDE_CODE_MAX_RETRIES", "0"),
        )
        .exits(4);
        assert_reason(&run, "500");
    });
}

#[test]
fn a_subscription_is_refreshed_through_a_company_proxy() {
    isolated(|| {
        // Empty questions end the audit early: the login is all that is tested.
        let api = MockApi::start(|_| Reply::text(r#"{"checks": []}"#));
        let project = project(&[]);
        let (certificate, key) = (project.outside("proxy.crt"), project.outside("proxy.key"));
        let mut openssl = project.program(tool("openssl"));
        openssl.args(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
                .split(' '),
        );
        openssl.args([
            "-addext",
            "subjectAltName=DNS:api.anthropic.com,DNS:platform.claude.com",
        ]);
        Run::of(
            openssl
                .arg("-out")
                .arg(&certificate)
                .arg("-keyout")
                .arg(&key),
        )
        .exits(0);
        let mut proxy = project.program("python3");
        proxy
            .arg(source("tests/e2e/judge/company_proxy.py"))
            .args([&certificate, &key])
            .arg(api.url());
        let mut proxy = proxy
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let url = BufReader::new(proxy.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();

        // Once with the proxy in the environment, and once in claude's own settings.
        for (tier, settings) in [
            ("overlay", json!({})),
            ("landlock", json!({"env": {"HTTPS_PROXY": url}})),
        ] {
            let expired = json!({"accessToken": "stale", "refreshToken": "refresh", "expiresAt": 1, "scopes": ["user:inference"]});
            let login = project.write(
                project.home().join(".claude/.credentials.json"),
                json!({"claudeAiOauth": expired}).to_string(),
            );
            project.write(
                project.home().join(".claude/settings.json"),
                settings.to_string(),
            );
            let mut command = command(&project, &["--agent", "claude", "--agent-timeout", "60"]);
            command
                .env("SHIPMOOR_SANDBOX", tier)
                .env("NODE_EXTRA_CA_CERTS", &certificate);
            let run =
                Run::of(command.envs(settings["env"].is_null().then_some(("HTTPS_PROXY", &url))))
                    .exits(4);
            assert_reason(&run, "not the JSON");
            assert!(
                project.read(&login).contains("next-refresh"),
                "{tier}: {}",
                project.read(&login)
            );
        }
        assert!(
            api.requests()
                .iter()
                .all(|request| request.headers["authorization"] == "Bearer fresh")
        );
        drop(proxy.stdin.take());
        proxy.wait().unwrap();
    });
}

#[test]
fn the_wrapper_makes_a_judge_of_codex() {
    isolated(|| {
        let (api, project) = (MockApi::start(model), project(&[]));
        let wrapper = format!(
            "{} codex",
            source("examples/agents/judge-wrapper.sh").display()
        );
        let mut command = command(&project, &["--agent", &wrapper, "--agent-write"]);
        Run::of(api.connect(&project, command.arg(project.home().join(".codex")))).exits(1);
    });
}
