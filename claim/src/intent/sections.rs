//! Groups blocks under their headings, and makes one block of each thing that could be a
//! requirement.

use super::markdown::{Block, LABEL_LEVEL, Marker, Shape};
use super::phrases::{DEMAND, FORMAL, LABEL, SCENARIO, STEP, Topic, is_generic, words_of};

/// A lead-in is repeated for each item beneath it, so a longer one stays an item of its own.
const LEAD_IN_BYTES: usize = 200;

/// The blocks under one heading. The first section of a text is what stands above any.
pub(super) struct Section {
    pub(super) heading: String,
    pub(super) topic: Topic,
    pub(super) blocks: Vec<Block>,
}

impl Section {
    /// Among criteria, a heading with nothing beneath it is one of them.
    fn close_as_leaf(&mut self) {
        let is_statement = Topic::of(&self.heading).is_none()
            && !is_generic(&self.heading)
            && self.heading.contains(' ');
        if self.topic == Topic::Criteria && self.blocks.is_empty() && is_statement {
            self.blocks.push(Block {
                shape: Shape::Row,
                text: self.heading.clone(),
            });
        }
    }
}

pub(super) fn sections(blocks: Vec<Block>) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut current = Section {
        heading: String::new(),
        topic: Topic::Plain,
        blocks: Vec::new(),
    };
    let mut above: Vec<(u8, Topic)> = Vec::new();
    for block in blocks {
        let level = match block.shape {
            Shape::Heading(level) => level,
            // A label's reach ends where the text moves on to introduce another list.
            Shape::Paragraph
                if block.text.ends_with(':')
                    && current
                        .blocks
                        .last()
                        .is_some_and(|last| is_listed(last) || current.topic == Topic::Aside) =>
            {
                above.retain(|(level, _)| *level < LABEL_LEVEL);
                let topic = above.last().map_or(Topic::Plain, |(_, topic)| *topic);
                let next = Section {
                    heading: String::new(),
                    topic,
                    blocks: vec![block],
                };
                sections.push(std::mem::replace(&mut current, next));
                continue;
            }
            _ => {
                current.blocks.push(block);
                continue;
            }
        };
        if above.last().is_some_and(|(outer, _)| *outer >= level) {
            current.close_as_leaf();
        }
        above.retain(|(outer, _)| *outer < level);
        let inherited = above.last().map_or(Topic::Plain, |(_, topic)| *topic);
        let topic = inherited.beneath(&block.text);
        // A document's title names the task, whatever words it has, and sets no topic for its
        // sections.
        above.push((
            level,
            if level == 1 && is_title(&block.text) {
                Topic::Plain
            } else {
                topic
            },
        ));
        let mut next = Section {
            heading: block.text,
            topic,
            blocks: Vec::new(),
        };
        if is_formal(&next.heading) {
            next.blocks.push(Block {
                shape: Shape::Paragraph,
                text: next.heading.clone(),
            });
        }
        sections.push(std::mem::replace(&mut current, next));
    }
    current.close_as_leaf();
    sections.push(current);
    for section in &mut sections {
        section.blocks = flatten_lists(join_scenarios(std::mem::take(&mut section.blocks)));
    }
    sections
}

