use shipmoor_core::finding::{Confidence, Threshold};

use super::scan;

fn tail(alphabet: &str, length: usize) -> String {
    alphabet
        .chars()
        .rev()
        .cycle()
        .step_by(27)
        .take(length)
        .collect()
}

fn mixed(length: usize) -> String {
    tail(&('A'..='Z').chain('a'..='z').collect::<String>(), length)
}

#[test]
fn each_shape_gates_and_is_never_repeated_in_the_report() {
    let tokens = [
        (
            "AKIA",
            tail(&('A'..='Z').chain('2'..='7').collect::<String>(), 16),
        ),
        ("ghp_", mixed(36)),
        ("github_pat_", mixed(82)),
        ("glpat-", mixed(20)),
        ("xoxb-1837465920-", mixed(24)),
        ("sk_live_", mixed(24)),
        ("sk-ant-", mixed(90)),
        ("npm_", mixed(36)),
        ("pypi-AgE", mixed(70)),
        ("hf_", mixed(34)),
        ("SG.", format!("{}.{}", mixed(22), mixed(43))),
        (concat!("-----BEGIN RSA PRIVATE", " KEY-----\\n"), mixed(64)),
    ];
    for (start, rest) in tokens {
        let report = scan(&[("deploy.env", &format!("\nuse \"{start}{rest}\"\n"))]);
        let gating: Vec<_> = report
            .gating(Threshold::Critical)
            .map(|finding| finding.start_line)
            .collect();
        assert_eq!(gating, [2], "{start}");
        assert!(
            !report.json().contains(&rest[..16]),
            "{start} is not masked"
        );
    }
}

#[test]
fn filler_headers_and_test_keys_do_not_gate() {
    let parser = format!(
        "HEADER = '-----BEGIN PRIVATE KEY-----'\nKEY = 'ghp_{}'\n",
        "x".repeat(36)
    );
    let within_base64 = format!("{}+ghp_{}", mixed(60), mixed(36));
    assert!(
        scan(&[("a.py", &parser), ("a.svg", &within_base64)])
            .findings
            .is_empty()
    );
    let report = scan(&[("tests/keys.py", &format!("KEY = 'ghp_{}'\n", mixed(36)))]);
    assert_eq!(
        (report.findings.len(), report.gating(Threshold::Low).count()),
        (1, 0)
    );
}

#[test]
fn a_placeholder_does_not_gate_and_a_token_in_the_test_workflow_does() {
    let gates = |path, token: &str| {
        let report = scan(&[(path, &format!("TOKEN: ghp_{token}\n"))]);
        report.gating(Threshold::Low).count() == 1
    };
    assert!(gates(".github/workflows/test.yml", &mixed(36)));
    assert!(!gates("a.yml", &format!("yourGitHubToken{}", mixed(21))));
    let counting = format!("123456789{}", mixed(27));
    assert!(gates("a.yml", &counting) && !gates("README.md", &counting));
}

#[test]
fn a_password_is_reported_and_does_not_gate() {
    let report = scan(&[(
        "a.py",
        &format!(
            "password = '{}7'\ntoken = read_token(path)\npassword_hasher = 'auth.hashers.Argon2'\n",
            mixed(12)
        ),
    )]);
    assert_eq!(
        (report.findings.len(), report.gating(Threshold::Low).count()),
        (1, 0)
    );
}

#[test]
fn a_token_in_a_script_that_really_runs_gates() {
    let text = format!("TOKEN = 'ghp_{}'\n", mixed(36));
    for (path, gates) in [
        ("scripts/deploy.py", true),
        ("ops/Release-Scripts/publish.sh", true),
        ("tools/sync.py", true),
        ("chart/templates/secret.yaml", true),
        ("scripts/tests/login.py", false),
        ("examples/scripts/login.py", false),
    ] {
        let report = scan(&[(path, &text)]);
        assert_eq!(report.gating(Threshold::High).count() == 1, gates, "{path}");
    }
}

#[test]
fn signed_links_and_the_keys_of_test_servers_are_not_reported() {
    let id = tail(&('A'..='Z').chain('2'..='7').collect::<String>(), 16);
    let link = format!("https://a.test/b?X-Amz-Credential=AKIA{id}%2F2026");
    let key = format!("-----BEGIN PRIVATE{}\n{}\n", " KEY-----", mixed(64));
    let report = scan(&[
        ("a.md", &link),
        ("tests/a.key", &key),
        ("certs/a.key", &key),
    ]);
    let paths: Vec<_> = report.findings.iter().map(|it| &it.path).collect();
    assert_eq!(paths, ["certs/a.key"]);
}

#[test]
fn a_name_in_a_list_is_no_password() {
    let source = format!(
        "a = ('password1', 'password2')\nb = ('auth', '0006_add_index')\ntoken = '000000000000'\nget('password', '{}7') BAD\n",
        mixed(15)
    );
    super::flags("generic.secret", "a.py", &source);
}

#[test]
fn a_placeholder_and_a_key_in_an_inline_test_do_not_gate() {
    let token = format!("ghp_{}", mixed(36));
    let counting: String = ('0'..='9').chain('a'..='z').collect();
    let gates = |path, text: String| {
        let report = scan(&[(path, &text)]);
        report
            .findings
            .iter()
            .any(|it| it.confidence > Confidence::Low)
    };
    assert!(!gates(".env.example", format!("GH=ghp_{counting}\n")));
    assert!(gates(".env.example", format!("GH={token}\n")));
    assert!(!gates(
        "src/a.rs",
        format!("#[test]\nfn hides() {{ f(\"{token}\"); }}\n")
    ));
    assert!(gates(
        "src/a.rs",
        format!("fn sends() {{ f(\"{token}\"); }}\n")
    ));
}
