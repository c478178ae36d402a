//! The shapes of a `try` whose work the program can do without, so that its error may be dropped.

use shipmoor_lang::identifiers::{identifiers, is_one_of};
use tree_sitter::Node;

use crate::source::{NodeContext, items, walk};

/// In a longer one, a catch of everything also hides the mistakes of the code itself.
const MOST_LINES: usize = 12;

/// What they release may be gone already.
const RELEASES: &str = "close disconnect destroy dispose kill terminate unlink rm rmdir rmtree \
    shutdown abort cancel unobserve unsubscribe release stop off";
/// A browser may refuse these, and no page relies on them.
const BROWSER_EXTRAS: &str = "localStorage sessionStorage";
const SAYS_OPTIONAL: [&str; 7] = [
    "optional",
    "best effort",
    "best-effort",
    "if possible",
    "if available",
    "fall back",
    "fallback",
];

/// The `try` statement of a handler.
struct Attempt<'a> {
    at: NodeContext<'a>,
    statement: Node<'a>,
    body: Node<'a>,
}

/// `handler` is an `except` or a `catch`.
pub(super) fn is_optional_work(handler: NodeContext<'_>) -> bool {
    let Some(attempt) = Attempt::of(handler) else {
        return false;
    };
    let lines = handler.text(attempt.body).trim_matches(['{', '}']).trim();
    lines.lines().count() <= MOST_LINES
        && (attempt.cleans_up()
            || attempt.uses_what_may_be_absent()
            || attempt.is_called_optional()
            || attempt.has_a_fallback())
}

impl<'a> Attempt<'a> {
    fn of(at: NodeContext<'a>) -> Option<Self> {
        let statement = at.parent().filter(|it| it.kind() == "try_statement")?;
        let body = statement.child_by_field_name("body")?;
        Some(Self {
            at,
            statement,
            body,
        })
    }

    /// It ends by releasing something, or runs while another error is on its way.
    fn cleans_up(&self) -> bool {
        let statements = items(self.body);
        let last = statements.last().map_or("", |it| self.at.text(*it));
        let mut before_brackets = last.rsplit('(').skip(1);
        let starts_next_word = |c: char| c == '_' || c.is_uppercase();
        let releases = before_brackets.any(|before| {
            let called = identifiers(before).last().unwrap_or_default();
            is_one_of(
                called.split(starts_next_word).next().unwrap_or(called),
                RELEASES,
            )
        });
        let is_handler = |node: Node<'_>| {
            matches!(
                node.kind(),
                "except_clause" | "catch_clause" | "finally_clause"
            )
        };
        statements.len() <= 2 && releases || self.at.above().any(is_handler)
    }

    /// It starts by loading a module, or uses a browser's storage.
    fn uses_what_may_be_absent(&self) -> bool {
        let first = items(self.body).into_iter().next();
        first.is_some_and(|it| it.kind().starts_with("import"))
            || identifiers(self.at.text(self.body)).any(|word| is_one_of(word, BROWSER_EXTRAS))
    }

    /// A comment on the line above says so.
    fn is_called_optional(&self) -> bool {
        let above = self.text_before().rsplit('\n').nth(1).unwrap_or_default();
        let above = above.trim_start().to_ascii_lowercase();
        above.starts_with(['#', '/']) && SAYS_OPTIONAL.iter().any(|it| above.contains(it))
    }

    /// It only works out a value, and there is another for when it fails: the name has one
    /// already, or the code goes on to return one.
    fn has_a_fallback(&self) -> bool {
        let mut has_effects = false;
        let mut has_fallback = false;
        walk(self.body, |node, _| match node.kind() {
            "expression_statement" => match self.assigned_by(node) {
                Some(target) => has_fallback |= self.has_a_value(target),
                None => has_effects = true,
            },
            "return_statement" => has_fallback |= self.is_followed_by_a_return(),
            _ => {}
        });
        has_fallback && !has_effects
    }

    fn assigned_by(&self, statement: Node<'_>) -> Option<&'a str> {
        let assignment = statement.named_child(0)?;
        let is_assignment = assignment.kind().starts_with("assignment");
        is_assignment.then(|| self.at.text_of(assignment, "left"))
    }

    /// Whether the lines just above set `target`, or it is made from its own value.
    fn has_a_value(&self, target: &str) -> bool {
        let is_set_in = |line: &str| {
            // A bare `let` leaves the name undefined, for the code that follows to test.
            let declared = line.trim().strip_prefix("let ").unwrap_or_default();
            let before = line.split_once('=').map(|(before, _)| before);
            let before = before.unwrap_or(declared.trim_end_matches(';'));
            let name = before.split(':').next().unwrap_or(before);
            name.split_whitespace().last() == Some(target)
        };
        let is_refined_in = |line: &str| {
            let after = line.split_once('=').map_or("", |(_, after)| after);
            is_set_in(line) && after.contains(target)
        };
        let mut above = self.text_before().rsplit('\n').take(MOST_LINES);
        above.any(is_set_in) || self.at.text(self.body).lines().any(is_refined_in)
    }

    fn is_followed_by_a_return(&self) -> bool {
        let after = self.at.source.text.get(self.statement.end_byte()..);
        let is_function = |node: &Node<'_>| {
            node.kind().contains("function") || node.kind() == "method_definition"
        };
        let Some((after, function)) = after.zip(self.at.above().find(is_function)) else {
            return false;
        };
        let rest = after.get(..function.end_byte() - self.statement.end_byte());
        identifiers(rest.unwrap_or_default()).any(|word| word == "return")
    }

    fn text_before(&self) -> &'a str {
        let before = self.at.source.text.get(..self.statement.start_byte());
        before.unwrap_or_default()
    }
}
