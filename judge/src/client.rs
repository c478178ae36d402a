//! Calls to the agent: cached, retried, counted, capped, and stopped once they cannot succeed.

use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use shipmoor_agent::{Ask, Cancel, Failure, Prompt, Retries, Usage};
use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::{digest, masked, output};

use crate::prompts;

/// With this many time-outs in a row the agent is taken to be down.
const TIMEOUTS_IN_A_ROW: usize = 6;

/// Readable answers, by agent and prompt.
#[derive(Clone, Debug)]
pub struct AnswerCache {
    pub folder: PathBuf,
    /// The agent's identity.
    pub agent: String,
}

impl AnswerCache {
    /// Each sample of a prompt has its own entry, or one answer would vote three times.
    fn path(&self, prompt: &Prompt, sample: usize) -> PathBuf {
        let fields = [
            &*self.agent,
            &prompt.system,
            &prompt.input,
            &sample.to_string(),
        ];
        self.folder.join(digest::of_fields(fields))
    }
}

pub(crate) struct AgentClient<'a> {
    agent: &'a dyn Ask,
    cache: Option<&'a AnswerCache>,
    max_calls: usize,
    stats: Mutex<CallStats>,
}

#[derive(Default)]
pub(crate) struct CallStats {
    pub(crate) usage: Usage,
    /// Answers that needed no call.
    pub(crate) cached: usize,
    started: usize,
    timeouts: usize,
    /// Why no more calls are made.
    stopped: Option<Masked>,
}

impl<'a> AgentClient<'a> {
    pub(crate) fn new(
        agent: &'a dyn Ask,
        cache: Option<&'a AnswerCache>,
        max_calls: usize,
    ) -> Self {
        Self {
            agent,
            cache,
            max_calls,
            stats: Mutex::default(),
        }
    }

    /// What `read` makes of the agent's answer, or why there is none.
    pub(crate) fn ask<T>(
        &self,
        prompt: &Prompt,
        sample: usize,
        read: impl Fn(&str) -> Result<T, Masked>,
    ) -> Result<T, Masked> {
        let entry = self.cache.map(|cache| cache.path(prompt, sample));
        let cached = entry
            .as_ref()
            .and_then(|path| fs::read_to_string(path).ok());
        if let Some(value) = cached.and_then(|text| read(&text).ok()) {
            self.stats().cached += 1;
            return Ok(value);
        }
        let (value, text) = self.ask_with_retries(prompt, read)?;
        // No secret is kept on disk, and a masked answer might read differently.
        if let Some(path) = entry
            && mask(&text) == text.as_str()
        {
            // An entry that cannot be written only costs the next run a call.
            output::replace(&path, text.as_bytes()).ok();
        }
        Ok(value)
    }

    pub(crate) fn finish(self) -> CallStats {
        self.stats
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn ask_with_retries<T>(
        &self,
        original: &Prompt,
        read: impl Fn(&str) -> Result<T, Masked>,
    ) -> Result<(T, String), Masked> {
        let never = Cancel::default();
        let mut retries = Retries::default();
        let mut prompt = original.clone();
        loop {
            self.start_call()?;
            let answer = self.agent.ask(&prompt, &never);
            self.stats().usage += Usage::of_call(&prompt, &answer);
            let failure = match answer.map(|answer| (read(&answer.text), answer.text)) {
                Ok((Ok(value), text)) => {
                    self.stats().timeouts = 0;
                    return Ok((value, text));
                }
                Ok((Err(fault), _)) => {
                    prompt = prompts::corrected(original, &fault);
                    Failure::Unreadable(fault)
                }
                Err(failure) => failure,
            };
            let wait = retries.after(&failure);
            let cause = self.stats().note_failure(&failure, wait.is_none());
            self.agent.wait(wait.ok_or(cause)?, &never);
        }
    }

    fn start_call(&self) -> Result<(), Masked> {
        let mut stats = self.stats();
        if let Some(cause) = &stats.stopped {
            return Err(cause.clone());
        }
        if stats.started == self.max_calls {
            return Err(masked!(
                "the limit of {} calls was reached; `judge.max_calls` allows more",
                self.max_calls
            ));
        }
        stats.started += 1;
        Ok(())
    }

    fn stats(&self) -> MutexGuard<'_, CallStats> {
        self.stats.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CallStats {
    /// Gives the failure's cause. `is_final` if its call will not be tried again.
    fn note_failure(&mut self, failure: &Failure, is_final: bool) -> Masked {
        let cause = mask(&failure.to_string());
        self.timeouts = match failure {
            Failure::TimedOut(_) => self.timeouts + 1,
            _ => 0,
        };
        let outlasts_the_waits = is_final && matches!(failure, Failure::RateLimited(_));
        if failure.is_lasting() || outlasts_the_waits || self.timeouts >= TIMEOUTS_IN_A_ROW {
            self.stopped.get_or_insert_with(|| cause.clone());
        }
        cause
    }
}
