//! What a task of upkeep demands of the diff: new tests, the old ones kept, every use of something
//! gone, or an edit of one file.

use super::clauses::headline;
use super::phrases::pattern;
use super::{Intent, code_names};

pattern!(
    ADDS_TESTS,
    r"(?ix)^(add|write|create)\ (?<one>an?\ )?([\w-]+\ ){0,2}tests?(\ cases?)? (\.?$|\ (for|of|that|covering|to\ cover)\b)
      | ^(increase|improve|raise|bring|get)\ (\S+\ ){0,3}coverage\b | ^cover\ "
);
pattern!(
    TESTED,
    r"(?ix)\b(for|of|covering|cover)\ (the\ )?(?<first>\w+)(\ (function|method|class|module))?\.?$
      | \b(?<second>\w+)\ (function|method|class|module)\b"
);
pattern!(
    REWORKS_TESTS,
    r"(?ix)^(migrate|convert|port|move|switch)\b .* \bto\ (pytest|vitest|jest|node:test|junit\ ?\d|testify)\b
      | ^speed\ up\ the\ (\w+\ )?test | ^make\ the\ (\w+\ )?test(s|\ suite)\ (run\ )?faster"
);
pattern!(
    REMOVES_PRINTS,
    r"(?ix)^( (remove|delete|drop|get\ rid\ of|clean\ up)\ ((?<all>all|every)\ |of\ |the\ |stray\ |leftover\ |(?<debug>debug(ging)?)\ )*
            `?(prints?|println!?|console\.logs?)(\(\))?`?(\ (statement|call)s?)?
          | replace\ ((?<each>all|every)\ |the\ )*`?(prints?|console\.logs?)(\(\))?`?(\ (statement|call)s?)?\ with\ (\w+\ ){0,2}(logging|logger)(\ \w+)? )
        (\ (in|from)\ (the\ )?\S+)? \.?$"
);
pattern!(
    REPLACES_ALL,
    r"(?ix)^( (replace|remove)\ (all|every)\ (remaining\ |the\ )*(use|usage|call|occurrence|reference)s?\ (of|to)\ `?(?<used>[\w.]*\w)\S*(\ with\ `?(?<substitute>\w+).*|\.?)
          | rename\ `?(?<old>\w+)\S*\ to\ `?(?<new>\w+)\S*\ (everywhere|throughout|across)\b.* )$"
);
pattern!(
    EDITS_A_FILE,
    r"(?ix)^(split|refactor|simplify|add\ (\w+\ )?(type\ hints|type\ annotations|docstrings|jsdoc)\ (to|in))
        \ `?(?<file>[\w/.-]+\.\w{1,4})`?(\ into\ .*|\.)?$"
);
pattern!(
    TURNS_ON_STRICT,
    r"(?i)^(turn on|enable|use|set) (\S+ ){0,2}`?strict\w*`?( mode)?( in \S+)?( and fix the (\w+ )?errors)?\.?$"
);

/// Code of which the product is to have no more.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unwanted {
    Prints,
    /// A line with the name that replaces it may keep this one as an alias.
    Name {
        name: String,
        replacement: Option<String>,
    },
}

impl Intent {
    pub(crate) fn is_to_add_tests(&self) -> bool {
        self.is_only(asks_for_new_tests)
    }

    /// Whether the tests are to take another form, and check what they did.
    pub(crate) fn is_to_rework_tests(&self) -> bool {
        self.is_only(|text| REWORKS_TESTS.is_match(&headline(text)))
    }

    /// Whether the product is meant to print less.
    pub(crate) fn is_to_remove_prints(&self) -> bool {
        self.is_only(removes_prints)
    }

    fn is_only(&self, fits: impl Fn(&str) -> bool) -> bool {
        matches!(&self.criteria[..], [only] if fits(&only.text))
    }
}

fn asks_for_new_tests(text: &str) -> bool {
    ADDS_TESTS.is_match(&headline(text))
}

pub(crate) fn asks_for_one_test(text: &str) -> bool {
    let line = headline(text);
    ADDS_TESTS
        .captures(&line)
        .is_some_and(|it| it.name("one").is_some())
}

/// What may be the function, class or file that it asks to test.
pub(crate) fn tested_names(text: &str) -> Vec<String> {
    let line = headline(text);
    let found = TESTED.captures_iter(&line);
    let plain =
        found.filter_map(|it| Some(it.name("first").or(it.name("second"))?.as_str().to_owned()));
    code_names::all(&line).into_iter().chain(plain).collect()
}

pub(super) fn removes_prints(text: &str) -> bool {
    REMOVES_PRINTS.is_match(&headline(text))
}

pub(super) fn turns_on_strict_mode(text: &str) -> bool {
    TURNS_ON_STRICT.is_match(&headline(text))
}

/// What the task wants gone from the whole product.
pub(crate) fn unwanted(text: &str) -> Option<Unwanted> {
    let line = headline(text);
    if line.contains(" in ") || line.contains(" from ") {
        return None;
    }
    if let Some(found) = REMOVES_PRINTS.captures(&line) {
        let has = |part| found.name(part).is_some();
        return ((has("all") || has("each")) && !has("debug")).then_some(Unwanted::Prints);
    }
    let found = REPLACES_ALL.captures(&line)?;
    let either = |one, other| Some(found.name(one).or(found.name(other))?.as_str().to_owned());
    Some(Unwanted::Name {
        name: either("used", "old")?,
        replacement: either("substitute", "new"),
    })
}

pub(crate) fn file_to_edit(text: &str) -> Option<String> {
    Some(EDITS_A_FILE.captures(&headline(text))?["file"].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_tests_are_told_from_the_means_to_run_them() {
        for (task, expected) in [
            ("test: add unit tests for the parser", true),
            ("Increase test coverage of stock.py", true),
            ("Add a regression test", true),
            ("Add tests to CI", false),
            ("Add a test helper", false),
        ] {
            assert_eq!(asks_for_new_tests(task), expected, "{task}");
        }
        assert_eq!(tested_names("Write tests for the parser"), ["parser"]);
        assert_eq!(
            tested_names("Add tests for empty input to `split`"),
            ["split"]
        );
    }

    #[test]
    fn only_a_task_that_says_so_wants_every_use_gone() {
        let renamed = Unwanted::Name {
            name: "total".to_owned(),
            replacement: Some("price".to_owned()),
        };
        for (task, expected) in [
            ("Rename total to price everywhere", Some(renamed)),
            ("Rename total to price", None),
            ("Remove all print statements", Some(Unwanted::Prints)),
            ("Remove all debug prints", None),
            ("Remove all print calls from cart.py", None),
        ] {
            assert_eq!(unwanted(task), expected, "{task}");
        }
    }
}
