mod acceptance_files;
mod declared_checks;
mod kinds;
mod plain_words;
mod splitting;

use super::draft::{Draft, freeze};
use super::split::Genre;
use super::*;

fn frozen(drafts: Vec<Draft>, request: &Request) -> Result<Intent, Error> {
    freeze(drafts, request, |headline| Kind::of(headline, &[]))
}

fn ticket(text: &str) -> Intent {
    frozen(
        vec![Draft::written("ticket", "", text, Genre::Task)],
        &Request::default(),
    )
    .unwrap()
}

fn pull_request(body: &str) -> Intent {
    frozen(
        vec![Draft::written(
            "request",
            "Add refunds",
            body,
            Genre::Account,
        )],
        &Request::default(),
    )
    .unwrap()
}

fn texts(intent: &Intent) -> Vec<&str> {
    intent
        .criteria
        .iter()
        .map(|criterion| criterion.text.as_str())
        .collect()
}

fn has_distinct_ids(intent: &Intent) -> bool {
    let mut ids = std::collections::HashSet::new();
    intent
        .criteria
        .iter()
        .all(|criterion| !criterion.id.is_empty() && ids.insert(&criterion.id))
}
