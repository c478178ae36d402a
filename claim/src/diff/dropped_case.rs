//! Tells a test whose failing case was taken out from one that now expects something else.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::assertions::{asserts, is_assertion};
use shipmoor_lang::identifiers::{has_word, identifiers};
use shipmoor_lang::outline::Kind;
use shipmoor_lang::patterns::pattern;

use super::sources::Definition;

/// `old` and `new` are a test's source, and `failure` is what `old` prints on the new code.
/// A case is accounted for if `explained` has one of its values.
pub(crate) fn is_dropped(old: &str, new: &str, failure: &str, explained: &str) -> bool {
    let [old, new, explained] = [old, new, explained].map(unquote_csv_rows);
    let (old, new, explained) = (&*old, &*new, &*explained);
    let is_in_failure = |value: &str| has_word(failure, value);
    let old_values = values(old);
    let expects_the_new_result = (values(new).difference(&old_values)).any(|it| is_in_failure(it));
    if expects_the_new_result {
        return false;
    }
    unexplained(old, new, explained).any(|case| telling_values(case).any(is_in_failure))
}

/// For a test that cannot run on the new code: whether it has fewer cases, and one that has gone
/// has neither an `explained` value nor a word that `is_given_up`.
pub(crate) fn has_lost_a_case(
    [old, new]: [&str; 2],
    explained: &str,
    is_given_up: impl Fn(&str) -> bool,
) -> bool {
    let [old, new, explained] = [old, new, explained].map(unquote_csv_rows);
    let is_obsolete =
        |case: &str| identifiers(case).any(|it| !has_word(&new, it) && is_given_up(it));
    // A test that keeps none of its cases was written anew.
    let in_new = values(&new);
    let lives_on = |case: &str| {
        let own = BTreeSet::from_iter(telling_values(case));
        !own.is_empty() && own.is_subset(&in_new)
    };
    has_fewer_cases(&old, &new)
        && cases(&old).any(lives_on)
        && unexplained(&old, &new, &explained).any(|case| !is_obsolete(case))
}

/// The cases of `old`, each with an input and a result, of which `new` and `explained` have no trace.
fn unexplained<'t>(
    old: &'t str,
    new: &'t str,
    explained: &'t str,
) -> impl Iterator<Item = &'t str> {
    let kept: HashSet<_> = new.lines().map(str::trim).collect();
    let explained = LazyCell::new(|| values(explained));
    // Where a case has gone for good, a value that it shared with the others is no trace of it.
    let is_shorter = has_fewer_cases(old, new);
    let stayed = cases(old).filter(|case| is_shorter && kept.contains(case));
    let shared = HashSet::<_>::from_iter(stayed.flat_map(values));
    cases(old).filter(move |case| {
        let mut own = telling_values(case)
            .filter(|it| !shared.contains(it))
            .peekable();
        !kept.contains(case)
            && (values(case).len() >= 2 || passes_a_value(case))
            && own.peek().is_some()
            && own.all(|value| !explained.contains(value))
    })
}

