//! Which file each of a Rust target's tests is in, by its module path.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::files::{self, Content, Files};
use shipmoor_lang::patterns::pattern;

use crate::Test;
use crate::layout::parent;

pub(super) struct Modules<'t> {
    tree: &'t Files,
    /// By file, then by the name of a module that it declares.
    declarations: HashMap<String, HashMap<String, Declaration>>,
}

#[derive(Clone)]
enum Declaration {
    Inline,
    InItsFile,
    /// With `#[path]`.
    At(String),
}

impl<'t> Modules<'t> {
    pub(super) fn of(tree: &'t Files) -> Self {
        Self {
            tree,
            declarations: HashMap::new(),
        }
    }

    /// The test that the target rooted at `root` calls `id`.
    pub(super) fn test(&mut self, root: &str, id: &str) -> Test {
        let names: Vec<_> = id.split("::").map(str::to_owned).collect();
        let (mut file, mut folder) = (root.to_owned(), parent(root).to_owned());
        for module in &names[..names.len() - 1] {
            let module = module.trim_start_matches("r#");
            folder = files::join(&folder, module);
            // A macro may declare it, and then only the usual places are known.
            let places = match self.declaration(&file, module) {
                Some(Declaration::Inline) => Vec::new(),
                Some(Declaration::InItsFile) | None => {
                    vec![format!("{folder}.rs"), format!("{folder}/mod.rs")]
                }
                Some(Declaration::At(path)) => {
                    let path = resolved(parent(&file), &path);
                    parent(&path).clone_into(&mut folder);
                    vec![path]
                }
            };
            let found = places
                .into_iter()
                .find(|it| self.tree.contains(it).unwrap_or(false));
            file = found.unwrap_or(file);
        }
        Test {
            file,
            id: id.to_owned(),
            names,
            source: None,
        }
    }

    fn declaration(&mut self, file: &str, module: &str) -> Option<Declaration> {
        let declared = self.declarations.entry(file.to_owned()).or_insert_with(|| {
            declarations_in(
                &self
                    .tree
                    .read(file)
                    .ok()
                    .and_then(Content::text)
                    .unwrap_or_default(),
            )
        });
        declared.get(module).cloned()
    }
}

fn declarations_in(text: &str) -> HashMap<String, Declaration> {
    static MODULE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:#\[path\s*=\s*"([^"]+)"\]\s*(?:#\[[^\n]*?\]\s*)*(?:pub(?:\([^)]*\))?\s+)?)?"#,
            r"\bmod\s+(?:r#)?(\w+)\s*([;{])",
        ))
    });
    let mut declarations = HashMap::new();
    for found in MODULE.captures_iter(text) {
        let name = found[2].to_owned();
        if &found[3] == "{" {
            declarations.entry(name).or_insert(Declaration::Inline);
        } else {
            let path = found.get(1).map(|path| path.as_str().to_owned());
            declarations.insert(name, path.map_or(Declaration::InItsFile, Declaration::At));
        }
    }
    declarations
}

fn resolved(folder: &str, path: &str) -> String {
    path.split('/')
        .fold(folder.to_owned(), |at, step| match step {
            "." => at,
            ".." => parent(&at).to_owned(),
            _ => files::join(&at, step),
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_in_the_file_that_its_modules_lead_to() {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in [
            (
                "src/main.rs",
                "mod pay;\nmod r#type;\n#[cfg(test)]\nmod tests {}\n",
            ),
            (
                "src/pay.rs",
                "#[path = \"../checks/pay.rs\"]\n#[cfg(test)]\nmod tests;\n",
            ),
            ("src/type.rs", ""),
            ("src/tests.rs", ""),
            ("checks/pay.rs", ""),
        ] {
            shipmoor_core::output::write(&folder.path().join(path), text.as_bytes()).unwrap();
        }
        let tree = Files::on_disk(folder.path()).unwrap();
        let mut modules = Modules::of(&tree);
        for (id, file) in [
            ("pay::tests::refunds", "checks/pay.rs"),
            ("r#type::parses", "src/type.rs"),
            ("tests::starts", "src/main.rs"),
        ] {
            assert_eq!(modules.test("src/main.rs", id).file, file);
        }
    }
}
