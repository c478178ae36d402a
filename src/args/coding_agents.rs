//! The argument that names a coding agent, or all of them.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use shipmoor_harness::CodingAgent;

#[derive(Clone)]
pub(crate) struct CodingAgents(pub(crate) Vec<CodingAgent>);

impl CodingAgents {
    pub(crate) fn parser() -> impl TypedValueParser<Value = Self> {
        let names =
            CodingAgent::ALL.map(|agent| PossibleValue::new(agent.name()).alias(agent.hook_name()));
        PossibleValuesParser::new(names.into_iter().chain(["all".into()])).map(|name| {
            Self(
                CodingAgent::named(&name.to_lowercase())
                    .map_or(CodingAgent::ALL.to_vec(), |agent| vec![agent]),
            )
        })
    }
}
