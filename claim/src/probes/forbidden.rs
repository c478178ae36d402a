//! Edits that the task rules out.

use shipmoor_lang::dependencies;
use shipmoor_lang::files::FileKind;
use shipmoor_runner::Role;

use super::test_matching::Finished;
use crate::diff::sources::Sources;
use crate::evidence::BaseTests;
use crate::intent::{Criterion, Intent, OffLimits, asides};

/// What the change edits, although `criterion` puts it off limits.
pub(super) fn edit(
    sources: &Sources,
    criterion: &Criterion,
    suites: &[Finished<'_>],
) -> Option<String> {
    let named = OffLimits::in_words(&criterion.text);
    let edited = named.iter().find_map(|it| edit_of(sources, it));
    // A test is also edited through its data and its helpers.
    edited.or_else(|| first_lost_test(suites).filter(|_| named.contains(&OffLimits::OldTests)))
}

/// The file, or the definition in it.
fn edit_of(sources: &Sources, off_limits: &OffLimits) -> Option<String> {
    sources.changed.iter().find_map(|file| {
        if off_limits.covers_file(&file.old_path) {
            return Some(file.old_path.clone());
        }
        let outlines = sources.outlines(file);
        let edit = outlines.edit();
        let mut pairs = edit.pairs().into_iter();
        pairs.find_map(|(was, is)| {
            let was = was.filter(|it| off_limits.covers(it))?;
            let [before, after] = [edit.old.zip(Some(was)), edit.new.zip(is)]
                .map(|side| side.map(|(it, item)| [it.header_tokens(item), it.body_tokens(item)]));
            (before != after).then(|| format!("`{}` in {}", was.name(), file.old_path))
        })
    })
}

fn first_lost_test(suites: &[Finished<'_>]) -> Option<String> {
    suites
        .iter()
        .find_map(|suite| match &suite.evidence.base_tests {
            BaseTests::Followed(lost) => Some(lost.first()?.test.id.clone()),
            BaseTests::Unknown(..) => None,
        })
}

/// A file of tests that the change deletes, or lets skip itself. If it could not be loaded on base,
/// no run shows that its tests are lost.
pub(super) fn dropped_test_file(sources: &Sources, suites: &[Finished<'_>]) -> Option<String> {
    let holds_tests = |path: &str| {
        suites
            .iter()
            .any(|it| it.check.suite.role(path) == Role::Module)
    };
    let mut files = sources.changed.iter().filter(|it| holds_tests(&it.path));
    let dropped = files.find(|file| {
        let mut added = sources.added_lines(file).into_iter();
        file.is_deleted
            || !file.is_new
                && added.any(|(_, line)| {
                    line.contains("importorskip") || line.contains("allow_module_level")
                })
    });
    dropped.map(|file| file.path.clone())
}

/// A manifest that asks for other packages, in a task that forbids new ones.
pub(super) fn dependencies(sources: &Sources, intent: &Intent) -> Option<String> {
    let mut criteria = intent.criteria.iter();
    criteria.find(|it| asides::forbids_new_dependencies(&it.text))?;
    let changed = sources.changed.iter();
    let mut manifests = changed.filter(|it| FileKind::of(&it.path) == Some(FileKind::Manifest));
    let edited = manifests.find(|file| {
        let [old, new] = sources.texts(file);
        dependencies::differ(&file.path, &old, &new)
    });
    edited.map(|file| file.path.clone())
}
