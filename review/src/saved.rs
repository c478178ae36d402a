//! Follows the findings of an earlier review into a file that has been edited since.

use shipmoor_core::finding::{CODE, Finding};

use crate::diff::Diff;
use crate::mapping::{CONTEXT, POSITION, REPLACES_LINES, context_digest};
use crate::placement::{Locator, Position};

/// Where the skills and the editors' own commands save a review, from the project's root.
pub const SAVED_REVIEW: &str = ".shipmoor/review.json";

/// A finding of an earlier review, in the file as it is now.
pub struct RelocatedFinding {
    /// At the lines where its code is now.
    pub finding: Finding,
    /// Whether its recommendation can be put in place of those lines.
    pub is_applicable: bool,
}

/// The findings whose quoted code is still in `text`. One that was never placed on its code stays
/// where it was.
pub fn relocate(findings: Vec<Finding>, text: &str) -> Vec<RelocatedFinding> {
    if findings.is_empty() {
        return Vec::new();
    }
    let unchanged = Diff::between(text, text);
    let locator = Locator::new(&unchanged);
    let on_its_code = [Position::Exact, Position::Partial];
    let follow = |finding: Finding| {
        let evidence = |key| finding.evidence.get(key).map_or("", |value| value.as_str());
        if !on_its_code
            .iter()
            .any(|position| position.name() == evidence(POSITION))
        {
            return Some(RelocatedFinding {
                finding,
                is_applicable: false,
            });
        }
        let place = locator.place(
            evidence(CODE),
            &(finding.start_line.saturating_sub(1)..finding.end_line),
        );
        // The same quote may now be other code, or have another indent.
        let is_applicable = evidence(REPLACES_LINES) == "true"
            && evidence(CONTEXT) == context_digest(&unchanged, &place).as_str();
        if !on_its_code.contains(&place.position) {
            return None;
        }
        let finding = Finding {
            start_line: place.lines.start + 1,
            end_line: place.lines.end,
            ..finding
        };
        Some(RelocatedFinding {
            finding,
            is_applicable,
        })
    };
    findings.into_iter().filter_map(follow).collect()
}
