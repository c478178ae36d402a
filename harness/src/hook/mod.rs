//! One call from an agent: its JSON in, a look at the turn's change, and a reply in that agent's
//! protocol.

mod config;
mod edit;
mod faults;
mod input;
mod message;
mod prompt;
mod reply;
mod stop;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

pub use input::Input;
pub use reply::Output;
use shipmoor_core::Diagnose;
use shipmoor_core::change::Change;
use shipmoor_core::config::{HarnessMode, Loaded};
use shipmoor_core::git::Repo;
use shipmoor_core::mask::{Masked, mask};
use shipmoor_sandbox::Launcher;

use self::reply::Reply;
use crate::error::{Error, Result};
use crate::inbox::{self, Entry, Inbox};
use crate::session::{self, Session, SessionLock, Turn};
use crate::settings::{self, Presence};
use crate::{CodingAgent, Store};

/// A prompt may hold a pasted log; the task is stated well within this.
const PROMPT_BYTES: usize = 64 << 10;

/// The moments at which an agent calls a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Prompt,
    Edit,
    Stop,
}

impl Event {
    /// In the order in which they come in a turn.
    pub const ALL: [Self; 3] = [Self::Prompt, Self::Edit, Self::Stop];

    /// Its name after `harness hook AGENT`. Installed settings spell it, so it can never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "user-prompt-submit",
            Self::Edit => "post-tool-use",
            Self::Stop => "stop",
        }
    }
}

/// An error is for the caller to print, with exit 0: it must never hold the agent.
pub fn run(agent: CodingAgent, event: Event, input: &Input, launcher: &Launcher) -> Result<Output> {
    let Some(repo) = repository(agent, input)? else {
        return Ok(Output::default());
    };
    // Cursor runs Claude's hooks as well as its own.
    let has_own_hooks = || {
        settings::presence(repo.root(), CodingAgent::Cursor)
            .is_ok_and(|it| it == Presence::Installed)
    };
    if agent == CodingAgent::Claude && input.is_from_cursor && has_own_hooks() {
        return Ok(Output::default());
    }
    let store = Store::of(repo.root())?;
    let call = Call {
        agent,
        input,
        repo: &repo,
        store: &store,
        launcher,
    };
    let reply = call
        .answer(event)
        .inspect_err(|error| call.record_error(error))?;
    Ok(reply.encode(agent, event))
}

/// `None` outside git, where there is no change to look at.
fn repository(agent: CodingAgent, input: &Input) -> Result<Option<Repo>> {
    let open = |folder: &Path| match Repo::discover(folder) {
        Err(shipmoor_core::Error::NoRepository(_) | shipmoor_core::Error::NoSuchPath(_)) => {
            Ok(None)
        }
        found => found.map(Some),
    };
    let here = open(input.folder.as_deref().unwrap_or(Path::new(".")))?;
    // The agent's shell may have wandered into a submodule or out of the project. Another worktree
    // is its new home.
    let Some(project) = env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from) else {
        return Ok(here);
    };
    if here.as_ref().is_some_and(|here| here.root() == project) {
        return Ok(here);
    }
    let Ok(Some(home)) = open(&project) else {
        return Ok(here);
    };
    let is_same_repository = here
        .as_ref()
        .is_some_and(|here| here.common_dir() == home.common_dir());
    let began_there = || {
        Store::of(home.root()).is_ok_and(|store| SessionLock::exists(&store, agent, &input.session))
    };
    if !is_same_repository && began_there() {
        Ok(Some(home))
    } else {
        Ok(here)
    }
}

struct Call<'a> {
    agent: CodingAgent,
    input: &'a Input,
    repo: &'a Repo,
    store: &'a Store,
    launcher: &'a Launcher,
}

/// The turn's change, with the settings from before it.
struct Work {
    change: Change,
    config: Loaded,
    mode: HarnessMode,
}

