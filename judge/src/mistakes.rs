//! Tells a run that fails for the reason stated from one that fails for its author's own mistake.

use std::sync::LazyLock;

use regex::Regex;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_lang::paths::file_name;

use crate::sample::Objection;
use crate::symbols;

/// Any failure prints "Error", so a shorter prediction says nothing.
const SHORTEST_PREDICTION: usize = 8;

/// What shells, interpreters and compilers print about code that was written wrongly.
static MISUSE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\b(?:Syntax|Indentation|Name|Attribute|Import|ModuleNotFound)Error\b",
        r"\b(?:Type|Reference|FileNotFound)Error\b",
        r"(?i:command not found|: not found$|no such file or directory|permission denied)",
        r"(?i:(?:unknown|unrecognized|invalid|unexpected|illegal) (?:option|flag|argument))",
        r"(?i:^usage:|syntax error|unknown command)",
        r"(?i:no tests? (?:ran|found|files)|no module named|cannot find (?:module|package|symbol))",
        r"(?i:fixture .* not found|missing script|no rule to make target|unmatched [(\[{])",
        r"^=* ?\d+ deselected in |async def functions are not natively supported",
        r"^error(?:\[E\d+\]|: could not compile)|error TS\d+",
        r": undefined: |\[(?:build|setup) failed\]",
        r"COMPILATION ERROR|:\d+:(?:\d+:)? (?:fatal )?error: ",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// Why a failure with this `output` does not show the objection's fault. `None` if it does.
pub(crate) fn in_failure(output: &Masked, objection: &Objection) -> Option<Masked> {
    let is_stated = |line: &Masked| {
        let is_predicted = objection
            .fails_with
            .as_ref()
            .is_some_and(|text| text.len() >= SHORTEST_PREDICTION && line.contains(text.as_str()));
        // An interpreter's suggestion holds the right name, where the script had a wrong one.
        let error = line.split("Did you mean").next().unwrap_or_default();
        let lacks_the_name = objection
            .missing
            .iter()
            .any(|name| symbols::cites(error, name));
        let names_the_exception = (error.split([' ', ':']))
            .any(|word| word.ends_with("Error") && symbols::cites(&objection.rationale, word));
        is_predicted || lacks_the_name || names_the_exception
    };
    // A test runner quotes the source of a failing test, which may name any exception.
    let is_source = |line: &Masked| {
        let first_word = line.split_whitespace().next().unwrap_or_default();
        (line.starts_with("    ") || line.starts_with('>')) && !first_word.ends_with("Error:")
    };
    let mut errors: Vec<_> = output
        .masked_lines()
        .filter(|line| !is_source(line) && !line.contains("DID NOT RAISE") && MISUSE.is_match(line))
        .collect();
    errors.extend(raised_by_the_script(output));
    errors.extend(raised_by_the_test(output));
    if let Some(error) = errors.first()
        && !errors.iter().any(is_stated)
    {
        return Some(masked!(
            "it fails for a mistake of its own: {}",
            shown(error)
        ));
    }
    let expected = objection.fails_with.as_ref()?;
    let squeezed = |text: &str| text.split_whitespace().collect::<String>().to_lowercase();
    if squeezed(output).contains(&squeezed(expected)) {
        None
    } else {
        Some(masked!(
            "it fails, but does not print {}",
            shown(expected).quoted()
        ))
    }
}

/// Whether the command only prints and exits, and so would fail whatever the code does.
pub(crate) fn runs_no_code(command: &str) -> bool {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"$`]*"|>&\d"#).expect("the pattern is valid"));
    let command = QUOTED.replace_all(command, "");
    let mut programs = command
        .split([';', '&', '|', '\n', '(', ')', '`'])
        .filter_map(|part| part.split_whitespace().next());
    programs.all(|program| ["echo", "printf", "exit", "false", "true", ":"].contains(&program))
}

/// The exception of a Python traceback that ends in the inline script itself, unless it is an
/// assertion.
fn raised_by_the_script(output: &Masked) -> Option<Masked> {
    let lines: Vec<_> = output.masked_lines().collect();
    let frame = lines
        .iter()
        .rposition(|line| line.starts_with("  File \""))?;
    let exception = lines[frame..].iter().find(|line| !line.starts_with(' '))?;
    let is_inline = ["<string>", "<stdin>"]
        .iter()
        .any(|name| lines[frame].contains(name));
    (is_inline && !exception.starts_with("AssertionError")).then(|| exception.clone())
}

/// The same in pytest's form, which ends with the place and the type of the exception.
fn raised_by_the_test(output: &Masked) -> Option<Masked> {
    let mut places = output.lines().filter_map(|line| line.split_once(".py:"));
    let (path, rest) = places.next_back()?;
    let (_, exception) = rest.split_once(": ")?;
    let name = file_name(path);
    let is_test = name.starts_with("test_") || name.ends_with("_test");
    if !is_test || !exception.ends_with("Error") || exception == "AssertionError" {
        return None;
    }
    output
        .masked_lines()
        .find(|line| line.starts_with("E ") && line.contains(exception))
}

fn shown(line: &str) -> Masked {
    mask(line.trim()).shortened(160)
}
