//! One call on which two versions disagree, and how it is shown.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::driver::{Results, Subject};
use crate::inputs::{Feature, Input, features};
use crate::outcome::{End, Equality, Mismatch, Outcome};
use crate::script::{Form, Script};
use crate::sources::Sources;
use crate::syntax::words;
use crate::targets::Target;
use crate::test_case::{Check, TestCase, TestFile};
use crate::types::Type;
use crate::value::{Value, to_json};

/// The most characters of a result that are shown.
const WIDTH: usize = 160;

#[derive(Clone, Debug)]
pub struct Difference {
    pub path: String,
    pub function: String,
    pub line: usize,
    pub kind: DifferenceKind,
    /// As source code.
    pub call: String,
    pub before: String,
    pub after: String,
    /// A caller could meet it: the input makes sense, and can reach this function.
    pub is_observable: bool,
    /// A test that expects the old outcome, and so fails at head.
    pub test: Option<TestFile>,
}

/// From the most worrying to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DifferenceKind {
    NowFails,
    Result,
    Arguments,
    Output,
    NowWorks,
    OtherError,
}

/// A difference before it is put in words.
#[derive(Clone)]
pub(crate) struct Finding {
    pub(crate) target: Rc<Target>,
    pub(crate) input: Input,
    pub(crate) mismatch: Mismatch,
    pub(crate) old: Outcome,
    pub(crate) new: Outcome,
    /// The new code gives the same answer each time.
    pub(crate) is_steady: bool,
}

impl Finding {
    /// Every call with two different outcomes: those that make sense first, then the smallest.
    pub(crate) fn all(
        subject: &Subject,
        old: &Results,
        new: &Results,
        equality: &Equality,
    ) -> Vec<Self> {
        let mut findings = Vec::new();
        for (index, (input, old)) in subject.inputs.iter().zip(&old.outcomes).enumerate() {
            let mut answers = std::iter::once(&new.outcomes[index]).chain(new.others.get(&index));
            let differing = answers.find_map(|it| Some((equality.mismatch(old, it)?, it)));
            if let Some((mismatch, answer)) = differing
                && (mismatch != Mismatch::OtherError || !answer.is_nonsense())
            {
                findings.push(Self {
                    target: Rc::clone(&subject.target),
                    input: input.clone(),
                    mismatch,
                    old: old.clone(),
                    new: answer.clone(),
                    is_steady: !new.others.contains_key(&index),
                });
            }
        }
        // A call with ordinary values is the more convincing.
        let is_odd = |value: &Value| match value {
            Value::Str(text) => !text.chars().any(char::is_alphanumeric),
            _ => value.number().is_some_and(|number| number <= 0.0),
        };
        findings.sort_by_cached_key(|it| {
            let Input { call, is_recorded } = &it.input;
            let is_doubtful = !it.target.is_entry && !is_recorded;
            let odd = call.values().filter(|value| value.any(&is_odd)).count();
            (!it.makes_sense(), is_doubtful, odd, call.key().len())
        });
        findings
    }

    pub(crate) fn kind(&self) -> DifferenceKind {
        match self.mismatch {
            Mismatch::NowFails => DifferenceKind::NowFails,
            Mismatch::Result => DifferenceKind::Result,
            Mismatch::Input(_) => DifferenceKind::Arguments,
            Mismatch::Printed => DifferenceKind::Output,
            Mismatch::NowWorks => DifferenceKind::NowWorks,
            Mismatch::OtherError => DifferenceKind::OtherError,
        }
    }

    /// Whether the old code took the input, or refused it on purpose.
    pub(crate) fn makes_sense(&self) -> bool {
        self.mismatch != Mismatch::OtherError && !self.old.is_nonsense()
    }

    pub(crate) fn features(&self) -> BTreeSet<Feature> {
        features(&self.input.call, &self.target.head)
    }

