//! Reads free text as a flat run of headings, lines and list items, without its markup, comments
//! and code.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Captures;

use super::list_markers;
use super::phrases::{BOILERPLATE, LABEL, SCENARIO, STEP, Topic, is_generic, pattern};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Block {
    pub(super) shape: Shape,
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Level 7 is a line that only acts as one, such as `Requirements:`.
    Heading(u8),
    Paragraph,
    Item {
        depth: usize,
        marker: Marker,
    },
    Row,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    Bullet,
    Number,
    Task,
}

pub(super) const LABEL_LEVEL: u8 = 7;

pattern!(
    FRONT_MATTER,
    r"\A---\n(?:[\w-]+:.*\n(?:[ -].*\n|\n)*?)+---\n"
);
// A code span is matched first, so that a quoted `<!--` hides nothing.
pattern!(COMMENT, r"(`[^`\n]*`)|(?s:<!--.*?-->)");
// How a chat assistant hands over a whole document.
pattern!(WRAPPED, r"(?s)\A```+(?:markdown|md)\n(.*)\n```+\z");
// What word processors, Jira and people use in place of Markdown's markers.
pattern!(
    ODD_BULLET,
    r"^(\s*)(?:[•◦▪▫■□●○◆◇‣⁃∙·–—―−►▸➢➤→✓✔✅\u{f000}-\u{f0ff}]\s*|(?:\([0-9]+\)|\(?[a-z]\))\s+|[o§]\t)"
);
pattern!(
    ODD_TASK,
    r"^(\s*)(?:(?:[-*+]\s*)?\[[ xX~-]?\]\s+|[-*+]\[[ xX]\]|[☐☑☒]\s*)"
);
// `-Large orders`, but neither `-v` nor `*emphasis*`.
pattern!(
    TIGHT_BULLET,
    r"^(\s*)(-|\*|[0-9]{1,2}[.)])((?:[\p{Lu}`]|\p{Ll}{2,}\s)[^*]*)$"
);
// Kiro's mark for an optional task, and its numbered lines.
pattern!(STARRED_TASK, r"^(\s*)- \[[ xX~-]\]\\?\* (.*)");
pattern!(
    NUMBERED_RULE,
    r"^([0-9]+\.[0-9]+\.? (?:WHEN|IF|WHILE|WHERE|THE) )"
);
pattern!(JIRA_NESTED, r"^\*{2,} ([^*]+)$");
pattern!(
    CRITERIA_COLUMN,
    r"(?i)(^|\|)[ *]*((acceptance )?criteri(a|on)|ACs?|(#|ID|No\.?) *\| *requirements?)[ *]*(\||$)"
);
pattern!(ROW_NUMBER, r"^\d+ - ");
// No Markdown has two titles in a row under a label.
pattern!(JIRA_LIST, r":\**\s*\n(# .*(\n|$)){2,}");
pattern!(THANKS, r"(?i)^(thanks|thank you|thx|cheers)[.!]*\s*$");
pattern!(ODD_HEADING, r"^(?:h[1-6]\.\s|#{2,6}([^#\s]))");
pattern!(JIRA_HEADING, r"(?m)^h[1-6]\.\s");
pattern!(JIRA_NUMBERED, r"(?m)^(#[#*]{0,5}) ");
pattern!(HTML_ITEM, r"(?i)<li>");
pattern!(LIST_LINE, r"^\s*([-*+]|[0-9]+[.)])\s");
pattern!(
    LAYOUT_TAG,
    r"(?i)</?(a|b|blockquote|br|code|details|div|em|h[1-6]|i|img|kbd|li|ol|p|span|strong|sub|summary|sup|ul)(\s[^<>]*)?/?>"
);

/// The text as a reader sees it, however it was saved.
pub(super) fn visible(text: &str) -> String {
    let text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let text = text.replace(['\u{feff}', '\u{200b}', '\u{1a}'], "");
    let text = COMMENT.replace_all(&text, "$1");
    let lines: Vec<_> = text
        .lines()
        .map(str::trim_end)
        .skip_while(|line| line.is_empty())
        .collect();
    unindented(&lines).trim_end().to_owned()
}

/// Text that was pasted with a margin would read as one block of code.
fn unindented(lines: &[&str]) -> String {
    let margin_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let filled = || lines.iter().filter(|line| !line.is_empty());
    // A copy that starts at the first word leaves that line without its margin.
    let lost_its_first = filled()
        .skip(1)
        .any(|line| margin_of(line) > 0 && line.trim_start().starts_with("## "));
    let margin = filled()
        .skip(lost_its_first.into())
        .map(|line| margin_of(line))
        .min()
        .unwrap_or(0);
    let stripped: Vec<_> = lines
        .iter()
        .map(|line| &line[margin.min(margin_of(line))..])
        .collect();
    stripped.join("\n")
}

