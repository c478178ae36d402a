//! The problem that an import of a removed name makes.

use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use super::diagnostic::Diagnostic;
use crate::diff::dangling::DanglingUse;
use crate::report::{Effect, ProblemKind};

pub(super) fn diagnostic(
    DanglingUse {
        name,
        module,
        place,
    }: &DanglingUse,
) -> Diagnostic {
    let [path, name, module] = [&place.path, name, module].map(|it| Masked::identifier(it));
    let message = masked!(
        "{}:{} still uses `{}`, which the change takes out of {}",
        path,
        place.line,
        name,
        module
    );
    Diagnostic::new(ProblemKind::Regression, Effect::Inconclusive, message)
        .then("Update that use, and add a test that loads its file.")
        .at(&place.path, Some(place.line))
}
