//! One session's confinement: the door through which every child process starts.

mod service;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pinfold_policy::{Act, Approval, ApprovalRequest, Approver, NoUser, Permit, Policy, Principal};

pub use self::service::{Obstructions, Service};
use crate::enclosure::{Enclosure, Run, UserWork};
use crate::environment::{Furnishing, Site};
use crate::launch;
use crate::network::Network;
use crate::scratch::{Scratch, TMP};
use crate::{Child, Command, Level, Mechanisms, SpawnError, Status, environment, find_installed};

/// Tells the user something. It is called from any thread, and must not block.
pub type Notify = Arc<dyn Fn(String) + Send + Sync>;

/// How a session confines its commands.
#[derive(Clone)]
pub struct Options {
    /// False for `--no-confine`, which frees the agent. Packages stay confined.
    pub confine: bool,
    /// The variables that may hold a provider's key, which no child process gets.
    pub key_variables: Vec<String>,
    /// Asks the user for more permission.
    pub approver: Arc<dyn Approver>,
    /// Tells the user what was set aside, and of protections that are missing.
    pub notify: Notify,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            confine: true,
            key_variables: Vec::new(),
            approver: Arc::new(NoUser),
            notify: Arc::new(|message| eprintln!("warning: {message}")),
        }
    }
}

/// Starts programs as a principal. Nothing is set up before the first one.
pub struct Confinement {
    policy: Arc<Policy>,
    options: Options,
    mechanisms: OnceLock<Mechanisms>,
    scratch: Arc<Scratch>,
    user_work: Arc<UserWork>,
    enclosures: Mutex<HashMap<Principal, Arc<Enclosure>>>,
    /// Secrets that the user agreed to leave in sight, for this session.
    exposed: Mutex<Vec<Permit>>,
}

impl Confinement {
    /// Confinement with all that this machine offers.
    pub fn new(policy: Arc<Policy>, options: Options) -> Arc<Self> {
        policy.add_provider_keys(options.key_variables.iter().cloned());
        Arc::new(Self {
            policy,
            options,
            mechanisms: OnceLock::new(),
            scratch: Arc::default(),
            user_work: Arc::default(),
            enclosures: Mutex::default(),
            exposed: Mutex::default(),
        })
    }

    /// Confinement with only these mechanisms, as on a machine that lacks the others.
    pub fn limited_to(mechanisms: Mechanisms, policy: Arc<Policy>, options: Options) -> Arc<Self> {
        let confinement = Self::new(policy, options);
        confinement.mechanisms.get_or_init(|| mechanisms);
        confinement
    }

    /// The policy that it enforces.
    pub fn policy(&self) -> &Arc<Policy> {
        &self.policy
    }

    /// What it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// How far the agent's commands are confined.
    pub fn status(&self) -> Status {
        let level = match self.options.confine {
            true => self.mechanisms().level(),
            false => Level::Off,
        };
        Status { level }
    }

    /// The agent's temporary folder, made on first use.
    pub fn temporary_folder(&self) -> io::Result<PathBuf> {
        self.scratch.temporary(&self.policy)
    }

    /// Whether the agent's commands have a `/tmp` of their own, which lasts for the session.
    fn has_own_tmp(&self) -> bool {
        self.options.confine && self.mechanisms().namespaces && !Scratch::shares_tmp(&self.policy)
    }

    /// Where on the host a path in the agent's own `/tmp` is. `None` for any other path.
    pub fn place_in_own_tmp(&self, path: &Path) -> Option<PathBuf> {
        let is_own = path.starts_with(TMP)
            && !path.starts_with(&self.policy.dirs().workspace)
            && self.has_own_tmp();
        is_own.then(|| self.scratch.own_place(&self.policy, path))?
    }

    /// Whether only the user's `/tmp` has a path, so that the agent's commands do not find it.
    pub fn hides_in_tmp(&self, path: &Path) -> bool {
        path.starts_with(TMP) && self.has_own_tmp() && self.scratch.hides(path)
    }

    /// The user's variables that the agent's commands do not get without an `env:` grant.
    pub fn withheld_variables(&self) -> Vec<String> {
        environment::withheld(&self.policy)
    }

    /// Starts a program that can do only what `principal` may. A package needs `exec:` for it.
    pub async fn spawn(
        &self,
        principal: &Principal,
        command: Command,
    ) -> Result<Child, SpawnError> {
        self.spawn_on(None, principal, command).await
    }

    /// The same, on the far end of a pseudo-terminal if one is given.
    pub async fn spawn_on(
        &self,
        terminal: Option<std::os::fd::OwnedFd>,
        principal: &Principal,
        command: Command,
    ) -> Result<Child, SpawnError> {
        let is_agent = *principal == Principal::Agent;
        if is_agent && !self.options.confine {
            return self.spawn_unconfined(command).await;
        }
        self.policy.check(principal, Act::Exec(&command.program))?;
        if self.mechanisms().level() == Level::Unavailable {
            let words = command.args.iter().map(|word| word.to_string_lossy());
            let request = ApprovalRequest::Unconfined {
                command: words.fold(command.program.clone(), |line, word| line + " " + &word),
                reason: "commands cannot be confined on this machine".into(),
            };
            if !is_agent || self.options.approver.approve(request).await == Approval::No {
                return Err(SpawnError::Unavailable);
            }
            return self.spawn_unconfined(command).await;
        }

        let place = self.locate(principal, &command)?;
        self.start(terminal, principal, &command, place).await
    }

