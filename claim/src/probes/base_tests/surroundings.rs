//! What a change does around an old test: to its data, its helpers and its registration.

use std::collections::{BTreeMap, HashSet};

use shipmoor_lang::assertions::is_assertion;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::is_source_code;
use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::outline::Kind;
use shipmoor_lang::paths::file_name;
use shipmoor_runner::{Role, Test};

use super::Probe;
use crate::diff::rewrite::{self, Rewrite};
use crate::diff::sources::{ChangedFile, Definition, Revision};
use crate::diff::{gained_input, signed_in};
use crate::evidence::BaseOutcome;
use crate::suite_check::SuiteCheck;

impl Probe<'_> {
    /// Whether a test that did not run reads edited data, or calls a helper that has lost a check.
    pub(super) fn rests_on_an_edit(&self, test: &Definition) -> bool {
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

    /// Whether the test, with its helpers and data, only gives an input as the task now wants it.
    pub(super) fn only_follows_an_input_rule(&self, was: &Definition, is: &Definition) -> bool {
        let SuiteCheck {
            suite,
            sources,
            intent,
            ..
        } = self.check;
        let mut tests = [was, is].map(|it| it.with_frame(suite.role(&it.path) != Role::Product));
        let mut product = [String::new(), String::new()];
        for file in sources.changed.iter().filter(|it| !it.is_new) {
            let texts = match suite.role(&file.path) {
                Role::Module => continue,
                Role::Support | Role::Settings => &mut tests,
                Role::Product => &mut product,
            };
            for (all, text) in texts.iter_mut().zip(sources.texts(file)) {
                *all += &product_code(&file.path, &text);
            }
        }
        let [tests, product] = [&tests, &product].map(|[old, new]| [old.as_str(), new]);
        let is_kept = rewrite::compare(was, is, self.lost_names()) != Rewrite::Other
            && !rewrite::frame_is_weaker(was, is);
        if is_kept && gained_input::is_called_for(tests, product, &intent.text) {
            return true;
        }
        if is_kept && signed_in::is_called_for(was, tests, &intent.text) {
            return true;
        }
        let limits = self.check.moved_limits();
        let gains_no_code = was.tokens().len() == is.tokens().len();
        gains_no_code && limits.explain_lengths(tests, &intent.text)
    }

    /// Where one program does not build, none runs. This one is not to blame if the change edits
    /// only the files of others, and no command that names it.
    pub(super) fn is_an_unedited_program(&self, test: &Test) -> bool {
        let SuiteCheck { suite, sources, .. } = self.check;
        let belongs_to_another = |path: &String| {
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
            suite.role(&file.path) == Role::Product || belongs_to_another(&file.path)
        };
        test.is_program() && !suite.is_opaque() && sources.changed.iter().all(spares_it)
    }

    /// One looping test lost a data file to another in its file, as from `invalid/` to `valid/`.
    pub(super) fn only_its_data_moved(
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
}

/// A row that is added for a new test changes no more than the comma before it.
fn loses_a_line([old, new]: &[String; 2]) -> bool {
    let lines = |text| str::lines(text).map(|line| line.trim_end().trim_end_matches(','));
    let kept: HashSet<_> = lines(new).collect();
    lines(old).any(|line| !kept.contains(line))
}
