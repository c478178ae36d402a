//! Checks an objection that cites a file. Nothing is run, so the file confirms only what the agent
//! could see.

use std::path::Path;

use shipmoor_core::files::{Content, Files};
use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, masked};
use shipmoor_lang::files::FileKind;
use shipmoor_lang::outline::Outline;
use shipmoor_lang::syntax::Language;

use crate::evidence::Verification;
use crate::sample::Objection;
use crate::view::View;
use crate::{Evidence, Pointer, Signal, symbols};

pub(crate) fn verify(
    cited: &str,
    objection: &Objection,
    signal: &Signal,
    view: &View,
) -> Result<Verification> {
    let Some(path) = resolve(cited, signal)? else {
        let pointer = Pointer::File {
            path: cited.to_owned(),
        };
        // The file itself may be what is missing.
        return Ok(if objection.claims_absence {
            Verification::unverified(&pointer, "it does not exist")
        } else {
            Verification::refuted(&pointer, "does not exist")
        });
    };
    if let Some(verification) = search_for_missing_names(&path, objection, signal)? {
        return Ok(verification);
    }
    let pointer = Pointer::File { path: path.clone() };
    if view.unseen.contains(&path) || signal.withholds(&path) {
        let why = "the agent was not shown all of its changes";
        return Ok(Verification::unverified(&pointer, why));
    }
    if view.is_partial() && (objection.claims_absence || view.hides_a_name) {
        let why =
            "the agent saw only part of the change, which cannot show that something is absent";
        return Ok(Verification::Unverified(why.into()));
    }
    let summary = if signal.head.contains(&path)? {
        ""
    } else {
        "the change deletes it"
    };
    Ok(Verification::Confirmed(Evidence {
        pointer,
        summary: summary.into(),
        output: Masked::default(),
    }))
}

/// The file at head, or the deleted one, that a citation means. Models add quotes, a line number or
/// a diff's prefix, and leave out folders.
fn resolve(cited: &str, signal: &Signal) -> Result<Option<String>> {
    let unquoted = cited.trim_matches(['`', '"', '\'', ' ']);
    // A folder's name may have parentheses, as a group of routes does.
    let name_start = unquoted.rfind(")/").map_or(0, |at| at + 1);
    let line_start = unquoted[name_start..].find([':', '#', '(']);
    let without_line = line_start.map_or(unquoted, |at| unquoted[..name_start + at].trim_end());
    let changed = || signal.files.iter().map(|file| file.path.as_str());

    for spelling in [cited, unquoted, without_line] {
        for prefix in ["", "./", "/", "b/", "a/"] {
            if let Some(path) = spelling.strip_prefix(prefix)
                && (changed().any(|it| it == path) || signal.head.read(path)? != Content::Missing)
            {
                return Ok(Some(path.to_owned()));
            }
        }
    }
    let could_be_meant = |path: &&str| {
        let lacks_folders = path.ends_with(&format!("/{without_line}"));
        let is_absolute =
            without_line.starts_with('/') && without_line.ends_with(&format!("/{path}"));
        lacks_folders || is_absolute
    };
    let candidates: Vec<_> = changed().filter(could_be_meant).collect();
    Ok(match candidates[..] {
        [only] => Some(only.to_owned()),
        _ => None,
    })
}

/// `None` unless everything that the objection calls missing is there after all.
fn search_for_missing_names(
    path: &str,
    objection: &Objection,
    signal: &Signal,
) -> Result<Option<Verification>> {
    let text = signal.head.read(path)?.text().unwrap_or_default();
    let mut verification = None;
    for name in &objection.missing {
        // A rationale also names the file that it is about.
        if resolve(name, signal)?.is_some() {
            continue;
        }
        // Code says `self.refund`, where prose says `Pay.refund`.
        let mut parts = name.rsplit(['.', ':']);
        let word = parts.find(|part| !part.is_empty()).unwrap_or(name);
        let found_in = if symbols::cites(&text, word) {
            path.to_owned()
        } else if let Some(other) = source_file_with(word, path, &signal.head)? {
            other
        } else {
            return Ok(None);
        };
        let why = masked!(
            "it calls `{}` missing, but {} has it at head",
            name.shortened(100),
            Masked::identifier(&found_in)
        );
        // Where the agent saw the name, or it is in another file, the objection may still hold.
        // So it may where only the last part is there: `Charge.create` is no `Refund.create`.
        let spellings = [
            name.to_string(),
            format!("self.{word}"),
            format!("this.{word}"),
        ];
        let is_whole = spellings.iter().any(|it| symbols::cites(&text, it));
        let is_about_a_call = ["call", "invok"]
            .iter()
            .any(|it| objection.rationale.contains(it));
        let is_still_missing = is_about_a_call && !is_used(word, path, &text);
        if is_whole && !signal.shows(path, word) && !is_still_missing {
            let why = masked!("the objection was refuted: {}", why);
            verification = Some(Verification::Refuted(why));
        } else {
            verification.get_or_insert(Verification::Unverified(why));
        }
    }
    Ok(verification)
}

/// Whether the file has `word` elsewhere than where it defines or imports it.
fn is_used(word: &str, path: &str, text: &str) -> bool {
    let is_import = |line: &&str| {
        ["import ", "from ", "use "]
            .iter()
            .any(|it| line.starts_with(it))
    };
    let lines = text
        .lines()
        .filter(|line| !is_import(line) && symbols::cites(line, word));
    let definitions = Outline::of(path, text.to_owned()).map_or(0, |it| {
        it.items().iter().filter(|item| item.name() == word).count()
    });
    lines.count() > definitions
}

/// The first file that has `word`, in a known language or in that of the `cited` one.
fn source_file_with(word: &str, cited: &str, head: &Files) -> Result<Option<String>> {
    for path in head.paths()? {
        let is_source = Language::of_path(&path).is_some()
            || Path::new(&path).extension() == Path::new(cited).extension();
        if is_source
            && FileKind::of(&path).is_none()
            && let Some(text) = head.read(&path)?.text()
            && symbols::cites(&text, word)
        {
            return Ok(Some(path));
        }
    }
    Ok(None)
}
