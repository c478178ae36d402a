//! The values of literals, in any of the grammars.

use tree_sitter::Node;

use crate::syntax::field;
use crate::value::Value;

/// A longer string is a document, and neither an input nor a pattern.
const LONGEST_CONSTANT: usize = 300;

/// The value of a number, a character or a string.
pub(crate) fn literal(node: Node<'_>, text: &str) -> Option<Value> {
    let source = &text[node.byte_range()];
    match node.kind() {
        _ if !node.is_named() => None,
        "integer" | "float" | "number" | "int_literal" | "float_literal" | "integer_literal" => {
            number(source)
        }
        "string"
        | "template_string"
        | "string_literal"
        | "interpreted_string_literal"
        | "raw_string_literal"
        | "rune_literal"
        | "char_literal" => {
            let start = source.find(['"', '\'', '`'])?;
            let quote = source[start..].chars().next()?;
            let inner = source[start + 1..].trim_end_matches('#');
            let inner = inner.strip_suffix(quote)?;
            (inner.len() <= LONGEST_CONSTANT).then(|| Value::Str(unescape(inner)))
        }
        "regex_pattern" if source.len() <= LONGEST_CONSTANT => Some(Value::Str(source.to_owned())),
        "binary_operator" | "binary_expression" => product(node, text).map(Value::Int),
        _ => None,
    }
}

/// A boundary is often written as `60 * 60`, `10 ** 6` or `1 << 20`.
fn product(node: Node<'_>, text: &str) -> Option<i128> {
    // This also bounds the depth of the recursion.
    if node.byte_range().len() > 60 {
        return None;
    }
    let operand = |side| match literal(node.child_by_field_name(side)?, text)? {
        Value::Int(number) => Some(number),
        _ => None,
    };
    let left = operand("left")?;
    let right = operand("right")?;
    match field(node, "operator", text) {
        "*" => left.checked_mul(right),
        "**" => left.checked_pow(right.try_into().ok()?),
        "<<" => left.checked_mul(2_i128.checked_pow(right.try_into().ok()?)?),
        _ => None,
    }
}

/// A parameter's default, as far as it tells the parameter's type.
pub(crate) fn default_value(node: Node<'_>, text: &str) -> Value {
    match node.kind() {
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        _ => literal(node, text).unwrap_or(Value::Opaque),
    }
}

pub(crate) fn number(source: &str) -> Option<Value> {
    let digits = source.replace('_', "").to_lowercase();
    let without_suffix = digits.split(['u', 'i', 'n']).next()?;
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = without_suffix.strip_prefix(prefix) {
            return i128::from_str_radix(rest, radix).ok().map(Value::Int);
        }
    }
    let decimal = without_suffix.split('f').next()?;
    let float = || decimal.parse().ok().filter(|it: &f64| it.is_finite());
    let integer = decimal.parse().ok().map(Value::Int);
    integer.or_else(|| float().map(Value::Float))
}

/// Reads the escapes that the languages share. Any other stays as written, as in a pattern.
pub(crate) fn unescape(text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let (letter, length) = escaped(after).unwrap_or(('\\', 0));
        result.push(letter);
        rest = &after[length..];
    }
    result + rest
}

/// The character that follows a backslash, and how many bytes spell it.
fn escaped(text: &str) -> Option<(char, usize)> {
    let code = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
    Some(match text.chars().next()? {
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        '0' => ('\0', 1),
        letter @ ('\\' | '"' | '\'') => (letter, 1),
        'x' => (code(text.get(1..3)?)?, 3),
        'u' if text.starts_with("u{") => {
            let end = text.find('}')?;
            (code(&text[2..end])?, end + 1)
        }
        'u' => (code(text.get(1..5)?)?, 5),
        _ => return None,
    })
}
