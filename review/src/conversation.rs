//! The loop that reviews one diff: ask, run the tools called, and go on until the agent is done.

use std::collections::HashSet;
use std::thread;

use shipmoor_core::mask::{Masked, mask};
use shipmoor_core::masked;

use crate::cache::Lookup;
use crate::client::AgentClient;
use crate::history::{self, History};
use crate::prompts;
use crate::revision::Revision;
use crate::tools::{self, Answer, Collector, Comment};
use crate::wire::{Call, Message, NewCall, Reply};

/// In a row: turns with no call, or with nothing but repeated errors.
const TURNS_WITHOUT_PROGRESS: usize = 3;
/// In a row: turns that gave no data. Hearing that a path does not exist is part of looking around.
const TURNS_WITHOUT_DATA: usize = 10;
const CALLS_A_TURN: usize = 256;
const RESULT_BYTES_A_TURN: usize = 128 << 10;
/// The history is never truncated, so an agent that gives no summaries is stopped here.
const MOST_TOKENS: usize = 20 * history::BUDGET_TOKENS;

#[derive(Debug, PartialEq)]
pub(crate) enum Ending {
    Done,
    /// The agent did some of the work and never said that it was done.
    Stopped(Masked),
    Failed(Masked),
    Interrupted,
}

/// What a conversation came to. Its comments stand however it ended.
pub(crate) struct Outcome {
    pub(crate) comments: Vec<Comment>,
    pub(crate) lookups: Vec<Lookup>,
    pub(crate) ending: Ending,
}

pub(crate) fn run(
    client: AgentClient<'_>,
    revision: &Revision<'_>,
    opening: Masked,
    turns: usize,
) -> Outcome {
    let mut conversation = Conversation {
        revision,
        collector: Collector::default(),
        calls: 0,
        lookups: Vec::new(),
        errors: HashSet::new(),
        has_refused_comment: false,
        has_asked_to_resend: false,
    };
    let mut ending = conversation.take_turns(client, opening, turns);
    if conversation.has_refused_comment && matches!(ending, Ending::Done | Ending::Stopped(_)) {
        ending = Ending::Stopped("a comment was refused, as malformed or one too many".into());
    }
    Outcome {
        comments: conversation.collector.comments,
        lookups: conversation.lookups,
        ending,
    }
}

enum Turn {
    Useful,
    /// Only errors, but one that the agent had not been told of before.
    ToolError,
    NoProgress,
    Last(Ending),
}

/// How the turns have gone lately.
#[derive(Default)]
struct Progress {
    has_worked: bool,
    without_progress: usize,
    without_data: usize,
}

struct Conversation<'a> {
    revision: &'a Revision<'a>,
    collector: Collector,
    calls: usize,
    lookups: Vec<Lookup>,
    /// The error of each call that failed, with its arguments.
    errors: HashSet<(Masked, Masked)>,
    /// Whether a comment was refused, and no new one has come since.
    has_refused_comment: bool,
    /// Whether `task_done` has been turned down for that.
    has_asked_to_resend: bool,
}

