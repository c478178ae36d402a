//! The keys that allow tests more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::mask::mask;
use crate::trust::Permission;

/// What tests may reach beyond the revision under test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxConfig {
    /// Environment variables to pass in. A name may end in `*`.
    pub env: Vec<String>,
    /// Ignored paths to keep visible, from the root. An absolute path, or one under `~/`, is made
    /// visible, read-only.
    pub keep: Vec<String>,
    /// Ports on the host's loopback that tests may connect to.
    pub forward: Vec<u16>,
    /// The network that tests get.
    pub network: SandboxNetwork,
}

/// The network that tests get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SandboxNetwork {
    /// A loopback of their own, and the ports in `forward`.
    #[default]
    #[serde(alias = "off", alias = "private")]
    None,
    /// Everything that the host can reach.
    Host,
}

impl SandboxConfig {
    /// What to allow where this section has not been through review. `None` if it widens nothing.
    pub fn permission(&self) -> Option<Permission> {
        let settings = serde_json::json!(self).to_string();
        (*self != Self::default()).then(|| Permission {
            key: "sandbox".to_owned(),
            summary: mask(&settings),
            digest: digest::labelled(settings),
        })
    }
}
