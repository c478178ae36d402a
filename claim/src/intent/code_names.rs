//! The names of code that a sentence mentions, which the diff can then be searched for.

use std::collections::BTreeSet;

use shipmoor_lang::identifiers::{is_in_word, is_one_of};

use super::clauses::headline;
use super::phrases::pattern;

// In backticks; called; a path; snake case; camel case.
pattern!(
    CODE_NAME,
    r"(?x) `@?([\w.:]+)[^`]*`
      | \b( [A-Za-z_]\w* (?:(?:\.|::)[A-Za-z_]\w*)* ) \(
      | \b( [A-Za-z_]\w+ (?:(?:\.|::)[A-Za-z_]\w+)+ | \w*_\w+ | \w*[a-z][A-Z]\w* )"
);
pattern!(
    REMOVES_A_KEY,
    r"(?x)(?i:remove|delete|drop|get\ rid\ of)\ the\ (?: ([A-Z][A-Z\d]+)(?:\ \w+)?
      | `?([-/.\w]+)`?\ (?:(?:sub)?command|endpoint|route|action|op(?:eration)?|event|format|mode
          | (?:field|column)(?:\ from\ (?:the\ )?\S+(?:\ (?:model|table))?)?) ) \.?$"
);
pattern!(
    ADDS_AN_ENTRY,
    r"^(?i:add) (?:([A-Z][A-Z\d_]+) to \.env|an? `?([\w:-]+)`? (?:npm |make )?(?:script|target)(?:\.?$| to (?:package\.json|the Makefile)))"
);
pattern!(ADDS_A_KEYWORD, r"(?i)^make \S+ (?:a )?(async|dataclass)\b");
pattern!(
    RENAMES,
    r"(?i)^renam\w+ (?<old>.+?) (?:to|as|->|→) (?<new>\S+)(?<rest>.*)"
);
pattern!(
    SUBSTITUTES,
    r"(?ix)^( (replac|swap)\w*\ .+?\ (with|by|for)\ (?<after>.+)
            | switch\w*\ .+?\ to\ (?<to>.+)
            | (use|prefer)[sd]?\ (?<before>.+?)\ (instead\ of|rather\ than|in\ place\ of|over)\ .+ )$"
);
pattern!(
    SUBJECT,
    r"(?ix)^( (make|fix|have|let)\ `?(?<object>[\w.:]+)
            | `?(?<subject>[\w.:]+)(\(\))?`?\ (must|should|shall|needs\ to|has\ to)\b
            | (show|display|use|call|render|check|log|add)\ (\S+\ ){1,6}? (in|inside)\ `?(?<place>[\w.:]+) )"
);
// What follows says where the change is, and not what it brings in.
pattern!(PLACE, r"(?i) (in|inside|within|for|of|on|when|from) ");

/// Each name that the first paragraph writes as code, such as `total_price` or `Cart.add()`.
pub(crate) fn all(text: &str) -> Vec<String> {
    let first = text.split("\n\n").next().unwrap_or(text);
    let found = CODE_NAME.captures_iter(first);
    found
        .filter_map(|it| it.iter().skip(1).flatten().next())
        .map(|name| name.as_str().to_owned())
        .collect()
}

/// The `SUMMER` of "Remove the SUMMER coupon", or the `dump` of "Remove the dump command".
pub(crate) fn key_to_remove(text: &str) -> Option<String> {
    Some(REMOVES_A_KEY.captures(&headline(text))?.extract::<1>().1[0].to_owned())
}

/// The `lint` of "Add a lint script", or the `PORT` of "Add PORT to .env.example".
pub(crate) fn entry_to_add(text: &str) -> Option<String> {
    let line = headline(text);
    let name = ADDS_AN_ENTRY.captures(&line)?.extract::<1>().1[0];
    (!is_one_of(name, "new npm make Makefile")).then(|| name.to_owned())
}

/// The keyword that "Make `total` async" asks for.
pub(crate) fn keyword(text: &str) -> Option<String> {
    Some(ADDS_A_KEYWORD.captures(&headline(text))?[1].to_lowercase())
}

/// Those of [`all`], without what each belongs to, as a function's definition has it.
pub(crate) fn unqualified(text: &str) -> BTreeSet<String> {
    let names = all(text).into_iter();
    names.map(|name| last_part(&name).to_owned()).collect()
}

/// What a line says must act otherwise: `total` of "Make `total` round up" and "total must round up".
pub(crate) fn subject(text: &str) -> Option<String> {
    let line = headline(text);
    let found = SUBJECT.captures(&line)?;
    let name = ["object", "subject", "place"].map(|part| found.name(part));
    let name = name.into_iter().flatten().next()?;
    Some(last_part(name.as_str()).to_owned())
}

/// `add` of `Cart.add`.
pub(crate) fn last_part(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// The code that is to be used, in "Replace x with y" and "Use y instead of x".
pub(crate) fn substitute(text: &str) -> Option<String> {
    let line = headline(text);
    let found = SUBSTITUTES.captures(&line)?;
    let new = ["after", "to", "before"].map(|side| found.name(side));
    let new = new.into_iter().flatten().next()?.as_str();
    all(PLACE.split(new).next()?).into_iter().next()
}

/// Each `(x, y)` that "Rename the x field to y" may mean.
pub(crate) fn renamings(text: &str) -> Vec<(String, String)> {
    let line = headline(text);
    let Some(found) = RENAMES.captures(&line) else {
        return Vec::new();
    };
    let bare = |word: &str| {
        let name = word.trim_matches(|it: char| !is_in_word(it));
        last_part(name).to_owned()
    };
    let new = bare(&found["new"]);
    let pairs = found["old"].split(' ').map(|old| (bare(old), new.clone()));
    pairs
        .filter(|(old, new)| !old.is_empty() && !new.is_empty())
        .collect()
}

/// The `y` of "Rename x to y", unless it only describes the name, as "camelCase" does.
pub(crate) fn new_name(text: &str) -> Option<String> {
    let line = headline(text);
    if line.to_lowercase().starts_with("call it ") {
        return all(&line).pop();
    }
    let found = RENAMES.captures(line.trim_end_matches('.'))?;
    let is_word = |it: &str| it.chars().all(char::is_lowercase) && !it.ends_with('s');
    let is_plain = is_word(&found["old"]) && is_word(&found["new"]) && found["rest"].is_empty();
    let name = all(&found["new"]).pop();
    let name = name.or_else(|| is_plain.then(|| found["new"].to_owned()));
    name.filter(|name| !name.to_lowercase().ends_with("case"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_told_from_prose() {
        assert_eq!(
            all("Add `@cached` and Bucket.refill(n), e.g. for max_age and withBase. See v1.2."),
            ["cached", "Bucket.refill", "max_age", "withBase"]
        );
    }

    #[test]
    fn a_new_script_or_variable_is_known_by_its_name() {
        assert_eq!(entry_to_add("add a lint script").as_deref(), Some("lint"));
        assert_eq!(
            entry_to_add("Add PORT to .env.example").as_deref(),
            Some("PORT")
        );
        assert_eq!(entry_to_add("Add an npm script"), None);
    }

    #[test]
    fn a_keyword_is_asked_for_in_the_headline() {
        assert_eq!(
            keyword("Make can_view async (#4)\n\nWhy").as_deref(),
            Some("async")
        );
        assert_eq!(keyword("Add a test for async"), None);
    }

    #[test]
    fn the_new_side_of_a_rename_or_a_substitution() {
        for (text, name) in [
            ("Rename total to price", Some("price")),
            ("refactor: rename the helper to `_sum` (#4)", Some("_sum")),
            ("money() is a bad name. Call it inCents", Some("inCents")),
            ("Rename symbols to shorter ones", None),
            ("Rename the fields to snake_case", None),
        ] {
            assert_eq!(new_name(text).as_deref(), name, "{text}");
        }
        for (text, name) in [
            ("Use errors.Is instead of equality", Some("errors.Is")),
            ("Replace the cast with ptr::addr_of", Some("ptr::addr_of")),
            ("Replace recursion with a loop in getStart", None),
            ("Replace old_total with the new price", None),
        ] {
            assert_eq!(substitute(text).as_deref(), name, "{text}");
        }
    }
}
