//! Requests that the code may have met before the change: that something stays, or must not happen.

use super::clauses::ACTS;
use super::phrases::pattern;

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
      | (do\ not|don['’]t)\ change\ how\ .*\ (works?|behaves?)
      | no\ changes?\ to\ (how\ .*|(the\ )?(public\ )?(api|interface))
      | (keep|(do\ not|don['’]t)\ change)\ the\ (exported\ |public\ )?((function|method)(['’]s)?\ )?(name\ and\ )?signatures?(\ of\ \S+)?(\ as\ it\ is)?
      | \S+\ keeps\ its\ (current\ |existing\ )?signature
      | the\ signatures?\ of\ \S+\ ((does|must|should)(\ not|n['’]t)\ change | (stays?|remains?)\ (the\ same|as\ (it\ )?is))
      | leave\ (\S+\ as\ it\ is|`\S+`\ alone) | (the\ )?existing\ .*\ (do|does|must|should)(\ not|n['’]t)\ change
      | (the\ )?(\S+\ ){0,2} (signatures?|format|output|order)\ ((do|does|must|should)(\ not|n['’]t)\ change|(stays?|remains?)\ (the\ same|as\ (it\ )?is))
      | .* \b(still|keeps?|continues?|stays?|remains?|behaves?|(is|are)\ \w+ed)\b .* \b(as\ before|(it|they)\ (do|does)\ (today|now))
      | nothing\ else\ (changes|(should|must|may)\ change)
      | .* \b(is|are|remains?|stays?)\ (unchanged|unaffected|untouched|not\ affected|backwards?[\ -]compatible)
      | .* \b(behaviou?r|api|interface)\b .* \b((does|must|should)\ not\ change|(is|remains?|stays?)\ the\ same|is\ preserved)
      | .* \b((still|continues?\ to)\ works?|keeps?\ working(\ without\ changes?|\ unchanged)?|(works?|behaves?)\ (exactly\ )?as\ (before|today|it\ did|they\ did))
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
// "..., as the driver calls it" only says why a signature matters.
pattern!(
    WHO_DEPENDS_ON_IT,
    r"(?i)[,;] (as |since |because )?(the )?(\w+ ){1,3}(calls|uses|depends on|relies on) it\b[^,.;]*"
);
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

/// Whether it asks only that what worked before still does.
pub(crate) fn preserves(text: &str) -> bool {
    let bare = PARENTHESES.replace_all(text, "");
    let bare = WHO_DEPENDS_ON_IT.replace(&bare, "");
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
