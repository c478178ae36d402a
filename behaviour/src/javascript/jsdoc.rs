//! The types of parameters, from the comment above a function.

/// The block comment that ends just above the line at `offset`; empty if there is none.
pub(super) fn before(text: &str, offset: usize) -> &str {
    let line = text[..offset].rfind('\n').unwrap_or(0);
    let Some(above) = text[..line].trim_end().strip_suffix("*/") else {
        return "";
    };
    above.rsplit_once("/**").map_or("", |(_, comment)| comment)
}

/// A parameter's type, and whether it is optional. Such comments are seldom checked, so only the
/// simplest types are believed.
pub(super) fn parameter<'c>(comment: &'c str, name: &str) -> Option<(&'c str, bool)> {
    comment.split("@param {").skip(1).find_map(|tag| {
        let (declared, rest) = tag.split_once('}')?;
        let written = rest.split_whitespace().next()?;
        let is_optional = written.starts_with('[');
        let own = written.trim_start_matches('[').split([']', '=']).next()?;
        let is_simple = |member: &str| {
            matches!(
                member.trim().trim_end_matches("[]"),
                "string" | "String" | "number" | "boolean"
            )
        };
        let declared = if declared.split('|').all(is_simple) {
            declared
        } else {
            ""
        };
        (own == name).then_some((declared, is_optional))
    })
}
