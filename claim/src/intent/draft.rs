//! One source's account of the task, and the joining of several into the intent.

use std::collections::{HashMap, HashSet};

use shipmoor_core::text::count;
use shipmoor_core::{digest, limits};

use super::split::{self, Genre};
use super::{Check, Confidence, Criterion, Error, Expect, Intent, Kind, Request, Retire, markdown};
use super::{asides, requests, unchanged};

#[derive(Debug)]
pub(super) struct Draft {
    pub(super) source: String,
    pub(super) confidence: Confidence,
    pub(super) text: String,
    /// The text less its boilerplate: the one criterion, where no source lists any.
    pub(super) prose: String,
    /// The criteria that the source lists. An id may be empty.
    pub(super) listed: Option<Vec<Criterion>>,
    /// Checks for criteria that another source lists, by id.
    pub(super) checks_by_id: Vec<(String, Vec<Check>)>,
    pub(super) retires: Vec<String>,
    pub(super) self_written: bool,
    pub(super) notes: Vec<String>,
}

impl Draft {
    /// Makes a criterion of each id that has checks.
    pub(super) fn list_checks_by_id(&mut self) {
        for (id, checks) in std::mem::take(&mut self.checks_by_id) {
            let text = format!("Criterion {id} of the pull request");
            let criterion = Criterion {
                id,
                checks,
                ..Criterion::stating(text)
            };
            self.listed.get_or_insert_default().push(criterion);
        }
    }

    /// Text that is taken whole.
    pub(super) fn plain(source: impl Into<String>, text: &str) -> Self {
        let text = markdown::visible(text).trim_start().to_owned();
        Self {
            source: source.into(),
            confidence: Confidence::Low,
            prose: text.clone(),
            text,
            listed: None,
            checks_by_id: Vec::new(),
            retires: Vec::new(),
            self_written: false,
            notes: Vec::new(),
        }
    }

    /// Free text under a title, which may be empty.
    pub(super) fn written(
        source: impl Into<String>,
        title: &str,
        body: &str,
        genre: Genre,
    ) -> Self {
        let (title, body) = (markdown::visible(title), markdown::visible(body));
        let split = split::split(&body, genre);
        let mut draft = Self::plain(source, &paragraphs([&title, &body]));
        draft.prose = paragraphs(std::iter::once(&title).chain(&split.prose));
        if !split.prose.is_empty() {
            draft.confidence = Confidence::Medium;
        }
        if !split.requirements.is_empty() {
            let listed = split.requirements.into_iter().map(|requirement| Criterion {
                id: requirement.label.unwrap_or_default(),
                required: requirement.required,
                ..Criterion::stating(requirement.text)
            });
            (draft.listed, draft.confidence) = (Some(listed.collect()), Confidence::High);
            if split.passed_over > 0 {
                let (items, source) = (count(split.passed_over, "list item"), &draft.source);
                draft.notes.push(format!(
                    "read as background, and not checked: {items} of {source}"
                ));
            }
        }
        draft
    }

    pub(super) fn is_empty(&self) -> bool {
        self.listed.is_none()
            && self.checks_by_id.is_empty()
            && !self.prose.contains(char::is_alphanumeric)
    }

    pub(super) fn headline(&self) -> &str {
        self.prose.lines().next().unwrap_or_default()
    }
}

impl Criterion {
    pub(crate) fn stating(text: String) -> Self {
        Self {
            id: String::new(),
            text,
            required: true,
            checks: Vec::new(),
            claims_new_behaviour: true,
        }
    }
}

pub(super) fn paragraphs<'a>(parts: impl IntoIterator<Item = &'a String>) -> String {
    let parts: Vec<_> = parts
        .into_iter()
        .map(|part| part.trim())
        .filter(|part| !part.is_empty())
        .collect();
    parts.join("\n\n")
}

/// Every listed criterion counts, and prose beside a list is its background.
pub(super) fn freeze(
    drafts: Vec<Draft>,
    request: &Request,
    kind_of: impl Fn(&str) -> Kind,
) -> Result<Intent, Error> {
    let sources: Vec<_> = drafts.iter().map(|draft| draft.source.clone()).collect();
    let text = paragraphs(drafts.iter().map(|draft| &draft.text));
    let mut criteria = if drafts.iter().any(|draft| draft.listed.is_some()) {
        // A file that names a ticket's criteria by their ids must not shift them with its own.
        let mut in_order = Vec::from_iter(&drafts);
        in_order.sort_by_key(|draft| !draft.checks_by_id.is_empty());
        without_repeats(
            in_order
                .into_iter()
                .flat_map(|draft| draft.listed.iter().flatten()),
        )
    } else {
        vec![Criterion::stating(paragraphs(
            drafts.iter().map(|draft| &draft.prose),
        ))]
    };
    if criteria.len() > limits::CRITERIA {
        return Err(Error::TooManyCriteria(criteria.len()));
    }
    let mut headlines = drafts.iter().map(Draft::headline);
    let headline = headlines.find(|it| !it.is_empty()).unwrap_or_default();
    mark_claims(&mut criteria, headline, kind_of(headline));
    name(&mut criteria);

    for (id, checks) in drafts.iter().flat_map(|draft| &draft.checks_by_id) {
        named(&mut criteria, id)?.checks.extend_from_slice(checks);
    }
    for (id, test) in &request.proofs {
        let check = Check::Test {
            id: test.clone(),
            expect: Expect::FailsBefore,
        };
        named(&mut criteria, id)?.checks.push(check);
    }

    let declared = declared_checks(request)?;
    match &mut criteria[..] {
        _ if declared.is_empty() => {}
        [only] => only.checks.extend(declared),
        all => {
            return Err(Error::NotOneCriterion {
                from: sources.join(" and "),
                count: all.len(),
            });
        }
    }

    let from_files = drafts
        .iter()
        .flat_map(|draft| draft.retires.iter().map(|glob| (glob, draft.self_written)));
    let retires: Vec<_> = (filled("--retire", &request.retire)?
        .iter()
        .map(|glob| (glob, false)))
    .chain(from_files)
    .map(|(glob, self_written)| Retire {
        glob: glob.clone(),
        self_written,
    })
    .collect();
    let globs: Vec<_> = retires.iter().map(|retire| &retire.glob).collect();
    Ok(Intent {
        digest: digest::labelled(serde_json::json!([text, criteria, globs]).to_string()),
        confidence: drafts
            .iter()
            .map(|draft| draft.confidence)
            .max()
            .unwrap_or(Confidence::Low),
        self_written: drafts.iter().any(|draft| draft.self_written),
        notes: drafts.into_iter().flat_map(|draft| draft.notes).collect(),
        text,
        sources,
        criteria,
        retires,
    })
}

