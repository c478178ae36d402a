//! Checks what an objection rests on against the change's head.

use std::collections::BTreeMap;
use std::path::Path;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::syntax::Language;

use crate::sample::Objection;
use crate::view::View;
use crate::{CounterExample, Evidence, Pointer, Revision, RunOutcome, Runner, Signal};
use crate::{mistakes, symbols};

/// What came of checking one piece of evidence.
pub(crate) enum Verification {
    Confirmed(Evidence),
    /// Why the objection is wrong.
    Refuted(Masked),
    /// Why nothing was learnt.
    Unverified(Masked),
}

pub(crate) struct Verifier<'a> {
    signal: &'a Signal,
    runner: &'a dyn Runner,
    progress: &'a dyn Fn(&str),
    /// Samples often cite the same thing.
    runs: BTreeMap<(Pointer, Revision), RunOutcome>,
}

impl<'a> Verifier<'a> {
    pub(crate) fn new(
        signal: &'a Signal,
        runner: &'a dyn Runner,
        progress: &'a dyn Fn(&str),
    ) -> Self {
        Self {
            signal,
            runner,
            progress,
            runs: BTreeMap::new(),
        }
    }

    /// Runs the objection's counter-example, if it has one that was asked for.
    pub(crate) fn counter_example(&mut self, objection: &Objection) -> Option<Verification> {
        let test = objection
            .counter_example
            .as_ref()
            .filter(|_| self.signal.is_deep)?;
        let pointer = Pointer::CounterExample(self.at_a_new_path(test));
        let mut evidence = match self.failing_run(&pointer, objection) {
            Verification::Confirmed(evidence) => evidence,
            other => return Some(other),
        };
        evidence
            .summary
            .push(match self.run(&pointer, Revision::Base) {
                RunOutcome::Passes => " and passes at base",
                _ if test.passes_before => {
                    return Some(unverified(
                        &pointer,
                        "it does not pass at base either".into(),
                    ));
                }
                RunOutcome::Fails(_) => ", as it did at base",
                RunOutcome::Unknown(_) => ", and cannot run at base",
            });
        Some(Verification::Confirmed(evidence))
    }

    /// Checks the objection's pointer, if it has one.
    pub(crate) fn pointer(&mut self, objection: &Objection, view: &View) -> Option<Verification> {
        let pointer = objection.pointer.as_ref()?;
        Some(match pointer {
            Pointer::File { path } => match self.file(path, objection, view) {
                Ok(verification) => verification,
                Err(error) => unverified(pointer, mask(&error.to_string())),
            },
            Pointer::Command { command } if mistakes::runs_no_code(command) => {
                unverified(pointer, "it runs none of the project's code".into())
            }
            _ => self.failing_run(pointer, objection),
        })
    }

    fn failing_run(&mut self, pointer: &Pointer, objection: &Objection) -> Verification {
        let output = match self.run(pointer, Revision::Head) {
            RunOutcome::Fails(output) => output,
            RunOutcome::Passes => return refuted(pointer, "passes at head".into()),
            RunOutcome::Unknown(why) => return unverified(pointer, why),
        };
        // The project wrote its own tests, so their failures are no mistake of the agent's.
        if !matches!(pointer, Pointer::Test { .. })
            && let Some(mistake) = mistakes::in_failure(&output, objection)
        {
            return unverified(pointer, mistake);
        }
        Verification::Confirmed(Evidence {
            pointer: pointer.clone(),
            summary: "fails at head".into(),
            output,
        })
    }

    fn run(&mut self, pointer: &Pointer, revision: Revision) -> RunOutcome {
        let run = || {
            (self.progress)(&format!("checking {}", pointer.described()));
            match pointer {
                Pointer::Test { id } => self.runner.test(id),
                Pointer::Command { command } => self.runner.command(command),
                Pointer::CounterExample(test) => self.runner.counter_example(test, revision),
                Pointer::File { .. } => RunOutcome::Unknown("a file is not run".into()),
            }
        };
        self.runs
            .entry((pointer.clone(), revision))
            .or_insert_with(run)
            .clone()
    }

