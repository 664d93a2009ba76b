//! The servers' tools as the model is offered them.

mod call;
pub(crate) mod content;
pub(crate) mod prompts;
mod resources;
mod search;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures::future::join_all;
use parking_lot::Mutex;
use pinfold_agent::Tool;
use pinfold_base::Problem;
use pinfold_base::text::{escape_markup, one_line};
use pinfold_packages::Digest;

use self::call::ServerTool;
use self::resources::ResourceTool;
pub use self::search::NAME as SEARCH;
use self::search::Search;
use crate::offered::{KnownTool, Offered};
use crate::{Exposure, Server, ServerState, Servers};

const PREFIX: &str = "mcp__";
const LONGEST_NAME: usize = 64;
const HASH_DIGITS: usize = 8;

/// Whether a name is that of a server's tool, or of a tool for resources.
pub fn is_mcp_tool(name: &str) -> bool {
    name.starts_with(PREFIX) || resources::NAMES.contains(&name)
}

/// How far the user's flags and settings let a tool come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    None,
    /// Only `tool_search` can load it.
    BySearch,
    AsExposed,
    /// It is named, and so declared without a search.
    Named,
}

/// The deferred tools that one conversation has found.
#[derive(Default)]
pub struct Loaded {
    names: Mutex<BTreeSet<String>>,
    revision: AtomicU64,
}

impl Loaded {
    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::Relaxed)
    }

    /// Keeps just these, as when another branch of the conversation is taken up.
    pub fn restore(&self, declared: impl IntoIterator<Item = String>) {
        let names = declared
            .into_iter()
            .filter(|name| is_mcp_tool(name))
            .collect();
        self.change(|loaded| *loaded = names);
    }

    fn change(&self, change: impl FnOnce(&mut BTreeSet<String>)) {
        let mut names = self.names.lock();
        let before = names.clone();
        change(&mut names);
        self.revision
            .fetch_add((*names != before).into(), Ordering::Relaxed);
    }
}

/// What one conversation may be offered.
#[derive(Clone)]
pub struct Selection {
    pub loaded: Arc<Loaded>,
    pub reach: Arc<dyn Fn(&str) -> Reach + Send + Sync>,
    /// The names and patterns of MCP tools that the user has asked for.
    pub named: Vec<String>,
    /// Whether a package has a `tool_search` of its own, which knows nothing of these tools.
    pub is_search_taken: bool,
}

/// A tool that is not hidden.
struct Candidate {
    tool: Arc<dyn Tool>,
    exposure: Exposure,
    /// What its server is for.
    context: String,
}

fn plain(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

impl Server {
    fn namespace(&self) -> String {
        format!("{PREFIX}{}__", plain(&self.config.name))
    }

    fn summary(&self) -> String {
        (self.config.description.clone()).unwrap_or_else(|| self.offered().summary.clone())
    }

    /// The tools that it has not withdrawn, under the names that Pi gives them.
    pub(crate) fn named_tools<'a>(&self, offered: &'a Offered) -> Vec<(String, &'a KnownTool)> {
        let tools = offered.tools().iter().filter(|tool| !tool.withdrawn);
        let mut named: Vec<_> = tools
            .map(|it| (self.namespace() + &plain(&it.name), it))
            .collect();
        let mut uses: HashMap<String, usize> = HashMap::new();
        named
            .iter()
            .for_each(|(name, _)| *uses.entry(name.clone()).or_default() += 1);
        for (name, tool) in &mut named {
            if name.len() > LONGEST_NAME || uses[name] > 1 {
                let hash = Digest::of(format!("{}\0{}", self.config.name, tool.name)).hex();
                name.truncate(LONGEST_NAME - HASH_DIGITS - 1);
                *name += &format!("_{}", &hash[..HASH_DIGITS]);
            }
        }
        named
    }

    /// Whether any of its tools could be declared without a search. Otherwise its list stays unread.
    fn may_be_declared(&self, selection: &Selection) -> bool {
        let namespace = self.namespace();
        let is_its = |name: &String| {
            let fixed = name.split('*').next().unwrap_or_default();
            fixed.starts_with(&namespace)
                || namespace.starts_with(fixed)
                || !name.starts_with(PREFIX)
        };
        self.config.exposures.include(Exposure::Direct)
            || selection.is_search_taken
            || selection.named.iter().any(is_its)
            || selection.loaded.names.lock().iter().any(is_its)
    }

    fn is_searchable(&self) -> bool {
        let exposures = &self.config.exposures;
        exposures.include(Exposure::Deferred) || exposures.include(Exposure::Direct)
    }
}

