//! A failing test prints a password away from the words that mark it as one.

use super::Change;
use crate::Result;
use crate::files::Files;
use crate::mask::{register_secrets, secrets};

const SETTINGS_WORDS: [&str; 6] = ["config", "setting", "secret", "credential", "const", "env"];
const MOST_SETTINGS_FILES: usize = 200;

impl Change {
    /// From now on, masks the secrets of the changed files and of the project's settings anywhere.
    /// Tests make theirs up, and a value with no digit may be a name in the code as well.
    pub fn register_secrets(&self) -> Result<()> {
        let register = |files: &Files, path: &str| -> Result<()> {
            if !path.to_lowercase().contains("test") {
                let text = files.read(path)?.text().unwrap_or_default();
                let values = secrets(&text).into_iter().map(|it| &text[it.range]);
                let random = Vec::from_iter(values.filter(|it| it.contains(char::is_numeric)));
                register_secrets(&text, &random.join("\n"));
            }
            Ok(())
        };
        let (base, head) = (self.base(), self.head());
        for file in &self.files {
            register(&base, file.old_path())?;
            register(&head, &file.path)?;
        }
        let mut settings = head.paths()?;
        settings.retain(|path| {
            SETTINGS_WORDS
                .iter()
                .any(|it| path.to_lowercase().contains(it))
        });
        let mut settings = settings.iter().take(MOST_SETTINGS_FILES);
        settings.try_for_each(|path| register(&head, path))
    }
}
