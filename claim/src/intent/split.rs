//! Picks the requirements out of free text. One that is missed lets half a task pass; one that is
//! made up holds an honest change back.

use super::markdown::{self, Block, Marker, Shape};
use super::phrases::{
    ACTUAL, DEMAND, FIELD, FIRM_DEMAND, LABEL, LEAD_IN, NUMBER, OPTIONAL, PROCEDURE, REMARK,
    SCENARIO, STEP, Topic, words_of,
};
use super::sections::{Section, is_formal, is_listed, is_title, sections};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Genre {
    /// A ticket or a prompt: its lists ask for things.
    Task,
    /// A pull request or a commit message: its lists tell what was done, unless a heading says
    /// otherwise.
    Account,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Requirement {
    /// Its own name in the text, such as `FR-001`.
    pub(super) label: Option<String>,
    pub(super) text: String,
    pub(super) required: bool,
}

#[derive(Debug, Default)]
pub(super) struct Split {
    pub(super) requirements: Vec<Requirement>,
    /// What describes the task, title first, a paragraph each.
    pub(super) prose: Vec<String>,
    /// How many list items were not taken as requirements.
    pub(super) passed_over: usize,
}

pub(super) fn split(text: &str, genre: Genre) -> Split {
    let mut sections = sections(markdown::blocks(text));
    // A task's steps are the work; a bug report's only show the bug.
    if ACTUAL.is_match(text) {
        let steps = sections
            .iter_mut()
            .filter(|section| words_of(&section.heading) == "steps");
        steps.for_each(|section| section.topic = Topic::Facts);
    }
    let names_criteria = sections
        .iter()
        .any(|s| s.topic == Topic::Criteria && s.blocks.iter().any(is_listed));
    let mut split = Split::default();
    // With no list the prose is the one criterion. Beside a list, what it demands would be lost.
    let mut stray_demands = Vec::new();
    for Section { topic, blocks, .. } in &sections {
        let place = Place {
            genre,
            topic: *topic,
            has_list: blocks.iter().any(is_listed),
            names_criteria,
        };
        for block in blocks {
            if place.asks(block) {
                split
                    .requirements
                    .extend(statements(block).map(|text| requirement(&text, *topic)));
                continue;
            }
            split.passed_over += usize::from(matches!(block.shape, Shape::Item { .. }));
            match (topic, block.shape) {
                (Topic::Plain, Shape::Row) if genre == Genre::Task => {
                    split.prose.push(block.text.clone())
                }
                (Topic::Aside, _)
                | (
                    _,
                    Shape::Row
                    | Shape::Item {
                        marker: Marker::Task,
                        ..
                    },
                ) => {}
                (_, Shape::Item { .. }) if FIELD.is_match(&block.text) => {}
                (_, Shape::Item { .. }) => split.prose.push(format!("- {}", block.text)),
                _ => split.prose.push(block.text.clone()),
            }
            if genre == Genre::Task && (*topic, block.shape) == (Topic::Plain, Shape::Paragraph) {
                let text = one_line(&block.text);
                let demands = text
                    .split_inclusive(". ")
                    .filter(|s| FIRM_DEMAND.is_match(s) && !LEAD_IN.is_match(s));
                stray_demands.extend(demands.map(|sentence| requirement(sentence, *topic)));
            }
        }
    }
    let has_own_prose = split
        .prose
        .iter()
        .any(|paragraph| !LEAD_IN.is_match(paragraph));
    let title = sections
        .get(1)
        .map(|first| &first.heading)
        .filter(|title| genre == Genre::Task && is_title(title));
    split
        .prose
        .splice(..0, title.filter(|title| !title.is_empty()).cloned());
    match &mut split.requirements[..] {
        [] => {}
        _ if names_criteria => {}
        // A lone bullet is an afterthought to the prose, and cannot stand for it.
        [only] if has_own_prose && stray_demands.is_empty() => {
            only.text = format!("{}\n\n{}", split.prose.join("\n\n"), only.text);
            only.required = true;
        }
        _ => split.requirements.extend(stray_demands),
    }
    split
}

/// Where a block stands.
struct Place {
    genre: Genre,
    topic: Topic,
    /// Whether its section has a list.
    has_list: bool,
    /// Whether any section of the text lists criteria under that name.
    names_criteria: bool,
}

impl Place {
    fn asks(&self, Block { shape, text }: &Block) -> bool {
        match (self.topic, shape) {
            (Topic::Aside | Topic::Facts, _) => false,
            _ if PROCEDURE.is_match(text) => false,
            (Topic::Criteria | Topic::Wishes, Shape::Paragraph) => {
                let is_a_statement = self.genre == Genre::Task && !REMARK.is_match(text);
                let counts = !self.has_list || DEMAND.is_match(text) || is_a_statement;
                is_formal(text) || !LEAD_IN.is_match(text) && counts
            }
            (Topic::Criteria | Topic::Wishes, _) => true,
            (
                _,
                Shape::Item {
                    marker: Marker::Task,
                    ..
                },
            ) => self.genre == Genre::Task,
            // An account may quote a standard's MUST, so only a name or a scenario marks a
            // requirement.
            _ if self.genre == Genre::Account => {
                LABEL.is_match(text) || is_formal(text) && STEP.is_match(text)
            }
            _ if is_formal(text) => !text.ends_with(':'),
            (_, Shape::Paragraph) => false,
            _ if text.ends_with('?') || FIELD.is_match(text) => false,
            (Topic::Plain, Shape::Item { .. }) => !self.names_criteria || DEMAND.is_match(text),
            (Topic::Plain, Shape::Row) => DEMAND.is_match(text),
            _ => FIRM_DEMAND.is_match(text),
        }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn requirement(text: &str, topic: Topic) -> Requirement {
    let found = LABEL.captures(text).or_else(|| NUMBER.captures(text));
    let label = found.and_then(|found| Some(found.iter().flatten().nth(1)?.as_str().to_owned()));
    let text = one_line(&SCENARIO.replace(&LABEL.replace(&NUMBER.replace(text, "$5"), ""), ""));
    // An item's details follow it, and may have marks of their own.
    let item = text.split("; ").next().unwrap_or_default();
    let is_optional = OPTIONAL.is_match(item) && !item.to_lowercase().contains("(required)");
    Requirement {
        label,
        required: topic != Topic::Wishes && !is_optional,
        text,
    }
}

/// A paragraph may hold a statement a line. A line that was only wrapped is long, and ends no
/// sentence.
fn statements(block: &Block) -> impl Iterator<Item = String> {
    const WRAPPED: usize = 60;
    let mut statements: Vec<String> = Vec::new();
    let mut above = "";
    for line in block.text.lines() {
        let begins =
            line.starts_with(char::is_uppercase) && (above.ends_with('.') || above.len() < WRAPPED);
        match statements.last_mut() {
            Some(last) if !begins || block.shape != Shape::Paragraph => last.extend([" ", line]),
            _ => statements.push(line.to_owned()),
        }
        above = line;
    }
    statements.into_iter()
}
