//! Attestations, written by `claim-check` and read by `verify` and by an independent library.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use crate::support::{Project, Run, source, tool};

/// Makes an OpenSSH key and its `.pub` beside the repository, and gives the private key's path.
pub(crate) fn new_key(project: &Project, name: &str) -> String {
    let script = "
import sys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
key = Ed25519PrivateKey.generate()
open(sys.argv[1], 'wb').write(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
open(sys.argv[1] + '.pub', 'wb').write(key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH))
";
    let path = project.outside(name).to_str().unwrap().to_owned();
    Run::of(project.program(tool("python3")).args(["-c", script, &path])).exits(0);
    path
}

const INDEPENDENT_VERIFIER: &str = "
import base64, hashlib, json, sys
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey
line = open(sys.argv[2], 'rb').read()
fingerprint = base64.b64encode(hashlib.sha256(base64.b64decode(line.split()[1])).digest())
key = SSlibKey.from_crypto(load_ssh_public_key(line), keyid='SHA256:' + fingerprint.decode().rstrip('='))
envelope = Envelope.from_dict(json.load(open(sys.argv[1])))
envelope.verify([key], 1)
print(envelope.payload.decode())
";

/// A change that adds `refund`. The suite fails when the variable `BREAK` is set.
fn project() -> Project {
    let config = "tests:\n  suites: [{name: all, runner: command, command: 'test -z \"$BREAK\"'}]\n\
                  sandbox: {env: [BREAK]}\n";
    let project = Project::with(&[(".shipmoor.yaml", config)]);
    project.write("refund", "");
    project
}

fn attest(project: &Project, check: &str, flags: &[&str]) -> Run {
    let args = [
        "claim-check",
        "--json",
        "--intent",
        "Add refunds",
        "--check",
        check,
        "--vsa-out",
        "vsa.json",
    ];
    project.shipmoor(&[&args, flags].concat())
}

fn verify(project: &Project, flags: &[&str]) -> Run {
    project.shipmoor(&[&["verify", "vsa.json"], flags].concat())
}

#[test]
fn an_independent_library_verifies_the_envelope() {
    let project = project();
    let key = new_key(&project, "key");
    let report = attest(&project, "test -e refund", &["--sign-key", &key])
        .exits(0)
        .json();
    let args = [
        "-c",
        INDEPENDENT_VERIFIER,
        "vsa.json",
        &format!("{key}.pub"),
    ];
    let statement = Run::of(project.program(tool("python3")).args(args))
        .exits(0)
        .json();

    assert_eq!(
        statement["subject"][0]["digest"]["gitTree"],
        report["change"]["head_tree"]
    );
    assert_eq!(statement["predicate"]["verificationResult"], "PASSED");
    assert_eq!(
        statement["predicate"]["urn:shipmoor:claim-check:v1"]["report"],
        report
    );
}

#[test]
fn only_this_key_this_payload_a_pass_and_this_tree_verify() {
    let project = project();
    let key = new_key(&project, "key");
    let trusted = ["--key", &format!("{key}.pub")];
    attest(&project, "test -e refund", &["--sign-key", &key]).exits(0);
    verify(&project, &trusted).exits(0).prints("Add refunds");
    verify(
        &project,
        &["--key", &format!("{}.pub", new_key(&project, "other"))],
    )
    .exits(1)
    .prints("another key");
    verify(&project, &[]).exits(2);

    project.write("extra", "");
    verify(&project, &trusted)
        .exits(1)
        .prints("they differ in 1 file, first extra");
    project.remove("extra");

    let whole = project.read("vsa.json");
    let mut envelope: Value = serde_json::from_str(&whole).unwrap();
    let payload = STANDARD
        .decode(envelope["payload"].as_str().unwrap())
        .unwrap();
    envelope["payload"] = STANDARD
        .encode(
            String::from_utf8(payload)
                .unwrap()
                .replace("refunds", "charges"),
        )
        .into();
    project.write("vsa.json", envelope.to_string());
    verify(&project, &trusted).exits(1).prints("altered");
    project.write("vsa.json", &whole[..whole.len() / 2]);
    verify(&project, &trusted).exits(1).prints("damaged");

    attest(&project, "test -e nothing", &["--sign-key", &key]).exits(1);
    verify(&project, &trusted)
        .exits(1)
        .prints("did not pass (verdict: blocked)");
}

#[test]
fn it_still_holds_once_the_tree_is_committed_and_work_goes_on() {
    let project = project();
    attest(&project, "test -e refund", &[]).exits(0);
    project.git(&["add", "refund", "vsa.json"]);
    project.git(&["commit", "-qm", "Add refunds"]);
    project.write("refund", "more");
    verify(&project, &["--unsigned"]).exits(1);
    verify(&project, &["--unsigned", "--commit", "HEAD", "--replay"])
        .exits(0)
        .prints("not checked");

    project.git(&["clone", "-q", "--depth=1", "--no-local", ".", "shallow"]);
    verify(&project, &["--unsigned", "--commit", "HEAD", "shallow"]).exits(0);
}

