//! `pinfold mcp serve`: the installed extensions' tools, skills and templates, for any MCP client.

use std::process::ExitCode;
use std::sync::Arc;

use parking_lot::Mutex;
use pinfold_agent::{Progress, ToolResult, ToolSet, call_tool};
use pinfold_ai::{Content, ToolCall};
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::UiMode;
use pinfold_session::{AgentSession, SessionOptions};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, Prompt, PromptArgument, PromptMessage, Role,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::agent::{Unattended, until_signal};
use crate::{Outcome, report};

/// The one argument of every prompt: what a user would type after its command.
const ARGUMENTS: &str = "arguments";
const WAITING_UPDATES: usize = 16;

#[derive(Debug, clap::Subcommand)]
pub enum Mcp {
    /// Offer the installed extensions' tools, skills and templates over standard input and output
    Serve {
        /// Trust this project's packages
        #[arg(short, long)]
        approve: bool,
    },
}

impl Mcp {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        let Self::Serve { approve } = self;
        let mut options = SessionOptions::new(dirs);
        options.save = false;
        options.resources.approve = approve.then_some(true);
        let session = AgentSession::open(options, Arc::new(Unattended(UiMode::Print))).await?;
        session.diagnostics().iter().for_each(report::warning);
        let outcome = until_signal(async {
            session.start().await;
            session.extensions().check_protections()?;
            let server = Server {
                session: session.clone(),
                tools: Mutex::default(),
            };
            let serving = server
                .serve(rmcp::transport::stdio())
                .await
                .map_err(|error| {
                    Problem::new(
                        format!("no MCP session began: {error}"),
                        "name this command in an MCP client's settings",
                    )
                })?;
            serving.waiting().await.map_err(Problem::plain)?;
            Ok(ExitCode::SUCCESS)
        })
        .await;
        session.close().await;
        outcome
    }
}

struct Server {
    session: AgentSession,
    /// With the revision that they are of, since a resident may register more at any time.
    tools: Mutex<Option<(u64, ToolSet)>>,
}

impl Server {
    /// The extensions' alone: a client must not get the agent's own `bash` this way.
    fn tools(&self) -> ToolSet {
        let (extensions, mut kept) = (self.session.extensions(), self.tools.lock());
        let revision = extensions.revision();
        kept.take_if(|(kept, _)| *kept != revision);
        let allowed = || {
            let (settings, mut tools) = (&self.session.resources().settings, extensions.tools());
            tools.retain(|tool| settings.allows_tool(&tool.spec().name, false));
            ToolSet::new(tools)
        };
        kept.get_or_insert_with(|| (revision, allowed())).1.clone()
    }
}

fn to_mcp(result: ToolResult) -> CallToolResult {
    let block = |part| match part {
        Content::Text(text) => Some(ContentBlock::text(text.text)),
        Content::Image(image) => Some(ContentBlock::image(image.data, image.mime_type)),
        _ => None,
    };
    let content = result.content.into_iter().filter_map(block).collect();
    if result.is_error {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_prompts()
                .build(),
        )
        .with_server_info(Implementation::new("pinfold", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools().specs().into_iter().map(|spec| {
            let mut schema = spec.parameters.as_object().cloned().unwrap_or_default();
            schema.insert("type".into(), "object".into());
            Tool::new(spec.name.clone(), spec.description.clone(), schema)
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tools, hooks) = (self.tools(), self.session.extensions().hooks());
        if tools.get(&request.name).is_none() {
            return Err(ErrorData::invalid_params(
                format!("there is no tool called {}", request.name),
                None,
            ));
        }
        let call = ToolCall::new(
            context.id.to_string(),
            request.name,
            Value::Object(request.arguments.unwrap_or_default()),
        );
        let Some(token) = context.meta.get_progress_token() else {
            return Ok(to_mcp(
                call_tool(&tools, &*hooks, call, &context.ct, Progress::default()).await,
            )
            .into());
        };
        let (sender, mut updates) = mpsc::channel(WAITING_UPDATES);
        let calling = async {
            // Weak, so that the reports end with the call.
            let weak = sender.downgrade();
            let progress = Progress::new(move |partial| {
                drop(
                    weak.upgrade()
                        .map(|sender| sender.try_send(partial.to_text())),
                )
            });
            let result = call_tool(&tools, &*hooks, call, &context.ct, progress).await;
            drop(sender);
            result
        };
        let reporting = async {
            let mut count = 0.0;
            while let Some(message) = updates.recv().await {
                count += 1.0;
                let update =
                    ProgressNotificationParam::new(token.clone(), count).with_message(message);
                // A client that has gone cancels the call by itself.
                drop(context.peer.notify_progress(update).await);
            }
        };
        Ok(to_mcp(tokio::join!(calling, reporting).0).into())
    }

    async fn list_prompts(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let resources = self.session.resources();
        let prompt = |name: String, description: &str, hint: &str| {
            let argument = PromptArgument::new(ARGUMENTS)
                .with_description(hint)
                .with_required(false);
            Prompt::new(name, Some(description), Some(vec![argument]))
        };
        let skills = resources.skills.iter().map(|skill| {
            prompt(
                format!("skill:{}", skill.name),
                &skill.description,
                "What to use it for",
            )
        });
        let templates = resources.prompts.iter().map(|template| {
            prompt(
                template.name.clone(),
                &template.description,
                template.argument_hint.as_deref().unwrap_or("Its arguments"),
            )
        });
        Ok(ListPromptsResult::with_all_items(
            skills.chain(templates).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let arguments = request
            .arguments
            .as_ref()
            .and_then(|arguments| arguments.get(ARGUMENTS)?.as_str());
        let expanded = self.session.resources().expand(&format!(
            "/{} {}",
            request.name,
            arguments.unwrap_or_default()
        ));
        let text = expanded.map_err(|problem| ErrorData::invalid_params(problem.message, None))?;
        let text = text.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no prompt called {}", request.name), None)
        })?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).into())
    }
}
