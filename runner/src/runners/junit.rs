//! Any command that writes JUnit XML. It cannot be told which tests to run, so it always runs whole.

use shipmoor_core::escape;
use shipmoor_core::files::Files;
use shipmoor_lang::ecosystem::Ecosystem;

use super::{Runner, command};
use crate::formats::junit::{self, Case};
use crate::session::{Session, Step};
use crate::{Ending, Role, Suite, Test};

pub(super) struct Junit;

const FILE: &str = "junit.xml";

impl Runner for Junit {
    fn name(&self) -> &'static str {
        "junit"
    }

    fn ecosystem(&self) -> Option<Ecosystem> {
        None
    }

    fn role(&self, suite: &Suite, path: &str) -> Role {
        command::Command.role(suite, path)
    }

    fn run(&self, session: &mut Session<'_>) {
        // Stars stay outside the quotes, for the shell to expand.
        let report = session
            .suite
            .config
            .report
            .as_deref()
            .unwrap_or_default()
            .split('*');
        let reports = report
            .map(|part| {
                if part.is_empty() {
                    "".into()
                } else {
                    escape::shell(part)
                }
            })
            .collect::<Vec<_>>()
            .join("*");
        // A report that was committed, or left by an earlier build, is no record of this run.
        let remove = format!("rm -f -- {reports}");
        if session.exec(Step::Build, &remove, &[], None).is_none() {
            return;
        }
        let Some(exit) = session.exec(Step::Test, &session.suite.command_or(""), &[], None) else {
            return;
        };
        let Some(gathered) =
            session.exec(Step::Build, &format!("cat -- {reports}"), &[], Some(FILE))
        else {
            return;
        };
        let Some(xml) = session.report(FILE).filter(|_| gathered.code == 0) else {
            return match exit.code {
                0 => session
                    .run
                    .end(Ending::CutShort("wrote no report".to_owned()), &exit.output),
                _ => session.run.add_broken("", &exit.output),
            };
        };
        let read = junit::read(xml, |case| {
            let test = test(session, &case);
            case.add_to(&mut session.run, test);
        });
        if let Err(reason) = read {
            session.run.end(
                Ending::CutShort(format!("wrote a report that cannot be read: {reason}")),
                &exit.output,
            );
        }
    }

    fn reproduce(&self, suite: &Suite, _: &Files, _: Option<&Test>) -> String {
        suite.command_or("")
    }

    fn with_settings_of(&self, path: &str, host: &str, donor: &str) -> Option<String> {
        command::Command.with_settings_of(path, host, donor)
    }

    fn tampering(&self, path: &str, line: &str, is_product: bool) -> Option<&'static str> {
        command::Command.tampering(path, line, is_product)
    }
}

fn test(session: &Session<'_>, case: &Case) -> Test {
    let id = if case.class.is_empty() || case.name.starts_with(&case.class) {
        case.name.clone()
    } else {
        format!("{}.{}", case.class, case.name)
    };
    let function = case
        .name
        .split_once('[')
        .map_or(case.name.as_str(), |(function, _)| function)
        .trim_end_matches("()");
    let names = case
        .class
        .split('.')
        .chain([function])
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .collect();
    let file = Some(session.relative(&case.file))
        .filter(|file| session.tree.contains(file).unwrap_or(false));
    Test {
        file: file.unwrap_or_default(),
        id,
        names,
        source: None,
    }
}
