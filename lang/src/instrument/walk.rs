//! The walk over a file's changed code that decides where each probe and switch goes.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use tree_sitter::Node;

use super::dialect::{self, Dialect, Wrap, descendants, one_line, parts, source};
use super::mutators::{self, Mutation};
use super::{
    ChangedFile, Function, Instrumented, Mutant, MutantKind, Plant, Probe, SiteId, Unsupported,
    changed_rows, noise,
};
use crate::identifiers::{has_word, identifiers};
use crate::meaning;
use crate::syntax::{self, Language};

/// Code nested deeper than this is generated, and is left as it is.
const DEEPEST: usize = 200;

pub(super) fn instrument(
    file: &ChangedFile<'_>,
    first_id: SiteId,
) -> Result<Instrumented, Unsupported> {
    let language = Language::of_path(file.path).ok_or(Unsupported::Language)?;
    let dialect = dialect::of(language).ok_or(Unsupported::Language)?;
    let tree = syntax::parse(language, file.new);
    let old_tree = syntax::parse(language, file.old);
    let mut walk = Walk {
        language,
        dialect,
        text: file.new,
        is_a_migration: crate::files::is_a_migration(file.path),
        old_words: identifiers(file.old).collect(),
        file: first_id,
        changed: changed_rows::of(file, old_tree.root_node(), tree.root_node()),
        cuts: file
            .hunks
            .iter()
            .filter(|(_, new)| new.is_empty())
            .map(|(_, new)| new.start)
            .collect(),
        former_lines: former_lines(file),
        former_values: mutators::former_values(dialect, old_tree.root_node(), file),
        found: Instrumented {
            next_id: first_id,
            source: file.new.to_owned(),
            ..Instrumented::default()
        },
    };
    if walk.is_misread(tree.root_node()) {
        return Err(Unsupported::DoesNotParse);
    }
    let runtime = dialect.runtime(tree.root_node(), file.new, first_id);
    runtime.into_iter().for_each(|wrap| walk.plant(wrap));
    walk.visit(tree.root_node(), Place::default());
    walk.found.changes_declarations = walk.changes_declarations(tree.root_node());
    Ok(walk.found)
}

fn former_lines<'t>(file: &ChangedFile<'t>) -> HashMap<usize, &'t str> {
    let lines = Vec::from_iter(file.old.lines());
    let in_place = file
        .hunks
        .iter()
        .filter(|(old, new)| old.len() == new.len());
    let rows = in_place.flat_map(|(old, new)| new.clone().zip(old.clone()));
    rows.filter_map(|(new, old)| Some((new, *lines.get(old)?)))
        .collect()
}

struct Walk<'t> {
    language: Language,
    dialect: &'static dyn Dialect,
    text: &'t str,
    old_words: HashSet<&'t str>,
    /// If so, its step back is not expected to run.
    is_a_migration: bool,
    file: SiteId,
    /// The rows that the change adds or edits.
    changed: BTreeSet<usize>,
    /// The rows above which it only removes lines.
    cuts: BTreeSet<usize>,
    /// By row, what each line that was edited in place had before.
    former_lines: HashMap<usize, &'t str>,
    /// By row, the values that an edited line had before, each with the kind of its owner.
    former_values: HashMap<usize, Vec<(u16, String)>>,
    found: Instrumented,
}

#[derive(Clone, Copy, Default)]
struct Place<'n, 't> {
    depth: usize,
    /// The innermost function that has a name.
    function: &'t str,
    /// The innermost function, named or not.
    owner: Option<Node<'n>>,
    /// No mutant here would be worth a test.
    is_noise: bool,
    /// It is in a loop whose body must bring about its end.
    in_loop: bool,
}

