//! The flags that choose how a result is written.

use std::path::PathBuf;

use shipmoor_core::config::{Config, Format};
use shipmoor_core::output;

use crate::exit::Failure;
use crate::render::Render;
use crate::ui;

#[derive(clap::Args, Debug, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// Print the result as JSON
    #[arg(long, conflicts_with = "sarif")]
    json: bool,
    /// Print the result as SARIF 2.1.0
    #[arg(long)]
    sarif: bool,
    /// Write the result to this file, not to stdout
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a summary in Markdown to this file
    #[arg(long, value_name = "FILE")]
    markdown_summary: Option<PathBuf>,
}

impl OutputArgs {
    /// The files that [`Self::emit`] will write.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.output
            .iter()
            .chain(&self.markdown_summary)
            .cloned()
            .collect()
    }

    pub(crate) fn format(&self, config: &Config) -> Format {
        match (self.json, self.sarif) {
            (true, _) => Format::Json,
            (_, true) => Format::Sarif,
            _ => config.output.default_format,
        }
    }

    pub(crate) fn emit(&self, config: &Config, result: &dyn Render) -> Result<(), Failure> {
        let text = match self.format(config) {
            Format::Human => result.terminal(),
            Format::Json => result.json(),
            Format::Sarif => result.sarif(),
        };
        self.write(&text)?;
        if let Some(path) = &self.markdown_summary {
            output::write(path, result.markdown().as_bytes())?;
        }
        Ok(())
    }

    /// Sends `text` to `--output`, or else to stdout.
    pub(crate) fn write(&self, text: &str) -> Result<(), Failure> {
        match &self.output {
            Some(path) => Ok(output::write(
                path,
                anstream::adapter::strip_str(text).to_string().as_bytes(),
            )?),
            None => ui::print(text),
        }
    }
}
