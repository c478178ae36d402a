//! The verdict and its exit code, as pure functions of the evidence.

use serde::{Deserialize, Serialize};

use crate::report::{CriterionReport, CriterionStatus, Effect, Problem, ProblemKind, Verdict};

/// The mildest verdict that fails the command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailOn {
    Blocked,
    #[default]
    Inconclusive,
    /// As the default, and changed code that the tests do not hold.
    Untested,
    Gaps,
}

impl CriterionReport {
    /// What this criterion alone does to the verdict.
    pub fn effect(&self) -> Effect {
        match (self.result, self.required) {
            (CriterionStatus::Proven, _) => Effect::Note,
            (CriterionStatus::Supported, _) if !self.needs_proof => Effect::Note,
            (CriterionStatus::Blocked, true) => Effect::Blocked,
            (CriterionStatus::Open, true) => Effect::Inconclusive,
            _ => Effect::Gap,
        }
    }
}

impl Verdict {
    pub(crate) fn of(criteria: &[CriterionReport], problems: &[Problem]) -> Self {
        let nothing_asked = criteria
            .iter()
            .all(|criterion| !criterion.required)
            .then_some(Effect::Inconclusive);
        let effects = criteria
            .iter()
            .map(CriterionReport::effect)
            .chain(problems.iter().map(|problem| problem.effect));
        match effects.chain(nothing_asked).min() {
            Some(Effect::Blocked) => Self::Blocked,
            Some(Effect::Inconclusive) => Self::Inconclusive,
            Some(Effect::Gap) => Self::ReadyWithGaps,
            Some(Effect::Note) | None => Self::Ready,
        }
    }

    pub(crate) fn exit_code(self, problems: &[Problem], fail_on: FailOn) -> u8 {
        let all_ran = problems
            .iter()
            .all(|problem| problem.kind != ProblemKind::NotRun);
        let is_untested = problems.iter().any(|it| it.kind.is_untested_code());
        match (self, fail_on) {
            (Self::Blocked, _) => 1,
            (Self::Inconclusive, FailOn::Blocked) if all_ran => 0,
            (Self::Inconclusive, _) | (Self::ReadyWithGaps, FailOn::Gaps) => 4,
            (Self::ReadyWithGaps, FailOn::Untested) if is_untested => 4,
            (Self::ReadyWithGaps | Self::Ready, _) => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn criterion(result: CriterionStatus, required: bool) -> CriterionReport {
        let (id, text, evidence) = Default::default();
        CriterionReport {
            id,
            text,
            required,
            result,
            evidence,
            likely_tests: Vec::new(),
            needs_proof: true,
            reason: None,
            next: None,
            accepted_by: None,
            judge: None,
        }
    }

    fn problem(kind: ProblemKind, effect: Effect) -> Problem {
        Problem {
            kind,
            effect,
            tests: Vec::new(),
            message: "".into(),
            path: None,
            line: None,
        }
    }

    #[test]
    fn the_gravest_evidence_decides() {
        let proven = || criterion(CriterionStatus::Proven, true);
        for (other, required, verdict) in [
            (CriterionStatus::Proven, true, Verdict::Ready),
            (CriterionStatus::Proven, false, Verdict::Ready),
            (CriterionStatus::Supported, true, Verdict::ReadyWithGaps),
            (CriterionStatus::Accepted, true, Verdict::ReadyWithGaps),
            (CriterionStatus::Blocked, false, Verdict::ReadyWithGaps),
            (CriterionStatus::Open, false, Verdict::ReadyWithGaps),
            (CriterionStatus::Open, true, Verdict::Inconclusive),
            (CriterionStatus::Blocked, true, Verdict::Blocked),
        ] {
            assert_eq!(
                Verdict::of(&[proven(), criterion(other, required)], &[]),
                verdict,
                "{other:?} {required}"
            );
        }
        for (effect, verdict) in [
            (Effect::Note, Verdict::Ready),
            (Effect::Gap, Verdict::ReadyWithGaps),
            (Effect::Inconclusive, Verdict::Inconclusive),
            (Effect::Blocked, Verdict::Blocked),
        ] {
            assert_eq!(
                Verdict::of(&[proven()], &[problem(ProblemKind::Flaky, effect)]),
                verdict
            );
        }
    }

    #[test]
    fn fail_on_untested_takes_only_the_gaps_of_untested_code() {
        for (kind, code) in [
            (ProblemKind::UntestedChange, 4),
            (ProblemKind::WeakTests, 4),
            (ProblemKind::PartialSuite, 0),
        ] {
            let problems = [problem(kind, Effect::Gap)];
            assert_eq!(
                Verdict::ReadyWithGaps.exit_code(&problems, FailOn::Untested),
                code
            );
        }
        assert_eq!(Verdict::Inconclusive.exit_code(&[], FailOn::Untested), 4);
    }

    #[test]
    fn with_nothing_required_nothing_is_ready() {
        assert_eq!(Verdict::of(&[], &[]), Verdict::Inconclusive);
        assert_eq!(
            Verdict::of(&[criterion(CriterionStatus::Proven, false)], &[]),
            Verdict::Inconclusive
        );
    }

    #[test]
    fn no_flag_excuses_a_block_or_a_run_that_did_not_happen() {
        let not_run = [problem(ProblemKind::NotRun, Effect::Inconclusive)];
        assert_eq!(Verdict::Inconclusive.exit_code(&[], FailOn::Blocked), 0);
        assert_eq!(
            Verdict::Inconclusive.exit_code(&not_run, FailOn::Blocked),
            4
        );
        assert_eq!(Verdict::Blocked.exit_code(&[], FailOn::Blocked), 1);
        assert_eq!(Verdict::ReadyWithGaps.exit_code(&[], FailOn::Gaps), 4);
        assert_eq!(
            Verdict::ReadyWithGaps.exit_code(&[], FailOn::Inconclusive),
            0
        );
    }
}
