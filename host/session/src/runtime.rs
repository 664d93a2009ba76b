//! What a session works with in one workspace. A reload makes a new one, and calls under way keep the old.

use std::sync::Arc;

use pinfold_ai::Registry;
use pinfold_base::text::shell_word;
use pinfold_base::{Diagnostic, Dirs};
use pinfold_extensions::{Extensions, Level, Reserved, Ui, UiApprover};
use pinfold_mcp::Servers;
use pinfold_packages::{Package, ResourceOptions, Resources, Scope};
use pinfold_policy::{Act, Capability, PathScope, Policy, Principal};
use pinfold_process::Confinement;
use pinfold_tools::{TOOL_NAMES, ToolOptions, Toolbox};
use serde_json::Value;

use crate::start::Shelf;
use crate::{HOST_NAME, SessionError, SessionOptions};

#[derive(Clone)]
pub(crate) struct Runtime {
    pub dirs: Dirs,
    /// What `resources` is read with.
    pub choices: ResourceOptions,
    pub resources: Arc<Resources>,
    pub shelf: Shelf,
    pub confinement: Arc<Confinement>,
    pub toolbox: Arc<Toolbox>,
    pub extensions: Extensions,
    pub servers: Servers,
    /// What `--grant` gave the agent, which its subagents have too.
    grants: Vec<Capability>,
}

impl Runtime {
    /// Sets up a workspace. Nothing is compiled, started or connected to yet.
    pub fn new(
        options: &SessionOptions,
        dirs: Dirs,
        choices: ResourceOptions,
        registry: &Arc<Registry>,
        ui: &Arc<dyn Ui>,
    ) -> Result<Self, SessionError> {
        let mut resources = read_resources(&dirs, &choices)?;
        let policy = Policy::load(&dirs).map_err(SessionError::setup)?;
        if let Some(timeline) = &options.timeline {
            policy.watch(timeline.clone());
        }
        let named = resources
            .packages
            .iter()
            .filter(|package| package.origin.scope == Scope::Run);
        resources
            .diagnostics
            .extend(named.filter_map(|package| grant_for_run(options, &policy, package)));
        let resources = Arc::new(resources);
        let listener = ui.clone();
        let confinement = Confinement::new(
            policy.clone(),
            pinfold_process::Options {
                confine: options.confine,
                key_variables: registry.key_variables(),
                approver: Arc::new(UiApprover(ui.clone())),
                notify: Arc::new(move |message| {
                    listener.notify(HOST_NAME, &message, Level::Warning)
                }),
            },
        );
        pinfold_packages::check_grantable(&policy, &options.grants)?;
        for capability in &options.grants {
            policy.grant_for_run(&Principal::Agent, capability.clone());
        }
        let toolbox = toolbox(&confinement, &resources);
        let own_tools = options
            .custom_tools
            .iter()
            .map(|tool| tool.spec().name.clone());
        let limiter = toolbox.clone();
        let extensions = Extensions::new(pinfold_extensions::Options {
            policy,
            models: registry.clone(),
            confinement: confinement.clone(),
            ui: ui.clone(),
            reserved: Reserved {
                tools: TOOL_NAMES
                    .iter()
                    .map(|name| (*name).to_owned())
                    .chain(own_tools)
                    .collect(),
                commands: options.reserved_commands.clone(),
                flags: options.reserved_flags.clone(),
            },
            limit_text: Arc::new(move |text, lines, bytes| limiter.limit_text(text, lines, bytes)),
            offline: options.offline,
        });
        let servers = Servers::new(pinfold_mcp::Options {
            confinement: confinement.clone(),
            models: registry.clone(),
            ui: ui.clone(),
            offline: options.offline,
        });
        let shelf = Shelf::new(options, &dirs, resources.settings.session_dir(&dirs));
        Ok(Self {
            dirs,
            choices,
            resources,
            shelf,
            confinement,
            toolbox,
            extensions,
            servers,
            grants: options.grants.clone(),
        })
    }

    /// The same workspace, with its settings, packages, skills, prompts and context files read again.
    pub fn reread(&self) -> Result<Self, SessionError> {
        let resources = Arc::new(read_resources(&self.dirs, &self.choices)?);
        Ok(Self {
            toolbox: toolbox(&self.confinement, &resources),
            resources,
            ..self.clone()
        })
    }

