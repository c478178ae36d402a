//! The wording by which tickets mark what is asked for, and what is only there around it.

macro_rules! pattern {
    ($name:ident, $source:expr) => {
        pub(super) static $name: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| {
                regex::Regex::new($source).expect("a constant pattern is valid")
            });
    };
}
pub(super) use pattern;

/// What a heading says of the text beneath it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Criteria,
    /// Criteria that are not required.
    Wishes,
    /// Nothing either way.
    Plain,
    /// It explains the task, and its lists ask for nothing unless they say "must".
    Context,
    /// How things stand today. However it is worded, it asks for nothing.
    Facts,
    /// A template's paperwork, or what the task is not.
    Aside,
}

// These match a heading's words, in lower case and without punctuation.
pattern!(
    ASIDE,
    r"(?x)^(
        (out\ of\ scope | not\ in\ scope | non\ (goals?|requirements) | not\ (required|included)) (\ (for|in)\ .*)?
      | future\ (work|enhancements|improvements|considerations) | follow\ ups? (\ work)?
      | (describe\ )?alternatives? (\ solutions)? ((\ you\ ve)?\ considered)?
      | types?\ of\ changes? | screenshots? | test\ plan | how\ (has|was)\ this(\ been)?\ tested | how\ to\ test
      | references | links | related (\ (issues?|prs?|tickets?|work))? | see\ also | (table\ of\ )?contents
      | changelog | release\ notes | commits | summary\ by\ \w+
      | code\ of\ conduct | prerequisites | (initial|pre\ ?flight|pre\ submission)\ check(s|list) | contribution
      | (pr|pull\ request|merge|submission|review|reviewer|contributor)\ (acceptance\ )?(checklist|requirements)
      | .*\b(pr|pull\ request)\ (fulfill?s|meets)\ .* | requirements\ for\ contribut.*
      | requirement\ completeness | execution\ status
      | is\ there\ an\ existing\ issue.* | (are\ you\ willing|would\ you\ like|do\ you\ want)\ to\ .*
    )$"
);
pattern!(
    FACTS,
    r"(?x)^(
        (steps|how|how\ can\ we|how\ do\ we)\ (to\ )?(reproduce|replicate)\b.* | to\ reproduce
      | (minimal\ )?(reproduction|repro) (\ steps)?
      | (actual|current|observed) (\ (behaviou?r|results?|output|state|situation|implementation))?
      | what\ happened | (your\ |test\ )?environment (\ (info|information|details))? | desktop | smartphone
      | (system|platform|version)\ (info|information|details) | versions? | (relevant\ )?(logs|log\ output)
      | assumptions | clarifications | key\ entities | glossary
    )$"
);
pattern!(
    CONTEXT,
    r"(?x)^(
        background | (additional\ |motivation\ and\ )?context | additional\ (info|information) | anything\ else
      | motivation | why | (the\ )?problem (\ statement)? | root\ cause | introduction | workarounds?
      | is\ your\ feature\ request\ related\ .* | ((technical|implementation)\ )?notes? | hints | final\ summary
      | (relevant|affected|key|related)\ (files|code) | files (\ (to\ \w+|changed|affected|involved))?
      | (for\ )?examples? | testing | (open\ )?questions | risks | dependencies
    )$"
);
pattern!(
    WISHES,
    r"^(optional|nice to haves?|stretch|bonus|could have)( (requirements|criteria|goals?))?$"
);
pattern!(
    CRITERIA,
    r"\b(acceptance|requirements?|(success|exit|completion) criteria|definition of done|done when)( |$)|^(acs?|criteria)$"
);
// Elsewhere these head a form's paperwork. Among criteria they may be a part of the product.
pattern!(
    MAY_BE_A_FEATURE,
    r"^(logs|links|versions?|references|changelog|environment)$"
);
// The usual names for the part that says what is wanted.
pattern!(
    GENERIC,
    r"(?x)^(
        summary | description | overview | tasks? | to\ ?do | goals? | what | steps | describe\ the\ (bug|solution.*)
      | (expected|desired) (\ (behaviou?r|results?|output))? | what\ (did\ )?you\ expect(ed)?\b.*
      | ((proposed|suggested)\ )?(solution|fix|changes) | proposal | (in\ )?scope | what\ to\ (build|do) | deliverables
    )$"
);

