//! Tests that hold what the code does at head: where it differs from base, and from a mutant.

use std::collections::{BTreeMap, HashSet};

use crate::comparison::{self, Comparison};
use crate::difference::Finding;
use crate::driver::{self, Subject, Version};
use crate::language::{self, TestFile};
use crate::outcome::Equality;
use crate::patch;
use crate::project::{Project, Purpose, Run, Runner, Side, Sources};
use crate::targets::Targets;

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
    finding: Finding<'a>,
    mutant: Option<&'a Mutant>,
    /// Tells its name from those of the function's other tests.
    number: usize,
}

/// Writes tests, and keeps those that pass at head. It asks for the runs of [`crate::compare`]
/// again, and then for its own.
pub fn suggest<E>(
    project: &Project<'_>,
    mutants: &[Mutant],
    run: Runner<'_, E>,
) -> Result<Suggestions, E> {
    let Some(language) = language::of(project.runner) else {
        return Ok(Suggestions::default());
    };
    let sources = Sources::new(project, language);
    let targets = Targets::find(&sources);
    if targets.all.is_empty() {
        return Ok(Suggestions::default());
    }
    let subjects = driver::subjects(&sources, &targets, run)?;
    let killers = killers(&sources, &subjects, mutants, run)?;
    let found = comparison::search(
        &sources,
        &targets,
        subjects,
        &mut Comparison::default(),
        run,
    )?;
    let mut findings = found.findings;
    // A crash at head is a fault to report, and nothing to hold on to.
    findings.retain(|finding| !finding.new.is_nonsense());
    if findings.iter().any(|finding| finding.target.is_entry) {
        findings.retain(|finding| finding.target.is_entry);
    }

    let mut candidates: Vec<Candidate<'_>> = Vec::new();
    for (finding, mutant) in findings.into_iter().map(|it| (it, None)).chain(killers) {
        let function = &finding.target.head;
        let earlier = || {
            candidates
                .iter()
                .filter(|it| it.finding.target.head.is(function))
        };
        if earlier().all(|it| it.finding.call != finding.call) {
            let number = earlier().count() + 1;
            candidates.push(Candidate {
                finding,
                mutant,
                number,
            });
        }
    }
    let passed = try_at_head(&sources, &candidates, run)?;
    candidates.retain(|it| passed.contains(&it.case(&sources).name));

    let mut suggestions = Suggestions::default();
    for (file, group) in files(&sources, &candidates) {
        let old = sources.text(Side::Head, &file.path);
        suggestions.patch += &patch::append(&file.path, old.as_deref(), &file.text);
        suggestions
            .tests
            .extend(group.iter().map(|it| SuggestedTest {
                path: file.path.clone(),
                name: it.case(&sources).name,
                call: it.finding.script(&sources).display(),
                expects: it.finding.texts(&sources).1,
                mutant: it.mutant.map(|mutant| (mutant.path.clone(), mutant.line)),
            }));
    }
    Ok(suggestions)
}

impl Candidate<'_> {
    fn case(&self, sources: &Sources<'_>) -> language::TestCase<'_> {
        let last_words = format!("case {}", self.number);
        self.finding
            .test_case(sources, &self.finding.new, &last_words)
    }
}

/// For each mutant, the smallest call that tells it from head.
fn killers<'a, E>(
    sources: &Sources<'_>,
    subjects: &[Subject<'a>],
    mutants: &'a [Mutant],
    run: Runner<'_, E>,
) -> Result<Vec<(Finding<'a>, Option<&'a Mutant>)>, E> {
    if mutants.is_empty() {
        return Ok(Vec::new());
    }
    let mut subjects: Vec<_> = (subjects.iter())
        .filter(|subject| !subject.calls.is_empty())
        .map(|subject| Subject {
            target: subject.target,
            calls: subject.calls.clone(),
        })
        .collect();
    subjects.sort_by_key(|subject| !subject.target.is_entry);
    subjects.truncate(sources.project.limits.functions);
    let mut versions = vec![Version::from(Side::Head)];
    versions.extend(mutants.iter().map(|mutant| Version {
        side: Side::Head,
        files: BTreeMap::from([(mutant.path.clone(), mutant.text.clone())]),
    }));
    let results = driver::call(sources, &subjects, &versions, run)?;
    let head = &results[0];
    let mut killers = Vec::new();
    for (mutant, mutated) in mutants.iter().zip(&results[1..]) {
        let stable = (0..subjects.len()).filter(|index| !head[*index].is_unstable);
        let mut findings = stable.flat_map(|index| {
            let equality = Equality::default();
            comparison::findings(&subjects[index], &mutated[index], &head[index], &equality)
        });
        let killer = findings.find(|finding| !finding.new.is_nonsense());
        killers.extend(killer.map(|finding| (finding, Some(mutant))));
    }
    Ok(killers)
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
