//! The words by which tests assert, in every language and framework that we know.

use crate::identifiers::identifiers;

/// Whether an identifier makes or shapes an assertion, as `assertEqual`, `toBe` and `Fatalf` do.
pub fn is_assertion(word: &str) -> bool {
    const STARTS: &str = "assert ASSERT EXPECT REQUIRE CHECK debug_assert Fatal Equal \
                          toBe toEqual toStrict toHave toMatch toThrow toContain";
    const WHOLE: &str = "expect raises should Error Errorf Fail FailNow NoError";
    STARTS.split_whitespace().any(|it| word.starts_with(it))
        || WHOLE.split_whitespace().any(|it| word == it)
}

/// Whether a line of a test asserts something.
pub fn asserts(line: &str) -> bool {
    identifiers(line).any(is_assertion)
}

/// Whether a token holds one value against another, which is more than asking if a name exists.
pub fn compares(token: &str) -> bool {
    const WHOLE: &str = "== != === !== < > <= >= in is toBe assert_ne assertIs assertIn";
    const PARTS: &str = "eq match contain raises throw same length assertthat";
    let lower = token.to_ascii_lowercase();
    WHOLE.split_whitespace().any(|it| token == it)
        || PARTS.split_whitespace().any(|it| lower.contains(it))
}

/// Whether source text draws on something that differs from run to run.
pub fn draws_on_chance(text: &str) -> bool {
    const SIGNS: &str = "rand uuid secrets entropy shuffle getpid process.pid process::id hash( \
                         time( time_ns .now ::now nano hrtime perf_counter monotonic \
                         thread concurren";
    let lower = text.to_ascii_lowercase();
    SIGNS.split_whitespace().any(|sign| lower.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_is_told_from_a_name_that_resembles_one() {
        for line in [
            "assert x",
            "t.Fatalf(\"no\")",
            "expect(a).toBe(1)",
            "EXPECT_EQ(a, b);",
        ] {
            assert!(asserts(line), "{line}");
        }
        for line in ["expected = 3", "const a = require('a')", "a.toString()"] {
            assert!(!asserts(line), "{line}");
        }
    }
}
