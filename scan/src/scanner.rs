//! Scans one file: one parse, one walk that serves every rule, and hits made into findings.

use std::collections::HashMap;

use shipmoor_core::config::{IgnoredPaths, Loaded, ScanLanguage};
use shipmoor_core::files::Content;
use shipmoor_core::finding::{
    self, CODE, ChangeStatus, Confidence, FileReport, FileStatus, Finding, Severity,
};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{Error, Result, masked};

use crate::imports::Project;
use crate::rules::{self, Check, Rule, RuleMatch};
use crate::source::{self, NodeContext, Source};
use crate::{role, selection, suppression};
use shipmoor_lang::syntax::{self, Language};

/// How much of a line a finding quotes.
const QUOTED_BYTES: usize = 200;

pub(crate) struct Scanner {
    severities: HashMap<String, Severity>,
    languages: Option<Vec<ScanLanguage>>,
    ignored: IgnoredPaths,
    /// For each language, the checks to run, indexed by the id of a node's kind.
    checks: HashMap<Language, Vec<Vec<(&'static Rule, &'static Check)>>>,
}

pub(crate) struct Scanned {
    pub(crate) file: FileReport,
    pub(crate) found: Vec<Found>,
}

pub(crate) struct Found {
    pub(crate) rule: &'static Rule,
    /// What makes it the same fault in another revision, wherever it lies.
    pub(crate) key: String,
    pub(crate) finding: Finding,
    pub(crate) suppressed_because: Option<Masked>,
}

impl Scanned {
    fn new(path: &str, status: FileStatus, reason: impl Into<Masked>) -> Self {
        Self {
            file: FileReport {
                path: path.to_owned(),
                status,
                reason: reason.into(),
            },
            found: Vec::new(),
        }
    }

    pub(crate) fn unreadable(path: &str, error: &Error) -> Self {
        Self::new(path, FileStatus::Failed, mask(&error.to_string()))
    }
}

impl Scanner {
    pub(crate) fn new(loaded: &Loaded) -> Result<Self> {
        let severities = selection::select(&loaded.config.rules)?;
        let mut checks: HashMap<_, Vec<Vec<_>>> = HashMap::new();
        for (rule, check) in rules::ALL
            .iter()
            .flat_map(|rule| rule.checks.iter().map(move |check| (*rule, check)))
        {
            for &language in check.languages {
                let grammar = language.grammar();
                let by_kind = checks
                    .entry(language)
                    .or_insert_with(|| vec![Vec::new(); grammar.node_kind_count()]);
                for kind in check
                    .kinds
                    .iter()
                    .filter(|_| severities.contains_key(&rule.id(language.name())))
                {
                    by_kind[usize::from(grammar.id_for_node_kind(kind, true))].push((rule, check));
                }
            }
        }
        Ok(Self {
            severities,
            languages: loaded.config.languages.enabled.clone(),
            ignored: loaded.ignored()?,
            checks,
        })
    }

    pub(crate) fn scan(&self, project: &Project<'_>, path: &str, content: Content) -> Scanned {
        let skipped = |reason: &'static str| Scanned::new(path, FileStatus::Skipped, reason);
        let language =
            Language::of_path(path).filter(|language| self.checks.contains_key(language));
        if self.ignored.contains(path) {
            return skipped("matches `ignore` in the config");
        } else if language.is_some_and(|language| !self.is_enabled(language)) {
            return skipped("its language is not in `languages.enabled`");
        }
        let text = match content.text_or_reason() {
            Ok(text) => text,
            Err(reason) => return skipped(reason),
        };
        let source = Source::new(project, path, &text);
        let mut hits = Vec::new();
        let exemption = if project.is_in_a_copied_library(path) {
            Some(role::VENDORED)
        } else {
            role::not_handwritten(path, &text).filter(|_| project.may_exempt(path))
        };
        let scanned = match language.map(|language| (language, exemption)) {
            None => skipped("no rules for this kind of file; checked for secrets only"),
            Some((_, Some(reason))) => skipped(reason),
            Some((language, None)) => match self.check_tree(&source, language, &mut hits) {
                None => Scanned::new(path, FileStatus::Checked, ""),
                Some(line) => {
                    let reason = masked!(
                        "a syntax error near line {}, or syntax that Shipmoor does not know yet; only a secret in it fails the scan",
                        line
                    );
                    Scanned::new(path, FileStatus::Failed, reason)
                }
            },
        };
        hits.extend(
            rules::secret::find(&source)
                .into_iter()
                .map(|hit| (&rules::secret::RULE, hit)),
        );
        Scanned {
            found: self.findings(&source, language.map_or("text", Language::name), hits),
            ..scanned
        }
    }

