//! `pinfold call`: one tool, with no model.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use parking_lot::Mutex;
use pinfold_agent::{Progress, ToolResult};
use pinfold_ai::{Content, ToolCall};
use pinfold_base::{Dirs, Problem};
use pinfold_extensions::{HOST_NAME, Level, Ui, UiMode};
use pinfold_policy::Expanded;
use pinfold_session::{AgentSession, SessionOptions};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::agent::{Unattended, until_signal};
use crate::{Outcome, report};

#[derive(Debug, Args)]
pub struct Call {
    /// The tool's name
    tool: String,
    /// Its arguments, as a JSON object; `-` reads them from standard input
    #[arg(default_value = "{}", value_name = "JSON")]
    arguments: String,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
    /// Load a package for this call only
    #[arg(short, long = "extension", value_name = "SOURCE")]
    extensions: Vec<String>,
    /// Grant those packages the ordinary part of what they ask for
    #[arg(long, requires = "extensions")]
    yes: bool,
    /// Grant them this as well
    #[arg(long, value_name = "CAPABILITY", requires = "extensions")]
    allow: Vec<Expanded>,
    /// Grant the agent this capability, for this call (repeatable)
    #[arg(long = "grant", value_name = "CAPABILITY")]
    grants: Vec<String>,
    /// Trust this project's packages for this call
    #[arg(short, long)]
    approve: bool,
    /// The model for a tool that uses the session's
    #[arg(long, value_name = "PATTERN")]
    model: Option<String>,
}

/// Shows an author all that their guest says, and remembers the notices so as not to repeat them.
#[derive(Default)]
struct Author {
    notices: Mutex<Vec<String>>,
}

impl Ui for Author {
    fn mode(&self) -> UiMode {
        UiMode::Print
    }

    fn notify(&self, package: &str, message: &str, level: Level) {
        // The result says the same, and is printed.
        if package == HOST_NAME && message.starts_with("denied:") {
            return;
        }
        Unattended(self.mode()).notify(package, message, level);
        if level != Level::Info {
            self.notices.lock().push(message.to_owned());
        }
    }

    fn output(&self, package: &str, text: &str) {
        report::note(format_args!("[{package}] {}", text.trim_end()));
    }
}

impl Call {
    pub async fn run(self, dirs: Dirs) -> Outcome {
        let call = ToolCall::new("call", &self.tool, self.read_arguments()?);
        pinfold_packages::fetch_for_run(&dirs, &self.extensions, false).await?;
        let mut options = SessionOptions::new(dirs);
        options.save = false;
        options.resources.extensions = self.extensions;
        options.resources.approve = self.approve.then_some(true);
        options.accept_requests = self.yes;
        options.allow = self.allow.into_iter().flatten().collect();
        options.grants = pinfold_packages::typed_capabilities(&self.grants, &options.dirs)?;
        options.model.pattern = self.model;
        // Some built-in tools, and deferred ones, are not offered until they are named.
        if pinfold_tools::TOOL_NAMES.contains(&call.name.as_str())
            || pinfold_mcp::is_mcp_tool(&call.name)
        {
            options.tools.only = Some(vec![format!("+{}", call.name)]);
        }
        let author = Arc::new(Author::default());
        let session = AgentSession::open(options, author.clone()).await?;
        session.diagnostics().iter().for_each(report::warning);
        let outcome = until_signal(async {
            session.start().await;
            if pinfold_mcp::is_mcp_tool(&call.name) {
                session.prepare_mcp_servers().await;
            }
            let (hooks, cancel) = (session.extensions().hooks(), CancellationToken::new());
            // A built-in tool's progress is its output so far, which the result would repeat.
            let progress = match session.extensions().tool_package(&call.name) {
                Some(_) => Progress::new(|partial| report::note(partial.to_text())),
                None => Progress::default(),
            };
            let result =
                pinfold_agent::call_tool(&session.tools(), &*hooks, call, &cancel, progress).await;
            Ok(print(&result, self.json, &author))
        })
        .await;
        session.close().await;
        outcome
    }

    fn read_arguments(&self) -> Result<Value, Problem> {
        let text = match self.arguments.as_str() {
            "-" => io::read_to_string(io::stdin())
                .map_err(|error| Problem::plain(format!("cannot read the arguments: {error}")))?,
            text => text.to_owned(),
        };
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            Problem::new(
                format!("the arguments are not JSON: {error}"),
                r#"give one object in single quotes, as in '{"path": "README.md"}'"#,
            )
        })
    }
}

fn print(result: &ToolResult, as_json: bool, author: &Author) -> ExitCode {
    if as_json {
        report::json(result);
    } else if result.is_error {
        let notices = author.notices.lock();
        let text = notices.iter().fold(result.to_text(), |text, notice| {
            text.replace(&format!("\n{notice}"), "")
        });
        report::error(&Problem::plain(text));
    } else {
        for part in &result.content {
            match part {
                Content::Image(image) => report::note(format_args!(
                    "an image ({}), which --json prints",
                    image.mime_type
                )),
                part => report::data(part.as_text().unwrap_or_default()),
            }
        }
    }
    ExitCode::from(u8::from(result.is_error))
}
