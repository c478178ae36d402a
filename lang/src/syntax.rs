//! The grammars, and the one way to parse with them.

use std::cell::RefCell;

use tree_sitter::{Parser, Tree};

use crate::gaps;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Rust,
    Java,
    /// Also a `.h` file, which may hold C++.
    C,
    Cpp,
}

impl Language {
    pub fn of_path(path: &str) -> Option<Self> {
        Some(
            match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
                "py" | "pyw" => Self::Python,
                "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
                "ts" | "mts" | "cts" => Self::TypeScript,
                "tsx" => Self::Tsx,
                "go" => Self::Go,
                "rs" => Self::Rust,
                "java" => Self::Java,
                "c" | "h" => Self::C,
                "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "ipp" | "inl" => Self::Cpp,
                _ => return None,
            },
        )
    }

    /// As findings and rule ids spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::JavaScript => "javascript",
            Self::TypeScript | Self::Tsx => "typescript",
            Self::Go => "go",
            Self::Rust => "rust",
            Self::Java => "java",
            Self::C => "c",
            Self::Cpp => "cpp",
        }
    }

    pub fn grammar(self) -> tree_sitter::Language {
        match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::C | Self::Cpp => tree_sitter_cpp::LANGUAGE,
        }
        .into()
    }
}

/// Always gives a tree; where the text is not valid, its root says `has_error`.
pub fn parse(language: Language, text: &str) -> Tree {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    PARSER.with_borrow_mut(|parser| {
        parser
            .set_language(&language.grammar())
            .expect("the grammars are built with this library");
        let mut parse = |text: &str| {
            parser
                .parse(text, None)
                .expect("a parser with a language and no deadline gives a tree")
        };
        let tree = parse(text);
        let second = tree
            .root_node()
            .has_error()
            .then(|| gaps::respelled(language, text))
            .filter(|it| it != text);
        second
            .map(|text| parse(&text))
            .filter(|tree| !tree.root_node().has_error())
            .unwrap_or(tree)
    })
}
