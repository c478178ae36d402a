//! What a task asks for beside its code: docs, tests, or no new dependencies.

use super::clauses::{fits_throughout, headline};
use super::code_names;
use super::phrases::pattern;

pattern!(
    DOCUMENTS,
    r"(?ix)^(
        (the\ |a\ )? (`?(readme|change\ ?log|(?-i:CHANGES|HISTORY|NEWS))(\.\w+)?`? | `?docs?/[\w/-]+\.(md|rst)`? | docs? | documentation | release\ notes | docstrings?
                    | jsdoc | doc\ comment(\ on\ \S+)? | api\ docs | (user|admin|developer|migration)\ guide | faq | runbook)
            (\ entry)? \ (should\ |must\ )?(is|are|be|has|have|gets?|mention|describe|explain|document|list|show|cover|include|note|record|say|state)s?\b .*
      | (update|add|write|fix|improve|extend|mention|describe|explain|list|note|record)(s|e?d)?\b .*
            \b(in|to)\ (the\ )?`?(readme|change\ ?log|docs(/[\w/-]+)?|documentation|docstring|release\ notes)(\.\w+)?`?
      | .* \b(has|have)\ (a\ )?(jsdoc(\ comment)?|doc\ comment|docstring)s?
      | (update|add|write|fix|improve|extend)(s|e?d)?\ (a\ |the\ )?`?(readme|change\ ?log|docs|documentation|release\ notes)(\.\w+)?`?
            (\ entry)? (\ (for|about|with|on|to)\ .*)?
      | add\ an?\ (doctest|docstring)(\ example)?
      | document(s|ed)?\ ((the|how|that|what|why|all|new|an?|it)\b|`).*
      | .* \b(is|are|be)\ (documented(\ in\ .*)? | added\ to\ the\ readme | (mentioned|described|explained|noted|listed|recorded)\ in\ (the\ )?`?(readme|change\ ?log|docs|documentation|release\ notes).*)
      | (the\ )?(readme|change\ ?log|docs|documentation)(\.\w+)?(\ entry)?(\ (updated|added))?
    )\.?$"
);
pattern!(
    NAMES_A_DOCUMENT,
    r"(?i)^(readme|change ?log)(\.\w+)?: (mention|document|describe|explain|note|say)\b[^\n]*$"
);
pattern!(
    DOCUMENTS_A_NAME,
    r"(?i)^document (?:the )?(?:new )?(\S+)(?: \w+)?\.?$"
);
pattern!(
    ASKS_FOR_TESTS,
    r"(?ix)^(
        (add|write|include|extend)(s|e?d)?\ (a\ |some\ |more\ )?(\w+\ )?tests?(\ cases?)? (\ (for|of|that|to|covering)\ .*)?
      | (new\ |unit\ |automated\ )*tests?\ (cover|((are|is)\ )?(added|written|included)|exist)s?\b.*
      | cover\ (\S+\ ){1,4}with\ (\w+\ )?tests
      | (.*\b(is|are)\ )?covered\ by\ (\w+\ )?tests?
    )\.?$"
);
pattern!(
    ADDS_NO_DEPENDENCY,
    r"(?ix)^(keep\ it\ simple[,:]\ )? (
        (no|without|((do|must|should)\ not|don['’]t)\ (add|introduce|use|pull\ in))\ (any\ )?
            ( ((new|extra|additional|external|third.party|runtime)\ )+ ((npm|pip|python|go|cargo|maven)\ )? (dependenc(y|ies)|deps|librar(y|ies)|packages) | dependencies )
            (\ (are\ |is\ )?(added|introduced|needed|required))?
      | (standard\ library|stdlib)\ only | (use\ )?only\ (use\ )?the\ (standard\ library|stdlib)
    ) (\ \([^()]*\))? (,?\ please)? \.?$"
);

pub(crate) fn forbids_new_dependencies(text: &str) -> bool {
    let line = headline(text);
    let fits = |clause: &str| ADDS_NO_DEPENDENCY.is_match(clause);
    fits(&line) || line.split(", ").all(fits)
}

pub(crate) fn asks_for_docs(text: &str) -> bool {
    NAMES_A_DOCUMENT.is_match(text) || fits_throughout(text, |clause| DOCUMENTS.is_match(clause))
}

/// The `max_age` of "Document the max_age option".
pub(crate) fn name_to_document(text: &str) -> Option<String> {
    let line = headline(text);
    let name = DOCUMENTS_A_NAME.captures(&line)?.extract::<1>().1[0];
    code_names::all(name).pop()
}

pub(crate) fn asks_for_tests(text: &str) -> bool {
    fits_throughout(text, |clause| ASKS_FOR_TESTS.is_match(clause))
}

pub(super) fn is_housekeeping(clause: &str) -> bool {
    DOCUMENTS.is_match(clause) || ASKS_FOR_TESTS.is_match(clause)
}
