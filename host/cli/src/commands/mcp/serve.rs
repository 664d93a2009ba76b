//! `pinfold mcp serve`: the installed extensions' tools, skills and templates, for any MCP client.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_agent::{Progress, ToolResult, ToolSet, call_tool};
use pinfold_ai::{Content, ToolCall};
use pinfold_base::files::{Stamp, stamp};
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::UiMode;
use pinfold_session::{AgentSession, SessionOptions};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, Prompt, PromptArgument, PromptMessage, Role,
    ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use tokio::sync::mpsc;

use super::schema::spell_out_booleans;
use crate::agent::{Unattended, until_signal};
use crate::{Outcome, report};

/// The one argument of every prompt: what a user would type after its command.
const ARGUMENTS: &str = "arguments";
const WAITING_UPDATES: usize = 16;
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

pub async fn run(dirs: Dirs, approve: bool) -> Outcome {
    let mut options = SessionOptions::new(dirs);
    (options.save, options.mcp) = (false, false);
    options.resources.approve = approve.then_some(true);
    let session = AgentSession::open(options, Arc::new(Unattended(UiMode::Print))).await?;
    session.diagnostics().iter().for_each(report::warning);
    let outcome = until_signal(async {
        session.start().await;
        session.extensions().check_protections()?;
        let server = Server {
            session: session.clone(),
            tools: Arc::default(),
        };
        let installed = server.installed();
        let serving = (server.clone().serve(rmcp::transport::stdio()).await).map_err(|error| {
            Problem::new(
                format!("no MCP session began: {error}"),
                "name this command in an MCP client's settings",
            )
        })?;
        tokio::select! {
            ended = serving.waiting() => drop(ended.map_err(Problem::plain)?),
            () = server.follow_installs(installed) => {}
        }
        Ok(ExitCode::SUCCESS)
    })
    .await;
    session.close().await;
    outcome
}

#[derive(Clone)]
struct Server {
    session: AgentSession,
    /// With the revision that they are of, since a resident may register more at any time.
    tools: Arc<Mutex<Option<(u64, ToolSet)>>>,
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

    fn prompts(&self) -> Vec<Prompt> {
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
        skills.chain(templates).collect()
    }

    /// Changes when a package is installed, updated or removed.
    fn installed(&self) -> Vec<Option<Stamp>> {
        let dirs = self.session.dirs();
        let files =
            |folder: PathBuf| ["settings.json", "packages-lock.json"].map(|it| folder.join(it));
        let files = [dirs.project(), dirs.agent].into_iter().flat_map(files);
        files
            .map(|path| path.metadata().ok().as_ref().map(stamp))
            .collect()
    }

    async fn follow_installs(&self, mut known: Vec<Option<Stamp>>) {
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if std::mem::replace(&mut known, self.installed()) != known {
                match self.session.reload().await {
                    Ok(diagnostics) => diagnostics.iter().for_each(report::warning),
                    Err(error) => report::error(&error.into()),
                }
                self.tools.lock().take();
            }
        }
    }

    /// Tells of each change of the tools and of the prompts, until the client has gone.
    async fn announce<Told: Future<Output = bool>>(self, tell: impl Fn(List) -> Told) {
        let (mut tools, mut prompts) = (self.tools().specs(), self.prompts());
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if std::mem::replace(&mut tools, self.tools().specs()) != tools
                && !tell(List::Tools).await
                || std::mem::replace(&mut prompts, self.prompts()) != prompts
                    && !tell(List::Prompts).await
            {
                return;
            }
        }
    }
}

#[derive(Clone, Copy)]
enum List {
    Tools,
    Prompts,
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
                .enable_tool_list_changed()
                .enable_prompts()
                .enable_prompts_list_changed()
                .build(),
        )
        .with_server_info(Implementation::new("pinfold", env!("CARGO_PKG_VERSION")))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        tokio::spawn(self.clone().announce(move |list| {
            let peer = context.peer.clone();
            async move {
                match list {
                    List::Tools => peer.notify_tool_list_changed().await.is_ok(),
                    List::Prompts => peer.notify_prompt_list_changed().await.is_ok(),
                }
            }
        }));
    }

    /// `rmcp` narrows it to what we have said that we offer.
    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let sink = context.sink();
        // The sink refuses a list that the client has not asked about.
        let announcing = self.clone().announce(|list| async move {
            match list {
                List::Tools => drop(sink.notify_tool_list_changed().await),
                List::Prompts => drop(sink.notify_prompt_list_changed().await),
            }
            true
        });
        context
            .request_context()
            .ct
            .run_until_cancelled(announcing)
            .await;
        Ok(())
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools().specs().into_iter().map(|spec| {
            let mut schema = spec.parameters.clone();
            spell_out_booleans(&mut schema);
            let mut schema = schema.as_object().cloned().unwrap_or_default();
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
        Ok(ListPromptsResult::with_all_items(self.prompts()))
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
