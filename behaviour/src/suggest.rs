//! Tests that hold what the code does at head: where it differs from base, and from a mutant.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::comparison::Comparer;
use crate::difference::Finding;
use crate::driver::{self, Version};
use crate::outcome::Equality;
use crate::patch;
use crate::project::{Purpose, Run, Runner, Side};
use crate::rows::signature;
use crate::sources::Sources;
use crate::test_case::{TestCase, TestFile};

/// A fault in the changed code that no test caught.
#[derive(Clone, Debug)]
pub struct Mutant {
    pub path: String,
    pub line: usize,
    /// The whole file, with the fault.
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Suggestions {
    /// Empty if there is no test to suggest.
    pub patch: String,
    pub tests: Vec<SuggestedTest>,
}

#[derive(Clone, Debug)]
pub struct SuggestedTest {
    pub path: String,
    pub name: String,
    pub call: String,
    /// What the call does at head, and what the test therefore expects.
    pub expects: String,
    /// The file and line of the mutant that it catches; `None` if it is base that it fails on.
    pub mutant: Option<(String, usize)>,
}

struct Candidate<'a> {
    finding: Finding,
    mutant: Option<&'a Mutant>,
    /// Tells its name from those of the function's other tests.
    number: usize,
}

impl Comparer<'_> {
    /// Writes tests, and keeps those that pass at head.
    pub fn suggest<E>(&self, mutants: &[Mutant], run: Runner<'_, E>) -> Result<Suggestions, E> {
        let sources = &self.sources;
        let compared = self.search(run)?.into_iter();
        let mut findings: Vec<_> = compared.flat_map(|it| it.findings).flatten().collect();
        let mut sorts = HashSet::new();
        findings.retain(|it| {
            is_worth_a_test(it) && sorts.insert((Rc::as_ptr(&it.target), signature(it)))
        });
        if findings.iter().any(|finding| finding.target.is_entry) {
            findings.retain(|finding| finding.target.is_entry);
        }
        let killers = self.killers(mutants, run)?;

        let mut candidates: Vec<Candidate<'_>> = Vec::new();
        for (finding, mutant) in findings.into_iter().map(|it| (it, None)).chain(killers) {
            let earlier = candidates.iter().map(|it| &it.finding);
            let earlier: Vec<_> = earlier
                .filter(|it| it.target.head.is(&finding.target.head))
                .collect();
            if earlier.iter().all(|it| it.input.call != finding.input.call) {
                let number = earlier.len() + 1;
                candidates.push(Candidate {
                    finding,
                    mutant,
                    number,
                });
            }
        }
        let passed = try_at_head(sources, &candidates, run)?;
        candidates.retain(|it| passed.contains(&it.case(sources).name));

        let mut suggestions = Suggestions::default();
        for (file, group) in files(sources, &candidates) {
            let old = sources.text(Side::Head, &file.path);
            suggestions.patch += &patch::append(&file.path, old.as_deref(), &file.text);
            let tests = group.iter().map(|it| it.describe(sources, &file.path));
            suggestions.tests.extend(tests);
        }
        Ok(suggestions)
    }

    /// For each mutant, the smallest call that tells it from head.
    fn killers<'m, E>(
        &self,
        mutants: &'m [Mutant],
        run: Runner<'_, E>,
    ) -> Result<Vec<(Finding, Option<&'m Mutant>)>, E> {
        if mutants.is_empty() || self.targets.all.is_empty() {
            return Ok(Vec::new());
        }
        // Each mutant takes a run, so each gets fewer calls.
        let calls = self.sources.project.limits.calls / 3;
        let (subjects, _) =
            self.subjects(self.targets.all.iter(), self.recording(run)?, calls, None);
        let mut versions = vec![Version::from(Side::Head)];
        versions.extend(mutants.iter().map(|mutant| Version {
            side: Side::Head,
            files: BTreeMap::from([(mutant.path.clone(), mutant.text.clone())]),
        }));
        let results = driver::call(&self.sources, &subjects, &versions, run)?;
        let mut killers = Vec::new();
        for (version, mutant) in (1..).zip(mutants) {
            let stable = subjects
                .iter()
                .zip(&results)
                .filter(|(_, it)| it[0].is_stable());
            let mut findings = stable.flat_map(|(subject, it)| {
                Finding::all(subject, &it[version], &it[0], &Equality::default())
            });
            killers.extend(findings.find(is_worth_a_test).map(|it| (it, Some(mutant))));
        }
        Ok(killers)
    }
}

/// A crash at head is a fault to report, and nothing to hold on to.
fn is_worth_a_test(finding: &Finding) -> bool {
    finding.is_steady && !finding.new.is_nonsense()
}

impl Candidate<'_> {
    fn case(&self, sources: &Sources<'_>) -> TestCase<'_> {
        let last_words = format!("case {}", self.number);
        self.finding
            .test_case(sources, &self.finding.new, &last_words)
    }

    fn describe(&self, sources: &Sources<'_>, path: &str) -> SuggestedTest {
        SuggestedTest {
            path: path.to_owned(),
            name: self.case(sources).name,
            call: self.finding.script(sources).display(),
            expects: self.finding.texts(sources).1,
            mutant: self.mutant.map(|mutant| (mutant.path.clone(), mutant.line)),
        }
    }
}

/// The names of the candidates that pass.
fn try_at_head<E>(
    sources: &Sources<'_>,
    candidates: &[Candidate<'_>],
    run: Runner<'_, E>,
) -> Result<HashSet<String>, E> {
    // Each file has a run of its own, so that one which does not compile takes no other along.
    let mut runs = Vec::new();
    for (file, _) in files(sources, candidates) {
        let old = sources.text(Side::Head, &file.path).unwrap_or_default();
        let separator = if old.is_empty() || old.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        let tests = file.names.into_iter();
        runs.push(Run {
            purpose: Purpose::Call,
            side: Side::Head,
            tests: tests.map(|name| (file.path.clone(), Some(name))).collect(),
            files: BTreeMap::from([(file.path, format!("{old}{separator}{}", file.text))]),
        });
    }
    Ok(run(runs)?.into_iter().flat_map(|it| it.passed).collect())
}

/// One file of tests for each product file.
fn files<'c, 'a>(
    sources: &Sources<'_>,
    candidates: &'c [Candidate<'a>],
) -> Vec<(TestFile, Vec<&'c Candidate<'a>>)> {
    let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for candidate in candidates {
        let path = &candidate.finding.target.head.module.path;
        groups.entry(path).or_default().push(candidate);
    }
    let mut files: Vec<(TestFile, _)> = Vec::new();
    for group in groups.into_values() {
        let cases: Vec<_> = group.iter().map(|it| it.case(sources)).collect();
        let file = sources.language.tests(sources, &cases);
        // Two product files with one name would ask for one file of tests.
        let file = file.filter(|file| files.iter().all(|(other, _)| other.path != file.path));
        files.extend(file.map(|file| (file, group)));
    }
    files
}
