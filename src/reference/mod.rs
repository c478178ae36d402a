//! The reference page and the JSON Schemas, made from the types that the program itself parses
//! with.

mod commands;
mod keys;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;
use shipmoor_claim::intent::AcceptanceFile;
use shipmoor_core::config::Config;
use shipmoor_core::finding;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// .shipmoor.yaml
    Config,
    /// An acceptance file
    Acceptance,
    /// The report of claim-check
    ClaimCheck,
    /// The report of scan and of review
    Scan,
}

impl Format {
    pub(crate) fn schema(self) -> Value {
        // Editors' YAML support knows draft 7 best.
        let input = SchemaSettings::draft07();
        let report = SchemaSettings::draft07().for_serialize();
        match self {
            Self::Config => schema::<Config>(input, ".shipmoor.yaml"),
            Self::Acceptance => schema::<AcceptanceFile>(input, "Shipmoor acceptance file"),
            Self::ClaimCheck => schema::<shipmoor_claim::Report>(report, "shipmoor.claim_check.v1"),
            Self::Scan => schema::<finding::Report>(report, "shipmoor.scan.v1"),
        }
    }
}

fn schema<T: JsonSchema>(settings: SchemaSettings, title: &str) -> Value {
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    schema["title"] = title.into();
    schema
}

pub(crate) fn page(cli: clap::Command) -> String {
    format!(
        "# Reference\n\n\
         `shipmoor generate reference` writes this page. \
         Flags beat the environment, which beats the config.\n\n\
         ## Commands\n{}\n## `.shipmoor.yaml`\n\n{}\n## The acceptance file\n\n{}",
        commands::sections(cli),
        keys::table(&Format::Config.schema()),
        keys::table(&Format::Acceptance.schema()),
    )
}

/// A doc comment as a table cell. It is Markdown already, but for what would end the cell or look
/// like HTML.
fn cell(text: &str) -> String {
    let line = text
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace('|', "\\|");
    let outside_code = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('<', "&lt;").replace('*', "\\*"),
        _ => part.to_owned(),
    };
    line.split('`')
        .enumerate()
        .map(outside_code)
        .collect::<Vec<_>>()
        .join("`")
}

/// "`a`, `b`".
fn choices<T: std::fmt::Display>(values: impl IntoIterator<Item = T>) -> String {
    values
        .into_iter()
        .map(|value| format!("`{value}`"))
        .collect::<Vec<_>>()
        .join(", ")
}
