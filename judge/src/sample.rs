//! The second phase's answer: one sample's objections to a batch of criteria.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use shipmoor_agent::json;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::batch::Batch;
use crate::calibration::Confidence;
use crate::questions::Questions;
use crate::{CounterExample, Pointer, symbols};

const RATIONALE_BYTES: usize = 600;

/// How a rationale says that something is not there, as opposed to being wrong.
static ABSENCE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"absen[tc]|missing|lack|omit|nowhere|undefined|unimplemented",
        r"no (?:added|new|changed) (?:line|code)|none of the (?:added|new) lines|there is no",
        r"(?:never|not|\w+n\W+t) (?:appear|exist|occur|add|define|present|implement|call|found|in any)",
    ];
    Regex::new(&format!(r"(?i)\b(?:{})", forms.join("|"))).expect("the pattern is valid")
});

/// One answer. With no objection, it saw no divergence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sample(Vec<Objection>);

#[derive(Clone, Debug)]
pub(crate) struct Objection {
    /// The criterion's place in the batch.
    criterion: usize,
    /// The id of the question, where the answer gives one that was asked.
    pub(crate) check_id: Option<Masked>,
    pub(crate) confidence: Confidence,
    pub(crate) rationale: Masked,
    pub(crate) pointer: Option<Pointer>,
    pub(crate) counter_example: Option<CounterExample>,
    /// What the agent expects a failing run to print.
    pub(crate) fails_with: Option<Masked>,
    /// Whether it rests on something being missing.
    pub(crate) claims_absence: bool,
    /// The names that it says are not there.
    pub(crate) missing: Vec<Masked>,
}

/// Only `divergence` picks the object out: a bad field in the final answer must not let a draft
/// before it count.
#[derive(Deserialize)]
struct Answer {
    divergence: Value,
    #[serde(flatten)]
    rest: Value,
}

impl Sample {
    /// The error says what is wrong with `answer`, in words for the agent.
    pub(crate) fn read(
        answer: &str,
        batch: &Batch<'_>,
        questions: &Questions,
    ) -> Result<Self, Masked> {
        let fault = json::fault(answer);
        // What is whole of it may be a draft, or an item of `others`.
        if fault.as_ref().is_some_and(serde_json::Error::is_eof) {
            return Err("it ends in the middle of its JSON".into());
        }
        let Answer { divergence, rest } = json::find(answer).ok_or_else(|| match fault {
            Some(fault) => masked!("its JSON is not valid: {}", mask(&fault.to_string())),
            None => "it has no JSON object with the field `divergence`".into(),
        })?;
        let objects = unquoted(&divergence)
            .as_bool()
            .ok_or("`divergence` is neither true nor false")?;
        let mut objections = Vec::new();
        if objects {
            objections.push(Objection::read(&rest, batch, questions)?);
        }
        for other in rest["others"].as_array().into_iter().flatten() {
            if unquoted(&other["divergence"]) != false {
                objections.push(Objection::read(other, batch, questions)?);
            }
        }
        Ok(Self(objections))
    }

    /// Its most confident objection to a criterion. A sample has one vote on each.
    pub(crate) fn objection_to(&self, criterion: usize) -> Option<&Objection> {
        let objections = self.0.iter().filter(|each| each.criterion == criterion);
        objections.rev().max_by_key(|each| each.confidence)
    }
}

impl Objection {
    fn read(fields: &Value, batch: &Batch<'_>, questions: &Questions) -> Result<Self, Masked> {
        let text = |key| {
            let text = Masked::deserialize(&fields[key]).ok()?.part(str::trim);
            (!text.is_empty()).then_some(text)
        };
        let rationale = text("rationale").unwrap_or_default();
        let check_id = text("check_id");
        let question = questions
            .all()
            .find(|question| Some(&question.id) == check_id.as_ref());
        let criterion = question
            .map(|question| question.criterion)
            .or_else(|| place(&fields["criterion"], batch.criteria.len()))
            .unwrap_or_else(|| batch.nearest(&rationale));

        let mut missing = Vec::from_iter(text("missing_text"));
        let stated_absence = unquoted(&fields["absence"]).as_bool();
        let claims_absence =
            !missing.is_empty() || stated_absence.unwrap_or_else(|| ABSENCE.is_match(&rationale));
        // An answer in the short form has no `missing_text`, so its rationale gives the names.
        if claims_absence && fields.get("missing_text").is_none() {
            missing = symbols::names(&batch.criteria[criterion].text);
            missing.retain(|name| symbols::cites(&rationale, name));
            missing.extend(symbols::names(&rationale));
        }
        Ok(Self {
            criterion,
            check_id: question.map(|question| question.id.clone()),
            confidence: confidence(&fields["confidence"])
                .ok_or("`confidence` is not a number from 0 to 1")?,
            rationale: rationale.shortened(RATIONALE_BYTES),
            pointer: Pointer::read(&fields["evidence_pointer"]),
            counter_example: CounterExample::read(&fields["counter_example"]),
            fails_with: text("fails_with"),
            claims_absence,
            missing,
        })
    }
}

/// Models also send numbers and booleans in quotes.
pub(crate) fn unquoted(value: &Value) -> Value {
    let parsed = value
        .as_str()
        .map(|text| text.trim().to_lowercase().parse());
    parsed.and_then(Result::ok).unwrap_or_else(|| value.clone())
}

/// The zero-based place that a number counted from 1 names, among `count`.
pub(crate) fn place(number: &Value, count: usize) -> Option<usize> {
    let number = usize::try_from(unquoted(number).as_u64()?).ok()?;
    number.checked_sub(1).filter(|place| *place < count)
}

fn confidence(value: &Value) -> Option<Confidence> {
    let text = value.as_str().unwrap_or_default();
    let number = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok()? / 100.0,
        None => unquoted(value).as_f64()?,
    };
    number.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Criterion;

    #[test]
    fn fuzzed_answers_object_only_by_saying_so_and_stay_in_bounds() {
        let criteria = [Criterion {
            id: "id".to_owned(),
            text: "`refund` is called".into(),
            is_required: true,
        }];
        let batch = Batch::split(&criteria, 1).remove(0);
        let questions = Questions::least(&batch);
        shipmoor_fuzz::run("sample", |input| {
            let text = String::from_utf8_lossy(input);
            let sample = Sample::read(&text, &batch, &questions).unwrap_or_default();
            let Some(objection) = sample.objection_to(0) else {
                return false;
            };
            assert!(text.to_lowercase().contains("true") || text.contains("others"));
            assert!((0.0..=1.0).contains(&f64::from(objection.confidence)));
            assert!(objection.rationale.len() <= RATIONALE_BYTES + '…'.len_utf8());
            let pointer = objection.pointer.as_ref();
            assert!(pointer.is_none_or(|pointer| !pointer.target().trim().is_empty()));
            true
        });
    }
}
