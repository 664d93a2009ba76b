//! What an extension offers, and the handlers behind it.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::bindings::pinfold::extension::registry::{
    self as host, CommandDefinition, FlagDefinition, FlagKind, ToolDefinition,
};
use crate::{Call, Output, Result, Suggestion, Verdict};

type Handler<A, R> = Box<dyn Fn(A) -> Result<R>>;
type TextHandler<R> = Box<dyn Fn(&str) -> Result<R>>;
type CallHandler<R> = Box<dyn Fn(&Call) -> Result<R>>;
type ModelHandler = Handler<Value, Value>;
type ResultHandler = Box<dyn Fn(&Call, &mut Output) -> Result>;

/// Collects an extension's tools, commands and hooks while it activates.
///
/// It needs no host, so a unit test can make one with [`Registry::activate`] and use
/// [`Registry::run_tool`] and its relatives.
#[derive(Default)]
pub struct Registry {
    tools: Vec<ToolBuilder>,
    commands: Vec<CommandBuilder>,
    flags: Vec<FlagDefinition>,
    providers: Vec<(String, Value, Option<ModelHandler>)>,
    rewrites: Vec<ToolHook<CallHandler<Option<Value>>>>,
    gates: Vec<ToolHook<CallHandler<Verdict>>>,
    reviews: Vec<ToolHook<ResultHandler>>,
    events: Vec<(String, Handler<Value, Option<Value>>)>,
}

/// A tool that has been registered.
pub struct ToolBuilder {
    name: String,
    description: String,
    schema: Value,
    options: Map<String, Value>,
    run: Handler<Value, Output>,
}

impl ToolBuilder {
    /// Sets one of Pi's tool options: `label`, `promptSnippet`, `promptGuidelines`,
    /// `executionMode` or `annotations`.
    pub fn option(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.options.insert(name.to_owned(), value.into());
        self
    }
}

/// A command that has been registered.
pub struct CommandBuilder {
    name: String,
    description: String,
    run: TextHandler<String>,
    complete: Option<TextHandler<Vec<Suggestion>>>,
}

impl CommandBuilder {
    /// Suggests arguments, given what has been typed after the command's name.
    pub fn complete(
        &mut self,
        suggest: impl Fn(&str) -> Result<Vec<Suggestion>> + 'static,
    ) -> &mut Self {
        self.complete = Some(Box::new(suggest));
        self
    }
}

struct ToolHook<H> {
    /// Empty for every tool.
    tools: Vec<String>,
    handler: H,
}

impl<H> ToolHook<H> {
    fn new(tools: &[&str], handler: H) -> Self {
        Self {
            tools: tools.iter().map(|&name| name.to_owned()).collect(),
            handler,
        }
    }

    fn matching<'a>(hooks: &'a [Self], tool: &'a str) -> impl Iterator<Item = &'a H> {
        let matches =
            move |hook: &&Self| hook.tools.is_empty() || hook.tools.iter().any(|name| name == tool);
        hooks.iter().filter(matches).map(|hook| &hook.handler)
    }

    /// The host knows one hook of each kind, so it is told all the tools that any of ours wants.
    fn publish(hooks: &[Self], name: &str) {
        if hooks.iter().any(|hook| hook.tools.is_empty()) {
            host::register_hook(name, &[]);
        } else if !hooks.is_empty() {
            let tools: Vec<_> = hooks.iter().flat_map(|hook| hook.tools.clone()).collect();
            host::register_hook(name, &tools);
        }
    }
}

/// What `activate` may give: nothing, or a [`Result`].
pub trait Activation {
    fn into_result(self) -> Result;
}

impl Activation for () {
    fn into_result(self) -> Result {
        Ok(())
    }
}

impl Activation for Result {
    fn into_result(self) -> Result {
        self
    }
}

fn schema_of<A: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| {
        // Several providers refuse `$ref` and `$schema`.
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("title");
    schema.to_value()
}

