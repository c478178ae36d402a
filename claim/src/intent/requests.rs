//! What a line of plain words asks for. A wrong "no new behaviour" lets a change through untested,
//! so the patterns that say so are narrow, and every clause of the line must fit.

use super::code_names;
use super::phrases::pattern;

pattern!(
    LEAD,
    r"(?ix)^( \s* ( \[[^\]]*\] | (fix(es)?\ )?(\#|gh-|[A-Z]+-)\d+:? | [\w./-]+(\([^()]*\))?: | please | also | [^\w`]+ ) )*\s*"
);
// The reason for a request, where it comes first: "This file does too much. Split it."
pattern!(
    COMPLAINT,
    r"(?ix)^ (\S+\ ){1,5}
        (does\ too\ much | (is|are)\ (getting\ )?(too\ (long|big|complex)|a\ mess|messy|hard\ to\ (read|follow)|unused))
        [.,;]\ (so\ |please\ )*"
);
pattern!(
    CLAUSE_BREAK,
    r"(?i),? (?:and|then|but|plus|&|\+) |[;,] |\. "
);
// Such a verb starts a request of its own, where another word only continues a list.
pattern!(
    ACTS,
    r"(?ix)^(also\ )?( add | allow | fix | implement | support | handle | make | return | raise | reject
      | accept | enable | disable | prevent | stop | give | change | send | show | validate | use | let
      | apply | cache | retry | create | introduce | set | remove | drop | update | ensure )(e?s|e?d|ing)?\b"
);
pattern!(
    RESHAPES,
    r"(?ix)^(
        (refactor|restructur|simplif[yi]|de-?duplicate\ (the\ )?code|factor\ out|inlin|renam)(e?s|e?d|e|ing)? \b .*
      | (extract|split|pull|hoist|move)(s|e?d|ing)? \b .*
            (\b(helpers?|functions?|methods?|class(es)?|modules?|constants?|packages?|crates?|utils?|(own|separate|new)\ files?)\b|\.\w{1,4}\b|`) .*
      | (convert|rewrite|port|turn|use)(s|e?d)? \ ((\S+\ ){1,3}(to|into|as|with|using)\ (an?\ )?)?
            (class.based|dataclass(es)?|async/await|arrow\ functions?|function(al)?\ components?|typescript|(list|dict)\ comprehensions?|f-strings|pathlib|es\ modules)
            (\ \w+)? (\ in\ \S+)? (\ (instead\ of|rather\ than)(\ \S+){1,2})? \.?
      | extract\ (\w+\ ){1,3} (logic|parsing) \.? | re-?order\ (the\ )?(imports|functions) \.?
      | (remov|delet|drop)(e?s|p?ed|e|ing)? \ (\w+\ ){0,2} (dead|unused|redundant|unnecessary|unneeded|unreachable|useless|obsolete)\b .*
    )$"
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
      | to\ (retry|support|handle|reject|return|raise|accept|validate|send|show) )\b"
);
pattern!(
    NAMES_CODE,
    r"(?ix)\b( code | logic | helpers? | functions? | methods? | class(es)? | modules? | constants? | variables? | imports?
      | packages? | crates? | utils? | \w+\.(py|[cm]?[jt]sx?|rs|go|java|kt|c|cc|cpp|h|hpp) )\b"
);
pattern!(
    MAINTAINS,
    r"(?ix)^(
        (apply|run|(auto\ ?)?fix|address|resolve|silence|satisfy|appease|ignore|enable|disable|suppress|format|update)(s|e?d|es)? \b .*
            \b(lint(er|ers|ing|s)?|clippy|ruff|flake8|pylint|eslint|prettier|(cargo\ |go\ ?|rust)fmt|gofumpt|goimports|ktlint
               |clang-(format|tidy)|pyupgrade|isort
               |mypy|pyright|staticcheck|go\ vet|golangci|pre-commit|(compiler|deprecation)\ warnings?)\b .*
      | lint(ing|s)?(\ (errors?|issues?|fixes|warnings?))? \.?
      | pre-commit\ autoupdate .* | format(ting|ted)?(\ (the\ )?(code|sources?))? \.? | (update|migrate|switch)\ to\ (the\ )?20\d\d\ edition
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
    r"(?im)\b(must|shall|should|so that|flags?|options?|endpoints?|columns?|commands?|messages?|routes?|headers?|settings?)\b|\s--\w|^also\b"
);
// How a ticket for a refactoring words its list.
pattern!(
    IS_RESTRUCTURED,
    r"(?i)\b((is|are|be) (moved|renamed|extracted|inlined|split|private|de-?duplicated)|lives? in|no (code )?duplicat)"
);
pattern!(
    PRESERVES,
    r"(?x) \bSHALL\ CONTINUE\ TO\b | (?i) ^(
        ((ensure|verify|make\ sure)\ (that\ )?)? ((all|the|existing|other|current|unit)\ )* (tests|test\ suite)
            \ ((must|should|shall|still|all|continues?\ to|keeps?|are|is)\ )* (pass(es|ing)?|green)
            (\ (unchanged|unmodified|without\ (edits|changes|modification)))?
      | run\ ((all|the|existing|full|unit)\ )* (tests|test\ suite)
      | ((ensure|verify|make\ sure)\ (that\ )?) (everything|they|it)\ (all\ |still\ )?pass(es)?
      | no\ (regressions?|breaking\ changes?|(other\ )?behaviou?r(al)?\ changes?|changes?\ (in|to)\ (existing\ )?behaviou?r)
            (\ (in|to|for)\ .*)?
      | (do\ not|don['’]t)\ (break|change)\ (the\ |any\ )?(existing|current|other|public)\ .*
      | (do\ not|don['’]t)\ (break|change|touch|modify|alter)\ (the\ |any\ )?((existing|current|other|public|default)\ )+
            (code|api|behaviou?r|output|functions)
      | keep\ (the\ )?(existing|current|other|public)\ .* (as\ (it\ )?is|unchanged|working|the\ same)
      | no\ changes?\ to\ (how\ .*|(the\ )?(public\ )?(api|interface))
      | (keep|(do\ not|don['’]t)\ change)\ the\ (exported\ |public\ )?((function|method)(['’]s)?\ )?(name\ and\ )?signatures?(\ of\ \S+)?(\ as\ it\ is)?
      | leave\ (\S+\ as\ it\ is|`\S+`\ alone) | (the\ )?existing\ .*\ (do|does|must|should)(\ not|n['’]t)\ change
      | (the\ )?(\S+\ ){0,2} (signatures?|format|output|order)\ ((do|does|must|should)(\ not|n['’]t)\ change|(stays?|remains?)\ (the\ same|as\ (it\ )?is))
      | .* \b(still|keeps?|continues?|stays?|remains?|behaves?|(is|are)\ \w+ed)\b .* \b(as\ before|(it|they)\ (do|does)\ (today|now))
      | nothing\ else\ (changes|(should|must|may)\ change)
      | .* \b(is|are|remains?|stays?)\ (unchanged|unaffected|untouched|not\ affected|backwards?[\ -]compatible)
      | .* \b(behaviou?r|api|interface)\b .* \b((does|must|should)\ not\ change|(is|remains?|stays?)\ the\ same|is\ preserved)
      | .* \b((still|continues?\ to)\ works?|keeps?\ working|(works?|behaves?)\ (exactly\ )?as\ (before|today|it\ did|they\ did))
    )\.?$"
);
// "The balance is unchanged if the refund fails" is about the new code.
pattern!(
    CONDITION,
    r"(?i)\b(if|when|whenever|after|unless|on (failure|error)|fail(s|ed)|and|but)\b"
);
// Before a comma, these ask for nothing themselves: "Below 100", "The public API", "Login".
pattern!(
    ONLY_QUALIFIES,
    r"(?ix)^( (below|above|under|over|for|with|without|in|on|at|outside|apart|otherwise|by|including|such\ as)\b.*
      | ((the|all|other|existing)\ )*\S+(\ \S+)? )$"
);
pattern!(
    THEN_VERIFIES,
    r"(?i)^run (\w+ ){0,2}(tests|test suite),? (and|to) "
);
pattern!(PARENTHESES, r" \([^()]*\)");
pattern!(
    KEEPS,
    r"(?ix)\b( still|unchanged|keeps?|kept|stays?|remains?|continues?|the\ same|does\ (now|today)
             | (as|like)\ (before|today|now) | as\ (it|they)\ (is|are|do|does|did|was|were)
             | (as|the\ way)\ (it|they)\ always )\b"
);
pattern!(
    EXEMPTS,
    r"(?i)\b(exempt\w*|except(ed|ing)?|(is|are|be) allowed|bypass\w*|regardless|whatever)\b"
);
pattern!(
    FORBIDS,
    r"(?i)\b(not|no|never|none|nothing|nobody|neither|null|undefined|only|without|empty|ignored?|by default|left)\b|n['’]t\b"
);
pattern!(
    DOCUMENTS,
    r"(?ix)^(
        (the\ |a\ )? (`?(readme|change\ ?log|changes|history|news)(\.\w+)?`? | docs? | documentation | release\ notes | docstrings?
                    | jsdoc | doc\ comment(\ on\ \S+)? | api\ docs | (user|admin|developer|migration)\ guide | faq | runbook)
            (\ entry)? \ (should\ |must\ )?(is|are|be|has|have|gets?|mention|describe|explain|document|list|show|cover|include|note|record|say|state)s?\b .*
      | (update|add|write|fix|improve|extend|mention|describe|explain|note|record)(s|e?d)?\b .*
            \b(in|to)\ (the\ )?`?(readme|change\ ?log|docs(/[\w/-]+)?|documentation|docstring|release\ notes)(\.\w+)?`?
      | .* \b(has|have)\ (a\ )?(jsdoc(\ comment)?|doc\ comment|docstring)s?
      | (update|add|write|fix|improve|extend)(s|e?d)?\ (a\ |the\ )?`?(readme|change\ ?log|docs|documentation|release\ notes)(\.\w+)?`?
            (\ entry)? (\ (for|about|with|on|to)\ .*)?
      | document(s|ed)?\ ((the|how|that|what|why|all|new|an?|it)\b|`).*
      | .* \b(is|are|be)\ (documented(\ in\ .*)? | (mentioned|described|explained|noted|listed|recorded)\ in\ (the\ )?`?(readme|change\ ?log|docs|documentation|release\ notes).*)
      | (the\ )?(readme|change\ ?log|docs|documentation)(\.\w+)?(\ entry)?(\ (updated|added))?
    )\.?$"
);
pattern!(
    ASKS_FOR_TESTS,
    r"(?ix)^(
        (add|write|include|extend)(s|e?d)?\ (a\ |some\ |more\ )?(\w+\ )?tests?(\ cases?)? (\ (for|of|that|to|covering)\ .*)?
      | (new\ |unit\ |automated\ )*tests?\ (cover|((are|is)\ )?(added|written|included)|exist)s?\b.*
      | cover\ (\S+\ ){1,4}with\ (\w+\ )?tests
      | (.*\b(is|are)\ )?covered\ by\ (\w+\ )?tests?
    )\.?$"
);
pattern!(
    REMOVES,
    r"(?ix)^((nobody|no\ one)\ (uses|needs|calls)\ [^.,;]+[.,;]\ (so\ )?)? ((remov|delet|drop|retir)(e?s|p?ed|e|ing)?|get\ rid\ of)\b
      | \b(is|are)\ (removed|deleted|dropped)\b"
);
pattern!(MOVES, r"(?i)^(renam|mov)");

pattern!(
    SPEED,
    r"(?i)^perf\b|\bO\(n|\b(performance|faster|slow|speed(s|ed)?[ -]?up|optimi[sz]\w+|reduc\w+ (\w+ )?(time|memory|allocations|overhead))\b"
);

pattern!(
    ADDS_NO_DEPENDENCY,
    r"(?ix)^(keep\ it\ simple[,:]\ )? (
        (no|without|((do|must|should)\ not|don['’]t)\ (add|introduce|use))\ (any\ )?
            ( ((new|extra|additional|external|third.party|runtime)\ )+ (dependenc(y|ies)|deps|librar(y|ies)|packages) | dependencies )
            (\ (are\ |is\ )?(added|introduced|needed|required))?
      | (standard\ library|stdlib)\ only
    ) (\ \([^()]*\))? \.?$"
);

pub(crate) fn forbids_new_dependencies(text: &str) -> bool {
    ADDS_NO_DEPENDENCY.is_match(&headline(text))
}

/// Whether the line asks only for a change of form: a refactoring, a lint fix, a release.
pub(crate) fn restructures(text: &str) -> bool {
    let fits = |clause: &str| {
        let is_of_form = MAINTAINS.is_match(clause) || reworks(clause);
        is_housekeeping(clause) || (is_of_form && !REACHES_USERS.is_match(&headline(text)))
    };
    fits_throughout(text, fits) && !text.lines().skip(1).any(|line| line.starts_with("Also "))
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
    RESHAPES.is_match(&headline(text))
}

pub(super) fn reworks(clause: &str) -> bool {
    (RESHAPES.is_match(clause) || TIDIES.is_match(clause)) && !AT_RUN_TIME.is_match(clause)
}

/// Whether it asks only for one piece of code in place of another.
pub(super) fn substitutes(text: &str) -> bool {
    let fits = |clause: &str| code_names::substitute(clause).is_some();
    fits_throughout(text, fits) && !REACHES_USERS.is_match(&headline(text))
}

/// Whether an item beneath a title that claims no new behaviour only says where code goes.
pub(super) fn describes_structure(text: &str) -> bool {
    IS_RESTRUCTURED.is_match(text)
}

/// Whether it asks only that what worked before still does.
pub(crate) fn preserves(text: &str) -> bool {
    let bare = PARENTHESES.replace_all(text, "");
    let adds_a_request = |part: &str| {
        !PRESERVES.is_match(part) && (ACTS.is_match(part) || !ONLY_QUALIFIES.is_match(part))
    };
    let is_all_about_it = |sentence: &str| {
        let (earlier, _) = sentence.rsplit_once(", ").unwrap_or_default();
        PRESERVES.is_match(sentence) && !earlier.split_terminator(", ").any(adds_a_request)
    };
    let bare = THEN_VERIFIES.replace(&bare, "");
    let text = &*THEN_VERIFIES.replace(text, "");
    let mut sentences = bare.split("; ").flat_map(|part| part.split_inclusive(". "));
    text.contains("SHALL CONTINUE TO")
        || (sentences.all(|it| is_all_about_it(it.trim_end())) && !CONDITION.is_match(text))
}

/// Whether it says what must not happen or what is exempt, which the old code may have satisfied by
/// doing nothing.
pub(crate) fn guards(text: &str) -> bool {
    FORBIDS.is_match(text) || EXEMPTS.is_match(text) || KEEPS.is_match(text)
}

/// Whether it says, perhaps among other things, that something stays as it was.
pub(crate) fn keeps(text: &str) -> bool {
    KEEPS.is_match(text) || preserves(text)
}

pub(crate) fn asks_for_docs(text: &str) -> bool {
    fits_throughout(text, |clause| DOCUMENTS.is_match(clause))
}

pub(crate) fn asks_for_tests(text: &str) -> bool {
    fits_throughout(text, |clause| ASKS_FOR_TESTS.is_match(clause))
}

pub(crate) fn asks_for_speed(text: &str) -> bool {
    SPEED.is_match(text.lines().next().unwrap_or_default())
}

pub(crate) fn asks_for_a_removal(text: &str) -> bool {
    REMOVES.is_match(&headline(text))
}

pub(crate) fn asks_for_a_move(text: &str) -> bool {
    MOVES.is_match(&headline(text))
}

fn is_housekeeping(clause: &str) -> bool {
    DOCUMENTS.is_match(clause) || ASKS_FOR_TESTS.is_match(clause)
}

/// The first paragraph on one line, without a tag or a complaint about code before it, or a pull request's number after it.
pub(super) fn headline(text: &str) -> String {
    let first = text.split("\n\n").next().unwrap_or(text);
    let line = first.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line
        .rsplit_once(" (#")
        .map_or(line.as_str(), |(line, _)| line);
    let line = LEAD.replace(line, "");
    let complaint = COMPLAINT
        .find(&line)
        .filter(|it| NAMES_CODE.is_match(it.as_str()));
    line[complaint.map_or(0, |it| it.end())..].to_owned()
}

/// The first clause must fit, and so must each later one that asks for something of its own.
pub(super) fn fits_throughout(text: &str, fits: impl Fn(&str) -> bool) -> bool {
    let line = headline(text);
    let mut requests: Vec<&str> = Vec::new();
    let mut start = 0;
    for gap in CLAUSE_BREAK.find_iter(&line) {
        if ACTS.is_match(&line[gap.end()..]) {
            requests.push(&line[start..gap.start()]);
            start = gap.end();
        }
    }
    requests.push(&line[start..]);
    // "Add refunds and document them" has no second request, and yet its first clause does not fit.
    let first = CLAUSE_BREAK.split(&line).next().unwrap_or_default();
    let leads = fits(first) || !ACTS.is_match(first) || first.split(' ').count() == 1;
    leads && requests.into_iter().all(fits)
}
