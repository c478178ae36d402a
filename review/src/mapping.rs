//! Turns comments into `shipmoor.scan.v1` findings.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use shipmoor_core::digest;
use shipmoor_core::finding::{self, CODE, Category, ChangeStatus, Finding, REVIEW_RULE};
use shipmoor_core::mask::{Masked, PLACEHOLDER};

use crate::diff::Diff;
use crate::placement::{Locator, Place, Position};
use crate::tools::Comment;

// Keys in a finding's evidence.
pub(crate) const POSITION: &str = "position";
pub(crate) const REPLACES_LINES: &str = "replaces_lines";
pub(crate) const CONTEXT: &str = "context_digest";
pub(crate) const REPRODUCE: &str = "reproduce";

/// Gathers the findings of one file.
pub(crate) struct Mapper<'a> {
    path: &'a str,
    language: &'static str,
    diff: &'a Diff,
    is_whole_file: bool,
    locator: Locator<'a>,
    /// Where each comment has been placed. Two parts of a file can draw the same one.
    places: HashMap<String, Vec<Place>>,
    placed: Vec<(Comment, Place)>,
}

impl<'a> Mapper<'a> {
    pub(crate) fn new(
        path: &'a str,
        language: &'static str,
        diff: &'a Diff,
        is_whole_file: bool,
    ) -> Self {
        let locator = Locator::new(diff);
        Self {
            path,
            language,
            diff,
            is_whole_file,
            locator,
            places: HashMap::new(),
            placed: Vec::new(),
        }
    }

    /// `shown` is the stretch of the file that the agent was asked about.
    pub(crate) fn add(&mut self, comment: &Comment, shown: &Range<usize>) {
        let place = self.locator.place(&comment.existing_code, shown);
        let earlier = self.places.entry(comment.identity()).or_default();
        if !earlier.contains(&place) {
            earlier.push(place.clone());
            self.placed.push((comment.clone(), place));
        }
    }

    /// An id comes from the code that a comment is on. A model words one fault anew on each run.
    pub(crate) fn findings(&self) -> Vec<Finding> {
        let mut placed: Vec<_> = self.placed.iter().collect();
        placed.sort_by_key(|(_, place)| place.lines.start);
        let mut occurrences = HashMap::new();
        let mut findings = Vec::new();
        for (comment, place) in placed {
            let code = match self.diff.lines.get(place.lines.start) {
                Some(line)
                    if !matches!(place.position, Position::Deleted | Position::Unresolved) =>
                {
                    line
                }
                _ => &comment.existing_code,
            };
            let code: String = code.split_whitespace().collect();
            let occurrence: &mut usize = occurrences.entry(code.clone()).or_default();
            findings.push(self.finding(comment, place, &code, *occurrence));
            *occurrence += 1;
        }
        findings
    }

    fn finding(&self, comment: &Comment, place: &Place, code: &str, occurrence: usize) -> Finding {
        let (id, fingerprint) = finding::identify(REVIEW_RULE, self.path, code, occurrence);
        let mut evidence = BTreeMap::from([
            (CODE.to_owned(), dedented(&comment.existing_code)),
            (POSITION.to_owned(), place.position.name().into()),
        ]);
        if !comment.suggestion_code.is_empty() {
            let replaces = if self.replaces_lines(comment, place) {
                "true"
            } else {
                "false"
            };
            evidence.insert(REPLACES_LINES.to_owned(), replaces.into());
            evidence.insert(CONTEXT.to_owned(), context_digest(self.diff, place));
        }
        if !comment.reproduce.is_empty() {
            evidence.insert(REPRODUCE.to_owned(), comment.reproduce.clone());
        }
        Finding {
            id,
            rule_id: REVIEW_RULE.to_owned(),
            category: Category::CodeReview,
            language: self.language.to_owned(),
            severity: comment.severity,
            confidence: comment.confidence,
            path: self.path.to_owned(),
            start_line: place.lines.start + 1,
            end_line: place.lines.end,
            message: comment.content.clone(),
            recommendation: comment.suggestion_code.clone(),
            evidence,
            change_status: match place.position {
                _ if self.is_whole_file => ChangeStatus::Unknown,
                Position::Unresolved => ChangeStatus::Unknown,
                Position::Deleted => ChangeStatus::Introduced,
                _ if self.diff.adds_to(&place.lines) => ChangeStatus::Introduced,
                _ => ChangeStatus::Existing,
            },
            fingerprint,
        }
    }

    /// Whether the suggestion can be applied unread. If the quote lost its indent, so may the
    /// suggestion have; and a masked secret must not be written into the file.
    fn replaces_lines(&self, comment: &Comment, place: &Place) -> bool {
        let lines = self.diff.lines.get(place.lines.clone()).unwrap_or_default();
        place.position == Position::Exact
            && !place.is_ambiguous
            && lines
                .iter()
                .map(|line| line.trim_end())
                .eq(comment.existing_code.lines().map(str::trim_end))
            && ![PLACEHOLDER, "\u{fffd}", "```"]
                .iter()
                .any(|mark| comment.suggestion_code.contains(mark))
    }
}

/// Stands for the lines of `place` and one on each side, as they are written. A secret counts as
/// masked, since a short one could be guessed from a digest.
pub(crate) fn context_digest(diff: &Diff, place: &Place) -> Masked {
    let lines = diff.lines.iter().take(place.lines.end + 1);
    let lines = lines.skip(place.lines.start.saturating_sub(1));
    Masked::identifier(&digest::of_fields(lines.map(|line| line.trim_end()))[..16])
}

/// The code without trailing spaces or the indent that all its lines share.
fn dedented(code: &Masked) -> Masked {
    let indent_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let indent = code
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(indent_of)
        .min()
        .unwrap_or(0);
    let lines = code
        .masked_lines()
        .map(|line| line.part(|line| line.get(indent..).unwrap_or("").trim_end()));
    Masked::join(lines, "\n")
}