impl Call<'_> {
    fn answer(&self, event: Event) -> Result<Reply> {
        let lock = SessionLock::acquire(self.store, self.agent, &self.input.session)?;
        let mut session = lock.read();
        if event == Event::Prompt {
            self.begin_turn(&mut session)?;
            lock.write(&session)?;
            return Ok(Reply::Silent);
        }
        let mut turn = self.resume(session.turn.take())?;
        let was_open = turn.is_open;
        let checked = self.check(event, &mut turn, &mut session.advised);
        let is_final_stop =
            event == Event::Stop && !self.input.was_cut_short && !self.input.is_from_subagent;
        match &checked {
            Ok(Some((Reply::AddContext(_) | Reply::Block(_), _))) => turn.is_open = true,
            Ok(_) if is_final_stop => turn.is_open = false,
            Ok(Some(_)) => turn.is_open = true,
            // A base with a bad config can never be checked, and must not outlast the user's fix.
            Err(error) if is_final_stop && error.is_usage() => turn.is_open = false,
            Ok(None) | Err(_) => {}
        }
        // Before the reply: an agent whose tries cannot be counted would be sent back for ever.
        if matches!(checked, Ok(Some(_))) || turn.is_open != was_open {
            session.turn = Some(turn);
            lock.write(&session)?;
        }
        let (reply, entry) = checked?.unwrap_or((Reply::Silent, None));
        if let Some(entry) = entry {
            Inbox::add(self.store, entry)?;
        }
        Ok(reply)
    }

    /// `None` if the turn has changed nothing, or has only taken work back.
    fn check(
        &self,
        event: Event,
        turn: &mut Turn,
        advised: &mut BTreeSet<String>,
    ) -> Result<Option<(Reply, Option<Entry>)>> {
        let change = turn.change(self.repo)?;
        let is_taken_back =
            turn.returns_to_an_earlier_state(&change) && !prompt::asks_for_new_work(&turn.prompt);
        if change.files.is_empty() || is_taken_back {
            return Ok(None);
        }
        let config = config::governing(self.store, turn, &change)?;
        let work = Work {
            mode: self.store.mode(&config.config.harness),
            change,
            config,
        };
        match event {
            Event::Stop => stop::check(self, &work, turn, advised).map(Some),
            _ => edit::check(self, &work, turn, advised).map(Some),
        }
    }

    /// Takes a new base only for a person's prompt, and only once a stop has checked the last work.
    /// Otherwise what the agent broke before an interrupt or a notice would become the base.
    fn begin_turn(&self, session: &mut Session) -> Result<()> {
        let prompt = mask(&self.input.prompt);
        let earlier = session.turn.as_ref().map(|turn| mask(&turn.prompt));
        let both = Masked::join(earlier.into_iter().chain([prompt.clone()]), "\n\n");
        let saved = session.turn.as_mut();
        match saved.filter(|turn| turn.has_its_base(self.repo)) {
            Some(turn) if !self.input.is_a_persons_prompt() => turn.is_open = true,
            Some(turn) if turn.is_open => {
                turn.prompt = both.shortened(PROMPT_BYTES).into();
                turn.forget_feedback();
            }
            _ => {
                session::forget_old(self.store);
                let task = if prompt::only_agrees(&prompt) {
                    both
                } else {
                    prompt
                };
                let task = task.shortened(PROMPT_BYTES).into();
                let turn = Turn::from_working_copy(self.repo, task)?;
                session.turn = Some(turn.after(session.turn.take()));
            }
        }
        Ok(())
    }

    /// Without a saved turn, or its tree, the change starts at the last commit.
    fn resume(&self, saved: Option<Turn>) -> Result<Turn> {
        let saved = saved.filter(|turn| turn.has_its_base(self.repo));
        match (&self.input.file, saved) {
            (Some(file), saved) => self.resume_for_aider(file, saved),
            (None, Some(turn)) => Ok(turn),
            (None, None) => Ok(Turn::from_commit(self.repo, self.repo.head())?),
        }
    }

    /// Aider tells us of no prompt, and commits an edit before it lints it. Its turn lasts while it
    /// is sent back.
    fn resume_for_aider(&self, file: &Path, saved: Option<Turn>) -> Result<Turn> {
        let repo = self.repo;
        let reported = match saved {
            Some(turn) if turn.sent_back > 0 => return Ok(turn),
            Some(turn) => turn.reported,
            None => BTreeMap::new(),
        };
        let mut turn = Turn::from_commit(repo, repo.head())?;
        let path = repo.relative(file).unwrap_or_default();
        let is_committed = !turn.change(repo)?.touches(&path)?;
        if is_committed && let Some(head) = repo.head() {
            let parent = repo.commit(head)?.parents.first().copied();
            turn = Turn::from_commit(repo, parent)?;
        }
        turn.reported = reported;
        Ok(turn)
    }

    fn entry(&self, event: inbox::Event) -> Entry {
        Entry::new(self.agent.name(), &self.input.session, event)
    }

    /// Agents hide the stderr of a hook that exits 0, so the inbox is where a person learns of
    /// this.
    fn record_error(&self, error: &Error) {
        let entry = Entry {
            notes: vec![mask(&error.to_string())],
            ..self.entry(inbox::Event::Error)
        };
        let last = Inbox::read(self.store)
            .ok()
            .and_then(|mut inbox| inbox.entries.pop());
        if last.is_none_or(|last| (&last.session, &last.notes) != (&entry.session, &entry.notes)) {
            // The store may be what failed.
            Inbox::add(self.store, entry).ok();
        }
    }
}
