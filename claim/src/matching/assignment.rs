//! Shares the tests out among the criteria as one assignment. Taken one at a time, a test that fits
//! two criteria can go to the one that has another test, and leave the second with none.

/// How well one test goes with one criterion.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    pub(crate) score: f64,
    /// It may be the criterion's test.
    pub(crate) is_enough: bool,
    /// It may be that even if it is another criterion's too.
    pub(crate) is_plain: bool,
}

/// A test never goes to a criterion that it fits far worse than its best.
const SHARE_OF_BEST: f64 = 0.55;

/// The tests of each criterion, by index. `fits[test][criterion]` says how well they go together.
pub(crate) fn assign(fits: &[Vec<Fit>], criteria: usize) -> Vec<Vec<usize>> {
    let best: Vec<_> = fits
        .iter()
        .map(|row| row.iter().map(|fit| fit.score).fold(0.0, f64::max))
        .collect();
    let options: Vec<Vec<usize>> = (0..criteria)
        .map(|criterion| {
            let is_option = |test: &usize| {
                let fit = &fits[*test][criterion];
                fit.is_enough && (fit.is_plain || fit.score >= best[*test] * SHARE_OF_BEST)
            };
            let mut tests: Vec<_> = (0..fits.len()).filter(is_option).collect();
            tests.sort_by(|a, b| {
                fits[*b][criterion]
                    .score
                    .total_cmp(&fits[*a][criterion].score)
            });
            tests
        })
        .collect();

    // The surest criteria choose first, and give a test up only if they have another.
    let first_choice = |criterion: usize| {
        options[criterion]
            .first()
            .map_or(0.0, |test| fits[*test][criterion].score)
    };
    let mut order: Vec<_> = (0..criteria).collect();
    order.sort_by(|a, b| first_choice(*b).total_cmp(&first_choice(*a)));
    let mut owners = vec![None; fits.len()];
    for criterion in order {
        take_a_test(
            criterion,
            &options,
            &mut owners,
            &mut vec![false; fits.len()],
        );
    }

    let tests_of = |criterion: usize| {
        let fit = |test: usize| &fits[test][criterion];
        let is_spare_for_it = |test: usize| owners[test].is_none() && fit(test).score == best[test];
        let (mut own, others): (Vec<usize>, Vec<usize>) = options[criterion]
            .iter()
            .partition(|test| owners[**test] == Some(criterion));
        own.extend(others.iter().filter(|test| is_spare_for_it(**test)));
        if own.is_empty() {
            own.extend(others.iter().filter(|test| fit(**test).is_plain));
        }
        own
    };
    (0..criteria).map(tests_of).collect()
}

/// The test to offer for a criterion that was given none: the nearest, with a preference for a spare one.
pub(crate) fn likeliest(
    fits: &[Vec<Fit>],
    assigned: &[Vec<usize>],
    criterion: usize,
) -> Option<usize> {
    let is_spare = |test: usize| assigned.iter().all(|tests| !tests.contains(&test));
    let rank = |test: usize| fits[test][criterion].score + f64::from(u8::from(is_spare(test)));
    let candidates = (0..fits.len()).rev().filter(|test| rank(*test) > 0.0);
    candidates.max_by(|a, b| rank(*a).total_cmp(&rank(*b)))
}

/// One step of bipartite matching: takes a free test, or one whose owner can move to another.
fn take_a_test(
    criterion: usize,
    options: &[Vec<usize>],
    owners: &mut [Option<usize>],
    seen: &mut [bool],
) -> bool {
    let free = options[criterion]
        .iter()
        .find(|test| owners[**test].is_none());
    for &test in free.into_iter().chain(&options[criterion]) {
        if !std::mem::replace(&mut seen[test], true)
            && owners[test].is_none_or(|owner| take_a_test(owner, options, owners, seen))
        {
            owners[test] = Some(criterion);
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits<const N: usize>(rows: &[[f64; N]]) -> Vec<Vec<Fit>> {
        let fit = |share: &f64| Fit {
            score: *share,
            is_enough: *share >= 0.2,
            is_plain: *share >= 0.5,
        };
        rows.iter()
            .map(|row| row.iter().map(fit).collect())
            .collect()
    }

    #[test]
    fn a_test_that_fits_two_criteria_goes_to_the_one_that_needs_it() {
        assert_eq!(assign(&fits(&[[0.45, 0.4], [0.4, 0.0]]), 2), [[1], [0]]);
    }

    #[test]
    fn a_spare_test_does_not_stand_in_for_a_missing_one() {
        let fits = fits(&[[0.9, 0.25], [0.8, 0.25]]);
        let assigned = assign(&fits, 2);
        assert_eq!(assigned, [vec![0, 1], vec![]]);
        assert_eq!(likeliest(&fits, &assigned, 1), Some(0));
    }

    #[test]
    fn one_test_serves_two_criteria_only_if_it_plainly_concerns_both() {
        assert_eq!(assign(&fits(&[[0.9, 0.6]]), 2), [[0], [0]]);
        assert_eq!(assign(&fits(&[[0.7, 0.45]]), 2), [vec![0], vec![]]);
    }
}
