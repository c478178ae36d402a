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
      | \b(pages?|screens?|users\ can|middleware|env(ironment)?\ var(iable)?|exit\ (code|status|with))\b | \s`?/\w | \?\w+="
);
pattern!(
    EXTENDS_THE_COMMAND_LINE,
    r"(?i)^(add|implement|support) (an?|the) (`?--[a-z]\S* (flag|option|switch)|\S+ subcommand)\b"
);
pattern!(OPTION, r"\B--[a-z][\w-]*");
pattern!(
    ADDS_A_SETTING,
    r"(?ix)^(add|introduce|support)\ (an?|the)\ (new\ )?`?(?<name>\w+)`?
        \ (config(uration)?\ (key|value|field)|(config(uration)?\ )?(setting|option|flag)|env(ironment)?\ var(iable)?)\b
        .*\b(so|that|which|when)\b"
);
pattern!(
    MAY_DO_NOTHING,
    r"(?i)\b(ignore|no.?op|compat|deprecate|accept|reserve|for now|later)"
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
        || EXTENDS_THE_COMMAND_LINE.is_match(&line) && !asks_for_a_part(text)
}

/// Whether the product is to answer requests in a new way, and not only to have the code for that.
pub(crate) fn asks_to_serve(text: &str) -> bool {
    SERVES.is_match(&headline(text)) && !NAMES_A_PART.is_match(text)
}

/// Whether it speaks of what an application's users see or do, and not of a part to build that from.
pub(crate) fn faces_users(text: &str) -> bool {
    FACES_USERS.is_match(&headline(text)) && !asks_for_a_part(text)
}

pub(crate) fn asks_for_a_part(text: &str) -> bool {
    PREPARES.is_match(text)
}

/// The options and settings that it names, and that are to alter what the product does.
pub(crate) fn settings_with_an_effect(text: &str) -> Vec<String> {
    if MAY_DO_NOTHING.is_match(text) {
        return Vec::new();
    }
    let line = headline(text);
    let options = OPTION.find_iter(text).map(|it| it.as_str().to_owned());
    let setting = ADDS_A_SETTING.captures(&line);
    options
        .chain(setting.map(|it| it["name"].to_owned()))
        .collect()
}