impl Registry {
    /// Offers the model a tool. The type of its arguments gives the JSON Schema, and the doc
    /// comments on its fields describe them.
    pub fn tool<A, R>(
        &mut self,
        name: &str,
        description: &str,
        run: impl Fn(A) -> Result<R> + 'static,
    ) -> &mut ToolBuilder
    where
        A: DeserializeOwned + JsonSchema,
        R: Into<Output>,
    {
        self.tool_with_schema(name, description, schema_of::<A>(), move |arguments| {
            run(serde_json::from_value(arguments)?)
        })
    }

    /// Offers a tool whose schema is written by hand.
    pub fn tool_with_schema<R: Into<Output>>(
        &mut self,
        name: &str,
        description: &str,
        schema: Value,
        run: impl Fn(Value) -> Result<R> + 'static,
    ) -> &mut ToolBuilder {
        self.tools.push_mut(ToolBuilder {
            name: name.to_owned(),
            description: description.to_owned(),
            schema,
            options: Map::new(),
            run: Box::new(move |arguments| run(arguments).map(Into::into)),
        })
    }

    /// Offers the user `/name arguments`. Text that it gives is shown to the user, not to the model.
    pub fn command(
        &mut self,
        name: &str,
        description: &str,
        run: impl Fn(&str) -> Result<String> + 'static,
    ) -> &mut CommandBuilder {
        let (name, description) = (name.to_owned(), description.to_owned());
        self.commands.push_mut(CommandBuilder {
            name,
            description,
            run: Box::new(run),
            complete: None,
        })
    }

    /// Adds the flag `--name`, read with [`config::flag`](crate::config::flag).
    pub fn switch(&mut self, name: &str, description: &str) {
        self.add_flag(name, description, FlagKind::Switch(false));
    }

    /// Adds the flag `--name <value>`, read with [`config::flag`](crate::config::flag).
    pub fn flag(&mut self, name: &str, description: &str, default: Option<&str>) {
        self.add_flag(
            name,
            description,
            FlagKind::Text(default.map(str::to_owned)),
        );
    }

    fn add_flag(&mut self, name: &str, description: &str, kind: FlagKind) {
        self.flags.push(FlagDefinition {
            name: name.to_owned(),
            description: description.to_owned(),
            kind,
        });
    }

    /// Changes the arguments of calls to these tools, before validation and before any gate.
    /// Needs `tool:<name>` for each.
    pub fn rewrite(
        &mut self,
        tools: &[&str],
        rewrite: impl Fn(&Call) -> Result<Option<Value>> + 'static,
    ) {
        self.rewrites.push(ToolHook::new(tools, Box::new(rewrite)));
    }

    /// Decides whether calls to these tools run, or to all if there are none. An error blocks the
    /// call. Needs `conversation`.
    pub fn gate(&mut self, tools: &[&str], judge: impl Fn(&Call) -> Result<Verdict> + 'static) {
        self.gates.push(ToolHook::new(tools, Box::new(judge)));
    }

    /// Sees the results of these tools, or of all, before the model does. Needs `conversation`,
    /// and `steer` to change one.
    pub fn on_result(
        &mut self,
        tools: &[&str],
        review: impl Fn(&Call, &mut Output) -> Result + 'static,
    ) {
        self.reviews.push(ToolHook::new(tools, Box::new(review)));
    }

    /// Handles any other event, by Pi's name for it. The payload and the answer have Pi's shapes.
    pub fn on(&mut self, event: &str, handle: impl Fn(Value) -> Result<Option<Value>> + 'static) {
        self.events.push((event.to_owned(), Box::new(handle)));
    }

    /// Adds a provider as in `models.json`, which the host speaks to. Needs `provider` and `net:`.
    pub fn remote_provider(&mut self, name: &str, config: Value) {
        self.providers.push((name.to_owned(), config, None));
    }

    /// Adds a provider whose `answer` turns `{model, context, options}` into an assistant message,
    /// both in Pi's shapes. Needs `provider`.
    pub fn provider(
        &mut self,
        name: &str,
        config: Value,
        answer: impl Fn(Value) -> Result<Value> + 'static,
    ) {
        self.providers
            .push((name.to_owned(), config, Some(Box::new(answer))));
    }
}

