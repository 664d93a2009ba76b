//! Whether the user has agreed to a server as it is now, and the record of their answer.

mod review;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use futures::FutureExt;
use pinfold_base::files::write_atomic;
use pinfold_base::text::shell_word;
use pinfold_base::{Dirs, FileError, Problem};
use pinfold_extensions::{Permission, PermissionRequest};
use pinfold_packages::{Digest, Scope, check_grantable};
use pinfold_policy::{Act, Capability, GrantRecord, Grants, Principal};

pub use self::review::Review;
pub(crate) use self::review::remote_needs;
use crate::config::{Definition, place};
use crate::{Server, offered};

fn held(record: &GrantRecord) -> impl Iterator<Item = &Capability> {
    (record.granted.iter()).chain(record.workspaces.values().flatten())
}

impl Server {
    fn is_users(&self) -> bool {
        self.config.scope == Scope::User
    }

    /// The records of this server as it is defined now, and as it was before.
    fn records<'a>(&self, grants: &'a Grants) -> impl Iterator<Item = &'a GrantRecord> {
        let place = place(&self.config.name, self.config.scope, self.dirs());
        let own = grants.iter().filter(move |(id, _)| is_at(id, &place));
        own.map(|(_, record)| record)
    }

    /// The digest of those entry points that the agent could change, and so borrow its grants.
    ///
    /// Code that was once exposed stays watched. It may have been changed from another workspace,
    /// or removed so that its interpreter finds another file under that name.
    fn changeable_code(&self) -> Option<String> {
        let local = match &self.config.definition {
            Definition::Local(local) if !local.is_fetched() => local,
            _ => return None,
        };
        let grants = self.policy().grants();
        let record = grants.get(self.principal.id());
        let consent = record.and_then(|record| record.consent.as_ref());
        let is_watched = consent.is_some_and(|consent| consent.digest.is_some());
        let mut paths = local.entry_points(self.dirs());
        let watched = paths.last().filter(|_| is_watched).cloned();
        paths.retain(|path| {
            let is_exposed = watched.as_ref() == Some(path)
                || path.starts_with(&self.dirs().workspace)
                || self.policy().allows(&Principal::Agent, Act::Write(path));
            is_exposed && path.is_file()
        });
        let digest = |path| Digest::of(fs::read(path).unwrap_or_default()).hex();
        let digests: String = paths.iter().map(digest).collect();
        (is_watched || !paths.is_empty()).then(|| Digest::of(digests).to_string())
    }

    /// Whether it may start, as far as that shows without reading its code.
    pub(crate) fn has_consent(&self) -> bool {
        let grants = self.policy().grants();
        let record = grants.get(self.principal.id());
        record.is_some_and(|record| record.consent.is_some())
            || self.is_users()
                && self.records(&grants).flat_map(held).next().is_none()
                && self.needs().is_empty()
    }

    /// Whether other code in its place would gain anything: a grant, or a token in its `env`.
    fn has_authority(&self, record: &GrantRecord) -> bool {
        held(record).next().is_some()
            || !self.policy().capabilities(&self.principal).is_empty()
            || matches!(&self.config.definition, Definition::Local(local) if !local.env.is_empty())
    }

    fn code_has_changed(&self) -> bool {
        let grants = self.policy().grants();
        let record = grants.get(self.principal.id());
        let record = record.filter(|record| self.has_authority(record));
        let agreed = record.and_then(|record| record.consent.as_ref());
        agreed.is_some_and(|agreed| {
            (self.changeable_code()).is_some_and(|code| agreed.digest != Some(code))
        })
    }

    /// Whether the user must be asked before it starts.
    pub fn needs_consent(&self) -> bool {
        !self.has_consent() || self.code_has_changed()
    }

    /// Records the answer. What an earlier definition or other code was granted goes.
    pub async fn approve(
        &self,
        review: &Review,
        granted: BTreeSet<Capability>,
    ) -> Result<(), Problem> {
        check_grantable(self.policy(), &Vec::from_iter(granted.iter().cloned()))?;
        let digest = self.fetch().boxed().await?.or(review.code.clone());
        let (dirs, config) = (self.dirs(), &self.config);
        forget(dirs, &config.name, config.scope, Some(self.principal.id()))?;
        Ok(Grants::update(dirs, |grants| {
            if !review.keeps_grants {
                grants.remove(self.principal.id());
            }
            let record = grants.entry(self.principal.id(), self.principal.name());
            let consent = record.consent.insert(Default::default());
            (consent.asked, consent.digest) = (review.proposal(), digest);
            for capability in granted {
                let is_local = review.here_only.contains(&capability);
                record.grant(capability, is_local.then_some(&*dirs.workspace));
            }
        })?)
    }

    /// Keeps a copy of a fetched component, which then stays as it is. Gives its digest.
    async fn fetch(&self) -> Result<Option<String>, Problem> {
        let local = match &self.config.definition {
            Definition::Local(local) if local.is_fetched() => local,
            _ => return Ok(None),
        };
        let offline = self.host.options.offline;
        let package = pinfold_packages::open_for_run(self.dirs(), &local.command, offline).await?;
        let [component] = &package.components[..] else {
            let count = package.components.len();
            return Err(Problem::new(
                format!(
                    "{} holds {count} components, and a server is one",
                    local.command
                ),
                "name a .wasm file; a server written for Node starts with `npx`",
            ));
        };
        let bytes = fs::read(&component.path).map_err(FileError::reading(&component.path))?;
        write_atomic(&self.component_path(), &bytes)?;
        Ok(Some(Digest::of(bytes).to_string()))
    }

    pub(crate) fn component_path(&self) -> PathBuf {
        offered::path(self.dirs(), &self.principal).with_extension("wasm")
    }

    /// Adds to its grants. For the user's own server, that is consent too.
    pub async fn grant(&self, capabilities: &[Capability], is_local: bool) -> Result<(), Problem> {
        check_grantable(self.policy(), capabilities)?;
        let grants = self.policy().grants();
        let is_new = self.is_users() && self.records(&grants).flat_map(held).next().is_none();
        if !is_new && !self.has_consent() || self.code_has_changed() {
            return Err(self.lacks_consent());
        }
        self.settle_consent().await?;
        let workspace = is_local.then_some(&*self.dirs().workspace);
        Ok(Grants::update(self.dirs(), |grants| {
            let record = grants.entry(self.principal.id(), self.principal.name());
            for capability in capabilities {
                record.grant(capability.clone(), workspace);
            }
        })?)
    }

    /// While it holds nothing, its record follows its code, so that a first grant is for that code.
    async fn settle_consent(&self) -> Result<(), Problem> {
        let grants = self.policy().grants();
        let record = grants.get(self.principal.id());
        let is_settled = record.is_some_and(|record| {
            let is_same = |code| {
                record
                    .consent
                    .as_ref()
                    .is_some_and(|it| it.digest == Some(code))
            };
            self.has_authority(record) || self.changeable_code().is_none_or(is_same)
        });
        match is_settled {
            true => Ok(()),
            false => self.approve(&self.review().await, BTreeSet::new()).await,
        }
    }

    /// Asks, if it must and a user is there. One who has declined is not asked again.
    pub(crate) async fn obtain_consent(&self) -> Result<(), Problem> {
        if !self.needs_consent() {
            return self.settle_consent().await;
        }
        let review = self.review().await;
        let answers = [Permission::Always, Permission::No];
        let mut request =
            PermissionRequest::new(&review.name, &review.lines().join("\n"), &answers);
        request.capabilities = review.proposal().into_iter().collect();
        match self.ask(&request).await {
            true => self.approve(&review, review.proposal()).await,
            false => Err(self.lacks_consent()),
        }
    }

    pub(crate) fn lacks_consent(&self) -> Problem {
        let cause = match self.has_consent() {
            true => "its code has changed since you agreed to it",
            false => "it needs your consent",
        };
        Problem::new(
            format!("`{}` is not started: {cause}", self.principal.name()),
            self.review_hint(),
        )
    }

    pub(crate) fn review_hint(&self) -> String {
        let name = shell_word(&self.config.name);
        format!("review it with `pinfold mcp approve {name}`")
    }
}

fn is_at(id: &str, place: &str) -> bool {
    let rest = id.strip_prefix(Principal::SERVER_PREFIX);
    rest.and_then(|rest| rest.rsplit_once('#'))
        .is_some_and(|(at, _)| at == place)
}

/// Drops the grants, lists and private folders of a server's definitions, but for `kept`.
pub(crate) fn forget(
    dirs: &Dirs,
    name: &str,
    scope: Scope,
    kept: Option<&str>,
) -> Result<(), FileError> {
    let place = place(name, scope, dirs);
    let ids = Grants::update(dirs, |grants| {
        let ids = grants.iter().map(|(id, _)| id.to_owned());
        let ids: Vec<_> = ids
            .filter(|id| is_at(id, &place) && kept != Some(id))
            .collect();
        ids.iter().for_each(|id| drop(grants.remove(id)));
        ids
    })?;
    for id in ids {
        let principal = Principal::package(id, name, "");
        let lists = offered::path(dirs, &principal);
        // No grant leads to what is left, should this fail.
        _ = fs::remove_file(lists.with_extension("wasm"));
        _ = fs::remove_file(lists);
        _ = fs::remove_dir_all(principal.private_folder(dirs));
    }
    Ok(())
}
