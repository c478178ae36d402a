//! A file's code, apart from its comments and docstrings.

use tree_sitter::Node;

use super::{Outline, children};

impl Outline {
    /// Every line stays at its number.
    pub fn without_comments(&self) -> String {
        let mut code = String::new();
        let mut end = 0;
        let mut pending = vec![self.tree.root_node()];
        while let Some(node) = pending.pop() {
            if is_a_comment(node) {
                code += &self.text[end..node.start_byte()];
                code.extend(self.text[node.byte_range()].matches('\n'));
                end = node.end_byte();
            } else {
                pending.extend(children(node).into_iter().rev());
            }
        }
        code + &self.text[end..]
    }
}

/// A string that stands alone is a docstring.
fn is_a_comment(node: Node<'_>) -> bool {
    let is_a_string = || node.child(0).is_some_and(|it| it.kind() == "string");
    node.kind().contains("comment") || (node.kind() == "expression_statement" && is_a_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_docstrings_are_taken_out() {
        for (path, text, expected) in [
            (
                "a.py",
                "def f():\n    '''Why\n    not'''\n    g('''#''', 1 // 2)  # how\n",
                "def f():\n    \n\n    g('''#''', 1 // 2)  \n",
            ),
            (
                "a.rs",
                "/// Why\nfn f() {\n*a = 1; /* how */ }",
                "\nfn f() {\n*a = 1;  }",
            ),
        ] {
            let outline = Outline::of(path, text.to_owned()).unwrap();
            assert_eq!(outline.without_comments(), expected);
        }
    }
}
