//! What the change's files are, what its documentation adds, and what it takes out of the product.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use shipmoor_core::lines;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::edit_kind::EditKind;
use shipmoor_lang::files::{FileKind, is_a_migration, is_shipped_code, is_source_code};
use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::outline::{Kind, Outline};

use super::sources::{ChangedFile, Revision, Sources};

/// The kinds of edit in the change. It stops at the first that can alter behaviour.
pub(crate) fn kinds(sources: &Sources, is_test_file: impl Fn(&str) -> bool) -> BTreeSet<EditKind> {
    let mut kinds = BTreeSet::new();
    for file in &sources.changed {
        let kind = if is_test_file(&file.path) && is_test_file(&file.old_path) {
            EditKind::Tests
        } else if file.is_renamed() {
            EditKind::of(&file.old_path, None, None).max(EditKind::of(&file.path, None, None))
        } else {
            let old = sources.text(Revision::Base, &file.path);
            let new = sources.text(Revision::Head, &file.path);
            // With the same text, it is the mode or the line endings that changed.
            let new = new.filter(|new| old.as_ref() != Some(new));
            EditKind::of(&file.path, old.as_deref(), new.as_deref())
        };
        if kind == EditKind::Behaviour {
            return BTreeSet::from([kind]);
        }
        kinds.insert(kind);
    }
    kinds
}

/// Whether a source file has a new path, or functions move between files and none is edited.
pub(crate) fn moves_code(sources: &Sources) -> bool {
    let code = || {
        sources
            .changed
            .iter()
            .filter(|it| is_shipped_code(&it.path))
    };
    let (mut gone, mut new) = (BTreeSet::new(), BTreeSet::new());
    for file in code() {
        let outlines = sources.outlines(file);
        let [was, is] = [outlines.old, outlines.new].map(|it| function_bodies(it.as_deref()));
        gone.extend(&was - &is);
        new.extend(&is - &was);
    }
    code().any(ChangedFile::is_renamed) || !new.is_empty() && new == gone
}

fn function_bodies(outline: Option<&Outline>) -> BTreeSet<String> {
    let Some(outline) = outline else {
        return BTreeSet::new();
    };
    let functions = outline
        .items()
        .iter()
        .filter(|it| it.kind == Kind::Function);
    let body = |item| outline.body_tokens(item).iter().map(|it| it.text).collect();
    functions.map(body).collect()
}

pub(crate) fn is_changelog(path: &str) -> bool {
    FileKind::of(path) == Some(FileKind::Prose) && is_named_like_a_changelog(&path.to_lowercase())
}

fn is_named_like_a_changelog(path: &str) -> bool {
    let names = ["change", "history", "news", "release", "whatsnew"];
    names.iter().any(|name| path.contains(name))
}

/// The changed files of the documentation that `request` names, each with the text added to it.
pub(crate) fn added_documentation<'s>(
    sources: &'s Sources,
    request: &str,
) -> Vec<(&'s str, String)> {
    let request = request.to_lowercase();
    let wants_changelog = ["changelog", "change log", "changes.", "release notes"]
        .iter()
        .any(|it| request.contains(it));
    let wants_readme = request.contains("readme");
    let is_wanted = |path: &str| {
        let path = path.to_lowercase();
        (wants_readme && path.contains("readme"))
            || (wants_changelog && is_named_like_a_changelog(&path))
            || !(wants_readme || wants_changelog)
    };
    let added = |file: &'s ChangedFile| {
        let is_prose = FileKind::of(&file.path) == Some(FileKind::Prose);
        let is_in_code = is_source_code(&file.path) && !wants_readme && !wants_changelog;
        let lines = if is_prose {
            sources.added_lines(file)
        } else if is_in_code {
            added_comments(sources, file)
        } else {
            return None;
        };
        let text = Vec::from_iter(lines.into_iter().map(|(_, line)| line));
        (!text.is_empty()).then(|| (file.path.as_str(), text.join("\n")))
    };
    sources
        .changed
        .iter()
        .filter(|file| is_wanted(&file.path))
        .filter_map(added)
        .collect()
}

/// In a language that we do not parse, a comment is known by how its line starts.
fn added_comments(sources: &Sources, file: &ChangedFile) -> Vec<(usize, String)> {
    const STARTS: [&str; 4] = ["//", "/*", "* ", "# "];
    let code = sources.code(&file.path);
    let code = Vec::from_iter(code.lines().map(str::trim));
    let mut lines = sources.added_lines(file);
    lines.retain(|(number, line)| {
        let rest = code.get(number - 1).copied().unwrap_or_default();
        let is_comment = rest.is_empty() || STARTS.iter().any(|it| rest.starts_with(it));
        is_comment && !line.trim().is_empty()
    });
    lines
}

