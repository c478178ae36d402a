//! One conversation's calls to the agent. Each is retried, and ends by the file's deadline or on
//! Ctrl-C.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use shipmoor_agent::{Agent, Ask, Cancel, Failure, Prompt, Retries};
use shipmoor_core::mask::{Masked, mask};

use crate::wire::{Message, Reply, Request};
use crate::{adapter, prompts};

/// How soon a wait notices that it should end.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// The agent that reviews, and how to speak to it.
#[derive(Clone, Copy)]
pub struct Reviewer<'a> {
    pub(crate) agent: &'a dyn Ask,
    /// A preset takes a prompt and answers in text. Any other command speaks the wire.
    pub(crate) is_preset: bool,
    pub(crate) identity: &'a str,
    pub(crate) model: Option<&'a Masked>,
}

impl<'a> From<&'a Agent> for Reviewer<'a> {
    fn from(agent: &'a Agent) -> Self {
        Self {
            agent,
            is_preset: agent.is_preset(),
            identity: agent.identity(),
            model: agent.model(),
        }
    }
}

/// Errors say what went wrong, in words for the report.
#[derive(Clone, Copy)]
pub(crate) struct AgentClient<'a> {
    pub(crate) reviewer: Reviewer<'a>,
    pub(crate) deadline: Instant,
    pub(crate) cancel: &'a Cancel,
    /// The sum of what the responses say that they used.
    pub(crate) tokens: &'a AtomicU64,
}

impl AgentClient<'_> {
    pub(crate) fn is_cancelled(self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    /// A turn of the review, with the tools on offer.
    pub(crate) fn turn(self, messages: &[Message]) -> Result<Reply, Masked> {
        self.send(&Request {
            system: prompts::REVIEW,
            messages,
            offers_tools: true,
        })
    }

    /// One question, with no tools.
    pub(crate) fn ask(self, system: &'static str, prompt: Masked) -> Result<Reply, Masked> {
        self.send(&Request {
            system,
            messages: &[Message::User(prompt)],
            offers_tools: false,
        })
    }

    fn is_late(self) -> bool {
        Instant::now() >= self.deadline
    }

    fn send(self, request: &Request<'_>) -> Result<Reply, Masked> {
        let stop = Cancel::new((self.is_late() || self.is_cancelled()).into());
        let reply = thread::scope(|scope| {
            let (_sending, ended) = mpsc::channel::<()>();
            let stop = &stop;
            scope.spawn(move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    stop.store(self.is_late() || self.is_cancelled(), Ordering::Relaxed);
                }
            });
            self.send_with_retries(request, stop)
        });
        match reply {
            Ok(reply) => {
                self.tokens.fetch_add(reply.tokens, Ordering::Relaxed);
                Ok(reply)
            }
            Err(_) if self.is_late() => {
                Err("the review timed out; --file-timeout allows more".into())
            }
            Err(failure) => Err(mask(&failure.to_string())),
        }
    }

    fn send_with_retries(self, request: &Request<'_>, stop: &Cancel) -> Result<Reply, Failure> {
        let Reviewer {
            agent,
            is_preset,
            model,
            ..
        } = self.reviewer;
        let prompt = if is_preset {
            adapter::prompt(request)
        } else {
            Prompt::new("", request.json(model))
        };
        let read = |text: String| match text.trim() {
            "" => Err("it printed nothing".into()),
            _ if is_preset => Ok(adapter::reply(request, text)),
            _ => Reply::from_output(&text),
        };
        let mut retries = Retries::default();
        while !stop.load(Ordering::Relaxed) {
            let answer = agent.ask(&prompt, stop);
            let failure =
                match answer.and_then(|answer| read(answer.text).map_err(Failure::Unreadable)) {
                    Ok(reply) => return Ok(reply),
                    Err(failure) => failure,
                };
            agent.wait(retries.after(&failure).ok_or(failure)?, stop);
        }
        Err(Failure::Cancelled)
    }
}