    /// A test that is to be kept must not replace one of the project's.
    fn at_a_new_path(&self, test: &CounterExample) -> CounterExample {
        let mut test = test.clone();
        while self.signal.head.contains(&test.path).unwrap_or(false) {
            let name_start = test.path.rfind('/').map_or(0, |slash| slash + 1);
            let name = &test.path[name_start..];
            // Test runners find files by how their names start or end.
            let at = if name.starts_with("test_") {
                "test_".len()
            } else {
                0
            };
            test.path.insert_str(name_start + at, "more_");
        }
        test
    }

    fn file(
        &self,
        cited: &str,
        objection: &Objection,
        view: &View,
    ) -> shipmoor_core::Result<Verification> {
        let Some(path) = self.signal.resolve(cited)? else {
            let pointer = Pointer::File {
                path: cited.to_owned(),
            };
            return Ok(refuted(&pointer, "does not exist at head".into()));
        };
        let pointer = Pointer::File { path: path.clone() };
        if let Some(verification) = self.alleged_absence(&path, objection)? {
            return Ok(verification);
        }
        // A file's existence proves nothing about lines that the agent never saw.
        if view.unseen.contains(&path) || self.signal.withholds(&path) {
            return Ok(unverified(
                &pointer,
                "the agent was not shown all of its changes".into(),
            ));
        }
        if view.is_partial() && (objection.claims_absence || view.hides_a_name) {
            let why =
                "the agent saw only part of the change, which cannot show that something is absent";
            return Ok(Verification::Unverified(why.into()));
        }
        let exists = self.signal.head.contains(&path)?;
        Ok(Verification::Confirmed(Evidence {
            pointer,
            summary: if exists {
                "exists at head"
            } else {
                "the change deletes it"
            }
            .into(),
            output: Masked::default(),
        }))
    }

    /// `None` unless everything that the objection calls missing is there after all.
    fn alleged_absence(
        &self,
        path: &str,
        objection: &Objection,
    ) -> shipmoor_core::Result<Option<Verification>> {
        let text = self.signal.head.read(path)?.text().unwrap_or_default();
        let mut found = None;
        for name in &objection.missing {
            // A rationale also names the file that it is about.
            if self.signal.resolve(name)?.is_some() {
                continue;
            }
            // Code says `self.refund`, where prose says `Pay.refund`.
            let word = name
                .rsplit(['.', ':'])
                .find(|part| !part.is_empty())
                .unwrap_or(name);
            let place = if symbols::cites(&text, word) {
                path.to_owned()
            } else {
                match self.other_source_with(word, path)? {
                    Some(other) => other,
                    None => return Ok(None),
                }
            };
            let why = masked!(
                "it calls `{}` missing, but {} has it at head",
                name.shortened(100),
                Masked::identifier(&place)
            );
            // Where the agent saw the name, or it is in another file, the objection may still hold.
            if place == path && !self.signal.shows(path, word) {
                found = Some(Verification::Refuted(masked!(
                    "the objection was refuted: {}",
                    why
                )));
            } else {
                found.get_or_insert(Verification::Unverified(why));
            }
        }
        Ok(found)
    }

    fn other_source_with(&self, word: &str, cited: &str) -> shipmoor_core::Result<Option<String>> {
        let head = &self.signal.head;
        for path in head.paths()? {
            let is_source = Language::of_path(&path).is_some()
                || Path::new(&path).extension() == Path::new(cited).extension();
            if is_source
                && FileKind::of(&path).is_none()
                && head
                    .read(&path)?
                    .text()
                    .is_some_and(|text| symbols::cites(&text, word))
            {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }
}

fn refuted(pointer: &Pointer, why: Masked) -> Verification {
    Verification::Refuted(masked!("{} was refuted: {}", pointer.described(), why))
}

fn unverified(pointer: &Pointer, why: Masked) -> Verification {
    Verification::Unverified(masked!("{} confirms nothing: {}", pointer.described(), why))
}