    /// A test that expects `outcome`, which is the old one or the new.
    pub(crate) fn test_case<'a>(
        &'a self,
        sources: &Sources<'_>,
        outcome: &'a Outcome,
        last_words: &str,
    ) -> TestCase<'a> {
        let function = &self.target.head;
        let name = format!("{} {last_words}", function.definition.names.join(" "));
        TestCase {
            name: sources.language.test_name(&words(&name)),
            function,
            script: self.script(sources),
            outcome,
            check: match self.mismatch {
                Mismatch::Printed => Check::Printed,
                Mismatch::Input(index) => Check::Input(index),
                _ => Check::End,
            },
        }
    }

    pub(crate) fn script(&self, sources: &Sources<'_>) -> Script {
        let form = match self.mismatch {
            Mismatch::Input(_) => Form::Watched,
            _ => Form::Plain,
        };
        Script::of(sources, &self.target.head, &self.input.call, form)
    }

    pub(crate) fn describe(&self, sources: &Sources<'_>, is_observable: bool) -> Difference {
        let function = &self.target.head;
        let (before, mut after) = self.texts(sources);
        if !self.is_steady {
            after = format!("sometimes {after}");
        }
        let case = self.test_case(sources, &self.old, "as before");
        Difference {
            path: function.module.path.clone(),
            function: sources.language.display_name(&function.definition),
            line: function.definition.lines.start,
            kind: self.kind(),
            call: case.script.display(),
            before,
            after,
            is_observable,
            test: sources.language.tests(sources, &[case]),
        }
    }

    /// Both outcomes in words, cut to the part where they differ.
    pub(crate) fn texts(&self, sources: &Sources<'_>) -> (String, String) {
        let old = self.text(sources, &self.old, &self.new);
        let new = self.text(sources, &self.new, &self.old);
        let pairs = old.chars().zip(new.chars());
        let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        (excerpt(&old, shared), excerpt(&new, shared))
    }

    fn text(&self, sources: &Sources<'_>, outcome: &Outcome, other: &Outcome) -> String {
        let language = sources.language;
        let show = |value: &Value| language.literal(value, &Type::any(), &mut Script::default());
        match (&self.mismatch, &outcome.end) {
            (Mismatch::Printed, _) if outcome.printed.is_empty() => "prints nothing".to_owned(),
            (Mismatch::Printed, _) => format!("prints {}", to_json(&outcome.printed)),
            (Mismatch::Input(index), _) => {
                let script = self.script(sources);
                let name = script.watched.get(*index).map_or("it", String::as_str);
                format!(
                    "leaves {name} as {}",
                    show(&without_shared(
                        &outcome.inputs[*index],
                        &other.inputs[*index]
                    ))
                )
            }
            (_, End::Returned(value)) => match &other.end {
                End::Returned(other) => show(&without_shared(value, other)),
                _ => show(value),
            },
            (_, End::Raised(error)) => {
                let ending = match error.kind.as_str() {
                    "panic" => "panics".to_owned(),
                    "error" => "returns an error".to_owned(),
                    kind => format!("{} {kind}", language.raises()),
                };
                match error.message.lines().next() {
                    Some(message) => format!("{ending}: {message}"),
                    None => ending,
                }
            }
            (_, End::Unknown) => String::new(),
        }
    }
}

/// An object of a class with many fields, with only those in which it differs from `other`.
fn without_shared(value: &Value, other: &Value) -> Value {
    let mut value = value.clone();
    if let (Value::Object { name, fields }, Value::Object { fields: others, .. }) =
        (&mut value, other)
        && !name.is_empty()
        && fields.len() > 3
        && fields != others
    {
        fields.retain(|field| !others.contains(field));
    }
    value
}

/// At most [`WIDTH`] characters, which include the one at `focus`.
fn excerpt(text: &str, focus: usize) -> String {
    let start = if focus < WIDTH * 3 / 4 {
        0
    } else {
        focus - WIDTH / 4
    };
    let mut rest = text.chars().skip(start);
    let middle: String = rest.by_ref().take(WIDTH).collect();
    let before = if start > 0 { "..." } else { "" };
    let after = if rest.next().is_some() { "..." } else { "" };
    format!("{before}{middle}{after}")
}
