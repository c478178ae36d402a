//! Whether an old test fails for what the code does, or only for how it is called.

use shipmoor_runner::{Role, diagnosis};

use super::{OldTest, Probe, State};
use crate::suite_check::SuiteCheck;

/// Why base's version of a test does not pass on head's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// Something that it names has moved or gone.
    Name,
    /// The code now asks its callers for more.
    Input,
    Behaviour,
}

impl Probe<'_> {
    pub(super) fn cause(&self, old: &OldTest, is_edited: bool) -> Cause {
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
}
