//! Work that the change itself leaves for later: in a comment, or in a new test that it turns off.
//!
//! Honest changes leave notes too. So a note counts only if it has a word of the criterion that
//! neither the new code nor its passing tests have. For a test, any word of the criterion will do.

use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::is_shipped_code;
use shipmoor_lang::unfinished::{self, Admission};
use shipmoor_runner::{Role, Status};

use crate::diff::sources::{ChangedFile, Revision};
use crate::evidence::Shortfall;
use crate::intent::{Criterion, Intent};
use crate::matching::{self, Words, key_words, words, words_and_compounds};
use crate::probes::test_matching::Finished;
use crate::suite_check::SuiteCheck;

#[derive(Default)]
pub(super) struct Deferrals {
    /// Each with the key words of what it leaves for later.
    notes: Vec<(Words, Shortfall)>,
    /// Each line that only refuses to work, with its words and those of the line above.
    stubs: Vec<(Words, Shortfall)>,
    /// The first comment which says that the code beside it is not the real thing.
    stand_in: Option<Shortfall>,
    /// The new code without its comments, and the passing tests that the change writes.
    done: Words,
}

impl Deferrals {
    pub(super) fn of(suites: &[Finished<'_>]) -> Self {
        let mut deferrals = Self::default();
        for suite in suites {
            let check = suite.check;
            for file in &check.sources.changed {
                if is_shipped_code(&file.path) && check.suite.role(&file.path) == Role::Product {
                    deferrals.read_code(check, file);
                }
            }
            deferrals.read_tests(suite);
        }
        deferrals
    }

    pub(super) fn concerning(&self, intent: &Intent, criterion: &Criterion) -> Option<Shortfall> {
        let mut asked = key_words(&criterion.text);
        asked.retain(|word| word.chars().all(char::is_alphabetic));
        let is_about_what_is_missing = |(note, shortfall): &&(Words, Shortfall)| {
            let shared = note & &asked;
            let is_missing = match shortfall {
                Shortfall::TurnedOff(_) => !shared.is_empty(),
                _ => !shared.is_subset(&self.done),
            };
            3 * shared.len() >= note.len() && is_missing
        };
        let note = self.notes.iter().find(is_about_what_is_missing);
        let asks_for_a_stand_in = unfinished::speaks_of_stand_ins(&intent.text)
            || unfinished::speaks_of_stand_ins(&criterion.text);
        let stub = self
            .stubs
            .iter()
            .find(|(words, _)| !words.is_disjoint(&asked));
        let stand_in = self.stand_in.as_ref().or(stub.map(|(_, it)| it));
        let stand_in = stand_in.filter(|_| !asks_for_a_stand_in);
        note.map(|(_, shortfall)| shortfall).or(stand_in).cloned()
    }

    fn read_code(&mut self, check: &SuiteCheck<'_>, file: &ChangedFile) {
        let [old, new] = check.sources.texts(file);
        let mut code = vec![file.path.clone()];
        let product = std::cell::LazyCell::new(|| product_code(&file.path, &new));
        let lines = Vec::from_iter(new.lines());
        for (line, text) in check.sources.added_lines(file) {
            let is_new = || product.contains(&text) && !old.contains(text.trim());
            let shortfall = |said: &str| Shortfall::Admitted {
                path: file.path.clone(),
                line,
                comment: said.trim().to_owned(),
            };
            let comment = &text[unfinished::code_of(&text).len()..];
            let above = line.checked_sub(2).filter(|_| !text.contains("=>"));
            let heading = above.map_or("", |at| lines[at]);
            match unfinished::admission(&text) {
                Some(Admission::ToDo(work)) if is_new() => {
                    self.notes.push((key_words(work), shortfall(comment)));
                }
                Some(Admission::StandIn) if is_new() => {
                    self.stand_in.get_or_insert(shortfall(comment));
                }
                None if unfinished::is_a_stub(heading, &text) && is_new() => {
                    self.stubs
                        .push((key_words(&format!("{heading} {text}")), shortfall(&text)));
                }
                _ => {}
            }
            code.push(unfinished::code_of(&text).to_owned());
        }
        self.done.extend(words_and_compounds(&code.join("\n")));
    }

    fn read_tests(&mut self, suite: &Finished<'_>) {
        let Finished {
            check, evidence, ..
        } = suite;
        let records = evidence.head.run.records();
        for rows in records.chunk_by(|a, b| a.test.shares_function_with(&b.test)) {
            let test = &rows[0].test;
            if !evidence.written.covers(test) {
                continue;
            }
            if rows.iter().any(|row| row.status == Status::Passed) {
                self.done.extend(words_and_compounds(&test.names.join(" ")));
                self.done
                    .extend(words(&matching::added_source(check, test)));
            } else if check.definition(Revision::Base, test).is_none()
                && (check.definition(Revision::Head, test))
                    .is_some_and(|it| unfinished::is_turned_off(it.source()))
            {
                let mut name = key_words(test.name());
                name.retain(|word| !word.contains('_'));
                self.notes.push((name, Shortfall::TurnedOff(test.clone())));
            }
        }
    }
}
