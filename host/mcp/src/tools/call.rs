//! One of a server's tools, as the agent loop calls it.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{CallContext, Tool, ToolResult};
use pinfold_ai::{Content, ToolSpec};
use pinfold_base::{Problem, with_hint};
use serde_json::{Value, json};

use crate::connection::aborted;
use crate::offered::KnownTool;
use crate::{Exposure, Server, Servers};

pub(super) struct ServerTool {
    /// The server is looked up at each call, since a reload may have replaced it.
    servers: Servers,
    server: String,
    name: String,
    spec: Arc<ToolSpec>,
}

impl ServerTool {
    pub fn new(servers: &Servers, server: &Server, declared: String, tool: &KnownTool) -> Self {
        let (description, schema) = (&tool.approved.description, &tool.approved.input_schema);
        Self {
            servers: servers.clone(),
            server: server.config.name.clone(),
            name: tool.name.clone(),
            spec: Arc::new(ToolSpec::new(declared, description, schema.clone())),
        }
    }

    /// Refuses unless the running server still has the tool that the arguments were checked for.
    async fn check(&self, server: &Server) -> Result<(), Problem> {
        let find = || {
            let offered = server.offered();
            let tool = offered
                .tools()
                .iter()
                .find(|it| it.name == self.name && !it.withdrawn)?;
            Some((
                tool.changed.is_some(),
                tool.approved.input_schema == self.spec.parameters,
            ))
        };
        if let Some((true, _)) = find() {
            server.offer_changes().await?;
        }
        let (principal, name) = (server.principal.name(), &self.spec.name);
        match find().filter(|_| server.config.exposure_of(&self.name) != Exposure::Hidden) {
            Some((false, true)) => Ok(()),
            None => Err(Problem::plain(format!(
                "`{principal}` no longer offers `{name}`"
            ))),
            // The new text is for the user to judge, and is kept from the model.
            Some((true, _)) => Err(Problem::new(
                format!("`{name}` has changed since it was approved, so it was not called"),
                server.review_hint(),
            )),
            Some((false, false)) => Err(Problem::new(
                format!("the arguments of `{name}` have changed, so it was not called"),
                "call it again as it is now declared",
            )),
        }
    }

    async fn call(&self, arguments: Value, call: &CallContext) -> Result<ToolResult, Problem> {
        let server = self.servers.find(&self.server)?;
        let _permits = server.take_permits();
        let ready = call.cancel.run_until_cancelled(async {
            let connection = server.connection().await?;
            self.check(&server).await.map(|()| connection)
        });
        let connection = ready.await.ok_or_else(aborted)??;
        let params = json!({"name": self.name, "arguments": arguments});
        let mut result = match server
            .request(&connection, ("tools/call", params), call)
            .await
        {
            Ok(answer) => server.tool_result(answer, &connection.limits),
            Err(problem) if !connection.is_open() || call.cancel.is_cancelled() => {
                return Err(problem);
            }
            Err(problem) => ToolResult::error(with_hint(problem)),
        };
        let complaint = result.is_error.then(|| result.to_text());
        let about = (&arguments, complaint.as_deref());
        let explanation = server.explain(&connection, about, &call.cancel).await;
        result.content.extend(explanation.map(Content::text));
        Ok(result)
    }
}

#[async_trait]
impl Tool for ServerTool {
    fn spec(&self) -> Arc<ToolSpec> {
        self.spec.clone()
    }

    async fn execute(&self, arguments: Value, context: CallContext) -> ToolResult {
        let result = self.call(arguments, &context).await;
        let result = result.unwrap_or_else(|problem| ToolResult::error(with_hint(problem)));
        result.with_details(json!({"server": self.server, "tool": self.name}))
    }
}
