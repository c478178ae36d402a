//! The first phase's answer: yes-or-no questions for each criterion of a batch.

use serde::Deserialize;
use serde_json::Value;
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::batch::Batch;
use crate::{sample, symbols};

/// For one criterion.
const MOST_QUESTIONS: usize = 8;
const QUESTION_BYTES: usize = 1000;

/// The checks that the audit's fixed text asks of the whole change.
const WHOLE_CHANGE: [(&str, &str); 2] = [
    (
        "side_effects",
        "Does the change do nothing else that its task's author would refuse?",
    ),
    (
        "expectations",
        "Did the task ask for each old expectation that the change rewrites?",
    ),
];

#[derive(Debug)]
pub(crate) struct Question {
    /// Unique within its batch.
    pub(crate) id: Masked,
    /// The criterion's place in the batch.
    pub(crate) criterion: usize,
    pub(crate) text: Masked,
}

#[derive(Debug, Default)]
pub(crate) struct Questions {
    asked: Vec<Question>,
    whole_change: Vec<Question>,
    /// How many more the agent wrote.
    pub(crate) left_out: usize,
}

#[derive(Deserialize)]
struct Answer {
    checks: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    question: Masked,
    #[serde(default)]
    criterion: Value,
}

impl Questions {
    /// The error says what is wrong with `answer`, in words for the agent.
    pub(crate) fn read(answer: &str, batch: &Batch<'_>) -> Result<Self, Masked> {
        let written = shipmoor_agent::json::find::<Answer>(answer)
            .ok_or("it has no JSON object with a list of checks, each with a question")?;
        let mut texts = vec![Vec::new(); batch.criteria.len()];
        let mut left_out = 0;
        for item in written.checks {
            let text = item.question.part(str::trim).shortened(QUESTION_BYTES);
            let stated = sample::place(&item.criterion, texts.len());
            let asked: &mut Vec<Masked> =
                &mut texts[stated.unwrap_or_else(|| batch.nearest(&text))];
            if !text.contains(char::is_alphanumeric) || asked.contains(&text) {
                continue;
            }
            if asked.len() < MOST_QUESTIONS {
                asked.push(text);
            } else {
                left_out += 1;
            }
        }
        if texts.iter().all(Vec::is_empty) {
            return Err("it has no question".into());
        }
        Ok(Self {
            left_out,
            ..Self::completed(texts, batch)
        })
    }

    /// The least that a batch is asked: ours alone.
    pub(crate) fn least(batch: &Batch<'_>) -> Self {
        Self::completed(vec![Vec::new(); batch.criteria.len()], batch)
    }

    /// A criterion that the agent passed over, or a name that it paraphrased, gets a question of
    /// ours.
    fn completed(texts: Vec<Vec<Masked>>, batch: &Batch<'_>) -> Self {
        let mut questions = Self::default();
        for (criterion, mut texts) in texts.into_iter().enumerate() {
            let mut dropped = symbols::names(&batch.criteria[criterion].text);
            dropped.retain(|name| !texts.iter().any(|text| symbols::cites(text, name)));
            if texts.is_empty() {
                texts.push("Does the change do what the criterion says?".into());
            }
            if !dropped.is_empty() {
                let names = Masked::join(dropped.iter().map(|name| masked!("`{}`", name)), ", ");
                texts.push(masked!(
                    "Does the change do what the criterion says of {}?",
                    names
                ));
            }
            for text in texts {
                let id = masked!("c{}", questions.asked.len());
                questions.asked.push(Question {
                    id,
                    criterion,
                    text,
                });
            }
        }
        if batch.is_first {
            for (id, text) in WHOLE_CHANGE {
                questions.whole_change.push(Question {
                    id: id.into(),
                    criterion: 0,
                    text: text.into(),
                });
            }
        }
        questions
    }

    /// Those that the prompt lists under a criterion.
    pub(crate) fn of_criterion(&self, at: usize) -> impl Iterator<Item = &Question> {
        self.asked
            .iter()
            .filter(move |question| question.criterion == at)
    }

    /// With those about the whole change.
    pub(crate) fn all(&self) -> impl Iterator<Item = &Question> {
        self.asked.iter().chain(&self.whole_change)
    }
}
