//! What ties a test to a criterion where they have too few words in common.

use std::cell::LazyCell;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::identifiers::{capitalised, has_word, identifiers};
use shipmoor_lang::patterns::pattern;
use shipmoor_runner::Test;

use super::added::{added_source, changed_code};
use super::known_faults;
use super::vocabulary::{Words, key_words, words};
use crate::diff::sources::Revision;
use crate::intent::code_names;
use crate::suite_check::SuiteCheck;

/// Shorter text is in a test by chance.
const SHORTEST_VALUE: usize = 4;

/// The indices of the criteria that mention what `test` is about. `name` is the words of its name.
pub(super) fn of(check: &SuiteCheck<'_>, test: &Test, name: &Words) -> Vec<usize> {
    let added = LazyCell::new(|| added_source(check, test));
    let changed_functions = || check.instrumented().functions().map(|(_, it)| it);

    // The rest of such a criterion describes the function, in words that no test would repeat.
    let is_its_new_function = |function: &String| {
        words(function).is_subset(name)
            && changed_functions().any(|it| it.is_added && it.name == *function)
    };
    let is_called_and_changed = |function: &str| {
        has_word(&added, function) && changed_functions().any(|it| it.name == function)
    };
    let is_new_in_the_test = |value: &str| {
        added.contains(value)
            && check.definition(Revision::Head, test).is_some_and(|it| {
                let old = check.sources.text(Revision::Base, &it.path);
                !old.unwrap_or_default().contains(value)
            })
    };
    let works_its_example = |text: &str| {
        let numbers = Vec::from_iter(identifiers(text).filter(|it| is_a_telling_number(it)));
        numbers.len() >= 2
            && numbers.iter().all(|number| has_word(&added, number))
            && identifiers(text).any(is_called_and_changed)
    };
    let spells_out_its_title = |text: &str| {
        let mut title = key_words(test.name());
        title.retain(|word| !word.contains('_'));
        title.len() >= 3
            && title.is_subset(&words(text))
            && identifiers(text).any(is_called_and_changed)
    };
    let is_in_test_and_edit = |text: &str, must_be_new: bool| {
        let adds_it = |[old, new]: [String; 2]| {
            let mut lines = lines::added(&old, &new).into_iter();
            !(must_be_new && old.contains(text)) && lines.any(|(_, line)| line.contains(text))
        };
        added.contains(text) && changed_code(check).any(|file| adds_it(check.sources.texts(file)))
    };
    let mentions_it = |text: &str| {
        code_names::unqualified(text)
            .iter()
            .any(is_its_new_function)
            || stack_frames(text).any(is_called_and_changed)
            || values(text).any(is_new_in_the_test)
            || status_names(text).any(|name| is_in_test_and_edit(&name, true))
            || quotations(text).any(|it| is_in_test_and_edit(it, true))
            || phrases(text).any(|it| is_in_test_and_edit(it, false))
            || works_its_example(text)
            || (phrases(text).any(is_new_in_the_test)
                && identifiers(text).any(is_called_and_changed))
            || spells_out_its_title(text)
            || only_sets_its_number(check, text)
            || known_faults::is_shown_by(text, || format!("{} {}", test.name(), *added))
    };
    let criteria = check.intent.criteria.iter().enumerate();
    let mentioning = criteria.filter(|(_, it)| mentions_it(&it.text));
    mentioning.map(|(index, _)| index).collect()
}

/// Then whatever a test needs of the change, the task asks for. No other line may fit the task better.
fn only_sets_its_number(check: &SuiteCheck<'_>, task: &str) -> bool {
    if check.intent.criteria.len() > 1 || !check.moved_limits().are_the_whole_change(task) {
        return false;
    }
    let limits = check.moved_limits();
    let mut named = key_words(task);
    named.retain(|word| word.chars().all(char::is_alphabetic));
    let best_fit = |lines: &[String]| {
        let fits = lines
            .iter()
            .map(|it| words(it).intersection(&named).count());
        fits.max().unwrap_or(0)
    };
    best_fit(&limits.lines) >= best_fit(&limits.other_lines).max(1)
}

/// Whether the task tells of the very error with which a test failed on base. `test` is its source.
pub(crate) fn reports_the_error(task: &str, test: &str, failure: &str) -> bool {
    const SAY_LITTLE: &str = "panic Error Exception AttributeError ImportError NameError \
        NotImplementedError RuntimeError TypeError ValueError";
    static RAISED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(?:E +|\s*)(?:[\w.]+\.)?(\w*(?:Error|Exception)|panic): (.*)")
    });
    let mut names = code_names::unqualified(task);
    names.retain(|name| !name.ends_with("Error") && !name.ends_with("Exception"));
    if !names.is_empty() && !names.iter().any(|name| has_word(test, name)) {
        return false;
    }
    let raised = RAISED.captures_iter(failure).map(|it| it.extract().1);
    let mut raised = raised.filter(|[kind, _]| *kind != "AssertionError");
    raised.any(|[kind, message]| {
        (has_word(task, kind) && !has_word(SAY_LITTLE, kind))
            || phrases(task).any(|it| message.contains(it))
    })
}