    fn is_enabled(&self, language: Language) -> bool {
        let named = match language {
            Language::Python => ScanLanguage::Python,
            Language::JavaScript => ScanLanguage::JavaScript,
            Language::TypeScript | Language::Tsx => ScanLanguage::TypeScript,
            Language::Go => ScanLanguage::Go,
            Language::Rust | Language::Java | Language::C | Language::Cpp => return false,
        };
        self.languages
            .as_ref()
            .is_none_or(|enabled| enabled.contains(&named))
    }

    /// Gives the line of the first syntax error, if there is one.
    fn check_tree(
        &self,
        source: &Source<'_>,
        language: Language,
        hits: &mut Vec<(&'static Rule, RuleMatch)>,
    ) -> Option<usize> {
        let tree = syntax::parse(language, source.text);
        let (checks, is_broken) = (&self.checks[&language], tree.root_node().has_error());
        let mut first_error = None;
        source::walk(tree.root_node(), |node, ancestors| {
            if is_broken && first_error.is_none() && (node.is_error() || node.is_missing()) {
                first_error = Some(node.start_position().row + 1);
            }
            for (rule, check) in checks
                .get(usize::from(node.kind_id()))
                .into_iter()
                .flatten()
            {
                let hit = (check.run)(NodeContext {
                    source,
                    node,
                    ancestors,
                });
                let doubt = is_broken.then_some("the file does not parse");
                hits.extend(hit.map(|hit| (*rule, hit.unsure_if(doubt))));
            }
        });
        is_broken.then(|| first_error.unwrap_or(1))
    }

    fn findings(
        &self,
        source: &Source<'_>,
        language: &str,
        hits: Vec<(&'static Rule, RuleMatch)>,
    ) -> Vec<Found> {
        if hits.is_empty() {
            return Vec::new();
        }
        let lines: Vec<Masked> = mask(source.text).masked_lines().collect();
        let suppressions = suppression::read(&lines);
        let mut occurrences: HashMap<_, usize> = HashMap::new();
        let found = hits.into_iter().filter_map(|(rule, hit)| {
            let rule_id = rule.id(language);
            let severity = *self.severities.get(&rule_id)?;
            let code = lines
                .get(hit.line)
                .map(|line| line.shortened(QUOTED_BYTES))
                .unwrap_or_default();
            let key: String = hit
                .key
                .as_deref()
                .unwrap_or(&code)
                .split_whitespace()
                .collect();
            let occurrence = occurrences
                .entry((rule.name, key.clone()))
                .and_modify(|n| *n += 1)
                .or_default();
            let (id, fingerprint) = finding::identify(&rule_id, source.path, &key, *occurrence);

            let mut message = hit.message;
            if let Some(doubt) = hit.doubt {
                message += &format!(" This does not fail the scan, because {doubt}.");
            }
            let mut comments = suppressions.get(&hit.line).into_iter().flatten();
            let reason = comments
                .find(|comment| comment.covers(&rule_id, rule.name))
                .map(|comment| &comment.reason);
            if reason.is_some_and(|reason| reason.is_empty()) {
                message += " Its `shipmoor: ignore` comment needs a reason after ` -- `.";
            }
            let finding = Finding {
                id,
                rule_id,
                category: rule.category,
                language: language.to_owned(),
                severity: hit
                    .doubt
                    .map_or(severity, |_| severity.min(Severity::Medium)),
                confidence: hit.doubt.map_or(Confidence::High, |_| Confidence::Low),
                path: source.path.to_owned(),
                start_line: hit.line + 1,
                end_line: hit.last_line + 1,
                message: mask(&message),
                recommendation: hit.fix.unwrap_or(rule.fix).into(),
                evidence: [(CODE.to_owned(), code)].into(),
                change_status: ChangeStatus::Unknown,
                fingerprint,
            };
            Some(Found {
                rule,
                key,
                finding,
                suppressed_because: reason.filter(|reason| !reason.is_empty()).cloned(),
            })
        });
        found.collect()
    }
}
