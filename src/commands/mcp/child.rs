//! One command, run by a second process of this binary.
//!
//! So a tool gives exactly the command's report, and cancelling is a kill: every sandbox ends
//! with the process that started it.

use std::process::Stdio;
use std::{env, io};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader, Lines};
use tokio::process::{ChildStderr, Command};
use tokio::task::JoinHandle;

use crate::ui::STEP_LABEL;

/// A running command, which is killed when this is dropped.
pub(super) struct Child {
    process: tokio::process::Child,
    stdout: JoinHandle<io::Result<String>>,
    stderr: Lines<BufReader<ChildStderr>>,
    messages: String,
}

/// What a command that ran to its end printed.
pub(super) struct Output {
    pub(super) report: Value,
    /// Its notes and warnings.
    pub(super) messages: String,
}

impl Child {
    pub(super) fn start(words: &[String]) -> Result<Self, String> {
        let spawn = |program| {
            Command::new(program)
                .arg("--no-color")
                .args(words)
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .kill_on_drop(true)
                .spawn()
        };
        let mut process = env::current_exe().and_then(spawn).map_err(cannot_start)?;
        let mut stdout = process.stdout.take().expect("stdout is piped");
        let stderr = process.stderr.take().expect("stderr is piped");
        Ok(Self {
            process,
            stdout: tokio::spawn(async move {
                let mut text = String::new();
                stdout.read_to_string(&mut text).await.map(|_| text)
            }),
            stderr: BufReader::new(stderr).lines(),
            messages: String::new(),
        })
    }

    /// Waits for the command to start another step. `None` once it has ended.
    pub(super) async fn next_step(&mut self) -> Option<String> {
        let prefix = format!("{STEP_LABEL}: ");
        while let Ok(Some(line)) = self.stderr.next_line().await {
            if let Some(step) = line.strip_prefix(&prefix) {
                return Some(step.to_owned());
            }
            self.messages.push_str(&line);
            self.messages.push('\n');
        }
        None
    }

    /// The report, whatever its verdict; or else why there is none.
    pub(super) async fn finish(mut self) -> Result<Output, String> {
        let status = self.process.wait().await.map_err(|it| it.to_string())?;
        let report = match self.stdout.await {
            Ok(Ok(text)) => serde_json::from_str(&text).ok(),
            _ => None,
        };
        let messages = self.messages;
        match report {
            Some(report) => Ok(Output { report, messages }),
            None if messages.is_empty() => Err(format!("Shipmoor gave no report ({status})")),
            None => Err(messages),
        }
    }
}

fn cannot_start(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::ArgumentListTooLong => {
            "an argument is longer than 128 KiB; give the task's requirements alone".to_owned()
        }
        io::ErrorKind::NotFound => {
            "Shipmoor was upgraded or removed since this server started; restart the server".into()
        }
        _ => format!("cannot start Shipmoor: {error}"),
    }
}