/// Drops numbering, emoji and a remark such as "(mandatory)".
pub(super) fn words_of(heading: &str) -> String {
    let lower = heading.to_lowercase();
    let name = lower.split('(').next().unwrap_or_default();
    let words = name
        .split(|c: char| !c.is_alphabetic() && c != '.')
        .map(|word| word.trim_matches('.'));
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

pub(super) fn is_generic(heading: &str) -> bool {
    GENERIC.is_match(&words_of(heading))
}

impl Topic {
    /// `None` for a heading that names no topic.
    pub(super) fn of(heading: &str) -> Option<Self> {
        let name = words_of(heading);
        let known = [
            (&ASIDE, Self::Aside),
            (&FACTS, Self::Facts),
            (&CONTEXT, Self::Context),
            (&WISHES, Self::Wishes),
            (&CRITERIA, Self::Criteria),
        ];
        let known = known
            .into_iter()
            .find(|(pattern, _)| pattern.is_match(&name))
            .map(|(_, topic)| topic);
        known.or(
            (name.ends_with("checklist") || name.starts_with("user story")).then_some(Self::Plain),
        )
    }

    /// The topic of a heading that stands beneath this one.
    pub(super) fn beneath(self, heading: &str) -> Self {
        match (Self::of(heading), self) {
            (Some(_), Self::Criteria) if MAY_BE_A_FEATURE.is_match(&words_of(heading)) => {
                Self::Context
            }
            (Some(topic), _) => topic,
            (None, Self::Context | Self::Facts) if is_generic(heading) => Self::Plain,
            (None, _) => self,
        }
    }
}

// `FR-001:`, `AC2.`, `[REQ-7]`: a requirement's own name.
pattern!(
    LABEL,
    r"^\[?((?:N?FR|SC|AC|REQ|R)-?[0-9]+(?:\.[0-9]+)*[a-z]?)(?:\]:?|[:.)]|\s[-–—])?\s+"
);
// `2.1`, `#3`, `T004`: the number that a tool gave an item. Alone it does not make a requirement.
pattern!(
    NUMBER,
    r"^(?:#([0-9]+)|(T[0-9]{3})|([0-9]+(?:\.[0-9]+)+)\.?|([0-9]+)\.)\s+([\p{Lu}`\[])"
);
// Requirements syntax in capitals, or a scenario on one line.
pattern!(
    FORMAL,
    r"\b(SHALL|MUST)\b|^(?is:given\b.*\b(when\b.*\bthen|then)\b)|^WHEN\b(?s:.*)\bTHEN\b"
);
pattern!(
    DEMAND,
    r"(?i)\b(must|shall|should|needs? to|has to)\b|^(also|additionally|in addition)\b"
);
pattern!(
    FIRM_DEMAND,
    r"(?i)\b(must|shall)\b|^(also|additionally|in addition)\b"
);
// In the middle of a sentence the mark is that of a field or an argument.
pattern!(
    OPTIONAL,
    r"(?ix)^(optional(ly)?|nice[\ -]to[\ -]have|stretch)\s*[:,]
      | ^\W*[(\[](optional|nice[\ -]to[\ -]have)[)\]] | [(\[](optional|nice[\ -]to[\ -]have)[)\]](\W*$|[:.]\ |\ [-–—]\ )"
);
pattern!(
    LEAD_IN,
    r"(?i):$|\b(the following|as follows|listed below)\b[^:]*$|^(user story\b|as an? .*\bi want\b)"
);
// A paragraph beside a list of criteria that speaks to the reader, or about the task.
pattern!(
    REMARK,
    r"(?ix)^\W*( i | we | you | this | these | that | it\ (is|was|would) | here | see | let | thanks? | please | feel | note | cc | fyi | ping
        | (all|each)\ of | https? | keep\ it | (keep|run)\ the\ (change|diff|tests) | start\ (from|with|at) | look\ at )\b
      | ^the\ (\w+\ )?(code|tests|design)\ (is|are|lives?)\ (in|at)\b | \b(pr|pull\ request)\b | \?$ | ^\S+(\s\S+){0,2}$ | ^[\w\ ]{1,24}:\ "
);
// A list item about how to go about the work, or what happens to it afterwards. No product does these.
pattern!(
    PROCEDURE,
    r"(?ix)^((first|then|finally|please),?\ )*(
        (look\ at|read|understand|investigate|study|explore|check|see)\ how\ [^,;]*\ (works?|is\ (done|implemented))
      | (look\ at|read|study|explore|review|familiari[sz]e\ yourself\ with)\ the\ (existing\ |relevant\ |current\ )?(code(base)?|implementation|tests)(\ first)?
      | (find|identify)\ the\ root\ cause | reproduce\ the\ (bug|issue|problem)
      | (code|peer|pr|pull\ request)\ (is\ |has\ been\ )?(review(ed)?|approved|merged)(\ (and\ )?(approved|merged|completed?|done))?
      | code\ reviewed\ by(\ \S+){1,5} | `?(lint(er)?|eslint|ruff|mypy|clippy|go\ vet)`?\ (is\ clean|passes)
      | (qa|product|design|legal|finance|security)\ (has\ )?(sign(ed)?.off|reviewed\ (it|the\ change\b.*)) | deployed\ to\ (staging|production)
      | (commit|push)(\ and\ push)?(\ (the|your)\ (changes|work|branch))? | (open|create)\ a\ (pr|pull\ request)
      | keep\ (it|the\ (change|diff|code))\ (simple|small|minimal)
      | follow\ (the\ )?((existing|project|code|coding)\ )+(style|conventions|patterns)
    )[.!]?$"
);
// A list item that only names a file, or fills in a field of a form.
pattern!(
    FIELD,
    r"(?ix)^(
        `?[\w.-]+(/[\w.-]+)+\.[a-z]+`?
      | (os|operating\ system|browser|platform|device|subsystem|assignee|reporter|priority|labels|milestone):(\ \S+){0,4}
      | \w+(\ \w+)?:
      | (\w+\ )?version:?\ v?[0-9]\S* | status:\ (open|draft|to\ ?do|in\ progress|done)
    )$"
);
// The line by which a bug report tells what happens instead.
pattern!(ACTUAL, r"(?im)^\W*(actual|observed)( \w+)?\W*(:|$)");
pattern!(SCENARIO, r"(?i)^scenario( outline)?( [0-9]+)?:\s*");
pattern!(STEP, r"(?i)^(given|when|then|and|but)\b");

