//! One more turn, in which the agent drops the comments that the diff plainly contradicts.

use serde_json::Value;
use shipmoor_agent::{fenced, json};
use shipmoor_core::mask::Masked;
use shipmoor_core::masked;

use crate::client::AgentClient;
use crate::prompts::{self, FilePrompt};
use crate::tools::Comment;

/// Any answer but a clear list of numbers leaves every comment in place.
pub(crate) fn apply(
    client: AgentClient<'_>,
    about: &FilePrompt<'_>,
    comments: Vec<Comment>,
) -> Vec<Comment> {
    let listed = (1_usize..).zip(&comments).map(|(number, comment)| {
        masked!(
            "{}. {} on {}\n",
            number,
            comment.content.quoted(),
            comment.existing_code.quoted()
        )
    });
    let prompt = masked!(
        "File: {}\n{}\nComments:\n{}",
        prompts::name(&about.file.path),
        fenced("DIFF", about.diff),
        listed.collect::<Masked>()
    );
    let dropped = client
        .ask(prompts::FILTER, prompt)
        .ok()
        .and_then(|reply| numbers(&reply.content))
        .unwrap_or_default();
    (1..)
        .zip(comments)
        .filter(|(number, _)| !dropped.contains(number))
        .map(|(_, comment)| comment)
        .collect()
}

fn numbers(answer: &str) -> Option<Vec<u64>> {
    // A bare list counts only as the whole answer: prose may well mention `items[1]`.
    let list = serde_json::from_str(answer).ok().filter(Value::is_array);
    let list = list.or_else(|| {
        json::values(answer)
            .filter_map(|value| value.get("drop").cloned())
            .last()
    })?;
    list.as_array()?
        .iter()
        .map(|item| item.as_u64().or_else(|| item.as_str()?.parse().ok()))
        .collect()
}
