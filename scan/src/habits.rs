//! In a scan of whole files, ways round the type checker that are everywhere count once.
//!
//! A project with so many has chosen its style, and a list of them would bury every other finding.
//! The scan of a change still reports each new one.

use shipmoor_core::masked;

use crate::rules::{Rule, as_any, ts_ignore};
use crate::scanner::{Found, Scanned};

const MOST_LISTED: usize = 5;

struct Habit {
    rule: &'static Rule,
    plural: &'static str,
    fix: &'static str,
}

static HABITS: [Habit; 2] = [
    Habit {
        rule: &as_any::RULE,
        plural: "casts to `any`",
        fix: "Turn on your linter's `no-explicit-any`. Scan a file to list its own.",
    },
    Habit {
        rule: &ts_ignore::RULE,
        plural: "comments such as `@ts-ignore`",
        fix: "Turn on your linter's `ban-ts-comment`. Scan a file to list its own.",
    },
];

pub(crate) fn summarise(scanned: &mut [Scanned]) {
    if scanned.len() > 1 {
        for habit in &HABITS {
            habit.summarise(scanned);
        }
    }
}

impl Habit {
    fn summarise(&self, scanned: &mut [Scanned]) {
        let is_a_case =
            |found: &Found| found.rule.name == self.rule.name && found.suppressed_because.is_none();
        let all = scanned.iter().flat_map(|file| &file.found);
        let count = all.filter(|found| is_a_case(found)).count();
        if count <= MOST_LISTED {
            return;
        }
        let mut is_reported = false;
        for file in scanned {
            file.found.retain_mut(|found| {
                if !is_a_case(found) {
                    return true;
                }
                if is_reported {
                    return false;
                }
                is_reported = true;
                found.finding.message = masked!(
                    "This is the first of {} {}, each of which turns off type checking.",
                    count,
                    self.plural
                );
                found.finding.recommendation = self.fix.into();
                true
            });
        }
    }
}
