//! The review of one file: whether it is read at all, a conversation for each part, and its
//! findings.

use std::sync::atomic::AtomicU64;
use std::time::Instant;

use shipmoor_core::finding::{FileReport, FileStatus, Finding};
use shipmoor_core::git::FileChange;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;
use shipmoor_lang::files::{FileKind, says_generated};

use crate::cache::{Cache, Entry};
use crate::client::{AgentClient, Reviewer};
use crate::conversation::{self, Ending, Outcome};
use crate::diff::{Diff, Part};
use crate::mapping::Mapper;
use crate::prompts::FilePrompt;
use crate::revision::{Revision, Sides};
use crate::rules::{Choice, Rules};
use crate::{Options, filter, languages};

/// About a third of a conversation's budget, which leaves room for the tools' answers.
const PART_BYTES: usize = 80 << 10;
const PARTS: usize = 8;
const INTERRUPTED: &str = "interrupted before its review ended";

/// What every file's review shares.
pub(crate) struct Context<'a> {
    pub(crate) revision: Revision<'a>,
    pub(crate) rules: &'a Rules,
    pub(crate) reviewer: Reviewer<'a>,
    pub(crate) cache: Option<Cache>,
    pub(crate) options: &'a Options,
    pub(crate) tokens: AtomicU64,
}

pub(crate) struct Reviewed {
    pub(crate) file: FileReport,
    pub(crate) findings: Vec<Finding>,
    pub(crate) is_cached: bool,
}

/// A file that is worth reading.
struct Prepared {
    language: &'static str,
    diff: Diff,
    parts: Vec<Part>,
}

/// Why a file has no review.
struct Unreviewed(FileStatus, Masked);

fn skipped(reason: impl Into<Masked>) -> Unreviewed {
    Unreviewed(FileStatus::Skipped, reason.into())
}