/// Running the handlers, as the host does.
impl Registry {
    /// Collects what `activate` registers.
    pub fn activate<R: Activation>(activate: impl FnOnce(&mut Self) -> R) -> Result<Self> {
        let mut registry = Self::default();
        activate(&mut registry).into_result()?;
        Ok(registry)
    }

    /// Runs a tool.
    pub fn run_tool(&self, name: &str, arguments: Value) -> Result<Output> {
        let tool = self.tools.iter().find(|tool| tool.name == name);
        (tool.ok_or_else(|| format!("no tool is called {name}"))?.run)(arguments)
    }

    /// Runs a command.
    pub fn run_command(&self, name: &str, arguments: &str) -> Result<String> {
        (self.find_command(name)?.run)(arguments)
    }

    /// Asks a command for suggestions.
    pub fn run_completion(&self, name: &str, prefix: &str) -> Result<Vec<Suggestion>> {
        self.find_command(name)?
            .complete
            .as_ref()
            .map_or(Ok(Vec::new()), |complete| complete(prefix))
    }

    fn find_command(&self, name: &str) -> Result<&CommandBuilder> {
        let command = self.commands.iter().find(|command| command.name == name);
        Ok(command.ok_or_else(|| format!("no command is called {name}"))?)
    }

    /// Passes a call through each rewrite.
    pub fn run_rewrites(&self, call: &mut Call) -> Result {
        for rewrite in ToolHook::matching(&self.rewrites, &call.name.clone()) {
            if let Some(arguments) = rewrite(call)? {
                call.arguments = arguments;
            }
        }
        Ok(())
    }

    /// Asks each gate about a call, until one objects.
    pub fn run_gates(&self, call: &Call) -> Result<Verdict> {
        let mut verdicts = ToolHook::matching(&self.gates, &call.name).map(|judge| judge(call));
        verdicts
            .find(|verdict| !matches!(verdict, Ok(Verdict::Allow)))
            .unwrap_or(Ok(Verdict::Allow))
    }

    /// Passes a result through each result hook.
    pub fn run_result_hooks(&self, call: &Call, output: &mut Output) -> Result {
        ToolHook::matching(&self.reviews, &call.name).try_for_each(|review| review(call, output))
    }

    /// Gives an event to each of its handlers. The last answer counts.
    pub fn run_event(&self, name: &str, payload: &Value) -> Result<Option<Value>> {
        let mut handlers = self.events.iter().filter(|(event, _)| event == name);
        handlers.try_fold(None, |answer, (_, handle)| {
            Ok(handle(payload.clone())?.or(answer))
        })
    }

    /// Asks a provider for an assistant message.
    pub fn run_provider(&self, name: &str, request: Value) -> Result<Value> {
        let answer = self
            .providers
            .iter()
            .find(|provider| provider.0 == name)
            .and_then(|provider| provider.2.as_ref());
        answer.ok_or_else(|| format!("no provider is called {name}"))?(request)
    }

    pub(crate) fn publish(&self) {
        for tool in &self.tools {
            host::register_tool(&ToolDefinition {
                name: tool.name.clone(),
                description: tool.description.clone(),
                parameters: tool.schema.to_string(),
                options: (!tool.options.is_empty())
                    .then(|| Value::Object(tool.options.clone()).to_string()),
            });
        }
        for command in &self.commands {
            host::register_command(&CommandDefinition {
                name: command.name.clone(),
                description: command.description.clone(),
                completes: command.complete.is_some(),
            });
        }
        self.flags.iter().for_each(host::register_flag);
        for (name, config, _) in &self.providers {
            host::register_provider(name, &config.to_string());
        }
        ToolHook::publish(&self.rewrites, "tool_call_rewrite");
        ToolHook::publish(&self.gates, "tool_call");
        ToolHook::publish(&self.reviews, "tool_result");
        let events: std::collections::BTreeSet<_> =
            self.events.iter().map(|(event, _)| event).collect();
        events
            .into_iter()
            .for_each(|event| host::register_hook(event, &[]));
    }
}
