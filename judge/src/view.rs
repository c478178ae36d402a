//! The signal as one prompt shows it: the most relevant files first, within a budget.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use shipmoor_agent::fenced;
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;
use shipmoor_lang::files::{FileKind, is_source_code};

use crate::signal::{File, Omission};
use crate::{Signal, symbols};

/// The rows kept on each side of a relevant one, in a file that does not fit.
const CONTEXT: usize = 8;

pub(crate) struct View {
    pub(crate) text: Masked,
    pub(crate) is_deep: bool,
    /// The files that did not fit whole.
    pub(crate) trimmed: Vec<String>,
    /// Those, and every other file of text whose changes are not shown.
    pub(crate) unseen: Vec<String>,
    withheld: usize,
    /// Whether a name in the criteria is in a row that was left out, and in none that is shown.
    pub(crate) hides_a_name: bool,
}

impl View {
    /// A change that fits is ordered by the whole `intent`, so that every prompt shares it. One
    /// that does not is cut to suit `criteria`.
    pub(crate) fn of(signal: &Signal, intent: &Masked, criteria: &Masked, budget: usize) -> Self {
        let size = |file: &File| file.heading().len() + file.bytes();
        let fits = signal.files.iter().map(size).sum::<usize>() <= budget;
        let terms = Terms::of(if fits { intent } else { criteria });
        let mut ranked: Vec<_> = signal.files.iter().collect();
        ranked.sort_by_cached_key(|file| {
            let is_machine_made = FileKind::of(&file.path).is_some_and(FileKind::is_machine_made);
            (
                is_machine_made,
                Reverse(terms.relevance(file)),
                file.bytes(),
            )
        });

        // Names of files are cheap and say much, so they get up to half before any row does.
        let mut room = budget;
        let mut listed = 0;
        for heading in ranked.iter().map(|file| file.heading().len()) {
            if !fits && room < heading + budget / 2 {
                break;
            }
            room -= heading;
            listed += 1;
        }
        let (body, mut trimmed) = fill(&ranked[..listed], &terms, room);
        trimmed.extend(ranked[listed..].iter().map(|file| file.path.clone()));

        let omitted = signal.files.iter().filter(|file| file.omission.is_some());
        let rows = || signal.files.iter().flat_map(|file| &file.rows);
        let is_hidden = |name: &Masked| {
            !body.contains(name.as_str()) && rows().any(|row| row.contains(name.as_str()))
        };
        let mut view = Self {
            text: fenced("CHANGE DATA", &body),
            is_deep: signal.is_deep,
            unseen: omitted
                .clone()
                .map(|file| file.path.clone())
                .chain(trimmed.clone())
                .collect(),
            withheld: omitted
                .filter(|file| file.omission == Some(Omission::Withheld))
                .count(),
            hides_a_name: symbols::names(criteria).iter().any(is_hidden),
            trimmed,
        };
        let extent = view.extent(signal, ranked.len() - listed);
        view.text.push(extent);
        view
    }

    /// Whether something that the task asks for could be in the change and not in the view.
    pub(crate) fn is_partial(&self) -> bool {
        !self.trimmed.is_empty() || self.withheld > 0
    }

    fn extent(&self, signal: &Signal, unlisted: usize) -> Masked {
        let mut extent = Masked::default();
        if !self.trimmed.is_empty() {
            extent.push(masked!(
                "The view is TRIMMED: {} of {} changed files are not shown in full, \
                 and {} of those are not listed.\n",
                self.trimmed.len(),
                signal.files.len(),
                unlisted,
            ));
        }
        if self.withheld > 0 {
            extent.push(masked!(
                "The content of {} changed files is withheld.\n",
                self.withheld
            ));
        }
        extent.push(if self.is_partial() {
            "So object that something is missing only if it could not be in those files.\n"
        } else {
            "The view is complete: every changed file is listed.\n"
        });
        extent
    }
}

/// The text of `files` within `room` bytes for their rows, and the paths of those that were cut.
fn fill(files: &[&File], terms: &Terms, mut room: usize) -> (Masked, Vec<String>) {
    let mut body = Masked::default();
    let mut trimmed = Vec::new();
    let mut wanted_later: usize = files.iter().map(|file| file.bytes()).sum();
    for file in files {
        wanted_later -= file.bytes();
        // A file that cannot be shown whole leaves up to half of the room to those after it.
        let share = if file.bytes() <= room {
            room
        } else {
            room - wanted_later.min(room / 2)
        };
        let chosen = terms.select(&file.rows, share);
        body.push(file.heading());
        for row in chosen.iter().map(|at| &file.rows[*at]) {
            body.push(row);
            room -= row.len();
        }
        let left_out = file.rows.len() - chosen.len();
        if left_out > 0 {
            body.push(masked!("TRIMMED: {} lines left out\n", left_out));
        }
        // Only its path says that a tool wrote it.
        let hides_code = file.omission == Some(Omission::MachineMade) && is_source_code(&file.path);
        if left_out > 0 || hides_code || file.omission == Some(Omission::TooLarge) {
            trimmed.push(file.path.clone());
        }
    }
    (body, trimmed)
}

/// What a text speaks of.
struct Terms {
    names: AhoCorasick,
    stems: AhoCorasick,
}

impl Terms {
    fn of(text: &Masked) -> Self {
        const FEW: &str = "a few short patterns always fit";
        let names = symbols::names(text);
        let stems = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(symbols::stems(text));
        Self {
            names: AhoCorasick::new(names.iter().map(Masked::as_str)).expect(FEW),
            stems: stems.expect(FEW),
        }
    }

    /// Counts distinct terms, so that a file cannot rise by its length alone.
    fn relevance(&self, file: &File) -> usize {
        let distinct = |terms: &AhoCorasick| {
            let in_rows = file
                .rows
                .iter()
                .flat_map(|row| terms.find_iter(row.as_str()));
            let in_rows: BTreeSet<_> = in_rows.map(|found| found.pattern()).collect();
            in_rows.len() + 2 * terms.find_iter(&file.path).count()
        };
        10 * distinct(&self.names) + distinct(&self.stems)
    }

    /// Which of `rows` to show in `room` bytes: those near a term first, then from the top.
    fn select(&self, rows: &[Masked], mut room: usize) -> BTreeSet<usize> {
        let mut candidates = Vec::new();
        for terms in [&self.names, &self.stems] {
            for at in (0..rows.len()).filter(|at| terms.is_match(rows[*at].as_str())) {
                candidates.extend(at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1));
            }
        }
        let mut chosen = BTreeSet::new();
        for at in candidates.into_iter().chain(0..rows.len()) {
            if rows[at].len() <= room && chosen.insert(at) {
                room -= rows[at].len();
            }
        }
        chosen
    }
}
