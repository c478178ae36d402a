//! The terminal: results on stdout; progress, warnings and errors on stderr.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use shipmoor_core::{change, escape};

use crate::exit::Failure;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

/// Starts each line of progress where stderr is no terminal.
pub(crate) const STEP_LABEL: &str = "shipmoor";

/// Prints a result. Styles are dropped where stdout is no terminal, and a reader that left is no
/// error.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::internal(
            format!("cannot write to stdout: {error}"),
            "check that the disk has room",
        )),
        _ => Ok(()),
    }
}

pub(crate) fn note(message: &str) {
    labelled(BOLD, "note", message);
}

pub(crate) fn warning(message: &str) {
    labelled(CAUTION, "warning", message);
}

pub(crate) fn error(message: &str, fix: Option<&str>) {
    labelled(BAD, "error", message);
    if let Some(fix) = fix {
        labelled(BOLD, "fix", fix);
    }
}

impl Failure {
    pub(crate) fn print(&self) {
        error(&self.message, self.fix.as_deref());
    }
}

fn labelled(style: Style, label: &str, message: &str) {
    // With stderr gone there is nobody left to tell.
    writeln!(
        anstream::stderr(),
        "{style}{label}:{style:#} {}",
        escape::terminal(message.trim_end())
    )
    .ok();
}

/// What a long run is doing: a spinner on a terminal, a line a step elsewhere.
pub(crate) struct Progress(Option<ProgressBar>);

impl Progress {
    pub(crate) fn start() -> Self {
        if !io::stderr().is_terminal() || change::in_ci() {
            return Self(None);
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
            .expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style);
        spinner.enable_steady_tick(Duration::from_millis(100));
        Self(Some(spinner))
    }

    pub(crate) fn step(&self, what: &str) {
        match &self.0 {
            Some(spinner) => spinner.set_message(escape::terminal_line(what)),
            None => labelled(DIM, STEP_LABEL, what),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(spinner) = &self.0 {
            spinner.finish_and_clear();
        }
    }
}