    async fn start(
        &self,
        terminal: Option<std::os::fd::OwnedFd>,
        principal: &Principal,
        command: &Command,
        (program, folder): (PathBuf, PathBuf),
    ) -> Result<Child, SpawnError> {
        let (is_agent, failed) = (*principal == Principal::Agent, start_error(command));
        let enclosure = self.enclosure(principal).map_err(failed)?;
        let (mut variables, furnishing) = match principal {
            Principal::Agent => {
                let site = Site {
                    temporary: &self.temporary_folder().map_err(failed)?,
                    has_mounts: self.mechanisms().namespaces,
                    proxy_port: enclosure.network.as_ref().map(Network::proxy_port),
                    credentials: enclosure.network.as_ref().and_then(Network::credentials),
                    has_stand_ins: self.mechanisms().namespaces || self.mechanisms().supervisor,
                };
                environment::for_agent(&self.policy, site)
            }
            Principal::Package(_) if principal.is_server() => {
                let secrets = enclosure.network.as_ref().and_then(Network::secrets);
                let variables = environment::for_server(&self.policy, principal, secrets);
                (variables, Furnishing::default())
            }
            Principal::Package(_) => (
                environment::for_package(&self.policy, principal),
                Furnishing::default(),
            ),
        };
        // With the loader's variables, a grant of one program would run any code in its name.
        let is_for_loader = |name: &str| name.starts_with("LD_") || name.starts_with("DYLD_");
        let given = command.env.iter().filter(|(name, _)| !is_for_loader(name));
        for (name, value) in given {
            let kept = variables.entry(name.into()).or_default();
            // Ours lead Node's `fetch` to the proxy.
            if name == "NODE_OPTIONS" && !kept.is_empty() {
                kept.push(" ");
            } else {
                kept.clear();
            }
            kept.push(value);
        }

        for secret in enclosure.exposed_secrets(&program).map_err(failed)? {
            self.ask_to_expose(principal, &secret).await?;
        }
        if let Some(network) = &enclosure.network {
            network.forward_granted_ports(&enclosure.cell).await;
            environment::add_proxy(&mut variables, network.proxy_port());
        }
        let scratch = (is_agent && self.has_own_tmp()).then(|| self.scratch.clone());
        let run = Run::new(enclosure, furnishing, scratch);
        launch::run_on(terminal, run, command, program, folder, variables)
            .await
            .map_err(failed)
    }

    /// Starts a program with all of the user's authority but the provider keys. Only for what the
    /// user typed or approved.
    pub async fn spawn_unconfined(&self, command: Command) -> Result<Child, SpawnError> {
        let (program, folder) = self.locate(&Principal::Agent, &command)?;
        let mut variables = environment::without_provider_keys(&self.policy);
        variables.extend(
            command
                .env
                .iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        let child = launch::run(self.user_work.clone(), &command, program, folder, variables).await;
        child.map_err(start_error(&command))
    }

    /// Runs `write`, the host's own change to `path`, so that it is not taken for a command's.
    pub fn accept_write<T>(&self, path: &Path, write: impl FnOnce() -> T) -> T {
        let mut enclosures: Vec<_> = self.enclosures.lock().values().cloned().collect();
        // They are all locked at once, so always in the same order.
        enclosures.sort_by_key(Arc::as_ptr);
        let result = Enclosure::accept(&enclosures, path, write);
        self.policy.settle_open_files(|written| written == path);
        result
    }

    /// Ends whatever commands left running, reviews the protected paths a last time, and removes
    /// the temporary folder. Dropping does the same; call this where the process exits first.
    pub fn close(&self) {
        for enclosure in std::mem::take(&mut *self.enclosures.lock()).into_values() {
            enclosure.close();
        }
        self.scratch.remove();
    }

    fn mechanisms(&self) -> &Mechanisms {
        self.mechanisms.get_or_init(|| Mechanisms::detect().clone())
    }

    fn locate(
        &self,
        principal: &Principal,
        command: &Command,
    ) -> Result<(PathBuf, PathBuf), SpawnError> {
        let program = find_installed(&self.policy, principal, &command.program)
            .ok_or_else(|| SpawnError::NotFound(command.program.clone()))?;
        Ok((program, self.folder_of(command)))
    }

    fn folder_of(&self, command: &Command) -> PathBuf {
        let workspace = &self.policy.dirs().workspace;
        workspace.join(command.cwd.as_deref().unwrap_or(workspace))
    }

    fn enclosure(&self, principal: &Principal) -> io::Result<Arc<Enclosure>> {
        let mut enclosures = self.enclosures.lock();
        if let Some(enclosure) = enclosures.get(principal) {
            return Ok(enclosure.clone());
        }
        let (mechanisms, notify) = (self.mechanisms(), &self.options.notify);
        if mechanisms.level() == Level::Partial && enclosures.is_empty() {
            notify("commands are only partly confined here; `pinfold doctor` says how".into());
        }
        let user = (&self.options, self.user_work.clone());
        let enclosure = Enclosure::new(self.policy.clone(), principal.clone(), user, mechanisms)?;
        Ok(enclosures
            .entry(principal.clone())
            .or_insert(Arc::new(enclosure))
            .clone())
    }

    async fn ask_to_expose(&self, principal: &Principal, secret: &Path) -> Result<(), SpawnError> {
        let Err(mut denial) = self.policy.check(principal, Act::Read(secret)) else {
            return Ok(());
        };
        denial.act = format!("run a command that on this machine could {}", denial.act);
        let permit = self.policy.ask(&denial, &*self.options.approver).await?;
        self.exposed.lock().push(permit.ok_or(denial)?);
        Ok(())
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        self.close();
    }
}

fn start_error(command: &Command) -> impl Fn(io::Error) -> SpawnError + Copy {
    |cause| SpawnError::Start {
        program: command.program.as_str().into(),
        cause,
    }
}
