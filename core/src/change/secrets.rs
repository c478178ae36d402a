//! A failing test prints a password away from the words that mark it as one.

use std::collections::BTreeSet;

use super::Change;
use crate::Result;
use crate::mask::{register_values, secrets};

const SETTINGS_WORDS: [&str; 6] = ["config", "setting", "secret", "credential", "const", "env"];
const MOST_SETTINGS_FILES: usize = 200;
/// A file with more is a table of made-up accounts.
const MOST_SECRETS_IN_A_FILE: usize = 500;

impl Change {
    /// From now on, masks the secrets of the changed files and of the project's settings anywhere.
    /// Tests make theirs up, and a value with no digit may be a name in the code as well.
    pub fn register_secrets(&self) -> Result<()> {
        let (base, head) = (self.base(), self.head());
        let paths = head.paths()?;
        let settings = paths.iter().filter(|path| holds_settings(path));
        let mut at_head = BTreeSet::from_iter(settings.take(MOST_SETTINGS_FILES));
        at_head.extend(self.files.iter().map(|file| &file.path));
        let on_base = self.files.iter().map(|file| (&base, file.old_path()));
        let files = on_base.chain(at_head.into_iter().map(|path| (&head, path.as_str())));

        let mut values = BTreeSet::new();
        for (tree, path) in files.filter(|(_, path)| !is_for_tests(path)) {
            let text = tree.read(path)?.text().unwrap_or_default();
            let found = secrets(&text).into_iter().take(MOST_SECRETS_IN_A_FILE);
            values.extend(found.map(|secret| text[secret.range].to_owned()));
        }
        let values = values.iter().map(String::as_str);
        register_values(values.filter(|value| value.contains(char::is_numeric)));
        Ok(())
    }
}

fn holds_settings(path: &str) -> bool {
    let path = path.to_lowercase();
    SETTINGS_WORDS.iter().any(|word| path.contains(word))
}

fn is_for_tests(path: &str) -> bool {
    let path = path.to_lowercase();
    let mut words = path.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.starts_with("test") || word == "conftest")
}
