//! The headline of a request, and the clauses in it that each ask for something.

use shipmoor_classifier::{TaskKind, chance_of_behaviour, classify};

use super::phrases::pattern;

/// From which a clause is taken to ask for behaviour.
const CLEAR_CHANCE: f32 = 0.85;
/// Each clause costs a pass over the classifier's weights.
const MOST_CLASSIFIED: usize = 20;

pattern!(
    LEAD,
    r"(?ix)^( \s* ( \[[^\]]*\] | (fix(es)?\ )?(\#|gh-|[A-Z]+-)\d+:? | [\w./-]+(\([^()]*\))?: | please | also | [^\w`]+ ) )*\s*"
);
// The reason for a request, where it comes first: "This file does too much. Split it."
pattern!(
    COMPLAINT,
    r"(?ix)^ (\S+\ ){1,5}
        (does\ too\ much | is\ getting\ (long|big)
          | (is|are)\ (getting\ )?(too\ (long|big|complex)|an?\ \w+\ name|a\ mess|messy|hard\ to\ (read|follow)|unused))
        [.,;]\ (so\ |please\ )*"
);
pattern!(
    CLAUSE_BREAK,
    r"(?i),? (?:and|then|but|plus|&|\+) |[;,] |\. "
);
// Such a verb starts a request of its own, where another word only continues a list.
pattern!(
    ACTS,
    r"(?ix)^(also\ )?( add | allow | fix | implement | support | handle | make | return | raise | reject
      | accept | enable | disable | prevent | stop | give | change | send | show | validate | use | let
      | apply | cache | retry | create | introduce | set | remove | drop | update | ensure )(e?s|e?d|ing)?\b"
);
pattern!(
    NAMES_CODE,
    r"(?ix)\b( code | logic | helpers? | functions? | methods? | class(es)? | modules? | constants? | variables? | imports?
      | packages? | crates? | utils? | \w+\.(py|[cm]?[jt]sx?|rs|go|java|kt|c|cc|cpp|h|hpp) )\b"
);

/// The first paragraph on one line, without a tag or a complaint about code before it, or a pull request's number after it.
pub(super) fn headline(text: &str) -> String {
    let first = text.split("\n\n").next().unwrap_or(text);
    let line = first.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line
        .rsplit_once(" (#")
        .map_or(line.as_str(), |(line, _)| line);
    let line = LEAD.replace(line, "");
    let complaint = COMPLAINT
        .find(&line)
        .filter(|it| NAMES_CODE.is_match(it.as_str()) || it.as_str().contains(['(', '_']));
    line[complaint.map_or(0, |it| it.end())..].to_owned()
}

/// The kind that the classifier gives to the task, and to each clause that starts a request.
pub(super) fn classified(text: &str) -> Option<TaskKind> {
    let kind = classify(text)?;
    let line = headline(text);
    let mut requests = CLAUSE_BREAK.split(&line).filter(|it| ACTS.is_match(it));
    requests.all(|it| classify(it).is_some()).then_some(kind)
}

/// The first clause must fit, and so must each later one that asks for something of its own.
pub(super) fn fits_throughout(text: &str, fits: impl Fn(&str) -> bool) -> bool {
    let line = headline(text);
    let mut requests: Vec<&str> = Vec::new();
    let mut start = 0;
    for gap in CLAUSE_BREAK.find_iter(&line) {
        if ACTS.is_match(&line[gap.end()..]) {
            requests.push(&line[start..gap.start()]);
            start = gap.end();
        }
    }
    requests.push(&line[start..]);
    // "Add refunds and document them" has no second request, and yet its first clause does not fit.
    let first = CLAUSE_BREAK.split(&line).next().unwrap_or_default();
    let leads = fits(first) || !ACTS.is_match(first) || first.split(' ').count() == 1;
    // No list has every verb: "Round the totals, with tests".
    let asks_for_more = |clause: &str| {
        clause != line
            && clause.split(' ').count() >= 3
            && !fits(clause)
            && chance_of_behaviour(clause).is_some_and(|chance| chance > CLEAR_CHANCE)
    };
    let mut clauses = CLAUSE_BREAK.split(&line).take(MOST_CLASSIFIED);
    leads && requests.into_iter().all(&fits) && !clauses.any(asks_for_more)
}
