//! Examples in documentation, which pytest and cargo can run as tests.

use std::collections::HashMap;
use std::ops::Range;

use super::{Edit, NAME, Outline};
use crate::syntax::Language;

/// The documentation of one item, or the place for it.
pub(crate) struct Doc {
    /// Empty for the file itself.
    pub(crate) owner: Vec<String>,
    pub(crate) pieces: Vec<Range<usize>>,
    /// Puts documentation there once the pieces are gone, with [`NAME`] where the text goes.
    pub(crate) slot: Edit,
}

/// Documentation with an example in it.
pub struct Example<'a> {
    /// The item that it documents; `None` for the file itself.
    pub owner: Option<&'a str>,
    pub text: String,
    /// The other version of the file has that item too.
    pub has_counterpart: bool,
}

impl Outline {
    /// The examples that `other` lacks, or has in another form.
    pub fn examples_unlike(&self, other: Option<&Self>) -> Vec<Example<'_>> {
        let mut examples = Vec::new();
        for (doc, theirs) in self.docs_beside(other) {
            let text = self.doc_text(doc);
            let code = self.code_in(&text);
            if !code.is_empty() && code != self.code_in(theirs.as_deref().unwrap_or_default()) {
                let owner = doc.owner.last().map(String::as_str);
                examples.push(Example {
                    owner,
                    text,
                    has_counterpart: theirs.is_some(),
                });
            }
        }
        examples
    }

    /// Gives each item that both files have the documentation of `donor`, where the examples differ.
    pub(super) fn examples_from(&self, donor: &Self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (doc, theirs) in self.docs_beside(Some(donor)) {
            let Some(mut theirs) = theirs else { continue };
            if self.code_in(&theirs) != self.code_in(&self.doc_text(doc)) {
                if theirs.is_empty() && self.language == Language::Python {
                    // The docstring may be the whole body.
                    theirs.push_str("''");
                }
                edits.push(Edit {
                    text: doc.slot.text.replace(NAME, &theirs),
                    ..doc.slot.clone()
                });
                edits.extend(doc.pieces.iter().map(|piece| Edit {
                    range: piece.clone(),
                    text: String::new(),
                }));
            }
        }
        edits
    }

    /// Each doc with the text of its namesake in `other`. Items that share a name pair up in order.
    fn docs_beside<'a>(
        &'a self,
        other: Option<&Self>,
    ) -> impl Iterator<Item = (&'a Doc, Option<String>)> {
        let mut theirs: HashMap<_, Vec<_>> = HashMap::new();
        for (other, doc) in other
            .into_iter()
            .flat_map(|other| other.docs.iter().rev().map(move |doc| (other, doc)))
        {
            theirs
                .entry(&doc.owner)
                .or_default()
                .push(other.doc_text(doc));
        }
        self.docs
            .iter()
            .map(move |doc| (doc, theirs.get_mut(&doc.owner).and_then(Vec::pop)))
    }

    fn doc_text(&self, doc: &Doc) -> String {
        let pieces = doc
            .pieces
            .iter()
            .map(|piece| self.text[piece.clone()].trim_end());
        pieces.collect::<Vec<_>>().join("\n")
    }

    /// The lines that run, so that an edit of the prose changes no test.
    fn code_in<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let mut is_inside = false;
        let runs = |line: &&str| {
            if self.language == Language::Python {
                is_inside = line.contains(">>>") || is_inside && !line.is_empty();
                return is_inside;
            }
            is_inside ^= line.contains("```");
            is_inside
        };
        text.lines().map(str::trim).filter(runs).collect()
    }
}
