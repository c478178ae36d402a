//! The flags that choose how tests are confined.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shipmoor_sandbox::{Options, Tier};

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Sandbox")]
pub(crate) struct SandboxArgs {
    /// Use exactly this kind of sandbox [default: the strongest that works here]
    #[arg(long, env = "SHIPMOOR_SANDBOX", value_name = "TIER", value_parser = tiers())]
    sandbox: Option<Tier>,
    /// Reuse no build output
    #[arg(long)]
    clean: bool,
}

fn tiers() -> impl TypedValueParser<Value = Tier> {
    PossibleValuesParser::new(["overlay", "bind", "landlock"]).try_map(|name| name.parse::<Tier>())
}

impl SandboxArgs {
    pub(crate) fn options(&self) -> Options {
        Options {
            tier: self.sandbox,
            clean: self.clean,
        }
    }
}
