//! What each principal holds and has used, and changing that.

use std::collections::BTreeMap;

use pinfold_base::{Problem, with_hint};
use pinfold_extensions::Level;
use pinfold_packages::{Catalogue, Scope, builtin_names, typed_capabilities};
use pinfold_policy::audit::{self, Outcome, Record};
use pinfold_policy::{Act, Capability, Policy, Principal};
use pinfold_session::commands::Commands;
use pinfold_session::{AgentSession, HOST_NAME, McpServer};

use crate::acts::shortened;
use crate::hub::Hub;
use crate::protocol::{Found, Holder, HolderKind, Holding, Offer, Part, Place, Right};

const LATEST_ACTS: usize = 3;

pub(crate) fn list(hub: &Hub) -> Result<Vec<Holder>, Problem> {
    let session = &hub.session;
    let (dirs, policy, resources) = (session.dirs(), session.policy(), session.resources());
    let records = audit::read(&dirs, None)?;
    let holder = |name: &str, kind, principal: Option<Principal>| Holder {
        name: name.into(),
        kind,
        version: None,
        description: None,
        source: None,
        problem: None,
        can_hold: principal.is_some(),
        rights: principal.map_or(Vec::new(), |one| holdings(&policy, &one, &records)),
        state: None,
        parts: Vec::new(),
    };
    let mut loaded: Vec<_> = resources.packages.iter().collect();
    let mut all = Vec::new();
    for listing in Catalogue::load(&dirs, hub.options.approve)?.packages {
        let id = listing
            .package
            .as_ref()
            .filter(|_| !listing.replaced)
            .map(|package| &package.id);
        let principal = (loaded
            .extract_if(.., |package| Some(&package.id) == id)
            .next())
        .map(|package| package.principal());
        let kind = match listing.scope {
            _ if listing.loose => HolderKind::Loose,
            Scope::Project => HolderKind::Project,
            _ => HolderKind::User,
        };
        let named = holder(listing.label(), kind, principal);
        let (version, description) = (listing.package).map_or((None, None), |package| {
            (package.version, package.description)
        });
        let replaced = listing
            .replaced
            .then(|| "the same package loads from another entry".into());
        all.push(Holder {
            version,
            description,
            source: Some(listing.source),
            problem: listing.problem.map(with_hint).or(replaced),
            ..named
        });
    }
    all.extend(loaded.into_iter().map(|package| Holder {
        version: package.version.clone(),
        source: Some(package.origin.source.clone()),
        ..holder(&package.name, HolderKind::Loose, Some(package.principal()))
    }));
    let mut servers = session.mcp_servers();
    // By name, so that a card stays in its place when its state changes.
    servers.sort_by(|first, second| first.name.cmp(&second.name));
    all.extend(servers.iter().map(|server| {
        let principal = &server.principal;
        Holder {
            source: Some(server.target.clone()),
            problem: server.error.clone(),
            state: Some(server.state.to_string()),
            parts: offered(server),
            ..holder(principal.name(), HolderKind::Mcp, Some(principal.clone()))
        }
    }));
    all.push(holder(
        Principal::AGENT,
        HolderKind::Agent,
        Some(Principal::Agent),
    ));
    Ok(all)
}

fn offered(server: &McpServer) -> Vec<Part> {
    let tools = server.tools.iter().map(|tool| Part {
        kind: "tool",
        name: tool.name.clone(),
        description: tool.description.clone(),
    });
    let commands = server.prompts.iter().map(|name| Part {
        kind: "command",
        name: name.clone(),
        description: String::new(),
    });
    tools.chain(commands).collect()
}

fn holdings(policy: &Policy, principal: &Principal, records: &[Record]) -> Vec<Holding> {
    let (granted, grants) = (policy.capabilities(principal), policy.grants());
    let blank = |capability: &Capability| Holding {
        right: capability.into(),
        is_granted: granted.contains(capability),
        is_default: match principal {
            Principal::Agent => is_open_to_agent(policy, capability),
            // A server is started by its entry, and runs programs within its confinement.
            _ => principal.is_server() && matches!(capability, Capability::Exec(_)),
        },
        used: 0,
        refused: 0,
        latest: Vec::new(),
    };
    let consent = grants
        .get(principal.id())
        .and_then(|record| record.consent.as_ref());
    let known = consent
        .into_iter()
        .flat_map(|consent| &consent.asked)
        .chain(&granted);
    let mut all: BTreeMap<_, _> = known.map(|one| (one.clone(), blank(one))).collect();
    for record in records
        .iter()
        .rev()
        .filter(|record| record.package == principal.name())
    {
        let Some(capability) = record
            .capability
            .as_ref()
            .and_then(|text| text.parse().ok())
        else {
            continue;
        };
        let holding = all.entry(capability).or_insert_with_key(blank);
        match record.outcome {
            Outcome::Allowed => holding.used += 1,
            Outcome::Refused => holding.refused += 1,
        }
        if holding.latest.len() < LATEST_ACTS {
            let act = shortened(&record.act, policy.dirs());
            if !holding.latest.contains(&act) {
                holding.latest.push(act);
            }
        }
    }
    all.into_values().collect()
}

