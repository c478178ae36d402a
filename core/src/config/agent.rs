//! The keys that choose and confine an agent.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

/// The agent that reviews and judges.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewConfig {
    /// A preset or a command, used when `--agent` is not given. A command, or a preset with flags,
    /// runs only after `shipmoor trust`. Files of the repository that it names are read from the
    /// base revision.
    pub agent: Option<String>,
}

/// What a confined agent may reach.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    /// Hosts that the agent may connect to, as `host`, `host:port` or `*.domain`. A preset has
    /// these beside its provider's. Unset, a command has the host's network.
    pub allow_hosts: Option<Vec<String>>,
    /// Environment variables that a preset gets beside its own. A name may end in `*`.
    pub env: Vec<String>,
    /// The model to use, when `--model` is not given.
    pub model: Option<String>,
}

/// The judge in `claim-check`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JudgeConfig {
    /// Also show the judge removed lines, the enclosing functions and what the tests found, let it
    /// rule on `proven` criteria, and run its counter-examples. As `--deep-judge`.
    pub deep: bool,
    /// Make the verdict INCONCLUSIVE if the judge does not answer. As `--require-judge`.
    pub required: bool,
    /// The most calls to the agent in one check, retries included. The default is 60.
    pub max_calls: Option<NonZeroUsize>,
    /// The most calls to the agent that run at once. The default is 9.
    pub concurrency: Option<NonZeroUsize>,
    /// The most bytes of the change that one prompt shows. The default is 120000.
    pub signal_bytes: Option<NonZeroUsize>,
}
