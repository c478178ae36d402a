//! Answers the protocol's requests: the list of tools, and each call.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::child::Child;
use super::tools::Tool;

const INSTRUCTIONS: &str = "Before you say that a coding task is done, call claim_check with the \
    task in the user's own words. Work through its fix_packet, and call it again. Never skip, \
    loosen or delete a test to get a pass. If the verdict stays inconclusive, tell the user: only \
    a person can accept a requirement that has no test.";

pub(super) struct Server;

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("shipmoor", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = Tool::ALL.map(Tool::definition);
        Ok(ListToolsResult::with_all_items(tools.into()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = Tool::named(&request.name) else {
            let names = Tool::ALL.map(Tool::name).join(", ");
            let message = format!("there is no tool `{}`; the tools are {names}", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let result = match tool.command_line(request.arguments.unwrap_or_default()) {
            Ok(words) => tokio::select! {
                result = run(&words, &context) => result,
                () = context.ct.cancelled() => Err("the call was cancelled".to_owned()),
            },
            Err(message) => Err(message),
        };
        // As a result and not a protocol error, the message reaches the model, which can act on it.
        let failed = |message| CallToolResult::error(vec![ContentBlock::text(message)]);
        Ok(result.unwrap_or_else(failed).into())
    }
}

/// Runs one command to its end. Dropping the future ends the command.
async fn run(
    words: &[String],
    context: &RequestContext<RoleServer>,
) -> Result<CallToolResult, String> {
    let mut child = Child::start(words)?;
    let mut steps = 0.0;
    while let Some(step) = child.next_step().await {
        steps += 1.0;
        if let Some(token) = context.meta.get_progress_token() {
            let progress = ProgressNotificationParam::new(token, steps).with_message(step);
            // A client that has left cannot be told.
            context.peer.notify_progress(progress).await.ok();
        }
    }
    let output = child.finish().await?;
    let mut result = CallToolResult::structured(output.report);
    if !output.messages.is_empty() {
        result.content.push(ContentBlock::text(output.messages));
    }
    Ok(result)
}
