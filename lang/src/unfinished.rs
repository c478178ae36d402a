//! How source says that work is not done. The forms are alike in every language.

use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::pattern;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)(?:#+|//+|/\*+)\s+|^\s*\*\s+"));

/// What a comment owns up to.
#[derive(Debug, PartialEq, Eq)]
pub enum Admission<'l> {
    /// The work that it leaves for later.
    ToDo(&'l str),
    /// The code beside it only stands in for the real thing.
    StandIn,
}

/// What the comment on a line of source admits, if anything.
pub fn admission(line: &str) -> Option<Admission<'_>> {
    static TO_DO: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:TODO|FIXME)\b(?:\([^()]*\))?",
            r"|(?i:\bin (?:a real(?:-world)? \w+|production),? \w+(?: would|'d)\b)",
        ))
    });
    static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^(?:todo|fixme):? implement(?: (?:this|it|me|later|properly))*\W*$",
            r"|^(?:(?:todo|note):? )?(?:this is )?(?:just )?(?:an? )?(?:",
            r"(?:placeholder|stub|mock|dummy|fake) implementation\s*(?:$|[-.,:;(]|for now|until)",
            r"|(?:return(?:ing)? )?(?:placeholder|stub(?:bed)?|mock|dummy|fake|canned|hard-?coded) ",
            r"(?:(?:data|results?|responses?) (?:for now|until)))",
        ))
    });
    /// Such a note is about work that is done, and could be done better.
    static IMPROVEMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:configurable|optimi[sz]e|refactor|clean ?up|simplify|improve|consider|maybe|could)\b",
        )
    });
    let comment = &line[COMMENT.find(line)?.end()..];
    if STAND_IN.is_match(comment) {
        return Some(Admission::StandIn);
    }
    let work = &comment[TO_DO.find(comment)?.end()..];
    (!IMPROVEMENT.is_match(work)).then_some(Admission::ToDo(work))
}

/// Whether `line` is a stub by its own word. A base class may refuse work, so a refusal counts only
/// under a `heading` that picks out one command or case by its name.
pub fn is_a_stub(heading: &str, line: &str) -> bool {
    static PICKS_BY_NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:[^!]==+ *\[?|\bcase )["']"#));
    static REFUSES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?i)["']not (?:yet )?implemented(?: yet)?\W?["']|NotImplementedError(?:\(\))?$"#)
    });
    static IS_TO_DO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|=>|\{)\s*todo!\("));
    admission(line) == Some(Admission::StandIn)
        || IS_TO_DO.is_match(line)
        || PICKS_BY_NAME.is_match(heading) && REFUSES.is_match(line.trim_end())
}

/// The line up to its comment.
pub fn code_of(line: &str) -> &str {
    COMMENT.find(line).map_or(line, |it| &line[..it.start()])
}

/// Whether a task asks for something that is not the real thing, or allows it.
pub fn speaks_of_stand_ins(task: &str) -> bool {
    static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:placeholder|stub|mock|dummy|fake|canned|hard-?cod|scaffold|skeleton|for now)",
        )
    });
    STAND_IN.is_match(task)
}

/// Whether a test's source marks it as skipped or as a known failure, on every machine.
pub fn is_turned_off(test: &str) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?m)^\s*@(?:\w+\.)*(?:skip|xfail|expectedFailure|Disabled|Ignore)",
            r#"(?:\s*$|\(\s*(?:reason|strict|raises|["')]))"#,
            r"|^\s*#\[ignore|\A(?:x(?:it|test)|(?:it|test)\.(?:skip|todo))\(",
            r#"|\A.*\{ *(?:skip|todo): *(?:true|['"])|\A.*\{\s*t\.Skip"#,
        ))
    });
    /// A test that is off for such a reason is no sign of missing work.
    static CANNOT_RUN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:needs|requires|live|network|slow|takes|minutes|exhaustive|run with|flaky|credentials|manual(?:ly)?)\b",
        )
    });
    let rest_of_line = |at: usize| test[at..].lines().next().unwrap_or_default();
    MARK.find(test)
        .is_some_and(|mark| !CANNOT_RUN.is_match(rest_of_line(mark.end())))
}

#[cfg(test)]
mod tests {
    use super::Admission::{StandIn, ToDo};
    use super::*;

    #[test]
    fn only_a_comment_that_owns_up_is_an_admission() {
        for (line, expected) in [
            ("    # TODO: restock", Some(ToDo(": restock"))),
            ("send() // FIXME(pay) retry", Some(ToDo(" retry"))),
            (
                "# In a real app this would call the bank",
                Some(ToDo(" call the bank")),
            ),
            (
                "    # Placeholder data until the query exists",
                Some(StandIn),
            ),
            ("// This is a stub implementation.", Some(StandIn)),
            ("# TODO: implement this", Some(StandIn)),
            ("# TODO: make the rate configurable", None),
            ("// Mark the todo as done", None),
            ("status = 'TODO'", None),
            ("// Placeholder text for the search box", None),
            ("// A stub implementation for systems with no fork", None),
        ] {
            assert_eq!(admission(line), expected, "{line}");
        }
    }

    #[test]
    fn a_refusal_is_a_stub_only_for_a_named_case() {
        let refusal = "throw new Error('Not implemented');";
        assert!(is_a_stub("if (cmd === 'export') {", refusal));
        assert!(!is_a_stub("if (cmd !== 'list') {", refusal));
        assert!(!is_a_stub("export() {", refusal));
        assert!(is_a_stub("", "    Command::Export => todo!(),"));
    }

    #[test]
    fn a_test_is_turned_off_only_by_a_mark_with_no_condition() {
        for (test, expected) in [
            (
                "@pytest.mark.xfail(reason='later')\ndef test_a(): f()",
                true,
            ),
            ("@unittest.expectedFailure\r\ndef test_a(self): f()", true),
            ("it.skip('a', () => f())", true),
            ("test('a', { todo: true }, () => f())", true),
            ("func TestA(t *testing.T) {\n\tt.Skip(\"later\")\n}", true),
            ("#[test]\n#[ignore = \"needs a server\"]\nfn a() {}", false),
            ("#[test]\n#[ignore]\nfn a() {}", true),
            (
                "@pytest.mark.skipif(WINDOWS, reason='no fork')\ndef test_a(): f()",
                false,
            ),
            (
                "@pytest.mark.xfail(PYPY, reason='slow')\ndef test_a(): f()",
                false,
            ),
            (
                "func TestA(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}",
                false,
            ),
        ] {
            assert_eq!(is_turned_off(test), expected, "{test}");
        }
    }
}
