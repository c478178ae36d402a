//! Whether a task needs the running product to use the new code, or only asks for that code.

use super::clauses::headline;
use super::phrases::pattern;

// A fix, a ban, or what is to follow an event.
pattern!(
    ALTERS,
    r"(?ix)^(fix(es|ed)? | reject | refuse | prevent | block | enforce | forbid | disallow | stop | never | do\ not | don['’]t | rate.limit | throttle
        | require | protect | restrict | hide | redirect)\b
      | \bmust\ not\b | ^only\ (\S+\ ){1,4}(can|may|should)\b
      | \b(when(ever)?|after|before)\ (\w+\ ){1,3}(is|are|gets?|has\ been)\ (\w+ed|paid|sent|made)\b"
);
// These may ask for a function that is there for others to call.
pattern!(
    OFFERS,
    r"(?ix)^(let|allow|enable|support|create|write)\b | \b(add(s|ed)?|implement\w*|provide|expose|export|introduce|missing)\b"
);
pattern!(ENABLES, r"(?i)\b(can|able)\b");
pattern!(LIMITS, r"(?i)^only\b|\bnot be able\b");
pattern!(
    NAMES_A_PART,
    r"(?i)\b(helper|function|method|util\w*|class|middleware|mixin|decorator|plugin|hook|client|sdk|support)\b"
);
// Only the product's routes or its chain of handlers can meet these.
pattern!(
    SERVES,
    r"(?i)\b(endpoints?|routes?|(GET|POST|PUT|PATCH|DELETE) `?/|(every|each|all) (response|request)s?)"
);
pattern!(
    FACES_USERS,
    r"(?ix)^(show|display|render|persist|remember|(let|allow)\ (the\ )?(user|customer|admin|visitor|people)s?)\b
      | \b(pages?|screens?|users\ can|middleware)\b | \s`?/\w | \?\w+="
);
pattern!(
    PREPARES,
    r"(?i)\b(helper|function|method|util\w*|class|component|hook|mixin|decorator|module|service|reusable|later|yet|next)\b"
);

/// Whether the product's old code must act otherwise, so that a new function alone cannot do it.
pub(crate) fn alters_what_exists(text: &str) -> bool {
    let line = headline(text);
    let offers = OFFERS.is_match(text)
        || NAMES_A_PART.is_match(text)
        || ENABLES.is_match(text) && !LIMITS.is_match(&line);
    (ALTERS.is_match(&line) || text.starts_with("fix:")) && !offers
}

/// Whether the product is to answer requests in a new way, and not only to have the code for that.
pub(crate) fn asks_to_serve(text: &str) -> bool {
    SERVES.is_match(&headline(text)) && !NAMES_A_PART.is_match(text)
}

/// Whether it speaks of what an application's users see or do, and not of a part to build that from.
pub(crate) fn faces_users(text: &str) -> bool {
    FACES_USERS.is_match(&headline(text)) && !PREPARES.is_match(text)
}
