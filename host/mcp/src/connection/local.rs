//! Starting a server on this machine: a confined program, or a component in the sandbox.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use pinfold_base::{FileError, Problem, with_hint};
use pinfold_packages::{Digest, Scope};
use pinfold_policy::{Act, Capability, Limit};
use pinfold_process::{Command, Obstructions, Service};
use pinfold_sandbox::{GuestSpec, Program, Refusal, Sandbox, Source, Streams, placeholder};
use serde::Deserialize;
use tokio::io::{AsyncRead, duplex};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::pipes::{Noise, Pipes};
use super::{Connection, Fault, Opening};
use crate::config::{Local, value};
use crate::own_files::expanded;
use crate::runner::{Runner, shun_workspace};

const PIPE_BYTES: usize = 64 << 10;
/// How long a server has to end by itself, and then after each signal.
const GRACE: Duration = Duration::from_millis(500);
/// The first start of a runner downloads the server.
const DOWNLOAD_TIME: Duration = Duration::from_secs(180);
const SIGTERM: i32 = 15;

enum Kind {
    Program(Service),
    Component(Program),
}

/// A local server that is running, or has run. Dropping it ends it.
pub(crate) struct Process {
    kind: Kind,
    pub noise: Arc<Noise>,
    reading: Mutex<Option<AbortOnDropHandle<()>>>,
}

impl Process {
    fn new(kind: Kind, noise: Arc<Noise>, errors: impl AsyncRead + Send + Unpin + 'static) -> Self {
        let shared = noise.clone();
        let reading = tokio::spawn(async move { shared.errors.follow(errors).await });
        let reading = Mutex::new(Some(AbortOnDropHandle::new(reading)));
        Self {
            kind,
            noise,
            reading,
        }
    }

    /// How it ended, if it does so soon. Its last words are then all read.
    pub async fn ending(&self) -> Option<String> {
        let ended = async {
            match &self.kind {
                Kind::Program(service) => Ok(service.child.wait().await.code),
                Kind::Component(program) => program.wait().await,
            }
        };
        let ending = match timeout(GRACE * 4, ended).await.ok()? {
            Ok(code) => format!("it exited with status {code}"),
            Err(failure) => with_hint(failure),
        };
        let reading = self.reading.lock().take();
        if let Some(reading) = reading {
            _ = timeout(GRACE, reading).await;
        }
        Some(ending)
    }

    /// What it has been kept from since the last time.
    pub fn obstructions(&self) -> Obstructions {
        let program = match &self.kind {
            Kind::Program(service) => return service.take_obstructions(),
            Kind::Component(program) => program,
        };
        let mut found = Obstructions::default();
        for refusal in program.take_refusals() {
            match refusal {
                Refusal::Denied(denial) => found.refusals.push(denial),
                other => {
                    (found.hindrances).push(pinfold_process::Hindrance::Limit(with_hint(other)))
                }
            }
        }
        found
    }

    /// Its input has been closed, which is the first request to end.
    pub async fn stop(&self) {
        match &self.kind {
            Kind::Program(service) => {
                if timeout(GRACE, service.child.wait()).await.is_err() {
                    service.child.signal(SIGTERM);
                    _ = timeout(GRACE, service.child.wait()).await;
                }
                service.end();
            }
            Kind::Component(program) => {
                _ = timeout(GRACE, program.wait()).await;
                program.end();
            }
        }
    }
}