fn is_a_telling_number(word: &str) -> bool {
    word.len() >= 2 && word.chars().all(char::is_numeric)
}

/// The quotations of three words or more.
fn phrases(text: &str) -> impl Iterator<Item = &str> {
    quotations(text).filter(|it| it.split(' ').count() >= 3)
}

/// The functions of a pasted stack trace of Python, Node, Java or Go.
fn stack_frames(text: &str) -> impl Iterator<Item = &str> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?m)", line \d+, in (\w+)"#,
            r"|^\s*at (?:async )?(?:[\w$]+\.)*([\w$]+) ?\(\S+:\d+",
            r"|\.(\w+)\(.*\)\s+\S+\.go:\d+",
        ))
    });
    let frames = FRAME.captures_iter(text).map(|it| it.extract());
    frames.map(|(_, [function])| function)
}

/// What a test would copy sign for sign: `-$5.00`, `/healthz`, `--json`, `€`.
fn values(text: &str) -> impl Iterator<Item = &str> {
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^--\w|^/\w|\d[.,:]\d|\w[$%@=<>\[{+*]|[$%@=<>\[{+*]\w"));
    static SYMBOL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\p{Sc}\p{So}--\$]$"));
    let pieces = text.split(|it: char| it.is_whitespace() || "`'\"".contains(it));
    pieces
        .map(|it| it.trim_end_matches(['.', ',', ';', ':', '?', '!']))
        .filter(|it| it.len() >= SHORTEST_VALUE && VALUE.is_match(it) || SYMBOL.is_match(it))
}

/// What Go and Java call the HTTP statuses that `text` gives by number.
fn status_names(text: &str) -> impl Iterator<Item = String> {
    const STATUSES: [(&str, &str); 10] = [
        ("201", "created"),
        ("204", "no content"),
        ("400", "bad request"),
        ("401", "unauthorized"),
        ("403", "forbidden"),
        ("404", "not found"),
        ("409", "conflict"),
        ("422", "unprocessable entity"),
        ("429", "too many requests"),
        ("503", "service unavailable"),
    ];
    let given = STATUSES
        .into_iter()
        .filter(|(code, _)| has_word(text, code));
    given.flat_map(|(_, name)| {
        let in_go: String = name.split(' ').map(capitalised).collect();
        let in_java = name.replace(' ', "_").to_uppercase();
        [format!("Status{in_go}"), format!("Status.{in_java}")]
    })
}

/// Text in double quotes, such as `"+00:00"`.
fn quotations(text: &str) -> impl Iterator<Item = &str> {
    let quoted = text
        .lines()
        .flat_map(|line| line.split('"').skip(1).step_by(2));
    quoted.filter(|it| it.len() >= SHORTEST_VALUE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_frame_of_a_stack_trace_gives_its_function() {
        let text = "  File \"a.py\", line 8, in close\n\
                    \x20   at async Cart.total (/app/cart.js:4:11)\n\
                    \tat shop.Cart.add(Cart.java:12)\n\
                    shop.(*Cart).Pay(0xc0)\n\t/app/cart.go:9 +0x1d\n\
                    It broke at checkout (twice), in pay";
        assert_eq!(
            Vec::from_iter(stack_frames(text)),
            ["close", "total", "add", "Pay"]
        );
    }

    #[test]
    fn only_an_error_that_was_raised_and_says_something_ties_a_test_to_a_report() {
        let task = "It dies with ZeroDivisionError, a TypeError or \"Reduce of empty array\"";
        for (failure, expected) in [
            ("E       ZeroDivisionError: division by zero", true),
            (
                "TypeError: Reduce of empty array with no initial value",
                true,
            ),
            ("TypeError: a is not a function", false),
            (
                "    with raises(ZeroDivisionError):\nE   Failed: DID NOT RAISE",
                false,
            ),
            (
                "E   AssertionError: 'Reduce of empty array' not in ''",
                false,
            ),
        ] {
            assert_eq!(reports_the_error(task, "", failure), expected, "{failure}");
        }
        let of_test = |test| reports_the_error("to_pdf() raises IndexError", test, "IndexError: 1");
        assert!(of_test("to_pdf([])") && !of_test("to_csv([])"));
    }

    #[test]
    fn a_status_is_known_by_its_constants() {
        assert_eq!(
            Vec::from_iter(status_names("Answer 404, and not 4000")),
            ["StatusNotFound", "Status.NOT_FOUND"]
        );
    }

    #[test]
    fn values_are_told_from_prose() {
        let text = "Show -$5.00, not $ or 5; serve `/healthz` and/or € with --json.";
        assert_eq!(
            Vec::from_iter(values(text)),
            ["-$5.00", "/healthz", "€", "--json"]
        );
    }
}
