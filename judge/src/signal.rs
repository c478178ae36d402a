//! What the agent is shown of a change: its files and masked added lines, the most relevant first, within a budget.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use shipmoor_agent::Disclosure;
use shipmoor_core::change::Change;
use shipmoor_core::files::Content;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{digest, lines, masked};

use crate::symbols;

/// A line's number and separators.
const LINE_OVERHEAD: usize = 9;
/// The lines kept on each side of a relevant one, in a file that does not fit.
const CONTEXT: usize = 8;

pub(crate) struct Signal(pub(crate) Vec<File>);

pub(crate) struct File {
    path: String,
    /// What happened to it, in words.
    status: Masked,
    /// Each with its one-based number.
    added: Vec<(usize, Masked)>,
    /// Whether it is text too large to read.
    is_unread: bool,
}

/// The signal as one criterion's prompts show it.
pub(crate) struct View {
    pub(crate) text: Masked,
    /// The files shown in part or not at all.
    pub(crate) trimmed: Vec<String>,
    /// Whether a name in the criterion is in a line that was left out, and in none that is shown.
    pub(crate) hides_a_name: bool,
}

impl File {
    pub(crate) fn of_text(path: &str, status: Masked, old: &str, new: &str) -> Self {
        // The whole file is masked first: an added line may be the middle of a key.
        let masked: Vec<_> = mask(new).masked_lines().collect();
        let hunks = lines::hunks(old, new);
        let added: Vec<_> = hunks.iter().flat_map(|hunk| hunk.new.clone()).collect();
        let added: Vec<_> = added
            .into_iter()
            .map(|at| (at + 1, masked.get(at).cloned().unwrap_or_default()))
            .collect();
        let removed: usize = hunks.iter().map(|hunk| hunk.old.len()).sum();
        let status = masked!("{}, +{} -{}", status, added.len(), removed);
        Self {
            path: path.to_owned(),
            status,
            added,
            is_unread: false,
        }
    }

    fn heading(&self) -> Masked {
        masked!(
            "file {} ({})\n",
            Masked::identifier(&self.path).quoted(),
            self.status
        )
    }

    fn bytes(&self) -> usize {
        self.added
            .iter()
            .map(|(_, line)| line.len() + LINE_OVERHEAD)
            .sum()
    }

    /// Which added lines to show in `room` bytes: those near a term first, then from the top.
    fn select(&self, terms: &Terms, mut room: usize) -> BTreeSet<usize> {
        let count = self.added.len();
        let near = |needle: &AhoCorasick| -> Vec<usize> {
            let hits = (0..count).filter(|at| needle.is_match(self.added[*at].1.as_str()));
            hits.take(room / LINE_OVERHEAD)
                .flat_map(|at| at.saturating_sub(CONTEXT)..count.min(at + CONTEXT + 1))
                .collect()
        };
        let mut chosen = BTreeSet::new();
        for at in [near(&terms.names), near(&terms.stems)]
            .into_iter()
            .flatten()
            .chain(0..count)
        {
            if let Some(left) = room.checked_sub(self.added[at].1.len() + LINE_OVERHEAD)
                && chosen.insert(at)
            {
                room = left;
            }
        }
        chosen
    }
}

/// What a criterion speaks of.
struct Terms {
    names: AhoCorasick,
    stems: AhoCorasick,
}

impl Terms {
    fn of(criterion: &Masked, names: &[Masked]) -> Self {
        const FEW: &str = "a few short patterns always fit";
        let stems = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(symbols::stems(criterion));
        Self {
            names: AhoCorasick::new(names.iter().map(|name| name.as_str())).expect(FEW),
            stems: stems.expect(FEW),
        }
    }

    /// Counts distinct terms, so that a file cannot rise by its length alone.
    fn relevance(&self, file: &File) -> usize {
        let distinct = |needle: &AhoCorasick| {
            let in_lines = file
                .added
                .iter()
                .flat_map(|(_, line)| needle.find_iter(line.as_str()));
            in_lines
                .map(|found| found.pattern())
                .collect::<BTreeSet<_>>()
                .len()
                + 2 * needle.find_iter(&file.path).count()
        };
        10 * distinct(&self.names) + distinct(&self.stems)
    }
}

impl Signal {
    pub(crate) fn of(change: &Change, disclosure: &Disclosure) -> shipmoor_core::Result<Self> {
        let mut files = Vec::new();
        for file in &change.files {
            let status = match (&file.renamed_from, file.old, file.new) {
                (Some(from), ..) => masked!("renamed from {}", Masked::identifier(from).quoted()),
                (_, None, _) => "new".into(),
                (_, _, None) => "deleted".into(),
                _ => "edited".into(),
            };
            if let Some(withheld) = disclosure.withholds_change(file) {
                files.push(File {
                    path: file.path.clone(),
                    status: masked!("{}, {}", status, withheld.reason()),
                    added: Vec::new(),
                    is_unread: true,
                });
                continue;
            }
            let old = change.old_content(file)?.text().unwrap_or_default();
            let content = change.new_content(file)?;
            let is_unread = content == Content::TooLarge;
            files.push(match content.text_or_reason() {
                Ok(new) => File::of_text(&file.path, status, &old, &new),
                Err(_) if file.new.is_none() => File::of_text(&file.path, status, &old, ""),
                Err(reason) => {
                    let status = masked!("{}, not shown: {}", status, reason);
                    File {
                        path: file.path.clone(),
                        status,
                        added: Vec::new(),
                        is_unread,
                    }
                }
            });
        }
        Ok(Self(files))
    }

