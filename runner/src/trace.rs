//! A channel to the code under test: one file that it can read, and one that it can append to.
//!
//! Both lie in the folder `$SHIPMOOR_TRACE`. Where `/tmp` is private, `/tmp/.shipmoor-trace` leads
//! there too, for a child process whose environment was cleared. Each line of `output` is
//! `FILE<tab>TEST<tab>TEXT`, where the first two name the running test and may be empty.
//!
//! Our recorders keep `FILE<tab>TEST` in `$SHIPMOOR_TEST`. Under a runner that has no recorder,
//! the writer asks the runner, the thread or the stack for the test's id or function.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use shipmoor_core::mask::mask_in_id;

use crate::Test;
use crate::session::Session;

const INPUT: &str = "input";
const OUTPUT: &str = "output";

/// Shell lines to put before each command of a traced run.
pub(crate) const LINK: &str = "ln -sfn \"$SHIPMOOR_TRACE\" /tmp/.shipmoor-trace 2>/dev/null\n";

/// What was written while one test ran. It is not masked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traced {
    /// Several where the name fits subtests or rows too. None for what ran outside any test, or in
    /// a thread or process that could not tell its test.
    pub tests: Vec<Test>,
    /// The `TEXT` of each line, once.
    pub lines: BTreeSet<String>,
}

pub(crate) fn open(session: &mut Session<'_>, input: &str) -> Option<()> {
    session.provide(INPUT, input)?;
    session.provide(OUTPUT, "").map(drop)
}

pub(crate) fn read(session: &mut Session<'_>) -> Vec<Traced> {
    let mut by_writer: BTreeMap<(String, String), BTreeSet<String>> = BTreeMap::new();
    for line in session.report_lines(OUTPUT) {
        if let [file, name, text] = line.splitn(3, '\t').collect::<Vec<_>>()[..] {
            let lines = by_writer.entry((session.relative(file), name.to_owned()));
            lines.or_default().insert(text.to_owned());
        }
    }
    let mut by_name: HashMap<String, Vec<&Test>> = HashMap::new();
    for test in session.run.records().iter().map(|record| &record.test) {
        for name in BTreeSet::from_iter(test.names.iter().chain([&test.id])) {
            let written = name.replace(['\t', '\r', '\n'], " ");
            by_name.entry(written).or_default().push(test);
        }
    }
    let traced = by_writer.into_iter().map(|((file, name), lines)| {
        let named = by_name
            .get(&name)
            .or_else(|| by_name.get(&mask_in_id(&name)));
        let named = named.into_iter().flatten().copied();
        let tests = named.filter(|test| file.is_empty() || test.file == file);
        Traced {
            tests: tests.cloned().collect(),
            lines,
        }
    });
    traced.collect()
}
