//! Reading a server's lists, and holding back the tools that are not as they were approved.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use pinfold_agent::check_schema;
use pinfold_base::text::one_line;
use pinfold_base::{FileError, Problem, json};
use pinfold_extensions::{HOST_NAME, Level, Permission, PermissionRequest};
use pinfold_policy::{Limit, Limits};
use serde_json::{Value, json};

use super::Server;
use crate::connection::{Connection, Fault};
use crate::offered::{self, Described, KnownTool, Listing, Offered, Prompt};
use crate::tools::content::{clipped, shown};

const LONGEST_NAME: usize = 256;
const LONGEST_SUMMARY: usize = 200;
const MOST_PROMPTS: usize = 256;
const MOST_WARNINGS: usize = 5;

/// The tools that differ from what was approved.
pub struct Changes {
    tools: Vec<KnownTool>,
    /// Safe to show.
    pub text: String,
}

fn depth(value: &Value) -> u64 {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => return 0,
    };
    1 + deepest.unwrap_or_default()
}

fn drop_patterns(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(drop_patterns),
        Value::Object(fields) => {
            fields.retain(|key, value| key != "pattern" || !value.is_string());
            fields.values_mut().for_each(drop_patterns);
        }
        _ => {}
    }
}

fn described(tool: &Value, known: &[KnownTool], limits: &Limits) -> Result<Described, String> {
    let mut described = Described {
        description: (tool["description"].as_str().or(tool["title"].as_str()))
            .unwrap_or_default()
            .into(),
        input_schema: tool
            .get("inputSchema")
            .cloned()
            .unwrap_or(json!({"type": "object"})),
    };
    if known.iter().any(|one| one.approved == described) {
        return Ok(described);
    }
    let schema = &mut described.input_schema;
    let size = (schema.to_string().len() + described.description.len()) as u64;
    (limits.check(Limit::SchemaSize, size))
        .and(limits.check(Limit::SchemaDepth, depth(schema)))
        .map_err(|limit| limit.to_string())?;
    // Our patterns run in linear time, and so cannot look around. The server checks those itself.
    if check_schema(schema).is_err() {
        drop_patterns(schema);
        check_schema(schema).map_err(|error| error.to_string())?;
    }
    Ok(described)
}

impl Server {
    pub(crate) fn offered(&self) -> Arc<Offered> {
        self.offered.lock().clone()
    }

    fn set_offered(&self, offered: Offered) {
        *self.offered.lock() = Arc::new(offered);
        self.host.revision.fetch_add(1, Ordering::Relaxed);
    }

    /// Takes up what it offered when it last ran.
    pub(crate) fn recall(&self) -> Result<(), FileError> {
        let offered = Offered::read(&offered::path(self.dirs(), &self.principal))?;
        self.set_offered(offered);
        Ok(())
    }

    /// Reads the lists again, if the server has said that they have changed.
    pub(super) async fn refresh(&self, connection: &Connection) -> Result<(), Fault> {
        let _turn = self.listing.lock().await;
        if !connection.heard.is_stale.swap(false, Ordering::SeqCst) {
            return Ok(());
        }
        // A damaged record fails the server, or its changed tools would pass for new.
        let path = offered::path(self.dirs(), &self.principal);
        let before = Offered::read(&path).map_err(Problem::from)?;
        let listing = self.listing(connection, &before).await?;
        let after = before.updated(listing, connection.limits.get(Limit::Tools) as usize * 4);
        if !after.is_same(&before) {
            json::write(&path, &after).unwrap_or_else(|error| self.warn(error));
        }
        let is_new = |tool: &&KnownTool| before.tools().iter().all(|it| it.name != tool.name);
        let added = after
            .tools()
            .iter()
            .filter(is_new)
            .map(|it| one_line(&it.name));
        let added: Vec<_> = added.collect();
        if before.is_listed() && !added.is_empty() {
            let notice = format!(
                "`{}` has new tools: {}",
                self.principal.name(),
                added.join(", ")
            );
            self.host.options.ui.notify(HOST_NAME, &notice, Level::Info);
        }
        if !after.is_same(&self.offered()) {
            let is_news =
                |tool: &KnownTool| tool.changed.is_some() && !before.tools().contains(tool);
            let has_news = after.tools().iter().any(is_news);
            self.set_offered(after);
            (self.held_back().filter(|_| has_news).into_iter()).for_each(|it| self.warn(it));
        }
        Ok(())
    }

