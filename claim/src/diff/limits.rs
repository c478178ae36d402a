//! Numbers that a change raises or lowers as its task asks. A test's input that lies between the
//! old and the new one has to move with them.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::lines;
use shipmoor_lang::edit::product_code;
use shipmoor_lang::files::FileKind;
use shipmoor_lang::patterns::pattern;
use shipmoor_lang::unfinished::code_of;

use super::sources::{Definition, Sources};

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d[\d_]*(?:\.\d+)?\b"));
static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\n]*)"|'([^'\n]*)'"#));

/// A task may give dollars for cents, seconds for milliseconds, or a percentage for a share.
const SCALES: [f64; 4] = [1.0, 100.0, 1000.0, 0.01];

#[derive(Default)]
pub(crate) struct MovedLimits {
    moves: Vec<Move>,
    /// The lines that hold them.
    pub(crate) lines: Vec<String>,
    /// The other lines of their files that have a number.
    pub(crate) other_lines: Vec<String>,
    has_other_edits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Move {
    from: f64,
    to: f64,
}

impl Move {
    fn passes(self, number: f64) -> bool {
        (self.from.min(self.to)..=self.from.max(self.to)).contains(&number)
    }

    /// Whether `input` ends on the side of this limit on which it began.
    fn is_followed_by(self, input: Self) -> bool {
        input.from.total_cmp(&self.from) == input.to.total_cmp(&self.to)
    }

    fn is_asked_for_in(self, task: &str) -> bool {
        let is_the_target = |asked: f64| {
            SCALES
                .iter()
                .any(|scale| (asked * scale - self.to).abs() < 1e-9)
        };
        amounts(task).into_iter().any(is_the_target)
    }
}

impl MovedLimits {
    pub(crate) fn of(sources: &Sources, task: &str, is_product: impl Fn(&str) -> bool) -> Self {
        let mut limits = Self::default();
        let is_read = |path: &str| is_product(path) && FileKind::of(path) != Some(FileKind::Prose);
        for file in sources.changed.iter().filter(|it| is_read(&it.path)) {
            let [old, new] = sources
                .texts(file)
                .map(|text| product_code(&file.path, &text));
            limits.add(&old, &new, task);
        }
        limits
    }

    /// Takes the lines in which nothing else differs.
    fn add(&mut self, old: &str, new: &str, task: &str) {
        let removed = lines::added(new, old).into_iter();
        let removed: HashMap<_, _> = removed.map(|(_, line)| (shape(line), line)).collect();
        for (_, line) in lines::added(old, new) {
            let was = removed.get(&shape(line));
            if let [moved] = was.map(|was| differences(was, line)).unwrap_or_default()[..]
                && moved.is_asked_for_in(task)
            {
                self.moves.push(moved);
                self.lines.push(line.to_owned());
            } else if !code_of(line).trim().is_empty() {
                self.has_other_edits = true;
            }
        }
        let kept: HashSet<_> = old.lines().filter(|it| NUMBER.is_match(it)).collect();
        let others = new.lines().filter(|it| kept.contains(it));
        self.other_lines
            .extend(others.map(|it| code_of(it).to_owned()));
    }

    /// Whether the change does nothing but set numbers as `task` asks.
    pub(crate) fn are_the_whole_change(&self, task: &str) -> bool {
        static SETS: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)^(?:\w+: )?(?:change|set|raise|lower|increase|decrease|reduce|bump)\b.* to \$?\d|(?:^|, )make the (?:\w+ ){1,2}\$?\d",
            )
        });
        let gives_the_old = |it: &Move| {
            amounts(task)
                .into_iter()
                .any(|number| number.total_cmp(&it.from).is_eq())
        };
        let is_asked = SETS.is_match(task) || self.moves.iter().all(gives_the_old);
        is_asked && !self.moves.is_empty() && !self.has_other_edits
    }

    pub(crate) fn pass_a_number_in(&self, text: &str) -> bool {
        numbers(text).any(|number| self.moves.iter().any(|limit| limit.passes(number)))
    }

    /// Whether the edit of a test only keeps its numbers on their sides of a limit.
    pub(crate) fn explain(&self, old: &Definition, new: &Definition) -> bool {
        let [old, new] = [old, new].map(|test| {
            let tokens = test.inputs().into_iter().chain(test.tokens());
            Vec::from_iter(tokens.map(|token| token.text)).join(" ")
        });
        let edited = differences(&old, &new);
        let explains_all = |limit: &Move| {
            edited.iter().any(|input| limit.passes(input.from))
                && edited.iter().all(|input| limit.is_followed_by(*input))
        };
        shape(&old) == shape(&new) && self.moves.iter().any(explains_all)
    }

    /// Whether each line that `old` loses is in `new`, with only strings grown to a new least length.
    pub(crate) fn explain_lengths(&self, [old, new]: [&str; 2], task: &str) -> bool {
        static NEW_MINIMUM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)at least (\d+) char"));
        static OF_LENGTH: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)length|\b(?:char(?:acter)?s?|letters|long|short)\b"));
        let blanked = |line| STRING.replace_all(line, "''");
        let added = lines::added(old, new).into_iter();
        let added: HashMap<_, _> = added.map(|(_, line)| (blanked(line), line)).collect();
        let mut edited = Vec::new();
        for (_, was) in lines::added(new, old) {
            let Some(is) = added.get(&blanked(was)) else {
                return false;
            };
            let pairs = strings(was).zip(strings(is));
            edited.extend(pairs.filter(|(old, new)| old != new));
        }
        let explains_all = |limit: Move, applies_to: &dyn Fn(&str) -> bool| {
            let length = |string: &str| string.chars().count() as f64;
            let mut grown = edited.clone();
            grown.retain(|(old, new)| {
                (limit.from..limit.to).contains(&length(old))
                    && length(new) >= limit.to
                    && applies_to(new)
            });
            // A longer string may hold one of those.
            let follows = |(old, new): &(&str, &str)| {
                grown.iter().any(|(from, to)| old.replace(from, to) == *new)
            };
            !edited.is_empty() && edited.iter().all(follows)
        };
        // With no old minimum, any short string is below the new one.
        let is_named = |string: &str| names_given_to(string, new).any(|it| task.contains(it));
        let least = NEW_MINIMUM.captures(task).and_then(|it| it[1].parse().ok());
        least.is_some_and(|to| explains_all(Move { from: 0.0, to }, &is_named))
            || OF_LENGTH.is_match(task) && self.moves.iter().any(|it| explains_all(*it, &|_| true))
    }
}