/// As `assert not is_valid("3x")` does, whose result is no literal.
fn passes_a_value(case: &str) -> bool {
    static CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(\w+)\(-?["'\d]"#));
    CALL.captures_iter(case).any(|call| !is_assertion(&call[1]))
}

/// Any test has a zero or a one.
fn telling_values(case: &str) -> impl Iterator<Item = &str> {
    let values = values(case).into_iter();
    values.filter(|value| !matches!(*value, "0" | "1"))
}

/// The values, in quotes, of the lines that an edit removes, unless its new lines have them too.
pub(crate) fn values_given_up(old: &str, new: &str) -> String {
    let values_added = |from, to| {
        let added = lines::added(from, to).into_iter();
        BTreeSet::from_iter(added.flat_map(|(_, line)| values(line)))
    };
    let given_up = &values_added(new, old) - &values_added(old, new);
    given_up.iter().map(|it| format!("\"{it}\"\n")).collect()
}

pub(crate) fn has_fewer_cases(old: &str, new: &str) -> bool {
    cases(&unquote_csv_rows(new)).count() < cases(&unquote_csv_rows(old)).count()
}

/// Whether `new` is `old` without the field `key`: its entries, and the lines that check only it.
pub(crate) fn loses_only(old: &str, new: &str, key: &str) -> bool {
    if !has_word(old, key) {
        return false;
    }
    let entry = format!(
        r#"["']?\b{}["']?\s*[:=]\s*(?:"[^"]*"|'[^']*'|[\w.]+)"#,
        regex::escape(key)
    );
    let without_entries = pattern(&entry).replace_all(old, "");
    let rest = without_entries.lines().filter(|line| !has_word(line, key));
    rest.flat_map(identifiers).eq(identifiers(new))
}

/// Whether a test program still has a function that it no longer calls.
pub(crate) fn is_no_longer_called(old: &Definition, new: &Definition) -> bool {
    let [before, after] = [old, new].map(|program| {
        let mut mentions: HashMap<&str, usize> = HashMap::new();
        for token in program.tokens() {
            *mentions.entry(token.text).or_default() += 1;
        }
        mentions
    });
    let functions = new
        .outline
        .items()
        .iter()
        .filter(|it| it.kind == Kind::Function);
    let mut checking = functions.filter(|it| new.outline.source(it).lines().any(asserts));
    checking.any(|it| after.get(it.name()) == Some(&1) && before.get(it.name()) > Some(&1))
}

/// The lines that assert, and the rows of a table that the test goes through.
fn cases(test: &str) -> impl Iterator<Item = &str> {
    static TABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\b(?:for|parametrize|each|CsvSource)\b"));
    let has_table = TABLE.is_match(test);
    let mut has_asserted = false;
    test.lines().map(str::trim).filter(move |line| {
        has_asserted |= asserts(line);
        asserts(line) || has_table && !has_asserted && line.starts_with(['(', '[', '{'])
    })
}

/// JUnit writes a row as one string. It becomes a tuple, whose numbers are values of their own.
fn unquote_csv_rows(code: &str) -> Cow<'_, str> {
    static ROW: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^[ \t]*"([^"\n]*,[^"\n]*)",?\s*?$"#));
    ROW.replace_all(code, "($1)")
}

/// The numbers in `code`, and what its strings hold.
fn values(code: &str) -> BTreeSet<&str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""([^"\n]*)"|'([^'\n]*)'|\b(\d+(?:\.\d+)?)\b"#));
    let values = VALUE.captures_iter(code).map(|it| it.extract());
    let values = values.map(|(_, [value])| value);
    values.filter(|value| !value.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_is_dropped_if_neither_it_nor_its_new_result_is_written_down() {
        let old = "assert fee(20) == 5\nassert fee(7) == 3";
        let failure = "assert fee(7) == 3\nE assert 4 == 3";
        for (in_its_place, elsewhere, expected) in [
            ("assert fee(100) == 0", "", true),
            ("assert fee(7) == 4", "", false),
            ("assert fee(8) == 4", "", false),
            (
                "assert fee(100) == 0",
                "with raises(TooSmall): fee(7)",
                false,
            ),
        ] {
            let new = format!("assert fee(20) == 5\n{in_its_place}");
            let added = format!("{in_its_place}\n{elsewhere}");
            assert_eq!(is_dropped(old, &new, failure, &added), expected, "{added}");
        }
    }

    #[test]
    fn a_case_needs_an_input_and_may_name_its_result() {
        let drops = |case: &str| is_dropped(case, "", case, "");
        assert!(drops("CHECK(parse(\"3x\", &n) == INVALID);"));
        assert!(!drops("assertEqual(42, total)"));
    }

    #[test]
    fn a_test_that_cannot_run_may_lose_only_an_obsolete_case() {
        let new = "assert fee(20, bank) == 5";
        let loses = |case: &str| {
            let old = format!("assert fee(20) == 5\n{case}");
            has_lost_a_case([&old, new], new, |word| word == "legacy")
        };
        assert!(loses("assert fee(7) == 3"));
        assert!(!loses("assert fee(7, legacy=True) == 3"));
    }

    #[test]
    fn a_field_that_is_removed_takes_nothing_else_with_it() {
        let old = "assert got == {'body': 'a b', 'state': 1}\nassert it.body";
        assert!(loses_only(old, "assert got == {'state': 1}", "body"));
        assert!(!loses_only(old, "assert got == {}", "body"));
    }

    #[test]
    fn a_limit_that_stays_in_its_line_is_not_given_up() {
        assert_eq!(values_given_up("n >= 100\n", "n > 100\n"), "");
        assert_eq!(values_given_up("n >= 100\n", "n >= 150\n"), "\"100\"\n");
    }

    #[test]
    fn a_row_is_a_case_only_in_a_table() {
        let drops_a_row = |test: &str| {
            let old = test.replace("ROW", "(7, 3),");
            is_dropped(&old, &test.replace("ROW", ""), "7 gave 4, not 3", "")
        };
        assert!(drops_a_row(
            "for n, due in [\nROW\n]:\n  assert fee(n) == due"
        ));
        let junit = "@CsvSource({\nROW\n})\nvoid fee() { assertEquals(due, fee(n)); }";
        let old = junit.replace("ROW", "  \"7, 3\",");
        assert!(is_dropped(&old, &junit.replace("ROW", ""), "not <3>", ""));
        assert!(!drops_a_row("assert fees() == [\nROW\n]"));
    }
}
