//! In a scan of whole files, casts to `any` that are everywhere count once.
//!
//! A project with so many has chosen its style, and a list of them would bury every other finding.
//! The scan of a change still reports each new one.

use shipmoor_core::masked;

use crate::rules::as_any;
use crate::scanner::{Found, Scanned};

const MOST_LISTED: usize = 5;

pub(crate) fn summarise(scanned: &mut [Scanned]) {
    let is_cast =
        |found: &Found| found.rule.name == as_any::RULE.name && found.suppressed_because.is_none();
    let casts = scanned.iter().flat_map(|file| &file.found);
    let count = casts.filter(|found| is_cast(found)).count();
    if count <= MOST_LISTED || scanned.len() == 1 {
        return;
    }
    let mut is_reported = false;
    for file in scanned {
        file.found.retain_mut(|found| {
            if !is_cast(found) {
                return true;
            }
            if is_reported {
                return false;
            }
            is_reported = true;
            found.finding.message = masked!(
                "This is the first of {} casts to `any`, each of which turns off type checking.",
                count
            );
            found.finding.recommendation =
                "Turn on your linter's `no-explicit-any`. Scan a file to list its own.".into();
            true
        });
    }
}