// Trailers, issue links, unfilled blanks, and what a template has its author swear to.
pattern!(
    BOILERPLATE,
    r"(?ix)^(
        ([a-z]+-)+by:\s.*@.* | (signed-off|co-authored|reviewed|assisted)-by:.*
      | (cc|refs?|link|bug|issue|pr-url|change-id|reviewed-on): \s* \S+ (,?\s+\S*[\#@/]\S*)* >?
      | ((close[sd]?|fix(e[sd])?|resolve[sd]?|refs?|see|part\ of|related\ to):?\s+
            (\S*\#\s?([0-9]+|\(issue\))?|https?://\S+|[a-z]+-[0-9]+)[,.]?\s*)+
      | \(cherry\ picked\ from\ .* | \W*generated\ (with|by)\ (claude|codex|cursor|copilot).* | https?://\S+
      | [\W_]*(n/?a|none|tbd|todo|no\ response)[\W_]* | \[[^\]]*\] | \W*
      | please\ (include\ a\ summary|describe|delete\ options)\b.*
      | i(\ have|['’]ve)?\ (searched|read|checked|agree|confirm|signed)\b.*
      | (yes,?\ )?i(\ am|['’]m)\ (willing\ to|using\ the\ latest)\b.*
      | _?(validates:\ requirements|requirements:)\ [0-9][0-9.,\ ]*_?
    )$"
);