impl Conversation<'_> {
    fn take_turns(&mut self, client: AgentClient<'_>, opening: Masked, turns: usize) -> Ending {
        thread::scope(|scope| {
            let mut history = History::new(opening);
            let mut progress = Progress::default();
            let mut turns_left = turns;
            loop {
                let reply = match client.turn(history.messages()) {
                    Ok(reply) => reply,
                    Err(_) if client.is_cancelled() => return Ending::Interrupted,
                    Err(reason) => return Ending::Failed(reason),
                };
                if !reply.calls.is_empty() {
                    turns_left -= 1;
                }
                match self.turn(&reply, &mut history) {
                    Turn::Last(ending) => return ending,
                    turn => progress.add(&turn),
                }
                let reason = if progress.is_stuck() {
                    masked!("{} turns in a row did nothing", progress.without_data)
                } else if turns_left == 0 {
                    masked!("it used all {} turns; --max-turns allows more", turns)
                } else if history.tokens() > MOST_TOKENS {
                    "the conversation grew too long".into()
                } else {
                    history.compress(client, scope);
                    continue;
                };
                return if progress.has_worked {
                    Ending::Stopped(reason)
                } else {
                    Ending::Failed(no_usable_call(&reply))
                };
            }
        })
    }

    fn turn(&mut self, reply: &Reply, history: &mut History) -> Turn {
        if reply.calls.len() > CALLS_A_TURN {
            let reason = masked!("the agent made more than {} calls at once", CALLS_A_TURN);
            return Turn::Last(Ending::Failed(reason));
        }
        let calls: Vec<_> = (self.calls + 1..)
            .zip(&reply.calls)
            .map(|(number, call)| call.remembered(number))
            .collect();
        self.calls += calls.len();

        // Every call is run, also one that follows `task_done` in the same answer.
        let known_comments = self.collector.comments.len();
        let known_lookups = self.lookups.len();
        let answers = self.run_calls(&reply.calls, &calls);
        let has_new_comment = self.collector.comments.len() > known_comments;
        let answers_to = |is_comment: bool| {
            let pairs = reply.calls.iter().zip(&answers);
            let pairs = pairs.filter(move |(call, _)| (call.name == tools::COMMENT) == is_comment);
            pairs.map(|(_, answer)| answer)
        };
        let was_refused = answers_to(true).any(Result::is_err);
        let has_data = answers_to(false).any(Result::is_ok);
        self.has_refused_comment = was_refused || (self.has_refused_comment && !has_new_comment);

        if let Some(done) = reply.calls.iter().find(|call| call.name == tools::DONE) {
            if says_failed(done) {
                return Turn::Last(Ending::Failed(
                    "the agent said that it could not review it".into(),
                ));
            }
            // The agent gets to see what it asked for before its review ends.
            let awaits_results = self.lookups.len() > known_lookups;
            if was_refused && !self.has_asked_to_resend {
                self.has_asked_to_resend = true;
            } else if !awaits_results {
                return Turn::Last(Ending::Done);
            }
        }

        let known_errors = self.errors.len();
        self.remember(reply, calls, answers, history);
        if has_new_comment || has_data {
            Turn::Useful
        } else if self.errors.len() > known_errors {
            Turn::ToolError
        } else {
            Turn::NoProgress
        }
    }

    fn run_calls(&mut self, calls: &[NewCall], remembered: &[Call]) -> Vec<Answer> {
        let mut answers = Vec::new();
        let mut bytes = 0;
        for (call, remembered) in calls.iter().zip(remembered) {
            let answer = match (call.name.as_str(), &call.arguments) {
                (tools::DONE, _) => {
                    Err("not done yet; act on this turn's other results, then call it again".into())
                }
                (_, Err(error)) => {
                    Err(masked!("the arguments are not valid JSON: {}", mask(error)))
                }
                (tools::COMMENT, Ok(arguments)) => self.collector.submit(arguments),
                _ if bytes > RESULT_BYTES_A_TURN => {
                    Err("this turn's results are full; ask again".into())
                }
                (name, Ok(arguments)) => {
                    let answer = tools::inspect(name, arguments, self.revision);
                    let lookup = Lookup::new(remembered, &answer);
                    if !self.lookups.contains(&lookup) {
                        self.lookups.push(lookup);
                    }
                    answer
                }
            };
            bytes += answer.as_ref().map_or(0, |content| content.len());
            answers.push(answer);
        }
        answers
    }

    fn remember(
        &mut self,
        reply: &Reply,
        calls: Vec<Call>,
        answers: Vec<Answer>,
        history: &mut History,
    ) {
        history.push(Message::Assistant {
            content: mask(&reply.content),
            calls: calls.clone(),
        });
        if calls.is_empty() {
            history.push(Message::User(prompts::NUDGE.into()));
        }
        for (call, answer) in calls.into_iter().zip(answers) {
            let content = answer.unwrap_or_else(|reason| {
                self.errors.insert((reason.clone(), call.arguments));
                masked!("Error: {}", reason)
            });
            history.push(Message::Tool {
                call_id: call.id,
                content,
            });
        }
    }
}

impl Progress {
    fn add(&mut self, turn: &Turn) {
        self.without_progress = match turn {
            Turn::NoProgress => self.without_progress + 1,
            _ => 0,
        };
        if matches!(turn, Turn::Useful) {
            self.has_worked = true;
            self.without_data = 0;
        } else {
            self.without_data += 1;
        }
    }

    fn is_stuck(&self) -> bool {
        self.without_progress == TURNS_WITHOUT_PROGRESS || self.without_data == TURNS_WITHOUT_DATA
    }
}

fn says_failed(done: &NewCall) -> bool {
    let arguments = done.arguments.as_ref().ok();
    let state = arguments.and_then(|arguments| arguments["state"].as_str());
    state.is_some_and(|state| state.trim().eq_ignore_ascii_case("failed"))
}

/// The prose may be the very review that the agent meant to give.
fn no_usable_call(last: &Reply) -> Masked {
    let mut reason = Masked::from("the agent made no usable tool call");
    let said = mask(&last.content).part(str::trim);
    if !said.is_empty() {
        reason.push(masked!("; it said {}", said.shortened(200).quoted()));
    }
    reason
}
