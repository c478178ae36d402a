//! The loop that reviews one diff: ask, run the tools called, and go on until the agent is done.

use std::collections::HashSet;
use std::thread;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::line::Line;
use crate::memory::Memory;
use crate::prompts;
use crate::revision::Revision;
use crate::tools::{self, Answer, Collector, Comment};
use crate::wire::{MAX_TOKENS, Message, NewCall, Reply};

/// In a row: turns with no call, or with nothing but repeats.
const USELESS_ROUNDS: usize = 3;
/// In a row: turns that gave no data. Hearing that a path does not exist is part of looking around.
const FRUITLESS_ROUNDS: usize = 10;
const CALLS_A_ROUND: usize = 256;
const RESULT_BYTES_A_ROUND: usize = 128 << 10;
/// Memory is never truncated, so an agent that gives no summaries is stopped here.
const MOST_TOKENS: usize = 20 * MAX_TOKENS;

#[derive(Debug, PartialEq)]
pub(crate) enum Ending {
    Done,
    /// The agent did some of the work and never said that it was done.
    Stopped(Masked),
    /// The agent answered, but did nothing that counts as reviewing.
    Idle,
    Failed(Masked),
    Interrupted,
}

pub(crate) fn hold(
    line: Line<'_>,
    revision: &Revision<'_>,
    opening: Masked,
    turns: usize,
) -> (Vec<Comment>, Ending) {
    let mut state = State {
        revision,
        collector: Collector::default(),
        calls: 0,
        mistakes: HashSet::new(),
        refused: false,
        reminded: false,
    };
    let ending = thread::scope(|scope| {
        let mut memory = Memory::new(opening);
        let (mut turns_left, mut useless, mut fruitless, mut has_worked) = (turns, 0, 0, false);
        loop {
            let reply = match line.turn(memory.messages()) {
                Ok(reply) => reply,
                Err(_) if line.is_cancelled() => return Ending::Interrupted,
                Err(reason) => return Ending::Failed(reason),
            };
            turns_left -= usize::from(!reply.calls.is_empty());
            match state.round(&reply, &mut memory) {
                Round::Over(ending) => return ending,
                Round::Useful => (useless, fruitless, has_worked) = (0, 0, true),
                Round::Mistaken => (useless, fruitless) = (0, fruitless + 1),
                Round::Useless => (useless, fruitless) = (useless + 1, fruitless + 1),
            }
            let reason = if useless == USELESS_ROUNDS || fruitless == FRUITLESS_ROUNDS {
                masked!("{} turns in a row did nothing", fruitless)
            } else if turns_left == 0 {
                masked!("it used all {} turns; --max-turns allows more", turns)
            } else if memory.tokens() > MOST_TOKENS {
                "the conversation outgrew its memory".into()
            } else {
                memory.compress(line, scope);
                continue;
            };
            return if has_worked {
                Ending::Stopped(reason)
            } else {
                Ending::Idle
            };
        }
    });
    let ending = match ending {
        Ending::Done | Ending::Stopped(_) if state.refused => {
            Ending::Stopped("a comment was refused, as malformed or one too many".into())
        }
        ending => ending,
    };
    (state.collector.comments, ending)
}

enum Round {
    Useful,
    /// Only errors, but one that the agent had not been told of before.
    Mistaken,
    Useless,
    Over(Ending),
}

struct State<'a> {
    revision: &'a Revision<'a>,
    collector: Collector,
    calls: usize,
    /// The error of each call that failed, with its arguments.
    mistakes: HashSet<(Masked, Masked)>,
    /// Whether a comment was refused, and no new one has come since.
    refused: bool,
    /// Whether `task_done` has been turned down for that.
    reminded: bool,
}

impl State<'_> {
    fn round(&mut self, reply: &Reply, memory: &mut Memory) -> Round {
        if reply.calls.len() > CALLS_A_ROUND {
            return Round::Over(Ending::Failed(masked!(
                "the agent made more than {} calls at once",
                CALLS_A_ROUND
            )));
        }
        // Comments are taken first: one that follows `task_done` in the same answer still counts.
        let known = self.collector.comments.len();
        let recorded: Vec<Option<Answer>> =
            reply.calls.iter().map(|call| self.record(call)).collect();
        let was_refused = recorded.iter().flatten().any(Result::is_err);
        let mut is_useful = self.collector.comments.len() > known;
        self.refused = was_refused || self.refused && !is_useful;
        if let Some(done) = reply.calls.iter().find(|call| call.name == tools::DONE) {
            let state = done
                .arguments
                .as_ref()
                .ok()
                .and_then(|arguments| arguments["state"].as_str());
            if state.is_some_and(|state| state.trim().eq_ignore_ascii_case("failed")) {
                return Round::Over(Ending::Failed(
                    "the agent said that it could not review it".into(),
                ));
            } else if !was_refused || std::mem::replace(&mut self.reminded, true) {
                return Round::Over(Ending::Done);
            }
        }

        let calls: Vec<_> = (self.calls + 1..)
            .zip(&reply.calls)
            .map(|(number, call)| call.remembered(number))
            .collect();
        self.calls += calls.len();
        memory.push(Message::Assistant {
            content: mask(&reply.content),
            calls: calls.clone(),
        });
        if calls.is_empty() {
            memory.push(Message::User(prompts::NUDGE.into()));
        }
        let (mut bytes, known_mistakes) = (0, self.mistakes.len());
        for ((call, remembered), recorded) in reply.calls.iter().zip(calls).zip(recorded) {
            let answer =
                recorded.unwrap_or_else(|| self.inspect(call, bytes).inspect(|_| is_useful = true));
            let content = answer.unwrap_or_else(|reason| {
                self.mistakes.insert((reason.clone(), remembered.arguments));
                masked!("Error: {}", reason)
            });
            bytes += content.len();
            memory.push(Message::Tool {
                call_id: remembered.id,
                content,
            });
        }
        match (is_useful, self.mistakes.len() > known_mistakes) {
            (true, _) => Round::Useful,
            (_, true) => Round::Mistaken,
            _ => Round::Useless,
        }
    }

    fn record(&mut self, call: &NewCall) -> Option<Answer> {
        (call.name == tools::COMMENT).then(|| self.collector.submit(arguments(call)?))
    }

    fn inspect(&self, call: &NewCall, bytes_so_far: usize) -> Answer {
        if call.name == tools::DONE {
            Err("a comment was refused; send it again, then call task_done".into())
        } else if bytes_so_far > RESULT_BYTES_A_ROUND {
            Err("this turn's results are full; ask again".into())
        } else {
            tools::inspect(&call.name, arguments(call)?, self.revision)
        }
    }
}

fn arguments(call: &NewCall) -> Result<&serde_json::Value, Masked> {
    call.arguments
        .as_ref()
        .map_err(|error| masked!("the arguments are not valid JSON: {}", mask(error)))
}
