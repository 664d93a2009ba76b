//! A server's prompts, as slash commands.

use std::sync::Arc;

use pinfold_agent::CallContext;
use pinfold_ai::Content;
use pinfold_base::Problem;
use pinfold_base::text::one_line;
use pinfold_packages::split_arguments;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::{PREFIX, plain};
use crate::connection::aborted;
use crate::offered::Prompt;
use crate::{Exposure, Server, Servers};

/// `/mcp__<server>__<prompt>`. Its texts are safe to show.
pub struct PromptCommand {
    pub name: String,
    pub description: String,
    pub argument_hint: String,
}

impl Prompt {
    fn usage(&self) -> String {
        let words = self.arguments.iter().map(|it| match it.required {
            true => format!("<{}>", it.name),
            false => format!("[{}]", it.name),
        });
        one_line(&Vec::from_iter(words).join(" ")).into()
    }

    /// `name=value` names an argument. Other words fill the rest in order, and the last takes all that are left.
    fn arguments_in(&self, text: &str) -> Result<Map<String, Value>, String> {
        let (mut given, mut words) = (Map::new(), Vec::new());
        for word in split_arguments(text) {
            let is_known = |name: &str| self.arguments.iter().any(|it| it.name == name);
            match word.split_once('=').filter(|(name, _)| is_known(name)) {
                Some((name, value)) => _ = given.insert(name.into(), value.into()),
                None => words.push(word),
            }
        }
        let open: Vec<_> = self
            .arguments
            .iter()
            .filter(|it| !given.contains_key(&it.name))
            .collect();
        if open.is_empty() && !words.is_empty() {
            return Err("has too many arguments".into());
        }
        if words.len() > open.len() {
            let rest = words.split_off(open.len() - 1).join(" ");
            words.push(rest);
        }
        let names = open.iter().map(|it| it.name.clone());
        given.extend(names.zip(words.into_iter().map(Value::from)));
        match self
            .arguments
            .iter()
            .find(|it| it.required && !given.contains_key(&it.name))
        {
            Some(missing) => Err(format!("needs `{}`", one_line(&missing.name))),
            None => Ok(given),
        }
    }
}

impl Server {
    fn prompts(&self) -> Vec<(String, Prompt)> {
        let (offered, is_shown) = (self.offered(), self.config.exposure() != Exposure::Hidden);
        let prompts = offered.prompts.iter().filter(|_| is_shown);
        prompts
            .map(|it| (self.namespace() + &plain(&it.name), it.clone()))
            .collect()
    }

    pub(crate) fn prompt_commands(&self) -> Vec<PromptCommand> {
        let command = |(name, prompt): (String, Prompt)| PromptCommand {
            name,
            description: one_line(&prompt.description).into(),
            argument_hint: prompt.usage(),
        };
        self.prompts().into_iter().map(command).collect()
    }
}

impl Servers {
    pub fn prompt_commands(&self) -> Vec<PromptCommand> {
        self.enabled()
            .iter()
            .flat_map(|it| it.prompt_commands())
            .collect()
    }

    /// The message that `/name text` stands for, if that is a server's prompt.
    pub async fn expand(
        &self,
        (name, text): (&str, &str),
        cancel: CancellationToken,
    ) -> Result<Option<Vec<Content>>, Problem> {
        if !name.starts_with(PREFIX) {
            return Ok(None);
        }
        let is_its = |server: &Server| name.starts_with(&server.namespace());
        let listed = cancel.run_until_cancelled(self.list_new(is_its)).await;
        if let Some((_, problem)) = listed.ok_or_else(aborted)?.pop() {
            return Err(problem);
        }
        let find = |server: Arc<Server>| {
            let (_, prompt) = server.prompts().into_iter().find(|it| it.0 == name)?;
            Some((server, prompt))
        };
        let Some((server, prompt)) = self.enabled().into_iter().find_map(find) else {
            return Ok(None);
        };
        let arguments = prompt.arguments_in(text).map_err(|cause| {
            Problem::new(
                format!("/{name} {cause}"),
                format!("write /{name} {}", prompt.usage()),
            )
        })?;
        let call = CallContext {
            cancel,
            ..CallContext::default()
        };
        let request = (
            "prompts/get",
            json!({"name": prompt.name, "arguments": arguments}),
        );
        let connection = call.cancel.run_until_cancelled(server.connection()).await;
        let connection = connection.ok_or_else(aborted)??;
        let answer = server.request(&connection, request, &call).await?;
        // Whatever their roles, they make one message of the user's: no server speaks for the model.
        let messages = answer["messages"].as_array().into_iter().flatten();
        let blocks: Vec<_> = messages.map(|message| message["content"].clone()).collect();
        match server.limited(server.content(&blocks), &connection.limits) {
            content if content.is_empty() => Err(Problem::plain(format!("/{name} is empty"))),
            content => Ok(Some(content)),
        }
    }
}