    pub(crate) fn view(&self, criterion: &Masked, budget: usize) -> View {
        let names = symbols::names(criterion);
        let terms = Terms::of(criterion, &names);
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.sort_by_cached_key(|file| {
            (
                is_generated(&file.path),
                Reverse(terms.relevance(file)),
                file.bytes(),
            )
        });

        // Names of files are cheap and say much, so they get their share before any line does.
        let (mut room, mut listed) = (budget, 0);
        let fits_whole = ranked
            .iter()
            .map(|file| file.heading().len() + file.bytes())
            .sum::<usize>()
            <= budget;
        for heading in ranked.iter().map(|file| file.heading().len()) {
            let Some(left) = room
                .checked_sub(heading)
                .filter(|left| fits_whole || *left >= budget / 2)
            else {
                break;
            };
            (room, listed) = (left, listed + 1);
        }
        let mut wanted: usize = ranked[..listed].iter().map(|file| file.bytes()).sum();
        let (mut body, mut trimmed) = (Masked::default(), Vec::new());
        for file in &ranked[..listed] {
            wanted -= file.bytes();
            // A file that cannot be shown whole leaves up to half of the room to those after it.
            let share = if file.bytes() <= room {
                room
            } else {
                room - wanted.min(room / 2)
            };
            let chosen = file.select(&terms, share);
            body.push(file.heading());
            for (number, line) in chosen.iter().map(|at| &file.added[*at]) {
                body.push(masked!("{}+ {}\n", number, line));
                room -= line.len() + LINE_OVERHEAD;
            }
            if chosen.len() < file.added.len() {
                body.push(masked!(
                    "TRIMMED: {} added lines left out\n",
                    file.added.len() - chosen.len()
                ));
            }
            if chosen.len() < file.added.len() || file.is_unread {
                trimmed.push(file.path.clone());
            }
        }
        trimmed.extend(ranked[listed..].iter().map(|file| file.path.clone()));

        let is_added = |name: &str| {
            self.0
                .iter()
                .flat_map(|file| &file.added)
                .any(|(_, line)| line.contains(name))
        };
        let hides_a_name = !trimmed.is_empty()
            && names
                .iter()
                .any(|name| !body.contains(&**name) && is_added(name));
        let extent = match trimmed.len() {
            0 => "The view is complete: every added line of text is shown.".into(),
            count => masked!(
                "The view is TRIMMED: {} of {} changed files are not shown in full, and {} of those are not listed.",
                count,
                ranked.len(),
                ranked.len() - listed,
            ),
        };
        // The change cannot contain its own digest, so it cannot write the closing line.
        let tag = Masked::identifier(&digest::hex(body.as_str())[..16]);
        let text = masked!(
            "BEGIN CHANGE DATA {}\n{}END CHANGE DATA {}\n{}\n",
            tag,
            body,
            tag,
            extent
        );
        View {
            text,
            trimmed,
            hides_a_name,
        }
    }
}

fn is_generated(path: &str) -> bool {
    const ENDINGS: &[&str] = &[
        ".lock",
        "-lock.json",
        "-lock.yaml",
        "go.sum",
        ".min.js",
        ".min.css",
        ".map",
        ".svg",
        ".pb.go",
        "_pb2.py",
    ];
    ENDINGS.iter().any(|ending| path.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(files: &[(&str, &str)], criterion: &'static str, budget: usize) -> View {
        let files = files
            .iter()
            .map(|(path, text)| File::of_text(path, "new".into(), "", text));
        Signal(files.collect()).view(&criterion.into(), budget)
    }

    #[test]
    fn only_added_lines_are_shown_and_the_relevant_file_leads() {
        let edited = File::of_text("pay.py", "edited".into(), "kept\nold\n", "kept\nrefund()\n");
        let other = File::of_text("a.py", "new".into(), "", "x\n");
        let view = Signal(vec![other, edited]).view(&"`refund` is called".into(), 1000);
        assert_eq!(
            view.text.window(1..5),
            "file \"pay.py\" (edited, +1 -1)\n2+ refund()\nfile \"a.py\" (new, +1 -0)\n1+ x\n"
        );
        assert!(view.trimmed.is_empty() && view.text.contains("complete"));
    }

    #[test]
    fn a_long_file_keeps_the_lines_that_matter_and_says_what_was_cut() {
        let long = format!("{}refund()\n", "filler = 1\n".repeat(5000));
        let lock = "refund payment\n".repeat(5000);
        let view = view(
            &[
                ("a.lock", &lock),
                ("long.py", &long),
                ("small.py", "y = 2\n"),
            ],
            "`refund` a payment",
            2000,
        );
        assert!(
            view.text.contains("5001+ refund()") && view.text.contains("1+ y = 2"),
            "{}",
            view.text
        );
        assert!(
            view.text.contains("TRIMMED: 2 of 3") && view.text.len() < 2300,
            "{}",
            view.text
        );
        assert_eq!(view.trimmed, ["long.py", "a.lock"]);
    }

    #[test]
    fn very_many_files_and_one_huge_line_stay_within_the_budget() {
        let paths: Vec<_> = (0..3000).map(|number| format!("src/{number}.py")).collect();
        let huge = format!("refund({})", "1,".repeat(50_000));
        let files: Vec<_> = paths
            .iter()
            .map(|path| (path.as_str(), "x\n"))
            .chain([("big.js", huge.as_str())])
            .collect();
        let view = view(&files, "`refund` is called", 4000);
        assert!(view.text.len() < 4300 && view.trimmed.len() > 2900 && view.hides_a_name);
    }
}
