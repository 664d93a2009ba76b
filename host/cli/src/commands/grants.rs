//! `pinfold grant` and `pinfold revoke`

use std::process::ExitCode;

use pinfold_base::{Dirs, Problem};
use pinfold_packages::{Catalogue, ResourceOptions, Resources, grant, typed_capabilities};
use pinfold_policy::{Expanded, Grants, Policy, Principal};

use crate::{Outcome, report};

#[derive(Debug, clap::Args)]
pub struct Grant {
    /// A package's name, `mcp:<server>`, or `agent`
    package: String,
    /// Such as read:docs, net:api.github.com or net:@npm. With none, show what it holds
    capabilities: Vec<String>,
    /// Grant them in this workspace only
    #[arg(short, long)]
    local: bool,
    /// Trust this project's packages, for this command
    #[arg(short, long)]
    approve: bool,
}

#[derive(Debug, clap::Args)]
pub struct Revoke {
    /// A package's name, `mcp:<server>`, or `agent`
    package: String,
    /// As `pinfold grant <package>` shows them
    #[arg(required_unless_present = "all")]
    capabilities: Vec<String>,
    /// Revoke everything that it holds
    #[arg(long, conflicts_with = "capabilities")]
    all: bool,
}

impl Grant {
    pub async fn run(self, dirs: &Dirs) -> Outcome {
        let capabilities = typed_capabilities(&self.capabilities, dirs)?;
        let options = ResourceOptions {
            approve: self.approve.then_some(true),
            ..ResourceOptions::default()
        };
        let server = match self.package.strip_prefix(Principal::SERVER_PREFIX) {
            Some(name) => Some(
                super::mcp::load(dirs, options.approve)
                    .await?
                    .0
                    .find(name)?,
            ),
            None => None,
        };
        let package = match self.package.as_str() {
            name if name == Principal::AGENT || server.is_some() => None,
            name => match Resources::load(dirs, &options)?
                .packages
                .iter()
                .find(|package| package.name == name)
            {
                Some(package) => Some(package.clone()),
                None => return Err(why_not_loaded(dirs, name, options.approve)?),
            },
        };
        let principal = (package.as_ref().map(|package| package.principal()))
            .or(server.as_ref().map(|server| server.principal().clone()))
            .unwrap_or(Principal::Agent);
        let policy = Policy::load(dirs)?;
        if capabilities.is_empty() {
            policy
                .capabilities(&principal)
                .iter()
                .for_each(report::data);
            return Ok(ExitCode::SUCCESS);
        }
        policy.add_provider_keys(pinfold_ai::Registry::load(&dirs.agent)?.key_variables());
        match server {
            Some(server) => server.grant(&capabilities, self.local).await?,
            None => grant(&policy, package.as_deref(), &capabilities, self.local)?,
        }
        let place = if self.local {
            ", in this workspace"
        } else {
            ""
        };
        for capability in capabilities {
            report::note(format_args!(
                "`{}` may now {}{place}",
                principal.name(),
                capability.describe()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn why_not_loaded(dirs: &Dirs, name: &str, approve: Option<bool>) -> Result<Problem, Problem> {
    let catalogue = Catalogue::load(dirs, approve)?;
    let problem = catalogue
        .select(dirs, name)?
        .into_iter()
        .find_map(|listing| listing.problem.clone());
    Ok(match problem {
        Some(problem) => Problem {
            message: format!("`{name}` does not load: {problem}"),
            hint: problem.hint,
        },
        None => Problem::new(
            format!("no package with code is called `{name}`"),
            "`pinfold list` shows the names",
        ),
    })
}

impl Revoke {
    /// It goes by the records alone, so that it works for a package that does not load.
    pub fn run(self, dirs: &Dirs) -> Outcome {
        let name = &self.package;
        let stored = Grants::load(dirs)?;
        let mut records: Vec<_> = stored
            .iter()
            .filter(|(_, record)| record.name == *name)
            .collect();
        let held: Vec<_> = records
            .iter()
            .flat_map(|(_, record)| {
                record
                    .granted
                    .iter()
                    .chain(record.workspaces.values().flatten())
            })
            .collect();
        let mut capabilities = Vec::new();
        for text in &self.capabilities {
            // A path is taken as it was stored, even if it has become a link since.
            let mut meant: Vec<_> = text.parse::<Expanded>()?.into_iter().collect();
            if !meant.iter().any(|one| held.contains(&one)) {
                meant = typed_capabilities(std::slice::from_ref(text), dirs)?;
            }
            let first = meant.first().map(ToString::to_string).unwrap_or_default();
            meant.retain(|one| held.contains(&one));
            if meant.is_empty() {
                let holds: Vec<_> = held.iter().map(ToString::to_string).collect();
                let holds = if holds.is_empty() {
                    "nothing".into()
                } else {
                    holds.join(", ")
                };
                return Err(Problem::new(
                    format!("`{name}` was not granted {first}"),
                    format!("it was granted {holds}"),
                ));
            }
            capabilities.extend(meant);
        }
        if self.all {
            capabilities = held.into_iter().cloned().collect();
        }
        if capabilities.is_empty() {
            return Err(Problem::new(
                format!("`{name}` was granted nothing"),
                "`pinfold list` shows the packages and their grants",
            ));
        }
        Grants::update(dirs, |grants| {
            // One that was removed meanwhile must not get a new, empty record.
            records.retain(|(id, _)| grants.get(id).is_some());
            for (id, _) in &records {
                for capability in &capabilities {
                    grants.entry(id, name).revoke(capability);
                }
            }
        })?;
        for capability in capabilities {
            report::note(format_args!("Revoked {capability} from `{name}`"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
