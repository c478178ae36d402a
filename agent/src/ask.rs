//! One call to an agent: what it gives back, what it cost, and how it can fail.

use std::ops::AddAssign;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shipmoor_core::mask::Masked;

use crate::Prompt;

/// Set to end a call that is under way.
pub type Cancel = Arc<AtomicBool>;

/// Something that answers a prompt. Calls may be made from many threads at once.
pub trait Ask: Sync {
    /// Ends early with [`Failure::Cancelled`] once `cancel` is set.
    fn ask(&self, prompt: &Prompt, cancel: &Cancel) -> Result<Answer, Failure>;

    /// Passes the time before a retry, or less once `cancel` is set.
    fn wait(&self, duration: Duration, cancel: &Cancel) {
        let start = Instant::now();
        while start.elapsed() < duration && !cancel.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// What an agent said.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The agent's own words. Parse first, then mask what is kept.
    pub text: String,
    /// What the call cost, if the agent says.
    pub cost_usd: Option<f64>,
}

impl Answer {
    /// An answer that states no cost.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            cost_usd: None,
        }
    }
}

/// Why a call gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the agent `{0}` was not found")]
    Missing(Masked),
    /// It was asked for, but may not run. This holds the cause and its fix.
    #[error("{0}")]
    Unavailable(Masked),
    #[error("the agent is not logged in: {0}")]
    NotLoggedIn(Masked),
    #[error("the agent could not be started: {0}")]
    NotStarted(Masked),
    #[error("the agent timed out after {0} s; --agent-timeout allows more")]
    TimedOut(u64),
    #[error("the agent's answer passed the limit of 16 MiB")]
    OutputTooLarge,
    #[error("the agent's answer is not UTF-8")]
    NotText,
    /// It answered, but not in the form that was asked for.
    #[error("the agent's answer is not the JSON that was asked for: {0}")]
    Unreadable(Masked),
    /// Its provider is overloaded, or asks for fewer calls.
    #[error("the agent is rate limited: {0}")]
    RateLimited(Masked),
    /// It crashed, or reported an error of its provider.
    #[error("the agent {0}")]
    Failed(Masked),
    #[error("the call was cancelled")]
    Cancelled,
}

impl Failure {
    /// Whether every later call would fail in the same way.
    pub fn is_lasting(&self) -> bool {
        matches!(
            self,
            Self::Missing(_) | Self::Unavailable(_) | Self::NotLoggedIn(_) | Self::NotStarted(_)
        )
    }
}

/// What was spent on an agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// Calls made, failed ones and retries included.
    pub calls: u64,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// In US dollars, as the agent reported it. Null if it reported none.
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// Nothing, for a call that never started.
    pub fn of_call(prompt: &Prompt, answer: &Result<Answer, Failure>) -> Self {
        if let Err(Failure::Missing(_) | Failure::Unavailable(_) | Failure::NotStarted(_)) = answer
        {
            return Self::default();
        }
        let answer = answer.as_ref().ok();
        Self {
            calls: 1,
            bytes_sent: prompt.bytes() as u64,
            bytes_received: answer.map_or(0, |answer| answer.text.len() as u64),
            cost_usd: answer.and_then(|answer| answer.cost_usd),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.bytes_sent += other.bytes_sent;
        self.bytes_received += other.bytes_received;
        if let Some(cost) = other.cost_usd {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}
