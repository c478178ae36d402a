//! Whether a line of plain words is about a change that cannot alter behaviour: its documents,
//! comments, tests, tools or metadata.

use std::collections::BTreeSet;

use regex::Regex;
use shipmoor_classifier::TaskKind;
use shipmoor_lang::edit_kind::EditKind;
use shipmoor_lang::files::is_source_code;

use super::clauses::{classified, fits_throughout, headline};
use super::phrases::pattern;
use super::requests;

// "Start 2.1", and not "TOML 1.1: allow trailing commas".
pattern!(NAMES_A_RELEASE, r"^(\w+ ){0,3}v?\d+\.\d+[\w.-]*$");
pattern!(
    ACTS_AND_RECORDS,
    r"(?i)^(add|fix|implement|support|handle)\w* and (\w+ly )?(document|test|explain)"
);
pattern!(
    SIDE_SCOPE,
    r"(?i)^\w+\((ci|docs?|readme|tests?|types|lint|release|workflows?)\)$"
);

// The words of each topic come in two sets. A product has pages, links, comments and jobs too, so
// those in the second set do not count in a line that says what the product does.
pattern!(
    TEXT,
    r"(?ix)\b( readme | change\ ?log | release\ notes | docs? | document(ation|ed|ing) | ^document | docstrings? | godoc | rustdoc
      | typos? | spelling | gramm[ae]r | punctuation | contributors | wording | reword | rephrase | clarif\w+ | explain\w* | ^mention\w*
      | ^describe\w* | ^note | examples? | badges? | copyright | contributing | guide | tutorial | faq | sphinx | upgrade\ notes?
      | instructions | sponsors? | rst | md | myst | quick\ ?start | todos | introduction )\b"
);
pattern!(
    MAYBE_TEXT,
    r"(?i)\b(changes|documents?|links?|urls?|licen[sc]e|section|comments?|notes?|page|references?|credits|authors|logo)\b"
);
pattern!(
    LOOKS,
    r"(?i)\b(indentation|lint\w*|typing|typed|annotat\w+|type (hints?|check\w*|stubs?)|pre-?commit|mypy|pyright|black|ruff)\b"
);
pattern!(
    MAYBE_LOOKS,
    r"(?i)\b(comments?|formatting|formatted|^(fix )?format( \S+)?$|code format|^mark \S+ (as )?deprecated|style|whitespace|types|return type|type (of|errors?)|hints?|stubs?)\b"
);
pattern!(
    TESTS,
    r"(?i)\b((py|unit|doc|sub|\w*_)?tests?|testing|tested|test_\w+|coverage|^cover (the|an?|all|more)|flaky|fixtures?|assert\w*|bench\w*|fuzz\w*|xfail|parametri[sz]e\w*|junit|vitest)\b"
);
pattern!(
    TOOLING,
    r"(?ix)\b( ci | cd | workflows? | gha | github | gitlab | matrix | dependabot | renovate
      | pre-?commit | tox | nox | lint\w* | codecov | coverage | gitignore | ^(git)?ignore\ \S*[./]\S*(\ in\ git)?$ | shipmoor | tooling | dev\ dep\w*
      | (python|pypy|node|go|rust)\ ?v?\d\S* | msrv | nightly | ubuntu | tests? | testing | bump | (un)?pin | upgrade
      | maven | gradle | wheels? | cibuildwheel | copilot | instructions | skills? | toolchain | compiler | docs\.rs | (build\w*|run\w*)\ on\ (windows|macos) )\b"
);
pattern!(
    MAYBE_TOOLING,
    r"(?i)\b(actions?|pipeline|jobs?|runners?|publish\w*|templates?|windows|macos|wrapper|ya?ml|pip|npm)\b"
);
pattern!(
    METADATA,
    r"(?i)\b(release\w*|bump|snapshot|development iteration|classifiers?|maintainers?)\b"
);
pattern!(
    MAYBE_METADATA,
    r"(?i)\b(version|metadata|authors?|licen[sc]e|keywords|description|urls?)\b"
);

// No edit to a document or a setting is asked for in these words.
pattern!(
    BEHAVES,
    r"(?ix)^( return | raise | throw | reject | accept | retry | send | show | display | validate | prevent | implement | handle
        | support | allow | parse | strip | escape | normali[sz]e | redirect | follow | preserve | trim )(e?s)?\b
      | \b(must|shall|should|when(ever)?|crash\w*|panic\w*|exceptions?)\b | (^|\s)--\w"
);

