//! Calls to the agent: bounded in number at once, retried once, counted, and stopped when they cannot succeed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use shipmoor_agent::{Ask, Cancel, Failure, Prompt, Usage};
use shipmoor_core::mask::{Masked, mask};

const ATTEMPTS: usize = 2;

/// With this many time-outs in a row the agent is taken to be down, so waiting does not grow with the criteria.
const TIMEOUTS_IN_A_ROW: usize = 12;

pub(crate) struct Calls<'a> {
    agent: &'a dyn Ask,
    concurrency: usize,
    tab: Mutex<Tab>,
}

#[derive(Default)]
struct Tab {
    usage: Usage,
    timeouts: usize,
    gave_up: Option<Failure>,
    causes: Vec<Masked>,
}

impl<'a> Calls<'a> {
    pub(crate) fn new(agent: &'a dyn Ask, concurrency: usize) -> Self {
        Self {
            agent,
            concurrency,
            tab: Mutex::default(),
        }
    }

    /// What `read` makes of the agent's answer, or why there is none.
    pub(crate) fn ask<T>(
        &self,
        system: &'static str,
        prompt: &Masked,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<T, Masked> {
        let mut failure = None;
        for _ in 0..ATTEMPTS {
            if let Some(lasting) = self.tab().gave_up.clone() {
                failure = Some(lasting);
                break;
            }
            let prompt = Prompt::new(system, prompt.clone());
            let answer = self.agent.ask(&prompt, &Cancel::default());
            self.tab()
                .note(Usage::of_call(&prompt, &answer), answer.as_ref().err());
            match answer.map(|answer| read(&answer.text)) {
                Ok(Some(value)) => return Ok(value),
                unread => failure = unread.err(),
            }
        }
        // The answer is not quoted: no single sample's output is ever reported.
        let unreadable = || "the agent's answer is not the JSON that was asked for".into();
        let cause = failure
            .as_ref()
            .map_or_else(unreadable, |failure| mask(&failure.to_string()));
        let mut tab = self.tab();
        // Whoever chose the agent has already said that it is missing.
        if !tab.causes.contains(&cause)
            && !matches!(failure, Some(Failure::Missing(_) | Failure::Unavailable(_)))
        {
            tab.causes.push(cause.clone());
        }
        Err(cause)
    }

    /// `work` on each item, several at once. The results keep the items' order.
    pub(crate) fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
    ) -> Vec<T> {
        let next = AtomicUsize::new(0);
        let worker = || {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claimed
                .map_while(|at| Some((at, work(items.get(at)?))))
                .collect::<Vec<_>>()
        };
        let mut results: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..self.concurrency.min(items.len()))
                .map(|_| scope.spawn(worker))
                .collect();
            workers
                .into_iter()
                .flat_map(|worker| {
                    worker
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        results.sort_by_key(|(at, _)| *at);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// What was spent, and each distinct cause of a failed call.
    pub(crate) fn finish(self) -> (Usage, Vec<Masked>) {
        let Tab {
            usage, mut causes, ..
        } = self
            .tab
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        causes.sort();
        (usage, causes)
    }

    fn tab(&self) -> MutexGuard<'_, Tab> {
        self.tab.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Tab {
    fn note(&mut self, usage: Usage, failure: Option<&Failure>) {
        if !matches!(
            failure,
            Some(Failure::Missing(_) | Failure::Unavailable(_) | Failure::NotStarted(_))
        ) {
            self.usage += usage;
        }
        self.timeouts = if matches!(failure, Some(Failure::TimedOut(_))) {
            self.timeouts + 1
        } else {
            0
        };
        if let Some(failure) =
            failure.filter(|failure| failure.is_lasting() || self.timeouts >= TIMEOUTS_IN_A_ROW)
        {
            self.gave_up.get_or_insert_with(|| failure.clone());
        }
    }
}