impl Context<'_> {
    pub(crate) fn review(&self, file: &FileChange) -> Reviewed {
        let reviewed = self
            .prepare(file)
            .map(|prepared| self.read(file, &prepared));
        reviewed.unwrap_or_else(|Unreviewed(status, reason)| Reviewed {
            file: FileReport {
                path: file.path.clone(),
                status,
                reason,
            },
            findings: Vec::new(),
            is_cached: false,
        })
    }

    fn is_whole_file(&self) -> bool {
        self.revision.subject.change().is_none()
    }

    fn prepare(&self, file: &FileChange) -> Result<Prepared, Unreviewed> {
        let path = &file.path;
        if let Some(withheld) = self.revision.disclosure.withholds_change(file) {
            return Err(skipped(withheld.reason()));
        }
        let is_included = match self.rules.choice(path) {
            _ if self.options.is_cancelled() => return Err(skipped(INTERRUPTED)),
            Choice::ExcludedBy(layer) => {
                return Err(skipped(masked!(
                    "excluded by {}",
                    Masked::identifier(layer)
                )));
            }
            choice => choice == Choice::Included,
        };
        if !is_included && let Some(kind) = FileKind::of(path).filter(|kind| kind.is_machine_made())
        {
            return Err(skipped(kind.label()));
        }
        let sides = self
            .revision
            .sides(file)
            .map_err(|error| Unreviewed(FileStatus::Failed, mask(&error.to_string())))?;
        let Sides { old, new } = sides.map_err(skipped)?;
        let is_deleted = file.new.is_none() && !self.is_whole_file();
        let text = if is_deleted { &old } else { &new };
        // A change cannot excuse a file from review by marking it.
        if !is_included && says_generated(text) && (old.is_empty() || says_generated(&old)) {
            return Err(skipped("generated"));
        }
        let language = languages::label(path, text).or(is_included.then_some(languages::OTHER));
        let language = language.ok_or_else(|| skipped("not source code or config"))?;
        let too_large = || {
            skipped(masked!(
                "too large: it needs more than {} parts of {} KiB",
                PARTS,
                PART_BYTES >> 10
            ))
        };
        // Plainly too large, so not worth masking and comparing.
        if old.len().abs_diff(new.len()) > 2 * PARTS * PART_BYTES {
            return Err(too_large());
        }
        let mut diff = Diff::between(&old, &new);
        if !old.is_empty() {
            diff.name_functions(path, new);
        }
        let parts = diff.parts(PART_BYTES);
        if parts.is_empty() {
            Err(skipped(if self.is_whole_file() {
                "empty"
            } else {
                "no line changed"
            }))
        } else if parts.len() > PARTS {
            Err(too_large())
        } else if diff
            .blocks
            .iter()
            .flatten()
            .any(|row| row.text.len() > PART_BYTES)
        {
            Err(skipped(masked!(
                "too large: one line is longer than {} KiB",
                PART_BYTES >> 10
            )))
        } else {
            Ok(Prepared {
                language,
                diff,
                parts,
            })
        }
    }

    /// The comments made so far are kept, however the review ends.
    fn read(&self, file: &FileChange, prepared: &Prepared) -> Reviewed {
        let Prepared {
            language,
            diff,
            parts,
        } = prepared;
        let guidance = self.rules.guidance(&file.path, language);
        let mut mapper = Mapper::new(&file.path, language, diff, self.is_whole_file());
        let mut notes = Vec::new();
        let mut status = FileStatus::Checked;
        let mut is_cached = true;
        for (number, part) in (1..).zip(parts) {
            let prompt = FilePrompt {
                task: self.options.task.as_ref(),
                file,
                changed: self
                    .revision
                    .subject
                    .change()
                    .map(|change| &change.files[..]),
                guidance: &guidance,
                diff: &part.text,
                part: (number, parts.len()),
            };
            let cached = self
                .cache
                .as_ref()
                .and_then(|cache| cache.get(&prompt, &self.revision));
            is_cached &= cached.is_some();
            let (entry, ending) = match cached {
                Some(entry) => (entry, Ending::Done),
                None => self.converse(&prompt),
            };
            for comment in &entry.comments {
                mapper.add(comment, &part.lines);
            }
            if entry.dropped > 0 {
                notes.push(masked!(
                    "the filter dropped {} of its comments",
                    entry.dropped
                ));
            }
            match ending {
                Ending::Done => {}
                Ending::Stopped(reason) => {
                    notes.push(masked!("the review may be incomplete: {}", reason));
                }
                Ending::Failed(reason) => {
                    status = FileStatus::Failed;
                    notes.push(reason);
                    break;
                }
                Ending::Interrupted => {
                    status = FileStatus::Skipped;
                    notes.push(INTERRUPTED.into());
                    break;
                }
            }
        }
        Reviewed {
            file: FileReport {
                path: file.path.clone(),
                status,
                reason: Masked::join(notes, "; "),
            },
            findings: mapper.findings(),
            is_cached,
        }
    }

    /// Only a conversation that ran to its end is cached, so the next run tries the others again.
    fn converse(&self, prompt: &FilePrompt<'_>) -> (Entry, Ending) {
        let options = self.options;
        let client = AgentClient {
            reviewer: self.reviewer,
            deadline: Instant::now() + options.file_timeout,
            cancel: &options.cancel,
            tokens: &self.tokens,
        };
        let Outcome {
            mut comments,
            lookups,
            ending,
        } = conversation::run(client, &self.revision, prompt.opening(), options.turns);
        let made = comments.len();
        if options.filters && made > 0 && matches!(ending, Ending::Done | Ending::Stopped(_)) {
            comments = filter::apply(client, prompt, comments);
        }
        let entry = Entry {
            dropped: made - comments.len(),
            comments,
            lookups,
        };
        if let Some(cache) = &self.cache
            && ending == Ending::Done
            && !client.is_cancelled()
        {
            cache.put(prompt, &entry);
        }
        (entry, ending)
    }
}
