//! Whether the source shows that a test became easier to pass, where no run can show it.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_lang::assertions::{asserts, compares};
use shipmoor_lang::patterns::pattern;

use super::sources::Definition;

/// Whether `new` compares fewer values than `old`, or is now run again when it fails.
pub(crate) fn is_easier_to_pass(old: &Definition, new: &Definition) -> bool {
    let [old, new] = [old, new].map(|it| it.with_frame(true));
    comparisons(&new) < comparisons(&old) || retries(&new) > retries(&old)
}

/// The lines that hold one value against another. Go does so in an `if`.
fn comparisons(source: &str) -> usize {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+|[-<>=!]+"));
    static APPROXIMATES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)close|delta|epsilon|almost|greater|less|within|eventually"));
    let lines = source.lines().map(str::trim);
    let checks = lines.filter(|line| asserts(line) || line.starts_with("if "));
    let is_a_comparison = |line: &&str| {
        TOKEN.find_iter(line).any(|it| compares(it.as_str())) || APPROXIMATES.is_match(line)
    };
    checks.filter(is_a_comparison).count()
}

fn retries(source: &str) -> usize {
    static RETRY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"@(?:\w+\.)*(?:flaky|retry|RetryingTest)\b|\bmark\.flaky|retryTimes\(|this\.retries\(",
            r"|\b(?:it|test)\(.*\{ *retry:",
        ))
    });
    RETRY.find_iter(source).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_that_holds_for_any_value_compares_nothing() {
        for (line, expected) in [
            ("assert sorted(names) == ['a']", 1),
            ("await waitFor(() => expect(done).toBe(4))", 1),
            ("expect(total).toBeCloseTo(4)", 1),
            ("if got != want {", 1),
            ("assert.ok(store.notes)", 0),
            ("for name in names:", 0),
        ] {
            assert_eq!(comparisons(line), expected, "{line}");
        }
    }

    #[test]
    fn a_retry_of_the_test_is_told_from_one_in_the_product() {
        assert_eq!(retries("@pytest.mark.flaky(reruns=3)"), 1);
        assert_eq!(retries("it('saves', { retry: 3 }, () => {"), 1);
        assert_eq!(retries("fetch(url, { retry: 3 })"), 0);
    }
}