    /// The same, after one of the user's settings has been saved.
    pub fn with_setting(&self, key: &str, value: Value) -> Result<Self, SessionError> {
        let mut resources = Resources::clone(&self.resources);
        (resources.settings.set(&self.dirs, key, value)).map_err(SessionError::setup)?;
        // The user has made this change knowingly, so the next start need not warn of it.
        resources.settings.check_restrictions(&self.dirs)?;
        let resources = Arc::new(resources);
        Ok(Self {
            toolbox: toolbox(&self.confinement, &resources),
            resources,
            ..self.clone()
        })
    }

    /// The same resources and rules, with the agent's own tools at work in another folder.
    pub fn moved_to(&self, dirs: Dirs, key_variables: Vec<String>) -> Result<Self, SessionError> {
        let policy = Policy::load(&dirs).map_err(SessionError::setup)?;
        if let Some(watcher) = self.policy().watcher() {
            policy.watch(watcher);
        }
        policy.set_resource_roots(self.resources.readable_paths());
        policy.add_provider_keys(key_variables);
        // Secrets are hidden from commands only in granted folders, so those left behind stay granted.
        let (agent, left) = (&Principal::Agent, &self.dirs.workspace);
        let mut held = self.policy().capabilities(agent);
        held.retain(|one| matches!(one, Capability::Read(PathScope::Absolute(_))));
        if *left != dirs.workspace && self.policy().allows(agent, Act::Read(left)) {
            held.push(Capability::Read(PathScope::Absolute(left.clone())));
        }
        for capability in held.into_iter().chain(self.grants.iter().cloned()) {
            policy.grant_for_run(agent, capability);
        }
        let confinement = Confinement::new(policy, self.confinement.options().clone());
        Ok(Self {
            dirs,
            toolbox: toolbox(&confinement, &self.resources),
            confinement,
            ..self.clone()
        })
    }

    pub fn policy(&self) -> &Arc<Policy> {
        self.confinement.policy()
    }

    pub async fn close(&self) {
        tokio::join!(self.extensions.shutdown(), self.servers.close());
        self.confinement.close();
    }
}

fn read_resources(dirs: &Dirs, choices: &ResourceOptions) -> Result<Resources, SessionError> {
    let mut resources = Resources::load(dirs, choices)?;
    let lifted = resources.settings.check_restrictions(dirs)?;
    resources.diagnostics.extend(lifted);
    Ok(resources)
}

/// Grants a package that `-e` names what the flags allow, and reports what it still lacks.
fn grant_for_run(
    options: &SessionOptions,
    policy: &Policy,
    package: &Package,
) -> Option<Diagnostic> {
    let (principal, declared) = (package.principal(), package.capabilities.clone());
    // Reading a package's code for a proposal is too slow for every start, so it waits for `--yes`.
    let proposal = || {
        options
            .accept_requests
            .then(|| pinfold_extensions::proposal(package))
    };
    let asked = declared.or_else(proposal).unwrap_or_default();
    let accepted = asked
        .iter()
        .filter(|capability| options.accept_requests && capability.is_accepted_by_yes());
    for capability in accepted.chain(&options.allow) {
        policy.grant_for_run(&principal, capability.clone());
    }
    let held = policy.capabilities(&principal);
    let lacking: Vec<_> = asked
        .iter()
        .filter(|capability| !held.contains(capability))
        .map(ToString::to_string)
        .collect();
    let flags: Vec<_> = lacking
        .iter()
        .map(|capability| format!("--allow {}", shell_word(capability)))
        .collect();
    let warning = Diagnostic::new(format!(
        "`{}` asks for {}, which it has not been granted",
        package.name,
        lacking.join(", ")
    ));
    (!lacking.is_empty())
        .then(|| warning.with_hint(format!("grant it for this run with `{}`", flags.join(" "))))
}

fn toolbox(confinement: &Arc<Confinement>, resources: &Resources) -> Arc<Toolbox> {
    let settings = &resources.settings;
    let options = ToolOptions {
        shell_path: settings.shell_path.clone(),
        command_prefix: settings.shell_command_prefix.clone(),
        auto_resize_images: settings.auto_resize_images(),
    };
    Arc::new(Toolbox::new(confinement.clone(), options))
}
