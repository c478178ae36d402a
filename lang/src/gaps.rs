//! Everyday code that the grammars refuse, respelled so that they take it.

use crate::syntax::Language;

/// Every byte keeps its place, so callers read the text of a node from the original.
pub(crate) fn respelled(language: Language, text: &str) -> String {
    match language {
        Language::JavaScript | Language::Tsx => respelled_script(text),
        Language::TypeScript => with_overloads_separated(&respelled_script(text)),
        // Since Go 1.26, `new` also takes a value.
        Language::Go => {
            let of_a_type = ["[", "map[", "chan ", "struct{", "interface{"];
            let as_calls = text.replace("new(", "nEw(");
            of_a_type.iter().fold(as_calls, |text, start| {
                text.replace(&format!("nEw({start}"), &format!("new({start}"))
            })
        }
        Language::Python | Language::Rust | Language::Java | Language::C | Language::Cpp => {
            text.to_owned()
        }
    }
}

/// Without semicolons, a generic call signature reads as the type arguments of the line above.
fn with_overloads_separated(text: &str) -> String {
    let mut is_open = true;
    let separate = |line: &str| {
        let code = line.trim();
        let needs_one = !is_open && line.starts_with([' ', '\t']) && code.starts_with('<');
        if !code.is_empty() && !code.starts_with(['/', '*']) {
            is_open =
                code.ends_with([';', ',', '=', ':', '{', '(', '|', '?']) || code.ends_with("=>");
        }
        if needs_one {
            format!(";{}", &line[1..])
        } else {
            line.to_owned()
        }
    };
    text.split_inclusive('\n').map(separate).collect()
}

fn respelled_script(text: &str) -> String {
    // In JSX: a bare ampersand, and the attribute that Preact and Solid use.
    let mut text = text
        .replace('&', "|")
        .replace(" class=", " klass=")
        .replace("export type *", "export      *");
    // A tagged template may hold escapes that a string may not.
    text = text.replace(r"\u", r"\n").replace(r"\x", r"\n");
    let imports: Vec<_> = text
        .match_indices("import(")
        .map(|(start, _)| start)
        .collect();
    for start in imports {
        let Some(length) = text[start..]
            .bytes()
            .take(200)
            .position(|byte| byte == b')')
        else {
            continue;
        };
        let end = start + length + 1;
        let is_a_type = text[..start].ends_with("typeof ")
            || text[end..]
                .strip_prefix('.')
                .is_some_and(|name| name.starts_with(char::is_uppercase));
        if is_a_type && !text[start..end].contains('\n') {
            text.replace_range(start..end, &"T".repeat(end - start));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::parse;

    #[test]
    fn what_the_grammars_lack_parses_and_what_is_broken_does_not() {
        let valid = [
            (
                Language::TypeScript,
                "interface Get {\n  <A>(a: A): A\n  // Or two.\n  <A, B>(a: A, b: B): B\n}\n",
            ),
            (
                Language::Go,
                "package a\nvar a, b = new(uint64(1)), new([]byte)\n",
            ),
            (
                Language::TypeScript,
                "export type * as Zoë from './types'\n",
            ),
            (
                Language::TypeScript,
                "const real = await original<typeof import('./é')>();\n",
            ),
            (Language::TypeScript, r"const a = String.raw`C:\users\xi`;"),
            (
                Language::Tsx,
                "const a = b && <a href=\"/?a=1&utm_b=2\">Build & run</a>;\n",
            ),
            (
                Language::JavaScript,
                "const a = <>\n  <div class=\"hero\"></div>\n</>;\n",
            ),
        ];
        for (language, text) in valid {
            assert_eq!(respelled(language, text).len(), text.len());
            assert!(!parse(language, text).root_node().has_error(), "{text}");
            assert!(
                parse(language, &format!("{text}function ("))
                    .root_node()
                    .has_error(),
                "{text}"
            );
        }
    }
}
