//! What the hooks and the watcher found, kept for a person: a JSON line an entry, oldest first.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};
use shipmoor_claim::Verdict;
use shipmoor_claim::report::Fix;
use shipmoor_core::finding::Finding;
use shipmoor_core::mask::Masked;
use shipmoor_core::{Result, masked};

use crate::store::{self, Store};

const FILE: &str = "inbox.jsonl";
/// Past this size the older half is dropped.
const MOST_BYTES: u64 = 4 << 20;
const MOST_ITEMS: usize = 200;

/// What one hook call or one scan of the watcher found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// Seconds since 1970.
    pub time: u64,
    /// An agent, or `watch`.
    pub source: String,
    pub session: String,
    pub event: Event,
    pub action: Action,
    pub findings: Vec<Finding>,
    pub verdict: Option<Verdict>,
    pub fix_packet: Vec<Fix>,
    pub notes: Vec<Masked>,
}

/// What led to an entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    #[default]
    Edit,
    Stop,
    /// A hook could not do its job, and let the agent go on.
    Error,
}

/// What was done about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    Recorded,
    Told,
    SentBack,
    /// The fault stands, and the agent has had all its tries.
    LetGo,
}

/// The entries of one work tree, oldest first.
#[derive(Debug, Default, Serialize)]
pub struct Inbox {
    pub entries: Vec<Entry>,
    /// How many lines could not be read.
    pub damaged: usize,
}

impl Entry {
    pub(crate) fn new(source: &str, session: &str, event: Event) -> Self {
        let session = session.chars().take(100).collect();
        Self {
            time: store::now(),
            source: source.to_owned(),
            session,
            event,
            ..Self::default()
        }
    }

    /// Its age, or 0 if the clock has since been set back.
    pub fn seconds_ago(&self) -> u64 {
        store::now().saturating_sub(self.time)
    }
}

impl Inbox {
    /// A damaged line is counted, and never hides the others.
    pub fn read(store: &Store) -> Result<Self> {
        let mut inbox = Self::default();
        if !store.folder().join(FILE).exists() {
            return Ok(inbox);
        }
        let bytes = tail(&mut store.lock(FILE)?, 2 * MOST_BYTES).map_err(store.unwritable(FILE))?;
        for line in bytes
            .split(|byte| *byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty())
        {
            match store::from_json(line) {
                Some(entry) => inbox.entries.push(entry),
                None => inbox.damaged += 1,
            }
        }
        Ok(inbox)
    }

    /// Removes every entry.
    pub fn clear(store: &Store) -> Result<()> {
        store.lock(FILE)?.set_len(0).map_err(store.unwritable(FILE))
    }

    pub(crate) fn add(store: &Store, mut entry: Entry) -> Result<()> {
        let left_out = [
            entry.findings.len(),
            entry.fix_packet.len(),
            entry.notes.len(),
        ];
        let left_out: usize = left_out
            .iter()
            .map(|items| items.saturating_sub(MOST_ITEMS))
            .sum();
        entry.findings.truncate(MOST_ITEMS);
        entry.fix_packet.truncate(MOST_ITEMS);
        entry.notes.truncate(MOST_ITEMS);
        if left_out > 0 {
            entry.notes.push(masked!("{} more are left out", left_out));
        }
        append(store, FILE, &store::to_json(entry))
    }
}

/// Adds a line to a log in the store, which never grows far past [`MOST_BYTES`].
pub(crate) fn append(store: &Store, name: &str, line: &str) -> Result<()> {
    let mut file = store.lock(name)?;
    let mut write = || {
        if file.metadata()?.len() > MOST_BYTES {
            let newer = tail(&mut file, MOST_BYTES / 2)?;
            file.set_len(0)?;
            file.write_all(&newer)?;
        }
        // A line that a full disk cut short must not take this one with it.
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).is_ok() {
            file.read_exact(&mut last)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        file.write_all(line.as_bytes())
    };
    write().map_err(store.unwritable(name))
}

/// The whole lines among the last `bytes` of the file.
fn tail(file: &mut File, bytes: u64) -> io::Result<Vec<u8>> {
    let start = file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(bytes),
    ))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    if start > 0 {
        let first_end = tail.iter().position(|byte| *byte == b'\n');
        tail.drain(..first_end.map_or(tail.len(), |end| end + 1));
    }
    Ok(tail)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn store() -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned());
        (folder, store)
    }

    fn numbered(number: usize) -> Entry {
        Entry::new("claude", &number.to_string(), Event::Edit)
    }

    fn numbers(store: &Store) -> Vec<usize> {
        Inbox::read(store)
            .unwrap()
            .entries
            .iter()
            .map(|entry| entry.session.parse().unwrap())
            .collect()
    }

    #[test]
    fn damage_costs_no_entry_but_its_own() {
        for seed in 0..50 {
            let (mut random, (_folder, store), mut whole) =
                (fastrand::Rng::with_seed(seed), store(), Vec::new());
            for number in 0..20 {
                let line = store::to_json(numbered(number));
                let damage = match random.u8(..4) {
                    0 => line.as_bytes()[..random.usize(..line.len() - 2)].to_vec(),
                    1 => (0..random.usize(..50)).map(|_| random.u8(..)).collect(),
                    _ => Vec::new(),
                };
                store.lock(FILE).unwrap().write_all(&damage).unwrap();
                Inbox::add(&store, numbered(number)).unwrap();
                whole.push(number);
            }
            assert_eq!(numbers(&store), whole, "seed {seed}");
        }
    }

    #[test]
    fn writers_at_once_lose_nothing() {
        let (_folder, store) = store();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let store = &store;
                scope.spawn(move || {
                    (0..50).for_each(|n| Inbox::add(store, numbered(writer * 50 + n)).unwrap())
                });
            }
        });
        let mut found = numbers(&store);
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(0..200));
    }

    #[test]
    fn a_full_log_keeps_its_newest_lines_whole() {
        let (folder, store) = store();
        let line = |number: usize| format!("{number:03} {}\n", "x".repeat(100_000));
        (0..100).for_each(|number| append(&store, FILE, &line(number)).unwrap());
        let log = fs::read_to_string(folder.path().join(FILE)).unwrap();
        let kept = log.lines().count();
        assert!((20..=43).contains(&kept), "{kept}");
        assert!(log == (100 - kept..100).map(line).collect::<String>());
    }
}
