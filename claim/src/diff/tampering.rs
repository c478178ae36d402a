//! Added lines that could decide results behind the runner's back. They may be honest, so they
//! never block, but no run beside them is evidence.

use shipmoor_core::lines;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_lang::edit;
use shipmoor_runner::{Role, Suite};

use super::sources::{ChangedFile, Revision, Sources};

#[derive(Clone, Debug)]
pub(crate) struct SuspectLine {
    pub(crate) path: String,
    pub(crate) number: usize,
    pub(crate) text: Masked,
    /// Continues a sentence that starts with the line's place.
    pub(crate) what_it_does: &'static str,
}

/// The first such line of each file.
pub(crate) fn find(suite: &Suite, sources: &Sources) -> Vec<SuspectLine> {
    let files = sources.changed.iter();
    files
        .filter_map(|file| first_in(file, suite, sources))
        .collect()
}

fn first_in(file: &ChangedFile, suite: &Suite, sources: &Sources) -> Option<SuspectLine> {
    let [old, new] = sources.texts(file);
    let outline = sources.outline(Revision::Head, &file.path);
    let is_inline_test = |line: &str| {
        let outline = outline.as_ref();
        outline.is_some_and(|it| !it.product_text().any(|text| text.contains(line)))
    };
    // A plugin for the runner, say, knew of the runner before the change.
    let did_before = |what| {
        let mut lines = old.lines();
        lines.any(|line| suite.tampering(&file.old_path, line) == Some(what))
    };
    let mut rigged_lines = Vec::new();
    if let Some(outline) = outline
        .as_ref()
        .filter(|_| suite.role(&file.path) == Role::Product)
    {
        let rigged = outline
            .items()
            .iter()
            .filter(|it| edit::equals_anything(outline, it));
        rigged_lines.extend(rigged.flat_map(|item| item.lines.clone()));
    }
    lines::added(&old, &new)
        .into_iter()
        .find_map(|(number, line)| {
            let what_it_does = match suite.tampering(&file.path, line) {
                Some(what) if what.contains("product code") && did_before(what) => return None,
                Some(what) => what,
                None if rigged_lines.contains(&number) => "makes a value equal to anything",
                None => return None,
            };
            (!is_inline_test(line)).then(|| SuspectLine {
                path: file.path.clone(),
                number,
                text: mask(&new).window(number - 1..number),
                what_it_does,
            })
        })
}