// Here a word for documents or tests only says what the code is held against, or what users read.
pattern!(
    NEEDS_CODE,
    r"(?ix)\b( by\ fixing | needs\ a\ fix | please\ (fix|add|implement)\ it | never\ implemented | it\ crashes
        | behaves?\ as\ documented | (doesn['’]t|does\ not)\ do\ what | test\ (mode|button) | tooltips? )\b
      | ,\ (with|plus|including)\ (a\ )?(\w+\ )?tests?\.?$ | ^(let|allow)\ users\b | ^assert\ that\ .*\ in\ \w+\(\)
      | ^(mention|describe|explain|clarify|fix\ the)\b .*
            \ in\ the\ (\w+\ )?(error(\ message)?|response|receipt|e-?mail|confirmation) \.?$"
);

pattern!(
    FINISHES_TODOS,
    r"(?i)^(resolve|implement|finish|complete) (all |the |remaining )*(todo|fixme)s?\b"
);

/// Whether it is about edits of these kinds, or names one of the files that they are in.
pub(crate) fn is_about(text: &str, kinds: &BTreeSet<EditKind>, file_names: &[String]) -> bool {
    let has_code = kinds.contains(&EditKind::Tests) || kinds.contains(&EditKind::Tooling);
    let fits = |clause: &str| {
        let is_for_the_product = text.starts_with("feat") || BEHAVES.is_match(clause);
        let has_its_words = |kind: &EditKind| {
            let (sure, maybe) = words_of(*kind);
            let matches = |topic: &&Regex| topic.is_match(clause);
            sure.iter().any(matches) || (!is_for_the_product && maybe.iter().any(matches))
        };
        // "Update cart.py" says nothing of what to do there, and "Fix the total in cart.py" does.
        let is_named = |name: &String| {
            clause.contains(name) && (!is_source_code(name) || clause.split(' ').count() <= 2)
        };
        kinds.iter().any(has_its_words)
            || file_names.iter().any(is_named)
            || requests::maintains(clause)
            || (requests::reworks(clause)
                && !is_for_the_product
                && (has_code || !requests::reshapes(clause)))
            || NAMES_A_RELEASE.is_match(clause)
    };
    let line = headline(text);
    let finishes_code = FINISHES_TODOS.is_match(&line) && !kinds.contains(&EditKind::Docs);
    if ACTS_AND_RECORDS.is_match(&line) || NEEDS_CODE.is_match(&line) || finishes_code {
        return false;
    }
    let first_line = text.lines().next().unwrap_or_default();
    let scope = first_line.split_once(": ").map_or("", |(scope, _)| scope);
    // In `fix(links):` the scope is a part of the product, and in `fix(ci):` it cannot be.
    let scope = SIDE_SCOPE
        .captures(scope)
        .map_or(scope, |it| it.extract::<1>().1[0]);
    fits_throughout(text, fits)
        || (!scope.contains([' ', '(']) && fits(scope))
        || (!text.starts_with("feat") && reads_as_one_of(text, kinds))
}

fn reads_as_one_of(text: &str, kinds: &BTreeSet<EditKind>) -> bool {
    let fitting: &[EditKind] = match classified(text) {
        Some(TaskKind::Docs) => &[EditKind::Docs, EditKind::Cosmetic],
        Some(TaskKind::Tests) => &[EditKind::Tests],
        Some(TaskKind::Tooling) => &[EditKind::Tooling, EditKind::Metadata],
        _ => &[],
    };
    fitting.iter().any(|kind| kinds.contains(kind))
}

/// The words that always name such edits, and those that may.
fn words_of(kind: EditKind) -> (Vec<&'static Regex>, Vec<&'static Regex>) {
    match kind {
        EditKind::Docs => (vec![&TEXT], vec![&MAYBE_TEXT]),
        // Inline tests are edited in a source file whose product code stays as it is.
        EditKind::Cosmetic => (vec![&TEXT, &LOOKS, &TESTS], vec![&MAYBE_TEXT, &MAYBE_LOOKS]),
        EditKind::Tests => (vec![&TESTS], Vec::new()),
        EditKind::Tooling => (vec![&TOOLING], vec![&MAYBE_TOOLING]),
        EditKind::Metadata => (
            vec![&METADATA, &TOOLING],
            vec![&MAYBE_METADATA, &MAYBE_TOOLING],
        ),
        EditKind::Behaviour => (Vec::new(), Vec::new()),
    }
}
