//! `rule.json` in its layers: the `--rule` file, the project's, the user's. The first layer that
//! speaks of a path decides, and the bundled guidance lies beneath them all.

use std::path::Path;

use globset::GlobSet;
use schemars::JsonSchema;
use serde::Deserialize;
use shipmoor_core::mask::Masked;
use shipmoor_core::{Error, Result, dirs, files, limits, text};

use crate::{Subject, globs, guidance};

const FILE_NAME: &str = ".shipmoor/rule.json";

/// What a review reads, and what it should look for.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleFile {
    /// The JSON Schema that an editor should check this file against.
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    /// Files to review although they look generated or vendored, or are of an unknown kind.
    include: Vec<String>,
    /// Files not to review. This wins over `include`.
    exclude: Vec<String>,
    /// Guidance by path. The first match is used.
    rules: Vec<Rule>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rule {
    /// A glob, such as `src/**/*.{ts,tsx}`.
    path: String,
    /// What the reviewer is told to look for, in place of the bundled guidance.
    rule: Masked,
}

struct Layer {
    name: String,
    /// The folder that its patterns start from.
    folder: String,
    include: GlobSet,
    exclude: GlobSet,
    rules: Vec<(GlobSet, Masked)>,
}

/// The layers of `rule.json` that apply to one review, the strongest first.
#[derive(Default)]
pub struct Rules {
    layers: Vec<Layer>,
    /// What the user should hear: that the change's own edit to the rules is not applied.
    pub notice: Option<String>,
}

/// What the rules say of reviewing a path.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Choice<'a> {
    Included,
    ExcludedBy(&'a str),
    Unsaid,
}

impl Rules {
    /// The project's layer comes from the base revision, so a change cannot excuse itself from
    /// review.
    pub fn load(subject: &Subject, named: Option<&Path>) -> Result<Self> {
        let mut rules = Self::default();
        if let Some(path) = named {
            rules.add_file(path)?;
        }
        for folder in Path::new(subject.scope())
            .ancestors()
            .map(Path::to_string_lossy)
        {
            let path = files::join(&folder, FILE_NAME);
            let text = match subject {
                Subject::Change(change) => {
                    if change.touches(&path)? {
                        rules.notice = Some(format!(
                            "this change edits {path}; \
                             the base revision's rules apply until it is merged"
                        ));
                    }
                    change.repo.document(change.base_tree, &path)?
                }
                Subject::Files { files, .. } => {
                    let on_disk = Some(files.root().join(&path)).filter(|path| path.is_file());
                    on_disk
                        .map(|path| text::read_file(&path, limits::DOCUMENT_BYTES))
                        .transpose()?
                }
            };
            if let Some(text) = text {
                rules.add(&path, &folder, &text)?;
            }
        }
        // A home folder can itself be the repository under review.
        let home = dirs::home()
            .filter(|home| home.canonicalize().is_ok_and(|home| home != subject.root()));
        if let Some(path) = home
            .map(|home| home.join(FILE_NAME))
            .filter(|path| path.exists())
        {
            rules.add_file(&path)?;
        }
        Ok(rules)
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        self.add(
            &path.display().to_string(),
            "",
            &text::read_file(path, limits::DOCUMENT_BYTES)?,
        )
    }

    pub(crate) fn add(&mut self, name: &str, folder: &str, text: &str) -> Result<()> {
        let invalid = |reason: String| Error::Invalid {
            name: name.to_owned(),
            reason,
        };
        let file: RuleFile = match text.trim_start().chars().next() {
            None => RuleFile::default(),
            // Serde would read a list as the fields in order.
            Some('[') => {
                return Err(invalid(
                    "it is a list, and not an object with `rules`".to_owned(),
                ));
            }
            Some(_) => serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?,
        };
        let compile = |patterns: &[String]| {
            globs::compile(patterns).map_err(|error| invalid(error.to_string()))
        };
        let rules = file
            .rules
            .into_iter()
            .map(|Rule { path, rule }| Ok((compile(&[path])?, rule)));
        self.layers.push(Layer {
            name: name.to_owned(),
            folder: folder.to_owned(),
            rules: rules.collect::<Result<_>>()?,
            include: compile(&file.include)?,
            exclude: compile(&file.exclude)?,
        });
        Ok(())
    }

    pub(crate) fn choice(&self, path: &str) -> Choice<'_> {
        for (layer, path) in self.layers_over(path) {
            if layer.exclude.is_match(path) {
                return Choice::ExcludedBy(&layer.name);
            }
            if layer.include.is_match(path) {
                return Choice::Included;
            }
        }
        Choice::Unsaid
    }

    pub(crate) fn guidance(&self, path: &str, language: &str) -> Masked {
        for (layer, path) in self.layers_over(path) {
            for (pattern, text) in &layer.rules {
                if pattern.is_match(path) {
                    return text.clone();
                }
            }
        }
        guidance::bundled(path, language).into()
    }

    /// Each layer whose folder holds `path`, with the path from that folder.
    fn layers_over<'a>(&self, path: &'a str) -> impl Iterator<Item = (&Layer, &'a Path)> {
        self.layers.iter().filter_map(move |layer| {
            Some((layer, Path::new(path).strip_prefix(&layer.folder).ok()?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layered(layers: &[(&str, &str)]) -> Result<Rules> {
        let mut rules = Rules::default();
        layers
            .iter()
            .try_for_each(|(folder, text)| rules.add("rule.json", folder, text))?;
        Ok(rules)
    }

    #[test]
    fn the_first_match_of_the_first_layer_wins() {
        let rules = layered(&[
            ("web", r#"{"rules": [{"path": "/a.py", "rule": "one"}], "include": ["*.gen"]}"#),
            ("", r#"{"rules": [{"path": "web/**", "rule": "two"}, {"path": "b.py", "rule": "three"}]}"#),
            ("", r#"{"exclude": ["*.gen"], "include": ["*"]}"#),
        ])
        .unwrap();
        assert_eq!(rules.guidance("web/a.py", "python"), "one");
        assert_eq!(rules.guidance("web/b.py", "python"), "two");
        assert!(rules.guidance("a.py", "python").starts_with("Python"));
        assert_eq!(rules.choice("web/x.gen"), Choice::Included);
        assert_eq!(rules.choice("x.gen"), Choice::ExcludedBy("rule.json"));
    }

    #[test]
    fn a_fault_is_named() {
        let fault = |text| layered(&[("", text)]).err().unwrap().to_string();
        assert!(fault("{\n\"exclued\": []}").contains("`exclued`"));
        assert!(fault("{\n\"exclued\": []}").contains("line 2"));
        assert!(fault(r#"{"exclude": ["a["]}"#).contains("a["));
        assert!(fault("[]").contains("a list"));
    }
}