impl Servers {
    fn candidates(&self, is_wanted: impl Fn(&Server) -> bool) -> Vec<Candidate> {
        let (mut candidates, mut taken) = (Vec::new(), HashSet::new());
        let mut servers = self.enabled();
        servers.retain(|server| is_wanted(server) && server.has_consent());
        for server in servers {
            let (offered, context) = (server.offered(), server.summary());
            for (name, tool) in server.named_tools(&offered) {
                let exposure = server.config.exposure_of(&tool.name);
                if tool.is_usable() && exposure != Exposure::Hidden && taken.insert(name.clone()) {
                    candidates.push(Candidate {
                        tool: Arc::new(ServerTool::new(self, &server, name, tool)),
                        exposure,
                        context: context.clone(),
                    });
                }
            }
        }
        candidates.extend(ResourceTool::all(self));
        candidates
    }

    fn deferring(&self, selection: &Selection) -> Vec<Arc<Server>> {
        let is_listed = (selection.reach)(SEARCH) == Reach::Named;
        let mut servers = self.enabled();
        servers.retain(|server| {
            server.config.exposures.include(Exposure::Deferred)
                || is_listed && server.is_searchable()
        });
        servers.retain(|_| {
            !selection.is_search_taken && (selection.reach)(SEARCH) >= Reach::AsExposed
        });
        servers
    }

    /// The tools to declare now, with `tool_search` if there are others to find.
    pub fn tools(&self, selection: &Selection) -> Vec<Arc<dyn Tool>> {
        let candidates = self.candidates(|server| server.may_be_declared(selection));
        let declared = candidates.into_iter().filter(|one| selection.declares(one));
        let search = (!self.deferring(selection).is_empty()).then(|| Search::tool(self, selection));
        declared.map(|one| one.tool).chain(search).collect()
    }

    /// The servers whose tools must be searched for, for the system prompt.
    pub fn prompt_section(&self, selection: &Selection) -> String {
        let line = |server: &Arc<Server>| {
            let line = format!("- {}: {}", server.config.name, server.summary());
            escape_markup(&one_line(line.trim_end_matches([':', ' '])))
        };
        let lines: Vec<_> = self.deferring(selection).iter().map(line).collect();
        match lines.is_empty() {
            true => String::new(),
            false => format!(
                "These MCP servers have tools that `{}` can load. Each describes itself.\n{}",
                SEARCH,
                lines.join("\n")
            ),
        }
    }

    /// Starts those servers that have never been listed, and whose tools the next request needs.
    pub async fn prepare(&self, selection: &Selection) {
        let is_needed = |server: &Server| {
            server.may_be_declared(selection)
                && server.state() != ServerState::Failed
                && (!selection.named.is_empty()
                    || (selection.reach)(&server.namespace()) >= Reach::AsExposed)
        };
        for (server, problem) in self.list_new(is_needed).await {
            // That it lacks consent was said at the start.
            if server.has_consent() {
                server.warn(problem);
            }
        }
    }

    async fn list_new(&self, is_needed: impl Fn(&Server) -> bool) -> Vec<(Arc<Server>, Problem)> {
        let mut servers = self.enabled();
        servers.retain(|it| !(it.offered().is_listed() && it.has_consent()) && is_needed(it));
        let list = |server: Arc<Server>| async move {
            let problem = server.connect().await.err()?;
            Some((server, problem))
        };
        join_all(servers.into_iter().map(list))
            .await
            .into_iter()
            .flatten()
            .collect()
    }
}

impl Selection {
    fn declares(&self, candidate: &Candidate) -> bool {
        let name = &candidate.tool.spec().name;
        let is_direct = candidate.exposure == Exposure::Direct || self.is_search_taken;
        match (self.reach)(name) {
            Reach::None => false,
            Reach::Named => true,
            Reach::AsExposed if is_direct => true,
            _ => self.loaded.names.lock().contains(name),
        }
    }
}