#[test]
fn a_replay_runs_the_floor_again() {
    let project = project();
    attest(&project, "test -e refund && test -z \"$BREAK\"", &[]).exits(0);
    let broken = |flags: &[&str]| {
        Run::of(
            project
                .command(&["verify", "vsa.json", "--unsigned"])
                .args(flags)
                .env("BREAK", "1"),
        )
    };
    broken(&[]).exits(0);
    broken(&["--replay"])
        .exits(1)
        .prints("the replay came out differently");
    let other = project.write(project.outside("other.yaml"), "{}");
    verify(
        &project,
        &[
            "--unsigned",
            "--replay",
            "--config",
            other.to_str().unwrap(),
        ],
    )
    .exits(1)
    .prints("other settings");
}

#[test]
fn tests_cannot_read_the_key_wherever_it_is() {
    let project = project();
    let outside = new_key(&project, "key");
    let (text, inside) = (project.read(&outside), project.root().join("key"));
    for key in [&outside, inside.to_str().unwrap()] {
        project.write(key, &text);
        attest(
            &project,
            &format!("test -e refund && ! grep -s PRIVATE '{key}'"),
            &["--sign-key", key],
        )
        .exits(0);
        verify(&project, &["--key", key]).exits(0);
    }
    project.git(&["add", "key"]);
    attest(&project, "true", &["--sign-key", "key"])
        .exits(2)
        .warns("tracked by git");
    project.git(&["rm", "-qf", "key"]);
    attest(&project, "true", &["--sign-key", &outside])
        .exits(2)
        .warns("was once staged");
}

#[test]
fn the_key_is_hidden_even_in_a_folder_that_tests_are_shown() {
    let project = project();
    let (shown, config) = (project.outside("shown"), project.outside("shown.yaml"));
    project.write(shown.join("canary"), "");
    let suite = "tests: {suites: [{runner: command, command: 'true'}]}";
    project.write(
        &config,
        format!("{suite}\nsandbox: {{keep: ['{}']}}", shown.display()),
    );
    let key = new_key(&project, "shown/key");
    let check = format!(
        "test -e refund && cat '{}/canary' && ! grep -s PRIVATE '{key}'",
        shown.display()
    );
    attest(
        &project,
        &check,
        &["--sign-key", &key, "--config", config.to_str().unwrap()],
    )
    .exits(0);
}

#[test]
fn files_fetched_into_the_working_copy_are_no_part_of_it_and_trust_is_shown() {
    let project = project();
    let key = new_key(&project, "key");
    let accept = [
        "claim-check",
        "--intent",
        "Add refunds",
        "--accept",
        "all",
        "--accepted-by",
        "the owner",
    ];
    project
        .shipmoor(&[&accept[..], &["--vsa-out", "vsa.json", "--sign-key", &key]].concat())
        .exits(0);
    let compact = serde_json::from_str::<Value>(&project.read("vsa.json"))
        .unwrap()
        .to_string();
    project.write("fetched.json", compact);
    project.write("signer.pub", project.read(format!("{key}.pub")));
    project
        .shipmoor(&["verify", "fetched.json", "--key", "signer.pub"])
        .exits(0)
        .prints("on trust by the owner");
}

#[test]
fn a_key_is_checked_before_any_work_and_may_have_been_through_an_editor() {
    let project = project();
    let key = new_key(&project, "key");
    attest(&project, "true", &["--sign-key", &format!("{key}.pub")])
        .exits(2)
        .warns("not an OpenSSH private key");
    assert!(!project.root().join("vsa.json").exists());
    project.write(
        &key,
        format!(
            "\u{feff}\r\n{}",
            project.read(&key).trim_end().replace('\n', " \r\n")
        ),
    );
    attest(&project, "test -e refund", &["--sign-key", &key]).exits(0);
}

#[test]
fn no_secret_is_attested() {
    let project = project();
    let secret = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6");
    attest(
        &project,
        &format!("test -e refund # {secret}"),
        &["--intent-prompt", &format!("Use {secret}")],
    )
    .exits(0);
    let envelope: Value = serde_json::from_str(&project.read("vsa.json")).unwrap();
    let payload = String::from_utf8(
        STANDARD
            .decode(envelope["payload"].as_str().unwrap())
            .unwrap(),
    )
    .unwrap();
    assert!(
        payload.contains("Use ") && !payload.contains(&secret),
        "{payload}"
    );
}

#[test]
fn version_1_opens_and_replays() {
    let project = project();
    project.write(
        "vsa.json",
        project.read(source("claim/fixtures/attestation-v1.json")),
    );
    let key = source("claim/fixtures/attestation-v1.pub");
    verify(&project, &["--key", key.to_str().unwrap(), "--replay"]).exits(0);
}
