//! The parts of a source file that a page shows in colour.
//!
//! The grammars name their comments, strings and numbers alike, and every keyword is a node with no
//! name. So one walk serves every language, with no queries to compile.

use std::ops::Range;

use tree_sitter::Node;

use crate::syntax::{self, Language};

/// What a run of source text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Comment,
    String,
    /// A number, a truth value or a null.
    Constant,
    Keyword,
    Type,
}

/// The byte ranges to colour, in order and apart.
pub fn tokens(language: Language, text: &str) -> Vec<(Range<usize>, TokenKind)> {
    let tree = syntax::parse(language, text);
    let mut cursor = tree.walk();
    let mut tokens = Vec::new();
    loop {
        let node = cursor.node();
        match kind(node) {
            Some(kind) => tokens.push((node.byte_range(), kind)),
            None if cursor.goto_first_child() => continue,
            None => {}
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return tokens;
            }
        }
    }
}

fn kind(node: Node<'_>) -> Option<TokenKind> {
    let name = node.kind();
    if !node.is_named() {
        let is_word = name.len() > 1 && name.bytes().all(|byte| byte.is_ascii_lowercase());
        return is_word.then_some(TokenKind::Keyword);
    }
    match name.strip_suffix("_literal").unwrap_or(name) {
        "comment" | "line_comment" | "block_comment" => Some(TokenKind::Comment),
        "string" | "raw_string" | "interpreted_string" | "template_string" | "char"
        | "character" | "rune" | "regex" => Some(TokenKind::String),
        "number"
        | "integer"
        | "int"
        | "float"
        | "decimal_integer"
        | "hex_integer"
        | "decimal_floating_point"
        | "boolean"
        | "true"
        | "false"
        | "none"
        | "null"
        | "nil"
        | "undefined" => Some(TokenKind::Constant),
        "type_identifier" | "primitive_type" | "predefined_type" => Some(TokenKind::Type),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_keywords_strings_numbers_and_comments() {
        use TokenKind::{Comment, Constant, Keyword, String};
        for (path, text) in [
            ("a.py", "return f(\"é\", 1) # c"),
            ("a.ts", "return f(\"é\", 1) // c"),
            ("a.go", "return f(\"é\", 1) // c"),
            ("a.rs", "return f(\"é\", 1); // c"),
            ("A.java", "return f(\"é\", 1); // c"),
            ("a.c", "return f(\"é\", 1); // c"),
        ] {
            let found = tokens(Language::of_path(path).unwrap(), text);
            let found: Vec<_> = found.into_iter().map(|(at, it)| (&text[at], it)).collect();
            let expected = [("return", Keyword), ("\"é\"", String), ("1", Constant)];
            assert_eq!(found[..3], expected, "{path}");
            assert_eq!(found[3].1, Comment, "{path}");
        }
    }
}