/// Makes one block of each scenario, whether its steps are lines, paragraphs or list items.
fn join_scenarios(blocks: Vec<Block>) -> Vec<Block> {
    let mut joined: Vec<Block> = Vec::new();
    // Whether the last block is a scenario, and whether it has reached its `Then`.
    let mut scenario: Option<bool> = None;
    // The list depth of its last step. What is nested deeper spells that step out.
    let mut step_depth = None;
    for block in blocks {
        let depth = match block.shape {
            Shape::Item { depth, .. } => Some(depth),
            _ => None,
        };
        let is_detail = scenario.is_some() && step_depth.is_some() && depth > step_depth;
        step_depth = if is_detail { step_depth } else { depth };
        let has_steps = block.shape == Shape::Paragraph
            && block
                .text
                .lines()
                .any(|line| step(line).as_deref() == Some("then") || FORMAL.is_match(line));
        let pieces = if has_steps {
            block.text.lines().collect()
        } else {
            vec![block.text.as_str()]
        };
        for (index, piece) in pieces.into_iter().enumerate() {
            let step = step(piece);
            let is_wrapped = index > 0 && !piece.starts_with(char::is_uppercase) && step.is_none();
            let continues = match (step.as_deref(), scenario) {
                (None, _) if is_detail => true,
                (Some("given" | "when"), Some(concluded)) => !concluded,
                (Some(_), Some(_)) => true,
                _ => is_wrapped,
            };
            let concludes = FORMAL.is_match(piece)
                || piece.to_lowercase().split_whitespace().any(|w| w == "then");
            match joined.last_mut() {
                Some(last) if continues => {
                    last.text.extend([" ", piece]);
                    scenario = scenario.map(|concluded| concluded || concludes);
                }
                _ => {
                    joined.push(Block {
                        shape: block.shape,
                        text: piece.to_owned(),
                    });
                    // A lone "When ..." is how many plain requirements begin.
                    let opens = step.as_deref() == Some("given") || SCENARIO.is_match(piece);
                    let opens = opens || has_steps && step.as_deref() == Some("when");
                    scenario = opens.then_some(
                        concludes && !SCENARIO.is_match(piece) || FORMAL.is_match(piece),
                    );
                }
            }
        }
    }
    joined
}

fn step(text: &str) -> Option<String> {
    STEP.find(text).map(|word| word.as_str().to_lowercase())
}

/// An item or a formal statement that ends in a colon is completed by each item beneath it. Plain
/// bullets under a task or a numbered item are its details. Any other nested item stands for
/// itself.
fn flatten_lists(blocks: Vec<Block>) -> Vec<Block> {
    let mut flat: Vec<Block> = Vec::new();
    let mut lead_ins: Vec<(usize, String)> = Vec::new();
    for mut block in blocks {
        let Shape::Item { depth, marker } = block.shape else {
            lead_ins.clear();
            flat.push(block);
            continue;
        };
        lead_ins.retain(|(outer, _)| *outer < depth);
        let is_opening = |Block { shape, text }: &mut Block| {
            *shape == Shape::Paragraph
                && text.ends_with(':')
                && text.len() <= LEAD_IN_BYTES
                && is_formal(text)
        };
        lead_ins.extend(flat.pop_if(is_opening).map(|opening| (0, opening.text)));
        if let Some(Block {
            shape:
                Shape::Item {
                    depth: outer,
                    marker: parent,
                },
            text,
        }) = flat.last_mut()
            && *outer < depth
        {
            let is_detail = marker == Marker::Bullet
                && !is_formal(&block.text)
                && !DEMAND.is_match(&block.text);
            if text.ends_with(':') && text.len() <= LEAD_IN_BYTES {
                lead_ins.push((*outer, std::mem::take(text)));
                flat.pop();
            } else if is_detail && *parent != Marker::Bullet && !text.ends_with(':') {
                text.extend(["; ", &block.text]);
                continue;
            }
        }
        if let Some((_, lead_in)) = lead_ins.last() {
            block.text = format!("{lead_in} {}", block.text);
        }
        flat.push(block);
    }
    flat
}

pub(super) fn is_title(heading: &str) -> bool {
    match Topic::of(heading) {
        None => !is_generic(heading),
        Some(Topic::Criteria | Topic::Plain) => words_of(heading).split(' ').count() > 2,
        Some(_) => false,
    }
}

pub(super) fn is_listed(block: &Block) -> bool {
    block.shape != Shape::Paragraph || is_formal(&block.text)
}

pub(super) fn is_formal(text: &str) -> bool {
    LABEL.is_match(text) || FORMAL.is_match(text) || SCENARIO.is_match(text)
}
