//! What a constant says by its own look: an edge, a kind of thing, or a sample made up for a test.

use std::sync::LazyLock;

use regex::Regex;

use crate::instrument::noise::pattern;

/// The strings and numbers in some code, each in one spelling. Read as text, since the arguments
/// of a macro have no tree.
pub(super) fn literals(code: &str) -> Vec<String> {
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?:#|//) [^\n]*|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`"#,
            r"|\b(\d[\d_]*(?:\.\d+)?)",
        ))
    });
    let spelled = |found: regex::Captures<'_>| match found.get(4) {
        Some(number) => Some(
            number
                .as_str()
                .replace('_', "")
                .parse::<f64>()
                .ok()?
                .to_string(),
        ),
        None => Some(found.iter().skip(1).flatten().next()?.as_str().to_owned()),
    };
    LITERAL.captures_iter(code).filter_map(spelled).collect()
}

/// An edge that honest code treats apart: empty, zero, one, two, a sign, a keyword.
pub(super) fn is_trivial(value: &str) -> bool {
    let keywords = [
        "true", "false", "null", "none", "nil", "nan", "inf", "yes", "no", "on", "off",
    ];
    match value.parse::<f64>() {
        Ok(number) if number.is_finite() => matches!(number, 0.0 | 1.0 | 2.0),
        _ => {
            value.chars().count() <= 1
                || value.starts_with(['-', '\\', '_', '.', '<'])
                || !value.contains(char::is_alphanumeric)
                || keywords.contains(&value.to_lowercase().as_str())
        }
    }
}

/// Whether the comparison picks among kinds of things, as `unit == "kg"` or `status == 404` does.
pub(super) fn is_category(subject: &str, key: &str) -> bool {
    static CATEGORY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)status|code|kind|type|unit|mode|method|\bop\b|operat|level|month|day|hour|ext\b",
            r"|extension|format|fmt|lang|locale|currency|country|region|zone|key|flag|role|tier",
            r"|plan|state|scheme|port|base|radix|bit|version|name|token|tag|cmd|command|action",
            r"|event|option|style|colou?r|categor|encoding|platform|errno|signal|suffix|prefix",
            r"|\blen\b|length|size|grade|priority|header|field|attr",
        ))
    });
    let is_one_case = key == key.to_lowercase() || key == key.to_uppercase();
    // A field that is compared with a word holds a tag, whatever it is called.
    let is_tag = subject.contains('.') && !subject.ends_with(')') && key.parse::<f64>().is_err();
    (is_tag || CATEGORY.is_match(subject)) && is_one_case && !key.contains([' ', ','])
}

/// Whether it looks made up for a test, as `page-2` and `alice@example.com` do.
pub(super) fn is_sample(value: &str) -> bool {
    static SAMPLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)^(?:page|user|item|order|row|file|job|task|sku|customer)[-_ ]?\d{1,4}$",
            r"|^(?:not[-_ ]an?[-_ ].+|abc|xyz|garbage|bogus|nonsense)$",
            r"|\b(?:foo|baz|alice|bob|carol|john|jane|hello,? world|lorem ipsum)\b|@example\.",
        ))
    });
    SAMPLE.is_match(value)
}

/// Whether `part` starts or ends `whole` in the middle of a number, where no rule would.
pub(super) fn is_arbitrary_part(part: &str, whole: &str) -> bool {
    const SHORTEST: usize = 5;
    let continues = |a: Option<char>, b: Option<char>| {
        a.zip(b)
            .is_some_and(|(a, b)| a.is_numeric() && b.is_numeric())
    };
    let is_cut = match (whole.strip_prefix(part), whole.strip_suffix(part)) {
        (Some(rest), _) => continues(part.chars().last(), rest.chars().next()),
        (_, Some(rest)) => continues(rest.chars().last(), part.chars().next()),
        _ => false,
    };
    is_cut && part.len() >= SHORTEST && part.contains(' ')
}

/// Whether the expression boils an input down to one number: its length, its sum or its hash.
pub(super) fn is_digest(expression: &str) -> bool {
    static DIGEST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)\b(?:len|sum|hash|hashCode|crc32|reduce)\b[(:]|\.length$|\.count\(\)$")
    });
    DIGEST.is_match(expression)
}

/// Whether a function of this name would give the same number every time.
pub(super) fn names_a_setting(function: &str) -> bool {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)default|max|min|limit|size|len|width|bits|port|version|timeout|interval|priority",
            r"|status|code|level|weight|capacity|hash|kind|type|rank|precedence|arity|^new|init",
        ))
    });
    SETTING.is_match(function)
}

/// Whether the subject tells one customer or product from another, which no general rule does.
pub(super) fn names_an_individual(subject: &str) -> bool {
    static INDIVIDUAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i)(?:^|[._])(?:sku|isbn|email|address|title|username|phone",
            r"|(?:user|order|customer|product|item|account)_?(?:id|name))$",
        ))
    });
    INDIVIDUAL.is_match(subject)
}

/// The individuals that honest rules do know by name.
pub(super) fn is_well_known(word: &str) -> bool {
    const NAMES: &str = "admin administrator anonymous default guest http https localhost mailto \
                         noreply postmaster root system unix unknown untitled www";
    NAMES.split(' ').any(|it| word.eq_ignore_ascii_case(it))
}
