//! Strings that a regular expression in the code matches.

use fastrand::Rng;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

const EXAMPLES: usize = 12;
const LONGEST_EXAMPLE: usize = 80;

/// Empty if the text is no pattern, or uses what only some engines have.
pub(super) fn examples(pattern: &str, rng: &mut Rng) -> Vec<String> {
    if pattern.len() < 3 || !pattern.contains(['[', '\\', '|', '*', '+', '?']) {
        return Vec::new();
    }
    let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
    let Ok(hir) = parser.parse(pattern) else {
        return Vec::new();
    };
    let example = |_| {
        let mut bytes = Vec::new();
        write(&hir, rng, &mut bytes);
        String::from_utf8(bytes).ok()
    };
    (0..EXAMPLES).filter_map(example).collect()
}

fn write(hir: &Hir, rng: &mut Rng, bytes: &mut Vec<u8>) {
    match hir.kind() {
        _ if bytes.len() > LONGEST_EXAMPLE => {}
        HirKind::Literal(literal) => bytes.extend_from_slice(&literal.0),
        HirKind::Class(class) => bytes.extend(member(class, rng)),
        HirKind::Capture(group) => write(&group.sub, rng, bytes),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, rng, bytes)),
        HirKind::Alternation(choices) => write(&choices[rng.usize(..choices.len())], rng, bytes),
        HirKind::Repetition(repetition) => {
            let least = repetition.min.min(40);
            let most = repetition.max.unwrap_or(least + 3).min(40);
            for _ in 0..rng.u32(least..=most) {
                write(&repetition.sub, rng, bytes);
            }
        }
        HirKind::Empty | HirKind::Look(_) => {}
    }
}

/// A printable one, and most often at an end of its range, where a mistake would be.
fn member(class: &Class, rng: &mut Rng) -> Option<u8> {
    let class = match class {
        Class::Bytes(class) => class.clone(),
        Class::Unicode(class) => class.to_byte_class()?,
    };
    let printable = class
        .iter()
        .map(|it| it.start().max(b' ')..=it.end().min(b'~'));
    let ranges: Vec<_> = printable.filter(|range| !range.is_empty()).collect();
    let range = rng.choice(ranges)?;
    Some([*range.start(), *range.end(), rng.u8(range.clone())][rng.usize(..3)])
}
