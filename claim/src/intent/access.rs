//! A task that closes the product, or a part of it, to strangers.

use super::phrases::pattern;

pattern!(
    SPEAKS_OF_ACCESS,
    r"(?ix)\b(log(ged)?[\ -]?in|sign(ed)?[\ -]?in|auth(entic\w+|ori[sz]\w+)?|anonymous|permissions?|(api|access|bearer|csrf)[\ _-](key|token)s?
      | only\ (\w+\ ){0,2}(admin|staff|owner|member|manager)s? | (admin|staff|owner)s?[\ -]only)\b"
);
pattern!(
    RESTRICTS,
    r"(?i)\b(require\w*|requiring|only|must|needs?|protect\w*|restrict\w*|enforc\w+|reject\w*|behind|without|redirect\w*|no longer|cannot|deny|block|40[13]|add \S* ?\S* ?auth\w*)\b"
);
pattern!(NAMES_A_PLACE, r"(?i) (for|on|to|can|may) |\s/\w");
pattern!(EVERYWHERE, r"(?i)\b(all|every|whole|entire|any|the api)\b");

pub(crate) fn is_restricted_by(text: &str) -> bool {
    SPEAKS_OF_ACCESS.is_match(text) && RESTRICTS.is_match(text)
}

/// Whether it is meant for the whole product, and not for a part that it names.
pub(crate) fn applies_everywhere(text: &str) -> bool {
    EVERYWHERE.is_match(text) || !NAMES_A_PLACE.is_match(text)
}