fn is_open_to_agent(policy: &Policy, capability: &Capability) -> bool {
    let allows = |act: Act<'_>| policy.allows(&Principal::Agent, act);
    match capability {
        Capability::Read(scope) => scope
            .root(policy.dirs())
            .is_some_and(|root| allows(Act::Read(&root))),
        Capability::Write(scope) => scope
            .root(policy.dirs())
            .is_some_and(|root| allows(Act::Write(&root))),
        Capability::Exec(program) => allows(Act::Exec(program)),
        _ => false,
    }
}

/// The built-in packages that match, and the registry's unless there are no words.
pub(crate) async fn search(hub: &Hub, words: &str) -> Found {
    let words = words.trim();
    let built_in = builtin_names().filter(|name| name.contains(&words.to_lowercase()));
    let mut offers = Vec::from_iter(built_in.map(|name| Offer {
        source: format!("builtin:{name}"),
        version: String::new(),
        description: "Comes with Pinfold".into(),
    }));
    let found = match (words, hub.options.offline) {
        ("", _) => Ok(Vec::new()),
        (_, true) => Err(Problem::plain(
            "Pinfold is offline, so the registry was not searched",
        )),
        (_, false) => pinfold_packages::search(&hub.session.dirs(), words).await,
    };
    let problem = found.map(|matches| {
        offers.extend(matches.into_iter().map(|one| Offer {
            source: one.source,
            version: one.version,
            description: one.description,
        }))
    });
    Found {
        offers,
        problem: problem.err().map(with_hint),
    }
}

fn typed(session: &AgentSession, text: String) -> Result<Vec<Capability>, Problem> {
    typed_capabilities(&[text.trim().into()], &session.dirs())
}

pub(crate) fn describe(session: &AgentSession, capability: String) -> Result<Vec<Right>, Problem> {
    Ok(typed(session, capability)?
        .iter()
        .map(Right::from)
        .collect())
}

pub(crate) async fn grant(
    hub: &Hub,
    commands: &Commands,
    name: &str,
    capability: String,
    place: Place,
) -> Result<(), Problem> {
    let (session, is_local) = (&hub.session, place == Place::Workspace);
    let capabilities = typed(session, capability)?;
    if let Some(server) = name.strip_prefix(Principal::SERVER_PREFIX) {
        session
            .grant_mcp_server(server, &capabilities, is_local)
            .await?;
        return Ok(());
    }
    let principal = commands.principal(name)?;
    for capability in &capabilities {
        commands.grant(&principal, capability, is_local)?;
    }
    put_in_force(hub, &principal).await
}

pub(crate) async fn revoke(
    hub: &Hub,
    commands: &Commands,
    name: &str,
    capability: &str,
) -> Result<(), Problem> {
    let servers = hub.session.mcp_servers();
    let principal = match servers.iter().find(|one| one.principal.name() == name) {
        Some(server) => server.principal.clone(),
        None => commands.principal(name)?,
    };
    commands.revoke(&principal, &capability.parse()?)?;
    put_in_force(hub, &principal).await
}

pub(crate) async fn remove_server(hub: &Hub, name: &str) -> Result<(), Problem> {
    hub.session.remove_mcp_server(name).await?;
    reload(hub).await
}

/// A hook is only loaded while its package holds the grant that it needs. A server follows its grants by itself.
async fn put_in_force(hub: &Hub, principal: &Principal) -> Result<(), Problem> {
    match principal {
        Principal::Package(_) if !principal.is_server() => reload(hub).await,
        _ => Ok(()),
    }
}

pub(crate) async fn reload(hub: &Hub) -> Result<(), Problem> {
    for warning in hub.session.reload().await? {
        hub.notify(HOST_NAME, Level::Warning, with_hint(warning));
    }
    Ok(())
}