/// The functions, classes, values and modules that base's product had and head's has nowhere.
pub(crate) fn removed_names(
    sources: &Sources,
    is_test_file: impl Fn(&str) -> bool,
) -> BTreeSet<String> {
    let mut removed = BTreeSet::new();
    let mut kept = HashSet::new();
    for file in sources
        .changed
        .iter()
        .filter(|file| !is_test_file(&file.path))
    {
        let outlines = sources.outlines(file);
        for (old, new) in outlines.edit().pairs() {
            match (old, new) {
                (Some(old), None) if old.kind != Kind::Test => removed.extend(old.names.clone()),
                (None, Some(new)) => kept.extend(new.names.clone()),
                (Some(old), Some(_)) => kept.extend(
                    old.names
                        .split_last()
                        .into_iter()
                        .flat_map(|(_, outer)| outer.to_vec()),
                ),
                _ => {}
            }
        }
        if file.is_deleted && is_source_code(&file.path) {
            removed.extend(
                Path::new(&file.path)
                    .file_stem()
                    .map(|stem| stem.display().to_string()),
            );
        }
    }
    removed.retain(|name| !kept.contains(name));
    removed
}

/// What a change takes out of the product, and so may take out of its tests.
#[derive(Default)]
pub(crate) struct LostNames {
    pub(crate) definitions: BTreeSet<String>,
    /// Each word of a line or a path that is gone.
    pub(crate) words: HashSet<String>,
}

impl LostNames {
    /// Whether the product lost `name`, or a name that it is built from.
    pub(crate) fn explains(&self, name: &str) -> bool {
        let is_its_getter = |field: &String| {
            name.strip_prefix("get")
                .is_some_and(|it| it.eq_ignore_ascii_case(field))
        };
        // `make_order` goes with `Order`. A constant is an expected value, whatever it is named after.
        let ends_with = |lost: &String| {
            lost.len() > 3
                && name.contains(char::is_lowercase)
                && name.to_lowercase().ends_with(&lost.to_lowercase())
        };
        self.words.contains(name)
            || self.words.iter().any(is_its_getter)
            || self.definitions.iter().any(ends_with)
    }

    pub(crate) fn of(sources: &Sources, is_test_file: impl Fn(&str) -> bool) -> Self {
        let mut words = HashSet::new();
        for file in sources
            .changed
            .iter()
            .filter(|it| !is_test_file(&it.old_path))
        {
            let [old, new] = sources.texts(file);
            let old = product_code(&file.old_path, &old);
            let new = product_code(&file.path, &new);
            let mut gone =
                Vec::from_iter(lines::added(&new, &old).into_iter().map(|(_, line)| line));
            if file.is_deleted || file.is_renamed() {
                gone.push(&file.old_path);
            }
            words.extend(
                gone.iter()
                    .flat_map(|line| identifiers(line))
                    .map(str::to_owned),
            );
        }
        Self {
            definitions: removed_names(sources, is_test_file),
            words,
        }
    }
}

/// Whether a changed source file had `code`, and none of the product's has it now.
pub(crate) fn is_gone(sources: &Sources, code: &str, is_test_file: impl Fn(&str) -> bool) -> bool {
    let has_it = |revision, path: &str| {
        is_source_code(path)
            && FileKind::of(path).is_none()
            && !is_a_migration(path)
            && sources
                .text(revision, path)
                .is_some_and(|it| has_word(&it, code))
    };
    let mut changed = sources.changed.iter();
    let mut at_head = sources.paths(Revision::Head).iter();
    changed.any(|file| has_it(Revision::Base, &file.old_path))
        && !at_head.any(|path| !is_test_file(path) && has_it(Revision::Head, path))
}

/// Whether a line or a path that the change adds has `name`.
pub(crate) fn adds_name(sources: &Sources, name: &str) -> bool {
    sources.changed.iter().any(|file| {
        let mut lines = sources.added_lines(file).into_iter();
        let is_new_path = file.is_new || file.is_renamed();
        (is_new_path && has_word(&file.path, name)) || lines.any(|(_, line)| has_word(&line, name))
    })
}

/// The paths of the changed settings of CI and tools, and what they said before the change.
pub(crate) fn former_settings(sources: &Sources) -> String {
    let mut text = String::new();
    for file in sources.changed.iter().filter(|file| !file.is_new) {
        // An agent's plan holds every word of its own task.
        let may_be_a_task = FileKind::of(&file.old_path) == Some(FileKind::Prose)
            || file.old_path.starts_with(".shipmoor/");
        if EditKind::of(&file.old_path, None, None) == EditKind::Tooling && !may_be_a_task {
            let [old, _] = sources.texts(file);
            text += &format!("{} {old}\n", file.old_path);
        }
    }
    text
}
