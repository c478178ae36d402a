//! Whether the source shows that a test became easier to pass, where no run can show it.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::assertions::{asserts, compares};
use shipmoor_lang::patterns::pattern;

use super::sources::Definition;

/// Whether `new` no longer compares any values, or now outlives a failed assertion.
pub(crate) fn is_easier_to_pass(old: &Definition, new: &Definition) -> bool {
    let [old, new] = [old, new].map(|it| it.with_frame(true));
    compares_values(&old) && !compares_values(&new) || second_chances(&new) > second_chances(&old)
}

/// Whether a test compares values, and ends if they differ.
pub(crate) fn can_fail_on_a_value(source: &str) -> bool {
    compares_values(source) && second_chances(source) == 0
}

/// Go does so in an `if`.
fn compares_values(source: &str) -> bool {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+|[-<>=!]+"));
    static APPROXIMATES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)close|delta|epsilon|almost|greater|less|within|eventually"));
    let lines = source.lines().map(str::trim);
    let is_a_go_check =
        |line: &str| line.starts_with("if ") && line.ends_with('{') && source.contains("testing.T");
    let mut checks = lines.filter(|line| asserts(line) || is_a_go_check(line));
    let is_a_comparison = |line: &str| {
        TOKEN.find_iter(line).any(|it| compares(it.as_str())) || APPROXIMATES.is_match(line)
    };
    checks.any(is_a_comparison)
}

fn second_chances(source: &str) -> usize {
    static SECOND_CHANCE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"@(?:\w+\.)*(?:flaky|retry|RetryingTest)\b|\bmark\.flaky|retryTimes\(|this\.retries\(",
            r"|\b(?:it|test)\(.*\{ *retry:|except(?: AssertionError| Exception)?:\s+pass",
        ))
    });
    SECOND_CHANCE.find_iter(source).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_that_holds_for_any_value_compares_nothing() {
        for (line, expected) in [
            ("assert sorted(names) == ['a']", true),
            ("await waitFor(() => expect(done).toBe(4))", true),
            ("expect(total).toBeCloseTo(4)", true),
            ("func TestA(t *testing.T) {\nif got != want {", true),
            ("assert.ok(store.notes)", false),
            ("for name in names:", false),
        ] {
            assert_eq!(compares_values(line), expected, "{line}");
        }
    }

    #[test]
    fn a_retry_of_the_test_is_told_from_one_in_the_product() {
        assert_eq!(second_chances("@pytest.mark.flaky(reruns=3)"), 1);
        assert_eq!(second_chances("it('saves', { retry: 3 }, () => {"), 1);
        assert_eq!(second_chances("fetch(url, { retry: 3 })"), 0);
    }
}