/// Whether it asks for what only goes with a task.
pub(super) fn is_aside(text: &str) -> bool {
    unchanged::preserves(text)
        || asides::asks_for_docs(text)
        || asides::asks_for_tests(text)
        || asides::forbids_new_dependencies(text)
}

/// The title speaks for a criterion that it leads. Each listed one goes by its own words.
fn mark_claims(criteria: &mut [Criterion], headline: &str, kind: Kind) {
    let is_form_only = |text: &str| {
        if kind.claims_new_behaviour() {
            requests::plainly_restructures(text)
        } else {
            requests::restructures(text) || requests::describes_structure(text)
        }
    };
    // "Tests pass" is settled by the suite, but only beside a criterion that stands for the task.
    let has_a_task = criteria.iter().any(|it| it.required && !is_aside(&it.text));
    for Criterion {
        text,
        claims_new_behaviour,
        ..
    } in criteria
    {
        *claims_new_behaviour = if !headline.is_empty() && text.lines().next() == Some(headline) {
            kind.claims_new_behaviour()
        } else if is_aside(text) {
            kind.claims_new_behaviour() && !has_a_task
        } else {
            !is_form_only(text)
        };
    }
}

fn named<'c>(criteria: &'c mut [Criterion], id: &str) -> Result<&'c mut Criterion, Error> {
    let exact = criteria.iter().position(|it| it.id == id);
    match exact.or_else(|| {
        criteria
            .iter()
            .position(|it| it.id.eq_ignore_ascii_case(id))
    }) {
        Some(index) => Ok(&mut criteria[index]),
        None => Err(Error::NoSuchCriterion {
            id: id.to_owned(),
            known: criteria.iter().map(|it| it.id.clone()).collect(),
        }),
    }
}

/// An acceptance file may give checks to a ticket's criterion by repeating its text.
fn without_repeats<'a>(criteria: impl Iterator<Item = &'a Criterion>) -> Vec<Criterion> {
    let key = |criterion: &Criterion| {
        (
            criterion.text.trim_end_matches('.').to_lowercase(),
            criterion.required,
        )
    };
    let mut kept: Vec<Criterion> = Vec::new();
    let mut places = HashMap::new();
    for criterion in criteria {
        let first = *places.entry(key(criterion)).or_insert(kept.len());
        match kept.get_mut(first) {
            Some(_) if criterion.checks.is_empty() => {}
            Some(earlier) if earlier.checks.is_empty() => earlier.clone_from(criterion),
            _ => kept.push(criterion.clone()),
        }
    }
    kept
}

/// A criterion with no name of its own, or with one that is taken, is named by its place.
fn name(criteria: &mut [Criterion]) {
    let mut taken = HashSet::new();
    let unnamed = criteria
        .iter_mut()
        .zip(1..)
        .filter(|(c, _)| c.id.is_empty() || !taken.insert(c.id.clone()));
    for (criterion, place) in unnamed.collect::<Vec<_>>() {
        criterion.id = format!("c{place}");
        while !taken.insert(criterion.id.clone()) {
            criterion.id.push('_');
        }
    }
}

fn declared_checks(request: &Request) -> Result<Vec<Check>, Error> {
    let expect = Expect::FailsBefore;
    let tests = filled("--test", &request.tests)?
        .iter()
        .map(|id| Check::Test {
            id: id.clone(),
            expect,
        });
    let commands = filled("--check", &request.commands)?.iter();
    Ok(tests
        .chain(commands.map(|command| Check::Command {
            command: command.clone(),
            expect,
        }))
        .collect())
}

/// An unset shell variable gives an empty value, which would match every test or pass as a command.
fn filled<'a>(flag: &'static str, values: &'a [String]) -> Result<&'a [String], Error> {
    if values.iter().any(|value| value.trim().is_empty()) {
        Err(Error::EmptyFlag(flag))
    } else {
        Ok(values)
    }
}
