//! What the project loses where an old test no longer passes, or no longer runs.

use std::collections::{BTreeMap, HashSet};

use shipmoor_core::lines;
use shipmoor_core::mask::Masked;
use shipmoor_lang::assertions::{identifiers, is_assertion};
use shipmoor_lang::edit::{has_inline_tests, product_code};
use shipmoor_lang::files::is_source_code;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::outline::Kind;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::{Role, Status, Test, diagnosis};

use super::{OldTest, Probe, State};
use crate::diff::dropped_case;
use crate::diff::edits::LostNames;
use crate::diff::renaming;
use crate::diff::rewrite::{self, Rewrite};
use crate::diff::sources::{ChangedFile, Definition, Revision};
use crate::evidence::{BaseOutcome, Loss, Silencing};
use crate::intent::{code_names, requests};
use crate::run::{Step, Variant};
use crate::suite_check::SuiteCheck;

/// Each is held against the whole table, so more would take quadratic time.
const MOST_ROWS: usize = 50;

/// Why base's version of a test does not pass on head's code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    /// Something that it names has moved or gone.
    Name,
    /// The code now asks its callers for more.
    Input,
    Behaviour,
}

impl Probe<'_> {
    /// `None` if the test lives on in its `successors` at head.
    pub(super) fn loss(
        &self,
        old: &OldTest,
        successors: &[&Test],
        without_change: &BTreeMap<Test, BaseOutcome>,
    ) -> Step<Option<Loss>> {
        let check = self.check;
        let skipped = self.skip_reason(&old.test);
        let absence = match skipped.clone() {
            Some(reason) => Silencing::Skipped(reason),
            None if self.is_deleted(&old.test) => Silencing::Deleted,
            None => Silencing::NotRun,
        };
        let successor = match (successors.first(), old.state) {
            (Some(_), State::Passes) => return Ok(None),
            (None, State::Passes) => return Ok(Some(Loss::Removed(absence))),
            (Some(successor), _) if skipped.is_none() => *successor,
            _ => return Ok(Some(Loss::Silenced(absence))),
        };

        let was = check.definition(Revision::Base, &old.test);
        let versions = was.zip(check.definition(Revision::Head, successor));
        let holds = |question: fn(&Definition, &Definition) -> bool| {
            versions.as_ref().is_some_and(|(was, is)| question(was, is))
        };
        let is_edited = holds(|was, is| was.source() != is.source());
        let silenced = Loss::Silenced(if is_edited {
            Silencing::Edited
        } else {
            Silencing::SurroundingsEdited
        });
        if holds(is_only_inverted) {
            return Ok(Some(silenced));
        }

        if old.test.is_program() && holds(dropped_case::is_no_longer_called) {
            return Ok(Some(Loss::Silenced(Silencing::CaseDropped)));
        }

        let cause = self.cause(old, is_edited);
        if cause != Cause::Behaviour {
            let keeps_its_checks = holds(|was, is| !rewrite::frame_is_weaker(was, is))
                && !versions
                    .as_ref()
                    .is_some_and(|(was, _)| self.rests_on_an_edit(was));
            let lost = self.lost_names();
            match versions
                .as_ref()
                .map(|(was, is)| rewrite::compare(was, is, lost))
            {
                Some(Rewrite::Same) if keeps_its_checks && cause == Cause::Name => return Ok(None),
                Some(Rewrite::Same | Rewrite::Adapted) if keeps_its_checks => {
                    return Ok(Some(Loss::Adapted));
                }
                None if old.state == State::CannotRun && self.is_an_unedited_program(&old.test) => {
                    return Ok(None);
                }
                None if check.changes.old_examples.covers(&old.test) => {
                    return Ok(Some(Loss::Adapted));
                }
                _ => {}
            }
        }

        let asks_for_async = || requests::asks_for_async(&check.intent.text);
        if self.follows_a_requested_rename(&old.test)
            || holds(rewrite::only_awaits) && asks_for_async()
        {
            return Ok(Some(Loss::Adapted));
        }

        let needs_the_change = |test: &&Test| {
            without_change
                .get(*test)
                .is_some_and(BaseOutcome::needs_the_change)
        };
        if successors.iter().any(needs_the_change)
            || (holds(is_untouched) && self.only_its_data_moved(successor, without_change))
        {
            if let Some((was, is)) = &versions {
                if cause == Cause::Behaviour && self.drops_its_case(old, was, is) {
                    return Ok(Some(Loss::Silenced(Silencing::CaseDropped)));
                }
                if cause != Cause::Behaviour && self.has_lost_a_case(was, is) {
                    return Ok(Some(Loss::Silenced(Silencing::Shortened)));
                }
            }
            let is_tied_to_intent =
                !check.suite.is_opaque() && self.is_tied_to_intent(successor, without_change);
            return Ok(Some(Loss::ExpectationChanged { is_tied_to_intent }));
        }

        let follows_a_limit =
            |(was, is): &(Definition, Definition)| check.moved_limits().explain(was, is);
        if versions.as_ref().is_some_and(follows_a_limit)
            && self.is_tied_to_intent(successor, without_change)
        {
            let is_tied_to_intent = true;
            return Ok(Some(Loss::ExpectationChanged { is_tied_to_intent }));
        }

        let is_repaired =
            is_edited && holds(rewrite::keeps_assertions) && self.failed_on_base(&old.test)?;
        Ok(Some(if is_repaired {
            Loss::Repaired
        } else {
            silenced
        }))
    }

    fn cause(&self, old: &OldTest, is_edited: bool) -> Cause {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let adds_a_parameter = || {
            let mut product = sources
                .changed
                .iter()
                .filter(|file| suite.role(&file.path) == Role::Product);
            product.any(|file| sources.outlines(file).edit().adds_a_parameter())
        };
        let adds_a_mock = || {
            let tests = sources
                .changed
                .iter()
                .filter(|file| suite.role(&file.path) != Role::Product);
            let mut added = tests.flat_map(|file| sources.added_lines(file));
            added.any(|(_, line)| {
                [": jest.fn(", ": vi.fn(", ": sinon.stub("]
                    .iter()
                    .any(|it| line.contains(it))
            })
        };
        let is_new_behaviour = intent.criteria.iter().any(|it| it.claims_new_behaviour);
        let output = &old.output;
        let lacks_a_value = diagnosis::lacks_a_value(output);
        if old.state == State::CannotRun || diagnosis::lacks_a_name(output) && !lacks_a_value {
            Cause::Name
        } else if lacks_a_value && (is_edited || adds_a_mock() || adds_a_parameter())
            || diagnosis::lacks_an_input(output) && (is_new_behaviour || adds_a_parameter())
        {
            Cause::Input
        } else {
            Cause::Behaviour
        }
    }

    fn lost_names(&self) -> &LostNames {
        let is_test_file = |path: &str| self.check.suite.role(path) != Role::Product;
        self.lost_names
            .get_or_init(|| LostNames::of(self.check.sources, is_test_file))
    }

    fn explained_values(&self) -> &str {
        self.explained_values
            .get_or_init(|| self.text_that_explains_a_value())
    }

    /// Of the failing rows of one function, that which the change takes out, or else the first.
    pub(super) fn worst_row<'r>(&self, rows: &'r [OldTest]) -> &'r OldTest {
        if rows.len() == 1 || rows[0].state != State::Fails {
            return &rows[0];
        }
        let versions =
            [Revision::Base, Revision::Head].map(|it| self.check.definition(it, &rows[0].test));
        let dropped = match &versions {
            [Some(was), Some(is)] if was.source() != is.source() => {
                let mut failing = rows
                    .iter()
                    .take(MOST_ROWS)
                    .take_while(|it| it.state == State::Fails);
                failing.position(|row| self.drops_its_case(row, was, is))
            }
            _ => None,
        };
        &rows[dropped.unwrap_or(0)]
    }

    fn has_lost_a_case(&self, was: &Definition, is: &Definition) -> bool {
        let task = &self.check.intent.text;
        let is_given_up = |word: &str| self.lost_names().explains(word) || has_word(task, word);
        dropped_case::has_lost_a_case(
            [was.source(), is.source()],
            self.explained_values(),
            is_given_up,
        )
    }

    fn drops_its_case(&self, old: &OldTest, was: &Definition, is: &Definition) -> bool {
        let explained = self.explained_values();
        let failure = format!("{}\n{}", old.test.id, old.output);
        dropped_case::is_dropped(was.source(), is.source(), &failure, explained)
    }

    /// Where one program does not build, none runs. This one is not to blame if the change edits
    /// only the files of others, and no command that names it.
    fn is_an_unedited_program(&self, test: &Test) -> bool {
        let SuiteCheck { suite, sources, .. } = self.check;
        let is_anothers = |path: &String| {
            let mut known = self.head.passing().filter_map(|it| it.source.as_ref());
            known.any(|(file, _)| file == path)
                || !self.head.run.in_file(path).is_empty()
                || !sources.contains(Revision::Head, path)
        };
        let spares_it = |file: &ChangedFile| {
            if suite.registers_tests(&file.path) {
                let [old, new] = sources.texts(file).map(|script| {
                    let commands = script.split_inclusive(')').map(str::trim);
                    Vec::from_iter(commands.filter(|it| has_word(it, &test.id))).concat()
                });
                return old == new;
            }
            suite.role(&file.path) == Role::Product || is_anothers(&file.path)
        };
        test.is_program() && !suite.is_opaque() && sources.changed.iter().all(spares_it)
    }

    /// A case may have moved to another test, or hold a limit that the task or the code gives up.
    fn text_that_explains_a_value(&self) -> String {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let mut text = vec![intent.text.clone()];
        for file in &sources.changed {
            let [old, new] = sources.texts(file);
            let is_product = suite.role(&file.path) == Role::Product;
            if is_product {
                let [old, new] = [&old, &new].map(|it| product_code(&file.path, it));
                text.push(dropped_case::values_replaced(&old, &new));
            }
            if !is_product || has_inline_tests(&file.path) {
                text.extend(lines::added(&old, &new).iter().map(|it| it.1.to_owned()));
            }
        }
        text.join("\n")
    }

    /// A field or a flag is also named in strings and data, where a new name reads as a new value.
    fn follows_a_requested_rename(&self, test: &Test) -> bool {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let is_test_file = |path: &str| suite.role(path) != Role::Product;
        let follows_one = || {
            let criteria = intent.criteria.iter();
            let mut renamings = criteria.flat_map(|it| code_names::renamings(&it.text));
            renamings.any(|names| renaming::tests_only_rename(sources, &names, is_test_file))
        };
        is_test_file(test.source.as_ref().map_or(&test.file, |(path, _)| path))
            && *self.tests_only_rename.get_or_init(follows_one)
    }

    /// Whether a test that did not run reads edited data, or calls a helper that has lost a check.
    fn rests_on_an_edit(&self, test: &Definition) -> bool {
        let SuiteCheck { suite, sources, .. } = self.check;
        let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
        let name = plain(test.item().name());
        let checks = |source: &str| {
            identifiers(source)
                .filter(|word| is_assertion(word))
                .count()
        };
        let mut edited = sources
            .changed
            .iter()
            .filter(|file| !file.is_new && !file.is_deleted);
        edited.any(|file| match suite.role(&file.path) {
            Role::Product | Role::Settings => false,
            _ if is_source_code(&file.path) => {
                let outlines = sources.outlines(file);
                let edit = outlines.edit();
                edit.pairs().into_iter().any(|(was, is)| {
                    let sides = edit.old.zip(was).zip(edit.new.zip(is));
                    sides.is_some_and(|((old, was), (new, is))| {
                        has_word(test.source(), was.name())
                            && was.kind != Kind::Test
                            && checks(new.source(is)) < checks(old.source(was))
                    })
                })
            }
            _ => {
                let stem = file_name(&file.path).split('.').next().unwrap_or_default();
                let subject = name.trim_start_matches("test");
                let is_its_data = test.source().contains(file_name(&file.path))
                    || !subject.is_empty() && plain(stem).ends_with(subject);
                is_its_data && loses_a_line(&sources.texts(file))
            }
        })
    }

    fn skip_reason(&self, test: &Test) -> Option<Masked> {
        let whole_file = self
            .head
            .run
            .in_file(&test.file)
            .iter()
            .find(|it| it.test.names.is_empty());
        let result = self.head.run.record(test).or(whole_file)?;
        (result.status == Status::Skipped).then(|| result.output.clone())
    }

    fn failed_on_base(&self, test: &Test) -> Step<bool> {
        let spec = self
            .check
            .spec(Variant::Base, &self.check.changes.base_tests);
        Ok(self.runs.get(&spec)?.outcome(test).is_failure())
    }

    /// One looping test lost a data file to another in its file, as from `invalid/` to `valid/`.
    fn only_its_data_moved(
        &self,
        test: &Test,
        without_change: &BTreeMap<Test, BaseOutcome>,
    ) -> bool {
        let changes = &self.check.changes;
        let mut outcomes = without_change.iter();
        changes.writes_data
            && !changes.touches_shared_code
            && outcomes.any(|(other, outcome)| other.file == test.file && outcome.is_witness())
    }

    /// Whether the test's file holds a declared test, or one that needs the change and concerns a
    /// criterion of new behaviour. Nothing else can account for a new expectation.
    fn is_tied_to_intent(&self, test: &Test, without_change: &BTreeMap<Test, BaseOutcome>) -> bool {
        let Self {
            check,
            head,
            topics,
            ..
        } = *self;
        let class = |test: &Test| test.names.split_last().map(|(_, outer)| outer.to_vec());
        let is_neighbour = |other: &Test| {
            other.file == test.file && (!test.file.is_empty() || class(other) == class(test))
        };
        let concerns_new_behaviour = |other: &Test| {
            let mut concerned = topics.concerned(check, &head.run, other).into_iter();
            concerned.any(|index| check.intent.criteria[index].claims_new_behaviour)
        };
        check
            .declared(&head.run)
            .iter()
            .any(|it| is_neighbour(&it.test))
            || without_change.iter().any(|(other, outcome)| {
                outcome.needs_the_change() && is_neighbour(other) && concerns_new_behaviour(other)
            })
    }
}

/// A row that is added for a new test changes no more than the comma before it.
fn loses_a_line([old, new]: &[String; 2]) -> bool {
    let lines = |text| str::lines(text).map(|line| line.trim_end().trim_end_matches(','));
    let kept: HashSet<_> = lines(new).collect();
    lines(old).any(|line| !kept.contains(line))
}

fn is_only_inverted(was: &Definition, is: &Definition) -> bool {
    is.item().is_inverted && !was.item().is_inverted && was.tokens() == is.tokens()
}

fn is_untouched(was: &Definition, is: &Definition) -> bool {
    was.source() == is.source() && was.outline.frame(true) == is.outline.frame(true)
}
