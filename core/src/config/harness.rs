//! The keys of the agent hooks.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The hooks that feed results back to a coding agent.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HarnessConfig {
    /// The team's default (`feedback`). `shipmoor harness mode` overrides it for one person's
    /// clone.
    pub mode: HarnessMode,
    /// How many times an agent is sent back for one prompt before it may stop. The default is 3.
    pub max_feedback_cycles: u32,
    /// In `block` mode, also send the agent back while a criterion has no test that proves it.
    pub require_proof: bool,
    pub watch: WatchConfig,
}

impl Default for HarnessConfig {
    fn default() -> Self {
        Self {
            mode: HarnessMode::default(),
            max_feedback_cycles: 3,
            require_proof: false,
            watch: WatchConfig::default(),
        }
    }
}

/// What the hooks do with a fault that they find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HarnessMode {
    /// Record in the inbox, and tell the agent nothing.
    Observe,
    /// Tell the agent of each new finding, once.
    #[default]
    Feedback,
    /// Send the agent back until it fixes what would block.
    Block,
}

impl fmt::Display for HarnessMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for HarnessMode {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(word))
    }
}

/// `shipmoor harness watch`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WatchConfig {
    /// How long files must be left alone before they are scanned, in milliseconds. The default is
    /// 750.
    pub debounce_ms: u64,
}

impl Default for WatchConfig {
    fn default() -> Self {
        Self { debounce_ms: 750 }
    }
}
