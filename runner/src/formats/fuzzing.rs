//! A session in which nothing can run, for feeding damaged reports to the readers that need one.

use std::fs;
use std::process::Command;

use shipmoor_core::change;
use shipmoor_core::config::SandboxConfig;
use shipmoor_sandbox::{Launcher, Options, Sandbox, Tier};

use crate::session::{Exit, Session};
use crate::{RunOptions, RunResult, Selection, Status, Suite};

pub(crate) const SUCCESS: Option<Exit> = Some(Exit {
    code: 0,
    output: String::new(),
});

/// Fuzzes `read` with each input in the scratch file `report`. No reader may pass more tests than the input
/// does; `check` is for what else must hold of the run.
pub(crate) fn run(
    parser: &str,
    report: &str,
    read: impl Fn(&mut Session<'_>),
    check: impl Fn(&str, &RunResult),
) {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        Command::new("git")
            .args(["init", "-q"])
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    let change = change::Selection::Changed
        .resolve(Some(folder.path()), &[])
        .unwrap();
    let options = Options {
        tier: Some(Tier::None),
        clean: true,
    };
    let sandbox = Sandbox::open(
        &Launcher::current(),
        &change,
        &SandboxConfig::default(),
        options,
    )
    .unwrap();
    let workspace = sandbox.workspace(change.head_tree).unwrap();
    let (tree, everything) = (change.head(), Selection::everything());
    let suites = Suite::all(
        &[serde_json::from_str(r#"{"runner": "go"}"#).unwrap()],
        "",
        &tree,
    )
    .unwrap();

    shipmoor_fuzz::run(parser, |input| {
        fs::write(workspace.scratch().join(report), input).unwrap();
        let mut session = Session::new(
            &suites[0],
            &workspace,
            &tree,
            &everything,
            RunOptions::default(),
        );
        read(&mut session);
        let (run, text) = (session.finish(), String::from_utf8_lossy(input));
        assert!(run.with_status(Status::Passed).count() <= text.matches("\"pass").count());
        check(&text, &run);
        !run.records().is_empty()
    });
    fs::remove_dir_all(change.repo.cache_dir()).unwrap();
}