/// `text` has been through [`visible`].
pub(super) fn blocks(text: &str) -> Vec<Block> {
    read(&WRAPPED.replace(text, "$1"), Reader::default())
}

fn read(text: &str, mut reader: Reader) -> Vec<Block> {
    // In Jira's markup `#` numbers a list.
    let item = |found: &Captures| format!("{}1. ", "   ".repeat(found[1].len() - 1));
    let numbered = |text: &str| JIRA_NUMBERED.replace_all(text, item).into_owned();
    let text = if JIRA_HEADING.is_match(text) {
        numbered(text)
    } else {
        (JIRA_LIST.replace_all(text, |list: &Captures| numbered(&list[0]))).into_owned()
    };
    let lines = list_markers::with_dashes(&FRONT_MATTER.replace(&text, ""));
    let source: String = lines.iter().map(|line| regular(line)).collect();
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(&source, options).into_offset_iter() {
        reader.take(event, &source[range]);
    }
    reader.blocks
}

/// One line, rewritten as the Markdown that it was meant to be.
fn regular(line: &str) -> String {
    let line = STARRED_TASK.replace(line, "$1- [ ] $2 (optional)");
    let line = ODD_TASK.replace(&line, "$1- [ ] ");
    let line = NUMBERED_RULE.replace(&line, "- $1");
    let line = JIRA_NESTED.replace(&line, "  - $1");
    let line = ODD_BULLET.replace(&line, "$1- ");
    let line = TIGHT_BULLET.replace(&line, "$1$2 $3");
    let line = ODD_HEADING.replace(&line, "## $1");
    let line = THANKS.replace(&line, "");
    // Left where it is, such a line would run on from the paragraph or the list item above it.
    match &*line {
        line if line.starts_with(' ') => format!("{line}\n"),
        // The parser drops the bold, so a colon must show that this is a label.
        line if is_label(line) && line.ends_with("**") => {
            format!("\n{}:\n", line.trim_matches(['*', ':']))
        }
        line if is_label(line) || LABEL.is_match(&line.replace('*', "")) => format!("\n{line}\n"),
        line => format!("{line}\n"),
    }
}

/// Whether a line is a heading in all but markup.
pub(super) fn is_label(line: &str) -> bool {
    let bare = line.trim_matches(['*', '_', ' ']);
    let words = bare.split_whitespace().count();
    let is_set_off = bare.ends_with(':') || (line.starts_with("**") && line.ends_with("**"));
    let is_name = words <= 3 && !bare.contains(['.', ':']) && line.starts_with(char::is_uppercase);
    // A long line that only mentions requirements is a sentence.
    let is_known = || match Topic::of(bare) {
        Some(Topic::Criteria) => words <= 8,
        topic => topic.is_some() || is_generic(bare),
    };
    (is_name || is_set_off && words <= 12)
        && !LIST_LINE.is_match(line)
        && !line.starts_with('#')
        && is_known()
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: String,
    /// The marker of each list that is open.
    lists: Vec<Marker>,
    /// The item that has begun and has no text yet.
    item: Option<Marker>,
    /// Inside an image, a table's head or struck-out text.
    muted: usize,
    fenced: bool,
    /// The head of the table says that it lists criteria.
    rows_are_items: bool,
    /// It is reading an over-indented list again, which is done once so that time stays linear.
    is_rereading: bool,
}

