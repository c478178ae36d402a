//! Keeps a conversation within its budget, in three zones: the opening message is frozen, the
//! latest rounds stay verbatim, and the agent summarises those between. Without a summary nothing
//! is removed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::Scope;
use std::time::Duration;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::client::{AgentClient, POLL};
use crate::wire::Message;
use crate::{adapter, prompts};

/// The size that a conversation is kept within.
pub(crate) const BUDGET_TOKENS: usize = 58_888;
const START_SUMMARY_AT: usize = BUDGET_TOKENS * 60 / 100;
const WAIT_FOR_SUMMARY_AT: usize = BUDGET_TOKENS * 80 / 100;
const VERBATIM_TOKENS: usize = BUDGET_TOKENS * 25 / 100;

/// One conversation's messages. Nothing in it is shared, so no file can receive another's summary.
pub(crate) struct History {
    opening: Masked,
    summary: Masked,
    /// The opening with the summary, then the rounds; each round starts with the agent's message.
    messages: Vec<Message>,
    pending: Option<Pending>,
}

/// A summary that is being written.
struct Pending {
    /// It stands for `messages[1..end]`. Messages are only appended meanwhile.
    end: usize,
    answer: mpsc::Receiver<Masked>,
    cancel: Arc<AtomicBool>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl History {
    pub(crate) fn new(opening: Masked) -> Self {
        Self {
            messages: vec![Message::User(opening.clone())],
            opening,
            summary: Masked::default(),
            pending: None,
        }
    }

    pub(crate) fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub(crate) fn push(&mut self, message: Message) {
        self.messages.push(message);
    }

    pub(crate) fn tokens(&self) -> usize {
        tokens(&self.messages)
    }

    /// Called between rounds.
    pub(crate) fn compress<'scope>(
        &mut self,
        client: AgentClient<'scope>,
        scope: &'scope Scope<'scope, '_>,
    ) {
        self.collect(client);
        if self.pending.is_none() && self.tokens() > START_SUMMARY_AT {
            self.pending = self.start(client, scope);
            if self.tokens() > WAIT_FOR_SUMMARY_AT {
                self.collect(client);
            }
        }
    }

    fn start<'scope>(
        &self,
        client: AgentClient<'scope>,
        scope: &'scope Scope<'scope, '_>,
    ) -> Option<Pending> {
        let end = self.verbatim_start().filter(|end| *end > 1)?;
        let prompt = masked!(
            "{}\n\n{}",
            self.summary,
            adapter::transcript(&self.messages[1..end])
        )
        .part(str::trim);
        let (sender, answer) = mpsc::channel();
        let pending = Pending {
            end,
            answer,
            cancel: Arc::default(),
        };
        let cancel = Arc::clone(&pending.cancel);
        scope.spawn(move || {
            let reply = AgentClient {
                cancel: &cancel,
                ..client
            }
            .ask(prompts::SUMMARY, prompt);
            // An agent that calls tools here has not understood, and its text is no summary.
            if let Some(reply) = reply.ok().filter(|reply| reply.calls.is_empty()) {
                sender.send(mask(reply.content.trim())).ok();
            }
        });
        Some(pending)
    }

    /// Where the verbatim zone starts. It always holds the last round, which the agent has yet to
    /// see.
    fn verbatim_start(&self) -> Option<usize> {
        let mut rounds = (1..self.messages.len())
            .rev()
            .filter(|at| matches!(self.messages[*at], Message::Assistant { .. }));
        let last = rounds.next()?;
        Some(
            rounds
                .take_while(|at| tokens(&self.messages[*at..]) <= VERBATIM_TOKENS)
                .last()
                .unwrap_or(last),
        )
    }

    /// Folds in a summary that is ready. Past the second threshold it waits for one.
    fn collect(&mut self, client: AgentClient<'_>) {
        let Some(pending) = self.pending.take() else {
            return;
        };
        let must_wait = self.tokens() > WAIT_FOR_SUMMARY_AT;
        let summary = loop {
            match pending
                .answer
                .recv_timeout(if must_wait { POLL } else { Duration::ZERO })
            {
                Ok(summary) => break summary,
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
                Err(mpsc::RecvTimeoutError::Timeout) if must_wait && !client.is_cancelled() => {}
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    self.pending = Some(pending);
                    return;
                }
            }
        };
        let replaced = tokens(&self.messages[1..pending.end]) + self.summary.len() / 4;
        if !summary.is_empty() && summary.len() / 4 < replaced {
            let opening = masked!(
                "{}\n<summary_of_earlier_turns>\n{}\n</summary_of_earlier_turns>",
                self.opening,
                summary
            );
            self.messages
                .splice(..pending.end, [Message::User(opening)]);
            self.summary = summary;
        }
    }
}

fn tokens(messages: &[Message]) -> usize {
    messages.iter().map(Message::tokens).sum()
}