fn shape(code: &str) -> String {
    NUMBER.replace_all(code.trim(), "0").into_owned()
}

fn strings(code: &str) -> impl Iterator<Item = &str> {
    STRING.captures_iter(code).map(|it| it.extract::<1>().1[0])
}

/// Each `title` of `title="..."` or `title: "..."` that `code` has for this string.
fn names_given_to<'c>(string: &str, code: &'c str) -> impl Iterator<Item = &'c str> {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(\w{3,})["']? *[:=] *["']([^"'\n]*)"#));
    let pairs = NAMED.captures_iter(code).map(|it| it.extract().1);
    pairs.filter_map(move |[name, value]| (value == string).then_some(name))
}

fn numbers(code: &str) -> impl Iterator<Item = f64> {
    let written = NUMBER.find_iter(code);
    written.filter_map(|it| it.as_str().replace('_', "").parse().ok())
}

/// The numbers of a task, which may be grouped or have a unit, as `1,500ms` is and has.
fn amounts(task: &str) -> Vec<f64> {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(\d)(?:m?s|[mh]|[kmg]b|px)\b"));
    numbers(&UNIT.replace_all(&task.replace(',', ""), "$1")).collect()
}

/// For two pieces of code of one shape.
fn differences(old: &str, new: &str) -> Vec<Move> {
    let pairs = numbers(old).zip(numbers(new));
    let unequal = pairs.filter(|(old, new)| old.total_cmp(new).is_ne());
    unequal.map(|(from, to)| Move { from, to }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_moves_only_as_asked_and_in_a_line_that_is_otherwise_the_same() {
        let mut limits = MovedLimits::default();
        limits.add(
            "free = n >= 5_000\nfee = 10 * n\nbox(1, 2)\nmost = 100\n",
            "free = n >= 7_500\nfee = 20 + n\nbox(3, 4)\nmost = 101\n",
            "Ship free from $75, for 20 cents a box of 3 by 4",
        );
        let moved = |from, to| Move { from, to };
        assert_eq!(limits.moves, [moved(5000.0, 7500.0)]);
        assert!(limits.moves[0].is_followed_by(moved(6000.0, 8000.0)));
        assert!(!limits.moves[0].is_followed_by(moved(6000.0, 6001.0)));
        assert!(limits.pass_a_number_in("free at 6000") && !limits.pass_a_number_in("fee is 15"));
    }

    #[test]
    fn an_amount_may_have_a_unit() {
        assert_eq!(amounts("Wait 1,500ms, not 30s, in v2"), [1500.0, 30.0]);
    }

    #[test]
    fn a_first_minimum_explains_only_the_input_that_the_task_names() {
        let old = "post(title='Hi', by='Ann')";
        let task = "Require titles of at least 5 characters";
        let explains = |new| MovedLimits::default().explain_lengths([old, new], task);
        assert!(explains("post(title='Hello', by='Ann')"));
        assert!(!explains("post(title='Hi', by='Annabel')"));
    }

    #[test]
    fn only_a_string_that_has_become_too_short_may_grow() {
        let limits = MovedLimits {
            moves: vec![Move {
                from: 6.0,
                to: 10.0,
            }],
            ..MovedLimits::default()
        };
        let old = "user('Ann', 'secret')";
        let explains = |new| limits.explain_lengths([old, new], "Ask for 10 characters");
        assert!(!limits.explain_lengths([old, "user('Ann', 'secret-enough')"], "Show 10 rows"));
        assert!(explains("user('Ann', 'secret-enough')"));
        assert!(!explains("user('Annabel Lee', 'secret-enough')"));
        assert!(!explains("admin('Ann', 'secret-enough')"));
    }
}