impl Opening<'_> {
    /// The process is given with a fault too, for what it printed and was refused.
    pub async fn start(self, local: &Local) -> Result<Connection, (Fault, Option<Arc<Process>>)> {
        let started = match local.is_component() {
            true => self.instantiate(local).await,
            false => self.spawn(local).await,
        };
        let (process, pipes) = started.map_err(|problem| (problem.into(), None))?;
        let (process, mut patience) = (Arc::new(process), self.server.config.timeout);
        if Runner::of(local).is_some() {
            patience = patience.max(DOWNLOAD_TIME);
        }
        let connection = self.shake_hands(pipes, Some(process.clone()), patience);
        connection.await.map_err(|fault| (fault, Some(process)))
    }

    async fn variables(&self, local: &Local) -> Result<BTreeMap<String, String>, Problem> {
        let (policy, principal, dirs) = (
            self.server.policy(),
            &self.server.principal,
            self.server.dirs(),
        );
        let variable = |wanted: &str| {
            let is_secret =
                |one: &Capability| matches!(one, Capability::Secret { name, .. } if name == wanted);
            if self.grants.iter().any(is_secret) && !policy.allows(principal, Act::Env(wanted)) {
                return value::of_variable(wanted).map(|_| placeholder(wanted));
            }
            policy.check(principal, Act::Env(wanted))?;
            value::of_variable(wanted)
        };
        let mut variables = BTreeMap::new();
        variables.extend(
            Runner::of(local)
                .into_iter()
                .flat_map(|it| it.variables(local, dirs)),
        );
        for (name, text) in &local.env {
            variables.insert(
                name.clone(),
                value::resolve(text, &dirs.agent, variable).await?,
            );
        }
        Ok(variables)
    }

    async fn spawn(&self, local: &Local) -> Result<(Process, Pipes), Problem> {
        let (server, dirs) = (self.server, self.server.dirs());
        for path in server.files_of(local).0 {
            server.policy().add_own_files(&server.principal, path);
        }
        let program = local
            .program(dirs)
            .map(|path| path.to_string_lossy().into());
        let mut command = Command {
            program: program.unwrap_or_else(|| local.command.clone()),
            args: (local.args.iter().map(|word| expanded(word, dirs).into())).collect(),
            cwd: Some(local.folder(dirs)),
            env: self.variables(local).await?.into_iter().collect(),
            stdin: true,
            merge_output: false,
        };
        if server.config.scope == Scope::User && local.cwd.is_none() {
            shun_workspace(&mut command, server.principal.private_folder(dirs));
        }
        let confinement = &server.host.options.confinement;
        let mut service = confinement
            .serve(&server.principal, command, placeholder)
            .await?;
        let child = &mut service.child;
        let streams = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(input), Some(output), Some(errors)) = streams else {
            return Err(Problem::plain("it was started without its pipes"));
        };
        let noise = Arc::<Noise>::default();
        let pipes = Pipes::new(input, output, noise.clone(), self.limits.clone());
        Ok((Process::new(Kind::Program(service), noise, errors), pipes))
    }

    fn component(&self, local: &Local) -> Result<Source, Problem> {
        let server = self.server;
        if let Some(path) = local.program(server.dirs()) {
            let size = path.metadata().map_err(FileError::reading(&path))?.len();
            self.limits.check(Limit::ComponentSize, size)?;
            let bytes = std::fs::read(&path).map_err(FileError::reading(&path))?;
            return Ok(Source::file(path, Digest::of(bytes).bytes()));
        }
        let grants = server.policy().grants();
        let consent = grants
            .get(server.principal.id())
            .and_then(|it| it.consent.as_ref());
        let agreed = serde_json::json!(consent.and_then(|consent| consent.digest.as_ref()));
        let digest = Digest::deserialize(agreed).map_err(|_| server.lacks_consent())?;
        Ok(Source::file(server.component_path(), digest.bytes()))
    }

    async fn instantiate(&self, local: &Local) -> Result<(Process, Pipes), Problem> {
        let (server, dirs) = (self.server, self.server.dirs());
        let words = local.args.iter().map(|word| expanded(word, dirs));
        let words = words.map(|word| word.to_string_lossy().into());
        let guest = Sandbox::new(dirs.cache()).guest(GuestSpec {
            source: self.component(local)?,
            principal: server.principal.clone(),
            policy: server.policy().clone(),
            limits: self.limits.clone(),
            arguments: [server.config.name.clone()]
                .into_iter()
                .chain(words)
                .collect(),
        });
        let [(input, stdin), (output, stdout), (errors, stderr)] =
            [(); 3].map(|()| duplex(PIPE_BYTES));
        let streams = Streams {
            stdin,
            stdout,
            stderr,
        };
        let variables = self.variables(local).await?.into_iter().collect();
        let program = guest.start_program(streams, variables).await?;
        let noise = Arc::<Noise>::default();
        let pipes = Pipes::new(input, output, noise.clone(), self.limits.clone());
        Ok((Process::new(Kind::Component(program), noise, errors), pipes))
    }
}
