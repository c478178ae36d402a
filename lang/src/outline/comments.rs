//! A file's code, apart from its comments and docstrings.

use super::{Outline, children};
use crate::python::instrument::is_docstring;

impl Outline {
    /// Every line stays at its number.
    pub fn without_comments(&self) -> String {
        let mut code = String::new();
        let mut end = 0;
        let mut pending = vec![self.tree.root_node()];
        while let Some(node) = pending.pop() {
            if node.kind().contains("comment") || is_docstring(node) {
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