impl<'t> Walk<'t> {
    fn visit<'n>(&mut self, node: Node<'n>, mut place: Place<'n, 't>) {
        let kinds = self.dialect.kinds();
        if self.dialect.is_closed(node, self.text) {
            return;
        }
        if kinds.functions.contains(&node.kind()) {
            place.owner = Some(node);
            place.in_loop = false;
            if let Some(name) = self.dialect.function_name(node, self.text) {
                if self.is_a_migration && matches!(name, "down" | "downgrade") {
                    return;
                }
                place.function = name;
                self.enter_function(node, place);
            }
        }
        place.in_loop |= kinds.loops.contains(&node.kind()) && !steps_in_its_head(node);
        place.is_noise |= noise::hides_mutants(kinds, node, self.text);
        if !place.is_noise {
            self.mutate(node, place);
        }
        place.depth += 1;
        for child in parts(node) {
            if place.depth > DEEPEST || !self.is_touched(child) {
                continue;
            }
            if self.is_statement(node, child) {
                if noise::is_arid(child, self.text) || self.dialect.is_closed(child, self.text) {
                    continue;
                }
                self.enter_statement(child, place);
            } else if !self.dialect.is_closed(child, self.text) {
                let probe = self.next_call(child);
                if let Some(wrap) = self.dialect.probe_branch(child, &probe) {
                    self.add_probe(child, wrap, place);
                }
            }
            self.visit(child, place);
        }
    }

    fn enter_function(&mut self, function: Node<'_>, place: Place<'_, 't>) {
        let wraps = self
            .dialect
            .probe_entry(function, self.text, &self.next_call(function));
        if wraps.is_empty() {
            return;
        }
        wraps.into_iter().for_each(|wrap| self.plant(wrap));
        let entry = self.take_id();
        self.found.probes.push(Probe {
            id: entry,
            function: place.function.to_owned(),
            lines: self.own_lines(function),
            runs_on_load: false,
        });

        let results = self.dialect.stub_results(function, self.text);
        let mut stubs = Vec::new();
        for result in &results {
            let probe = self.next_call(function);
            if let Some(wrap) = self.dialect.stub(function, self.text, &probe, result) {
                stubs.push(self.add_switch(wrap));
            }
        }
        let is_new = self.changed.contains(&function.start_position().row);
        if let Some(id) = stubs.first().filter(|_| is_new && !place.is_noise) {
            self.found.mutants.push(Mutant {
                id: *id,
                kind: MutantKind::EmptyBody,
                function: place.function.to_owned(),
                line: *lines(function).start(),
                original: format!("the body of {}", place.function),
                replacement: format!("return {}", results[0]).trim_end().to_owned(),
            });
        }
        self.found.functions.push(Function {
            name: place.function.to_owned(),
            lines: lines(function),
            is_new,
            is_added: is_new && !self.old_words.contains(place.function),
            entry,
            stubs,
        });
    }

    fn enter_statement(&mut self, statement: Node<'_>, place: Place<'_, 't>) {
        let probe = self.next_call(statement);
        let wrap = self.dialect.probe_statement(statement, self.text, &probe);
        if !self.add_probe(statement, wrap, place) || place.is_noise || place.owner.is_none() {
            return;
        }
        let code = source(statement, self.text);
        if !noise::is_worth_dropping(code, place.in_loop) {
            return;
        }
        let probe = self.next_call(statement);
        if let Some(wrap) = self.dialect.skip(statement, self.text, &probe) {
            let id = self.add_switch(wrap);
            self.found.mutants.push(Mutant {
                id,
                kind: MutantKind::DropStatement,
                function: place.function.to_owned(),
                line: *lines(statement).start(),
                original: code.lines().next().unwrap_or_default().trim().to_owned(),
                replacement: String::new(),
            });
        }
    }

    fn mutate(&mut self, node: Node<'_>, place: Place<'_, 't>) {
        let mut mutations = mutators::of(self.dialect, node, self.text, place.in_loop);
        mutations.extend(self.undo(node, place));
        for mutation in mutations {
            let original = one_line(source(mutation.target, self.text));
            let replacement = one_line(&mutation.replacement);
            let (Some(original), Some(replacement)) = (original, replacement) else {
                continue;
            };
            if !self.changed.contains(&mutation.row) || original == replacement {
                continue;
            }
            // The change did not write this part of the line.
            let former = self.former_lines.get(&mutation.row);
            if former.is_some_and(|line| has_word(line, &original) && original.contains(['(', ' ']))
            {
                continue;
            }
            let probe = self.next_call(node);
            let switch = self
                .dialect
                .switch(mutation.target, self.text, &probe, &replacement);
            if let Some(wrap) = switch {
                let id = self.add_switch(wrap);
                self.found.mutants.push(Mutant {
                    id,
                    kind: mutation.kind,
                    function: place.function.to_owned(),
                    line: mutation.row + 1,
                    original,
                    replacement,
                });
            }
        }
    }

    /// The value that `node` had before the change, if every name in it is still at hand.
    fn undo<'n>(&self, node: Node<'n>, place: Place<'_, 't>) -> Option<Mutation<'n>> {
        let target = mutators::value_of(self.dialect, node)?;
        let row = target.start_position().row;
        let values = self.former_values.get(&row)?;
        let (_, former) = values.iter().find(|(kind, _)| *kind == node.kind_id())?;
        let known: HashSet<_> = identifiers(source(place.owner?, self.text)).collect();
        let is_at_hand = |word: &str| word.starts_with(char::is_numeric) || known.contains(word);
        let is_text = self.dialect.kinds().strings.contains(&target.kind());
        // A cast or a pair of brackets may be all that the edit changed.
        let meant = meaning::tokens(self.language, former);
        let is_same =
            meant.is_some() && meant == meaning::tokens(self.language, source(target, self.text));
        (identifiers(former).all(is_at_hand) && !is_text && !is_same).then(|| Mutation {
            kind: MutantKind::Undo,
            target,
            row,
            replacement: former.clone(),
        })
    }

    fn is_statement(&self, parent: Node<'_>, node: Node<'_>) -> bool {
        let kinds = self.dialect.kinds();
        kinds.blocks.contains(&parent.kind())
            && !kinds.declarations.contains(&node.kind())
            && parent.child_by_field_name("value") != Some(node)
    }

    /// Few C files parse whole before their macros are expanded, so there only the functions and
    /// declarations that the change touches must.
    fn is_misread(&self, node: Node<'_>) -> bool {
        const WRAPPERS: [&str; 7] = [
            "translation_unit",
            "namespace_definition",
            "linkage_specification",
            "declaration_list",
            "preproc_if",
            "preproc_ifdef",
            "preproc_else",
        ];
        let has_macros = matches!(self.language, Language::C | Language::Cpp);
        if !node.has_error() || !has_macros || !WRAPPERS.contains(&node.kind()) {
            return node.has_error();
        }
        let mut parts = parts(node).into_iter();
        parts.any(|part| self.is_touched(part) && self.is_misread(part))
    }

    fn is_touched(&self, node: Node<'_>) -> bool {
        let first = node.start_position().row;
        let last = node.end_position().row;
        // Where no brace ends a function, a cut just below it may have been its last lines.
        self.changed.range(first..=last).next().is_some()
            || self.cuts.range(first + 1..=last + 1).next().is_some()
    }

    /// The changed lines on which `node` has code that belongs to no statement or function in it.
    fn own_lines(&self, node: Node<'_>) -> Vec<usize> {
        let kinds = self.dialect.kinds();
        let is_own = |inner: Node<'_>| {
            let kind = inner.kind();
            inner == node || !kinds.blocks.contains(&kind) && !kinds.functions.contains(&kind)
        };
        let rows: BTreeSet<_> = descendants(node, |inner| is_own(inner) && self.is_touched(inner))
            .into_iter()
            .filter(|inner| is_code(*inner, self.text) && inner.kind() != "else")
            .map(|inner| inner.start_position().row)
            .filter(|row| self.changed.contains(row))
            .collect();
        rows.into_iter().map(|row| row + 1).collect()
    }

    /// Whether lines were cut, or code changed that is in no statement of a function.
    fn changes_declarations(&self, root: Node<'_>) -> bool {
        let Instrumented {
            functions, probes, ..
        } = &self.found;
        let entries: HashSet<_> = functions.iter().map(|function| function.entry).collect();
        let (heads, statements): (Vec<_>, Vec<_>) = probes
            .iter()
            .partition(|probe| probe.runs_on_load || entries.contains(&probe.id));
        let probed: HashSet<_> = statements.iter().flat_map(|probe| &probe.lines).collect();
        let mut rows = descendants(root, |node| self.is_touched(node))
            .into_iter()
            .filter(|node| is_code(*node, self.text) && node.kind() != "else")
            .map(|node| node.start_position().row)
            .filter(|row| self.changed.contains(row));
        !self.cuts.is_empty()
            || heads.iter().any(|probe| !probe.lines.is_empty())
            || rows.any(|row| !probed.contains(&(row + 1)))
    }

    /// Says whether `node` has changed lines, and so got its probe.
    fn add_probe(&mut self, node: Node<'_>, wrap: Wrap, place: Place<'_, 't>) -> bool {
        let lines = self.own_lines(node);
        if lines.is_empty() {
            return false;
        }
        self.plant(wrap);
        let id = self.take_id();
        self.found.probes.push(Probe {
            id,
            function: place.function.to_owned(),
            lines,
            runs_on_load: place.owner.is_none(),
        });
        true
    }

    fn add_switch(&mut self, wrap: Wrap) -> SiteId {
        let line_of = |byte: usize| self.text[..byte].matches('\n').count() + 1;
        let lines = line_of(wrap.range.start)..=line_of(wrap.range.end);
        let id = self.take_id();
        self.found.plants.push(Plant {
            wrap,
            switch: Some((id, lines)),
        });
        id
    }

    fn plant(&mut self, wrap: Wrap) {
        self.found.plants.push(Plant { wrap, switch: None });
    }

    /// The call for the id that `take_id` gives next.
    fn next_call(&self, node: Node<'_>) -> String {
        let name = self.dialect.probe_name(node, self.file);
        format!("{name}({})", self.found.next_id)
    }

    fn take_id(&mut self) -> SiteId {
        self.found.next_id += 1;
        self.found.next_id - 1
    }
}

fn lines(node: Node<'_>) -> RangeInclusive<usize> {
    node.start_position().row + 1..=node.end_position().row + 1
}

fn steps_in_its_head(a_loop: Node<'_>) -> bool {
    let is_clause = |part: &Node<'_>| matches!(part.kind(), "for_clause" | "range_clause");
    let has = |name| a_loop.child_by_field_name(name).is_some();
    has("increment") || has("update") || parts(a_loop).iter().any(is_clause)
}

/// A token that is neither punctuation nor part of a comment.
fn is_code(node: Node<'_>, text: &str) -> bool {
    node.child_count() == 0
        && !node.kind().contains("comment")
        && source(node, text).contains(char::is_alphanumeric)
}
