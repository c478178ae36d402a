//! What `sandbox.env` passes to tests does not come back out.

use std::fs;

use super::{Setting, files_in};
use crate::support::Run;

const TEST: &str = r#"import os, pytest

@pytest.mark.parametrize("password", [os.environ["DB_PASSWORD"]])
def test_login(password):
    open("login.log", "w").write(password)

def test_refused():
    assert os.environ["DB_PASSWORD"] * 20 == "accepted"
"#;

#[test]
fn a_password_reaches_neither_the_report_nor_the_cache() {
    let config = "sandbox: {env: [DB_*]}\ntests: {suites: [{name: all, runner: pytest}]}\n";
    let at = Setting::new(&[(".shipmoor.yaml", config)], "bind", false);
    at.write("test_login.py", TEST);
    let password = format!("orchid-lamp-{}", fastrand::u32(1000..));
    let mut check = at.shipmoor(&["claim-check", "--changed", "--json", "--sandbox", "bind"]);
    check.args(["--intent", "Log in", "--test", "test_login.py"]);
    let run = Run::of(check.env("DB_PASSWORD", &password))
        .exits(1)
        .prints("[masked]");

    assert!(!run.to_string().contains("orchid-lamp"), "{run}");
    for path in files_in(&at.cache()) {
        let bytes = fs::read(&path).unwrap_or_default();
        assert!(
            !String::from_utf8_lossy(&bytes).contains("orchid-lamp"),
            "{path:?}"
        );
    }
}
