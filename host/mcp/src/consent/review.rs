//! What the user is shown and proposed before a server first starts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pinfold_base::Dirs;
use pinfold_base::text::one_line;
use pinfold_policy::{Act, Capability, PathScope, Principal};

use crate::Server;
use crate::config::{Definition, Local, Remote, value};
use crate::runner::{Runner, authority, host_of, mirrors};

/// What a server is and would be granted.
pub struct Review {
    /// Its principal's name.
    pub name: String,
    /// Its command or address, and the like, safe to show.
    pub facts: Vec<String>,
    /// What it cannot start without, and what it held before it changed.
    pub needed: BTreeSet<Capability>,
    /// The paths that its command names, and its registry's private addresses. `--yes` grants none of them.
    pub offered: BTreeSet<Capability>,
    /// What it held in this workspace alone, and so gets back for no other.
    pub(super) here_only: BTreeSet<Capability>,
    /// Of the code that was shown, so that the answer is about that code.
    pub(super) code: Option<String>,
    pub(super) keeps_grants: bool,
}

impl Review {
    pub fn proposal(&self) -> BTreeSet<Capability> {
        &self.needed | &self.offered
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{} is an MCP server.", self.name)];
        lines.extend(self.facts.iter().map(|fact| format!("  {fact}")));
        let proposal = self.proposal();
        lines.extend((!proposal.is_empty()).then(|| "It would be allowed to:".into()));
        for one in &proposal {
            let place = match self.here_only.contains(one) {
                true => ", in this workspace only",
                false => "",
            };
            lines.push(format!("  {}{place}  ({one})", one.describe()));
        }
        lines
    }
}

/// What reaching a remote server takes.
pub(crate) fn remote_needs(remote: &Remote) -> Vec<Capability> {
    let host = authority(&remote.url).unwrap_or_default();
    let sent = remote
        .headers
        .values()
        .flat_map(|text| value::variables(text));
    let secrets = sent.map(|name| format!("secret:{name}@{host}"));
    // This one goes to whichever authorisation server is named.
    let login = remote
        .oauth
        .client_secret
        .iter()
        .flat_map(|it| value::variables(it));
    let words = secrets.chain(login.map(|name| format!("env:{name}")));
    let others = words.filter_map(|word| word.parse().ok());
    host_of(&remote.url).into_iter().chain(others).collect()
}

impl Server {
    pub(super) fn needs(&self) -> Vec<Capability> {
        let local = match &self.config.definition {
            // The address in the user's own file is their word already.
            Definition::Remote(_) if self.is_users() => return Vec::new(),
            Definition::Remote(remote) => return remote_needs(remote),
            Definition::Local(local) => local,
        };
        let hosts = Runner::of(local).map(|runner| runner.hosts(local, self.dirs()));
        let variables = local.env.values().flat_map(|text| value::variables(text));
        let files = self.files_of(local).1.into_iter();
        (hosts.into_iter().flatten())
            .chain(variables.map(Capability::Env))
            .chain(files.map(|path| Capability::Read(PathScope::around(&path, self.dirs()))))
            .collect()
    }

    /// Its own files: those that it may read as such, and those that take a grant. A project must
    /// not open a path merely by naming it as a script.
    pub(crate) fn files_of(&self, local: &Local) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let is_projects = |path: &PathBuf| {
            path.starts_with(&self.dirs().workspace)
                && self.policy().allows(&Principal::Agent, Act::Read(path))
        };
        let files = local.own_files(self.dirs()).into_iter();
        files.partition(|path| self.is_users() || is_projects(path))
    }

    /// What opens the paths that its command names.
    fn path_grants(&self, local: &Local) -> Vec<Capability> {
        let dirs = self.dirs();
        // The user's server runs in every workspace, so `.` for a fixed folder would open them all.
        let from_home = Dirs::new(&dirs.home, &dirs.agent, &dirs.home);
        let grant = |(path, is_fixed): (PathBuf, bool)| {
            let base = if is_fixed && self.is_users() {
                &from_home
            } else {
                dirs
            };
            match (path.is_dir(), PathScope::around(&path, base)) {
                (true, scope) => Capability::Write(scope),
                (false, scope) => Capability::Read(scope),
            }
        };
        local.named_paths(dirs).into_iter().map(grant).collect()
    }

    pub async fn review(&self) -> Review {
        let (dirs, grants) = (self.dirs(), self.policy().grants());
        let (mut facts, mut offered) = (Vec::new(), BTreeSet::new());
        match &self.config.definition {
            Definition::Remote(_) => facts.push(format!("It is at {}", self.target())),
            Definition::Local(local) => {
                facts.push(format!("It runs, confined: {}", self.target()));
                let own = self.files_of(local).0;
                facts.extend((own.iter()).map(|path| format!("Its own files: {}", path.display())));
                if !self.is_users() {
                    let variables = local.env.iter();
                    facts.extend(variables.map(|(name, value)| format!("With {name}={value}")));
                }
                // A project could name a registry that leads to any address.
                let runner = Runner::of(local).filter(|_| self.is_users() || local.env.is_empty());
                let hosts = runner.map(|runner| runner.hosts(local, dirs));
                offered.extend(mirrors(hosts.unwrap_or_default()).await);
                offered.extend(self.path_grants(local));
            }
        }
        facts.extend((!self.is_users()).then(|| "This project declares it".into()));
        let current = grants
            .get(self.principal.id())
            .filter(|_| !self.code_has_changed());
        let kept: Vec<_> = current
            .into_iter()
            .flat_map(|it| it.in_force(&dirs.workspace))
            .collect();
        let earlier: Vec<_> = self
            .records(&grants)
            .filter(|record| Some(*record) != current)
            .collect();
        let before = earlier
            .iter()
            .flat_map(|record| record.in_force(&dirs.workspace));
        let mut needed: BTreeSet<Capability> = before.cloned().collect();
        let mut here_only = needed.clone();
        here_only.retain(|one| earlier.iter().all(|record| !record.granted.contains(one)));
        facts.extend((!needed.is_empty()).then(|| "It has changed since it got its grants".into()));
        let is_secret = |wanted: &str| {
            (needed.iter().chain(kept.iter().copied()))
                .any(|one| matches!(one, Capability::Secret { name, .. } if name == wanted))
        };
        let mut needs = self.needs();
        needs.retain(|one| !matches!(one, Capability::Env(name) if is_secret(name)));
        needed.extend(needs);
        let is_open = |one: &Capability| !self.policy().never_opens(one) && !kept.contains(&one);
        needed.retain(is_open);
        offered.retain(|one| is_open(one) && !needed.contains(one));
        Review {
            name: self.principal.name().into(),
            facts: facts.iter().map(|fact| one_line(fact).into()).collect(),
            needed,
            offered,
            here_only,
            code: self.changeable_code(),
            keeps_grants: current.is_some(),
        }
    }

    /// What typing its address on the command line has said already.
    pub fn stated(&self) -> Vec<Capability> {
        let remote = self.config.remote().filter(|_| !self.is_users());
        remote.map(remote_needs).unwrap_or_default()
    }
}
