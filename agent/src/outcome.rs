//! Reads how an agent's process ended as an answer, or as a cause that a person can act on.

use std::time::Duration;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_sandbox::{ConfinedOutcome, End};

use crate::{Answer, Failure, preset};

const CAUSE_BYTES: usize = 300;

/// How the presets' CLIs say that they have no valid login, in lower case.
const LOGIN_PHRASES: &[&str] = &[
    "not logged in",
    "run /login",
    "invalid api key",
    "failed to authenticate",
    "authentication_error",
    "authentication required",
    "401 unauthorized",
];

/// How providers and their clients say that a later call may succeed, in lower case.
const RATE_LIMIT_PHRASES: &[&str] = &[
    "rate limit",
    "rate_limit",
    "too many requests",
    "overloaded",
    "throttl",
];
const RATE_LIMIT_STATUSES: &[&str] = &["429", "503", "529"];

/// `refused` are the hosts that the proxy kept the agent from, which may be why it failed.
pub(crate) fn read(
    ended: ConfinedOutcome,
    is_preset: bool,
    timeout: Duration,
    refused: &[String],
) -> Result<Answer, Failure> {
    let ConfinedOutcome {
        end,
        stdout,
        stderr,
        ..
    } = ended;
    let stdout = String::from_utf8(stdout).map_err(|_| Failure::NotText);
    let read = |text: String| {
        if is_preset {
            preset::read_output(&text)
        } else {
            Ok(Answer::new(text))
        }
    };
    let (what, cause) = match (end, stdout.map(read)) {
        (End::TimedOut, _) => return Err(Failure::TimedOut(timeout.as_secs())),
        (End::TooMuchOutput, _) => return Err(Failure::OutputTooLarge),
        (End::Cancelled, _) => return Err(Failure::Cancelled),
        (End::ToolMissing(program), _) => return Err(Failure::Missing(mask(&program))),
        (End::SetupFailed(reason), _) => return Err(Failure::NotStarted(mask(&reason))),
        (_, Ok(Err(reported))) => ("reported an error".into(), error_summary(&reported)),
        (End::Exited(0), Ok(Ok(answer))) => return Ok(answer),
        (End::Exited(0), Err(failure)) => return Err(failure),
        (end, _) => (mask(&end.to_string()), error_summary(&stderr)),
    };
    let lower_case = cause.to_lowercase();
    if is_preset
        && LOGIN_PHRASES
            .iter()
            .any(|phrase| lower_case.contains(phrase))
    {
        return Err(Failure::NotLoggedIn(cause));
    }
    let mut words = lower_case.split([' ', ':', ',', '(', ')']);
    if RATE_LIMIT_PHRASES
        .iter()
        .any(|phrase| lower_case.contains(phrase))
        || words.any(|word| RATE_LIMIT_STATUSES.contains(&word))
    {
        return Err(Failure::RateLimited(cause));
    }
    let mut message = if cause.is_empty() {
        what
    } else {
        masked!("{}: {}", what, cause)
    };
    if !refused.is_empty() {
        message.push(masked!(
            " (it was refused {}; `agent.allow_hosts` allows a host)",
            mask(&refused.join(", "))
        ));
    }
    Err(Failure::Failed(message))
}

/// The line of `output` that best says what went wrong: of its last few, the last that names an
/// error.
fn error_summary(output: &str) -> Masked {
    let output = mask(output);
    let lines: Vec<_> = output
        .masked_lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(12)
        .collect();
    let line = lines
        .iter()
        .find(|line| line.to_lowercase().contains("error"))
        .or(lines.first());
    line.map(|line| line.part(str::trim).shortened(CAUSE_BYTES))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(end: End, stdout: &[u8], stderr: &str, refused: &[String]) -> Failure {
        let ended = ConfinedOutcome {
            end,
            stdout: stdout.into(),
            stderr: stderr.into(),
            network_enforced: true,
        };
        read(ended, true, Duration::from_secs(7), refused).unwrap_err()
    }

    #[test]
    fn each_ending_names_its_cause() {
        let login = br#"{"type":"result","is_error":true,"result":"Not logged in"}"#;
        let node = "TypeError: x is not a function\n    at main (a.js:1)\n\nNode.js v24\n";
        for (end, stdout, stderr, expected) in [
            (
                End::TimedOut,
                &b"{}"[..],
                "",
                "the agent timed out after 7 s; --agent-timeout allows more",
            ),
            (
                End::TooMuchOutput,
                b"",
                "",
                "the agent's answer passed the limit of 16 MiB",
            ),
            (
                End::Exited(0),
                b"\xff",
                "",
                "the agent's answer is not UTF-8",
            ),
            (
                End::Exited(1),
                login,
                "",
                "the agent is not logged in: Not logged in",
            ),
            (
                End::Exited(1),
                b"{}",
                node,
                "the agent exited with status 1: TypeError: x is not a function",
            ),
            (
                End::Exited(1),
                b"",
                "API Error: 429",
                "the agent is rate limited: API Error: 429",
            ),
            (
                End::Signalled(11),
                b"",
                "",
                "the agent was ended by signal 11",
            ),
        ] {
            assert_eq!(failure(end, stdout, stderr, &[]).to_string(), expected);
        }
    }

    #[test]
    fn a_cause_is_masked_and_names_a_refused_host() {
        let stderr = format!("bad key sk-ant-api03-{}", "aB3x".repeat(10));
        assert_eq!(
            failure(
                End::Exited(1),
                b"",
                &stderr,
                &["llm.invalid:443".to_owned()]
            )
            .to_string(),
            "the agent exited with status 1: bad key [masked] \
             (it was refused llm.invalid:443; `agent.allow_hosts` allows a host)"
        );
    }
}
