//! The three tools through which the model lists and reads every server's resources.

use std::sync::Arc;

use async_trait::async_trait;
use pinfold_agent::{CallContext, Tool, ToolResult};
use pinfold_ai::{Content, ToolSpec};
use pinfold_base::{Problem, with_hint};
use pinfold_policy::LimitSettings;
use serde_json::{Value, json};

use super::Candidate;
use super::content::is_app;
use crate::{Exposure, Server, Servers};

pub(super) const NAMES: [&str; 3] = [
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
];
const MOST_PAGES: usize = 64;

#[derive(Clone, Copy)]
enum Kind {
    Resources,
    Templates,
    Read,
}

pub(super) struct ResourceTool {
    servers: Servers,
    kind: Kind,
}

fn holders(servers: &Servers) -> Vec<Arc<Server>> {
    let mut holders = servers.enabled();
    holders.retain(|it| it.offered().has_resources && it.config.exposure() != Exposure::Hidden);
    holders
}

impl ResourceTool {
    /// They have the widest exposure of any server with resources.
    pub fn all(servers: &Servers) -> Vec<Candidate> {
        let exposures: Vec<_> = holders(servers)
            .iter()
            .map(|it| it.config.exposure())
            .collect();
        let widest = [Exposure::Direct, Exposure::Deferred]
            .into_iter()
            .find(|it| exposures.contains(it));
        let candidate = |kind| {
            let servers = servers.clone();
            Some(Candidate {
                exposure: widest?,
                tool: Arc::new(Self { servers, kind }),
                context: String::new(),
            })
        };
        [Kind::Resources, Kind::Templates, Kind::Read]
            .into_iter()
            .filter_map(candidate)
            .collect()
    }

    fn holder(&self, name: &str) -> Result<Arc<Server>, Problem> {
        let all = holders(&self.servers);
        let names = Vec::from_iter(all.iter().map(|it| it.config.name.as_str())).join(", ");
        all.into_iter()
            .find(|it| it.config.name == name)
            .ok_or_else(|| {
                Problem::new(
                    format!("no server with resources is called `{name}`"),
                    format!("they are {names}"),
                )
            })
    }

    async fn read(&self, arguments: &Value, call: &CallContext) -> Result<ToolResult, Problem> {
        let server = self.holder(arguments["server"].as_str().unwrap_or_default())?;
        let _permits = server.take_permits();
        let connection = server.connection().await?;
        let request = ("resources/read", json!({"uri": arguments["uri"]}));
        let mut result = match server.request(&connection, request, call).await {
            Ok(answer) => {
                server.tool_result(json!({"content": answer["contents"]}), &connection.limits)
            }
            Err(problem) => ToolResult::error(with_hint(problem)),
        };
        let complaint = result.is_error.then(|| result.to_text());
        let about = (&arguments["uri"], complaint.as_deref());
        let explanation = server.explain(&connection, about, &call.cancel).await;
        result.content.extend(explanation.map(Content::text));
        Ok(result)
    }

    /// Adds up to `pages` pages to `items`, and gives the cursor of the next.
    async fn pages(
        server: &Server,
        (method, key): (&str, &str),
        (mut cursor, pages): (Value, usize),
        items: &mut Vec<Value>,
        call: &CallContext,
    ) -> Result<Value, Problem> {
        let (connection, mut size) = (server.connection().await?, 0);
        for _ in 0..pages {
            let params = if cursor.is_null() {
                json!({})
            } else {
                json!({"cursor": cursor})
            };
            let mut page = server.request(&connection, (method, params), call).await?;
            size += page.to_string().len() as u64;
            connection
                .limits
                .check(pinfold_policy::Limit::Value, size)?;
            for item in page[key]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| !is_app(it))
            {
                let mut fields = item.as_object().cloned().unwrap_or_default();
                fields.retain(|name, _| !["icons", "_meta"].contains(&name.as_str()));
                fields.insert("server".into(), server.config.name.clone().into());
                items.push(fields.into());
            }
            cursor = page
                .get_mut("nextCursor")
                .map(Value::take)
                .unwrap_or_default();
            if cursor.is_null() {
                break;
            }
        }
        Ok(cursor)
    }

    async fn list(
        &self,
        list: (&str, &str),
        arguments: &Value,
        call: &CallContext,
    ) -> Result<ToolResult, Problem> {
        let (mut items, mut answer, mut notes) = (Vec::new(), json!({}), Vec::new());
        let servers = match arguments["server"].as_str() {
            Some(name) => {
                let (server, page) = (self.holder(name)?, (arguments["cursor"].clone(), 1));
                let next = Self::pages(&server, list, page, &mut items, call).await?;
                answer["server"] = name.into();
                if !next.is_null() {
                    answer["nextCursor"] = next;
                }
                vec![server]
            }
            None => {
                let servers = holders(&self.servers);
                for server in &servers {
                    let all = (Value::Null, MOST_PAGES);
                    notes.extend(
                        match Self::pages(server, list, all, &mut items, call).await {
                            Ok(Value::Null) => None,
                            Ok(next) => Some(format!(
                                "{} has more, from the cursor {next}",
                                server.config.name
                            )),
                            Err(problem) => Some(with_hint(problem)),
                        },
                    );
                }
                servers
            }
        };
        answer[list.1] = items.into();
        let texts = [format!("{answer:#}")].into_iter().chain(notes);
        let mut content: Vec<_> = texts.map(Content::text).collect();
        if let Some(server) = servers.first() {
            let limits = LimitSettings::load(server.dirs())?.for_package(server.principal.name());
            content = server.limited(content, &limits);
        }
        Ok(ToolResult {
            content,
            ..ToolResult::default()
        })
    }
}

#[async_trait]
impl Tool for ResourceTool {
    fn spec(&self) -> Arc<ToolSpec> {
        let text = |meaning: &str| json!({"type": "string", "description": meaning});
        let page = json!({"type": "object", "properties": {
            "server": text("One server's name, for a page of its list. Without it, all are listed whole"),
            "cursor": text("The `nextCursor` of the page before"),
        }});
        let (description, parameters) = match self.kind {
            Kind::Resources => (
                "List the resources of MCP servers, such as files and records.",
                page,
            ),
            Kind::Templates => (
                "List the URI templates of resources that MCP servers do not list one by one.",
                page,
            ),
            Kind::Read => (
                "Read a resource of an MCP server.",
                json!({"type": "object", "required": ["server", "uri"], "properties": {
                    "server": text("The server's name"),
                    "uri": text("The resource's URI"),
                }}),
            ),
        };
        Arc::new(ToolSpec::new(
            NAMES[self.kind as usize],
            description,
            parameters,
        ))
    }

    async fn execute(&self, arguments: Value, call: CallContext) -> ToolResult {
        let result = match self.kind {
            Kind::Resources => {
                self.list(("resources/list", "resources"), &arguments, &call)
                    .await
            }
            Kind::Templates => {
                let list = ("resources/templates/list", "resourceTemplates");
                self.list(list, &arguments, &call).await
            }
            Kind::Read => self.read(&arguments, &call).await,
        };
        result.unwrap_or_else(|problem| ToolResult::error(with_hint(problem)))
    }
}
