//! One conversation's line to the agent: each call ends by the file's deadline, or on Ctrl-C.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use shipmoor_agent::{Agent, Ask, Cancel};
use shipmoor_core::mask::{Masked, mask};

use crate::wire::{Message, Reply, Request};
use crate::{adapter, prompts};

/// How soon a wait notices that it should end.
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// Whoever does the reading.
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
pub(crate) struct Line<'a> {
    pub(crate) reviewer: Reviewer<'a>,
    pub(crate) deadline: Instant,
    pub(crate) cancel: &'a Cancel,
}

impl Line<'_> {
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

    fn send(self, request: &Request<'_>) -> Result<Reply, Masked> {
        if self.reviewer.is_preset {
            let (system, prompt) = adapter::prompt(request);
            adapter::reply(request, self.call(&system, &prompt)?)
        } else {
            Reply::from_output(&self.call(&Masked::default(), &request.json(self.reviewer.model))?)
        }
    }

    fn call(self, system: &Masked, prompt: &Masked) -> Result<String, Masked> {
        let is_late = || Instant::now() >= self.deadline;
        let stop = Cancel::default();
        let answer = thread::scope(|scope| {
            let (_calling, ended) = mpsc::channel::<()>();
            let stop = &stop;
            scope.spawn(move || {
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    stop.store(is_late() || self.is_cancelled(), Ordering::Relaxed);
                }
            });
            if is_late() || self.is_cancelled() {
                return Err(shipmoor_agent::Failure::Cancelled);
            }
            self.reviewer.agent.ask_until(system, prompt, stop)
        });
        match answer {
            Ok(answer) => Ok(answer.text),
            Err(_) if is_late() => Err("the review timed out; --file-timeout allows more".into()),
            Err(failure) => Err(mask(&failure.to_string())),
        }
    }
}