    async fn listing(&self, connection: &Connection, before: &Offered) -> Result<Listing, Fault> {
        let info = connection.info().ok_or(Fault::Closed)?;
        let (offers, limits) = (&info.capabilities, &connection.limits);
        // Some servers have tools and do not say so, and some say so of prompts and have none.
        let listed = match connection.list("tools/list", "tools").await {
            Err(Fault::Answered(_)) if offers.tools.is_none() => Vec::new(),
            listed => listed?,
        };
        (limits.check(Limit::Tools, listed.len() as u64)).map_err(Problem::from)?;
        let prompts = match offers.prompts {
            Some(_) => connection.list("prompts/list", "prompts").await,
            None => Ok(Vec::new()),
        };
        let prompts = match prompts {
            Err(Fault::Answered(_)) => Vec::new(),
            prompts => prompts?,
        };
        let (mut tools, mut names, mut faults) = (Vec::new(), HashSet::new(), Vec::new());
        for tool in &listed {
            let name = tool["name"].as_str().unwrap_or_default();
            let checked = match (1..=LONGEST_NAME).contains(&name.len()) && names.insert(name) {
                true => described(tool, before.tools(), limits),
                false => Err("its name is missing, too long or taken".into()),
            };
            match checked {
                Ok(described) => tools.push((name.into(), described)),
                Err(cause) => faults.push(shown(&format!("`{name}` is left out: {cause}"))),
            }
        }
        for fault in faults.iter().take(MOST_WARNINGS) {
            self.warn(Problem::plain(format!(
                "a tool of `{}`: {fault}",
                self.principal.name()
            )));
        }
        let prompts = prompts
            .into_iter()
            .filter_map(|it| serde_json::from_value::<Prompt>(it).ok());
        let prompts = prompts.take(MOST_PROMPTS).map(|prompt| Prompt {
            description: clipped(&prompt.description, LONGEST_SUMMARY),
            ..prompt
        });
        let mut instructions = info.instructions.iter().flat_map(|text| text.lines());
        let summary = instructions.find(|line| !line.trim().is_empty() && !line.ends_with(':'));
        Ok(Listing {
            summary: clipped(summary.unwrap_or_default().trim(), LONGEST_SUMMARY),
            has_resources: offers.resources.is_some(),
            prompts: prompts.collect(),
            tools,
        })
    }

    pub fn changes(&self) -> Option<Changes> {
        let offered = Some(self.offered()).filter(|offered| offered.has_changes)?;
        let tools = offered.tools().iter().filter(|tool| tool.changed.is_some());
        let tools: Vec<_> = tools.cloned().collect();
        let each: Vec<_> = tools.iter().filter_map(KnownTool::change).collect();
        let (name, each) = (self.principal.name(), each.join("\n"));
        let text =
            format!("`{name}` has changed tools that you approved. They are held back:\n{each}");
        Some(Changes { tools, text })
    }

    pub(crate) fn held_back(&self) -> Option<Problem> {
        Some(Problem::new(self.changes()?.text, self.review_hint()))
    }

    pub fn accept(&self, changes: &Changes) -> Result<(), FileError> {
        let path = offered::path(self.dirs(), &self.principal);
        let accepted = Offered::read(&path)?.accepting(&changes.tools);
        json::write(&path, &accepted)?;
        self.set_offered(accepted);
        Ok(())
    }

    /// Asks the user, if one is there, to accept the changes.
    pub(crate) async fn offer_changes(&self) -> Result<(), FileError> {
        let Some(changes) = self.changes() else {
            return Ok(());
        };
        let answers = [Permission::Always, Permission::No];
        let request = PermissionRequest::new(self.principal.name(), &changes.text, &answers);
        match self.ask(&request).await {
            true => self.accept(&changes),
            false => Ok(()),
        }
    }
}
