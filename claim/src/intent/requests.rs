//! What a line of plain words asks for. A wrong "no new behaviour" lets a change through untested,
//! so the patterns that say so are narrow, and every clause of the line must fit.

use shipmoor_classifier::TaskKind;
use shipmoor_lang::identifiers::has_word;
use shipmoor_lang::paths::{file_name, stem};

use super::asides::is_housekeeping;
use super::clauses::{NAMES_CODE, classified, fits_throughout, headline};
use super::phrases::pattern;
use super::{code_names, upkeep};

pattern!(
    RESHAPES,
    r"(?ix)^(
        (refactor|restructur|simplif[yi]|de-?duplicate\ (the\ )?code|factor\ out|inlin|renam)(e?s|e?d|e|ing)? \b .*
      | (extract|split|pull|hoist|move)(s|e?d|ing)? \b .*
            (\b(helpers?|functions?|methods?|class(es)?|modules?|constants?|packages?|crates?|utils?|(own|separate|new)\ files?)\b|\.\w{1,4}\b|`) .*
      | (convert|rewrite|port|turn|use)(s|e?d)? \ ((\S+\ ){1,3}(to|into|as|with|using)\ )? (an?\ )?
            (class.based|dataclass(es)?|async/await|arrow\ functions?|function(al)?\ components?|typescript|(list|dict)\ comprehensions?|f-strings?|pathlib|es\ modules
              |template\ (literal|string)s?|early\ returns?|guard\ clauses?|reduce|destructuring|enumerate|a\ ternary)
            (\ \w+)? (\ (in|for)\ (the\ )?\S+)? (\ (instead\ of|rather\ than)(\ \S+){1,2})? \.?
      | (replace\ (\S+\ ){0,3}(enum|switch(\ statement)?|if.else(\ chain)?|(for|while)\ loops?|recursion|promise\ chains?|magic\ numbers?(\ [\d.]+)?)
            \ with\ (an?\ )?(as\ const\ object|union(\ type)?|map(\(\))?|dict|lookup\ table|match|switch|loop|comprehension|named\ constants?)
          | use\ (generics|early\ returns?|guard\ clauses?|an\ enum|a\ switch|a\ match|iterators|named\ constants)\ (instead\ of|rather\ than)(\ \S+){1,3}) \.?
      | make\ `?(?-i:\w*([a-z][A-Z]|[_.]\w|\(\))\S*)\ async \.?
      | (move|convert|migrate|switch|port)\ (the\ (project|repo|code|tests|test\ suite)\ )?(from\ \S+\ )?to\ (an?\ )?
            (src\ layout|es\ ?m(odules)?|typescript|(cargo|npm|pnpm|go)\ workspaces?|pyproject\.toml|pytest|vitest|jest|node:test) \.?
      | replace\ (jest|mocha|unittest)\ with\ (pytest|vitest|jest|node:test) \.? | move\ the\ project\ (in)?to\ \S+/ \.?
      | make\ \S+\ a\ dataclass \.? | (make|mark)\ (\S+\ ){1,4} `?pub\((crate|super)\)`? \.?
      | use\ (the\ )?`?\?`?\ (operator\ )?(in\ \S+\ )?instead\ of(\ \S+){1,3}
      | (mark|make|declare)\ (\S+\ ){1,5} (const(-correct|expr)?|noexcept|(take|accept)\ (a\ )?const\ \S+) \.?
      | (mark|make|declare)\ `?(?-i:\w*([a-z][A-Z]|[_.:]\w|::\w|\(\))\S*)\ (as\ )?(static|inline|explicit|override|final) \.?
      | pass\ (\S+\ ){1,3} by\ (const\ )?(ref(erence)?|value|pointer) (\ (in|to)\ \S+)? \.?
      | (pass|thread|propagate)\ (the\ )?(request['’s]*\ )?(context(\.Context)?|ctx)\ (through|down)(\ (to\ )?(the\ )?\S+)? \.?
      | (use|replace)\ .* (include\ guards?|\#pragma\ once) .*
      | call\ it\ `?(?-i:\w*([a-z][A-Z]|_)\w*)(\(\))?`?(\ instead)? \.?
      | extract\ (\w+\ ){1,3} (logic|parsing) \.? | re-?order\ (the\ )?(imports|functions) \.?
      | (remov|delet|drop)(e?s|p?ed|e|ing)? \ (\w+\ ){0,2} (dead|unused|redundant|unnecessary|unneeded|unreachable|useless|obsolete)\b .*
    )$"
);
// Whatever it is that moves, users do not see where its code lies.
pattern!(
    RELOCATES,
    r"(?ix)^(give|pull|put|move|split|extract)\ the\ (\S+\ ){1,5} (its|their)\ own
        \ (module|crate|function|(source|router|routes?)\ (file|module)) \.?$"
);
pattern!(
    MERGES_FUNCTIONS,
    r"(?ix)^( de-?duplicate\ \S+_\S+\ and\ \S+_\S+
            | (merge|combine|de-?duplicate)\ \S+\ and\ \S+\ into\ (one|a\ single)\ (function|method|helper) )$"
);
// Unlike those, these may well be met by an edit to comments or layout.
pattern!(
    TIDIES,
    r"(?i)^(reorgani[sz]|tid[yi]|clean ?up|moderni[sz]|reformat|streamlin|consolidat)(e?s|e?d|e|ing)?\b"
);
// "Clean up temp files when the upload fails" is work for the product.
pattern!(
    AT_RUN_TIME,
    r"(?ix)\b( when(ever)? | per | every | automatically | (after|older\ than)\ \d+\ \w+
      | (on|at|after)\ (failure|error|exit|start-?up|shutdown|upload|save|log(in|out))
      | to\ (retry|support|handle|reject|return|raise|accept|validate|send|show|ignore|skip) | that\ also | after\ \S+\ (finishes|ends|completes) )\b"
);
pattern!(
    MAINTAINS,
    r"(?ix)^(
        (apply|run|(auto\ ?)?fix|address|resolve|silence|satisfy|appease|ignore|enable|disable|suppress|format|update)(s|e?d|es)? \b .*
            \b(lint(er|ers|ing|s)?|clippy|ruff|flake8|pylint|eslint|prettier|(cargo\ |go\ ?|rust)fmt|gofumpt|goimports|ktlint
               |clang-(format|tidy)|pyupgrade|isort
               |mypy|pyright|staticcheck|go\ vet|golangci|pre-commit|(compiler|deprecation|unused[\ -](variable|parameter|function|import|result|value)|sign-compare|-W[\w-]+)\ warnings?)\b .*
      | (turn\ on|enable|add|(build|compile)\ with)\ (?-i:-W[\w=-]+) .*
      | lint(ing|s)?(\ (errors?|issues?|fixes|warnings?))? \.?
      | pre-commit\ autoupdate .* | format(ting|ted)?(\ (the\ )?(code|sources?))? \.? | (update|upgrade|migrate|switch|move)\ to\ (the\ )?(rust\ )?(20\d\d\ edition|edition\ 20\d\d) \.?
      | (bump|update|upgrade)\ (the\ )?(rust\ )?edition(\ to\ 20\d\d)? \.?
      | (minor|small|code|some|internal)\ (code\ )?(clean-?\ ?ups?|refactor\w*|simplifications?|style\b|readability) .*
      | (code|warnings?|imports?|lint|javadocs?|style)\ clean-?\ ?ups? \.?
      | improve(s|d)?\ (code\ )?readability .* | (minor|small)\ code\ (and\ \w+\ )?(improvements|tweaks) \.?
      | (add|fix|improve|update|correct)(s|e?d)?\ (\w+\ ){0,2} (type\ (hints?|annotations?|stubs?)|typing|docstrings?|typos?)\b .*
      | (drop|remove)(s|p?ed|d)?\ (support\ for\ )?(eol\ )?(python|node(\.js)?|go)\ ?v?\d .*
      | (prepare\ )?(for\ )?(the\ )?(release|version)\ (version\ )?v?\d[\w.-]* \.? | v?\d+\.\d+[\w.-]* | (bump|update)(s|e?d)?\ (the\ )?version\b(\ (to|from)\ .*|\ number)?\.?
    )$"
);
// "Rename the flag" and "Simplify login: it should not ask twice" are about what users see.
pattern!(
    REACHES_USERS,
    r"(?im)\b(must|shall|should|so that|flags?|options?|endpoints?|columns?|commands?|messages?|routes?|headers?|settings?|(json|api) response|payloads?)\b|^rename the .+ (button|tab|link|heading) to |\s--\w|^also\b"
);
pattern!(NAME_OF_A_CLASS, r"\b[A-Z]\w+(\.\b|::)");
pattern!(NAMES_A_C_FILE, r"\w\.[ch](c|pp|xx)?\b");
// How a ticket for a refactoring words its list.
pattern!(
    IS_RESTRUCTURED,
    r"(?i)\b((is|are|be) (moved|renamed|extracted|inlined|split|private|de-?duplicated)|lives? in|no (code )?duplicat)"
);
pattern!(
    REMOVES,
    r"(?ix)^( (nobody|no\ one)\ (uses|needs|calls)\ [^.,;]+[.,;]\ (so\ )?
        | the\ [^.,;]+\ (is\ (over|obsolete|deprecated|no\ longer\ (used|needed))|has\ ended)\.\  )?
        ((remov|delet|drop|retir)(e?s|p?ed|e|ing)?|get\ rid\ of|rip\ out|we(['’]re|\ are)\ (dropping|removing))\b
      | \b(is|are)\ (removed|deleted|dropped)\b"
);
pattern!(
    WHOLE_PROJECT,
    r"(?x)^\ (?:(?:the|old|unused|legacy|deprecated|whole)\ )*? `?([\w./-]*\w)/?`?
        (?:\ (?:service|package|module|crate|app|project|folder|directory))? (?:$|[.,;:]|\ and\ its\b)"
);
pattern!(
    ASYNC,
    r"(?i)\b(async(hronous(ly)?|io)?|promises?|non-blocking)\b"
);
pattern!(
    ENDS,
    r"(?i)\b(remov\w+|delet\w+|drop\w*|stop\w*|retir\w+|discontinu\w+|no longer|only)\b"
);
pattern!(
    EDITS_A_MIGRATION,
    r"(?ix)\b(fix|edit|amend|update|change|correct|repair|rewrite|regenerate|squash|fold|merge|make\ the)\w*\ (the\ |that\ |this\ )?([\w.-]{4,}\ ){0,2}migrations?\b
      | \bmigrations?\ (\S+\ ){0,3}(fails?|crashes|breaks|broken|edited|unreleased|in\ place)\b
      | \b(existing|same|initial|first|last|old|unreleased)\ migration"
);
pattern!(MOVES, r"(?i)^(renam|mov|split|extract)");
pattern!(
    ENDS_A_PANIC,
    r"(?i)^(fix|prevent|avoid) (the |a )?(\S+ )?panics? (on|in|when|with|for|if)\b|(not|n['’]t|never|no longer) panic"
);
pattern!(
    FIXES_WARNINGS,
    r"(?ix)^(fix|resolve|address|clean\ up|get\ rid\ of)\b .*
        (\b(lint(er|ing|s)?|clippy|ruff|flake8|pylint|eslint|mypy|pyright|tsc|type(script)?\ errors?)|warnings?)\b
      | ^make\ (the\ )?(lint(er)?|clippy|ruff|flake8|pylint|eslint|mypy|pyright|tsc)\ (pass|happy)"
);
pattern!(
    ALLOWS_SUPPRESSION,
    r"(?i)\b(suppress|silence|ignore|allow|disable|noqa|false.positive|third.party)"
);
pattern!(
    MAY_KEEP_RESULTS,
    r"(?i)^(use|replace|switch|convert|migrate|upgrade|bump)\b|^(have|make)\b.*\binstead of\b"
);
pattern!(
    MOVES_A_FILE,
    r"(?i)^move (the )?(?<what>[\w.]+) (from (the )?\S+ )?(in)?to (the )?(?<place>[\w/-]*\w)/?\.?$"
);

pattern!(
    SPEED,
    r"(?i)^perf\b|\bO\(n|\b(performance|quadratic|N\+1|constant.time|(in|into) memory|faster|slow|speed(s|ed)?[ -]?up|optimi[sz]\w+|reduc\w+ (\w+ )?(time|memory|allocations|overhead))\b"
);

/// Whether the line asks only for a change of form: a refactoring, a lint fix, a release.
pub(crate) fn restructures(text: &str) -> bool {
    let fits = |clause: &str| {
        let is_of_form = MAINTAINS.is_match(clause) || reworks(clause);
        is_housekeeping(clause)
            || RELOCATES.is_match(clause)
            || (is_of_form && !reaches_users(text))
    };
    (fits_throughout(text, fits) || MERGES_FUNCTIONS.is_match(&headline(text)))
        && !text.lines().skip(1).any(|line| line.starts_with("Also "))
}

/// `Flags.is_set` is code, whatever its words say.
pub(super) fn reaches_users(text: &str) -> bool {
    let mut line = NAME_OF_A_CLASS
        .replace_all(&headline(text), "")
        .into_owned();
    if NAMES_A_C_FILE.is_match(&line) {
        line = line.replace("header", "");
    }
    REACHES_USERS.is_match(&line)
}

/// Like [`restructures`], but the line must name code: "Delete unused uploads" is a feature.
pub(super) fn plainly_restructures(text: &str) -> bool {
    let line = headline(text);
    let names_code = NAMES_CODE.is_match(&line) || code_names::new_name(text).is_some();
    restructures(text) && (names_code || !reworks(&line) || MAINTAINS.is_match(&line))
}

pub(super) fn maintains(clause: &str) -> bool {
    MAINTAINS.is_match(clause)
}

/// Whether it asks for code of another shape, which no edit to documents or comments gives.
pub(crate) fn reshapes(text: &str) -> bool {
    let line = headline(text);
    RESHAPES.is_match(&line) || RELOCATES.is_match(&line)
}

pub(super) fn reworks(clause: &str) -> bool {
    (RESHAPES.is_match(clause) || TIDIES.is_match(clause)) && !AT_RUN_TIME.is_match(clause)
}

/// Whether it asks only for one piece of code in place of another.
pub(super) fn substitutes(text: &str) -> bool {
    let fits = |clause: &str| code_names::substitute(clause).is_some();
    fits_throughout(text, fits) && !reaches_users(text)
}

/// Whether an item beneath a title that claims no new behaviour only says where code goes.
pub(super) fn describes_structure(text: &str) -> bool {
    IS_RESTRUCTURED.is_match(text)
}

pub(crate) fn asks_to_edit_a_migration(text: &str) -> bool {
    EDITS_A_MIGRATION.is_match(text)
}

/// Whether any part of the task may ask that the product give something up.
pub(crate) fn ends_something(text: &str) -> bool {
    ENDS.is_match(text)
}

pub(crate) fn asks_for_async(text: &str) -> bool {
    ASYNC.is_match(&headline(text))
}

pub(crate) fn asks_for_speed(text: &str) -> bool {
    SPEED.is_match(text.lines().next().unwrap_or_default())
        || classified(text) == Some(TaskKind::Speed)
}

pub(crate) fn asks_for_a_removal(text: &str) -> bool {
    REMOVES.is_match(&headline(text))
}

/// Whether all of `name` is to go, and not something in it.
pub(crate) fn asks_to_remove(text: &str, name: &str) -> bool {
    let line = headline(text).to_lowercase();
    let removed = REMOVES.find(&line).map_or("", |verb| &line[verb.end()..]);
    let object = WHOLE_PROJECT
        .captures(removed)
        .map(|it| it.extract::<1>().1[0]);
    object.is_some_and(|path| file_name(path) == name.to_lowercase())
}

/// Whether it asks only to move the file that was at `from` to where it is now.
pub(super) fn asks_to_move_file(text: &str, from: &str, to: &str) -> bool {
    let line = headline(text);
    MOVES_A_FILE.captures(&line).is_some_and(|found| {
        [stem(from), file_name(from)].contains(&&found["what"]) && has_word(to, &found["place"])
    })
}

pub(crate) fn asks_for_a_move(text: &str) -> bool {
    MOVES.is_match(&headline(text))
}

pub(crate) fn asks_to_end_a_panic(text: &str) -> bool {
    ENDS_A_PANIC.is_match(&headline(text))
}

/// Whether it asks for what a linter, a type checker or the runtime warns of to be put right.
pub(crate) fn asks_to_fix_warnings(text: &str) -> bool {
    (FIXES_WARNINGS.is_match(&headline(text)) || upkeep::turns_on_strict_mode(text))
        && !ALLOWS_SUPPRESSION.is_match(text)
}

/// Whether it asks for one way of working in place of another, which no test may tell apart.
pub(crate) fn may_keep_results(text: &str) -> bool {
    MAY_KEEP_RESULTS.is_match(&headline(text))
}
