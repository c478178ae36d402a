//! `shipmoor mcp`: the claim check and the scan as tools for a coding agent.

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::signal::unix::{SignalKind, signal};

use crate::exit::{Exit, Failure, Outcome};

mod child;
mod server;
mod tools;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Outcome {
    let cannot_start = |error| {
        Failure::internal(
            format!("cannot start the server: {error}"),
            "check the limit on open files with `ulimit -n`",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(cannot_start)?;
    let outcome = runtime.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt()).map_err(cannot_start)?;
        let mut terminate = signal(SignalKind::terminate()).map_err(cannot_start)?;
        tokio::select! {
            outcome = serve() => outcome,
            _ = interrupt.recv() => Ok(Exit::Success),
            _ = terminate.recv() => Ok(Exit::Success),
        }
    });
    // This drops every call that is under way, which ends its process. A plain drop would also
    // wait for a read of stdin that may never return.
    runtime.shutdown_background();
    outcome
}

async fn serve() -> Outcome {
    match server::Server.serve(rmcp::transport::stdio()).await {
        Ok(session) => {
            session.waiting().await.map_err(connection_failed)?;
            Ok(Exit::Success)
        }
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(Exit::Success),
        Err(error) => Err(connection_failed(error)),
    }
}

fn connection_failed(error: impl std::fmt::Display) -> Failure {
    Failure::usage(
        format!("the connection to the agent failed: {error}"),
        "an agent starts this command; \
         for Claude Code, run `claude mcp add shipmoor -- shipmoor mcp`",
    )
}
