//! One version of a file, masked and cut into lines of coloured text.

use std::ops::Range;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_lang::highlight::{self, TokenKind};
use shipmoor_lang::syntax::Language;

/// A larger file is shown without colour.
const MOST_HIGHLIGHTED_BYTES: usize = 512 << 10;
const LONGEST_LINE_BYTES: usize = 1000;

/// A run of text in one colour.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Span {
    /// A class of `style.css`.
    pub(crate) class: Option<&'static str>,
    pub(crate) text: String,
}

pub(crate) struct Source {
    text: Masked,
    /// Without their endings.
    lines: Vec<Range<usize>>,
    tokens: Vec<(Range<usize>, TokenKind)>,
}

impl Source {
    pub(crate) fn new(path: &str, text: &str) -> Self {
        let text = mask(text);
        let mut lines = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            lines.push(start..start + line.trim_end_matches(['\r', '\n']).len());
            start += line.len();
        }
        let tokens = match Language::of_path(path) {
            Some(language) if text.len() <= MOST_HIGHLIGHTED_BYTES => {
                highlight::tokens(language, &text)
            }
            _ => Vec::new(),
        };
        Self {
            text,
            lines,
            tokens,
        }
    }

    /// The line at `index`, counted from 0.
    pub(crate) fn line(&self, index: usize) -> Vec<Span> {
        let Some(line) = self.lines.get(index) else {
            return Vec::new();
        };
        let text = self.text.as_str();
        let end = line.end.min(line.start + LONGEST_LINE_BYTES);
        let mut spans = Vec::new();
        let mut at = line.start;
        let mut take_until = |offset: usize, class| {
            let offset = text.floor_char_boundary(offset.min(end));
            if offset > at {
                let text = text[at..offset].to_owned();
                spans.push(Span { class, text });
                at = offset;
            }
        };
        let first = self.tokens.partition_point(|it| it.0.end <= line.start);
        for (range, kind) in self.tokens[first..]
            .iter()
            .take_while(|it| it.0.start < end)
        {
            take_until(range.start, None);
            take_until(range.end, Some(class(*kind)));
        }
        take_until(end, None);
        if end < line.end {
            spans.push(Span {
                class: Some("comment"),
                text: format!(" … and {} more bytes", line.end - end),
            });
        }
        spans
    }
}

fn class(kind: TokenKind) -> &'static str {
    match kind {
        TokenKind::Comment => "comment",
        TokenKind::String => "string",
        TokenKind::Constant => "constant",
        TokenKind::Keyword => "keyword",
        TokenKind::Type => "type",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(spans: &[Span]) -> String {
        spans.iter().map(|span| span.text.as_str()).collect()
    }

    #[test]
    fn the_spans_of_a_line_spell_it_whatever_the_syntax() {
        let text = "s = '''é\r\n\r\nb''' + f(1) # c\r\ndef (((\n";
        let source = Source::new("a.py", text);
        for (index, line) in text.lines().enumerate() {
            assert_eq!(joined(&source.line(index)), line);
        }
        assert_eq!(source.line(2)[0].class, Some("string"));
    }

    #[test]
    fn a_long_line_is_cut_between_characters_and_says_so() {
        let source = Source::new("a.txt", &format!("x{}", "é".repeat(600)));
        assert!(joined(&source.line(0)).ends_with("é … and 201 more bytes"));
    }
}