impl Reader {
    fn take(&mut self, event: Event, source: &str) {
        match event {
            Event::Start(Tag::TableHead) => {
                self.rows_are_items = CRITERIA_COLUMN.is_match(source);
                self.muted += 1
            }
            Event::Start(Tag::Image { .. } | Tag::Strikethrough) => self.muted += 1,
            Event::End(TagEnd::Image | TagEnd::TableHead | TagEnd::Strikethrough) => {
                self.muted -= 1
            }
            _ if self.muted > 0 => {}
            Event::Start(Tag::List(first)) => {
                self.end_text();
                self.lists
                    .push(first.map_or(Marker::Bullet, |_| Marker::Number));
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => self.item = self.lists.last().copied(),
            Event::TaskListMarker(_) => self.item = Some(Marker::Task),
            Event::Start(Tag::CodeBlock(kind)) => {
                self.end_text();
                self.fenced = kind != CodeBlockKind::Indented;
            }
            Event::End(TagEnd::CodeBlock) => self.end_code(),
            Event::End(TagEnd::Heading(level)) => self.end_heading(level as u8, source),
            Event::End(TagEnd::TableCell) => self.text.push_str(" - "),
            Event::End(TagEnd::TableRow) => self.end_row(),
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::HtmlBlock) => self.end_text(),
            Event::Html(html) if HTML_ITEM.is_match(&html) => {
                for item in HTML_ITEM.split(&html).skip(1) {
                    self.push(
                        Shape::Item {
                            depth: 1,
                            marker: Marker::Bullet,
                        },
                        &LAYOUT_TAG.replace_all(item, ""),
                    );
                }
            }
            // `__init__` and `2*3*4` are not emphasis to their authors; `**` nearly always is.
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => {
                self.text.push_str(&source[..1])
            }
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if source.starts_with('_') => {
                self.text.push_str("__");
            }
            Event::Text(text) => self.text.push_str(&text),
            Event::Code(_) => self.text.push_str(source),
            Event::Html(html) | Event::InlineHtml(html) => {
                self.text.push_str(&LAYOUT_TAG.replace_all(&html, ""));
            }
            Event::SoftBreak | Event::HardBreak => self.text.push('\n'),
            _ => {}
        }
    }

    fn end_text(&mut self) {
        let text = std::mem::take(&mut self.text);
        let depth = self.lists.len();
        match (self.item.take(), self.blocks.last_mut()) {
            (Some(marker), _) => self.push(Shape::Item { depth, marker }, &text),
            _ if text.trim().is_empty() => {}
            (
                None,
                Some(Block {
                    shape: Shape::Item { depth: above, .. },
                    text: item,
                }),
            ) if *above == depth => {
                item.extend(["\n", text.trim()]);
            }
            _ => match text.split_once('\n').unwrap_or((&text, "")) {
                (first, rest) if is_label(first) => {
                    self.push(Shape::Heading(LABEL_LEVEL), first);
                    self.push(Shape::Paragraph, rest);
                }
                _ => self.push(Shape::Paragraph, &text),
            },
        }
    }

    fn end_row(&mut self) {
        let row = std::mem::take(&mut self.text);
        let row = row.trim_matches([' ', '-']);
        if self.rows_are_items {
            let shape = Shape::Item {
                depth: 1,
                marker: Marker::Bullet,
            };
            self.push(shape, &ROW_NUMBER.replace(row, ""));
        } else {
            self.push(Shape::Row, row);
        }
    }

    fn end_heading(&mut self, level: u8, source: &str) {
        let text = std::mem::take(&mut self.text);
        // A rule under a paragraph makes a heading of it, which is seldom meant.
        let is_paragraph = !source.starts_with('#') && (text.contains('\n') || text.ends_with('.'));
        self.push(
            if is_paragraph {
                Shape::Paragraph
            } else {
                Shape::Heading(level)
            },
            &text,
        );
    }

    /// Code asks for nothing. But scenarios are often fenced, and a list may be indented too far.
    fn end_code(&mut self) {
        let code = std::mem::take(&mut self.text);
        // "Example:" is about the code beneath it, and the list around them goes on.
        let is_its_caption = |block: &mut Block| {
            block.shape == Shape::Heading(LABEL_LEVEL)
                && Topic::of(&block.text) == Some(Topic::Context)
        };
        if self.fenced {
            self.blocks.pop_if(is_its_caption);
        }
        let lines: Vec<_> = code.lines().map(str::trim).collect();
        let has = |word: &str| lines.iter().any(|line| line.starts_with(word));
        if (has("Given ") || has("When ")) && has("Then ") {
            let steps = lines
                .iter()
                .filter(|line| STEP.is_match(line) || SCENARIO.is_match(line));
            steps.for_each(|step| self.push(Shape::Paragraph, step));
        } else if !self.fenced && !self.is_rereading && LIST_LINE.is_match(&code) {
            self.blocks.extend(read(
                &lines.join("\n"),
                Self {
                    is_rereading: true,
                    ..Self::default()
                },
            ));
        }
    }

    fn push(&mut self, shape: Shape, text: &str) {
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| !BOILERPLATE.is_match(line));
        let text = lines.collect::<Vec<_>>().join("\n");
        if !text.is_empty() || matches!(shape, Shape::Heading(_)) {
            self.blocks.push(Block { shape, text });
        }
    }
}
