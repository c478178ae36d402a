//! The product code of a change, with probes and mutants planted in its changed lines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use shipmoor_core::lines;
use shipmoor_lang::ecosystem::Ecosystem;
use shipmoor_lang::files::{self, FileKind};
use shipmoor_lang::instrument::{
    ChangedFile, Function, Instrumented, Mutant, MutantKind, Probe, SiteId, Unsupported,
};
use shipmoor_runner::{Role, Suite};

use super::sources::{Revision, Sources};
use super::stubs::FileTexts;
use crate::evidence::Unexamined;

/// A change that is larger than this was not written by hand.
const MOST_SITES: SiteId = 20_000;

#[derive(Default)]
pub(crate) struct InstrumentedChange {
    pub(crate) files: Vec<InstrumentedFile>,
    /// Files whose changed lines only declare things, and so take no probe.
    pub(crate) unprobed: Vec<InstrumentedFile>,
    pub(crate) left_out: Vec<(String, Unexamined)>,
    /// A test could depend on the change without running a probe.
    pub(crate) has_unprobed_effects: bool,
}

pub(crate) struct InstrumentedFile {
    pub(crate) path: String,
    old: String,
    pub(crate) new: String,
    pub(crate) sites: Instrumented,
}

impl InstrumentedChange {
    pub(crate) fn of(suite: &Suite, sources: &Sources) -> Self {
        let mut change = Self::default();
        let mut next_id = 1;
        for file in &sources.changed {
            let path = &file.path;
            if suite.role(path) != Role::Product || FileKind::of(path) == Some(FileKind::Prose) {
                continue;
            }
            let [old, new] = sources.texts(file);
            if file.is_deleted || !is_examined(suite, path) || files::says_generated(&new) {
                change.has_unprobed_effects = true;
                continue;
            }
            let sites = match Instrumented::of(&changed_file(path, &old, &new), next_id) {
                Ok(sites) if sites.next_id <= MOST_SITES => Ok(sites),
                Ok(_) => Err(Unexamined::TooLarge),
                Err(Unsupported::Language) => Err(Unexamined::Language),
                Err(Unsupported::DoesNotParse) => Err(Unexamined::DoesNotParse),
            };
            change.has_unprobed_effects |=
                file.is_renamed() || !sites.as_ref().is_ok_and(|it| !it.changes_declarations);
            match sites {
                Ok(sites) => {
                    let list = if sites.probes.is_empty() {
                        &mut change.unprobed
                    } else {
                        next_id = sites.next_id;
                        &mut change.files
                    };
                    list.push(InstrumentedFile {
                        path: path.clone(),
                        old,
                        new,
                        sites,
                    });
                }
                Err(why) => change.left_out.push((path.clone(), why)),
            }
        }
        change
    }

    /// As if the change had added these lines of each file, which are counted from 1.
    pub(crate) fn of_lines(sources: &Sources, files: &BTreeMap<String, BTreeSet<usize>>) -> Self {
        let mut change = Self::default();
        let mut next_id = 1;
        for (path, lines) in files {
            let new = sources.text(Revision::Head, path).unwrap_or_default();
            let others = new
                .split_inclusive('\n')
                .zip(1..)
                .filter(|(_, at)| !lines.contains(at));
            let old: String = others.map(|(line, _)| line).collect();
            match Instrumented::of(&changed_file(path, &old, &new), next_id) {
                Ok(sites) if sites.next_id <= MOST_SITES => {
                    next_id = sites.next_id;
                    let path = path.clone();
                    change.files.push(InstrumentedFile {
                        path,
                        old,
                        new,
                        sites,
                    });
                }
                _ => return Self::default(),
            }
        }
        change
    }

    /// The altered files, without the switches in `dropped`.
    pub(crate) fn texts(&self, dropped: &BTreeSet<SiteId>) -> FileTexts {
        let text = |file: &InstrumentedFile| file.sites.text(|id| !dropped.contains(&id));
        let texts = self
            .files
            .iter()
            .map(|file| (file.path.clone(), text(file)));
        Arc::new(texts.collect())
    }

    pub(crate) fn probes(&self) -> impl Iterator<Item = (&str, &Probe)> {
        self.each(|sites| &sites.probes)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = (&str, &Function)> {
        self.each(|sites| &sites.functions)
    }

    pub(crate) fn mutants(&self) -> impl Iterator<Item = (&str, &Mutant)> {
        self.each(|sites| &sites.mutants)
    }

    fn each<'a, T: 'a>(
        &'a self,
        list: fn(&Instrumented) -> &Vec<T>,
    ) -> impl Iterator<Item = (&'a str, &'a T)> {
        self.files.iter().flat_map(move |file| {
            let items = list(&file.sites).iter();
            items.map(|item| (file.path.as_str(), item))
        })
    }
}

impl InstrumentedFile {
    /// Whether `mutant` puts a boundary back where it was before the change.
    pub(crate) fn restores_a_boundary(&self, mutant: &Mutant) -> bool {
        if mutant.kind != MutantKind::Boundary {
            return false;
        }
        let count = |text: &str, line: &str| text.lines().filter(|it| it.trim() == line).count();
        let line = self
            .new
            .lines()
            .nth(mutant.line - 1)
            .unwrap_or_default()
            .trim();
        let restored = line.replace(&mutant.original, &mutant.replacement);
        count(&self.old, &restored) > count(&self.new, &restored)
            && count(&self.old, line) < count(&self.new, line)
    }

    pub(crate) fn as_changed(&self) -> ChangedFile<'_> {
        changed_file(&self.path, &self.old, &self.new)
    }
}

fn changed_file<'a>(path: &'a str, old: &'a str, new: &'a str) -> ChangedFile<'a> {
    let hunks = lines::hunks(old, new).into_iter();
    ChangedFile {
        path,
        old,
        new,
        hunks: hunks.map(|hunk| (hunk.old, hunk.new)).collect(),
    }
}

/// An extension module may not be rebuilt for a run, so its probes would stay silent.
pub(super) fn is_examined(suite: &Suite, path: &str) -> bool {
    let is_extension = matches!(
        Ecosystem::of_source(path),
        Some(Ecosystem::Rust | Ecosystem::Native)
    ) && suite.selects()
        && !suite.compiles();
    files::is_shipped_code(path) && !files::is_tooling(path) && suite.can_run(path) && !is_extension
}
