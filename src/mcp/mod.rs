//! The MCP server, on standard input and output. It can read and propose, and nothing else.

pub mod remedy;
mod tools;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use renga_core::error::{Code, Error, Result};
use renga_core::reach::briefing::briefing;
use renga_core::stash::{Stash, known};
use renga_core::text::one_line;
use renga_core::{Agent, limits};

pub use self::tools::Server;

const INSTRUCTIONS: &str = "Shared skills and instruction files, which a person reviews. Search them before a task. When you learn \
    something that later runs should know, or a skill proves wrong, propose the change; never edit those files yourself.";

impl Server {
    /// Claude Code has it already, from the hook at the start of a conversation.
    fn briefing(&self) -> Option<String> {
        let stash = Stash::find(&self.env, self.stash.as_deref()).ok()?;
        known::remember(&stash);
        briefing(&stash).ok()?.filter(|_| self.generator != Some(Agent::Claude.to_string()))
    }

    pub fn serve(self) -> Result<()> {
        let failed = |cause: String| {
            Error::new(
                Code::IoFailed,
                format!("the MCP session failed: {cause}"),
                "This command is for an agent to run; see `renga connect`.",
            )
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Error::bug)?;
        runtime.block_on(async {
            let session = ServiceExt::serve(self, rmcp::transport::stdio())
                .await
                .map_err(|error| failed(error.to_string()))?;
            session.waiting().await.map(drop).map_err(|error| failed(error.to_string()))
        })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("renga", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                self.briefing().map_or_else(
                    || INSTRUCTIONS.to_owned(),
                    |briefing| format!("{INSTRUCTIONS}\n\n{briefing}"),
                ),
            )
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let client = || {
            context.client_info().map(|client| {
                one_line(&client.name).chars().take(limits::GENERATOR_CHARS).collect::<String>()
            })
        };
        let generator = self
            .generator
            .clone()
            .or_else(client)
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| "mcp".to_owned());
        let arguments = request.arguments.unwrap_or_default().into();
        // A refusal is a result, not a protocol error, so that the model reads it and can mend its call.
        match tools::call(self, &generator, &request.name, arguments) {
            Some(Ok(value)) => Ok(CallToolResult::structured(value).into()),
            Some(Err(error)) => {
                let mut answer = error.to_json();
                answer["hint"] = remedy::words(&error.remedy).into();
                Ok(CallToolResult::structured_error(answer).into())
            }
            None => Err(ErrorData::invalid_params(
                format!("there is no tool `{}`", one_line(&request.name)),
                None,
            )),
        }
    }
}
